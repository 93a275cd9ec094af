import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { scratch } from "./support.mjs";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

test("a strict project type-checks against the package, from ESM and CommonJS", (t) => {
  const project = scratch(t);
  cpSync(at("types"), project, { recursive: true });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(at("../.."), join(project, "node_modules/hookline"));
  symlinkSync(at("node_modules/@types"), join(project, "node_modules/@types"));
  const tsc = [at("node_modules/typescript/bin/tsc"), "-p", project];
  const { stdout, status } = spawnSync(process.execPath, tsc, { encoding: "utf8" });
  assert.deepEqual({ stdout, status }, { stdout: "", status: 0 });
});
