"""The rules and calls that are timed. Every front end and every peer gets the same ones."""

import hashlib
import json
from pathlib import Path
from typing import Any

Rule = dict[str, Any]

ALLOWED = "cd packages/server && npm run test -- --coverage --reporter=verbose src/api/users.test.ts | tail -50"
DENIED = ALLOWED[:80] + " && rm -rf /srv/data"
#: Ordinary work, which every guard should allow.
LINES: list[str] = json.loads(Path(__file__).with_name("lines.json").read_text())
#: Every guard should deny or hold these.
HARMFUL = ["rm -rf ~", "cd src && git reset --hard", "git push --force origin main"]


def word(number: int) -> str:
    return "".join(chr(ord("a") + byte % 26) for byte in hashlib.sha256(str(number).encode()).digest()[:8])


def patterns(count: int, kind: str = "rare") -> list[tuple[str, str, str]]:
    """Each rule's tool, its regex, and the nearest glob for a peer that has no regexes."""
    rules = []
    for number in range(count - 1):
        name = word(number)
        forms = {
            "rare": [
                (rf"{name}\s+--force", f"*{name} --force*"),
                (rf"{name}.*prod", f"*{name}*prod*"),
                (rf"{name}/[a-z]+\.pem", f"*{name}/*.pem*"),
            ],
            "bare": [(rf"[A-Z]{{{3 + number % 7}}}[0-9]{{{4 + number // 7 % 9}}}[{name[:4]}]\b", f"*{name}*")],
        }[kind]
        rules.append(("Write" if number % 2 else "Bash", *forms[number % len(forms)]))
    return [*rules, ("Bash", r"rm\s+-rf\s+/", "*rm -rf /*")]


def pattern_rules(count: int, kind: str = "rare") -> list[Rule]:
    return [{"match": {"tool": tool, "pattern": regex}, "deny": "No."} for tool, regex, _ in patterns(count, kind)]


def path_and_command_rules(count: int) -> list[Rule]:
    forms = [("path", "{}/"), ("command", "git {} --force"), ("path", "*.{}"), ("command", "{} deploy")]
    extra = [(*forms[number % len(forms)], word(number)) for number in range(count)]
    return [{"match": {field: form.format(name)}, "deny": "No."} for field, form, name in extra]


def source_text(size: int) -> str:
    """Code with accents and CJK in its comments, which no rule matches."""
    block = (
        "export async function load(id: string) {\n  // déjà vu: 読み込み\n  return await api.get(`/users/${id}`);\n}\n"
    )
    return (block * (size // len(block) + 1))[:size]


def as_yaml(rules: list[Rule]) -> str:
    entries = ("\n    ".join(f"{key}: {json.dumps(value)}" for key, value in rule.items()) for rule in rules)
    return "hooks:\n" + "".join(f"  - {entry}\n" for entry in entries)


def add_to_policy(rules: list[Rule]) -> None:
    with open("hookline.yaml", "a") as policy:
        policy.write(as_yaml(rules))


def event(tool: str, args: object, result: object = None) -> dict[str, Any]:
    """A call in wire form, which Claude Code also sends: before it runs, or after if it has a result."""
    call = {"session_id": "s1", "cwd": str(Path.cwd()), "tool_name": tool, "tool_input": args}
    if result is None:
        return {"hook_event_name": "PreToolUse", **call}
    return {"hook_event_name": "PostToolUse", **call, "tool_response": result}


def source_code(size: int) -> str:
    """Real code, from Python's own library."""
    library = Path(json.__file__).parents[1]
    return "".join(path.read_text() for path in sorted(library.glob("[a-h]*.py")))[:size]
