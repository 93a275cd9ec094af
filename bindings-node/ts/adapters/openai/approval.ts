// The SDK asks a tool whether it needs approval, and later calls it. One decision serves both.

import type { Hooks } from "../../hooks.js";
import type { ToolCall } from "../../host/call.js";
import type { Args } from "../../types.js";

/** The calls that have been decided and not yet run, by an object that the SDK passes at both stages and by their id. */
const decided = new WeakMap<object, Map<unknown, ToolCall[]>>();

export async function pauses(call: ToolCall, scope: object, hostAsks: (args: Args) => unknown): Promise<boolean> {
  if (await call.pauses(hostAsks)) return true;
  // A subagent may be under two policies: its own and its parent's.
  const [calls, id] = [decided.get(scope) ?? new Map<unknown, ToolCall[]>(), call.fields.toolUseId];
  const others = calls.get(id)?.filter((it) => it.host.hooks !== call.host.hooks) ?? [];
  decided.set(scope, calls.set(id, [...others, call]));
  return false;
}

/** The call as it was decided, unless the SDK has skipped its question. */
export function takeDecided(hooks: Hooks, scope: object, id: unknown): ToolCall | undefined {
  const calls = decided.get(scope)?.get(id) ?? [];
  const known = calls.find(({ host }) => host.hooks === hooks);
  if (known) calls.splice(calls.indexOf(known), 1);
  if (calls.length === 0) decided.get(scope)?.delete(id);
  return known;
}

/** The SDK skips its question only when a person has approved: this call or, with `isBlanket`, every call of the tool. */
export async function approved(call: ToolCall, isBlanket: boolean): Promise<ToolCall> {
  await call.resume({ approves: true, may_be_own: isBlanket });
  return call;
}

/** The call as it was decided, or else as it is approved. */
export async function admit(call: ToolCall, scope: object): Promise<ToolCall> {
  return takeDecided(call.host.hooks, scope, call.fields.toolUseId) ?? approved(call, false);
}
