// A span for each event, and counters by action and hook.

import {
  type Attributes,
  type Counter,
  type HrTime,
  type MeterProvider,
  metrics,
  SpanStatusCode,
  type TracerProvider,
  trace,
} from "@opentelemetry/api";
import { engineOf } from "./engine.js";
import { refuseUnknown } from "./errors.js";
import type { Hooks } from "./hooks.js";

export interface InstrumentOptions {
  /** Spans also have a call's arguments and the verdict's reason, masked as in the audit trail. */
  arguments?: boolean | undefined;
  /** By default, the global one. */
  tracerProvider?: TracerProvider | undefined;
  /** By default, the global one. */
  meterProvider?: MeterProvider | undefined;
}

/** A span, as `telemetry.rs` writes it. */
interface Told {
  name: string;
  start: HrTime;
  end: HrTime;
  attributes: Attributes;
  error: string | null;
  events: { name: string; attributes: Attributes }[];
  counts: { name: string; unit: string; description: string; attributes: Attributes }[];
}

/** Reports each event under the active span, and returns a function that stops it. A second call replaces the first. */
export function instrument(hooks: Hooks, options: InstrumentOptions = {}): () => void {
  const { tracerProvider, meterProvider } = refuseUnknown(options, ["arguments", "tracerProvider", "meterProvider"]);
  const tracer = (tracerProvider ?? trace).getTracer("hookline");
  const counters = new Map<string, Counter>();
  let provider: MeterProvider | undefined;

  function count({ name, unit, description, attributes }: Told["counts"][number]): void {
    // Unlike a tracer, a meter that was made before the SDK started never begins to work.
    const current = meterProvider ?? metrics.getMeterProvider();
    if (current !== provider) counters.clear();
    provider = current;
    const counter = counters.get(name) ?? current.getMeter("hookline").createCounter(name, { unit, description });
    counters.set(name, counter);
    counter.add(1, attributes);
  }

  function report({ name, start, end, attributes, error, events, counts }: Told): void {
    const span = tracer.startSpan(name, { attributes, startTime: start });
    for (const event of events) span.addEvent(event.name, event.attributes, end);
    if (error) span.setStatus({ code: SpanStatusCode.ERROR, message: error });
    span.end(end);
    counts.forEach(count);
  }

  return engineOf(hooks).serve(report, options.arguments ? "tracer_with_arguments" : "tracer");
}
