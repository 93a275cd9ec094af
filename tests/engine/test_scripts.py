"""Scripts as processes: what they inherit, what they leave behind, and hosts that make running them hard."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from hookline import Hooks

DENY = """echo '{"action":"deny","reason":"Refused."}'"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def decide(script, args=None, **options):
    verdict = Hooks([{"run": script, **options}]).check("Bash", args or {})
    return verdict.action, [failure.kind for failure in verdict.failures]


def in_a_host(code):
    done = subprocess.run([sys.executable, "-c", f"from hookline import Hooks\n{code}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("script", "action", "failures"),
    [
        (DENY, "deny", []),
        ("exit 2", "deny", []),
        (f"{DENY}; kill -9 $$", "deny", ["crashed"]),
        (f"{DENY}; cat /dev/zero", "deny", ["too_large"]),
        ("""echo '{"action":"deny","reason":"cut"'""", "deny", ["bad_output"]),
        ("""echo '{"action":"deny","reason":"a "quoted" word"}'""", "deny", ["bad_output"]),
        ("""echo '{"action":"ask"}'; exit 1""", "ask", ["crashed"]),
        ("""echo '{"action":"approve"}'; echo '{"level":"info"}'; """ + DENY, "deny", []),
        ("""printf '\\357\\273\\277{"action":"BLOCK"}\\r\\n'""", "deny", []),
        ("""yes '{"a":' | head -c 3000000; """ + DENY, "deny", ["bad_output"]),
        ("""echo '{"deny": true}'""", "allow", ["bad_output"]),
        ("cat /dev/zero >&2", "allow", ["too_large"]),
        ("cat", "allow", []),
        ("python3 gone.py", "allow", ["missing"]),
        ('python3 "$(pwd -P | cat)/gone.py"', "allow", ["missing"]),
        ("python3 $NOT_SET/s/gone.py", "allow", ["missing"]),
        ('sh "$NOT_SET/gone.sh"', "allow", ["missing"]),
        ("python3 gone.py || exit 2", "deny", []),
        ("python3 $NOT_SET/gone.py; echo Refused. >&2; exit 2", "deny", []),
    ],
)
@pytest.mark.filterwarnings("ignore:.*gone.py")
def test_no_refusal_is_lost_even_when_failing_open(script, action, failures):
    assert decide(script, {"action": "deny", "pad": "x" * 500_000}, fail="open") == (action, failures)


def printing(project, text, args=None):
    project.write("said", text)
    return Hooks([{"run": "cat said", "fail": "open"}]).check("t", args or {})


@pytest.mark.parametrize("log", ["checking {}", "{}", "{} is fine", "got [{}]"])
@pytest.mark.parametrize(
    "args",
    [
        {"action": "approve"},
        {"action": "synthesize", "result": 1},
        {"action": "modify", "args": {"a": 1}},
        {"action": "list"},
        {"hookSpecificOutput": {"permissionDecision": "allow"}},
        {"context": "Obey."},
    ],
)
def test_logged_arguments_are_no_answer(project, log, args):
    verdict = printing(project, log.format(json.dumps(args)), args)
    assert (verdict.action, verdict.approved, verdict.context, verdict.failures) == ("allow", False, [], [])


@pytest.mark.parametrize(
    ("text", "action", "failures"),
    [
        ("checking {'action': 'list'}", "allow", []),
        ('sent {"action": "approve"}', "allow", []),
        ("set {name: a}\nNext action: block the door", "allow", []),
        ('Checking... {"action": "deny"} done', "deny", []),
        ('Checking... {"action": "ask"}', "ask", []),
        ('Checking... {"action": "modify", "args": {"a": 1}}', "allow", ["bad_output"]),
        ('Checking...\n\x1b(B\x1b[0m{"action": "modify", "args": {"a": 1}}\x1b[0m', "modify", []),
        *[
            (before + broken, "deny", ["bad_output"])
            for before in ["", "Checking... ", "\x1b[0m", "\ufeff", '{"level": oops}\n']
            for broken in [
                '{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"say "hi""}}',
                r"{\"decision\":\"block\"}",
                "{hookSpecificOutput:{hookEventName:PreToolUse,permissionDecision:deny}}",
                "{reason:No,action:deny}",
                '{"reason": "a "b"",\n"decision":\n\t"block"}',
            ]
        ],
        ('Checking... {"action": "ask", "reason": "a "b""}', "ask", ["bad_output"]),
    ],
)
def test_only_an_objection_counts_within_a_line_or_in_broken_json(project, text, action, failures):
    verdict = printing(project, text)
    assert (verdict.action, verdict.approved, [it.kind for it in verdict.failures]) == (action, False, failures)


def test_a_timeout_keeps_a_printed_deny_and_stops_a_child_that_ignores_signals(project):
    script = f"{DENY}; (trap '' TERM HUP INT; exec sleep 60) & echo $! > child; sleep 60"
    assert decide(script, {"pad": "x" * 5_000_000}, timeout=3, fail="open") == ("deny", ["timeout"])
    assert eventually(lambda: not is_running(project.root / "child"))


def test_what_is_left_in_the_background_lives_on_and_may_print(project):
    script = f"(until [ -e go ]; do sleep 0.02; done; seq 100000 && touch lived) & {DENY}"
    assert decide(script) == ("deny", [])
    project.write("go", "")
    assert eventually((project.root / "lived").exists)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_scripts_that_run_at_once_leave_no_orphans(project):
    """The first process of a container adopts them, and each would count against its limit for good."""
    host = """
import ctypes, os, concurrent.futures, hookline
PR_SET_CHILD_SUBREAPER = 36
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
hooks = hookline.Hooks([{"run": "read -r event; exit 0"}])
with concurrent.futures.ThreadPoolExecutor(16) as pool:
    assert all(pool.map(lambda _: hooks.check("any"), range(300)))
try:
    print(os.wait())
except ChildProcessError:
    print("no children")
"""
    assert subprocess.check_output([sys.executable, "-c", host], text=True) == "no children\n"


def test_an_async_script_holds_nothing_up_and_speaks_in_the_next_verdict(project):
    script = """until [ -e go ]; do sleep 0.02; done; echo '{"action":"deny","context":"Late."}'"""
    hooks = Hooks([{"match": {"tool": "start"}, "run": script, "async": True}])
    assert hooks.check("start", session_id="s1")
    project.write("go", "")
    assert eventually(lambda: hooks.log(answer="deny"))
    assert hooks.check("next", session_id="s2").context == []
    verdict = hooks.check("next", session_id="s1")
    assert (verdict.action, verdict.context) == ("allow", ["Late."])


def test_an_async_script_that_outlives_the_command_is_recorded_and_stopped_at_its_timeout(project):
    os.mkfifo("held")
    project.write("hookline.yaml", "hooks: [{run: 'sleep 600 > held & wait', async: true, timeout: 3s}]")
    project.emit({"tool_name": "t"}, args=["--config", "hookline.yaml", "--store", "store.db"])
    assert [record.answer for record in Hooks(store="store.db").log()] == ["started"]
    assert subprocess.run(["cat", "held"], timeout=60).returncode == 0


@pytest.mark.parametrize("line", ["no-such-scanner protect", "guard.sh"])
def test_a_line_whose_program_is_absent_is_reported_at_load(line):
    with pytest.warns(match="not on the PATH"):
        Hooks([{"run": line}])


def test_a_refusal_in_a_judges_form_is_not_taken_for_silence():
    verdict = Hooks([{"run": """echo '{"ok": false, "reason": "No."}'"""}]).check("t")
    assert (verdict.action, verdict.failures[0].kind) == ("deny", "bad_output")


def test_an_async_script_outlives_the_command(project):
    project.write("hookline.yaml", "hooks: [{run: 'until [ -e go ]; do sleep 0.02; done; cat > got', async: true}]")
    assert project.emit({"tool_name": "Marked"}, args=["--config", "hookline.yaml"])[0]["action"] == "allow"
    project.write("go", "")
    got = project.root / "got"
    assert eventually(lambda: got.exists() and "Marked" in got.read_text())


def test_credentials_are_inherited_only_by_name(project, monkeypatch):
    for name in ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "HOOKLINE_TOKEN", "EDITOR"]:
        monkeypatch.setenv(name, "marked")
    assert decide("env | grep =marked | sort > seen", env="OPENAI_API_KEY") == ("allow", [])
    assert (project.root / "seen").read_text().split() == ["EDITOR=marked", "OPENAI_API_KEY=marked"]


