"""The policy on a Pydantic AI agent: `Agent(model, capabilities=[capability(hooks)])`."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from pydantic import ValidationError
from pydantic_ai import Agent, DeferredToolRequests, RunContext, ToolDefinition
from pydantic_ai._utils import strip_markdown_fences
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    SkipModelRequest,
    SkipToolExecution,
    SkipToolValidation,
    ToolFailed,
    ToolFailedError,
    ToolRetryError,
)
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturn,
    ToolReturnPart,
    UserPromptPart,
    is_multi_modal_content,
    tool_return_ta,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_graph import End

from .._agent import AgentRun, running
from .._call import Outcome, ToolCall, as_args, as_text, describe, explain
from .._errors import Denied, ToolError
from .._hooks import Hooks
from .._native import Verdict
from .._support import AGENT_EVENTS, SUBAGENT_EVENTS, Support
from .._values import as_sent, like

__all__ = ["capability"]

Context = RunContext[Any]

_FOR_MODEL = (ModelRetry, ToolFailed, ToolFailedError, ToolRetryError, ValidationError)


def capability(
    hooks: Hooks, *, session_id: str | None = None, unenforced: Collection[str] = ()
) -> AbstractCapability[Any]:
    """It also covers the agents that tools run. The session is the conversation by default."""
    _cover_subagents()
    return Hookline(hooks, session_id, Support(hooks, "Pydantic AI", {**AGENT_EVENTS, **SUBAGENT_EVENTS}, unenforced))


class Hookline(AbstractCapability[Any]):
    # Each run has a copy of the capability, and these belong to the copy.
    _run: AgentRun
    _calls: dict[str, ToolCall]
    _send_back: Verdict | None = None
    _was_sent_back = False

    def __init__(self, hooks: Hooks, session_id: str | None, support: Support) -> None:
        self._hooks, self._session_id, self._support = hooks, session_id, support

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # to see each call as other capabilities have left it

    async def for_run(self, ctx: Context) -> AbstractCapability[Any]:
        own = copy.copy(self)
        name = ctx.agent.name if ctx.agent else None
        own._run = AgentRun(self._hooks, self._session_id or ctx.conversation_id or "", name)
        own._calls = {}
        return own

    async def before_run(self, ctx: Context) -> None:
        messages = list(ctx.messages)
        while ctx.prompt is None and messages and messages[-1].kind == "response" and not messages[-1].tool_calls:
            messages.pop()  # a prefill
        is_first = not any(isinstance(message, ModelResponse) for message in messages)
        prompt = _prompt(ctx.prompt, messages)
        if is_first or prompt is not None:  # else it is a resume
            ctx.enqueue(*await self._run.begin(prompt, is_first=is_first))

    async def before_model_request(self, ctx: Context, request_context: ModelRequestContext) -> ModelRequestContext:
        request, self._send_back = request_context, None
        self._support.hidden_tools(tool.kind for tool in request.model_request_parameters.native_tools)
        for part in request.messages[-1].parts:
            if isinstance(part, ToolReturnPart) and part.outcome == "denied":
                await self._run.call(part.tool_name, None, part.tool_call_id).answer(False, reason=str(part.content))
        before = await self._run.before_model(
            lambda: {"messages": ModelMessagesTypeAdapter.dump_python(request.messages, mode="json")}
        )
        if before is None:
            return request
        if before.action == "synthesize":
            raise SkipModelRequest(ModelResponse([TextPart(as_text(before.result))]))
        if before.action == "modify":
            request.messages = ModelMessagesTypeAdapter.validate_json(as_text(before.args["messages"]))
        if before.context:
            request.messages = [*request.messages, ModelRequest([UserPromptPart(text) for text in before.context])]
        return request

    async def after_model_request(
        self, ctx: Context, *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
        answers = [call for call in response.tool_calls if call.tool_name in outputs]
        for call in answers:
            call.args = await self._run.structured(call.args or {}) or call.args
        after = await self._run.after_model(lambda: response.text or "") if response.text or not answers else None
        if after is not None and response.tool_calls and not answers:  # else it would send the agent back
            ctx.enqueue(*after.context)
        if after is not None and after.action == "modify":
            others = [part for part in response.parts if not isinstance(part, TextPart)]
            return dataclasses.replace(response, parts=[*others, TextPart(as_text(after.result))])
        return response

    async def before_tool_validate(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        """Decided before validation, so that a rewrite is validated and a denied call is never put to a person."""
        given = as_args(args)
        asked = _as_asked(ctx.messages, call) if ctx.tool_call_approved else None
        is_edited = asked is not None and asked != as_args(call.args or {})
        annotations = (tool_def.metadata or {}).get("annotations")
        own = self._run.call(call.tool_name, given, call.tool_call_id, annotations)
        if is_edited and await own.ticket():
            own = self._run.call(call.tool_name, asked, call.tool_call_id, annotations)
        if ctx.tool_call_approved:
            await own.resume(True, args=given if is_edited else None)
        self._calls[call.tool_call_id] = own
        outcome = await own.instead()
        if tool_def.kind == "external" and (outcome is not None or own.is_rewritten):  # it is handed out as it came
            raise ToolFailed(
                outcome.text() if outcome else "A hook changes this call, and this tool cannot be changed."
            )
        if outcome is None or (outcome.status == "held" and _can_pause(ctx)):
            return own.args if own.is_rewritten else args
        if outcome.is_error:
            raise ToolFailed(outcome.text())
        raise SkipToolValidation({})

    async def after_tool_validate(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        own = self._calls[call.tool_call_id]
        if (verdict := await own.decide()).ticket is not None:
            raise ApprovalRequired({"ticket": verdict.ticket, "reason": verdict.reason, "args": own.args})
        return args

    async def wrap_tool_execute(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Any:
        # Another capability may have skipped validation.
        own = self._calls.pop(call.tool_call_id, None) or self._run.call(call.tool_name, args, call.tool_call_id)
        if (outcome := await own.instead()) is not None:
            return _result(outcome)
        try:
            with self._running(own):
                result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            await own.interrupted()
            raise
        except SkipToolExecution:
            raise
        except Exception as error:
            if (replacement := await _failed(ctx, own, error, ToolFailed)) is None:
                raise
        else:
            outcome = await own.succeeded(_shown(result) if self._hooks.hears("PostToolUse") else result)
            ctx.enqueue(*outcome.context)
            return _result(outcome, result) if outcome.is_replaced else result
        raise replacement

    async def wrap_output_validate(
        self, ctx: Context, *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        """An output function is a tool that ends the run, but it passes none of the tool hooks."""
        if not output_context.has_function or (ctx.partial_output and not self._support.tool_hooks()):
            return await handler(output)
        if ctx.partial_output:
            raise ModelRetry("A call is decided once it is whole.")  # the stream skips this part
        (name, call_id), is_text = _output_call(output_context), output_context.tool_call is None
        args = as_args(strip_markdown_fences(output) if is_text and isinstance(output, str) else output)
        # Several outputs that share one schema come as {"result": {"kind": ..., "data": ...}}.
        is_union = is_text and output_context.function_name is None
        member = args.get("result") if is_union and isinstance(args, dict) else None
        if isinstance(member, dict):
            name, args = str(member.get("kind")), member.get("data")
        own = self._calls[call_id] = self._run.call(name, args, call_id or None)
        if (outcome := await own.instead()) is not None and outcome.is_error:
            raise ModelRetry(outcome.text())
        if own.is_rewritten:
            output = as_text({"result": {**member, "data": own.args}} if isinstance(member, dict) else own.args)
        return await handler(output)

    async def wrap_output_process(
        self, ctx: Context, *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        name, call_id = _output_call(output_context)
        if (own := self._calls.pop(call_id, None)) is None:  # no call, but a validator too may run an agent
            with self._running(self._run.call(name, None, call_id or None)):
                return await handler(output)
        if (outcome := await own.instead()) is not None:
            return _output(outcome)
        try:
            with self._running(own):
                result = await handler(output)
        except Exception as error:
            if (replacement := await _failed(ctx, own, error, ModelRetry)) is None:
                raise
        else:
            return like(result, _output(await own.succeeded(result)))
        raise replacement

    @contextlib.contextmanager
    def _running(self, call: ToolCall) -> Iterator[None]:
        token = _inherited.set((*(it for it in _inherited.get() if it._hooks is not self._hooks), self))
        try:
            with running(call):
                yield
        finally:
            _inherited.reset(token)

    async def after_node_run(self, ctx: Context, *, node: Any, result: Any) -> Any:
        if isinstance(result, End) and not isinstance(result.data.output, DeferredToolRequests):
            self._send_back = await self._run.stop(as_text(result.data.output), was_sent_back=self._was_sent_back)
            if self._send_back is not None:
                self._was_sent_back = True
                ctx.enqueue(explain(self._send_back))  # `ModelRetry` would spend the agent's own retries
        return result

    async def after_run(self, ctx: Context, *, result: Any) -> Any:
        if self._send_back is not None:  # `run_stream` cannot go on once it has handed out an answer
            raise Denied(self._send_back)
        return result

    async def on_run_error(self, ctx: Context, *, error: BaseException) -> Any:
        if isinstance(error, Exception):
            await self._run.failed(error)
        raise error


def _prompt(given: Any, messages: Sequence[ModelMessage]) -> str | None:
    """A chat interface passes the prompt as the last message of the history."""
    contents = [] if given is None else [given]
    answered = max((at + 1 for at, it in enumerate(messages) if isinstance(it, ModelResponse)), default=0)
    parts = [part for message in messages[answered:] for part in message.parts]
    if not any(isinstance(part, ToolReturnPart) for part in parts):
        contents = [*(part.content for part in parts if isinstance(part, UserPromptPart)), *contents]
    items = [item for content in contents for item in ([content] if isinstance(content, str) else content)]
    texts = [item if isinstance(item, str) else getattr(item, "content", "") for item in items]
    return "\n".join(texts) if contents else None


def _as_asked(messages: Sequence[ModelMessage], call: ToolCallPart) -> object:
    """The arguments as the model gave them, which an approver may have replaced."""
    calls = (part for it in reversed(messages) if isinstance(it, ModelResponse) for part in it.tool_calls)
    return next((as_args(part.args or {}) for part in calls if part.tool_call_id == call.tool_call_id), None)


def _can_pause(ctx: Context) -> bool:
    """Otherwise a pause would end the run with an error. Pydantic AI has no public way to ask."""
    run: Any = ctx._output_submitter
    has_handler = ctx.root_capability is not None and ctx.root_capability._handles_deferred_tool_calls(ctx)
    return has_handler or bool(run and run.ctx.deps.output_schema.allows_deferred_tools)


def _output_call(context: OutputContext) -> tuple[str, str]:
    """The name and the id of the call, which has no id if the model made it in its text."""
    call = context.tool_call
    return (call.tool_name, call.tool_call_id) if call else (context.function_name or "final_result", "")


def _output(outcome: Outcome) -> object:
    if outcome.is_error:
        raise ModelRetry(outcome.text())
    return outcome.result


def _shown(result: object) -> object:
    """All of a result that the model reads, as it reads it."""
    if not isinstance(result, ToolReturn):
        return as_sent(result, _serialized)
    value = as_sent(result.return_value, _serialized)
    return value if result.content is None else {"return_value": value, "content": result.content}


def _serialized(value: object) -> object:
    return value if is_multi_modal_content(value) else tool_return_ta.dump_python(value, mode="json", by_alias=True)


async def _failed(
    ctx: Context, call: ToolCall, error: Exception, for_model: Callable[[str], Exception]
) -> Exception | None:
    """Reports the error. If hooks replace it, this is what to raise, outside `except` so that it is not chained."""
    is_for_model = isinstance(error, _FOR_MODEL)
    outcome = await call.failed(str(error) if is_for_model else describe(error))
    if outcome.is_replaced:
        return for_model(outcome.text()) if is_for_model else ToolError(outcome.text())
    ctx.enqueue(*outcome.context)
    return None


def _result(outcome: Outcome, original: object = None) -> object:
    if outcome.is_error:
        raise ToolFailed(outcome.text())
    if not isinstance(original, ToolReturn):
        return outcome.result
    has_both = isinstance(outcome.result, dict) and outcome.result.keys() == {"return_value", "content"}
    return dataclasses.replace(
        original, **(outcome.result if has_both else {"return_value": outcome.result, "content": None})
    )


_inherited: ContextVar[tuple[Hookline, ...]] = ContextVar("hookline.pydantic_ai", default=())


@functools.cache
def _cover_subagents() -> None:
    """Pydantic AI hands nothing down to an agent that a tool runs, so `Agent.iter`, which every run passes, does."""
    original = Agent.iter

    @functools.wraps(original)
    def iterate(agent: Agent[Any, Any], *args: Any, **options: Any) -> Any:
        if inherited := _inherited.get():
            given = list(options.get("capabilities") or ())
            own = list(given)
            agent.root_capability.apply(own.append)
            policies = [it._hooks for it in own if isinstance(it, Hookline)]
            options["capabilities"] = [*given, *(it for it in inherited if it._hooks not in policies)]
        return original(agent, *args, **options)

    Agent.iter = iterate  # type: ignore[method-assign, assignment]
