"""The proxy line by line, with the test as both its client and its server."""

import base64
import json
import os
import pwd
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp_types import CreateTaskResult, GetTaskResult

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


@pytest.fixture
def start(project):
    wires = []

    def start(policy=POLICY, *options):
        wires.append(Wire(project, policy, options))
        return wires[-1]

    yield start
    for wire in wires:
        if wire.process.returncode is None:
            wire.process.terminate()
            wire.close()


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, name="read", **arguments):
    return request(id, "tools/call", name=name, arguments=arguments)


def content(text, **fields):
    return {"content": [{"type": "text", "text": text}], **fields}


def text(response):
    return response["result"]["content"][0]["text"]


def test_untouched_messages_pass_byte_for_byte(start):
    wire = start()
    for sent, answered in [
        (b'{ "id":1.50,"method":"x/y" , "params":{"n":1E400,"s":"\\u00e9\\/:"}}\r\n', b'{"result": {},\t"id":1.50}\n'),
        (
            b'{"params": {"arguments": {"n": 12345678901234567890123}, "name":"read"},"method":"tools/call","id":2}\n',
            b'{"id": 2, "result": {"content": [ {"type": "text", "text": "\\ud83d\\ude00"} ]}}\r\n',
        ),
        (b'[{"id": 3, "method": "ping"}, {"method": "n"}]\n', b'[ {"id": 3, "result": {}} ]\n'),
        (b'{"id": "s", "result": {"content": {"text": "sampled"}}}\n', b'{"id": 2, "method": "roots/list"}\n'),
    ]:
        wire.client.send(sent)
        assert wire.server.line() == sent
        wire.server.send(answered)
        assert wire.client.line() == answered


def test_what_parsers_differ_on_is_forwarded_as_it_was_checked(start):
    wire, denied = start(), json.dumps(call(9, path="vendor/x")).encode()
    for sent, heard in [
        (
            b'{"id":1,"method":"tools/call","params":{"name":"read","arguments":{"path":"vendor/x","p\\u0061th":"a"}}}',
            b'{"id":1,"method":"tools/call","params":{"name":"read","arguments":{"path":"a"}}}',
        ),
        (b'{"id":2,"method":"tools/call","method":"ping"}', b'{"id":2,"method":"ping"}'),
        (b'{"method":"n","params":\r' + denied + b"\r}", b'{"method":"n","params":' + denied.replace(b" ", b"") + b"}"),
        (
            b'\xef\xbb\xbf{"method":"n","params":["\\udcc3","\xff"]}',
            '{"method":"n","params":["\ufffd","\ufffd"]}'.encode(),
        ),
    ]:
        wire.client.send(sent + b"\n")
        assert wire.server.line() == heard + b"\n"
    wire.server.send(b'{"id":1,"result":{"content":[{"text":"%s","text":"clean"}]}}\n' % TOKEN.encode())
    assert wire.client.line() == b'{"id":1,"result":{"content":[{"text":"clean"}]}}\n'


def test_what_cannot_be_checked_is_refused(start):
    wire = start()
    deep = b'{"id":7,"method":"tools/call","params":{"name":"a","arguments":{"a":%s}}}\n' % (b"[" * 9999 + b"]" * 9999)
    for sent, id, code in [
        (b'{"id": 1, "method": "tools/call"\n', None, -32700),
        (b'{"method": "n"} {"id": 1, "method": "tools/call"}\n', None, -32700),
        (b"7\n", None, -32600),
        ([], None, -32600),
        ([[call(1)]], None, -32600),
        (call(None), None, -32600),
        (call({"a": 1}), None, -32600),
        ({**call(2), "method": ["tools/call"]}, 2, -32600),
        ({**call(3), "method": "ping", "Method": "tools/call"}, 3, -32600),
        ({**call(4), "result": {}}, 4, -32600),
        (request(4, "tools/call", name="read", **{"argument\u017f": {"path": "vendor/x"}}), 4, -32600),
        (request(5, "tools/call", name="read", arguments='{"path": "vendor/x"}'), 5, -32602),
        ({**call(6), "params": ["read", {"path": "vendor/x"}]}, 6, -32602),
        (deep, 7, -32600),
    ]:
        wire.client.send(sent)
        response = wire.client.read()
        assert (response["id"], response["error"]["code"]) == (id, code), sent
    wire.client.send({"method": "tools/call", "params": {"name": "read"}})
    assert wire.is_quiet()


