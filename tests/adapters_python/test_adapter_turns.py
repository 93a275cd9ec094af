"""Plays the cases of tests/turns, whose README has their format, in each framework's real loop."""

import asyncio
import importlib
import json
import re
import warnings
from pathlib import Path

import pytest
import scripted
from ruamel.yaml import YAML
from scripted import KEY, Ending, notes

from hookline import HooklineWarning, Hooks, PolicyError, Refusal, modify

TURN = {"turn", "continues", "before_model", "after_model", "after_calls", "prefill", "replace_prompt"}
LOOP = {"halt", "pause"}
IN_PROCESS = LOOP | {"history", "schemas", "replace_error", "own_answers", "subagents"}
EXTENSIBLE = {"synthesize_model", "own_edits", "own_approvals", "subagent_events"}
LANGGRAPH = IN_PROCESS | {"own_edits", "own_tool_edits", "subagent_pause"}
LANGCHAIN = TURN | LANGGRAPH | EXTENSIBLE | {"separate_approvals"}
MCP = {"mcp", "mcp_annotations"}

#: Each driver, and what its framework can do.
DRIVERS = {
    "on_langchain.Agent": LANGCHAIN | MCP,
    "on_langchain.SyncAgent": LANGCHAIN,
    "on_openai_agents.Agent": TURN | IN_PROCESS | MCP | {"own_approvals", "subagent_pause", "anonymous_pauses"},
    "on_pydantic_ai.Agent": TURN | IN_PROCESS | MCP | EXTENSIBLE | {"anonymous_pauses"},
    "on_langgraph.Agent": LANGGRAPH | MCP,
    "on_langgraph.SyncAgent": LANGGRAPH,
    "on_google_adk.Agent": TURN - {"prefill"} | IN_PROCESS | MCP | EXTENSIBLE,
    "on_claude.Agent": LOOP | {"turn", "continues", "subagents", "subagent_events", "mcp", "bash"},
    "on_fastmcp.Agent": MCP | {"schemas", "replace_error"},
}
CASE_KEYS = {"name", "needs", "lacks", "streams", "policy", "limits", "callbacks", "store", "options", "anonymous"}
CASE_KEYS |= {"files", "listen", "same_as_bare", "steps"}


def plays(drivers):
    for file in sorted((Path(__file__).parents[1] / "turns").glob("*.yaml")):
        for case in YAML(typ="safe", pure=True).load(file):
            for driver, can in drivers.items():
                if can >= set(case.get("needs", ())) and can.isdisjoint(case.get("lacks", ())):
                    for streams in (False, True) if case.get("streams") == "both" else (False,):
                        name = f"{driver[3:]}: {case['name']}{', streamed' if streams else ''}"
                        yield pytest.param(driver, case, streams, id=name.replace(" ", "_"))


@pytest.mark.parametrize(("driver", "case", "streams"), list(plays(DRIVERS)))
def test_turn(driver, case, streams, project, monkeypatch):
    play(driver, case, streams, project, monkeypatch)


def play(driver, case, streams, project, monkeypatch):
    assert case.keys() <= CASE_KEYS
    case = filled(case, KEY=KEY, DIR=str(project.root))
    story = Player(driver, case, streams).play()
    if case.get("same_as_bare"):
        project.root.rename(project.home / "guarded")
        project.root.mkdir()
        monkeypatch.chdir(project.root)
        assert story == Player(driver, case, streams, is_bare=True).play()


def filled(value, **names):
    return json.loads(re.sub(rf"\$({'|'.join(names)})", lambda found: names[found[1]], json.dumps(value)))


class Player:
    def __init__(self, driver, case, streams, *, is_bare=False):
        module, name = driver.split(".")
        self.driver = getattr(importlib.import_module(module), name)
        self.case, self.streams, self.is_bare = case, streams, is_bare
        self.events, self.sessions, self.tickets, self.pauses, self.story = [], set(), [], {}, []
        self.restart({})

    def play(self):
        for step in self.case["steps"]:
            if "prompt" in step or "resume" in step:
                self.run(**step)
            else:
                ((name, value),) = step.items()
                getattr(self, name)(value)
        return self.story

    def restart(self, changes):
        self.case = case = {**self.case, **changes}
        store = None if case.get("store") == "memory" else "state.db"
        self.hooks = Hooks(case.get("policy", []), root=Path.cwd(), store=store, limits=case.get("limits"))
        self.agent = None
        self.register(case.get("callbacks", []))
        if "listen" in case:
            self.hooks.on_verdict(lambda it: None if it.event.hook_event_name == "Error" else self.observe(it.event))
        if "Error" in case.get("listen", ()):
            self.hooks.on_error(self.observe)

    def observe(self, event):
        if event.hook_event_name in self.case["listen"]:
            tool = re.sub("^mcp__.*__", "", event.tool_name)
            self.events.append(
                {**event.to_dict(), "event": event.hook_event_name, "tool_name": tool, "args": event.args}
            )
            self.sessions.add(event.session_id)

    def register(self, callbacks):
        for callback in callbacks:
            self.add_callback(**callback)

    def add_callback(self, on, match=None, fail="closed", answer=None, throws=None, replace=None):
        def callback(event):
            if throws:
                raise RuntimeError(throws)
            return modify(json.loads(json.dumps(event.args).replace(*replace))) if replace else answer

        self.hooks.on(on, callback, fail=fail, **(match or {}))

    def approve(self, details):
        self.hooks.approve(self.hooks.pending()[0].ticket, **details)

    def reject(self, details):
        self.hooks.reject(self.hooks.pending()[0].ticket, **details)

    def attach(self):
        def option(value):
            return (lambda *_: value["function"]) if isinstance(value, dict) and "function" in value else value

        return self.driver(
            None if self.is_bare else self.hooks,
            streams=self.streams,
            has_mcp="mcp" in self.case.get("needs", ()),
            is_anonymous=self.case.get("anonymous", False),
            **{name: option(value) for name, value in self.case.get("options", {}).items()},
        )

    def run(self, prompt=None, resume=None, conversation="main", prefill=None, model=(), child=(), expect=None):
        scripted.script(*map(turn, model), child=list(map(turn, child)), files=self.case.get("files"))
        scripted.forget("ran", "requests")
        Path("scripts").unlink(missing_ok=True)
        self.events, ending, error = [], Ending(), None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", HooklineWarning)
            try:
                self.agent = self.agent or self.attach()
                if resume is None:
                    ending = asyncio.run(self.agent.run(prompt, conversation, prefill))
                else:
                    ending = asyncio.run(self.agent.resume(json.loads(self.pauses[conversation]), resume, conversation))
            except Exception as raised:
                error = raised
        if ending.pause is not None:
            self.pauses[conversation] = json.dumps(ending.pause)
        pending = self.hooks.pending()
        self.tickets += [it.ticket for it in pending if it.ticket not in self.tickets]
        self.story.append((sorted(notes("ran")), notes("requests"), ending.output, bool(ending.pause), repr(error)))
        said = [str(it.message) for it in caught if it.category is HooklineWarning]
        expect = {"end": {"answer": "Done."}, **filled(expect or {}, TICKET=pending[0].ticket if pending else "none")}
        checks = Checks(self, ending, error, "\n".join(said))
        for name, expected in expect.items():
            getattr(checks, name)(expected)


