"""A native file's errors name the line and the fix, and each limit holds just under it and far over it."""

import json
import resource
import subprocess

import pytest

from hookline import Hooks, PolicyError

ERRORS = [
    ("hook: []", 1, "did you mean `hooks`"),
    ("hooks: nothing", 1, "in `hooks`"),
    ("hooks:\n  - deny: a\n    deny: b", 3, "given twice"),
    ("hooks:\n\t- deny: a", 2, "tab"),
    ("hooks:\n  - deny: a\n---\nhooks: []", 4, "one YAML document"),
    ("hooks:\n  - match: {tool: Bash}", 2, "needs one action"),
    ("hooks:\n  - deny: a\n    ask: b", 3, "split it in two"),
    ("hooks:\n  - approve: false", 2, "enabled: false"),
    ("hooks:\n  - deny: a\n    on: PreTool", 3, "did you mean `PreToolUse`"),
    ("hooks:\n  - deny: a\n    on: PostToolUse", 3, "PostToolUse cannot use `deny`"),
    ("hooks:\n  - deny: a\n    on: Stop\n    match: {command: pytest}", 4, "`until`"),
    ("hooks:\n  - deny: a\n    timeout: soon", 3, "`10s`"),
    ("hooks:\n  - deny: a\n    fail: close", 3, "did you mean `closed`"),
    ("hooks:\n  - deny: a\n    async: true", 3, "`run` and `http`"),
    ("hooks:\n  - {id: a, deny: a}\n  - {id: a, deny: b}", 3, "used twice"),
    ("hooks:\n  - deny: a\n    match:\n      path:", 4, "has no value"),
    ("hooks:\n  - deny: a\n    match:\n      path: []", 4, "empty list"),
    ("hooks:\n  - deny: a\n    match:\n      path:\n        - a\n        - !b", 6, "quotes"),
    ("hooks:\n  - deny: a\n    match: {access: write}", 3, "needs a `path`"),
    ("hooks:\n  - deny: a\n    match: {tool: 'Bash(git *)'}", 3, "fits no name"),
    ("hooks:\n  - deny: a\n    match: {command: curl | sh}", 3, "not one plain command"),
    ("hooks:\n  - deny: a\n    match: {host: 'https://example.com'}", 3, "leave out any scheme"),
    ("hooks:\n  - deny: a\n    match:\n      pattern:\n        - a\n        - (b", 6, "not a valid regex"),
    ("hooks:\n  - deny: a\n    match: {args: {a: {contain: b}}}", 3, "did you mean `contains`"),
    ("hooks:\n  - http: ftp://example.com", 2, "not an http"),
    ("programs: {a: reed...}", 1, "did you mean `read`"),
    ("limits: {event_depth: 9999}", 1, "from 1 to 512"),
]


@pytest.mark.parametrize(("text", "line", "hint"), ERRORS)
def test_an_error_names_its_line_and_its_fix(project, text, line, hint):
    with pytest.raises(PolicyError) as raised:
        Hooks.load(project.write("hookline.yaml", text + "\n"))
    assert str(raised.value).startswith(f"hookline.yaml:{line}: ")
    assert hint in str(raised.value)
    assert text.split("\n")[line - 1].strip() in str(raised.value)


def nested(levels):
    return '{"a":' * levels + '"forbidden"' + "}" * levels


def under_a_cap(project, policy, lines):
    """The verdicts of the command, with one gigabyte of memory and a minute of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    project.write("hookline.yaml", policy)
    events = "".join(
        f'{{"hook_event_name":"PreToolUse","tool_name":"{tool}","tool_input":{args}}}\n' for tool, args in lines
    )
    done = project.hookline("emit", "--config", "hookline.yaml", "--store", "memory", input=events, preexec_fn=cap)
    assert done.returncode == 0, done.stderr
    verdicts = map(json.loads, done.stdout.splitlines())
    return [(verdict["reason"], [failure["kind"] for failure in verdict["failures"]]) for verdict in verdicts]


GUARD = "hooks: [{match: {pattern: forbidden}, deny: Found.}]\n"


def test_the_depth_of_an_event(project):
    under, over, far_over = under_a_cap(project, GUARD, [("t", nested(levels)) for levels in (128, 129, 1_000_000)])
    assert under == ("Found.", [])
    assert over == far_over and "limits.event_depth" in over[0] and over[1] == ["too_large"]


def test_the_size_of_an_event(project):
    def sized(size):
        return ("Write", '{"content":"' + "x" * size + ' forbidden"}')

    under, far_over, after = under_a_cap(project, GUARD, [sized((32 << 20) - 200), sized(200 << 20), sized(1)])
    assert under == after == ("Found.", [])
    assert "limits.event_bytes" in far_over[0] and far_over[1] == ["too_large"]


def test_an_event_that_is_too_large_passes_if_no_guard_could_apply():
    hooks = Hooks([{"match": {"tool": "Bash", "pattern": "x"}, "deny": "No."}], limits={"event_bytes": 1000})
    verdicts = [hooks.check(tool, {"a": "y" * 2000}) for tool in ("Bash", "Write")]
    assert [(it.action, it.failures[0].kind) for it in verdicts] == [("deny", "too_large"), ("allow", "too_large")]


def test_the_size_of_an_answer(project):
    def script(tool, size):
        return {"match": {"tool": tool}, "run": f"head -c {size} /dev/zero"}

    policy = json.dumps({"hooks": [script("under", 16 << 20), script("over", 600 << 20)]})
    under, far_over = under_a_cap(project, policy, [("under", "{}"), ("over", "{}")])
    assert under == (None, [])
    assert "limits.output_bytes" in far_over[0] and far_over[1] == ["too_large"]


def test_the_size_of_a_policy_file(project):
    path = project.write("hookline.yaml", GUARD + "#" * 900)
    assert not Hooks.load(path, limits={"policy_bytes": 1000}).check("t", {"a": "forbidden"})
    subprocess.run(["truncate", "--size", "8G", path], check=True)
    with pytest.raises(PolicyError, match=r"33554432 bytes \(limits\.policy_bytes\)"):
        Hooks.load(path)


def test_context_is_capped_over_a_run():
    hooks = Hooks([{"context": "é" * 25_000}])
    verdicts = [hooks.check("t") for _ in range(3)]
    assert [(len("".join(it.context)), len(it.failures)) for it in verdicts] == [(25_000, 0), (25_000, 0), (0, 1)]
    hooks.emit("UserPromptSubmit", prompt="more")
    assert hooks.check("t").context


def test_send_backs_are_capped_over_all_hooks():
    hooks = Hooks([{"on": "Stop", "deny": "Again.", "max_denials": 1000}])
    assert [hooks.emit("Stop").action for _ in range(9)] == ["deny"] * 8 + ["allow"]
