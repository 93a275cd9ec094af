import importlib.metadata
from pathlib import Path

import pytest
import tomllib

from hookline import (
    HooklineError,
    Hooks,
    claude,
    crewai,
    fastmcp,
    google_adk,
    langchain,
    langgraph,
    openai_agents,
    pydantic_ai,
)
from hookline._host import versions

ATTACH = {
    "claude": claude.attach,
    "crewai": crewai.guarded,
    "fastmcp": fastmcp.middleware,
    "google-adk": google_adk.plugin,
    "langchain": langchain.middleware,
    "langgraph": lambda hooks: langgraph.tool_node(hooks, []),
    "openai-agents": lambda hooks: openai_agents.run_streamed(hooks, None, "Go."),
    "pydantic-ai": pydantic_ai.capability,
}


@pytest.fixture(autouse=True)
def checked_afresh():
    versions.require.cache_clear()


@pytest.mark.parametrize("extra", ATTACH)
@pytest.mark.parametrize("found", ["0.0.9", "99.0.0"])
def test_another_release_is_refused_when_attaching(monkeypatch, extra, found):
    monkeypatch.setattr(importlib.metadata, "version", lambda name: found)
    with pytest.raises(HooklineError, match=rf"{found} is installed.*hookline\[{extra}\]"):
        ATTACH[extra](Hooks())


def test_a_private_name_that_is_gone_is_named(monkeypatch):
    monkeypatch.delattr("agents.run_internal.turn_resolution.check_for_final_output_from_tools")
    with pytest.raises(HooklineError, match="check_for_final_output_from_tools"):
        ATTACH["openai-agents"](Hooks())


def test_the_extras_install_the_releases_that_are_accepted():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    del project["optional-dependencies"]["opentelemetry"]  # It is no framework, and its API is stable.
    assert project["optional-dependencies"] == {
        extra: [f"{name}>={least},<{below}" for name, (least, below) in bounds.items()]
        for extra, bounds in versions.SUPPORTED.items()
    }
