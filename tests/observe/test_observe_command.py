"""What the command shows of observed hooks, of counts and of the audit trail."""

import json
import re
import socket

PUSH = {"match": {"command": "git push"}, "ask": "A push needs sign-off."}
TRIAL = {"id": "trial", "match": {"command": "rm"}, "deny": "No removing.", "mode": "observe"}


def policy(project, *hooks):
    """One hook a line, from line 2 on."""
    project.write("hookline.yaml", "hooks:\n" + "".join(f"  - {json.dumps(hook)}\n" for hook in hooks))


def shell(line, **fields):
    return {"tool_name": "Bash", "tool_input": {"command": line}, "session_id": "s", **fields}


def counts(project, *options):
    hooks = json.loads(project.hookline("stats", "--json", *options).stdout)["hooks"]
    return {id: (it["fired"], it["approved"], it["rejected"]) for id, it in hooks.items()}


def records(project, *options):
    return [json.loads(line) for line in project.hookline("log", "--json", *options).stdout.splitlines()]


def test_counts_follow_a_rule_without_an_id_when_its_line_moves(project):
    policy(project, PUSH)
    first, again, second = project.emit(shell("git push a"), shell("git push a"), shell("git push b"))
    assert first["ticket"] == again["ticket"]
    project.hookline("approve", first["ticket"])
    project.hookline("reject", second["ticket"])
    project.emit(shell("git push a"), shell("git push b"))
    assert counts(project)["hookline.yaml:2"] == (2, 1, 1)

    policy(project, {"match": {"command": "rm"}, "deny": "No."}, PUSH)
    assert [counts(project)[f"hookline.yaml:{line}"] for line in (2, 3)] == [(0, 0, 0), (2, 1, 1)]
    assert "Never fired: hookline.yaml:2\n" in project.hookline("stats").stdout
    runs = {it["id"]: it["runs"]["count"] for it in json.loads(project.hookline("list", "--json").stdout)["hooks"]}
    assert (runs["hookline.yaml:2"], runs["hookline.yaml:3"]) == (0, 5)


def test_a_yes_in_the_agents_own_dialog_counts_as_approved(project):
    policy(project, {"id": "push", **PUSH})

    def send(name, number, **fields):
        call = shell(f"git push {number}", tool_use_id=f"call-{number}", cwd=str(project.root), **fields)
        return project.hookline("hook", "claude", input=json.dumps({"hook_event_name": name, **call})).stdout

    for number in range(5):
        assert json.loads(send("PreToolUse", number))["hookSpecificOutput"]["permissionDecision"] == "ask"
        assert "Nearly always" not in project.hookline("stats").stdout
        send("PostToolUse", number, tool_response={"stdout": ""})
    send("PreToolUse", 5)
    assert counts(project)["push"] == (6, 5, 0)
    assert "Nearly always approved: push\n" in project.hookline("stats").stdout
    assert {it["agent"] for it in records(project, "--kind", "resolution")} == {"claude"}


def test_an_observed_limit_counts_as_the_real_one_would(project):
    limit = {"id": "budget", "match": {"tool": "refund"}, "limit": {"max": 100, "sum": "args.amount"}, "deny": "Spent."}

    def refunds(session):
        amounts = (60, 60, 40, 1)
        return project.emit(
            *({"tool_name": "refund", "tool_input": {"amount": n}, "session_id": session} for n in amounts)
        )

    policy(project, {**limit, "mode": "observe"})
    tried = refunds("trial")
    assert all(verdict["allowed"] for verdict in tried)
    assert counts(project)["budget"] == (2, 0, 0)
    policy(project, limit)
    stopped = [not verdict["allowed"] for verdict in refunds("real")]
    assert [bool(verdict["observed"]) for verdict in tried] == stopped == [False, True, False, True]


def test_check_list_log_and_stats_show_that_a_hook_only_observes(project):
    policy(project, TRIAL)
    done = project.hookline("check", "--shell", "rm a")
    assert (done.returncode, done.stdout) == (0, "allow\n  observe trial would deny: No removing.\n")
    assert re.search(r"trial +project +enabled +deny \(observe\)", project.hookline("list").stdout)
    assert "trial  (observed)" in project.hookline("log").stdout
    assert re.search(r"trial +deny \(observe\) +1 ", project.hookline("stats").stdout)


def test_a_case_can_expect_what_is_observed(project):
    policy(project, TRIAL)
    steps = [{"send": "rm a", "expect": {"observed": wanted}} for wanted in (["deny"], [])]
    project.write("hookline.test.yaml", json.dumps({"steps": steps}))
    shown = project.hookline("test").stdout
    assert "1 passed, 1 failed" in shown and "wanted  observed []" in shown and "trial would deny" in shown


def test_log_pending_and_stats_filter_by_user_and_log_resumes(project):
    policy(project, {"id": "push", **PUSH})
    project.emit(shell("git push", user={"id": "u1"}), shell("git push", user={"id": "u2"}))
    assert [it["user"] for it in json.loads(project.hookline("pending", "--user", "u2", "--json").stdout)] == [
        {"id": "u2"}
    ]
    assert {it["user"]["id"] for it in records(project, "--user", "u1")} == {"u1"}
    assert counts(project, "--user", "u1")["push"] == (1, 0, 0)
    every = records(project)
    assert records(project, "--after", every[1]["id"]) == every[2:] != []
    assert records(project, "--after", every[-1]["id"]) == []


def test_verbose_shows_who_where_what_matched_and_what_was_printed(project):
    policy(project, {"id": "talk", "run": "echo first; echo second >&2"}, PUSH)
    project.hookline("trust", "--yes")
    (verdict,) = project.emit(shell("git push -f", user={"id": "u1"}))
    project.hookline("approve", verdict["ticket"], "--args", '{"command": "git push"}')
    shown = project.hookline("log", "--verbose").stdout
    for row in [
        "output  first",
        "output  second",
        "matched git push",
        'user    {"id":"u1"}',
        f"machine {socket.gethostname()}",
        f"policy  {records(project)[0]['policy']}",
        'asked   {"command":"git push -f"}',
        'instead {"command":"git push"}',
    ]:
        assert f"\n  {row}" in shown
    assert "output" not in project.hookline("log").stdout
