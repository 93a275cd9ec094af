// The policy around one tool call of a LangChain agent.

import { isDeepStrictEqual } from "node:util";
import type { BaseMessage, ToolCall as ModelCall, ToolMessage } from "@langchain/core/messages";
import type { StructuredTool } from "@langchain/core/tools";
import type { ToolCallHandler, ToolCallRequest } from "langchain";
import { isError, type Outcome, skipped, type ToolCall, textOf, withContext } from "../../host/call.js";
import { type Turn, textIn } from "../../host/turn.js";
import type { Args } from "../../types.js";
import { isRecord } from "../../values/read.js";
import { failure, type Parser, validated } from "../schema.js";
import { lacks } from "../versions.js";
import { isControlFlow, isMiddlewareFault, isPause, markRecoverable, wordsFor } from "./errors.js";
import { classes, isMessage, mapMessages, revise } from "./messages.js";
import { decide, interrupted } from "./pause.js";
import { withWatcher } from "./subagents.js";

type Output = Awaited<ReturnType<ToolCallHandler>>;

const zod = (): typeof import("@langchain/core/utils/types") => require("@langchain/core/utils/types");

/** LangChain changes arguments only by a Zod schema. A JSON schema just validates them. */
function parserOf({ schema }: Partial<StructuredTool> = {}): Parser | undefined {
  if (!zod().isInteropZodSchema(schema)) return undefined;
  return (args) =>
    zod()
      .interopParseAsync(schema, args)
      .then((value) => ({ value, issues: [] }), failure);
}

/** The tool, made to run with exactly these arguments. Its schema is given the model's, and would transform ours again. */
function runningWith(tool: StructuredTool, args: unknown): StructuredTool {
  // `_call` is protected: it is what a subclass implements.
  const own: unknown = Reflect.get(tool, "_call");
  if (typeof own !== "function") throw lacks("@langchain/core", "a tool's `_call`");
  const _call = (_: unknown, ...rest: unknown[]) => own.call(tool, args, ...rest);
  return Object.create(tool, { _call: { value: _call } });
}

function contentOf({ status, result, context }: Outcome): BaseMessage["content"] {
  const isBlocks = status !== "synthesized" && Array.isArray(result) && result.every((block) => block?.type);
  if (!isBlocks) return withContext(textOf(result), context);
  return [...result, ...context.map((text) => ({ type: "text", text }))];
}

/**
 * Reports a tool's output, and amends it. Hooks read the tool's own message, or a list of all the new messages if a
 * command adds more. `answer` makes a message for the call.
 */
async function review(
  call: ToolCall,
  output: Output,
  history: BaseMessage[],
  answer: (outcome: Outcome) => ToolMessage,
): Promise<Output> {
  const isNew = ({ type, id, content }: BaseMessage) =>
    type !== "remove" && !history.some((it) => it.id === id && it.content === content);
  const added: (BaseMessage & Partial<Pick<ToolMessage, "tool_call_id" | "status" | "artifact">>)[] = [];
  mapMessages(output, (message) => {
    if (isNew(message)) added.push(message);
    return [message];
  });
  const own = isMessage(output) ? 0 : added.findIndex((it) => it.tool_call_id === call.fields.toolUseId);
  const contents = added.map(({ content }) => content);
  const verdict = await call.decide();
  const outcome = await (added[own]?.status === "error"
    ? call.report(verdict, "failed", contents.map(textIn).join("\n"))
    : call.report(verdict, "succeeded", contents.length > 1 ? contents : contents[0]));
  const { status, result, context } = outcome;
  const isReplaced = outcome.verdict.action !== "allow";
  if (!isReplaced && context.length === 0) return output;
  if (status === "denied" && own < 0) return answer(outcome);

  // Unless hooks have kept the list, their result stands for all the messages.
  const isList = contents.length > 1 && Array.isArray(result) && result.length === contents.length;
  const results = isReplaced ? (isList ? result : undefined) : contents;
  const main = Math.max(own, 0);
  let next = 0;
  return mapMessages(output, (message) => {
    if (!isNew(message)) return [message];
    const at = next++;
    if (at !== main && !results) return [];
    const content = contentOf({
      ...outcome,
      result: results ? results[at] : result,
      context: at === main ? context : [],
    });
    if (at !== own) return [revise(message, { content })];
    if (status === "denied") return [answer(outcome)];
    return [
      revise(message, { content, artifact: added[own]?.artifact, status: isError(outcome) ? "error" : "success" }),
    ];
  });
}

export async function callTool(turn: Turn, request: ToolCallRequest, handler: ToolCallHandler): Promise<Output> {
  const { toolCall, runtime } = request;
  const { id, name } = toolCall;
  const tool = request.tool as StructuredTool | undefined;
  const parse = parserOf(tool);
  const parsed = (await parse?.(toolCall.args))?.value;
  const isConverted = isRecord(parsed) && !isDeepStrictEqual(parsed, toolCall.args);
  const seen = isConverted ? parsed : toolCall.args;
  const call = turn.call(name, seen, {
    toolUseId: id,
    toolAnnotations: tool?.metadata?.annotations as Args | undefined,
  });
  const answer = (outcome: Outcome) => {
    const status = isError(outcome) ? "error" : "success";
    return new (classes().ToolMessage)({ content: contentOf(outcome), tool_call_id: id ?? "", name, status });
  };
  const verdict = await decide(call, runtime);
  if (!verdict.allowed) return answer(skipped(verdict));

  const invoke: StructuredTool["invoke"] = async (input, config) => {
    const own = tool as StructuredTool;
    const watched = { ...config, callbacks: withWatcher(config?.callbacks, turn, id) };
    const { args } = input as ModelCall;
    if (!parse || !isConverted) return own.invoke(input, watched);
    const final = args === seen ? seen : await validated(parse, seen, args);
    return runningWith(own, final).invoke({ ...(input as ModelCall), args: toolCall.args } as typeof input, watched);
  };
  let output: Output;
  try {
    const guarded = tool && Object.create(tool, { invoke: { value: invoke } });
    output = await handler({
      ...request,
      toolCall: { ...toolCall, type: "tool_call", args: verdict.args },
      tool: guarded,
    });
  } catch (error) {
    if (isPause(error)) await interrupted(call, runtime);
    if (isControlFlow(error) || isMiddlewareFault(error) || runtime.signal?.aborted) throw error;
    const words = wordsFor(error);
    const outcome = await call.report(verdict, "failed", words);
    if (outcome.verdict.action !== "allow" || !(error instanceof Error)) return answer(outcome);
    if (words === error.message && outcome.context.length === 0) throw error;
    if (markRecoverable(error, withContext(words, outcome.context))) throw error;
    return answer(outcome);
  }
  return review(call, output, request.state.messages ?? [], answer);
}
