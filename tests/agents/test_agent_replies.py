"""`hookline hook`: each verdict, in each agent's dialect."""

import json
import os
import pwd
import re
from pathlib import Path

import pytest
from agent_dialects import AGENTS, TOKEN, Effect, effect, event, reply, send_back, shell_call, stop, write_policy

VENDOR = {"match": {"path": "vendor/"}, "deny": "vendor/ is off limits."}
PUSH = {"match": {"command": "git push"}, "ask": "A push needs sign-off."}
TEST_FIRST = {"match": {"command": "git push"}, "until": {"command": "pytest"}, "deny": "Test first."}
every_agent = pytest.mark.parametrize("agent", AGENTS)
stopping_agents = pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent != "gitagent"])


def decide(project, agent, line, *options):
    return effect(agent, reply(project, agent, shell_call(agent, line), *options))


def named(project, *hooks):
    """The options for a policy that needs no `hookline trust`."""
    return "--config", write_policy(project, *hooks, name="policy.json")


def printing(answer, **fields):
    return {"run": ["echo", json.dumps(answer)], **fields}


@every_agent
def test_a_deny_refuses_and_no_objection_approves_nothing(project, agent):
    write_policy(project, VENDOR)
    assert decide(project, agent, "cat vendor/key") == Effect("deny", "vendor/ is off limits.")
    assert decide(project, agent, "ls") == Effect()


@every_agent
def test_a_rule_on_bash_holds_for_each_shell_tool(project, agent):
    write_policy(project, {"match": {"tool": "Bash"}, "deny": "No shell."})
    assert decide(project, agent, "ls").permission == "deny"


@pytest.mark.parametrize("agent", ["claude", "syntic", "cursor", "copilot"])
def test_an_approval_skips_the_agents_prompt(project, agent):
    options = named(project, {"match": {"command": "ls"}, "approve": True})
    assert decide(project, agent, "ls", *options) == Effect("approve")


@every_agent
def test_a_rewrite_is_no_approval(project, agent):
    options = named(project, {"modify": {"command": "npm ci"}})
    assert decide(project, agent, "npm install", *options) == Effect(args={"command": "npm ci"})


@pytest.mark.parametrize("agent", ["claude", "syntic", "copilot", "clio"])
def test_an_ask_uses_the_dialog(project, agent):
    write_policy(project, PUSH)
    assert decide(project, agent, "git push") == Effect("ask", "A push needs sign-off.")


@pytest.mark.parametrize("agent", ["codex", "gemini", "cursor", "gitagent"])
def test_without_a_dialog_a_ticket_lets_one_retry_through(project, agent):
    write_policy(project, PUSH)
    options = "--store", project.home / "state.db"
    held = decide(project, agent, "git push", *options)
    assert held.permission == "deny"
    assert decide(project, agent, "git push", *options) == held
    [line] = re.findall(r"`hookline (approve .*?)`", held.reason)
    assert project.hookline(*line.split(), "--yes").returncode == 0
    assert decide(project, agent, "git push", *options).permission in (None, "approve")
    assert decide(project, agent, "git push", *options).permission == "deny"


def test_a_defer_is_a_ticket_in_claude_which_would_ignore_it(project):
    held = decide(project, "claude", "ls", *named(project, printing({"action": "defer", "reason": "Later."})))
    assert held.permission == "deny"
    assert "hookline approve t" in held.reason


def test_a_held_rewrite_is_a_ticket_in_clio_which_would_drop_the_rewrite(project):
    held = decide(project, "clio", "git push", *named(project, PUSH, {"modify": {"command": "git push -n"}}))
    assert held.permission == "deny"
    assert "hookline approve t" in held.reason


@every_agent
def test_a_supplied_result_keeps_the_tool_from_running(project, agent):
    options = named(project, printing({"action": "synthesize", "result": "cached"}))
    answer = reply(project, agent, shell_call(agent, "ls"), *options)
    if agent == "clio":
        assert answer == {"decision": "synthesize", "result": "cached"}
    else:
        assert effect(agent, answer).permission == "deny"
        assert effect(agent, answer).reason.endswith("\ncached")


def test_cursor_asks_on_its_shell_event_and_the_ticket_ends_when_the_call_has_run(project):
    write_policy(project, PUSH)
    answer = reply(project, "cursor", event("cursor", "beforeShellExecution", command="git push"))
    assert answer["permission"] == "ask"
    ran = event("cursor", "postToolUse", tool_name="Shell", tool_input={"command": "git push", "timeout": 5})
    assert len(json.loads(project.hookline("pending", "--json").stdout)) == 1
    reply(project, "cursor", ran)
    assert json.loads(project.hookline("pending", "--json").stdout) == []


