// The Node package, beside its peers and by itself. Reads the workloads as JSON, and prints one row a line.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { checkCommand } from "cc-safety-net/api";
import tapable from "tapable";
import { Hooks } from "../bindings-node/lib/index.mjs";
import { runHooks } from "./node_modules/@open-gitagent/gitagent/dist/hooks.js";

const ROUNDS = 9;
const BATCH_MS = 30;
const work = JSON.parse(readFileSync(0, "utf8"));
const cwd = process.cwd();
const session = { sessionId: "s1" };

/** A loop of its own for each function, so that none is slowed by what the compiler has seen of the others. */
function loopOver(call, isAsync) {
  const body = `for (let n = 0; n < count; n++) ${isAsync ? "await" : ""} call(); // ${Math.random()}`;
  return new (async () => {}).constructor("call", "count", body).bind(null, call);
}

async function milliseconds(loop, count) {
  const started = performance.now();
  await loop(count);
  return performance.now() - started;
}

/** Prints the median round of each, in microseconds for one piece of work. */
async function sideBySide(name, calls, { target = null, per = 1, group = "Node" } = {}) {
  const runs = [];
  for (const [peer, call] of Object.entries(calls)) {
    const first = call();
    const loop = loopOver(call, first instanceof Promise);
    await first;
    let count = 1;
    while ((await milliseconds(loop, count)) < BATCH_MS) count *= 2;
    runs.push({ peer, loop, count, times: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { loop, count, times } of runs) times.push(((await milliseconds(loop, count)) / count / per) * 1000);
  }
  const times = Object.fromEntries(runs.map(({ peer, times }) => [peer, times.sort((a, b) => a - b)[ROUNDS >> 1]]));
  console.log(JSON.stringify({ group, work: name, times, target }));
}

/** The peers have no rules, so each rule is a callback with its regex compiled beforehand. */
async function engines(key) {
  const patterns = work.patterns[key];
  const hooks = new Hooks({ rules: patterns.map(([tool, pattern]) => ({ match: { tool, pattern }, deny: "No." })) });
  const tests = patterns.map(([tool, pattern]) => ({ tool, regex: new RegExp(pattern) }));
  const denies = ({ tool, regex }, event) => event.tool === tool && regex.test(event.args.command);
  const [block, allow] = [{ action: "block" }, { action: "allow" }];
  const handlers = tests.map((test) => ({ script: "x", _handler: (event) => (denies(test, event) ? block : allow) }));
  const bail = new tapable.SyncBailHook(["event"]);
  for (const test of tests) bail.tap("rule", (event) => (denies(test, event) ? block : undefined));
  const on = (tool, command) => {
    const event = { event: "pre_tool_use", session_id: "s1", tool, args: { command } };
    return {
      awaited: {
        hookline: () => hooks.check(tool, event.args, session),
        GitAgent: () => runHooks(handlers, cwd, event),
      },
      sync: {
        hookline: () => hooks.checkSync(tool, event.args, session),
        tapable: () => bail.call(event),
        "plain loop": () => (tests.some((test) => denies(test, event)) ? block : undefined),
      },
    };
  };
  for (const command of [work.allowed, work.denied]) {
    for (const [peer, decide] of Object.values(on("Bash", command)).flatMap(Object.entries)) {
      assert.equal(((await decide())?.action ?? "allow") === "allow", command === work.allowed, peer);
    }
  }
  return on;
}

async function rules() {
  const rows = [
    ["rare 10", "10 rules", null, null],
    ["rare 100", "100 rules", 10, 2],
    ["rare 1000", "1,000 rules", 50, 20],
    ["common 1000", "1,000 rules that begin with `git` or `npm`", null, null],
    ["bare 100", "100 rules with no literal", null, null],
  ];
  for (const [key, name, awaitedTarget, syncTarget] of rows) {
    const { awaited, sync } = (await engines(key))("Bash", work.allowed);
    await sideBySide(`\`await check\`, ${name}`, awaited, { target: awaitedTarget });
    await sideBySide(`\`checkSync\`, ${name}`, sync, { target: syncTarget });
  }
  const on = await engines("rare 100");
  await sideBySide("`checkSync`, 100 KB of non-ASCII text, 100 rules", on("Write", work.text).sync);
  await sideBySide("`await check`, 100 rules, denied and audited", on("Bash", work.denied).awaited);
}

async function callbacks() {
  const [hooks, bail, args] = [new Hooks(), new tapable.SyncBailHook(["event"]), { command: work.allowed }];
  for (let n = 0; n < 10; n++) {
    hooks.on("PreToolUse", () => {});
    bail.tap("nothing", () => {});
  }
  const calls = { hookline: () => hooks.checkSync("Bash", args, session), tapable: () => bail.call(args) };
  await sideBySide("10 callbacks that do nothing", calls);

  const [awaited, allow] = [new Hooks(), { action: "allow" }];
  const handlers = Array.from({ length: 10 }, () => ({ script: "x", _handler: async () => allow }));
  for (const _ of handlers) awaited.on("PreToolUse", async () => {});
  const event = { event: "pre_tool_use", session_id: "s1", tool: "Bash", args };
  await sideBySide("10 async callbacks that do nothing", {
    hookline: () => awaited.check("Bash", args, session),
    GitAgent: () => runHooks(handlers, cwd, event),
  });
}

async function shellRules(file, name, target) {
  const hooks = Hooks.load(file);
  const ours = (command) => hooks.checkSync("Bash", { command }, { sessionId: "s1", cwd }).allowed;
  const theirs = (command) => checkCommand({ command, cwd }).kind === "allow";
  for (const allows of [ours, theirs]) assert(work.everyday.every(allows) && !allows(work.denied));
  const calls = { hookline: () => work.everyday.every(ours), "cc-safety-net": () => work.everyday.every(theirs) };
  await sideBySide(name, calls, { target, per: work.everyday.length });
}

async function scripts(names, name, target) {
  const hooks = new Hooks({ rules: names.map((script) => ({ run: ["sh", `hooks/${script}`] })) });
  const event = { event: "pre_tool_use", session_id: "s1", tool: "Bash", args: { command: work.allowed } };
  const theirs = names.map((script) => ({ script }));
  const calls = {
    hookline: () => hooks.check("Bash", event.args, session),
    GitAgent: () => runHooks(theirs, cwd, event),
  };
  for (const decide of Object.values(calls)) assert.equal((await decide()).action, "allow");
  await sideBySide(name, calls, { target });
}

async function alone() {
  const hooks = new Hooks({
    rules: work.patterns["rare 100"].map(([tool, pattern]) => ({ match: { tool, pattern }, deny: "No." })),
  });
  const args = { command: work.allowed };
  const event = { hook_event_name: "PreToolUse", session_id: "s1", tool_name: "Bash", tool_input: args };
  const guarded = hooks.guard(async function Bash(input) {
    return input;
  });
  const large = { content: Buffer.from(work.text.repeat(100)).toString() };
  await sideBySide("`await emit`", { hookline: () => hooks.emit(event) });
  await sideBySide("`guard`, before and after", { hookline: () => guarded(args) });
  await sideBySide("a 10 MB argument", { hookline: () => hooks.checkSync("Write", large) });
  const entry = JSON.stringify(fileURLToPath(new URL("../bindings-node/lib/index.js", import.meta.url)));
  const code = `const p = performance, t = p.now(); require(${entry}); console.log(String((p.now() - t) * 1000))`;
  const times = Array.from({ length: 7 }, () => Number(execFileSync(process.execPath, ["-e", code])));
  const hookline = times.sort((a, b) => a - b)[3];
  console.log(JSON.stringify({ group: "Node", work: '`require("hookline")`', times: { hookline }, target: null }));
}

await rules();
await callbacks();
await shellRules("realistic.yaml", "10 path and command rules from a file, everyday commands", 100);
await shellRules("thousands.yaml", "5,000 path and command rules from a file, everyday commands", null);
await alone();
await scripts(["quick.sh"], "one shell script", 2);
await scripts(Array(4).fill("slow.sh"), "four scripts of 50 ms", 3.5);
const ballast = Array.from({ length: 8 }, () => Buffer.alloc(256 << 20, 1));
await scripts(["quick.sh"], `one shell script, in a host that holds ${ballast.length / 4} GB of Buffers`, 20);
