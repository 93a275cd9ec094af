// A call's arguments as the tool's schema makes them. A framework validates only what the model wrote.

import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../values/read.js";

/** A fault in the arguments, as Standard Schema and Zod report it. */
export interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined;
}

export interface Parsed {
  /** The arguments after the schema's defaults, coercions and transforms. */
  value: unknown;
  issues: readonly Issue[];
}

export type Parser = (args: unknown) => Promise<Parsed>;

/** What a validator's error says. */
export function failure(error: unknown): Parsed {
  const { issues = [{ message: String(error) }] } = Object(error) as { issues?: Issue[] };
  return { value: undefined, issues };
}

/** What hooks are to see of a model's arguments, and what is to run. Those that do not fit are shown as they are. */
export async function converted(parse: Parser, given: unknown): Promise<{ seen: unknown; parsed: unknown }> {
  const { value: parsed } = await parse(given);
  if (!isRecord(parsed) || !isRecord(given)) return { seen: given, parsed: given };
  if (Object.keys(parsed).every((name) => name in given)) return { seen: parsed, parsed };
  // A default that differs each time, such as a new id, would never match the call's own approval.
  const again = Object((await parse(given)).value);
  const stable = Object.entries(parsed).filter(([name, it]) => name in given || isDeepStrictEqual(it, again[name]));
  return { seen: Object.fromEntries(stable), parsed };
}

const pathOf = ({ path = [] }: Issue) => path.map((part) => String(typeof part === "object" ? part.key : part));
const explain = (issue: Issue) => [pathOf(issue).join("."), issue.message].filter(Boolean).join(": ");
const typeOf = (value: unknown) => Object.prototype.toString.call(value);

function refuse(faults: string[]): void {
  if (faults.length > 0) throw new TypeError(`A hook's rewrite does not fit the tool's schema: ${faults.join("; ")}`);
}

/** The arguments to run with. Hooks have `seen` them as the schema made them, so its transforms must not apply again. */
export async function validated(parse: Parser, seen: unknown, rewrite: unknown): Promise<unknown> {
  const [before, after] = [await parse(seen), await parse(rewrite)];
  // A transformed value need not fit the schema that made it.
  const excused = before.issues.map(explain);
  refuse(after.issues.map(explain).filter((fault) => !excused.includes(fault)));
  if (isDeepStrictEqual(before.value, seen)) return after.value;
  if (!isRecord(seen) || !isRecord(rewrite)) return rewrite;

  // Only a field that is new, or of another type than the hook saw, is one that the schema has yet to transform.
  const isRaw = (name: string) => typeOf(rewrite[name]) !== typeOf(seen[name]);
  if (after.issues.length === 0) {
    return { ...Object(after.value), ...Object.fromEntries(Object.entries(rewrite).filter(([name]) => !isRaw(name))) };
  }
  const stuck = before.issues.map((issue) => pathOf(issue)[0] ?? "").filter((name) => name in rewrite && isRaw(name));
  refuse(stuck.map((name) => `${name}: it must keep the type that the schema's transform gave it`));
  return rewrite;
}
