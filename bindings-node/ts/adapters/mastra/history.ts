// What Mastra's messages say of a conversation.

import { madeUpSession, type PastCall } from "../../host/turn.js";
import type { Message } from "./sdk.js";

const callsIn = ({ content }: Message) => content.parts.filter((part) => part.type === "tool-invocation");

type Call = ReturnType<typeof callsIn>[number];

/** It is asked at each call, and the answer is most often at the end of the history. */
function lastCall(messages: readonly Message[], isIt: (call: Call) => unknown): Call | undefined {
  const latest = messages.findLast((message) => callsIn(message).some(isIt));
  return latest && callsIn(latest).findLast(isIt);
}

export function pastCalls(messages: readonly Message[]): PastCall[] {
  return messages
    .flatMap(callsIn)
    .flatMap(({ toolInvocation: it }) =>
      it.state === "result" ? { name: it.toolName, args: it.args, result: it.result } : [],
    );
}

/** The arguments of a call as its model wrote them, once Mastra has noted the call. */
export function writtenArgs(messages: readonly Message[], id: string): unknown {
  return lastCall(messages, (part) => part.toolInvocation.toolCallId === id)?.toolInvocation.args;
}

/** The session that hookline has made up for a conversation with no thread. It is noted on the model's tool calls. */
export function sessionIn(messages: readonly Message[]): string | undefined {
  const noted = lastCall(messages, (part) => part.providerMetadata?.hookline);
  return madeUpSession(noted?.providerMetadata?.hookline?.session);
}
