"""The SQLite file: its privacy, its format, and what happens when it cannot be used."""

import contextlib
import json
import os
import shutil
import sqlite3
import stat
import tempfile
from pathlib import Path

import pytest

from hookline import HooklineWarning, Hooks, StoreError

from .support import AFTER, ASK, DENY, PROD, deploy, finish, prompt, start_python

FIXTURE = Path(__file__).parent / "fixtures/format-1.db"


def execute(file, statement):
    with contextlib.closing(sqlite3.connect(file)) as connection:
        connection.executescript(statement)


def test_it_is_made_on_first_use_for_the_user_alone(project):
    project.write("hookline.yaml", json.dumps({"hooks": [ASK]}))
    hooks, folder = Hooks.discover(), project.home / ".local/state/hookline"
    assert (hooks.check("Read").allowed, hooks.pending(), hooks.log(), list(folder.glob("*.db"))) == (True, [], [], [])
    usual = os.umask(0)
    try:
        deploy(hooks)
    finally:
        os.umask(usual)
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in [folder, *folder.iterdir()]}
    assert {modes.pop(note.name) for note in folder.glob("*.note")} == {0o600}
    assert modes == {"hookline": 0o700, "store.db": 0o600, "store.db-wal": 0o600, "store.db-shm": 0o600}


def test_a_store_that_is_deleted_while_running_is_made_again(project):
    hooks = Hooks([ASK], store="state/store.db")
    deploy(hooks)
    shutil.rmtree("state")
    assert project.hookline("approve", deploy(hooks).ticket, "--store", "state/store.db").returncode == 0
    assert deploy(hooks).allowed


def test_one_who_only_reads_follows_a_store_that_is_made_again():
    agent, approver = Hooks([ASK], store="state/store.db"), Hooks(store="state/store.db")
    deploy(agent)
    assert len(approver.pending()) == 1
    shutil.rmtree("state")
    ticket = deploy(agent).ticket
    assert [held.ticket for held in approver.pending()] == [ticket]


def test_hundreds_of_threads_need_few_open_files():
    code = """
        import resource, threading
        from concurrent.futures import ThreadPoolExecutor
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        hooks, together = Hooks([ASK], store="store.db"), threading.Barrier(200)
        def deploy(number):
            together.wait()
            return hooks.check("Deploy", {"number": number}).action
        print(*ThreadPoolExecutor(200).map(deploy, range(400)), len(hooks.log(kind="verdict", limit=1000)))
    """
    assert finish(start_python(code)) == ["ask"] * 400 + ["400"]


@pytest.mark.parametrize(("variable", "store"), [("store.db\r", None), (" store.db ", None), ("store.db", "")])
def test_blanks_in_a_name_make_no_other_store(monkeypatch, variable, store):
    ticket = deploy(Hooks([ASK], store="store.db")).ticket
    monkeypatch.setenv("HOOKLINE_STORE", variable)
    assert [held.ticket for held in Hooks(store=store).pending()] == [ticket]


def test_a_link_to_a_store_is_the_store(project):
    ticket = deploy(Hooks([ASK], store="real.db")).ticket
    os.symlink("real.db", "link.db")
    assert Hooks(store="link.db").approve(ticket).state == "approved"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.write_text("These are my notes.\n" * 50), "not a database"),
        (lambda file: file.write_bytes(FIXTURE.read_bytes()[:5000]), "malformed"),
        (
            lambda file: execute(shutil.copy(FIXTURE, file), "PRAGMA user_version = 2"),
            "format 2, from a newer hookline",
        ),
        (lambda file: execute(file, "CREATE TABLE recipes (name)"), "another program's"),
        (lambda file: execute(file, "PRAGMA application_id = 7"), "another program's"),
    ],
)
def test_an_unusable_store_is_named_left_as_it_is_and_allows_nothing_that_needs_it(project, spoil, cause):
    file = project.root / "store.db"
    spoil(file)
    before = file.read_bytes()
    hooks = Hooks([ASK, DENY, AFTER], store=file)
    with pytest.warns(HooklineWarning, match=cause):
        held = deploy(hooks)
    assert (held.action, held.ticket, cause in held.reason, str(file) in held.reason) == ("deny", None, True, True)
    assert hooks.check("WebFetch").action == "deny"
    assert hooks.check("Read", {"path": "vendor/a"}).reason == DENY["deny"]
    assert hooks.check("Read", {"path": "a"}).allowed
    assert {"store", "audit-lost"} <= {diagnostic.code for diagnostic in hooks.diagnostics}
    with pytest.raises(StoreError, match=cause):
        hooks.pending()
    listed = project.hookline("pending", "--store", file)
    assert (listed.returncode, cause in listed.stderr, file.read_bytes() == before) == (1, True, True)


