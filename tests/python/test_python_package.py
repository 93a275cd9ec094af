import ast
import subprocess
import sys
from pathlib import Path

from hookline import _native


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=300)


def test_importing_and_checking_load_nothing_slow():
    program = """
import os, sys
before = set(sys.modules)
import hookline
hookline.Hooks([{"deny": "No."}]).check("Tool", {"n": 1})
print(*(name for name in set(sys.modules) - before if not name.startswith("hookline")))
"""
    done = python("-S", "-c", program)
    assert (sorted(done.stdout.split()), done.stderr) == (["__future__", "_contextvars", "contextvars"], "")


def test_a_users_mypy_sees_the_types(project):
    project.write(
        "user.py",
        """
import re
from typing import Literal
from typing_extensions import assert_type
from hookline import Answer, ApprovalRequired, Event, Hooks, Rule, Ticket, Verdict, deny

hooks = Hooks.load("hookline.yaml")
assert_type(hooks, Hooks)

@hooks.pre_tool_use(command="npm install")
def pin(call: Event) -> dict[str, object]:
    return deny(call.tool_name)

@hooks.pre_tool_use(tool=["a", "b"], pattern=re.compile("x"), args={"n": {"in": [1]}, "m": 2}, timeout="5s")
async def freeze(call: Event) -> Answer | None:
    return deny() if call.args else {"action": "ask", "reason": None}

rule: Rule = {"on": ["Stop"], "run": "true", "async": True, "until": {"command": "pytest"}}
Hooks([rule, {"limit": {"max": 3, "window": "1h"}, "deny": "No."}], limits={"ticket_ttl": 60})
unannotated = [{"match": {"tool": "Bash"}, "deny": "No."}]
Hooks.load("hookline.yaml", rules=unannotated).add_rule(unannotated[0])
Hooks.discover(first_sight=True, store="memory", rules=[{"redact": ["email", {"regex": re.compile("x")}]}])

@hooks.pre_tool_use(toool="Bash")  # type: ignore[call-overload, untyped-decorator]
def misspelled(call: Event) -> None: ...

@hooks.pre_tool_use(tool="Bash")  # type: ignore[type-var]
def text(call: Event) -> str:
    return "deny"

@hooks.stop  # type: ignore[type-var]
async def flag(call: Event) -> bool:
    return False

def wrong(call: Event) -> Answer:
    if call.args:
        return "deny"  # type: ignore[return-value]
    return {"action": "denny"}  # type: ignore[return-value]

@hooks.on_error
async def report(event: Event) -> None: ...

@hooks.guard
def read(path: str, *, lines: int = 0) -> list[str]:
    return [path]

@hooks.guard(name="Fetch", session_id="s")
async def fetch(url: str) -> bytes:
    return b""

async def main(held: ApprovalRequired) -> None:
    assert_type(read("a", lines=1), list[str])
    assert_type(await fetch("u"), bytes)
    verdict = await hooks.acheck("Bash", {"command": "ls"}, session_id="s")
    assert_type(verdict, Verdict)
    assert_type(verdict.action, Literal["allow", "modify", "synthesize", "ask", "defer", "deny"])
    assert_type(verdict.failures[0].message, str)
    assert_type(hooks.approve(held.ticket, by="me"), Ticket)
    assert_type(hooks.list()[0].guards, bool)
    hooks.on("Stop", pin)()

    # Each of these must be an error, or the ignore is reported as unused.
    read(1)  # type: ignore[arg-type]
    verdict.alowed  # type: ignore[attr-defined]
    verdict.failures[0].mesage  # type: ignore[attr-defined]
    hooks.approve(verdict.ticket)  # type: ignore[arg-type]
    hooks.on_verdict(pin)  # type: ignore[type-var]
    hooks.pre_tool_use(lambda: None)  # type: ignore[type-var]
    hooks.on("PreToolUs", pin)  # type: ignore[arg-type]
    hooks.on("Stop", pin, fail="shut")  # type: ignore[call-overload]
    hooks.on("Stop", text)  # type: ignore[arg-type]
    a: Rule = {"match": {"toool": "Bash"}, "deny": "No."}  # type: ignore[typeddict-unknown-key]
    b: Rule = {"match": {"args": {"n": {"gt": 1}}}, "deny": "No."}  # type: ignore[dict-item]
    c: Rule = {"limit": {"per": "user.id"}, "deny": "No."}  # type: ignore[typeddict-item]
    Hooks.load("hookline.yaml", stor="memory")  # type: ignore[call-arg]
""",
    )
    done = python("-m", "mypy", "--strict", "--python-version", "3.10", "user.py")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_stub_names_all_that_the_native_module_has():
    stub = ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text())
    for kind in (node for node in stub.body if isinstance(node, ast.ClassDef)):
        declared = {node.name for node in kind.body if isinstance(node, ast.FunctionDef)}
        declared |= {node.target.id for node in kind.body if isinstance(node, ast.AnnAssign)}
        found = set(vars(getattr(_native, kind.name)))
        assert {name for name in declared ^ found if not name.endswith("__")} == set(), kind.name