@pytest.mark.parametrize(
    ("agent", "sent"),
    [
        ("cursor", event("cursor", "beforeReadFile", file_path="vendor/key", content="")),
        ("cursor", event("cursor", "beforeMCPExecution", tool_name="fetch", tool_input='{"path": "vendor/key"}')),
        ("cursor", "\ufeff" + json.dumps(shell_call("cursor", "cat vendor/key"))),
        ("copilot", event("copilot", "", toolName="apply_patch", toolArgs="*** Begin Patch\n*** Add File: vendor/a\n")),
        ("copilot", event("claude", "PreToolUse", tool_name="Read", tool_input={"path": "vendor/key"})),
        ("gemini", event("gemini", "BeforeTool", tool_name="read_many_files", tool_input={"include": ["vendor/*"]})),
        (
            "codex",
            event(
                "codex",
                "PreToolUse",
                tool_name="apply_patch",
                tool_input={"command": "*** Begin Patch\n*** Delete File: vendor/key\n*** End Patch"},
            ),
        ),
    ],
)
def test_every_shape_of_a_call_is_read(project, agent, sent):
    write_policy(project, VENDOR)
    answer = reply(project, agent, sent)
    assert effect(agent, answer).permission == "deny"
    assert "vendor/ is off limits." in json.dumps(answer)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_permission_request_is_denied_approved_or_left_to_the_person(project, agent):
    rules = [VENDOR, PUSH, {"match": {"command": "ls"}, "approve": True}]
    options = named(project, *({"on": "PermissionRequest", **rule} for rule in rules))

    def decision(line):
        sent = {**shell_call(agent, line), "hook_event_name": "PermissionRequest"}
        return reply(project, agent, sent, *options).get("hookSpecificOutput", {}).get("decision")

    assert decision("cat vendor/a") == {"behavior": "deny", "message": "vendor/ is off limits."}
    assert decision("ls") == {"behavior": "allow"}
    assert decision("git push") is None
    assert decision("date") is None


def after_tool(agent, text):
    if agent == "copilot":
        return event(agent, "", toolName="bash", toolArgs={}, toolResult={"textResultForLlm": text})
    if agent == "cursor":
        output = json.dumps({"content": [{"type": "text", "text": text}]})
        return event(agent, "postToolUse", tool_name="MCP:fetch", tool_input={}, tool_output=output)
    responses = {"gemini": {"llmContent": text, "returnDisplay": text}, "codex": text}
    response = responses.get(agent, {"stdout": text, "stderr": text, "interrupted": False})
    name = "AfterTool" if agent == "gemini" else "PostToolUse"
    return event(agent, name, tool_name="Bash", tool_input={}, tool_response=response)


SHOWN = {
    "claude": lambda answer: answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"],
    "codex": lambda answer: answer["decision"] == "block" and answer["reason"],
    "gemini": lambda answer: answer["decision"] == "deny" and answer["reason"],
    "cursor": lambda answer: answer["updated_mcp_tool_output"]["content"][0]["text"],
    "copilot": lambda answer: answer["modifiedResult"]["textResultForLlm"],
}


@pytest.mark.parametrize("agent", SHOWN)
def test_a_result_is_masked_replaced_or_withheld(project, agent):
    def shown(hook):
        answer = reply(
            project, agent, after_tool(agent, f"alpha {TOKEN}"), *named(project, {"on": "PostToolUse", **hook})
        )
        assert TOKEN not in json.dumps(answer)
        return SHOWN[agent](answer)

    assert shown({"redact": True}).startswith("alpha ")
    assert shown(printing({"result": "other"})) == "other"
    assert shown(printing({"action": "deny", "reason": "Private."})) == "The result is withheld. Private."


def test_the_user_is_told_when_a_result_cannot_be_masked(project):
    options = named(project, {"id": "mask", "on": "PostToolUseFailure", "redact": True})
    sent = event("syntic", "PostToolUseFailure", tool_name="Bash", tool_input={}, error=TOKEN)
    assert "mask would change this result" in reply(project, "syntic", sent, *options)["systemMessage"]


