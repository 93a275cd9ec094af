import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  applyPatchTool,
  MemorySession,
  Runner,
  run as sdkRun,
  setTraceProcessors,
  setTracingDisabled,
  shellTool,
  tool,
  webSearchTool,
} from "@openai/agents";
import { agentFor, openai as driver } from "./drivers/openai.mjs";
import { adapters, hookline } from "./installed.mjs";
import { playTurns } from "./player.mjs";
import { listen, PROD, REDACT, scene, VENDOR } from "./scenes.mjs";
import { call, Script, SECRET, schema } from "./script.mjs";
import { testChangingDefault, testValues } from "./values.mjs";

const { attach, run: runWith } = adapters.openai;
const STOP = { id: "tests", on: "Stop", deny: "Run the tests first." };

playTurns(driver);
testValues(driver);
testChangingDefault(driver);

scene(driver, "a handoff's target is covered", async ({ open, run }) => {
  const target = new Script([call("read", "vendor/a")]);
  const handoffs = [agentFor({ script: target, name: "expert" })];
  await run(open(VENDOR), new Script([{ ...call("transfer_to_expert"), args: {} }]), { handoffs });
  assert.deepEqual(target.ran, []);
  assert.match(target.seen, /off limits/);
});

scene(driver, "a state that is run again keeps its session", async ({ open }) => {
  const [hooks, script] = [open(PROD), new Script([call("write", "prod/a")])];
  const agent = agentFor({ script });
  const { state, interruptions } = await runWith(hooks, agent, "Go.", { sessionId: "s1" });
  state.approve(interruptions[0]);
  await runWith(hooks, agent, state);
  assert.deepEqual([script.ran, hooks.pending()], [["write prod/a"], []]);
});

scene(driver, "shell and patch tools are covered", async ({ open, run }) => {
  const ran = [];
  const output = [{ stdout: SECRET, stderr: "", outcome: { type: "exit", exitCode: 0 } }];
  const tools = [
    shellTool({ shell: { run: async ({ commands }) => ran.push(...commands) && { output } } }),
    applyPatchTool({ editor: { deleteFile: async ({ path }) => void ran.push(path) } }),
  ];
  const shell = (...commands) => ({
    type: "shell_call",
    callId: call().id,
    status: "completed",
    action: { commands },
  });
  const remove = (path) => ({
    type: "apply_patch_call",
    callId: call().id,
    status: "completed",
    operation: { type: "delete_file", path },
  });
  const script = new Script(
    [shell("ls", "cat vendor/a"), shell("env"), remove("vendor/a"), remove("b")],
    [shell("rm prod/db")],
  );
  const { saved } = await run(open(VENDOR, PROD, REDACT), script, { tools });
  assert.deepEqual(ran, ["env", "b"]);
  for (const _ of [1, 2]) await run(open(VENDOR, PROD, REDACT), script, { tools, saved, approves: true });
  assert.deepEqual(ran, ["env", "b", "rm prod/db"]);
  assert.ok(!script.seen.includes(SECRET));
});

scene(driver, "a hidden subagent or a hosted tool is refused by name, unless it is accepted", async ({ open }) => {
  const hidden = agentFor({ script: new Script(), name: "child" }).asTool({ toolName: "helper" });
  for (const tool of [hidden, webSearchTool()]) {
    const agent = agentFor({ script: new Script(), tools: [tool] });
    const names = (error) => error instanceof hookline.PolicyError && error.message.includes(tool.name);
    assert.throws(() => attach(open(VENDOR), agent), names);
    assert.equal(attach(open(VENDOR), agent, { unenforced: [tool.name] }), agent);
  }
});

scene(driver, "the SDK's own run keeps tool rules, and is refused a stop rule", async ({ open }) => {
  const script = new Script([call("read", "vendor/a")]);
  await sdkRun(attach(open(VENDOR), agentFor({ script })), "Go.");
  assert.deepEqual(script.ran, []);
  await assert.rejects(sdkRun(attach(open(STOP), agentFor({ script })), "Go."), /`tests` never runs/);
});

scene(driver, "a clone of an attached agent is covered", async ({ open }) => {
  const script = new Script([call("read", "vendor/a"), call("read", "b")]);
  await sdkRun(attach(open(VENDOR), agentFor({ script })).clone({ name: "one" }).clone({ name: "two" }), "Go.");
  assert.deepEqual(script.ran, ["read b"]);
});

scene(driver, "an agent that a tool's own code runs inherits the policy, for that call", async ({ open, run }) => {
  const step = () => ["vendor/a", "prod/a", "notes"].map((path) => call("read", path));
  const child = new Script(step(), "Done.", step());
  const [hooks, agent, agents] = [open(VENDOR, PROD), agentFor({ script: child }), []];
  hooks.on("PreToolUse", { path: "notes" }, ({ agentId }) => void agents.push(Boolean(agentId)));
  const tools = driver.toolsOf("ask", schema, async () => (await sdkRun(agent, "Help.")).finalOutput);
  await run(hooks, new Script([call("ask", "a")]), { tools });
  assert.deepEqual([child.ran, agents], [["read notes"], [true]]);
  assert.ok(child.seen.includes(hooks.pending()[0].ticket));
  await sdkRun(agent, "Help.");
  assert.equal(child.ran.length, 4);
});

