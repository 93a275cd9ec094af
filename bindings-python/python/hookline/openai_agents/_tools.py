"""The tools of OpenAI Agents, under a policy. The SDK has no middleware, so each turn gets guarded copies of them."""

from __future__ import annotations

import contextlib
import copy
import functools
import json
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from agents import (
    AgentBase,
    FunctionTool,
    FunctionToolResult,
    ItemHelpers,
    RunContextWrapper,
    RunState,
    Tool,
    ToolSearchTool,
)
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.run_internal import turn_resolution
from agents.tool import (
    _DEFAULT_FAILURE_HANDLED_ATTR,
    ProgrammaticToolCallingTool,
    _get_function_tool_invoke_context,
    _invoke_function_tool_with_metadata,
    _is_programmatic_tool_call,
    default_tool_timeout_error_message,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval, parse_function_tool_arguments

from .._agent import AgentRun, running
from .._call import Outcome, ToolCall, as_args, as_text, describe
from .._errors import ToolError
from .._support import Support
from .._values import as_sent

_active: ContextVar[tuple[Toolbox, ...]] = ContextVar("hookline.openai_agents", default=())


class Toolbox:
    """The tools of one run, and of every agent that it reaches."""

    def __init__(self, run: AgentRun, support: Support) -> None:
        self._run, self._support = run, support
        self._never_ask: set[tuple[str, str]] = set()
        self.has_held = False
        #: The ids of the calls that were paused in the state that this run resumes.
        self.resumed: set[str] = set()
        #: Texts that go with the next request to the model.
        self.context: list[str] = []

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        with _lock:
            _intercept(AgentBase)
            _go_on_after_refusals()
        token = _active.set((*(it for it in _active.get() if it._run.hooks is not self._run.hooks), self))
        try:
            yield
        finally:
            _active.reset(token)

    def guard(self, agent: AgentBase[Any], tools: Sequence[Tool]) -> list[Tool]:
        # The last two only find or call other tools.
        shown = (FunctionTool, ToolSearchTool, ProgrammaticToolCallingTool)
        self._support.hidden_tools(tool.name for tool in tools if not isinstance(tool, shown))
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        self._never_ask.update((agent.name, tool.name) for tool in functions if tool.needs_approval is False)
        run = AgentRun(self._run.hooks, self._run.fields["session_id"], agent.name)
        return [_Guard(self, run, tool).tool if isinstance(tool, FunctionTool) else tool for tool in tools]

    async def resume(self, state: RunState[Any]) -> None:
        """A person may have answered the state or the ticket, so each learns of the other."""
        for item in state.get_interruptions():
            owner, own = state._find_nested_approval_state(item) or (state, item)
            name, call_id = item.name or "", item.call_id or ""
            approves = owner._context and owner._context.get_approval_status(name, call_id, existing_pending=own)
            ticket = await self._run.call(name, None, call_id).answer(approves if isinstance(approves, bool) else None)
            self.resumed.add(call_id)
            if ticket is not None and approves and owner._context:
                _approve_once(owner, own)
            if ticket is not None and approves is None and ticket.state != "pending":
                state.approve(item)  # so that the call is decided again, by its ticket

    def without_false_pauses(self, result: Any) -> RunState[Any] | None:
        """Once a tool can ask, the SDK pauses it on arguments that are no JSON object. Those calls are sent on."""
        items = [item for item in result.interruptions if (item.agent.name, item.name) in self._never_ask]
        items = [item for item in items if parse_function_tool_arguments(item.arguments) is None]
        if not items:
            return None
        state: RunState[Any] = result.to_state()
        for item in items:
            state.approve(item)
        return state


def _approve_once(state: Any, item: Any) -> None:
    """A ticket is for one call. After `always_approve` the SDK would never again ask whether this tool is to pause."""
    for record in state._context._approval_records_for_key(item.qualified_name, item, call_id=item.call_id):
        if record is not None and record.default_decision:
            record.default_decision = None
            state.approve(item)


class _Guard:
    def __init__(self, toolbox: Toolbox, run: AgentRun, original: FunctionTool) -> None:
        self._toolbox, self._run, self._original = toolbox, run, original
        self._calls: dict[str, ToolCall] = {}
        self._errors: dict[str, Exception] = {}
        self.tool = copy.copy(original)
        self._invoke: Any = self.tool.on_invoke_tool
        # The SDK turns most exceptions into a result, which would pass for a success.
        if (log := getattr(self._invoke, "_on_handled_error", None)) is not None:
            vars(self._invoke).update(_on_handled_error=functools.partial(self._note_error, log))
        if original.timeout_seconds is not None:  # it is for the tool alone, and hooks must hear of it
            timed = copy.copy(self.tool)
            timed.timeout_error_function, timed._is_agent_tool = self._note_timeout, False
            self._invoke, self.tool.timeout_seconds = functools.partial(_invoke_timed, timed), None
        self.tool.on_invoke_tool, self.tool.needs_approval = self._on_invoke, self._needs_approval

    def _note_error(self, log: Any, tool: FunctionTool, error: Exception, arguments: str, ctx: ToolContext) -> None:
        self._errors[ctx.tool_call_id] = error
        log(tool, error, arguments, ctx)

    def _note_timeout(self, ctx: Any, error: Any) -> Any:
        self._errors[ctx.tool_call_id] = error
        if (own := self._original.timeout_error_function) is not None:
            return own(ctx, error)
        setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)
        return default_tool_timeout_error_message(tool_name=error.tool_name, timeout_seconds=error.timeout_seconds)

    def _call(self, args: object, call_id: str) -> ToolCall:
        hints = self._original.mcp_annotations
        return self._run.call(self.tool.name, args, call_id, hints.model_dump(by_alias=True) if hints else None)

    async def _needs_approval(self, ctx: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        call = self._calls.setdefault(call_id, self._call(args, call_id))
        if (outcome := await call.instead()) is not None:
            self._toolbox.has_held |= outcome.status == "held"
            return outcome.status == "held"
        own = await evaluate_function_tool_approval(self._original, ctx, json.dumps(call.args), call_id)
        return own.outcome == "require_approval"

    async def _on_invoke(self, ctx: ToolContext, arguments: str) -> Any:
        if (call := self._calls.pop(ctx.tool_call_id, None)) is None:
            call = self._call(as_args(arguments), ctx.tool_call_id)
            if ctx.tool_call_id in self._toolbox.resumed or await call.ticket():
                await call.resume(None)
        if (outcome := await call.instead()) is not None:
            return self._reply(ctx, outcome)
        if call.is_rewritten:
            arguments = ctx.tool_arguments = json.dumps(call.args)
        try:
            with running(call):
                is_timed = self._original.timeout_seconds is not None
                own = ctx if is_timed else _get_function_tool_invoke_context(self._original, ctx)
                result = await self._invoke(own, arguments)
        except Exception as error:
            outcome = await call.failed(describe(error))
            if not outcome.is_replaced:
                raise
        else:
            return await self._report(ctx, call, result)
        raise ToolError(outcome.text())

    async def _report(self, ctx: ToolContext, call: ToolCall, result: object) -> Any:
        nested = ctx.tool_call and peek_agent_tool_run_result(ctx.tool_call, scope_id=get_agent_tool_state_scope(ctx))
        if getattr(nested, "interruptions", None):
            await call.interrupted()
            return result
        if (error := self._errors.pop(ctx.tool_call_id, None)) is None:
            outcome = await call.succeeded(self._shown(ctx, result) if call.hooks.hears("PostToolUse") else result)
        else:
            # The SDK's own text for the model says nothing of the cause.
            is_generic = getattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, False)
            outcome = await call.failed(describe(error) if is_generic else as_text(result))
        if not outcome.is_replaced:
            outcome.result = result
        return self._reply(ctx, outcome) if outcome.is_replaced or outcome.context else result

    def _shown(self, ctx: ToolContext, result: Any) -> object:
        """A result as the model reads it: JSON if it has a schema or goes to a program, and else as it prints."""
        if ctx.tool_call is None or ItemHelpers._convert_tool_output_as_structured(result) is not None:
            return result
        if self.tool.output_json_schema is None and not _is_programmatic_tool_call(ctx.tool_call):
            return as_sent(result, lambda part: str(part) if part is result else repr(part))
        schema, adapter = self.tool.output_json_schema, self.tool._output_type_adapter
        try:
            item = ItemHelpers.tool_call_output_item(
                ctx.tool_call, result, output_json_schema=schema, output_type_adapter=adapter
            )
        except Exception:  # the SDK is about to say so itself
            return result
        return result if schema is None and isinstance(result, str) else as_args(item["output"])

    def _reply(self, ctx: ToolContext, outcome: Outcome) -> Any:
        if outcome.is_error:
            setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)  # which exempts it from the tool's output schema
            if outcome.status != "failed":
                ctx._custom_data = {**(ctx._custom_data or {}), "hookline": outcome.status}
            return outcome.text()
        if outcome.status == "succeeded" and outcome.is_replaced and self.tool._output_type_adapter is not None:
            # Parsed again, it would lack its excluded fields and get its computed ones back.
            setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)
            outcome.result = outcome.result if _is_programmatic_tool_call(ctx.tool_call) else as_text(outcome.result)
        may_be_final = getattr(ctx.agent, "tool_use_behavior", "run_llm_again") != "run_llm_again"
        if may_be_final or self.tool.output_json_schema is not None or not outcome.context or ctx.tool_call is None:
            self._toolbox.context += outcome.context
            return outcome.result
        output = ItemHelpers.tool_call_output_item(ctx.tool_call, outcome.result)["output"]
        if isinstance(output, str):
            return "\n\n".join([output, *outcome.context])
        parts = outcome.result if isinstance(outcome.result, (list, tuple)) else [outcome.result]
        return [*parts, *({"type": "text", "text": text} for text in outcome.context)]


