"""A call that its tool sends back for more input comes again as a new request. It is decided only once."""

from __future__ import annotations

import time

from fastmcp import Context

from .._host.call import Call, as_text

#: A round that comes later, or to another process, is decided as a new call.
_SECONDS = 600
_CALLS = 1000


class Rounds:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, Call]] = {}

    def keep(self, call: Call) -> None:
        if len(self._waiting) >= _CALLS:
            del self._waiting[next(iter(self._waiting))]
        self._waiting[_key(call)] = time.monotonic() + _SECONDS, call

    def continued(self, call: Call, ctx: Context) -> Call:
        """The call whose next round this one is, or else this one."""
        # FastMCP parses the request anew for each of its two fields, so they come last.
        if not self._waiting or (ctx.request_state is None and ctx.input_responses is None):
            return call
        deadline, earlier = self._waiting.pop(_key(call), (0.0, call))
        return earlier if time.monotonic() < deadline else call


def _key(call: Call) -> str:
    return as_text([call.fields["session_id"], call.fields.get("user"), call.name, call.seen])
