"""maturin's build backend, with one addition: the wheel holds the native `hookline` command.

A console script would start Python, which takes twenty times as long as the command does, before every tool call.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import build_sdist, prepare_metadata_for_build_editable, prepare_metadata_for_build_wheel

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, Any] | None

# maturin puts this folder in the wheel, and pip puts its `scripts` on PATH.
WHEEL_DATA = Path("hookline._native.data")
# The module is built with the command's features too, so that the two share one build of the core.
SHARED_ARGS = ["--profile", os.environ.get("HOOKLINE_BUILD_PROFILE", "source"), "--features", "hookline/cli"]


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    return _with_command(maturin.build_wheel, wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _with_command(maturin.build_editable, wheel_directory, config_settings, metadata_directory)


def _with_command(build: Callable[..., str], folder: str, settings: Settings, metadata: str | None) -> str:
    command = _build_command()
    args = [*SHARED_ARGS, *maturin.get_maturin_pep517_args(settings)]
    (WHEEL_DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(command, WHEEL_DATA / "scripts")
        return build(folder, {"maturin.build-args": args}, metadata)
    finally:
        shutil.rmtree(WHEEL_DATA)


def _build_command() -> str:
    cargo = ["cargo", "build", "-p", "hookline", "-p", "hookline-python", "--bin", "hookline", *SHARED_ARGS]
    done = subprocess.run([*cargo, "--message-format=json-render-diagnostics"], stdout=subprocess.PIPE, check=True)
    messages = map(json.loads, done.stdout.splitlines())
    return next(str(message["executable"]) for message in messages if message.get("executable"))