@pytest.mark.filterwarnings("ignore::hookline.HooklineWarning")
def test_a_path_that_cannot_be_a_store_is_not_taken_for_an_empty_one(project):
    hooks = Hooks([AFTER, {"on": "Stop", "deny": "Again.", "max_denials": 99}], store=project.write("a", "") / "b.db")
    with pytest.raises(StoreError, match="Not a directory"):
        hooks.pending()
    assert hooks.check("WebFetch").action == "deny"
    assert [hooks.emit("Stop").action for _ in range(9)] == ["deny"] * 8 + ["allow"]


def test_a_read_only_store_turns_no_hold_into_an_allow():
    prepare = """
        hooks = Hooks([ASK], store=sys.argv[1])
        hooks.approve(hooks.check("Deploy", {"n": 1}).ticket)
        hooks.reject(hooks.check("Deploy", {"n": 2}).ticket)
        hooks.check("Deploy", {"n": 3})
    """
    use = """
        import os
        hooks = Hooks([AFTER, {"match": {"tool": "Deploy"}, "context": "The ask rule has gone."}], store=sys.argv[1])
        import hookline._rows, warnings
        if os.geteuid() == 0:
            os.setuid(65534)
        print(*(hooks.check("Deploy", {"n": n}).action for n in (1, 2, 3, 4)), hooks.check("WebFetch").action)
        print(len(hooks.pending()))
    """
    with tempfile.TemporaryDirectory() as folder:
        finish(start_python(prepare, f"{folder}/store.db"))
        for file in Path(folder).iterdir():
            file.chmod(0o444)
        os.chmod(folder, 0o555)
        assert finish(start_python(use, f"{folder}/store.db")) == ["deny", "deny", "deny", "allow", "deny", "1"]


def test_a_full_disk_loses_neither_an_approval_nor_a_milestone():
    fill = """
        import resource
        hooks = Hooks([ASK, AFTER], store="store.db")
        hooks.approve(hooks.check("Deploy").ticket)
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
        print(hooks.emit("PostToolUse", tool_name="Read", args={"path": ".env"}).failures[0].hook)
        print(hooks.check("Deploy").action, hooks.check("WebFetch").action)
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        print(hooks.check("Deploy").action, hooks.check("Deploy").action)
        print(Hooks([AFTER], store="store.db").check("WebFetch").action)
    """
    assert finish(start_python(fill)) == ["hookline:store", "deny", "deny", "allow", "ask", "deny"]


def test_a_store_in_format_1_opens_whole(project):
    """The file is never made again: it stands for the stores that users have. fixtures/README.md lists its contents."""
    hooks = Hooks([AFTER], store=shutil.copy(FIXTURE, project.root / "store.db"))
    tickets = {it.session: it.ticket for it in hooks.log(kind="verdict", answer="ask")}
    assert {state: hooks.ticket(ticket).state for state, ticket in tickets.items()} == {
        state: state for state in ("pending", "approved", "rejected", "expired", "spent")
    }
    (waiting,) = hooks.pending()
    assert (waiting.tool_name, waiting.args, waiting.reason) == ("Deploy", PROD, ASK["ask"])
    assert [(it.session, it.answer, it.by) for it in hooks.log(kind="resolution")] == [
        ("approved", "approve", "operator"),
        ("rejected", "reject", "operator"),
        ("spent", "approve", "operator"),
    ]
    assert len(hooks.log()) == 17

    verdicts = {state: deploy(hooks, session_id=state) for state in tickets}
    assert [verdict.action for verdict in verdicts.values()] == ["ask", "modify", "deny", "allow", "deny"]
    assert (verdicts["approved"].args, verdicts["rejected"].reason) == (
        {"target": "staging"},
        "Rejected by operator: No.",
    )
    prompt(hooks, "rejected")
    assert deploy(hooks, session_id="rejected").allowed

    assert hooks.check("WebFetch", session_id="history").action == "deny"
    hooks.add_rule({"id": "again", "on": "Stop", "deny": "Again.", "max_denials": 2})
    assert [hooks.emit("Stop", session_id="history").action for _ in range(2)] == ["deny", "allow"]


def test_trust_from_format_1_still_counts(project):
    file = shutil.copy(FIXTURE, project.home / "store.db")
    # Trust is kept by the project's path, which is /project in the fixture.
    here = "".join(c if c.isalnum() or c in "-_" else f"%{ord(c):02X}" for c in str(project.root))
    execute(file, f"UPDATE hookline_state SET key = replace(key, '%2Fproject', '{here}') WHERE key LIKE 'trust/%'")
    project.write("hookline.yaml", "hooks: [{id: greeting, on: SessionStart, context: Hello.}]")
    assert Hooks.discover(store=file).emit("SessionStart").context == ["Hello."]
