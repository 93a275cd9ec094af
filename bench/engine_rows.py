"""Rules in code, callbacks and scripts, beside other engines."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pluggy
import python_peers
import workloads
from timing import Row, Times, in_node, repeated, side_by_side
from workloads import ALLOWED, DENIED

from hookline import Hooks

CALL = {"command": ALLOWED}
TEXT = workloads.source_text(100_000)


def checker(hooks: Hooks, tool: str, args: dict[str, str]) -> Callable[[], object]:
    return lambda: hooks.check(tool, args, session_id="s1")


def compare(calls: dict[str, Callable[[], object]]) -> Times:
    return side_by_side({name: repeated(call) for name, call in calls.items()})


def rules(count: int, kind: str = "rare", tool: str = "Bash", text: str = ALLOWED) -> Times:
    """Times hookline and every peer, once each has allowed and denied the right calls."""
    hooks = Hooks(workloads.pattern_rules(count, kind))
    patterns = workloads.patterns(count, kind)
    peers = {**python_peers.PEERS, "plain loop": python_peers.plain_loop}

    def deciders(tool: str, text: str) -> dict[str, Callable[[], object]]:
        args = {"command": text}
        return {
            "hookline": checker(hooks, tool, args),
            **{name: peer(patterns, tool, args) for name, peer in peers.items()},
        }

    for name, decide in deciders("Bash", DENIED).items():
        assert not decide(), f"{name} allows what it should deny"
    timed = deciders(tool, text)
    for name, decide in timed.items():
        assert bool(decide()) == (text != DENIED), f"{name} gives the wrong verdict"
    return compare(timed)


def callbacks() -> Times:
    class Spec:
        @pluggy.HookspecMarker("bench")(firstresult=True)
        def before(self, event: object) -> None: ...

    class Plugin:
        @pluggy.HookimplMarker("bench")
        def before(self, event: object) -> None: ...

    hooks, manager = Hooks(), pluggy.PluginManager("bench")
    manager.add_hookspecs(Spec)
    for _ in range(10):
        manager.register(Plugin())
        hooks.pre_tool_use(lambda _: None)
    ours, theirs = checker(hooks, "Bash", CALL), lambda: manager.hook.before(event=CALL)
    assert ours() and theirs() is None
    return compare({"hookline": ours, "pluggy": theirs})


def script(text: str) -> str:
    Path("hooks").mkdir()
    Path("hooks/hook.sh").write_text(f"cat >/dev/null; {text}\n")
    return "hook.sh"


def scripts(text: str, count: int) -> Times:
    names = [f"hooks/{script(text)}"] * count
    ours = checker(Hooks([{"run": ["sh", name]} for name in names]), "Bash", CALL)
    theirs = python_peers.clio_scripts(names)
    assert ours() and theirs()
    return compare({"hookline": ours, "clio-agent": theirs})


def node_rules(count: int, form: str, tool: str = "Bash", text: str = ALLOWED) -> Times:
    work = {"patterns": workloads.patterns(count), "allowed": ALLOWED, "denied": DENIED}
    return in_node("patterns", form=form, tool=tool, text=text, **work)


def node_scripts(text: str, count: int, gigabytes: int = 0) -> Times:
    return in_node("scripts", names=[script(text)] * count, gigabytes=gigabytes)


ROWS = [
    *(Row(f"Python: {count:,} pattern rules", partial(rules, count)) for count in (10, 100, 1000, 10000)),
    Row("Python: 100 rules with no literal", partial(rules, 100, "bare")),
    Row("Python: 100 rules, denied and audited", partial(rules, 100, text=DENIED)),
    Row("Python: 100 KB of non-ASCII text, 100 rules", partial(rules, 100, tool="Write", text=TEXT)),
    Row("Python: 10 callbacks", callbacks),
    Row("Python: one shell script", partial(scripts, "", 1)),
    Row("Python: four scripts of 50 ms", partial(scripts, "sleep 0.05", 4)),
    Row("Node: `await check`, 100 pattern rules", partial(node_rules, 100, "awaited")),
    *(Row(f"Node: `checkSync`, {n:,} pattern rules", partial(node_rules, n, "sync")) for n in (10, 100, 1000)),
    Row("Node: 100 KB of non-ASCII text, 100 rules", partial(node_rules, 100, "sync", "Write", TEXT)),
    Row("Node: one shell script", partial(node_scripts, "", 1)),
    Row("Node: one shell script, in a host that holds 2 GB of Buffers", partial(node_scripts, "", 1, 2)),
    Row("Node: four scripts of 50 ms", partial(node_scripts, "sleep 0.05", 4)),
]