def turn(given):
    if not isinstance(given, list):
        return given
    calls = [pair for call in given for pair in call.items()]
    return [(tool, {"path": args} if isinstance(args, str) else args) for tool, args in calls]


class Checks:
    """One method for each key of `expect`."""

    def __init__(self, player, ending, error, warned):
        self._player, self._ending, self._error, self._warned = player, ending, error, warned
        self._last = "".join(notes("main")[-1:])

    def end(self, expected):
        ((kind, text),) = expected.items() if isinstance(expected, dict) else [(expected, "")]
        errors = {
            "error": Exception,
            "policy_error": PolicyError,
            "refused": Refusal,
            "halted": Refusal,
            "any": Exception,
        }
        if self._error is not None:
            if not isinstance(self._error, errors.get(kind, ())) or text not in str(self._error):
                raise self._error
        elif kind != "any":
            assert kind in ("answer", "refused", "halted", "paused"), self._ending
            assert (self._ending.pause is not None) == (kind == "paused"), (self._ending, self._last)
            output = self._ending.output or ""
            assert output.endswith(text) if kind == "answer" else text in output

    def ran(self, expected):
        assert sorted(notes("ran")) == sorted(expected), self._last

    def requests(self, expected):
        assert len(notes("main")) == expected

    def model_read(self, expected):
        if isinstance(expected, dict):
            assert {text: self._last.count(text) for text in expected} == expected, self._last
        assert missing(expected, self._last) == [], self._last

    def in_order(self, expected):
        assert re.search(".*".join(map(re.escape, expected)), self._last, re.DOTALL), self._last

    def always_read(self, expected):
        assert notes("main")
        assert [text for request in notes("main") for text in missing(expected, request)] == []

    def child_read(self, expected):
        assert missing(expected, notes("child")[-1]) == [], notes("child")[-1]

    def never_read(self, expected):
        assert missing(expected, "\n".join(notes("requests"))) == expected, notes("requests")

    def noticed(self, expected):
        assert expected in f"{self._last} {self._ending.output} {self._error}"

    def answer_lacks(self, expected):
        assert missing(expected, self._ending.output) == expected

    def events(self, expected):
        heard = self._player.events
        assert len(heard) == len(expected), heard
        assert all(map(is_event, heard, expected)), heard

    def events_in_any_order(self, expected):
        heard = self._player.events
        assert len(heard) == len(expected), heard
        assert all(any(is_event(event, wanted) for event in heard) for wanted in expected), heard

    def sessions(self, expected):
        assert len(self._player.sessions) == expected
        assert "" not in self._player.sessions

    def pending(self, expected):
        assert sorted(it.args.get("path", it.tool_name) for it in self._player.hooks.pending()) == sorted(expected)

    def tickets(self, expected):
        assert [self._player.hooks.ticket(ticket).state for ticket in self._player.tickets] == expected

    def scripts(self, expected):
        assert len(Path("scripts").read_text().splitlines()) == expected

    def warns(self, expected):
        assert missing(expected, self._warned) == [], self._warned

    def never_warns(self, expected):
        assert missing(expected, self._warned) == expected, self._warned


def missing(texts, whole):
    return [text for text in texts if text not in whole]


def is_event(event, expected):
    expected = {"event": expected} if isinstance(expected, str) else dict(expected)
    return expected.pop("error", "") in event.get("error", "") and fits(event, expected)


def fits(value, expected):
    if not isinstance(expected, dict):
        return value == expected
    if expected.keys() == {"present"}:
        return bool(value) == expected["present"]
    return isinstance(value, dict) and all(fits(value.get(name), field) for name, field in expected.items())
