"""The proxy's life beside its server's."""

import json
import os
import signal
import subprocess

import pytest
from wire import POLICY, call, content, proxy


def test_the_last_call_and_its_result_outlive_their_senders(project):
    policy = "hooks: [{ on: [PreToolUse, PostToolUse], run: sleep 0.2 }]"
    script = """read call && echo '{"id": 1, "result": {"content": []}}'; echo bye >&2; exit 7"""
    done = proxy(project, script, policy, input=json.dumps(call(1)))
    assert (done.returncode, done.stdout, done.stderr) == (7, '{"id": 1, "result": {"content": []}}\n', "bye\n")


def test_a_large_result_is_delivered_whole_after_the_server_s_exit(project):
    result = json.dumps({"id": 1, "result": content("word " * 2_000_000)}) + "\n"
    project.write("result.json", result)
    assert proxy(project, "read call; cat result.json", input=json.dumps(call(1, "other"))).stdout == result


@pytest.mark.parametrize(("name", "code"), [("TERM", -15), ("KILL", -9), ("USR1", 128 + signal.SIGUSR1)])
def test_it_ends_as_the_server_did(project, name, code):
    assert proxy(project, f"kill -{name} $$").returncode == code


def test_it_ends_with_the_server_though_both_pipes_stay_open(start):
    wire = start()
    wire.process.terminate()
    assert wire.process.wait(timeout=60) == -signal.SIGTERM
    wire.close()


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_signals_reach_the_server(project, name):
    project.write("policy.yaml", POLICY)
    script = f"trap 'exit 42' {name}; echo '{{}}'; while :; do sleep 0.05; done"
    command = ["hookline", "mcp", "-c", "policy.yaml", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert process.wait(timeout=60) == 42


def test_the_server_gets_the_environment_without_hookline_s_credentials(project):
    env = {**os.environ, "HOOKLINE_TOKEN": "person", "HOOKLINE_STORE": "memory", "OPENAI_API_KEY": "own"}
    assert proxy(project, "echo $HOOKLINE_TOKEN $HOOKLINE_STORE $OPENAI_API_KEY >&2", env=env).stderr == "own\n"


def test_hooks_that_cannot_fire_are_named(project):
    assert "`tests` never runs" in proxy(project, "", "hooks: [{ id: tests, on: Stop, deny: Test. }]").stderr


def test_no_server_starts_unguarded(project):
    missing = project.hookline("mcp", "--", "touch", "ran")
    assert (missing.returncode, "no policy file was found" in missing.stderr) == (1, True)
    assert proxy(project, "touch ran", "hooks: [{ dney: No. }]").returncode == 1
    assert not (project.root / "ran").exists()


def test_a_missing_server_is_named(project):
    project.write("hookline.yaml", "hooks: []")
    done = project.hookline("mcp", "--", "no-such-server")
    assert (done.returncode, "`no-such-server` cannot be started" in done.stderr) == (1, True)


def test_a_rule_that_needs_the_servers_name_is_reported(project):
    assert "--name" in proxy(project, "", "hooks: [{ match: { tool: mcp__files__wipe }, deny: No. }]").stderr
