import asyncio
import dataclasses
import json
import warnings

import agents
import pytest
import scripted
from agents.testing import ModelStep, ScriptedModel, assistant_message
from on_openai_agents import model
from pydantic import BaseModel, Field, computed_field
from scripted import CHILD, KEY, PROD, REDACT, VENDOR, notes, ran_on, reads, script

from hookline import Hooks, PolicyError
from hookline.openai_agents import run_sync

READ = agents.function_tool(scripted.read)


def agent(*tools, kind=agents.Agent, **options):
    return kind("main", model=model(), tools=list(tools), **options)


def test_a_handoff_is_covered_and_a_send_back_goes_to_its_target():
    script([("transfer_to_expert", {})], reads("vendor/x", "a"), "First.")
    expert = agents.Agent("expert", model=model(), tools=[READ])
    result = run_sync(Hooks([VENDOR, {"on": "Stop", "deny": "Go on."}]), agent(handoffs=[expert]), "Go.")
    assert (result.final_output, result.last_agent, ran_on()) == ("Done.", expert, ["a"])


def test_an_agent_that_a_tool_runs_itself_is_covered():
    @agents.function_tool
    async def delegate() -> str:
        child = agents.Agent("helper", model=model(is_child=True), tools=[READ])
        return (await agents.Runner.run(child, CHILD)).final_output

    script([("delegate", {})], child=[reads("vendor/x", "a")])
    run_sync(Hooks([VENDOR]), agent(delegate), "Go.")
    assert ran_on() == ["a"]


def test_tools_that_a_subclass_adds_are_covered_once():
    class Extended(agents.Agent):
        async def get_all_tools(self, context):
            return [*await super().get_all_tools(context), agents.function_tool(scripted.deploy)]

    hooks, calls = Hooks([VENDOR]), []
    hooks.pre_tool_use(calls.append)
    script([("deploy", {"path": "vendor/x"}), *reads("a")])
    run_sync(hooks, agent(READ, kind=Extended), "Go.")
    assert (ran_on(), len(calls)) == (["a"], 1)


@pytest.mark.parametrize("is_strict", [True, False])
def test_the_model_is_offered_a_tool_as_it_was_declared(is_strict):
    offered, tool = [], agents.function_tool(scripted.read, strict_mode=is_strict)

    def respond(call):
        offered.extend((it.strict_json_schema, it.params_json_schema) for it in call.tools)
        return [assistant_message("Done.")]

    run_sync(
        Hooks([VENDOR]), agents.Agent("main", model=ScriptedModel([ModelStep.respond(respond)]), tools=[tool]), "Go."
    )
    assert offered == [(is_strict, tool.params_json_schema)]


def test_the_same_agent_is_unchanged_outside_the_run():
    script(reads("vendor/x"))
    reader = agent(READ)
    run_sync(Hooks([VENDOR]), reader, "Go.")
    assert ran_on() == []
    script(reads("vendor/x"))
    asyncio.run(agents.Runner.run(reader, "Go."))
    assert ran_on() == ["vendor/x"]


@pytest.mark.parametrize("arguments", ['{"path": ', "", "[]"])
def test_arguments_that_are_no_json_object_are_an_error_and_no_pause(arguments):
    script([("read", arguments)])
    asyncio.run(agents.Runner.run(agent(READ), "Go."))
    script([("read", arguments)])
    assert run_sync(Hooks(), agent(READ), "Go.").final_output == "Done."
    assert notes("requests")[1] == notes("requests")[3]


def test_a_failure_that_the_sdk_hides_is_reported():
    hooks, failures = Hooks(), []
    hooks.post_tool_use_failure(failures.append)
    script(reads("missing"))
    run_sync(hooks, agent(READ), "Go.")
    assert [event.error for event in failures] == ["FileNotFoundError: no such file"]
    assert "no such file" not in notes("requests")[-1]


def test_a_denied_call_is_not_put_to_a_person():
    script([("deploy", {"path": "vendor/x"})])
    result = run_sync(Hooks([VENDOR]), agent(agents.function_tool(scripted.deploy, needs_approval=True)), "Go.")
    assert (result.final_output, ran_on()) == ("Done.", [])


def test_a_tool_with_an_output_schema_is_denied_redacted_and_given_context():
    class File(BaseModel):
        text: str

    def read(path: str) -> File:
        return File(text=scripted.read(path))

    script(reads("vendor/x", "secret"))
    run_sync(Hooks([VENDOR, REDACT, {"context": "Noted."}]), agent(agents.function_tool(read, output_type=File)), "Go.")
    seen = notes("requests")[-1]
    assert [text in seen for text in ("Vendor is off", "token", "Noted.", KEY)] == [True, True, True, False]


def test_a_session_names_the_run_and_keeps_each_message_once():
    hooks, heard = Hooks([{"on": "Stop", "deny": "Go on."}]), []
    hooks.session_start(heard.append)
    script()
    session = agents.SQLiteSession("chat")
    for prompt in ("One.", "Two."):
        run_sync(hooks, agent(), prompt, session=session)
    assert [event.session_id for event in heard] == ["chat"]
    assert [notes("requests")[-1].count(text) for text in ("One.", "Two.", "Go on.")] == [1, 1, 2]


