import asyncio
import json

import pytest
import scripted
from on_pydantic_ai import model
from pydantic import BaseModel, Field, computed_field
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    ExternalToolset,
    ModelRetry,
    PromptedOutput,
    TextOutput,
    Tool,
    ToolDefinition,
    ToolOutput,
)
from pydantic_ai.capabilities import HandleDeferredToolCalls, NativeTool
from pydantic_ai.messages import BinaryContent, ModelRequest, ToolReturn, UserPromptPart
from pydantic_ai.native_tools import WebSearchTool
from scripted import CHILD, KEY, PROD, REDACT, VENDOR, notes, ran_on, reads, script

from hookline import Denied, Hooks, PolicyError
from hookline.pydantic_ai import capability


def agent(hooks, *tools, more=()):
    return Agent(model(), tools=tools or [scripted.read], capabilities=[capability(hooks), *more])


def test_an_agent_that_cannot_pause_is_told_of_the_ticket():
    hooks = Hooks([PROD])
    script(reads("prod/db"))
    assert agent(hooks).run_sync("Go.").output == "Done."
    assert (ran_on(), hooks.pending()[0].ticket in notes("requests")[-1]) == ([], True)


def test_an_inline_handler_answers_the_ticket():
    script(reads("prod/db"))
    handler = HandleDeferredToolCalls(lambda ctx, requests: requests.build_results(approve_all=True))
    assert agent(Hooks([PROD]), more=[handler]).run_sync("Go.").output == "Done."
    assert ran_on() == ["prod/db"]


def test_a_denied_call_is_not_put_to_a_person():
    script([("deploy", {"path": "vendor/x"})])
    assert agent(Hooks([VENDOR]), Tool(scripted.deploy, requires_approval=True)).run_sync("Go.").output == "Done."
    assert "Vendor is off limits." in notes("requests")[-1]


def test_a_prompt_in_the_history_is_checked():
    hooks = Hooks([{"on": "UserPromptSubmit", "match": {"secret": True}, "deny": "No keys."}])
    with pytest.raises(Denied, match="No keys"):
        agent(hooks).run_sync(message_history=[ModelRequest([UserPromptPart(["Use", KEY])])])


def test_all_of_a_tool_return_is_redacted_and_its_files_are_kept():
    image = BinaryContent(b"\x89PNG\xff", media_type="image/png")

    def read(path: str):
        return ToolReturn(f"one {KEY}", content=[f"two {KEY}", image], metadata="mine")

    script(reads("a"))
    returned = agent(Hooks([REDACT]), read).run_sync("Go.").all_messages()[2].parts
    assert KEY not in notes("requests")[-1]
    assert (returned[0].metadata, image in returned[1].content) == ("mine", True)


def test_a_send_back_that_run_stream_cannot_make_is_raised():
    async def main():
        async with agent(Hooks([{"on": "Stop", "deny": "Go on."}])).run_stream("Go.") as stream:
            await stream.get_output()

    script()
    with pytest.raises(Denied, match="Go on"):
        asyncio.run(main())


def test_a_subagent_with_the_same_policy_is_checked_once():
    hooks, calls = Hooks(), []
    hooks.pre_tool_use(calls.append, tool="read")

    async def delegate() -> str:
        return (await agent(hooks).run(CHILD)).output

    script([("delegate", {})], child=[reads("a")])
    agent(hooks, delegate).run_sync("Go.")
    assert len(calls) == 1


def test_a_native_tool_is_refused_under_a_guard():
    with pytest.raises(PolicyError, match="hides the calls of web_search from vendor"):
        agent(Hooks([VENDOR]), more=[NativeTool(WebSearchTool())]).run_sync("Go.")


def test_an_external_call_is_handed_out_only_as_it_was_allowed():
    hooks = Hooks([VENDOR, {"match": {"path": "old"}, "modify": {"path": "new"}}])
    script(reads("vendor/x", "old", "a"))
    external = ExternalToolset([ToolDefinition(name="read")])
    result = agent(hooks, scripted.deploy).run_sync("Go.", toolsets=[external], output_type=[str, DeferredToolRequests])
    assert [call.args for call in result.output.calls] == [{"path": "a"}]


OUTPUT_FUNCTIONS = {
    "tool": (ToolOutput(scripted.read, name="read"), lambda args: [("read", args)]),
    "text": (PromptedOutput(scripted.read), lambda args: f"```json\n{json.dumps(args)}\n```"),
    "union": (
        PromptedOutput([scripted.read, scripted.deploy]),
        lambda args: json.dumps({"result": {"kind": "read", "data": args}}),
    ),
}


@pytest.mark.parametrize("form", OUTPUT_FUNCTIONS)
def test_an_output_function_is_a_tool_call(form):
    output_type, turn = OUTPUT_FUNCTIONS[form]
    hooks = Hooks([VENDOR, REDACT, {"match": {"tool": "read", "args": {"path": "old"}}, "modify": {"path": "secret"}}])
    script(turn({"path": "vendor/x"}), turn({"path": "old"}))
    output = agent(hooks, scripted.deploy).run_sync("Go.", output_type=output_type).output
    assert (output, ran_on()) == ("token [REDACTED]", ["secret"])
    assert "Vendor is off limits." in notes("requests")[-1]


def test_an_output_functions_error_is_redacted():
    def finish(path: str) -> str:
        raise ModelRetry(f"token {KEY}")

    script([("final_result", {"path": "a"})])
    agent(Hooks([{"on": "PostToolUseFailure", "redact": True}])).run_sync("Go.", output_type=[finish, str])
    assert "token [REDACTED]" in notes("requests")[-1]


@pytest.mark.parametrize(("path", "ran"), [("a", ["a"]), ("vendor/x", [])])
def test_a_streamed_output_function_runs_only_once_it_is_allowed(path, ran):
    async def main():
        async with agent(Hooks([VENDOR]), scripted.deploy).run_stream("Go.", output_type=scripted.read) as stream:
            return [output async for output in stream.stream_output(debounce_by=None)]

    script([("final_result", {"path": path})])
    if ran:
        assert asyncio.run(main()) == ["contents of a"]
    else:
        with pytest.raises(Exception, match="validation failed"):
            asyncio.run(main())
    assert ran_on() == ran


@pytest.mark.parametrize("is_text", [False, True])
def test_an_agent_that_an_output_function_runs_is_covered(is_text):
    async def hand_off(task: str) -> str:
        return (await Agent(model(), tools=[scripted.read]).run(CHILD)).output

    script("Read." if is_text else [("final_result", {"task": "Read."})], child=[reads("vendor/x", "a")])
    agent(Hooks([VENDOR])).run_sync("Go.", output_type=TextOutput(hand_off) if is_text else hand_off)
    assert ran_on() == ["a"]


def test_hooks_read_a_result_as_the_model_does():
    class Repo(BaseModel):
        owner: str = Field(exclude=True)

        @computed_field
        def token(self) -> str:
            return KEY

    def read(path: str):
        return {"repos": [Repo(owner="hidden")]}

    script(reads("a"))
    returned = agent(Hooks([REDACT]), read).run_sync("Go.").all_messages()[2].parts[0]
    assert returned.model_response_str() == '{"repos":[{"token":"[REDACTED]"}]}'


def test_a_structured_answer_is_redacted():
    script([("final_result", {"response": [f"token {KEY}"]})])
    result = agent(Hooks([{"on": "AfterModel", "redact": True}])).run_sync("Go.", output_type=list[str])
    assert (result.output, KEY in result.all_messages_json().decode()) == (["token [REDACTED]"], False)
