// Puts the host's own values, such as buffers and dates, back into a value that has been through JSON.

import type { Bounds } from "../addon.js";
import { type Fields, isBinary, isLazy, isRecord, plain, readsAs } from "./read.js";
import { CIRCULAR, type Role, readingOf } from "./tape.js";

const hasMembers = (json: unknown): json is Fields => typeof json === "object" && json !== null;

/** Whether JSON gives this value back as it is, its members aside. */
function isJson(value: unknown, reading: unknown): boolean {
  return value === reading || value === undefined || Array.isArray(value) || (isRecord(value) && !isLazy(value));
}

class Originals {
  /** The values that have kept their place, by the object in the final JSON that holds them and their key in it. */
  readonly #inPlace = new Map<unknown, Map<string, unknown>>();
  /** The values that a hook may have moved elsewhere, by the JSON text that they read as. */
  readonly #moved = new Map<string, unknown>();
  /**
   * Whether the values being noted are the caller's. A string of the caller's is meant as a string, while one in a
   * callback's answer may be how that callback was shown a buffer.
   */
  isCallers = false;

  constructor(private readonly role: Role) {}

  /** Notes a value and its members. It stood at `holder[key]`, and the first value that is noted there is kept. */
  note(value: unknown, reading: unknown, holder: unknown, key: string): void {
    const place = hasMembers(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
    const isPlain = isJson(value, reading);
    const text = isPlain ? undefined : JSON.stringify(reading);
    // In a result, an object that points back at its owner would lead to what a hook has masked there.
    const leadsBack = this.role === "result" && text?.includes(`"${CIRCULAR}"`);
    if (isPlain ? this.isCallers && value === reading : !leadsBack) {
      const isKept = place !== undefined && readsAs(reading, place);
      const kept = this.#inPlace.get(holder) ?? new Map();
      if (isKept && !kept.has(key)) this.#inPlace.set(holder, kept.set(key, value));
      // When a value has kept its place, a copy of it elsewhere may be meant as text. Bytes are never meant as text.
      const mayHaveMoved = reading !== null && (!isKept || isBinary(value));
      if (text && mayHaveMoved && !this.#moved.has(text)) this.#moved.set(text, value);
    }
    if (!hasMembers(reading)) return;
    const members = (isPlain ? value : plain(value)) as Fields | undefined;
    for (const name of Object.keys(reading)) this.note(members?.[name], reading[name], place, name);
  }

  restore(holder: Fields, key: string): unknown {
    const [json, kept] = [holder[key], this.#inPlace.get(holder)];
    if (kept?.has(key)) return kept.get(key);
    const moved = this.#moved.size > 0 ? this.#moved.get(JSON.stringify(json)) : undefined;
    if (moved !== undefined) return moved;
    if (!hasMembers(json)) return json;
    if (Array.isArray(json)) return json.map((_, at) => this.restore(json, String(at)));
    return Object.fromEntries(Object.keys(json).map((name) => [name, this.restore(json, name)]));
  }
}

/**
 * `json`, with the original in place of each part that was read from one. The originals are in `callers`, the
 * arguments or the result as they were given, and in `replacements`, what callbacks put in their place.
 */
export function restore(
  role: Role,
  json: unknown,
  callers: unknown,
  replacements: readonly unknown[],
  bounds: Bounds,
): unknown {
  const [originals, root] = [new Originals(role), { json }];
  for (const [at, source] of [callers, ...replacements].reverse().entries()) {
    originals.isCallers = at === replacements.length;
    try {
      originals.note(source, JSON.parse(readingOf(source, bounds)), root, "json");
    } catch {
      // A getter threw, so the rest of this source stays JSON.
    }
  }
  return originals.restore(root, "json");
}
