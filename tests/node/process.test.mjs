import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import * as imported from "../../bindings-node/lib/index.mjs";
import { deny, ENTRY, endlessScript, Hooks, modify, program, scratch, until, VENDOR, withRules } from "./support.mjs";

const require = createRequire(import.meta.url);

function worker(source) {
  const code = `const { parentPort } = require("node:worker_threads");
    import("${ENTRY}").then(async ({ Hooks }) => { ${source} })`;
  return new Worker(code, { eval: true });
}

test("ESM and CommonJS share one implementation", () => {
  const { default: whole, __esModule, ...named } = imported;
  assert.deepEqual(named, { ...require("../../bindings-node/lib/index.js") });
  assert.equal(whole.Hooks, Hooks);
});

test("a missing addon says what to run", (t) => {
  const folder = join(scratch(t), "bindings-node/lib");
  cpSync(new URL(".", ENTRY), folder, { recursive: true });
  cpSync(new URL("../../package.json", ENTRY), join(folder, "../../package.json"));
  assert.throws(() => require(folder), /has not been built.*npm install/);
});

test("timers and Node's thread pool go on while scripts run", async (t) => {
  const gate = join(scratch(t), "gate");
  const hooks = withRules({ run: `while [ ! -e ${gate} ]; do sleep 0.1; done`, timeout: 100 });
  const verdicts = Array.from({ length: 8 }, () => hooks.check("any", {}));
  await sleep(50);
  await readFile(new URL(import.meta.url));
  writeFileSync(gate, "");
  assert.deepEqual(
    (await Promise.all(verdicts)).map(({ action }) => action),
    Array(8).fill("allow"),
  );
});

test("aborting rejects with the reason, and stops a script with its children", async (t) => {
  const script = endlessScript(t);
  const controller = new AbortController();
  const verdict = withRules(script.rule).check("any", {}, { signal: controller.signal });
  await script.started();
  controller.abort(new Error("enough"));
  await assert.rejects(verdict, /enough/);
  await script.stopped();
});

test("aborting ends the wait for a callback, and an aborted signal starts none", async () => {
  let calls = 0;
  const hooks = new Hooks({ hooks: { preToolUse: () => new Promise(() => calls++) } });
  const signal = AbortSignal.timeout(10);
  for (const _ of [1, 2]) await assert.rejects(hooks.check("any", {}, { signal }), { name: "TimeoutError" });
  assert.equal(calls, 1);
});

test("a callback that aborts is the last, and a check leaves no listener on its signal", async () => {
  for (const answer of [async () => {}, () => new Promise(() => {})]) {
    const [hooks, controller, ran] = [new Hooks(), new AbortController(), []];
    const { signal } = controller;
    hooks.on("PreToolUse", () => sleep(1));
    hooks.on("PreToolUse", { tool: "abort" }, () => {
      controller.abort(new Error("enough"));
      return answer();
    });
    hooks.on("PreToolUse", async ({ toolName }) => void ran.push(toolName));
    await hooks.check("any", {}, { signal });
    assert.deepEqual(getEventListeners(signal, "abort"), []);
    await assert.rejects(hooks.check("abort", {}, { signal }), /enough/);
    assert.deepEqual(ran, ["any"]);
  }
});

for (const method of ["check", "checkSync"]) {
  for (const signal of ["SIGINT", "SIGTERM"]) {
    test(`${signal} during ${method} ends the process and its scripts`, async (t) => {
      const script = endlessScript(t);
      const running = program(`await new Hooks({ rules: [${JSON.stringify(script.rule)}] }).${method}("any", {});`);
      await script.started();
      running.child.kill(signal);
      await assert.rejects(running, { signal });
      await script.stopped();
    });
  }
}

test("a host's own SIGINT handler stays, and its exit stops scripts", async (t) => {
  const script = endlessScript(t);
  const running = program(`process.on("SIGINT", () => process.exit(7));
    await new Hooks({ rules: [${JSON.stringify(script.rule)}] }).check("any", {});`);
  await script.started();
  running.child.kill("SIGINT");
  await assert.rejects(running, { code: 7 });
  await script.stopped();
});

test("a program exits by itself, and not before its verdict", async (t) => {
  const { stdout } = await program(`
    const rules = [{ run: "sleep 0.1; exit 2" }];
    const hooks = new Hooks({ rules, store: ${JSON.stringify(join(scratch(t), "store.db"))} });
    hooks.on("PreToolUse", { timeout: 1000 }, () => new Promise((resolve) => setTimeout(resolve, 10)));
    hooks.check("any", {}).then(({ action }) => console.log(action));`);
  assert.equal(stdout, "deny\n");
});

