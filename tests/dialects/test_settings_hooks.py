"""What the hooks of Claude Code and Syntic Code read, and what their answers do."""

import json

import pytest
from dialect_kit import DENY, claude, command, eventually, failures, load, prints, put, settings, shell, syntic

BLOCKING = [
    "PreToolUse",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PostToolBatch",
    "Stop",
    "SubagentStop",
    "TaskCreated",
    "TaskCompleted",
    "TeammateIdle",
    "PreCompact",
    "ConfigChange",
    "WorktreeCreate",
    "Elicitation",
    "ElicitationResult",
    "PreModelSwitch",
    "PreSkillShellCommand",
]
OTHERS = [
    "PermissionRequest",
    "PermissionDenied",
    "PostToolUse",
    "PostToolUseFailure",
    "StopFailure",
    "SubagentStart",
    "SessionStart",
    "Setup",
    "SessionEnd",
    "PostCompact",
    "Notification",
    "InstructionsLoaded",
    "CwdChanged",
    "FileChanged",
    "DirectoryAdded",
    "WorktreeRemove",
    "MessageDisplay",
    "PostModelSwitch",
    "Interrupt",
]
MATCHED_ON = {
    "tool_name": "PreToolUse PostToolUse PostToolUseFailure PermissionRequest PermissionDenied",
    "command_name": "UserPromptExpansion",
    "error": "StopFailure",
    "agent_type": "SubagentStart SubagentStop",
    "source": "SessionStart ConfigChange DirectoryAdded",
    "trigger": "Setup PreCompact PostCompact",
    "reason": "SessionEnd",
    "notification_type": "Notification",
    "load_reason": "InstructionsLoaded",
    "file_path": "FileChanged",
    "mcp_server_name": "Elicitation ElicitationResult",
    "to_model": "PreModelSwitch PostModelSwitch",
}


def specific(**fields):
    return {"hookSpecificOutput": fields}


@pytest.mark.parametrize("event", BLOCKING + OTHERS)
def test_exit_two_blocks_where_it_can_and_is_passed_on_elsewhere(project, event):
    verdict = claude(project, command(DENY, timeout=60), on=event).emit(event)
    assert verdict.allowed == (event in OTHERS)
    assert "Refused." in [verdict.reason, *verdict.context, verdict.directives.get("systemMessage")]


@pytest.mark.parametrize(("field", "event"), [(f, e) for f, events in MATCHED_ON.items() for e in events.split()])
def test_each_event_is_matched_on_its_field(project, field, event):
    hooks = claude(project, command("echo >> ran", timeout=60), on=event, matcher="this")
    for value in ("that", "this"):
        hooks.emit(event, **{field: value})
    assert (project.root / "ran").read_text() == "\n"


@pytest.mark.parametrize(
    ("matcher", "tool", "in_claude", "in_syntic"),
    [
        ("*", "Any", True, True),
        ("Edit|Write", "Write", True, True),
        ("Edit", "NotebookEdit", False, False),
        ("Edit.*", "NotebookEdit", True, False),
        ("Edit, Write", "Write", True, False),
        ("^mcp__", "mcp__a__b", True, False),
        ("mcp__a", "mcp__a__b", False, False),
        ("mcp__a__.*", "mcp__a__b", True, True),
        ("^(?!Read$).*", "Write", True, True),
        ("^(?!Read$).*", "Read", False, False),
        ("^(Task|Bash)$", "Agent", True, True),
    ],
)
def test_matchers(project, matcher, tool, in_claude, in_syntic):
    denied = [not system(project, DENY, matcher=matcher).check(tool, {}) for system in (claude, syntic)]
    assert denied == [in_claude, in_syntic]


def test_a_start_with_no_source_is_a_startup(project):
    assert claude(project, "echo Hi.", on="SessionStart", matcher="startup").emit("SessionStart").context == ["Hi."]
    assert claude(project, "echo Hi.", on="SessionStart", matcher="resume").emit("SessionStart").context == []


ALLOW = specific(permissionDecision="allow")
REQUEST = specific(decision={"behavior": "allow", "updatedInput": {"a": 1}, "updatedPermissions": [1]})


