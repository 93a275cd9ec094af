"""What a callback can return. Each answer is a plain dict, as a script would print it."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would take longer than the rest of the package
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ._types import ReadyAnswer


def _answer(action: str, **fields: object) -> ReadyAnswer:
    given = {name: value for name, value in fields.items() if value is not None}
    return {"action": action, **given}  # type: ignore[return-value]  # the type exists only for checkers


def allow(*, context: str | None = None) -> ReadyAnswer:
    """No objection. Returning nothing says the same."""
    return _answer("allow", context=context)


def approve(reason: str | None = None, *, context: str | None = None) -> ReadyAnswer:
    """Let the host skip its own prompt. It never lifts a deny or an ask."""
    return _answer("approve", reason=reason, context=context)


def deny(reason: str | None = None, *, context: str | None = None) -> ReadyAnswer:
    """Refuse. At a stop, send the agent back."""
    return _answer("deny", reason=reason, context=context)


def halt(reason: str | None = None) -> ReadyAnswer:
    """Refuse, and end the agent's run."""
    return _answer("halt", reason=reason)


def ask(reason: str | None = None, *, args: Mapping[str, object] | None = None) -> ReadyAnswer:
    """Hold the call for a person, with these arguments if they are given."""
    return _answer("ask", reason=reason, args=args)


def defer(reason: str | None = None) -> ReadyAnswer:
    """Put the call off until a person resolves it."""
    return _answer("defer", reason=reason)


def modify(
    args: Mapping[str, object] | None = None,
    reason: str | None = None,
    *,
    result: object = None,
    context: str | None = None,
) -> ReadyAnswer:
    """Replace all of the arguments or, after a tool or a model, the result."""
    return _answer("modify", args=args, result=result, reason=reason, context=context)


def synthesize(result: object, reason: str | None = None) -> ReadyAnswer:
    """Supply a result that stands in for the tool."""
    answer = _answer("synthesize", reason=reason)
    answer["result"] = result
    return answer


def context(text: str) -> ReadyAnswer:
    """Add text for the model."""
    return allow(context=text)
