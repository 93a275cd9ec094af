// LangChain's messages, and the places where a tool can leave them.

import type { BaseMessage, BaseMessageLike } from "@langchain/core/messages";
import type { Command, Send } from "@langchain/langgraph";
import { madeUpSession, type PastCall } from "../../host/turn.js";
import { once } from "../once.js";

// LangChain tells its objects by shared symbols and fields, so its CommonJS build serves ESM programs too.
export const classes: () => typeof import("@langchain/core/messages") = once(() => require("@langchain/core/messages"));

export type ToolOutput = BaseMessage | Command;

export const isMessage = (output: unknown): output is BaseMessage => classes().BaseMessage.isInstance(output);

export function revise<M extends BaseMessage>(message: M, fields: object): M {
  const Class = message.constructor as new (fields: object) => M;
  return new Class({ ...message.lc_kwargs, id: message.id, ...fields });
}

function copy<T extends object>(original: T, fields: Partial<T>): T {
  return Object.assign(Object.create(Object.getPrototypeOf(original)), original, fields);
}

type Channel = BaseMessageLike | BaseMessageLike[] | { __overwrite__: Channel } | null | undefined;

/**
 * A tool's output with each message replaced by a list of them. It is one message, or a command that holds any number
 * in any form that LangGraph takes.
 */
export function mapMessages<Output extends ToolOutput>(
  output: Output,
  replace: (message: BaseMessage) => BaseMessage[],
): Output {
  if (isMessage(output)) return replace(output)[0] as Output;
  const inChannel = (given: Channel): Channel => {
    if (given === undefined || given === null) return given;
    if (typeof given === "object" && "__overwrite__" in given)
      return { __overwrite__: inChannel(given.__overwrite__ as Channel) };
    return [given].flat().flatMap((like) => replace(classes().coerceMessageLikeToMessage(like as BaseMessageLike)));
  };
  const inUpdate = (update: Command["update"]): Command["update"] => {
    if (Array.isArray(update)) {
      return update.map((pair): [string, unknown] =>
        pair?.[0] === "messages" ? [pair[0], inChannel(pair[1] as Channel)] : pair,
      );
    }
    return update?.messages ? { ...update, messages: inChannel(update.messages as Channel) } : update;
  };
  const inTarget = (target: string | Send) =>
    typeof target === "object" && target.args ? copy(target, { args: inUpdate(target.args) }) : target;
  const { update, goto = [] } = output;
  return copy<Command>(output, { update: inUpdate(update), goto: [goto].flat().map(inTarget) }) as Output;
}

/** Why hookline wrote a message. */
export type Purpose = "context" | "stop" | "refusal";

export function purposeOf(message: BaseMessage): Purpose | undefined {
  return (message.response_metadata as { hookline?: Purpose } | undefined)?.hookline;
}

/** A message of hookline's. A refusal stands for the agent's answer, and the others are for the model to read. */
export function note(content: string, purpose: Purpose): BaseMessage {
  const fields = { content, response_metadata: { hookline: purpose } };
  return purpose === "refusal" ? new (classes().AIMessage)(fields) : new (classes().HumanMessage)(fields);
}

/** The session that hookline has made up for a conversation with no thread. It is noted on the conversation's messages. */
export function sessionIn(messages: BaseMessage[]): string | undefined {
  const sessionOf = ({ response_metadata: noted }: BaseMessage) => madeUpSession(Object(noted).hooklineSession);
  const latest = messages.findLast(sessionOf);
  return latest && sessionOf(latest);
}

export function noteSession<M extends BaseMessage>(message: M, hooklineSession: string): M {
  const response_metadata = { ...message.response_metadata, hooklineSession };
  return copy<BaseMessage>(message, { response_metadata, lc_kwargs: { ...message.lc_kwargs, response_metadata } }) as M;
}

export function pastCalls(messages: BaseMessage[]): PastCall[] {
  const { AIMessage, ToolMessage } = classes();
  const calls = new Map<unknown, Omit<PastCall, "result">>();
  return messages.flatMap((message) => {
    if (AIMessage.isInstance(message))
      for (const { id, name, args } of message.tool_calls ?? []) calls.set(id, { name, args });
    const call = ToolMessage.isInstance(message) && calls.get(message.tool_call_id);
    return call ? { ...call, result: message.content } : [];
  });
}
