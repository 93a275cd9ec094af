"use strict";

const { registerAll, unbound } = require("./callbacks.js");
const { Driver, FIRST_RUN, verdictOf } = require("./driver.js");
const { TicketError, refuseUnknown, typed, warn } = require("./errors.js");
const { snake, writeEvent } = require("./events.js");
const native = require("./native.js");
const { release, take, withValues } = require("./tape.js");
const { isRecord } = require("./values.js");

/** Any other option of a callback is a match field. */
const HOOK_FIELDS = new Set(["id", "description", "enabled", "timeout", "fail", "max_denials", "after", "until"]);

/**
 * Calls the addon, and parses its answer.
 * @param {() => string} call
 */
function ask(call) {
  try {
    return JSON.parse(call());
  } catch (error) {
    throw typed(error);
  }
}

/** @param {() => Promise<string>} call */
async function askLater(call) {
  try {
    return JSON.parse(await call());
  } catch (error) {
    throw typed(error);
  }
}

/** @param {string | URL} path */
function pathOf(path) {
  if (typeof path !== "string" && !(path instanceof URL)) throw new TypeError(`a path is a string, not ${typeof path}`);
  return path instanceof URL && path.protocol === "file:" ? require("node:url").fileURLToPath(path) : path;
}

/**
 * A rule or a callback's options, with each RegExp as the engine spells it. As text, `/drop/i` would never match.
 * @param {unknown} value
 * @returns {any}
 */
