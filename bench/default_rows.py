"""The paths that users meet first: a policy from a file, and the command from cold."""

import itertools
import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import python_peers
import workloads
from timing import (
    BENCH,
    COMMAND,
    QUICK,
    Missing,
    Round,
    Row,
    Times,
    in_node,
    median_of,
    node,
    side_by_side,
    spawn,
    worker,
)
from workloads import HARMFUL, LINES

from hookline import Hooks

Call = dict[str, Any]


def beside(language: str, peers: dict[str, Round], allowed: list[Call], refused: list[Call]) -> Times:
    if language == "Node":
        with node("calls", allowed=allowed, refused=refused) as ours:
            return side_by_side({**ours, **peers})
    hooks, cwd = Hooks.load("hookline.yaml"), os.getcwd()

    def checker(call: Call):
        tool, args, user = call["tool"], call["args"], call.get("user")
        return lambda: hooks.check(tool, args, session_id="s1", cwd=cwd, user=user)

    for call in allowed + refused:
        assert checker(call)().allowed == (call in allowed), f"hookline gives the wrong verdict on {call}"
    return side_by_side({"hookline": median_of([checker(call) for call in allowed]), **peers})


def packs(language: str) -> Times:
    allowed, refused = ([{"tool": "Bash", "args": {"command": line}} for line in it] for it in (LINES, HARMFUL))
    with node("safetyNet", allowed=LINES, refused=HARMFUL) as peer:
        return beside(language, peer, allowed, refused)


def conditions(language: str) -> Times:
    tools = [f"tool_{number}" for number in range(20)]
    forms = [
        'args.amount > {} && user.role != "manager"',
        'args.region == "embargoed-{}"',
        "args.quantity > {} || args.quantity < 1",
        'user.role == "guest" && args.amount > {}',
        'args.currency != "EUR" && args.amount * args.quantity > {}',
    ]
    rules = [(tool, form.format(500 + number)) for number, tool in enumerate(tools) for form in forms]
    policy = [{"match": {"tool": tool, "when": when}, "deny": "No."} for tool, when in rules]
    Path("hookline.yaml").write_text(workloads.as_yaml(policy))
    args, user = {"quantity": 2, "region": "north", "currency": "EUR"}, {"id": "u7", "role": "support"}
    allowed, refused = (
        [{"tool": tool, "args": {**args, "amount": amount}, "user": user} for tool in tools] for amount in (40, 900)
    )
    cedar = python_peers.cedar_conditions(rules)
    assert all(cedar(call)() == (call in allowed) for call in allowed + refused), "cedarpy gives a wrong verdict"
    return beside(language, {"cedarpy": median_of([cedar(call) for call in allowed])}, allowed, refused)


def hook(argv: list[str], event: object) -> tuple[float, bool]:
    """The microseconds that a Claude Code hook takes, and whether it lets the call through."""
    time, printed = spawn(argv, json.dumps(event))
    answer = json.loads(printed or "{}")
    decision = answer.get("hookSpecificOutput", {}).get("permissionDecision", answer.get("decision"))
    return time, decision not in ("deny", "ask", "block")


def cold(more_rules: int = 0) -> Times:
    """Each round is the next line."""
    safety_net = Path(os.environ["BENCH_PEERS"], "node_modules/cc-safety-net/dist/bin/cc-safety-net.js")
    hooks = {
        "hookline": [COMMAND, "hook", "claude"],
        "cc-safety-net": ["node", str(safety_net), "hook", "--coding-cli"],
    }
    if more_rules:
        workloads.add_to_policy(workloads.path_and_command_rules(more_rules))
        line = f"{workloads.word(more_rules - 1)} deploy"
        assert not hook(hooks["hookline"], workloads.event("Bash", {"command": line}))[1], "the rules are not in force"
    elif dcg := os.environ.get("BENCH_DCG") or shutil.which("dcg"):
        hooks["dcg"] = [dcg]

    def side(name: str) -> Round:
        def decide(line: str) -> float:
            time, allowed = hook(hooks[name], workloads.event("Bash", {"command": line}))
            if name == "dcg" and line in LINES and not allowed:
                # It is stricter than the others. The time still counts, since it has reached a verdict.
                print(f"dcg refuses {line!r}", file=sys.stderr)
            else:
                assert allowed == (line in LINES), f"{name} gives the wrong verdict on {line!r}"
            return time

        for line in HARMFUL:
            decide(line)
        lines = itertools.cycle(LINES)
        return lambda: decide(next(lines))

    return side_by_side({name: side(name) for name in hooks}, rounds=3 if QUICK else len(LINES))


def redact() -> Times:
    if not (released := os.environ.get("BENCH_RELEASED")):
        raise Missing("BENCH_RELEASED is not set")
    package = Path(released, "bindings-python", "python")
    assert any(package.glob("hookline/_native*.so")), f"{released} has not been built"
    argv = [sys.executable, BENCH / "redact_side.py"]
    event = workloads.event("Read", {"file_path": "src/library.py"}, workloads.source_code(100_000))
    with worker(argv, event) as ours, worker(argv, event, PYTHONPATH=str(package)) as theirs:
        return side_by_side({"hookline": ours["redact"], "The released detector": theirs["redact"]})


LANGUAGES = ("Python", "Node")
ROWS = [
    *(Row(f"{it}: the default packs", partial(packs, it), {"cc-safety-net": 250}) for it in LANGUAGES),
    Row("`hook claude` from cold: the default packs", cold, {"cc-safety-net": 30, "dcg": 5}),
    Row("`hook claude` from cold: 1,000 more rules", partial(cold, 1000), {"cc-safety-net": 20}),
    *(Row(f"{it}: 100 rules with `when`, from a file", partial(conditions, it), {"cedarpy": 20}) for it in LANGUAGES),
    Row("Node: 10 async callbacks", partial(in_node, "callbacks"), {"GitAgent": 1}),
    Row("Python: `redact` on 100 KB of source code", redact, {"The released detector": 2}),
]
