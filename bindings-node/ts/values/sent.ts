// A framework sends the model a result's JSON, which is not quite what hooks read of it.

import { type Fields, hasMethod, isRecord, plain } from "./read.js";

const isData = (value: unknown): value is Fields => isRecord(value) || Array.isArray(value);

/**
 * Hooks read a plain object's fields even if it has a `toJSON`, but the model is sent what `toJSON` gives. This gives
 * the result as it is sent, or the value itself if it holds no such object.
 */
export function asSent(value: unknown, above: Set<unknown> = new Set()): unknown {
  if (!isData(value) || above.has(value)) return value;
  let sent = value;
  above.add(value);
  try {
    if (typeof value.toJSON === "function") return JSON.parse(JSON.stringify(value));
    for (const [name, field] of Object.entries(value)) {
      const part = asSent(field, above);
      if (Object.is(part, field)) continue;
      if (sent === value) sent = Object.assign(Array.isArray(value) ? [] : {}, value);
      sent[name] = part;
    }
  } catch {
    // The framework cannot send it either.
  } finally {
    above.delete(value);
  }
  return sent;
}

/**
 * Hooks read more of a value than its JSON shows, such as getters and a map's entries. In the copy that has come back
 * from them, those stay readable but out of the JSON.
 */
export function keepHidden(original: unknown, copy: unknown): unknown {
  if (original === copy || typeof original !== "object" || original === null || !isData(copy)) return copy;
  if (hasMethod(original, "toJSON")) return keepHidden(original.toJSON(), copy);
  if (Array.isArray(copy)) {
    const isSet = original instanceof Set && original.size === copy.length;
    return isSet ? new Set(copy) : copy.map((item, at) => keepHidden((original as Fields)[at], item));
  }
  let read: Fields;
  try {
    read = { ...Object(isRecord(original) ? original : plain(original)) };
  } catch {
    return copy; // No hook could read the original, so this is no copy of it.
  }
  // A result that lacks some of the original's fields is a hook's own, and is sent whole.
  const isCopy = Object.keys(read).every((name) => read[name] === undefined || Object.hasOwn(copy, name));
  const shown = new Set(Object.keys(original));
  const fields = Object.keys(copy).map((name) => {
    const enumerable = !isCopy || shown.has(name) || !Object.hasOwn(read, name);
    return [name, { value: keepHidden(read[name], copy[name]), enumerable, writable: true, configurable: true }];
  });
  return Object.defineProperties({}, Object.fromEntries(fields));
}
