"""The middleware: a LangChain agent's prompt, model requests and stop."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from pydantic import TypeAdapter

from .._host.call import now
from .._host.turn import Attachment, Turn, check, send_back
from .._native import unanswered
from ..langgraph._messages import recall
from ..langgraph._tools import Handler, awaitable, call_tool, json_schemas

Update = dict[str, Any] | None

_ECHO = "Returning structured response: "


class State(AgentState[Any]):
    #: `session`, `is_refused` or `was_sent_back` once they are true of this run, and the last `refused_call`.
    hookline: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]


class Hookline(AgentMiddleware[State, Any]):
    state_schema = State

    def __init__(self, attachment: Attachment) -> None:
        self._attachment = attachment

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return now(_begin(state, self._turn(runtime, {}, blocks=True)))

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await _begin(state, self._turn(runtime, {}))

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> ModelResponse[Any]:
        return now(_model(request, awaitable(handler), self._turn(request.runtime, request.state, blocks=True)))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> ModelResponse[Any]:
        return await _model(request, handler, self._turn(request.runtime, request.state))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return now(call_tool(request, awaitable(handler), self._turn(request.runtime, request.state, blocks=True)))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return await call_tool(request, handler, self._turn(request.runtime, request.state))

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return now(_stop(state, self._turn(runtime, state, blocks=True)))

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await _stop(state, self._turn(runtime, state))

    def _turn(self, runtime: object, state: Mapping[str, Any], *, blocks: bool = False) -> Turn:
        config = get_config()
        conversation = config["configurable"].get("thread_id") or state.get("hookline", {}).get("session")
        return Turn(self._attachment, runtime, conversation, config["metadata"].get("lc_agent_name"), blocks=blocks)


def _thread() -> object:
    return get_config()["configurable"].get("thread_id")


def _kind(message: object) -> str:
    if isinstance(message, AIMessage):
        return "work" if message.tool_calls else "words"
    return "prompt" if isinstance(message, HumanMessage) else "work" if isinstance(message, ToolMessage) else "other"


async def _begin(state: State, turn: Turn) -> Update:
    messages, own = state["messages"], {} if _thread() else {"session": turn.session_id}
    await recall(turn, messages)
    *positions, is_first = unanswered([_kind(message) for message in messages])
    prompts, prefill = ([messages[at] for at in some] for some in positions)
    decision = await turn.begin([it.text for it in prompts], is_first=is_first)
    if decision.is_refusal:
        # Left in the thread, the prompt would reach the model with the next one.
        removals = [RemoveMessage(it.id) for it in [*prompts, *prefill] if prompts and it.id]
        reply = AIMessage(decision.text, response_metadata={"hookline": "deny" if decision.ticket is None else "ask"})
        return {"messages": [*removals, reply], "jump_to": "end", "hookline": {**own, "is_refused": True}}
    added: list[Any] = [HumanMessage(text) for text in decision.context]
    for message in prefill if added else ():  # it must stay last
        added += [RemoveMessage(message.id or ""), message.model_copy(update={"id": None})]
    if decision.text is not None:  # it stands for the text of all the new prompts
        blocks = [it for prompt in prompts for it in prompt.content_blocks if it["type"] != "text"]
        content = [{"type": "text", "text": decision.text}, *blocks] if blocks else decision.text
        added[:0] = [
            prompts[0].model_copy(update={"content": content}),
            *(RemoveMessage(it.id or "") for it in prompts[1:]),
        ]
    # Each key of an update shows in the run's streams.
    update = {"messages": added} if added else {}
    return (update if own == state.get("hookline", {}) else {**update, "hookline": own}) or None


async def _model(request: ModelRequest[Any], handler: Handler, turn: Turn) -> ModelResponse[Any]:
    kinds = [(tool.get("type"), tool.get("name")) for tool in request.tools if isinstance(tool, dict)]
    turn.attachment.offer(
        json_schemas(request.tools), [name or kind for kind, name in kinds if kind and kind != "function"]
    )
    before = check(await turn.before_model(lambda: {"system": request.system_prompt, "messages": request.messages}))
    if before is not None and not before.goes_on:
        return ModelResponse([AIMessage(before.text)])
    if before is not None:
        args = before.args or {"system": request.system_prompt, "messages": request.messages}
        messages: Any = convert_to_messages([*args["messages"], *map(HumanMessage, before.context)])
        request = request.override(messages=messages)
        if (system := args.get("system")) != request.system_prompt:
            request = request.override(system_prompt=system)  # type: ignore[call-arg]
    try:
        response: ModelResponse[Any] = await handler(request)
    except GraphBubbleUp:
        raise
    except Exception as error:
        await turn.failed(error)
        raise
    if turn.hooks.hears("AfterModel"):
        await _review(response, turn)
    return response


async def _review(response: ModelResponse[Any], turn: Turn) -> None:
    """LangChain has parsed a structured answer already, so one that a hook changes is parsed again."""
    answer, *rest = response.result
    echoes = {it.tool_call_id: it for it in rest if isinstance(it, ToolMessage)}
    calls = [it for it in getattr(answer, "tool_calls", ()) if it["id"] in echoes]
    after = check(await turn.after_model(answer.text)) if answer.text or not calls else None
    if after is not None and after.text is not None:
        answer.content = after.text
        answer.additional_kwargs.pop("parsed", None)
        if not calls:
            _parse_again(response, answer.content)
    for call in calls:
        if (after := check(await turn.after_model(call["args"]))) is None or (text := after.text) is None:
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


async def _stop(state: State, turn: Turn) -> Update:
    own, last = state.get("hookline", {}), "".join(message.text for message in state["messages"][-1:])
    if own.get("is_refused"):
        return None
    # A `return_direct` tool ends the run even when it was refused.
    results = itertools.takewhile(lambda it: isinstance(it, ToolMessage), reversed(state["messages"]))
    refused = next((it.id for it in results if "hookline" in it.response_metadata), None)
    if refused not in (None, own.get("refused_call")):
        return {"jump_to": "model", "hookline": {**own, "refused_call": refused}}
    if (words := send_back(await turn.stop(last, was_sent_back="was_sent_back" in own))) is None:
        return None
    return {"messages": [HumanMessage(words)], "jump_to": "model", "hookline": {**own, "was_sent_back": True}}
