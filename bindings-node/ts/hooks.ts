import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { addon, parse, type Slot } from "./addon.js";
import { registerAll, unbound } from "./callbacks.js";
import { finish, finishSync, type Started } from "./driver.js";
import { asItIs, Engine } from "./engine.js";
import { refuseUnknown, TicketError, throwTyped, typed } from "./errors.js";
import { snake } from "./events.js";
import { guard } from "./guard/index.js";
import { surroundings } from "./session.js";
import type * as T from "./types.js";
import { type Fields, isRecord } from "./values/read.js";
import { withValue } from "./values/tape.js";

/** Any other option of a callback is a match field. */
const HOOK_FIELDS = new Set([
  "id",
  "description",
  "enabled",
  "timeout",
  "fail",
  "max_denials",
  "after",
  "until",
  "mode",
]);

type Path = string | URL;
type AnyFunction = (...params: T.Unchecked[]) => unknown;
type ReturningRefusals<F extends AnyFunction> = T.GuardOptions<Parameters<F>> & { onRefusal: "return" };
type WithRefusals<F extends AnyFunction> = (...params: Parameters<F>) => T.OrRefusal<ReturnType<F>>;

function pathOf(path: Path): Path {
  if (typeof path !== "string" && !(path instanceof URL)) throw new TypeError(`a path is a string, not ${typeof path}`);
  return path instanceof URL && path.protocol === "file:" ? fileURLToPath(path) : path;
}

/** A rule or a callback's options, with each RegExp as the engine spells it. As text, `/drop/i` would never match. */
function withPatterns(value: unknown): unknown {
  if (value instanceof RegExp) {
    const flags = value.flags.replace(/[^ims]/g, "");
    return flags ? `(?${flags})${value.source}` : value.source;
  }
  if (Array.isArray(value)) return value.map(withPatterns);
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).map(([key, field]) => {
    if (key === "pattern" || key === "regex" || !(field instanceof RegExp)) return [key, withPatterns(field)];
    throw new TypeError(`\`${key}\` takes no RegExp; \`pattern\` and \`regex\` do`);
  });
  return Object.fromEntries(fields);
}

/** A policy, its store and your callbacks. */
export class Hooks {
  readonly #engine: Engine;

  constructor(options?: T.Options);
  constructor(given: T.DiscoverOptions & { files?: Path[] } = {}) {
    const { hooks = {}, evaluator, mcpCaller, approver, files = [], root, store, ...options } = given;
    const paths = { files: files.map(pathOf), root: root && pathOf(root), store: store && pathOf(store) };
    this.#engine = new Engine(this, withPatterns({ ...options, ...paths }));
    registerAll(this, hooks);
    if (evaluator) this.evaluator(evaluator);
    if (mcpCaller) this.mcpCaller(mcpCaller);
    if (approver) this.approver(approver);
  }

  /** Reads these files, of any dialect. They are trusted. */
  static load(paths: T.OneOrMany<string | URL>, options?: T.Options): Hooks {
    return new this({ ...options, files: [paths].flat() } as T.Options);
  }

  /** Reads the managed, user and project scopes. */
  static discover(options?: T.DiscoverOptions): Hooks {
    return new this({ ...options, dialects: options?.dialects ?? [] } as T.Options);
  }

