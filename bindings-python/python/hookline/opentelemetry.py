"""A span for each event, and counters by action and hook. It needs `pip install hookline[opentelemetry]`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from opentelemetry import metrics, trace

from ._hooks import Hooks
from ._native import __version__

__all__ = ["instrument"]


def instrument(
    hooks: Hooks,
    *,
    arguments: bool = False,
    tracer_provider: trace.TracerProvider | None = None,
    meter_provider: metrics.MeterProvider | None = None,
) -> Callable[[], None]:
    """Report each event under the current span, and return a function that stops it. A second call replaces the first.

    With `arguments`, spans also have a call's arguments and the verdict's reason, masked as in the audit trail.
    """
    tracer = trace.get_tracer("hookline", __version__, tracer_provider)
    counter = cache(metrics.get_meter("hookline", __version__, meter_provider).create_counter)

    def report(told: dict[str, Any]) -> None:
        start, end = (seconds * 10**9 + nanoseconds for seconds, nanoseconds in (told["start"], told["end"]))
        span = tracer.start_span(told["name"], attributes=told["attributes"], start_time=start)
        for event in told["events"]:
            span.add_event(event["name"], event["attributes"], end)
        if told["error"]:
            span.set_status(trace.StatusCode.ERROR, told["error"])
        span.end(end)
        for count in told["counts"]:
            counter(count["name"], count["unit"], count["description"]).add(1, count["attributes"])

    number = hooks._add_service(report, "tracer_with_arguments" if arguments else "tracer")
    return lambda: hooks._forget(number)
