"""A crew of one task for each prompt. `delegate` is a tool that runs another agent."""

import asyncio
import contextlib
import json
import os
import tempfile

# CrewAI reads these, and writes under HOME, as it is imported.
os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false", CREWAI_DISABLE_VERSION_CHECK="true")
os.environ["HOME"] = (_home := tempfile.TemporaryDirectory()).name

import crewai
import scripted
from crewai.tools import tool
from scripted import CHILD, SYSTEM, Ending

from hookline import session
from hookline.crewai import guarded


class Model(crewai.BaseLLM):
    model: str = "scripted"

    def supports_function_calling(self):
        return True

    def call(self, messages, *args, **options):
        read = "\n".join(str(message["content"] or "") for message in messages)
        turn = scripted.reply(read, is_child=CHILD in read)
        return turn if isinstance(turn, str) else self.calls(turn)

    def calls(self, turn):
        return [{"id": id, "function": {"name": name, "arguments": json.dumps(args)}} for id, name, args in turn]


class TextModel(Model):
    """A model that cannot call functions, and writes its calls as text."""

    def supports_function_calling(self):
        return False

    def calls(self, turn):
        ((_, name, args),) = turn
        return f"Thought: I need a tool.\nAction: {name}\nAction Input: {json.dumps(args)}"


def agent(*tools, role="Tester", backstory=SYSTEM, model=Model, **options):
    tools = [it if isinstance(it, crewai.tools.BaseTool) else tool(it) for it in tools]
    options = {"llm": model(model="scripted"), "max_retry_limit": 0, **options}
    return crewai.Agent(role=role, goal="Test.", backstory=backstory, tools=tools, **options)


def crew(worker, prompt="Go.", *, others=(), stream=False, **task):
    tasks = [crewai.Task(description=prompt, expected_output="", agent=worker, **task)]
    return crewai.Crew(agents=[worker, *others], tasks=tasks, stream=stream, tracing=False)


def delegate() -> str:
    """Have a subagent do the work."""
    return agent(scripted.read, scripted.write, backstory=CHILD).kickoff("Help.").raw


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, **options):
        self.scope = lambda: guarded(hooks, **options) if hooks else contextlib.nullcontext()
        self.streams, self.is_anonymous = streams, is_anonymous

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        worker = agent(scripted.read, scripted.write, scripted.release, delegate)
        with session(None if self.is_anonymous else conversation), self.scope():
            return Ending((await self.kickoff(crew(worker, prompt, stream=self.streams))).raw)

    async def kickoff(self, crew):
        output = await crew.akickoff()
        if self.streams:
            [chunk async for chunk in output]
        return output.result if self.streams else output


class SyncAgent(Agent):
    async def kickoff(self, crew):
        def kickoff():
            output = crew.kickoff()
            if self.streams:
                list(output)
            return output.result if self.streams else output

        return await asyncio.to_thread(kickoff)
