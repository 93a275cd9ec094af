import asyncio
import dataclasses
import functools
import inspect
import io
import traceback
from pathlib import Path

import pytest
from pydantic import Field, validate_call

from hookline import (
    ApprovalRequired,
    Denied,
    HooklineError,
    HooklineWarning,
    Hooks,
    ToolError,
    deny,
    modify,
    session,
    synthesize,
)

VENDOR = {"id": "vendor", "match": {"path": "vendor/"}, "deny": "Off limits."}
KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


@pytest.fixture(params=["sync", "async", "async behind a plain decorator"])
def guard(request):
    """Guards a plain function in each of the forms that a tool takes, and hands back one that is plain again."""

    def guard(hooks, function, **options):
        if request.param == "sync":
            return hooks.guard(function, **options)

        @functools.wraps(function)
        async def later(*args, **kwargs):
            return function(*args, **kwargs)

        hidden = functools.wraps(function)(lambda *args, **kwargs: later(*args, **kwargs))
        guarded = hooks.guard(later if request.param == "async" else hidden, **options)

        def call(*args, **kwargs):
            result = guarded(*args, **kwargs)
            return asyncio.run(result) if inspect.isawaitable(result) else result

        return call

    return guard


def read(path, mode="r"):
    return f"{path} {mode}"


def heard(hooks):
    events = []
    hooks.on(["PreToolUse", "PostToolUse", "PostToolUseFailure"], lambda event: events.append(event.to_dict()))
    return events


def test_a_call_is_reported_before_and_after_under_its_parameter_names(guard):
    hooks = Hooks()
    events = heard(hooks)
    assert guard(hooks, read, session_id=lambda: "s1")("a") == "a r"
    call = {"session_id": "s1", "tool_name": "read", "tool_input": {"path": "a", "mode": "r"}}
    assert events == [
        {"hook_event_name": "PreToolUse", **call},
        {"hook_event_name": "PostToolUse", **call, "tool_response": "a r"},
    ]


@pytest.mark.parametrize(
    ("function", "args", "kwargs"),
    [
        (lambda path: 1 / 0, ["vendor/x"], {}),
        (lambda path: 1 / 0, [Path("vendor/x")], {}),
        (lambda path="vendor/x": 1 / 0, [], {}),
        (lambda *paths: 1 / 0, ["a", "vendor/x"], {}),
        (lambda **options: 1 / 0, [], {"path": "vendor/x"}),
        (lambda path, /, **options: 1 / 0, ["vendor/x"], {"path": "a"}),
        (lambda path, /, **options: 1 / 0, ["a"], {"path": "vendor/x"}),
    ],
)
def test_a_denied_call_does_not_run(guard, function, args, kwargs):
    with pytest.raises(Denied, match="Off limits") as caught:
        guard(Hooks([VENDOR]), function)(*args, **kwargs)
    assert caught.value.verdict.hooks == ["vendor"]


def test_a_held_call_runs_once_after_approval(guard):
    hooks = Hooks([{"ask": "Sure?"}])
    guarded = guard(hooks, read)
    with pytest.raises(ApprovalRequired, match="Sure") as held:
        guarded("a")
    hooks.approve(held.value.ticket, args={"path": "b"})
    assert guarded("a") == "b r"
    with pytest.raises(ApprovalRequired) as again:
        guarded("a")
    hooks.reject(again.value.ticket, "No.")
    with pytest.raises(Denied, match="No"):
        guarded("a")


def test_a_rewrite_reaches_every_kind_of_parameter_and_keeps_other_objects(guard):
    hooks, folder = Hooks([{"modify": {"a": 10, "rest": [30], "flag": True, "extra": 5}}]), Path("src")
    guarded = guard(hooks, lambda a, /, b, *rest, flag=False, **more: (a, b, rest, flag, more))
    result = guarded(1, folder, 3, other=4)
    assert result == (10, folder, (30,), True, {"other": 4, "extra": 5})
    assert result[1] is folder


@pytest.mark.parametrize(("args", "message"), [({"path": "a", "dry": True}, "added `dry`"), ({}, "left out.*`path`")])
@pytest.mark.filterwarnings("ignore:.*dropped-argument")
def test_a_rewrite_that_does_not_fit_is_an_error(guard, args, message):
    hooks = Hooks()
    hooks.pre_tool_use(lambda call: modify(args))
    with pytest.raises(TypeError, match=message):
        guard(hooks, read)("a")


