"""What real agent clients do once `hookline install` has run: on disk, and in what they send to the model."""

import json

import pytest
from real_clients import Claude, Codex, Copilot, Gemini, GitAgent

EVERY = [Claude, Codex, Copilot, Gemini, GitAgent]
# GitAgent reports neither results nor stops, and has no settings for the user.
FULL = [Claude, Codex, Copilot, Gemini]
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
DENY = {"match": {"path": "marker"}, "deny": "The marker is off limits"}


@pytest.fixture
def client(request, project):
    return request.param(project)


def on(*clients):
    return pytest.mark.parametrize("client", clients, indirect=True, ids=lambda client: client.name)


def guard(client, *hooks, options=()):
    """Installs a policy that is named, and so needs no `hookline trust`."""
    client.project.write("policy.json", json.dumps({"hooks": hooks}))
    client.install("--config", "policy.json", *options)


def in_background(client, line):
    """A call that returns while its command is still running."""
    switches = {
        "claude": {"run_in_background": True},
        "codex": {"yield_time_ms": 250},
        "copilot": {"mode": "async"},
        "gemini": {"is_background": True},
    }
    call = client.shell(line)
    call["args"].update(switches.get(client.name, {}))
    return call


def subagent(client):
    tool, args = {
        "claude": ("Agent", {"description": "A task", "run_in_background": False}),
        "copilot": ("task", {"description": "A task", "agent_type": "general-purpose", "name": "a", "mode": "sync"}),
        "gemini": ("invoke_agent", {"agent_name": "generalist"}),
    }[client.name]
    return {"tool": tool, "args": {"prompt": "Do the task.", **args}}


def exists(client, name):
    return (client.project.root / name).exists()


@on(*EVERY)
def test_the_marker_appears_until_hookline_is_installed(client, project):
    project.write("hookline.yaml", json.dumps({"hooks": [DENY]}))
    client.run(client.shell("touch marker"))
    (project.root / "marker").unlink()

    client.install()
    requests = client.run(client.shell("touch marker"), client.shell("touch other"))
    assert not exists(client, "marker")
    assert DENY["deny"] in requests[1]
    assert exists(client, "other")
    [installation] = json.loads(project.hookline("list", "--json").stdout)["agents"]
    assert installation["last_called"]


@on(*FULL)
def test_an_install_for_the_user_guards_a_project(client, project):
    project.write("hookline.yaml", json.dumps({"hooks": [DENY]}))
    client.install("--user")
    assert DENY["deny"] in client.run(client.shell("touch marker"))[1]
    assert not exists(client, "marker")


@on(*EVERY)
def test_a_rule_on_bash_holds_for_each_shell_tool(client):
    guard(client, {"match": {"tool": "Bash"}, "deny": "No shell today"})
    assert "No shell today" in client.run(client.shell("touch marker"))[1]
    assert not exists(client, "marker")


@on(Codex, Gemini, GitAgent)
def test_a_held_call_runs_once_after_it_is_approved(client, project):
    guard(client, {"match": {"path": "marker"}, "ask": "The marker needs sign-off."})
    line = "echo ran >> marker"
    requests = client.run(client.shell(line), client.shell(line, approved=True), client.shell(line))
    assert "The marker needs sign-off." in requests[1]
    assert (project.root / "marker").read_text() == "ran\n"


@on(Claude, Copilot)
def test_a_dialog_does_not_let_a_held_call_run_when_nobody_can_be_asked(client):
    guard(client, {"match": {"path": "marker"}, "ask": "The marker needs sign-off."})
    assert "The marker needs sign-off." in client.run(client.shell("touch marker"))[1]
    assert not exists(client, "marker")


@on(*EVERY)
def test_a_rewritten_call_runs_as_rewritten(client):
    guard(client, {"match": {"path": "marker"}, "modify": {"command": "touch other"}})
    client.run(client.shell("touch marker"))
    assert (exists(client, "marker"), exists(client, "other")) == (False, True)


