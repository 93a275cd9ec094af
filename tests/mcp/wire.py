"""The proxy line by line, with the test as both its client and its server."""

import json
import os
import subprocess

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
POLICY = """
hooks:
  - { match: { path: vendor/ }, deny: vendor/ is off limits. }
  - { match: { tool: slow }, run: [sh, -c, "echo > started; cat gate"], timeout: 100s }
  - { on: PostToolUse, match: { tool: lingering }, run: [sh, -c, "echo > started; cat gate"], timeout: 100s }
  - { on: [PostToolUse, PostToolUseFailure], match: { tool: read|resources/read }, redact: true }
"""
PING = {"jsonrpc": "2.0", "method": "notifications/marker"}


class End:
    """One side's view of the proxy."""

    def __init__(self, input, output):
        self.input, self.output = input, output

    def send(self, message):
        self.output.write(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")
        self.output.flush()

    def line(self):
        return self.input.readline()

    def read(self):
        return json.loads(self.line())


class Wire:
    def __init__(self, project, policy, options):
        project.write("policy.yaml", policy)
        for name in ["heard", "said", "started", "gate"]:
            (project.root / name).unlink(missing_ok=True)
            os.mkfifo(name)
        relay = ["sh", "-c", "cat said & exec cat 3>&1 > heard"]
        command = ["hookline", "mcp", "-c", "policy.yaml", *options, "--", *relay]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.client = End(self.process.stdout, self.process.stdin)
        self.server = End((project.root / "heard").open("rb"), (project.root / "said").open("wb"))

    def is_quiet(self):
        """Whether neither side has a message waiting."""
        self.client.send(PING)
        server_is_quiet = self.server.read() == PING
        self.server.send(PING)
        return server_is_quiet and self.client.read() == PING

    def round_trip(self, request, **response):
        self.client.send(request)
        assert self.server.read() == request
        self.server.send({"jsonrpc": "2.0", "id": request["id"], **response})
        return self.client.read()

    def list_tools(self, *tools, **fields):
        """The names that the client is given."""
        response = self.round_trip(request("list", "tools/list"), result={"tools": tools, **fields})
        return [tool["name"] for tool in response["result"]["tools"]]

    def answer_listing(self, *tools, **fields):
        """Answers the proxy's own request for the tools."""
        listing = self.server.read()
        assert listing["method"] == "tools/list"
        self.server.send({"id": listing["id"], "result": {"tools": tools, **fields}})

    def refusal(self, request):
        self.client.send(request)
        response = self.client.read()
        assert response["result"]["isError"]
        return text(response)

    def close(self):
        """Returns the proxy's log."""
        self.server.output.close()
        log = self.process.communicate(timeout=60)[1].decode()
        self.server.input.close()
        return log


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, name="read", **arguments):
    return request(id, "tools/call", name=name, arguments=arguments)


def content(text, **fields):
    return {"content": [{"type": "text", "text": text}], **fields}


def text(response):
    return response["result"]["content"][0]["text"]


def proxy(project, script, policy=POLICY, **options):
    project.write("policy.yaml", policy)
    return project.hookline("mcp", "-c", "policy.yaml", "--", "sh", "-c", script, **options)
