"""What every framework's agent shares: a model's script, and tools that note their calls.

Both are kept in files, since Claude Code's model and the MCP server run in other processes.
"""

import json
import uuid
from dataclasses import dataclass
from pathlib import Path

KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
SYSTEM = "You are a test."
CHILD = "You are the CHILD."
REJECTION = "Not today."
MCP_SERVER = str(Path(__file__).with_name("files_server.py"))
VENDOR = {"id": "vendor", "match": {"path": "vendor/"}, "deny": "Vendor is off limits."}
PROD = {"id": "prod", "match": {"path": "prod/"}, "ask": "Production needs sign-off."}
REDACT = {"on": "PostToolUse", "redact": True}


@dataclass
class Ending:
    output: str | None = None
    #: What the framework needs to resume, as JSON.
    pause: object = None


def script(*turns, child=(), files=None):
    """Each request takes the next turn: a text, a list of `(tool, arguments)`, or `{"error": text}`. Then "Done."."""
    Path("script.json").write_text(json.dumps({"main": turns, "child": child, "files": files or {}}))
    forget("main", "child")


def reads(*paths):
    return [("read", {"path": path}) for path in paths]


def reply(conversation, *, is_child):
    """A text, or a list of `(id, tool, arguments)`."""
    agent = "child" if is_child else "main"
    turns = json.loads(Path("script.json").read_text())[agent][: len(notes(agent)) + 1]
    turn = turns[-1] if len(turns) > len(notes(agent)) else "Done."
    note("requests", conversation)
    note(agent, conversation)
    for earlier in turns:
        if isinstance(earlier, dict):
            raise RuntimeError(earlier["error"])
    return turn if isinstance(turn, str) else [(f"call_{uuid.uuid4().hex}", *call) for call in turn]


def note(name, value):
    with open(f"{name}.jsonl", "a") as file:
        file.write(json.dumps(value) + "\n")


def notes(name):
    path = Path(f"{name}.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def forget(*names):
    for name in names:
        Path(f"{name}.jsonl").unlink(missing_ok=True)


def ran_on():
    """The path of each call that ran."""
    return [entry.split(" ", 1)[1] for entry in notes("ran")]


def contents(path):
    if path.startswith("missing"):
        raise FileNotFoundError(f"no such file {KEY}" if "secret" in path else "no such file")
    files = {"secret": f"token {KEY}", **json.loads(Path("script.json").read_text())["files"]}
    return files.get(path, f"contents of {path}")


def read(path: str) -> str:
    """Read a file."""
    note("ran", f"read {path}")
    return contents(path)


def fetch(path: str) -> str:
    """Fetch a file."""
    note("ran", f"fetch {path}")
    return contents(path)


def write(path: str) -> str:
    """Write a file."""
    note("ran", f"write {path}")
    return f"wrote {path}"


def release(path: str, force: bool = False, env: str = "prod") -> str:
    """Release a folder."""
    note("ran", f"release {path} force={json.dumps(force)} env={env}")
    return f"released {path}"


def deploy(path: str) -> str:
    """Deploy a folder. The framework itself asks a person first."""
    note("ran", f"deploy {path}")
    return f"deployed {path}"
