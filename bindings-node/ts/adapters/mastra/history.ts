// What Mastra's messages say of a conversation.

import { madeUpSession, type PastCall } from "../../host/turn.js";
import type { Message } from "./sdk.js";

function callsIn(messages: readonly Message[]) {
  return messages.flatMap(({ content }) => content.parts).filter((part) => part.type === "tool-invocation");
}

export function pastCalls(messages: readonly Message[]): PastCall[] {
  return callsIn(messages).flatMap(({ toolInvocation: it }) =>
    it.state === "result" ? { name: it.toolName, args: it.args, result: it.result } : [],
  );
}

/** The arguments of a call as its model wrote them, once Mastra has noted the call. */
export function writtenArgs(messages: readonly Message[], id: string): unknown {
  return callsIn(messages).findLast((part) => part.toolInvocation.toolCallId === id)?.toolInvocation.args;
}

/** The session that hookline has made up for a conversation with no thread. It is noted on the model's tool calls. */
export function sessionIn(messages: readonly Message[]): string | undefined {
  const noted = callsIn(messages).findLast((part) => part.providerMetadata?.hookline);
  return madeUpSession(noted?.providerMetadata?.hookline?.session);
}
