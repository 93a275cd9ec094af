"""A LangChain tool call under a policy: its pause, its messages, and the subagents that it starts."""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, RemoveMessage, ToolMessage, convert_to_messages
from langchain_core.tracers.context import register_configure_hook
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_SCRATCHPAD, NULL_TASK_ID, RESUME
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Command, Overwrite, interrupt
from pydantic.alias_generators import to_camel

from .._agent import AgentRun, callers, running
from .._call import Outcome, ToolCall, as_text, describe, explain, now
from .._errors import ToolError
from .._hooks import Hooks

_APPROVES = {"approve": True, "edit": True, "respond": True, "reject": False}
_WITHHELD = "A hook withheld this message."


@dataclasses.dataclass
class _Attempts:
    """What one task knows of a call that other middleware may try again."""

    has_answer: bool = False
    #: An approved call that failed, and the arguments that the model gave it. The approval covers its retries.
    failed: tuple[ToolCall, object] | None = None


_attempts: weakref.WeakKeyDictionary[object, _Attempts] = weakref.WeakKeyDictionary()


async def call_tool(request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]], run: AgentRun) -> Any:
    asked, config = request.tool_call, get_config()["configurable"]
    # Of all that lasts just as long as the task, only this function takes a weak reference.
    attempts = _attempts.setdefault(config[CONFIG_KEY_SCRATCHPAD].get_null_resume, _Attempts())
    call = run.call(asked["name"], asked["args"], asked["id"], _annotations(request))
    if attempts.failed is not None and (attempts.failed[0].fields, attempts.failed[1]) == (call.fields, asked["args"]):
        call = attempts.failed[0]
    elif not attempts.has_answer:
        attempts.has_answer = await _pause_or_resume(call, config)
    attempts.failed = None
    refusal = ToolMessage("", name=call.name, tool_call_id=asked["id"])
    if (outcome := await call.instead()) is not None:
        if outcome.is_error and request.tool is not None and request.tool.return_direct:
            refusal.response_metadata["hookline"] = outcome.status
        return _amend(refusal, outcome)
    watch, has_failed = _watch.set(_Watch(run.hooks)), True
    try:
        with running(call):
            response = await handler(request.override(tool_call={**asked, "args": call.args}))
    except GraphBubbleUp as signal:
        has_failed = False
        if isinstance(signal, GraphInterrupt):
            await call.interrupted()
        raise
    except _SubagentStopped as stopped:
        return _amend(refusal, await call.failed(str(stopped)), is_replaced=True)
    except Exception as error:
        outcome = await call.failed(describe(error))
        if not outcome.is_replaced:
            raise
    else:
        messages: list[BaseMessage] = []
        response = _gather(response, messages)
        own = next((it for it in messages if isinstance(it, ToolMessage) and it.tool_call_id == asked["id"]), refusal)
        has_failed = own.status == "error"
        await _report(call, own, _new([it for it in messages if it is not own], request.state))
        return response
    finally:
        _watch.reset(watch)
        if has_failed and attempts.has_answer:
            attempts.failed = call, asked["args"]
    raise ToolError(outcome.text())


async def _pause_or_resume(call: ToolCall, config: Mapping[str, Any]) -> bool:
    """Whether the call has had its pause. LangGraph matches answers by their order alone, so it gets just the first."""
    scratchpad = config[CONFIG_KEY_SCRATCHPAD]
    if (scratchpad.resume or scratchpad.get_null_resume(False) is not None) and await call.ticket():
        # An answer can still be seen after another call has taken it.
        if not scratchpad.resume and (answer := scratchpad.get_null_resume(True)) is not None:
            scratchpad.resume.append(answer)
        if scratchpad.resume:
            await call.resume(**_decision(interrupt(None)))
            return True
    verdict = await call.decide()
    if verdict.ticket is not None and config.get(CONFIG_KEY_CHECKPOINTER):
        try:
            interrupt({"ticket": verdict.ticket, "reason": verdict.reason, "tool_name": call.name, "args": call.args})
        except GraphInterrupt:
            if scratchpad.get_null_resume(False) is not None:
                await _forget_answer(config, blocks=call.blocks)
            raise
        call.warn_of_lost_ticket()  # or it would not have been answered already
        return True
    if verdict.approved and not scratchpad.resume and await call.ticket():
        # Only the ticket was answered. Left empty, its place would take the answer to the tool's own interrupt.
        scratchpad.resume.append("ticket")
        interrupt(None)
        return True
    return False


async def _forget_answer(config: Mapping[str, Any], *, blocks: bool) -> None:
    """The outermost graph keeps its last answer while a subagent runs, and would give it to this pause as well."""
    root = {"thread_id": config["thread_id"], "checkpoint_ns": "", "checkpoint_id": config["checkpoint_map"][""]}
    saver, write = config[CONFIG_KEY_CHECKPOINTER], ({"configurable": root}, [(RESUME, None)], NULL_TASK_ID)
    if blocks:
        saver.put_writes(*write)
    else:
        await saver.aput_writes(*write)


