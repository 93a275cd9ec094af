// @ts-nocheck
// The policy as hooks of the Claude Agent SDK.

import type { Options } from "@anthropic-ai/claude-agent-sdk" with { "resolution-mode": "import" };
import { addon } from "../../addon.js";
import { Refusal, refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { skipped, textOf, withContext } from "../../host/call.js";
import { Coverage } from "../../host/coverage.js";
import { Turn } from "../../host/turn.js";
import type { AdapterOptions } from "../../types.js";
import { isRecord, readsAs } from "../../values/read.js";
import { requireVersions } from "../versions.js";

export interface AttachOptions extends AdapterOptions {
  /** By default, Claude Code's own. */
  sessionId?: string;
}

/** Each event costs a round trip to Claude Code, so these are asked for only if a hook hears them. */
const OPTIONAL_EVENTS = [
  "PermissionRequest",
  "PermissionDenied",
  "UserPromptExpansion",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
  "PostCompact",
  "Notification",
];
/** Hooks have their own time limits, and an approver may wait for a person. */
const TIMEOUT_SECONDS = 24 * 60 * 60;
/** Claude Code sends itself this prompt after a deferred call. */
const RESUMING = "Continue from where you left off.";
const TAINTED =
  "This session holds an error that a hook withheld, and that the model would now read. Start a new session.";
/** The fields that say which of its shapes a tool's output has. */
const TAGS = new Set(["type", "status", "mode"]);

const specific = (hookEventName, fields) => ({ hookSpecificOutput: { hookEventName, ...fields } });

const added = (context) => (context.length > 0 ? { additionalContext: withContext("", context) } : {});

const directivesOf = ({ directives: { continue: goesOn, stopReason, systemMessage } }) => ({
  continue: goesOn,
  stopReason,
  systemMessage,
});

/**
 * The SDK cannot stand in for a tool, so a supplied result is told as a refusal's reason.
 */
const wordsFor = (verdict) => textOf(skipped(verdict).result);

/**
 * An output with no text left in it. Claude Code ignores a replacement that lacks the shape of the original.
 */
function blanked(output) {
  if (typeof output === "string") return "";
  if (Array.isArray(output)) return [];
  if (!isRecord(output)) return output;
  return Object.fromEntries(Object.entries(output).map(([key, it]) => [key, TAGS.has(key) ? it : blanked(it)]));
}

class Query {
  #calls = new Map();
  #heardOnce = new WeakSet();
  #unsafe = new Set();
  #tainted = new Set();

  constructor(
    readonly hooks,
    readonly options,
    readonly sessionId,
  ) {}

  #turn({ session_id, agent_id, cwd, transcript_path, permission_mode, agent_type }, /** @type {any} */ signal) {
    const sessionId = this.sessionId ?? session_id;
    return new Turn(this.hooks, {
      sessionId,
      agentId: agent_id,
      cwd,
      transcript_path,
      permission_mode,
      agent_type,
      signal,
    });
  }

  /**
   * Two callbacks hear of each call, and share one decision. A deferred call that comes again is decided again.
   */
  #call(input, signal) {
    const { tool_name: name, tool_input: args, tool_use_id: toolUseId } = input;
    const known = this.#calls.get(toolUseId);
    if (known && this.#heardOnce.delete(known) && readsAs(known.args, args)) return known;
    const call = this.#turn(input, signal).call(name, args, { toolUseId });
    this.#calls.set(toolUseId, call);
    this.#heardOnce.add(call);
    return call;
  }

  async beforeTool(input, signal) {
    const verdict = await this.#call(input, signal).decide();
    const canAsk = verdict.action === "ask" && this.options.canUseTool;
    // A subagent's call cannot be deferred. Its model is told the ticket.
    const hold = canAsk ? "ask" : input.agent_id ? "deny" : "defer";
    const refusal = verdict.ticket === null ? "deny" : hold;
    const permissionDecision = verdict.allowed ? (verdict.approved ? "allow" : undefined) : refusal;
    const isRewritten =
      (verdict.allowed || canAsk) && verdict.args !== input.tool_input && !readsAs(verdict.args, input.tool_input);
    const fields = {
      permissionDecision,
      permissionDecisionReason: verdict.allowed ? undefined : wordsFor(verdict),
      updatedInput: isRewritten ? verdict.args : undefined,
    };
    return { ...directivesOf(verdict), ...specific("PreToolUse", fields) };
  }

  /**
   * Where Claude Code ignores a `defer`, the call would otherwise go on to its usual permissions, and might run.
   */
  async backstop(input, signal) {
    const verdict = await this.#call(input, signal).decide();
    if (verdict.ticket === null) return {};
    return specific("PreToolUse", { permissionDecision: "ask", permissionDecisionReason: wordsFor(verdict) });
  }

  async canUseTool(name, args, details) {
    const call = this.#calls.get(details.toolUseID) ?? this.#turn({}, details.signal).call(name, args, {});
    // As a hook of Claude Code's, this event would race the person's answer, and might spend the ticket.
    const request = await this.hooks.emit("PermissionRequest", { ...call.fields, toolName: name, args });
    if (request.action === "deny") return { behavior: "deny", message: request.reason };
    if (request.approved) return { behavior: "allow", updatedInput: request.args };
    const reply = await this.options.canUseTool(name, request.args, details);
    const approves = reply?.behavior === "allow";
    const final = reply?.updatedInput ?? request.args;
    const edited = approves && !readsAs(final, args) ? final : undefined;
    const { ticket } = request;
    if (ticket) call.answer({ approves, reason: reply?.message, args: edited }, ticket);
    if (!approves || !(ticket || edited)) return reply;
    const verdict = await (ticket ? call.decide() : this.hooks.check(name, edited, call.fields));
    return verdict.allowed
      ? { ...reply, updatedInput: verdict.args }
      : { behavior: "deny", message: wordsFor(verdict) };
  }

  async afterTool(input, signal) {
    const { hook_event_name: event, tool_use_id: id, tool_response: output } = input;
    const known = this.#calls.get(id);
    const before = await known?.decide();
    const given = before?.action === "modify" ? known?.args : input.tool_input;
    const call = this.#turn(input, signal).call(input.tool_name, given, { toolUseId: id });
    const ran = { args: input.tool_input, context: before?.context ?? [] };
    const outcome = await (event === "PostToolUse"
      ? call.report(ran, "succeeded", output)
      : call.report(ran, "failed", input.error));
    const { verdict, result, context } = outcome;
    const reply = (fields) => ({ ...directivesOf(verdict), ...specific(event, fields) });
    if (verdict.action === "allow") return reply(added(context));
    if (event === "PostToolUseFailure") {
      this.#unsafe.add(id);
      return reply({});
    }
    const keepsShape = verdict.allowed && (isRecord(output) ? isRecord(result) : true);
    if (keepsShape) return reply({ updatedToolOutput: result, ...added(context) });
    if (input.tool_name.startsWith("mcp__")) return reply({ updatedToolOutput: textOf(result), ...added(context) });
    return reply({ updatedToolOutput: blanked(output), ...added([textOf(result), ...context]) });
  }

  async afterBatch(input, signal) {
    const ids = input.tool_calls.map((/** @type {any} */ call) => call.tool_use_id);
    for (const id of ids) this.#calls.delete(id);
    if (ids.filter((/** @type {string} */ id) => this.#unsafe.delete(id)).length === 0)
      return this.relay(input, signal);
    if (!input.agent_id) this.#tainted.add(input.session_id);
    return { continue: false, stopReason: "A hook withheld a tool's error, which Claude Code cannot replace." };
  }

  /**
   * The SDK's callbacks are registered too late for `SessionStart`, so it comes with the first prompt.
   */
  async prompt(input, signal) {
    const isResumed = Boolean(this.options.resume || this.options.continue);
    const followsCall = this.#calls.size > 0;
    this.#calls.clear();
    if (this.#tainted.has(input.session_id)) return { decision: "block", reason: TAINTED };
    if (followsCall && input.prompt === RESUMING) return {};
    const turn = this.#turn(input, signal);
    for (const file of addon.mentionedFiles(input.prompt, input.cwd ?? process.cwd())) {
      const read = await this.hooks.check("Read", { file_path: file }, turn.fields);
      if (!read.allowed) return { decision: "block", reason: wordsFor(read) };
    }
    try {
      return specific("UserPromptSubmit", added(await turn.begin(input.prompt, !isResumed)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { decision: "block", reason: error.message };
    }
  }

  async stopFailure(input, signal) {
    const error = input.error_details ?? input.last_assistant_message ?? input.error;
    await this.hooks.emit("Error", { ...this.#turn(input, signal).fields, error });
    return this.relay(input, signal);
  }

  async relay(input, signal) {
    const event = input.hook_event_name;
    const verdict = await this.hooks.emit(input, { sessionId: this.sessionId, signal });
    const isDenied = verdict.action === "deny";
    if (event === "PermissionRequest") {
      const decision = isDenied
        ? { behavior: "deny", message: verdict.reason }
        : { behavior: "allow", updatedInput: verdict.args };
      return isDenied || verdict.approved ? specific(event, { decision }) : {};
    }
    return {
      ...directivesOf(verdict),
      ...(isDenied && { decision: "block", reason: verdict.reason }),
      ...(verdict.context.length > 0 && specific(event, added(verdict.context))),
    };
  }
}

/**
 * Claude Code looks for a deferred call's tool before the SDK has told it of in-process MCP servers, and would fail to
 * resume. Named on its command line, they are waited for.
 */
function earlyServers({ mcpServers = {}, extraArgs }) {
  const names = Object.keys(mcpServers).filter((name) => mcpServers[name].type === "sdk");
  if (names.length === 0) return {};
  const config = { mcpServers: Object.fromEntries(names.map((name) => [name, { type: "sdk", name }])) };
  return { extraArgs: { "mcp-config": JSON.stringify(config), ...extraArgs } };
}

/** The same options for one `query`, under the policy. Your own `hooks` and `canUseTool` are kept. */
export function attach(hooks: Hooks, options: Options = {}, own: AttachOptions = {}): Options {
  requireVersions("@anthropic-ai/claude-agent-sdk");
  const { sessionId, unenforced } = refuseUnknown(own, ["sessionId", "unenforced"]);
  const coverage = new Coverage(hooks, "the Claude Agent SDK", unenforced);
  coverage.requireEvents([...OPTIONAL_EVENTS, "PostToolBatch", "StopFailure"]);
  const query = new Query(hooks, options, sessionId);
  const isRelayed = (/** @type {string} */ event) =>
    coverage.hears(event) && !(event === "PermissionRequest" && options.canUseTool);
  const handlers = {
    ...Object.fromEntries(OPTIONAL_EVENTS.filter(isRelayed).map((event) => [event, [query.relay]])),
    UserPromptSubmit: [query.prompt],
    PreToolUse: [query.beforeTool, query.backstop],
    PostToolUse: [query.afterTool],
    PostToolUseFailure: [query.afterTool],
    PostToolBatch: [query.afterBatch],
    Stop: [query.relay],
    StopFailure: [query.stopFailure],
  };
  const merged = { ...options.hooks };
  for (const [event, methods] of Object.entries(handlers)) {
    const callbacks = methods.map(
      (method) =>
        (input, _, { signal }) =>
          method.call(query, input, signal),
    );
    merged[event] = [...(merged[event] ?? []), { hooks: callbacks, timeout: TIMEOUT_SECONDS, onFailure: "block" }];
  }
  return {
    ...options,
    ...earlyServers(options),
    hooks: merged,
    ...(options.canUseTool && { canUseTool: query.canUseTool.bind(query) }),
  };
}
