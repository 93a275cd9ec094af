import contextlib
import dataclasses
import functools
import sys
import uuid
from pathlib import Path

import agents
import scripted
from agents.mcp import MCPServerStdio
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from scripted import CHILD, REJECTION, SYSTEM, Ending

from hookline import openai_agents

agents.set_tracing_disabled(True)


@dataclasses.dataclass
class Nothing:
    pass


def respond(call, is_child=False):
    texts = [str(item.get("content") or item.get("output") or "") for item in call.input]
    if isinstance(turn := scripted.reply("\n".join([call.system_instructions or "", *texts]), is_child=is_child), str):
        return [assistant_message(turn, item_id=f"message_{uuid.uuid4().hex}")]
    return [function_call(name, args, call_id=id) for id, name, args in turn]


def model(**options):
    return ScriptedModel([ModelStep.respond(functools.partial(respond, **options))] * 20)


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, **options):
        self.hooks, self.streams, self.is_anonymous, self.options = hooks, streams, is_anonymous, options
        read = agents.function_tool(scripted.read, failure_error_function=lambda ctx, error: str(error))
        write, release = agents.function_tool(scripted.write), agents.function_tool(scripted.release)
        child = agents.Agent("helper", model=model(is_child=True), tools=[read, write])
        delegate = child.as_tool(
            "delegate", "Hand the work to a subagent.", parameters=Nothing, input_builder=lambda _: CHILD
        )
        server = {"command": sys.executable, "args": [scripted.MCP_SERVER], "cwd": Path.cwd()}
        self.agent = agents.Agent(
            "main",
            model=model(),
            instructions=SYSTEM,
            tools=[read, write, release, delegate, agents.function_tool(scripted.deploy, needs_approval=True)],
            mcp_servers=[MCPServerStdio(server, client_session_timeout_seconds=120)] if has_mcp else [],
        )

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        prefilled = [{"role": "user", "content": prompt}, {"role": "assistant", "content": prefill}]
        return await self.converse(prefilled if prefill else prompt, conversation)

    async def resume(self, pause, answer, conversation="main"):
        async def answered():
            state = await agents.RunState.from_string(self.agent, pause)
            for item in state.get_interruptions():
                if answer == "approve":
                    state.approve(item)
                elif answer == "reject":
                    state.reject(item, rejection_message=REJECTION)
            return state

        return await self.converse(answered, conversation)

    async def converse(self, input, conversation):
        async with contextlib.AsyncExitStack() as stack:
            for server in self.agent.mcp_servers:
                await stack.enter_async_context(server)
            session = stack.enter_context(contextlib.closing(agents.SQLiteSession(conversation, "history.db")))
            result = await self.start(
                await input() if callable(input) else input, None if self.is_anonymous else session
            )
        return Ending(pause=result.to_state().to_string()) if result.interruptions else Ending(result.final_output)

    async def start(self, input, session):
        if self.hooks is None:
            return await agents.Runner.run(self.agent, input, session=session)
        if not self.streams:
            return await openai_agents.run(self.hooks, self.agent, input, session=session, **self.options)
        stream = openai_agents.run_streamed(self.hooks, self.agent, input, session=session, **self.options)
        async for _ in stream.stream_events():
            pass
        return stream.result
