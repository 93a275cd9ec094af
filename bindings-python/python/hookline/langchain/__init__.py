"""The policy on a LangChain agent: `create_agent(model, tools, middleware=[middleware(hooks)])`."""

from __future__ import annotations

import itertools
import json
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Annotated, Any, NotRequired, TypeVar

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from pydantic import TypeAdapter

from .._agent import AgentRun
from .._call import as_text, explain, now
from .._errors import Refusal
from .._hooks import Hooks
from .._support import AGENT_EVENTS, SUBAGENT_EVENTS, Support
from ._tools import call_tool

__all__ = ["middleware"]

T = TypeVar("T")
R = TypeVar("R")
Update = dict[str, Any] | None

_ECHO = "Returning structured response: "


def middleware(
    hooks: Hooks, *, session_id: str | None = None, unenforced: Collection[str] = ()
) -> AgentMiddleware[Any, Any]:
    """Put it last, so that it sees each call as other middleware has left it. The session is the thread by default."""
    events = {**AGENT_EVENTS, **SUBAGENT_EVENTS, "AfterModel": ("context",)}
    return Hookline(hooks, session_id, Support(hooks, "LangChain", events, unenforced))


class State(AgentState[Any]):
    #: `session`, `is_refused` or `was_sent_back` once they are true of this run, and the last `refused_call`.
    hookline: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]


class Hookline(AgentMiddleware[State, Any]):
    state_schema = State

    def __init__(self, hooks: Hooks, session_id: str | None, support: Support) -> None:
        self._hooks, self._session_id, self._support = hooks, session_id, support

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return now(self._begin(state, self._run({}, blocks=True)))

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await self._begin(state, self._run({}))

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> ModelResponse[Any]:
        return now(self._model(request, _awaitable(handler), self._run(request.state, blocks=True)))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> ModelResponse[Any]:
        return await self._model(request, handler, self._run(request.state))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return now(call_tool(request, _awaitable(handler), self._run(request.state, blocks=True)))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return await call_tool(request, handler, self._run(request.state))

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return now(_stop(state, self._run(state, blocks=True)))

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await _stop(state, self._run(state))

    def _run(self, state: Mapping[str, Any], *, blocks: bool = False) -> AgentRun:
        config = get_config()
        session = self._session_id or config["configurable"].get("thread_id")
        session = session or state.get("hookline", {}).get("session") or uuid.uuid4()
        return AgentRun(self._hooks, str(session), config["metadata"].get("lc_agent_name"), blocks=blocks)

    async def _begin(self, state: State, run: AgentRun) -> Update:
        is_named = self._session_id or get_config()["configurable"].get("thread_id")
        messages, own = state["messages"], {} if is_named else {"session": run.fields["session_id"]}
        prefill = list(itertools.takewhile(_is_prefill, reversed(messages)))[::-1]
        messages = messages[: len(messages) - len(prefill)]
        answered = max((at + 1 for at, it in enumerate(messages) if isinstance(it, AIMessage)), default=0)
        prompts = [it for it in messages[answered:] if isinstance(it, HumanMessage)]
        try:
            context = await run.begin("\n".join(it.text for it in prompts) if prompts else None, is_first=not answered)
        except Refusal as refusal:
            # Left in the thread, the prompt would reach the model with the next one.
            removals = [RemoveMessage(it.id) for it in [*prompts, *prefill] if prompts and it.id]
            reply = AIMessage(explain(refusal.verdict), response_metadata={"hookline": refusal.verdict.action})
            return {"messages": [*removals, reply], "jump_to": "end", "hookline": {**own, "is_refused": True}}
        added: list[Any] = [HumanMessage(text) for text in context]
        for message in prefill if context else ():  # it must stay last
            added += [RemoveMessage(message.id or ""), message.model_copy(update={"id": None})]
        # Each key of an update shows in the run's streams.
        update = {"messages": added} if added else {}
        return (update if own == state.get("hookline", {}) else {**update, "hookline": own}) or None

    async def _model(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[ModelResponse[Any]]], run: AgentRun
    ) -> ModelResponse[Any]:
        kinds = [(tool.get("type"), tool.get("name")) for tool in request.tools if isinstance(tool, dict)]
        self._support.hidden_tools(name or kind for kind, name in kinds if kind and kind != "function")
        before = await run.before_model(lambda: {"system": request.system_prompt, "messages": request.messages})
        if before is not None and before.action == "synthesize":
            return ModelResponse([AIMessage(as_text(before.result))])
        if before is not None:
            messages: Any = convert_to_messages([*before.args["messages"], *map(HumanMessage, before.context)])
            request = request.override(messages=messages)
            if (system := before.args.get("system")) != request.system_prompt:
                request = request.override(system_prompt=system)  # type: ignore[call-arg]
        try:
            response = await handler(request)
        except GraphBubbleUp:
            raise
        except Exception as error:
            await run.failed(error)
            raise
        await _review(response, run)
        return response


def _is_prefill(message: object) -> bool:
    return isinstance(message, AIMessage) and not message.tool_calls


async def _review(response: ModelResponse[Any], run: AgentRun) -> None:
    """LangChain has parsed a structured answer already, so one that a hook changes is parsed again."""
    answer, *rest = response.result
    echoes = {it.tool_call_id: it for it in rest if isinstance(it, ToolMessage)}
    calls = [it for it in getattr(answer, "tool_calls", ()) if it["id"] in echoes]
    after = await run.after_model(lambda: answer.text) if answer.text or not calls else None
    if after is not None and after.action == "modify":
        answer.content = as_text(after.result)
        answer.additional_kwargs.pop("parsed", None)
        if not calls:
            _parse_again(response, answer.content)
    for call in calls:
        if (text := await run.structured(call["args"])) is None:
            continue
        call["args"] = json.loads(text)
        _parse_again(response, text)
        # Providers keep their own copies of a call, and make them again from `tool_calls`.
        answer.additional_kwargs.pop("tool_calls", None)
        answer.additional_kwargs.pop("function_call", None)
        if isinstance(blocks := answer.content, list):
            answer.content = [it for it in blocks if isinstance(it, str) or call["id"] not in it.values()]
        if (echo := echoes[call["id"]]).text.startswith(_ECHO):
            echo.content = f"{_ECHO}{response.structured_response}"


def _parse_again(response: ModelResponse[Any], text: str) -> None:
    if response.structured_response is not None:
        response.structured_response = TypeAdapter(type(response.structured_response)).validate_json(text)


async def _stop(state: State, run: AgentRun) -> Update:
    own, last = state.get("hookline", {}), "".join(message.text for message in state["messages"][-1:])
    if own.get("is_refused"):
        return None
    # A `return_direct` tool ends the run even when it was refused.
    results = itertools.takewhile(lambda it: isinstance(it, ToolMessage), reversed(state["messages"]))
    refused = next((it.id for it in results if "hookline" in it.response_metadata), None)
    if refused not in (None, own.get("refused_call")):
        return {"jump_to": "model", "hookline": {**own, "refused_call": refused}}
    if (refusal := await run.stop(last, was_sent_back="was_sent_back" in own)) is None:
        return None
    return {
        "messages": [HumanMessage(explain(refusal))],
        "jump_to": "model",
        "hookline": {**own, "was_sent_back": True},
    }


def _awaitable(handler: Callable[[T], R]) -> Callable[[T], Awaitable[R]]:
    async def call(request: T) -> R:
        return handler(request)

    return call
