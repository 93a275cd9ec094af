// The policy around the function tools of the OpenAI Agents SDK.

import type { FunctionTool } from "@openai/agents";
import { HooklineError } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import type { ToolCall } from "../../host/call.js";
import { goesOn, type Outcome, skipped } from "../../host/decision.js";
import { converted, failure, type Parser } from "../../host/schema.js";
import { textOf, withContext } from "../../host/text.js";
import { approved, pauses, takeDecided } from "./approval.js";
import { noteOutcome } from "./ending.js";
import { type Invocation, invokeTool } from "./failure.js";
import type { AnyAgent, Sdk } from "./sdk.js";

export interface Owner {
  hooks: Hooks;
  sdk: Sdk;
  agent: AnyAgent;
  call(toolName: string, args: unknown, toolUseId: string | undefined): ToolCall;
  /** Runs a tool so that any agent inside it is a subagent. */
  enter<T>(call: ToolCall, isAgent: boolean, work: () => T): T;
}

const PART_TYPES = ["text", "image", "file"];

/** The tool that each guarded tool's `invoke` stands for. A tool under two policies is wrapped twice. */
const originals = new WeakMap<object, FunctionTool>();

export const isAgentTool = (tool: object): boolean => "on" in tool;

function outputOf(tool: FunctionTool, { result, context }: Outcome): unknown {
  if (!(result instanceof HooklineError) && context.length === 0) return result;
  const parts = [result].flat();
  const isParts =
    !tool.outputSchema && parts.length > 0 && parts.every((part) => PART_TYPES.includes(Object(part).type));
  return isParts ? [...parts, { type: "text", text: withContext("", context) }] : withContext(textOf(result), context);
}

export function guardFunction(tool: FunctionTool, owner: Owner): FunctionTool {
  const { sdk, agent } = owner;
  const isAgent = isAgentTool(tool);
  const original = originals.get(tool.invoke) ?? tool;
  const prepare = (input: string) => sdk.prepareFunctionToolInput(original, input);
  const parse: Parser = async (args) => {
    const { result = { success: true, value: args } } = prepare(JSON.stringify(args)) ?? {};
    return result.success ? { value: result.value, issues: [] } : failure(result.error);
  };

  /** Hooks see the arguments as the tool's schema makes them. Those that do not fit it will not run. */
  async function callOf(args: unknown, toolUseId: string | undefined): Promise<ToolCall> {
    return owner.call(tool.name, (await converted(parse, args)).seen, toolUseId);
  }

  /** Runs the tool with exactly the arguments that hooks have let through. */
  function start(call: ToolCall, args: unknown, ...[context, input, details = {}]: Invocation) {
    if (args === call.args) return invokeTool(sdk, tool, context, input, details);
    const prepared = original === tool && prepare(input);
    if (!prepared) return invokeTool(sdk, tool, context, JSON.stringify(args), details);
    sdk.setFunctionToolPreparedInput(details, { ...prepared, result: { success: true, value: args } });
    return invokeTool(sdk, tool, context, input, details);
  }

  const needsApproval: FunctionTool["needsApproval"] = async (context, args, id) =>
    pauses(await callOf(args, id), context, (final) =>
      tool.needsApproval(context, (original === tool ? final : args) as never, id),
    );

  async function approvedCall(...[context, input, details]: Invocation): Promise<ToolCall> {
    const call = await callOf(JSON.parse(input), details?.toolCall?.callId);
    // A subagent that goes on after a pause was let in when it began.
    if (isAgent && details?.resumeState) call.admit();
    return approved(call, context.isToolApproved({ toolName: tool.name, callId: "" }) === true);
  }

  const invoke: FunctionTool["invoke"] = async (context, input, details) => {
    const known = takeDecided(owner.hooks, context, details?.toolCall?.callId);
    const call = known ?? (await approvedCall(context, input, details));
    const answer = (outcome: Outcome) => {
      noteOutcome(agent, context, call.fields.toolUseId, outcome);
      return outputOf(tool, outcome);
    };
    const decision = await call.confirm(parse).catch((misfit: Error) => misfit);
    if (decision instanceof Error) return answer(await call.finish("failed", decision.message));
    if (!goesOn(decision)) return answer(skipped(decision));
    const running = owner.enter(call, isAgent, () => start(call, decision.args, context, input, details));
    const { output, hasFailed } = await running.catch(async (error) => {
      // The tool's author chose to have its errors end the run.
      throw (await call.finish("failed", error)).result;
    });
    if (isAgent && output === "") return output; // The subagent has paused.
    return answer(await call.finish(hasFailed ? "failed" : "succeeded", output));
  };

  originals.set(invoke, original);
  return { ...tool, needsApproval, invoke, timeoutMs: undefined };
}
