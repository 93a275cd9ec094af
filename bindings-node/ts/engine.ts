// The native engine behind one `Hooks` object, with the functions that it knows by number.

import { addon, type Bounds, type EngineHandle, type Fills, type Slot } from "./addon.js";
import {
  type Conclude,
  Driver,
  type Functions,
  finish,
  type Place,
  places,
  type Replacements,
  read,
  type Started,
} from "./driver.js";
import { typed, warn } from "./errors.js";
import { argsIn, type Given, resultIn, writeEvent } from "./events.js";
import type { Verdict } from "./types.js";
import { restore } from "./values/restore.js";
import { release, take, withValue } from "./values/tape.js";

const engines = new WeakMap<object, Engine>();

export function engineOf(hooks: object): Engine {
  const engine = engines.get(hooks);
  if (!engine) throw new TypeError("the first argument must be a `Hooks` object");
  return engine;
}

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
    observed: [],
  };
}

export const asItIs = <T>(value: T): T => value;

export class Engine {
  readonly handle: EngineHandle;
  readonly functions: Functions = new Map();
  bounds: Bounds;
  #lastId = 0;

  constructor(hooks: object, options: unknown) {
    engines.set(hooks, this);
    this.handle = withValue(options, addon.open);
    this.bounds = addon.limits(this.handle);
    this.warn();
  }

  warn(): void {
    warn(addon.warnings(this.handle));
  }

  /** Gives a function a number, and returns a function that removes it. */
  keep(fn: unknown, register: (id: number) => unknown): () => void {
    if (typeof fn !== "function") throw new TypeError(`a callback is a function, not ${typeof fn}`);
    const id = this.#lastId++;
    typed(() => register(id));
    this.functions.set(id, fn as (argument: never) => unknown);
    this.warn();
    return () => this.forget(id);
  }

  forget(id: number): void {
    addon.forget(this.handle, id);
    this.functions.delete(id);
  }

  serve(fn: unknown, service: string): () => void {
    return this.keep(fn, (id) => addon.addService(this.handle, id, service));
  }

  /** Gives the addon an event. */
  send<T>(given: Given, use: (event: Uint8Array) => T): T {
    const tape = take(this.bounds);
    writeEvent(tape, given);
    if (tape.isCut && this.#hasNewBounds()) return this.send(given, use);
    const result = typed(() => use(tape.bytes));
    release(tape);
    return result;
  }

  /** Starts an operation of the host layer. */
  drive<V, T>(start: (slot: Slot) => Fills<V>, conclude: Conclude<V, T>): Started<T> {
    const place = places.take();
    const first = typed(() => start(place.slot));
    return this.#started(place, first, conclude);
  }

  start(given: Given): Started<Verdict> {
    const place = places.take();
    const first = this.send(given, (event) => addon.start(place.slot, this.handle, event));
    return this.#started(place, first, (verdict, replaced) =>
      verdict ? this.restored(verdict, given, replaced) : blankVerdict(argsIn(given)),
    );
  }

  #started<V, T>(place: Place, step: Fills<V>, conclude: Conclude<V, T>): Started<T> {
    const first = read(step);
    if (first.step !== "done") {
      return new Driver(place, first, this.functions, this.bounds, conclude as Conclude<unknown, T>);
    }
    places.give(place);
    warn(first.warnings);
    return conclude(first.value as V);
  }

  /** Performs an operation whose outcome needs no conversion. */
  async perform<T>(start: (slot: Slot) => Fills<T>, signal: AbortSignal | undefined): Promise<T> {
    signal?.throwIfAborted();
    return finish(this.drive(start, asItIs), signal);
  }

  /** An edit to the policy may have raised them. */
  #hasNewBounds(): boolean {
    const earlier = this.bounds;
    this.bounds = addon.limits(this.handle);
    return this.bounds.some((bound, at) => bound !== earlier[at]);
  }

  /** A verdict or a decision, with the host's own values in its arguments and its result. */
  restored<T extends { args: unknown; result: unknown; verdict?: Verdict }>(
    it: T,
    given: Given,
    replaced?: Replacements,
  ): T {
    const { args = [], result = [] } = replaced ?? {};
    it.args = it.args === null ? argsIn(given) : restore("args", it.args, argsIn(given), args, this.bounds);
    if (it.result !== null) it.result = restore("result", it.result, resultIn(given), result, this.bounds);
    if (it.verdict) it.verdict.args ??= it.args;
    return it;
  }
}
