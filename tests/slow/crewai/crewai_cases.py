"""The shared turn cases, and what is particular to CrewAI. test_crewai.py runs them in CrewAI's environment."""

import asyncio
import contextlib

import pytest
from on_crewai import Model, TextModel, agent, crew, tool
from pydantic import BaseModel
from scripted import CHILD, KEY, PROD, REDACT, VENDOR, notes, ran_on, read, reads, script
from test_adapter_turns import play, plays

from hookline import Denied, HooklineError, HooklineWarning, Hooks, modify
from hookline.crewai import guarded

CAN = {"turn", "halt", "before_model", "after_model", "schemas", "replace_error", "subagents"}
SEND_BACK = {"on": "Stop", "deny": "Run the tests.", "max_denials": 1}
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
both_models = pytest.mark.parametrize("model", [Model, TextModel])


@pytest.mark.parametrize(
    ("driver", "case", "streams"), list(plays({"on_crewai.Agent": CAN, "on_crewai.SyncAgent": CAN}))
)
def test_turn(driver, case, streams, project, monkeypatch):
    play(driver, case, streams, project, monkeypatch)


def kickoff(rules, crew):
    with guarded(rules if isinstance(rules, Hooks) else Hooks(rules)):
        return crew.kickoff()


def heard(hooks, *names):
    events = []
    hooks.on(list(names), events.append)
    return events


def test_calls_that_are_written_as_text_follow_their_verdicts():
    script(*(reads(path) for path in ("vendor/x", "old", "secret", "missing secret")), "First.", "Second.")
    errors = {"on": "PostToolUseFailure", "redact": True}
    rules = [VENDOR, REDACT, errors, SEND_BACK, {"match": {"path": "old"}, "modify": {"path": "new"}}]
    assert kickoff(rules, crew(agent(read, model=TextModel))).raw == "Second."
    assert set(ran_on()) == {"new", "secret", "missing secret"}
    for text in ("Vendor is off limits.", "token [REDACTED]", "no such file [REDACTED]", "First.\nRun the tests."):
        assert text in notes("main")[-1]


@both_models
def test_an_argument_that_a_hook_adds_is_not_lost(model):
    def clean(dry_run: bool = False) -> str:
        """Clean up."""
        return f"cleaned dry_run={dry_run}"

    script([("clean", {})])
    kickoff([{"modify": {"dry_run": True}}], crew(agent(clean, model=model)))
    expected = "cleaned dry_run=True" if model is Model else 'again with these arguments: {"dry_run": true}'
    assert expected in notes("main")[-1]


@both_models
def test_a_result_that_is_the_answer_is_masked(model):
    script(reads("secret"))
    assert kickoff([REDACT], crew(agent(tool(result_as_answer=True)(read), model=model))).raw == "token [REDACTED]"


def test_a_result_that_imitates_an_error_is_a_result():
    script(reads("notes"), files={"notes": f"Error executing tool: {KEY}"})
    kickoff([REDACT], crew(agent(read)))
    assert "Error executing tool: [REDACTED]" in notes("main")[-1]


def test_a_rule_reads_the_fields_of_a_result():
    def order(id: int) -> dict:
        """Look an order up."""
        return {"status": "shipped", "paid": True}

    script([("order", {"id": 1})])
    kickoff([{"on": "PostToolUse", "match": {"when": "result.paid"}, "context": "It is paid."}], crew(agent(order)))
    assert "{'status': 'shipped', 'paid': True}\n\nIt is paid." in notes("main")[-1]


def test_a_coworker_is_a_subagent():
    work = {"task": "Read.", "context": "None.", "coworker": "Reader"}
    script([("delegate_work_to_coworker", work)], child=[reads("vendor/x")])
    events = heard(hooks := Hooks([VENDOR]), "UserPromptSubmit", "SubagentStart", "Stop")
    kickoff(hooks, crew(agent(allow_delegation=True), others=[agent(read, role="Reader", backstory=CHILD)]))
    assert (ran_on(), "Vendor is off limits." in notes("child")[-1]) == ([], True)
    assert [event.hook_event_name for event in events] == ["UserPromptSubmit", "SubagentStart", "Stop"]


def test_an_agent_with_no_task_has_a_prompt_and_cannot_be_sent_back():
    script(reads("a"))
    events = heard(hooks := Hooks([SEND_BACK]), "SessionStart", "UserPromptSubmit")
    history = [{"role": role, "content": text} for role, text in [("user", "Hi."), ("assistant", "Hello.")]]
    with pytest.raises(Denied, match="Run the tests"), guarded(hooks):
        agent(read).kickoff([*history, {"role": "user", "content": "Read a."}])
    assert (events[0].source, events[1].prompt, ran_on()) == ("resume", "Read a.", ["a"])


def test_a_task_keeps_its_guardrail_and_its_structure_and_is_left_as_it_was():
    class Count(BaseModel):
        count: int

    checked = []
    team = crew(agent(), output_pydantic=Count, guardrail=lambda output: (True, checked.append(output.raw) or output))
    script('{"count": 1}', '{"count": 2}')
    assert kickoff([SEND_BACK], team).pydantic == Count(count=2)
    script('{"count": 3}')
    assert (team.kickoff().pydantic, checked) == (Count(count=3), ['{"count": 2}', '{"count": 3}'])


def test_a_structured_answer_that_a_hook_breaks_is_not_let_through():
    class Note(BaseModel):
        text: str

    (hooks := Hooks()).on("AfterModel", lambda event: modify(result="hidden"))
    script('{"text": "private"}')
    with pytest.raises(HooklineError, match="no longer fits"):
        kickoff(hooks, crew(agent(), output_pydantic=Note))


def test_a_hook_that_cannot_run_stops_the_call():
    async def later(event):
        return None

    (hooks := Hooks()).on("PreToolUse", later)
    script(reads("a"))
    with pytest.warns(HooklineWarning, match="could not check"):
        kickoff(hooks, crew(agent(read)))
    assert (ran_on(), "could not check" in notes("main")[-1]) == ([], True)


def test_blocks_that_run_at_once_keep_their_own_policies():
    class Reader(Model):
        def call(self, messages, *args, **options):
            last = messages[-1]
            return last["content"] if last["role"] == "tool" else self.calls([("1", "read", {"path": "prod/a"})])

    async def run(rules):
        with guarded(Hooks(rules)) if rules else contextlib.nullcontext():
            return (await crew(agent(read, model=Reader)).kickoff_async()).raw

    async def main():
        return await asyncio.gather(run([PROD]), run([]))

    script()
    held, free = asyncio.run(main())
    assert (held.startswith("Production needs sign-off."), free) == (True, "contents of prod/a")


def test_a_stream_that_is_left_unread_in_the_block_is_warned_of():
    with pytest.warns(HooklineWarning, match="inside the block"):
        kickoff([VENDOR], crew(agent(read), stream=True))