test("parallel calls keep their own arguments", async () => {
  const hooks = withRules({ match: { args: { n: { in: [0, 50] } } }, run: "exit 2" });
  hooks.on("PreToolUse", ({ args }) => sleep(args.n % 7, modify({ ...args, twice: args.n * 2 })));
  const numbers = Array.from({ length: 100 }, (_, n) => n);
  const verdicts = await Promise.all(numbers.map((n) => hooks.check("any", { n })));
  assert.deepEqual(
    verdicts.map(({ allowed, args }) => [allowed, args.twice]),
    numbers.map((n) => [n % 50 !== 0, n * 2]),
  );
});

test("a callback may emit, register and remove while it runs", async () => {
  const hooks = withRules(VENDOR);
  const remove = hooks.on("PreToolUse", { tool: "outer" }, async () => {
    remove();
    hooks.on("Stop", () => deny("Not yet."));
    return deny(`${hooks.checkSync("inner", { path: "vendor/a" }).reason} ${(await hooks.emit("Stop")).reason}`);
  });
  assert.equal((await hooks.check("outer", {})).reason, "Off limits. Not yet.");
  assert.ok((await hooks.check("outer", {})).allowed);
});

test("worker threads each have their own engine and callbacks", async () => {
  const source = (n) => `
    const hooks = new Hooks({ rules: [{ run: "true" }], hooks: { preToolUse: async () => ({ context: "${n}" }) } });
    parentPort.postMessage((await hooks.check("any", {})).context[0]);`;
  const replies = await Promise.all([1, 2, 3].map((n) => once(worker(source(n)), "message")));
  assert.deepEqual(replies.flat(), ["1", "2", "3"]);
});

test("a worker that is terminated with work in flight leaves no script, and the host goes on", async (t) => {
  const script = endlessScript(t);
  const options = `{ rules: [${JSON.stringify(script.rule)}], hooks: { preToolUse() {} } }`;
  const thread = worker(`await new Hooks(${options}).check("any", {});`);
  await script.started();
  await thread.terminate();
  await script.stopped();
  assert.equal((await withRules({ run: "exit 2" }).check("any", {})).action, "deny");
});

test("a script may end after the only worker that loaded the addon is gone", async (t) => {
  const [started, gate] = ["started", "gate"].map((name) => join(scratch(t), name));
  const rule = { run: `touch ${started}; while [ ! -e ${gate} ]; do sleep 0.05; done` };
  const inner = `import("${ENTRY}")
    .then(({ Hooks }) => new Hooks({ rules: [${JSON.stringify(rule)}] }).check("any", {}))`;
  const host = `const { existsSync, writeFileSync } = require("node:fs");
    const thread = new (require("node:worker_threads").Worker)(${JSON.stringify(inner)}, { eval: true });
    const poll = setInterval(async () => {
      if (!existsSync("${started}")) return;
      clearInterval(poll);
      await thread.terminate();
      writeFileSync("${gate}", "");
      setTimeout(() => {}, 500);
    }, 20);`;
  const child = require("node:child_process").spawn(process.execPath, ["-e", host], { stdio: "inherit" });
  await until(() => child.exitCode !== null || child.signalCode !== null);
  assert.deepEqual([child.exitCode, child.signalCode], [0, null]);
});

test("a loop of calls that never yields holds on to no memory", async () => {
  const { stdout } = await program(
    `
    const read = new Hooks({ hooks: { preToolUse() {} } }).guard("read", ({ text }) => text.length);
    const loop = () => {
      for (let n = 0; n < 2000; n++) read({ text: "a".repeat(20_000) });
      globalThis.gc();
      return process.memoryUsage.rss();
    };
    const before = loop();
    console.log((loop() - before) >> 20);`,
    "--expose-gc",
  );
  assert.ok(Number(stdout) < 20, `it grew by ${stdout} MB`);
});

test("checks that wait share a few threads", { skip: process.platform !== "linux" }, async (t) => {
  const hooks = new Hooks({ rules: [{ ask: "Sure?" }], store: join(scratch(t), "state.db") });
  const checks = Array.from({ length: 500 }, (_, number) => hooks.check("deploy", { number }));
  const threads = Number(/Threads:\s+(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
  assert.ok(threads < 100, `${threads} threads`);
  assert.equal(new Set((await Promise.all(checks)).map((verdict) => verdict.ticket)).size, 500);
});

test("too many values are not read", async () => {
  const hooks = new Hooks({ rules: [VENDOR], limits: { event_values: 100_000 } });
  assert.ok((await hooks.check("load", { rows: Array(49_000).fill([0]) })).allowed);
  assert.match((await hooks.check("load", { rows: Array(51_000).fill([0]) })).reason, /limits.event_values/);
});
