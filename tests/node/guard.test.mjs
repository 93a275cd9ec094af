import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import {
  ApprovalRequired,
  Denied,
  deny,
  Hooks,
  modify,
  SECRET,
  synthesize,
  ToolError,
  VENDOR,
  warningsOf,
  withRules,
} from "./support.mjs";

const REDACT = { on: ["PostToolUse", "PostToolUseFailure"], redact: true };
const kinds = {
  sync: (body) =>
    function read(args) {
      return body(args);
    },
  async: (body) =>
    async function read(args) {
      return body(args);
    },
  promising: (body) =>
    function read(args) {
      return Promise.resolve(args).then(body);
    },
};

for (const [kind, make] of Object.entries(kinds)) {
  const attempt = async (hooks, body, args = {}, options = {}) => hooks.guard(make(body), options)(args);

  test(`${kind}: a denied call does not run, and a held one runs once after approval`, async () => {
    const hooks = withRules(VENDOR, { match: { tool: "read", path: "prod/" }, ask: "Sure?" });
    const ran = [];
    const read = (path) => attempt(hooks, (args) => ran.push(args.path), { path }, { sessionId: "s1" });
    await assert.rejects(read("vendor/a"), (error) => error instanceof Denied && error.verdict.hooks[0] === "vendor");
    const held = await read("prod/a").catch((error) => error);
    assert.ok(held instanceof ApprovalRequired);
    assert.equal(hooks.approve(held.ticket).session_id, "s1");
    await read("prod/a");
    await assert.rejects(read("prod/a"), ApprovalRequired);
    assert.deepEqual(ran, ["prod/a"]);
  });

  test(`${kind}: a refusal can be returned as text, with its ticket`, async () => {
    const hooks = withRules(
      VENDOR,
      { match: { path: "prod/" }, ask: "Sure?" },
      { match: { path: "last" }, deny: "Enough.", halt: true },
    );
    hooks.on("PostToolUse", { path: "diary" }, () => deny("Private."));
    const read = (path, body = () => [path]) => attempt(hooks, body, { path }, { onRefusal: "return" });
    assert.equal(await read("vendor/a", assert.fail), VENDOR.deny);
    assert.equal(await read("diary"), "The result is withheld. Private.");
    const [text, { ticket }] = [await read("prod/a", assert.fail), hooks.pending()[0]];
    assert.equal(text, `Sure?\nThis is held until a person approves ticket ${ticket}.`);
    hooks.approve(ticket);
    assert.deepEqual(await read("prod/a"), ["prod/a"]);
    await assert.rejects(
      read("a", () => JSON.parse("")),
      SyntaxError,
    );
    await assert.rejects(read("last"), Denied);
    assert.throws(() => hooks.guard(read, { onRefusal: "text" }), /onRefusal/);
    assert.throws(() => hooks.guard(read, { on_refusal: "return" }), /onRefusal/);
  });

  test(`${kind}: a rewrite runs, and a synthesized result stands in`, async () => {
    const hooks = withRules({ modify: { limit: 5 } });
    hooks.on("PreToolUse", { path: "cached" }, () => synthesize("old"));
    assert.deepEqual(await attempt(hooks, (args) => args, { path: "a" }), { path: "a", limit: 5 });
    assert.equal(await attempt(hooks, assert.fail, { path: "cached" }), "old");
  });

  test(`${kind}: a result is masked or withheld, and keeps its other values`, async () => {
    const hooks = withRules(REDACT);
    const when = new Date();
    const result = await attempt(hooks, () => ({ when, text: `key ${SECRET}` }));
    assert.ok(result.when === when && !result.text.includes(SECRET));
    hooks.on("PostToolUse", () => deny("Private."));
    const error = await attempt(hooks, () => "diary").catch((error) => error);
    assert.ok(error instanceof Denied && !inspect([error, error.verdict], { depth: 9 }).includes("diary"));
  });

  test(`${kind}: a failure is reported and thrown on, unless a hook masks it`, async () => {
    const hooks = withRules(REDACT);
    const heard = [];
    hooks.on(["PostToolUse", "PostToolUseFailure"], ({ event, error }) => void heard.push([event, error]));
    const fault = new RangeError("too far");
    await assert.rejects(
      attempt(hooks, () => assert.fail(fault)),
      (error) => error === fault,
    );
    assert.deepEqual(heard, [["PostToolUseFailure", "RangeError: too far"]]);
    const masked = await attempt(hooks, () => assert.fail(new Error(SECRET))).catch((error) => error);
    assert.ok(masked instanceof ToolError && !inspect(masked).includes(SECRET));
  });

  test(`${kind}: context is appended to text, handed over, or warned of`, async () => {
    const hooks = withRules({ context: "Before." }, { on: "PostToolUse", context: "After." });
    assert.equal(await attempt(hooks, () => "text"), "text\n\nBefore.\n\nAfter.");
    const handed = [];
    assert.equal(await attempt(hooks, () => "text", {}, { onContext: (texts) => handed.push(...texts) }), "text");
    assert.deepEqual(handed, ["Before.", "After."]);
    assert.match((await warningsOf(() => attempt(hooks, () => 7))).join(), /onContext/);
  });
}

