import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import * as hookline from "./support.mjs";
import { deny, Hooks, modify, PolicyError, scratch, TicketError, VENDOR, warningsOf, withRules } from "./support.mjs";

test("GitAgent's callback object works as it is", async () => {
  const errors = [];
  const hooks = new Hooks({
    hooks: {
      preToolUse: async (ctx) => {
        if (ctx.toolName === "cli" && ctx.args.command?.includes("rm -rf")) return { action: "block", reason: "No." };
        if (ctx.toolName === "write" && !ctx.args.path.startsWith("/safe/")) {
          return { action: "modify", args: { ...ctx.args, path: `/safe/${ctx.args.path}` } };
        }
        return { action: "allow" };
      },
      onError: async (ctx) => void errors.push(ctx.error),
    },
  });
  assert.equal((await hooks.check("cli", { command: "rm -rf x" })).reason, "No.");
  assert.deepEqual((await hooks.check("write", { path: "a", mode: 1 })).args, { path: "/safe/a", mode: 1 });
  assert.equal((await hooks.check("cli", { command: "ls" })).action, "allow");
  await hooks.emit("Error", { error: new Error("the model is down") });
  assert.deepEqual(errors, ["Error: the model is down"]);
});

test("a callback takes a rule's match fields, and can be removed", () => {
  const hooks = new Hooks();
  const refuse = () => deny("No.");
  const remove = hooks.on("PreToolUse", { command: "npm install", id: "npm" }, refuse);
  hooks.on(["PreToolUse", "UserPromptSubmit"], { pattern: "drop table" }, refuse);
  assert.deepEqual(hooks.checkSync("Bash", { command: "sudo npm install x" }).hooks, ["npm"]);
  assert.ok(hooks.checkSync("Bash", { command: "echo npm install" }).allowed);
  remove();
  assert.ok(hooks.checkSync("Bash", { command: "npm install" }).allowed);
  assert.deepEqual(hooks.emitSync("UserPromptSubmit", { prompt: "drop table x" }).hooks, ["refuse"]);
  hooks.off(refuse);
  assert.deepEqual(hooks.list(), []);
});

test("a misspelt event, option or match field is an error that names it", () => {
  const hooks = new Hooks();
  assert.throws(() => hooks.on("PreToolUs", () => {}), /PreToolUs`.*PreToolUse/s);
  assert.throws(() => hooks.on("PreToolUse", { comand: "x" }, () => {}), PolicyError);
  assert.throws(() => hooks.on("PreToolUse", {}, "deny"), TypeError);
  assert.throws(() => new Hooks({ hooks: { preToolUs() {} } }), /PreToolUs`/);
  assert.throws(() => new Hooks({ rule: [] }), /`rule`/);
  assert.throws(() => hooks.emitSync("Stopp"), /Stopp/);
  assert.throws(() => hooks.checkSync({ command: "ls" }), TypeError);
});

test("a RegExp as a pattern matches as it does in JavaScript", () => {
  const hooks = withRules({ match: { args: { query: { regex: /^drop\b/i } } }, deny: "No." });
  hooks.on("PreToolUse", { pattern: [/a\/b.c/s] }, () => deny());
  assert.ok(!hooks.checkSync("sql", { query: "DROP table" }).allowed);
  assert.ok(!hooks.checkSync("any", { text: "a/b\nc" }).allowed);
  assert.ok(hooks.checkSync("sql", { query: "select" }).allowed);
});

test("callbacks run in order, each on the last rewrite, and scripts after them", async () => {
  const hooks = withRules({ run: `grep -q '"abc"' && echo '{"action": "deny", "reason": "saw abc"}'` });
  hooks.on("PreToolUse", ({ args }) => sleep(20, modify({ text: `${args.text}b` })));
  hooks.on("PreToolUse", ({ args }) => modify({ text: `${args.text}c` }));
  assert.equal((await hooks.check("any", { text: "a" })).reason, "saw abc");
});

test("a callback's deny starts no later callback and no script", async (t) => {
  const marker = join(scratch(t), "ran");
  const hooks = withRules({ run: `touch ${marker}` });
  hooks.on("PreToolUse", async () => deny("No."));
  hooks.on("PreToolUse", () => writeFileSync(marker, ""));
  assert.equal((await hooks.check("any", {})).action, "deny");
  assert.ok(!existsSync(marker));
});

