"""Runs the rows whose names match, each in a new project under a new HOME, and prints the tables. run.py starts it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

import default_rows
import engine_rows
import feature_rows
import report
from timing import BENCH, COMMAND, QUICK, REPO, Missing, Row

FILES = ["package.json", "README.md", "packages/server/src/api/users.test.ts", "data/orders.csv"]
FILES += [f"src/{name}.ts" for name in ("cart", "index", "users", "components/button")]
ADAPTERS = {
    "Python": ["langchain", "langgraph", "google-adk", "openai-agents", "pydantic-ai", "fastmcp", "crewai", "claude"],
    "Node": ["langchain", "openai-agents", "ai-6", "ai-7", "mastra", "claude"],
}


def printed(*argv: str | Path) -> object:
    return json.loads(subprocess.check_output(argv))


def adapter(language: str, name: str) -> object:
    if language == "Python":
        python = REPO / ("tests/slow/crewai" if name == "crewai" else "") / ".venv/bin/python"
        if not python.exists():
            raise Missing("run tests/slow/crewai/setup.sh" if name == "crewai" else "run `make tools`")
        return printed(python, BENCH / "adapters.py", name)
    folder = "tests/slow/mastra" if name == "mastra" else "tests/adapters_node"
    if not (REPO / folder / "node_modules").exists():
        raise Missing(f"run `npm ci` in {folder}")
    return printed("node", BENCH / "adapters.mjs", name)


SERVE = [sys.executable, BENCH / "serve.py", COMMAND, "--seconds", "0.1" if QUICK else "2"]
TABLES = [
    ("With default settings", report.beside_each, default_rows.ROWS),
    (
        "Adapters",
        report.adapters,
        [Row(f"{it}: {name}", partial(adapter, it, name)) for it, names in ADAPTERS.items() for name in names],
    ),
    ("At ten times the size", report.growth, feature_rows.ROWS),
    ("Beside other engines", report.beside_fastest, engine_rows.ROWS),
    ("The server", report.server, [Row("`POST /v1/events`", partial(printed, *SERVE))]),
]


def in_new_project(row: Row) -> object:
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        project = Path(home, "project")
        for name in FILES:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).touch()
        os.chdir(project)
        for argv in (["git", "init", "--initial-branch", "main"], [COMMAND, "init"]):
            subprocess.run(argv, check=True, capture_output=True)
        return row.measure()


def main(patterns: list[str]) -> None:
    def is_wanted(name: str) -> bool:
        return any(re.search(pattern, name.replace("`", ""), re.IGNORECASE) for pattern in patterns or [""])

    wanted = [[row for row in rows if is_wanted(f"{title}: {row.name}")] for title, _, rows in TABLES]
    if not any(wanted):
        sys.exit(
            "\n".join(["No row matches. They are:", *(f"{it}: {row.name}" for it, _, rows in TABLES for row in rows)])
        )
    failed = []
    for (title, table, _), rows in zip(TABLES, wanted, strict=True):
        results = []
        for row in rows:
            started = time.perf_counter()
            try:
                results.append((row, in_new_project(row)))
                print(f"timed {row.name} in {time.perf_counter() - started:.0f} s", file=sys.stderr)
            except Missing as reason:
                print(f"left out {row.name}: {reason}", file=sys.stderr)
            except Exception:  # One wrong answer should not cost the rest of a long run.
                traceback.print_exc()
                failed.append(row.name)
        if results:
            print(f"## {title}\n", *table(results), "", sep="\n", flush=True)
        series = [times for row, times in results if re.fullmatch(r"Python: \S+ pattern rules", row.name)]
        if len(series) == 4:
            (REPO / "target").mkdir(exist_ok=True)
            (REPO / "target" / "cost-by-rules.svg").write_text(report.chart(series))
    if failed:
        sys.exit("These rows failed: " + "; ".join(failed))


if __name__ == "__main__":
    main(sys.argv[1:])
