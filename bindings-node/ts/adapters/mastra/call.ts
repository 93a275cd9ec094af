// One tool call in Mastra, before and after its tool runs.

import { isDeepStrictEqual } from "node:util";
import { ToolError } from "../../errors.js";
import type { ToolCall } from "../../host/call.js";
import { goesOn, isError, type Outcome, skipped } from "../../host/decision.js";
import { converted, type Parser } from "../../host/schema.js";
import { textOf, withContext } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import { type Fields, isRecord } from "../../values/read.js";
import { pastCalls, writtenArgs } from "./history.js";
import type { CallOptions } from "./sdk.js";

export interface Described {
  name: string;
  parse: Parser;
  annotations?: Fields | undefined;
}

/** The running calls of the tools that stand for an agent's `agents`. Only those pass a pause up to their own run. */
const delegations = new Set<string>();

const isDelegation = (name: string) => name.startsWith("agent-");

/** What Mastra has added to the arguments for its own use, and the rest. */
function split(name: string, input: Fields): [Fields, Fields] {
  const own = isDelegation(name) ? ["suspendedToolRunId", "threadId", "resourceId"] : ["suspendedToolRunId"];
  const having = (isOwn: boolean) => Object.entries(input).filter(([key]) => own.includes(key) === isOwn);
  return [Object.fromEntries(having(true)), Object.fromEntries(having(false))];
}

/** A value that no hook has changed stays as the model wrote it, or the tool's schema would transform it twice. */
function merged(given: Fields, seen: Fields, final: Fields): Fields {
  const fields = Object.entries(final).flatMap(([name, value]) => {
    if (!isDeepStrictEqual(value, seen[name])) return [[name, value]];
    return name in given ? [[name, given[name]]] : [];
  });
  return Object.fromEntries(fields);
}

/** Mastra returns a fault in a tool's input or output, and an MCP server its errors, where others throw. */
function failureIn(result: unknown): string | undefined {
  const { error, message, validationErrors, isError } = Object(result);
  if (error === true && validationErrors !== undefined) return String(message);
  return isError === true ? textOf(result) : undefined;
}

function resultOf(outcome: Outcome): unknown {
  const { result, context } = outcome;
  if (isError(outcome)) throw context.length > 0 ? new ToolError(withContext(textOf(result), context)) : result;
  if (context.length === 0) return result;
  if (typeof result === "string") return withContext(result, context);
  const json = JSON.parse(JSON.stringify(result ?? null));
  return { ...(isRecord(json) ? json : { result }), hook_context: context };
}

export class MastraCall {
  #call!: ToolCall;
  #hasSuspended = false;
  readonly #key: string;

  constructor(
    private readonly turn: Turn,
    private readonly tool: Described,
    private readonly options: CallOptions,
  ) {
    this.#key = `${turn.fields.sessionId}/${options.toolCallId}`;
  }

  /** Gives what to run the tool with, or else the call's `output`. It throws a refusal. */
  async start(input: Fields): Promise<{ input: Fields; options: CallOptions } | { output: unknown }> {
    const { turn, options, tool } = this;
    const { toolCallId, resumeData, suspendPayload, suspend } = options;
    const { sessionId, agentId } = turn.fields;
    const messages = options.getMessages?.() ?? [];
    await turn.recall(() => pastCalls(messages));
    // Mastra takes `resumeData` from the model's arguments too, ahead of a person's. A model must not approve its call.
    const written = writtenArgs(messages, toolCallId);
    const isFromModel = (written ? Object(written).resumeData : suspendPayload ? undefined : resumeData) != null;
    const canPause = Boolean(suspend) && !isFromModel && (!agentId || delegations.has(`${sessionId}/${agentId}`));
    const wasHeld = suspendPayload?.toolCallId === toolCallId && "ticket" in suspendPayload;

    const [own, given] = split(tool.name, input);
    const { seen } = await converted(tool.parse, given);
    const call = turn.call(tool.name, seen, { toolUseId: toolCallId, toolAnnotations: tool.annotations }, canPause);
    this.#call = call;
    const { approved: approves, reason, args, result } = Object(canPause ? resumeData : undefined);
    let decision = await (wasHeld ? call.resume({ approves, reason, args, result }) : call.decide());
    if (decision.ruling === "pause") {
      const { ticket, verdict } = decision;
      await suspend?.({ ticket, reason: verdict.reason, toolName: tool.name, args: decision.args, toolCallId });
      return { output: undefined };
    }
    let final = given;
    if (goesOn(decision) && decision.args !== seen) {
      final = merged(given, seen as Fields, decision.args as Fields);
      decision = await call.recheck((await converted(tool.parse, final)).seen);
    }
    if (!goesOn(decision)) return { output: resultOf(skipped(decision)) };

    if (canPause && isDelegation(tool.name)) delegations.add(this.#key);
    const noted: CallOptions["suspend"] = (...given) => {
      this.#hasSuspended = true;
      return Promise.resolve(suspend?.(...given));
    };
    // The answer to a held call is not for the tool, which would take it for the answer to a pause of its own.
    const answer = wasHeld && { resumeData: undefined, suspendPayload: undefined };
    return { input: { ...final, ...own }, options: { ...options, ...answer, suspend: suspend && noted } };
  }

  enter<T>(work: () => T): T {
    return this.#call.enter(work);
  }

  /** Gives what Mastra is to take as the tool's result, or throws what it is to take as its error. */
  async end(status: "succeeded" | "failed", result: unknown): Promise<unknown> {
    delegations.delete(this.#key);
    if (this.#hasSuspended) {
      await this.#call.renew();
      return resultOf({ status, result, isReplaced: false, context: [] });
    }
    const failure = status === "succeeded" ? failureIn(result) : undefined;
    if (failure === undefined) return resultOf(await this.#call.finish(status, result));
    const outcome = await this.#call.finish("failed", new ToolError(failure));
    return outcome.isReplaced || outcome.context.length > 0 ? resultOf(outcome) : result;
  }
}
