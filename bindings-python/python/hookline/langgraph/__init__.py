"""The policy on a LangGraph graph: `tool_node(hooks, tools)` in place of `ToolNode(tools)`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from .._hooks import Hooks
from .._host.turn import TOOL_EVENTS, Attachment, SessionId, User
from .._host.versions import require

if TYPE_CHECKING:
    from langgraph.prebuilt import ToolNode

__all__ = ["tool_node"]

#: LangGraph has no public way to tell whether a task can pause or has been answered, or to list a command's updates.
PRIVATE_NAMES = (
    *(
        f"langgraph._internal._constants:{name}"
        for name in ("CONFIG_KEY_CHECKPOINTER", "CONFIG_KEY_SCRATCHPAD", "NULL_TASK_ID", "RESUME")
    ),
    "langgraph._internal._scratchpad:PregelScratchpad.resume",
    "langgraph._internal._scratchpad:PregelScratchpad.get_null_resume",
    "langgraph.types:Command._update_as_tuples",
)

_CAPABILITIES = {"name": "LangGraph's ToolNode", "events": TOOL_EVENTS}


def tool_node(
    hooks: Hooks,
    tools: Sequence[Any],
    /,
    *,
    session_id: SessionId = None,
    user: User = None,
    unenforced: Collection[str] = (),
    **options: Any,
) -> ToolNode:
    """A `ToolNode`, with its `options`, whose calls pass the policy. The session is the thread by default."""
    require("langgraph", *PRIVATE_NAMES)
    from ._node import GuardedNode

    return GuardedNode(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced), tools, **options)