test("a sync function stays sync, and keeps its name, length and this", () => {
  const shelf = {
    title: "a",
    read: new Hooks().guard(function read(_) {
      return this.title;
    }),
  };
  assert.deepEqual([shelf.read({}), shelf.read.name, shelf.read.length], ["a", "read", 1]);
});

test("every positional or non-object argument is checked", () => {
  const guarded = withRules(VENDOR).guard(function any() {});
  const calls = [
    ["vendor/a"],
    ["a", "vendor/a"],
    [["vendor/a"]],
    [{ recursive: true }, "vendor/a"],
    [Buffer.from("vendor/a")],
    [1, { to: "vendor/a" }],
    [new Map([["path", "vendor/a"]])],
  ];
  for (const values of calls) assert.throws(() => guarded(...values), Denied, inspect(values));
  assert.equal(guarded(), undefined);
});

test("positional parameters go by their names, and are rewritten by them", () => {
  const hooks = withRules(VENDOR, { match: { args: { path: "old" } }, modify: { path: "new", mode: "a" } });
  const write = hooks.guard(function write(path, content, mode = "w") {
    return [path, content, mode];
  });
  assert.deepEqual(write("a", "vendor/a"), ["a", "vendor/a", "w"]);
  assert.deepEqual(write("old", "x"), ["new", "x", "a"]);
  const named = hooks.guard("write", (...values) => values, { params: ["path", "mode"] });
  assert.deepEqual(named("old"), ["new", "a"]);
  assert.throws(() => hooks.guard("write", (path) => path)("old"), /`mode`/);
});

test("an object after the arguments is the framework's, unless `params` names it", () => {
  const hooks = withRules(VENDOR);
  const seen = [];
  hooks.on("PreToolUse", ({ sessionId }) => void seen.push(sessionId));
  const details = { thread: "t1", history: ["vendor/a"] };
  const tool = (_, given) => given;
  assert.equal(hooks.guard(tool, { sessionId: (_, { thread }) => thread })({ path: "a" }, details), details);
  assert.deepEqual(seen, ["t1"]);
  assert.throws(() => hooks.guard(tool, { params: ["from", "to"] })({}, { path: "vendor/a" }), Denied);
});

test("a function with no name is warned of if a rule matches by name", async () => {
  const hooks = withRules({ match: { tool: "read" }, deny: "No." });
  assert.match((await warningsOf(() => hooks.guard(() => {}))).join(), /hooks.guard\(name, fn\)/);
  assert.throws(
    hooks.guard("read", () => {}),
    Denied,
  );
  assert.throws(hooks.guard(function read() {}.bind(null)), Denied);
});

test("a generator's items are masked before any is seen", async () => {
  const hooks = withRules(VENDOR, REDACT);
  const lines = hooks.guard(function* lines(_) {
    yield* [["a"], SECRET];
  });
  const chunks = hooks.guard(async function* chunks(_) {
    yield* [["a"], SECRET];
  });
  for (const generate of [lines, chunks]) {
    const items = [];
    for await (const item of generate("a")) items.push(item);
    assert.deepEqual([items.length, items[0], items.includes(SECRET)], [2, ["a"], false]);
    await assert.rejects(async () => generate("vendor/a").next(), Denied);
  }
});

test("so are those of a generator that a function returns", async () => {
  const hooks = withRules(REDACT);
  function* lines() {
    yield* ["a", SECRET];
  }
  async function* chunks() {
    yield* lines();
  }
  for (const returns of [() => lines(), () => chunks(), async () => lines(), async () => chunks()]) {
    const items = [];
    for await (const item of await hooks.guard("read", returns)()) items.push(item);
    assert.deepEqual([items.length, items[0], items.includes(SECRET)], [2, "a", false]);
  }
});

