// One call of an agent's tool.

import { addon, type Deciding, type Slot } from "../addon.js";
import type { Given } from "../events.js";
import { surroundings } from "../session.js";
import type { Args, Fields, Ticket } from "../types.js";
import { describeFully } from "../values/read.js";
import { asSent, keepHidden } from "../values/sent.js";
import { withValue } from "../values/tape.js";
import { type Decision, goesOn, type Outcome, reviewed } from "./decision.js";
import type { Host } from "./host.js";
import { type Parser, validated } from "./schema.js";

/** What a person has said of a paused call in the framework's own way. */
export interface PersonAnswer {
  approves?: boolean | undefined;
  reason?: string | undefined;
  args?: Args | undefined;
  result?: unknown;
  tool?: string | undefined;
  /** The answer may be to a pause of the framework's own, for which there is no ticket. */
  may_be_own?: boolean;
}

export function eventAfter(status: "succeeded" | "failed", result: unknown): Given {
  if (status === "succeeded") return { name: "PostToolUse", fields: { result } };
  return { name: "PostToolUseFailure", fields: { error: describeFully(result) } };
}

export class ToolCall {
  readonly #native = addon.ToolCall.empty();
  #decision: Promise<Decision> | undefined;

  constructor(
    readonly host: Host,
    readonly toolName: string,
    readonly args: unknown,
    readonly fields: Fields,
    canPause: boolean,
  ) {
    host.engine.send({ toolName, args, fields }, (event) => this.#native.open(host.native, event, canPause));
  }

  #deciding(start: (slot: Slot) => Deciding): Promise<Decision> {
    this.#decision = this.host.decide(start, { args: this.args, fields: this.fields });
    return this.#decision;
  }

  decide(): Promise<Decision> {
    return this.#decision ?? this.#deciding((slot) => this.#native.decide(slot));
  }

  /** Takes the call as allowed: it was decided before it paused midway. */
  admit(): void {
    this.#native.admit();
  }

  resume(answer: PersonAnswer): Promise<Decision> {
    return this.#deciding((slot) => withValue(answer, (tape) => this.#native.resume(slot, tape)));
  }

  /** The decision on the arguments as the tool's schema makes a rewrite. It throws if they do not fit the schema. */
  async confirm(parse: Parser): Promise<Decision> {
    const decision = await this.decide();
    if (!goesOn(decision) || decision.args === this.args) return decision;
    return this.recheck(await validated(parse, this.args, decision.args));
  }

  /** The decision on the arguments that will really run, in place of those that a hook or a person wrote. */
  async recheck(args: unknown): Promise<Decision> {
    return { ...(await this.#deciding((slot) => withValue(args, (tape) => this.#native.confirm(slot, tape)))), args };
  }

  /** Whether the framework is to pause. `wouldAsk` says whether it would of its own accord, for the final arguments. */
  async pauses(wouldAsk: (args: Args) => unknown): Promise<boolean> {
    const { ruling, args } = await this.decide();
    return this.#native.pauses(ruling === "go" && Boolean(await wouldAsk(args as Args)));
  }

  ticket(): Promise<Ticket | null> {
    return this.host.engine.perform((slot) => this.#native.ticket(slot), this.fields.signal);
  }

  /** The tool has paused of its own accord, and will be called again. */
  renew(): Promise<null> {
    return this.host.engine.perform((slot) => this.#native.renew(slot), this.fields.signal);
  }

  /** Runs the tool's code in the call's session. */
  enter<T>(work: () => T): T {
    const { sessionId, user, toolUseId = this.toolName } = this.fields;
    return surroundings.run({ sessionId, user, callId: toolUseId }, work);
  }

  async finish(status: "succeeded" | "failed", result: unknown): Promise<Outcome> {
    const { host } = this;
    const mayDiffer = status === "succeeded" && typeof result === "object";
    const sent = mayDiffer && host.hooks.hears("PostToolUse") ? asSent(result) : result;
    const event = eventAfter(status, sent);
    const start = (slot: Slot) => host.engine.send(event, (tape) => this.#native.finish(slot, tape));
    const decision = await host.decide(start, {
      args: this.args,
      fields: { ...event.fields, signal: this.fields.signal },
    });
    const outcome = reviewed(status, result, decision);
    return outcome.isReplaced && outcome.status === "succeeded"
      ? { ...outcome, result: keepHidden(sent, outcome.result) }
      : outcome;
  }
}
