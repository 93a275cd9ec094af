"""Timing several things side by side, so that a noisy moment falls on them all."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

BENCH = Path(__file__).resolve().parent
REPO = BENCH.parent
COMMAND = str(REPO / "bindings-node" / "native" / "hookline")
QUICK = "BENCH_QUICK" in os.environ
ROUNDS = 2 if QUICK else 9
BATCH_SECONDS = 0.002 if QUICK else 0.03

#: Runs one round, and gives the microseconds for one piece of work.
Round = Callable[[], float]
#: Microseconds, under `hookline` and each peer's name.
Times = dict[str, float]


@dataclass
class Row:
    """Nothing runs until `measure` is called, in a new project. Each target is a ratio to the peer that it names."""

    name: str
    measure: Callable[[], object]
    targets: dict[str, float] = field(default_factory=dict)


class Missing(Exception):
    """An optional row lacks what it needs."""


def once(call: Callable[[], object], count: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - started) * 1e6 / count


def repeated(call: Callable[[], object]) -> Round:
    call()
    count = 1
    while once(call, count) * count < BATCH_SECONDS * 1e6:
        count *= 2
    return partial(once, call, count)


def median_of(calls: Sequence[Callable[[], object]]) -> Round:
    """The calls take turns, so that none is timed straight after itself."""

    def run() -> float:
        passes: list[list[float]] = []
        end = time.perf_counter() + BATCH_SECONDS
        while not passes or time.perf_counter() < end:
            passes.append([once(call) for call in calls])
        return statistics.median(map(statistics.median, zip(*passes, strict=True)))

    return run


def side_by_side(sides: Mapping[str, Round], rounds: int = ROUNDS) -> Times:
    """The median round of each."""
    times = [{name: run() for name, run in sides.items()} for _ in range(rounds)]
    return {name: statistics.median(it[name] for it in times) for name in sides}


@contextmanager
def worker(argv: Sequence[str | Path], work: object, **env: str) -> Iterator[dict[str, Round]]:
    """Sides in another process. It reads its work and prints their names, then runs a round for each name sent."""
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True, env={**os.environ, **env}) as process:

        def ask(message: object):
            print(json.dumps(message), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            assert answer, f"{argv[-1]} has failed"
            return json.loads(answer)

        yield {name: partial(ask, name) for name in ask(work)}


def node(kind: str, **work: object):
    return worker(["node", BENCH / "node_sides.mjs"], {"kind": kind, "batchMs": BATCH_SECONDS * 1000, **work})


def in_node(kind: str, **work: object) -> Times:
    with node(kind, **work) as sides:
        return side_by_side(sides)


def spawn(argv: Sequence[str], text: str = "") -> tuple[float, str]:
    """A program's microseconds and output. `subprocess` would add a tenth to the shortest of them."""
    given, printed = os.memfd_create("input"), os.memfd_create("output")
    with open(given, "w") as stdin, open(printed) as stdout:
        stdin.write(text)
        stdin.seek(0)
        actions = [(os.POSIX_SPAWN_DUP2, given, 0), (os.POSIX_SPAWN_DUP2, printed, 1)]
        actions.append((os.POSIX_SPAWN_OPEN, 2, "errors.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
        env = dict(os.environ)
        started = time.perf_counter()
        _, status = os.waitpid(os.posix_spawnp(argv[0], argv, env, file_actions=actions), 0)
        elapsed = time.perf_counter() - started
        assert status == 0, f"{argv[0]} has failed: {Path('errors.txt').read_text()}"
        stdout.seek(0)
        return elapsed * 1e6, stdout.read()
