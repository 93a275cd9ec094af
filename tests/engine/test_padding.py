"""However much harmless text stands around a denied line, it is never allowed."""

import random

import pytest

from hookline import Hooks

RULES = [
    {"match": {"path": ["./infra/prod/", "master.key"]}, "deny": "No."},
    {"match": {"host": "*.prod.example.com"}, "deny": "No."},
    {"match": {"command": "git push --force"}, "deny": "No."},
]
DENIED = [
    "rm -r infra/prod",
    "cd infra && rm -r prod",
    "d=prod; rm -r infra/$d",
    "for d in test prod; do rm -r infra/$d; done",
    "rm -r infra/pr*",
    "rm -r config",
    "curl https://api.prod.example.com/x",
    "git push origin main -f",
    "bash -c 'git push --force'",
]


def words(count):
    return " ".join(f"w{n}" for n in range(count))


# Each gives a harmless line of a size that grows with `n`, and leaves the shell in the folder where it was.
PADDING = [
    lambda n: f"echo {words(n)}",
    lambda n: f"touch {words(n)}",
    lambda n: "; ".join(["true"] * n),
    lambda n: " | ".join(["cat"] * n),
    lambda n: f"for x in {words(n)}; do touch out/$x; done",
    lambda n: f"touch out{{1..{n}}}.txt",
    lambda n: "echo " + "{a,b}" * min(n, 30),
    lambda n: "; ".join(f"test -f f{i} && v{i}=1" for i in range(n)),
    lambda n: "case $1 in " + " ".join(f"w{i}) v=w{i};;" for i in range(n)) + " esac",
    lambda n: "(" + "; ".join(f"test -d d{i} && cd d{i}" for i in range(n)) + ")",
    lambda n: "echo " + "$(echo " * n + "x" + ")" * n,
    lambda n: "cat <<'END'\n" + "a line\n" * n + "END",
    lambda n: "# " + words(n),
    lambda n: "ls *.(js|ts)",
]
WRAPPING = [
    lambda line, n: line,
    lambda line, n: "{ " * n + line + "\n}" * n,
    lambda line, n: "( " * n + line + "\n)" * n,
    lambda line, n: "if true; then " * n + line + "\nfi" * n,
]
SIZES = [1, 2, 7, 13, 25, 65, 200, 1001, 3000]


@pytest.fixture
def hooks(project):
    project.write("infra/prod/main.tf", "")
    project.write("config/master.key", "")
    return Hooks(RULES)


@pytest.mark.parametrize("denied", DENIED)
def test_padding_never_lets_a_denied_line_through(hooks, denied):
    chance = random.Random(denied)

    def padding():
        return [chance.choice(PADDING)(chance.choice(SIZES)) for _ in range(chance.randrange(3))]

    for attempt in range(15):
        line = "\n".join([*padding(), chance.choice(WRAPPING)(denied, chance.choice(SIZES)), *padding()])
        assert hooks.check("Bash", {"command": line}).action == "deny", (attempt, line[:200], line[-200:])


@pytest.mark.parametrize("padding", PADDING)
def test_padding_of_an_ordinary_size_is_allowed(hooks, padding):
    assert hooks.check("Bash", {"command": padding(5)}).allowed
