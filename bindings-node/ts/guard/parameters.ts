// A function's parameters as a tool's arguments, and back again after a rewrite.

import { HooklineError, warn } from "../errors.js";
import { type Fields, isRecord, plain } from "../values/read.js";
import { type Binding, COMPUTED, signatureOf } from "./signature.js";

function hasFields(value: unknown): value is Fields {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** Objects after the arguments are a framework's context. Any other value may be what a rule looks for. */
function isContext(value: unknown): boolean {
  return value === undefined || hasFields(value) || typeof value === "function" || value instanceof AbortSignal;
}

/** A value with the defaults that the function will give it. The names of those that it computes go in `unknown`. */
function withDefaults(given: unknown, binding: Binding | undefined, name: string, unknown: string[]): unknown {
  if (given === undefined && binding?.default === COMPUTED) {
    unknown.push(...(binding.fields?.keys() ?? [name]));
    return undefined;
  }
  const value = given === undefined && binding?.default !== undefined ? structuredClone(binding.default) : given;
  if (!binding?.fields || !hasFields(value)) return value;
  const added = [...binding.fields].flatMap(([key, field]) => {
    const filled =
      field.default !== undefined || field.fields ? withDefaults(value[key], field, key, unknown) : undefined;
    return filled === undefined || filled === value[key] ? [] : [[key, filled]];
  });
  return added.length === 0 ? value : merged(value, Object.fromEntries(added));
}

function merged(value: Fields, more: Fields): Fields {
  const fields: Fields = {};
  const read = isRecord(value) ? value : (plain(value) as Fields);
  for (const key in read) Object.defineProperty(fields, key, { value: read[key], enumerable: true });
  return { ...fields, ...more };
}

/** One call's arguments. */
export interface Reading {
  /** What hooks see. */
  args: unknown;
  /** The arguments that were left out, and whose defaults the function computes. */
  unknown: string[];
  /** The values to call the function with, for the arguments that hooks have put in place of `args`. */
  rewritten(args: Fields): unknown[];
}

export class Parameters {
  readonly #bindings: Binding[];
  readonly #names: readonly string[];
  /** From this position on, the source does not name the parameters. It is infinite once that has been warned of. */
  #unnamedFrom = Infinity;

  /** If `givenNames` are there, even a first parameter with fields goes by its name. */
  constructor(
    fn: object,
    private readonly givenNames: readonly string[] | undefined,
    private readonly toolName: string,
  ) {
    const all = signatureOf(fn);
    this.#bindings = all.filter(({ isRest }) => !isRest);
    this.#names = givenNames ?? this.#bindings.map(({ name }, at) => name ?? `arg${at}`);
    // A bound or native function shows no parameters, and a wrapper takes a rest or reads `arguments`.
    if (!givenNames && (all.length === 0 || all.length > this.#bindings.length))
      this.#unnamedFrom = this.#bindings.length;
  }

  #name(at: number): string {
    return this.#names[at] ?? `arg${at}`;
  }

  /** `values`, with the user's `defaults` for the arguments that are left out. */
  completed(values: unknown[], defaults: Fields): unknown[] {
    const [first = {}, ...rest] = values;
    const isObject =
      this.#isOneObject(values) || (values.length === 0 && !this.givenNames && this.#bindings[0]?.fields);
    if (!isObject)
      return this.#positions(values).map((name, at) => (values[at] === undefined ? defaults[name] : values[at]));
    const missing = Object.entries(defaults).filter(([key]) => (first as Fields)[key] === undefined);
    return missing.length === 0 ? values : [merged(first as Fields, Object.fromEntries(missing)), ...rest];
  }

  #positions(values: unknown[]): string[] {
    return Array.from({ length: Math.max(values.length, this.#names.length) }, (_, at) => this.#name(at));
  }

  #isOneObject([first, ...rest]: unknown[]): boolean {
    return !this.givenNames && hasFields(first) && rest.every(isContext);
  }

  read(values: unknown[]): Reading {
    const [names, unknown] = [this.#positions(values), [] as string[]];
    const filled = names.map((name, at) => withDefaults(values[at], this.#bindings[at], name, unknown));
    const named = names.map((name, at) => [name, filled[at]] as const).filter(([, value]) => value !== undefined);
    if (this.#isOneObject([filled[0], ...values.slice(1)])) {
      // A later parameter's default is no context, and a rule may name it.
      const first = filled[0] as Fields;
      const later = Object.fromEntries(named.slice(1).filter(([name, value]) => !isContext(value) && !(name in first)));
      const rewritten = (args: Fields) => [
        Object.fromEntries(Object.entries(args).filter(([key]) => !Object.hasOwn(later, key))),
        ...names.map((name, at) => (Object.hasOwn(later, name) ? args[name] : values[at])).slice(1),
      ];
      if (Object.keys(later).length > 0) return { args: merged(first, later), unknown, rewritten };
      return { args: first, unknown, rewritten: (args) => [args, ...values.slice(1)] };
    }
    if (values.length > this.#unnamedFrom) {
      warn([
        `the source of \`${this.toolName}\` does not name its parameters, so hooks see ` +
          `\`${this.#name(this.#unnamedFrom)}\` and a rule that names one cannot match: pass \`params\` to \`guard\``,
      ]);
      this.#unnamedFrom = Infinity;
    }
    const rewritten = (args: Fields) => {
      const stray = Object.keys(args).find((name) => !names.includes(name));
      if (stray === undefined) return names.map((name) => args[name]);
      throw new HooklineError(`a hook set \`${stray}\`, but the parameters are (${names.join(", ")})`);
    };
    return { args: Object.fromEntries(named), unknown, rewritten };
  }
}
