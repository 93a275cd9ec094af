// The life of one tool call: decide once, run, report how it went, and gather what the model is to be told.
// Every adapter goes through here. `guard` has no framework to pause for, and shares only the outcomes.

import { isDeepStrictEqual } from "node:util";
import { blankVerdict } from "../engine.js";
import { HooklineError, refusal, TicketError, ToolError } from "../errors.js";
import type { Hooks } from "../hooks.js";
import type { Args, EventFields, EventName, Fields, Ticket, Verdict } from "../types.js";
import { describe, describeFully } from "../values/read.js";
import { asSent, keepHidden } from "../values/sent.js";

type Admission = Pick<Verdict, "args" | "context">;
type Status = "succeeded" | "failed";
export interface Outcome {
  status: Status | "synthesized" | "denied" | "held";
  verdict: Verdict;
  result: unknown;
  context: string[];
}
export interface Reply {
  approves: boolean;
  by?: string;
  reason?: string;
  args?: Args;
  result?: unknown;
}

const STALE = {
  approves: false,
  by: "hookline",
  reason: "no ticket waits for this approval. It is used up, is for other arguments, or was lost with the store.",
};
const RENEWED = { approves: true, by: "hookline", reason: "The call was approved, and then paused midway." };

export class ToolCall {
  #decision: Promise<Verdict> | undefined;
  /** Whether anyone could resume the run, if it paused for this call. */
  canPause = true;

  constructor(
    readonly hooks: Hooks,
    readonly toolName: string,
    readonly args: unknown,
    readonly fields: Fields,
  ) {}

  /** The verdict. However often a framework asks, hooks run once. */
  decide(): Promise<Verdict> {
    this.#decision ??= this.hooks.check(this.toolName, this.args, this.fields);
    return this.#decision;
  }

  /** Takes the call as allowed, with no hook run: it was decided before it paused midway. */
  admitted(): void {
    this.#decision = Promise.resolve(blankVerdict(this.args));
  }

  /** The latest ticket that this call was given. */
  ticket(): Ticket | null {
    const { toolUseId, sessionId } = this.fields;
    return toolUseId ? this.hooks.ticketFor(toolUseId, { sessionId }) : null;
  }

  /** The ticket that holds this call, if the framework has paused it and nobody has answered. */
  waiting(): Ticket | undefined {
    const held = this.ticket();
    return held?.state === "pending" ? held : undefined;
  }

  /**
   * Records what a person said in the framework's own way. Only the first answer to a ticket counts.
   */
  answer({ approves, ...resolution }: Reply, ticket: string | undefined = this.waiting()?.ticket): void {
    if (ticket === undefined) return;
    this.#decision = undefined;
    try {
      if (approves) this.hooks.approve(ticket, resolution);
      else this.hooks.reject(ticket, resolution);
    } catch (error) {
      if (!(error instanceof TicketError)) throw error;
    }
  }

  /**
   * Refuses a call that is held although the framework has an approval for it. Such an approval has been replayed or
   * moved to other arguments, and a ticket left waiting would take it the next time.
   */
  async refuseStale(): Promise<Verdict> {
    const { ticket } = await this.decide();
    if (ticket !== null) this.answer(STALE, ticket);
    return this.decide();
  }

  /** The verdict on a call that a person has approved in the framework's own way. */
  resume(): Promise<Verdict> {
    this.answer({ approves: true });
    return this.refuseStale();
  }

  /**
   * Whether the framework is to pause for a person.
   */
  async pauses(hostAsks: (args: Args) => unknown): Promise<boolean> {
    const { allowed, approved, args, ticket } = await this.decide();
    return allowed ? !approved && Boolean(await hostAsks(args)) : ticket !== null && this.canPause;
  }

  /** The tool has paused of its own accord and will be called again, so an approval that it has spent is renewed. */
  async interrupted(): Promise<void> {
    if (this.ticket()?.state !== "spent") return;
    const { action, args } = await this.decide();
    const { ticket } = await this.hooks.check(this.toolName, this.args, this.fields);
    if (ticket !== null) this.answer({ ...RENEWED, args: action === "modify" ? args : undefined }, ticket);
  }

  async run(tool: (args: Args) => unknown): Promise<Outcome> {
    const verdict = await this.decide();
    return verdict.allowed ? this.finish(verdict, () => tool(verdict.args)) : skipped(verdict);
  }

  /**
   * Waits for a tool that `verdict` has allowed, and reports on it.
   */
  async finish(verdict: Verdict, tool: () => unknown): Promise<Outcome> {
    let result: unknown;
    try {
      result = await tool();
    } catch (error) {
      return this.report(verdict, "failed", error);
    }
    return this.report(verdict, "succeeded", result);
  }

  async report(verdict: Admission, status: Status, result: unknown): Promise<Outcome> {
    const event = eventAfter(this.toolName, verdict.args, this.fields, status, result);
    return reviewed(verdict, status, result, await this.hooks.emit(...event));
  }
}

/**
 * The event that reports how a tool has ended.
 */
export function eventAfter(
  toolName: string,
  args: unknown,
  fields: Fields,
  status: Status,
  result: unknown,
): [EventName, EventFields] {
  return status === "failed"
    ? ["PostToolUseFailure", { ...fields, toolName, args, error: describeFully(result) }]
    : ["PostToolUse", { ...fields, toolName, args, result }];
}

/** A call that a model made. Its history keeps the arguments that it gave, so it is told of a rewrite. */
export class AgentCall extends ToolCall {
  override async report({ args, context }: Admission, status: Status, result: unknown): Promise<Outcome> {
    const given = Object(this.args);
    // Only names: a hook may have put in a credential.
    const isChanged = (name: string) => !isDeepStrictEqual(given[name], args?.[name]);
    const names = args === this.args ? [] : Object.keys({ ...given, ...args }).filter(isChanged);
    const note = names.length > 0 ? [`A hook changed these arguments before the call ran: ${names.join(", ")}.`] : [];
    const sent =
      status === "succeeded" && typeof result === "object" && this.hooks.hears("PostToolUse") ? asSent(result) : result;
    const outcome = await super.report({ args, context: [...note, ...context] }, status, sent);
    if (outcome.result === sent) return { ...outcome, result };
    return outcome.status === "succeeded" ? { ...outcome, result: keepHidden(sent, outcome.result) } : outcome;
  }
}

/**
 * The outcome of a call that is not to run.
 */
export function skipped(verdict: Verdict): Outcome {
  if (verdict.action === "synthesize") return { status: "synthesized", verdict, result: verdict.result, context: [] };
  return { status: verdict.ticket === null ? "denied" : "held", verdict, result: refusal(verdict), context: [] };
}

export function reviewed(before: Admission, status: Status, result: unknown, verdict: Verdict): Outcome {
  const context = verdict.context.length > 0 ? [...before.context, ...verdict.context] : before.context;
  if (!verdict.allowed) return { status: "denied", verdict, result: refusal(verdict), context: [] };
  if (verdict.action !== "modify") return { status, verdict, result, context };
  const replaced = status === "failed" ? new ToolError(textOf(verdict.result)) : verdict.result;
  return { status, verdict, result: replaced, context };
}

/**
 * A result as a model reads it.
 */
export function textOf(result: unknown): string {
  if (result instanceof HooklineError) return result.message;
  if (result instanceof Error) return describe(result);
  return typeof result === "string" ? result : (JSON.stringify(result) ?? "");
}

export function withContext(text: string, context: string[]): string {
  return [text, ...context].filter(Boolean).join("\n\n");
}

export function isError({ status }: Outcome): boolean {
  return status !== "succeeded" && status !== "synthesized";
}
