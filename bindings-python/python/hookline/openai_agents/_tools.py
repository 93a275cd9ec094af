"""The tools of OpenAI Agents, under a policy. The SDK has no middleware, so each turn gets guarded copies of them."""

# At each call the SDK reads the annotations of `_on_invoke`. Postponed ones would be compiled each time.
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
from agents.function_schema import function_schema
from agents.run_internal import turn_resolution
from agents.tool import (
    _DEFAULT_FAILURE_HANDLED_ATTR,
    ProgrammaticToolCallingTool,
    _FailureHandlingFunctionToolInvoker,
    _get_function_tool_invoke_context,
    _invoke_function_tool_with_metadata,
    _is_programmatic_tool_call,
    default_tool_timeout_error_message,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval, parse_function_tool_arguments

from .._errors import ToolError
from .._host.arguments import Schema, parse
from .._host.call import Call, as_text, caller_under, describe, with_context
from .._host.turn import Turn
from .._native import Decision
from .._values import as_sent

_active: ContextVar[tuple["Toolbox", ...]] = ContextVar("hookline.openai_agents", default=())


class Toolbox:
    """The tools of one run, and of every agent that it reaches."""

    def __init__(self, turn: Turn, runtime: object) -> None:
        self._turn, self._runtime = turn, runtime
        self._never_ask: set[tuple[str, str]] = set()
        self.has_held = False
        #: The calls that were paused in the state that this run resumes, and whether the state approves each.
        self.resumed: dict[str, bool | None] = {}
        #: Texts that go with the next request to the model.
        self.context: list[str] = []

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        with _lock:
            _intercept(AgentBase)
            _go_on_after_refusals()
        token = _active.set((*(it for it in _active.get() if it._turn.hooks is not self._turn.hooks), self))
        try:
            yield
        finally:
            _active.reset(token)

    def turn_of(self, agent: AgentBase[Any]) -> Turn:
        """An agent that runs within a tool is a subagent."""
        if caller_under(self._turn.hooks) is None:
            return self._turn
        return Turn(self._turn.attachment, self._runtime, self._turn.session_id, agent.name)

    def guard(self, agent: AgentBase[Any], tools: Sequence[Tool]) -> list[Tool]:
        # The last two only find or call other tools.
        shown = (FunctionTool, ToolSearchTool, ProgrammaticToolCallingTool)
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        hidden = [tool.name for tool in tools if not isinstance(tool, shown)]
        self._turn.attachment.offer({tool.name: tool.params_json_schema.copy for tool in functions}, hidden)
        self._never_ask.update((agent.name, tool.name) for tool in functions if tool.needs_approval is False)
        turn = self.turn_of(agent)
        return [_Guard(self, turn, tool).tool if isinstance(tool, FunctionTool) else tool for tool in tools]

    async def resume(self, state: RunState[Any]) -> None:
        """A person may have answered the state or the ticket, so each learns of the other."""
        for item in state.get_interruptions():
            owner, own = state._find_nested_approval_state(item) or (state, item)
            name, call_id = item.name or "", item.call_id or ""
            approves = owner._context and owner._context.get_approval_status(name, call_id, existing_pending=own)
            self.resumed[call_id] = approves = approves if isinstance(approves, bool) else None
            call = self._turn.call(name, None, call_id)
            if (ticket := await call.ticket_state()) is None:
                continue
            if approves:
                _approve_once(owner, own)
            elif approves is False:  # the SDK answers this call itself
                await call.resume(False)
            elif ticket != "pending":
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


def _copy(tool: FunctionTool) -> FunctionTool:
    """The SDK's own copy would make a strict schema anew, which for each tool at each turn costs more than a check."""
    if type(tool) is not FunctionTool:
        return copy.copy(tool)
    copied = object.__new__(FunctionTool)
    vars(copied).update(vars(tool), strict_json_schema=False)
    copied.__post_init__()  # type: ignore[no-untyped-call]
    copied.strict_json_schema = tool.strict_json_schema
    return copied


class _Guard:
    def __init__(self, toolbox: Toolbox, turn: Turn, original: FunctionTool) -> None:
        self._toolbox, self._turn, self._original = toolbox, turn, original
        self._calls: dict[str, Call] = {}
        self._errors: dict[str, Exception] = {}
        self.tool = _copy(original)
        self._invoke: Any = self.tool.on_invoke_tool
        # The SDK turns most exceptions into a result, which would pass for a success.
        if isinstance(self._invoke, _FailureHandlingFunctionToolInvoker):
            self._invoke._on_handled_error = functools.partial(self._note_error, self._invoke._on_handled_error)
        if original.timeout_seconds is not None:  # it is for the tool alone, and hooks must hear of it
            timed = _copy(self.tool)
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

    def _call(self, args: object, call_id: str, *, can_pause: bool) -> Call:
        function, hints = getattr(self._original, "__wrapped__", None), self._original.mcp_annotations
        schema = Schema(function and _validator(function), self.tool.params_json_schema)
        annotations = hints and hints.model_dump(by_alias=True)
        return self._turn.call(self.tool.name, args, call_id, schema, annotations, can_pause=can_pause)

    async def _needs_approval(self, ctx: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        call = self._calls.setdefault(call_id, self._call(args, call_id, can_pause=True))
        decision = await call.decide()
        self._toolbox.has_held |= decision.ticket is not None
        if not decision.goes_on or self._original.needs_approval is False:
            return call.pauses(False)
        own = await evaluate_function_tool_approval(self._original, ctx, json.dumps(call.args), call_id)
        return call.pauses(own.outcome == "require_approval")

    async def _on_invoke(self, ctx: ToolContext, arguments: str) -> Any:
        given, resumed = parse(arguments), self._toolbox.resumed
        if (call := self._calls.pop(ctx.tool_call_id, None)) is None:
            call = self._call(given, ctx.tool_call_id, can_pause=False)
            if (was_held := await call.ticket_state() is not None) or ctx.tool_call_id in resumed:
                may_be_own = not was_held and self._original.needs_approval is not False
                await call.resume(resumed.pop(ctx.tool_call_id, None), may_be_own=may_be_own)
        if not (decision := await call.decide()).goes_on:
            return self._reply(ctx, decision, decision.result)
        if as_text(call.args) != as_text(given):
            arguments = ctx.tool_arguments = json.dumps(call.args)
        try:
            with call.running():
                result = await self._invoke(self._context_for_tool(ctx), arguments)
        except Exception as error:
            if (decision := await call.failed(describe(error))).goes_on:
                raise
        else:
            return await self._report(ctx, call, result)
        raise ToolError(with_context(decision))

    def _context_for_tool(self, ctx: ToolContext) -> RunContextWrapper[Any]:
        """Some tools take a narrower context. It is slow to tell from annotations, and the SDK's own never do."""
        if self._original.timeout_seconds is not None or type(self._invoke) is _FailureHandlingFunctionToolInvoker:
            return ctx
        return _get_function_tool_invoke_context(self._original, ctx)

    async def _report(self, ctx: ToolContext, call: Call, result: object) -> Any:
        nested = ctx.tool_call and peek_agent_tool_run_result(ctx.tool_call, scope_id=get_agent_tool_state_scope(ctx))
        if getattr(nested, "interruptions", None):
            await call.renew()
            return result
        if (error := self._errors.pop(ctx.tool_call_id, None)) is None:
            decision = await call.succeeded(self._shown(ctx, result))
        else:
            # The SDK's own text for the model says nothing of the cause.
            is_generic = getattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, False)
            decision = await call.failed(describe(error) if is_generic else as_text(result))
        if decision.goes_on and not decision.context:
            return result
        return self._reply(ctx, decision, result if decision.goes_on else decision.result, has_failed=error is not None)

    def _shown(self, ctx: ToolContext, result: Any) -> object:
        """A result as the model reads it: JSON if it has a schema or goes to a program, and else as it prints."""
        schema, adapter = self.tool.output_json_schema, self.tool._output_type_adapter
        if (schema is None and type(result) is str) or not self._turn.hooks.hears("PostToolUse"):
            return result
        if ctx.tool_call is None or ItemHelpers._convert_tool_output_as_structured(result) is not None:
            return result
        if schema is None and not _is_programmatic_tool_call(ctx.tool_call):
            return as_sent(result, lambda part: str(part) if part is result else repr(part))
        try:
            item = ItemHelpers.tool_call_output_item(
                ctx.tool_call, result, output_json_schema=schema, output_type_adapter=adapter
            )
        except Exception:  # the SDK is about to say so itself
            return result
        return result if schema is None and isinstance(result, str) else parse(item["output"])

    def _reply(self, ctx: ToolContext, decision: Decision, result: Any, *, has_failed: bool = False) -> Any:
        if decision.is_refusal or has_failed:
            setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)  # which exempts it from the tool's output schema
            if decision.is_refusal:
                ctx._custom_data = {**(ctx._custom_data or {}), "hookline": "held" if decision.ticket else "denied"}
            return with_context(decision, as_text(result))
        if decision.ruling == "replace" and self.tool._output_type_adapter is not None:
            # Parsed again, it would lack its excluded fields and get its computed ones back.
            setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)
            result = result if _is_programmatic_tool_call(ctx.tool_call) else as_text(result)
        may_be_final = getattr(ctx.agent, "tool_use_behavior", "run_llm_again") != "run_llm_again"
        if may_be_final or self.tool.output_json_schema is not None or not decision.context or ctx.tool_call is None:
            self._toolbox.context += decision.context
            return result
        output = ItemHelpers.tool_call_output_item(ctx.tool_call, result)["output"]
        if isinstance(output, str):
            return "\n\n".join([output, *decision.context])
        parts = result if isinstance(result, (list, tuple)) else [result]
        return [*parts, *({"type": "text", "text": text} for text in decision.context)]


_models: weakref.WeakKeyDictionary[object, Any] = weakref.WeakKeyDictionary()


def _validator(function: Any) -> Any:
    """The model that the SDK builds for a function's parameters. It keeps its own out of reach."""
    try:
        if function not in _models:
            _models[function] = function_schema(
                function, use_docstring_info=False, strict_json_schema=False
            ).params_pydantic_model
        return _models[function].model_validate
    except Exception:  # a callable that only `function_tool` can read is known by its JSON schema
        return None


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
