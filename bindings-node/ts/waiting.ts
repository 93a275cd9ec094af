/** A timer set for longer than this fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * Waits for a promise, and gives nothing if the time runs out first. If the signal aborts first, its reason is thrown.
 */
export async function within<T>(
  promise: PromiseLike<T>,
  milliseconds: number | null,
  signal: AbortSignal | undefined,
): Promise<{ value: T } | undefined> {
  let timer: NodeJS.Timeout | undefined;
  let abort = () => {};
  try {
    return await new Promise((resolve, reject) => {
      Promise.resolve(promise).then((value) => resolve({ value }), reject);
      abort = () => reject(signal?.reason);
      if (signal?.aborted) abort();
      signal?.addEventListener("abort", abort);
      if (milliseconds !== null) timer = setTimeout(resolve, Math.min(milliseconds, LONGEST_TIMER), undefined);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
