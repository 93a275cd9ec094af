"use strict";

const native = require("./native.js");

/** Host objects that are lists of names and values. */
const ENTRIES = new Set(["Map", "Headers", "FormData", "URLSearchParams"]);
/** Host objects whose getters only describe what they hold. */
const SEALED = new Set(["Blob", "File", "CryptoKey", "KeyObject"]);

/**
 * A value that JSON lacks, one step nearer to it, with every text that a rule might match.
 * @param {any} value Anything but a string, a boolean, a finite number, null, an array or a plain object.
 * @returns {unknown} The value itself if it is to be read by its own keys.
 */
function plain(value) {
  if (typeof value === "function") return `[function ${value.name}]`;
  // As text, a BigInt keeps every digit. Rules compare numbers with text.
  if (typeof value !== "object") return String(value);
  if (ArrayBuffer.isView(value))
    return native.bytesAsText(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  // `instanceof` would miss the values of another realm, such as a test runner's or a sandbox's.
  const { types } = require("node:util");
  if (types.isAnyArrayBuffer(value)) return native.bytesAsText(new Uint8Array(value));
  if (types.isBoxedPrimitive(value)) return value.valueOf();
  if (types.isRegExp(value)) return String(value);
  if (types.isNativeError(value) || value instanceof Error)
    return { ...value, name: value.name, message: value.message };
  const kind = value[Symbol.toStringTag];
  if (types.isMap(value) || ENTRIES.has(kind)) {
    const entries = [.../** @type {Map<any, unknown>} */ (value)];
    if (!entries.every(([key]) => typeof key === "string")) return entries;
    /** @type {Map<string, unknown[]>} A form may give a name twice. */
    const named = new Map();
    for (const [name, field] of entries) (named.get(name) ?? named.set(name, []).get(name))?.push(field);
    return Object.fromEntries([...named].map(([name, fields]) => [name, fields.length > 1 ? fields : fields[0]]));
  }
  if (types.isSet(value)) return [.../** @type {Set<unknown>} */ (value)];
  const has = (/** @type {string} */ method) => typeof value[method] === "function";
  if (has("next") || has("then")) throw new TypeError("reading it would use it up");
  if (has("toJSON")) return value.toJSON();
  if (has("getReader") || (has("pipe") && has("read"))) throw new TypeError("reading a stream would use it up");
  if (SEALED.has(kind)) throw new TypeError(`a ${kind} does not give up its bytes at once`);
  const fields = withGetters(value);
  for (const _ in fields) return fields;
  if (!isOpaque(value)) return fields;
  const text = String(value);
  if (text.startsWith("[object ")) throw new TypeError(`a ${value.constructor?.name} shows nothing of what it holds`);
  return text;
}

/**
 * Whether an instance that shows no field holds something all the same.
 * @param {any} instance
 */
function isOpaque(instance) {
  if (instance[Symbol.toStringTag] !== undefined || Reflect.ownKeys(instance).length > 0) return true;
  for (let kind = instance.constructor; typeof kind === "function"; kind = Object.getPrototypeOf(kind)) {
    if (/\.#[\w$]/.test(Function.prototype.toString.call(kind))) return true;
  }
  return false;
}

/** @param {unknown} value */
function isBinary(value) {
  return ArrayBuffer.isView(value) || require("node:util").types.isAnyArrayBuffer(value);
}

/**
 * An instance's fields, with those that its class keeps behind getters.
 * @param {any} instance
 */
function withGetters(instance) {
  const names = [];
  for (let owner = Object.getPrototypeOf(instance); owner; owner = Object.getPrototypeOf(owner)) {
    if (Object.getPrototypeOf(owner) === null) break; // `Object.prototype`, of whichever realm
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) if (get) names.push(name);
  }
  if (names.length === 0) return instance;
  for (const name in instance) names.push(name);
  return Object.fromEntries(names.map((name) => [name, instance[name]]));
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
function isRecord(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * Whether a host's value reads as this JSON value.
 * @param {any} value
 * @param {any} json
 * @returns {boolean}
 */
function readsAs(value, json) {
  if (value === json) return true;
  if (typeof value === "string") return /** @type {any} */ (value).toWellFormed() === json;
  if (value === undefined || value === null) return json === null;
  if (Array.isArray(value)) {
    return Array.isArray(json) && value.length === json.length && json.every((item, at) => readsAs(value[at], item));
  }
  if (!isRecord(value)) {
    if (typeof value === "boolean" || Number.isFinite(value)) return false;
    const nearer = plain(value);
    if (nearer !== value) return readsAs(nearer, json);
  }
  if (typeof json !== "object" || json === null || Array.isArray(json)) return false;
  let unmatched = 0;
  for (const _ in json) unmatched++;
  for (const key in value) {
    const field = value[key];
    if (field === undefined) continue;
    if (!Object.hasOwn(json, key) || !readsAs(field, json[key])) return false;
    unmatched--;
  }
  return unmatched === 0;
}

/**
 * What was thrown, as text.
 * @param {unknown} error
 */
function describe(error) {
  try {
    return String(error);
  } catch {
    return "something that has no text";
  }
}

/**
 * What a tool threw, with every text that a framework may show of it: some take its `message`, and some its JSON.
 * @param {any} error
 */
function describeFully(error) {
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

module.exports = { describe, describeFully, isBinary, isRecord, plain, readsAs };
