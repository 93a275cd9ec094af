import asyncio
import time
import warnings

import pytest

from hookline import (
    Event,
    HooklineWarning,
    Hooks,
    PolicyError,
    TicketError,
    approve,
    ask,
    context,
    defer,
    deny,
    modify,
    synthesize,
)

VENDOR = {"id": "vendor", "match": {"path": "vendor/"}, "deny": "Off limits."}
MARK = {"id": "script", "run": ["sh", "-c", "cat > seen.json"]}


class Driver:
    """The same test, with plain callbacks under `check` or `acheck`, and with async ones."""

    def __init__(self, kind):
        self.kind = kind

    def callback(self, function):
        async def later(event):
            await asyncio.sleep(0)
            return function(event)

        later.__name__ = function.__name__
        return later if self.kind == "async" else function

    def check(self, hooks, *args, **fields):
        return hooks.check(*args, **fields) if self.kind == "sync" else asyncio.run(hooks.acheck(*args, **fields))

    def emit(self, hooks, *args, **fields):
        return hooks.emit(*args, **fields) if self.kind == "sync" else asyncio.run(hooks.aemit(*args, **fields))


@pytest.fixture(params=["sync", "mixed", "async"])
def driver(request):
    return Driver(request.param)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (None, {"action": "allow", "allowed": True, "approved": False}),
        (approve(), {"action": "allow", "approved": True}),
        (context("Note."), {"action": "allow", "context": ["Note."]}),
        (modify({"n": 2}), {"action": "modify", "allowed": True, "args": {"n": 2}}),
        (synthesize([1]), {"action": "synthesize", "allowed": False, "result": [1]}),
        (synthesize(None), {"action": "synthesize", "result": None}),
        (ask("Sure?", args={"n": 2}), {"action": "ask", "reason": "Sure?", "args": {"n": 2}}),
        (defer(), {"action": "defer", "allowed": False}),
        (deny("No."), {"action": "deny", "reason": "No.", "hooks": ["mine"]}),
        ({"action": "block", "reason": "No."}, {"action": "deny", "reason": "No."}),
    ],
)
def test_each_answer(driver, answer, expected):
    hooks = Hooks()
    hooks.on("PreToolUse", driver.callback(lambda call: answer), id="mine")
    verdict = driver.check(hooks, "Tool", {"n": 1})
    assert {name: getattr(verdict, name) for name in expected} == expected
    assert verdict.to_dict().items() >= {**expected, "failures": []}.items()
    assert bool(verdict) is verdict.allowed


@pytest.mark.parametrize(
    ("match", "hit", "miss"),
    [
        ({"tool": "Write|Edit"}, ("Edit", {}), ("Read", {})),
        ({"command": "npm install"}, ("Bash", {"command": "sudo npm install x"}), ("Bash", {"command": "npm ci"})),
        ({"path": ["a/", "vendor/"]}, ("Read", {"file": "vendor/x"}), ("Read", {"file": "src/x"})),
        ({"host": "example.com"}, ("Get", {"url": "https://example.com/"}), ("Get", {"url": "https://example.org/"})),
        ({"args": {"to.env": "prod"}}, ("Ship", {"to": {"env": "prod"}}), ("Ship", {"to": {"env": "dev"}})),
        ({"pattern": "DROP +TABLE"}, ("Sql", {"query": "DROP  TABLE t"}), ("Sql", {"query": "SELECT 1"})),
    ],
)
def test_match_fields(driver, match, hit, miss):
    hooks = Hooks()
    hooks.pre_tool_use(**match)(driver.callback(lambda call: deny()))
    assert [driver.check(hooks, *call).action for call in (hit, miss)] == ["deny", "allow"]


def test_callbacks_run_in_order_and_before_scripts_each_seeing_earlier_rewrites(driver, project):
    hooks = Hooks([MARK, {"modify": {"text": "rule"}}])
    for word in ("one", "two"):
        hooks.pre_tool_use(driver.callback(lambda call, word=word: modify({"text": f"{call.args['text']} {word}"})))
    assert driver.check(hooks, "Say", {"text": ""}).args == {"text": "rule one two"}
    assert "rule one two" in (project.root / "seen.json").read_text()


def test_a_deny_ends_the_run(driver, project):
    hooks, later = Hooks([MARK]), []
    hooks.pre_tool_use(driver.callback(lambda call: deny()))
    hooks.pre_tool_use(later.append)
    assert not driver.check(hooks, "Tool")
    assert (later, list(project.root.iterdir())) == ([], [])


