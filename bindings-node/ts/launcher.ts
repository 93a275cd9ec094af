#!/usr/bin/env node
// `hookline` in the published package, whose `bin` cannot name a file of another package. It is for people:
// `hookline install` gives an agent the path of the native command, so that no call waits for Node to start.

import { spawn } from "node:child_process";
import { nativeFile } from "./native.js";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"] as const;

/** To an agent, 2 refuses the call, and any other code lets it through. */
function fail(error: unknown): never {
  console.error((error as Error).message);
  process.exit(2);
}

try {
  const program = nativeFile(process.platform === "win32" ? "hookline.exe" : "hookline");
  const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  // Windows tells every process of a console itself, and `kill` there would leave the command no time to clean up.
  for (const signal of SIGNALS) process.on(signal, () => process.platform === "win32" || child.kill(signal));
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 2;
    if (!signal) return;
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
} catch (error) {
  fail(error);
}
