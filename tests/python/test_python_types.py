"""The generated types are current, and the parts that the schema lacks agree with the engine."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import hookline
from hookline import Hooks, _callbacks, _schema

REPO = Path(__file__).resolve().parents[2]


def python(*words):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


def test_the_generated_files_are_current():
    assert python(REPO / "scripts" / "generate_types.py", "--check") == (0, "")


def test_every_public_name_can_be_used_at_run_time():
    assert all(hasattr(hookline, name) for name in hookline.__all__)
    assert not hasattr(hookline, "Sequence")
    assert type(None) in get_args(hookline.Answer | None)
    assert Hooks([hookline.Rule(match=hookline.MatchFields(tool="Bash"), deny="No.")]).check("Bash").reason == "No."


def test_a_callback_takes_the_options_that_its_type_names():
    options = set(get_type_hints(hookline.CallbackOptions)) - set(get_type_hints(hookline.MatchFields))
    assert options == _callbacks._HOOK_FIELDS


def test_each_event_has_a_decorator():
    decorators = [value for value in vars(_callbacks.Callbacks).values() if isinstance(value, _callbacks._On)]
    assert {decorator._event for decorator in decorators} == set(get_args(hookline.EventName))


@pytest.mark.parametrize("action", get_args(get_type_hints(_schema.AnswerFields)["action"]))
def test_the_engine_knows_each_action(action):
    hooks = Hooks()
    hooks.on("PreToolUse", lambda _: {"action": action, "reason": "Why.", "args": {}, "result": 1, "context": ["Hi."]})
    assert [failure for failure in hooks.check("Tool", {}).failures if "unknown" in failure.message] == []


@pytest.mark.parametrize("test", get_type_hints(_schema.ArgTests))
def test_the_engine_knows_each_test_of_an_argument(test):
    operand = {"equals": "prompt", "is_secret": False}.get(test, ["prompt"])
    hooks = Hooks([{"match": {"args": {"to": {test: operand}}}, "deny": "No."}])
    assert hooks.check("Tool", {"to": "prompt"}).action == "deny"


def test_the_manuals_python_type_checks(project, monkeypatch):
    for page in [REPO / "README.md", *REPO.glob("docs/*.md")]:
        for number, (_, code) in enumerate(re.findall(r"^( *)```python\n(.*?)^\1```$", page.read_text(), re.M | re.S)):
            project.write(f"{page.stem.replace('-', '_')}_{number}.py", textwrap.dedent(code))
    # The frameworks are left out, since their types take minutes to read. Examples have no annotations or None checks.
    monkeypatch.setenv("MYPYPATH", str(Path(hookline.__file__).parents[1]))
    only_ours = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    lenient = ["--no-strict-optional", "--disable-error-code=var-annotated"]
    code, report = python("-m", "mypy", "--check-untyped-defs", *only_ours, *lenient, ".")
    assert code == 0, report