def test_a_synthesized_result_stands_in(guard):
    hooks = Hooks()
    events = heard(hooks)
    hooks.pre_tool_use(lambda call: synthesize({"cached": True}))
    assert guard(hooks, lambda: 1 / 0)() == {"cached": True}
    assert [event["hook_event_name"] for event in events] == ["PreToolUse"]


def test_results_and_errors_are_redacted(guard):
    def fail():
        raise ValueError(f"bad token {KEY}")

    hooks = Hooks([{"on": ["PostToolUse", "PostToolUseFailure"], "redact": True}])
    assert KEY not in guard(hooks, lambda: {"out": f"token {KEY}"})()["out"]
    with pytest.raises(ToolError, match="ValueError: bad token") as caught:
        guard(hooks, fail)()
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_result_too_large_to_redact_is_withheld(guard):
    hooks = Hooks([{"on": "PostToolUse", "redact": True}], limits={"event_bytes": 2000})
    with pytest.raises(Denied, match="too_large"):
        guard(hooks, lambda: KEY * 100)()


def test_a_failure_is_reported_and_raised_with_the_context(guard):
    hooks = Hooks([{"on": "PostToolUseFailure", "context": "Try again."}])
    events = heard(hooks)
    with pytest.raises(ZeroDivisionError) as caught:
        guard(hooks, lambda: 1 / 0)()
    assert caught.value.__notes__ == ["Try again."]
    assert events[-1]["error"] == "ZeroDivisionError: division by zero"


def test_context_is_added_to_text_or_handed_over_and_never_dropped_in_silence(guard):
    hooks, texts = Hooks([{"context": "Before."}, {"on": "PostToolUse", "context": "After."}]), []
    assert guard(hooks, read)("a") == "a r\n\nBefore.\n\nAfter."
    assert guard(hooks, read, on_context=texts.extend)("a") == "a r"
    assert texts == ["Before.", "After."]
    with pytest.warns(HooklineWarning, match="on_context"):
        assert guard(hooks, lambda: 3)() == 3


def test_the_signature_and_the_kind_of_function_are_kept():
    async def fetch(url: str, *, tries: int = 3) -> bytes:
        """Fetch it."""

    class Fetcher:
        async def __call__(self, url): ...

    guarded = Hooks().guard(fetch)
    assert (guarded.__name__, guarded.__doc__) == ("fetch", "Fetch it.")
    assert inspect.signature(guarded) == inspect.signature(fetch)
    for function in (fetch, Fetcher(), functools.partial(fetch, tries=1)):
        assert inspect.iscoroutinefunction(Hooks().guard(function))


def test_a_method_is_checked_without_self_and_ignored_parameters():
    hooks = Hooks([VENDOR, {"match": {"tool": "Read"}, "modify": {"path": "b"}}])

    class Files:
        def __init__(self):
            self.cache = "vendor/cache"

        @hooks.guard(name="Read", ignore=["log"])
        def read(self, path, log):
            return self.cache, path, log

    assert Files().read("a", "vendor/log") == ("vendor/cache", "b", "vendor/log")


def test_what_a_partial_has_bound_is_checked():
    for bound in (functools.partial(read, "vendor/x"), functools.partial(read, path="vendor/x")):
        with pytest.raises(Denied):
            Hooks([VENDOR]).guard(bound)()


def test_what_a_generator_yields_is_checked():
    hooks = Hooks([VENDOR, {"on": "PostToolUse", "redact": True}])

    @hooks.guard
    def lines(path):
        yield from ("one", KEY)

    @hooks.guard
    async def alines(path):
        yield "one"
        yield KEY

    async def collect(path):
        return [line async for line in alines(path)]

    for collected in (lambda path: list(lines(path)), lambda path: asyncio.run(collect(path))):
        first, second = collected("a")
        assert (first, KEY in second) == ("one", False)
        with pytest.raises(Denied):
            collected("vendor/x")


