// The policy as a LangChain middleware.
// What this file exports names none of LangChain's types, whose ESM and CommonJS declarations do not accept each other.

import type { BaseMessage } from "@langchain/core/messages";
import type { ClientTool, ServerTool, StructuredTool } from "@langchain/core/tools";
import type { AgentMiddleware, Runtime } from "langchain";
import { Refusal, refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { type Capabilities, Host, type OfferedTool, TURN_EVENTS } from "../../host/host.js";
import { textIn, withContext, withText } from "../../host/text.js";
import { type MessageKind, Turn, unanswered } from "../../host/turn.js";
import type { AdapterOptions, Args, IdentityOptions, Unchecked } from "../../types.js";
import { requireVersions } from "../versions.js";
import { classes, note, noteSession, pastCalls, purposeOf, revise, sessionIn } from "./messages.js";
import { callModel } from "./model.js";
import { callTool } from "./tools.js";

/** The session is by default the thread. */
export interface MiddlewareOptions
  extends AdapterOptions,
    IdentityOptions<{ configurable?: Args; context?: Unchecked }> {}

/** The value of the interrupt that a held call raises. Resume with `{ type: "approve" }` or `{ type: "reject" }`. */
export interface HeldCall {
  ticket: string;
  reason: string | null;
  toolName: string;
  args: Args;
}

const CAPABILITIES: Capabilities = {
  name: "LangChain",
  events: [...TURN_EVENTS, "AfterModel", "SubagentStart", "SubagentStop"],
  lacks: { AfterModel: ["context"] },
};
/** What a subagent's namespace ends with before its own node: the parent's tool call. */
const PARENT_CALL = /(?:^|\|)(tools:[^|]+)\|(?!.*tools:[^|]+\|)/;

const remove = ({ id = "" }: BaseMessage) => new (classes().RemoveMessage)({ id });

function kindOf(message: BaseMessage): MessageKind {
  if (message.type === "human" && !purposeOf(message)) return "prompt";
  if (classes().AIMessage.isInstance(message))
    return message.tool_calls?.length || purposeOf(message) ? "work" : "words";
  return message.type === "tool" ? "work" : "other";
}

/** The last prompt gets the masked text of them all. */
function maskedPrompts(prompts: BaseMessage[], masked: string): BaseMessage[] {
  return prompts.map((it) => {
    const content = withText(it.content, it === prompts.at(-1) ? masked : "", "text");
    return content === "" ? remove(it) : revise(it, { content });
  });
}

async function begin(turn: Turn, messages: BaseMessage[]) {
  const { prompts, prefill } = unanswered(messages, kindOf);
  const isFirst = !messages.some(
    (message) => message.type === "ai" && !purposeOf(message) && !prefill.includes(message),
  );
  try {
    await turn.recall(() => pastCalls(messages));
    const texts = prompts.map(({ content }) => textIn(content));
    const { context, masked } = await turn.begin(texts, isFirst);
    // A message takes the place of the one that has its id.
    const changed = masked === null ? [] : maskedPrompts(prompts, masked);
    const last = turn.isAnonymous && (changed.pop() ?? prompts.at(-1));
    if (last) changed.push(noteSession(last, turn.fields.sessionId));
    if (context.length === 0) return changed.length > 0 ? { messages: changed } : undefined;
    // A prefill must stay last.
    const moved = prefill.map((it) => revise(it, { id: undefined }));
    return { messages: [...changed, ...prefill.map(remove), note(withContext("", context), "context"), ...moved] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Left in the thread, the prompt would reach the model on the next turn.
    return {
      messages: [...[...prompts, ...prefill].map(remove), note(error.message, "refusal")],
      jumpTo: "end" as const,
    };
  }
}

async function stop(turn: Turn, messages: BaseMessage[]) {
  const last = messages.at(-1);
  if (!last || purposeOf(last) === "refusal") return undefined;
  const wasSentBack = purposeOf(messages.findLast(({ type }) => type === "human") ?? last) === "stop";
  const reason = await turn.stop(textIn(last.content), wasSentBack);
  return reason === undefined ? undefined : { messages: [note(reason, "stop")], jumpTo: "model" as const };
}

const schemas = (): typeof import("@langchain/core/utils/json_schema") => require("@langchain/core/utils/json_schema");

/** A tool that cannot be invoked is one that the provider runs, unless it is only a function's definition. */
function offered(host: Host, tool: ClientTool | ServerTool): OfferedTool[] {
  const { name, type, invoke, schema } = tool as Partial<StructuredTool> & { type?: string };
  if (!invoke) return type && type !== "function" ? [{ name: name ?? type, is_hidden: true }] : [];
  return name && schema ? host.described(name, () => schemas().toJsonSchema(schema)) : [];
}

/** The policy as a middleware for `createAgent`. List it last, so that it sees each call as it will run. */
export function middleware(hooks: Hooks, options: MiddlewareOptions = {}): { name: "hookline" } {
  const { unenforced } = refuseUnknown(options, ["sessionId", "user", "unenforced"]);
  requireVersions("langchain", "@langchain/core", "@langchain/langgraph");
  const host = Host.of(hooks, { ...CAPABILITIES, unenforced });
  const tools = new Map<string, unknown>();
  const turnOf = (runtime: Runtime, { messages = [] }: { messages?: BaseMessage[] }) => {
    const { thread_id: thread, checkpoint_ns: namespace = "" } = runtime.configurable ?? {};
    const agentId = PARENT_CALL.exec(String(namespace))?.[1];
    const madeUp = () => sessionIn(messages);
    return Turn.of(host, options, {
      runtime,
      conversation: thread?.toString(),
      madeUp,
      agentId,
      signal: runtime.signal,
    });
  };
  const own = {
    name: "hookline" as const,
    beforeAgent: { canJumpTo: ["end"], hook: (state, runtime) => begin(turnOf(runtime, state), state.messages) },
    wrapModelCall(request, handler) {
      for (const tool of request.tools) tools.set(String(tool.name), tool);
      host.offer(request.tools.flatMap((tool) => offered(host, tool)));
      return callModel(turnOf(request.runtime, request.state), request, handler);
    },
    async wrapToolCall(request, handler) {
      const turn = turnOf(request.runtime, request.state);
      // A run that is resumed does not pass `beforeAgent`.
      await turn.recall(() => pastCalls(request.state.messages ?? []));
      return callTool(turn, request, handler, (name) => tools.get(name));
    },
    afterAgent: { canJumpTo: ["model"], hook: (state, runtime) => stop(turnOf(runtime, state), state.messages) },
  } satisfies AgentMiddleware<undefined, undefined, unknown>;
  return own;
}
