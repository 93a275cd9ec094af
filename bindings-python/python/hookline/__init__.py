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

__all__ = [
    "ApprovalRequired",
    "Denied",
    "Diagnostic",
    "Event",
    "Failure",
    "HookInfo",
    "HooklineError",
    "HooklineWarning",
    "Hooks",
    "Match",
    "Observed",
    "PolicyError",
    "Record",
    "Refusal",
    "Review",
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
