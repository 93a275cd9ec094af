import assert from "node:assert/strict";
import { Command, interrupt, MemorySaver, Overwrite } from "@langchain/langgraph";
import { HumanMessage, providerStrategy, ToolMessage, tool, toolRetryMiddleware, toolStrategy } from "langchain";
import { agentFor, langchain as driver } from "./drivers/langchain.mjs";
import { playTurns } from "./player.mjs";
import { listen, PROD, REDACT, scene, VENDOR } from "./scenes.mjs";
import { call, Script, SECRET, schema } from "./script.mjs";
import { testChangingDefault, testValues } from "./values.mjs";

const thread = { configurable: { thread_id: "s1" } };

playTurns(driver);
testValues(driver);
testChangingDefault(driver);

scene(driver, "a subagent without the middleware is still refused", async ({ open, run }) => {
  const hooks = open(VENDOR, { match: { tool: "read", path: "old" }, modify: { path: "new" } });
  const heard = listen(hooks, "PreToolUse");
  const child = new Script([call("read", "vendor/a"), call("read", "old"), call("read", "notes")]);
  await run(hooks, new Script([call("delegate", "task")]), { child, bareChild: true });
  assert.deepEqual([child.ran, heard.length], [["read notes"], 3]);
  assert.match(child.seen, /off limits.*has no middleware/s);
});

scene(driver, "a tool's own interrupt is no failure", async ({ open }) => {
  const hooks = open();
  const heard = listen(hooks, ["PostToolUse", "PostToolUseFailure"]);
  const tools = [tool(() => interrupt("Which?"), { name: "choose", description: "choose", schema })];
  const script = new Script([call("choose", "a")]);
  const agent = agentFor({ hooks, script, tools, checkpointer: new MemorySaver() });
  assert.equal((await agent.invoke({ messages: "Go." }, thread)).__interrupt__[0].value, "Which?");
  await agent.invoke(new Command({ resume: "The red one." }), thread);
  assert.match(script.seen, /The red one/);
  assert.deepEqual(heard, ["PostToolUse"]);
});

scene(driver, "an approved call goes on after an interrupt of its own, however it was approved", async ({ open }) => {
  const approve = () => new Command({ resume: { type: "approve" } });
  const elsewhere = () => void open().approve(open().pending()[0].ticket);
  const edit = () => new Command({ resume: { type: "edit", edited_action: { args: { path: "prod/b" } } } });
  for (const resume of [approve, edit, () => elsewhere() ?? null, () => elsewhere() ?? approve()]) {
    const ran = [];
    const tools = driver.toolsOf("choose", schema, ({ path }) => ran.push([path, interrupt("1?"), interrupt("2?")]));
    const parts = { script: new Script([call("choose", "prod/a")]), tools, checkpointer: new MemorySaver() };
    const invoke = (input) => agentFor({ ...parts, hooks: open(PROD) }).invoke(input, thread);
    await invoke({ messages: "Go." });
    assert.equal((await invoke(resume())).__interrupt__[0].value, "1?");
    const [{ id }] = (await invoke(new Command({ resume: "one" }))).__interrupt__;
    await invoke(new Command({ resume: { [id]: "two" } }));
    assert.deepEqual([ran, open().pending()], [[[resume === edit ? "prod/b" : "prod/a", "one", "two"]], []]);
  }
});

scene(driver, "an approved subagent's held calls are each answered in turn", async ({ open, run }) => {
  const script = new Script([call("delegate", "prod/task")]);
  const child = new Script([call("write", "prod/a")], [call("write", "prod/b")], [call("write", "prod/c")]);
  let ended = await run(open(PROD), script, { child });
  for (const approves of [true, true, false, true])
    ended = await run(open(PROD), script, { child, saved: ended.saved, approves });
  assert.deepEqual([ended, child.ran], [{ text: "Done." }, ["write prod/a", "write prod/c"]]);
});

scene(driver, "an answer approves only one of a subagent's calls", async ({ open, run }) => {
  for (const task of ["task", "prod/task"]) {
    const script = new Script([call("delegate", `${task}/1`)]);
    const child = new Script([call("write", `prod/${task}/a`)], [call("write", `prod/${task}/b`)]);
    let ended = await run(open(PROD), script, { child });
    const resume = async (approves) => {
      ended = await run(open(PROD), script, { child, saved: ended.saved, approves });
      return child.ran.length;
    };
    if (task !== "task") assert.deepEqual([await resume(true), await resume(), await resume()], [0, 0, 0]);
    assert.deepEqual([await resume(true), await resume(), await resume(), await resume(true)], [1, 1, 1, 2]);
    assert.deepEqual(ended, { text: "Done." });
  }
});

scene(driver, "so it does in a graph that saves only as it exits", async ({ open }) => {
  const child = new Script([call("write", "prod/a")], [call("write", "prod/b")]);
  const parts = { script: new Script([call("delegate", "task")]), child, checkpointer: new MemorySaver() };
  const invoke = (input) => agentFor({ ...parts, hooks: open(PROD) }).invoke(input, { ...thread, durability: "exit" });
  await invoke({ messages: "Go." });
  await invoke(new Command({ resume: "approve" }));
  await invoke(null);
  assert.deepEqual(child.ran, ["write prod/a"]);
});

