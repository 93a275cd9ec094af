"""The policy on a Pydantic AI agent: `Agent(model, capabilities=[capability(hooks)])`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from .._hooks import Hooks
from .._host.turn import SUBAGENT_EVENTS, TURN_EVENTS, Attachment, SessionId, User
from .._host.versions import require

if TYPE_CHECKING:
    from pydantic_ai.capabilities import AbstractCapability

__all__ = ["capability"]

_CAPABILITIES = {"name": "Pydantic AI", "events": TURN_EVENTS + SUBAGENT_EVENTS}
#: There is no public way to ask whether a run can pause, or to read a call that the model has written in its text.
_PRIVATE_NAMES = (
    "pydantic_ai:RunContext._output_submitter",
    "pydantic_ai.capabilities:AbstractCapability._handles_deferred_tool_calls",
    "pydantic_ai._utils:strip_markdown_fences",
)


def capability(
    hooks: Hooks, *, session_id: SessionId = None, user: User = None, unenforced: Collection[str] = ()
) -> AbstractCapability[Any]:
    """It also covers the agents that tools run. The session is the conversation by default."""
    require("pydantic-ai", *_PRIVATE_NAMES)
    from ._capability import Hookline

    return Hookline(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced))
