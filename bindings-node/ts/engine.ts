// The native engine behind one `Hooks` object, with the functions that it knows by number.

import { addon, type Bounds, type EngineHandle, parse } from "./addon.js";
import { type Done, Driver, type Functions, type Replacements, type Started } from "./driver.js";
import { typed, warn } from "./errors.js";
import { argsIn, type Given, resultIn, writeEvent } from "./events.js";
import type { Verdict } from "./types.js";
import { restore } from "./values/restore.js";
import { release, take, withValues } from "./values/tape.js";

/** Set among an event's fields by a host that takes nothing but JSON from a hook. */
export const FOR_AGENT: unique symbol = Symbol("for an agent");

/** The verdict on an event about which no hook has anything to say. */
export function blankVerdict(args: unknown): Verdict {
  return {
    action: "allow",
    allowed: true,
    reason: null,
    hooks: [],
    args,
    result: null,
    context: [],
    approved: false,
    ticket: null,
    failures: [],
    matches: [],
    directives: {},
  };
}

export class Engine {
  readonly handle: EngineHandle;
  readonly functions: Functions = new Map();
  bounds: Bounds;

  constructor(options: unknown) {
    this.handle = typed(() => withValues([options], addon.open));
    this.bounds = addon.limits(this.handle);
    this.warn();
  }

  warn(): void {
    warn(addon.warnings(this.handle));
  }

  start(given: Given): Started<Verdict> {
    const tape = take(this.bounds);
    writeEvent(tape, given);
    if (tape.isCut && this.#hasNewBounds()) return this.start(given);
    const started = typed(() => addon.start(this.handle, tape.buffer));
    release(tape);
    if (started === null) return blankVerdict(argsIn(given));
    if (typeof started === "string") return this.#verdictOf(given, parse(started) as Done);
    return new Driver(started, this.functions, this.bounds, (done, replaced) => this.#verdictOf(given, done, replaced));
  }

  /** An edit to the policy may have raised them. */
  #hasNewBounds(): boolean {
    const earlier = this.bounds;
    this.bounds = addon.limits(this.handle);
    return this.bounds.some((bound, at) => bound !== earlier[at]);
  }

  #verdictOf(given: Given, { verdict, warnings }: Done, replacements?: Replacements): Verdict {
    warn(warnings);
    const { args = [], result = [] } = (given.fields && FOR_AGENT in given.fields ? undefined : replacements) ?? {};
    verdict.args =
      verdict.args === null ? argsIn(given) : restore("args", verdict.args, argsIn(given), args, this.bounds);
    if (verdict.result !== null)
      verdict.result = restore("result", verdict.result, resultIn(given), result, this.bounds);
    return verdict;
  }
}
