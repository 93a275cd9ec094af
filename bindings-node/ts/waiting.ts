/** A timer set for longer than this fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;
const SETTLED = Promise.resolve();

/**
 * Rings, at most once, if a wait outlasts its time or the signal aborts. One alarm serves a run's waits in turn.
 * Most of them are over within a microtask, and a timer or a listener costs more than they do, so those come later.
 */
export class Alarm {
  hasRung = false;
  /** It is undefined between waits, and null for a wait with no limit. */
  #milliseconds: number | null | undefined;
  #isNew = false;
  #isWatched = false;
  #disarm: (() => void) | undefined;

  constructor(
    private readonly signal: AbortSignal | undefined,
    private readonly onRing: () => void,
  ) {}

  set(milliseconds: number | null): void {
    this.#milliseconds = milliseconds;
    this.#isNew = true;
    if (!this.#isWatched) this.#watch();
  }

  clear(): void {
    this.#disarm?.();
    this.#milliseconds = this.#disarm = undefined;
  }

  /** Looks once in each round of microtasks, until no new wait has begun. */
  async #watch(): Promise<void> {
    this.#isWatched = true;
    await SETTLED;
    while (this.#isNew) {
      this.#isNew = false;
      await SETTLED;
    }
    this.#isWatched = false;
    if (this.#milliseconds === undefined) return;
    if (this.signal?.aborted) this.#ring();
    else this.#arm(this.#milliseconds);
  }

  #arm(milliseconds: number | null): void {
    const ring = () => this.#ring();
    const timer = milliseconds === null ? undefined : setTimeout(ring, Math.min(milliseconds, LONGEST_TIMER));
    this.signal?.addEventListener("abort", ring);
    this.#disarm = () => {
      clearTimeout(timer);
      this.signal?.removeEventListener("abort", ring);
    };
  }

  #ring(): void {
    this.clear();
    this.hasRung = true;
    this.onRing();
  }
}