@pytest.mark.parametrize(("path", "action"), [("src/b", "modify"), ("vendor/x", "deny")])
def test_a_change_in_place_is_a_rewrite_that_rules_check(driver, path, action):
    hooks, args = Hooks([VENDOR]), {"files": ["src/a"]}
    hooks.pre_tool_use(driver.callback(lambda call: call.args["files"].append(path)))
    verdict = driver.check(hooks, "Read", args)
    assert (verdict.action, verdict.args, args) == (action, {"files": ["src/a", path]}, {"files": ["src/a"]})


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (lambda call: 1 / 0, "crashed"),
        (lambda call: {"action": "perhaps"}, "bad_output"),
        (lambda call: "deny", "bad_output"),
        (lambda call: False, "bad_output"),
    ],
)
@pytest.mark.parametrize(("fail", "action"), [({}, "deny"), ({"fail": "open"}, "allow")])
def test_a_failure_is_listed_and_heard(driver, function, kind, fail, action):
    hooks, errors = Hooks(), []
    hooks.pre_tool_use(driver.callback(function), id="faulty", **fail)
    hooks.on_error(driver.callback(lambda event: errors.append(event)))
    verdict = driver.check(hooks, "Tool")
    assert (verdict.action, [(it.hook, it.kind) for it in verdict.failures]) == (action, [("faulty", kind)])
    assert [(event.hook, verdict.failures[0].message in event.error) for event in errors] == [("faulty", True)]


def test_on_error_hears_the_host_and_its_own_failure_raises_nothing(driver):
    hooks, errors = Hooks(), []
    hooks.on_error(driver.callback(lambda event: errors.append(event.error) or 1 / 0))
    assert driver.emit(hooks, "Error", error=ValueError("The disk is full."))
    assert errors == ["The disk is full."]


def test_a_failure_at_a_stop_does_not_send_the_agent_back(driver):
    hooks = Hooks()
    hooks.stop(driver.callback(lambda event: 1 / 0))
    verdict = driver.emit(hooks, {"hook_event_name": "Stop", "session_id": "s"})
    assert (verdict.action, len(verdict.failures)) == ("allow", 1)


def test_on_verdict_hears_every_verdict_and_changes_none(driver):
    hooks, heard = Hooks([VENDOR]), []
    hooks.on_verdict(driver.callback(lambda verdict: heard.append((verdict.event.tool_name, verdict.action)) or deny()))
    hooks.on_verdict(driver.callback(lambda verdict: 1 / 0))
    with pytest.warns(HooklineWarning, match="ZeroDivisionError"):
        assert [bool(driver.check(hooks, "Read", {"path": path})) for path in ("vendor/x", "a")] == [False, True]
    assert heard == [("Read", "deny"), ("Read", "allow")]


def test_an_approver_answers_on_the_spot(driver):
    hooks = Hooks([{"ask": "Sure?"}])
    hooks.approver(driver.callback(lambda ticket: {"yes": True, "no": False}.get(ticket.args["say"])))
    actions = [driver.check(hooks, "Tool", {"say": say}).action for say in ("yes", "no", "nothing")]
    assert actions == ["allow", "deny", "ask"]


def test_an_evaluator_answers_a_judge(driver):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HooklineWarning)
        hooks = Hooks([{"judge": "Is this polite?"}])
    hooks.evaluator(driver.callback(lambda request: {"ok": False, "reason": request["prompt"][:15]}))
    assert driver.check(hooks, "Say").reason == "Is this polite?"


def test_an_event_reads_as_attributes_and_as_a_mapping():
    hooks, events = Hooks(), []
    hooks.post_tool_use(events.append)
    hooks.emit("PostToolUse", tool_name="Read", args={"n": 1}, result="text", session_id="s", team="core")
    (event,) = events
    assert isinstance(event, Event)
    assert (event.args, event.result, event.team, event["team"], event.agent_id) == (
        {"n": 1},
        "text",
        "core",
        "core",
        None,
    )
    assert event.get("absent", 5) == 5
    with pytest.raises(AttributeError, match="no field `tool_nam`"):
        _ = event.tool_nam


def test_every_decorator_names_a_real_event():
    hooks = Hooks()
    names = [name for name in dir(hooks) if getattr(getattr(hooks, name), "__name__", "") == "register"]
    for name in names:
        getattr(hooks, name)(print, id=name)
    assert len({hook.on[0] for hook in hooks.list()}) == len(names) > 30


def test_a_callback_can_be_removed():
    def refuse(call):
        return deny()

    hooks = Hooks()
    remove = hooks.on("PreToolUse", refuse)
    assert not hooks.check("Tool")
    remove()
    assert hooks.check("Tool")
    assert hooks.pre_tool_use(refuse) is refuse
    hooks.off(refuse)
    assert hooks.check("Tool")


def test_a_callback_that_an_earlier_one_removes_is_not_called():
    hooks = Hooks()
    hooks.pre_tool_use(lambda call: remove())
    remove = hooks.on("PreToolUse", lambda call: deny())
    assert hooks.check("Tool")


