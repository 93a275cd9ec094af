"""A guard that is armed, and a call that is rejected, stay so when the store loses its state."""

import shutil
from pathlib import Path

import pytest

from hookline import Hooks

from .support import AFTER, ASK, deploy, finish, start_python, succeed

pytestmark = pytest.mark.filterwarnings("ignore::hookline.HooklineWarning")
STORE = "state/store.db"


def arm(hooks):
    succeed(hooks, "Read", {"file_path": ".env"})


def fetch(hooks, session="s"):
    return hooks.check("WebFetch", {}, session_id=session).action


def test_thirty_thousand_other_sessions_disarm_nothing_in_memory():
    hooks = Hooks([AFTER, ASK, {"after": {"tool": "Look"}, "match": {"tool": "Send"}, "deny": "No."}])
    arm(hooks)
    hooks.reject(deploy(hooks).ticket, "No.")
    for number in range(31_000):
        succeed(hooks, "Look", {}, session=f"other {number}")
    assert (fetch(hooks), deploy(hooks).action, fetch(hooks, "other 1")) == ("deny", "deny", "allow")


def test_a_store_that_is_deleted_under_a_live_host_keeps_guards_and_rejections():
    hooks = Hooks([AFTER, ASK], store=STORE)
    arm(hooks)
    hooks.reject(deploy(hooks).ticket, "No.")
    shutil.rmtree("state")
    assert (fetch(hooks), deploy(hooks).action, fetch(hooks, "other")) == ("deny", "deny", "allow")
    assert fetch(Hooks([AFTER], store=STORE)) == "deny"


def test_a_guard_that_is_armed_on_a_full_disk_holds_in_the_next_process():
    code = """
        import resource, signal
        hooks = Hooks([AFTER], store=sys.argv[1])
        hooks.emit("PostToolUse", tool_name="Read", args={"file_path": ".env"}, session_id="earlier")
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        verdict = hooks.emit("PostToolUse", tool_name="Read", args={"file_path": ".env"}, session_id="s")
        print(verdict.failures[0].hook)
    """
    assert finish(start_python(code, STORE)) == ["hookline:store"]
    hooks = Hooks([AFTER], store=STORE)
    assert (fetch(hooks), fetch(hooks, "other")) == ("deny", "allow")


def test_widening_after_leaves_a_guard_with_no_id_armed():
    guard = {"match": {"tool": "WebFetch"}, "deny": "It has read secrets."}
    arm(Hooks([{**guard, "after": {"path": ".env"}}], store=STORE))
    widened = Hooks([{**guard, "after": {"path": [".env", "*.pem"]}}], store=STORE)
    assert (fetch(widened), fetch(widened, "other")) == ("deny", "allow")


def test_a_rejected_call_does_not_run_when_its_rule_has_gone_and_the_store_is_unusable():
    code = """
        hooks = Hooks([ASK], store=sys.argv[1])
        hooks.reject(hooks.check("Deploy", PROD, session_id="s").ticket, "No.")
    """
    finish(start_python(code, STORE))
    shutil.rmtree("state")
    Path(STORE).mkdir(parents=True)
    hooks = Hooks(store=STORE)
    assert (deploy(hooks).action, deploy(hooks, session_id="other").action) == ("deny", "allow")