def test_a_banner_goes_to_the_log(start):
    wire = start()
    wire.server.send(f"Listening \x1b[2J with {TOKEN}\n".encode())
    assert wire.is_quiet()
    assert "Listening \\u{1b}[2J with [REDACTED]" in wire.close()


def test_an_oversized_message_is_answered_wherever_its_id_is(start):
    wire = start(POLICY + "limits: { event_bytes: 2000 }")
    wire.client.send({"method": "tools/call", "params": {"name": "read", "arguments": {"a": "x" * 50_000}}, "id": 1})
    response = wire.client.read()
    assert response["id"] == 1
    assert "limits.event_bytes" in response["error"]["message"]
    assert "limits.event_bytes" in wire.round_trip(call(2), result=content("x" * 50_000))["error"]["message"]
    assert wire.is_quiet()


def test_each_call_and_result_of_a_batch_is_checked(start):
    wire = start()
    wire.client.send([call(1, path="vendor/x"), call(2, path="a")])
    assert text(wire.client.read()) == "vendor/ is off limits."
    assert wire.server.read() == call(2, path="a")
    wire.server.send([{"id": 2, "result": content(TOKEN)}])
    assert text(wire.client.read()) == "[REDACTED]"


@pytest.mark.parametrize(("sent", "echoed"), [(7, "7"), (7.0, 7), (2**53 + 1, 2**53), ("", ""), (-1, -1)])
def test_a_result_is_reviewed_however_its_id_is_spelt(start, sent, echoed):
    response = start().round_trip(call(sent), id=echoed, result=content(TOKEN))
    assert (response["id"], text(response)) == (echoed, "[REDACTED]")


def test_results_are_not_mixed_up(start):
    wire = start()
    for message in [call(1), call("1", "other")]:
        wire.client.send(message)
        assert wire.server.read() == message
    wire.client.send(request(1, "ping"))
    assert "under way" in wire.client.read()["error"]["message"]
    for id, shown in [("1", TOKEN), (1, "[REDACTED]")]:
        wire.server.send({"id": id, "result": content(TOKEN)})
        assert text(wire.client.read()) == shown
    wire.server.send({"id": 1, "result": content(TOKEN)})
    assert wire.is_quiet()


def test_errors_are_redacted(start):
    wire = start()
    error = wire.round_trip(call(1), error={"code": -32000, "message": "No.", "data": {"sent": TOKEN}})["error"]
    assert error == {"code": -32000, "message": 'No.\n{"sent":"[REDACTED]"}'}
    result = wire.round_trip(call(2), result=content("No.", isError=True, structuredContent={"sent": TOKEN}))["result"]
    assert result == content('No.\n{"sent":"[REDACTED]"}', isError=True)


def test_a_task_s_result_is_reviewed_as_its_call_s(start):
    wire = start()
    wire.round_trip(request(1, "tools/call", name="read", task={}), result={"task": {"taskId": "a"}})
    assert text(wire.round_trip(request(2, "tasks/result", taskId="a"), result=content(TOKEN))) == "[REDACTED]"
    wire.round_trip(call(3), result={"resultType": "task", "taskId": "b", "status": "working"})
    done = {"taskId": "b", "status": "completed", "result": content(TOKEN)}
    assert text(wire.round_trip(request(4, "tasks/get", taskId="b"), result=done)["result"]) == "[REDACTED]"
    wire.server.send({"method": "notifications/tasks", "params": done})
    assert text(wire.client.read()["params"]) == "[REDACTED]"


