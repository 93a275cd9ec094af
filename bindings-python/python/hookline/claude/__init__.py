"""The policy on the Claude Agent SDK: `query(prompt=..., options=attach(hooks, ClaudeAgentOptions(...)))`."""

from __future__ import annotations

import asyncio
import dataclasses
import weakref
from collections.abc import Collection
from typing import Any, get_args

import claude_agent_sdk as sdk

from .._hooks import Hooks
from .._host.turn import SessionId, User, names, resolver
from .._host.versions import require
from .._native import ClaudeSdk

__all__ = ["attach"]

#: Each hook has a timeout of its own, and an approver may wait for a person.
_TIMEOUT = 24 * 60 * 60


def attach(
    hooks: Hooks,
    options: sdk.ClaudeAgentOptions | None = None,
    *,
    session_id: SessionId = None,
    user: User = None,
    unenforced: Collection[str] = (),
) -> sdk.ClaudeAgentOptions:
    """A copy of `options` with the policy added to its hooks. The session is the SDK's own by default."""
    require("claude")
    options = options or sdk.ClaudeAgentOptions()
    # The SDK's types leave the last two out, but it passes them on.
    events = [*(get_args(literal)[0] for literal in get_args(sdk.types.HookEvent)), "PostToolBatch", "StopFailure"]
    setup = {
        "events": events,
        "unenforced": names(unenforced),
        "has_own_prompt": bool(options.can_use_tool),
        "can_ask": bool(options.permission_prompt_tool_name),
        "is_resume": bool(options.resume or options.continue_conversation),
    }
    callbacks = _Callbacks(hooks, ClaudeSdk(hooks, setup), options.can_use_tool, session_id, user)
    matchers: dict[Any, list[sdk.HookMatcher]] = dict(options.hooks or {})
    for event in events:
        own: list[Any] = [callbacks.answer, callbacks.backstop] if event == "PreToolUse" else [callbacks.answer]
        matchers[event] = [*matchers.get(event, ()), sdk.HookMatcher(hooks=own, timeout=_TIMEOUT, on_failure="block")]
    return dataclasses.replace(options, hooks=matchers, can_use_tool=options.can_use_tool and callbacks.ask_person)


class _Callbacks:
    def __init__(self, hooks: Hooks, host: ClaudeSdk, can_use_tool: Any, session_id: SessionId, user: User) -> None:
        self._hooks, self._host, self._can_use_tool = hooks, host, can_use_tool
        self._session_id, self._user = resolver(session_id), resolver(user)
        #: Claude Code calls both callbacks of a call at once, and they take turns so that it is decided once.
        self._locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    async def answer(self, payload: Any, tool_use_id: str | None, context: object) -> Any:
        return await self._reply(self._host.answer, payload, tool_use_id)

    async def backstop(self, payload: Any, tool_use_id: str | None, context: object) -> Any:
        return await self._reply(self._host.backstop, payload, tool_use_id)

    async def _reply(self, method: Any, payload: dict[str, Any], tool_use_id: str | None) -> Any:
        call = {"name": payload["tool_name"], "args": payload.get("tool_input")} if "tool_name" in payload else None
        user, session_id = self._user(payload, call), self._session_id(payload)
        event = payload if user is None else {**payload, "user": user}
        async with self._locks.setdefault(tool_use_id or object(), asyncio.Lock()):
            return await self._hooks._perform(method(event, str(session_id) if session_id else None), blocks=False)

    async def ask_person(self, name: str, args: dict[str, Any], context: sdk.ToolPermissionContext) -> Any:
        call = {
            "hook_event_name": "PreToolUse",
            "tool_name": name,
            "tool_input": args,
            "tool_use_id": context.tool_use_id,
        }
        reply, person = await self._hooks._perform(self._host.before_prompt(call), blocks=False), None
        if "ask" in reply:
            person = await self._can_use_tool(name, reply["ask"], context)
            answer = {"approves": False, "reason": getattr(person, "message", None)}
            if isinstance(person, sdk.PermissionResultAllow):
                answer = {
                    "approves": True,
                    "args": reply["ask"] if person.updated_input is None else person.updated_input,
                }
            reply = await self._hooks._perform(self._host.after_prompt(call, answer), blocks=False)
        # The person's answer keeps its other fields, such as `interrupt` and `updated_permissions`.
        if reply["behavior"] == "deny":
            return sdk.PermissionResultDeny(message=reply["message"], interrupt=getattr(person, "interrupt", False))
        return dataclasses.replace(person or sdk.PermissionResultAllow(), updated_input=reply["updatedInput"])
