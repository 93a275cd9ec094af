"use strict";

// Values cross to Rust as one run of bytes: reading an object through N-API costs a call for each key and value.
// `tape.rs` reads what this writes.

const native = require("./native.js");
const { describe, plain } = require("./values.js");

const [NULL, FALSE, TRUE, NUMBER, STRING, ARRAY, OBJECT, END, UNREADABLE, TOO_LARGE, TOO_DEEP] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
];
/** Up to this length, a loop copies a string faster than a call into Node. */
const SHORT = 32;
/** A larger buffer is not kept for the next event. */
const KEPT_BYTES = 1 << 20;
/** As `Event::SMALL_FIELD_BYTES` in the core. */
const SMALL_FIELD_BYTES = 1 << 16;
const { utf8Write } = Buffer.prototype;

class Tape {
  bytes = Buffer.allocUnsafeSlow(4096);
  /** These two are those of `bytes`, where they are slower to look up. */
  buffer = this.bytes.buffer;
  size = this.bytes.length;
  at = 0;
  maxBytes = 0;
  maxDepth = 0;
  /** Whether a limit was reached. */
  isCut = false;
  /** Whether a part that cannot be read could hide something from a rule. */
  isStrict = true;
  /** @type {object[]} The objects that are being written, from the level at which cycles are looked for. */
  ancestors = [];

  /** @param {number} size */
  reserve(size) {
    if (this.at + size > this.size) this.grow(Math.max(this.size * 2, this.at + size));
  }

  /** @param {number} size */
  grow(size) {
    const larger = Buffer.allocUnsafeSlow(size);
    this.bytes.copy(larger, 0, 0, this.at);
    [this.bytes, this.buffer, this.size] = [larger, larger.buffer, size];
  }

  /** @param {number} tag */
  tag(tag) {
    this.reserve(1);
    this.bytes[this.at++] = tag;
  }

  end() {
    this.tag(END);
  }

  /**
   * @param {string} text
   * @param {number} tag
   */
  text(text, tag = STRING) {
    const units = text.length;
    this.reserve(5 + (units > KEPT_BYTES ? Buffer.byteLength(text) : units * 3));
    const { bytes, at } = this;
    let length = 0;
    if (units <= SHORT) {
      for (; length < units; length++) {
        const unit = text.charCodeAt(length);
        if (unit >= 128) break;
        bytes[at + 5 + length] = unit;
      }
    }
    if (length < units) length = utf8Write.call(bytes, text, at + 5);
    bytes[at] = tag;
    bytes[at + 1] = length;
    bytes[at + 2] = length >>> 8;
    bytes[at + 3] = length >>> 16;
    bytes[at + 4] = length >>> 24;
    this.at = at + 5 + length;
  }

  /** Makes room for a small field, whatever those before it have used. */
  beginField() {
    this.maxBytes = Math.max(this.maxBytes, this.at + SMALL_FIELD_BYTES);
  }

  /** @param {number} tag */
  cut(tag) {
    this.isCut = true;
    this.tag(tag);
  }

  /**
   * @param {any} value
   * @param {number} depth
   */
  value(value, depth) {
    if (typeof value === "string")
      return this.at + value.length > this.maxBytes ? this.cut(TOO_LARGE) : this.text(value);
    if (value === null || value === undefined) return this.tag(NULL);
    if (typeof value === "boolean") return this.tag(value ? TRUE : FALSE);
    if (typeof value === "object") return this.nested(value, depth);
    if (!Number.isFinite(value)) return this.text(String(plain(value)));
    this.reserve(9);
    this.bytes[this.at] = NUMBER;
    this.at = this.bytes.writeDoubleLE(value, this.at + 1);
  }

  /**
   * @param {any} value
   * @param {number} depth
   */
  nested(value, depth) {
    if (depth >= this.maxDepth) return this.cut(TOO_DEEP);
    const { at, ancestors } = this;
    const tracked = ancestors.length;
    try {
      const isPlain = Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value);
      if (depth > 1 || !isPlain) {
        // An object that points back at its owner hides nothing. Arguments that hold themselves are no JSON.
        if (ancestors.includes(value)) return isPlain && this.isStrict ? this.cut(TOO_DEEP) : this.text("[circular]");
        ancestors.push(value);
      }
      const nearer = isPlain ? value : plain(value);
      if (nearer !== value) this.value(nearer, depth + 1);
      else if (Array.isArray(value)) this.items(value, depth + 1);
      else this.fields(value, depth + 1);
    } catch (error) {
      this.at = at;
      if (this.isStrict) this.text(`a value cannot be read: ${describe(error)}`, UNREADABLE);
      else this.text("[unreadable]");
    }
    if (ancestors.length !== tracked) ancestors.length = tracked;
  }

  /**
   * @param {unknown[]} items
   * @param {number} depth
   */
  items(items, depth) {
    this.tag(ARRAY);
    for (let at = 0; at < items.length && this.at <= this.maxBytes; at++) this.value(items[at], depth);
    if (this.at > this.maxBytes) this.cut(TOO_LARGE);
    this.tag(END);
  }

  /**
   * @param {Record<string, unknown>} fields
   * @param {number} depth
   */
  fields(fields, depth) {
    this.tag(OBJECT);
    for (const key in fields) {
      const field = fields[key];
      if (field === undefined) continue;
      this.text(key);
      if (this.at > this.maxBytes) {
        this.cut(TOO_LARGE);
        break;
      }
      this.value(field, depth);
    }
    this.tag(END);
  }
}

/** @type {Tape | undefined} It is taken while in use, since a getter may call hookline again. */
let spare;

/**
 * An empty tape. Give it back with `release`.
 * @param {readonly number[]} limits The most bytes and levels.
 */
function take(limits) {
  const tape = spare ?? new Tape();
  spare = undefined;
  tape.at = 0;
  tape.isCut = false;
  tape.isStrict = true;
  tape.maxBytes = /** @type {number} */ (limits[0]);
  tape.maxDepth = /** @type {number} */ (limits[1]);
  return tape;
}

/** @param {Tape} tape */
function release(tape) {
  if (tape.size <= KEPT_BYTES) spare = tape;
}

/**
 * Calls `use` with these values on a tape.
 * @template T
 * @param {unknown[]} values
 * @param {(bytes: Buffer) => T} use
 * @param {readonly number[]} limits
 */
function withValues(values, use, limits = [32 << 20, 128]) {
  const tape = take(limits);
  for (const value of values) tape.value(value, 0);
  const result = use(tape.bytes);
  release(tape);
  return result;
}

/**
 * How hooks would see this value now, as JSON text.
 * @param {unknown} value
 * @param {readonly number[]} limits
 */
function readingOf(value, limits) {
  const tape = take(limits);
  tape.isStrict = false;
  tape.value(value, 0);
  const text = native.reading(tape.bytes);
  release(tape);
  return text;
}

exports.Tape = Tape;
exports.readingOf = readingOf;
exports.release = release;
exports.take = take;
exports.withValues = withValues;
