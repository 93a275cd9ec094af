"use strict";

// Performs a run's steps. It never looks at a decision.

const { warn } = require("./errors.js");
const { readEvent, resultName } = require("./events.js");
const { FOR_AGENT, graft } = require("./graft.js");
const native = require("./native.js");
const { Pending, TIMED_OUT } = require("./pending.js");
const { withValues } = require("./tape.js");
const { describe, readsAs } = require("./values.js");

const BLANK = -1;
const WORK = -2;
const FIRST_RUN = -3;

/**
 * @typedef {import("./index").Verdict} Verdict
 * @typedef {import("./native-types").Progress} Progress
 * @typedef {{ args: unknown[], result: unknown[] }} Answers What callbacks have put in place of each, in order.
 */

/**
 * @param {number | any} done `BLANK`, or the addon's last message.
 * @param {unknown} given The arguments as the caller gave them.
 * @param {any} [fields] The event's other fields.
 * @param {readonly number[]} [limits]
 * @param {Answers} [answers]
 * @returns {Verdict}
 */
function verdictOf(done, given, fields, limits = [], answers = undefined) {
  if (done === BLANK) {
    return {
      action: "allow",
      allowed: true,
      reason: null,
      hooks: [],
      args: given,
      result: null,
      context: [],
      approved: false,
      ticket: null,
      failures: [],
      matches: [],
      directives: {},
    };
  }
  const { verdict, warnings } = done;
  warn(warnings);
  const { args = [], result = [] } = (fields?.[FOR_AGENT] ? undefined : answers) ?? {};
  verdict.args = verdict.args === null ? given : graft(verdict.args, given, args, limits);
  if (verdict.result !== null) verdict.result = graft(verdict.result, resultIn(fields), result, limits);
  return verdict;
}

/** @param {Record<string, any> | undefined} fields */
function resultIn(fields) {
  return (
    fields?.result ?? fields?.tool_response ?? fields?.toolResponse ?? fields?.model_response ?? fields?.modelResponse
  );
}

/**
 * A copy of a JSON value, which shares its strings.
 * @param {any} json
 * @returns {unknown}
 */
function copy(json) {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map(copy);
  const fields = { ...json };
  for (const key in fields) if (typeof fields[key] === "object") fields[key] = copy(fields[key]);
  return fields;
}

class Driver {
  /** @type {unknown} What the latest function was given. */
  #argument;
  /** @type {any} What the latest callback was given, and its arguments and result as they were then. */
  #event;
  /** @type {unknown} */
  #pristine;
  /** @type {unknown} */
  #pristineResult;
  /** The result's other name on the event. */
  #resultField = "";
  /** @type {Answers | undefined} */
  #answers;
  /** @type {Verdict | undefined} */
  verdict;

  /**
   * @param {import("./native-types").Run} run
   * @param {Map<number, Function>} functions
   * @param {readonly number[]} limits
   * @param {unknown} given
   * @param {object | undefined} fields
   */
  constructor(run, functions, limits, given, fields) {
    this.run = run;
    this.functions = functions;
    this.limits = limits;
    this.given = given;
    this.fields = fields;
  }

  /**
   * Goes on until the verdict is set, or something must be waited for.
   * @param {Progress} progress
   * @returns {PromiseLike<unknown> | undefined} What a function returned, or nothing if there is work to do.
   */
  advance(progress) {
    while (progress !== WORK) {
      const message = typeof progress === "string" ? JSON.parse(progress) : undefined;
      if (progress === BLANK || message?.done) {
        this.verdict = verdictOf(message?.done ?? BLANK, this.given, this.fields, this.limits, this.#answers);
        break;
      }
      const id = message ? this.#prepare(message) : /** @type {number} */ (progress);
      let value;
      try {
        value = this.functions.get(id)?.(this.#argument);
        if (typeof value?.then === "function") return value;
      } catch (error) {
        progress = native.failedWith(this.run, describe(error));
        continue;
      }
      progress = this.returned(value);
    }
    return undefined;
  }

  /**
   * Makes the argument of a call.
   * @param {any} message
   * @returns {number} The function's id.
   */
  #prepare({ event, request, observe }) {
    const [id, subject, verdict] = event ?? request ?? observe;
    this.#event = event && readEvent(subject);
    this.#argument = observe
      ? Object.defineProperty(verdict, "event", { value: readEvent(subject) })
      : (this.#event ?? subject);
    if (event) {
      this.#pristine = copy(this.#event.args);
      this.#pristineResult = copy(this.#event.result);
      if (this.#pristineResult !== undefined) this.#resultField = resultName(subject);
    }
    return id;
  }

  /** The result, if a callback has changed it in place under either of its names. */
  #editedResult() {
    const event = this.#event;
    const before = this.#pristineResult;
    if (before === undefined) return event.result;
    if (!readsAs(event.result, before)) return event.result ?? null;
    const other = event[this.#resultField];
    return other === event.result || readsAs(other, before) ? undefined : (other ?? null);
  }

  /** @param {any} value */
  returned(value) {
    /** @type {unknown} */
    let args;
    /** @type {unknown} */
    let result;
    try {
      if (this.#event) {
        args = readsAs(this.#event.args, this.#pristine) ? undefined : this.#event.args;
        result = this.#editedResult();
      }
      if (value === undefined && args === undefined && result === undefined) return native.pass(this.run);
      this.#keep(value?.args ?? args, value?.result ?? result);
    } catch (error) {
      return native.failedWith(this.run, describe(error));
    }
    const reply = (/** @type {Buffer} */ tape) =>
      native.returned(this.run, tape, args !== undefined, result !== undefined);
    return withValues([value, args, result], reply, this.limits);
  }

  /**
   * @param {unknown} args
   * @param {unknown} result
   */
  #keep(args, result) {
    this.#answers ??= { args: [], result: [] };
    if (args !== undefined) this.#answers.args.push(args);
    if (result !== undefined) this.#answers.result.push(result);
  }

  finishSync() {
    try {
      for (;;) {
        const pending = this.advance(native.step(this.run));
        if (this.verdict) return this.verdict;
        if (pending) {
          pending.then(undefined, () => {});
          throw new TypeError("a callback is async, so use `await hooks.check(...)` or `emit`");
        }
        native.workSync(this.run);
      }
    } finally {
      native.end(this.run);
    }
  }

  /** @param {AbortSignal | undefined} signal */
  async finish(signal) {
    try {
      let progress = native.step(this.run);
      for (;;) {
        const pending = this.advance(progress);
        if (this.verdict) return this.verdict;
        if (!pending) {
          await new Pending(native.work(this.run)).within(null, signal);
          progress = native.step(this.run);
          continue;
        }
        try {
          const waited = new Pending(pending);
          // Most async callbacks have already finished, and a timer costs more than all the rest.
          await undefined;
          const value = waited.isSettled ? waited.value() : await waited.within(native.timeout(this.run), signal);
          progress = value === TIMED_OUT ? native.failedWith(this.run, null) : this.returned(value);
        } catch (error) {
          signal?.throwIfAborted();
          progress = native.failedWith(this.run, describe(error));
        }
      }
    } finally {
      native.end(this.run);
    }
  }
}

exports.Driver = Driver;
exports.FIRST_RUN = FIRST_RUN;
exports.verdictOf = verdictOf;