def test_each_callback_is_audited_with_its_own_time():
    hooks, long_id = Hooks(), "a slow callback with an id of some length"
    for name in ["first", "second", long_id, "last"]:
        hooks.pre_tool_use((lambda call: time.sleep(0.05)) if name == long_id else lambda call: None, id=name)
    started = time.perf_counter()
    hooks.check("Tool")
    whole = (time.perf_counter() - started) * 1000
    times = {record.hook: record.duration_ms for record in hooks.log(answer="allow")}
    assert list(times) == ["first", "second", long_id, "last"]
    assert 49 <= times[long_id] <= sum(times.values()) <= whole


def test_an_async_callback_times_out_though_it_ignores_cancellation():
    async def main():
        hooks, release = Hooks(), asyncio.Event()

        @hooks.pre_tool_use(timeout=0.01)
        async def stubborn(call):
            try:
                await release.wait()
            except asyncio.CancelledError:
                await release.wait()

        verdict = await hooks.acheck("Tool")
        release.set()
        return verdict

    verdict = asyncio.run(main())
    assert (verdict.action, verdict.failures[0].kind) == ("deny", "timeout")


def test_a_plain_callback_that_overruns_has_timed_out():
    hooks = Hooks()
    hooks.pre_tool_use(lambda call: None)
    hooks.pre_tool_use(lambda call: time.sleep(0.02), id="slow", timeout="1ms")
    assert [(it.hook, it.kind) for it in hooks.check("Tool").failures] == [("slow", "timeout")]


def test_an_async_callback_under_check_is_an_error_that_says_what_to_do():
    hooks = Hooks()
    hooks.pre_tool_use(Driver("async").callback(lambda call: deny()))
    with pytest.raises(TypeError, match="acheck"):
        hooks.check("Tool")


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda hooks: hooks.on("PreToolUsed", print), PolicyError, "PreToolUse"),
        (lambda hooks: hooks.pre_tool_use(print, comand="ls"), PolicyError, "command"),
        (lambda hooks: hooks.pre_tool_use(print, pattern="("), PolicyError, "regex|pattern"),
        (lambda hooks: hooks.pre_tool_use("Bash"), TypeError, "callable"),
        (lambda hooks: hooks.emit("Stopp"), ValueError, "Stop"),
        (lambda hooks: hooks.emit({"tool_name": "Bash"}), ValueError, "hook_event_name"),
        (lambda hooks: hooks.approve("t0"), TicketError, "t0"),
        (lambda hooks: Hooks.load("absent.yaml"), PolicyError, "absent.yaml"),
    ],
)
def test_misuse_is_named_and_registers_nothing(misuse, error, message):
    hooks = Hooks()
    with pytest.raises(error, match=message):
        misuse(hooks)
    assert hooks.list() == []


def test_a_policy_error_gives_the_file_and_line(project):
    with pytest.raises(PolicyError) as caught:
        Hooks.load(project.write("hookline.yaml", "hooks:\n  - deny: No.\n    macth: {tool: Bash}\n"))
    assert [(it.line, "match" in it.message) for it in caught.value.diagnostics] == [(3, True)]


def test_a_hook_that_cannot_fire_warns_from_the_users_line(project):
    settings = project.write("settings.json", '{"hooks": {"PreToolUsed": [{"hooks": []}]}}')
    with pytest.warns(HooklineWarning, match="PreToolUsed") as caught:
        hooks = Hooks.load(settings)
    assert caught[0].filename == __file__
    assert "PreToolUsed" in hooks.diagnostics[0].message


def test_waiting_for_a_ticket():
    hooks = Hooks([{"ask": "Sure?"}])
    ticket = hooks.check("Tool", session_id="s", tool_use_id="c").ticket
    assert hooks.wait(ticket, timeout=0.01).state == "pending"
    assert hooks.ticket_for("c", session_id="s").ticket == ticket

    async def main():
        waiting = asyncio.create_task(hooks.await_ticket(ticket))
        await asyncio.sleep(0)
        hooks.approve(ticket, by="me")
        return await waiting

    assert asyncio.run(main()).by == "me"
    assert [hooks.check("Tool", session_id="s").action for _ in range(2)] == ["allow", "ask"]


def test_an_agents_proposed_rule_applies_once_it_is_approved():
    hooks, proposal = Hooks(), {"action": "add", "rule": {"match": {"tool": "Bash"}, "deny": "No shell."}}
    assert hooks.rules_tool()["input_schema"]["properties"].keys() >= proposal.keys()
    hooks.approve(hooks.call_rules_tool(proposal, session_id="s")["ticket"])
    assert asyncio.run(hooks.acall_rules_tool(proposal, session_id="s"))["status"] == "applied"
    assert [hooks.check("Bash", session_id=session).action for session in ("s", "other")] == ["deny", "allow"]
