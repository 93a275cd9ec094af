// The native addon, as the files in `src/` export it. Values go in on a tape (`values/tape.ts`).

import type { Message } from "./driver.js";
import type { Hooks } from "./hooks.js";
import type { Decision } from "./host/decision.js";
import { nativeFile } from "./native.js";
import type { AuditRecord, Diagnostic, HookInfo, Review, RulesToolResult, Ticket, Verdict } from "./types.js";

declare const kind: unique symbol;
declare const outcome: unique symbol;

export type EngineHandle = { readonly [kind]: "engine" };
/** A place for one run, or one operation of the host layer, at a time. */
export type Slot = { readonly [kind]: "slot" };
/** A step. It is null for an end with nothing to say. */
export type Next = null | Json<Message>;
/** The first step of something that ends in a `T`. If there are more, it has been put in its slot. */
export type Fills<T> = null | (Json<Message> & { readonly [outcome]?: T });
/** A decision is null if it only says to go on. */
export type Deciding = Fills<Decision | null>;
/** The JSON text of a `T`. */
export type Json<T> = string & { readonly [kind]?: T };
/** The most bytes and levels in an event. */
export type Bounds = readonly [bytes: number, levels: number];

export interface NativeHost {
  checkHooks(): void;
  offer(tools: Uint8Array): void;
  readsResult(tool: string): boolean;
  wantsHistory(sessionId: string): boolean;
  haltOf(sessionId: string): string | null;
  recall(slot: Slot, turn: Uint8Array, calls: Uint8Array): Fills<null>;
  begin(slot: Slot, turn: Uint8Array, isFirst: boolean): Deciding;
  report(slot: Slot, event: Uint8Array): Deciding;
}

export interface NativeCall {
  open(host: NativeHost, event: Uint8Array, canPause: boolean): void;
  close(): void;
  decide(slot: Slot): Deciding;
  admit(): void;
  pauses(wouldAsk: boolean): boolean;
  confirm(slot: Slot, args: Uint8Array): Deciding;
  resume(slot: Slot, answer: Uint8Array): Deciding;
  ticket(slot: Slot): Fills<Ticket | null>;
  renew(slot: Slot): Fills<null>;
  finish(slot: Slot, outcome: Uint8Array): Deciding;
}

/** Each operation ends in a reply for the SDK. */
interface NativeClaudeSdk {
  answer(slot: Slot, event: Uint8Array, sessionId?: string): Fills<unknown>;
  backstop(slot: Slot, event: Uint8Array, sessionId?: string): Fills<unknown>;
  beforePrompt(slot: Slot, event: Uint8Array): Fills<unknown>;
  afterPrompt(slot: Slot, event: Uint8Array, answer: Uint8Array): Fills<unknown>;
}

interface Addon {
  open(options: Uint8Array): EngineHandle;
  limits(engine: EngineHandle): Bounds;
  warnings(engine: EngineHandle): string[];
  addCallback(engine: EngineHandle, id: number, options: Uint8Array): Json<unknown>;
  addService(engine: EngineHandle, id: number, service: string): Json<unknown>;
  forget(engine: EngineHandle, id: number): void;
  addRule(engine: EngineHandle, rule: Uint8Array): Json<string>;
  removeRule(engine: EngineHandle, id: string): boolean;
  list(engine: EngineHandle): Json<HookInfo[]>;
  hears(engine: EngineHandle, event: string): boolean;
  diagnostics(engine: EngineHandle): Json<Diagnostic[]>;
  pending(engine: EngineHandle, filter: Uint8Array): Json<Ticket[]>;
  ticket(engine: EngineHandle, id: string): Json<Ticket | null>;
  ticketFor(engine: EngineHandle, toolUseId: string, sessionId: string): Json<Ticket | null>;
  ticketLater(engine: EngineHandle, id: string): Promise<Json<Ticket | null>>;
  resolve(slot: Slot, engine: EngineHandle, id: string, approves: boolean, resolution: Uint8Array): Fills<Ticket>;
  log(engine: EngineHandle, filter: Uint8Array): Json<AuditRecord[]>;
  rulesTool(engine: EngineHandle): Json<ReturnType<Hooks["rulesTool"]>>;
  callRulesTool(engine: EngineHandle, args: Uint8Array, sessionId: string): Promise<Json<RulesToolResult>>;
  untrusted(engine: EngineHandle): Json<Review[]>;
  trust(engine: EngineHandle, fingerprints: string[]): Json<string[]>;

  reading(value: Uint8Array): Json<unknown>;
  bytesAsText(bytes: Uint8Array): string;

  Host: new (engine: EngineHandle, capabilities: Uint8Array) => NativeHost;
  ToolCall: { empty(): NativeCall };
  ClaudeSdk: new (engine: EngineHandle, options: Uint8Array) => NativeClaudeSdk;
  unanswered(kinds: Uint8Array): Json<{ prompts: number[]; prefill: number[]; is_first: boolean }>;
  newSessionId(): string;
  checkVersion(name: string, found: string, least: string, below: string): void;

  /** The verdict is null if no hook has anything to say. */
  start(slot: Slot, engine: EngineHandle, event: Uint8Array): Fills<Verdict | null>;
  newSlot(): Slot;
  step(run: Slot): Next;
  returned(run: Slot, tape: Uint8Array, hasArgs: boolean, hasResult: boolean): Next;
  /** Its function gives only an id if the next step differs from the last in nothing but its callback. */
  passer(run: Slot): (timeout: number) => Next | number;
  /** With no message, the function ran out of time. */
  failedWith(run: Slot, message: string | null): Next;
  workSync(run: Slot): void;
  work(run: Slot): Promise<void>;
  end(run: Slot): void;
}

function load(): Addon {
  const file = nativeFile("hookline.node");
  try {
    return require(file);
  } catch (cause) {
    const mend = "If it was installed on another platform, install it again on this one.";
    throw new Error(`hookline's native addon cannot be loaded (${(cause as Error).message}). ${mend}`, { cause });
  }
}

export const addon: Addon = load();

export const parse: <T>(json: Json<T>) => T = JSON.parse;
