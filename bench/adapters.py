"""What each Python adapter adds to one tool call and its model turn, in microseconds, under the default packs.

The same scripted loop runs with the adapter and without it, in turns. If the framework has middleware, the second has
one that does nothing. It needs tests/adapters_python/requirements.txt. CrewAI runs only when it is named, with
the Python that tests/slow/crewai/setup.sh installs.
"""

import asyncio
import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[1]
sys.path += [str(REPO / "bindings-python" / "python"), str(REPO / "examples" / "python")]

from hookline import Hooks  # noqa: E402

#: Builds an agent, and returns the run that is to be timed.
Prepare = Callable[[Hooks | None], Callable[[], Awaitable[object]]]

PATHS = [f"src/file{at}.py" for at in range(20)]
ran: list[str] = []


async def read(path: str) -> str:
    """Read a file."""
    ran.append(path)
    return f"contents of {path}"


def langchain(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from langchain.agents import create_agent
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from hookline.langchain import middleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, *args: Any, **kwargs: Any) -> "Model":
            return self

    class Empty(AgentMiddleware):
        async def awrap_model_call(self, request: Any, handler: Any) -> Any:
            return await handler(request)

        async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
            return await handler(request)

    turns = [AIMessage("", tool_calls=[{"id": path, "name": "read", "args": {"path": path}}]) for path in PATHS]
    model = Model(messages=iter([*turns, AIMessage("Done.")]))
    agent = create_agent(model, [read], middleware=[middleware(hooks) if hooks else Empty()])
    return lambda: agent.ainvoke({"messages": [{"role": "user", "content": "Go."}]})