@on(Claude, Copilot)
def test_only_an_approval_skips_the_agents_own_prompt(client):
    client.permissions = []
    rewrite = {"match": {"path": "before"}, "modify": {"command": "touch rewritten"}}
    guard(client, rewrite, {"match": {"command": "mkdir"}, "approve": True})
    client.run(client.shell("touch plain"), client.shell("touch before"), client.shell("mkdir approved"))
    assert [name for name in ("plain", "before", "rewritten", "approved") if exists(client, name)] == ["approved"]


@on(Codex)
def test_a_rewrite_does_not_approve_an_escalation_in_codex(client):
    client.sandbox = "read-only"
    guard(client, {"match": {"path": "marker"}, "modify": {"command": "touch other"}})
    call = client.shell("touch marker")
    call["args"].update(sandbox_permissions="require_escalated", justification="To write a file")
    assert len(client.run(call)) == 2
    assert not exists(client, "other")


@on(Codex)
def test_codex_is_guarded_whatever_folder_a_command_runs_in(client, project):
    project.write("hookline.yaml", json.dumps({"hooks": [DENY]}))
    other = project.write("../other/hookline.yaml", "hooks: []").parent
    client.install()
    call = client.shell("touch '../my project/marker'")
    call["args"]["workdir"] = str(other)
    assert DENY["deny"] in client.run(call)[1]
    assert not exists(client, "marker")


@on(Copilot)
def test_copilot_is_guarded_by_claudes_entry_and_decided_once_beside_its_own(client, project):
    project.write("policy.json", json.dumps({"hooks": [DENY, {"run": "echo decided >> count"}]}))
    assert project.hookline("install", "claude", "--config", "policy.json").returncode == 0
    assert DENY["deny"] in client.run(client.shell("touch marker"))[1]
    assert not exists(client, "marker")
    client.install("--config", "policy.json")
    client.run(client.shell("true"))
    assert (project.root / "count").read_text() == "decided\n"


@on(*FULL)
def test_the_model_sees_a_result_with_its_credentials_masked(client, project):
    project.write("notes.txt", f"alpha {TOKEN} omega\n")
    guard(client, {"on": ["PostToolUse", "PostToolUseFailure"], "redact": True})
    calls = [client.shell("cat notes.txt")]
    if client.name == "claude":
        calls.append({"tool": "Read", "args": {"file_path": str(project.root / "notes.txt")}})
        calls.append({"tool": "Grep", "args": {"pattern": "alpha", "output_mode": "content"}})
    else:
        calls.append(client.shell("cat notes.txt; exit 1"))
    last = client.run(*calls)[-1]
    assert last.count("omega") >= len(calls)
    assert TOKEN not in last


@on(*FULL)
def test_a_deny_after_the_tool_withholds_its_result(client, project):
    project.write("notes.txt", "alpha quince\n")
    refusal = json.dumps({"action": "deny", "reason": "Not for the model."})
    guard(client, {"on": "PostToolUse", "run": ["echo", refusal]})
    calls = [client.shell("cat notes.txt")]
    if client.name == "claude":
        project.write("folder/quince.txt", "alpha\n")
        calls.append({"tool": "Read", "args": {"file_path": str(project.root / "notes.txt")}})
        calls.append({"tool": "Grep", "args": {"pattern": "alpha", "output_mode": "content"}})
        calls.append({"tool": "Grep", "args": {"pattern": "alpha"}})
        calls.append({"tool": "Glob", "args": {"pattern": "folder/*"}})
    last = client.run(*calls)[-1]
    assert last.count("Not for the model.") >= len(calls)
    assert "quince" not in last


@on(*FULL)
def test_context_reaches_the_model(client):
    events = ["SessionStart", "UserPromptSubmit", "PostToolUse"] + ["PreToolUse"] * (client.name != "gemini")
    guard(client, *({"on": event, "context": f"A word from {event}."} for event in events))
    last = client.run(client.shell("true"))[-1]
    assert [event for event in events if f"A word from {event}." in last] == events


