/** A timer set for longer than this fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;
const SETTLED = Promise.resolve();

/**
 * Waits for a promise, and gives nothing if the time runs out first. If the signal aborts first, its reason is thrown.
 */
export function within<T>(
  promise: PromiseLike<T>,
  milliseconds: number | null,
  signal: AbortSignal | undefined,
): Promise<{ value: T } | undefined> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    let isOver = false;
    const end = <V>(settle: (outcome: V) => void, outcome: V) => {
      isOver = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      settle(outcome);
    };
    const abort = () => end(reject, signal?.reason);
    Promise.resolve(promise).then(
      (value) => end(resolve, { value }),
      (error) => end(reject, error),
    );
    if (signal?.aborted) return abort();
    signal?.addEventListener("abort", abort);
    // Most callbacks have settled by then, and a timer costs more than they do.
    SETTLED.then(() => {
      if (isOver || milliseconds === null) return;
      timer = setTimeout(() => end(resolve, undefined), Math.min(milliseconds, LONGEST_TIMER));
    });
  });
}
