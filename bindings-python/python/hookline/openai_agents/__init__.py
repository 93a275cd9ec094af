"""The policy on OpenAI Agents: `await run(hooks, agent, input)` in place of `Runner.run(agent, input)`."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import inspect
import threading
import uuid
from collections.abc import AsyncIterator, Collection
from typing import Any

from agents import Agent, ItemHelpers, RunConfig, RunHooks, Runner, RunResult, RunResultStreaming, RunState, StreamEvent
from agents.run_config import CallModelData, ModelInputData

from .._agent import AgentRun
from .._call import as_text, explain
from .._errors import HooklineError
from .._hooks import Hooks
from .._support import AGENT_EVENTS, Support
from ._tools import Toolbox

__all__ = ["Stream", "run", "run_streamed", "run_sync"]

Input = str | list[Any] | RunState[Any]


async def run(
    hooks: Hooks,
    agent: Agent[Any],
    input: Input,
    /,
    *,
    session_id: str | None = None,
    unenforced: Collection[str] = (),
    **options: Any,
) -> RunResult:
    """`Runner.run`, with its `options`. It covers handoffs, agents as tools and the tools of MCP servers."""
    loop = _Loop(hooks, agent, input, session_id, unenforced, options)
    async with loop.reporting():
        await loop.begin()
        while True:
            with loop.toolbox.active():
                result = await Runner.run(loop.agent, loop.input, **loop.options)
            if not await loop.goes_on(result):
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
    session_id: str | None = None,
    unenforced: Collection[str] = (),
    **options: Any,
) -> Stream:
    """`Runner.run_streamed`. The run begins when `stream_events()` is read."""
    return Stream(_Loop(hooks, agent, input, session_id, unenforced, options))


class Stream:
    """The events of a run and of each time that it is sent back. `result` is the latest of those."""

    result: RunResultStreaming

    def __init__(self, loop: _Loop) -> None:
        self._loop = loop

    async def stream_events(self) -> AsyncIterator[StreamEvent]:
        loop = self._loop
        async with loop.reporting():
            await loop.begin()
            while True:
                with loop.toolbox.active():
                    self.result = Runner.run_streamed(loop.agent, loop.input, **loop.options)
                async with contextlib.aclosing(self.result.stream_events()) as events:  # type: ignore[type-var]
                    async for event in events:
                        yield event
                if not await loop.goes_on(self.result):
                    return


class _Loop:
    """What the SDK has no hook for: a prompt that is checked before anything runs, the stop, and errors."""

    def __init__(
        self,
        hooks: Hooks,
        agent: Agent[Any],
        input: Input,
        session_id: str | None,
        unenforced: Collection[str],
        options: dict[str, Any],
    ) -> None:
        config = options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        session_id = session_id or getattr(options.get("session"), "session_id", None) or options.get("conversation_id")
        session_id = session_id or config.group_id or _kept_session(input)
        self._is_anonymous = session_id is None
        self._run = AgentRun(hooks, session_id or str(uuid.uuid4()), agent.name)
        self._was_sent_back = False
        self._filter, self._listener = config.call_model_input_filter, options.get("hooks") or RunHooks()
        self.toolbox = Toolbox(self._run, Support(hooks, "OpenAI Agents", AGENT_EVENTS, unenforced))
        self.agent, self.input = agent, input
        listener: RunHooks[Any] = RunHooks()
        vars(listener).update({name: getattr(self._listener, name) for name in dir(listener) if name.startswith("on_")})
        vars(listener).update(on_llm_end=self._after_model)
        config = dataclasses.replace(config, call_model_input_filter=self._before_model)
        self.options = {**options, "run_config": config, "hooks": listener}

    @contextlib.asynccontextmanager
    async def reporting(self) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            await self._run.failed(error)
            raise

    async def begin(self) -> None:
        if isinstance(self.input, RunState):
            await self.toolbox.resume(self.input)
            prompts = _prompts(self.input.pending_input)
            context = await self._run.begin("\n".join(prompts), is_first=False) if prompts else []
            self.toolbox.context += context
            return
        items, session = ItemHelpers.input_to_new_input_list(self.input), self.options.get("session")
        has_past = self.options.get("previous_response_id") or (session is not None and await session.get_items(1))
        end = len(items)
        while end and items[end - 1].get("role") == "assistant":  # a prefill
            end -= 1
        is_first = not has_past and not any(item.get("role") == "assistant" for item in items[:end])
        prompts = _prompts(items[:end])
        if context := await self._run.begin("\n".join(prompts) if prompts else None, is_first=is_first):
            self.input = [*items[:end], *_messages(context), *items[end:]]

    async def goes_on(self, result: RunResult | RunResultStreaming) -> bool:
        if result.interruptions:
            if self._is_anonymous and self.toolbox.has_held:
                # The only field of a saved state that the outermost run leaves free.
                result.context_wrapper.tool_input = {_SESSION: self._run.fields["session_id"]}
            state = self.toolbox.without_false_pauses(result)
            self.input = state or self.input
            return state is not None
        if result.final_output is None:  # it was cancelled, or has paused at a checkpoint
            return False
        if (refusal := await self._run.stop(as_text(result.final_output), was_sent_back=self._was_sent_back)) is None:
            return False
        options = self.options
        if options.get("previous_response_id") or options.get("auto_previous_response_id"):
            options["previous_response_id"] = result.last_response_id
        is_remembered = any(
            options.get(name) is not None for name in ("session", "conversation_id", "previous_response_id")
        )
        self.input = [
            *([] if is_remembered else result.to_input_list(mode="normalized")),
            *_messages([explain(refusal)]),
        ]
        self.agent, self._was_sent_back = result.last_agent, True
        options["context"] = result.context_wrapper  # which also carries the usage so far
        return True

    async def _before_model(self, data: CallModelData[Any]) -> ModelInputData:
        filtered = self._filter(data) if self._filter else data.model_data
        request: ModelInputData = await filtered if inspect.isawaitable(filtered) else filtered
        run = AgentRun(self._run.hooks, self._run.fields["session_id"], data.agent.name)
        before = await run.before_model(lambda: {"system": request.instructions, "messages": request.input})
        context, self.toolbox.context = self.toolbox.context, []
        if before is not None and before.action == "synthesize":
            raise HooklineError(f"{before.hooks[0]} answered for the model, which OpenAI Agents does not allow")
        if before is not None:
            request = ModelInputData(before.args["messages"], before.args.get("system"))
            context += before.context
        return ModelInputData([*request.input, *_messages(context)], request.instructions)

    async def _after_model(self, context: Any, agent: Agent[Any], response: Any) -> None:
        parts = [part for item in response.output if item.type == "message" for part in item.content]
        texts = [part for part in parts if part.type == "output_text"]
        if (after := await self._run.after_model(lambda: "".join(part.text for part in texts))) is not None:
            self.toolbox.context += after.context
            for at, part in enumerate(texts if after.action == "modify" else ()):
                part.text = "" if at else as_text(after.result)
        await self._listener.on_llm_end(context, agent, response)


_SESSION = "hookline_session"
_thread = threading.local()


def _kept_session(input: Input) -> str | None:
    kept = input._context.tool_input if isinstance(input, RunState) and input._context else None
    return kept.get(_SESSION) if isinstance(kept, dict) else None


def _prompts(items: list[Any]) -> list[str]:
    """The texts that the user has sent since the model last spoke."""
    texts: list[str] = []
    for item in items:
        if item.get("role") == "user":
            content = item["content"]
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        elif item.get("role") not in ("system", "developer"):
            texts = []
    return texts


def _messages(texts: list[str]) -> list[Any]:
    return [{"role": "user", "content": text} for text in texts]
