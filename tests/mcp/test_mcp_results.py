"""What the proxy masks, replaces and adds in results."""

import base64
import json

import pytest
from mcp_types import CreateTaskResult, GetTaskResult
from wire import TOKEN, call, content, request, text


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
