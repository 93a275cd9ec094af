"""A hand-built LangGraph graph, on a scripted model, is denied one call and paused on another."""

from pathlib import Path

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command

from hookline import Hooks
from hookline.langgraph import tool_node


def read_file(path: str) -> str:
    """Read a file."""
    return f"contents of {path}"


def reads(path: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"id": path, "name": "read_file", "args": {"path": path}}])


turns = iter([reads("vendor/lib.c"), reads("prod/config"), AIMessage("Done.")])
hooks = Hooks.load(Path(__file__).with_name("hookline.yaml"))

builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [next(turns)]})
builder.add_node("tools", tool_node(hooks, [read_file]))
builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
graph = builder.compile(checkpointer=InMemorySaver())
thread: RunnableConfig = {"configurable": {"thread_id": "demo"}}

paused = graph.invoke({"messages": [{"role": "user", "content": "Read the files."}]}, thread)
print("Held:", paused["__interrupt__"][0].value["reason"])

finished = graph.invoke(Command(resume={"type": "approve"}), thread)
for message in finished["messages"]:
    if isinstance(message, ToolMessage):
        print("The model read:", message.text)