def test_copilot_takes_a_refused_prompt(project):
    write_policy(project, {"on": "UserPromptSubmit", "deny": "No."})
    assert reply(project, "copilot", event("copilot", "", prompt="Go.")) == {"decision": "block", "reason": "No."}


def test_claudes_run_ends_before_the_model_reads_a_failure_that_cannot_be_masked(project):
    write_policy(project, {"on": "PostToolUseFailure", "redact": True})

    def after_failure(error, turn):
        sent = event("claude", "PostToolUseFailure", tool_name="Bash", tool_input={}, error=error, prompt_id=turn)
        return reply(project, "claude", sent), reply(
            project, "claude", event("claude", "PostToolBatch", prompt_id=turn)
        )

    failure, batch = after_failure(TOKEN, "first")
    assert batch["continue"] is False
    assert "rewind" in failure["systemMessage"]
    assert TOKEN not in json.dumps([failure, batch])
    assert after_failure("Not found.", "second") == ({}, {})


@stopping_agents
def test_the_agent_is_sent_back_within_its_budget(project, agent):
    write_policy(project, {"on": "Stop", "deny": "Run the tests.", "max_denials": 2})
    reasons = [send_back(agent, reply(project, agent, stop(agent, again))) for again in (False, True, True)]
    assert reasons == ["Run the tests.", "Run the tests.", None]


@pytest.mark.parametrize(("agent", "name"), [("gemini", "BeforeAgent"), ("cursor", "beforeSubmitPrompt")])
def test_a_send_back_that_returns_as_a_prompt_does_not_renew_the_budget(project, agent, name):
    write_policy(project, {"on": "Stop", "deny": "Run the tests."})
    reason = send_back(agent, reply(project, agent, stop(agent)))
    reply(project, agent, event(agent, name, prompt=reason))
    assert send_back(agent, reply(project, agent, stop(agent, again=True))) is None


@stopping_agents
def test_a_store_that_cannot_count_sends_the_agent_back_once(project, agent):
    write_policy(project, {"on": "Stop", "deny": "Run the tests.", "max_denials": 5})
    reasons = [send_back(agent, reply(project, agent, stop(agent, it), "--store", "memory")) for it in (False, True)]
    assert reasons == ["Run the tests.", None]


def test_claude_keeps_a_task_open_only_on_exit_code_two(project):
    write_policy(project, {"on": "TaskCompleted", "deny": "Run the tests."})
    done = project.hookline("hook", "claude", input=json.dumps(event("claude", "TaskCompleted")))
    assert (done.returncode, done.stdout, done.stderr) == (2, "", "Run the tests.\n")


def test_a_hold_at_a_stop_does_not_send_the_agent_back(project):
    write_policy(project, {"on": "Stop", "ask": "Review this."})
    answer = reply(project, "claude", stop("claude"))
    assert list(answer) == ["systemMessage"]
    assert "hookline approve t" in answer["systemMessage"]