scene(driver, "every message of a command is masked or withheld, in any form", async ({ open, run }) => {
  const forms = {
    single: (own) => ({ messages: own }),
    pairs: (own) => [["messages", [own]]],
    object: ({ content, tool_call_id }) => ({ messages: [{ role: "tool", content, tool_call_id }] }),
    more: (own) => ({ messages: [own, new HumanMessage(SECRET), ["user", SECRET], SECRET] }),
    overwrite: (own, { messages }) => ({ messages: new Overwrite([...messages, own]) }),
  };
  const tools = driver.toolsOf("update", schema, ({ path }, { toolCall, state }) => {
    const own = new ToolMessage({ content: `cmd ${SECRET}`, tool_call_id: toolCall.id });
    return new Command({ update: forms[path](own, state) });
  });
  for (const form of Object.keys(forms)) {
    const [masked, withheld] = [1, 2].map(() => new Script([call("update", form)]));
    await run(open(REDACT), masked, { tools });
    const hooks = open();
    hooks.on("PostToolUse", () => ({ action: "deny", reason: "Withheld." }));
    await run(hooks, withheld, { tools });
    assert.equal(masked.seen.match(/REDACTED/g).length, form === "more" ? 4 : 1, form);
    assert.match(withheld.requests[1], /Go\..*Withheld/);
    assert.ok(!(masked.seen + withheld.seen).includes(SECRET), form);
  }
});

scene(driver, "a masked result keeps its artifact", async ({ open }) => {
  const options = { name: "rows", description: "rows", schema, responseFormat: "content_and_artifact" };
  const tools = [tool(() => [SECRET, { rows: 3 }], options)];
  const agent = agentFor({ hooks: open(REDACT), script: new Script([call("rows", "a")]), tools });
  const { content, artifact } = (await agent.invoke({ messages: "Go." })).messages[2];
  assert.deepEqual([content, artifact], ["[REDACTED]", { rows: 3 }]);
});

scene(driver, "a structured response is masked, whichever way the model gives it", async ({ open }) => {
  const [format, path] = [schema.meta({ title: "Out" }), `key:\n${SECRET}`];
  for (const [responseFormat, step] of [
    [providerStrategy(format), JSON.stringify({ path })],
    [toolStrategy(format), [call("Out", path)]],
  ]) {
    const hooks = open({ on: "AfterModel", redact: true });
    const state = await agentFor({ hooks, script: new Script(step), responseFormat }).invoke({ messages: "Go." });
    assert.deepEqual(state.structuredResponse, { path: "key:\n[REDACTED]" });
    assert.ok(!JSON.stringify(state).includes(SECRET));
  }
});

scene(driver, "a middleware that retries still sees a tool's own error, on either side", async ({ open, run }) => {
  const retry = toolRetryMiddleware({ maxRetries: 1, initialDelayMs: 0, retryOn: [RangeError] });
  for (const around of [(own) => [retry, ...own], (own) => [...own, retry]]) {
    let attempts = 0;
    const flaky = () => (attempts++ === 0 ? Promise.reject(new RangeError("busy")) : "it worked");
    const tools = [tool(flaky, { name: "flaky", description: "flaky", schema })];
    const script = new Script([call("flaky", "a")]);
    await run(open(), script, { tools, around });
    assert.match(script.seen, /it worked/);
  }
});

scene(driver, "an approver's edit runs, unless a rule denies it", async ({ open }) => {
  for (const [path, ran] of [
    ["staging/db", ["write staging/db"]],
    ["vendor/db", []],
  ]) {
    const script = new Script([call("write", "prod/db")]);
    const agent = agentFor({ hooks: open(PROD, VENDOR), script, checkpointer: new MemorySaver() });
    const { value } = (await agent.invoke({ messages: "Go." }, thread)).__interrupt__[0];
    assert.deepEqual([value.toolName, value.args, value.reason], ["write", { path: "prod/db" }, PROD.ask]);
    await agent.invoke(new Command({ resume: { type: "edit", edited_action: { args: { path } } } }), thread);
    assert.deepEqual(script.ran, ran);
  }
});

scene(driver, "with no checkpointer the model is told the ticket", async ({ open }) => {
  const [hooks, script] = [open(PROD), new Script([call("write", "prod/db")])];
  await agentFor({ hooks, script }).invoke({ messages: "Go." });
  assert.ok(script.seen.includes(hooks.pending()[0].ticket));
  assert.deepEqual(script.ran, []);
});

scene(driver, "content blocks and a command's message are masked", async ({ open, run }) => {
  const update = (_, { toolCall }) =>
    new Command({ update: { messages: [new ToolMessage({ content: `cmd ${SECRET}`, tool_call_id: toolCall.id })] } });
  const tools = [
    tool(update, { name: "update", description: "update", schema }),
    tool(() => [{ type: "text", text: `block ${SECRET}` }], { name: "blocks", description: "blocks", schema }),
  ];
  const script = new Script([call("update", "a"), call("blocks", "a")]);
  await run(open(REDACT), script, { tools });
  assert.match(script.seen, /"content":"cmd .*"text":"block /);
  assert.ok(!script.seen.includes(SECRET));
});
