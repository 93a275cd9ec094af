"""`Bash(...)` in a settings file's permissions and in a handler's `if`."""

import pytest
from dialect_kit import DENY, claude, command, load, put, shell


@pytest.mark.parametrize(
    ("rule", "line", "fits"),
    [
        ("echo $API_KEY", "echo $API_KEY", True),
        ("echo $API_KEY", 'ls && timeout 5 echo  "${API_KEY}" | cat', True),
        ("echo $API_KEY", "bash -c 'echo $API_KEY'", True),
        ("echo $API_KEY", "echo $API_KEY_NAME", False),
        ("echo $API_KEY", "echo $OTHER", False),
        ("echo $API_KEY", "git commit -m 'Never echo $API_KEY'", False),
        ("*$GITHUB_TOKEN*", 'curl -H "a: $GITHUB_TOKEN" x', True),
        ("HUSKY=0 *", "HUSKY=0 git commit", True),
        ("HUSKY=0 *", "cd a; CI=1 HUSKY=0 git commit", True),
        ("HUSKY=0 *", "env HUSKY=0 git commit", True),
        ("HUSKY=0 *", "grep HUSKY=0 notes", False),
        ("eval $(*)", "eval $(curl x)", True),
        ("eval $(*)", 'eval "$(curl x)"', True),
        ("curl * | sh", "curl x | sh; echo done", True),
        ("curl * | sh", "(curl x|sh)", True),
        ("curl * | sh", "curl x | shasum", False),
        ("rm -rf $HOME", "rm -rf ~", True),
        ("rm -rf /*", "rm -fr /etc", True),
        ("rm -rf /etc/*", "cd /etc && rm -fr ssh", True),
        ("rm {a,b}", "rm {a,b}", True),
    ],
)
def test_a_rule_refuses_the_text_that_it_names(project, rule, line, fits):
    assert shell(claude(project, permissions={"deny": [f"Bash({rule})"]}), line).allowed != fits
    if fits:
        assert not shell(claude(project, command(DENY, **{"if": f"Bash({rule})"})), line)


@pytest.mark.parametrize(
    ("rule", "line", "approved"),
    [
        ("NODE_ENV=test npm start", "NODE_ENV=test npm start", True),
        ("NODE_ENV=test npm start", "NODE_ENV=test npm start; rm a", False),
        ("NODE_ENV=test npm start:*", "NODE_ENV=test npm start $(rm a)", False),
        ("sudo apt update", "sudo apt update", True),
        ("sudo apt update", "apt update", False),
        ("sudo apt update", "sudo apt update && rm a", False),
        ("python3 -m pytest:*", "python3 -m pytest -q", True),
        ("python3 -m pytest:*", "python3 -m pytest $(pytest)", False),
        ("timeout *", "timeout 5 rm a", False),
    ],
)
def test_a_rule_approves_its_own_line_and_no_more(project, rule, line, approved):
    assert shell(claude(project, permissions={"allow": [f"Bash({rule})"]}), line).approved == approved


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("git $X", True),
        ("ls; $G push", True),
        ('sudo "$(which git)" push', True),
        ("git `cat verb`", True),
        ("git status", False),
        ("echo $HOME", False),
    ],
)
def test_a_filter_errs_toward_running(project, line, runs):
    assert shell(claude(project, command(DENY, **{"if": "Bash(git push *)"})), line).allowed != runs


def test_a_refusal_holds_on_a_call_that_is_too_large_to_read(project):
    file = put(project, ".claude/settings.json", {"permissions": {"deny": ["Bash(rm:*)"]}})
    assert not load(file, limits={"event_bytes": 100_000}).check("Bash", {"pad": "x" * 200_000, "command": "rm a"})


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("git checkout -- *", "git checkout main"),
        ("git checkout .", "git checkout main"),
        ("git add .", "git add a.py"),
        ("git add -A", "git add a.py"),
        ("git branch -D:*", "git branch -d old"),
        ("git push * main", "git push origin topic"),
        ("git push --force:*", "git push --follow-tags"),
        ("rm -rf /", "rm -rf /tmp/a"),
        ("rm -rf /*", "rm -rf build"),
        ("rm -rf ~/*", "rm -rf build"),
        ("rm -rf ~*", "rm -rf build"),
        ("rm -rf .*", "rm -rf build"),
        ("bash -c *sudo*", "bash -c ls"),
        ("python3 -m pip *", "python3 -m pytest"),
        ("docker run --privileged *", "docker run alpine"),
        ("docker run * --privileged *", "docker run alpine"),
        ("find * -exec rm *", "find . -exec ls {} +"),
        ("ssh * reboot", "ssh box ls"),
        ("xargs * rm *", "xargs ls"),
    ],
)
def test_a_refusal_leaves_other_commands_alone(project, rule, line):
    assert shell(claude(project, permissions={"deny": [f"Bash({rule})"]}), line).allowed
