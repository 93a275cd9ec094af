// The policy around one model request of a LangChain agent.

import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { WrapModelCallHook } from "langchain";
import { textIn, withContext } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import { readsAs } from "../../values/read.js";
import { isControlFlow } from "./errors.js";
import { classes, isMessage, note, noteSession, revise } from "./messages.js";

type Request = Parameters<WrapModelCallHook>[0];
type Handler = Parameters<WrapModelCallHook>[1];

/** What the handler gives in place of a message, whatever its type says, when the agent has a response format. */
interface Structured {
  structuredResponse: unknown;
  messages: [AIMessage, ...(BaseMessage & { tool_call_id?: string })[]];
}

async function reviewText(turn: Turn, message: AIMessage): Promise<AIMessage> {
  const text = textIn(message.content);
  const checked = await turn.afterModel(text);
  return checked === text ? message : revise(message, { content: checked, tool_calls: message.tool_calls });
}

/**
 * Hooks read a structured response as JSON text. The model gave it as its answer, or as a tool's arguments: then a
 * tool message and a last message repeat it.
 */
async function reviewStructured(turn: Turn, response: Structured): Promise<Structured> {
  const [said, ...echoes] = response.messages;
  const json = echoes.length > 0 ? JSON.stringify(response.structuredResponse) : textIn(said.content);
  let first = echoes.length > 0 && textIn(said.content) ? await reviewText(turn, said) : said;
  const checked = await turn.afterModel(json);
  if (checked === json) return { ...response, messages: [first, ...echoes] };
  let args: unknown;
  try {
    args = JSON.parse(checked);
  } catch {
    throw new TypeError("a hook's replacement for a structured response must be JSON");
  }
  const calls = said.tool_calls?.map((it) => (it.id === echoes[0]?.tool_call_id ? { ...it, args } : it));
  // Providers keep their own copy of a call in these fields.
  const bare = { additional_kwargs: {}, tool_call_chunks: undefined };
  first = revise(first, { ...bare, content: echoes.length > 0 ? textIn(first.content) : checked, tool_calls: calls });
  const rest = echoes.map((echo) => revise(echo, { content: textIn(echo.content).replace(json, () => checked) }));
  return { ...response, structuredResponse: args, messages: [first, ...rest] };
}

/** The request as hooks leave it, or the reply that stands for the model's. */
async function reviewRequest(turn: Turn, request: Request): Promise<Request | string> {
  const given = request.messages.map(({ type, content }) => ({ role: type, content }));
  const own = request.systemMessage.text || undefined;
  const { system, messages: final, context, reply } = await turn.beforeModel({ system: own, messages: given });
  if (reply !== undefined) return reply;
  // Hooks see only roles and content. A message that keeps its place keeps its tool calls and ids.
  const kept = (message: (typeof given)[number], at: number) => {
    const original = request.messages[at];
    if (final.length === given.length && message.role === original?.type)
      return revise(original, { content: message.content });
    return (
      request.messages[given.findIndex((it) => readsAs(it, message))] ?? classes().coerceMessageLikeToMessage(message)
    );
  };
  const messages = [...(final === given ? request.messages : final.map(kept))];
  if (context.length > 0) messages.push(note(withContext("", context), "context"));
  return { ...request, messages, ...(system !== own && { systemPrompt: system }) };
}

export async function callModel(turn: Turn, request: Request, handler: Handler): Promise<AIMessage> {
  const reviewed = turn.showsRequest() ? await reviewRequest(turn, request) : request;
  if (typeof reviewed === "string") return new (classes().AIMessage)(reviewed);
  let response: AIMessage | Structured;
  try {
    response = await handler(reviewed);
  } catch (error) {
    if (isControlFlow(error)) throw error;
    return turn.fail(error);
  }
  if (isMessage(response)) {
    const message = await reviewText(turn, response);
    // Another middleware may drop the prompt from the history, and the note of the session with it.
    return turn.isAnonymous ? noteSession(message, turn.fields.sessionId) : message;
  }
  return "messages" in response ? ((await reviewStructured(turn, response)) as never) : response;
}
