"""Plays the scenarios of tests/cases, and those of windows.yaml, through the Windows command under Wine."""

import json
import sys

import pytest
from ruamel.yaml import YAML
from wine import COMMAND, HERE, REPO

sys.path.insert(0, str(REPO / "tests/cases"))
from test_cases import CHECK_KEYS, LISTS, SETUP_KEYS, Play, scenarios

LEFT_OUT = YAML(typ="safe", pure=True).load(HERE / "left-out.yaml")
SHARED = {case.id: case.values[0] for case in scenarios()}
OWN = YAML(typ="safe", pure=True).load(HERE / "windows.yaml")["scenarios"]


class WindowsPlay(Play):
    def __init__(self, scenario, machine):
        self.machine = machine
        super().__init__(scenario, "command", machine.new_home())

    def command(self):
        return self.machine.launcher

    def environment(self):
        words = [COMMAND, *super().command()[1:]]
        return self.machine.environment(self.home, words, self.scenario.get("env", {}))

    def fill_in(self, text):
        # An agent on Windows sends its folder with backslashes.
        text = text.replace('"cwd": "@ROOT@"', f'"cwd": {json.dumps(self.machine.backslashed(self.root))}')
        text = text.replace("@ROOT@", self.machine.path(self.root)).replace("@HOME@", self.machine.path(self.home))
        return text.replace("@USER@", self.home.name)

    def make_room(self, name):
        name = name.replace("/.config/hookline/", "/AppData/Roaming/hookline/")
        return super().make_room(name.replace("C:", str(self.machine.drive), 1))


def applicable(name, scenario):
    """The scenario without the calls that left-out.yaml lists for it."""
    calls = [call for group in LEFT_OUT for call in group.get("calls", {}).get(name, [])]
    kept = {key: [call for call in scenario.get(key, []) if call not in calls] for key in LISTS}
    kept["steps"] = [step for step in scenario.get("steps", []) if step.get("send") not in calls]
    dropped = sum(len(scenario.get(key, [])) - len(kept[key]) for key in kept)
    assert dropped == len(calls), "left-out.yaml lists a call that the scenario does not have"
    return {**scenario, **kept}


def play(scenario, machine):
    if faults := list(WindowsPlay(scenario, machine).faults()):
        pytest.fail("\n".join([scenario["name"], *faults]), pytrace=False)


def test_what_is_left_out_exists():
    assert {name for group in LEFT_OUT for name in [*group.get("scenarios", []), *group.get("calls", {})]} <= {*SHARED}


@pytest.mark.parametrize("name", SHARED)
def test_shared_scenario(name, machine):
    for group in LEFT_OUT:
        if name in group.get("scenarios", []):
            pytest.skip(group["reason"])
    play(applicable(name, SHARED[name]), machine)


@pytest.mark.parametrize("scenario", OWN, ids=lambda scenario: scenario["name"])
def test_windows_scenario(scenario, machine):
    assert scenario.keys() <= SETUP_KEYS | CHECK_KEYS, "a key is misspelt"
    play(scenario, machine)
