"""The policy on CrewAI: `with guarded(hooks): crew.kickoff()`."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import AbstractContextManager

from .._hooks import Hooks
from .._host.turn import TURN_EVENTS, Attachment, SessionId, User
from .._host.versions import require

__all__ = ["guarded"]

_CAPABILITIES = {
    "name": "CrewAI",
    "events": [*TURN_EVENTS, "SubagentStart"],
    "lacks": {
        "PreToolUse": ["pause"],
        "UserPromptSubmit": ["replace"],
        "BeforeModel": ["synthesize"],
        "AfterModel": ["context"],
    },
}


def guarded(
    hooks: Hooks, *, session_id: SessionId = None, user: User = None, unenforced: Collection[str] = ()
) -> AbstractContextManager[None]:
    """Covers every crew, flow and agent that runs within the `with` block. By default the block is one session."""
    require("crewai")
    from ._scope import Scope

    return Scope(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced))
