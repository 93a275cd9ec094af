"""How `check` takes its arguments."""

import subprocess
import sys

import pytest

from hookline import Hooks

LIST = {"command": "ls"}


@pytest.mark.parametrize(
    ("args", "keywords", "expected"),
    [
        (["Bash"], {}, {"tool_input": {}}),
        (["Bash", None], {"session_id": None}, {"tool_input": {}}),
        (["Bash", LIST], {"session_id": "s1"}, {"session_id": "s1"}),
        (["Bash"], {"session_id": 7, "args": LIST}, {"session_id": "7"}),
        ([], {"args": LIST, "tool_name": "Bash"}, {}),
        (["Bash"], {"tool_input": LIST}, {}),
        (["Bash", LIST], {"cwd": "/a", "session_id": "s1", "own": [1]}, {"cwd": "/a", "session_id": "s1", "own": [1]}),
    ],
)
def test_arguments_go_by_position_or_by_name(args, keywords, expected):
    usual = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": LIST}
    assert Hooks().check(*args, **keywords).event.to_dict() == usual | expected


def test_it_decides_while_the_interpreter_shuts_down():
    program = """
import hookline, os
class Last:
    def __del__(self, write=os.write, hooks=hookline.Hooks([{"deny": "No."}])):
        write(1, hooks.check("Bash").action.encode())
last = Last()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("deny", "")
