"""A policy file that is being saved, emptied or deleted, under each kind of host."""

import json
import subprocess
import sys
import time
import warnings

import pytest

from hookline import Hooks

POLICY = "hooks:\n  - match: {path: dist/}\n    deny: Built.\n  - match: {path: vendor/}\n    deny: Off limits.\n"
ARGS = {"command": "cat vendor/a"}
SERVER = """
import json, sys
for line in sys.stdin:
    result = {"tools": [{"name": "Bash", "inputSchema": {}}], "content": [{"type": "text", "text": "ran"}]}
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}), flush=True)
"""


class Hook:
    """A new process for each call."""

    def __init__(self, project):
        self.project, self.said = project, ""

    def denies(self):
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": ARGS}
        done = self.project.hookline("hook", "claude", input=json.dumps({**event, "cwd": str(self.project.root)}))
        reply = json.loads(done.stdout or "{}")
        self.said += reply.get("systemMessage", "")
        return done.returncode == 2 or reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    def close(self):
        return self.said


class Proxy:
    def __init__(self, project):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(["hookline", "mcp", "--", sys.executable, "-c", SERVER], text=True, **pipes)

    def denies(self):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "Bash", "arguments": ARGS}}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        while "id" not in (response := json.loads(self.process.stdout.readline())):
            pass
        return response["result"].get("isError", False)

    def close(self):
        return self.process.communicate(timeout=60)[1]


class Library:
    def __init__(self, project):
        self.hooks, self.said = Hooks.discover(), ""

    def denies(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            verdict = self.hooks.check("Bash", ARGS)
        self.said += "".join(str(warning.message) for warning in caught)
        return verdict.action == "deny"

    def close(self):
        return self.said


@pytest.fixture
def file(project):
    return project.write("hookline.yaml", POLICY)


@pytest.fixture(params=[Hook, Proxy, Library])
def host(request, project, file):
    host = request.param(project)
    assert host.denies()
    return host


@pytest.mark.parametrize("cut", [0, POLICY.index("  - match: {path: vendor/}"), POLICY.index("vendor")])
def test_no_call_slips_through_a_slow_save(host, file, cut):
    save = 'exec 3> "$0"; printf %s "$1" >&3; echo begun; sleep 0.03; printf %s "$2" >&3'
    with subprocess.Popen(["sh", "-c", save, file, POLICY[:cut], POLICY[cut:]], stdout=subprocess.PIPE) as editor:
        editor.stdout.readline()
        was_denied = host.denies()
    host.close()
    assert was_denied


def test_an_emptied_file_stays_in_force_until_it_says_that_it_has_no_hooks(host, file):
    file.write_text("")
    time.sleep(0.25)
    assert host.denies()
    assert host.denies()
    file.write_text("{}")
    assert not host.denies()
    assert "last good text stays in force" in host.close()


def test_a_deleted_file_is_reported_and_applies_again_once_restored(host, file):
    file.unlink()
    assert not host.denies()
    file.write_text(POLICY)
    assert host.denies()
    assert "has been deleted" in host.close()
