"""Tool calls. CrewAI words a blocked call itself, but shows it to the hook that comes after, which rewords it."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable

from crewai.hooks import HookAborted, ToolCallHookContext
from crewai.tools.tool_failure import ToolFailure

from .._errors import warn
from .._host.arguments import Schema
from .._host.call import Call, as_text, describe, now, with_context
from .._host.turn import Turn
from .._values import as_sent

#: How CrewAI's text for a tool's exception begins, where the model calls functions and where it writes its calls.
_ERRORS = ("Error executing tool: ", "\nI encountered an error while trying to use the tool.")


@dataclasses.dataclass
class _Running:
    call: Call
    scope: contextlib.ExitStack
    errors_before: int


class Tools:
    def __init__(self, turn: Callable[[object], Turn]) -> None:
        self._turn = turn
        #: A call is known by its dict of arguments, which is kept so that no other takes its id. A text is its result.
        self._calls: dict[int, tuple[object, _Running | str]] = {}

    def before(self, context: ToolCallHookContext) -> None:
        try:
            state = self._decide(context)
        except Exception as error:  # CrewAI would swallow it, and run the tool
            state = f"hookline could not check this call: {describe(error)}"
            warn([state])
        self._calls[id(context.tool_input)] = context.tool_input, state
        if isinstance(state, str):
            raise HookAborted(state, "hookline")

    def _decide(self, context: ToolCallHookContext) -> _Running | str:
        given, model = context.tool_input, getattr(context.tool, "args_schema", None)
        schema = Schema(validate=model.model_validate) if model is not None and model.model_fields else None
        call = self._turn(context).call(context.tool_name, dict(given), os.urandom(16).hex(), schema)
        if not (decision := now(call.decide())).goes_on:
            return with_context(decision)
        # Where a model writes its calls as text, CrewAI ignores what is added to one that had no arguments.
        if call.args and not given and not _calls_functions(context):
            return f"Call the tool again with these arguments: {as_text(call.args)}"
        args = dict(call.args)
        given.clear()
        given.update(args)
        (scope := contextlib.ExitStack()).enter_context(call.running())
        return _Running(call, scope, _errors(context))

    def after(self, context: ToolCallHookContext) -> None:
        _, state = self._calls.pop(id(context.tool_input), (None, None))
        if state is None:  # an earlier hook has blocked the call
            return
        text = state if isinstance(state, str) else _finish(context, state)
        context.tool_result = text
        # CrewAI takes the answer of a `result_as_answer` tool from this list, past the hooks.
        for noted in getattr(context.agent, "tools_results", ()):
            if noted.get("tool_args") == context.tool_input and noted.get("tool_name") == context.tool_name:
                noted["result"] = text


def _finish(context: ToolCallHookContext, running: _Running) -> str:
    running.scope.close()
    text, raw = context.tool_result or "", context.raw_tool_result
    # Only a task counts exceptions. Without one, a result cannot be told from an error that it imitates.
    has_raised = text.startswith(_ERRORS) and (context.task is None or _errors(context) > running.errors_before)
    if has_raised or isinstance(raw, ToolFailure):
        return with_context(now(running.call.failed(text)), text)
    # The model reads these in Python's notation, whose fields no rule could reach.
    result = as_sent(raw, repr) if isinstance(raw, (dict, list)) and text == str(raw) else text
    return with_context(now(running.call.succeeded(result)), text)


def _errors(context: ToolCallHookContext) -> int:
    return context.task.tools_errors if context.task else 0


def _calls_functions(context: ToolCallHookContext) -> bool:
    supports = getattr(getattr(context.agent, "llm", None), "supports_function_calling", None)
    return bool(supports and supports())