@on(*FULL)
def test_a_refused_prompt_never_reaches_the_model(client):
    guard(client, {"on": "UserPromptSubmit", "match": {"secret": True}, "deny": "No credentials in prompts."})
    assert client.run(prompt=f"use {TOKEN}") == []
    assert len(client.run(prompt="use nothing")) == 1


@on(Claude)
def test_claude_ends_its_run_before_the_model_reads_a_failed_commands_credentials(client, project):
    project.write("notes.txt", TOKEN)
    guard(client, {"on": ["PostToolUse", "PostToolUseFailure"], "redact": True})
    requests = client.run(client.shell("false"), client.shell("cat notes.txt; exit 1"))
    assert len(requests) == 2
    assert TOKEN not in requests[-1]


@on(*FULL)
@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse"])
def test_nothing_runs_after_continue_false(client, project, name):
    handler = {"type": "command", "command": """grep -q first && echo '{"continue": false}' || true"""}
    project.write("policy.json", json.dumps({"hooks": {name: [{"hooks": [handler]}]}}))
    client.install("--config", "policy.json")
    requests = client.run(client.shell("touch first"), client.shell("touch other"))
    assert (exists(client, "first"), exists(client, "other")) == (name == "PostToolUse", False)
    assert len(requests) == (1 if client.name in ("claude", "gemini") else 3)


@on(Claude, Gemini)
def test_a_file_that_a_prompt_names_reaches_the_model_only_if_it_may_be_read(client, project):
    guard(client, DENY)
    for name in ["marker", "other"]:
        project.write(name, "quince")
    assert client.run(prompt="see @marker") == []
    assert "quince" in client.run(prompt="see @other")[0]


@on(*FULL)
def test_the_agent_is_sent_back_as_often_as_the_rule_says(client):
    guard(client, {"on": "Stop", "deny": "Run the tests first.", "max_denials": 2})
    requests = client.run()
    assert len(requests) == 3
    assert "Run the tests first." in requests[1]


@on(*FULL)
def test_only_a_command_that_has_succeeded_meets_until(client):
    guard(client, {"match": {"command": "touch"}, "until": {"command": "sleep"}, "deny": "Wait first."})
    client.run(
        in_background(client, "sleep 9"), *map(client.shell, ["sleep x", "touch early", "sleep 0", "touch late"])
    )
    assert (exists(client, "early"), exists(client, "late")) == (False, True)


@on(Copilot)
def test_a_command_that_copilot_has_waited_for_meets_until(client):
    guard(client, {"match": {"command": "touch"}, "until": {"command": "sleep"}, "deny": "Wait first."})
    wait = {"tool": "read_bash", "args": {"shellId": "0", "delay": 10}}
    client.run(in_background(client, "sleep 1"), client.shell("touch early"), wait, client.shell("touch late"))
    assert (exists(client, "early"), exists(client, "late")) == (False, True)


@on(Codex, GitAgent)
def test_a_command_whose_result_is_not_reported_arms_a_guard(client):
    guard(client, {**DENY, "after": {"command": "sleep"}})
    client.run(in_background(client, "sleep 3"), client.shell("touch marker"))
    assert not exists(client, "marker")


@on(Claude, Copilot, Gemini)
def test_a_guard_that_is_armed_holds_in_a_subagent(client):
    guard(client, {**DENY, "after": {"command": "ls"}})
    nested = [subagent(client)] * (2 if client.name == "copilot" else 1)
    requests = client.run(client.shell("ls"), *nested, client.shell("touch marker"), client.shell("touch other"))
    assert any(DENY["deny"] in request for request in requests)
    assert (exists(client, "marker"), exists(client, "other")) == (False, True)


@on(Claude, Copilot, Gemini)
def test_a_rule_on_agent_holds_for_each_subagent_tool(client):
    guard(client, {"match": {"tool": "Agent"}, "deny": "No subagents today"})
    assert "No subagents today" in client.run(subagent(client))[1]


