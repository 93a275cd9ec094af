import collections
import dataclasses
import datetime
import decimal
import enum
import json
import pickle
import re
import threading
import types
import uuid
from pathlib import Path, PurePosixPath

import pytest
from pydantic import BaseModel, ConfigDict, Field

from hookline import ApprovalRequired, Denied, HooklineError, Hooks, modify, synthesize

VENDOR = {"id": "vendor", "match": {"path": "vendor/"}, "deny": "Off limits."}


@dataclasses.dataclass
class Target:
    path: object


class Model(BaseModel):
    model_config = ConfigDict(extra="allow")
    path: str = ""


class Plain:
    def __init__(self, path):
        self.path, self.owner = path, self


class Slotted:
    __slots__ = ("path",)

    def __init__(self, path):
        self.path = path


class OneSlot(Slotted):
    __slots__ = "target"

    def __init__(self, path):
        self.target = path


class Private:
    def __init__(self, path):
        self._path = path

    @property
    def path(self):
        return self._path


class Described(Plain):
    def __str__(self):
        return "a target"


class Hostile:
    def __getattribute__(self, name):
        raise RuntimeError("no")

    def __str__(self):
        raise RuntimeError("no")


SHAPES = {
    "bytes": lambda path: path.encode() + b"\xff",
    "bytearray": lambda path: bytearray(path.encode()),
    "memoryview": lambda path: memoryview(path.encode()),
    "Path": Path,
    "PurePath": PurePosixPath,
    "lone surrogate": lambda path: path + "\ud800",
    "str subclass": type("Text", (str,), {"__str__": lambda self: "other"}),
    "UserString": collections.UserString,
    "enum": lambda path: enum.Enum("Place", {"HERE": path}).HERE,
    "tuple": lambda path: (1, path),
    "named tuple": collections.namedtuple("Pair", "path"),
    "set": lambda path: {path},
    "deque": lambda path: collections.deque([path]),
    "dict view": lambda path: {1: path}.values(),
    "odd keys": lambda path: {1: path, "1": "a", (2, 3): "b", None: "c"},
    "OrderedDict": lambda path: collections.OrderedDict(path=path),
    "mapping": lambda path: types.MappingProxyType({"path": path}),
    "namespace": lambda path: types.SimpleNamespace(path=path),
    "dataclass": lambda path: Target(Path(path)),
    "pydantic": lambda path: Model(path=path),
    "pydantic extra": lambda path: Model(other=path),
    "object in a cycle": Plain,
    "slots": Slotted,
    "one slot": OneSlot,
    "property": Private,
    "object with a text": Described,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_rule_sees_a_path_in(shape):
    hooks = Hooks([VENDOR])
    verdicts = [hooks.check("Tool", {"value": SHAPES[shape](path)}) for path in ("vendor/x", "src/x")]
    assert [(verdict.action, verdict.failures) for verdict in verdicts] == [("deny", []), ("allow", [])]


def nested(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


def cycle():
    value = {}
    value["self"] = value
    return value


@pytest.mark.parametrize(
    "make", [Hostile, cycle, lambda: nested(100_000), lambda: iter(["vendor/x"]), lambda: 10**5000]
)
def test_what_cannot_be_read_is_denied_if_a_rule_might_apply(make):
    verdict = Hooks([VENDOR]).check("Tool", {"value": make()})
    assert (verdict.action, verdict.failures[0].kind) == ("deny", "too_large")
    assert Hooks([{"match": {"tool": "Other"}, "deny": "No."}]).check("Tool", {"value": make()})


def test_an_iterator_is_not_used_up():
    lines = iter(["a"])
    Hooks([VENDOR]).check("Tool", {"lines": lines})
    assert list(lines) == ["a"]


def test_an_open_file_counts_as_its_name(project):
    with project.write("vendor/x", "").open() as file:
        assert Hooks([VENDOR]).check("Tool", {"file": file}).hooks == ["vendor"]


def test_a_script_gets_valid_json_and_the_caller_its_own_objects(project):
    args = {
        "nan": float("nan"),
        "infinite": float("-inf"),
        "big": 10**30,
        "day": datetime.date(2020, 1, 2),
        "decimal": decimal.Decimal("1.10"),
        "id": uuid.UUID(int=1),
        "text": "\udc80\0",
    }
    assert Hooks([{"run": "cat > seen.json"}]).check("Tool", args).args is args
    assert json.loads((project.root / "seen.json").read_text(), parse_constant=pytest.fail)["tool_input"] == {
        "nan": "NaN",
        "infinite": "-Infinity",
        "big": 10**30,
        "day": "2020-01-02",
        "decimal": 1.1,
        "id": "00000000-0000-0000-0000-000000000001",
        "text": "\ufffd\0",
    }


def test_a_rewrite_keeps_the_objects_that_it_leaves_alone():
    hooks, args = Hooks(), {"data": b"\xff", "targets": [Target("a"), Path("b")], "n": 1}
    hooks.pre_tool_use(lambda call: modify({**call.args, "n": 2}))
    assert hooks.check("Tool", args).args == {**args, "n": 2}


def test_a_replaced_result_keeps_the_objects_that_it_leaves_alone():
    image = Target(b"\x89PNG\xff")
    read = Hooks([{"on": "PostToolUse", "redact": True}]).guard(lambda: ["AKIA" + "QW3RT7YU2OP5AS6D", image])
    text, kept = read()
    assert ("QW3RT7YU2OP5AS6D" in text, kept) == (False, image)


def test_a_guarded_functions_redacted_result_still_hides_its_fields():
    @dataclasses.dataclass(frozen=True)
    class User:
        note: str
        owner: str = dataclasses.field(repr=False)

    class Page(BaseModel):
        users: list
        owner: str = Field(exclude=True)

    page = Page(users=[User("AKIA" + "QW3RT7YU2OP5AS6D", "hidden")], owner="hidden")
    result = Hooks([{"on": "PostToolUse", "redact": True}]).guard(lambda: {"page": page})()
    assert result == {"page": Page(users=[User("[REDACTED]", "hidden")], owner="hidden")}
    assert page.users[0].note.startswith("AKIA")


def test_arguments_that_grow_while_they_are_read_do_not_crash_the_host():
    class Growing:
        def __str__(self):
            args[len(args)] = "vendor/x"
            return "text"

    args = {"a": Growing(), "b": 1}
    with pytest.raises(HooklineError):
        Hooks([VENDOR]).check("Tool", args)


def test_an_approval_covers_only_the_same_bytes():
    hooks = Hooks([{"match": {"tool": "write"}, "ask": "Sure?"}])
    seen = hooks.check("other", {"data": b"\x80\x81"}).to_dict()["args"]["data"]
    hooks.approve(hooks.check("write", {"data": b"\x80\x81"}).ticket)
    calls = [b"\xfe\xff", b"\x81\x80", seen.encode(), b"\x80\x81"]
    assert [hooks.check("write", {"data": data}).action for data in calls] == ["ask", "ask", "ask", "allow"]


def test_a_credential_among_other_bytes_is_seen():
    data = b"\xff" + b"AKIA" + b"QW3RT7YU2OP5AS6D" + b"\xfe"
    assert not Hooks([{"match": {"secret": True}, "deny": "No."}]).check("Tool", {"data": data})


def test_a_rewrite_does_not_hand_on_what_could_not_be_read():
    verdict = Hooks([{"modify": {"y": 1}}]).check("Tool", {"lines": iter("ab")})
    assert (verdict.action, verdict.failures[0].kind) == ("deny", "too_large")


def test_arguments_as_keywords_are_an_error():
    hooks = Hooks([VENDOR])
    with pytest.raises(TypeError, match=re.escape('check("Bash", {"command": ...})')):
        hooks.check("Bash", command="cat vendor/x")
    with pytest.raises(TypeError, match="`command`"):
        hooks.emit("PreToolUse", tool_name="Bash", command="cat vendor/x")
    assert hooks.check("Bash", session_id="s1", tool_use_id="c1").args == {}
    assert hooks.check("Bash", {}, tenant="a")
    assert not hooks.check("Bash", tool_input={"command": "cat vendor/x"})


PNG = b"\x89PNG\xff"


@pytest.mark.parametrize(
    ("given", "rewrite", "expected"),
    [
        ({"files": ["a", PNG, Path("b")]}, lambda args: {"files": args["files"][1:]}, {"files": [PNG, Path("b")]}),
        ({"old": Target(PNG)}, lambda args: {"new": args["old"]}, {"new": Target(PNG)}),
        ({"data": PNG}, lambda args: {**args, "copy": args["data"]}, {"data": PNG, "copy": PNG}),
        ({"pair": (PNG, 1)}, lambda args: {"pair": [args["pair"][0], 2]}, {"pair": [PNG, 2]}),
        ({"data": "a"}, lambda args: {"data": PNG, "at": Path("b")}, {"data": PNG, "at": Path("b")}),
        ({"m": {1: "a", "1": "b"}}, lambda args: {"m": {**args["m"], "x": 1}}, {"m": {1: "a", "1": "b", "x": 1}}),
        ({"path": Path("a")}, lambda args: {**args, "mode": "a"}, {"path": Path("a"), "mode": "a"}),
        ({"names": ["a", b"a"]}, lambda args: {"names": args["names"][:1]}, {"names": ["a"]}),
    ],
)
def test_values_that_json_lacks_survive_a_rewrite_and_the_next(given, rewrite, expected):
    hooks = Hooks()
    hooks.pre_tool_use(lambda call: modify(rewrite(call.args)))
    assert hooks.check("Tool", given).args == expected
    hooks.pre_tool_use(lambda call: call.args.update(more=b"\xfe"))
    assert hooks.check("Tool", given).args == {**expected, "more": b"\xfe"}


def test_a_rule_leaves_other_keys_as_they_are():
    assert Hooks([{"modify": {"y": 1}}]).check("Tool", {"m": {1: "a"}}).args == {"m": {1: "a"}, "y": 1}


@pytest.mark.parametrize("result", [PNG, Target(PNG), {"day": datetime.date(2020, 1, 2)}])
def test_a_supplied_result_is_the_callback_s_own(result):
    before, after = Hooks(), Hooks()
    before.pre_tool_use(lambda call: synthesize(result))
    after.post_tool_use(lambda call: modify(result=result))
    assert [hooks.guard(lambda: "text")() for hooks in (before, after)] == [result, result]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda call: call.result.update(ssn="***"), {"ssn": "***", "photo": PNG}),
        (lambda call: call.tool_response.update(ssn="***"), {"ssn": "***", "photo": PNG}),
        (lambda call: setattr(call, "result", "Gone."), "Gone."),
        (lambda call: call.result.clear() or modify(result="Own."), "Own."),
    ],
)
def test_a_result_that_is_edited_in_place_is_replaced(edit, expected):
    hooks, record = Hooks(), {"ssn": "123", "photo": PNG}
    hooks.post_tool_use(edit)
    hooks.post_tool_use(lambda call: seen.append(str(call.result)))
    seen = []
    assert hooks.guard(lambda: record)() == expected
    assert ("123" in seen[0], record["ssn"]) == (False, "123")


