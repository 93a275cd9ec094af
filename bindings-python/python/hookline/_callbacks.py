"""Registering the host's functions."""

from __future__ import annotations

from ._native import Engine
from ._rows import Ticket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Mapping, Sequence
    from typing import Any, Protocol, TypeVar, overload

    from typing_extensions import Unpack

    from ._native import Event, Verdict
    from ._schema import CallbackOptions, EventName

    Events = EventName | Sequence[EventName]
    Reply = Mapping[str, object] | None
    Judgement = Mapping[str, object] | bool | str
    Hook = Callable[[Event], Reply | Awaitable[Reply]]

    Callback = TypeVar("Callback", bound=Hook)
    Observer = TypeVar("Observer", bound=Callable[[Verdict], object])
    Service = TypeVar("Service", bound=Callable[[dict[str, Any]], object])
    Evaluator = TypeVar("Evaluator", bound=Callable[[dict[str, Any]], Judgement | Awaitable[Judgement]])
    Approver = TypeVar("Approver", bound=Callable[[Ticket], Reply | bool | Awaitable[Reply | bool]])

    class Decorator(Protocol):
        @overload
        def __call__(self, callback: Callback, /, **options: Unpack[CallbackOptions]) -> Callback: ...
        @overload
        def __call__(self, /, **options: Unpack[CallbackOptions]) -> Callable[[Callback], Callback]: ...


# Any other option is a match field.
_HOOK_FIELDS = frozenset({"id", "description", "enabled", "timeout", "fail", "max_denials", "after", "until", "mode"})


class _On:
    """`hooks.on` for one event."""

    def __init__(self, event: EventName) -> None:
        self._event = event

    def __get__(self, hooks: Callbacks, owner: object = None) -> Decorator:
        def register(callback: Any = None, /, **options: Any) -> Any:
            decorate = hooks.on(self._event, **options)
            return decorate if callback is None else decorate(callback)

        return register


class Callbacks(Engine):
    """Each event has a decorator, used bare or with a rule's match fields and a hook's options."""

    pre_tool_use = _On("PreToolUse")
    post_tool_use = _On("PostToolUse")
    post_tool_use_failure = _On("PostToolUseFailure")
    post_tool_batch = _On("PostToolBatch")
    permission_request = _On("PermissionRequest")
    permission_denied = _On("PermissionDenied")
    user_prompt_submit = _On("UserPromptSubmit")
    user_prompt_expansion = _On("UserPromptExpansion")
    before_model = _On("BeforeModel")
    after_model = _On("AfterModel")
    session_start = _On("SessionStart")
    session_end = _On("SessionEnd")
    subagent_start = _On("SubagentStart")
    subagent_stop = _On("SubagentStop")
    stop = _On("Stop")
    stop_failure = _On("StopFailure")
    pre_compact = _On("PreCompact")
    post_compact = _On("PostCompact")
    file_changed = _On("FileChanged")
    semantic_event = _On("SemanticEvent")
    on_error = _On("Error")
    setup = _On("Setup")
    notification = _On("Notification")
    task_created = _On("TaskCreated")
    task_completed = _On("TaskCompleted")
    teammate_idle = _On("TeammateIdle")
    instructions_loaded = _On("InstructionsLoaded")
    config_change = _On("ConfigChange")
    cwd_changed = _On("CwdChanged")
    directory_added = _On("DirectoryAdded")
    worktree_create = _On("WorktreeCreate")
    worktree_remove = _On("WorktreeRemove")
    elicitation = _On("Elicitation")
    elicitation_result = _On("ElicitationResult")
    message_display = _On("MessageDisplay")
    pre_model_switch = _On("PreModelSwitch")
    post_model_switch = _On("PostModelSwitch")
    interrupt = _On("Interrupt")
    pre_skill_shell_command = _On("PreSkillShellCommand")
    ticket_opened = _On("TicketOpened")
    ticket_resolved = _On("TicketResolved")

    if TYPE_CHECKING:

        @overload
        def on(self, event: Events, /, **options: Unpack[CallbackOptions]) -> Callable[[Callback], Callback]: ...
        @overload
        def on(self, event: Events, callback: Hook, /, **options: Unpack[CallbackOptions]) -> Callable[[], None]: ...
        def on(self, event: Events, callback: Any = None, /, **options: Any) -> Any: ...

    else:

        def on(self, event: Events, callback: Any = None, /, **options: Any) -> Any:
            """Register a callback, and return a function that removes it. Without a callback, a decorator."""
            if callback is not None:
                return self._register(event, callback, options)
            return lambda function: self._register(event, function, options) and function

    def _register(self, event: Events, callback: object, options: dict[str, Any]) -> Callable[[], None]:
        name = getattr(callback, "__name__", "callback").strip("<>")
        fields = {key: options[key] for key in options if key in _HOOK_FIELDS}
        match = {key: options[key] for key in options if key not in _HOOK_FIELDS}
        number = self._add_callback(callback, {"id": name, "on": event, "match": match, **fields})
        return lambda: self._forget(number)

    def off(self, function: object) -> None:
        """Remove a function from wherever it is registered."""
        for number, registered in list(self._functions.items()):
            if function in (registered, getattr(registered, "stands_for", registered)):
                self._forget(number)

    def on_verdict(self, observer: Observer) -> Observer:
        """Hear every verdict, also those that a rule settled. An observer cannot change it."""
        self._add_service(observer, "observer")
        return observer

    def evaluator(self, evaluate: Evaluator) -> Evaluator:
        """Answer judge, prompt and agent hooks: return a bool, `{"ok": ..., "reason": ...}` or a model's text."""
        self._add_service(evaluate, "evaluator")
        return evaluate

    def mcp_caller(self, call: Service) -> Service:
        """Call `{"server", "tool", "input"}` for `mcp_tool` hooks, and return the tool's result."""
        self._add_service(call, "mcp_caller")
        return call

    def approver(self, decide: Approver) -> Approver:
        """Answer each ticket on the spot: True or False, an answer such as `deny(reason)`, or None to leave it."""

        def hear(ticket: dict[str, Any]) -> object:
            return decide(Ticket(ticket))

        vars(hear)["stands_for"] = decide
        self._add_service(hear if callable(decide) else decide, "approver")
        return decide
