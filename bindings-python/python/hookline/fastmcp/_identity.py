"""Whose session a request belongs to. From 2026-07-28 on, the protocol has no sessions of its own."""

from __future__ import annotations

import json

from fastmcp import Context
from fastmcp.server.dependencies import get_access_token
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from .._errors import warn
from .._host.turn import Attachment, Turn
from .._native import new_session_id, surrounding

_SHARED = (
    "clients that have neither an MCP session nor an access token share one hookline session, with its approvals and "
    "limits. Give the middleware a `session_id`"
)


class Identity:
    def __init__(self, attachment: Attachment) -> None:
        # A new session for each request would keep every approval from being used, and every limit from being reached.
        self._attachment, self._shared, self._has_warned = attachment, new_session_id(), False

    def turn(self, ctx: Context) -> Turn:
        token, user_id, conversation = get_access_token(), None, _connection(ctx)
        is_named = conversation is not None or "session_id" in surrounding.get()
        if token is not None:
            user_id = token.subject or token.claims.get("sub") or token.client_id
            if conversation or not is_named:
                # A stateless server takes a client's word for its session, so that alone must not reach another user's.
                parts = [token.claims.get("iss"), token.client_id, user_id, conversation]
                conversation = json.dumps(parts, separators=(",", ":"))
        elif not is_named:
            conversation = self._shared
        turn = Turn(self._attachment, ctx, conversation, user_id=user_id)
        if turn.session_id == self._shared and ctx.transport not in (None, "stdio") and not self._has_warned:
            self._has_warned = True
            warn([_SHARED])
        return turn


def _connection(ctx: Context) -> str | None:
    """The id of the MCP session, if that outlasts the request."""
    request = ctx.request_context
    if request is None or request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return None
    if ctx.transport == "streamable-http":
        return request.request.headers.get("mcp-session-id") if request.request else None
    return ctx.session_id
