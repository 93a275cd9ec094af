// A run of the AI SDK that a tool call ends, as with `hasToolCall`, is the agent's stop. One that meets a limit just ends.

import { Refusal } from "../../errors.js";
import type { Run } from "./model.js";
import type { Step, StopCondition } from "./sdk.js";

const LISTS = [
  "content",
  "toolCalls",
  "staticToolCalls",
  "dynamicToolCalls",
  "toolResults",
  "staticToolResults",
  "dynamicToolResults",
] as const;

/** A step as it would be without some of its tool calls. */
function without(step: Step, isDropped: (toolCallId: string) => boolean): Step {
  const isKept = (part: object) => !("toolCallId" in part && isDropped(String(part.toolCallId)));
  return Object.create(step, Object.fromEntries(LISTS.map((name) => [name, { value: step[name].filter(isKept) }])));
}

function withoutRefused(step: Step): Step {
  const refused = step.content.flatMap((it) =>
    it.type === "tool-error" && it.error instanceof Refusal ? it.toolCallId : [],
  );
  return refused.length === 0 ? step : without(step, (id) => refused.includes(id));
}

export function guardStop(
  own: StopCondition | StopCondition[],
  runOf: (steps: Step[]) => Run | undefined,
): StopCondition {
  const conditions = [own].flat();
  const isMet = async (steps: Step[]) =>
    (await Promise.all(conditions.map((condition) => condition({ steps })))).some(Boolean);
  // A condition that throws when a call is taken away depends on that call.
  const isStillMet = (steps: Step[]) => isMet(steps).catch(() => false);
  return async ({ steps }) => {
    const run = runOf(steps);
    if (!(await isMet(steps))) return false;
    const ran = steps.map(withoutRefused);
    if (ran.at(-1) !== steps.at(-1) && !(await isStillMet(ran))) return false;
    if (!run?.turn.host.hooks.hears(run.turn.fields.agentId ? "SubagentStop" : "Stop")) return true;
    if (await isStillMet(steps.map((step) => without(step, () => true)))) return true;
    const reason = await run.turn.stop(steps.at(-1)?.text ?? "", run.sendBacks.length > 0);
    if (reason !== undefined) run.sendBacks.push({ reason });
    return reason === undefined;
  };
}
