import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runIsolated } from "./isolated.mjs";

test("the Claude Agent SDK passes its tests, on a real Claude Code with no network", async () => {
  const report = await runIsolated(
    "--test-reporter=tap",
    fileURLToPath(new URL("claude-isolated.mjs", import.meta.url)),
  );
  assert.match(report, /# pass [1-9]\d+\n# fail 0/);
});