  #startCall(toolName: string, args: unknown, fields: T.Fields | undefined): Started<T.Verdict> {
    if (typeof toolName !== "string") throw new TypeError("a tool's name is a string");
    return this.#engine.start({ toolName, args: args ?? {}, fields });
  }

  #startEvent(event: string | T.WireEvent, fields: T.Fields | undefined): Started<T.Verdict> {
    const name = typeof event === "string" ? event : event?.hook_event_name;
    if (typeof name !== "string") throw new TypeError("an event is a name, or an object with `hook_event_name`");
    return this.#engine.start({ name, wire: typeof event === "string" ? undefined : (event as T.Args), fields });
  }

  /** Decides on a tool call, without blocking the event loop. */
  async check<A = T.Args>(toolName: string, args?: A, fields?: T.Fields): Promise<T.Verdict<A>> {
    fields?.signal?.throwIfAborted();
    return finish(this.#startCall(toolName, args, fields), fields?.signal);
  }

  /** `check`, blocking while scripts run. It throws a `TypeError` if it meets an async callback. */
  checkSync<A = T.Args>(toolName: string, args?: A, fields?: T.Fields): T.Verdict<A> {
    return finishSync(this.#startCall(toolName, args, fields));
  }

  /** Decides on any event, given by name or in wire form. */
  async emit<W extends T.WireEvent>(event: T.EventName | W, fields?: T.EventFields): Promise<T.Verdict> {
    fields?.signal?.throwIfAborted();
    return finish(this.#startEvent(event, fields), fields?.signal);
  }

  /** `emit`, blocking while scripts run. It throws a `TypeError` if it meets an async callback. */
  emitSync<W extends T.WireEvent>(event: T.EventName | W, fields?: T.EventFields): T.Verdict {
    return finishSync(this.#startEvent(event, fields));
  }

  /**
   * Wraps a function in `PreToolUse` and `PostToolUse` or `PostToolUseFailure`. The wrapper throws `Denied` or
   * `ApprovalRequired`, or returns a synthesized result. A function that is not declared `async` uses `checkSync`.
   */
  guard<F extends AnyFunction>(fn: F, options: ReturningRefusals<F>): WithRefusals<F>;
  guard<F extends AnyFunction>(name: string, fn: F, options: ReturningRefusals<F>): WithRefusals<F>;
  guard<F extends AnyFunction>(fn: F, options?: T.GuardOptions<Parameters<F>>): F;
  guard<F extends AnyFunction>(name: string, fn: F, options?: T.GuardOptions<Parameters<F>>): F;
  guard(first: string | AnyFunction, second?: AnyFunction | T.GuardOptions, third?: T.GuardOptions): AnyFunction {
    if (typeof first === "string") return guard(this, second as AnyFunction, { ...third, name: first });
    return guard(this, first, second as T.GuardOptions);
  }

  /** Registers a callback, and returns a function that removes it. Callbacks run in this order, before scripts. */
  on(event: T.OneOrMany<T.EventName>, callback: T.Callback): () => void;
  on(event: T.OneOrMany<T.EventName>, options: T.CallbackOptions, callback: T.Callback): () => void;
  on(event: T.OneOrMany<T.EventName>, second: T.CallbackOptions | T.Callback, third?: T.Callback): () => void {
    const [options, callback] = third === undefined ? [{}, second as T.Callback] : [second, third];
    const match: Fields = {};
    const hook: Fields = { id: callback?.name || "callback", on: event, match };
    for (const [key, value] of Object.entries(options ?? {})) {
      const name = snake(key);
      (HOOK_FIELDS.has(name) ? hook : match)[name] = value;
    }
    return this.#engine.keep(callback, (id) =>
      withValue(withPatterns(hook), (it) => addon.addCallback(this.#engine.handle, id, it)),
    );
  }

  /** Removes a function from wherever it is registered. */
  off(fn: (...params: never[]) => unknown): void {
    for (const [id, registered] of this.#engine.functions) {
      if (registered === fn || unbound.get(registered) === fn) this.#engine.forget(id);
    }
  }

  /** Hears of hooks that fail, and of errors that the host emits. */
  onError(listener: T.Listener): () => void {
    return this.on("Error", listener as T.Callback);
  }

  /** Hears every verdict, also those that a rule settled. */
  onVerdict(observer: T.Observer): () => void {
    return this.#engine.serve(observer, "observer");
  }

  evaluator(evaluate: T.Evaluator): () => void {
    return this.#engine.serve(evaluate, "evaluator");
  }

  mcpCaller(call: T.McpCaller): () => void {
    return this.#engine.serve(call, "mcp_caller");
  }

  approver(decide: T.Approver): () => void {
    return this.#engine.serve(decide, "approver");
  }

  /** Adds a rule in the session scope, and returns its id. */
  addRule(rule: T.Rule): string {
    const id = parse(withValue(withPatterns(rule), (tape) => addon.addRule(this.#engine.handle, tape)));
    this.#engine.warn();
    return id;
  }

  /** Whether there was such a rule in the session scope. */
  removeRule(id: string): boolean {
    return addon.removeRule(this.#engine.handle, id);
  }

  /** The definition of a tool with which an agent lists the rules and proposes changes. */
  rulesTool(): { name: string; description: string; input_schema: T.Args } {
    return parse(addon.rulesTool(this.#engine.handle));
  }

  /** Runs that tool, and returns what the model is to read. A change waits on a ticket. */
  callRulesTool(args: T.Args, options: { sessionId?: string | undefined } = {}): Promise<T.RulesToolResult> {
    const { sessionId = surroundings.getStore()?.sessionId ?? "" } = refuseUnknown(options, ["sessionId"]);
    return withValue(args, (tape) => addon.callRulesTool(this.#engine.handle, tape, sessionId)).then(parse, throwTyped);
  }

  /** Every hook, disabled and untrusted ones too. */
  list(): T.HookInfo[] {
    return parse(addon.list(this.#engine.handle));
  }

  /** Whether any hook or observer hears of this event, so that a host can skip one that is costly to build. */
  hears(event: T.EventName): boolean {
    return typed(() => addon.hears(this.#engine.handle, event));
  }

  /** Hooks that cannot fire, a broken edit, a failing store. */
  get diagnostics(): T.Diagnostic[] {
    return parse(addon.diagnostics(this.#engine.handle));
  }

  /** The tickets that wait for a person, oldest first. */
  pending(filter: T.TicketFilter = {}): T.Ticket[] {
    return parse(withValue(filter, (tape) => addon.pending(this.#engine.handle, tape)));
  }

  ticket(ticket: string): T.Ticket | null {
    return parse(typed(() => addon.ticket(this.#engine.handle, ticket)));
  }

  /** The ticket that last held the call with this id, in whatever state. */
  ticketFor(toolUseId: string, options: { sessionId?: string | undefined } = {}): T.Ticket | null {
    const { sessionId = surroundings.getStore()?.sessionId ?? "" } = refuseUnknown(options, ["sessionId"]);
    return parse(typed(() => addon.ticketFor(this.#engine.handle, toolUseId, sessionId)));
  }

  #resolve(ticket: string, approves: boolean, resolution: object): T.Ticket {
    const { handle } = this.#engine;
    const start = (slot: Slot) => withValue(resolution, (it) => addon.resolve(slot, handle, ticket, approves, it));
    return finishSync(this.#engine.drive(start, asItIs), { leavesAsync: true });
  }

  /** Lets the held call through once, when it is made again: as it is, with other `args`, or with a `result`. */
  approve(
    ticket: string,
    resolution: { by?: string; reason?: string; args?: T.Args; result?: unknown } = {},
  ): T.Ticket {
    return this.#resolve(ticket, true, resolution);
  }

  /** Denies the held call until the next prompt. The model is told the reason. */
  reject(ticket: string, resolution: { by?: string; reason?: string } = {}): T.Ticket {
    return this.#resolve(ticket, false, resolution);
  }

  /** Waits until the ticket is no longer pending, or for `timeout` seconds. */
  async wait(ticket: string, options: { timeout?: number; signal?: AbortSignal } = {}): Promise<T.Ticket> {
    const { timeout = Infinity, signal } = refuseUnknown(options, ["timeout", "signal"]);
    const deadline = performance.now() + timeout * 1000;
    for (let pause = 10; ; pause = Math.min(pause * 2, 250)) {
      const found = parse(await addon.ticketLater(this.#engine.handle, ticket).catch(throwTyped));
      if (found === null) throw new TicketError(`there is no ticket \`${ticket}\``);
      const left = deadline - performance.now();
      if (found.state !== "pending" || left <= 0) return found;
      await sleep(Math.min(pause, left), undefined, { signal });
    }
  }

  /** The latest audit records, oldest first. */
  log(filter?: T.LogFilter): T.AuditRecord[] {
    return parse(withValue({ limit: 1000, ...filter }, (tape) => addon.log(this.#engine.handle, tape)));
  }

  /** The hooks that are new, or have changed since they were approved. */
  untrusted(): T.Review[] {
    return parse(typed(() => addon.untrusted(this.#engine.handle)));
  }

  /** Approves hooks from `untrusted()`, exactly as they were shown, and returns their ids. */
  trust(reviews: readonly T.Review[]): string[] {
    const fingerprints = reviews.map((review) => review.current.fingerprint);
    return parse(typed(() => addon.trust(this.#engine.handle, fingerprints)));
  }
}