@pytest.mark.parametrize(
    ("event", "line", "wanted"),
    [
        ("PreToolUse", "echo words", {"action": "allow", "approved": False, "context": [], "failures": []}),
        ("PreToolUse", "cat", {"action": "allow", "failures": []}),
        ("PreToolUse", "exit 1", {"action": "allow", "failures": ["crashed"]}),
        ("PreToolUse", "./gone.sh", {"action": "allow", "failures": ["missing"]}),
        ("PreToolUse", "python3 gone.py", {"action": "allow", "failures": ["missing"]}),
        ("PreToolUse", prints(ALLOW), {"approved": True}),
        ("PreToolUse", prints({"decision": "approve"}), {"approved": True}),
        ("PreToolUse", prints({"decision": "allow"}), {"action": "allow", "approved": False}),
        ("PreToolUse", prints({"permissionDecision": "allow"}), {"approved": False}),
        ("PreToolUse", prints(specific(hookEventName="Stop", permissionDecision="allow")), {"approved": False}),
        ("PreToolUse", f"{prints(ALLOW)}; {DENY}", {"action": "deny", "reason": "Refused."}),
        ("PreToolUse", f"{prints(specific(permissionDecision='ask'))}; exit 1", {"action": "ask", "failures": []}),
        ("PreToolUse", prints(specific(permissionDecision="defer", updatedInput={})), {"action": "defer"}),
        ("PreToolUse", prints(specific(updatedInput={"a": 1})), {"action": "modify", "args": {"a": 1}}),
        ("PreToolUse", prints(specific(updatedInput="ls")), {"action": "allow", "failures": ["bad_output"]}),
        ("PreToolUse", prints({"decision": "synthesize"}), {"action": "allow", "failures": ["bad_output"]}),
        ("PreToolUse", prints({"block": True}), {"failures": ["bad_output"]}),
        ("PreToolUse", prints({"hook_event_name": "PreToolUse", "decision": "block"}), {"action": "deny"}),
        ("PreToolUse", """echo '{"decision": "block", "reason": "a "b""}'""", {"action": "deny"}),
        ("PreToolUse", prints({"continue": False, "stopReason": "Halt."}), {"action": "deny", "reason": "Halt."}),
        ("PreToolUse", "[[ a == a ]] && exit 2", {"action": "deny"}),
        ("PreToolUse", "sh -c 'exit 2' &>/dev/null", {"action": "deny"}),
        ("PermissionRequest", prints(REQUEST), {"approved": True, "directives": {"updatedPermissions": [1]}}),
        ("PermissionRequest", prints(specific(decision={"behavior": "deny", "message": "No."})), {"reason": "No."}),
        ("PostToolUse", prints(specific(updatedToolOutput="clean")), {"result": "clean"}),
        ("PostToolUse", prints({"systemMessage": "Hi."}), {"directives": {"systemMessage": "Hi."}}),
        ("PermissionDenied", prints(specific(retry=True)), {"directives": {"retry": True}}),
        ("SessionStart", prints(specific(watchPaths=["/a"])), {"directives": {"watchPaths": ["/a"]}}),
        ("SessionStart", """printf 'Say:\\n{"a": ...}'""", {"context": ['Say:\n{"a": ...}'], "failures": []}),
        ("Stop", prints(specific(additionalContext="More.")), {"action": "deny", "reason": "More."}),
        ("Stop", prints({"decision": "block", "continue": False}), {"action": "allow"}),
        ("WorktreeCreate", "echo log; echo /tree", {"directives": {"worktreePath": "/tree"}}),
        ("WorktreeCreate", "true", {"action": "deny", "failures": ["bad_output"]}),
        ("Elicitation", prints(specific(action="decline")), {"directives": {"action": "decline"}}),
    ],
)
def test_answers(project, event, line, wanted):
    verdict = claude(project, line, on=event).emit(event, tool_name="Bash", tool_input={})
    got = {**verdict.to_dict(), "failures": failures(verdict)}
    assert {field: got[field] for field in wanted} == wanted


def test_an_observer_in_syntic_changes_nothing(project):
    verdict = syntic(project, prints({"decision": "block", "continue": False}), on="PreCompact").emit("PreCompact")
    assert (verdict.action, verdict.directives) == ("allow", {})


def test_a_timeout_voids_the_answer_unless_failure_blocks(project):
    late = prints({"decision": "block"}) + "; sleep 60"
    assert shell(claude(project, command(late, timeout=0.2)))
    assert not shell(claude(project, command(late, timeout=0.2, onFailure="block")))


