// `claude.test.mjs` runs this in a network namespace.

import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { claude as driver } from "./drivers/claude.mjs";
import { adapters, here, hookline } from "./installed.mjs";
import { playTurns } from "./player.mjs";
import { PROD, REDACT, scene, VENDOR } from "./scenes.mjs";
import { call, Script, SECRET } from "./script.mjs";

playTurns(driver);

scene(driver, "a built-in tool's output is masked, replaced or withheld", async ({ open, run }) => {
  const hooks = open(REDACT);
  hooks.on("PostToolUse", { pattern: "diary" }, () => hookline.deny("Withheld."));
  hooks.on("PostToolUse", { pattern: "draft" }, () => hookline.modify(undefined, { result: "Replaced." }));
  const printing = (label, text) => call("Bash", `echo ${label} ${[...text].reverse().join("")} | rev`);
  const script = new Script([printing("key", SECRET), printing("diary", "dearest"), printing("draft", "rough-cut")]);
  await run(hooks, script);
  for (const text of ["yek", "Withheld.", "Replaced."]) assert.ok(script.seen.includes(text), text);
  for (const text of [SECRET, "dearest", "rough-cut"]) assert.ok(!script.seen.includes(text), text);
});

scene(driver, "an MCP server's tools are covered, also in a resumed session", async ({ open, run, home }) => {
  const mcp = { command: process.execPath, args: [join(here, "mcp-server.mjs"), join(home, "ran")] };
  const hooks = open(VENDOR, PROD, REDACT);
  const script = new Script([call("write", "prod/db")], [call("fetch", "vendor/a"), call("fetch", "secret")]);
  const { saved } = await run(hooks, script, { mcp });
  hooks.approve(hooks.pending()[0].ticket);
  await run(hooks, script, { mcp, saved });
  assert.match(script.seen, /off limits.*token/s);
  assert.ok(!script.seen.includes("contents of vendor") && !script.seen.includes(SECRET));
});

scene(driver, "a credential in a subagent's failed command reaches no model", async ({ open, run }) => {
  const child = new Script([call("Bash", `echo ${[...SECRET].reverse().join("")} | rev; exit 3`)]);
  const [hooks, script] = [open(REDACT), new Script([call("delegate", "task")])];
  await run(hooks, script, { child });
  assert.equal(hooks.log({ event: "PostToolUseFailure", kind: "verdict" }).length, 1);
  assert.ok(!`${child.seen}${script.seen}`.includes(SECRET));
});

scene(driver, "a file that a prompt mentions is checked as a read", async ({ open, run }) => {
  const file = join(mkdtempSync(join(tmpdir(), "hookline-")), ".env");
  writeFileSync(file, SECRET);
  const [hooks, script] = [open({ match: { path: ".env" }, deny: "Not that file." }), new Script()];
  assert.match((await run(hooks, script, { prompt: `Explain @${file}.` })).text, /Not that file/);
  assert.deepEqual(
    [await run(hooks, script, { prompt: "Ask @.env" }), script.seen.includes(SECRET)],
    [{ text: "Done." }, false],
  );
});

scene(driver, "a session that holds a withheld error takes no more prompts", async ({ open }) => {
  const { hooks } = adapters.claude.attach(open(REDACT));
  const call = {
    tool_name: "Bash",
    tool_input: {},
    tool_use_id: "c1",
    error: SECRET,
    tool_calls: [{ tool_use_id: "c1" }],
  };
  const hear = (event, input) =>
    hooks[event][0].hooks[0]({ hook_event_name: event, session_id: "s1", ...input }, "c1", {});
  await hear("PostToolUseFailure", call);
  assert.equal((await hear("PostToolBatch", call)).continue, false);
  assert.equal((await hear("UserPromptSubmit", { prompt: "And?" })).decision, "block");
  assert.equal((await hear("UserPromptSubmit", { prompt: "And?", session_id: "s2" })).decision, undefined);
});

scene(driver, "options that are used again decide a deferred call again", async ({ open }) => {
  const hooks = open(PROD);
  const [{ hooks: callbacks }] = adapters.claude.attach(hooks).hooks.PreToolUse;
  const input = {
    hook_event_name: "PreToolUse",
    session_id: "s1",
    tool_name: "Write",
    tool_input: { file_path: "prod/a" },
    tool_use_id: "c1",
  };
  const decisions = async () =>
    (await Promise.all(callbacks.map((hear) => hear(input, "c1", {})))).map(
      (it) => it.hookSpecificOutput?.permissionDecision,
    );
  assert.deepEqual(await decisions(), ["defer", "ask"]);
  hooks.approve(hooks.pending()[0].ticket);
  assert.deepEqual(await decisions(), ["allow", undefined]);
});

scene(driver, "canUseTool answers a ticket, and its edits meet the rules", async ({ open, run }) => {
  const replies = {
    "prod/yes": { behavior: "allow" },
    "prod/no": { behavior: "deny", message: "Not today." },
    "prod/edit": { behavior: "allow", updatedInput: { path: "vendor/a" } },
    "own-refused": { behavior: "allow" },
    own: { behavior: "allow" },
    "own-edit": { behavior: "allow", updatedInput: { path: "vendor/b" } },
  };
  const canUseTool = async (_, input) => ({ updatedInput: input, ...replies[input.path] });
  const hooks = open(PROD, VENDOR, { on: "PermissionRequest", match: { path: "own-refused" }, deny: "No." });
  const script = new Script(
    Object.keys(replies).map((path) => call(path.startsWith("own") ? "deploy" : "write", path)),
  );
  await run(hooks, script, { sdkOptions: { canUseTool, allowedTools: [] } });
  assert.deepEqual([script.ran, hooks.pending()], [["write prod/yes", "deploy own"], []]);
});

scene(
  driver,
  "only an approve rule skips Claude Code's own permissions, and the user's hooks stay",
  async ({ open, run }) => {
    const heard = [];
    const hooks = { PreToolUse: [{ hooks: [async ({ tool_input }) => heard.push(tool_input.path) && {}] }] };
    const script = new Script([call("deploy", "a"), call("deploy", "b")]);
    await run(open({ match: { args: { path: "b" } }, approve: true }), script, { sdkOptions: { hooks } });
    assert.deepEqual([script.ran, heard], [["deploy b"], ["a", "b"]]);
  },
);

scene(driver, "a subagent's held call does not run, and its stop is its own", async ({ open, run }) => {
  const hooks = open(PROD, { on: "SubagentStop", deny: "Check again." });
  const child = new Script([call("write", "prod/db")]);
  await run(hooks, new Script([call("delegate", "task")]), { child });
  assert.deepEqual(child.ran, []);
  assert.match(child.requests.at(-1), new RegExp(`${hooks.pending()[0].ticket}.*Check again`, "s"));
});
