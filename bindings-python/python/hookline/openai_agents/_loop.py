"""What the SDK has no hook for: a prompt that is checked before anything runs, the stop, and errors."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
from collections.abc import AsyncIterator
from typing import Any

from agents import Agent, ItemHelpers, RunConfig, RunHooks, Runner, RunResult, RunResultStreaming, RunState
from agents.run_config import CallModelData, ModelInputData

from .._host.arguments import parse
from .._host.turn import Attachment, Turn, check, send_back
from .._native import unanswered
from ._tools import Toolbox

Input = str | list[Any] | RunState[Any]

_SESSION = "hookline_session"


class Loop:
    def __init__(self, attachment: Attachment, agent: Agent[Any], input: Input, options: dict[str, Any]) -> None:
        config = options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        conversation = getattr(options.get("session"), "session_id", None) or options.get("conversation_id")
        conversation = conversation or config.group_id
        saved = input._context if isinstance(input, RunState) else None
        kept = saved.tool_input.get(_SESSION) if saved and isinstance(saved.tool_input, dict) else None
        runtime = options.get("context", saved and saved.context)
        self._turn = Turn(attachment, runtime, conversation or kept, agent.name)
        self._is_anonymous, self._was_sent_back = conversation is None, False
        self._filter, self._listener = config.call_model_input_filter, options.get("hooks") or RunHooks()
        self.toolbox = Toolbox(self._turn, runtime)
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
            await self._turn.failed(error)
            raise

    async def run(self) -> RunResult:
        with self.toolbox.active():
            return await Runner.run(self.agent, self.input, **self.options)

    def run_streamed(self) -> RunResultStreaming:
        with self.toolbox.active():
            return Runner.run_streamed(self.agent, self.input, **self.options)

    async def begin(self) -> None:
        state, session = self.input if isinstance(self.input, RunState) else None, self.options.get("session")
        items: list[Any] = ItemHelpers.input_to_new_input_list(
            self.input.pending_input if isinstance(self.input, RunState) else self.input
        )
        if self._turn.wants_history():
            past = [
                *(await session.get_items() if session is not None else ()),
                *(_saved_items(state) if state else ()),
                *items,
            ]
            calls = [
                (it["call_id"], it["name"], parse(it["arguments"])) for it in past if it.get("type") == "function_call"
            ]
            await self._turn.recall(
                calls, {it["call_id"]: it["output"] for it in past if it.get("type") == "function_call_output"}
            )
        if state is not None:
            await self.toolbox.resume(state)
        has_past = (
            state or self.options.get("previous_response_id") or (session is not None and await session.get_items(1))
        )
        prompts, prefill, is_first = unanswered([_kind(item) for item in items])
        texts = [text for at in prompts for text in _texts(items[at]["content"])]
        decision = check(await self._turn.begin(texts, is_first=is_first and not has_past))
        if decision.text is not None:  # it stands for the text of all the new prompts
            contents = [items[at]["content"] for at in prompts if not isinstance(items[at]["content"], str)]
            files = [part for content in contents for part in content if "text" not in part]
            items[prompts[0]] = {
                "role": "user",
                "content": [{"type": "input_text", "text": decision.text}, *files] if files else decision.text,
            }
            items = [item for at, item in enumerate(items) if at not in prompts[1:]]
        if state is not None:
            self.toolbox.context += decision.context
            if decision.text is not None:
                state.clear_pending_input()
                state.add_input(items)
        elif decision.context or decision.text is not None:
            end = len(items) - len(prefill)
            self.input = [*items[:end], *_messages(decision.context), *items[end:]]

    async def goes_on(self, result: RunResult | RunResultStreaming) -> bool:
        if result.interruptions:
            if self._is_anonymous and self.toolbox.has_held:
                # The only field of a saved state that the outermost run leaves free.
                result.context_wrapper.tool_input = {_SESSION: self._turn.session_id}
            state = self.toolbox.without_false_pauses(result)
            self.input = state or self.input
            return state is not None
        if result.final_output is None:  # it was cancelled, or has paused at a checkpoint
            return False
        if (words := send_back(await self._turn.stop(result.final_output, was_sent_back=self._was_sent_back))) is None:
            return False
        options = self.options
        if options.get("previous_response_id") or options.get("auto_previous_response_id"):
            options["previous_response_id"] = result.last_response_id
        is_remembered = any(
            options.get(name) is not None for name in ("session", "conversation_id", "previous_response_id")
        )
        self.input = [*([] if is_remembered else result.to_input_list(mode="normalized")), *_messages([words])]
        self.agent, self._was_sent_back = result.last_agent, True
        options["context"] = result.context_wrapper  # which also carries the usage so far
        return True

    async def _before_model(self, data: CallModelData[Any]) -> ModelInputData:
        filtered = self._filter(data) if self._filter else data.model_data
        request: ModelInputData = await filtered if inspect.isawaitable(filtered) else filtered
        turn = self.toolbox.turn_of(data.agent)
        before = check(await turn.before_model(lambda: {"system": request.instructions, "messages": request.input}))
        context, self.toolbox.context = [*self.toolbox.context, *(before.context if before else ())], []
        if before is not None and before.args is not None:
            request = ModelInputData(before.args["messages"], before.args.get("system"))
        return ModelInputData([*request.input, *_messages(context)], request.instructions)

    async def _after_model(self, context: Any, agent: Agent[Any], response: Any) -> None:
        parts = [part for item in response.output if item.type == "message" for part in item.content]
        texts = [part for part in parts if part.type == "output_text"]
        if (after := check(await self._turn.after_model("".join(part.text for part in texts)))) is not None:
            self.toolbox.context += after.context
            for at, part in enumerate(texts if after.text is not None else ()):
                part.text = "" if at else after.text
        await self._listener.on_llm_end(context, agent, response)


def _saved_items(state: RunState[Any]) -> list[Any]:
    # The program's own context may not be JSON, and is not needed.
    saved = state.to_json(context_serializer=lambda context: {})
    given = saved["original_input"] if isinstance(saved["original_input"], list) else []
    return [*given, *(item["raw_item"] for item in saved["generated_items"])]


def _kind(item: Any) -> str:
    return {"user": "prompt", "assistant": "words", None: "work"}.get(item.get("role"), "other")


def _texts(content: Any) -> list[str]:
    return [content] if isinstance(content, str) else [part.get("text", "") for part in content]


def _messages(texts: list[str]) -> list[Any]:
    return [{"role": "user", "content": text} for text in texts]
