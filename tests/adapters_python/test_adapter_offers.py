"""The tools that a model is offered, when a server attaches the policy for each request."""

import pytest

from hookline import HooklineWarning, Hooks
from hookline._host.turn import TOOL_EVENTS, Attachment


def attach(hooks):
    return Attachment(hooks, {"name": "a test", "events": TOOL_EVENTS}, None, None, ())


def test_a_schema_is_built_once_and_a_new_tool_is_still_checked():
    def schema():
        built.append(True)
        return {"properties": {"path": {}}}

    built, hooks = [], Hooks()
    for _ in range(2):
        attach(hooks).offer({"read": schema})
    hooks.add_rule({"match": {"tool": "write", "args": {"pth": "x"}}, "deny": "No."})
    with pytest.warns(HooklineWarning, match="`pth`, which none of its tools has"):
        attach(hooks).offer({"read": schema, "write": schema})
    assert len(built) == 2
