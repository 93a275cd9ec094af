// The host layer's decisions, as JavaScript's values and errors.

import { ApprovalRequired, Denied, type Refusal, ToolError } from "../errors.js";
import type { Verdict } from "../types.js";

/** What a host is to do, as `Decision` in the core writes it. */
export interface Decision {
  ruling: "go" | "approve" | "ask" | "pause" | "refuse" | "synthesize" | "replace";
  /** What the model or the user is to read of the ruling. */
  text: string | null;
  result: unknown;
  /** The addon gives null for arguments that no hook has changed. */
  args: unknown;
  /** The tool that a person has named in place of the model's. */
  tool: string | null;
  context: string[];
  /** Why the run must end, if it must. */
  halt: string | null;
  is_withheld: boolean;
  ticket: string | null;
  /** It comes only with a decision that stops or replaces something. */
  verdict: Verdict;
}

/** The decision that only says to go on. */
export function blankDecision(args: unknown): Decision {
  const blank: Omit<Decision, "verdict"> = {
    ruling: "go",
    text: null,
    result: null,
    args,
    tool: null,
    context: [],
    halt: null,
    is_withheld: false,
    ticket: null,
  };
  return blank as Decision;
}

/** How a call has ended. */
export interface Outcome {
  status: "succeeded" | "failed" | "synthesized" | "refused";
  /** What the tool returned or threw, what a hook put in its place, or a `Refusal`. */
  result: unknown;
  /** Whether `result` comes from a hook. */
  isReplaced: boolean;
  context: string[];
}

export const goesOn = ({ ruling }: Decision): boolean => ruling === "go" || ruling === "approve";
/** Whether a prompt or a result goes on, as it is or as a hook has replaced it. */
export const passes = (it: Decision): boolean => goesOn(it) || (it.ruling === "replace" && !it.is_withheld);
export const isError = ({ status }: Outcome): boolean => status === "failed" || status === "refused";

export function refusal({ verdict, ticket, text, halt }: Decision): Refusal {
  return new (ticket === null ? Denied : ApprovalRequired)(verdict, text ?? halt ?? undefined);
}

/** The outcome of a call that is not to run. */
export function skipped(decision: Decision): Outcome {
  const rest = { isReplaced: true, context: [] };
  if (decision.ruling === "synthesize") return { status: "synthesized", result: decision.result, ...rest };
  return { status: "refused", result: refusal(decision), ...rest };
}

/** The outcome of a call that has run, given the decision on its result or its error. */
export function reviewed(status: "succeeded" | "failed", result: unknown, decision: Decision): Outcome {
  const { context } = decision;
  if (goesOn(decision)) return { status, result, isReplaced: false, context };
  if (!passes(decision)) return skipped(decision);
  return {
    status,
    result: status === "failed" ? new ToolError(decision.text ?? "") : decision.result,
    isReplaced: true,
    context,
  };
}
