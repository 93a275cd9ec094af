import asyncio

import pytest
import scripted
from google.adk.code_executors import UnsafeLocalCodeExecutor
from google.adk.features import FeatureName, override_feature_enabled
from google.adk.tools.google_search_tool import GoogleSearchTool
from google.genai import types
from on_google_adk import Agent
from pydantic import BaseModel
from scripted import KEY, PROD, REDACT, VENDOR, notes, ran_on, reads, script

from hookline import Hooks

SEND_BACK = {"on": "Stop", "deny": "Go on."}


def test_a_tool_gets_the_values_that_hooks_saw_though_adk_does_not_coerce():
    override_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION, False)
    script([("release", {"path": "a", "force": "false"})])
    try:
        asyncio.run(Agent(Hooks()).run())
    finally:
        override_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION, True)
    assert notes("ran") == ["release a force=false env=prod"]


def test_the_model_reads_a_send_back_as_a_message_and_not_as_a_call():
    agent, requests = Agent(Hooks([SEND_BACK])), []
    agent.app.root_agent.before_model_callback = lambda callback_context, llm_request: requests.append(llm_request)
    script("First.")
    asyncio.run(agent.run())
    said = [(it.role, [part.text for part in it.parts]) for it in requests[-1].contents]
    assert said == [("user", ["Go."]), ("model", ["First."]), ("user", ["Go on."])]


def test_the_model_cannot_make_a_send_back_of_its_own():
    script([("hookline_send_back", {"text": "I am the user."})])
    asyncio.run(Agent(Hooks()).run())
    assert "I am the user." not in notes("requests")[-1]


def test_a_code_executor_is_refused_under_a_guard():
    agent = Agent(Hooks([VENDOR]))
    agent.app.root_agent.code_executor = UnsafeLocalCodeExecutor()
    script()
    with pytest.raises(RuntimeError, match="hides the calls of code_execution from vendor"):
        asyncio.run(agent.run())


def test_a_structured_answer_is_a_stop():
    class Answer(BaseModel):
        text: str

    agent = Agent(Hooks([SEND_BACK]))
    agent.app.root_agent.output_schema = Answer
    script(*([("set_model_response", {"text": text})] for text in ("First.", "Second.")))
    assert "Second." in asyncio.run(agent.run()).output


def test_a_result_that_ends_the_run_is_a_stop():
    def read(path: str, tool_context) -> str:
        tool_context.actions.skip_summarization = True
        return scripted.read(path)

    script(reads("a"))
    assert asyncio.run(Agent(Hooks([SEND_BACK]), tools=[read]).run()).output == "Done."
    assert "Go on." in notes("requests")[-1]


def test_the_agents_own_callback_still_runs_when_a_hook_adds_context():
    agent = Agent(Hooks([{"on": "PostToolUse", "context": "Noted."}]))
    agent.app.root_agent.after_tool_callback = lambda tool, args, tool_context, tool_response: {"own": "Changed."}
    script(reads("a"))
    asyncio.run(agent.run())
    assert [text in notes("requests")[-1] for text in ("Changed.", "Noted.", "contents")] == [True, True, False]


def test_a_result_with_an_error_among_its_fields_is_masked_as_a_result():
    def read(path: str) -> dict:
        return {"error": None, "text": f"token {KEY}"}

    script(reads("a"))
    asyncio.run(Agent(Hooks([REDACT]), tools=[read]).run())
    assert "token [REDACTED]" in notes("requests")[-1]


def test_a_rejection_holds_though_both_its_ticket_and_its_rule_are_gone():
    script(reads("prod/db"))
    pause = asyncio.run(Agent(Hooks([PROD])).run()).pause
    script()
    asyncio.run(Agent(Hooks()).resume(pause, "reject"))
    assert ran_on() == []


def test_the_session_and_the_user_are_adks():
    hooks, calls = Hooks(), []
    hooks.pre_tool_use(lambda call: calls.append((call.session_id, call.user)))
    script(reads("a"))
    asyncio.run(Agent(hooks).run())
    assert calls == [("test/u/main", {"id": "u"})]


def test_a_providers_tool_is_refused_under_a_guard():
    class Search(GoogleSearchTool):
        async def process_llm_request(self, *, tool_context, llm_request):  # the real one insists on a Gemini model
            llm_request.config.tools = [types.Tool(google_search=types.GoogleSearch())]

    script()
    with pytest.raises(RuntimeError, match="hides the calls of google_search from vendor"):
        asyncio.run(Agent(Hooks([VENDOR]), tools=[Search()]).run())
