"""The Python package, beside its peers and by itself."""

import asyncio
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pluggy
import python_peers
import workloads
from timing import Row, row, side_by_side

from hookline import Hooks

GROUP = "Python"
CALL = {"command": workloads.ALLOWED}


def checker(hooks: Hooks, tool: str, args: dict[str, str]) -> Callable[[], object]:
    return lambda: hooks.check(tool, args, session_id="s1")


def rules(
    count: int, kind: str = "rare", tool: str = "Bash", text: str = workloads.ALLOWED, file: str = ""
) -> dict[str, float]:
    """Times hookline and every peer, once each has allowed and denied the right calls."""
    hooks = Hooks.load(file) if file else Hooks(workloads.pattern_rules(count, kind))
    patterns = workloads.patterns(count, kind)
    peers = {**python_peers.PEERS, "plain loop": python_peers.plain_loop}

    def deciders(tool: str, text: str) -> dict[str, Callable[[], object]]:
        args = {"command": text}
        return {
            "hookline": checker(hooks, tool, args),
            **{name: peer(patterns, tool, args) for name, peer in peers.items()},
        }

    for name, decide in deciders("Bash", workloads.DENIED).items():
        assert not decide(), f"{name} allows what it should deny"
    timed = deciders(tool, text)
    for name, decide in timed.items():
        assert bool(decide()) == (text != workloads.DENIED), f"{name} gives the wrong verdict"
    return side_by_side(timed)


def callbacks(count: int, reads: bool = False) -> dict[str, float]:
    class Spec:
        @pluggy.HookspecMarker("bench")(firstresult=True)
        def before(self, event: object) -> None: ...

    class Plugin:
        @pluggy.HookimplMarker("bench")
        def before(self, event: object) -> None: ...

    class Reader:
        @pluggy.HookimplMarker("bench")
        def before(self, event: dict[str, str]) -> object:
            return "shred" in event["command"] or None

    hooks, manager = Hooks(), pluggy.PluginManager("bench")
    manager.add_hookspecs(Spec)
    for _ in range(count):
        manager.register(Reader() if reads else Plugin())
        hooks.pre_tool_use((lambda call: "shred" in call.args["command"] or None) if reads else lambda _: None)
    return side_by_side({"hookline": checker(hooks, "Bash", CALL), "pluggy": lambda: manager.hook.before(event=CALL)})


def scripts(names: list[str]) -> dict[str, float]:
    ours, theirs = (
        checker(Hooks([{"run": ["sh", name]} for name in names]), "Bash", CALL),
        python_peers.clio_scripts(names),
    )
    assert ours() and theirs()
    return side_by_side({"hookline": ours, "clio-agent": theirs})


def beside_peers() -> Iterator[Row]:
    for count, target in [(10, 10), (100, 30), (1000, 200), (10000, 1000)]:
        yield row(GROUP, f"{count:,} pattern rules", rules(count), target)
    yield row(
        GROUP, "100 KB of non-ASCII text, 100 rules", rules(100, tool="Write", text=workloads.source_text(100_000)), 10
    )
    yield row(GROUP, "1,000 rules that begin with `git` or `npm`", rules(1000, "common"))
    yield row(GROUP, "100 rules with no literal", rules(100, "bare"))
    yield row(GROUP, "100 rules, denied and audited", rules(100, text=workloads.DENIED))
    yield row(GROUP, "100 rules from a file, with reload and self-protection", rules(100, file="patterns.yaml"))
    yield row(GROUP, "one callback", callbacks(1))
    yield row(GROUP, "10 callbacks", callbacks(10), 2)
    yield row(GROUP, "10 callbacks that read an argument", callbacks(10, reads=True))
    yield row(GROUP, "one shell script", scripts(["hooks/quick.sh"]))
    yield row(GROUP, "four scripts of 50 ms", scripts(["hooks/slow.sh"] * 4), 3.5)


def fresh(code: str) -> float:
    """The median of what a fresh interpreter prints."""
    return sorted(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(7))[3]


def alone() -> Iterator[Row]:
    hooks = Hooks(workloads.pattern_rules(100))
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "Bash", "tool_input": CALL}
    guarded = hooks.guard(lambda command: command, name="Bash")
    verdict, loop = hooks.emit(event), asyncio.new_event_loop()
    stored = Hooks(workloads.pattern_rules(100), store="audited.db")
    large = {size: {"content": workloads.source_text(size)} for size in (1_000_000, 10_000_000)}

    async def thousand_checks() -> None:
        for _ in range(1000):
            await hooks.acheck("Bash", CALL, session_id="s1")

    yield row(
        GROUP, "`acheck`", side_by_side({"hookline": lambda: loop.run_until_complete(thousand_checks())}, per=1000)
    )
    calls: dict[str, Callable[[], object]] = {
        "`emit`": lambda: hooks.emit(event),
        "`guard`, before and after": lambda: guarded(workloads.ALLOWED),
        "`to_dict`": verdict.to_dict,
        "`check`, denied and audited in SQLite": checker(stored, "Bash", {"command": workloads.DENIED}),
        "a 1 MB argument": checker(hooks, "Write", large[1_000_000]),
        "a 10 MB argument": checker(hooks, "Write", large[10_000_000]),
    }
    for work, time in side_by_side(calls).items():
        yield row(GROUP, work, {"hookline": time})
    timed = "import time; {}; t = time.perf_counter(); {}; print((time.perf_counter() - t) * 1e6)"
    yield row(GROUP, "`import hookline`", {"hookline": fresh(timed.format("pass", "import hookline"))})
    for count in (1000, 10000):
        Path("many.yaml").write_text(workloads.as_yaml(workloads.pattern_rules(count)))
        load = "h = hookline.Hooks.load('many.yaml'); h.check('Bash', {'command': 'ls'})"
        peak = "int(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
        megabytes = fresh(f"import hookline; before = {peak}; {load}; print(({peak} - before) / 1024)")
        work = f"loading {count:,} rules and a first call ({megabytes:.0f} MB)"
        yield row(GROUP, work, {"hookline": fresh(timed.format("import hookline", load))})