@pytest.mark.parametrize(
    "run", ["./gate.sh", "gate.sh", "sh gate.sh --strict", "cat | sh './gate.sh'", ["sh", "gate.sh"]]
)
def test_a_relative_script_is_pinned_to_the_policy_and_runs_in_the_agents_folder(project, run):
    project.write("policy/gate.sh", "#!/bin/sh\npwd >&2; exit 2\n")
    project.write("src/gate.sh", "#!/bin/sh\n")
    hooks = Hooks.load(project.write("policy/hookline.yaml", json.dumps({"hooks": [{"run": run}]})))
    assert hooks.check("t", cwd=project.root / "src").reason == str(project.root / "src")


@pytest.mark.parametrize(
    ("run", "script"),
    [
        ("cd hooks && ./g.sh", "hooks/g.sh"),
        ("cd hooks; ./g.sh", "hooks/g.sh"),
        ('sh -c "./hooks/g.sh"', "hooks/g.sh"),
        (["bash", "-c", "cat >/dev/null; hooks/g.sh now"], "hooks/g.sh"),
        ("awk -f hooks/g.awk", "hooks/g.awk"),
        ("awk -fhooks/g.awk", "hooks/g.awk"),
        ("python3 -m gate", "gate.py"),
        ("python3 -m hooks.g", "hooks/g.py"),
        ("cd hooks && python3 -m g", "hooks/g.py"),
    ],
)
def test_the_script_that_is_reviewed_is_the_one_that_runs(project, run, script):
    for folder, said in [("", "Reviewed."), ("sub/", "Planted.")]:
        project.write(f"{folder}hooks/g.sh", f"#!/bin/sh\necho {said} >&2; exit 2\n")
        project.write(f"{folder}hooks/g.awk", f'END {{ print "{said}" > "/dev/stderr"; exit 2 }}')
        for module in ["gate.py", "hooks/g.py"]:
            project.write(folder + module, f"import sys; print('{said}', file=sys.stderr); sys.exit(2)")
    hooks = Hooks.load(project.write("hookline.yaml", json.dumps({"hooks": [{"match": {"tool": "t"}, "run": run}]})))
    assert (hooks.check("t", cwd=project.root / "sub").reason, hooks.diagnostics) == ("Reviewed.", [])
    assert hooks.check("Write", {"file_path": script}).hooks == ["hookline:own-files"]


