import dataclasses
import shlex
import sys
from pathlib import Path

import claude_agent_sdk as sdk
import offline
import scripted
from scripted import SYSTEM, Ending

from hookline.claude import attach


def tool(function):
    @sdk.tool(function.__name__, function.__doc__, {"path": str})
    async def call(args):
        return {"content": [{"type": "text", "text": function(**args)}]}

    return call


def offline_command():
    command = [*offline.UNSHARE, "-S", Path(__file__).with_name("claude_offline.py")]
    command.append(Path(sdk.__file__).parent / "_bundled" / "claude")
    path = Path.home() / "claude"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
    return path


def session_of(conversation):
    return "".join(scripted.notes(f"session {conversation}")[-1:]) or None


async def no_prompt():
    return
    yield


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, can_use_tool=None, **options):
        tools = [tool(it) for it in (scripted.read, scripted.write, scripted.deploy)]
        servers = {"own": sdk.create_sdk_mcp_server("own", tools=tools)}
        if has_mcp:
            servers["files"] = {"command": sys.executable, "args": [scripted.MCP_SERVER]}
        self.options = sdk.ClaudeAgentOptions(
            cli_path=offline_command(),
            system_prompt=SYSTEM,
            mcp_servers=servers,
            allowed_tools=["mcp__own__read", "mcp__own__write", "mcp__files__fetch", "Agent", "Bash"],
            permission_mode="default",
            setting_sources=[],
            include_partial_messages=streams,
            can_use_tool=can_use_tool,
            resume=session_of("main"),
        )
        if hooks:
            self.options = attach(hooks, self.options, **options)

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        messages = sdk.query(prompt=prompt, options=dataclasses.replace(self.options, resume=session_of(conversation)))
        messages = [message async for message in messages]
        result = [it for it in messages if isinstance(it, sdk.ResultMessage)][-1]
        notices = [it.data["content"] for it in messages if getattr(it, "subtype", None) == "informational"]
        if scripted.notes("requests"):  # or there is no transcript to resume
            scripted.note(f"session {conversation}", result.session_id)
        return (
            Ending(pause=result.session_id)
            if result.deferred_tool_use
            else Ending("\n".join([*notices, result.result or ""]))
        )

    async def resume(self, pause, answer, conversation="main"):
        return await self.run(no_prompt(), conversation)
