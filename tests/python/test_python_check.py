"""`check` binds its own arguments, and must do so as any Python method does."""

import inspect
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


@pytest.mark.parametrize(
    ("args", "keywords", "message"),
    [
        ([], {}, "needs a `tool_name`"),
        ([LIST], {}, "needs a str"),
        (["Bash", LIST, "s1"], {}, "by name"),
        (["Bash"], {"tool_name": "Read"}, "multiple values for argument 'tool_name'"),
        (["Bash", LIST], {"args": LIST}, "multiple values for argument 'args'"),
    ],
)
def test_misuse_is_a_type_error(args, keywords, message):
    with pytest.raises(TypeError, match=message):
        Hooks().check(*args, **keywords)


def test_it_is_an_ordinary_method():
    class Strict(Hooks):
        def check(self, tool_name, args=None, **fields):
            return super().check("Bash", args, **fields)

    assert not Strict([{"match": {"tool": "Bash"}, "deny": "No."}]).check("Read")
    assert str(inspect.signature(Hooks().check)) == "(tool_name, args=None, *, session_id=None, **fields)"
    with pytest.raises(TypeError, match="descriptor"):
        Hooks.check(object(), "Bash")


def test_it_keeps_no_reference():
    hooks, args, field = Hooks(), dict(LIST), ["own"]
    hooks.pre_tool_use(lambda call: call.args and None)
    before = [sys.getrefcount(it) for it in (hooks, args, field)]
    for _ in range(100):
        hooks.check("Bash", args, own=field)
        with pytest.raises(TypeError):
            hooks.check("Bash", args, own=field, args=args)
    assert [sys.getrefcount(it) for it in (hooks, args, field)] == before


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
