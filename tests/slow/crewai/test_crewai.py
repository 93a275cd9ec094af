"""Runs the CrewAI adapter's tests, its example and its type check in the environment that setup.sh makes."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[2]
PYTHON = HERE / ".venv" / "bin" / "python"
SHARED = REPO / "tests" / "adapters_python"
OFFLINE = ["unshare", "--map-root-user", "--net", PYTHON, SHARED / "offline.py", PYTHON]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_cases_pass():
    env = {**os.environ, "PYTHONPATH": str(SHARED)}
    assert " passed" in run(*OFFLINE, "-m", "pytest", "-q", HERE / "crewai_cases.py", env=env)


def test_the_example_runs_with_no_key_and_no_network():
    printed = run(*OFFLINE, REPO / "examples" / "python" / "with_crewai.py")
    for text in ("Held: Production needs sign-off.", "vendor/ is off limits.", "contents of prod/config"):
        assert text in printed


def test_the_adapter_fits_the_types_of_crewai(tmp_path):
    options = ["--python-executable", PYTHON, "--cache-dir", tmp_path / "cache", "--disallow-any-unimported"]
    assert "Success" in run(sys.executable, "-m", "mypy", *options, "bindings-python/python/hookline/crewai", cwd=REPO)
