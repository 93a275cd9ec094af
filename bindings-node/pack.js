// Packs what is built as the registry's packages: `hookline`, and `@hookline/PLATFORM` with the native files.
// Usage: node bindings-node/pack.js FOLDER [PLATFORM]. The platform is by default this one.
"use strict";

const { execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { PLATFORMS, thisPlatform } = require("./lib/platforms.js");

const REPO = path.dirname(__dirname);
// The checkout's own manifest is the one for git URLs. It builds from source, and is private so that nobody publishes it.
const { private: _, scripts, files, ...source } = require("../package.json");

/** A package's provenance is checked against its `repository`, so it must name the one that runs the workflow. */
function origin() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return name ? { repository: { type: "git", url: `git+${server}/${name}.git` } } : {};
}

/** `contents` maps each path in the package to the one in the checkout. */
function pack(manifest, contents, folder) {
  const stage = fs.mkdtempSync(path.join(os.tmpdir(), "hookline-pack-"));
  try {
    for (const [name, from] of Object.entries({ LICENSE: "LICENSE", ...contents })) {
      fs.cpSync(path.join(REPO, from), path.join(stage, name), { recursive: true });
    }
    fs.writeFileSync(path.join(stage, "package.json"), `${JSON.stringify({ ...manifest, ...origin() }, null, 2)}\n`);
    const tarball = execSync("npm pack --silent", { cwd: stage, encoding: "utf8" }).trim();
    fs.mkdirSync(folder, { recursive: true });
    fs.copyFileSync(path.join(stage, tarball), path.join(folder, tarball));
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}

function packMain(folder) {
  const bin = { hookline: "bindings-node/lib/launcher.js" };
  const optionalDependencies = Object.fromEntries(
    Object.keys(PLATFORMS).map((platform) => [`@hookline/${platform}`, source.version]),
  );
  const contents = { "README.md": "README.md", "bindings-node/lib": "bindings-node/lib" };
  pack({ ...source, bin, optionalDependencies }, contents, folder);
}

function packPlatform(folder, platform) {
  const [system, cpu, abi] = platform.split("-");
  const libc = { gnu: ["glibc"], musl: ["musl"] }[abi];
  const { version, license, engines } = source;
  const description = `hookline's addon and command for ${platform}`;
  const manifest = { name: `@hookline/${platform}`, version, description, license, engines, main: "hookline.node" };
  const names = ["hookline.node", system === "win32" ? "hookline.exe" : "hookline"];
  const contents = Object.fromEntries(names.map((name) => [name, `bindings-node/native/${name}`]));
  // Yarn would otherwise keep the command in a zip file, where it cannot run.
  pack({ ...manifest, os: [system], cpu: [cpu], libc, preferUnplugged: true }, contents, folder);
}

const [folder, platform = thisPlatform()] = process.argv.slice(2);
if (!folder || !PLATFORMS[platform]) {
  console.error(`usage: node bindings-node/pack.js FOLDER [${Object.keys(PLATFORMS).join("|")}]`);
  process.exit(2);
}
packMain(folder);
packPlatform(folder, platform);
