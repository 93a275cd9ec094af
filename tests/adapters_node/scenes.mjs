// For tests of what only one framework has. What all have in common is in tests/turns.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { hookline } from "./installed.mjs";

export const VENDOR = { id: "vendor", match: { path: "vendor/" }, deny: "vendor/ is off limits." };
export const PROD = { id: "prod", match: { path: "prod/" }, ask: "Production needs sign-off." };
export const REDACT = { on: ["PostToolUse", "PostToolUseFailure"], redact: true };

export function scratch(t) {
  const home = mkdtempSync(join(tmpdir(), "hookline-"));
  t.after(() => rmSync(home, { recursive: true, force: true, maxRetries: 10 }));
  return home;
}

/** Builds an agent, and runs or resumes it once. It gives the answer's `text`, or a pause that is `saved`. */
export async function runOnce(driver, { prompt = "Go.", saved, approves, ...parts }) {
  const agent = await driver.start({ options: { sessionId: "s1" }, ...parts });
  const answer = approves === undefined ? "ticket" : approves ? "approve" : "reject";
  return agent.run({ conversation: { id: "s1" }, ...(saved ? { saved, answer } : { prompt }) }).finally(agent.close);
}

/** A test with a scratch folder. Each `open` is a new engine on the same store, as after a restart. */
export function scene(driver, name, body) {
  test(`${driver.name}: ${name}`, { timeout: 180_000 }, async (t) => {
    const home = scratch(t);
    const open = (...rules) => new hookline.Hooks({ rules, root: home, store: join(home, "store.db") });
    await body({ open, run: (hooks, script, more) => runOnce(driver, { hooks, script, home, ...more }), home });
  });
}

/** The names of the events that `hooks` hears from now on. */
export function listen(hooks, events) {
  const heard = [];
  hooks.on(events, { id: "listener" }, ({ event }) => void heard.push(event));
  return heard;
}
