// The policy around one tool call of a LangChain agent.

import { isDeepStrictEqual } from "node:util";
import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { StructuredTool } from "@langchain/core/tools";
import type { ToolCallHandler, ToolCallRequest } from "langchain";
import type { ToolCall } from "../../host/call.js";
import { goesOn, isError, type Outcome, skipped } from "../../host/decision.js";
import { converted, failure, type Parser } from "../../host/schema.js";
import { textIn, textOf, withContext } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import type { Args } from "../../types.js";
import { isRecord } from "../../values/read.js";
import { once } from "../once.js";
import { isControlFlow, isMiddlewareFault, isPause, markRecoverable, wordsFor } from "./errors.js";
import { classes, isMessage, mapMessages, revise } from "./messages.js";
import { canPause, decide, interrupted } from "./pause.js";
import { withWatcher } from "./subagents.js";

type Output = Awaited<ReturnType<ToolCallHandler>>;

const zod = once((): typeof import("@langchain/core/utils/types") => require("@langchain/core/utils/types"));

/** A tool's schema, if it is one that may change arguments: a JSON schema only validates them. */
function zodSchemaOf(tool: StructuredTool | undefined) {
  const schema = tool?.schema;
  return zod().isInteropZodSchema(schema) ? schema : undefined;
}

/** The tool, made to take arguments that its schema has already converted. */
function withoutSchema(tool: StructuredTool): StructuredTool | undefined {
  // `_call` is what a subclass implements, and it may use private fields. A runnable that is made a tool has none.
  const own: unknown = Reflect.get(tool, "_call");
  return typeof own === "function"
    ? Object.create(tool, { schema: { value: {} }, _call: { value: own.bind(tool) } })
    : undefined;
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
  const outcome = await (added[own]?.status === "error"
    ? call.finish("failed", contents.map(textIn).join("\n"))
    : call.finish("succeeded", contents.length > 1 ? contents : contents[0]));
  const { status, result, context, isReplaced } = outcome;
  if (!isReplaced && context.length === 0) return output;
  if (status === "refused" && own < 0) return answer(outcome);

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
    if (status === "refused") return [answer(outcome)];
    return [
      revise(message, { content, artifact: added[own]?.artifact, status: isError(outcome) ? "error" : "success" }),
    ];
  });
}

/** A person may name another tool in place of the model's. `toolNamed` finds it, if a model has been offered it. */
export async function callTool(
  turn: Turn,
  request: ToolCallRequest,
  handler: ToolCallHandler,
  toolNamed: (name: string) => unknown,
): Promise<Output> {
  const { toolCall, runtime } = request;
  const { id, name } = toolCall;
  let tool = request.tool as StructuredTool | undefined;
  // The schema of a tool that takes one string gives that string, which is left to the tool itself.
  let takesObject = false;
  const parse: Parser = async (args) => {
    const schema = zodSchemaOf(tool);
    try {
      const value = schema && (await zod().interopParseAsync(schema, args));
      takesObject = isRecord(value);
      return { value: takesObject ? value : args, issues: [] };
    } catch (error) {
      return failure(error);
    }
  };
  const { seen, parsed } = await converted(parse, toolCall.args);
  const fields = { toolUseId: id, toolAnnotations: tool?.metadata?.annotations as Args | undefined };
  const call = turn.call(name, seen, fields, canPause(runtime));
  const answer = (outcome: Outcome) => {
    const status = isError(outcome) ? "error" : "success";
    return new (classes().ToolMessage)({ content: contentOf(outcome), tool_call_id: id ?? "", name, status });
  };
  const { tool: other } = await decide(call, runtime);
  if (other) tool = toolNamed(other) as StructuredTool | undefined;

  let output: Output;
  try {
    const decision = await call.confirm(parse);
    if (!goesOn(decision)) return answer(skipped(decision));
    const args = (decision.args === seen ? parsed : decision.args) as Args;
    const exact = tool && takesObject && !isDeepStrictEqual(args, toolCall.args) ? withoutSchema(tool) : undefined;
    const invoke: StructuredTool["invoke"] = (input, config) =>
      (exact ?? (tool as StructuredTool)).invoke(input, {
        ...config,
        callbacks: withWatcher(config?.callbacks, turn, id),
      });
    const final = { ...toolCall, name: other ?? name, args: exact || decision.args !== seen ? args : toolCall.args };
    const guarded = tool && Object.create(tool, { invoke: { value: invoke } });
    output = await call.enter(() => handler({ ...request, toolCall: final, tool: guarded }));
  } catch (error) {
    if (isPause(error)) await interrupted(call, runtime);
    if (isControlFlow(error) || isMiddlewareFault(error) || runtime.signal?.aborted) throw error;
    const words = wordsFor(error);
    const outcome = await call.finish("failed", words);
    if (outcome.isReplaced || !(error instanceof Error)) return answer(outcome);
    if (words === error.message && outcome.context.length === 0) throw error;
    if (markRecoverable(error, withContext(words, outcome.context))) throw error;
    return answer(outcome);
  }
  return review(call, output, request.state.messages ?? [], answer);
}
