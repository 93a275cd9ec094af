"""`hooks.guard`: the policy around a plain function."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping
from types import AsyncGeneratorType, GeneratorType
from typing import TYPE_CHECKING, Any

from ._errors import HooklineError, ToolError, warn
from ._host.call import Call, describe, now, refusal, with_context
from ._host.signature import Arguments, Signature
from ._host.turn import TOOL_EVENTS, resolver
from ._native import Host, surrounding
from ._values import like

if TYPE_CHECKING:
    from ._hooks import Hooks
    from ._native import Decision

Function = Callable[..., Any]

#: How often a call is decided before arguments that keep changing are given up on.
_ATTEMPTS = 3
_CAPABILITIES = {"name": "guard", "events": TOOL_EVENTS, "is_guard": True}


class Guard:
    def __init__(
        self,
        hooks: Hooks,
        function: Function,
        name: str | None,
        ignore: Collection[str],
        on_context: Callable[[list[str]], object] | None,
        on_refusal: str,
        fields: Mapping[str, object],
    ) -> None:
        if not callable(function):
            raise TypeError(f"guard takes a function, not {type(function).__name__}")
        if "onRefusal" in fields:
            raise TypeError("in Python, `onRefusal` is `on_refusal`")
        if on_refusal not in ("raise", "return"):
            raise ValueError(f'on_refusal is "raise" or "return", not {on_refusal!r}')
        self._returns_refusals = on_refusal == "return"
        # What a partial has bound is part of the call, so hooks must see it.
        bound = function if isinstance(function, functools.partial) else functools.partial(function)
        self._original, function = function, bound.func
        self._bound: Arguments = bound.args, bound.keywords
        self._hooks, self._function, self._on_context = hooks, function, on_context
        self._host, self._fields = Host(hooks, _CAPABILITIES), {name: resolver(it) for name, it in fields.items()}
        self._name: str = name or getattr(function, "__name__", type(function).__name__)
        self._signature = Signature(function, [ignore] if isinstance(ignore, str) else ignore)

    def wrapper(self) -> Function:
        """A function of the same kind, since frameworks look at that to decide how to call it."""

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._call(self._function, args, kwargs)

        async def acall(*args: Any, **kwargs: Any) -> Any:
            return await self._acall(self._function, args, kwargs)

        # Hooks must see the whole result before the caller sees any of it, so a generator runs to its end first.
        def collect(*args: Any, **kwargs: Any) -> list[Any]:
            return list(self._function(*args, **kwargs))

        async def acollect(*args: Any, **kwargs: Any) -> list[Any]:
            return await _collect(self._function(*args, **kwargs))

        def generate(*args: Any, **kwargs: Any) -> Iterator[Any]:
            yield from _items(self._call(collect, args, kwargs))

        async def agenerate(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            for item in _items(await self._acall(acollect, args, kwargs)):
                yield item

        kinds: list[tuple[Callable[[object], bool], Function]] = [
            (inspect.iscoroutinefunction, acall),
            (inspect.isasyncgenfunction, agenerate),
            (inspect.isgeneratorfunction, generate),
        ]
        candidates = (self._function, type(self._function).__call__)
        wrapper = next((wrapper for is_kind, wrapper in kinds if any(map(is_kind, candidates))), call)
        return functools.wraps(self._original)(wrapper)

    def _start(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, blocks: bool) -> Call:
        given = (*self._bound[0], *args), {**self._bound[1], **kwargs}
        named = self._signature.bind(given).arguments if self._fields else None
        own = {name: value for name, field in self._fields.items() if (value := field(named)) is not None}
        fields = {**surrounding.get(), **own, "tool_name": self._name}
        return Call(self._hooks, self._host, fields, given, self._signature, blocks=blocks)

    def _call(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        call = self._start(args, kwargs, blocks=True)
        if not (decision := now(call.decide())).goes_on:
            return self._follow(decision, decision.result)
        return self._finish_sync(call, lambda: function(*call.args[0], **call.args[1]))

    def _finish_sync(self, call: Call, run: Callable[[], object]) -> Any:
        try:
            result = run()
        except Exception as error:
            if self._stands(error, decision := now(call.failed(describe(error)))):
                raise
        else:
            if inspect.isawaitable(result):
                call.blocks = False
                return self._finish(call, self._later(result, call.args))
            if self._is_gathered(result):
                return self._when_read(call, result)
            return self._succeeded(now(call.succeeded(result)), result)
        return self._replace_error(decision)

    async def _acall(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # Other tasks run while the call is decided, and may change what the arguments hold.
        for _ in range(_ATTEMPTS):
            call = self._start(args, kwargs, blocks=False)
            checked = self._hooks._reading(call.seen)
            if not (decision := await call.decide()).goes_on:
                return self._follow(decision, decision.result)
            if self._hooks._reading(call.seen) == checked:
                return await self._finish(call, functools.partial(function, *call.args[0], **call.args[1]))
        raise self._unchecked()

    async def _finish(self, call: Call, run: Callable[[], Awaitable[object]]) -> Any:
        try:
            result = await run()
        except Exception as error:
            if self._stands(error, decision := await call.failed(describe(error))):
                raise
        else:
            if self._is_gathered(result):
                return self._when_read(call, result)
            return self._succeeded(await call.succeeded(result), result)
        return self._replace_error(decision)

    def _is_gathered(self, result: object) -> bool:
        """A generator can stand in for an iterator that has no methods of its own, such as a file's `read`."""
        if isinstance(result, (GeneratorType, AsyncGeneratorType)):
            return True
        is_bare = isinstance(result, (Iterator, AsyncIterator)) and all(name.startswith("_") for name in dir(result))
        return is_bare and self._host.reads_result(self._name)

    def _when_read(self, call: Call, items: Any) -> Iterator[Any] | AsyncIterator[Any]:
        """An iterator that the function has returned is yet to run. Hooks get all its items before the caller does."""

        def read() -> Iterator[Any]:
            yield from _items(self._finish_sync(call, lambda: list(items)))

        async def aread() -> AsyncIterator[Any]:
            for item in _items(await self._finish(call, lambda: _collect(items))):
                yield item

        call.blocks = isinstance(items, Iterator)
        return read() if call.blocks else aread()

    def _later(self, result: Awaitable[object], given: Arguments) -> Callable[[], Awaitable[object]]:
        """For an async function behind a plain decorator, whose body starts only when it is awaited."""
        args = self._signature.named(given)
        checked = self._hooks._reading(args)

        def start() -> Awaitable[object]:
            if inspect.iscoroutine(result) and self._hooks._reading(args) != checked:
                result.close()
                raise self._unchecked()
            return result

        return start

    def _unchecked(self) -> HooklineError:
        return HooklineError(
            f"`{self._name}` was not run: its arguments changed after hooks saw them. Pass it a copy, or name a "
            "parameter that is shared with other tasks in `ignore`"
        )

    def _succeeded(self, decision: Decision, result: object) -> Any:
        return self._follow(decision, result if decision.goes_on else like(result, decision.result))

    def _stands(self, error: Exception, decision: Decision) -> bool:
        """Whether the function's own exception goes on. If not, it must not be chained either: it may hold a secret."""
        if not decision.goes_on or decision.halt is not None:
            return False
        if context := self._context_left(decision):
            vars(error).setdefault("__notes__", []).extend(context)  # `add_note` came with Python 3.11
        return True

    def _refuse(self, decision: Decision) -> str:
        """The end of a run is always raised, since a loop would go on after a text."""
        if decision.halt is not None or not self._returns_refusals:
            raise refusal(decision)
        return with_context(decision) if self._context_left(decision) else str(decision.text)

    def _replace_error(self, decision: Decision) -> str:
        if decision.is_refusal or decision.halt is not None:
            return self._refuse(decision)
        raise ToolError(with_context(decision) if self._context_left(decision) else decision.text)

    def _follow(self, decision: Decision, result: object) -> Any:
        if decision.is_refusal or decision.halt is not None:
            return self._refuse(decision)
        if (context := self._context_left(decision)) and isinstance(result, str):
            return "\n\n".join([result, *context])
        if context:
            warn([f"`{self._name}` returned no text to add a hook's context to; pass `on_context` to `guard`"])
        return result

    def _context_left(self, decision: Decision) -> list[str]:
        """The decision's context, unless `on_context` takes it."""
        if self._on_context is None or not decision.context:
            return decision.context
        self._on_context(decision.context)
        return []


async def _collect(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def _items(result: object) -> list[Any]:
    return result if isinstance(result, list) else [result]
