// A result that hands out its content bit by bit. Hooks must see all of it before the caller sees any, so it is read to
// its end, and the caller gets another of its kind.

import { Readable } from "node:stream";
import { types } from "node:util";
import { hasMethod } from "../values/read.js";

export interface Streamed {
  /** Reads it to its end. The promise is there if it is async. */
  read(): unknown;
  /** Another of its kind, which hands out what `review` gives. `review` is called when the first item is wanted. */
  replay(review: () => unknown): unknown;
}

async function collect(items: AsyncIterable<unknown>): Promise<unknown[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export function* replaySync(review: () => unknown): Generator<unknown> {
  yield* [review()].flat();
}

export async function* replayAsync(review: () => unknown): AsyncGenerator<unknown> {
  yield* [await review()].flat();
}

/** A stream's chunks are cut anywhere, even within a credential, so hooks read its text or its bytes as one. */
function ofChunks(source: AsyncIterable<unknown>, make: (chunks: AsyncIterable<unknown>) => unknown): Streamed {
  let isBytes = false;
  return {
    async read() {
      const chunks = await collect(source);
      if (chunks.length === 0) return chunks;
      if (chunks.every((chunk) => typeof chunk === "string")) return chunks.join("");
      isBytes = chunks.every(types.isUint8Array);
      return isBytes ? Buffer.concat(chunks as Uint8Array[]) : chunks;
    },
    replay: (review) =>
      make(
        replayAsync(async () => {
          const content = await review();
          return isBytes && typeof content === "string" ? Buffer.from(content) : content;
        }),
      ),
  };
}

/** Gives nothing for a value that can be read as it is. */
export function streamed(result: unknown): Streamed | undefined {
  if (typeof result !== "object" || result === null) return undefined;
  if (result instanceof ReadableStream) return ofChunks(result, ReadableStream.from);
  // A socket or another duplex stream would lose its writing side.
  if (result instanceof Readable && !hasMethod(result, "write")) {
    const options = { objectMode: result.readableObjectMode, encoding: result.readableEncoding ?? undefined };
    return ofChunks(result, (chunks) => Readable.from(chunks, options));
  }
  // Any other object that can be iterated may have more to it than its items.
  if (!hasMethod(result, "next") && Object.keys(result).length > 0) return undefined;
  if (hasMethod(result, Symbol.asyncIterator)) {
    return { read: () => collect(result as AsyncIterable<unknown>), replay: replayAsync };
  }
  const isIterator = hasMethod(result, "next") && hasMethod(result, Symbol.iterator);
  return isIterator ? { read: () => [...(result as Iterable<unknown>)], replay: replaySync } : undefined;
}
