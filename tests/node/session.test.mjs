import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ApprovalRequired, Hooks, withRules, withSession } from "./support.mjs";

function listening() {
  const seen = [];
  const hooks = new Hooks();
  hooks.on(["PreToolUse", "Stop"], ({ sessionId, user }) => void seen.push([sessionId, user?.id]));
  return { hooks, seen };
}

test("check, emit and guard take the surrounding session and user, unless they are given their own", () => {
  const { hooks, seen } = listening();
  withSession({ sessionId: "s1", user: { id: "u1" } }, () => {
    hooks.checkSync("read", {});
    hooks.emitSync("Stop");
    hooks.guard("read", () => {})();
    hooks.checkSync("read", {}, { session_id: "s2" });
    hooks.emitSync({ hook_event_name: "Stop", session_id: "s3", user: { id: "u3" } });
    hooks.guard("read", () => {}, { user: (_, { account }) => account })({}, { account: { id: "u4" } });
    withSession({ sessionId: "s5" }, () => hooks.checkSync("read", {}));
  });
  hooks.checkSync("read", {});
  assert.deepEqual(seen.map(String), ["s1,u1", "s1,u1", "s1,u1", "s2,u1", "s3,u3", "s1,u4", "s5,u1", ","]);
});

test("an approval does not cross from one request to another that runs beside it", async () => {
  const hooks = withRules({ ask: "Sure?" });
  const deploy = hooks.guard("deploy", async () => "deployed");
  const request = (sessionId, pause) => withSession({ sessionId }, () => sleep(pause).then(() => deploy({})));
  hooks.approve((await request("s1", 0).catch((error) => error)).ticket);
  const [own, other] = await Promise.allSettled([request("s1", 20), request("s2", 0)]);
  assert.deepEqual([own.value, other.reason instanceof ApprovalRequired], ["deployed", true]);
});

test("a session or a user that would read alike for everyone is an error", () => {
  const hooks = new Hooks();
  for (const fields of [{ sessionId: () => "s1" }, { session_id: () => "s1" }, { sessionId: Promise.resolve("s1") }]) {
    assert.throws(() => hooks.checkSync("read", {}, fields), /`sessionId` is a string/);
  }
  assert.throws(
    hooks.guard("read", () => {}, { user: async () => ({ id: "u1" }) }),
    /`user` is an object/,
  );
  assert.throws(() => withSession({ session: "s1" }, assert.fail), /`session`/);
});
