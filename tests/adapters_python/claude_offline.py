"""The SDK's own command, with the scripted model beside it in a network that has only loopback."""

import json
import os
import sys
from pathlib import Path

import offline
import scripted

sys.path.append(str(Path(__file__).parents[2] / "examples" / "python"))
from mock_anthropic import serve

SUBAGENT = {
    "prompt": scripted.CHILD,
    "description": "Help",
    "subagent_type": "general-purpose",
    "run_in_background": False,
}


def use(id, name, args):
    tool = {"delegate": "Agent", "Bash": "Bash", "fetch": "mcp__files__fetch"}.get(name, f"mcp__own__{name}")
    return {"type": "tool_use", "id": id, "name": tool, "input": SUBAGENT if name == "delegate" else args}


def texts(content):
    if isinstance(content, str):
        return [content]
    return [text for block in content for text in texts(block.get("text") or block.get("content") or [])]


def reply(messages):
    turn = scripted.reply("\n".join(texts(messages)), is_child=scripted.CHILD in json.dumps(messages[0]))
    return [{"type": "text", "text": turn}] if isinstance(turn, str) else [use(*call) for call in turn]


offline.isolate()
variables, to_command = os.pipe()
lifeline, held_by_command = os.pipe()
if os.fork() == 0:
    for descriptor in (0, 1, 2, held_by_command):
        os.close(descriptor)
    os.write(to_command, json.dumps(serve(reply)).encode())
    os.read(lifeline, 1)
    os._exit(0)
os.set_inheritable(held_by_command, True)
os.execve(sys.argv[1], sys.argv[1:], {**os.environ, **json.loads(os.read(variables, 4096))})
