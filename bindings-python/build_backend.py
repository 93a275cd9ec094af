"""maturin's build backend, with one addition: the wheel holds the native `hookline` command.

A console script would start Python, which takes twenty times as long as the command does, before every tool call.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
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
PROFILE = os.environ.get("HOOKLINE_BUILD_PROFILE", "source")
CONFIG_ARGS = ["--config", ".cargo/source.toml"] if PROFILE == "source" else []
# With this feature, one run of cargo builds the module and the command's library, and they share the core.
SHARED_ARGS = ["--profile", PROFILE, *CONFIG_ARGS, "--features", "command"]


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    return _with_command(maturin.build_wheel, wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _with_command(maturin.build_editable, wheel_directory, config_settings, metadata_directory)


def _with_command(build: Callable[..., str], folder: str, settings: Settings, metadata: str | None) -> str:
    settings = {"maturin.build-args": [*SHARED_ARGS, *maturin.get_maturin_pep517_args(settings)]}
    # maturin goes first, because it sets up PyO3. Its first wheel lacks the command, and the second compiles nothing.
    with tempfile.TemporaryDirectory() as scratch:
        build(scratch, settings)
    (WHEEL_DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(_link_command(), WHEEL_DATA / "scripts")
        return build(folder, settings, metadata)
    finally:
        shutil.rmtree(WHEEL_DATA)


def _link_command() -> str:
    cargo = ["cargo", "build", "-p", "hookline-command", "-p", "hookline-python", "--bin", "hookline", *SHARED_ARGS]
    done = subprocess.run([*cargo, "--message-format=json-render-diagnostics"], stdout=subprocess.PIPE, check=True)
    messages = map(json.loads, done.stdout.splitlines())
    return next(str(message["executable"]) for message in messages if message.get("executable"))
