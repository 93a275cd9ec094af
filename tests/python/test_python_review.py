"""What runs is what every hook, and the person who approved it, has seen."""

import json

import pytest

from hookline import HooklineError, HooklineWarning, Hooks, deny, modify

ASK = {"ask": "This needs sign-off."}
CAP = "#!/bin/sh\nif grep -q 50000; then echo Too much. >&2; exit 2; fi\n"


def cap(call):
    return deny("Too much.") if call.args["amount"] > 1000 else None


@pytest.mark.parametrize("checker", ["callback", "script"])
@pytest.mark.parametrize(("amount", "action"), [(50000, "deny"), (300, "modify")])
@pytest.mark.parametrize("is_on_the_spot", [False, True])
def test_an_approvers_edit_meets_callbacks_and_scripts(project, checker, amount, action, is_on_the_spot):
    hooks = Hooks([ASK])
    if checker == "callback":
        hooks.on("PreToolUse", cap)
    else:
        hooks.add_rule({"run": [str(project.write("cap.sh", CAP))]})
    if is_on_the_spot:
        hooks.approver(lambda ticket: modify({"amount": amount}))
    else:
        hooks.approve(hooks.check("refund", {"amount": 200}).ticket, args={"amount": amount})
    verdict = hooks.check("refund", {"amount": 200})
    assert (verdict.action, "Too much." in verdict.reason) == (action, action == "deny")


@pytest.mark.parametrize(("amount", "action"), [(5000, "deny"), (900, "modify")])
def test_a_later_rewrite_meets_an_earlier_cap(amount, action):
    hooks = Hooks()
    hooks.on("PreToolUse", cap)
    hooks.on("PreToolUse", lambda call: modify({"amount": amount}))
    assert hooks.check("refund", {"amount": 500}).action == action


def shown(args, tool="Bash"):
    """The arguments as the ticket and the trail have them."""
    hooks = Hooks([ASK])
    ticket = hooks.ticket(hooks.check(tool, args).ticket)
    return ticket.args, next(record["args"] for record in hooks.log() if record.get("args"))


@pytest.mark.parametrize("rest", [";./wipe.sh", "&&./wipe.sh", "|./wipe.sh", "$(./wipe.sh)", "`./wipe.sh`", ">wipe.sh"])
@pytest.mark.parametrize("start", ["DB_PASSWORD=", "mysql --password="])
def test_a_mask_never_hides_a_command(start, rest):
    for args in shown({"command": f"{start}q8Zr4Lm2Vx9Tb7Kd{rest}"}):
        assert "wipe.sh" in args["command"]
        assert "q8Zr4Lm2" not in args["command"]


def test_a_long_value_is_cut_and_the_other_fields_stay():
    for args in shown({"content": "word " * 250_000, "file_path": "notes.md", "mode": 420}, "Write"):
        assert (args["file_path"], args["mode"], args["content"][:9]) == ("notes.md", 420, "word word")
        assert len(json.dumps(args)) < 1_100_000


def test_the_approver_is_asked_once_about_a_ticket():
    hooks, asked = Hooks([ASK]), []
    hooks.approver(asked.append)
    tickets = {hooks.check("refund", {"amount": 200}).ticket for _ in range(3)}
    assert [ticket.ticket for ticket in asked] == list(tickets)


def test_a_second_approver_is_an_error_and_the_first_stays():
    hooks = Hooks([ASK])
    hooks.approver(lambda ticket: False)
    with pytest.raises((HooklineError, ValueError), match="an approver already"):
        hooks.approver(lambda ticket: True)
    assert hooks.check("refund", {}).action == "deny"


def test_a_rewrite_that_drops_the_command_is_warned_of():
    hooks = Hooks()
    hooks.on("PreToolUse", lambda call: modify({"timeout": 5}), id="hurry")
    with pytest.warns(HooklineWarning, match="hurry rewrote the call without `command`"):
        verdict = hooks.check("Bash", {"command": "ls"})
    assert "without `command`" in verdict.directives["systemMessage"]


def test_the_trail_says_that_a_send_back_was_overruled():
    hooks = Hooks(limits={"send_backs": 1})
    hooks.on("Stop", lambda event: deny("Not yet."), id="unfinished")
    assert [hooks.emit("Stop").action for _ in range(2)] == ["deny", "allow"]
    last = hooks.log(hook="unfinished")[-1]
    assert (last.answer, "Not yet. (Overruled" in last.reason) == ("deny", True)


@pytest.mark.parametrize("event", ["PostToolUse", "PostToolUseFailure", "AfterModel"])
@pytest.mark.parametrize(("fail", "action"), [("closed", "deny"), ("open", "allow")])
def test_a_callback_that_fails_on_a_result_withholds_it(event, fail, action):
    hooks = Hooks()
    hooks.on(event, lambda event: 1 / 0, fail=fail)
    assert hooks.emit(event, tool_name="lookup", result="private").action == action
