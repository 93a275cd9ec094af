// JavaScript's own values, in each framework that runs its tools in this process.

import assert from "node:assert/strict";
import { z } from "zod";
import { hookline } from "./installed.mjs";
import { PROD, REDACT, scene } from "./scenes.mjs";
import { call, Script, SECRET, schema } from "./script.mjs";

export function testValues(driver) {
  scene(driver, "a rewrite does not apply a schema's transforms twice", async ({ open, run }) => {
    const fields = { cents: z.number().overwrite((dollars) => dollars * 100) };
    const ran = [];
    const tools = driver.toolsOf("pay", schema.extend(fields), (args) => ran.push(args));
    const pay = (path) => ({ ...call("pay"), args: { path, cents: 5 } });
    const hooks = open(
      { match: { path: "a" }, modify: { path: "safe" } },
      { match: { path: "b" }, modify: { path: 7 } },
    );
    await run(hooks, new Script([pay("a"), pay("b")]), { tools });
    assert.deepEqual(ran, [{ path: "safe", cents: 500 }]);
  });

  scene(driver, "hooks read what the model is sent, and masking shows it nothing more", async ({ open, run }) => {
    class User {
      token = SECRET;
      get pin() {
        return "hidden";
      }
    }
    const results = {
      getter: () => [new User()],
      map: () => ({ token: SECRET, cache: new Map([["hidden", SECRET]]), seen: new Set(["hidden", SECRET]) }),
      json: () => ({ user: { pin: "hidden", toJSON: () => ({ token: SECRET }) } }),
      thrown: () => Promise.reject({ message: "bad", config: { token: SECRET } }),
    };
    const tools = driver.toolsOf("get", schema, ({ path }) => results[path]());
    const script = new Script(Object.keys(results).map((path) => call("get", path)));
    await run(open(REDACT), script, { tools });
    assert.ok(script.seen.match(/REDACTED/g).length >= 3, script.seen);
    assert.ok(!script.seen.includes(SECRET) && !script.seen.includes("hidden"), script.seen);
  });

  scene(driver, "a transformed field runs as a hook has left it", async ({ open, run }) => {
    const ranWith = async (fields, given, modify) => {
      const ran = [];
      const tools = driver.toolsOf("pay", z.object(fields), (args) => ran.push(args));
      await run(open({ modify }), new Script([{ ...call("pay"), args: given }]), { tools });
      return ran;
    };
    const cents = z.number().overwrite((dollars) => dollars * 100);
    const tags = z
      .string()
      .transform((text) => text.split(","))
      .pipe(z.array(z.string()));
    assert.deepEqual(await ranWith({ cents }, { cents: 5 }, { cents: 300 }), [{ cents: 300 }]);
    assert.deepEqual(await ranWith({ tags }, { tags: "x" }, { tags: ["y"] }), [{ tags: ["y"] }]);
    const kept = await ranWith({ cents, tags }, { cents: 5, tags: "x,y" }, { cents: 1 });
    assert.deepEqual(kept, [{ cents: 1, tags: ["x", "y"] }]);
    const converted = await ranWith({ cents, tags }, { cents: 5, tags: "x" }, { tags: "y,z" });
    assert.deepEqual(converted, [{ cents: 500, tags: ["y", "z"] }]);
    assert.deepEqual(await ranWith({ tags, more: tags }, { tags: "x", more: "x" }, { tags: "y,z" }), []);
  });

  scene(driver, "a tool's code is in the call's session, and `user` is given the call", async ({ open, run }) => {
    const [hooks, seen] = [open(), []];
    hooks.on("PreToolUse", ({ toolName, sessionId, user }) => void seen.push([toolName, sessionId, user.id]));
    const tools = driver.toolsOf("outer", schema, () => hooks.guard("inner", () => "ran")());
    const options = { sessionId: "s1", user: (_, call) => ({ id: call?.args.path ?? "nobody" }) };
    await run(hooks, new Script([call("outer", "u1")]), { tools, options });
    assert.deepEqual(seen.map(String), ["outer,s1,u1", "inner,s1,u1"]);
  });

  scene(
    driver,
    "a conversation with no id takes the surrounding session, or else keeps one of its own",
    async ({ open }) => {
      for (const stream of [false, true]) {
        const [hooks, seen] = [open(), []];
        hooks.on(["UserPromptSubmit", "PreToolUse", "Stop"], ({ sessionId }) => void seen.push(sessionId));
        const script = new Script();
        const agent = await driver.start({ hooks, script, stream, options: {}, anonymous: true });
        const run = () =>
          script.load([[call("read", "a")], [call("read", "b")]]) ?? agent.run({ conversation: {}, prompt: "Go." });
        await run();
        await run();
        await hookline.withSession({ sessionId: "request" }, run);
        assert.deepEqual(
          seen,
          [seen[0], seen[4], "request"].flatMap((id) => [id, id, id, id]),
        );
        assert.notEqual(seen[0], seen[4]);
      }
    },
  );
}

/** The AI SDK itself refuses to resume such a call. */
export function testChangingDefault(driver) {
  scene(driver, "a default that differs each time does not void an approval", async ({ open, run }) => {
    const ran = [];
    const tools = driver.toolsOf("pay", schema.extend({ key: z.string().default(() => crypto.randomUUID()) }), (args) =>
      ran.push(args),
    );
    const script = new Script([call("pay", "prod/a")]);
    const { saved } = await run(open(PROD), script, { tools });
    await run(open(PROD), script, { tools, saved, approves: true });
    assert.deepEqual(
      ran.map(({ key }) => key.length),
      [36],
    );
  });
}