test("a change in place is a rewrite that rules see, and leaves the caller's object alone", async () => {
  const hooks = withRules(VENDOR);
  hooks.on("PreToolUse", async ({ args }) => void Object.assign(args.nested, { path: args.to }));
  const given = { nested: { path: "a" }, to: "b" };
  const verdict = await hooks.check("any", given);
  assert.deepEqual([verdict.action, verdict.args.nested.path, given.nested.path], ["modify", "b", "a"]);
  hooks.on("PreToolUse", ({ args }) => void Object.assign(args.nested, { path: "vendor/x" }));
  assert.deepEqual((await hooks.check("any", given)).hooks, ["vendor"]);
});

test("each answer helper gives its verdict", () => {
  const verdictOn = (answer) => new Hooks({ hooks: { preToolUse: () => answer } }).checkSync("any", { a: 1 });
  assert.equal(verdictOn(hookline.allow()).approved, false);
  assert.equal(verdictOn(hookline.approve()).approved, true);
  assert.deepEqual(verdictOn(hookline.context("Note.")).context, ["Note."]);
  assert.deepEqual(verdictOn(hookline.synthesize([1])).result, [1]);
  assert.equal(verdictOn(hookline.synthesize(undefined)).action, "synthesize");
  assert.equal(verdictOn(hookline.defer("Later.")).action, "defer");
  const { action, args, ticket } = verdictOn(hookline.ask("Sure?", { args: { a: 2 } }));
  assert.deepEqual([action, args, typeof ticket], ["ask", { a: 2 }, "string"]);
});

test("a callback that throws, rejects, hangs or returns nonsense fails closed, and onError hears", async () => {
  const faults = [
    ["crashed", () => JSON.parse("{")],
    ["crashed", () => Promise.reject(Object.create(null))],
    ["timeout", () => new Promise(() => {}), 0.05],
    ["bad_output", () => false],
    ["bad_output", () => ({ action: "denny" })],
  ];
  for (const [kind, callback, timeout] of faults) {
    for (const fail of ["closed", "open"]) {
      const heard = [];
      const hooks = new Hooks({ hooks: { onError: ({ error }) => heard.push(error) } });
      hooks.on("PreToolUse", { fail, timeout }, callback);
      const { allowed, failures } = await hooks.check("any", {});
      assert.deepEqual([allowed, failures.map((it) => it.kind), heard.length], [fail === "open", [kind], 1]);
    }
  }
});

test("each of a run's callbacks has its own time, and a late answer is not taken for the next one's", async () => {
  for (const late of [() => undefined, () => Promise.reject(new Error("late"))]) {
    const [hooks, gate] = [new Hooks(), new AbortController()];
    hooks.on("PreToolUse", { timeout: 100 }, async () => {});
    hooks.on("PreToolUse", { timeout: 100 }, () => sleep(1));
    hooks.on("PreToolUse", { id: "slow", timeout: 0.01, fail: "open" }, () => once(gate.signal, "abort").then(late));
    hooks.on("PreToolUse", { timeout: 100 }, () => {
      gate.abort();
      return sleep(30, deny("No."));
    });
    const { reason, failures } = await hooks.check("any", {});
    assert.deepEqual([reason, failures.map(({ hook, kind }) => `${hook} ${kind}`)], ["No.", ["slow timeout"]]);
  }
});

test("an answer counts behind any thenable, at once or later", async () => {
  // biome-ignore lint/suspicious/noThenProperty: it is a thenable
  const thenable = (value) => ({ then: (resolve) => resolve(value) });
  for (const answer of [() => deny("No."), async () => deny("No."), () => sleep(5, deny("No."))]) {
    const hooks = new Hooks({ hooks: { preToolUse: () => thenable(answer()) } });
    assert.equal((await hooks.check("any", {})).reason, "No.");
  }
});

test("an onError or an observer that fails changes no verdict, and starts no loop", async () => {
  let calls = 0;
  const hooks = new Hooks({ hooks: { onError: () => Promise.reject(++calls), onVerdict: () => JSON.parse("{") } });
  assert.ok((await hooks.check("any", {})).allowed);
  calls = 0;
  await hooks.emit("Error", { error: "x" });
  assert.ok(calls === 1, `${calls} calls`);
});

