// Performs a run's steps. It never looks at a decision.

import { addon, type Bounds, type Next, parse, type Slot } from "./addon.js";
import { throwTyped, warn } from "./errors.js";
import { camel, type Parts, readEvent } from "./events.js";
import { Pool } from "./pool.js";
import type { HookEvent, Verdict } from "./types.js";
import { describe, type Fields, isThenable, readsAs } from "./values/read.js";
import { withValues } from "./values/tape.js";
import { Alarm } from "./waiting.js";

type Done = { step: "done"; value: unknown; warnings: string[] };
type FunctionStep = { id: number; timeout: number | null } & (
  | { step: "callback"; event: Parts | null }
  | { step: "request"; request: unknown }
  | { step: "observe"; event: Parts; verdict: Verdict }
);
/** A step, as `run.rs` writes it. */
export type Message = Done | { step: "work" } | FunctionStep;

/** A promise that the run waits for: that of a function's call, or else of blocking work. */
type Waiting = { step: "wait"; promise: PromiseLike<unknown>; call: FunctionStep | undefined };

/** What callbacks have put in place of the arguments and of the result, in order. */
export type Replacements = { args: unknown[]; result: unknown[] };
/** Makes an outcome from the addon's. */
export type Conclude<V, T> = (value: V, replaced?: Replacements) => T;
export type Functions = Map<number, (argument: never) => unknown>;

/** A slot, and its `passer` once a callback has needed one. */
export type Place = { slot: Slot; passed: ReturnType<typeof addon.passer> | undefined };

export const places: Pool<Place> = new Pool(() => ({ slot: addon.newSlot(), passed: undefined }));

const NOTHING: Done = { step: "done", value: null, warnings: [] };

export const read = (next: Next): Message => (next === null ? NOTHING : parse(next));

/** A copy of a JSON value, which shares its strings. */
function copy(json: unknown): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map(copy);
  const fields: Fields = { ...json };
  for (const key in fields) if (typeof fields[key] === "object") fields[key] = copy(fields[key]);
  return fields;
}

/** The event that callbacks are given, with what it held at first, so that changes in place can be found. */
class ShownEvent {
  readonly event: HookEvent;
  readonly #args: unknown;
  readonly #result: unknown;
  /** The result is also a field under its wire name, such as `toolResponse`. */
  readonly #resultField: string;

  constructor(parts: Parts) {
    this.event = readEvent(parts);
    this.#args = copy(this.event.args);
    this.#result = copy(this.event.result);
    this.#resultField = parts[6];
  }

