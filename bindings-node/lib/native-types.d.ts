// The addon's functions, as the files in `src/` export them.
// Values go in as a tape (`tape.js`). Every `string` that comes out is JSON, except for warnings.

declare const handle: unique symbol;

export type Engine = { readonly [handle]: "engine" };
export type Run = number;

/** A blank verdict, work to do or a callback's number; or a message as JSON. */
export type Progress = number | string;

export interface Native {
  open(options: Buffer): Engine;
  /** The most bytes and levels in an event. */
  limits(engine: Engine): number[];
  warnings(engine: Engine): string[];
  addCallback(engine: Engine, id: number, options: Buffer): string;
  addService(engine: Engine, id: number, service: string): string;
  forget(engine: Engine, id: number): void;
  addRule(engine: Engine, rule: Buffer): string;
  removeRule(engine: Engine, id: string): boolean;
  list(engine: Engine): string;
  hears(engine: Engine, event: string): boolean;
  diagnostics(engine: Engine): string;
  pending(engine: Engine): string;
  ticket(engine: Engine, id: string): string;
  ticketFor(engine: Engine, toolUseId: string, sessionId: string): string;
  ticketLater(engine: Engine, id: string): Promise<string>;
  resolve(engine: Engine, id: string, approves: boolean, resolution: Buffer): string;
  log(engine: Engine, filter: Buffer): string;
  rulesTool(engine: Engine): string;
  callRulesTool(engine: Engine, args: Buffer, sessionId: string): Promise<string>;
  untrusted(engine: Engine): string;
  trust(engine: Engine, fingerprints: string[]): string;

  reading(value: Buffer): string;
  /** The text itself, not JSON. */
  bytesAsText(bytes: Uint8Array): string;
  /** Paths, not JSON. */
  mentionedFiles(prompt: string, cwd: string): string[];

  numberOf(engine: Engine): number;
  /** A verdict, or a number that stands for a run. */
  start(engine: number, event: ArrayBufferLike): Progress;
  step(run: Run): Progress;
  pass(run: Run): Progress;
  returned(run: Run, tape: Buffer, hasArgs: boolean, hasResult: boolean): Progress;
  /** With no message, the function ran out of time. */
  failedWith(run: Run, message: string | null): Progress;
  /** In milliseconds. */
  timeout(run: Run): number | null;
  workSync(run: Run): void;
  work(run: Run): Promise<void>;
  end(run: Run): void;
}
