"""Runs each scenario through every front end. README.md in this folder describes the format."""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from ruamel.yaml import YAML

HERE = Path(__file__).resolve().parent
PACKS = HERE.parents[1] / "core" / "packs"
FRONT_ENDS = ["command", "python-sync", "python-async", "node-sync", "node-async"]
LISTS = {
    "deny": "deny",
    "ask": "ask",
    "allow": "allow",
    "stopped": {"allowed": False},
    "approved": {"approved": True},
    "unapproved": {"approved": False},
}
SETUP_KEYS = {"name", "root", "files", "many", "links", "not_executable", "config", "discover", "env", "shell"}
CHECK_KEYS = {*LISTS, "masked", "unmasked", "steps", "error", "within", "settle", "present", "absent"}


def scenarios():
    for file in sorted(HERE.glob("*.yaml")):
        # The pure loader reads YAML 1.2, as the Rust runner does: `on` and `yes` are text.
        for scenario in YAML(typ="safe", pure=True).load(file)["scenarios"]:
            yield pytest.param(scenario, id=f"{file.stem}: {scenario['name']}")
    for file in sorted(PACKS.glob("*.yaml")):
        examples = YAML(typ="safe", pure=True).load(file)["examples"]
        scenario = {"name": file.stem, "files": {"hookline.yaml": f"use: [{file.stem}]"}, **examples}
        yield pytest.param(scenario, id=f"packs: examples of {file.stem}")


def steps_of(scenario):
    def in_shell(call):
        return [scenario["shell"], {"command": call}] if "shell" in scenario and isinstance(call, str) else call

    def result(value):
        return {"hook_event_name": "PostToolUse", "tool_name": "fetch", "tool_response": value}

    listed = [(in_shell(call), expect) for key, expect in LISTS.items() for call in scenario.get(key, [])]
    listed += [(result(value), {"result_lacks": part}) for value, part in scenario.get("masked", [])]
    listed += [(result(value), "allow") for value in scenario.get("unmasked", [])]
    return [{"send": send, "expect": expect} for send, expect in listed] + scenario.get("steps", [])


def line_of(step):
    if "raw" in step:
        return step["raw"]
    call = step["send"]
    if isinstance(call, str):
        call = ["Bash", {"command": call}]
    if isinstance(call, list):
        call = {"tool_name": call[0], "tool_input": call[1]}
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": "@ROOT@", **call}
    if "pad" in step:
        event["tool_input"] = {"pad": "x" * step["pad"], **event["tool_input"]}
    return json.dumps(event)


def holds(field, wanted, verdict):
    if field == "failures":
        return [failure["kind"] for failure in verdict["failures"]] == wanted
    if field == "observed":
        return [answer["action"] for answer in verdict["observed"]] == wanted
    if field == "result_lacks":
        return verdict.get("result") is not None and wanted not in json.dumps(verdict["result"], ensure_ascii=False)
    if field in ("reason", "context"):
        text = "\n".join(verdict["context"]) if field == "context" else verdict.get("reason") or ""
        return wanted in text if wanted else not text
    return verdict.get(field) == wanted


def command_line(front_end, scenario):
    key = "discover" if "discover" in scenario else "config"
    values = scenario.get(key, ["hookline.yaml"])
    if front_end == "command":
        option = "--dialect" if key == "discover" else "--config"
        return ["hookline", "emit", *(f"{option}={value}" for value in values)]
    language, mode = front_end.split("-")
    program = [sys.executable, HERE / "front_end.py"] if language == "python" else ["node", HERE / "front-end.cjs"]
    return [*program, mode, json.dumps({key: values})]


