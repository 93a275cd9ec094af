"""The policy on OpenAI Agents: `await run(hooks, agent, input)` in place of `Runner.run(agent, input)`."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Collection
from typing import TYPE_CHECKING, Any

from .._hooks import Hooks
from .._host.turn import TURN_EVENTS, Attachment, SessionId, User
from .._host.versions import require

if TYPE_CHECKING:
    from agents import Agent, RunResult, RunResultStreaming, StreamEvent

    from ._loop import Input, Loop

__all__ = ["Stream", "run", "run_streamed", "run_sync"]

_CAPABILITIES = {"name": "OpenAI Agents", "events": TURN_EVENTS, "lacks": {"BeforeModel": ["synthesize"]}}
#: The SDK has no middleware, and no public way to tell a tool's failure from its result or to read a saved approval.
_PRIVATE_NAMES = (
    "agents:FunctionTool._is_agent_tool",
    "agents:FunctionTool._output_type_adapter",
    "agents:ItemHelpers._convert_tool_output_as_structured",
    "agents:RunContextWrapper._approval_records_for_key",
    "agents:RunState._find_nested_approval_state",
    "agents.run_internal.turn_resolution:check_for_final_output_from_tools",
    "agents.tool:_DEFAULT_FAILURE_HANDLED_ATTR",
    "agents.tool:_get_function_tool_invoke_context",
    "agents.tool:_invoke_function_tool_with_metadata",
    "agents.tool:_is_programmatic_tool_call",
    "agents.tool:_FailureHandlingFunctionToolInvoker",
    "agents.util._approvals:evaluate_function_tool_approval",
    "agents.util._approvals:parse_function_tool_arguments",
)
_thread = threading.local()


def _start(
    hooks: Hooks,
    agent: Agent[Any],
    input: Input,
    session_id: SessionId,
    user: User,
    unenforced: Collection[str],
    options: Any,
) -> Loop:
    require("openai-agents", *_PRIVATE_NAMES)
    from ._loop import Loop

    return Loop(Attachment(hooks, _CAPABILITIES, session_id, user, unenforced), agent, input, options)


async def run(
    hooks: Hooks,
    agent: Agent[Any],
    input: Input,
    /,
    *,
    session_id: SessionId = None,
    user: User = None,
    unenforced: Collection[str] = (),
    **options: Any,
) -> RunResult:
    """`Runner.run`, with its `options`. It covers handoffs, agents as tools and the tools of MCP servers."""
    loop = _start(hooks, agent, input, session_id, user, unenforced, options)
    async with loop.reporting():
        await loop.begin()
        while await loop.goes_on(result := await loop.run()):
            pass
        return result


def run_sync(hooks: Hooks, agent: Agent[Any], input: Input, /, **options: Any) -> RunResult:
    """`run`, for a program that has no event loop."""
    # As `Runner.run_sync` does, it keeps the thread's loop, to which clients and sessions bind themselves.
    if not hasattr(_thread, "loop"):
        _thread.loop = asyncio.new_event_loop()
    result: RunResult = _thread.loop.run_until_complete(run(hooks, agent, input, **options))
    return result


def run_streamed(
    hooks: Hooks,
    agent: Agent[Any],
    input: Input,
    /,
    *,
    session_id: SessionId = None,
    user: User = None,
    unenforced: Collection[str] = (),
    **options: Any,
) -> Stream:
    """`Runner.run_streamed`. The run begins when `stream_events()` is read."""
    return Stream(_start(hooks, agent, input, session_id, user, unenforced, options))


class Stream:
    """The events of a run and of each time that it is sent back. `result` is the latest of those."""

    result: RunResultStreaming

    def __init__(self, loop: Loop) -> None:
        self._loop = loop

    async def stream_events(self) -> AsyncIterator[StreamEvent]:
        async with self._loop.reporting():
            await self._loop.begin()
            while True:
                self.result = self._loop.run_streamed()
                async with contextlib.aclosing(self.result.stream_events()) as events:  # type: ignore[type-var]
                    async for event in events:
                        yield event
                if not await self._loop.goes_on(self.result):
                    return
