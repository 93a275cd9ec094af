"""How the proxy decides calls and lists tools."""

import json
import os
import pwd
import re
import subprocess

import pytest
from wire import call, content, request, text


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


def test_annotations_are_fetched_again_once_they_are_stale(start):
    wire = start("hooks: [{ match: { annotations: { destructive: true } }, deny: No. }]")
    harmless = {"name": "read", "annotations": {"readOnlyHint": True}}
    wire.list_tools(harmless, ttlMs=600_000)
    assert text(wire.round_trip(call(1), result=content("fine"))) == "fine"
    wire.list_tools(harmless, ttlMs=0)
    wire.client.send(call(2))
    wire.answer_listing({"name": "read"}, ttlMs=0)
    assert text(wire.client.read()) == "No."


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