class Play:
    """One scenario, played through one front end in a home folder of its own."""

    def __init__(self, scenario, front_end, home):
        self.home, self.root = home, home / scenario.get("root", "my project")
        self.front_end = front_end
        self.scenario = json.loads(self.fill_in(json.dumps(scenario)))
        self.steps = steps_of(self.scenario)
        self.lay_out()
        self.done = subprocess.run(
            self.command(),
            input="".join(self.fill_in(line_of(step)) + "\n" for step in self.steps),
            cwd=self.root,
            env=self.environment(),
            capture_output=True,
            encoding="utf-8",
            timeout=scenario.get("within", 240),
        )
        self.lines = self.done.stdout.split("\n")[:-1]
        time.sleep(scenario.get("settle", 0))

    def command(self):
        return command_line(self.front_end, self.scenario)

    def fill_in(self, text):
        return text.replace("@ROOT@", str(self.root)).replace("@HOME@", str(self.home))

    def lay_out(self):
        self.root.mkdir(parents=True)
        for name, text in self.scenario.get("files", {}).items():
            self.make_room(name).write_bytes(text.encode())
            if text.startswith("#!") and name not in self.scenario.get("not_executable", []):
                (self.root / name).chmod(0o755)
        for folder, count in self.scenario.get("many", {}).items():
            (self.root / folder).mkdir(parents=True, exist_ok=True)
            for number in range(count):
                (self.root / folder / f"f{number}").touch()
        for name, target in self.scenario.get("links", {}).items():
            self.make_room(name).symlink_to(target)

    def make_room(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def environment(self):
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
        own = {"HOME": str(self.home), "LANG": "C.UTF-8", "HOOKLINE_MANAGED": str(self.home / "managed.yaml")}
        return {**kept, **own, **self.scenario.get("env", {})}

    def faults(self):
        ending = f"exit {self.done.returncode}: {self.done.stderr[-2000:]}"
        if "error" in self.scenario:
            if self.done.returncode != 1 or not all(part in self.done.stderr for part in self.scenario["error"]):
                yield f"wanted a load error with {self.scenario['error']}, got {ending}"
            return
        if self.done.returncode != 0 or len(self.lines) != len(self.steps):
            yield f"{len(self.lines)} verdicts for {len(self.steps)} calls, then {ending}"
        for step, line in zip(self.steps, self.lines, strict=False):
            wanted = {"action": step["expect"]} if isinstance(step["expect"], str) else step["expect"]
            if not all(holds(field, value, json.loads(line)) for field, value in wanted.items()):
                yield f"{label(step)}\n    wanted {wanted}\n    got    {line[:800]}"
        yield from (f"{name} is missing" for name in self.scenario.get("present", []) if not self.has(name))
        yield from (f"{name} exists" for name in self.scenario.get("absent", []) if self.has(name))

    def has(self, name):
        return (self.root / name).exists()

    def verdicts(self):
        """The verdicts, less what differs from one play to the next."""
        for line in self.lines:
            verdict = json.loads(line)
            # Node hands back the caller's own arguments, in which the core saw a lone surrogate as U+FFFD.
            text = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(verdict, ensure_ascii=False))
            text = text.replace(verdict.get("ticket") or "@TICKET@", "@TICKET@")
            yield json.loads(text.replace(str(self.home), "@HOME@"))


def label(step):
    return json.dumps(step.get("send", step.get("raw")), ensure_ascii=False)[:400]


def disagreements(first, other):
    for step, one, another in zip(first.steps, first.verdicts(), other.verdicts(), strict=True):
        for field in one.keys() | another.keys():
            if field not in one or field not in another or one[field] != another[field]:
                both = (f"{play.front_end}: {it.get(field)!r:.400}" for play, it in [(first, one), (other, another)])
                yield "\n    ".join([f"`{field}` differs on {label(step)}", *both])


@pytest.mark.parametrize("scenario", list(scenarios()))
def test_scenario(scenario, tmp_path):
    assert scenario.keys() <= SETUP_KEYS | CHECK_KEYS, "a key is misspelt"
    assert not scenario.keys() >= {"config", "discover"}, "a scenario loads files or discovers them, not both"
    assert steps_of(scenario) or "error" in scenario, "the scenario checks nothing"
    with ThreadPoolExecutor(len(FRONT_ENDS)) as pool:
        plays = list(pool.map(lambda name: Play(scenario, name, tmp_path.resolve() / name), FRONT_ENDS))

    # Most faults are the core's, and so the same in every front end: each is shown once.
    faults = {}
    for play in plays:
        for fault in play.faults():
            faults.setdefault(fault.replace(str(play.home), "@HOME@"), []).append(play.front_end)
    report = [f"[{', '.join(front_ends)}] {fault}" for fault, front_ends in faults.items()]
    report = report or [fault for play in plays[1:] for fault in disagreements(plays[0], play)]
    if report:
        pytest.fail("\n".join([scenario["name"], *report]), pytrace=False)
