// A streamed run of the OpenAI Agents SDK that goes on over send-backs, each of which is a new run to the SDK.

import { Readable } from "node:stream";
import type { RunStreamEvent, StreamedRunResult } from "@openai/agents";
import type { AnyAgent } from "./sdk.js";

export type Streamed = StreamedRunResult<unknown, AnyAgent>;

/** The latest run's result, whose stream and `completed` span all the runs. `next` starts the run that follows one. */
export function chain(
  first: Streamed,
  next: (ended: Streamed) => Promise<Streamed | undefined>,
  fail: (error: unknown) => Promise<never>,
  cancel: () => void,
): Streamed {
  let current = first;
  let queue: ReadableStreamDefaultController<RunStreamEvent>;
  let isOpen = true;
  const events = new ReadableStream<RunStreamEvent>({
    start(controller) {
      queue = controller;
    },
    cancel() {
      isOpen = false;
      cancel();
    },
  });

  // As in the SDK, the run goes on whether or not anyone reads its events.
  async function pump() {
    for (let run: Streamed | undefined = first; run; run = await next(run)) {
      current = run;
      for await (const event of run) if (isOpen) queue.enqueue(event);
      await run.completed;
    }
  }
  const completed = pump().catch(fail);
  completed.then(
    () => isOpen && queue.close(),
    (error) => isOpen && queue.error(error),
  );

  function toTextStream({ compatibleWithNodeStreams = false } = {}) {
    const text = events.pipeThrough(
      new TransformStream<RunStreamEvent, string>({
        transform(event, controller) {
          if (event.type === "raw_model_stream_event" && event.data.type === "output_text_delta") {
            controller.enqueue(event.data.delta);
          }
        },
      }),
    );
    return compatibleWithNodeStreams ? Readable.fromWeb(text) : text;
  }

  const spanning: { [Name in keyof Streamed]?: unknown } = {
    completed,
    toStream: () => events,
    toTextStream,
    [Symbol.asyncIterator]: () => events[Symbol.asyncIterator](),
  };
  return new Proxy(first, {
    get(_, name: keyof Streamed) {
      const value = (Object.hasOwn(spanning, name) ? spanning : current)[name];
      return typeof value === "function" ? value.bind(current) : value;
    },
  });
}
