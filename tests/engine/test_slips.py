"""A rule that is valid YAML but cannot do what its author meant gets a diagnostic that names the cause."""

import pytest

from hookline import HooklineWarning, Hooks


def policy(project, match, on="PreToolUse", action="deny: No."):
    return project.write("hookline.yaml", f"hooks:\n- {action}\n  on: {on}\n  match:\n    {match}\n")


@pytest.mark.parametrize(
    ("match", "cause"),
    [
        ("path:\n      .env\n      .pem", "write a list"),
        ("path: .env, .pem", "write a list"),
        ("command: curl, wget", "write a list"),
        ("command:\n      curl\n      wget", "write a list"),
        ("tool: Write, Edit", "list"),
        ("path: “.env”", "curly quotes"),
        ("command: git push \u2013force", "long dash"),
        ("command: git\u00a0push", "non-breaking space"),
        ("args: {force: yes}", "write true or false"),
        ('args: {amount: ">1000"}', "when: args.amount >1000"),
        ('args: {env: "!prod"}', "glob"),
    ],
)
def test_a_slip_is_named_with_its_line(project, match, cause):
    policy(project, match)
    done = project.hookline("lint")
    assert cause in done.stdout + done.stderr
    assert any(f"hookline.yaml:{line}" in done.stdout + done.stderr for line in (5, 6))


@pytest.mark.parametrize(
    "match", ["path: My Documents/", "path: '*.{yml,json}'", "command: sudo rm -r", "args: {answer: 'yes'}"]
)
def test_what_only_looks_like_a_slip_is_left_alone(project, match):
    assert Hooks.load(policy(project, match)).diagnostics == []


def test_a_pattern_after_a_tool_is_said_to_read_the_arguments(project):
    with pytest.warns(HooklineWarning, match="not its result"):
        hooks = Hooks.load(policy(project, "pattern: FAILED", "PostToolUse", "context: Look again."))
    assert [it.code for it in hooks.diagnostics] == ["pattern-on-result"]
