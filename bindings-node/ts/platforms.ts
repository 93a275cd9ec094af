// The platforms that have a package of their own, with the addon and the command in it.

import { readFileSync } from "node:fs";

/** Each finds its package's addon. The names are written out for the tools that trace which files a program needs. */
export const PLATFORMS: Record<string, () => string> = {
  "darwin-arm64": () => require.resolve("@hookline/darwin-arm64"),
  "darwin-x64": () => require.resolve("@hookline/darwin-x64"),
  "linux-arm64-gnu": () => require.resolve("@hookline/linux-arm64-gnu"),
  "linux-arm64-musl": () => require.resolve("@hookline/linux-arm64-musl"),
  "linux-x64-gnu": () => require.resolve("@hookline/linux-x64-gnu"),
  "linux-x64-musl": () => require.resolve("@hookline/linux-x64-musl"),
  "win32-x64-msvc": () => require.resolve("@hookline/win32-x64-msvc"),
};

/** Whether this process runs on musl. Node's report takes far longer than the list of what is loaded. */
function isMusl(): boolean {
  try {
    return readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return !report.header.glibcVersionRuntime;
  }
}

/** This platform, as napi-rs names it. */
export function thisPlatform(): string {
  const { platform, arch } = process;
  if (platform === "linux") return `linux-${arch}-${isMusl() ? "musl" : "gnu"}`;
  return platform === "win32" ? `win32-${arch}-msvc` : `${platform}-${arch}`;
}
