// The Node package and its peers, as a worker of timing.py. Each kind of work checks its sides' answers first.

import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Hooks } from "../bindings-node/lib/index.mjs";

const { checkCommand, runHooks, tapable } = await import(join(process.env.BENCH_PEERS, "node_peers.mjs"));
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const work = JSON.parse((await input.next()).value);
const cwd = process.cwd();
const session = { sessionId: "s1" };
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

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

async function repeated(calls) {
  const sides = {};
  for (const [name, call] of Object.entries(calls)) {
    const first = call();
    const loop = loopOver(call, first instanceof Promise);
    await first;
    let count = 1;
    while ((await milliseconds(loop, count)) < work.batchMs) count *= 2;
    sides[name] = async () => ((await milliseconds(loop, count)) / count) * 1000;
  }
  return sides;
}

function once(decide, item) {
  const started = performance.now();
  decide(item);
  return (performance.now() - started) * 1000;
}

/** The items take turns, so that none is timed straight after itself. */
function medianOf(decide, items) {
  function round(duration = work.batchMs) {
    const [passes, end] = [[], performance.now() + duration];
    do passes.push(items.map((item) => once(decide, item)));
    while (performance.now() < end);
    return median(items.map((_, at) => median(passes.map((pass) => pass[at]))));
  }
  round(work.batchMs * 30); // The compiler needs this long for a large peer.
  return round;
}

function calls({ allowed, refused }) {
  const hooks = Hooks.load("hookline.yaml");
  const decide = ({ tool, args, user }) => hooks.checkSync(tool, args, { sessionId: "s1", cwd, user }).allowed;
  assert(allowed.every(decide) && !refused.some(decide), "hookline gives a wrong verdict");
  return { hookline: medianOf(decide, allowed) };
}

function safetyNet({ allowed, refused }) {
  const decide = (command) => checkCommand({ command, cwd }).kind === "allow";
  assert(allowed.every(decide) && !refused.some(decide), "cc-safety-net gives a wrong verdict");
  return { "cc-safety-net": medianOf(decide, allowed) };
}

async function scenario({ history, steps, refused }) {
  const hooks = Hooks.load("hookline.yaml");
  const play = (events) => events.every((event) => hooks.emitSync(event).allowed);
  // Other sessions warm the compiler up, and leave this one's state as it is.
  for (let n = 0; n < work.batchMs; n++) play(steps.flat().map((event) => ({ ...event, session_id: `warm${n}` })));
  assert(play(history) && !play([refused]), "hookline gives a wrong verdict");
  return { hookline: () => once((events) => assert(play(events)), steps.shift()) };
}

/** The peers have no rules, so each rule is a callback with its regex compiled beforehand. */
async function patterns({ patterns, form, tool, text, allowed, denied }) {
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
  for (const command of [allowed, denied]) {
    for (const [peer, decide] of Object.values(on("Bash", command)).flatMap(Object.entries)) {
      assert.equal(((await decide())?.action ?? "allow") === "allow", command === allowed, peer);
    }
  }
  return repeated(on(tool, text)[form]);
}

async function callbacks() {
  const [hooks, allow, args] = [new Hooks(), { action: "allow" }, { command: "ls" }];
  let ran = 0;
  const handlers = Array.from({ length: 10 }, () => ({ script: "x", _handler: async () => ++ran && allow }));
  for (const _ of handlers) hooks.on("PreToolUse", async () => void ++ran);
  const event = { event: "pre_tool_use", session_id: "s1", tool: "Bash", args };
  const calls = { hookline: () => hooks.check("Bash", args, session), GitAgent: () => runHooks(handlers, cwd, event) };
  for (const [name, call] of Object.entries(calls)) {
    ran = 0;
    assert.deepEqual([(await call()).action, ran], ["allow", 10], name);
  }
  return repeated(calls);
}

const ballast = [];

async function scripts({ names, gigabytes }) {
  while (ballast.length < gigabytes * 4) ballast.push(Buffer.alloc(256 << 20, 1));
  const hooks = new Hooks({ rules: names.map((script) => ({ run: ["sh", `hooks/${script}`] })) });
  const event = { event: "pre_tool_use", session_id: "s1", tool: "Bash", args: { command: "ls" } };
  const theirs = names.map((script) => ({ script }));
  const calls = {
    hookline: () => hooks.check("Bash", event.args, session),
    GitAgent: () => runHooks(theirs, cwd, event),
  };
  for (const decide of Object.values(calls)) assert.equal((await decide()).action, "allow");
  return repeated(calls);
}

const sides = await { calls, safetyNet, scenario, patterns, callbacks, scripts }[work.kind](work);
console.log(JSON.stringify(Object.keys(sides)));
for await (const name of input) console.log(JSON.stringify(await sides[JSON.parse(name)]()));