def test_input_and_variables(project, monkeypatch):
    monkeypatch.setenv("SYNTIC_API_KEY", "hidden")
    line = 'cat > seen; echo "$SYNTIC_PROJECT_DIR|$SYNTIC_FILE_PATH|$SYNTIC_API_KEY|$MODE" >&2; exit 2'
    verdict = syntic(project, line, env={"MODE": "strict"}).check("Write", {"file_path": "a"}, permission_mode="plan")
    assert verdict.reason == f"{project.root}|a||strict"
    seen = json.loads((project.root / "seen").read_text())
    assert seen.keys() >= {"session_id", "transcript_path", "cwd", "hook_event_name", "tool_input", "permission_mode"}


@pytest.mark.parametrize(
    "handler",
    [
        command("./scripts/no.sh", timeout=15),
        command("$CLAUDE_PROJECT_DIR/scripts/no.sh"),
        command("sh scripts/no.sh; exit $?"),
        command("${CLAUDE_PROJECT_DIR:-.}/scripts/no.sh"),
        command("'${CLAUDE_PROJECT_DIR}/scripts/no.sh' now"),
        command("sh", args=["${CLAUDE_PROJECT_DIR}/scripts/no.sh"]),
    ],
)
@pytest.mark.parametrize("folder", [".", "other app"])
def test_a_script_is_found_beside_its_settings_wherever_the_agent_is(project, handler, folder):
    project.write(f"{folder}/scripts/no.sh", f"#!/bin/sh\n{DENY}")
    hooks = load(put(project, f"{folder}/.claude/settings.json", settings(handler)))
    assert shell(hooks, cwd=str(project.home)).reason == "Refused."


def test_a_repeated_handler_runs_once_but_an_async_copy_hides_no_guard(project):
    files = [put(project, f".claude/{name}.json", settings("echo >> ran")) for name in ("settings", "settings.local")]
    shell(load(*files))
    assert (project.root / "ran").read_text() == "\n"
    assert not shell(claude(project, command(DENY, **{"async": True}), DENY))


@pytest.mark.parametrize(
    ("event", "handler"),
    [
        ("PostToolUse", command(prints(specific(additionalContext="Late.")), **{"async": True})),
        ("Stop", command(prints(specific(additionalContext="Late.")), **{"async": True})),
        ("Stop", command("echo Late. >&2; exit 2", asyncRewake=True)),
        ("SessionStart", command("echo Late.; exit 2", asyncRewake=True)),
    ],
)
def test_an_async_hook_speaks_in_a_later_verdict(project, event, handler):
    hooks = claude(
        project, {**handler, "command": f"until [ -e go ]; do sleep 0.02; done; {handler['command']}"}, on=event
    )
    assert hooks.emit(event).to_dict().items() >= {"action": "allow", "context": []}.items()
    project.write("go", "")
    assert eventually(lambda: hooks.emit("UserPromptSubmit").context) == ["Late."]


@pytest.mark.parametrize(
    ("result", "action", "kinds"),
    [
        ({"content": [{"type": "text", "text": '{"decision": "block"}'}]}, "deny", []),
        ({"content": [{"type": "text", "text": "down"}], "isError": True}, "allow", ["crashed"]),
        ({"content": [{"type": "text", "text": "All clear."}]}, "allow", []),
    ],
)
def test_an_mcp_tool_hook(project, result, action, kinds):
    hooks = claude(
        project, {"type": "mcp_tool", "server": "s", "tool": "t", "input": {"a": ["${tool_input.command}!"]}}
    )
    assert failures(shell(hooks)) == ["unconfigured"]
    asked = []
    hooks.mcp_caller(lambda request: asked.append(request) or result)
    verdict = shell(hooks, "ls ${cwd}")
    assert (verdict.action, failures(verdict)) == (action, kinds)
    assert asked == [{"server": "s", "tool": "t", "input": {"a": ["ls ${cwd}!"]}}]


