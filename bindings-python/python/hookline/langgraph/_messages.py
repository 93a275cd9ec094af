"""LangChain's messages, as hooks read them and as a decision changes them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, RemoveMessage, ToolMessage, convert_to_messages
from langgraph.types import Command, Overwrite

from .._host.call import Call, as_text
from .._host.turn import Turn
from .._native import Decision

_WITHHELD = "A hook withheld this message."


def messages_in(state: Any, key: str) -> list[Any]:
    if isinstance(state, list):
        return state
    return list(state.get(key, ()) if isinstance(state, (dict, Mapping)) else getattr(state, key, ()))


async def recall(turn: Turn, messages: list[Any]) -> None:
    if turn.wants_history():
        calls = [call for it in messages if isinstance(it, AIMessage) for call in it.tool_calls]
        results = {it.tool_call_id: it.content for it in messages if isinstance(it, ToolMessage)}
        await turn.recall([(call["id"] or "", call["name"], call["args"]) for call in calls], results)


def gather(response: Any, key: str, messages: list[BaseMessage]) -> Any:
    """A tool's response, with each message that it adds as an object, which is also put in `messages`."""
    if isinstance(response, list):
        return [gather(part, key, messages) for part in response]
    if isinstance(response, BaseMessage):
        messages.append(response)
    if not isinstance(response, Command):
        return response

    def convert(value: Any) -> object:
        if isinstance(value, Overwrite):
            return Overwrite(convert(value.value))
        converted = convert_to_messages(value if isinstance(value, list) else [value])
        messages.extend(converted)
        return converted

    if "__root__" in dict(pairs := response._update_as_tuples()) and isinstance(response.update, list):
        return dataclasses.replace(response, update=convert(response.update))
    if key not in dict(pairs):
        return response
    update = tuple((name, convert(value) if name == key and value else value) for name, value in pairs)
    return dataclasses.replace(response, update=dict(update) if isinstance(response.update, dict) else update)


async def report(call: Call, own: ToolMessage, added: list[BaseMessage], history: list[Any]) -> Decision:
    """The model reads all the new messages of a `Command`, so they are part of the result."""
    # A handoff passes on the whole history, which is no result.
    others = [it for it in added if it is not own and not isinstance(it, RemoveMessage)]
    if others:
        known = {it.id: it.content for it in history if isinstance(it, BaseMessage)}
        others = [it for it in others if known.get(it.id) != it.content]
    if own.status == "error":
        decision = await call.failed("\n\n".join(it.text for it in [own, *others]))
    else:
        whole = {"content": own.content, "messages": [it.content for it in others]}
        decision = await call.succeeded(whole if others else own.content)
    if not decision.goes_on:
        result, contents = decision.result, [_WITHHELD] * len(others)
        has_both = others and isinstance(result, dict) and result.keys() == {"content", "messages"}
        if has_both and isinstance(result["messages"], list) and len(result["messages"]) == len(others):
            result, contents = result["content"], result["messages"]
        for message, content in zip([own, *others], [result, *contents], strict=True):
            are_blocks = isinstance(message.content, list) and isinstance(content, list)
            message.content = content if are_blocks else as_text(content)
    if decision.context and isinstance(own.content, str):
        own.content = "\n\n".join([own.content, *decision.context])
    elif decision.context:
        own.content = [*own.content, *({"type": "text", "text": text} for text in decision.context)]
    if decision.is_refusal:
        own.status = "error"
    return decision
