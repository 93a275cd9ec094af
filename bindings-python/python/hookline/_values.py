"""Conversions for the Python objects that JSON has no type for. The native half reads the rest."""

from __future__ import annotations

import copy
import dataclasses
import datetime
import enum
import os
import re
import sys
import types
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    Set,
)
from typing import Any

_INLINE_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}
#: An escape or a class, which a verbose regex keeps, or else its white space and comments.
_VERBOSE = r"(?s)(\\.|\[\^?\]?(?:\\.|[^\]\\])*\])|[ \t-\r]+|#[^\n]*"


def plain(value: object) -> object:
    """Something that shows every text in `value` that a rule might match."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, int):
        return int(value)
    # A program that has a `Decimal` has imported its module, which the others need not wait for.
    if isinstance(value, getattr(sys.modules.get("decimal"), "Decimal", ())):
        return float(str(value))
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, (type, types.ModuleType, types.FunctionType, types.MethodType)):
        return repr(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "__pydantic_fields_set__"):
        return {**vars(value), **(getattr(value, "__pydantic_extra__", None) or {})}
    if callable(as_list := getattr(value, "tolist", None)):
        return as_list()
    if isinstance(value, (Iterator, AsyncIterator)):
        if isinstance(name := getattr(value, "name", None), str):
            return name  # an open file
        raise TypeError("reading it would use it up")
    if isinstance(value, Collection) and type(value).__str__ is object.__str__:
        return list(value)
    attributes = {} if isinstance(value, BaseException) else _attributes(value)
    if type(value).__str__ is object.__str__:
        return attributes or str(value)
    # An object with a text of its own, such as a URL, is that text, unless that would hide something.
    text = str(value)
    hides = any(part not in text if isinstance(part, str) else _holds_text(part) for part in attributes.values())
    return {"__str__": text, **attributes} if hides else text


def plain_result(value: object) -> object:
    """`plain`, for a result. Its receiver can read what a stream or a file yields later, and hooks cannot."""
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "__pydantic_fields_set__")
    is_whole = is_record or isinstance(value, (Collection, type, enum.Enum))
    if isinstance(value, (Iterator, AsyncIterable)) or (isinstance(value, Iterable) and not is_whole):
        raise TypeError("it yields its contents later")
    return plain(value)


def _holds_text(value: object) -> bool:
    return isinstance(value, (os.PathLike, bytes, list, tuple, set, dict)) and bool(value)


def _attributes(value: object) -> dict[str, object]:
    """An object's public attributes. A property is not run: it counts as the private attribute of the same name."""
    kind = type(value)
    members = (item for base in kind.__mro__ for item in vars(base).items())
    slots = [name for name, member in members if isinstance(member, types.MemberDescriptorType)]
    attributes = {}
    for name in [*getattr(value, "__dict__", ()), *slots]:
        public = name.removeprefix("_")
        if name == public or isinstance(getattr(kind, public, None), property):
            attributes[public] = getattr(value, name, None)
    return attributes


def as_sent(value: object, render: Callable[[object], object]) -> object:
    """A result as a model reads it: a framework's `render` of each object may show more than its fields, or less."""

    def convert(part: Any) -> object:
        if type(part) is dict:
            return {key: convert(item) for key, item in part.items()}
        if type(part) in (list, tuple):
            return [convert(item) for item in part]
        # Rendering an iterator could use it up.
        is_kept = part is None or type(part) in (str, bytes, int, float, bool) or isinstance(part, Iterator)
        return part if is_kept else render(part)

    try:
        return convert(value)
    except Exception:  # the framework is about to say so itself
        return value


def like(original: Any, changed: Any) -> Any:
    """`changed`, with the dataclasses and pydantic models of `original`. As dicts they would show what they hide."""
    if changed is original or type(changed) not in (list, dict):
        return changed
    if isinstance(changed, list):
        is_same_shape = isinstance(original, (Sequence, Set)) and len(original) == len(changed)
        return list(map(like, original, changed)) if is_same_shape else changed
    is_model = hasattr(original, "__pydantic_fields_set__")
    is_record = is_model or dataclasses.is_dataclass(original)
    fields = plain(original) if is_record or isinstance(original, Mapping) else None
    if not isinstance(fields, dict):
        return changed
    changed = {name: like(fields.get(name), value) for name, value in changed.items()}
    if not is_record or changed.keys() != fields.keys():
        return changed
    if is_model:
        return original.model_copy(update={name: it for name, it in changed.items() if it is not fields[name]})
    record = copy.copy(original)
    for name, value in changed.items():
        object.__setattr__(record, name, value)  # it may be frozen
    return record


def with_patterns(value: object, key: object = None) -> object:
    """A rule or a callback's options, with each compiled regex as the engine spells it."""
    if isinstance(value, Mapping):
        return {name: with_patterns(field, name) for name, field in value.items()}
    if isinstance(value, (list, tuple)):
        return [with_patterns(item, key) for item in value]
    if not isinstance(value, re.Pattern):
        return value
    if key not in ("pattern", "regex"):
        raise TypeError(f"`{key}` takes no compiled regex; `pattern` and `regex` do")
    if not value.flags & re.UNICODE:
        raise TypeError(f"`{key}` is searched for in Unicode text, so it takes neither bytes nor re.ASCII")
    # Flags that were written inline are among `flags` too.
    source = re.sub(r"^(\(\?[imsux]+\))+", "", value.pattern)
    source = re.sub(_VERBOSE, r"\1", source) if value.flags & re.VERBOSE else source
    flags = "".join(letter for flag, letter in _INLINE_FLAGS.items() if value.flags & flag)
    return f"(?{flags}){source}" if flags else source


def portable(value: object) -> object:
    """`value` if it can be pickled. A refusal must reach another process even if the call's arguments cannot."""
    import pickle

    try:
        pickle.dumps(value)
    except Exception:
        return None
    return value
