import type { Diagnostic, Verdict } from "./types.js";

/** The base of hookline's errors. */
export class HooklineError extends Error {
  override name: string = this.constructor.name;
}

/** A policy, a rule or a callback's options cannot be loaded, or an adapter cannot enforce a guard. */
export class PolicyError extends HooklineError {
  constructor(
    message: string,
    readonly diagnostics: Diagnostic[] = [],
  ) {
    super(message);
  }
}

/** The store cannot be opened, read or written. */
export class StoreError extends HooklineError {}

/** The ticket is unknown, or already resolved. */
export class TicketError extends HooklineError {}

/** A verdict that does not let the host go on. */
export class Refusal extends HooklineError {
  constructor(
    readonly verdict: Verdict,
    message: string = verdict.reason ?? "Denied.",
  ) {
    super(message);
    // Loggers print an error's fields, and the verdict holds the call's arguments.
    Object.defineProperty(this, "verdict", { enumerable: false });
  }

  /** Some frameworks send the model an error's JSON, which would otherwise lack the reason. */
  toJSON(): object {
    return { ...this, message: this.message };
  }
}

/** The policy refused a call or a prompt, or withheld a result. */
export class Denied extends Refusal {}

/** The call waits for a person. Make it again once the ticket is approved. */
export class ApprovalRequired extends Refusal {
  readonly ticket: string;

  constructor(verdict: Verdict, message?: string) {
    super(verdict, message);
    this.ticket = verdict.ticket ?? "";
  }
}

/** A tool failed, and a hook changed what is said about it. The original is left out: it may hold what was masked. */
export class ToolError extends HooklineError {}

/** Throws an error of the addon's as the class that it stands for. */
export function throwTyped(error: unknown): never {
  const text = String((error as Error | undefined)?.message);
  if (!text.startsWith('{"kind":')) throw error;
  const { kind, message, diagnostics } = JSON.parse(text);
  if (kind === "policy") throw new PolicyError(message, diagnostics);
  throw new (kind === "store" ? StoreError : kind === "ticket" ? TicketError : TypeError)(message);
}

/** Calls the addon, whose errors are then of hookline's classes. */
export function typed<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    return throwTyped(error);
  }
}

/** A misspelt option would otherwise be dropped, and change what a call means. */
export function refuseUnknown<O extends object>(options: O, known: readonly string[]): O {
  for (const name in options) {
    if (!known.includes(name)) throw new TypeError(`unknown option \`${name}\`; use ${known.join(", ")}`);
  }
  return options;
}

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) process.emitWarning(warning, "HooklineWarning");
}