def test_a_result_that_is_only_read_is_not_replaced():
    hooks, record = Hooks(), {"n": 1.0, "photo": PNG}
    hooks.post_tool_use(lambda call: call.result and None)
    assert hooks.guard(lambda: record)() is record


@pytest.mark.parametrize(("action", "error"), [("deny", Denied), ("ask", ApprovalRequired)])
@pytest.mark.parametrize("data", [PNG, threading.Lock()], ids=["bytes", "a lock"])
def test_a_refusal_can_be_pickled(action, error, data):
    hooks = Hooks([{"match": {"path": "vendor/"}, action: "No."}, {"context": "Note."}])
    hooks.pre_tool_use(lambda call: 1 / 0, fail="open")
    with pytest.raises(error) as caught:
        hooks.guard(lambda path, data: None, name="write")("vendor/x", data)
    copy, verdict = pickle.loads(pickle.dumps(caught.value)), caught.value.verdict
    assert (type(copy), str(copy), copy.verdict.to_dict()) == (error, "No.", verdict.to_dict())
    assert copy.verdict.event.tool_name == "write"
    assert copy.verdict.args["data"] == (PNG if data is PNG else str(data))


@pytest.mark.parametrize(
    "pattern",
    [
        re.compile(r"drop\s+table", re.IGNORECASE),
        re.compile(r"(?i)^drop.*table$", re.DOTALL | re.MULTILINE),
        re.compile("DROP [ #]  # a space\n \\n TABLE", re.VERBOSE),
    ],
)
def test_a_compiled_regex_keeps_its_flags(pattern):
    added, called = Hooks(), Hooks()
    added.add_rule({"match": {"args": {"sql": {"regex": pattern}}}, "deny": "No."})
    called.pre_tool_use(lambda call: {"action": "deny"}, pattern=["other", pattern])
    for hooks in (Hooks([{"match": {"pattern": pattern}, "deny": "No."}]), added, called):
        assert [hooks.check("sql", {"sql": sql}).action for sql in ("--\nDROP \nTABLE", "drop")] == ["deny", "allow"]


@pytest.mark.parametrize("match", [{"tool": re.compile("a")}, {"pattern": re.compile("a", re.ASCII)}])
def test_a_compiled_regex_that_would_be_misread_is_an_error(match):
    with pytest.raises(TypeError, match="takes n"):
        Hooks([{"match": match, "deny": "No."}])
