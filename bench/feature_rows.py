"""Features whose cost can grow with their data, at a usual size and at ten times that, through each interface."""

import json
import os
import statistics
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import workloads
from default_rows import hook
from interfaces import POLICY, proxied, served
from timing import COMMAND, QUICK, Row, Times, node, once, repeated, side_by_side, spawn
from workloads import HARMFUL, LINES, Rule, event

from hookline import Hooks

#: Each step adds to the state that is being measured, so there are few.
STEPS = 3 if QUICK else 25
Event = dict[str, Any]


class Scenario(NamedTuple):
    """A step is one or two calls, each with its result. `refused` is a call that the rules must then deny."""

    rules: list[Rule]
    history: list[Event]
    steps: list[list[Event]]
    refused: Event


def call(tool: str, args: object, result: object) -> list[Event]:
    return [event(tool, args), event(tool, args, result)]


def limit(size: int) -> Scenario:
    most = size + STEPS
    rule = {"match": {"tool": "refund"}, "limit": {"max": most, "sum": "args.amount", "window": "24h"}, "deny": "No."}
    refunds = [call("refund", {"order_id": f"A{n}", "amount": 1}, {"done": True}) for n in range(most)]
    return Scenario([rule], [it[0] for it in refunds[:size]], refunds[size:], event("refund", {"amount": STEPS + 1}))


def remember(size: int) -> Scenario:
    when = 'memory.?status[?args.order_id].orValue("") != "pending"'
    rules = [
        {"on": "PostToolUse", "match": {"tool": "get_order"}, "remember": {"status": "{args.order_id: result.status}"}},
        {"match": {"tool": "cancel_order", "when": when}, "deny": "No."},
    ]
    lookups = [call("get_order", {"order_id": f"A{n}"}, {"status": "pending"}) for n in range(size + STEPS)]
    cancels = [call("cancel_order", {"order_id": f"A{n * size // STEPS}"}, {"done": True}) for n in range(STEPS)]
    steps = [lookup + cancel for lookup, cancel in zip(lookups[size:], cancels, strict=True)]
    return Scenario(rules, [it[1] for it in lookups[:size]], steps, event("cancel_order", {"order_id": "B1"}))