test("an async function can have async callbacks, and a replaced result", async () => {
  const hooks = new Hooks({ hooks: { postToolUse: async ({ result }) => modify(undefined, { result: result + 1 }) } });
  assert.equal(
    await hooks.guard(async function count() {
      return 1;
    })(),
    2,
  );
});

test("a parameter keeps its name, however the list is written", async () => {
  const hooks = withRules({ match: { args: { target: "prod" } }, deny: "No." });
  const sources = [
    "function deploy(region = 'eu', target) {}",
    "function deploy(region, // where (or not), really\n target) {}",
    "function /* (a) */ deploy(/* b, */ region, target /* c */,) {}",
    "(region = f(1, [2, 3], { a: ')' }), target) => {}",
    "(region = /[,)'/]/g, target = `,`) => {}",
    "(région = 1 / 2, target = 3 / 4) => {}",
    "(region = (a, b) => a, target) => {}",
    "([a, b], target, ...rest) => {}",
    "({ async ['a(' + f(1)](region, target) {} })['a(1']",
  ];
  for (const source of sources) {
    const fn = runInNewContext(`(${source})`, { f: (n) => n });
    await assert.rejects(async () => hooks.guard("deploy", fn)("eu", "prod"), Denied, source);
    const twice = hooks.guard(new Hooks().guard("deploy", fn));
    await assert.rejects(async () => twice("eu", "prod"), Denied, source);
  }
  await assert.rejects(hooks.guard("deploy", runInNewContext("async target => f(1)"))("prod"), Denied);
});

test("parameters whose names cannot be had are warned of, once", async () => {
  const hooks = new Hooks();
  const deploy = (target) => target;
  const warningsFor = (fn, value, options) => {
    const guarded = hooks.guard("deploy", fn, options);
    return warningsOf(() => [guarded(value), guarded(value)]);
  };
  for (const fn of [deploy.bind(null), (...values) => deploy(...values)]) {
    assert.deepEqual(
      (await warningsFor(fn, "prod")).map((text) => text.includes("`params`")),
      [true],
    );
    assert.deepEqual(await warningsFor(fn, "prod", { params: ["target"] }), []);
    assert.deepEqual(await warningsFor(fn, { target: "prod" }), []);
  }
  assert.deepEqual(await warningsFor(deploy, "prod"), []);
});

test("an async function never starts with arguments that hooks have not seen", async () => {
  const hooks = withRules(VENDOR);
  const read = hooks.guard("read", async ({ path }) => path);
  const changed = (path) => {
    const args = { path: "a" };
    const pending = read(args);
    args.path = path;
    return pending;
  };
  assert.equal(await changed("vendor/x"), "a");
  hooks.on("PreToolUse", async () => {});
  await assert.rejects(changed("vendor/x"), Denied);
  assert.equal(await changed("b"), "b");
  const restless = { count: 0 };
  hooks.on("PreToolUse", async () => void restless.count++);
  await assert.rejects(read(restless), /kept changing/);
});

test("hooks see a parameter's default, however it is written", async () => {
  const cases = [
    ["(path, env = 'prod') => env", ["a"], { path: "a", env: "prod" }],
    ['(path, env = "prod", force = !0) => env', ["a", undefined], { path: "a", env: "prod", force: true }],
    ['(n = -1.5, m = 1_000, s = `it\'s "x"`, no = null) => n', [], { n: -1.5, m: 1000, s: `it's "x"`, no: null }],
    ["(a, to = { hosts: ['x',], 'port': 0x10 }) => a", [1], { a: 1, to: { hosts: ["x"], port: 16 } }],
    ["({ path, env = 'prod' }) => env", [{ path: "a" }], { path: "a", env: "prod" }],
    ["({ env = 'prod' }) => env", [{ env: "test" }], { env: "test" }],
    ["({ env: e = 'prod', to: { port = 1 } = {}, ...rest } = {}) => e", [], { env: "prod", to: { port: 1 } }],
    ["(args, env = 'prod', config = {}) => env", [{ path: "a" }], { path: "a", env: "prod" }],
  ];
  for (const [source, values, expected] of cases) {
    const seen = [];
    const hooks = new Hooks({ hooks: { preToolUse: ({ args }) => void seen.push(args) } });
    const fn = runInNewContext(source);
    assert.equal(hooks.guard("deploy", fn)(...values), fn(...values), source);
    assert.deepEqual(seen, [expected], source);
  }
});

