import json
import subprocess
import sys

import pytest
from dialect_kit import DENY, clio, clio_hook, codes, discover, failures, load, prints, put, shell, trusted

DENYING = ["PreToolUse", "UserPromptSubmit", "Stop", "BeforeModel"]
OBSERVING = [
    "PostToolUse",
    "PostToolBatch",
    "SessionStart",
    "SessionEnd",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "SemanticEvent",
    "AfterModel",
]
USER_FILE = "../.config/clio-agent/hooks.json"


def says(reason, id="guard", **fields):
    return {"hooks": [clio_hook(prints({"decision": "deny", "reason": reason}), id, **fields)]}


def test_a_scanner_for_private_keys(project):
    script = project.write(
        "scan.py", "import json, sys\nprint(json.load(sys.stdin)['tool_name'], 'has a key', file=sys.stderr)\nexit(2)"
    )
    match = {"tool": "(shell_bash|fs_apply_edit_write)", "argsPattern": "BEGIN [A-Z ]*PRIVATE KEY"}
    run = {"type": "command", "command": "python3", "args": [str(script)]}
    hooks = clio(project, {**clio_hook(""), "match": match, "run": run, "timeoutMs": 60000, "failClosed": True})
    assert hooks.check("shell_bash", {"command": "echo BEGIN RSA PRIVATE KEY"}).reason == "shell_bash has a key"
    assert hooks.check("shell_bash", {"command": "ls"})
    assert codes(hooks) == []


@pytest.mark.parametrize("event", DENYING + OBSERVING)
def test_every_event_runs_and_only_some_can_deny(project, event):
    verdict = clio(project, clio_hook(f"cat > seen; {DENY}", on=event)).emit(event, session_id="s", tool_name="t")
    assert verdict.action == ("deny" if event in DENYING else "allow")
    seen = json.loads((project.root / "seen").read_text())
    assert list(seen)[:6] == ["schema_version", "hook_id", "hook_event_name", "session_id", "turn_id", "cwd"]
    assert (seen["hook_id"], seen["hook_event_name"], seen["session_id"]) == ("guard", event, "s")


@pytest.mark.parametrize("event", ["PreToolUse", "Stop", "SessionStart"])
def test_fail_closed_holds_only_where_an_event_can_deny(project, event):
    verdict = clio(project, clio_hook("exit 1", on=event, failClosed=True)).emit(event)
    assert (verdict.allowed, failures(verdict)) == (event != "PreToolUse", ["crashed"])


def test_a_batch_is_summed_up_in_the_payload(project):
    clio(project, clio_hook("cat > seen", on="PostToolBatch")).emit("PostToolBatch", tool_calls=[{"tool_name": "a"}])
    assert json.loads((project.root / "seen").read_text())["payload"] == {"tool_count": 1, "tools": ["a"]}


def test_a_pattern_sees_json_as_clio_writes_it(project):
    pattern = r'^\{"a": \{"b": \[null, true\], "y": 1\.0\}, "z": "\\u00e9\\ud83d\\ude00/"\}$'
    hooks = clio(project, clio_hook(DENY, match={"argsPattern": pattern}))
    assert not hooks.check("t", {"z": "é😀/", "a": {"y": 1.0, "b": [None, True]}})


def test_the_strictest_answer_wins(project):
    ladder = ["allow", "modify", "synthesize", "ask", "defer", "deny"]
    answers = [{"decision": word, "input": {"a": 1}, "result": "r"} for word in ladder]
    for top, word in enumerate(ladder, 1):
        hooks = clio(project, *(clio_hook(prints(it), it["decision"]) for it in answers[:top]))
        assert shell(hooks).action == word


def test_two_rewrites_block(project):
    rewrite = prints({"decision": "modify", "input": {"a": 1}})
    assert "one and two" in shell(clio(project, clio_hook(rewrite, "one"), clio_hook(rewrite, "two"))).reason


@pytest.mark.parametrize(
    ("event", "answer", "field", "wanted"),
    [
        ("PostToolUse", {"updatedToolOutput": "clean"}, "result", "clean"),
        ("PostToolUse", {"decision": "deny", "reason": "Odd."}, "context", ["Odd."]),
        ("AfterModel", {"llm_response": "other"}, "result", "other"),
        ("BeforeModel", {"decision": "synthesize", "llm_response": "cached"}, "result", "cached"),
        ("BeforeModel", {"decision": "modify", "request_patch": {"n": 2}}, "args", {"model": "m", "n": 2}),
        ("BeforeModel", {"decision": "modify", "model_override": "small"}, "args", {"model": "small"}),
        ("Stop", {"decision": "deny", "reason": "a", "additionalContext": "b"}, "reason", "a\n\nb"),
        ("PreToolUse", {"systemMessage": "Hi."}, "directives", {"systemMessage": "Hi."}),
    ],
)
def test_output_fields(project, event, answer, field, wanted):
    verdict = clio(project, clio_hook(prints(answer), on=event)).emit(event, args={"model": "m"})
    assert getattr(verdict, field) == wanted