test("onVerdict hears every verdict with its event, and cannot change it", async () => {
  const heard = [];
  const hooks = withRules(VENDOR);
  hooks.onVerdict((verdict) => {
    heard.push([verdict.action, verdict.event.toolName, verdict.event.sessionId]);
    Object.assign(verdict, { action: "allow", allowed: true });
  });
  assert.ok(!hooks.checkSync("Read", { path: "vendor/a" }, { sessionId: "s1" }).allowed);
  await hooks.check("Grep", {});
  assert.deepEqual(heard, [
    ["deny", "Read", "s1"],
    ["allow", "Grep", ""],
  ]);
});

test("a sync call that meets an async callback says what to use", () => {
  const hooks = new Hooks({ hooks: { preToolUse: () => Promise.reject(new Error("late")) } });
  assert.throws(() => hooks.checkSync("any", {}), /await hooks.check/);
});

test("fields reach callbacks in camel case and scripts in snake case", async () => {
  const hooks = withRules({ on: "Stop", run: `grep -q '"my_field":1' && echo '{"action": "deny"}'` });
  const seen = [];
  hooks.on("Stop", ({ sessionId, myField }) => void seen.push([sessionId, myField]));
  assert.equal((await hooks.emit("Stop", { sessionId: "a", myField: 1 })).action, "deny");
  assert.equal((await hooks.emit({ hook_event_name: "Stop", session_id: "b", my_field: 1 })).action, "deny");
  assert.deepEqual(seen, [
    ["a", 1],
    ["b", 1],
  ]);
});

test("a ticket is awaited, answered once and spent once", async () => {
  const hooks = withRules({ ask: "Sure?" });
  const check = () => hooks.check("deploy", {}, { sessionId: "s1", toolUseId: "c1" });
  const { ticket } = await check();
  assert.equal((await hooks.wait(ticket, { timeout: 0.01 })).state, "pending");
  const waiting = hooks.wait(ticket);
  hooks.approve(ticket, { by: "me" });
  assert.equal((await waiting).by, "me");
  assert.throws(() => hooks.reject(ticket), TicketError);
  assert.ok((await check()).approved);
  assert.equal(hooks.ticketFor("c1", { sessionId: "s1" }).state, "spent");
  assert.equal((await check()).action, "ask");
  assert.equal(hooks.log({ kind: "resolution" })[0].ticket, ticket);
});

test("an approver and an evaluator may be async", async () => {
  const hooks = new Hooks({
    rules: [{ ask: "Sure?" }, { match: { tool: "post" }, judge: "Is it polite?" }],
    approver: async ({ args }) => args.fine,
    evaluator: async () => ({ ok: false, reason: "Rude." }),
  });
  assert.ok((await hooks.check("any", { fine: true })).allowed);
  assert.equal((await hooks.check("any", { fine: false })).action, "deny");
  assert.match((await hooks.check("post", { fine: true })).reason, /Rude/);
});

test("a policy loads from a path or a URL, and a broken one says where", (t) => {
  const file = join(scratch(t), "hookline.yaml");
  writeFileSync(file, "hooks:\n  - match: { path: vendor/ }\n    deny: No.\n");
  assert.ok(!Hooks.load(pathToFileURL(file)).checkSync("Read", { path: "vendor/a" }).allowed);
  writeFileSync(file, "hooks:\n  - match: { pth: vendor/ }\n    deny: No.\n");
  assert.throws(
    () => Hooks.load(file),
    (error) => error instanceof PolicyError && error.diagnostics[0].line === 2,
  );
  assert.throws(() => Hooks.load(`${file}.gone`), /hookline.yaml.gone/);
  assert.throws(() => Hooks.load(undefined), TypeError);
});

test("a hook that cannot fire is a process warning", async (t) => {
  const file = join(scratch(t), "hookline.yaml");
  writeFileSync(file, "hooks:\n  - run: ./absent.sh\n");
  assert.match((await warningsOf(() => Hooks.load(file))).join(), /absent\.sh/);
  assert.deepEqual(await warningsOf(() => withRules(VENDOR)), []);
});

