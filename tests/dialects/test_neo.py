import pytest
from dialect_kit import codes, discover, failures, load, put

from hookline import Hooks, PolicyError

EVENTS = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "SessionStart",
    "SubagentStop",
    "Stop",
]
DECIDING = {"PreToolUse", "Stop", "SubagentStop"}
USABLE = {
    "deny": DECIDING,
    "allow": DECIDING,
    "judge": DECIDING,
    "ask": {"PermissionRequest"},
    "update_input": {"PreToolUse"},
    "additional_context": {"SessionStart", "PostToolUse", "PostToolUseFailure"},
}


def rule(event="PreToolUse", matcher=None, scope="user", type="deny", **action):
    return {"event": event, "scope": scope, "matcher": matcher or {}, "action": {"type": type, **action}}


def args(path, op, value=None):
    return {"args": [{"path": path, "op": op, "value": value}]}


def test_a_path_covers_every_route(project):
    hooks = load(put(project, "rule.json", rule(matcher={"path": "vendor/"}, reason="Closed.")))
    for tool, call in [
        ("run_command", {"command": "cat vendor/config.yaml"}),
        ("run_command", {"command": "rm -rf vendor"}),
        ("read_file", {"path": "vendor"}),
        ("write_file", {"file_path": f"{project.root}/vendor/lib/x.go"}),
    ]:
        assert hooks.check(tool, call).reason == "Closed."
    assert hooks.check("read_file", {"path": "myvendor/x"})


@pytest.mark.parametrize(
    ("matcher", "hit", "miss"),
    [
        ({"path": "vendor/**"}, {"path": "vendor/x"}, {"path": "vendor"}),
        ({"path": "vendor"}, {"path": "vendor"}, {"path": "vendor/x"}),
        (args("port", "equals", 22), {"port": 22}, {"port": 220}),
        (args("target.host", "contains", "prod"), {"target": {"host": "a.prod"}}, {"host": "a.prod"}),
        (args("name", "glob", "live-*"), {"name": "live-eu"}, {"name": "alive-eu"}),
        (args("zone", "in", ["a", "b"]), {"zone": "b"}, {"zone": "ab"}),
        (args("key", "is_secret"), {"key": "ghp_" + "a1B2c3" * 6}, {"key": "hello"}),
    ],
)
def test_matchers(matcher, hit, miss):
    hooks = Hooks(rules=[rule(matcher=matcher)])
    assert [hooks.check("tool", call).action for call in (hit, miss)] == ["deny", "allow"]


def test_tool_globs_and_sources():
    hooks = Hooks(rules=[rule(matcher={"tool": "github_*", "source": "chat"})])
    assert not hooks.check("github_push", {}, source="chat")
    assert hooks.check("github_push", {}, source="slack")
    assert hooks.check("my_github_push", {}, source="chat")


@pytest.mark.parametrize(
    ("event", "word"), [("PostToolUse", "install"), ("PostToolUseFailure", "deploy"), ("SessionStart", None)]
)
def test_context(event, word):
    matcher = word and args("command", "contains", word)
    hooks = Hooks(rules=[rule(event, matcher, type="additional_context", text="Mind it.")])
    assert hooks.emit(event, tool_name="run_command", tool_input={"command": f"make {word}"}).context == ["Mind it."]


def test_a_waiver_cannot_lift_an_ask():
    ask = rule("PermissionRequest", args("target.host", "contains", "prod"), "org", "ask", reason="Sign off.")
    verdict = Hooks(rules=[rule(scope="thread", type="allow"), ask]).check("write", {"target": {"host": "prod"}})
    assert (verdict.action, verdict.approved) == ("ask", False)


@pytest.mark.parametrize("event", ["Stop", "SubagentStop"])
def test_send_backs_name_their_scope_and_are_bounded_in_each_run(event):
    hooks = Hooks(rules=[rule(event, scope="org", reason="Test.", maxDenials=2)])
    verdicts = [hooks.emit(event) for _ in range(4)]
    assert [verdict.action for verdict in verdicts] == ["deny", "deny", "allow", "deny"]
    assert "org" in verdicts[0].reason


@pytest.mark.parametrize("action", USABLE)
def test_a_wrong_pair_is_refused_when_created_and_skipped_when_stored(project, action):
    rules = [rule(event, type=action, text="x", input={"a": 1}) for event in EVENTS]
    stored = load(put(project, "rules.json", rules))
    assert codes(stored).count("wrong-event") == len(EVENTS) - len(USABLE[action])
    assert sum(hook.dialect == "neo" for hook in stored.list()) == len(USABLE[action])
    with pytest.raises(PolicyError, match="cannot use"):
        Hooks().add_rule(next(it for it in rules if it["event"] not in USABLE[action]))


def test_a_judge_defers_to_the_evaluator(project):
    hooks = load(put(project, "rules.json", [{**rule(scope="org", type="judge"), "locked": True}]))
    assert failures(hooks.check("x", {})) == ["unconfigured"]
    hooks.evaluator(lambda request: request["event"]["tool_name"] == "safe")
    assert [hooks.check(tool, {}).action for tool in ("safe", "other")] == ["allow", "deny"]


def test_a_repository_cannot_speak_for_the_organisation(project):
    put(project, "rules.json", [rule("Stop", scope="org")])
    project.write("hookline.yaml", "include: rules.json")
    assert "repo rule" in discover().emit("Stop").reason


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (rule("Stop", {"path": "src/"}), "never-fires"),
        (rule("Stop", args("a", "equals", 1)), "never-fires"),
        (rule("Stop", maxDenials=0), "never-fires"),
        (rule("Stop", maxDenial=2), "unknown-field"),
        (rule(matcher={"tool": "x"}, maxDenials=2), "ignored-field"),
        (rule(matcher={"paths": "x"}), "unknown-field"),
        (rule(matcher={"args": [{"path": "a", "op": "equals"}]}), "missing-field"),
        ({"event": "Stop"}, "missing-field"),
    ],
)
def test_a_bad_rule_is_reported_and_its_neighbour_loads(project, bad, code):
    hooks = load(put(project, "rules.json", [bad, rule(matcher={"tool": "closed"})]))
    assert codes(hooks) == [code]
    assert not hooks.check("closed", {})


def test_a_source_rule_is_reported_under_a_coding_agent(project):
    put(project, "rules.json", [{"id": "chat", **rule(matcher={"source": "chat"})}])
    project.write("hookline.yaml", "include: rules.json")
    assert codes(load("rules.json")) == ["needs-source"]
    done = project.hookline("install", "claude")
    assert "`chat` never runs in Claude Code" in done.stdout + done.stderr
