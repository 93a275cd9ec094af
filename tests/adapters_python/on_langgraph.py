"""A hand-built graph around a `ToolNode`."""

import on_langchain
from langchain_core.messages import SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from hookline.langgraph import tool_node


class Agent(on_langchain.Agent):
    def build(self, hooks, tools, *, system=None, checkpointer=None):
        def model(state):
            opening = [SystemMessage(system)] if system else []
            return {"messages": [on_langchain.Model().invoke([*opening, *state["messages"]])]}

        graph = StateGraph(MessagesState)
        graph.add_node("model", model)
        graph.add_node("tools", tool_node(hooks, tools, **self.options) if hooks else ToolNode(tools))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(checkpointer)


class SyncAgent(Agent, on_langchain.SyncAgent):
    pass
