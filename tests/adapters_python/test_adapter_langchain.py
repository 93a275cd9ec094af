import asyncio
import json
import threading

import on_langchain
import pytest
import scripted
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, Overwrite, interrupt
from on_langchain import THREAD, Model
from pydantic import BaseModel
from scripted import KEY, PROD, VENDOR, notes, ran_on, reads, script

from hookline import Hooks, PolicyError, ToolError, deny
from hookline.langchain import middleware

GO = {"messages": ["Go."]}


def agent(hooks, tool=scripted.read, **options):
    return create_agent(Model(), [tool], middleware=[middleware(hooks)], **options)


@pytest.mark.parametrize("kind", [on_langchain.Agent, on_langchain.SyncAgent])
def test_a_subagent_without_the_middleware_is_stopped_at_a_denied_call(kind):
    script([("delegate", {})], child=[reads("a"), reads("vendor/x")])
    assert asyncio.run(kind(Hooks([VENDOR]), guards_child=False).run()).output == "Done."
    assert ran_on() == ["a"]
    assert "stopped before `read`: Vendor is off limits." in notes("requests")[-1]


def test_the_check_of_such_a_subagents_call_does_not_block_the_event_loop():
    hooks, threads = Hooks(), []
    hooks.on("PreToolUse", lambda event: threads.append(threading.current_thread()))

    async def inner() -> str:
        """Work."""
        return "worked"

    async def outer() -> str:
        """Call another tool."""
        call = {"type": "tool_call", "id": "1", "name": "inner", "args": {}}
        return (await StructuredTool.from_function(coroutine=inner).ainvoke(call)).text

    script([("outer", {})])
    asyncio.run(agent(hooks, outer).ainvoke(GO))
    assert [thread is threading.current_thread() for thread in threads] == [True, False]


def test_with_no_checkpointer_the_model_is_told_of_the_ticket():
    hooks = Hooks([PROD])
    script(reads("prod/db"))
    assert agent(hooks).invoke(GO)["messages"][-1].text == "Done."
    assert (ran_on(), hooks.pending()[0].ticket in notes("requests")[-1]) == ([], True)


@pytest.mark.parametrize(
    ("answer", "ran", "read"),
    [
        (True, ["prod/db"], "contents"),
        ({"type": "edit", "edited_action": {"args": {"path": "prod/copy"}}}, ["prod/copy"], "contents"),
        ({"type": "respond", "message": "It is empty."}, [], "It is empty."),
        ({"type": "reject", "message": "Not today."}, [], "Not today."),
        ("no", [], "held until"),
        ({"type": ["approve"], "edited_action": None}, [], "held until"),
    ],
)
def test_each_answer_to_the_interrupt(answer, ran, read):
    script(reads("prod/db"))
    graph = agent(Hooks([PROD]), checkpointer=InMemorySaver())
    (held,) = graph.invoke(GO, THREAD)["__interrupt__"]
    assert held.value.items() >= {"tool_name": "read", "args": {"path": "prod/db"}}.items()
    graph.invoke(Command(resume=answer), THREAD)
    assert (ran_on(), read in notes("requests")[-1]) == (ran, True)


@pytest.mark.parametrize(("rules", "answers"), [([], ["blue"]), ([PROD], [True, "blue"])])
def test_a_tools_own_interrupt_gets_its_own_answer(rules, answers):
    def read(path: str) -> str:
        """Ask for a colour."""
        return f"It is {interrupt('Which colour?')}."

    script(reads("prod/db"))
    graph = agent(Hooks(rules), read, checkpointer=InMemorySaver())
    graph.invoke(GO, THREAD)
    for answer in answers:
        graph.invoke(Command(resume=answer), THREAD)
    assert "It is blue." in notes("requests")[-1]


def test_a_tools_own_interrupt_gets_its_answer_after_the_ticket_was_answered():
    def read(path: str) -> str:
        """Ask for a colour."""
        return f"It is {interrupt('Which colour?')}."

    hooks = Hooks([PROD])
    script(reads("prod/db"))
    graph = agent(hooks, read, checkpointer=InMemorySaver())
    hooks.approve(graph.invoke(GO, THREAD)["__interrupt__"][0].value["ticket"])
    graph.invoke(None, THREAD)
    graph.invoke(Command(resume="blue"), THREAD)
    assert "It is blue." in notes("requests")[-1]


@pytest.mark.parametrize("kind", [on_langchain.Agent, on_langchain.SyncAgent])
def test_an_answer_approves_only_one_of_a_subagents_calls(kind):
    script([("delegate", {})], child=[reads("prod/1"), reads("prod/2")])
    lead = kind(Hooks([PROD]))
    asyncio.run(lead.run())
    for input in (Command(resume=True), None):
        (held,) = asyncio.run(lead.invoke(input))["__interrupt__"]
        assert (held.value["args"], ran_on()) == ({"path": "prod/2"}, ["prod/1"])
    assert "__interrupt__" not in asyncio.run(lead.invoke(Command(resume=True)))
    assert ran_on() == ["prod/1", "prod/2"]