def test_directives_reach_claude_and_cannot_void_a_refusal_in_codex(project):
    halt = printing({"continue": False, "stopReason": "Enough.", "suppressOutput": True, "systemMessage": "Halted."})
    handler = {"type": "command", "command": halt["run"][0], "args": halt["run"][1:]}
    path = project.write("settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}))
    answer = reply(project, "claude", shell_call("claude", "ls"), "--config", path)
    assert (answer["continue"], answer["stopReason"], answer["systemMessage"]) == (False, "Enough.", "Halted.")
    assert decide(project, "codex", "ls", "--config", path) == Effect("deny", "Enough.")


def halting(project, name):
    """The options for a policy whose script ends the run on this event, unless the call is `ls`."""
    answer = json.dumps({"continue": False, "stopReason": "Enough."})
    handler = {"type": "command", "command": f"grep -q '\"ls\"' || echo '{answer}'"}
    path = project.write("settings.json", json.dumps({"hooks": {name: [{"hooks": [handler]}]}}))
    return "--config", path


@pytest.mark.parametrize(
    ("agent", "name", "sent"),
    [
        *((agent, "PreToolUse", shell_call(agent, "date")) for agent in ["claude", "syntic", "gemini"]),
        *((agent, "PostToolUse", after_tool(agent, "x")) for agent in ["claude", "syntic", "gemini"]),
        *((agent, "Stop", stop(agent)) for agent in ["claude", "syntic", "gemini", "codex"]),
        ("codex", "SessionStart", event("codex", "SessionStart")),
    ],
)
def test_continue_false_ends_the_run_where_the_agent_can(project, agent, name, sent):
    answer = reply(project, agent, sent, *halting(project, name))
    assert (answer["continue"], answer["stopReason"]) == (False, "Enough.")


@pytest.mark.parametrize(
    ("agent", "prompt"),
    [("codex", "UserPromptSubmit"), ("copilot", ""), ("cursor", "beforeSubmitPrompt"), ("clio", "UserPromptSubmit")],
)
def test_elsewhere_continue_false_refuses_every_call_until_the_next_prompt(project, agent, prompt):
    options = *halting(project, "PreToolUse"), *named(project, {"on": "Stop", "deny": "Run the tests."})
    assert decide(project, agent, "date", *options) == Effect("deny", "Enough.")
    assert decide(project, agent, "ls", *options).permission == "deny"
    assert send_back(agent, reply(project, agent, stop(agent), *options)) is None
    reply(project, agent, event(agent, prompt, prompt="Go on."), *options)
    assert decide(project, agent, "ls", *options) == Effect()


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
@pytest.mark.parametrize(("length", "is_cut"), [(10_000, False), (10_300, True)])
def test_context_past_the_agents_own_cap_is_reported(project, agent, length, is_cut):
    options = named(project, {"context": "x" * length})
    done = project.hookline("hook", agent, *options, input=json.dumps(shell_call(agent, "ls")))
    assert ("only part of a context" in done.stderr) == is_cut


@every_agent
def test_hooks_are_told_the_agent_and_the_login_name(project, agent):
    decide(project, agent, "ls", *named(project, {"run": "cat > seen.json"}))
    seen = json.loads((project.root / "seen.json").read_text())
    assert (seen["agent"], seen["user"]) == (agent, {"id": pwd.getpwuid(os.geteuid()).pw_name})


def test_check_and_emit_fill_in_the_login_name_unless_a_user_is_given(project):
    options, login = named(project, {"run": "cat >> seen.json; echo >> seen.json"}), pwd.getpwuid(os.geteuid()).pw_name
    for user in [(), ("--user", "u1"), ("--user", '{"id": "u2", "role": "admin"}')]:
        project.hookline("check", "--shell", "ls", *options, *user)
    project.emit({"tool_name": "a"}, {"tool_name": "a", "user": {"id": "u3"}}, args=options)
    users = [json.loads(line)["user"] for line in (project.root / "seen.json").read_text().splitlines() if line]
    assert users == [{"id": login}, {"id": "u1"}, {"id": "u2", "role": "admin"}, {"id": login}, {"id": "u3"}]


@pytest.mark.parametrize(
    ("agent", "sent", "aliases"),
    [
        ("gemini", event("gemini", "BeforeTool", tool_name="invoke_agent", tool_input={}), ["Agent"]),
        ("copilot", event("copilot", "", toolName="powershell", toolArgs={}), ["Bash"]),
        ("copilot", event("copilot", "", toolName="str_replace_editor", toolArgs={"command": "view"}), ["Read"]),
        ("copilot", event("copilot", "", toolName="str_replace_editor", toolArgs={"command": "insert"}), ["Edit"]),
    ],
)
def test_a_tool_is_known_by_claude_codes_name(project, agent, sent, aliases):
    write_policy(project, *({"match": {"tool": name}, "deny": name} for name in ["Agent", "Bash", "Read", "Edit"]))
    assert effect(agent, reply(project, agent, sent)).reason.split() == aliases


@pytest.mark.parametrize("agent", ["copilot", "cursor"])
def test_each_subagent_is_sent_back(project, agent):
    write_policy(project, {"on": "SubagentStop", "deny": "Run the tests."})
    field = {"copilot": "agentId", "cursor": "agent_transcript_path"}[agent]
    stops = [event(agent, "subagentStop", agentName="task", stopReason="end_turn", **{field: it}) for it in "aba"]
    assert [bool(send_back(agent, reply(project, agent, sent))) for sent in stops] == [True, True, False]


def test_the_user_hears_of_gaps_when_a_session_starts(project):
    def notice():
        return reply(project, "claude", event("claude", "SessionStart"))["systemMessage"]

    assert "no policy file was found" in notice()
    project.hookline("install", "claude")
    write_policy(project, {"id": "model", "on": "BeforeModel", "deny": "No."}, {"on": "PreCompact", "deny": "No."})
    assert "`model` never runs in Claude Code" in notice()
    assert "hooks on PreCompact do not run yet" in notice()
    project.hookline("install", "claude")
    assert "PreCompact" not in notice()


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor", "copilot"])
def test_the_policy_is_found_from_the_event_when_the_hook_runs_elsewhere(project, agent):
    write_policy(project, VENDOR)
    place = {"workspace_roots": [str(project.root)]} if agent == "cursor" else {"cwd": str(project.root / "src")}
    answer = reply(project, agent, shell_call(agent, "cat vendor/a", **place), cwd=project.home)
    assert effect(agent, answer).permission == "deny"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_moving_to_a_folder_with_another_policy_does_not_shed_the_projects(project, agent, monkeypatch):
    write_policy(project, VENDOR)
    other = write_policy(project, name="../other/hookline.yaml").parent
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    sent = shell_call(agent, "cat '../my project/vendor/a'", cwd=str(other))
    answer = reply(project, agent, sent, cwd=other if agent == "claude" else project.root)
    assert effect(agent, answer).permission == "deny"


@pytest.mark.parametrize("agent", ["cursor", "copilot"])
def test_claudes_entry_serves_an_agent_that_borrows_it_until_that_has_its_own(project, agent, monkeypatch):
    write_policy(project, VENDOR)
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(project.root))
    sent = shell_call("claude", "cat vendor/a", timestamp="2026-01-01T00:00:00Z")
    sent = shell_call(agent, "cat vendor/a") if agent == "cursor" else sent
    assert effect(agent, reply(project, "claude", sent, "--event", "PreToolUse")).permission == "deny"
    project.hookline("install", agent)
    assert reply(project, "claude", sent, "--event", "PreToolUse") == {}


