// `hooks.guard`: a function that runs only as the policy says.

import { types } from "node:util";
import { addon, type Deciding, type Slot } from "../addon.js";
import { finish, finishSync, type Started } from "../driver.js";
import { HooklineError, type Refusal, warn } from "../errors.js";
import type { Given } from "../events.js";
import type { Hooks } from "../hooks.js";
import { eventAfter } from "../host/call.js";
import { type Decision, goesOn, isError, type Outcome, reviewed, skipped } from "../host/decision.js";
import { Host, TOOL_EVENTS } from "../host/host.js";
import { withContext } from "../host/text.js";
import { optionValue } from "../host/turn.js";
import { Pool } from "../pool.js";
import type { Fields, GuardOptions } from "../types.js";
import { isThenable, kindOf, type Fields as Values } from "../values/read.js";
import { readingOf, withValue } from "../values/tape.js";
import { Parameters, type Reading } from "./parameters.js";
import { replayAsync, replaySync, streamed } from "./streams.js";

type AnyFunction = (this: unknown, ...values: unknown[]) => unknown;

/** How often a call is decided before arguments that keep changing are given up on. */
const ATTEMPTS = 3;

/** A wrapper's own source does not name its parameters, so a second wrapper finds them here. */
const parametersOf = new WeakMap<object, Parameters>();

const calls = new Pool(() => addon.ToolCall.empty());

interface Tool {
  host: Host;
  name: string;
  fn: AnyFunction;
  parameters: Parameters;
  onContext: GuardOptions["onContext"];
  returnsRefusals: boolean;
}

/** One call of a guarded function. Its methods give what the caller is to get, or throw it. */
class GuardedCall {
  readonly #native = calls.take();
  #reading!: Reading;

  constructor(
    private readonly tool: Tool,
    private readonly self: unknown,
    private readonly values: unknown[],
    private readonly fields: Fields,
  ) {}

  #drive(start: (slot: Slot) => Deciding, { fields }: Given = {}): Started<Decision> {
    const { host } = this.tool;
    const given = { args: this.#reading.args, fields };
    return host.engine.drive(start, (decision, replaced) => host.decision(decision, given, replaced));
  }

  #decide(): Started<Decision> {
    const { host, name: toolName, parameters } = this.tool;
    this.#reading = parameters.read(this.values);
    const { args, unknown } = this.#reading;
    const fields = unknown.length > 0 ? { ...this.fields, unknownArgs: unknown } : this.fields;
    host.engine.send({ toolName, args, fields }, (event) => this.#native.open(host.native, event, false));
    return this.#drive((slot) => this.#native.decide(slot));
  }

  /** The values to call the function with. */
  #valuesFor({ args }: Decision): unknown[] {
    return args === this.#reading.args ? this.values : this.#reading.rewritten(args as Values);
  }

  /** A rewrite that leaves an argument out brings back its default, which the rules must see. */
  #confirm(decision: Decision): Started<Decision> {
    if (!goesOn(decision) || decision.args === this.#reading.args) return decision;
    const { args } = this.tool.parameters.read(this.#valuesFor(decision));
    const { engine } = this.tool.host;
    const start = (slot: Slot) => withValue(args, (tape) => this.#native.confirm(slot, tape));
    return engine.drive(start, (confirmed) =>
      !confirmed || goesOn(confirmed) ? decision : engine.restored(confirmed, { args }),
    );
  }

  /** It gives a promise only if the function returns one. */
  runSync(): unknown {
    const decision = finishSync(this.#confirm(finishSync(this.#decide())));
    if (!goesOn(decision)) return this.#follow(skipped(decision));
    return this.#finishSync(() => this.tool.fn.apply(this.self, this.#valuesFor(decision)));
  }

  /**
   * Other code runs during any `await`, and may change the arguments. So none comes between the last look at them and
   * the function's start.
   */
  async run(): Promise<unknown> {
    const { parameters, host, name, fn } = this.tool;
    const { signal } = this.fields;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const look = () => readingOf(parameters.read(this.values).args, host.engine.bounds);
      signal?.throwIfAborted();
      const deciding = finish(this.#decide(), signal);
      const isWaiting = deciding instanceof Promise;
      const checked = isWaiting ? look() : undefined;
      const first = isWaiting ? await deciding : deciding;
      const confirming = finish(this.#confirm(first), signal);
      const decision = confirming instanceof Promise ? await confirming : confirming;
      if (!goesOn(decision)) return this.#follow(skipped(decision));
      if (isWaiting && look() !== checked) continue;
      return this.#finish(() => fn.apply(this.self, this.#valuesFor(decision)));
    }
    throw new HooklineError(
      `\`${name}\` was not run: its arguments kept changing after hooks saw them. Pass it a copy`,
    );
  }

  #finishSync(work: () => unknown): unknown {
    let result: unknown;
    try {
      result = work();
    } catch (error) {
      return this.#follow(ended("failed", error, finishSync(this.#report("failed", error))));
    }
    if (isThenable(result)) return this.#finish(() => result);
    return (
      this.#replayed(result) ?? this.#follow(ended("succeeded", result, finishSync(this.#report("succeeded", result))))
    );
  }

  async #finish(work: () => unknown): Promise<unknown> {
    let status: "succeeded" | "failed" = "succeeded";
    let result: unknown;
    try {
      result = await work();
    } catch (error) {
      [status, result] = ["failed", error];
    }
    const replayed = status === "succeeded" && this.#replayed(result);
    if (replayed) return replayed;
    const { signal } = this.fields;
    signal?.throwIfAborted();
    return this.#follow(ended(status, result, await finish(this.#report(status, result), signal)));
  }

  /** Stands in for an iterator or a stream that a hook is to read. It reports on the call when it is first read. */
  #replayed(result: unknown): unknown {
    const [stream, { host, name }] = [streamed(result), this.tool];
    // A generator's code is yet to run, so only reading it tells whether the call succeeds.
    const isRead = stream && (types.isGeneratorObject(result) || host.native.readsResult(name));
    return isRead ? stream.replay(() => this.#finishSync(stream.read)) : undefined;
  }

  #report(status: "succeeded" | "failed", result: unknown): Started<Decision> {
    const event = eventAfter(status, result);
    return this.#drive((slot) => this.tool.host.engine.send(event, (tape) => this.#native.finish(slot, tape)), event);
  }

  /** This ends the call. */
  #follow(outcome: Outcome): unknown {
    this.#native.close();
    calls.give(this.#native);
    const { result, context } = outcome;
    const { onContext, name, returnsRefusals } = this.tool;
    if (returnsRefusals && outcome.status === "refused") {
      const { verdict, message } = result as Refusal;
      // The end of a run is always thrown, since a loop would go on after a text.
      if (verdict.directives?.continue !== false) return message;
    }
    if (context.length > 0) {
      if (onContext) onContext(context);
      else if (typeof result === "string" && !isError(outcome)) return withContext(result, context);
      else warn([`\`${name}\` returned no text to add a hook's context to; pass \`onContext\` to \`guard\``]);
    }
    if (isError(outcome)) throw result;
    return result;
  }
}