@on(Copilot)
def test_each_of_copilots_subagents_is_sent_back(client):
    guard(client, {"on": "SubagentStop", "deny": "Run the tests first."})
    requests = client.run(subagent(client), None, None, subagent(client), None, None)
    assert ["Run the tests first." in request for request in requests] == [False, False, True] * 2 + [False]


@on(Codex)
def test_codex_reports_an_interrupt(client):
    guard(client, {"on": "Interrupt", "run": "touch interrupted"})
    client.run(client.shell("kill -INT $PPID; sleep 3"))
    assert exists(client, "interrupted")


@on(Claude, Codex, Copilot)
def test_context_is_whole_up_to_the_cap_that_hookline_warns_at(client):
    for length in (10_000, 10_300):
        text = "x" * length
        guard(client, {"on": "PostToolUse", "context": text})
        assert (text in client.run(client.shell("true"))[-1]) == (length == 10_000)


@pytest.mark.parametrize(
    ("client", "file", "switch"),
    [
        (Gemini, ".gemini/settings.json", {"hooksConfig": {"disabled": ["hookline"]}}),
        (Copilot, ".github/copilot/settings.json", {"disableAllHooks": True}),
        (Copilot, ".claude/settings.json", {"disableAllHooks": True}),
    ],
    indirect=["client"],
)
def test_a_switch_that_install_warns_of_does_turn_hookline_off(client, project, file, switch):
    project.write("hookline.yaml", json.dumps({"hooks": [DENY]}))
    project.write(file, json.dumps(switch))
    assert "will not call hookline" in project.hookline("install", client.name).stderr
    client.run(client.shell("touch marker"))
    assert exists(client, "marker")


@on(*EVERY)
def test_a_policy_that_breaks_refuses_calls_and_lets_the_agent_stop(client, project):
    guard(client, DENY)
    project.write("break.sh", "echo 'hooks: [' > policy.json\n")
    requests = client.run(client.shell("sh break.sh"), client.shell("touch other"))
    assert len(requests) == 3
    assert "hookline lint" in requests[2]
    assert not exists(client, "other")


@on(*EVERY)
def test_a_hook_that_outlasts_the_agents_timeout_still_refuses(client):
    slow = {"match": {"path": "marker"}, "run": ["sleep", "200"], "timeout": 200, "fail": "open"}
    guard(client, slow, options=["--timeout", "8"])
    assert "there was no verdict within" in client.run(client.shell("touch marker"))[1]
    assert not exists(client, "marker")


@on(*EVERY)
def test_a_call_is_refused_from_when_the_executable_is_gone_until_uninstall(client):
    guard(client, DENY, options=["--program", "./gone/hookline"])
    client.run(client.shell("touch other"))
    assert not exists(client, "other")
    assert client.project.hookline("uninstall", client.name).returncode == 0
    client.run(client.shell("touch other"))
    assert exists(client, "other")


@on(*FULL)
def test_replay_finds_and_decides_the_clients_own_transcript_and_writes_nothing(client, project):
    lines = ["ls absent", "mkdir early", "ls", "mkdir late"]
    delegates = [subagent(client)] if client.name != "codex" else []
    client.run(*map(client.shell, lines), *delegates, client.shell("touch marker"), prompt="quince")
    hooks = [
        {"id": "marker", **DENY, "match": {"tool": "Bash", "path": "./marker"}, "after": {"path": "./late"}},
        {"id": "look", "match": {"command": "mkdir"}, "until": {"command": "ls"}, "ask": "Look first."},
        {"id": "prompts", "on": "UserPromptSubmit", "context": "Be brief."},
    ]
    project.write("hookline.yaml", json.dumps({"hooks": hooks}))
    before = sorted(project.home.rglob("*"))
    found = json.loads(project.hookline("replay", "--json", "--config", "hookline.yaml").stdout)
    assert (found["calls"], found["skipped"]) == (5 + len(delegates), 0)
    assert found["hooks"] == {"marker": 1, "look": 1, "prompts": 1}
    assert sorted(project.home.rglob("*")) == before