@pytest.mark.parametrize(
    ("prompt", "is_refused"),
    [
        ("@vendor/key", True),
        ("compare @notes with\n@vendor/key#L1-2", True),
        ("what is in @./vendor/?", True),
        ("see @vendor/key\uff0c\u8c22\u8c22", True),
        ('see @"vendor/my key" now', True),
        ("see @~/vendor", True),
        ("see @notes, @vendor/absent, vendor/key, me@vendor or @", False),
    ],
)
def test_a_file_that_claudes_prompt_names_is_checked_as_a_read(project, prompt, is_refused):
    write_policy(project, VENDOR)
    for name in ["notes", "vendor/key", "vendor/my key", Path.home() / "vendor/key"]:
        project.write(name, "")
    said = reply(project, "claude", event("claude", "UserPromptSubmit", prompt=prompt))
    assert said == ({"decision": "block", "reason": VENDOR["deny"]} if is_refused else {})


def attaching(agent, name, text):
    """A prompt with which the agent sends this file to the model."""
    if agent == "cursor":
        return event(agent, "beforeSubmitPrompt", prompt="see", attachments=[{"type": "file", "file_path": name}])
    if agent == "gemini":
        files = f"--- Content from referenced files ---\nContent from @{name}:\n{text}\n--- End of content ---"
        return event(agent, "BeforeAgent", prompt=f"see @.\n{files}")
    return event(agent, "UserPromptSubmit", prompt=f"see @{name}")


@pytest.mark.parametrize("agent", ["claude", "gemini", "cursor"])
@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("notes", TOKEN, "mask would change what the model reads"), ("vendor/a", "", "off limits"), ("notes", "x", None)],
)
def test_a_prompt_is_refused_if_its_file_would_be_masked_or_denied(project, agent, name, text, reason):
    write_policy(project, VENDOR, {"id": "mask", "on": "PostToolUse", "redact": True})
    project.write(name, text)
    said = reply(project, agent, attaching(agent, name, text))
    refusal = said.get("reason", said.get("user_message"))
    assert reason in refusal if reason else refusal is None
    assert TOKEN not in json.dumps(said)


def test_a_hook_that_fails_open_on_a_named_file_is_reported(project):
    options = named(project, {"id": "scan", "match": {"tool": "Read"}, "run": "exit 1", "fail": "open"})
    project.write("notes", "")
    said = reply(project, "claude", event("claude", "UserPromptSubmit", prompt="see @notes"), *options)
    assert list(said) == ["systemMessage"]
    assert "scan failed (crashed)" in said["systemMessage"]


