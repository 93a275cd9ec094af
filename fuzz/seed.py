"""Fill corpus/ from the project's cases, so that each target starts from inputs that reach deep."""

import hashlib
import json
import re
from pathlib import Path

from ruamel.yaml import YAML

FUZZ = Path(__file__).resolve().parent
TARGETS = {
    r"hookline.*\.yaml": "native",
    r"rules|neo": "neo",
    r"clio.*\.json": "clio",
    r"hooks\.yaml": "gitagent",
    r"settings.*\.json": "settings",
}


def add(target: str, text: str) -> None:
    data = text.encode(errors="replace")
    (FUZZ / "corpus" / target).mkdir(parents=True, exist_ok=True)
    (FUZZ / "corpus" / target / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)


for cases in (FUZZ.parent / "tests" / "cases").glob("*.yaml"):
    for scenario in YAML(typ="safe").load(cases)["scenarios"]:
        for call in [*scenario.get("deny", []), *scenario.get("stopped", []), *scenario.get("allow", [])]:
            if scenario.get("shell") == "PowerShell" and isinstance(call, str):
                add("powershell", call)
            add("shell", call if isinstance(call, str) else json.dumps(call))
            add("mcp", json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}) + "\n")
        for name, text in scenario.get("files", {}).items():
            for target in (target for pattern, target in TARGETS.items() if re.search(pattern, name)):
                add(target, text)
            for rule in re.findall(r'"([A-Z]\w+\([^"]*\))"', text):
                add("permission", rule)
            for condition in re.findall(r"when: ['\"]?([^\n}]*)", text):
                add("condition", condition.rstrip("'\" "))
            for answer in re.findall(r"'(\{.*\})'", text):
                add("answer", "\0\0" + answer.replace('\\"', '"'))

CALL = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}
RESULT = {"type": "tool_result", "tool_use_id": "1", "content": "a"}
for rows in [
    [{"type": "assistant", "message": {"content": [CALL]}}, {"type": "user", "message": {"content": [RESULT]}}],
    [{"type": "response_item", "payload": {"type": "function_call", "name": "shell", "arguments": "{}"}}],
    [{"type": "gemini", "toolCalls": [{"id": "1", "name": "run_shell_command", "args": {}, "result": []}]}],
    [{"type": "tool.execution_start", "data": {"toolCallId": "1", "toolName": "bash", "arguments": {}}}],
    [{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}],
]:
    add("transcript", "".join(json.dumps(row) + "\n" for row in rows))
