// Events between JavaScript's names and the wire's.

import { surroundings } from "./session.js";
import type { EventName, HookEvent } from "./types.js";
import { describe, type Fields, isThenable } from "./values/read.js";
import type { Role, Tape } from "./values/tape.js";

/** An event as the caller gave it. */
export interface Given {
  /** With no name, it is a tool call. */
  name?: string | undefined;
  toolName?: string | undefined;
  args?: unknown;
  /** Fields under their wire names. */
  wire?: Fields | undefined;
  /** Fields under either spelling. */
  fields?: Fields | undefined;
}

/** Callers choose their own names for fields, so only this many are remembered. */
const MOST_NAMES = 256;

/** Each event has much the same few names, and a replacement takes longer than a look-up. */
function remembering(respell: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => {
    let spelling = known.get(name);
    if (spelling === undefined) {
      spelling = respell(name);
      if (known.size < MOST_NAMES) known.set(name, spelling);
    }
    return spelling;
  };
}

export const snake: (name: string) => string = remembering((name) =>
  name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
);
export const camel: (name: string) => string = remembering((name) =>
  name.replace(/(?<=[a-z])_([a-z])/g, (_, letter: string) => letter.toUpperCase()),
);

const ARGS = ["args", "tool_input", "model_request"];
const RESULTS = ["result", "tool_response", "model_response"];
const ROLES = new Map<string, Role>([
  ...[...ARGS, "prompt"].map((name) => [name, "args"] as const),
  ...RESULTS.map((name) => [name, "result"] as const),
]);

/** Makes a function that finds a field under any of these names, in either spelling. */
function finder(names: string[]): (given: Given) => unknown {
  const spellings = [...new Set([...names, ...names.map(camel)])];
  const find = (fields: Fields | undefined) => fields?.[spellings.find((name) => fields[name] != null) ?? ""];
  return ({ fields, wire }) => find(fields) ?? find(wire);
}

const argsField = finder(ARGS);
export const argsIn = (given: Given): unknown => given.args ?? argsField(given) ?? null;
export const resultIn: (given: Given) => unknown = finder(RESULTS);

const isText = (id: unknown) => id === null || (typeof id !== "object" && typeof id !== "function");

/** Writes an event in the order that `tape.rs` reads it. */
export function writeEvent(tape: Tape, { name, toolName, args, wire, fields }: Given): void {
  const outer = surroundings.getStore();
  const session = fields?.sessionId ?? outer?.sessionId;
  const user = fields?.user ?? wire?.user ?? outer?.user;
  // As text, every function or promise would read alike, and all their conversations would be one.
  if (!isText(session) || !isText(fields?.session_id)) throw new TypeError("`sessionId` is a string");
  if (user !== undefined && (typeof user !== "object" || isThenable(user))) {
    throw new TypeError("`user` is an object, such as { id }");
  }
  tape.optional(name);
  tape.optional(toolName);
  tape.optional(session === undefined ? undefined : String(session));
  tape.value(args, 0);
  for (const key in wire) writeField(tape, key, wire[key]);
  tape.end();
  writeField(tape, "user", user);
  for (const key in fields) {
    if (key === "signal" || key === "sessionId" || key === "user") continue;
    const value = fields[key];
    writeField(tape, snake(key), key === "error" && value instanceof Error ? describe(value) : value);
  }
  tape.end();
}

function writeField(tape: Tape, name: string, value: unknown): void {
  if (value === undefined) return;
  tape.text(name);
  tape.beginField(ROLES.get(name) ?? "other");
  tape.value(value, 0);
}

/** An event as `run.rs` writes it. */
export type Parts = [
  name: EventName,
  sessionId: string,
  toolName: string,
  args: HookEvent["args"] | null,
  cwd: string,
  fields: Fields,
  resultField: string,
];

/** What a callback is given. */
export function readEvent([name, sessionId, toolName, args, cwd, fields, resultField]: Parts): HookEvent {
  const event: HookEvent = { event: name, sessionId, toolName, args: args ?? {} };
  if (cwd !== "") event.cwd = cwd;
  for (const field in fields) if (field !== "__proto__") event[camel(field)] = fields[field];
  if (resultField in fields) event.result = fields[resultField];
  if (name === "FileChanged") event.path ??= fields.file_path;
  return event;
}