test("an agent's proposed rule applies to its session once a person approves", async () => {
  const hooks = new Hooks();
  assert.equal(hooks.rulesTool().name, "hookline_rules");
  const propose = () => hooks.callRulesTool({ action: "add", rule: VENDOR }, { sessionId: "s1" });
  hooks.approve((await propose()).ticket);
  assert.equal((await propose()).status, "applied");
  const isAllowed = (sessionId) => hooks.checkSync("Read", { path: "vendor/a" }, { sessionId }).allowed;
  assert.deepEqual(["s1", "s2"].map(isAllowed), [false, true]);
});

test("an instance's methods are callbacks, and its other members are left alone", async () => {
  class Base {
    preToolUse({ toolName }) {
      return this.refuses(toolName) ? deny("No.") : undefined;
    }
  }
  class Guard extends Base {
    #banned = "cli";
    error = null;
    refuses(name) {
      return name === this.#banned;
    }
    postToolUze() {}
  }
  const guard = new Guard();
  let hooks;
  const warnings = await warningsOf(() => {
    hooks = new Hooks({ hooks: guard });
  });
  assert.deepEqual([hooks.checkSync("cli", {}).hooks, hooks.checkSync("ls", {}).allowed], [["preToolUse"], true]);
  assert.deepEqual(
    warnings.map((text) => text.includes("`postToolUze`")),
    [true],
  );
  hooks.off(guard.preToolUse);
  assert.ok(hooks.checkSync("cli", {}).allowed);
  for (const empty of [new Map([["preToolUse", deny]]), Guard, deny]) {
    assert.throws(() => new Hooks({ hooks: empty }), /no method/);
  }
});

test("an unknown option is an error", async () => {
  const hooks = withRules({ ask: "Sure?" });
  const { ticket } = hooks.checkSync("any", {});
  assert.throws(() => hooks.approve(ticket, { arguments: {} }), /`arguments`/);
  assert.equal(hooks.ticket(ticket).state, "pending");
  assert.throws(() => hookline.ask("Sure?", { arguments: {} }), /`arguments`/);
  assert.throws(() => hooks.ticketFor("c1", { session: "s1" }), /`session`/);
  await assert.rejects(hooks.wait(ticket, { timeout: 0, seconds: 1 }), /`seconds`/);
});

test("a callback takes `when` and `mode`, and can end the run", () => {
  const hooks = new Hooks();
  hooks.on("PreToolUse", { id: "trial", mode: "observe" }, () => deny("Not yet in force."));
  hooks.on("PreToolUse", { when: 'args.amount > 100 && user.role != "manager"' }, () => hookline.halt("Too much."));
  const refund = (amount, role) => hooks.checkSync("refund", { amount }, { user: { id: "u1", role } });
  const { action, observed } = refund(500, "manager");
  assert.deepEqual([action, observed], ["allow", [{ hook: "trial", action: "deny", reason: "Not yet in force." }]]);
  const { reason, directives } = refund(500, "clerk");
  assert.deepEqual([reason, directives.continue], ["Too much.", false]);
});

test("tickets and records are found by their user, and callbacks hear a ticket open and close", async () => {
  const [hooks, heard] = [withRules({ ask: "Sure?" }), []];
  hooks.on(["TicketOpened", "TicketResolved"], async ({ event, ticket }) => {
    await sleep(1);
    heard.push(`${event} ${ticket.user.id} ${ticket.state}`);
  });
  for (const id of ["u1", "u2"]) await hooks.check("deploy", {}, { sessionId: id, user: { id } });
  const [held, ...others] = hooks.pending({ user: "u2" });
  assert.deepEqual([hooks.approve(held.ticket).user, others], [{ id: "u2" }, []]);
  await hookline.until(() => heard.length === 3);
  assert.deepEqual(heard, ["TicketOpened u1 pending", "TicketOpened u2 pending", "TicketResolved u2 approved"]);
  assert.deepEqual(new Set(hooks.log({ user: "u1" }).map(({ user }) => user.id)), new Set(["u1"]));
});

test("a verdict has the same fields whether or not a hook has spoken", () => {
  const [silent, denied] = ["a", "vendor/a"].map((path) => withRules(VENDOR).checkSync("read", { path }));
  assert.deepEqual(Object.keys(silent).sort(), Object.keys(denied).sort());
});