/** A guarded function has no run to end, so a hook that would end one refuses its result. */
function ended(status: "succeeded" | "failed", result: unknown, decision: Decision): Outcome {
  return decision.halt === null ? reviewed(status, result, decision) : skipped(decision);
}

function nameOf(hooks: Hooks, fn: AnyFunction): string {
  const name = fn.name.replace(/^(bound )+/, "");
  const byName = name ? undefined : hooks.list().find((hook) => hook.scope !== "builtin" && hook.config?.match?.tool);
  if (byName) warn([`\`${byName.id}\` matches by tool name, and this function has none: use hooks.guard(name, fn)`]);
  return name || "anonymous";
}

export function guard(hooks: Hooks, fn: AnyFunction, options: GuardOptions = {}): AnyFunction {
  if (typeof fn !== "function") throw new TypeError(`guard takes a function, not ${typeof fn}`);
  const { name = nameOf(hooks, fn), params, defaults, onContext, onRefusal = "throw", ...given } = options;
  if ("on_refusal" in given) throw new TypeError("in Node, `on_refusal` is `onRefusal`");
  if (onRefusal !== "throw" && onRefusal !== "return") throw new TypeError('onRefusal is "throw" or "return"');
  const parameters = (params ? undefined : parametersOf.get(fn)) ?? new Parameters(fn, params, name);
  const host = Host.of(hooks, { name: "a guarded function", events: TOOL_EVENTS, is_guard: true });
  const tool = { host, name, fn, parameters, onContext, returnsRefusals: onRefusal === "return" };

  function callOf(self: unknown, values: unknown[]): GuardedCall {
    const fields: Fields = {};
    for (const [key, it] of Object.entries(given)) fields[key] = optionValue(it, ...values);
    return new GuardedCall(tool, self, defaults ? parameters.completed(values, defaults) : values, fields);
  }

  // The wrapper is of the function's own kind, since frameworks look at that to decide how to call it.
  const wrappers = {
    Function(...values) {
      return callOf(this, values).runSync();
    },
    async AsyncFunction(...values) {
      return callOf(this, values).run();
    },
    *GeneratorFunction(...values) {
      const result = callOf(this, values).runSync();
      return yield* streamed(result) ? (result as Generator) : replaySync(() => result);
    },
    async *AsyncGeneratorFunction(...values) {
      const result = await callOf(this, values).run();
      return yield* streamed(result) ? (result as AsyncGenerator) : replayAsync(() => result);
    },
  } satisfies Record<string, AnyFunction>;
  const guarded: AnyFunction = wrappers[kindOf(fn) as keyof typeof wrappers] ?? wrappers.Function;
  parametersOf.set(guarded, parameters);
  return Object.defineProperties(guarded, { name: { value: name }, length: { value: fn.length } });
}
