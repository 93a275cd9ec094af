import contextlib
import sqlite3
import sys
from pathlib import Path

import scripted
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from scripted import CHILD, REJECTION, SYSTEM, Ending

from hookline.langchain import middleware

THREAD = {"configurable": {"thread_id": "main"}}


class Model(BaseChatModel):
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        turn = scripted.reply("\n".join(it.text for it in messages), is_child=messages[0].text == CHILD)
        calls = [] if isinstance(turn, str) else [{"id": id, "name": name, "args": args} for id, name, args in turn]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else turn, tool_calls=calls))])


def read(path: str) -> str:
    """Read a file."""
    try:
        return scripted.read(path)
    except FileNotFoundError as error:
        raise ToolException(str(error)) from None


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, guards_child=True, **options):
        self.streams, self.has_mcp, self.is_anonymous, self.options = streams, has_mcp, is_anonymous, options
        self.hooks, self.graph = hooks, None
        tools = [StructuredTool.from_function(read, handle_tool_error=True), scripted.write]
        child = self.build(hooks if guards_child else None, tools)

        def delegate() -> str:
            """Hand the work to a subagent."""
            return child.invoke({"messages": [CHILD]})["messages"][-1].text

        async def adelegate() -> str:
            return (await child.ainvoke({"messages": [CHILD]}))["messages"][-1].text

        self.tools = [*tools, scripted.release, scripted.deploy, StructuredTool.from_function(delegate, adelegate)]

    def build(self, hooks, tools, *, system=None, checkpointer=None):
        both = [HumanInTheLoopMiddleware({"deploy": True}), *([middleware(hooks, **self.options)] if hooks else [])]
        return create_agent(Model(), tools, middleware=both, system_prompt=system, checkpointer=checkpointer)

    def connect(self, tools, saver):
        """The agent is built once, unless its tools need a connection that lasts for one run."""
        if self.graph is None or self.has_mcp:
            self.graph = self.build(self.hooks, tools, system=SYSTEM)
        self.graph.checkpointer = None if self.is_anonymous else saver
        return self.graph

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        messages = [prompt, AIMessage(prefill)] if prefill else [prompt]
        return self.ending(await self.invoke({"messages": messages}, conversation))

    async def resume(self, pause, answer, conversation="main"):
        if answer == "ticket":
            return self.ending(await self.invoke(None, conversation))
        decision = {"type": "reject", "message": REJECTION} if answer == "reject" else {"type": "approve"}
        answers = {}
        for id, tool in pause.items():
            if isinstance(answer, dict):
                decision = {"type": "edit", "edited_action": {"name": answer.get("tool", tool), "args": answer["args"]}}
            answers[id] = {"decisions": [decision]}
        return self.ending(await self.invoke(Command(resume=answers), conversation))

    def config(self, conversation):
        return {} if self.is_anonymous else {"configurable": {"thread_id": conversation}}

    async def invoke(self, input, conversation="main"):
        async with contextlib.AsyncExitStack() as stack:
            tools = self.tools
            if self.has_mcp:
                from langchain.mcp import MCPAdapter

                server = {"command": sys.executable, "args": [scripted.MCP_SERVER], "cwd": str(Path.cwd())}
                adapter = await stack.enter_async_context(MCPAdapter({"mcpServers": {"files": server}}))
                tools = await adapter.list_tools()
            agent = self.connect(
                tools, await stack.enter_async_context(AsyncSqliteSaver.from_conn_string("threads.db"))
            )
            if self.streams:
                events = agent.astream(input, self.config(conversation), stream_mode=["messages", "values"])
                return merged([state async for mode, state in events if mode == "values"])
            return await agent.ainvoke(input, self.config(conversation))

    def ending(self, state):
        if "__interrupt__" in state:
            return Ending(pause={it.id: it.value.get("tool_name") for it in state["__interrupt__"]})
        return Ending(state["messages"][-1].text)


class SyncAgent(Agent):
    async def invoke(self, input, conversation="main"):
        with contextlib.closing(sqlite3.connect("threads.db", check_same_thread=False)) as connection:
            agent, config = self.connect(self.tools, SqliteSaver(connection)), self.config(conversation)
            if self.streams:
                return merged(list(agent.stream(input, config, stream_mode="values")))
            return agent.invoke(input, config)


def merged(states):
    """A stream reports each interrupt in a state of its own."""
    interrupts = [it for state in states for it in state.get("__interrupt__", ())]
    return {**states[-1], "__interrupt__": interrupts} if interrupts else states[-1]
