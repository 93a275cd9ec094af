"use strict";

// Events between JavaScript's names and the wire's.

const { describe } = require("./values.js");

/**
 * Remembers the first names that it is given, since hosts use the same few.
 * @param {(name: string) => string} respell
 */
function remembering(respell) {
  /** @type {Map<string, string>} */
  const known = new Map();
  return (/** @type {string} */ name) => {
    let other = known.get(name);
    if (other === undefined) {
      other = respell(name);
      if (known.size < 256 && name.length < 256) known.set(name, other);
    }
    return other;
  };
}

const snake = remembering((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
const camel = remembering((name) => name.replace(/(?<=[a-z])_([a-z])/g, (_, letter) => letter.toUpperCase()));

/** The fields that hold what rules read. */
const INSPECTED = new Set(["tool_input", "model_request", "args", "prompt"]);

/**
 * Writes an event in the order that `tape.rs` reads it.
 * @param {import("./tape.js").Tape} tape
 * @param {string | undefined} name Nothing, for a tool call.
 * @param {string | undefined} toolName
 * @param {unknown} args
 * @param {Record<string, any> | undefined} wire Fields under their wire names.
 * @param {Record<string, any> | undefined} fields Fields under either spelling.
 */
function writeEvent(tape, name, toolName, args, wire, fields) {
  const session = fields?.sessionId;
  if (name === undefined) tape.end();
  else tape.text(name);
  if (toolName === undefined) tape.end();
  else tape.text(toolName);
  if (typeof session === "string") tape.text(session);
  else tape.end();
  tape.value(args, 0);
  if (wire !== undefined) for (const key in wire) writeField(tape, key, wire[key]);
  tape.end();
  for (const key in fields) {
    if (key === "signal" || (key === "sessionId" && typeof session === "string")) continue;
    const value = fields[key];
    writeField(tape, snake(key), key === "error" && value instanceof Error ? describe(value) : value);
  }
  tape.end();
}

/**
 * @param {import("./tape.js").Tape} tape
 * @param {string} name
 * @param {unknown} value
 */
function writeField(tape, name, value) {
  if (value === undefined) return;
  tape.text(name);
  tape.beginField();
  tape.isStrict = INSPECTED.has(name);
  tape.value(value, 0);
}

/**
 * @typedef {[name: string, sessionId: string, toolName: string, args: unknown, rest: Rest | null]} Parts
 * @typedef {[cwd: string, fields: Record<string, unknown>, resultField: string]} Rest
 */

/**
 * What a callback is given.
 * @param {Parts} parts As `run.rs` writes them.
 * @returns {import("./index").HookEvent}
 */
function readEvent(parts) {
  /** @type {any} */
  const event = { event: parts[0], sessionId: parts[1], toolName: parts[2], args: parts[3] ?? {} };
  if (parts[4] === null) return event;
  const [cwd, fields, result] = parts[4];
  if (cwd !== "") event.cwd = cwd;
  for (const name in fields) if (name !== "__proto__") event[camel(name)] = fields[name];
  if (result in fields) event.result = fields[result];
  if (event.event === "FileChanged") event.path ??= fields.file_path;
  return event;
}

/**
 * The name that an event's result has besides `result`.
 * @param {Parts} parts
 */
function resultName(parts) {
  return camel(parts[4]?.[2] ?? "");
}

module.exports = { readEvent, resultName, snake, writeEvent };
