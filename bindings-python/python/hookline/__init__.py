"""One hook engine for AI agents: rules, callbacks and scripts in, one verdict out."""

from ._answers import allow, approve, ask, context, defer, deny, halt, modify, synthesize
from ._errors import (
    ApprovalRequired,
    Denied,
    HooklineError,
    HooklineWarning,
    PolicyError,
    Refusal,
    StoreError,
    TicketError,
    ToolError,
)
from ._hooks import Hooks
from ._native import Event, Verdict, __version__
from ._rows import Diagnostic, Failure, HookInfo, Match, Observed, Record, Review, Ticket
from ._session import session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._types import Answer, CallbackOptions, EventName, Limits, MatchFields, Rule
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'hookline' has no attribute {name!r}")
        from . import _types

        return getattr(_types, name)


__all__ = [
    "Answer",
    "ApprovalRequired",
    "CallbackOptions",
    "Denied",
    "Diagnostic",
    "Event",
    "EventName",
    "Failure",
    "HookInfo",
    "HooklineError",
    "HooklineWarning",
    "Hooks",
    "Limits",
    "Match",
    "MatchFields",
    "Observed",
    "PolicyError",
    "Record",
    "Refusal",
    "Review",
    "Rule",
    "StoreError",
    "Ticket",
    "TicketError",
    "ToolError",
    "Verdict",
    "__version__",
    "allow",
    "approve",
    "ask",
    "context",
    "defer",
    "deny",
    "halt",
    "modify",
    "session",
    "synthesize",
]
