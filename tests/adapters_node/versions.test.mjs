import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { adapters, hookline, root } from "./installed.mjs";
import { scratch } from "./scenes.mjs";

/** What a program prints that attaches hookline beside a package that claims this version. */
function attachBeside(t, name, version, source) {
  const project = scratch(t);
  const [own, other] = ["hookline", name].map((it) => join(project, "node_modules", it));
  for (const file of ["package.json", "bindings-node/lib"])
    cpSync(join(root, file), join(own, file), { recursive: true });
  symlinkSync(join(root, "bindings-node/native"), join(own, "bindings-node/native"));
  mkdirSync(other, { recursive: true });
  writeFileSync(join(other, "package.json"), JSON.stringify({ name, version }));
  const program = `const hooks = new (require("hookline").Hooks)(); ${source}`;
  return spawnSync(process.execPath, ["-e", program], { cwd: project, encoding: "utf8" });
}

for (const [name, old, source] of [
  ["ai", "5.0.100", 'require("hookline/ai").attach(hooks, {})'],
  ["langchain", "0.3.30", 'require("hookline/langchain").middleware(hooks)'],
  ["@openai/agents", "0.3.0", 'require("hookline/openai-agents").attach(hooks, {})'],
  ["@mastra/core", "0.24.9", 'require("hookline/mastra").attach(hooks, {})'],
  ["@anthropic-ai/claude-agent-sdk", "0.1.77", 'require("hookline/claude").attach(hooks)'],
]) {
  test(`attaching refuses ${name} ${old}`, (t) => {
    const { status, stderr } = attachBeside(t, name, old, source);
    assert.ok(status === 1 && stderr.includes(`${old} is installed`), stderr);
  });
}

test("attaching refuses a version that is newer than any that is known", (t) => {
  const { status, stderr } = attachBeside(t, "ai", "10.0.0", 'require("hookline/ai").attach(hooks, {})');
  assert.ok(status === 1 && stderr.includes("10.0.0 is installed"), stderr);
});

test("a model that is made for AI SDK 5 is refused", async () => {
  const { prepareStep } = adapters.ai.attach(new hookline.Hooks(), {});
  const step = { model: { specificationVersion: "v2", modelId: "old" }, messages: [], steps: [], stepNumber: 0 };
  await assert.rejects(prepareStep(step), /`old` is made for AI SDK 5/);
});

test("a LangGraph that lacks the private names runs no tool", async () => {
  const request = { toolCall: { id: "c1", name: "read", args: {} }, state: {}, runtime: { configurable: {} } };
  const { wrapToolCall } = adapters.langchain.middleware(new hookline.Hooks());
  await assert.rejects(wrapToolCall(request, assert.fail), /@langchain\/langgraph lacks/);
});
