"""The releases of each framework that its adapter works with, checked when it is attached."""

from __future__ import annotations

import functools
import importlib.metadata
import pkgutil

from .._errors import HooklineError
from .._native import check_version

_LANGGRAPH = {"langgraph": ("1.3.6", "2")}

#: By the package's extras, their distributions: the oldest release that works, and the first that may not.
SUPPORTED = {
    "claude": {"claude-agent-sdk": ("0.2.205", "0.3")},
    "crewai": {"crewai": ("1.15.44", "2")},
    "fastmcp": {"fastmcp": ("4.2.12", "5")},
    "google-adk": {"google-adk": ("2.17.1", "3")},
    "langchain": {"langchain": ("1.7.1", "2"), **_LANGGRAPH},
    "langgraph": _LANGGRAPH,
    "openai-agents": {"openai-agents": ("0.30", "0.31")},
    "pydantic-ai": {"pydantic-ai-slim": ("2.85", "3")},
}


@functools.cache
def require(extra: str, *private_names: str) -> None:
    """Refuses any other release, and one that lacks a name such as `module:Class._name` that the adapter uses."""
    remedy = f"Install a release that works: pip install 'hookline[{extra}]'"
    for name, bounds in SUPPORTED[extra].items():
        try:
            check_version(name, importlib.metadata.version(name), *bounds)
        except importlib.metadata.PackageNotFoundError:
            pass  # a frozen program has no metadata, and a missing framework fails its import
        except ValueError as error:
            raise HooklineError(f"{error}. {remedy}") from None
    for name in private_names:
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise HooklineError(f"hookline's adapter needs `{name}`, which is not installed. {remedy}") from error
