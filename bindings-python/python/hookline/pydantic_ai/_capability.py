"""The capability: a Pydantic AI agent's turn and its tool calls."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import json
from collections.abc import Callable, Iterator, Sequence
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
    InstructionPart,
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

from .._errors import ToolError
from .._host.arguments import Schema, parse
from .._host.call import Call, as_text, describe, refusal, with_context
from .._host.turn import Attachment, Turn, check, send_back
from .._native import Decision, unanswered
from .._values import as_sent, like

Context = RunContext[Any]

_RESULTS = ("tool-return", "retry-prompt")
_FOR_MODEL = (ModelRetry, ToolFailed, ToolFailedError, ToolRetryError, ValidationError)


class Hookline(AbstractCapability[Any]):
    # Each run has a copy of the capability, and these belong to the copy.
    _turn: Turn
    _calls: dict[str, Call]
    _send_back: Decision | None = None
    _was_sent_back = False
    #: The contents of the new prompts, and the text that a hook has put in their place.
    _replaced: tuple[list[Any], str] | None = None

    def __init__(self, attachment: Attachment) -> None:
        self._attachment, self._hooks = attachment, attachment.hooks
        _cover_subagents()

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # to see each call as other capabilities have left it

    async def for_run(self, ctx: Context) -> AbstractCapability[Any]:
        own = copy.copy(self)
        name = ctx.agent.name if ctx.agent else None
        own._turn = Turn(self._attachment, ctx, ctx.conversation_id, name, user_id=ctx.user_id)
        own._calls = {}
        return own

    async def before_run(self, ctx: Context) -> None:
        parts: list[Any] = [part for message in ctx.messages for part in message.parts]
        if self._turn.wants_history():
            calls = [(it.tool_call_id, it.tool_name, parse(it.args)) for it in parts if isinstance(it, ToolCallPart)]
            await self._turn.recall(calls, {it.tool_call_id: it.content for it in parts if it.part_kind in _RESULTS})
        # A chat interface passes the prompt as the last message of the history.
        messages = [*ctx.messages, *([] if ctx.prompt is None else [ModelRequest([UserPromptPart(ctx.prompt)])])]
        prompts, prefill, is_first = unanswered([_kind(message) for message in messages])
        contents = [it.content for at in prompts for it in messages[at].parts if isinstance(it, UserPromptPart)]
        decision = check(await self._turn.begin([_text(content) for content in contents], is_first=is_first))
        context, self._replaced = decision.context, None if decision.text is None else (contents, decision.text)
        if prefill and context:  # it must stay last
            ctx.messages.insert(prefill[0], ModelRequest([UserPromptPart(text) for text in context]))
        else:
            ctx.enqueue(*context)

    async def before_model_request(self, ctx: Context, request_context: ModelRequestContext) -> ModelRequestContext:
        request, parameters, self._send_back = request_context, request_context.model_request_parameters, None
        if self._replaced is not None:  # only now is the prompt in the history
            _replace_prompts([*ctx.messages, *request.messages], *self._replaced)
            self._replaced = None
        tools = {
            it.name: it.parameters_json_schema.copy for it in [*parameters.function_tools, *parameters.output_tools]
        }
        self._attachment.offer(tools, [tool.kind for tool in parameters.native_tools])
        for part in request.messages[-1].parts:
            if isinstance(part, ToolReturnPart) and part.outcome == "denied":
                await self._turn.call(part.tool_name, None, part.tool_call_id).resume(False, reason=str(part.content))
        system = InstructionPart.join(parameters.instruction_parts or [])
        dump = functools.partial(ModelMessagesTypeAdapter.dump_python, request.messages, mode="json")
        if (before := check(await self._turn.before_model(lambda: {"system": system, "messages": dump()}))) is None:
            return request
        if before.text is not None:
            raise SkipModelRequest(ModelResponse([TextPart(before.text)]))
        if before.args is not None:
            request.messages = ModelMessagesTypeAdapter.validate_json(as_text(before.args["messages"]))
            if (changed := before.args.get("system", system)) != system:
                instructions = [InstructionPart(changed)] if changed else []
                request.model_request_parameters = dataclasses.replace(parameters, instruction_parts=instructions)
        if before.context:
            request.messages = [*request.messages, ModelRequest([UserPromptPart(text) for text in before.context])]
        return request

    async def after_model_request(
        self, ctx: Context, *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
        answers = [call for call in response.tool_calls if call.tool_name in outputs]
        for call in answers:
            after = check(await self._turn.after_model(call.args or {}))
            call.args = (after and after.text) or call.args
        after = check(await self._turn.after_model(response.text or "")) if response.text or not answers else None
        if after is not None and response.tool_calls and not answers:  # else it would send the agent back
            ctx.enqueue(*after.context)
        if after is not None and after.text is not None:
            others = [part for part in response.parts if not isinstance(part, TextPart)]
            return dataclasses.replace(response, parts=[*others, TextPart(after.text)])
        return response

    async def before_tool_validate(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        """Decided before validation, so that a rewrite is validated and a denied call is never put to a person."""
        given, annotations = parse(args), (tool_def.metadata or {}).get("annotations")
        can_pause = tool_def.kind != "external" and _can_pause(ctx)
        details = call.tool_call_id, _schema(ctx, tool_def), annotations
        own = self._turn.call(call.tool_name, given, *details, can_pause=can_pause)
        if ctx.tool_call_approved:
            asked, was_held = _as_asked(ctx.messages, call), await own.ticket_state() is not None
            is_edited = was_held and asked is not None and asked != parse(call.args or {})
            if is_edited:
                own = self._turn.call(call.tool_name, asked, *details, can_pause=can_pause)
            may_be_own = not was_held and tool_def.kind == "unapproved"
            await own.resume(True, args=given if is_edited else None, may_be_own=may_be_own)
        self._calls[call.tool_call_id] = own
        decision = await own.decide()
        if tool_def.kind == "external" and not (
            decision.goes_on and decision.args is None
        ):  # it is handed out as it came
            raise ToolFailed(decision.text or "A hook changes this call, and this tool cannot be changed.")
        if decision.goes_on or decision.ruling == "pause":
            return args if as_text(own.args) == as_text(given) else as_text(own.args)
        if decision.is_refusal:
            raise ToolFailed(with_context(decision))
        raise SkipToolValidation({})

    async def after_tool_validate(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        own = self._calls[call.tool_call_id]
        if (decision := await own.decide()).ruling == "pause":
            raise ApprovalRequired(own.request(decision))
        return args

    async def wrap_tool_execute(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Any:
        # Another capability may have skipped validation.
        own = self._calls.pop(call.tool_call_id, None) or self._turn.call(
            call.tool_name, args, call.tool_call_id, can_pause=False
        )
        if not (decision := await own.decide()).goes_on:
            return _result(decision)
        try:
            with self._running(own):
                result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            await own.renew()
            raise
        except SkipToolExecution:
            raise
        except Exception as error:
            if (replacement := await _failed(ctx, own, error, ToolFailed)) is None:
                raise
        else:
            is_heard = self._hooks.hears("PostToolUse")
            result = list(result) if is_heard and isinstance(result, Iterator) else result  # as Pydantic AI is about to
            decision = await own.succeeded(_shown(result) if is_heard else result)
            ctx.enqueue(*decision.context)
            return result if decision.goes_on else _result(decision, result)
        raise replacement

    async def wrap_output_validate(
        self, ctx: Context, *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        """An output function is a tool that ends the run, but it passes none of the tool hooks."""
        if not output_context.has_function or (
            ctx.partial_output and not any(map(self._hooks.hears, ["PreToolUse", "PostToolUse"]))
        ):
            return await handler(output)
        if ctx.partial_output:
            raise ModelRetry("A call is decided once it is whole.")  # the stream skips this part
        (name, call_id), is_text = _output_call(output_context), output_context.tool_call is None
        args = parse(strip_markdown_fences(output) if is_text and isinstance(output, str) else output)
        # Several outputs that share one schema come as {"result": {"kind": ..., "data": ...}}.
        is_union = is_text and output_context.function_name is None
        member = args.get("result") if is_union and isinstance(args, dict) else None
        if isinstance(member, dict):
            name, args = str(member.get("kind")), member.get("data")
        definition = output_context.tool_def or output_context.object_def
        schema = getattr(definition, "parameters_json_schema", None) or getattr(definition, "json_schema", None)
        parameters = Schema(json_schema=None if isinstance(member, dict) else schema)
        own = self._calls[call_id] = self._turn.call(name, args, call_id or None, parameters, can_pause=False)
        if (decision := await own.decide()).is_refusal:
            raise ModelRetry(with_context(decision))
        if decision.args is not None:
            output = as_text({"result": {**member, "data": own.args}} if isinstance(member, dict) else own.args)
        return await handler(output)

    async def wrap_output_process(
        self, ctx: Context, *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        name, call_id = _output_call(output_context)
        if (own := self._calls.pop(call_id, None)) is None:  # no call, but a validator too may run an agent
            with self._running(self._turn.call(name, None, call_id or None)):
                return await handler(output)
        if not (decision := await own.decide()).goes_on:
            return _output(decision)
        try:
            with self._running(own):
                result = await handler(output)
        except Exception as error:
            if (replacement := await _failed(ctx, own, error, ModelRetry)) is None:
                raise
        else:
            decision = await own.succeeded(result)
            return result if decision.goes_on else like(result, _output(decision))
        raise replacement

    @contextlib.contextmanager
    def _running(self, call: Call) -> Iterator[None]:
        token = _inherited.set((*(it for it in _inherited.get() if it._hooks is not self._hooks), self))
        try:
            with call.running():
                yield
        finally:
            _inherited.reset(token)

    async def after_node_run(self, ctx: Context, *, node: Any, result: Any) -> Any:
        if isinstance(result, End) and not isinstance(result.data.output, DeferredToolRequests):
            stop = await self._turn.stop(result.data.output, was_sent_back=self._was_sent_back)
            if (words := send_back(stop)) is not None:
                self._send_back, self._was_sent_back = stop, True
                ctx.enqueue(words)  # `ModelRetry` would spend the agent's own retries
        return result

    async def after_run(self, ctx: Context, *, result: Any) -> Any:
        if self._send_back is not None:  # `run_stream` cannot go on once it has handed out an answer
            raise refusal(self._send_back)
        return result

    async def on_run_error(self, ctx: Context, *, error: BaseException) -> Any:
        if isinstance(error, Exception):
            await self._turn.failed(error)
        raise error


def _kind(message: ModelMessage) -> str:
    kinds = {part.part_kind for part in message.parts}
    if not kinds.isdisjoint({"tool-call", *_RESULTS}):
        return "work"
    return "words" if isinstance(message, ModelResponse) else "prompt" if "user-prompt" in kinds else "other"


def _text(content: Any) -> str:
    items = [content] if isinstance(content, str) else content
    return "\n".join(item if isinstance(item, str) else getattr(item, "content", "") for item in items)


def _replace_prompts(messages: Sequence[ModelMessage], contents: list[Any], text: str) -> None:
    """`text` stands for the text of all these prompts, so it goes in the last. Their files stay."""
    for part in (it for message in messages for it in message.parts if isinstance(it, UserPromptPart)):
        if part.content in contents:
            files = [it for it in part.content if is_multi_modal_content(it)]
            own = text if part.content == contents[-1] else ""
            part.content = [own, *files] if files else own


def _schema(ctx: Context, tool_def: ToolDefinition) -> Schema:
    """A function is known by its validator. Any other tool has one that takes anything, and is known by its schema."""
    tool: Any = ((ctx.tool_manager and ctx.tool_manager.tools) or {}).get(tool_def.name)
    schema = tool_def.parameters_json_schema

    def validate(args: object) -> object:
        fields = tool.args_validator.validate_json(json.dumps(args), context=ctx.validation_context)
        # A function whose only parameter is a model takes that model's fields as its arguments.
        is_wrapped = len(fields) == 1 and fields.keys().isdisjoint(schema.get("properties", fields))
        return next(iter(fields.values())) if is_wrapped else fields

    return Schema(validate if tool and getattr(tool.args_validator, "title", None) != "any" else None, schema)


def _as_asked(messages: Sequence[ModelMessage], call: ToolCallPart) -> object:
    """The arguments as the model gave them, which an approver may have replaced."""
    calls = (part for it in reversed(messages) if isinstance(it, ModelResponse) for part in it.tool_calls)
    return next((parse(part.args or {}) for part in calls if part.tool_call_id == call.tool_call_id), None)


def _can_pause(ctx: Context) -> bool:
    """Otherwise a pause would end the run with an error. Pydantic AI has no public way to ask."""
    run: Any = ctx._output_submitter
    has_handler = ctx.root_capability is not None and ctx.root_capability._handles_deferred_tool_calls(ctx)
    return has_handler or bool(run and run.ctx.deps.output_schema.allows_deferred_tools)


def _output_call(context: OutputContext) -> tuple[str, str]:
    """The name and the id of the call, which has no id if the model made it in its text."""
    call = context.tool_call
    return (call.tool_name, call.tool_call_id) if call else (context.function_name or "final_result", "")


def _output(decision: Decision) -> object:
    if decision.is_refusal:
        raise ModelRetry(with_context(decision))
    return decision.result


def _shown(result: object) -> object:
    """All of a result that the model reads, as it reads it."""
    if not isinstance(result, ToolReturn):
        return as_sent(result, _serialized)
    value = as_sent(result.return_value, _serialized)
    return value if result.content is None else {"return_value": value, "content": result.content}


def _serialized(value: object) -> object:
    return value if is_multi_modal_content(value) else tool_return_ta.dump_python(value, mode="json", by_alias=True)


async def _failed(
    ctx: Context, call: Call, error: Exception, for_model: Callable[[str], Exception]
) -> Exception | None:
    """Reports the error. If hooks replace it, this is what to raise, outside `except` so that it is not chained."""
    is_for_model = isinstance(error, _FOR_MODEL)
    decision = await call.failed(str(error) if is_for_model else describe(error))
    if not decision.goes_on:
        return for_model(with_context(decision)) if is_for_model else ToolError(with_context(decision))
    ctx.enqueue(*decision.context)
    return None


def _result(decision: Decision, original: object = None) -> object:
    if decision.is_refusal:
        raise ToolFailed(with_context(decision))
    if not isinstance(original, ToolReturn):
        return decision.result
    has_both = isinstance(decision.result, dict) and decision.result.keys() == {"return_value", "content"}
    return dataclasses.replace(
        original, **(decision.result if has_both else {"return_value": decision.result, "content": None})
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
