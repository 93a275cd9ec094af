"""Clients of `hookline serve` and `hookline mcp --url`, and an MCP server for the second to stand before."""

import http.client
import itertools
import json
import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from timing import COMMAND

POLICY = ["--config", "hookline.yaml", "--store", "state.db"]
TOOLS = ["refund", "get_order", "cancel_order", "find_contact", "send_email", "read"]
TOKEN = "benchmark"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}


@contextmanager
def running(*args: str) -> Iterator[subprocess.Popen[str]]:
    env, pipe = {**os.environ, "HOOKLINE_TOKEN": TOKEN}, subprocess.PIPE
    with subprocess.Popen([COMMAND, *args, *POLICY], stdin=pipe, stdout=pipe, text=True, env=env) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def client(port: int) -> Iterator[Callable[..., Any]]:
    """A function that gets a path, or posts a body to it, on one connection."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:

        def request(path: str, body: object = None) -> Any:
            method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, path, data, {"Authorization": f"Bearer {TOKEN}"})
            response = connection.getresponse()
            assert response.status == 200, response.read()
            return json.load(response)

        yield request


@contextmanager
def served() -> Iterator[Callable[..., Any]]:
    with running("serve", "--port", "0") as process:
        port = int(re.search(r":(\d+)/", process.stdout.readline())[1])
        with client(port) as request:
            yield request


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 20

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "id" not in message:
            return self.reply(202)
        results = {
            "initialize": {**HELLO, "serverInfo": {"name": "bench", "version": "1"}},
            "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]},
            "tools/call": {"content": [{"type": "text", "text": self.server.text}]},
        }
        answer = {"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}
        return self.reply(200, json.dumps(answer).encode())

    def do_GET(self) -> None:
        self.reply(405)

    do_DELETE = do_GET

    def reply(self, status: int, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        """Requests are not logged, since that would be timed."""


@contextmanager
def proxied() -> Iterator[dict[str, Callable[[str, object, str], Any]]]:
    """Two ways to call a tool that gives the text: through the proxy, and directly."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        server.text, ids, port = "", itertools.count(), server.server_port
        with running("mcp", "--session", "s1", "--url", f"http://127.0.0.1:{port}/mcp") as proxy, client(port) as post:

            def through(message: dict[str, object]) -> Any:
                print(json.dumps(message), file=proxy.stdin, flush=True)
                return json.loads(proxy.stdout.readline()) if "id" in message else None

            def request(method: str, **params: object) -> dict[str, object]:
                return {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}

            def caller(send: Callable[[Any], Any]) -> Callable[[str, object, str], Any]:
                def call(tool: str, args: object, text: str) -> Any:
                    server.text = text
                    return send(request("tools/call", name=tool, arguments=args))["result"]

                return call

            through(request("initialize", **HELLO, clientInfo={"name": "bench", "version": "1"}))
            through({"jsonrpc": "2.0", "method": "notifications/initialized"})
            through(request("tools/list"))
            yield {"hookline": caller(through), "No proxy": caller(lambda message: post("/mcp", message))}
        server.shutdown()
