// The policy as hooks of the Claude Agent SDK. The core reads their payloads and writes their replies.

import type {
  CanUseTool,
  HookCallback,
  HookEvent,
  HookInput,
  HookJSONOutput,
  Options,
} from "@anthropic-ai/claude-agent-sdk" with { "resolution-mode": "import" };
import { addon, type Fills, type Slot } from "../../addon.js";
import { engineOf } from "../../engine.js";
import { refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { optionValue } from "../../host/turn.js";
import { surroundings } from "../../session.js";
import type { AdapterOptions, Args, EventName, IdentityOptions } from "../../types.js";
import { withValue } from "../../values/tape.js";
import { requireVersions } from "../versions.js";

/** The session is by default Claude Code's own. Functions are given the input of a hook of the SDK's. */
export interface AttachOptions extends AdapterOptions, IdentityOptions<HookInput> {}

type Permission = NonNullable<Awaited<ReturnType<CanUseTool>>>;

/** All of them are registered, since an edit to the policy may add a hook on any. */
const EVENTS = [
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PreToolUse",
  "PermissionRequest",
  "PermissionDenied",
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
  "PostCompact",
  "Notification",
  "Stop",
  "StopFailure",
] satisfies (HookEvent & EventName)[];
/** Hooks have their own time limits, and an approver may wait for a person. */
const TIMEOUT_SECONDS = 24 * 60 * 60;

/**
 * Claude Code looks for a deferred call's tool before the SDK has told it of in-process MCP servers, and would fail to
 * resume. Named on its command line, they are waited for.
 */
function earlyServers({ mcpServers = {}, extraArgs }: Options): Options {
  const names = Object.keys(mcpServers).filter((name) => mcpServers[name]?.type === "sdk");
  if (names.length === 0) return {};
  const config = { mcpServers: Object.fromEntries(names.map((name) => [name, { type: "sdk", name }])) };
  return { extraArgs: { "mcp-config": JSON.stringify(config), ...extraArgs } };
}

/** The same options for one `query`, under the policy. Your own `hooks` and `canUseTool` are kept. */
export function attach(hooks: Hooks, options: Options = {}, own: AttachOptions = {}): Options {
  const { sessionId, user, unenforced } = refuseUnknown(own, ["sessionId", "user", "unenforced"]);
  requireVersions("@anthropic-ai/claude-agent-sdk");
  const [engine, outer, { canUseTool }] = [engineOf(hooks), surroundings.getStore(), options];
  const setup = {
    events: EVENTS,
    unenforced,
    has_own_prompt: Boolean(canUseTool),
    can_ask: Boolean(options.permissionPromptToolName),
    is_resume: Boolean(options.resume || options.continue),
  };
  const sdk = withValue(setup, (tape) => new addon.ClaudeSdk(engine.handle, tape));
  engine.warn();

  /** `start` is given a slot, the payload, and the session if that is not Claude Code's. */
  async function ask<T>(
    input: HookInput,
    signal: AbortSignal | undefined,
    start: (slot: Slot, event: Uint8Array, session?: string) => Fills<unknown>,
  ): Promise<T> {
    const call = "tool_input" in input ? { toolName: input.tool_name, args: input.tool_input as Args } : undefined;
    const given = {
      name: input.hook_event_name,
      wire: input,
      fields: { user: optionValue(user, input, call) ?? outer?.user },
    };
    const session = optionValue(sessionId, input);
    return engine.perform((slot) => engine.send(given, (event) => start(slot, event, session)), signal) as T;
  }

  /** The calls that are under way, by id, each with the latest reply about it. */
  const calls = new Map<string, { input: HookInput; reply: Promise<unknown> }>();

  const callback =
    (method: "answer" | "backstop"): HookCallback =>
    (input, _, { signal }) => {
      const start = () => ask<HookJSONOutput>(input, signal, (...given) => sdk[method](...given));
      if (input.hook_event_name === "PostToolBatch")
        for (const call of input.tool_calls) calls.delete(call.tool_use_id);
      if (input.hook_event_name !== "PreToolUse") return start();
      // The SDK runs both callbacks at once, and they are to share one decision.
      const reply = calls.get(input.tool_use_id)?.reply.then(start, start) ?? start();
      calls.set(input.tool_use_id, { input, reply });
      return reply;
    };

  const prompting =
    (own: CanUseTool): CanUseTool =>
    async (toolName, args, details) => {
      const { signal, toolUseID } = details;
      const input = {
        ...calls.get(toolUseID)?.input,
        hook_event_name: "PreToolUse",
        tool_name: toolName,
        tool_input: args,
        tool_use_id: toolUseID,
      } as HookInput;
      const before = await ask<Permission | { ask: Args }>(input, signal, (slot, event) =>
        sdk.beforePrompt(slot, event),
      );
      if (!("ask" in before)) return before;
      const reply = await own(toolName, before.ask, details);
      const approves = reply?.behavior === "allow";
      const person = approves
        ? { approves, args: reply.updatedInput ?? before.ask }
        : { approves, reason: reply?.message };
      const after = await ask<Permission>(input, signal, (slot, event) =>
        withValue(person, (tape) => sdk.afterPrompt(slot, event, tape)),
      );
      return after.behavior === reply?.behavior ? ({ ...reply, ...after } as Permission) : after;
    };

  const merged = { ...options.hooks };
  for (const event of EVENTS) {
    const callbacks = event === "PreToolUse" ? [callback("answer"), callback("backstop")] : [callback("answer")];
    merged[event] = [...(merged[event] ?? []), { hooks: callbacks, timeout: TIMEOUT_SECONDS, onFailure: "block" }];
  }
  return {
    ...options,
    ...earlyServers(options),
    hooks: merged,
    ...(canUseTool && { canUseTool: prompting(canUseTool) }),
  };
}