async def _invoke_timed(tool: FunctionTool, ctx: ToolContext, arguments: str) -> Any:
    ending = await _invoke_function_tool_with_metadata(function_tool=tool, context=ctx, arguments=arguments)
    if ending.is_sdk_generated_error:
        setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)
    return ending.output


@functools.cache
def _go_on_after_refusals() -> None:
    """`tool_use_behavior` would make a refusal the run's answer. It is shown only the calls that were not refused."""
    original = turn_resolution.check_for_final_output_from_tools

    @functools.wraps(original)
    async def check(agent: Any, tool_results: list[FunctionToolResult], context_wrapper: Any) -> Any:
        kept = [it for it in tool_results if "hookline" not in (getattr(it.run_item, "custom_data", None) or ())]
        return await original(agent, kept, context_wrapper)

    turn_resolution.check_for_final_output_from_tools = check


_intercepted: weakref.WeakSet[type] = weakref.WeakSet()
_lock = threading.Lock()


def _intercept(kind: type[AgentBase[Any]]) -> None:
    """Every agent, however a run reaches it, is asked for its tools by this method. Outside `run` it is unchanged."""
    for subclass in kind.__subclasses__():
        _intercept(subclass)
    if kind in _intercepted or (original := vars(kind).get("get_all_tools")) is None:
        return

    @functools.wraps(original)
    async def get_all_tools(agent: AgentBase[Any], *args: Any, **kwargs: Any) -> list[Tool]:
        toolboxes = _active.get()
        token = _active.set(())  # so that a call of `super()` does not guard them twice
        try:
            tools: list[Tool] = await original(agent, *args, **kwargs)
        finally:
            _active.reset(token)
        for toolbox in toolboxes:
            tools = toolbox.guard(agent, tools)
        return tools

    kind.get_all_tools = get_all_tools  # type: ignore[method-assign, assignment]
    _intercepted.add(kind)
