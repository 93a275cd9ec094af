"""A framework under a policy, and one turn of a conversation in it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from .._errors import Refusal
from .._native import Host, new_session_id, surrounding
from .arguments import Schema
from .call import Call, as_text, caller_under, describe, refusal

if TYPE_CHECKING:
    from .._hooks import Hooks
    from .._native import Decision

Checked = TypeVar("Checked", bound="Decision | None")
SessionId = str | Callable[..., str | None] | None
User = Mapping[str, object] | Callable[..., Mapping[str, object] | None] | None

TOOL_EVENTS = ["PreToolUse", "PostToolUse", "PostToolUseFailure"]
TURN_EVENTS = [*TOOL_EVENTS, "SessionStart", "UserPromptSubmit", "BeforeModel", "AfterModel", "Stop"]
SUBAGENT_EVENTS = ["SubagentStart", "SubagentStop"]


def resolver(option: object) -> Callable[..., Any]:
    """An option as a function of what the host knows. A function gets as many of those values as it requires."""
    if not callable(option):
        return lambda *known: option
    try:
        parameters = list(inspect.signature(option).parameters.values())
    except ValueError:  # some built-in functions declare none
        parameters = []
    count = sum(it.default is it.empty and it.kind < it.VAR_POSITIONAL for it in parameters)
    return lambda *known: option(*known[:count])


def names(unenforced: Collection[str]) -> list[str]:
    return [unenforced] if isinstance(unenforced, str) else list(unenforced)


class Attachment:
    """`capabilities` say what the framework can do. It raises `PolicyError` if that does not cover the policy."""

    def __init__(
        self,
        hooks: Hooks,
        capabilities: Mapping[str, object],
        session_id: SessionId,
        user: User,
        unenforced: Collection[str],
    ) -> None:
        self.hooks, self.session_id, self.user = hooks, resolver(session_id), resolver(user)
        host = Host(hooks, {**capabilities, "unenforced": names(unenforced)})
        # A server may attach for each request. The first host is kept, since it knows which sessions have started.
        self.host = hooks._hosts.setdefault((capabilities["name"], *names(unenforced)), host)
        self._offered: set[str] = set()

    def offer(self, schemas: Mapping[str, Callable[[], object]], hidden: Collection[str] = ()) -> None:
        """The tools that a model is offered. A schema is costly to build, so each is asked for once for each host."""
        if not hidden and self._offered.issuperset(schemas):
            return
        new = [name for name in schemas if name not in self._offered and not self.host.knows_tool(name)]
        tools = [{"name": name, "is_hidden": True} for name in hidden]
        tools += [{"name": name, "schema": schemas[name]()} for name in new]
        if tools:
            self.host.offer(self.hooks, tools)
        self._offered.update(schemas)


class Turn:
    """A subagent has its parent's session and user, and takes its id from the call that started it."""

    def __init__(
        self,
        attachment: Attachment,
        runtime: object,
        conversation: object,
        agent: str | None = None,
        *,
        user_id: str | None = None,
        blocks: bool = False,
    ) -> None:
        self.attachment, self.hooks, self._host, self.blocks = attachment, attachment.hooks, attachment.host, blocks
        parent = caller.fields if (caller := caller_under(self.hooks)) else None
        self._runtime, self.is_subagent, around = runtime, parent is not None, surrounding.get()
        if parent is None:
            session = attachment.session_id(runtime) or conversation or around.get("session_id")
            user = attachment.user(runtime, None) or around.get("user") or (user_id and {"id": user_id})
            fields = {"session_id": str(session or new_session_id()), "user": user}
        else:
            fields = {name: parent.get(name) for name in ("session_id", "user")}
            fields |= {
                "agent_id": parent.get("tool_use_id", parent["tool_name"]),
                "agent_type": agent or parent["tool_name"],
            }
        self.fields: dict[str, Any] = {name: value for name, value in fields.items() if value}
        self.session_id: str = self.fields["session_id"]

    def call(
        self,
        name: str,
        args: object,
        call_id: str | None,
        schema: Schema | None = None,
        annotations: object = None,
        *,
        can_pause: bool = True,
    ) -> Call:
        user = None if self.is_subagent else self.attachment.user(self._runtime, {"name": name, "args": args})
        fields = {**self.fields, "tool_name": name}
        for field, value in (("tool_use_id", call_id), ("tool_annotations", annotations), ("user", user)):
            if value is not None:
                fields[field] = value
        return Call(self.hooks, self._host, fields, args, schema or Schema(), blocks=self.blocks, can_pause=can_pause)

    def _event(self, name: str, **fields: object) -> dict[str, object]:
        return {"hook_event_name": name, **self.fields, **fields}

    async def _report(self, name: str, **fields: object) -> Decision:
        return await self.hooks._perform(self._host.report(self._event(name, **fields)), blocks=self.blocks)

    def wants_history(self) -> bool:
        return not self.is_subagent and self._host.wants_history(self.session_id)

    async def recall(self, calls: Iterable[tuple[str, str, object]], results: Mapping[str, object]) -> None:
        """The conversation's earlier calls as `(id, tool, arguments)`, and by their ids what the model read of them."""
        past = [(name, args, results[call_id]) for call_id, name, args in calls if call_id in results]
        await self.hooks._perform(self._host.recall(self._event("PostToolUse"), past), blocks=self.blocks)

    async def begin(self, prompts: Sequence[str], *, is_first: bool) -> Decision:
        event = self._event("UserPromptSubmit", prompt="\n".join(prompts) if prompts else None)
        return await self.hooks._perform(self._host.begin(event, is_first), blocks=self.blocks)

    async def before_model(self, request: Callable[[], object]) -> Decision | None:
        """The whole history is costly to read, so it is read only if a hook is to see it."""
        if self._host.halt_of(self.session_id) is not None:
            return await self._report("BeforeModel")
        return await self._report("BeforeModel", model_request=request()) if self.hooks.hears("BeforeModel") else None

    async def after_model(self, answer: object) -> Decision | None:
        """`answer` is the model's text, or the arguments of the tool call that is its structured answer."""
        is_heard = self.hooks.hears("AfterModel")
        return await self._report("AfterModel", model_response=as_text(answer)) if is_heard else None

    async def stop(self, answer: object, *, was_sent_back: bool) -> Decision:
        """Not for a pause, an error or a refused prompt. Its `text`, if it has one, sends the agent back."""
        return await self._report("Stop", stop_hook_active=was_sent_back, last_assistant_message=as_text(answer))

    async def failed(self, error: Exception) -> None:
        if not isinstance(error, Refusal):
            await self._report("Error", error=describe(error))


def check(decision: Checked) -> Checked:
    """Raises unless the prompt or the model's request or answer may go on."""
    if decision is not None and decision.is_refusal:
        raise refusal(decision)
    return decision


def send_back(stop: Decision) -> str | None:
    """The words that send the agent back, if any. A held stop cannot pause, so it raises."""
    if stop.ticket is not None:
        raise refusal(stop)
    return stop.text
