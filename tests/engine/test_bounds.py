"""Shapes of input that would take far more time or memory than their size are refused, quickly and by name."""

import json
import sqlite3
import time

import pytest

from hookline import Hooks

GUARD = {"match": {"pattern": "forbidden"}, "deny": "Found."}


def test_too_many_values_are_not_read(project):
    limits = {"event_values": 100_000}
    project.write("hookline.yaml", json.dumps({"hooks": [GUARD], "limits": limits}))
    under, over = ({"rows": [[0]] * count} for count in (49_000, 51_000))
    hooks = Hooks([GUARD], limits=limits)
    in_python = [hooks.check("load", args).to_dict() for args in (under, over)]
    for passed, refused in in_python, project.emit(*({"tool_name": "load", "tool_input": it} for it in (under, over))):
        assert (passed["action"], passed["failures"]) == ("allow", [])
        assert refused["action"] == "deny" and "limits.event_values" in refused["reason"]


def test_commas_in_text_are_not_values(project):
    project.write("hookline.yaml", json.dumps({"hooks": [GUARD], "limits": {"event_values": 100_000}}))
    assert project.emit({"tool_name": "Write", "tool_input": {"content": '\\",' * 200_000}})[0]["action"] == "allow"


@pytest.mark.parametrize(
    ("text", "action", "failures"),
    [
        ("curl localhost\n" * 20_000, "allow", []),
        ("curl localhost\n" * 20_000 + "curl example.com", "deny", []),
        ("curl " * 400_000 + "localhost", "deny", ["too_large"]),
    ],
    ids=["passes", "matches", "quadratic"],
)
def test_a_lookahead_on_a_long_text(text, action, failures):
    verdict = Hooks([{"match": {"pattern": "curl(?!.*localhost)"}, "deny": "No."}]).check("Write", {"content": text})
    assert (verdict.action, [it.kind for it in verdict.failures]) == (action, failures)


def test_a_locked_store_holds_up_no_plain_verdict_and_loses_no_record(project):
    project.write("hookline.yaml", json.dumps({"hooks": [GUARD]}))
    hooks = Hooks.load("hookline.yaml", store="state.db")
    hooks.check("Bash", {"command": "forbidden 0"})
    with sqlite3.connect("state.db") as other:
        other.execute("BEGIN IMMEDIATE")
        started = time.monotonic()
        assert [hooks.check("Bash", {"command": f"forbidden {n}"}).action for n in (1, 2)] == ["deny", "deny"]
        for line, is_denied in ("ls", False), ("forbidden 3", True):
            event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}}
            done = project.hookline("hook", "claude", "--store", "state.db", input=json.dumps(event))
            assert ('"deny"' in done.stdout) == is_denied
        # One wait for the lock takes ten seconds.
        assert time.monotonic() - started < 9
    for _ in range(2):
        verdicts = [it.args["command"] for it in hooks.log() if it.kind == "verdict"]
        assert verdicts == [f"forbidden {n}" for n in range(4)]


def test_a_spent_ticket_keeps_only_the_start_of_its_arguments():
    hooks, args = Hooks([{"ask": "Sure?"}]), {"content": "x" * 100_000, "path": "a.txt"}
    ticket = hooks.check("Write", args).ticket
    assert hooks.approve(ticket).args == args
    assert hooks.check("Write", args).allowed
    kept = hooks.ticket(ticket).args
    assert kept["path"] == "a.txt" and len(kept["content"]) < 3000
