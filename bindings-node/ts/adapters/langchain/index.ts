// The policy as a LangChain middleware.
// What this file exports names none of LangChain's types, whose ESM and CommonJS declarations do not accept each other.

import type { BaseMessage } from "@langchain/core/messages";
import type { AgentMiddleware, Runtime } from "langchain";
import { Refusal, refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { withContext } from "../../host/call.js";
import { Coverage } from "../../host/coverage.js";
import { type Kind, Turn, textIn, unanswered } from "../../host/turn.js";
import type { AdapterOptions, Args } from "../../types.js";
import { requireVersions } from "../versions.js";
import { classes, note, purposeOf, revise } from "./messages.js";
import { callModel } from "./model.js";
import { callTool } from "./tools.js";

export interface MiddlewareOptions extends AdapterOptions {
  /** By default, the thread's id. */
  sessionId?: string | ((runtime: { configurable?: Args }) => string | undefined);
}

/** The value of the interrupt that a held call raises. Resume with `{ type: "approve" }` or `{ type: "reject" }`. */
export interface HeldCall {
  ticket: string;
  reason: string | null;
  toolName: string;
  args: Args;
}

const EVENTS = ["BeforeModel", "AfterModel", "SubagentStart", "SubagentStop"];
/** What a subagent's namespace ends with before its own node: the parent's tool call. */
const PARENT_CALL = /(?:^|\|)(tools:[^|]+)\|(?!.*tools:[^|]+\|)/;

function kindOf(message: BaseMessage): Kind {
  if (message.type === "human" && !purposeOf(message)) return "prompt";
  if (classes().AIMessage.isInstance(message))
    return message.tool_calls?.length || purposeOf(message) ? "work" : "words";
  return message.type === "tool" ? "work" : "other";
}

async function begin(turn: Turn, messages: BaseMessage[]) {
  const { prompts, prefill } = unanswered(messages, kindOf);
  if (prompts.length === 0) return undefined;
  const isFirst = !messages.some(
    (message) => message.type === "ai" && !purposeOf(message) && !prefill.includes(message),
  );
  const remove = ({ id = "" }: BaseMessage) => new (classes().RemoveMessage)({ id });
  try {
    const context = await turn.begin(prompts.map(({ content }) => textIn(content)).join("\n"), isFirst);
    if (context.length === 0) return undefined;
    // A prefill must stay last.
    const moved = prefill.map((it) => revise(it, { id: undefined }));
    return { messages: [...prefill.map(remove), note(withContext("", context), "context"), ...moved] };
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

/** The policy as a middleware for `createAgent`. List it last, so that it sees each call as it will run. */
export function middleware(hooks: Hooks, options: MiddlewareOptions = {}): { name: "hookline" } {
  const { sessionId, unenforced } = refuseUnknown(options, ["sessionId", "unenforced"]);
  requireVersions("langchain", "@langchain/core", "@langchain/langgraph");
  new Coverage(hooks, "LangChain", unenforced).requireEvents(EVENTS);
  const turnOf = (runtime: Runtime) => {
    const { thread_id: thread, checkpoint_ns: namespace = "" } = runtime.configurable ?? {};
    const id = (typeof sessionId === "function" ? sessionId(runtime) : sessionId) ?? thread ?? "";
    return new Turn(hooks, {
      sessionId: String(id),
      agentId: PARENT_CALL.exec(String(namespace))?.[1],
      signal: runtime.signal,
    });
  };
  const own = {
    name: "hookline" as const,
    beforeAgent: { canJumpTo: ["end"], hook: (state, runtime) => begin(turnOf(runtime), state.messages) },
    wrapModelCall: (request, handler) => callModel(turnOf(request.runtime), request, handler),
    wrapToolCall: (request, handler) => callTool(turnOf(request.runtime), request, handler),
    afterAgent: { canJumpTo: ["model"], hook: (state, runtime) => stop(turnOf(runtime), state.messages) },
  } satisfies AgentMiddleware<undefined, undefined, unknown>;
  return own;
}
