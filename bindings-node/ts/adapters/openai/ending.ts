// An agent of the OpenAI Agents SDK whose `toolUseBehavior` makes a tool's result the final output. A refusal must not
// end its run, and context is no part of its output.

import type { ToolToFinalOutputFunction, ToolUseBehavior } from "@openai/agents";
import type { Outcome } from "../../host/decision.js";
import { textOf } from "../../host/text.js";
import type { AnyAgent } from "./sdk.js";

const GO_ON = { isFinalOutput: false, isInterrupted: undefined } as const;

/** The outcomes that differ from what the model is sent, by a run's context and a call's id. */
const amended = new WeakMap<object, Map<unknown, Outcome>>();
const behaviors = new WeakSet<object>();

function guardBehavior(own: Exclude<ToolUseBehavior, "run_llm_again">): ToolToFinalOutputFunction {
  const behavior: ToolToFinalOutputFunction = (context, results) => {
    const kept = results.flatMap((result) => {
      const outcome = amended.get(context)?.get(Reflect.get(result.runItem.rawItem, "callId"));
      if (outcome?.status === "refused") return [];
      return outcome ? { ...result, output: outcome.result } : result;
    });
    if (typeof own === "function") return kept.length > 0 ? own(context, kept) : GO_ON;
    const last = kept.find(({ tool, runItem }) => {
      if (typeof own === "string") return runItem === results[0]?.runItem;
      const names = [tool.name, `${Reflect.get(runItem.rawItem, "namespace")}.${tool.name}`];
      return names.some((name) => own.stopAtToolNames.includes(name));
    });
    return last?.type === "function_output"
      ? { ...GO_ON, isFinalOutput: true, finalOutput: textOf(last.output) }
      : GO_ON;
  };
  behaviors.add(behavior);
  return behavior;
}

/** Notes an outcome for when the SDK asks whether the run ends. The agent keeps its own setting until there is need. */
export function noteOutcome(agent: AnyAgent, context: object, callId: unknown, outcome: Outcome): void {
  const own = agent.toolUseBehavior;
  if (own === "run_llm_again") return;
  if (outcome.status !== "refused" && outcome.context.length === 0) {
    amended.get(context)?.delete(callId);
    return;
  }
  amended.set(context, (amended.get(context) ?? new Map()).set(callId, outcome));
  if (!behaviors.has(Object(own))) agent.toolUseBehavior = guardBehavior(own);
}
