"""A budget is decided and counted in one transaction, and what a policy redacts stays out of the store."""

import json
from pathlib import Path

import pytest

from hookline import Hooks

from .support import finish, start_together

BUDGET = {"match": {"tool": "refund"}, "limit": {"max": 500, "sum": "args.amount"}, "deny": "Used up."}
SIGN_OFF = {"match": {"tool": "refund", "when": "args.amount > 100"}, "ask": "Sign this off."}


def refund(hooks, amount, **fields):
    return hooks.check("refund", {"amount": amount}, **{"session_id": "s", **fields})


def assert_left(hooks, amount):
    assert [refund(hooks, amount + 1).action, refund(hooks, amount).action] == ["deny", "allow"]


def test_of_24_processes_that_race_for_a_budget_of_five_exactly_five_pass(shared_store):
    # The first budget is one session's. The second is one user's, over sessions that share no lock.
    race = """
        limits = {"own": {}, "shared": {"per": "user.id", "window": "1h"}}
        rules = [
            {"match": {"tool": tool}, "limit": {"max": 500, "sum": "args.amount", **limit}, "deny": "Used up."}
            for tool, limit in limits.items()
        ]
        hooks = Hooks(rules, store=sys.argv[1])
        print("ready", flush=True)
        for tool, session in [("own", "s"), ("shared", sys.argv[2])]:
            sys.stdin.readline()
            verdict = hooks.check(tool, {"amount": 100}, session_id=session, user={"id": "u"})
            print(verdict.action, verdict.failures, flush=True)
    """
    racers, five = start_together(24, race, shared_store), ["allow []\n"] * 5 + ["deny []\n"] * 19
    assert sorted(racer.stdout.readline() for racer in racers) == five
    for racer in racers:
        racer.stdin.write("go\n")
        racer.stdin.flush()
    assert sorted(racer.stdout.readline() for racer in racers) == five
    assert [finish(racer) for racer in racers] == [[]] * 24


@pytest.mark.parametrize(("edit", "left"), [(None, 50), ({"amount": 420}, 80)], ids=["as asked", "edited"])
def test_a_held_call_counts_once_when_it_is_approved(store, edit, left):
    hooks = Hooks([BUDGET, SIGN_OFF], store=store)
    ticket = refund(hooks, 450).ticket
    assert refund(hooks, 450).ticket == ticket
    hooks.approve(ticket, args=edit)
    verdict = refund(hooks, 450)
    assert (verdict.allowed, verdict.args) == (True, {"amount": 500 - left})
    hooks.emit("PostToolUse", tool_name="refund", args=verdict.args, result="Done.", session_id="s")
    assert_left(hooks, left)


def test_a_call_that_an_approver_callback_lets_through_counts_once(store):
    hooks = Hooks([BUDGET, SIGN_OFF], store=store)
    hooks.approver(lambda ticket: True)
    assert refund(hooks, 450).allowed
    assert_left(hooks, 50)


def test_an_edit_cannot_take_a_call_past_the_budget(store):
    hooks = Hooks([BUDGET, SIGN_OFF], store=store)
    hooks.approve(refund(hooks, 200).ticket, args={"amount": 501})
    verdict = refund(hooks, 200)
    assert (verdict.action, verdict.reason) == ("deny", "Used up.")
    assert [refund(hooks, 100).action for _ in range(6)] == ["allow"] * 5 + ["deny"]


def test_an_approval_does_not_lift_a_budget_that_was_spent_meanwhile(store):
    hooks = Hooks([BUDGET, SIGN_OFF], store=store)
    ticket = refund(hooks, 450).ticket
    assert refund(hooks, 100).allowed
    hooks.approve(ticket)
    assert refund(hooks, 450).action == "deny"


def test_a_limit_that_asks_lets_one_approved_call_past_it(store):
    hooks = Hooks([{"limit": {"max": 1}, "ask": "One more?"}], store=store)
    assert refund(hooks, 1).allowed
    hooks.approve(refund(hooks, 2).ticket)
    assert [refund(hooks, 2).action, refund(hooks, 2).action] == ["allow", "ask"]


def test_an_approval_is_bound_to_its_user(store):
    hooks = Hooks([SIGN_OFF], store=store)
    hooks.approve(refund(hooks, 200, user={"id": "a"}).ticket)
    assert [refund(hooks, 200, user={"id": name}).action for name in "ba"] == ["ask", "allow"]


def test_personal_data_is_masked_in_tickets_and_the_trail(store):
    redact = {"on": "PostToolUse", "redact": ["email", "card", {"regex": r"ACC-\d+"}]}
    hooks = Hooks([redact, {"match": {"tool": "pay", "pattern": r"\S+@\S+"}, "ask": "Check this."}], store=store)
    args = {"to": "buyer@example.com", "card": 4111111111111111, "note": "For ACC-99812, with thanks"}
    ticket = hooks.check("pay", args, session_id="s").ticket
    hooks.approve(ticket, reason="I rang buyer@example.com")
    assert hooks.check("pay", args, session_id="s").args == args
    hooks.emit("PostToolUse", tool_name="pay", args=args, result="Paid buyer@example.com", session_id="s")
    shown = [json.dumps(hooks.ticket(ticket)), json.dumps(hooks.log())]
    assert all("with thanks" in text for text in shown)
    files = Path(store).parent.glob("store.db*") if store.endswith(".db") else []
    for text in [*shown, *(file.read_bytes().decode("latin-1") for file in files)]:
        assert [part for part in ["buyer@", "4111111111111111", "ACC-99812"] if part in text] == []