def test_so_is_what_a_returned_generator_yields():
    guard = Hooks([{"on": "PostToolUse", "redact": True}]).guard

    async def chunks():
        yield KEY

    async def later():
        return chunks()

    async def collect():
        return [line async for line in guard(lambda: chunks())()] + [line async for line in await guard(later)()]

    assert [*guard(lambda: (line for line in [KEY]))(), *asyncio.run(collect())] == ["[REDACTED]"] * 3


REDACT = {"on": "PostToolUse", "redact": True}


class Chunks:
    def __init__(self):
        self._left = [KEY]

    def __aiter__(self):
        return self

    async def __anext__(self):
        if not self._left:
            raise StopAsyncIteration
        return self._left.pop()


class Lines:
    def __iter__(self):
        yield KEY


def holding_itself():
    items = [KEY]
    items.append(items)
    return items


def test_any_plain_iterator_is_masked(guard):
    async def collect(chunks):
        return [chunk async for chunk in chunks]

    assert list(guard(Hooks([REDACT]), lambda: map(str, [KEY]))()) == ["[REDACTED]"]
    assert asyncio.run(collect(guard(Hooks([REDACT]), Chunks)())) == ["[REDACTED]"]


@pytest.mark.parametrize("make", [lambda: io.StringIO(KEY), lambda: {"rows": iter([KEY])}, Lines, holding_itself])
def test_a_result_that_hooks_cannot_read_is_withheld_only_if_one_would_read_it(guard, make):
    with pytest.raises(Denied, match="too_large"):
        guard(Hooks([REDACT]), make)()
    result = make()
    assert guard(Hooks([VENDOR, {**REDACT, "match": {"tool": "other"}}]), lambda: result)() is result


def test_an_open_file_is_no_way_around_masking(project):
    with project.write("notes", KEY).open() as file, pytest.raises(Denied):
        Hooks([REDACT]).guard(lambda: file)()


def test_a_part_that_points_back_at_its_owner_does_not_lead_to_what_was_masked():
    @dataclasses.dataclass
    class Node:
        token: str
        other: object = None

    owner = Node(KEY)
    owner.other = Node("child", owner)
    masked = Hooks([REDACT]).guard(lambda: owner)()
    assert (masked.token, masked.other.token, KEY in repr(masked)) == ("[REDACTED]", "child", False)


def test_hooks_see_arguments_as_pydantic_will_coerce_them():
    hooks = Hooks(
        [{"match": {"args": {"force": True}}, "deny": "No."}, {"match": {"args": {"env": "prod"}}, "deny": "No."}]
    )
    hooks.pre_tool_use(lambda call: modify({**call.args, "force": "on"}), path="sly")
    hooks.pre_tool_use(lambda call: modify({**call.args, "path": "b"}), path="old")

    @hooks.guard
    @validate_call
    def release(path: str, force: bool = False, env: str = Field("prod")):
        return path, force, env

    assert release("old", "no", env="test") == ("b", False, "test")
    for args in (("a", "yes", "test"), ("a",), ("sly", False, "test")):
        with pytest.raises(Denied):
            release(*args)


@pytest.mark.filterwarnings("ignore:.*dropped-argument")
def test_a_rewrite_meets_the_rules_with_its_defaults(guard):
    hooks = Hooks([{"match": {"args": {"mode": "r"}}, "deny": "No reading."}])
    hooks.pre_tool_use(lambda call: modify({"path": "a"}))
    with pytest.raises(Denied, match="No reading"):
        guard(hooks, read)("a", "w")


def test_the_session_and_the_user_are_those_of_the_surrounding_request(guard):
    hooks = Hooks()
    events = heard(hooks)
    with session("s1", user={"id": "u1"}):
        guard(hooks, read)("a")
        guard(hooks, read, user=lambda args: {"id": args["path"]})("u2")
        with session("s2"):
            hooks.check("read", {})
        hooks.check("read", {}, session_id="s3")
    hooks.check("read", {})
    who = [(event.get("session_id"), event.get("user", {}).get("id")) for event in events]
    assert who == [*[("s1", "u1")] * 2, *[("s1", "u2")] * 2, ("s2", "u1"), ("s3", "u1"), (None, None)]


