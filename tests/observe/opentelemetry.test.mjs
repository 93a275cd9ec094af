// Spans and counters, in the real SDK's in-memory exporters.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { context, metrics, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import * as metricsSdk from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";

/** hookline as a user has it: a copy beside the API, from where it can find it. */
function install() {
  const own = (path) => fileURLToPath(new URL(path, import.meta.url));
  const project = mkdtempSync(join(tmpdir(), "hookline-"));
  after(() => rmSync(project, { recursive: true }));
  const copy = join(project, "node_modules/hookline");
  mkdirSync(copy, { recursive: true });
  for (const path of ["package.json", "bindings-node/lib"]) {
    cpSync(own(`../../${path}`), join(copy, path), { recursive: true });
  }
  symlinkSync(own("../../bindings-node/native"), join(copy, "bindings-node/native"));
  symlinkSync(own("node_modules/@opentelemetry"), join(project, "node_modules/@opentelemetry"));
  return createRequire(join(project, "main.js"));
}

const require = install();
const { Hooks } = require("hookline");
const { instrument } = require("hookline/opentelemetry");
const VENDOR = { id: "vendor", match: { path: "vendor/" }, deny: "Off limits." };
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

function tracing() {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  return { tracerProvider, spans: () => exporter.getFinishedSpans() };
}

test("each event is a span under its own host's, with its hooks' times and answers", async () => {
  const { tracerProvider, spans } = tracing();
  const hooks = new Hooks({ rules: [{ id: "script", run: "true" }] });
  hooks.on("PreToolUse", { id: "slow" }, () => sleep(30));
  instrument(hooks, { tracerProvider });
  const turn = (sessionId) =>
    tracerProvider.getTracer("host").startActiveSpan(sessionId, async (span) => {
      await hooks.check("Bash", { command: "ls private" }, { sessionId });
      return span.spanContext().spanId;
    });
  const [a, b] = await Promise.all([turn("a"), turn("b")]);
  const parents = spans().map((it) => [it.attributes["gen_ai.conversation.id"], it.parentSpanContext.spanId]);
  assert.deepEqual(Object.fromEntries(parents), { a, b });
  const [{ name, attributes, events, duration }] = spans();
  assert.equal(name, "hookline PreToolUse Bash");
  assert.deepEqual(
    events.map((it) => [it.attributes["hookline.hook.id"], it.attributes["hookline.hook.answer"]].join()),
    ["slow,allow", "script,allow"],
  );
  assert.ok(events[0].attributes["hookline.hook.duration_ms"] >= 20 && duration[0] * 1e9 + duration[1] >= 20e6);
  assert.doesNotMatch(JSON.stringify([attributes, events]), /private/);
});

test("the global SDK may start later, and counts by action and hook until it is stopped", async () => {
  const hooks = new Hooks({ rules: [VENDOR] });
  const stop = instrument(hooks);
  hooks.checkSync("Bash", { command: "date" });
  const { tracerProvider, spans } = tracing();
  const exporter = new metricsSdk.InMemoryMetricExporter(metricsSdk.AggregationTemporality.CUMULATIVE);
  const meters = new metricsSdk.MeterProvider({
    readers: [new metricsSdk.PeriodicExportingMetricReader({ exporter })],
  });
  trace.setGlobalTracerProvider(tracerProvider);
  metrics.setGlobalMeterProvider(meters);
  for (const command of ["cat vendor/a", "cat vendor/b", "date"]) hooks.checkSync("Bash", { command });
  stop();
  hooks.checkSync("Bash", { command: "date" });
  await meters.forceFlush();
  const all = exporter.getMetrics()[0].scopeMetrics[0].metrics;
  await meters.shutdown();
  const counts = (name, label) =>
    Object.fromEntries(
      all.find((it) => it.descriptor.name === name).dataPoints.map((it) => [it.attributes[label], it.value]),
    );
  assert.deepEqual(counts("hookline.verdicts", "hookline.action"), { deny: 2, allow: 1 });
  assert.deepEqual(counts("hookline.hook.answers", "hookline.hook.id"), { vendor: 2 });
  assert.equal(spans().length, 3);
});

test("a failed hook is an error, and arguments are shown on request", () => {
  const { tracerProvider, spans } = tracing();
  const hooks = new Hooks();
  hooks.on("PreToolUse", () => JSON.parse("{"));
  instrument(hooks, { tracerProvider, arguments: true });
  hooks.checkSync("greet", { name: "a" });
  const [{ status, attributes }] = spans();
  assert.deepEqual([status.code, attributes["gen_ai.tool.call.arguments"]], [SpanStatusCode.ERROR, '{"name":"a"}']);
});

test("a tracer that throws changes no verdict", () => {
  const hooks = new Hooks({ rules: [VENDOR] });
  instrument(hooks, { tracerProvider: { getTracer: () => ({ startSpan: () => JSON.parse("{") }) } });
  const actions = ["ls", "cat vendor/a"].map((command) => hooks.checkSync("Bash", { command }).action);
  assert.deepEqual(actions, ["allow", "deny"]);
});
