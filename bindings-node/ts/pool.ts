/** Enough for the calls that are under way at once in most programs. */
const MOST_SPARE = 64;

/**
 * Native objects that are used many times. Node frees one only between turns of its event loop, so a loop of checks
 * would pile up new ones.
 */
export class Pool<T> {
  readonly #spare: T[] = [];

  constructor(private readonly make: () => T) {}

  take(): T {
    return this.#spare.pop() ?? this.make();
  }

  give(item: T): void {
    if (this.#spare.length < MOST_SPARE) this.#spare.push(item);
  }
}
