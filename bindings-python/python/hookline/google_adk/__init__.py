"""The policy on Google's Agent Development Kit: `App(name=..., root_agent=agent, plugins=[plugin(hooks)])`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from .._hooks import Hooks
from .._host.turn import SUBAGENT_EVENTS, TURN_EVENTS, Attachment, SessionId, User
from .._host.versions import require

if TYPE_CHECKING:
    from google.adk.plugins import BasePlugin

__all__ = ["plugin"]

_CAPABILITIES = {"name": "Google ADK", "events": TURN_EVENTS + SUBAGENT_EVENTS, "lacks": {"AfterModel": ["context"]}}
#: The public way to a tool's schema is to build a request for a model, which costs more than the rest of a call.
_PRIVATE_NAMES = ("google.adk.tools.base_tool:BaseTool._get_declaration",)


def plugin(
    hooks: Hooks, *, session_id: SessionId = None, user: User = None, unenforced: Collection[str] = ()
) -> BasePlugin:
    """List it first: ADK asks no more plugins once one has answered. The session and the user are ADK's by default."""
    require("google-adk", *_PRIVATE_NAMES)
    from ._plugin import Hookline

    return Hookline(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced))
