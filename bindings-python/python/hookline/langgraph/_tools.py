"""A tool call in LangGraph or LangChain: its schema, its pause, and the subagents that it starts."""

from __future__ import annotations

import dataclasses
import functools
import weakref
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import register_configure_hook
from langchain_core.utils.function_calling import convert_to_openai_function
from langchain_core.utils.pydantic import get_fields
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_SCRATCHPAD, NULL_TASK_ID, RESUME
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt
from pydantic import BaseModel, create_model
from pydantic.alias_generators import to_camel

from .._errors import ToolError
from .._host.arguments import Schema
from .._host.call import Call, caller_under, describe, now, with_context
from .._host.turn import Attachment, Turn
from .._native import Decision
from ._messages import gather, messages_in, recall, report

Handler = Callable[[Any], Awaitable[Any]]

_APPROVES = {"approve": True, "edit": True, "respond": True, "reject": False}


@dataclasses.dataclass
class _Attempts:
    """What one task knows of a call that other middleware may try again."""

    has_answer: bool = False
    #: An answered call that failed, as the model made it and as it was decided. The answer covers its retries.
    failed: tuple[object, Call] | None = None


_attempts: weakref.WeakKeyDictionary[object, _Attempts] = weakref.WeakKeyDictionary()


def awaitable(handler: Callable[[Any], Any]) -> Handler:
    async def call(request: object) -> Any:
        return handler(request)

    return call


def can_pause(config: Mapping[str, Any]) -> bool:
    return bool(config.get(CONFIG_KEY_CHECKPOINTER))


async def call_tool(
    request: ToolCallRequest,
    handler: Handler,
    turn: Turn,
    key: str = "messages",
    note: Callable[[Decision], object] = lambda decision: None,
) -> Any:
    """`key` is where the state has its messages, and `note` is given each decision."""
    asked, config, history = request.tool_call, get_config().get("configurable", {}), messages_in(request.state, key)
    await recall(turn, history)
    pauses, attempts = can_pause(config), _Attempts()
    if pauses:
        # Of all that lasts just as long as the task, only this function takes a weak reference.
        attempts = _attempts.setdefault(config[CONFIG_KEY_SCRATCHPAD].get_null_resume, attempts)
    tool: Any = request.tool
    call = turn.call(asked["name"], asked["args"], asked["id"], _schema(tool), _annotations(tool), can_pause=pauses)
    if attempts.failed is not None and attempts.failed[0] == asked:
        call = attempts.failed[1]
    elif pauses and not attempts.has_answer:
        attempts.has_answer = await _pause_or_resume(call, config, request)
    attempts.failed = None
    note(decision := await call.decide())
    tool = tool if call.name == asked["name"] else _tool_named(call.name, request)
    message = functools.partial(ToolMessage, name=call.name, tool_call_id=asked["id"])
    if not decision.goes_on:
        reply = message(decision.text or "", status="error" if decision.is_refusal else "success")
        if decision.is_refusal and tool is not None and tool.return_direct:
            reply.response_metadata["hookline"] = decision.ruling
        return reply
    if call.name != asked["name"] or call.args is not asked["args"]:
        request = request.override(tool=tool, tool_call={**asked, "name": call.name, "args": call.args})
    watch, has_failed = _watch.set(_Watch(turn.attachment)), True
    try:
        with call.running():
            response = await handler(request)
    except GraphBubbleUp as signal:
        has_failed = False
        if isinstance(signal, GraphInterrupt):
            await call.renew()
        raise
    except _SubagentStopped as stopped:
        reply = message(str(stopped), status="error")
        note(await report(call, reply, [], history))
        return reply
    except Exception as error:
        note(decision := await call.failed(describe(error)))
        if decision.goes_on:
            raise
    else:
        added: list[BaseMessage] = []
        response = gather(response, key, added)
        own = next((it for it in added if isinstance(it, ToolMessage) and it.tool_call_id == asked["id"]), None)
        own = message("") if own is None else own
        has_failed = own.status == "error"
        note(await report(call, own, added, history))
        return response
    finally:
        _watch.reset(watch)
        if has_failed and attempts.has_answer:
            attempts.failed = asked, call
    raise ToolError(with_context(decision))


