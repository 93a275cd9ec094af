"""How the proxy reads, forwards and pairs messages."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from wire import POLICY, TOKEN, call, content, request, text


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


def test_another_method_s_reply_passes_whatever_it_holds(start):
    assert text(start().round_trip(request(1, "notes/get"), result=content("a note"))) == "a note"
