"""The policy on the Claude Agent SDK: `query(prompt=..., options=attach(hooks, ClaudeAgentOptions(...)))`."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any, get_args

from claude_agent_sdk import (
    ClaudeAgentOptions,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)
from claude_agent_sdk.types import HookEvent

from .._call import AgentCall, Outcome, ToolCall, as_text, explain
from .._hooks import Hooks
from .._native import Verdict, mentioned_files
from .._support import Support

__all__ = ["attach"]

Json = dict[str, Any]

#: The SDK's types leave the last two out, but it passes them on.
_SDK_EVENTS: list[Any] = [*(get_args(literal)[0] for literal in get_args(HookEvent)), "PostToolBatch", "StopFailure"]
_EVENTS = {**dict.fromkeys([*_SDK_EVENTS, "SessionStart", "Error"], ()), "Stop": ("ask",)}
#: Each hook has a timeout of its own, and an approver may wait for a person.
_TIMEOUT = 24 * 60 * 60
#: The SDK's own words after it has resumed a deferred call. As a prompt, they would reset budgets and lift rejections.
_CONTINUE = "Continue from where you left off."
_TAINTED = "This session holds a result that a hook withheld, and that the model would now read. Start a new session."


def attach(
    hooks: Hooks,
    options: ClaudeAgentOptions | None = None,
    *,
    session_id: str | None = None,
    unenforced: Collection[str] = (),
) -> ClaudeAgentOptions:
    """A copy of `options` with the policy added to its hooks. The session is the SDK's own by default."""
    options = options or ClaudeAgentOptions()
    Support(hooks, "The Claude Agent SDK", _EVENTS, unenforced)
    adapter, own = _Adapter(hooks, options, session_id), options.hooks or {}
    matcher = HookMatcher(hooks=[adapter.hear], timeout=_TIMEOUT, on_failure="block")
    return dataclasses.replace(
        options,
        hooks={**own, **{name: [*own.get(name, ()), matcher] for name in _SDK_EVENTS}},
        can_use_tool=adapter.ask_person if options.can_use_tool else None,
    )