def test_an_approval_is_for_its_own_session(guard):
    hooks = Hooks([{"ask": "Sure?"}])
    guarded = guard(hooks, read)
    with session("mine"), pytest.raises(ApprovalRequired) as held:
        guarded("a")
    hooks.approve(held.value.ticket)
    with session("yours"), pytest.raises(ApprovalRequired):
        guarded("a")
    with session("mine"):
        assert guarded("a") == "a r"


def test_a_session_that_would_be_misread_is_an_error():
    with pytest.raises(TypeError, match="spelled `session_id`"):
        Hooks().check("read", {}, sessionId="s1")
    with pytest.raises(TypeError, match="spelled `session_id`"):
        Hooks().guard(read, sessionId="s1")("a")
    with pytest.raises(TypeError, match="not a function"):
        Hooks().check("read", {}, session_id=lambda: "s1")


def test_a_hook_that_ends_the_run_after_the_call_raises(guard):
    halt = """cat >/dev/null; echo '{"continue": false, "stopReason": "Enough."}'"""
    with pytest.raises(Denied, match="Enough"):
        guard(Hooks([{"on": "PostToolUse", "run": halt}]), read)("a")


def test_misuse_is_named():
    with pytest.raises(TypeError, match="takes a function, not str"):
        Hooks().guard("read")
    with pytest.raises(TypeError, match="cannot ignore `ctx`"):
        Hooks().guard(read, ignore=["ctx"])


@pytest.mark.parametrize(("changes", "expected"), [(["vendor/x"], Denied), (["b"], "b"), ("bcde", HooklineError)])
def test_arguments_that_change_during_an_async_check_are_checked_again(changes, expected):
    hooks, target, changes = Hooks([VENDOR]), {"path": "a"}, list(changes)

    @hooks.pre_tool_use
    async def meanwhile(call):
        await asyncio.sleep(0)
        if changes:
            target["path"] = changes.pop(0)

    @hooks.guard
    async def read(target):
        return target["path"]

    try:
        outcome = asyncio.run(read(target))
    except HooklineError as error:
        outcome = type(error)
    assert outcome == expected


def test_a_coroutine_does_not_start_with_arguments_that_have_changed():
    async def read(target):
        pytest.fail(target["path"])

    target = {"path": "a"}
    pending = Hooks([VENDOR]).guard(lambda target: read(target))(target)
    target["path"] = "vendor/x"
    with pytest.raises(HooklineError, match="arguments changed"):
        asyncio.run(pending)


@pytest.mark.parametrize(
    ("args", "kwargs"), [((), {}), ((1, 2), {}), ((1,), {"a": 1}), ((1,), {"c": 1}), ((), {"b": 1})]
)
def test_a_call_that_does_not_fit_the_signature_reaches_no_hook(args, kwargs):
    hooks = Hooks([{"deny": "No."}])
    with pytest.raises(TypeError):
        hooks.guard(lambda a, *, b=2: None)(*args, **kwargs)


def test_a_refusal_can_be_returned_as_text_with_its_ticket(guard):
    held = {"match": {"path": "prod/"}, "ask": "Needs sign-off."}
    hooks = Hooks([VENDOR, held, {"match": {"path": "last"}, "deny": "Enough.", "halt": True}])
    hooks.on(["PostToolUse", "PostToolUseFailure"], lambda event: deny("Private."), path="diary*")

    def read(path):
        if path.endswith("lost"):
            raise FileNotFoundError(path)
        return [path]

    read = guard(hooks, read, on_refusal="return")
    assert read("vendor/x") == "Off limits."
    assert read("diary") == read("diary-lost") == "The result is withheld. Private."
    text, (ticket,) = read("prod/db"), hooks.pending()
    assert text == f"Needs sign-off.\nThis is held until a person approves ticket {ticket.ticket}."
    hooks.approve(ticket.ticket)
    assert read("prod/db") == ["prod/db"]
    with pytest.raises(FileNotFoundError):
        read("lost")
    with pytest.raises(Denied, match="Enough"):
        read("last")
    with pytest.raises(ValueError, match="on_refusal"):
        hooks.guard(read, on_refusal="text")
    with pytest.raises(TypeError, match="on_refusal"):
        hooks.guard(read, onRefusal="return")