function withPatterns(value) {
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

class Hooks {
  #engine;
  #number;
  #limits;
  /** @type {Map<number, Function>} */
  #functions = new Map();
  #lastId = 0;

  /** @param {import("./index").DiscoverOptions & { files?: (string | URL)[] }} options */
  constructor({ hooks = {}, evaluator, mcpCaller, approver, files = [], root, store, ...options } = {}) {
    try {
      const paths = { files: files.map(pathOf), root: root && pathOf(root), store: store && pathOf(store) };
      this.#engine = withValues([{ ...withPatterns(options), ...paths }], native.open);
    } catch (error) {
      throw typed(error);
    }
    this.#number = native.numberOf(this.#engine);
    this.#limits = native.limits(this.#engine);
    warn(native.warnings(this.#engine));
    registerAll(this, hooks);
    if (evaluator) this.evaluator(evaluator);
    if (mcpCaller) this.mcpCaller(mcpCaller);
    if (approver) this.approver(approver);
  }

  /**
   * @param {string | URL | (string | URL)[]} paths
   * @param {import("./index").Options} [options]
   */
  static load(paths, options) {
    return new this({ ...options, files: [paths].flat() });
  }

  /** @param {import("./index").DiscoverOptions} [options] */
  static discover(options) {
    return new this({ ...options, dialects: options?.dialects ?? [] });
  }

  /**
   * @param {string | undefined} name
   * @param {string | undefined} toolName
   * @param {unknown} args
   * @param {Record<string, any> | undefined} wire
   * @param {Record<string, any> | undefined} fields
   * @returns {import("./index").Verdict | Driver}
   */
  #start(name, toolName, args, wire, fields) {
    const tape = take(this.#limits);
    writeEvent(tape, name, toolName, args, wire, fields);
    if (tape.isCut && this.#hasNewLimits()) return this.#start(name, toolName, args, wire, fields);
    let progress;
    try {
      progress = native.start(this.#number, tape.buffer);
    } catch (error) {
      throw typed(error);
    }
    release(tape);
    const given = args ?? fields?.args ?? argsIn(fields) ?? argsIn(wire) ?? wire?.args ?? null;
    if (typeof progress === "number" && progress <= FIRST_RUN) {
      return new Driver(FIRST_RUN - progress, this.#functions, this.#limits, given, fields ?? wire);
    }
    return verdictOf(
      typeof progress === "string" ? JSON.parse(progress).done : progress,
      given,
      fields ?? wire,
      this.#limits,
    );
  }

  /** An edit to the policy may have raised them. */
  #hasNewLimits() {
    const earlier = this.#limits;
    this.#limits = native.limits(this.#engine);
    return this.#limits.some((limit, at) => limit !== earlier[at]);
  }

  /**
   * @param {string} toolName
   * @param {unknown} args
   * @param {Record<string, any>} [fields]
   */
  #startCall(toolName, args, fields) {
    if (typeof toolName !== "string") throw new TypeError("a tool's name is a string");
    return this.#start(undefined, toolName, args ?? {}, undefined, fields);
  }

  /**
   * @param {any} event
   * @param {Record<string, any>} [fields]
   */
  #startEvent(event, fields) {
    const name = typeof event === "string" ? event : event?.hook_event_name;
    if (typeof name !== "string") throw new TypeError("an event is a name, or an object with `hook_event_name`");
    return this.#start(name, undefined, undefined, typeof event === "string" ? undefined : event, fields);
  }

  /** @type {import("./index").Hooks["check"]} */
  async check(toolName, args, fields) {
    fields?.signal?.throwIfAborted();
    const started = this.#startCall(toolName, args, fields);
    return started instanceof Driver ? started.finish(fields?.signal) : started;
  }

  /** @type {import("./index").Hooks["checkSync"]} */
  checkSync(toolName, args, fields) {
    const started = this.#startCall(toolName, args, fields);
    return started instanceof Driver ? started.finishSync() : started;
  }

  /** @type {import("./index").Hooks["emit"]} */
  async emit(event, fields) {
    fields?.signal?.throwIfAborted();
    const started = this.#startEvent(event, fields);
    return started instanceof Driver ? started.finish(fields?.signal) : started;
  }

  /** @type {import("./index").Hooks["emitSync"]} */
  emitSync(event, fields) {
    const started = this.#startEvent(event, fields);
    return started instanceof Driver ? started.finishSync() : started;
  }

  /**
   * @param {any} name
   * @param {any} [fn]
   * @param {any} [options]
   */
  guard(name, fn, options) {
    const { guard } = require("./guard.js");
    const starts = { call: this.#startCall.bind(this), event: this.#startEvent.bind(this) };
    return typeof name === "string" ? guard(this, starts, fn, { ...options, name }) : guard(this, starts, name, fn);
  }

  /**
   * @param {unknown} fn
   * @param {(id: number) => string} register
   */
  #keep(fn, register) {
    if (typeof fn !== "function") throw new TypeError(`a callback is a function, not ${typeof fn}`);
    const id = this.#lastId++;
    ask(() => register(id));
    this.#functions.set(id, fn);
    warn(native.warnings(this.#engine));
    return () => this.#forget(id);
  }

  /** @param {number} id */
  #forget(id) {
    native.forget(this.#engine, id);
    this.#functions.delete(id);
  }

  /** @type {import("./index").Hooks["off"]} */
  off(fn) {
    for (const [id, registered] of this.#functions) {
      if (registered === fn || unbound.get(registered) === fn) this.#forget(id);
    }
  }

  /**
   * @param {string | readonly string[]} event
   * @param {any} options
   * @param {any} [callback]
   */
  on(event, options, callback) {
    if (callback === undefined) [options, callback] = [{}, options];
    /** @type {Record<string, any>} */
    const hook = { id: callback?.name || "callback", on: event, match: {} };
    for (const [key, value] of Object.entries(options ?? {})) {
      const name = snake(key);
      (HOOK_FIELDS.has(name) ? hook : hook.match)[name] = value;
    }
    return this.#keep(callback, (id) =>
      withValues([withPatterns(hook)], (tape) => native.addCallback(this.#engine, id, tape)),
    );
  }

  /**
   * @param {unknown} fn
   * @param {string} service
   */
  #serve(fn, service) {
    return this.#keep(fn, (id) => native.addService(this.#engine, id, service));
  }

  /** @type {import("./index").Hooks["onError"]} */
  onError(callback) {
    return this.on("Error", callback);
  }

  /** @type {import("./index").Hooks["onVerdict"]} */
  onVerdict(observer) {
    return this.#serve(observer, "observer");
  }

  /** @type {import("./index").Hooks["evaluator"]} */
  evaluator(evaluate) {
    return this.#serve(evaluate, "evaluator");
  }

  /** @type {import("./index").Hooks["mcpCaller"]} */
  mcpCaller(call) {
    return this.#serve(call, "mcp_caller");
  }

  /** @type {import("./index").Hooks["approver"]} */
  approver(decide) {
    return this.#serve(decide, "approver");
  }

  /** @type {import("./index").Hooks["addRule"]} */
  addRule(rule) {
    const id = ask(() => withValues([withPatterns(rule)], (tape) => native.addRule(this.#engine, tape)));
    warn(native.warnings(this.#engine));
    return id;
  }

  /** @type {import("./index").Hooks["removeRule"]} */
  removeRule(id) {
    return native.removeRule(this.#engine, id);
  }

  /** @type {import("./index").Hooks["rulesTool"]} */
  rulesTool() {
    return ask(() => native.rulesTool(this.#engine));
  }

  /** @type {import("./index").Hooks["callRulesTool"]} */
  callRulesTool(args, options = {}) {
    const { sessionId = "" } = refuseUnknown(options, ["sessionId"]);
    return askLater(() => withValues([args], (tape) => native.callRulesTool(this.#engine, tape, sessionId)));
  }

  /** @type {import("./index").Hooks["list"]} */
  list() {
    return ask(() => native.list(this.#engine));
  }

  /** @type {import("./index").Hooks["hears"]} */
  hears(event) {
    try {
      return native.hears(this.#engine, event);
    } catch (error) {
      throw typed(error);
    }
  }

  /** @returns {import("./index").Diagnostic[]} */
  get diagnostics() {
    return ask(() => native.diagnostics(this.#engine));
  }

  /** @type {import("./index").Hooks["pending"]} */
  pending() {
    return ask(() => native.pending(this.#engine));
  }

  /** @type {import("./index").Hooks["ticket"]} */
  ticket(ticket) {
    return ask(() => native.ticket(this.#engine, ticket));
  }

  /** @type {import("./index").Hooks["ticketFor"]} */
  ticketFor(toolUseId, options = {}) {
    const { sessionId = "" } = refuseUnknown(options, ["sessionId"]);
    return ask(() => native.ticketFor(this.#engine, toolUseId, sessionId));
  }

  /** @type {import("./index").Hooks["approve"]} */
  approve(ticket, resolution = {}) {
    return ask(() => withValues([resolution], (tape) => native.resolve(this.#engine, ticket, true, tape)));
  }

  /** @type {import("./index").Hooks["reject"]} */
  reject(ticket, resolution = {}) {
    return ask(() => withValues([resolution], (tape) => native.resolve(this.#engine, ticket, false, tape)));
  }

  /** @type {import("./index").Hooks["wait"]} */
  async wait(ticket, options = {}) {
    const { timeout = Infinity, signal } = refuseUnknown(options, ["timeout", "signal"]);
    const { setTimeout: sleep } = require("node:timers/promises");
    const deadline = performance.now() + timeout * 1000;
    for (let pause = 10; ; pause = Math.min(pause * 2, 250)) {
      const found = await askLater(() => native.ticketLater(this.#engine, ticket));
      if (found === null) throw new TicketError(`there is no ticket \`${ticket}\``);
      const left = deadline - performance.now();
      if (found.state !== "pending" || left <= 0) return found;
      await sleep(Math.min(pause, left), undefined, { signal });
    }
  }

  /** @type {import("./index").Hooks["log"]} */
  log(filter) {
    return ask(() => withValues([{ limit: 1000, ...filter }], (tape) => native.log(this.#engine, tape)));
  }

  /** @type {import("./index").Hooks["untrusted"]} */
  untrusted() {
    return ask(() => native.untrusted(this.#engine));
  }

  /** @type {import("./index").Hooks["trust"]} */
  trust(reviews) {
    return ask(() =>
      native.trust(
        this.#engine,
        reviews.map((review) => review.current.fingerprint),
      ),
    );
  }
}

/** @param {Record<string, any> | undefined} fields */
function argsIn(fields) {
  return fields && (fields.tool_input ?? fields.toolInput ?? fields.model_request ?? fields.modelRequest);
}

module.exports = { Hooks };
