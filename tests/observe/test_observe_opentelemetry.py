"""Spans and counters, in the real SDK's in-memory exporters."""

import asyncio
import time

import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from hookline import Hooks
from hookline.opentelemetry import instrument

TOKEN = "ghp_" + "a1B2c3" * 6
VENDOR = {"id": "vendor", "match": {"path": "vendor/"}, "deny": "Off limits."}
TRIAL = {"id": "trial", "match": {"command": "ls"}, "ask": "Sure?", "mode": "observe"}


class Sdk:
    def __init__(self):
        exporter, self.reader, self.traces = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
        self.traces.add_span_processor(SimpleSpanProcessor(exporter))
        self.spans = exporter.get_finished_spans
        self.providers = {"tracer_provider": self.traces, "meter_provider": MeterProvider([self.reader])}

    def counts(self, name, *labels):
        metrics = self.reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
        (points,) = (metric.data.data_points for metric in metrics if metric.name == name)
        return {tuple(point.attributes[label] for label in labels): point.value for point in points}


@pytest.fixture
def sdk():
    return Sdk()


def answers(span):
    return [tuple(it.attributes[f"hookline.hook.{name}"] for name in ("id", "answer", "mode")) for it in span.events]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("store", ["memory", "state.db"])
def test_an_event_is_a_span_under_the_hosts_with_its_hooks_times_and_answers(sdk, store, is_async):
    hooks = Hooks(rules=[TRIAL], store=store)
    hooks.on("PreToolUse", lambda event: time.sleep(0.02), id="slow")
    instrument(hooks, **sdk.providers)
    call = {"tool_name": "Bash", "args": {"command": "ls private"}, "session_id": "s1", "tool_use_id": "c1"}
    with sdk.traces.get_tracer("host").start_as_current_span("turn"):
        assert asyncio.run(hooks.acheck(**call)) if is_async else hooks.check(**call)
    span, turn = sdk.spans()
    assert (span.name, span.parent.span_id) == ("hookline PreToolUse Bash", turn.context.span_id)
    assert turn.start_time <= span.start_time <= span.end_time - 20e6
    named = {"gen_ai.tool.name": "Bash", "gen_ai.tool.call.id": "c1", "gen_ai.conversation.id": "s1"}
    assert {**named, "hookline.action": "allow"}.items() <= dict(span.attributes).items()
    assert answers(span) == [("trial", "ask", "observe"), ("slow", "allow", "enforce")]
    assert span.events[1].attributes["hookline.hook.duration_ms"] >= 20
    assert "private" not in span.to_json()


def test_counters_go_by_action_and_hook_until_it_is_stopped(sdk):
    hooks = Hooks(rules=[VENDOR, {"id": "once", "match": {"command": "pwd"}, "limit": {"max": 1}, "deny": "Enough."}])
    instrument(hooks, **sdk.providers)
    stop = instrument(hooks, **sdk.providers)
    for line in ["cat vendor/a", "cat vendor/b", "pwd", "pwd", "date"]:
        hooks.check("Bash", {"command": line})
    stop()
    hooks.check("Bash", {"command": "date"})
    assert sdk.counts("hookline.verdicts", "hookline.action") == {("deny",): 3, ("allow",): 2}
    by_hook = sdk.counts("hookline.hook.answers", "hookline.hook.id", "hookline.hook.answer")
    assert by_hook == {("vendor", "deny"): 2, ("once", "deny"): 1}
    assert [span.status.status_code for span in sdk.spans()] == [StatusCode.UNSET] * 5


def test_a_failed_hook_is_an_error_without_its_message(sdk):
    hooks = Hooks()
    hooks.on("PreToolUse", lambda event: {}[event.args["name"]], id="broken")
    instrument(hooks, **sdk.providers)
    hooks.check("greet", {"name": "private"})
    (span,) = sdk.spans()
    assert (span.status.status_code, span.attributes["error.type"]) == (StatusCode.ERROR, "crashed")
    assert "private" not in span.to_json()


def test_arguments_are_shown_on_request_and_masked(sdk):
    hooks = Hooks(rules=[VENDOR])
    instrument(hooks, arguments=True, **sdk.providers)
    hooks.check("Bash", {"command": f"cat vendor/a {TOKEN}"})
    (span,) = sdk.spans()
    assert "cat vendor/a" in span.attributes["gen_ai.tool.call.arguments"] and TOKEN not in span.to_json()
    assert span.attributes["hookline.reason"] == "Off limits."


def test_a_guarded_function_has_a_span_before_and_after(sdk):
    hooks = Hooks()
    instrument(hooks, **sdk.providers)
    assert hooks.guard(lambda: 7, name="count")() == 7
    assert [span.name for span in sdk.spans()] == ["hookline PreToolUse count", "hookline PostToolUse count"]