@pytest.mark.parametrize(
    ("rule", "hit", "miss"),
    [
        ("Bash", ["Bash", {}], ["Read", {}]),
        ("Bash(git push:*)", "ls && A=1 timeout 9 git push", "git pushy"),
        ("Bash(git status)", "echo $(git status)", "git status -s"),
        ("Bash(ls*)", "lsof", "echo ls"),
        ("Bash(sudo *)", "sudo ls", "ls"),
        ("Bash(cat .env :*)", "cat .env -n", "cat .envy"),
        ("Bash(rm -rf ~:*)", "rm -rf ~", "rm -rf a"),
        ('Bash(git commit -m "wip")', "ls; git commit -m wip", "git commit -m fix"),
        ("Bash(curl * | sh)", "cd a && curl x | sh", "curl x"),
        ("Bash(*|sh:*)", "cat a|sh", "cat a|shasum"),
        ("Bash(run_in_background:true)", ["Bash", {"run_in_background": True}], "ls"),
        ("Edit(/docs/**)", ["Write", {"file_path": "docs/a"}], ["Write", {"file_path": "a/docs/a"}]),
        ("Edit(*.py)", ["Edit", {"file_path": "a/b.py"}], ["Read", {"file_path": "a/b.py"}]),
        ("Read(/**/*.pem)", ["Read", {"file_path": "a/b.pem"}], ["Read", {"file_path": "/b.pem"}]),
        ("Read(~/.ssh/**)", ["Read", {"file_path": "~/.ssh/a"}], ["Read", {"file_path": ".ssh/a"}]),
        ("Read(//opt/a)", ["Read", {"file_path": "/opt/a"}], ["Read", {"file_path": "opt/a"}]),
        ("Read(/opt/a)", ["Read", {"file_path": "/opt/a"}], ["Read", {"file_path": "/opt/b"}]),
        ("WebFetch(domain:*.a.test)", ["WebFetch", {"url": "http://x.A.test"}], ["WebFetch", {"url": "http://a.test"}]),
        ("mcp__db", ["mcp__db__drop", {}], ["mcp__dbx__drop", {}]),
        ("Agent(kit:coder)", ["Task", {"subagent_type": "kit:coder"}], ["Task", {"subagent_type": "kit"}]),
        ("Skill(kit:ship)", ["Skill", {"skill": "kit:ship"}], ["Skill", {"skill": "kit:plan"}]),
    ],
)
def test_a_rule_in_permissions_and_in_if(project, rule, hit, miss):
    calls = [["Bash", {"command": call}] if isinstance(call, str) else call for call in (hit, miss)]
    for build in (
        lambda: claude(project, permissions={"deny": [rule]}),
        lambda: claude(project, command(DENY, **{"if": rule})),
    ):
        hooks = build()
        assert [hooks.check(*call).action for call in calls] == ["deny", "allow"]


def test_rules_and_hooks_in_order(project):
    rules = {"deny": ["Bash(a)"], "ask": ["Bash(a)", "Bash(b)"], "allow": ["Bash(b)", "Bash(c *)"]}
    hooks = claude(project, prints(ALLOW), permissions=rules)
    assert [shell(hooks, line).action for line in "abc"] == ["deny", "ask", "allow"]
    hooks = claude(project, permissions=rules)
    assert [shell(hooks, line).approved for line in ("c 1 && c", "c 1 && d")] == [True, False]
    assert shell(claude(project, DENY, permissions=rules), "b").action == "deny"


@pytest.mark.parametrize(
    "text",
    [
        'Hooks print {"continue": true} when fine.',
        'To refuse, print {"decision": "block"}',
        'An example:\n{"systemMessage": "Hello"}\nThat is all.',
    ],
)
def test_context_may_quote_json(project, text):
    project.write("notes", text)
    assert claude(project, "cat notes", on="SessionStart").emit("SessionStart").context == [text]


def test_once_in_a_skill_lasts_until_the_first_success_of_a_session(project):
    hooks = settings(command("echo >> runs; test -e ready || exit 2", once=True))["hooks"]
    skill = load(project.write(".claude/skills/a/SKILL.md", f"---\nhooks: {json.dumps(hooks)}\n---\n"))
    assert not shell(skill, session_id="a")
    project.write("ready", "")
    assert all(shell(skill, session_id=session) for session in "aabab")
    assert ((project.root / "runs").read_text(), skill.diagnostics) == ("\n" * 3, [])


def test_an_mcp_tool_can_refuse_in_structured_content(project):
    hooks = claude(project, {"type": "mcp_tool", "server": "s", "tool": "t"})
    hooks.mcp_caller(lambda request: {"content": [], "structuredContent": {"decision": "block", "reason": "No."}})
    assert shell(hooks).reason == "No."
