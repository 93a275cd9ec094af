// How hooks read the values that JSON lacks.

import { types } from "node:util";
import { addon } from "../addon.js";

export type Fields = Record<string, unknown>;

/** Host objects that are lists of names and values. */
const ENTRIES = new Set<unknown>(["Map", "Headers", "FormData", "URLSearchParams"]);
/** Host objects whose getters only describe what they hold. */
const SEALED = new Set<unknown>(["Blob", "File", "CryptoKey", "KeyObject"]);

/** The name of a built-in kind of value. Unlike `instanceof`, it holds for a test runner's or a sandbox's values too. */
export function kindOf(value: object): unknown {
  return (value as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
}

export function hasMethod<Name extends PropertyKey>(value: unknown, name: Name): value is Record<Name, () => unknown> {
  return typeof (value as Record<Name, unknown> | undefined)?.[name] === "function";
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return hasMethod(value, "then");
}

export function isBinary(value: unknown): boolean {
  return ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value);
}

export function isRecord(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** An object's enumerable keys, with those that it inherits. */
export function keysOf(fields: object): string[] {
  const keys = [];
  for (const key in fields) keys.push(key);
  return keys;
}

/**
 * Converts a value that JSON lacks to one that is nearer to JSON, and keeps every text that a rule might match.
 * It gives the value itself if that is to be read by its own keys, and throws if the value cannot be read.
 */
export function plain(value: unknown): unknown {
  if (typeof value === "function") return `[function ${value.name}]`;
  // As text, a BigInt keeps every digit. Rules compare numbers with text.
  if (typeof value !== "object" || value === null) return String(value);
  if (ArrayBuffer.isView(value))
    return addon.bytesAsText(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (types.isAnyArrayBuffer(value)) return addon.bytesAsText(new Uint8Array(value));
  if (types.isBoxedPrimitive(value)) return value.valueOf();
  if (types.isRegExp(value)) return String(value);
  if (types.isNativeError(value) || value instanceof Error)
    return { ...value, name: value.name, message: value.message };
  const kind = kindOf(value);
  if (types.isMap(value) || ENTRIES.has(kind)) return fromEntries([...(value as Map<unknown, unknown>)]);
  if (types.isSet(value)) return [...(value as Set<unknown>)];
  if (hasMethod(value, "next") || isThenable(value) || (isRecord(value) && isLazy(value)))
    throw new TypeError("reading it would use it up");
  if (hasMethod(value, "toJSON")) return value.toJSON();
  if (hasMethod(value, Symbol.asyncIterator) || (hasMethod(value, "pipe") && hasMethod(value, "read"))) {
    throw new TypeError("reading a stream would use it up");
  }
  if (SEALED.has(kind)) throw new TypeError(`the bytes of a ${kind} cannot be read synchronously`);
  const fields = withGetters(value as Fields);
  if (keysOf(fields).length > 0 || !isOpaque(value)) return fields;
  const text = String(value);
  if (text.startsWith("[object ")) throw new TypeError(`a ${value.constructor?.name} shows nothing of what it holds`);
  return text;
}

/** Whether a plain object only hands out items, so that its fields say nothing of them. */
export function isLazy(record: object): boolean {
  return Symbol.asyncIterator in record || Symbol.iterator in record;
}

function fromEntries(entries: [unknown, unknown][]): unknown {
  if (!entries.every(([key]) => typeof key === "string")) return entries;
  // A form may give a name twice.
  const named = new Map<unknown, unknown[]>();
  for (const [name, field] of entries) (named.get(name) ?? named.set(name, []).get(name))?.push(field);
  return Object.fromEntries([...named].map(([name, fields]) => [name, fields.length > 1 ? fields : fields[0]]));
}

/** Whether an instance that shows no field holds something all the same. */
function isOpaque(instance: object): boolean {
  if (kindOf(instance) !== undefined || Reflect.ownKeys(instance).length > 0) return true;
  for (let kind = instance.constructor; typeof kind === "function"; kind = Object.getPrototypeOf(kind)) {
    if (/\.#[\w$]/.test(Function.prototype.toString.call(kind))) return true;
  }
  return false;
}

/** An instance's fields, with those that its class keeps behind getters. */
function withGetters(instance: Fields): Fields {
  const names = [];
  for (let owner = Object.getPrototypeOf(instance); owner; owner = Object.getPrototypeOf(owner)) {
    if (Object.getPrototypeOf(owner) === null) break; // This is `Object.prototype`, of whichever realm.
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) if (get) names.push(name);
  }
  if (names.length === 0) return instance;
  return Object.fromEntries([...names, ...keysOf(instance)].map((name) => [name, instance[name]]));
}

/** Whether a host's value reads as this JSON value. */
export function readsAs(value: unknown, json: unknown): boolean {
  if (value === json) return true;
  if (typeof value === "string") return value.toWellFormed() === json;
  if (value === undefined || value === null) return json === null;
  if (Array.isArray(value)) {
    return Array.isArray(json) && value.length === json.length && json.every((item, at) => readsAs(value[at], item));
  }
  if (!isRecord(value)) {
    if (typeof value === "boolean" || Number.isFinite(value)) return false;
    const nearer = plain(value);
    if (nearer !== value) return readsAs(nearer, json);
  }
  if (!isRecord(json)) return false;
  let unmatched = Object.keys(json).length;
  for (const key in value) {
    const field = (value as Fields)[key];
    if (field === undefined) continue;
    if (!Object.hasOwn(json, key) || !readsAs(field, json[key])) return false;
    unmatched--;
  }
  return unmatched === 0;
}

/** What was thrown, as text. */
export function describe(error: unknown): string {
  try {
    return String(error);
  } catch {
    return "something that has no text";
  }
}

/** What a tool threw, with every text that a framework may show of it: some take its `message`, and some its JSON. */
export function describeFully(error: unknown): string {
  const text = describe(error);
  if (typeof error !== "object" || error === null) return text;
  try {
    const more = error instanceof Error ? String(error.message) : JSON.stringify(error);
    if (more === undefined || more === "{}" || text.includes(more)) return text;
    return error.toString === Object.prototype.toString || !error.toString ? more : `${text} ${more}`;
  } catch {
    return text;
  }
}