@pytest.mark.parametrize(
    ("agent", "text", "meets"),
    [
        ("gemini", "<untrusted_context>\nOutput: x\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>", False),
        ("gemini", "Output: (empty)\nSignal: 9\nProcess Group PGID: 7", False),
        ("gemini", "Output: Exit Code: 1\nProcess Group PGID: 7", True),
        ("gemini", "<untrusted_context>\nCommand moved to background (PID: 7).\n</untrusted_context>", False),
        ("gemini", "Command was cancelled by user before it could complete.", False),
        ("copilot", "<command started in background with shellId: 1>", False),
        ("copilot", "x\n<shellId: 0 completed with exit code 1>", False),
        ("copilot", "<done with exit code 1>\n<shellId: 0 completed with exit code 0>", True),
    ],
)
def test_an_exit_code_in_a_results_text_decides_whether_until_is_met(project, agent, text, meets):
    write_policy(project, TEST_FIRST)
    name, result = {
        "gemini": ("AfterTool", {"tool_response": {"llmContent": text}}),
        "copilot": ("postToolUse", {"toolResult": {"textResultForLlm": text}}),
    }[agent]
    reply(project, agent, shell_call(agent, "pytest") | event(agent, name, **result))
    assert decide(project, agent, "git push") == (Effect() if meets else Effect("deny", "Test first."))


def test_a_command_that_claude_leaves_running_does_not_meet_until(project):
    write_policy(project, TEST_FIRST)
    result = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "", "backgroundTaskId": "b1"}}
    reply(project, "claude", shell_call("claude", "pytest") | result)
    assert decide(project, "claude", "git push").permission == "deny"


@pytest.mark.parametrize(("code", "meets"), [(0, True), (1, False), (None, False)])
def test_the_exit_code_in_codexs_transcript_decides_whether_until_is_met(project, code, meets):
    write_policy(project, TEST_FIRST)
    ends = [{"id": "c1", "exit_code": code}, {"id": "c12", "exit_code": 0}]
    rows = [{"payload": {"type": "item_completed", "item": {"type": "CommandExecution", **end}}} for end in ends]
    path = project.write("rollout.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    result = {"hook_event_name": "PostToolUse", "tool_response": "", "tool_use_id": "c1", "transcript_path": str(path)}
    said = reply(project, "codex", shell_call("codex", "pytest") | result)
    assert ("no exit code" in said.get("systemMessage", "")) == (code is None)
    assert (decide(project, "codex", "git push") == Effect()) == meets


@pytest.mark.parametrize(("code", "meets"), [(0, True), (1, False)])
def test_a_command_that_copilot_waits_for_meets_until_when_it_succeeds(project, code, meets):
    write_policy(project, TEST_FIRST)
    started = {"textResultForLlm": "<command with shellId: 7 is still running after 30 seconds. Use read_bash.>"}
    reply(project, "copilot", shell_call("copilot", "pytest", toolResult=started))
    ended = {"textResultForLlm": f"<shellId: 7 completed with exit code {code}>"}
    reply(project, "copilot", event("copilot", "", toolName="read_bash", toolArgs={"shellId": "7"}, toolResult=ended))
    assert (decide(project, "copilot", "git push") == Effect()) == meets


@pytest.mark.parametrize("agent", ["gitagent", "codex"])
def test_a_call_that_may_report_no_result_arms_a_guard_once_it_is_let_through(project, agent):
    guards = [{"match": {"command": name}, "after": {"path": f"{name}.txt"}, "deny": "No."} for name in ("curl", "ssh")]
    write_policy(project, VENDOR, *guards)
    for name in ("curl", "ssh"):
        assert decide(project, agent, f"cat {name}.txt vendor/a").permission == "deny"
        assert decide(project, agent, name) == Effect()
        assert decide(project, agent, f"cat {name}.txt") == Effect()
        assert decide(project, agent, name) == Effect("deny", "No.")


def test_copilots_subagents_share_the_users_session(project):
    write_policy(project, {"match": {"command": "curl"}, "after": {"path": "notes"}, "deny": "No."})
    reply(project, "copilot", shell_call("copilot", "cat notes", toolResult={"textResultForLlm": ""}))
    for child, parent in [("a", "s"), ("b", "a")]:
        ids = {"sessionId": child, "agentId": child, "parentAgentId": parent}
        reply(project, "copilot", event("copilot", "", **ids), "--event", "subagentStart")
        assert effect("copilot", reply(project, "copilot", shell_call("copilot", "curl", **ids))).permission == "deny"
        reply(project, "copilot", event("copilot", "", reason="complete", **ids))