def test_a_disabled_hook_is_listed_and_does_not_run(project):
    hooks = clio(project, clio_hook(DENY, enabled=False))
    assert shell(hooks)
    assert hooks.list()[0].state == "disabled"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"timeoutMs": "5s"}, "bad-type"),
        ({"on": ["Nothing"]}, "missing-field"),
        ({"match": {"tool": "*"}}, "bad-regex"),
        ({"match": {"argsPattern": "café"}}, "never-fires"),
        ({"match": {"argsPattern": '"command":"rm'}}, "never-fires"),
        ({"match": {"annotations": {"readOnly": True}}}, "never-fires"),
        ({"on": ["UserPromptSubmit"], "match": {"argsPattern": "secret"}}, "never-fires"),
        ({"loopLimit": 2}, "ignored-field"),
        ({"run": {"command": "python3 x.py"}}, "missing-script"),
        ({"run": {"command": "true", "argv": []}}, "unknown-field"),
    ],
)
def test_a_bad_hook_is_reported_and_the_rest_loads(project, fields, code):
    hooks = clio(project, {**clio_hook("true", "odd"), **fields}, clio_hook(DENY))
    assert code in codes(hooks)
    assert all("`odd`" in it.message for it in hooks.diagnostics if it.severity == "error")
    assert not shell(hooks)


def test_scripts_run_in_the_workspace_of_their_file(project):
    project.write("other/no.sh", "cat reason >&2; exit 2")
    project.write("other/reason", "Found.")
    hook = {**clio_hook(""), "run": {"command": "sh", "args": ["no.sh"]}}
    assert shell(load(put(project, "other/.clio/hooks.json", {"hooks": [hook]}))).reason == "Found."


def test_a_higher_scope_wins_but_a_project_only_once_trusted(project, monkeypatch):
    put(project, USER_FILE, says("user"))
    put(project, ".clio/hooks.json", says("project"))
    hooks = discover("clio")
    assert shell(hooks).reason == "user"
    assert shell(trusted(hooks)).reason == "project"
    monkeypatch.setenv("CLIO_HOOKS_MANAGED_CONFIG", str(put(project, "../managed.json", says("managed"))))
    assert shell(discover("clio")).reason == "managed"


def test_the_newer_project_file_hides_the_older(project):
    put(project, ".clio/hooks.json", says("old", "a"))
    put(project, ".clio-agent/shared/hooks.json", says("new", "b"))
    assert shell(discover("clio", first_sight=True)).reason == "new"


@pytest.mark.parametrize(
    ("variable", "folder"), [("CLIO_AGENT_CONFIG_DIR", "c"), ("CLIO_AGENT_HOME", "c/config"), ("CLIO_USER_DIR", "c")]
)
def test_variables_move_the_user_folder(project, monkeypatch, variable, folder):
    put(project, f"../{folder}/hooks.json", says("moved"))
    monkeypatch.setenv(variable, str(project.home / "c"))
    assert shell(discover("clio")).reason == "moved"


def test_one_explicit_file_replaces_the_user_and_project_files(project, monkeypatch):
    put(project, USER_FILE, says("user", "a"))
    put(project, "../only.json", says("only", "b"))
    monkeypatch.setenv("CLIO_HOOKS_CONFIG", "~/only.json")
    assert shell(discover("clio")).reason == "only"


@pytest.mark.parametrize("variable", ["CLIO_HOOKS_CONFIG", "CLIO_HOOKS_MANAGED_CONFIG"])
def test_a_named_file_that_is_missing_is_reported(monkeypatch, variable):
    monkeypatch.setenv(variable, "gone.json")
    assert codes(discover("clio")) == ["missing-file"]


def test_nothing_undoes_a_lockdown(project, monkeypatch):
    managed = put(project, "../managed.json", says("managed"))
    monkeypatch.setenv("CLIO_HOOKS_MANAGED_CONFIG", str(managed))
    monkeypatch.setenv("CLIO_HOOKS_ALLOW_MANAGED_ONLY", "Yes")
    for folder in (".clio", "../.config/clio-agent"):
        project.write(f"{folder}/config.yaml", "hooks: {allow_managed_only: false, managed_config: /dev/null/x}")
        put(project, f"{folder}/hooks.json", says("lower", "lower"))
    project.write("hookline.yaml", f"include: [.clio/hooks.json, '{managed}']")
    assert shell(trusted(discover("clio"))).reason == "managed"


def test_a_lockdown_that_cannot_be_read_fails_the_load(project):
    project.write("../.config/clio-agent/config.yaml", "hooks: {allow_managed_only: true")
    assert project.hookline("lint", "--dialect", "clio").returncode == 1
    assert project.hookline("check", "--shell", "ls", "--dialect", "clio").returncode == 1


def test_the_stop_cap(project, monkeypatch):
    put(project, USER_FILE, says("More.", on="Stop"))
    monkeypatch.setenv("CLIO_HOOKS_STOP_LOOP_CAP", "2")
    hooks = discover("clio")
    assert [hooks.emit("Stop").action for _ in range(3)] == ["deny", "deny", "allow"]


def test_a_script_cannot_open_the_terminal(project):
    put(project, ".clio/hooks.json", {"hooks": [clio_hook("if (: </dev/tty) 2>/dev/null; then exit 2; fi")]})
    project.write("hookline.yaml", "hooks: [{run: 'if (: </dev/tty) 2>/dev/null; then exit 2; fi'}]")
    in_terminal = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"

    def sees_terminal(config):
        argv = [sys.executable, "-c", in_terminal, "hookline", "check", "--shell", "ls", "--config", config]
        return subprocess.run(argv, input=b"", capture_output=True, timeout=120).returncode != 0

    assert [sees_terminal(config) for config in ("hookline.yaml", ".clio/hooks.json")] == [True, False]
