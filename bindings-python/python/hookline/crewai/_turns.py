"""Prompts, model requests and stops. A task is a turn, and so is the `kickoff` of an agent that has no task."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, TypeVar

from crewai import Task
from crewai.hooks import HookAborted, LLMCallHookContext
from crewai.hooks.contexts import StepContext
from crewai.utilities.string_utils import sanitize_tool_name

from .._errors import HooklineError
from .._host.call import as_text, now, refusal
from .._host.turn import Turn, check, send_back

T = TypeVar("T")
Message = dict[str, Any]

#: It runs several regexes, for each tool at each request.
_tool_name = functools.lru_cache(1024)(sanitize_tool_name)


def aborting(hook: Callable[[Any], T]) -> Callable[[Any], T]:
    """CrewAI swallows or retries any error but its own. The `with` block raises the original again."""

    def hookline(given: Any) -> T:
        try:
            return hook(given)
        except Exception as error:
            raise HookAborted(str(error), error) from error

    return hookline


@dataclasses.dataclass
class _Run:
    #: The task, or else the executor. It is kept so that nothing else takes its id.
    subject: object
    turn: Turn
    #: For the model: what hooks have added to the prompt, and the messages that they added to the last request.
    context: list[str]
    added: list[Message] = dataclasses.field(default_factory=list)
    was_sent_back: bool = False
    has_stopped: bool = False
    #: The conversation to go on with after a send-back, since CrewAI starts the task afresh.
    resumed: list[Message] | None = None


class Turns:
    def __init__(self, turn: Callable[[object], Turn]) -> None:
        self._turn = turn
        self._runs: dict[int, _Run] = {}
        self._watched: dict[int, Task] = {}

    def close(self) -> None:
        for task in self._watched.values():
            _read_guardrails(task)

    def _begin(self, subject: object, context: object, prompts: list[str], *, is_first: bool = True) -> _Run:
        turn = self._turn(context)
        decision = check(now(turn.begin(prompts, is_first=is_first)))
        run = self._runs[id(subject)] = _Run(subject, turn, decision.context)
        return run

    def before_step(self, context: StepContext) -> None:
        if context.kind != "task":
            return
        task = context.task
        run = self._begin(task, context, _prompts(task))
        if run.turn.is_subagent or not run.turn.hooks.hears("Stop"):
            return
        # A guardrail is CrewAI's way to send an agent back. The task's own may do so too, so it stands on both sides.
        stop = aborting(functools.partial(_guardrail, run, context.agent))
        one, many = task.guardrail, task.guardrails
        own = many if isinstance(many, (list, tuple)) and many else [it for it in [many or one] if it]
        self._watched[id(task)], task.guardrails = task, [stop, *own, stop] if own else [stop]
        _read_guardrails(task)
        task.guardrail, task.guardrails = one, many

    def after_step(self, context: StepContext) -> None:
        if context.kind != "task":
            return
        if self._watched.pop(id(context.task), None) is not None:
            _read_guardrails(context.task)
        # A tool's result can end a task with no further request, and the next task would lift the halt.
        if run := self._runs.pop(id(context.task), None):
            _raise_if_halted(run.turn)

    def _run(self, context: LLMCallHookContext) -> _Run | None:
        """Requests that CrewAI makes for itself, as for planning or memory, belong to no run."""
        if context.executor is None:
            return None
        if (run := self._runs.get(id(context.task or context.executor))) is not None:
            return run
        if context.task is not None:  # delegated work is no step
            return self._begin(context.task, context, _prompts(context.task))
        answers = [at for at, it in enumerate(context.messages) if it["role"] == "assistant"]
        last = max(at for at, it in enumerate(context.messages) if it["role"] == "user")
        start = max((at + 1 for at in answers if at < last), default=0)
        prompts = [_as_given(context, it["content"]) for it in context.messages[start:] if it["role"] == "user"]
        return self._begin(context.executor, context, prompts, is_first=start == 0)

    def before_model(self, context: LLMCallHookContext) -> None:
        messages: list[Any] = context.messages
        turn = run.turn if (run := self._run(context)) else self._turn(context)
        if run is not None:
            tools = getattr(context.executor, "tools", ())
            turn.attachment.offer({_tool_name(it.name): functools.partial(_schema, it) for it in tools})
            messages[:] = [it for it in run.resumed or messages if it not in run.added]
            messages += [it for it in map(_from_user, run.context) if it not in messages]
            run.resumed, run.has_stopped = None, False
        system = messages[:1] if messages and messages[0]["role"] == "system" else []
        request = {"system": system[0]["content"] if system else None, "messages": messages[len(system) :]}
        if (before := check(now(turn.before_model(lambda: request)))) is None:
            return
        if before.args is not None:
            text, opening = before.args.get("system", request["system"]), system[0] if system else {"role": "system"}
            messages[:] = [*([{**opening, "content": text}] if text else []), *before.args["messages"]]
        messages += (added := [_from_user(text) for text in before.context])
        if run is not None:
            run.added = added

    def after_model(self, context: LLMCallHookContext) -> None:
        turn = run.turn if (run := self._run(context)) else self._turn(context)
        after = check(now(turn.after_model(context.response)))
        if after is not None and after.text is not None:
            # CrewAI would keep the original in place of a structured answer that no longer fits.
            model = getattr(context.executor, "response_model", None)
            if model is not None and _fits(model, context.response) and not _fits(model, after.text):
                raise HooklineError("a hook has changed the structured answer, which no longer fits its model")
            context.response = after.text
        if run is not None and context.task is None and _is_final(context):
            stop = now(turn.stop(context.response, was_sent_back=False))
            if send_back(stop) is not None:  # only a task can be sent back
                raise refusal(stop)


def _guardrail(run: _Run, agent: Any, output: Any) -> tuple[bool, Any]:
    if run.has_stopped:
        return True, output
    text = send_back(now(run.turn.stop(output.raw, was_sent_back=run.was_sent_back)))
    if text is None:
        run.has_stopped = True
        return True, output
    history = list(agent.agent_executor.messages)
    if history[-1]["role"] == "user":  # CrewAI does not note an answer that a model has written as text
        history.append({"role": "assistant", "content": output.raw})
    run.was_sent_back, run.resumed = True, [*history, _from_user(text)]
    return False, text


def _read_guardrails(task: Any) -> None:
    """Has the task take its guardrails from its fields again."""
    task.ensure_guardrail_is_callable()
    task.ensure_guardrails_is_list_of_callables()


def _raise_if_halted(turn: Turn) -> None:
    if turn.attachment.host.halt_of(turn.session_id) is not None:
        check(now(turn.before_model(dict)))


def _prompts(task: Task) -> list[str]:
    """The results of earlier tasks are left out. They are a model's words, which must not pass for the user's."""
    return [text for text in (task.description, task.expected_output) if text]


def _as_given(context: LLMCallHookContext, content: object) -> str:
    """A message without the words that CrewAI has put around it."""
    template = getattr(context.executor, "prompt", None)
    start, _, end = str(getattr(template, "user", None) or getattr(template, "prompt", "")).partition("{input}")
    return as_text(content).removeprefix(start).removesuffix(end)


def _is_final(context: LLMCallHookContext) -> bool:
    text, state = context.response or "", getattr(context.executor, "state", None)
    return getattr(state, "use_native_tools", False) or "Final Answer:" in text or "Action Input:" not in text


def _from_user(text: str) -> Message:
    return {"role": "user", "content": text}


def _schema(tool: Any) -> object:
    return tool.args_schema.model_json_schema() if tool.args_schema else None


def _fits(model: Any, text: str | None) -> bool:
    try:
        model.model_validate_json(text)
    except ValueError:
        return False
    return True