def _decision(answer: Any) -> dict[str, Any]:
    """True, False, or a decision as LangChain's own approvals take it. Anything else leaves it to the ticket."""
    if isinstance(answer, bool):
        return {"approves": answer}
    decision = next(iter(answer.get("decisions") or [answer])) if isinstance(answer, Mapping) else {"type": answer}
    kind, edit = str(decision.get("type")), decision.get("edited_action") or {}
    message = {"result" if kind == "respond" else "reason": decision.get("message")}
    return {"approves": _APPROVES.get(kind), "args": edit.get("args"), **message}


def _annotations(request: ToolCallRequest) -> dict[str, object] | None:
    """An MCP tool's annotations, under the names that they have on the wire."""
    metadata = (request.tool.metadata if request.tool is not None else None) or {}
    hints = metadata.get("mcp", {}).get("tool", {}).get("annotations", metadata)  # `langchain.mcp`, or its forerunner
    return {to_camel(key): value for key, value in hints.items() if key.lower().endswith("hint")} or None


def _gather(response: Any, messages: list[BaseMessage]) -> Any:
    """The response, with each message that it adds as an object, which is also put in `messages`."""
    if isinstance(response, list):
        return [_gather(part, messages) for part in response]
    if isinstance(response, BaseMessage):
        messages.append(response)
    if not isinstance(response, Command) or "messages" not in dict(pairs := response._update_as_tuples()):
        return response

    def convert(value: Any) -> object:
        if isinstance(value, Overwrite):
            return Overwrite(convert(value.value))
        converted = convert_to_messages(value if isinstance(value, list) else [value])
        messages.extend(converted)
        return converted

    update = tuple((key, convert(value) if key == "messages" and value else value) for key, value in pairs)
    return dataclasses.replace(response, update=dict(update) if isinstance(response.update, dict) else update)


def _new(messages: list[BaseMessage], state: Any) -> list[BaseMessage]:
    """A handoff passes on the whole history, which is no result."""
    known = {it.id: it.content for it in state["messages"]} if messages else {}
    return [it for it in messages if not isinstance(it, RemoveMessage) and known.get(it.id) != it.content]


async def _report(call: ToolCall, own: ToolMessage, others: list[BaseMessage]) -> None:
    """The model reads the other messages of a `Command` too, so they are part of the result."""
    if own.status == "error":
        outcome = await call.failed("\n\n".join(it.text for it in [own, *others]))
    else:
        whole = {"content": own.content, "messages": [it.content for it in others]}
        outcome = await call.succeeded(whole if others else own.content)
    if others and outcome.is_replaced:
        result, contents = outcome.result, [_WITHHELD] * len(others)
        has_both = isinstance(result, dict) and result.keys() == {"content", "messages"}
        if has_both and isinstance(result["messages"], list) and len(result["messages"]) == len(others):
            outcome.result, contents = result["content"], result["messages"]
        for message, content in zip(others, contents, strict=True):
            _replace(message, content)
    _amend(own, outcome)


def _replace(message: BaseMessage, content: Any) -> None:
    are_blocks = isinstance(message.content, list) and isinstance(content, list)
    message.content = content if are_blocks else as_text(content)


def _amend(message: ToolMessage, outcome: Outcome, *, is_replaced: bool = False) -> ToolMessage:
    if is_replaced or outcome.is_replaced:
        _replace(message, outcome.result)
    if isinstance(message.content, str):
        message.content = "\n\n".join([message.content, *outcome.context])
    else:
        message.content = [*message.content, *({"type": "text", "text": text} for text in outcome.context)]
    message.status = "error" if outcome.is_error else "success"
    return message


class _SubagentStopped(Exception):
    pass


class _Watch(BaseCallbackHandler):
    """Checks the calls of a subagent that lacks this policy. A callback can only let a call be, or refuse it."""

    raise_error = ignore_chain = ignore_llm = ignore_chat_model = ignore_retriever = ignore_custom_event = True

    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        call_id, name = details.get("tool_call_id"), serialized["name"]
        decided = [(it.fields.get("tool_use_id"), it.name) for it in callers.get() if it.hooks is self._hooks]
        if call_id is None or (call_id, name) in decided[-1:]:
            return
        call = AgentRun(self._hooks, "", blocks=True).call(name, details.get("inputs") or input_str, call_id)
        if (verdict := now(call.decide())).action != "allow":
            why = explain(verdict) or "A hook changes this call, which needs the middleware on the subagent."
            raise _SubagentStopped(f"The subagent was stopped before `{name}`: {why}")


_watch: ContextVar[_Watch | None] = ContextVar("hookline.langchain", default=None)
register_configure_hook(_watch, inheritable=True)
