// What the messages of the AI SDK say of a conversation.

import type { ToolCallPart } from "ai";
import { type MessageKind, madeUpSession, type PastCall } from "../../host/turn.js";
import type { Message } from "./sdk.js";

function partsOf(messages: Message[]) {
  return messages.flatMap((it) => (it.role === "assistant" && Array.isArray(it.content) ? it.content : []));
}

const callsIn = (messages: Message[]) => partsOf(messages).filter((part) => part.type === "tool-call");
const repliesIn = (messages: Message[]) => messages.flatMap((it) => (it.role === "tool" ? it.content : []));

export function kindOf(message: Message): MessageKind {
  if (message.role === "user") return "prompt";
  if (message.role === "system") return "other";
  return message.role === "assistant" && callsIn([message]).length === 0 ? "words" : "work";
}

/** The calls that a person has just answered. */
export function answeredIn(messages: Message[] = []): { call?: ToolCallPart; approved: boolean; reason?: string }[] {
  const responses = [];
  for (const { role, content } of messages.slice(messages.findLastIndex(({ role }) => role !== "tool") + 1)) {
    if (role === "tool") for (const it of content) if (it.type === "tool-approval-response") responses.push(it);
  }
  return responses.map((response) => {
    const requests = partsOf(messages).filter((part) => part.type === "tool-approval-request");
    const id = requests.findLast((part) => part.approvalId === response.approvalId)?.toolCallId;
    return { ...response, call: callsIn(messages).findLast((it) => it.toolCallId === id) };
  });
}

export function pastCalls(messages: Message[] = []): PastCall[] {
  const inputs = new Map<string, unknown>();
  return messages.flatMap((message) => {
    for (const { toolCallId, input } of callsIn([message])) inputs.set(toolCallId, input);
    return repliesIn([message]).flatMap((part) =>
      part.type === "tool-result" && "value" in part.output
        ? { name: part.toolName, args: inputs.get(part.toolCallId), result: part.output.value }
        : [],
    );
  });
}

/** The session that hookline has made up for a conversation with no id. It is noted on the model's tool calls. */
export function sessionIn(messages: Message[] = []): string | undefined {
  const isNoted = (part: ToolCallPart) => part.providerOptions?.hookline;
  const latest = messages.findLast((it) => callsIn([it]).some(isNoted));
  return madeUpSession(latest && callsIn([latest]).findLast(isNoted)?.providerOptions?.hookline?.session);
}
