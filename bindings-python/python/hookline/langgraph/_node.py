"""A `ToolNode` under a policy."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langgraph.errors import GraphInterrupt
from langgraph.func import task
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest

from .._host.call import now, refusal
from .._host.turn import Attachment, Turn
from .._native import Decision
from ._messages import messages_in
from ._tools import awaitable, call_tool, can_pause, json_schemas


class _Batch:
    """The calls of one run of the node.

    A pause runs the whole node again. So each of several calls is a task, whose result LangGraph keeps.
    """

    def __init__(self, calls: list[Any], config: Any) -> None:
        self.decisions: list[Decision] = []
        self.interrupts: list[Any] = []
        self.needs_tasks = len(calls) > 1 and can_pause(ensure_config(config)["configurable"])
        self._waiting, self._progress = list(calls), threading.Condition()

    def start(self, request: ToolCallRequest, function: Callable[[], Any]) -> Any:
        """LangGraph knows tasks by their order, so they start in the order of the calls."""
        with self._progress:
            self._progress.wait_for(lambda: self._waiting[0] == request.tool_call)
            del self._waiting[0]
            self._progress.notify_all()
            return _as_task(function)()

    def paused(self, request: ToolCallRequest, signal: GraphInterrupt) -> ToolMessage:
        """The node would raise only its first pause. They are all raised at its end, and this message is dropped."""
        self.interrupts += signal.args[0]
        return ToolMessage("", tool_call_id=request.tool_call["id"])


_as_task: Any = task(name="tool_call")
_batch: ContextVar[_Batch] = ContextVar("hookline.langgraph")


class GuardedNode(ToolNode):
    def __init__(self, attachment: Attachment, tools: Sequence[Any], **options: Any) -> None:
        self._attachment, self._key = attachment, options.get("messages_key", "messages")
        self._own_wrap, self._own_awrap = options.pop("wrap_tool_call", None), options.pop("awrap_tool_call", None)
        super().__init__(tools, wrap_tool_call=self._wrap, awrap_tool_call=self._awrap, **options)

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        with self._running(input, config):
            return super().invoke(input, config, **options)

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        with self._running(input, config):
            return await super().ainvoke(input, config, **options)

    @contextlib.contextmanager
    def _running(self, input: Any, config: Any) -> Iterator[None]:
        """Errors are raised here, since `handle_tool_errors` would turn one from a wrapper into a result."""
        self._attachment.offer(json_schemas(self.tools_by_name.values()))
        messages = messages_in(input, self._key)
        calls: list[Any] = [it for it in messages if isinstance(it, dict) and it.get("type") == "tool_call"]
        calls = calls or next((it.tool_calls for it in reversed(messages) if isinstance(it, AIMessage)), calls)
        batch = _Batch(calls, config)
        token = _batch.set(batch)
        try:
            yield
        finally:
            _batch.reset(token)
        if batch.interrupts:
            raise GraphInterrupt(batch.interrupts)
        for decision in batch.decisions:
            if decision.halt is not None:
                raise refusal(decision)

    async def _call(self, batch: _Batch, handler: Any, request: ToolCallRequest, *, blocks: bool) -> Any:
        # A conversation with no thread is known by the id that its model gave to its first answer.
        first = next((it.id for it in messages_in(request.state, self._key) if isinstance(it, AIMessage)), None)
        conversation = request.runtime.config.get("configurable", {}).get("thread_id") or first
        turn = Turn(self._attachment, request.runtime, conversation, blocks=blocks)
        return await call_tool(request, handler, turn, self._key, batch.decisions.append)

    def _wrap(self, request: ToolCallRequest, handler: Any) -> Any:
        batch = _batch.get()

        def guarded(request: ToolCallRequest) -> Any:
            return now(self._call(batch, awaitable(handler), request, blocks=True))

        def run() -> dict[str, Any]:
            return {self._key: [self._own_wrap(request, guarded) if self._own_wrap else guarded(request)]}

        try:
            return (batch.start(request, run).result() if batch.needs_tasks else run())[self._key][0]
        except GraphInterrupt as signal:
            return batch.paused(request, signal)

    async def _awrap(self, request: ToolCallRequest, handler: Any) -> Any:
        batch, loop = _batch.get(), asyncio.get_running_loop()

        async def guarded(request: ToolCallRequest) -> Any:
            return await self._call(batch, handler, request, blocks=False)

        def from_thread(request: ToolCallRequest) -> Any:
            return asyncio.run_coroutine_threadsafe(guarded(request), loop).result()

        async def run() -> dict[str, Any]:
            if self._own_wrap and not self._own_awrap:
                return {self._key: [await asyncio.to_thread(self._own_wrap, request, from_thread)]}
            return {self._key: [await (self._own_awrap(request, guarded) if self._own_awrap else guarded(request))]}

        try:
            return (await (batch.start(request, run) if batch.needs_tasks else run()))[self._key][0]
        except GraphInterrupt as signal:
            return batch.paused(request, signal)