test("a default can be denied and rewritten", () => {
  const match = { args: { env: "prod" } };
  for (const deploy of [(_path, env = "prod") => env, ({ env = "prod" }) => env, (_args, env = "prod") => env]) {
    const given = deploy.toString().includes("_path") ? "a" : {};
    assert.throws(() => withRules({ match, deny: "No." }).guard("deploy", deploy)(given), Denied);
    assert.equal(withRules({ match, modify: { env: "test" } }).guard("deploy", deploy)(given), "test");
  }
});

test("`defaults` stands in for a default that the function computes", () => {
  const target = "prod";
  const hooks = withRules({ match: { args: { env: "prod" } }, deny: "No." });
  for (const [deploy, values] of [
    [(_path, env = target) => env, ["a"]],
    [({ env = target }) => env, [{}]],
    [({ env = target } = {}) => env, []],
  ]) {
    assert.throws(() => hooks.guard("deploy", deploy, { defaults: { env: target } })(...values), Denied);
    assert.equal(hooks.guard("deploy", deploy, { defaults: { env: "test" } })(...values), "test");
  }
});

test("a returned iterator or stream is masked, even if a credential spans its chunks", async () => {
  const halves = [`key ${SECRET.slice(0, 20)}`, SECRET.slice(20)];
  const bytes = halves.map((half) => Buffer.from(half));
  const results = [
    () => ["key ", SECRET].values(),
    () => ({ [Symbol.asyncIterator]: () => Readable.from(["key ", SECRET])[Symbol.asyncIterator]() }),
    () => Readable.from(bytes, { objectMode: false }),
    () => Readable.from(halves),
    () => ReadableStream.from(bytes),
    async () => ReadableStream.from(halves),
  ];
  for (const make of results) {
    const [own, guarded] = [await make(), await withRules(REDACT).guard("read", make)()];
    for (const kind of [Readable, ReadableStream]) assert.equal(guarded instanceof kind, own instanceof kind);
    let text = "";
    for await (const chunk of guarded) text += chunk;
    assert.equal(text, "key [REDACTED]", String(make));
  }
});

test("a stream that no hook would read is handed on as it is", () => {
  const endless = new Readable({ read() {} });
  assert.equal(withRules(VENDOR).guard("read", () => endless)(), endless);
});

test("a cycle does not lead back to what was masked", () => {
  class Node {}
  const owner = Object.assign(new Node(), { token: SECRET });
  owner.child = Object.assign(new Node(), { owner });
  const record = { token: SECRET };
  record.self = record;
  for (const result of [owner, record]) {
    const shown = inspect(withRules(REDACT).guard("read", () => result)(), { depth: 20 });
    assert.ok(shown.includes("REDACTED") && !shown.includes(SECRET), shown);
  }
});

test("a rewrite that leaves an argument out meets the rules with its default", async () => {
  const hooks = withRules({ match: { args: { env: "prod" } }, deny: "No." });
  hooks.on("PreToolUse", ({ args }) => modify({ path: args.path }));
  for (const deploy of [({ env = "prod" }) => env, async ({ env = "prod" }) => env]) {
    await assert.rejects(async () => hooks.guard("deploy", deploy)({ path: "a", env: "test" }), Denied);
  }
});

test("a result with a part that cannot be read is withheld, if a hook was to read it", () => {
  const results = [
    { lines: Readable.from([SECRET]) },
    { lines: { [Symbol.iterator]: () => [SECRET].values() } },
    new Blob([SECRET]),
    new Response(SECRET),
  ];
  for (const result of results) {
    assert.throws(
      withRules(REDACT).guard("read", () => result),
      /withheld/,
    );
    assert.equal(withRules(VENDOR).guard("read", () => result)(), result);
  }
});

test("a computed default holds only a rule that tests it", () => {
  const target = "prod";
  const deploy = (_path, env = target) => env;
  const hooks = withRules(VENDOR, { match: { tool: "deploy", args: { env: "prod" } }, deny: "No." });
  assert.throws(() => hooks.guard("deploy", deploy)("a"), Denied);
  assert.deepEqual([hooks.guard("deploy", deploy)("a", "test"), hooks.guard("other", deploy)("a")], ["test", "prod"]);
});

test("a hook that ends the run after a call refuses its result", () => {
  const hooks = withRules();
  hooks.on("PostToolUse", () => ({ continue: false }));
  assert.throws(
    hooks.guard("read", () => "text"),
    Denied,
  );
});
