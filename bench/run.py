"""Install the peers, time them beside the present build of hookline, and print Markdown tables.

It needs Linux, git and jq, and runs with no network but loopback. The chart is written to target/cost-by-rules.svg.

  BENCH_PEERS     where the peers are installed, by default target/bench-peers
  BENCH_DCG       the command of destructive_command_guard 0.16, if it is not on the PATH (optional)
  BENCH_RELEASED  a checkout of the released version, after `make build PROFILE=release` (optional)
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
REPO = BENCH.parent
PEERS = Path(os.environ.get("BENCH_PEERS", REPO / "target" / "bench-peers")).resolve()
PYTHON = PEERS / ".venv" / "bin" / "python"
LISTS = ["requirements.txt", "peers.txt", "package.json", "node_peers.mjs"]


def newer_python() -> str:
    """clio-agent needs Python 3.12."""
    from_pyenv = sorted(Path.home().glob(".pyenv/versions/3.1[2-9]*/bin/python"))
    for python in [sys.executable, *map(shutil.which, ["python3.12", "python3.13", "python3.14"]), *from_pyenv]:
        test = "import sys; sys.exit(sys.version_info < (3, 12))"
        if python and subprocess.run([python, "-c", test], capture_output=True, check=False).returncode == 0:
            return str(python)
    sys.exit("the benchmark needs Python 3.12 or later on the PATH")


def install() -> None:
    stamp, wanted = PEERS / ".installed", "".join((BENCH / name).read_text() for name in LISTS)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists():
        subprocess.run([newer_python(), "-m", "venv", PEERS / ".venv"], check=True)
    for name in LISTS:
        shutil.copy(BENCH / name, PEERS)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    npm = ["npm", "install", "--ignore-scripts", "--omit=optional", "--no-package-lock", "--no-audit", "--no-fund"]
    npm.append("--loglevel=error")  # GitAgent asks for a later Node, for code that is not timed.
    for argv in ([*pip, "-r", "requirements.txt"], [*pip, "--no-deps", "-r", "peers.txt"], npm):
        subprocess.run(argv, cwd=PEERS, stdout=sys.stderr, check=True)
    stamp.write_text(wanted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="*", help="run only the rows whose 'TABLE: NAME' has one of these regexes")
    parser.add_argument("--quick", action="store_true", help="only show that the rows run: few rounds, and little data")
    args = parser.parse_args()
    install()
    settings = {name: os.path.abspath(path) for name in ("BENCH_DCG", "BENCH_RELEASED") if (path := os.getenv(name))}
    settings |= {"BENCH_PEERS": PEERS, "PYTHONPATH": REPO / "bindings-python" / "python"}
    if args.quick:
        settings["BENCH_QUICK"] = "1"
    offline = ["unshare", "--map-root-user", "--net", PYTHON, REPO / "tests/adapters_python/offline.py"]
    env = [shutil.which("env"), *(f"{name}={value}" for name, value in settings.items())]
    with tempfile.TemporaryDirectory() as home:
        argv = [*offline, *env, PYTHON, BENCH / "measure.py", *args.pattern]
        return subprocess.run(argv, env={**os.environ, "HOME": home}, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
