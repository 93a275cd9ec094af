"""History, budgets and the audit trail."""

import json
import time

from hookline import Hooks

from .support import AFTER, ASK, DENY, TOKEN, UNTIL, deploy, prompt, succeed

SEND_BACK = {"id": "again", "on": "Stop", "deny": "Again.", "max_denials": 2}


def test_after_arms_a_hook_until_its_session_ends(store):
    hooks = Hooks([AFTER], store=store)
    assert hooks.check("WebFetch", session_id="s").allowed
    succeed(hooks, "Read", {"path": ".env"})
    prompt(hooks)
    assert [hooks.check("WebFetch", session_id=session).action for session in "st"] == ["deny", "allow"]
    hooks.emit("SessionEnd", session_id="s")
    assert hooks.check("WebFetch", session_id="s").allowed


def test_a_session_that_can_be_resumed_stays_armed(store):
    hooks = Hooks([AFTER], store=store)
    succeed(hooks, "Read", {"path": ".env"})
    hooks.emit("SessionEnd", session_id="s", transcript_path="s.jsonl")
    hooks.emit("SessionStart", session_id="s", source="resume")
    assert hooks.check("WebFetch", session_id="s").action == "deny"


def test_events_without_a_session_share_nothing_across_projects(project):
    here, there = (Hooks([UNTIL, ASK], store="shared.db", root=root) for root in (project.root, project.home))
    here.emit("PostToolUse", tool_name="Bash", args={"command": "pytest"})
    assert [hooks.check("Push").action for hooks in (there, here)] == ["deny", "allow"]
    here.approve(here.check("Deploy").ticket)
    assert [hooks.check("Deploy").action for hooks in (there, here)] == ["ask", "allow"]


def test_until_disarms_a_hook_until_the_next_prompt(store):
    hooks = Hooks([UNTIL], store=store)
    assert not hooks.check("Push", session_id="s").allowed
    succeed(hooks, "Bash", {"command": "pytest -q"})
    assert hooks.check("Push", session_id="s").allowed
    prompt(hooks)
    assert not hooks.check("Push", session_id="s").allowed


def test_send_backs_are_counted_for_each_agent(store):
    hooks = Hooks([{**SEND_BACK, "on": ["Stop", "SubagentStop"]}], store=store)
    assert [hooks.emit("Stop").action for _ in range(2)] == ["deny", "deny"]
    assert hooks.emit("SubagentStop", agent_id="a").action == "deny"
    assert [hooks.emit("Stop").action for _ in range(2)] == ["allow", "deny"]


def test_context_is_counted_once_when_an_approver_answers(store):
    hooks = Hooks([ASK, {"context": "12345"}], store=store, limits={"context_chars": 10})
    hooks.approver(lambda _: True)
    assert [deploy(hooks).context for _ in range(3)] == [["12345"], ["12345"], []]


def test_history_and_budgets_hold_across_one_shot_processes(shared_store, project):
    rules = [AFTER, SEND_BACK, {"match": {"tool": "Read"}, "context": "123456"}]
    project.write("policy.json", json.dumps({"hooks": rules, "limits": {"context_chars": 10}}))

    def once(event="PreToolUse", **fields):
        event = {"hook_event_name": event, "session_id": "s", **fields}
        return project.emit(event, args=["--config", "policy.json", "--store", shared_store])[0]

    assert [once("Stop")["action"] for _ in range(3)] == ["deny", "deny", "allow"]
    assert [once(tool_name="Read")["context"] for _ in range(3)] == [["123456"], ["1234"], []]
    once("UserPromptSubmit", prompt="Go on.")
    assert once(tool_name="Read")["context"] == ["123456"]
    once("PostToolUse", tool_name="Read", tool_input={"path": ".env"})
    assert once(tool_name="WebFetch")["action"] == "deny"


def test_a_flood_of_sessions_pushes_out_neither_a_ticket_nor_a_session_in_use():
    hooks = Hooks([ASK, AFTER, {"on": "SessionStart", "context": "Hello."}])
    ticket = deploy(hooks).ticket
    succeed(hooks, "Read", {"path": ".env"})
    for number in range(32_000):
        hooks.emit("SessionStart", session_id=str(number))
        if number % 2000 == 0:
            assert not hooks.check("WebFetch", session_id="s").allowed
    assert not hooks.check("WebFetch", session_id="s").allowed
    assert deploy(hooks).ticket == ticket


