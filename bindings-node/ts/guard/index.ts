// `hooks.guard`: a function that runs only as the policy says.

import { Driver, finish, finishSync, type Started } from "../driver.js";
import type { Engine } from "../engine.js";
import { HooklineError, warn } from "../errors.js";
import type { Hooks } from "../hooks.js";
import { eventAfter, isError, type Outcome, reviewed, skipped, withContext } from "../host/call.js";
import type { Fields, GuardOptions, Verdict } from "../types.js";
import { isThenable, kindOf, type Fields as Values } from "../values/read.js";
import { readingOf } from "../values/tape.js";
import { Parameters, type Reading } from "./parameters.js";
import { replayAsync, replaySync, streamed } from "./streams.js";

type AnyFunction = (this: unknown, ...values: unknown[]) => unknown;

/** How often a call is decided before arguments that keep changing are given up on. */
const ATTEMPTS = 3;

/** A wrapper's own source does not name its parameters, so a second wrapper finds them here. */
const parametersOf = new WeakMap<object, Parameters>();

interface Tool {
  hooks: Hooks;
  engine: Engine;
  name: string;
  fn: AnyFunction;
  parameters: Parameters;
  onContext: GuardOptions["onContext"];
}

/** One call of a guarded function. Its methods give what the caller is to get, or throw it. */
class GuardedCall {
  constructor(
    private readonly tool: Tool,
    private readonly self: unknown,
    private readonly values: unknown[],
    private readonly fields: Fields,
  ) {}

  #decide({ args }: Reading): Started<Verdict> {
    return this.tool.engine.start({ toolName: this.tool.name, args, fields: this.fields });
  }

  #invoke(reading: Reading, { args }: Verdict): unknown {
    return this.tool.fn.apply(this.self, args === reading.args ? this.values : reading.rewritten(args as Values));
  }

  /** It gives a promise only if the function returns one. */
  runSync(): unknown {
    const reading = this.tool.parameters.read(this.values);
    const verdict = finishSync(this.#decide(reading));
    return verdict.allowed
      ? this.#finishSync(verdict, () => this.#invoke(reading, verdict))
      : this.#follow(skipped(verdict));
  }

  /**
   * Other code runs during any `await`, and may change the arguments. So none comes between the last look at them and
   * the function's start.
   */
  async run(): Promise<unknown> {
    const { parameters, engine, name } = this.tool;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      this.fields.signal?.throwIfAborted();
      const reading = parameters.read(this.values);
      let verdict = this.#decide(reading);
      if (verdict instanceof Driver) {
        const { bounds } = engine;
        const checked = readingOf(reading.args, bounds);
        verdict = await verdict.finish(this.fields.signal);
        if (verdict.allowed && readingOf(parameters.read(this.values).args, bounds) !== checked) continue;
      }
      const final = verdict;
      return final.allowed ? this.#finish(final, () => this.#invoke(reading, final)) : this.#follow(skipped(final));
    }
    throw new HooklineError(
      `\`${name}\` was not run: its arguments kept changing after hooks saw them. Pass it a copy`,
    );
  }

  #finishSync(verdict: Verdict, work: () => unknown): unknown {
    let result: unknown;
    try {
      result = work();
    } catch (error) {
      return this.#follow(reviewed(verdict, "failed", error, finishSync(this.#report(verdict, "failed", error))));
    }
    if (isThenable(result)) return this.#finish(verdict, () => result);
    return (
      this.#replayed(verdict, result) ??
      this.#follow(reviewed(verdict, "succeeded", result, finishSync(this.#report(verdict, "succeeded", result))))
    );
  }

  async #finish(verdict: Verdict, work: () => unknown): Promise<unknown> {
    let status: "succeeded" | "failed" = "succeeded";
    let result: unknown;
    try {
      result = await work();
    } catch (error) {
      [status, result] = ["failed", error];
    }
    const replayed = status === "succeeded" && this.#replayed(verdict, result);
    if (replayed) return replayed;
    this.fields.signal?.throwIfAborted();
    const after = await finish(this.#report(verdict, status, result), this.fields.signal);
    return this.#follow(reviewed(verdict, status, result, after));
  }

  /** Stands in for an iterator or a stream that a hook is to read. It reports on the call when it is first read. */
  #replayed(verdict: Verdict, result: unknown): unknown {
    const stream = streamed(result);
    const { hooks } = this.tool;
    if (!stream || !(hooks.hears("PostToolUse") || hooks.hears("PostToolUseFailure"))) return undefined;
    return stream.replay(() => this.#finishSync(verdict, stream.read));
  }

  #report(verdict: Verdict, status: "succeeded" | "failed", result: unknown): Started<Verdict> {
    const [name, fields] = eventAfter(this.tool.name, verdict.args, this.fields, status, result);
    return this.tool.engine.start({ name, fields });
  }

  #follow(outcome: Outcome): unknown {
    const { result, context } = outcome;
    const { onContext, name } = this.tool;
    if (context.length > 0) {
      if (onContext) onContext(context);
      else if (typeof result === "string" && !isError(outcome)) return withContext(result, context);
      else warn([`\`${name}\` returned no text to add a hook's context to; pass \`onContext\` to \`guard\``]);
    }
    if (isError(outcome)) throw result;
    return result;
  }
}

function nameOf(hooks: Hooks, fn: AnyFunction): string {
  const name = fn.name.replace(/^(bound )+/, "");
  const byName = name ? undefined : hooks.list().find((hook) => hook.scope !== "builtin" && hook.config?.match?.tool);
  if (byName) warn([`\`${byName.id}\` matches by tool name, and this function has none: use hooks.guard(name, fn)`]);
  return name || "anonymous";
}

export function guard(hooks: Hooks, engine: Engine, fn: AnyFunction, options: GuardOptions = {}): AnyFunction {
  if (typeof fn !== "function") throw new TypeError(`guard takes a function, not ${typeof fn}`);
  const { name = nameOf(hooks, fn), params, defaults, onContext, ...given } = options;
  const parameters = (params ? undefined : parametersOf.get(fn)) ?? new Parameters(fn, params, name);
  const tool = { hooks, engine, name, fn, parameters, onContext };

  function callOf(self: unknown, values: unknown[]): GuardedCall {
    const fields: Fields = {};
    for (const [key, it] of Object.entries(given)) fields[key] = typeof it === "function" ? it(...values) : it;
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