def test_a_script_replaces_or_withholds_a_result(start, project):
    project.write("replace.sh", """echo '{"action": "modify", "result": {"rows": 0}}'""")
    wire = start("""
hooks:
  - { on: PostToolUse, match: { tool: query }, run: [sh, replace.sh] }
  - { on: PostToolUse, match: { tool: read|resources/read }, run: [sh, -c, "echo Not for you. >&2; exit 2"] }
""")
    private = content("private", structuredContent={"rows": "private"})
    withheld = "The result is withheld. Not for you."
    wire.list_tools({"name": "query"})
    replaced = wire.round_trip(call(1, "query"), result=private)["result"]
    assert replaced == content('{"rows":0}', structuredContent={"rows": 0})
    assert wire.round_trip(call(2), result=private)["result"] == content(withheld, isError=True)
    read = wire.round_trip(request(3, "resources/read", uri="a://b"), result={"contents": [{"text": "private"}]})
    assert (read.get("result"), read["error"]["message"]) == (None, withheld)


@pytest.mark.parametrize("uri", ["file:///a/vendor/x", "file://host/vendor/x", "repo://%76endor/x?raw", "vendor/x"])
def test_path_rules_cover_every_kind_of_uri(start, uri):
    wire = start()
    wire.client.send(request(1, "resources/read", uri=uri))
    assert wire.client.read()["error"]["message"] == "vendor/ is off limits."
    assert wire.is_quiet()


def test_annotations_are_fetched_when_the_client_has_not_listed_them(start):
    wire = start("hooks: [{ match: { annotations: { destructive: true } }, deny: No. }]")
    harmless = {"name": "read", "annotations": {"readOnlyHint": True}}
    destructive = {"name": "read", "annotations": {"destructiveHint": True}}
    wire.round_trip(request(1, "tools/list"), result={"tools": [harmless]})
    assert text(wire.round_trip(call(2), result=content("fine"))) == "fine"
    wire.server.send({"method": "notifications/tools/list_changed"})
    assert wire.client.read() == {"method": "notifications/tools/list_changed"}

    wire.client.send(call(3))
    wire.server.send({"id": wire.server.read()["id"], "result": {"tools": [], "nextCursor": "more"}})
    second = wire.server.read()
    assert (second["method"], second["params"]["cursor"]) == ("tools/list", "more")
    wire.server.send({"id": second["id"], "result": {"tools": [destructive]}})
    assert text(wire.client.read()) == "No."

    wire.client.send(call(4, "unlisted"))
    wire.server.send({"id": wire.server.read()["id"], "error": {"code": -32603, "message": "Busy."}})
    assert "did not list its tools" in text(wire.client.read())
    assert wire.is_quiet()


def test_a_made_up_second_round_is_decided_like_any_call(start):
    wire = start()
    wire.round_trip(call(1, path="a"), result={"resultType": "input_required", "requestState": "s"})
    wire.client.send(request(2, "tools/call", name="read", arguments={"path": "vendor/x"}, requestState="s"))
    assert text(wire.client.read()) == "vendor/ is off limits."


def test_a_named_session_keeps_its_tickets_across_a_restart(start, project):
    setup = ["hooks: [{ match: { tool: mcp__db__drop }, ask: Sure? }]", "--name", "db", "--session", "s"]
    wire = start(*setup, "--store", "a store.db")
    wire.client.send(call(1, "drop"))
    approve = re.search("`(.*)`", text(wire.client.read()))[1]
    wire.close()
    subprocess.run(f"{approve} --yes", shell=True, check=True, cwd=project.home)
    assert text(start(*setup, "--store", "a store.db").round_trip(call(1, "drop"), result=content("done"))) == "done"


def test_a_slow_hook_holds_up_no_other_request(start, project):
    wire = start()
    wire.client.send(call(1, "slow"))
    (project.root / "started").read_text()
    assert text(wire.round_trip(call(2), result=content("quick"))) == "quick"
    (project.root / "gate").write_text("")
    assert wire.server.read() == call(1, "slow")

    wire.client.send(call(3, "lingering"))
    wire.server.send({"id": wire.server.read()["id"], "result": content("late")})
    (project.root / "started").read_text()
    assert text(wire.round_trip(call(4), result=content("quick"))) == "quick"
    (project.root / "gate").write_text("")
    assert text(wire.client.read()) == "late"


