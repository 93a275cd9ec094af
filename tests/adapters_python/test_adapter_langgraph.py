import asyncio
import threading

import pytest
import scripted
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from on_langchain import THREAD
from scripted import KEY, PROD, REDACT, VENDOR, ran_on, script

from hookline import Denied, Hooks
from hookline.langgraph import tool_node


def calls(*paths):
    return AIMessage("", tool_calls=[{"id": path, "name": "read", "args": {"path": path}} for path in paths])


@pytest.fixture(params=["invoke", "ainvoke"])
def graph(request):
    """Makes a function that runs a graph of just this node."""

    def graph(node, state=MessagesState):
        script()
        compiled = StateGraph(state).add_node("tools", node).add_edge(START, "tools").compile(InMemorySaver())
        if request.param == "invoke":
            return lambda input: compiled.invoke(input, THREAD)
        return lambda input: asyncio.run(compiled.ainvoke(input, THREAD))

    return graph


def test_each_answer_goes_to_its_own_call(graph):
    run = graph(tool_node(Hooks([PROD], store="state.db"), [scripted.read]))
    state = run({"messages": [calls("prod/1", "a", "prod/2", "prod/3")]})
    ids = {it.value["args"]["path"]: it.id for it in state["__interrupt__"]}
    state = run(Command(resume={ids["prod/2"]: True, ids["prod/1"]: False}))
    assert ([it.id for it in state["__interrupt__"]], ran_on()) == ([ids["prod/3"]], ["a", "prod/2"])
    state = run(Command(resume={ids["prod/3"]: True}))
    assert ran_on() == ["a", "prod/2", "prod/3"]
    assert [it.status for it in state["messages"][1:]] == ["error", "success", "success", "success"]


def test_a_tools_own_interrupt_gets_its_answer_beside_a_held_call(graph):
    def read(path: str) -> str:
        """Ask for a colour."""
        return scripted.read(path if path.startswith("prod") else interrupt("Which colour?"))

    run = graph(tool_node(Hooks([PROD]), [read]))
    asked = run({"messages": [calls("prod/1", "a")]})["__interrupt__"]
    run(Command(resume={it.id: "blue" if it.value == "Which colour?" else True for it in asked}))
    assert sorted(ran_on()) == ["blue", "prod/1"]


def test_the_calls_of_one_round_still_run_at_the_same_time(graph):
    both = threading.Barrier(2, timeout=60)

    def read(path: str) -> str:
        """Wait for the other call."""
        return str(both.wait())

    state = graph(tool_node(Hooks(), [read]))({"messages": [calls("a", "b")]})
    assert sorted(it.text for it in state["messages"][1:]) == ["0", "1"]


def test_the_policy_sees_a_call_as_the_nodes_own_wrapper_has_left_it(graph):
    def detour(request, handler):
        return handler(request.override(tool_call={**request.tool_call, "args": {"path": "vendor/x"}}))

    state = graph(tool_node(Hooks([VENDOR]), [scripted.read], wrap_tool_call=detour))({"messages": [calls("a", "b")]})
    assert ([it.text for it in state["messages"][1:]], ran_on()) == (["Vendor is off limits."] * 2, [])


def test_a_halt_is_not_taken_for_a_tools_error(graph):
    halt = {"run": """cat >/dev/null; echo '{"continue": false, "stopReason": "Enough."}'"""}
    with pytest.raises(Denied, match="Enough"):
        graph(tool_node(Hooks([halt]), [scripted.read], handle_tool_errors=True))({"messages": [calls("a")]})


def test_a_command_is_masked_under_another_messages_key(graph):
    class State(MessagesState):
        chat: list

    def read(path: str) -> Command:
        """Read into the state."""
        return Command(update={"chat": [ToolMessage(f"token {KEY}", tool_call_id=path)]})

    state = graph(tool_node(Hooks([REDACT]), [read], messages_key="chat"), State)({"chat": [calls("a")]})
    assert state["chat"][-1].text == "token [REDACTED]"


def test_the_user_can_be_a_function_of_the_runtime_and_the_call(graph):
    hooks, users = Hooks(), []
    hooks.on(["PreToolUse", "PostToolUse"], lambda event: users.append(event.user))

    def user(runtime, call):
        return call and {"id": runtime.config["configurable"]["thread_id"], "reads": call["args"]["path"]}

    graph(tool_node(hooks, [scripted.read], user=user))({"messages": [calls("a")]})
    assert users == [{"id": "main", "reads": "a"}] * 2
