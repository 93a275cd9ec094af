"""What can go wrong outside a verdict."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType

    from ._native import Verdict
    from ._rows import Diagnostic


class HooklineError(Exception):
    """The base of hookline's errors."""


class PolicyError(HooklineError, ValueError):
    """A policy, a rule or a callback's options cannot be loaded."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class StoreError(HooklineError):
    """The store cannot be opened, read or written."""


class TicketError(HooklineError):
    """The ticket is unknown, or already resolved."""


class Refusal(HooklineError):
    """A verdict did not let something go on. The message is its reason."""

    def __init__(self, verdict: Verdict, reason: str | None = None) -> None:
        super().__init__(reason or verdict.reason)
        self.verdict = verdict

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.verdict, *self.args), vars(self)


class Denied(Refusal):
    """A call or a prompt was refused, or a result withheld."""


class ApprovalRequired(Refusal):
    """A call or a prompt is held. Approve `ticket`, then make it again."""

    @property
    def ticket(self) -> str:
        return self.verdict.ticket or ""


class ToolError(HooklineError):
    """A tool failed, and a hook replaced the text of its error."""


class HooklineWarning(UserWarning):
    """A hook cannot fire, an edit to the policy is broken, or the store is failing."""


def warn(texts: Sequence[str]) -> None:
    """Warn from the first line outside this package, which is the one that the user can act on."""
    import warnings

    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    for text in texts:
        warnings.warn(text, HooklineWarning, stacklevel=level)