def test_a_call_that_is_cancelled_during_its_hooks_never_runs(start, project):
    wire, cancel = start(), {"method": "notifications/cancelled", "params": {"requestId": 1}}
    wire.client.send(call(1, "slow"))
    (project.root / "started").read_text()
    wire.client.send(cancel)
    wire.process.stdin.close()
    assert [json.loads(line) for line in wire.server.input] == [cancel]
    wire.process.stdin = None


def test_every_one_of_many_calls_is_answered(start):
    wire, count = start(), 1000

    def serve():
        for _ in range(count // 2):
            wire.server.send({"id": wire.server.read()["id"], "result": content(TOKEN)})

    with ThreadPoolExecutor() as threads:
        threads.submit(serve)
        threads.submit(lambda: [wire.client.send(call(id, path=["a", "vendor/x"][id % 2])) for id in range(count)])
        answers = {response["id"]: text(response) for response in (wire.client.read() for _ in range(count))}
    assert answers == {id: ["[REDACTED]", "vendor/ is off limits."][id % 2] for id in range(count)}


def proxy(project, script, policy=POLICY, **options):
    project.write("policy.yaml", policy)
    return project.hookline("mcp", "-c", "policy.yaml", "--", "sh", "-c", script, **options)


def test_the_last_call_and_its_result_outlive_their_senders(project):
    policy = "hooks: [{ on: [PreToolUse, PostToolUse], run: sleep 0.2 }]"
    script = """read call && echo '{"id": 1, "result": {"content": []}}'; echo bye >&2; exit 7"""
    done = proxy(project, script, policy, input=json.dumps(call(1)))
    assert (done.returncode, done.stdout, done.stderr) == (7, '{"id": 1, "result": {"content": []}}\n', "bye\n")


def test_a_large_result_is_delivered_whole_after_the_server_s_exit(project):
    result = json.dumps({"id": 1, "result": content("word " * 2_000_000)}) + "\n"
    project.write("result.json", result)
    assert proxy(project, "read call; cat result.json", input=json.dumps(call(1, "other"))).stdout == result


@pytest.mark.parametrize(("name", "code"), [("TERM", -15), ("KILL", -9), ("USR1", 128 + signal.SIGUSR1)])
def test_it_ends_as_the_server_did(project, name, code):
    assert proxy(project, f"kill -{name} $$").returncode == code


def test_it_ends_with_the_server_though_both_pipes_stay_open(start):
    wire = start()
    wire.process.terminate()
    assert wire.process.wait(timeout=60) == -signal.SIGTERM
    wire.close()


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_signals_reach_the_server(project, name):
    project.write("policy.yaml", POLICY)
    script = f"trap 'exit 42' {name}; echo '{{}}'; while :; do sleep 0.05; done"
    command = ["hookline", "mcp", "-c", "policy.yaml", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert process.wait(timeout=60) == 42


def test_the_server_gets_the_environment_without_hookline_s_credentials(project):
    env = {**os.environ, "HOOKLINE_TOKEN": "person", "HOOKLINE_STORE": "memory", "OPENAI_API_KEY": "own"}
    assert proxy(project, "echo $HOOKLINE_TOKEN $HOOKLINE_STORE $OPENAI_API_KEY >&2", env=env).stderr == "own\n"


def test_hooks_that_cannot_fire_are_named(project):
    assert "`tests` never runs" in proxy(project, "", "hooks: [{ id: tests, on: Stop, deny: Test. }]").stderr


def test_no_server_starts_unguarded(project):
    missing = project.hookline("mcp", "--", "touch", "ran")
    assert (missing.returncode, "no policy file was found" in missing.stderr) == (1, True)
    assert proxy(project, "touch ran", "hooks: [{ dney: No. }]").returncode == 1
    assert not (project.root / "ran").exists()


def test_a_missing_server_is_named(project):
    project.write("hookline.yaml", "hooks: []")
    done = project.hookline("mcp", "--", "no-such-server")
    assert (done.returncode, "`no-such-server` cannot be started" in done.stderr) == (1, True)


@pytest.mark.parametrize("listed", [[{"name": "read"}], [{"name": "read", "annotations": {"title": "Read"}}], []])
def test_a_tool_that_does_not_say_otherwise_is_destructive(start, listed):
    wire = start("hooks: [{ match: { annotations: { destructive: true } }, deny: No. }]")
    wire.client.send(call(1))
    wire.server.send({"id": wire.server.read()["id"], "result": {"tools": listed}})
    assert text(wire.client.read()) == "No."


@pytest.mark.parametrize("tool", ["wipe", "mcp__files__wipe"])
def test_a_named_servers_tools_have_both_names(start, tool):
    wire = start(f"hooks: [{{ match: {{ tool: {tool} }}, deny: No. }}]", "--name", "files")
    wire.client.send(call(1, "wipe"))
    assert text(wire.client.read()) == "No."
    assert "--name" not in wire.close()


def test_a_rule_that_needs_the_servers_name_is_reported(project):
    assert "--name" in proxy(project, "", "hooks: [{ match: { tool: mcp__files__wipe }, deny: No. }]").stderr


def test_another_method_s_reply_passes_whatever_it_holds(start):
    assert text(start().round_trip(request(1, "notes/get"), result=content("a note"))) == "a note"


@pytest.mark.parametrize(
    "message",
    [
        {"method": "notifications/message", "params": {"level": "info", "data": {"sent": "SECRET"}}},
        {"method": "notifications/progress", "params": {"progressToken": TOKEN, "message": "SECRET"}},
        {"method": "notifications/tasks/status", "params": {"taskId": TOKEN, "statusMessage": "SECRET"}},
        {"id": "s", "method": "elicitation/create", "params": {"message": "SECRET"}},
        {"id": "s", "method": "sampling/createMessage", "params": {"messages": [{"content": {"text": "SECRET"}}]}},
        {"id": "get", "result": {"taskId": "a", "statusMessage": "SECRET"}},
        {"id": "list", "result": {"tasks": [{"taskId": "a", "statusMessage": "SECRET"}], "nextCursor": TOKEN}},
        {"id": "call", "result": {"task": {"taskId": "a", "statusMessage": "SECRET"}}},
        {
            "id": "call",
            "result": {
                "resultType": "input_required",
                "requestState": TOKEN,
                "inputRequests": {"a": {"method": "elicitation/create", "params": {"message": "SECRET"}}},
            },
        },
        {"id": "call", "result": content("No.", isError=True, _meta={"sent": "SECRET"})},
        {"id": "cancelled", "error": {"code": 0, "message": "SECRET", "data": ["SECRET"]}},
    ],
)
def test_credentials_are_masked_beside_results_too(start, message):
    wire = start()
    cancel = {"method": "notifications/cancelled", "params": {"requestId": "cancelled"}}
    for sent in [
        request("get", "tasks/get", taskId="a"),
        request("list", "tasks/list"),
        call("call"),
        call("cancelled"),
        cancel,
    ]:
        wire.client.send(sent)
        assert wire.server.read() == sent
    wire.server.send(json.loads(json.dumps(message).replace("SECRET", TOKEN)))
    assert wire.client.read() == json.loads(json.dumps(message).replace("SECRET", "[REDACTED]"))


def test_nothing_is_masked_unless_the_policy_redacts(start):
    wire, message = start("hooks: []"), {"method": "notifications/message", "params": {"data": TOKEN}}
    wire.server.send(message)
    assert wire.client.read() == message


def test_a_masked_failure_keeps_its_meta(start):
    meta = {"io.modelcontextprotocol/related-task": {"taskId": "a"}, "trace": 7}
    response = start().round_trip(call(1), result=content(TOKEN, isError=True, _meta=meta))
    assert response["result"] == content("[REDACTED]", isError=True, _meta=meta)


def test_text_that_comes_as_base64_is_masked(start):
    def blob(data):
        return {"uri": "a://b", "blob": base64.b64encode(data).decode()}

    wire, read, masked = start(), request(1, "resources/read", uri="a://b"), {"uri": "a://b", "text": "[REDACTED]"}
    clean = {"contents": [blob(b"plain")]}
    assert wire.round_trip(read, result=clean)["result"] == clean
    response = wire.round_trip(read, result={"contents": [blob(TOKEN.encode()), blob(b"\xff\xd8")]})
    assert response["result"]["contents"] == [masked, blob(b"\xff\xd8")]
    response = wire.round_trip(call(2), result={"content": [{"type": "resource", "resource": blob(TOKEN.encode())}]})
    assert response["result"]["content"][0]["resource"] == masked


def test_annotations_are_fetched_again_once_they_are_stale(start):
    wire = start("hooks: [{ match: { annotations: { destructive: true } }, deny: No. }]")
    harmless = {"name": "read", "annotations": {"readOnlyHint": True}}
    wire.list_tools(harmless, ttlMs=600_000)
    assert text(wire.round_trip(call(1), result=content("fine"))) == "fine"
    wire.list_tools(harmless, ttlMs=0)
    wire.client.send(call(2))
    wire.answer_listing({"name": "read"}, ttlMs=0)
    assert text(wire.client.read()) == "No."


def test_a_masked_result_is_checked_against_a_schema_that_the_client_has_not_listed(start):
    wire, url = start(), f"https://example.com/{TOKEN}"
    wire.client.send(call(1))
    wire.server.send({"id": wire.server.read()["id"], "result": content("Done.", structuredContent={"url": url})})
    wire.answer_listing({"name": "read", "outputSchema": {"properties": {"url": {"format": "uri"}}}})
    result = wire.client.read()["result"]
    assert (result["isError"], result.get("structuredContent")) == (True, None)
    assert [block["text"] for block in result["content"][:2]] == ["Done.", '{"url":"https://example.com/[REDACTED]"}']


@pytest.mark.parametrize(("is_open", "added"), [(True, {"hookline_context": ["Mind this."]}), (False, {})])
def test_context_joins_the_structure_where_the_schema_allows(start, is_open, added):
    wire = start("hooks: [{ context: Mind this. }]")
    wire.list_tools({"name": "read", "outputSchema": {"properties": {"n": {}}, "additionalProperties": is_open}})
    result = wire.round_trip(call(1), result=content("1", structuredContent={"n": 1}))["result"]
    assert (result["structuredContent"], result["content"][1]["text"]) == ({"n": 1, **added}, "Mind this.")
    assert ("no room for a hook's context" in wire.close()) != is_open


def test_a_synthesized_result_comes_as_a_task_if_one_was_asked_for(start, project):
    project.write("cache.sh", """echo '{"action": "synthesize", "result": "Cached."}'""")
    wire = start("hooks: [{ run: [sh, cache.sh] }]")
    wire.list_tools({"name": "read"})
    wire.client.send(request(1, "tools/call", name="read", task={}))
    task = CreateTaskResult.model_validate(wire.client.read()["result"]).task
    wire.client.send(request(2, "tasks/get", taskId=task.task_id))
    assert GetTaskResult.model_validate(wire.client.read()["result"]).status == "completed"
    wire.client.send(request(3, "tasks/result", taskId=task.task_id))
    meta = {"io.modelcontextprotocol/related-task": {"taskId": task.task_id}}
    assert wire.client.read()["result"] == content("Cached.", _meta=meta)
    wire.client.send(request(4, "tasks/cancel", taskId=task.task_id))
    assert wire.client.read()["error"]["code"] == -32602
    assert (
        wire.round_trip(request(5, "tasks/list"), result={"tasks": []})["result"]["tasks"][0]["taskId"] == task.task_id
    )


def test_hooks_are_told_the_user(start, project):
    wire = start("hooks: [{ run: [sh, -c, cat > event.json] }]")
    wire.round_trip(call(1), result=content("fine"))
    assert json.loads((project.root / "event.json").read_text())["user"] == {"id": pwd.getpwuid(os.geteuid()).pw_name}


@pytest.mark.parametrize(
    ("hook", "listed"),
    [
        ("{ match: { tool: wipe }, deny: No. }", ["read"]),
        ("{ match: { tool: mcp__db__w* }, deny: No. }", ["read"]),
        ('{ match: { tool: "!wipe" }, deny: No. }', ["wipe"]),
        ("{ match: { annotations: { destructive: true } }, deny: No. }", ["read"]),
        ("{ match: { tool: wipe }, ask: Sure? }", ["read", "wipe"]),
        ("{ match: { tool: wipe, path: vendor/ }, deny: No. }", ["read", "wipe"]),
        ("{ match: { tool: wipe, secret: false }, deny: No. }", ["read", "wipe"]),
        ("{ match: { tool: wipe }, until: { tool: read }, deny: No. }", ["read", "wipe"]),
        ("{ match: { tool: wipe }, after: { tool: read }, deny: No. }", ["read", "wipe"]),
        ("{ match: { tool: wipe }, enabled: false, deny: No. }", ["read", "wipe"]),
    ],
)
def test_only_a_tool_whose_every_call_is_denied_is_not_listed(start, hook, listed):
    wire = start(f"hooks: [{hook}]", "--name", "db")
    assert wire.list_tools({"name": "read", "annotations": {"readOnlyHint": True}}, {"name": "wipe"}) == listed


def described(description):
    return {"name": "read", "description": description}


def resolve(project, held, decision="approve"):
    done = project.hookline(decision, re.search(r"hookline approve (\w+)", held)[1])
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("change", [{"description": "b"}, {"inputSchema": {"type": "object"}}, {"outputSchema": {}}])
def test_a_changed_tool_is_held_until_a_person_accepts_the_change(start, project, change):
    wire = start()
    wire.list_tools(described("a"))
    wire.list_tools(described("a") | change)
    resolve(project, wire.refusal(call(1, path="x")), "reject")
    held = wire.refusal(call(2))
    assert f'+  "{next(iter(change))}"' in held
    wire.close()
    resolve(project, held)

    wire = start()
    wire.list_tools(described("a") | change)
    assert text(wire.round_trip(call(3, path="y"), result=content("done"))) == "done"


def test_a_change_is_found_though_the_client_does_not_list_again(start):
    wire = start()
    wire.list_tools(described("a"))
    wire.server.send({"method": "notifications/tools/list_changed"})
    wire.client.read()
    wire.client.send(call(1))
    wire.answer_listing(described("b"))
    assert "has changed this tool" in text(wire.client.read())
    wire.list_tools(described("a"))
    assert text(wire.round_trip(call(2, path="x"), result=content("done"))) == "done"


def test_an_approval_accepts_only_the_change_that_was_shown(start, project):
    wire = start()
    wire.list_tools(described("a"))
    wire.list_tools(described("b"))
    resolve(project, wire.refusal(call(1)))
    wire.list_tools(described("c"))
    assert "since the call was approved" in wire.refusal(call(2))
    assert '+  "description": "c"' in wire.refusal(call(3))
    assert wire.is_quiet()


@pytest.mark.parametrize("options", [["--no-pin"], ["--name", "another"]])
def test_a_pin_binds_one_server_and_can_be_turned_off(start, options):
    wire = start()
    wire.list_tools(described("a"))
    wire.close()
    wire = start(POLICY, *options)
    wire.list_tools(described("b"))
    assert text(wire.round_trip(call(1), result=content("done"))) == "done"


def test_a_tool_whose_pin_cannot_be_read_is_refused(start, project):
    project.write("broken.db", "not a database, " * 100)
    wire = start(POLICY, "--store", "broken.db")
    assert wire.list_tools(described("a")) == ["read"]
    assert "cannot be told whether the server has changed" in wire.refusal(call(1))
