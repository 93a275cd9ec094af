import asyncio
from pathlib import Path

import pytest
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    PermissionResultAllow,
    PermissionResultDeny,
)
from on_claude import Agent
from scripted import KEY, PROD, VENDOR, notes, ran_on, reads, script

from hookline import Hooks, deny
from hookline.claude import attach


def bash(*commands):
    return [("Bash", {"command": command}) for command in commands]


def test_an_error_that_cannot_be_masked_is_not_read_on_the_next_turn(project):
    project.write("token", KEY)
    script(bash("cat token; exit 1"))

    async def chat():
        async with ClaudeSDKClient(Agent(Hooks([{"on": "PostToolUseFailure", "redact": True}])).options) as client:
            for prompt in ("Go.", "And?"):
                await client.query(prompt)
                *_, last = [message async for message in client.receive_response()]
        return last.result

    assert "Start a new session" in asyncio.run(chat())
    assert KEY not in str(notes("requests"))


@pytest.mark.parametrize("mention", ["@vendor/a", '@"vendor/a"', "@vendor/a#L1", "@vendor/a?"])
def test_a_file_that_a_prompt_mentions_is_checked_as_a_read(project, mention):
    project.write("vendor/a", KEY)
    script()
    assert "off limits" in asyncio.run(Agent(Hooks([VENDOR])).run(f"Explain {mention}")).output
    assert KEY not in str(notes("requests"))


def test_no_held_call_of_several_runs():
    script(bash("touch one prod/a", "touch two prod/b"))
    assert asyncio.run(Agent(Hooks([PROD])).run()).pause is not None
    assert not Path("one").exists()
    assert not Path("two").exists()


def test_ask_goes_to_the_hosts_own_prompt_if_it_has_one():
    async def can_use_tool(name, args, context):
        if args["path"] == "prod/no":
            return PermissionResultDeny(message="No.")
        return PermissionResultAllow(updated_input={"path": edits.get(args["path"], args["path"])})

    hooks, edits = Hooks([PROD, VENDOR]), {"prod/a": "prod/copy", "prod/b": "vendor/x"}
    script(reads("prod/yes", "prod/no", "prod/a", "prod/b"))
    assert asyncio.run(Agent(hooks, can_use_tool=can_use_tool).run()).output == "Done."
    assert (ran_on(), hooks.pending()) == (["prod/yes", "prod/copy"], [])


def test_only_an_approve_rule_skips_the_hosts_own_prompt():
    script([("deploy", {"path": "staging"}), ("deploy", {"path": "site"})])
    asyncio.run(Agent(Hooks([{"match": {"args": {"path": "staging"}}, "approve": True}])).run())
    assert ran_on() == ["staging"]


def test_the_users_own_hooks_are_kept():
    own = HookMatcher("Bash")
    options = ClaudeAgentOptions(hooks={"PreToolUse": [own]})
    assert (attach(Hooks(), options).hooks["PreToolUse"][0], options.hooks) == (own, {"PreToolUse": [own]})


def test_a_subagents_error_that_needs_redacting_is_read_by_no_model(project):
    project.write("token", KEY)
    script([("delegate", {})], child=[bash("cat token; exit 1")])
    asyncio.run(Agent(Hooks([{"on": "PostToolUseFailure", "redact": True}])).run())
    assert len(notes("requests")) >= 2
    assert KEY not in str(notes("requests"))


def test_a_permission_hook_is_heard_before_the_hosts_own_prompt():
    async def can_use_tool(name, args, context):
        return PermissionResultAllow()

    async def slow_refusal(event):
        await asyncio.sleep(0.2)
        return deny("Not that one.")

    hooks = Hooks()
    hooks.permission_request(slow_refusal, path="site")
    script([("deploy", {"path": "site"}), ("deploy", {"path": "staging"})])
    asyncio.run(Agent(hooks, can_use_tool=can_use_tool).run())
    assert (ran_on(), "Not that one." in notes("requests")[-1]) == (["staging"], True)
