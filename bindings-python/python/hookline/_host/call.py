"""A tool call, for every adapter and for `guard`.

It is written once, as coroutines. For a caller that blocks they never suspend, and `now` runs them without a loop.
"""

from __future__ import annotations

import json
from collections.abc import Awaitable, Coroutine
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from .._errors import ApprovalRequired, Denied, Refusal
from .._native import surrounding

if TYPE_CHECKING:
    from .._hooks import Hooks
    from .._native import Decision, Host, Operation

T = TypeVar("T")

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)

#: The calls whose tools are running here, outermost first. An agent that starts within one is a subagent.
callers: ContextVar[tuple[Call, ...]] = ContextVar("hookline.callers", default=())


def caller_under(hooks: Hooks) -> Call | None:
    """The innermost of the `callers` that this policy has decided."""
    for call in reversed(callers.get()):
        if call.hooks is hooks:
            return call
    return None


def now(steps: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never suspends."""
    try:
        steps.send(None)
    except StopIteration as done:
        return cast("T", done.value)
    raise RuntimeError("a blocking call tried to wait on an event loop")


class Parameters(Protocol):
    def seen(self, given: Any) -> tuple[Any, list[str]]:
        """The arguments as they will run, and the names of those whose values cannot be told."""

    def to_run(self, given: Any, seen: Any, final: Any) -> Any:
        """What to give the tool, so that it runs with `final` where hooks saw `seen`."""


class Call:
    #: What to give the tool, once the call is decided.
    args: Any
    decision: Decision | None = None

    def __init__(
        self,
        hooks: Hooks,
        host: Host,
        fields: dict[str, Any],
        given: object,
        parameters: Parameters,
        *,
        blocks: bool,
        can_pause: bool = True,
    ) -> None:
        self.hooks, self.fields, self.blocks, self.name = hooks, fields, blocks, str(fields["tool_name"])
        self.args, self._given, self._parameters = given, given, parameters
        self.seen, unknown = parameters.seen(given)
        event = {"hook_event_name": "PreToolUse", **fields, "tool_input": self.seen}
        self._call = host.call({**event, "unknown_args": unknown} if unknown else event, can_pause)

    def _drive(self, operation: Operation[T]) -> Awaitable[T]:
        return self.hooks._perform(operation, blocks=self.blocks)

    async def _follow(self, operation: Operation[Decision]) -> Decision:
        """The tool will coerce arguments that a hook or a person has changed, so they are checked as it will."""
        decision = await self._drive(operation)
        if decision.tool is not None:
            self.name, self._given, self.seen = decision.tool, None, None
        if decision.args is not None:
            self.args = self._parameters.to_run(self._given, self.seen, decision.args)
            if decision.goes_on:
                decision = await self._drive(self._call.confirm(self._parameters.seen(self.args)[0]))
        elif decision.goes_on:
            self.args = self._parameters.to_run(self._given, self.seen, self.seen)
        self.decision = decision
        return decision

    async def decide(self) -> Decision:
        return self.decision or await self._follow(self._call.decide())

    async def resume(self, approves: bool | None, parameters: Parameters | None = None, **answer: object) -> Decision:
        """Passes on what a person has told the framework. `parameters` are those of a `tool` that they have named."""
        self._parameters = parameters or self._parameters
        return await self._follow(self._call.resume({"approves": approves, **answer}))

    async def refuse_stale_answer(self) -> None:
        await self._follow(self._call.refuse_stale_answer())

    async def ticket_state(self) -> str | None:
        """The state of the ticket that last held this call, if one did."""
        return await self._drive(self._call.ticket_state())

    async def renew(self) -> None:
        await self._drive(self._call.renew())

    def pauses(self, would_ask: bool) -> bool:
        return self._call.pauses(would_ask)

    def request(self, held: Decision) -> dict[str, object]:
        """What a person is shown of a held call."""
        args, reason = self.seen if held.args is None else held.args, getattr(held.verdict, "reason", None)
        return {"ticket": held.ticket, "reason": reason, "tool_name": self.name, "args": args}

    def running(self) -> Running:
        return Running(self)

    async def succeeded(self, result: object) -> Decision:
        outcome = {"hook_event_name": "PostToolUse", **self.fields, "tool_response": result}
        return await self._drive(self._call.finish(outcome))

    async def failed(self, error: str) -> Decision:
        outcome = {"hook_event_name": "PostToolUseFailure", **self.fields, "error": error}
        return await self._drive(self._call.finish(outcome))


class Running:
    """While a call's tool runs, it is among the `callers`, and its session and user are the surrounding ones."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def __enter__(self) -> None:
        fields = self._call.fields
        around = {**surrounding.get(), "session_id": fields["session_id"]}
        if "user" in fields:
            around["user"] = fields["user"]
        self._callers, self._around = callers.set((*callers.get(), self._call)), surrounding.set(around)

    def __exit__(self, *error: object) -> None:
        surrounding.reset(self._around)
        callers.reset(self._callers)


def refusal(decision: Decision) -> Refusal:
    """The error for a host that can only raise one."""
    verdict: Any = decision.verdict
    reason = (decision.halt if decision.goes_on else verdict.reason) or decision.text
    return (Denied if decision.ticket is None else ApprovalRequired)(verdict, reason)


def with_context(decision: Decision, text: str | None = None) -> str:
    """The decision's text, or else this one, and its context, for a host that has room for one text."""
    return "\n\n".join([(text or "") if decision.text is None else decision.text, *decision.context])


def describe(error: BaseException) -> str:
    """An exception as the `error` field has it."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def as_text(value: object) -> str:
    return value if isinstance(value, str) else _ENCODER.encode(value)
