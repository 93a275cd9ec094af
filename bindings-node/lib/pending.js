"use strict";

const TIMED_OUT = Symbol("timed out");
/** A timer set for longer than this fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** A promise that can be asked whether it has settled, or waited for within a limit. */
class Pending {
  isSettled = false;
  #hasFailed = false;
  /** @type {unknown} */
  #outcome;
  /** @type {(() => void) | undefined} */
  #wake;

  /** @param {PromiseLike<unknown>} promise */
  constructor(promise) {
    Promise.resolve(promise).then(
      (value) => this.#settle(false, value),
      (error) => this.#settle(true, error),
    );
  }

  /**
   * @param {boolean} hasFailed
   * @param {unknown} outcome
   */
  #settle(hasFailed, outcome) {
    if (this.isSettled) return;
    this.isSettled = true;
    this.#hasFailed = hasFailed;
    this.#outcome = outcome;
    this.#wake?.();
  }

  /** What it has settled with. A failure is thrown. */
  value() {
    if (this.#hasFailed) throw this.#outcome;
    return this.#outcome;
  }

  /**
   * Its value, or `TIMED_OUT`. The signal's reason is thrown if it aborts first.
   * @param {number | null} milliseconds
   * @param {AbortSignal | undefined} signal
   */
  async within(milliseconds, signal) {
    signal?.throwIfAborted();
    const abort = () => this.#settle(true, signal?.reason);
    const expire = () => this.#settle(false, TIMED_OUT);
    const timer = milliseconds === null ? undefined : setTimeout(expire, Math.min(milliseconds, LONGEST_TIMER));
    signal?.addEventListener("abort", abort);
    await new Promise((resolve) => {
      this.#wake = () => resolve(undefined);
    });
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    return this.value();
  }
}

exports.Pending = Pending;
exports.TIMED_OUT = TIMED_OUT;