def langgraph(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from langchain_core.messages import AIMessage
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    from hookline.langgraph import tool_node

    turns = (AIMessage("", tool_calls=[{"id": path, "name": "read", "args": {"path": path}}]) for path in PATHS)

    async def model(state: MessagesState) -> dict[str, object]:
        return {"messages": [next(turns, None) or AIMessage("Done.")]}

    builder = StateGraph(MessagesState).add_node("model", model)
    builder.add_node("tools", tool_node(hooks, [read]) if hooks else ToolNode([read]))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    graph = builder.compile()
    return lambda: graph.ainvoke({"messages": [{"role": "user", "content": "Go."}]})


def google_adk(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from google.adk.agents import LlmAgent
    from google.adk.apps import App
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.plugins import BasePlugin
    from google.adk.runners import InMemoryRunner
    from google.genai import types

    from hookline.google_adk import plugin

    logging.getLogger("google_adk").setLevel(logging.ERROR)  # It warns at each turn that tokens are not counted.
    parts = (types.Part.from_function_call(name="read", args={"path": path}) for path in PATHS)

    class Model(BaseLlm):
        async def generate_content_async(self, llm_request: object, stream: bool = False) -> Any:
            yield LlmResponse(content=types.ModelContent(next(parts, "Done.")))

    agent = LlmAgent(name="reader", model=Model(model="scripted"), tools=[read])
    plugins = [plugin(hooks) if hooks else BasePlugin("empty")]
    runner = InMemoryRunner(app=App(name="bench", root_agent=agent, plugins=plugins))
    return lambda: runner.run_debug("Go.", quiet=True)


def openai_agents(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from agents import Agent, Runner, function_tool, set_tracing_disabled
    from agents.testing import ScriptedModel, assistant_message, function_call

    from hookline.openai_agents import run

    set_tracing_disabled(True)
    turns = [[function_call("read", {"path": path}, call_id=path)] for path in PATHS]
    agent = Agent("reader", model=ScriptedModel([*turns, [assistant_message("Done.")]]), tools=[function_tool(read)])
    return lambda: run(hooks, agent, "Go.", max_turns=None) if hooks else Runner.run(agent, "Go.", max_turns=None)


def pydantic_ai(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from pydantic_ai import Agent
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from hookline.pydantic_ai import capability

    class Empty(AbstractCapability[Any]):
        pass

    parts = (ToolCallPart("read", {"path": path}) for path in PATHS)

    async def respond(messages: object, info: object) -> ModelResponse:
        return ModelResponse([next(parts, None) or TextPart("Done.")])

    agent = Agent(FunctionModel(respond), tools=[read], capabilities=[capability(hooks) if hooks else Empty()])
    return lambda: agent.run("Go.")


def fastmcp(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from fastmcp import Client, FastMCP
    from fastmcp.server.middleware import Middleware

    from hookline.fastmcp import middleware

    server = FastMCP("bench", tools=[read], middleware=[middleware(hooks) if hooks else Middleware()])

    async def converse() -> object:
        async with Client(server) as client:
            return [await client.call_tool("read", {"path": path}) for path in PATHS]

    return converse


def crewai(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")
    os.environ.update(CREWAI_DISABLE_VERSION_CHECK="true")
    from crewai import Agent, BaseLLM, Crew, Task
    from crewai.tools import tool

    from hookline.crewai import guarded

    turns = ([{"id": it, "function": {"name": "read", "arguments": json.dumps({"path": it})}}] for it in PATHS)

    class Model(BaseLLM):
        def supports_function_calling(self) -> bool:
            return True

        def call(self, *args: Any, **options: Any) -> Any:
            return next(turns, "Done.")

    @tool("read")
    def read_now(path: str) -> str:
        """Read a file."""
        ran.append(path)
        return f"contents of {path}"

    agent = Agent(role="Reader", goal="Read.", backstory="", llm=Model(model="scripted"), tools=[read_now])
    crew = Crew(agents=[agent], tasks=[Task(description="Go.", expected_output="", agent=agent)], tracing=False)

    def kickoff() -> object:
        with guarded(hooks) if hooks else nullcontext():
            return crew.kickoff()

    return lambda: asyncio.to_thread(kickoff)


def claude(hooks: Hooks | None) -> Callable[[], Awaitable[object]]:
    from claude_agent_sdk import ClaudeAgentOptions, create_sdk_mcp_server, query, tool
    from mock_anthropic import Block, serve

    from hookline.claude import attach

    @tool("read", "Read a file.", {"path": str})
    async def read_tool(args: dict[str, str]) -> dict[str, object]:
        return {"content": [{"type": "text", "text": await read(args["path"])}]}

    def reply(messages: list[Block]) -> list[Block]:
        if (turn := sum(message["role"] == "assistant" for message in messages)) == len(PATHS):
            return [{"type": "text", "text": "Done."}]
        return [{"type": "tool_use", "id": f"call_{turn}", "name": "mcp__own__read", "input": {"path": PATHS[turn]}}]

    options = ClaudeAgentOptions(
        env=serve(reply),
        mcp_servers={"own": create_sdk_mcp_server("own", tools=[read_tool])},
        allowed_tools=["mcp__own__read"],
        permission_mode="default",
        setting_sources=[],
    )

    async def converse() -> object:
        return [message async for message in query(prompt="Go.", options=attach(hooks, options) if hooks else options)]

    return converse


ADAPTERS: dict[str, tuple[Prepare, int]] = {
    "langchain": (langchain, 30),
    "langgraph": (langgraph, 30),
    "google-adk": (google_adk, 30),
    "openai-agents": (openai_agents, 30),
    "pydantic-ai": (pydantic_ai, 30),
    "fastmcp": (fastmcp, 30),
    "crewai": (crewai, 15),
    "claude": (claude, 7),
}


async def per_call(run: Callable[[], Awaitable[object]]) -> float:
    ran.clear()
    start = time.perf_counter()
    await run()
    elapsed = time.perf_counter() - start
    if ran != PATHS:
        raise RuntimeError(f"{len(ran)} of {len(PATHS)} calls ran")
    return elapsed * 1e6 / len(PATHS)


def default_policy(root: Path) -> Hooks:
    subprocess.run([REPO / "bindings-node/native/hookline", "init"], cwd=root, check=True, capture_output=True)
    return Hooks.load(root / "hookline.yaml")


async def measure(prepare: Prepare, rounds: int, root: Path) -> dict[str, int]:
    hooks, pairs = default_policy(root), []
    warm_up, rounds = (0, 1) if "BENCH_QUICK" in os.environ else (2, rounds)
    for turn in range(-warm_up, rounds):
        sides = (None, hooks) if turn % 2 else (hooks, None)
        times = {side: await per_call(prepare(side)) for side in sides}
        pairs.append((times[None], times[hooks] - times[None]))
    bare, added = (round(statistics.median(column)) for column in zip(*pairs[warm_up:], strict=True))
    return {"bare_us": bare, "added_us": added}


def measure_apart(name: str) -> object:
    """In a process of its own, with a scratch home and no network but loopback."""
    offline = ["unshare", "--map-root-user", "--net", sys.executable, str(REPO / "tests/adapters_python/offline.py")]
    with tempfile.TemporaryDirectory() as home:
        command = [*offline, sys.executable, str(Path(__file__).resolve()), name]
        return json.loads(subprocess.check_output(command, cwd=home, env={**os.environ, "HOME": home}))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with tempfile.TemporaryDirectory() as project:
            print(json.dumps(asyncio.run(measure(*ADAPTERS[sys.argv[1]], Path(project)))))
    else:
        print(json.dumps({name: measure_apart(name) for name in ADAPTERS if name != "crewai"}, indent=2))
