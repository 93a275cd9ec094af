"""The plugin. ADK wraps a plugin's exception in one of its own, so a refusal is given as the agent's answer."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from typing import Any

from google.adk.agents.context import Context
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.genai import types
from pydantic_core import to_jsonable_python

from .._host.arguments import Schema
from .._host.call import Call, as_text, describe
from .._host.turn import Attachment, Turn
from .._native import Decision
from .._values import as_sent

Json = dict[str, Any]

#: Only a tool call keeps an agent going, so a send-back is a call of this name. The model reads it as a message.
_SEND_BACK = "hookline_send_back"
#: The tool through which a model gives a structured answer.
_ANSWER = "set_model_response"


@dataclasses.dataclass
class _Run:
    turn: Turn
    refusal: str | None = None
    was_sent_back: bool = False
    #: The calls whose tools are running, and by call the context that is yet to be added to a result.
    calls: dict[str | None, tuple[Call, contextlib.ExitStack]] = dataclasses.field(default_factory=dict)
    context: dict[str | None, list[str]] = dataclasses.field(default_factory=dict)


class Hookline(BasePlugin):
    def __init__(self, attachment: Attachment) -> None:
        super().__init__("hookline")
        self._attachment = attachment
        self._runs: dict[str, _Run] = {}

    async def _run(self, ctx: Any) -> _Run:
        if (run := self._runs.get(ctx.invocation_id)) is None:
            # A session's id is unique only for one user of one app.
            session, events = ctx.session, ctx.session.events
            conversation = f"{session.app_name}/{session.user_id}/{session.id}"
            run = self._runs[ctx.invocation_id] = _Run(Turn(self._attachment, ctx, conversation, user_id=ctx.user_id))
            if run.turn.wants_history():
                calls = [(it.id, it.name, it.args) for event in events for it in event.get_function_calls()]
                await run.turn.recall(calls, {it.id: it.response for e in events for it in e.get_function_responses()})
        return run

    async def on_user_message_callback(self, *, invocation_context: InvocationContext, user_message: Any) -> Any:
        run, prompts = await self._run(invocation_context), [it.text for it in user_message.parts or () if it.text]
        decision = await run.turn.begin(prompts, is_first=not invocation_context.session.events)
        if decision.is_refusal:
            run.refusal = decision.text
            return types.UserContent(decision.text)  # in the prompt's place, or the model would read it with the next
        # ADK takes no text beside an answer to a paused call, so there the context goes with the call's result.
        if prompts and (decision.context or decision.text is not None):
            parts = user_message.parts
            parts = parts if decision.text is None else [decision.text, *(it for it in parts if not it.text)]
            return types.UserContent([*parts, *decision.context])
        run.context[None] = decision.context

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> types.Content | None:
        refusal = (await self._run(invocation_context)).refusal
        return None if refusal is None else types.ModelContent(refusal)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        self._runs.pop(invocation_context.invocation_id, None)

    async def on_run_error_callback(self, *, invocation_context: InvocationContext, error: Exception) -> None:
        await (await self._run(invocation_context)).turn.failed(error)
        await self.after_run_callback(invocation_context=invocation_context)

    async def before_model_callback(self, *, callback_context: Context, llm_request: LlmRequest) -> LlmResponse | None:
        run, config = await self._run(callback_context), llm_request.config
        schemas = {name: functools.partial(_json_schema, tool) for name, tool in llm_request.tools_dict.items()}
        kinds = [name for tool in config.tools or () if isinstance(tool, types.Tool) for name, it in tool if it]
        if getattr(callback_context.get_invocation_context().agent, "code_executor", None):
            kinds.append("code_execution")
        self._attachment.offer(schemas, [kind for kind in kinds if kind != "function_declarations"])
        llm_request.contents = messages = [it for it in map(_as_read, llm_request.contents) if it.parts]
        dump = functools.partial(types.Content.model_dump, exclude_none=True)
        before = await run.turn.before_model(
            lambda: {"system": config.system_instruction, "messages": [*map(dump, messages)]}
        )
        if before is None:
            return None
        if not before.goes_on:
            answer = LlmResponse(content=types.ModelContent(before.text))
            if not before.is_refusal:
                await _stop(run, answer)
            return answer
        if before.args is not None:
            config.system_instruction = before.args.get("system")
            llm_request.contents = [types.Content.model_validate(it) for it in before.args["messages"]]
        llm_request.contents += [types.UserContent(text) for text in before.context]
        return None

    async def after_model_callback(self, *, callback_context: Context, llm_response: LlmResponse) -> None:
        """It changes the response in place, since an answer would keep ADK from calling the agent's own callbacks."""
        if llm_response.partial or llm_response.content is None:
            return
        run, content = await self._run(callback_context), llm_response.content
        after = await run.turn.after_model(_text(content))
        if after is not None and not after.goes_on:
            others = [it for it in content.parts or () if not it.text and not after.is_refusal]
            content.parts = [types.Part(text=after.text), *others]
        if after is None or not after.is_refusal:
            await _stop(run, llm_response)

    async def before_tool_callback(self, *, tool: BaseTool, tool_args: Json, tool_context: Context) -> Json | None:
        if tool.name == _SEND_BACK:
            return tool_args
        run, call_id, answer = (
            await self._run(tool_context),
            tool_context.function_call_id,
            tool_context.tool_confirmation,
        )
        hints = getattr(getattr(tool, "raw_mcp_tool", None), "annotations", None)
        schema, hints = Schema(json_schema=_json_schema(tool)), hints and hints.model_dump(by_alias=True)
        # The session of an `AgentTool` ends with its call, so it cannot be resumed.
        call = run.turn.call(tool.name, dict(tool_args), call_id, schema, hints, can_pause=not run.turn.is_subagent)
        if answer is not None and _is_held(tool_context):
            given = answer.payload if isinstance(answer.payload, dict) else {}
            await call.resume(answer.confirmed, **{name: given.get(name) for name in ("reason", "args", "result")})
        if (decision := await call.decide()).ruling == "pause":
            tool_context.request_confirmation(hint=decision.text, payload=call.request(decision))
            tool_context.actions.skip_summarization = True
        if not decision.goes_on:
            return _response(decision)
        tool_args.clear()
        tool_args.update(call.args)
        run.calls[call_id] = call, (running := contextlib.ExitStack())
        running.enter_context(call.running())
        return None

    async def on_tool_error_callback(self, *, tool_context: Context, error: Exception, **_: Any) -> Json | None:
        return await self._finish(tool_context, None, describe(error))

    async def after_tool_callback(self, *, tool_context: Context, result: Any, **_: Any) -> Json | None:
        has_failed = isinstance(result, dict) and (result.keys() == {"error"} or result.get("isError") is True)
        return await self._finish(tool_context, result, as_text(result.get("error", result)) if has_failed else None)

    async def _finish(self, ctx: Context, result: object, error: str | None) -> Json | None:
        run = await self._run(ctx)
        if ctx.function_call_id not in run.calls:  # it was refused, or its failure has been reported
            return None
        call, running = run.calls.pop(ctx.function_call_id)
        running.close()
        if ctx.actions.requested_tool_confirmations or ctx.actions.requested_auth_configs:
            await call.renew()
            return None
        decision = await (call.succeeded(as_sent(result, _rendered)) if error is None else call.failed(error))
        run.context[ctx.function_call_id] = decision.context
        if ctx.actions.skip_summarization and error is None:  # the result is the agent's answer
            stop = await run.turn.stop(decision.text or result, was_sent_back=run.was_sent_back)
            if words := stop.text or (stop.ticket and stop.halt):
                run.context[ctx.function_call_id] = [*decision.context, words]
                run.was_sent_back, ctx.actions.skip_summarization = True, stop.text is None
        return None if decision.goes_on else _response(decision, has_failed=error is not None)

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        """Context is added here, since a tool callback that answers keeps ADK from calling the agent's own."""
        for it in event.get_function_responses():
            waiting = (await self._run(invocation_context)).context
            if context := [*waiting.pop(None, ()), *waiting.pop(it.id, ())]:
                it.response = {**(it.response or {}), "hook_context": context}