async def _pause_or_resume(call: Call, config: Mapping[str, Any], request: ToolCallRequest) -> bool:
    """Whether the call has had its pause. LangGraph matches answers by their order alone, so it gets just the first."""
    scratchpad = config[CONFIG_KEY_SCRATCHPAD]
    if (scratchpad.resume or scratchpad.get_null_resume(False) is not None) and await call.ticket_state():
        # An answer can still be seen after another call has taken it.
        if not scratchpad.resume and (answer := scratchpad.get_null_resume(True)) is not None:
            scratchpad.resume.append(answer)
        if scratchpad.resume:
            answer = _answer(interrupt(None))
            is_other_tool = answer.get("tool") not in (None, call.name)
            parameters = _schema(_tool_named(answer["tool"], request)) if is_other_tool else None
            await call.resume(parameters=parameters, **answer)
            return True
    decision = await call.decide()
    if decision.ruling == "pause":
        try:
            interrupt(call.request(decision))
        except GraphInterrupt:
            if scratchpad.get_null_resume(False) is not None:
                await _forget_answer(config, blocks=call.blocks)
            raise
        await call.refuse_stale_answer()
        return True
    if decision.ruling == "approve" and not scratchpad.resume and await call.ticket_state():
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


def _answer(answer: Any) -> dict[str, Any]:
    """True, False, or a decision as LangChain's own approvals take it. Anything else leaves it to the ticket."""
    if isinstance(answer, bool):
        return {"approves": answer}
    decision = next(iter(answer.get("decisions") or [answer])) if isinstance(answer, Mapping) else {"type": answer}
    kind, edit = str(decision.get("type")), decision.get("edited_action") or {}
    message = {"result" if kind == "respond" else "reason": decision.get("message")}
    return {"approves": _APPROVES.get(kind), "args": edit.get("args"), "tool": edit.get("name"), **message}


def json_schemas(tools: Iterable[object]) -> dict[str, Callable[[], object]]:
    def schema(tool: BaseTool) -> object:
        return convert_to_openai_function(tool).get("parameters")

    return {tool.name: functools.partial(schema, tool) for tool in tools if isinstance(tool, BaseTool)}


def _tool_named(name: str, request: ToolCallRequest) -> BaseTool | None:
    return {tool.name: tool for tool in request.runtime.tools}.get(name)


def _schema(tool: Any) -> Schema:
    if tool is None or not isinstance(tool.args_schema, type):
        return Schema(json_schema=tool and tool.args_schema)
    return Schema(_validator(tool.args_schema, tuple(get_fields(tool.tool_call_schema))))


@functools.lru_cache(1024)
def _validator(model: Any, shown: tuple[str, ...]) -> Callable[[dict[str, Any]], object]:
    """The tool's own model has its validators, but also the fields that LangGraph injects and no model is shown."""
    injected: dict[str, Any] = {name: (Any, None) for name in get_fields(model) if name not in shown}
    if injected and issubclass(model, BaseModel):
        model = create_model(model.__name__, __base__=model, **injected)
    return lambda args: {name: value for name, value in model(**args) if name not in injected}


def _annotations(tool: BaseTool | None) -> dict[str, object] | None:
    """An MCP tool's annotations, under the names that they have on the wire."""
    if not (metadata := tool and tool.metadata):
        return None
    hints = metadata.get("mcp", {}).get("tool", {}).get("annotations", metadata)  # `langchain.mcp`, or its forerunner
    return {to_camel(key): value for key, value in hints.items() if key.lower().endswith("hint")} or None


class _SubagentStopped(Exception):
    pass


class _Watch(BaseCallbackHandler):
    """Checks the calls of a subagent that lacks this policy. A callback can only let a call be, or refuse it."""

    raise_error = ignore_chain = ignore_llm = ignore_chat_model = ignore_retriever = ignore_custom_event = True

    def __init__(self, attachment: Attachment) -> None:
        self._attachment, self._config = attachment, var_child_runnable_config.get()

    @property
    def run_inline(self) -> bool:  # type: ignore[override]
        """A thread costs more than the rest of a call. Only a check within the tool can block, and so needs one."""
        return var_child_runnable_config.get() is self._config

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        call_id, name = details.get("tool_call_id"), serialized["name"]
        decided = caller_under(self._attachment.hooks)
        if call_id is None or (decided and (call_id, name) == (decided.fields.get("tool_use_id"), decided.name)):
            return
        turn = Turn(self._attachment, None, None, blocks=True)
        decision = now(turn.call(name, details.get("inputs") or input_str, call_id, can_pause=False).decide())
        if not decision.goes_on or decision.args is not None:
            why = (
                decision.text
                if decision.is_refusal
                else "A hook changes this call, which needs the policy on the subagent."
            )
            raise _SubagentStopped(f"The subagent was stopped before `{name}`: {why}")


_watch: ContextVar[_Watch | None] = ContextVar("hookline.langchain", default=None)
register_configure_hook(_watch, inheritable=True)
