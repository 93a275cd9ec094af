"""The policy on a LangChain agent: `create_agent(model, tools, middleware=[middleware(hooks)])`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from .._hooks import Hooks
from .._host.turn import SUBAGENT_EVENTS, TURN_EVENTS, Attachment, SessionId, User
from .._host.versions import require
from ..langgraph import PRIVATE_NAMES

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware

__all__ = ["middleware"]

_CAPABILITIES = {"name": "LangChain", "events": TURN_EVENTS + SUBAGENT_EVENTS, "lacks": {"AfterModel": ["context"]}}


def middleware(
    hooks: Hooks, *, session_id: SessionId = None, user: User = None, unenforced: Collection[str] = ()
) -> AgentMiddleware[Any, Any]:
    """Put it last, so that it sees each call as other middleware has left it. The session is the thread by default."""
    require("langchain", *PRIVATE_NAMES)
    from ._middleware import Hookline

    return Hookline(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced))