  editedArgs(): unknown {
    return readsAs(this.event.args, this.#args) ? undefined : this.event.args;
  }

  editedResult(): unknown {
    const { result } = this.event;
    if (this.#result === undefined) return result;
    if (!readsAs(result, this.#result)) return result ?? null;
    const other = this.event[camel(this.#resultField)];
    return other === result || readsAs(other, this.#result) ? undefined : (other ?? null);
  }
}

/** A run that has steps to take, and ends in a `T`. */
export class Driver<T> {
  #shown: ShownEvent | undefined;
  readonly #replacements: Replacements = { args: [], result: [] };

  constructor(
    private readonly place: Place,
    private readonly first: Message,
    private readonly functions: Functions,
    private readonly bounds: Bounds,
    private readonly conclude: Conclude<unknown, T>,
  ) {}

  #argumentOf(call: FunctionStep): unknown {
    if (call.step === "callback") {
      if (call.event) this.#shown = new ShownEvent(call.event);
      return this.#shown?.event;
    }
    this.#shown = undefined;
    if (call.step === "request") return call.request;
    return Object.defineProperty(call.verdict, "event", { value: readEvent(call.event) });
  }

  /** Calls a function of the user's. It gives the next step, or the function's promise if that must be waited for. */
  #call(call: FunctionStep): Message | Waiting {
    let value: unknown;
    try {
      value = this.functions.get(call.id)?.(this.#argumentOf(call) as never);
      if (isThenable(value)) return { step: "wait", promise: value, call };
    } catch (error) {
      return this.#failed(describe(error));
    }
    return this.#returned(call, value);
  }

  /** Without a message, the function has run out of time. */
  #failed(message: string | null): Message {
    return read(addon.failedWith(this.place.slot, message));
  }

  #returned({ timeout }: FunctionStep, value: unknown): Message {
    let args: unknown;
    let result: unknown;
    try {
      args = this.#shown?.editedArgs();
      result = this.#shown?.editedResult();
      const answer = value as Fields | undefined;
      const newArgs = answer?.args ?? args;
      const newResult = answer?.result ?? result;
      if (newArgs !== undefined) this.#replacements.args.push(newArgs);
      if (newResult !== undefined) this.#replacements.result.push(newResult);
    } catch (error) {
      return this.#failed(describe(error));
    }
    if (value === undefined && args === undefined && result === undefined) {
      this.place.passed ??= addon.passer(this.place.slot);
      const next = this.place.passed(timeout ?? Infinity);
      return typeof next === "number" ? { step: "callback", id: next, timeout, event: null } : read(next);
    }
    const reply = (tape: Uint8Array) => addon.returned(this.place.slot, tape, args !== undefined, result !== undefined);
    return read(withValues([value, args, result], reply, this.bounds));
  }

  #step(): Message {
    return read(addon.step(this.place.slot));
  }

  /** A run that is over has left its slot by itself. */
  #end(reached: Message | Waiting): void {
    if (reached.step !== "done") addon.end(this.place.slot);
    places.give(this.place);
  }

  #done({ value, warnings }: Done): T {
    warn(warnings);
    return this.conclude(value, this.#replacements);
  }

  /** With `leavesAsync`, for callbacks whose answers count for nothing, an async one is left to finish by itself. */
  finishSync(leavesAsync: boolean): T {
    let next: Message | Waiting = this.first;
    try {
      for (;;) {
        if (next.step === "done") return this.#done(next);
        if (next.step === "work") {
          addon.workSync(this.place.slot);
          next = this.#step();
        } else if (next.step !== "wait") next = this.#call(next);
        else if (leavesAsync && next.call) {
          next.promise.then(undefined, (error) => warn([`a callback has failed: ${describe(error)}`]));
          next = this.#returned(next.call, undefined);
        } else {
          next.promise.then(undefined, () => {});
          throw new TypeError("a callback is async, so use `await hooks.check(...)` or `emit`");
        }
      }
    } catch (error) {
      return throwTyped(error);
    } finally {
      this.#end(next);
    }
  }

  /** It gives a promise only if something has to be waited for. `isLate` says that the last wait was cut short. */
  finish(signal: AbortSignal | undefined, isLate = false): T | Promise<T> {
    let reached: Message | Waiting = this.first;
    try {
      signal?.throwIfAborted();
      reached = this.#proceed(isLate ? this.#failed(null) : reached);
      return reached.step === "done" ? this.#done(reached) : this.#waitOut(reached, signal);
    } catch (error) {
      return throwTyped(error);
    } finally {
      if (reached.step !== "wait") this.#end(reached);
    }
  }

  /** Takes steps until the run is over, or something has to be waited for. */
  #proceed(first: Message): Done | Waiting {
    for (let next: Message | Waiting = first; ; next = this.#call(next)) {
      if (next.step === "done" || next.step === "wait") return next;
      if (next.step === "work") return { step: "wait", promise: addon.work(this.place.slot), call: undefined };
    }
  }

  /** A race for each promise would cost more than most callbacks do. So if the alarm rings, the run goes on from there. */
  #waitOut(first: Waiting, signal: AbortSignal | undefined): Promise<T> {
    return new Promise((resolve, reject) => {
      const goOn = async () => this.finish(signal, true);
      const alarm = new Alarm(signal, () => resolve(goOn()));
      this.#awaitEach(first, alarm, signal, resolve).catch(reject);
    });
  }

  async #awaitEach(first: Waiting, alarm: Alarm, signal: AbortSignal | undefined, give: (outcome: T) => void) {
    let reached: Done | Waiting = first;
    try {
      while (reached.step === "wait") {
        const { promise, call }: Waiting = reached;
        let value: unknown;
        let hasFailed = false;
        alarm.set(call?.timeout ?? null);
        try {
          value = await promise;
        } catch (error) {
          [value, hasFailed] = [error, true];
        }
        if (alarm.hasRung) return;
        alarm.clear();
        signal?.throwIfAborted();
        if (hasFailed && !call) throw value;
        if (!call) reached = this.#proceed(this.#step());
        else reached = this.#proceed(hasFailed ? this.#failed(describe(value)) : this.#returned(call, value));
      }
      give(this.#done(reached));
    } catch (error) {
      throwTyped(error);
    } finally {
      if (!alarm.hasRung) this.#end(reached);
    }
  }
}

/** An outcome, or a run that is still to be driven to it. */
export type Started<T> = T | Driver<T>;

export function finishSync<T>(started: Started<T>, { leavesAsync = false }: { leavesAsync?: boolean } = {}): T {
  return started instanceof Driver ? started.finishSync(leavesAsync) : started;
}

export function finish<T>(started: Started<T>, signal: AbortSignal | undefined): T | Promise<T> {
  return started instanceof Driver ? started.finish(signal) : started;
}
