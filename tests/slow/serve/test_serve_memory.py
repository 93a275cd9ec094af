"""The server outlives more large requests than it could hold at once."""

import json
import resource
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor


def test_four_large_requests_fit_in_two_gibibytes(server):
    resource.prlimit(server.pid, resource.RLIMIT_AS, (2 << 30, 2 << 30))
    address = server.link.split("#")[0]
    rows = "[0]," * 2_000_000
    body = f'{{"hook_event_name": "PreToolUse", "tool_name": "deploy", "tool_input": {{"rows": [{rows}0]}}}}'.encode()

    def send(_):
        request = urllib.request.Request(f"{address}v1/events", body, {"Authorization": f"Bearer {server.agent_token}"})
        try:
            response = urllib.request.urlopen(request, timeout=300)
        except urllib.error.HTTPError as refusal:  # A slow machine may keep the last one waiting too long.
            response = refusal
        return json.load(response)["allowed"]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(send, range(4))) == [False] * 4
    assert urllib.request.urlopen(f"{address}health").status == 200