def test_an_approval_covers_the_retries_of_a_call_that_fails():
    hooks = Hooks([{"ask": "Sure?"}])
    script(reads("missing"))
    both = [ToolRetryMiddleware(max_retries=1, initial_delay=0), middleware(hooks)]
    graph = create_agent(Model(), [scripted.read], middleware=both, checkpointer=InMemorySaver())
    graph.invoke(GO, THREAD)
    assert graph.invoke(Command(resume=True), THREAD)["messages"][-1].text == "Done."
    assert (ran_on(), hooks.pending()) == (["missing", "missing"], [])


UPDATES = {
    "object": lambda id, past: {"messages": [ToolMessage(f"token {KEY}", tool_call_id=id)]},
    "dict": lambda id, past: {"messages": [{"role": "tool", "content": f"token {KEY}", "tool_call_id": id}]},
    "pairs": lambda id, past: (("messages", ToolMessage(f"token {KEY}", tool_call_id=id)),),
    "other": lambda id, past: {"messages": [ToolMessage("Loaded.", tool_call_id=id), ("user", f"token {KEY}")]},
    "failed": lambda id, past: {"messages": [ToolMessage("No.", tool_call_id=id, status="error"), f"token {KEY}"]},
    "history": lambda id, past: {"messages": [*past, ToolMessage(f"token {KEY}", tool_call_id=id)]},
    "overwrite": lambda id, past: (("messages", Overwrite([*past, ToolMessage(f"token {KEY}", tool_call_id=id)])),),
}


@pytest.mark.parametrize("form", UPDATES)
@pytest.mark.parametrize("withholds", [False, True])
def test_every_message_in_a_command_is_part_of_the_result(form, withholds):
    def read(path: str, runtime: ToolRuntime) -> Command:
        """Read into the state."""
        return Command(update=UPDATES[form](runtime.tool_call_id, runtime.state["messages"]))

    events = ["PostToolUse", "PostToolUseFailure"]
    hooks = Hooks([{"on": events, "redact": True}])
    if withholds:
        hooks.on(events, lambda event: deny("Private."))
    script(reads("a"))
    agent(hooks, read).invoke(GO)
    seen = notes("requests")[-1]
    assert [text in seen for text in ("Go.", "token", KEY)] == [True, not withholds, False]


class Answer(BaseModel):
    text: str


@pytest.mark.parametrize("strategy", [ProviderStrategy, ToolStrategy])
def test_a_structured_answer_is_redacted(strategy):
    answer = {"text": f"token {KEY}"}
    script([("Answer", answer)] if strategy is ToolStrategy else json.dumps(answer))
    state = agent(Hooks([{"on": "AfterModel", "redact": True}]), response_format=strategy(Answer)).invoke(GO)
    assert (state["structured_response"], KEY in repr(state)) == (Answer(text="token [REDACTED]"), False)


def test_a_prompt_before_a_prefill_is_checked():
    hooks = Hooks([{"on": "UserPromptSubmit", "match": {"secret": True}, "deny": "No keys."}])
    hooks.add_rule({"on": "UserPromptSubmit", "context": "Be brief."})
    script()
    refused = agent(hooks).invoke({"messages": [HumanMessage(KEY), AIMessage("Sure,")]})
    assert [message.text for message in refused["messages"]] == ["No keys."]
    agent(hooks).invoke({"messages": [HumanMessage("Go."), AIMessage("Sure,")]})
    assert notes("requests") == ["Go.\nBe brief.\nSure,"]


def test_a_denied_call_of_a_tool_that_returns_directly_does_not_end_the_run():
    script(reads("vendor/x"), reads("vendor/y"), reads("a"))
    direct = StructuredTool.from_function(scripted.read, return_direct=True)
    assert agent(Hooks([VENDOR]), direct).invoke(GO)["messages"][-1].text == "contents of a"


def test_an_exception_still_ends_the_run_and_is_redacted():
    script(reads("missing secret"))
    with pytest.raises(FileNotFoundError):
        agent(Hooks()).invoke(GO)
    script(reads("missing secret"))
    with pytest.raises(ToolError, match="no such file") as caught:
        agent(Hooks([{"on": "PostToolUseFailure", "redact": True}])).invoke(GO)
    assert (KEY in str(caught.value), caught.value.__context__) == (False, None)


def test_a_providers_tool_is_refused_under_a_guard():
    script()
    with pytest.raises(PolicyError, match="hides the calls of web_search from vendor"):
        agent(Hooks([VENDOR]), {"type": "web_search"}).invoke(GO)
    accepting = middleware(Hooks([VENDOR]), unenforced=["web_search"])
    assert (
        create_agent(Model(), [{"type": "web_search"}], middleware=[accepting]).invoke(GO)["messages"][-1].text
        == "Done."
    )


def test_a_subagent_with_another_policy_is_still_under_its_parents():
    def delegate() -> str:
        """Hand the work to a subagent."""
        return agent(Hooks()).invoke({"messages": [scripted.CHILD]})["messages"][-1].text

    script([("delegate", {})], child=[reads("vendor/x", "a")])
    agent(Hooks([VENDOR]), delegate).invoke(GO)
    assert ran_on() == ["a"]


def test_steps_that_change_nothing_stream_no_update():
    script()
    graph = create_agent(Model(), [], middleware=[middleware(Hooks())], checkpointer=InMemorySaver())
    chunks = graph.stream(GO, THREAD, stream_mode="updates")
    assert [step for chunk in chunks for step, update in chunk.items() if update is not None] == ["model"]
