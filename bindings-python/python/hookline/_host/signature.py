"""A guarded function's arguments under their names, as hooks see them, and back."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter
from typing import Any

from .arguments import merged

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

_ANYTHING = inspect.Signature([Parameter("args", Parameter.VAR_POSITIONAL), Parameter("kwargs", Parameter.VAR_KEYWORD)])


class Signature:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        try:
            self._signature = inspect.signature(function)
        except ValueError:  # some built-in functions declare none
            self._signature = _ANYTHING
        names = list(self._signature.parameters)
        if unknown := [name for name in ignore if name not in names]:
            raise TypeError(f"cannot ignore `{unknown[0]}`: {function!r} has no such parameter")
        self._ignored = {*ignore, *(name for name in names[:1] if name in ("self", "cls"))}
        kinds = {parameter.kind: name for name, parameter in self._signature.parameters.items()}
        self._keywords = kinds.get(Parameter.VAR_KEYWORD)
        self.coerce = _coercion(function) if hasattr(function, "raw_function") else None

    def bind(self, given: Arguments) -> inspect.BoundArguments:
        bound = self._signature.bind(*given[0], **given[1])
        bound.apply_defaults()
        return bound

    def named(self, given: Arguments) -> dict[str, Any]:
        bound = self.bind(given)
        named = {name: value for name, value in bound.arguments.items() if name not in self._ignored}
        # A keyword that is spelled like a positional-only parameter must hide neither value, so it stays nested.
        if self._keywords in named and not self._shadows(bound):
            named.update(named.pop(self._keywords))
        return named

    def _shadows(self, bound: inspect.BoundArguments) -> bool:
        return self._keywords is not None and any(name in bound.arguments for name in bound.arguments[self._keywords])

    def seen(self, given: Arguments) -> tuple[dict[str, Any], list[str]]:
        if self.coerce is not None:
            with contextlib.suppress(ValueError):  # the function is about to say so itself
                given = self.coerce(*given[0], **given[1])
        return self.named(given), []

    def to_run(self, given: Arguments, seen: object, final: object) -> Arguments:
        if final is seen:
            return given
        if not isinstance(final, Mapping):
            raise TypeError(f"a hook rewrote the arguments to {type(final).__name__}, not a mapping")
        args: Any = merged(self.named(given), seen, final) if self.coerce else final
        bound, rest = self.bind(given), dict(args)
        takes_rest = self._keywords not in self._ignored and not self._shadows(bound)
        for name, parameter in self._signature.parameters.items():
            if name in self._ignored:
                continue
            if name == self._keywords and takes_rest:
                bound.arguments[name], rest = rest, {}
            elif name in rest:
                bound.arguments[name] = rest.pop(name)
            elif parameter.default is Parameter.empty and parameter.kind != Parameter.VAR_POSITIONAL:
                raise TypeError(f"a hook's rewrite left out the required argument `{name}`")
            else:
                del bound.arguments[name]
        if rest:
            raise TypeError(f"a hook's rewrite added `{next(iter(rest))}`, which the function does not take")
        bound.apply_defaults()
        if self.coerce is not None:  # a default may be a pydantic `Field`, which stands for its value only if left out
            defaults = [it.name for it in self._signature.parameters.values() if bound.arguments[it.name] is it.default]
            bound.arguments = {name: value for name, value in bound.arguments.items() if name not in defaults}
        return bound.args, bound.kwargs


def _coercion(function: Callable[..., Any]) -> Callable[..., Arguments]:
    """For a function under pydantic's `validate_call`: one that returns the arguments that its body would get."""
    from pydantic import validate_call

    @functools.wraps(function)
    def echo(*args: Any, **kwargs: Any) -> Arguments:
        return args, kwargs

    return validate_call(config={"arbitrary_types_allowed": True})(echo)