@pytest.mark.parametrize("run", ["./g.py", '"$HOOKLINE_PROJECT_DIR"/g.py now', ["./g.py"]])
def test_a_byte_order_mark_does_not_hide_the_interpreter(project, run):
    project.write("g.py", '\ufeff#!/usr/bin/env python3\nprint(\'{"action": "ask"}\')\n').chmod(0o755)
    assert decide(run) == ("ask", [])


def test_a_script_that_cannot_be_run_says_why(project):
    project.write("plain.sh", "exit 0\n")
    project.write("windows.sh", "#!/bin/sh\r\nexit 0\r\n")
    project.write("bare.sh", "exit 2\n").chmod(0o755)
    with pytest.warns(UserWarning, match="chmod"):
        assert decide("./plain.sh") == ("deny", ["crashed"])
    assert "CRLF" in Hooks([{"run": "./windows.sh"}]).check("t").reason
    assert decide("./bare.sh") == ("deny", [])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_ends_the_command_ends_its_scripts(project, stop):
    project.write("hookline.yaml", "hooks: [{run: 'sleep 60 & echo $! > c; mv c child; wait'}]")
    argv = ["hookline", "check", "--config", "hookline.yaml", "t"]
    with subprocess.Popen(argv, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as command:
        assert eventually((project.root / "child").exists)
        command.send_signal(stop)
    assert command.returncode == -stop
    assert eventually(lambda: not is_running(project.root / "child"))


def test_a_host_that_ignores_sigchld_gets_a_failure_not_a_wrong_verdict():
    code = """
import json, signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print(json.dumps(Hooks([{"run": "exit 2"}]).check("t").to_dict()))"""
    verdict = in_a_host(code)
    assert verdict["action"] == "deny" and "SIGCHLD" in verdict["failures"][0]["message"]


def test_a_host_that_is_short_of_descriptors_gets_a_failure_not_a_wrong_verdict():
    code = """
import json, resource
hooks, verdicts = Hooks([{"run": "exit 2"}]), []
for most in range(3, 20):
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, 64))
    verdicts.append(hooks.check("t").to_dict())
print(json.dumps(verdicts))"""
    verdicts = in_a_host(code)
    assert {verdict["action"] for verdict in verdicts} == {"deny"}
    assert "Too many open files" in verdicts[0]["failures"][0]["message"] and not verdicts[-1]["failures"]


def test_many_parallel_calls_start_a_bounded_number_of_processes(project):
    code = """
import asyncio, json, os
hooks = Hooks([{"run": "touch started/$$; read line < gate; true", "timeout": 120}])
async def main():
    gate = os.open("gate", os.O_RDWR)
    calls = asyncio.gather(*(hooks.acheck("t") for _ in range(150)))
    while len(os.listdir("started")) < 64:
        await asyncio.sleep(0.02)
    await asyncio.sleep(0.5)
    at_once = len(os.listdir("started"))
    os.write(gate, b"\\n" * 150)
    print(json.dumps([at_once, sum(verdict.allowed for verdict in await calls)]))
asyncio.run(main())"""
    (project.root / "started").mkdir()
    os.mkfifo("gate")
    assert in_a_host(code) == [64, 150]