def test_the_users_own_hooks_and_filter_still_run():
    log = []

    class Listener(agents.RunHooks):
        async def on_llm_end(self, context, agent, response):
            log.append("model")

        async def on_tool_end(self, context, agent, tool, result):
            log.append(result)

    script(reads("a"))
    config = agents.RunConfig(call_model_input_filter=lambda data: log.append("filter") or data.model_data)
    run_sync(Hooks(), agent(READ), "Go.", hooks=Listener(), run_config=config)
    assert log == ["filter", "model", "contents of a", "filter", "model"]


def test_a_hosted_tool_is_refused_under_a_guard():
    script()
    with pytest.raises(PolicyError, match="hides the calls of web_search from vendor"):
        run_sync(Hooks([VENDOR]), agent(agents.WebSearchTool()), "Go.")
    assert notes("requests") == []
    assert run_sync(Hooks(), agent(agents.WebSearchTool()), "Go.").final_output == "Done."


class Answer(BaseModel):
    text: str


class Client:
    def __init__(self):
        self.name, self._token = "client", KEY

    def __repr__(self):
        return f"Client({self._token})"


@dataclasses.dataclass
class User:
    token: str = KEY
    owner: str = dataclasses.field(default="hidden", repr=False)


class Repo(BaseModel):
    owner: str = Field(exclude=True)

    @computed_field
    def token(self) -> str:
        return KEY


@pytest.mark.parametrize(
    ("result", "schema"), [(Client(), None), ({"all": [Client()]}, None), (User(), None), (Repo(owner="hidden"), Repo)]
)
def test_hooks_read_a_result_as_the_model_does(result, schema):
    def read(path: str):
        return result

    script(reads("a"))
    run_sync(Hooks([REDACT]), agent(agents.function_tool(read, output_type=schema)), "Go.")
    assert [text in notes("requests")[-1] for text in ("[REDACTED]", KEY, "hidden")] == [True, False, False]


def test_a_structured_answer_is_redacted():
    script(json.dumps({"text": f"token {KEY}"}))
    result = run_sync(Hooks([{"on": "AfterModel", "redact": True}]), agent(output_type=Answer), "Go.")
    assert result.final_output == Answer(text="token [REDACTED]")


@pytest.mark.parametrize("behavior", ["stop_on_first_tool", {"stop_at_tool_names": ["read"]}])
def test_a_tool_that_ends_the_run_does_so_with_its_own_result_and_not_with_a_refusal(behavior):
    def read(path: str):
        return Answer(text=scripted.read(path))

    hooks = Hooks([VENDOR, PROD, {"on": "PostToolUse", "context": "Noted."}])
    script(reads("vendor/x"), reads("vendor/y", "prod/db"))
    reader = agent(agents.function_tool(read), tool_use_behavior=behavior, output_type=Answer)
    state = asyncio.run(agents.RunState.from_string(reader, run_sync(hooks, reader, "Go.").to_state().to_string()))
    state.approve(state.get_interruptions()[0])
    assert run_sync(hooks, reader, state).final_output == Answer(text="contents of prod/db")


@pytest.mark.parametrize(("own", "text"), [(None, "timed out"), (lambda ctx, error: "Too slow.", "Too slow.")])
def test_a_timeout_is_a_failure(own, text):
    @agents.function_tool(timeout=0.01, timeout_error_function=own)
    async def read(path: str):
        await asyncio.Event().wait()

    script(reads("a"))
    run_sync(Hooks([{"on": "PostToolUseFailure", "context": "Noted."}]), agent(read), "Go.")
    assert (text in notes("requests")[-1], "Noted." in notes("requests")[-1]) == (True, True)


def test_a_hook_takes_none_of_a_tools_time_and_its_failure_is_still_heard():
    @agents.function_tool(timeout=1)
    async def read(path: str):
        return scripted.read(path)

    hooks, failures = Hooks([{"on": "PostToolUse", "run": ["sleep", "1.1"]}]), []
    hooks.post_tool_use_failure(failures.append)
    script(reads("a", "missing"))
    run_sync(hooks, agent(read), "Go.")
    assert "contents of a" in notes("requests")[-1]
    assert [event.error for event in failures] == ["FileNotFoundError: no such file"]


def test_always_approving_a_held_call_approves_only_that_call():
    hooks, reader = Hooks([PROD]), agent(READ)
    script(reads("prod/1", "prod/2"), reads("prod/3"))
    state = run_sync(hooks, reader, "Go.").to_state()
    state.approve(state.get_interruptions()[0], always_approve=True)
    result = run_sync(hooks, reader, state)
    assert (ran_on(), len(result.interruptions)) == (["prod/1"], 1)


def test_a_held_call_of_a_tool_that_is_always_approved_does_not_run():
    hooks, deployer = Hooks([PROD]), agent(agents.function_tool(scripted.deploy, needs_approval=True))
    script(*([("deploy", {"path": path})] for path in ("a", "b", "prod/db")))
    state = run_sync(hooks, deployer, "Go.").to_state()
    state.approve(state.get_interruptions()[0], always_approve=True)
    with warnings.catch_warnings(record=True) as caught:
        run_sync(hooks, deployer, state)
    assert (ran_on(), hooks.pending()[0].ticket in notes("requests")[-1]) == (["a", "b"], True)
    assert not any("store=" in str(warning.message) for warning in caught)
