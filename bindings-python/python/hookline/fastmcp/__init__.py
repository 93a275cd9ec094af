"""The policy on a FastMCP server: `FastMCP("shop", middleware=[middleware(hooks)])`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from .._hooks import Hooks
from .._host.turn import TOOL_EVENTS, Attachment, SessionId, User, names
from .._host.versions import require

if TYPE_CHECKING:
    from fastmcp.server.middleware import Middleware

__all__ = ["middleware"]

_CAPABILITIES = {"name": "FastMCP", "events": TOOL_EVENTS, "lacks": {"PreToolUse": ["pause"]}}


def middleware(
    hooks: Hooks, *, session_id: SessionId = None, user: User = None, unenforced: Collection[str] = ()
) -> Middleware:
    """List it before any middleware that answers calls itself, such as a cache. The user is the access token's."""
    require("fastmcp")
    from ._middleware import Hookline

    return Hookline(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced), names(unenforced))
