// Builds lib/, and the addon and the command in native/. npm runs this for `npm pack` and for an install from git.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const NATIVE = path.join(__dirname, "native");

/** The files that cargo has made. One run builds both, so that they share one build of the core. */
function build() {
  const profile = process.env.HOOKLINE_BUILD_PROFILE ?? "source";
  const args = ["build", "--locked", "-p", "hookline-command", "-p", "hookline-node"];
  if (profile === "source") args.push("--config", path.join(__dirname, "../.cargo/source.toml"));
  const env = { ...process.env };
  // Rust links musl statically unless it is told not to, and then cannot make a library.
  if (require("./lib/platforms.js").thisPlatform().endsWith("-musl")) {
    env.RUSTFLAGS = `${env.RUSTFLAGS ?? ""} -C target-feature=-crt-static`;
  }
  const done = spawnSync("cargo", [...args, "--profile", profile, "--message-format=json-render-diagnostics"], {
    cwd: __dirname,
    env,
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (done.error) {
    console.error(`hookline is built from source by cargo, which did not start (${done.error.message}).`);
    console.error("Install Rust from https://rustup.rs, or install the published package, which needs no Rust.");
  }
  if (done.status !== 0) process.exit(1);
  const messages = done.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return {
    addon: messages.findLast((message) => message.target?.name === "hookline_node").filenames[0],
    command: messages.find((message) => message.executable).executable,
  };
}

/** `npm pack` installs nothing first, so npm fetches the compiler, at the version that the lint uses. */
function compile() {
  const { typescript } = require("../scripts/lint/package.json").devDependencies;
  fs.rmSync(path.join(__dirname, "lib"), { recursive: true, force: true });
  const line = `npm exec --yes --package=typescript@${typescript} -- tsc`;
  if (spawnSync(line, { cwd: __dirname, shell: true, stdio: ["ignore", 2, 2] }).status !== 0) process.exit(1);
}

compile();
const { addon, command } = build();
fs.rmSync(NATIVE, { recursive: true, force: true });
fs.mkdirSync(NATIVE);
fs.copyFileSync(addon, path.join(NATIVE, "hookline.node"));
// `bin` in package.json has one name for every platform, and Windows runs only the file that ends in .exe.
for (const name of new Set(["hookline", path.basename(command)])) fs.copyFileSync(command, path.join(NATIVE, name));
