"""The types that users' annotations name. The package imports them on first use, since `typing` is slow to import."""

import os
from collections.abc import Mapping, Sequence
from typing import NewType, TypedDict

from ._schema import AnswerFields, CallbackOptions, EventName, Limits, MatchFields, Rule

__all__ = ["Answer", "CallbackOptions", "EventName", "Limits", "MatchFields", "Rule"]

# What `deny` and its like return. Unlike a TypedDict, it also fits a callback that is declared to return a dict.
ReadyAnswer = NewType("ReadyAnswer", dict[str, object])

Answer = ReadyAnswer | AnswerFields
"""What a callback returns: the value of `deny` or its like, or a dict with the same fields."""

# A dict in a variable, or from a file, fits no TypedDict. So any mapping is taken, and an annotation checks it.
GivenRule = Rule | Mapping[str, object]
GivenLimits = Limits | Mapping[str, object]


class Options(TypedDict, total=False):
    rules: Sequence[GivenRule] | None
    root: str | os.PathLike[str] | None
    store: str | os.PathLike[str] | None
    limits: GivenLimits | None


class DiscoverOptions(Options, total=False):
    first_sight: bool