class _Adapter:
    def __init__(self, hooks: Hooks, options: ClaudeAgentOptions, session_id: str | None) -> None:
        self._hooks, self._session_id = hooks, session_id
        self._can_use_tool: Any = options.can_use_tool
        self._can_ask = bool(options.can_use_tool or options.permission_prompt_tool_name)
        self._is_resume, self._has_called = bool(options.resume or options.continue_conversation), False
        self._begun: set[str] = set()
        #: The calls that are yet to run, if they have context or may be put to a person.
        self._calls: dict[str, ToolCall] = {}
        #: Why an agent's turn must end with this round of calls.
        self._withheld: dict[tuple[str, str], str] = {}
        #: The SDK's sessions whose transcripts hold such a result.
        self._tainted: set[str] = set()

    async def hear(self, given: Any, tool_use_id: str | None, context: object) -> Any:
        fields: Json = {**given, "session_id": self._session_id or given["session_id"]}
        event = fields.pop("hook_event_name")
        if event == "PreToolUse":
            self._has_called = True
            return await self._before_tool(self._call(fields))
        if event in ("PostToolUse", "PostToolUseFailure"):
            return await self._after_tool(event, fields)
        if event == "UserPromptSubmit":
            return await self._prompt(given["session_id"], fields)
        if event == "PermissionRequest" and self._can_use_tool:
            return {}  # it would race the host's prompt, so `ask_person` reports it first
        if event == "PostToolBatch" and (why := self._withheld.pop(_agent(fields), None)):
            if "agent_id" not in fields:
                self._tainted.add(given["session_id"])
            return {"continue_": False, "stopReason": why}
        if event == "StopFailure":
            error = fields.get("last_assistant_message") or fields.get("error")
            await self._hooks.aemit("Error", session_id=fields["session_id"], error=error)
        verdict = (await self._hooks.aemit(event, **fields))._for_agent()
        return _output(event, verdict, _permission(verdict)) if event == "PermissionRequest" else _gate(event, verdict)

    async def _prompt(self, session: str, fields: Json) -> Json:
        if session in self._tainted:
            return {"decision": "block", "reason": _TAINTED}
        opening: list[str] = []
        if session not in self._begun:  # the Python SDK reports no start, so the first prompt stands for it
            if self._has_called and fields["prompt"] == _CONTINUE:
                return {}
            source = "resume" if self._is_resume else "startup"
            start = await self._hooks.aemit("SessionStart", source=source, **_place(fields))
            if not start.allowed:
                return _gate("UserPromptSubmit", start)
            self._begun.add(session)
            opening = start.context
        for file in mentioned_files(fields["prompt"], fields["cwd"]):
            if not (read := await self._hooks.acheck("Read", {"file_path": file}, **_place(fields))):
                return _gate("UserPromptSubmit", read)
        return _gate("UserPromptSubmit", await self._hooks.aemit("UserPromptSubmit", **fields), opening)

    def _call(self, fields: Json) -> ToolCall:
        name, args = fields.pop("tool_name"), fields.pop("tool_input")
        return AgentCall(self._hooks, name, args, fields, blocks=False)

    async def _before_tool(self, call: ToolCall) -> Json:
        verdict, outcome = await call.decide(), await call.instead()
        answer: Json = {"updatedInput": call.args} if call.is_rewritten else {}
        if outcome is None:
            answer |= {"permissionDecision": "allow"} if verdict.approved else {}
        elif verdict.action == "ask" and self._can_ask:
            answer |= {"permissionDecision": "ask", "permissionDecisionReason": verdict.reason}
        elif outcome.status == "held" and "agent_id" not in call.fields:  # a subagent cannot be resumed
            return _output("PreToolUse", verdict, {"permissionDecision": "defer"})
        else:  # a refusal's reason is also the only way to supply a result
            refusal = {"permissionDecision": "deny", "permissionDecisionReason": outcome.text()}
            return _output("PreToolUse", verdict, refusal)
        if call.context() or self._can_use_tool:
            self._calls[call.fields["tool_use_id"]] = call
        return _output("PreToolUse", verdict, answer)

    async def ask_person(self, name: str, args: Json, context: ToolPermissionContext) -> PermissionResult:
        """The host's own prompt. A refusal closes the call's ticket, and an edit is checked like a new call."""
        call_id = context.tool_use_id or ""
        call = self._calls.get(call_id) or ToolCall(
            self._hooks, name, args, {"session_id": self._session_id}, blocks=False
        )
        verdict = await call.emit("PermissionRequest", args=args)
        if verdict.approved:
            return PermissionResultAllow(updated_input=verdict.args)
        answer: PermissionResult = PermissionResultDeny(message=explain(verdict))
        if verdict.action != "deny":
            answer = await self._can_use_tool(name, verdict.args, context)
        if isinstance(answer, PermissionResultDeny):
            self._calls.pop(call_id, None)
            await call.answer(False, reason=answer.message)
        elif answer.updated_input not in (None, verdict.args):
            await call.answer(False, reason="It was run with other arguments.")
            edited = ToolCall(self._hooks, name, answer.updated_input, call.fields, blocks=False)
            if (outcome := await edited.instead()) is not None and outcome.status != "held":
                return PermissionResultDeny(message=outcome.text())
            return dataclasses.replace(answer, updated_input=edited.args)
        elif verdict.args != args:
            return dataclasses.replace(answer, updated_input=verdict.args)
        return answer

    async def _after_tool(self, event: str, fields: Json) -> Json:
        result, error = fields.pop("tool_response", None), fields.pop("error", "")
        call = self._call(fields)
        outcome = await (call.succeeded(result) if event == "PostToolUse" else call.failed(error))
        before = self._calls.pop(fields["tool_use_id"], None)
        answer = _context([*(before.context() if before else ()), *outcome.context])
        if not outcome.is_replaced:
            return _output(event, outcome.verdict, answer)
        if event == "PostToolUse" and (replacement := _replacement(outcome, call.name, result)) is not None:
            return _output(event, outcome.verdict, {**answer, "updatedToolOutput": replacement})
        # The SDK would keep the original, so the turn ends before the model reads it.
        self._withheld[_agent(fields)] = f"hookline cannot replace a result of {call.name} with: {outcome.text()}"
        return _output(event, outcome.verdict)


def _agent(fields: Json) -> tuple[str, str]:
    return fields["session_id"], fields.get("agent_id", "")


def _place(fields: Json) -> Json:
    return {"session_id": fields["session_id"], "cwd": fields["cwd"]}


def _replacement(outcome: Outcome, tool: str, original: object) -> object:
    """A built-in tool's result can only be replaced by one of the same shape."""
    if tool.startswith("mcp__"):
        return outcome.result if isinstance(outcome.result, list) else as_text(outcome.result)
    if isinstance(original, dict):
        return outcome.result if isinstance(outcome.result, dict) and outcome.result.keys() >= original.keys() else None
    return outcome.result if type(outcome.result) is type(original) else None


def _gate(event: str, verdict: Verdict, opening: Sequence[str] = ()) -> Json:
    if not verdict.allowed:
        return _output(event, verdict, decision="block", reason=explain(verdict))
    return _output(event, verdict, _context([*opening, *verdict.context]))


def _permission(verdict: Verdict) -> Json:
    if verdict.action == "deny":
        return {"decision": {"behavior": "deny", "message": verdict.reason}}
    return {"decision": {"behavior": "allow", "updatedInput": verdict.args}} if verdict.approved else {}


def _context(texts: Sequence[str]) -> Json:
    return {"additionalContext": "\n\n".join(texts)} if texts else {}


def _output(event: str, verdict: Verdict, specific: Json | None = None, **common: object) -> Json:
    directives = verdict.directives
    output: Json = {
        name: directives[name] for name in ("continue", "stopReason", "systemMessage") if name in directives
    }
    return {**output, **common, **({"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else {})}
