import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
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

test("the types name the events that the engine knows", () => {
  const types = readFileSync(at("../../bindings-node/lib/types.d.ts"), "utf8");
  const events = /type EventName =([^;]+)/.exec(types)[1].match(/\w+/g);
  const schema = JSON.parse(readFileSync(at("../../schema/hookline.schema.json"), "utf8"));
  assert.deepEqual(
    events,
    schema.$defs.EventKind.oneOf.map((event) => event.const),
  );
});
