// Where the addon and the command are: inside a package that was built from source, or else in the platform's package.

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PLATFORMS, thisPlatform } from "./platforms.js";

const FROM_SOURCE =
  "Install Rust (https://rustup.rs) and run `npm install` of hookline's git URL, with its scripts allowed (npm 12 " +
  "blocks those of git dependencies).";

const manifest = (): { version: string; optionalDependencies?: object } => require("../../package.json");

function whyMissing(platform: string): string {
  if (basename(__filename) !== "native.js") {
    return "was left out of this bundle. Mark `hookline` as external, and install it beside the bundle.";
  }
  if (!manifest().optionalDependencies) return `has not been built. ${FROM_SOURCE} In a checkout, run \`make build\`.`;
  if (!PLATFORMS[platform]) return `is not published for ${platform}. ${FROM_SOURCE}`;
  return (
    `is in the package @hookline/${platform}, which is not installed. Run \`npm install\` on this platform, without ` +
    "`--omit=optional`. If `node_modules` or the lock file comes from another platform, delete it first."
  );
}

function platformFolder(): string {
  const platform = thisPlatform();
  let folder: string;
  try {
    folder = dirname((PLATFORMS[platform] as () => string)());
  } catch {
    throw new Error(`hookline's native code ${whyMissing(platform)}`);
  }
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  if (version === manifest().version) return folder;
  throw new Error(
    `hookline is at ${manifest().version}, but @hookline/${platform} is at ${version}. Install it again.`,
  );
}

/** The path of `hookline.node` or of the command. */
export function nativeFile(name: string): string {
  const built = join(__dirname, "../native");
  return join(existsSync(join(built, "hookline.node")) ? built : platformFolder(), name);
}
