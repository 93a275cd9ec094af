"""Tools that change after the proxy has first seen them."""

import re

import pytest
from wire import POLICY, call, content, text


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
