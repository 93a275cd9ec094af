"""`--url` against a scripted server on loopback, for what the official servers cannot be made to do."""

import json
import os
import queue
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "plain-words-only"
STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}


class Handler(BaseHTTPRequestHandler):
    """Hands each request to the test, which writes the reply."""

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.message, self.done = json.loads(body or "null"), threading.Event()
        self.server.requests.put(self)
        self.done.wait()

    do_GET = do_POST = do_DELETE = serve

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, status=200, body="", **headers):
        self.begin(status, **{"content_type": "application/json", **headers})
        self.wfile.write((body if isinstance(body, str) else json.dumps(body, indent=2)).encode())
        self.done.set()

    def result(self, result, **headers):
        self.reply(body={"jsonrpc": "2.0", "id": self.message["id"], "result": result}, **headers)

    def stream(self, events):
        self.reply(body=events, content_type="text/event-stream")


class Remote:
    def __init__(self, port, requests):
        command = ["hookline", "mcp", "--url", f"http://127.0.0.1:{port}/mcp?v=1", "--header", "X-Key: Key ${KEY}"]
        env = {**os.environ, "KEY": KEY}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)
        self.requests = requests

    def send(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def read(self):
        return json.loads(self.process.stdout.readline())

    def heard(self):
        return self.requests.get(timeout=60)

    def accept_handshake(self, session):
        self.heard().result({"protocolVersion": "2025-11-25"}, mcp_session_id=session)
        initialized = self.heard()
        assert initialized.message["method"] == "notifications/initialized"
        initialized.reply(202)

    def begin_session(self):
        """Returns the request for the stream of notifications."""
        self.send("initialize", "first")
        self.send("notifications/initialized")
        self.accept_handshake("one")
        assert self.read()["id"] == "first"
        return self.heard()


@pytest.fixture
def remote(project):
    project.write("hookline.yaml", "hooks: []\nlimits: { event_bytes: 2000 }")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = queue.Queue()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        remote = Remote(server.server_port, server.requests)
        with remote.process:
            yield remote
            remote.process.kill()
        server.shutdown()


def event(message):
    return f"data: {json.dumps(message)}\r\n\r\n"


def test_a_session_is_kept_listened_to_and_ended(remote):
    listening = remote.begin_session()
    listening.stream("retry: 1\nid: 5\n" + event(CHANGED))
    assert remote.read() == CHANGED
    again = remote.heard()
    assert (again.command, again.headers["last-event-id"]) == ("GET", "5")
    again.reply(405)

    remote.send("ping", 1)
    remote.process.stdin.close()
    ping = remote.heard()
    sent = [ping.path, *(ping.headers[name] for name in ["x-key", "mcp-session-id", "mcp-protocol-version"])]
    assert sent == ["/mcp?v=1", f"Key {KEY}", "one", "2025-11-25"]
    ping.result({})
    assert remote.read()["result"] == {}
    end = remote.heard()
    assert (end.command, end.headers["mcp-session-id"]) == ("DELETE", "one")
    end.reply()
    assert remote.process.wait(timeout=60) == 0


def test_a_session_that_the_server_has_ended_is_renewed(remote):
    remote.begin_session().reply(405)
    remote.send("ping", 1)
    remote.heard().reply(404)
    remote.accept_handshake("two")
    [ping] = [request for request in [remote.heard(), remote.heard()] if request.command == "POST"]
    assert ping.headers["mcp-session-id"] == "two"
    ping.result({})
    assert [remote.read(), remote.read()["id"]] == [CHANGED, 1]


def test_a_stream_that_breaks_off_is_resumed(remote):
    remote.begin_session().reply(405)
    remote.send("tools/call", 1, name="a")
    remote.heard().stream('retry: 1\nid: 7\ndata:\n\n: comment\n\ndata: {"cut')
    rest = remote.heard()
    assert (rest.command, rest.headers["last-event-id"]) == ("GET", "7")
    rest.stream('data: {"id": 1,\ndata: "result": {"content": []}}\n\n')
    assert remote.read() == {"id": 1, "result": {"content": []}}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ({"status": 401, "body": f"Bad key {KEY}"}, "replied 401 Unauthorized; check the credentials"),
        ({"status": 400, "body": {"id": None, "error": {"code": 1, "message": f"Bad {KEY}"}}}, "Bad [REDACTED]"),
        ({"body": {"id": None, "error": {"code": 1, "message": "Busy."}}}, "Busy."),
        ({"status": 202}, "without a response"),
        ({"body": "<html>"}, "not JSON"),
        ({"body": {"id": 1, "result": {"a": "x" * 3000}}}, "limits.event_bytes"),
        ({"body": event("x" * 3000), "content_type": "text/event-stream"}, "limits.event_bytes"),
        ({"body": ": nothing\n\n", "content_type": "text/event-stream"}, "without a response"),
    ],
)
def test_a_request_that_fails_gets_an_error(remote, reply, why):
    remote.send("ping", 1)
    remote.heard().reply(**reply)
    response = remote.read()
    assert response["id"] == 1
    assert why in response["error"]["message"]
    assert KEY not in str(response)


def test_the_headers_follow_no_redirect_to_another_origin(remote):
    with socket.create_server(("127.0.0.1", 0)) as other:
        remote.send("ping", 1)
        remote.heard().reply(307, location=f"http://127.0.0.1:{other.getsockname()[1]}/mcp")
        assert "give the final address" in remote.read()["error"]["message"]


def test_a_stateless_request_is_cancelled_by_closing_its_stream(remote):
    remote.send("tasks/get", 1, taskId="a", _meta=STATELESS)
    waiting = remote.heard()
    assert [waiting.headers[name] for name in ["mcp-method", "mcp-name"]] == ["tasks/get", "a"]
    remote.send("notifications/cancelled", requestId=1)
    waiting.connection.settimeout(60)
    assert waiting.rfile.read() == b""
    remote.send("ping", 2, _meta=STATELESS)
    remote.heard().result({})
    assert remote.read()["id"] == 2


def test_a_subscription_does_not_outlive_the_client(remote):
    remote.send("subscriptions/listen", 1, _meta=STATELESS)
    listening = remote.heard()
    listening.begin(200, content_type="text/event-stream")
    listening.wfile.write(event(CHANGED).encode())
    assert remote.read() == CHANGED
    remote.process.stdin.close()
    assert remote.process.wait(timeout=30) == 0


def test_a_server_that_is_down_is_named(project):
    project.write("hookline.yaml", "hooks: []")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/{KEY}"
        done = project.hookline("mcp", "--url", url, input='{"id": 1, "method": "initialize"}')
    assert "the server at 127.0.0.1 cannot be reached" in json.loads(done.stdout)["error"]["message"]
    assert KEY not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["--header", "X-Key: $UNSET"], "`UNSET`, which is not set"),
        (["--header", "X-Key: $HOOKLINE_TOKEN"], "is not sent to a server"),
        (["--header", KEY], "has the form"),
        (["--header", "Mcp-Name: a"], "the proxy sets it"),
        (["--", "true"], "cannot be used with"),
    ],
)
def test_a_bad_option_is_named(project, options, why):
    project.write("hookline.yaml", "hooks: []")
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = project.hookline("mcp", "--url", f"http://127.0.0.1:{server.getsockname()[1]}", *options)
    assert (done.returncode, why in done.stderr, KEY in done.stderr) == (1, True, False)