scene(driver, "a subagent with other hooks is under both policies", async ({ open, run }) => {
  const child = new Script(["vendor/a", "own", "notes"].map((path) => call("read", path)));
  const agent = attach(open({ match: { path: "own" }, deny: "No." }), agentFor({ script: child, name: "child" }));
  const [hooks, tools] = [open(VENDOR), [agent.asTool({ toolName: "ask", parameters: schema })]];
  const heard = listen(hooks, "PreToolUse");
  await run(hooks, new Script([call("ask", "a")]), { tools });
  assert.deepEqual([child.ran, heard.length], [["read notes"], 2]);
});

scene(driver, "a tool that ends the run does so only if it ran, and without context", async ({ open, run }) => {
  const first = (_, [{ output }]) => ({ isFinalOutput: true, finalOutput: JSON.stringify(output) });
  const tools = driver.toolsOf("finish", schema, (args) => args);
  for (const toolUseBehavior of ["stop_on_first_tool", { stopAtToolNames: ["finish"] }, first]) {
    const hooks = open(VENDOR, { on: "PostToolUse", context: "Roughly." });
    const script = new Script([call("finish", "vendor/a")], [call("finish", "b")]);
    const { text } = await run(hooks, script, { tools, toolUseBehavior, outputType: schema });
    assert.deepEqual(text, { path: "b" });
    assert.match(script.seen, /off limits/);
  }
});

scene(driver, "a tool's timeout is a failure, and a hook's time is no part of it", async ({ open, run }) => {
  const execute = ({ path }) => (path === "hang" ? new Promise(() => {}) : "in time");
  const tools = [tool({ name: "slow", description: "slow", parameters: schema, execute, timeoutMs: 50 })];
  const hooks = open({ on: "PostToolUseFailure", context: "Try less." });
  hooks.on("PostToolUse", () => sleep(150));
  const script = new Script([call("slow", "hang"), call("slow", "a")]);
  await run(hooks, script, { tools });
  assert.match(script.seen, /timed out after 50ms.*Try less.*in time/);
});

scene(driver, "an approval for every call of a tool answers no ticket", async ({ open }) => {
  const [hooks, script] = [open(PROD), new Script([call("write", "prod/a")], [call("write", "prod/b")])];
  const agent = agentFor({ script });
  const { state, interruptions } = await runWith(hooks, agent, "Go.");
  state.approve(interruptions[0], { alwaysApprove: true });
  await runWith(hooks, agent, state);
  assert.deepEqual([script.ran, hooks.pending().map(({ args }) => args.path)], [["write prod/a"], ["prod/b"]]);
});

scene(driver, "a send-back adds to a session once, and a text stream spans it", async ({ open }) => {
  const [session, agent] = [new MemorySession(), agentFor({ script: new Script("One.", "Two.") })];
  const result = await runWith(open(STOP), agent, "Go.", { session, stream: true });
  let text = "";
  for await (const delta of result.toTextStream()) text += delta;
  await result.completed;
  assert.deepEqual([text, result.finalOutput, (await session.getItems()).length], ["One.Two.", "Two.", 4]);
});

scene(driver, "arguments that are no JSON go back to the model, as without the adapter", async ({ open, run }) => {
  const script = new Script([{ ...call("read"), args: "{oops" }]);
  assert.deepEqual(await run(open(), script), { text: "Done." });
  assert.match(script.seen, /An error occurred/);
});

scene(driver, "a failure is told by the SDK's span, not by its text, also with tracing on", async ({ open }) => {
  const words = "An error occurred while running the tool. Please try again.";
  const tools = driver.toolsOf("page", schema, ({ path }) => (path === "fine" ? words : assert.fail()));
  for (const tracingDisabled of [true, false]) {
    const [hooks, errors] = [open(), []];
    const heard = listen(hooks, ["PostToolUse", "PostToolUseFailure"]);
    const ignore = async () => {};
    const onSpanEnd = async ({ error, spanData }) => error && errors.push(spanData.name);
    setTraceProcessors([
      {
        onTraceStart: ignore,
        onTraceEnd: ignore,
        onSpanStart: ignore,
        onSpanEnd,
        shutdown: ignore,
        forceFlush: ignore,
      },
    ]);
    setTracingDisabled(false);
    const agent = agentFor({ script: new Script([call("page", "fine")], [call("page", "broken")]), tools });
    await runWith(hooks, agent, "Go.", { runner: new Runner({ tracingDisabled }) }).finally(() =>
      setTracingDisabled(true),
    );
    assert.deepEqual([heard, errors], [["PostToolUse", "PostToolUseFailure"], tracingDisabled ? [] : ["page"]]);
  }
});
