// An agent inside a tool inherits the tool's callbacks, but not its agent's middleware.

import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { Callbacks } from "@langchain/core/callbacks/manager";
import type { AIMessage, ToolCall } from "@langchain/core/messages";
import { HooklineError } from "../../errors.js";
import { goesOn, refusal } from "../../host/decision.js";
import type { Turn } from "../../host/turn.js";

const NAME = "hookline";

/** Checks the calls of a subagent that lacks the middleware. A callback can only refuse them. */
function watcher(turn: Turn, callId: string | undefined): Partial<BaseCallbackHandler> {
  let hasStarted = false;
  // Inside an agent, a tool starts under its node's name, so its own is noted before.
  const names = new Map<string | undefined, string>();
  return {
    name: NAME,
    raiseError: true,
    awaitHandlers: true,
    handleChainStart(_chain, state: { lg_tool_call?: ToolCall; messages?: AIMessage[] } | undefined) {
      const calls = state?.lg_tool_call ? [state.lg_tool_call] : state?.messages?.at?.(-1)?.tool_calls;
      for (const { id, name } of calls ?? []) names.set(id, name);
    },
    async handleToolStart(_tool, input, _run, _parent, _tags, _metadata, runName, toolUseId) {
      const isOwn = !hasStarted && names.size === 0 && toolUseId === callId;
      hasStarted = true;
      if (isOwn) return;
      const name = names.get(toolUseId) ?? runName ?? "";
      const args = input.startsWith("{") ? JSON.parse(input) : { input };
      const decision = await turn.call(name, args, { toolUseId, agentId: callId }, false).decide();
      if (decision.ruling === "refuse") throw refusal(decision);
      if (goesOn(decision) && decision.args === args) return;
      throw new HooklineError("A hook would change this call, but its agent has no middleware.");
    },
  };
}

/** A tool's callbacks, with a watcher for this call in place of any for an outer one. */
export function withWatcher(callbacks: Callbacks = [], turn: Turn, callId: string | undefined): Callbacks {
  const handler = watcher(turn, callId) as BaseCallbackHandler;
  if (Array.isArray(callbacks)) return [...callbacks, handler];
  const manager = callbacks.copy();
  for (const older of manager.handlers) if (older.name === NAME) manager.removeHandler(older);
  manager.addHandler(handler, true);
  return manager;
}