async def _stop(run: _Run, response: Any) -> None:
    """Reports a stop if this response is one."""
    calls = [it.function_call for it in response.content.parts or () if it.function_call]
    for call in calls:
        if call.name == _SEND_BACK:  # the model must not write a message in the user's name
            call.name = "unknown_tool"
    if all(call.name == _ANSWER for call in calls):
        stop = await run.turn.stop(calls[0].args if calls else _text(response.content), was_sent_back=run.was_sent_back)
        if stop.text is not None:
            run.was_sent_back, kept = True, [it for it in response.content.parts or () if not it.function_call]
            response.content.parts = [*kept, types.Part.from_function_call(name=_SEND_BACK, args={"text": stop.text})]
        elif stop.ticket is not None:
            response.content.parts = [types.Part(text=stop.halt)]


def _as_read(content: Any) -> Any:
    """A message without the call that stands for a send-back, and with that call's result as text."""
    for part in content.parts or ():
        if (named := part.function_call or part.function_response) and named.name == _SEND_BACK:
            break
    else:
        return content
    parts = [it for it in content.parts if not (it.function_call and it.function_call.name == _SEND_BACK)]
    for at, result in enumerate(it.function_response for it in parts):
        if result and result.name == _SEND_BACK:
            parts[at] = types.Part(text=result.response["text"])
    return content.model_copy(update={"parts": parts})


def _is_held(ctx: Context) -> bool:
    """Whether the call's latest pause was for a ticket, and not the tool's own."""
    requests = (
        event.actions.requested_tool_confirmations.get(ctx.function_call_id or "")
        for event in reversed(ctx.session.events)
    )
    latest = next(filter(None, requests), None)
    return latest is None or (isinstance(latest.payload, dict) and latest.payload.keys() >= {"ticket", "tool_name"})


def _json_schema(tool: BaseTool) -> Any:
    if (declared := tool._get_declaration()) is None:
        return None
    if declared.parameters is None:
        return declared.parameters_json_schema
    return declared.parameters.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)


def _rendered(value: object) -> object:
    return value if isinstance(value, types.Part) else to_jsonable_python(value)


def _text(content: types.Content) -> str:
    return "".join(it.text for it in content.parts or () if it.text and not it.thought)


def _response(decision: Decision, *, has_failed: bool = False) -> Json:
    if decision.is_refusal or has_failed:
        return {"error": decision.text}
    return decision.result if isinstance(decision.result, dict) else {"result": decision.result}
