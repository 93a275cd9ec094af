"""The `with` block, which gives CrewAI its hooks. They are the context's own, so each request can have its policy."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from crewai.hooks import HookAborted, InterceptionPoint
from crewai.hooks.dispatch import get_scoped_hooks, scoped_hooks

from .._errors import HooklineError, warn
from .._host.call import now
from .._host.turn import Attachment, Turn
from .._native import new_session_id, surrounding
from ._tools import Tools
from ._turns import Turns, aborting

_UNUSED = (
    "nothing of CrewAI's ran within `guarded`. Read a stream inside the block, and start a thread of your own with "
    "`contextvars.copy_context().run`"
)


class Scope:
    def __init__(self, attachment: Attachment) -> None:
        self._attachment = attachment
        self._stack: contextlib.ExitStack | None = None
        self._latest: Turn | None = None

    def __enter__(self) -> None:
        if self._stack is not None:
            raise HooklineError("call `guarded` once for each `with` block")
        self._stack, self._session = contextlib.ExitStack(), new_session_id()
        turns, tools = Turns(self._turn), Tools(self._turn)
        own: dict[InterceptionPoint, Callable[[Any], None]] = {
            InterceptionPoint.PRE_STEP: aborting(turns.before_step),
            InterceptionPoint.POST_STEP: aborting(turns.after_step),
            InterceptionPoint.PRE_MODEL_CALL: aborting(turns.before_model),
            InterceptionPoint.POST_MODEL_CALL: aborting(turns.after_model),
            InterceptionPoint.PRE_TOOL_CALL: tools.before,
            InterceptionPoint.POST_TOOL_CALL: aborting(tools.after),
        }
        # A scope hides the one around it, so that one's hooks are taken along.
        every = {point: get_scoped_hooks(point) for point in InterceptionPoint}
        for point, hook in own.items():
            every[point].append(hook)
        self._stack.enter_context(scoped_hooks(every))
        self._stack.callback(turns.close)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        assert self._stack is not None
        self._stack.close()
        cause = error.source if isinstance(error, HookAborted) and isinstance(error.source, Exception) else error
        if self._latest is not None and isinstance(cause, Exception):
            now(self._latest.failed(cause))
        elif self._latest is None and error is None:
            warn([_UNUSED])
        if cause is not None and cause is not error:
            raise cause from None

    def _turn(self, context: object) -> Turn:
        conversation = surrounding.get().get("session_id") or self._session
        turn = Turn(self._attachment, context, conversation, blocks=True)
        self._latest = self._latest if turn.is_subagent and self._latest else turn
        return turn