def test_the_trail_tells_who_decided_what(store):
    hooks = Hooks([ASK], store=store)
    hooks.on("PreToolUse", lambda _: 1 / 0, id="broken", tool="Break")
    hooks.check("Read", session_id="s")
    ticket = hooks.approve(deploy(hooks).ticket, by="me", reason="Fine.").ticket
    deploy(hooks)
    hooks.check("Break", session_id="t")
    records = hooks.log()
    assert [(it.kind, it.hook, it.answer, it.ticket, it.by) for it in records] == [
        ("hook", "deploys", "ask", ticket, None),
        ("verdict", "deploys", "ask", ticket, None),
        ("resolution", "deploys", "approve", ticket, "me"),
        ("hook", "deploys", "ask", ticket, None),
        ("verdict", "deploys", "allow", ticket, "me"),
        ("hook", "broken", "failed", None, None),
        ("verdict", "broken", "deny", None, None),
    ]
    run = records[5]
    assert (run.session, run.event, run.tool, run.scope, run.failure) == (
        "t",
        "PreToolUse",
        "Break",
        "session",
        "crashed",
    )
    assert ("ZeroDivisionError" in run.reason, run.duration_ms >= 0, run.time[-1]) == (True, True, "Z")


def test_the_trail_can_be_filtered_and_paged(store, project):
    hooks = Hooks([ASK, DENY], store=store)
    deploy(hooks)
    hooks.check("Read", {"path": "vendor/a"}, session_id="t")
    ids = [record.id for record in hooks.log()]

    def found(**filters):
        return [ids.index(record.id) for record in hooks.log(**filters)]

    assert found(session="t") == found(tool="Read") == found(hook="vendor") == found(answer="deny") == [2, 3]
    assert found(event="PreToolUse", project=str(project.root), since=time.time() - 3600) == [0, 1, 2, 3]
    assert found(since=time.time() + 3600) == found(event="Stop") == found(session="' OR 1=1") == found(limit=0) == []
    assert (found(kind="verdict"), found(limit=1), found(before=ids[2], limit=1)) == ([1, 3], [3], [1])
    assert found(after=ids[0], limit=2) == [1, 2]


def test_a_long_trail_is_read_whole(store):
    hooks = Hooks(store=store)
    for _ in range(100):
        hooks.pre_tool_use(lambda _: None)
    for _ in range(42):
        hooks.check("Read")
    assert [it.id for it in hooks.log(limit=None)] == [it.id for it in hooks.log(limit=None, after=0)]
    assert [it.id for it in hooks.log(limit=4150)] == list(range(51, 4201))


def test_credentials_are_masked_and_large_values_cut_before_anything_is_written(store, project, request):
    hooks = Hooks([ASK], store=store)
    hooks.pre_tool_use(lambda call: {"action": "ask", "reason": f"It has {TOKEN}. " + "Why? " * 9000})
    ticket = deploy(hooks, {"url": f"https://me:{TOKEN}@example.com", "text": "x" * 100_000}).ticket
    hooks.reject(ticket, f"Not with {TOKEN}. " + "No. " * 9000, by=TOKEN)
    written = json.dumps(hooks.log())
    assert (len(hooks.log()), len(written) < 16_000) == (4, True)
    if store.startswith("postgres"):
        tables = "SELECT t::text FROM hookline_state t UNION ALL SELECT t::text FROM hookline_audit t"
        written += request.getfixturevalue("database").sql(tables)
    written += "".join(file.read_text("latin-1") for file in project.home.glob("state/*"))
    assert TOKEN not in written


def test_retention_is_bounded(store):
    hooks = Hooks([DENY], store=store, limits={"audit_records": 40})
    for number in range(100):
        hooks.check("Read", {"path": f"vendor/{number}"})
    records = hooks.log()
    assert (40 <= len(records) <= 46, records[-1].args) == (True, {"path": "vendor/99"})


def test_one_projects_retention_spares_anothers_records(shared_store, project):
    careful = Hooks([ASK], store=shared_store)
    careless = Hooks([DENY], store=shared_store, root=project.home, limits={"audit_records": 0})
    careless.approve(deploy(careful).ticket)
    careless.check("Read", {"path": "vendor/a"})
    assert [(it.project, it.answer) for it in careful.log()] == [
        (str(project.root), it) for it in ("ask", "ask", "approve")
    ]


def test_widening_after_leaves_a_named_guard_armed(project):
    rule = "hooks: [{id: leak, after: {path: %s}, match: {tool: WebFetch}, deny: No.}]"
    hooks = Hooks.load(project.write("hookline.yaml", rule % ".env"))
    succeed(hooks, "Read", {"path": ".env"})
    project.write("hookline.yaml", rule % "[.env, '*.pem']")
    assert [hooks.check("WebFetch", session_id=session).action for session in "st"] == ["deny", "allow"]


def test_subagents_that_never_stop_are_forgotten_but_send_backs_are_not(store):
    rules = [{"on": "SubagentStart", "context": "12345"}, {"on": "SubagentStop", "deny": "Again."}]
    hooks = Hooks(rules, store=store, limits={"context_chars": 5})
    assert not hooks.emit("SubagentStop", session_id="s", agent_id="sent back")
    for agent in [*range(130), 0]:
        assert hooks.emit("SubagentStart", session_id="s", agent_id=f"a{agent}").context == ["12345"]
    assert hooks.emit("SubagentStop", session_id="s", agent_id="sent back")