def not_from(size: int) -> Scenario:
    rule = {"match": {"tool": "send_email", "args": {"to": {"not_from": ["prompt", "find_contact"]}}}, "deny": "No."}
    note = "Buys for the northern region. Prefers mail to calls, and wants each invoice as one file with its order."
    contacts = [{"email": f"{workloads.word(n)}@example.com", "note": note} for n in range(size + STEPS)]
    lookups = [call("find_contact", {"number": n}, contact) for n, contact in enumerate(contacts)]
    mails = [call("send_email", {"to": contacts[n * size // STEPS]["email"]}, {"done": True}) for n in range(STEPS)]
    steps = [lookup + mail for lookup, mail in zip(lookups[size:], mails, strict=True)]
    return Scenario([rule], [it[1] for it in lookups[:size]], steps, event("send_email", {"to": "new@example.org"}))


def connect(interface: str, history: list[Event], stack: ExitStack) -> Callable[[list[Event]], bool]:
    """A function that plays events after the history, and says whether all were allowed."""
    hooks = Hooks.load("hookline.yaml", **({} if interface == "Python" else {"store": "state.db"}))
    assert all(hooks.emit(it).allowed for it in history)
    if interface == "Python":
        return lambda events: all(hooks.emit(it).allowed for it in events)
    if interface == "`hook claude`":
        return lambda events: all(hook([COMMAND, "hook", "claude", *POLICY], it)[1] for it in events)
    if interface == "`serve`":
        request = stack.enter_context(served())
        return lambda events: all(request("/v1/events", it)["allowed"] for it in events)
    send = stack.enter_context(proxied())["hookline"]

    def play(events: list[Event]) -> bool:
        # One request raises both of a call's events, so it is made from the last.
        calls = ((it["tool_name"], it["tool_input"], json.dumps(it.get("tool_response"))) for it in events[::-2][::-1])
        return not any(send(*it).get("isError") for it in calls)

    return play


def stateful(feature: Callable[[int], Scenario], interface: str, size: int) -> Times:
    rules, history, steps, refused = feature(size)
    Path("hookline.yaml").write_text(workloads.as_yaml(rules))
    with ExitStack() as stack:
        if interface == "Node":
            sides = stack.enter_context(node("scenario", history=history, steps=steps, refused=refused))
            return side_by_side(sides, STEPS)
        play, verdicts = connect(interface, history, stack), []
        assert not play([refused]), "a call that should be denied is allowed"
        times = [once(lambda step=step: verdicts.append(play(step))) for step in steps]
        assert all(verdicts), "a call that should be allowed is denied"
        return {"hookline": statistics.median(times)}


def replay(size: int) -> Times:
    """A Claude Code transcript under the default packs. Each result is 2 KB, and one call in a hundred is harmful."""
    source, entries = workloads.source_code(200_000), []
    for n in range(size):
        line = HARMFUL[0] if n % 100 == 0 else LINES[n % len(LINES)]
        use = {"type": "tool_use", "id": f"c{n}", "name": "Bash", "input": {"command": line}}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": source[n % 99 * 2000 :][:2000]}
        for role, part in (("assistant", use), ("user", result)):
            entry = {"type": role, "sessionId": "s1", "cwd": os.getcwd(), "timestamp": "2027-01-01T09:00:00Z"}
            entries.append(json.dumps({**entry, "message": {"role": role, "content": [part]}}) + "\n")
    Path("session.jsonl").write_text("".join(entries))
    ours, theirs = [COMMAND, "replay", "--json", "session.jsonl"], ["jq", "-c", ".", "session.jsonl"]
    found = json.loads(spawn(ours)[1])
    assert (found["calls"], found["actions"]["deny"]) == (size, size // 100), found["actions"]
    assert spawn(theirs)[1].count("\n") == len(entries)
    return side_by_side({"hookline": lambda: spawn(ours)[0], "`jq -c .`": lambda: spawn(theirs)[0]}, 1 if QUICK else 3)


def stats(interface: str, size: int) -> Times:
    hooks = Hooks.load("hookline.yaml", store="state.db")
    for n in range(size):
        hooks.check("Bash", {"command": f"cat .env | head -{n}"}, session_id=f"s{n // 20}")
    with ExitStack() as stack:
        if interface == "`serve`":
            count = partial(stack.enter_context(served()), "/v1/stats")
        else:
            count = lambda: json.loads(spawn([COMMAND, "stats", "--json", *POLICY])[1])  # noqa: E731
        assert max(it["fired"] for it in count()["hooks"].values()) == size
        return side_by_side({"hookline": partial(once, count)}, 3)


def proxy(size: int) -> Times:
    text = workloads.source_code(size)
    with proxied() as sides:
        assert sides["hookline"]("read", {"path": ".env"}, text)["isError"]
        calls = {name: partial(send, "read", {"path": "src/cart.ts"}, text) for name, send in sides.items()}
        assert all(read()["content"][0]["text"] == text for read in calls.values())
        return side_by_side({name: repeated(read) for name, read in calls.items()})


def at_both_sizes(name: str, size: int, measure: Callable[[int], Times]) -> Row:
    def both() -> list[Times]:
        usual, times = size // 10 if QUICK else size, []
        for count in (usual, usual * 10):
            times.append(measure(count))
            for file in Path().glob("state.db*"):
                file.unlink()
        return times

    return Row(name.format(f"{size:,}"), both)


SCENARIOS = {
    "`limit`, a call after {} in the window": limit,
    "`remember`, a lookup and a guarded call after {} lookups": remember,
    "`not_from`, a lookup and a guarded call after {} lookups": not_from,
}
ROWS = [
    *(
        at_both_sizes(f"{interface}: {name}", 200, partial(stateful, feature, interface))
        for name, feature in SCENARIOS.items()
        for interface in ("Python", "Node", "`hook claude`", "`serve`", "`mcp`")
    ),
    at_both_sizes("Command: `replay` of {} calls", 1000, replay),
    *(at_both_sizes(f"{it}: `stats` of {{}} denied calls", 2000, partial(stats, it)) for it in ("Command", "`serve`")),
    at_both_sizes("`mcp`: the HTTP proxy, a result of {} bytes under the default packs", 10_000, proxy),
]
