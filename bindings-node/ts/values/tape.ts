// Values cross to Rust as one run of bytes: reading an object through N-API costs a call for each key and value.
// `tape.rs` reads what this writes.

import { addon, type Bounds } from "../addon.js";
import { typed } from "../errors.js";
import { describe, type Fields, isLazy, plain } from "./read.js";

/** What a value is to its event. A part of the arguments or the result that cannot be read is reported to the engine. */
export type Role = "args" | "result" | "other";

/** What hooks see in place of an object that holds itself. */
export const CIRCULAR = "[circular]";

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

export class Tape {
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  /** The length of `bytes`, whose getter is slow. */
  size: number = this.bytes.length;
  at = 0;
  maxBytes = 0;
  maxDepth = 0;
  /** Whether a limit was reached. */
  isCut = false;
  role: Role = "args";
  /** The objects that are being written. Plain ones in the first two levels are left out: a cycle comes round again. */
  ancestors: object[] = [];

  reserve(size: number): void {
    if (this.at + size > this.size) this.grow(Math.max(this.size * 2, this.at + size));
  }

  grow(size: number): void {
    const larger = Buffer.allocUnsafeSlow(size);
    this.bytes.copy(larger, 0, 0, this.at);
    [this.bytes, this.size] = [larger, size];
  }

  tag(tag: number): void {
    this.reserve(1);
    this.bytes[this.at++] = tag;
  }

  end(): void {
    this.tag(END);
  }

  optional(text: string | undefined): void {
    if (text === undefined) this.end();
    else this.text(text);
  }

  text(text: string, tag: number = STRING): void {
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
  beginField(role: Role): void {
    this.role = role;
    this.maxBytes = Math.max(this.maxBytes, this.at + SMALL_FIELD_BYTES);
  }

  cut(tag: number): void {
    this.isCut = true;
    this.tag(tag);
  }

  value(value: unknown, depth: number): void {
    if (typeof value === "string") {
      if (this.at + value.length > this.maxBytes) this.cut(TOO_LARGE);
      else this.text(value);
    } else if (value === null || value === undefined) this.tag(NULL);
    else if (typeof value === "boolean") this.tag(value ? TRUE : FALSE);
    else if (typeof value === "object") {
      if (depth >= this.maxDepth) this.cut(TOO_DEEP);
      else this.nested(value, depth);
    } else if (typeof value === "number" && Number.isFinite(value)) {
      this.reserve(9);
      this.bytes[this.at] = NUMBER;
      this.at = this.bytes.writeDoubleLE(value, this.at + 1);
    } else this.text(String(plain(value)));
  }

  nested(value: object, depth: number): void {
    const { at, ancestors } = this;
    const tracked = ancestors.length;
    try {
      const isPlain = (Object.getPrototypeOf(value) === Object.prototype && !isLazy(value)) || Array.isArray(value);
      if (depth > 1 || !isPlain) {
        // All that a cycle holds has been written already. But plain arguments that hold themselves are a mistake.
        if (ancestors.includes(value)) {
          if (isPlain && this.role === "args") this.cut(TOO_DEEP);
          else this.text(CIRCULAR);
          return;
        }
        ancestors.push(value);
      }
      const nearer = isPlain ? value : plain(value);
      if (nearer !== value) this.value(nearer, depth + 1);
      else if (Array.isArray(value)) this.items(value, depth + 1);
      else this.fields(value as Fields, depth + 1);
    } catch (error) {
      this.at = at;
      if (this.role !== "other") this.text(`a value cannot be read: ${describe(error)}`, UNREADABLE);
      else this.text("[unreadable]");
    }
    if (ancestors.length !== tracked) ancestors.length = tracked;
  }

  items(items: unknown[], depth: number): void {
    this.tag(ARRAY);
    for (let at = 0; at < items.length && this.at <= this.maxBytes; at++) this.value(items[at], depth);
    if (this.at > this.maxBytes) this.cut(TOO_LARGE);
    this.tag(END);
  }

  fields(fields: Fields, depth: number): void {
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

/** The tape to use next. There is none while it is in use, since a getter may call hookline again. */
let spare: Tape | undefined;

/** An empty tape. Give it back with `release`. */
export function take(bounds: Bounds): Tape {
  const tape = spare ?? new Tape();
  spare = undefined;
  tape.at = 0;
  tape.isCut = false;
  tape.role = "args";
  tape.maxBytes = bounds[0];
  tape.maxDepth = bounds[1];
  return tape;
}

export function release(tape: Tape): void {
  if (tape.size <= KEPT_BYTES) spare = tape;
}

/** Calls `use` with these values on a tape. */
export function withValues<T>(values: unknown[], use: (bytes: Uint8Array) => T, bounds: Bounds): T {
  const tape = take(bounds);
  for (const value of values) tape.value(value, 0);
  const result = use(tape.bytes);
  release(tape);
  return result;
}

/** Gives the addon one value that is no event, such as a set of options. Its errors are then of hookline's classes. */
export function withValue<T>(value: unknown, use: (bytes: Uint8Array) => T): T {
  return typed(() => withValues([value], use, [Infinity, 128]));
}

/** How hooks would see this value now, as JSON text. */
export function readingOf(value: unknown, bounds: Bounds): string {
  const tape = take(bounds);
  tape.role = "result";
  tape.value(value, 0);
  const text = addon.reading(tape.bytes);
  release(tape);
  return text;
}
