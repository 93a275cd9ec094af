import assert from "node:assert/strict";
import { aiDriver } from "./drivers/ai.mjs";
import { adapters, hookline } from "./installed.mjs";
import { playTurns } from "./player.mjs";
import { listen, PROD, REDACT, scene, VENDOR } from "./scenes.mjs";
import { call, Script, SECRET, schema } from "./script.mjs";
import { testValues } from "./values.mjs";

function own(driver) {
  const { sdk, settingsFor } = driver;

  scene(
    driver,
    "arguments that were edited in the history do not run under the old approval",
    async ({ open, run }) => {
      const script = new Script([call("write", "prod/a")]);
      const { saved } = await run(open(PROD), script);
      await run(open(PROD), script, { saved: saved.replaceAll("prod/a", "prod/b"), approves: true });
      assert.deepEqual(script.ran, []);
    },
  );

  scene(driver, "a session that is given by a function is asked for at each call", async ({ open }) => {
    const [hooks, seen] = [open(), []];
    hooks.on("PreToolUse", ({ sessionId }) => void seen.push(sessionId));
    let session = "s1";
    const { model, stopWhen, tools } = settingsFor({ script: new Script([call("read", "a")]) });
    const settings = adapters.ai.attach(hooks, { model, stopWhen, tools, prompt: "Go." }, { sessionId: () => session });
    session = "s2";
    await sdk.generateText(settings);
    assert.deepEqual(seen, ["s2"]);
    assert.throws(() => adapters.ai.attach(hooks, { model, tools }, { session }), /`session`/);
  });

  scene(driver, "a model that prepareStep names is guarded too", async ({ open }) => {
    const { model, tools } = settingsFor({ script: new Script() });
    const hooks = open();
    const heard = listen(hooks, "BeforeModel");
    globalThis.AI_SDK_DEFAULT_PROVIDER = { languageModel: () => model };
    const settings = adapters.ai.attach(hooks, {
      model,
      tools,
      prompt: "Go.",
      prepareStep: () => ({ model: "small" }),
    });
    const { text } = await sdk.generateText(settings).finally(() => delete globalThis.AI_SDK_DEFAULT_PROVIDER);
    assert.deepEqual([text, heard], ["Done.", ["BeforeModel"]]);
  });

  scene(driver, "a result keeps its type when the model is given context", async ({ open }) => {
    const tools = { count: sdk.tool({ inputSchema: schema, execute: () => ({ lines: 3 }) }) };
    const [hooks, script] = [open({ on: "PostToolUse", context: "Roughly." }), new Script([call("count", "a")])];
    const { steps } = await sdk.generateText(settingsFor({ hooks, script, tools, prompt: "Go." }));
    assert.deepEqual(steps[0].toolResults[0].output, { lines: 3 });
    assert.match(script.seen, /lines.*Roughly/);
  });

  scene(driver, "hooks read what toModelOutput makes, unless they have read it already", async ({ open, run }) => {
    for (const stream of [false, true]) {
      for (const [toModelOutput, events] of [
        [() => ({ type: "text", value: `title ${SECRET}` }), 2],
        [() => ({ type: "json", value: { title: SECRET } }), 2],
        [() => ({ type: "content", value: [{ type: "text", text: `title ${SECRET}` }] }), 2],
        [({ output }) => ({ type: "content", value: [{ type: "text", text: output.name }] }), 1],
      ]) {
        const tools = { doc: sdk.tool({ inputSchema: schema, execute: () => ({ name: "title" }), toModelOutput }) };
        const [hooks, script] = [open(REDACT), new Script([call("doc", "a")], [call("read", "missing")])];
        const heard = listen(hooks, "PostToolUse");
        await run(hooks, script, { tools, stream });
        assert.ok(script.seen.includes("title") && !script.seen.includes(SECRET), script.seen);
        assert.equal(heard.length, events);
      }
    }
  });

  scene(
    driver,
    "a run that a tool call ends is a stop, but not if it is denied or at a limit",
    async ({ open, run }) => {
      for (const stream of [false, true]) {
        const rules = [VENDOR, { on: "Stop", deny: "Run the tests.", max_denials: 2 }];
        const steps = ["vendor/a", "b", "c", "d", "e"].map((path) => [call("write", path)]);
        const [script, limited] = [new Script(...steps), new Script(...steps)];
        await run(open(...rules), script, { stream, stopWhen: sdk.hasToolCall("write") });
        assert.deepEqual(script.ran, ["write b", "write c", "write d"]);
        assert.match(script.requests[2], /wrote b.*Run the tests/);
        await run(open(...rules), limited, { stream, stopWhen: [sdk.hasToolCall("write"), sdk.stepCountIs(2)] });
        assert.deepEqual(limited.ran, ["write b"]);
      }
    },
  );

  scene(driver, "a tool's preliminary results stream, unless a hook must read them first", async ({ open }) => {
    async function* execute() {
      yield* ["working", `got ${SECRET}`];
    }
    const tools = { slow: sdk.tool({ inputSchema: schema, execute }) };
    const outputsUnder = async (hooks) => {
      const script = new Script([call("slow", "a")]);
      const outputs = [];
      const { fullStream } = sdk.streamText(settingsFor({ hooks, script, tools, prompt: "Go." }));
      for await (const part of fullStream) if (part.type === "tool-result") outputs.push(part.output);
      return outputs;
    };
    assert.deepEqual(await outputsUnder(open(VENDOR)), await outputsUnder(undefined));
    const watched = open(VENDOR, { ...REDACT, mode: "observe" });
    watched.onVerdict(() => {});
    assert.deepEqual(await outputsUnder(watched), await outputsUnder(undefined));
    const masked = (await outputsUnder(open(REDACT))).join();
    assert.ok(masked.includes("got ") && !masked.includes(SECRET));
  });

  scene(driver, "a ToolLoopAgent is covered on each run, and usage counts send-backs", async ({ open }) => {
    const hooks = open(VENDOR, { on: "Stop", deny: "Once more." });
    const script = new Script([call("read", "vendor/a")]);
    const agent = new sdk.ToolLoopAgent(settingsFor({ hooks, script }));
    assert.equal((await agent.generate({ prompt: "Go." })).totalUsage.inputTokens, 3);
    await agent.generate({ prompt: "Again." });
    assert.deepEqual([script.ran, script.requests.length], [[], 5]);
    assert.doesNotMatch(script.requests[3], /Once more/);
  });

  scene(driver, "the tools alone keep tool rules, and are refused a stop rule", async ({ open }) => {
    const generate = (hooks, script) =>
      sdk.generateText({ ...settingsFor({ hooks, script, prompt: "Go." }), prepareStep() {} });
    const script = new Script([call("read", "vendor/a")]);
    await generate(open(VENDOR), script);
    assert.match(script.seen, /off limits/);
    await assert.rejects(generate(open({ on: "Stop", deny: "No." }), new Script([call("read", "a")])), /prepareStep/);
  });

  scene(driver, "a tool that the client runs is refused by name, unless it is accepted", async ({ open }) => {
    const settings = { model: "any", tools: { browse: sdk.tool({ inputSchema: schema }) } };
    assert.throws(() => adapters.ai.attach(open(VENDOR), settings), hookline.PolicyError);
    const { tools } = adapters.ai.attach(open(VENDOR), settings, { unenforced: ["browse"] });
    assert.equal(tools.browse, settings.tools.browse);
  });
}

const [six, driver] = [await aiDriver(6), await aiDriver(7)];
for (const add of [playTurns, testValues, own]) for (const each of [six, driver]) add(each);

scene(driver, "toolApproval with no opinion does not cancel a hold", async ({ open, run }) => {
  for (const toolApproval of [() => undefined, { write: "approved" }]) {
    const script = new Script([call("write", "prod/db")]);
    const { saved } = await run(open(PROD), script, { toolApproval });
    assert.deepEqual(script.ran, []);
    await run(open(PROD), script, { toolApproval, saved, approves: true });
    assert.deepEqual(script.ran, ["write prod/db"]);
  }
});
