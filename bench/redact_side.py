"""`redact` in whichever build of hookline is on the path, as a worker of timing.py."""

import json
import sys

from timing import repeated

from hookline import Hooks

TOKEN = "ghp_" + "R7kq2ZxV9mB4nT1cW8yLs5Hd3JfG6aPe0UoI"

event = json.loads(input())
hooks = Hooks([{"on": "PostToolUse", "redact": True}])
masked = hooks.emit({**event, "tool_response": f"{event['tool_response']}\nlogin('{TOKEN}')\n"}).result
assert "login(" in masked and TOKEN not in masked, "a credential is not masked"
assert hooks.emit(event).action == "allow" and hooks.emit(event).result in (None, event["tool_response"])
run = repeated(lambda: hooks.emit(event))
print(json.dumps(["redact"]), flush=True)
for _ in sys.stdin:
    print(run(), flush=True)
