import asyncio
import contextvars
import gc
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hookline import Hooks, deny, modify

VENDOR = {"id": "vendor", "match": {"path": "vendor/"}, "deny": "Off limits."}
#: It ends only once the host has shown that it is still running.
HANDSHAKE = {"run": ["sh", "-c", "touch started; until [ -e go ]; do sleep 0.02; done; echo Seen. >&2; exit 2"]}
ENDLESS = {"run": ["sh", "-c", "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait"], "timeout": 600}


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


async def appears(name):
    while not Path(name).exists():
        await asyncio.sleep(0.02)


def script_has_ended():
    state = subprocess.run(["ps", "-o", "stat=", "-p", Path("pid").read_text().strip()], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def start(program):
    preamble = f"import asyncio, os, signal, threading, time\nfrom hookline import *\nENDLESS = {ENDLESS}\n"
    preamble += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-X", "dev", "-c", preamble + textwrap.dedent(program)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_other_threads_run_while_a_script_does():
    helper = threading.Thread(target=lambda: eventually(Path("started").exists) and Path("go").touch())
    helper.start()
    assert Hooks([HANDSHAKE]).check("Tool").reason == "Seen."
    helper.join()


def test_the_event_loop_runs_while_scripts_do_however_many_calls_wait():
    async def main():
        hooks = Hooks([{"run": ["sh", "-c", "echo >> started; until [ -e go ]; do sleep 0.2; done"], "timeout": 120}])
        # One thread, which would make calls queue if they used the loop's executor.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        calls = asyncio.gather(*(hooks.acheck("Tool") for _ in range(8)))
        await appears("started")
        while len(Path("started").read_text()) < 8 and not calls.done():
            await asyncio.sleep(0.02)
        Path("go").touch()
        return await calls

    assert [verdict.action for verdict in asyncio.run(main())] == ["allow"] * 8


def test_the_event_loop_runs_while_the_store_is_locked():
    hooks = Hooks([{"ask": "Sure?"}], store="state.db")
    hooks.check("First")
    holder = start("""
        import sqlite3
        connection = sqlite3.connect("state.db")
        connection.execute("BEGIN IMMEDIATE")
        print(flush=True)
        while not os.path.exists("go"):
            time.sleep(0.02)
    """)
    holder.stdout.readline()

    async def main():
        asyncio.get_running_loop().call_soon(Path("go").touch)
        return await hooks.acheck("Second")

    assert asyncio.run(main()).action == "ask"
    holder.communicate()


def test_cancellation_stops_the_scripts():
    async def main():
        call = asyncio.create_task(Hooks([ENDLESS]).acheck("Tool"))
        await appears("pid")
        call.cancel()
        await call

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert eventually(script_has_ended)


def test_cancellation_reaches_an_async_callback_and_is_no_failure():
    hooks, log = Hooks(), []
    hooks.on_error(log.append)

    async def main():
        @hooks.pre_tool_use
        async def slow(event):
            call.cancel()
            try:
                await asyncio.sleep(600)
            finally:
                log.append("cancelled")

        call = asyncio.create_task(hooks.acheck("Tool"))
        await asyncio.wait([call])
        await asyncio.sleep(0)
        return call.cancelled(), list(log)

    assert asyncio.run(main()) == (True, ["cancelled"])


@pytest.mark.parametrize(
    "call",
    [
        "hooks.check('Tool')",
        "asyncio.run(hooks.acheck('Tool'))",
        "threading.Thread(target=hooks.check, args=['Tool'], daemon=True).start(); time.sleep(600)",
    ],
)
def test_ctrl_c_stops_the_scripts(call):
    host = start(f"hooks = Hooks([ENDLESS])\n{call}")
    assert eventually(Path("pid").exists)
    host.send_signal(signal.SIGINT)
    assert host.communicate(timeout=60)[1].rstrip().endswith("KeyboardInterrupt")
    assert eventually(script_has_ended)


@pytest.mark.parametrize("interrupt", [KeyboardInterrupt, SystemExit])
def test_an_interrupt_in_a_callback_is_the_callers(interrupt):
    def interrupted(call):
        raise interrupt

    hooks = Hooks()
    hooks.pre_tool_use(interrupted)
    with pytest.raises(interrupt):
        hooks.check("Tool")


@pytest.mark.parametrize(
    "work",
    [
        "threading.Thread(target=hooks.check, args=['Tool'], daemon=True).start()",
        "threading.Thread(target=lambda: asyncio.run(hooks.acheck('Tool')), daemon=True).start()",
    ],
)
def test_the_host_exits_cleanly_with_a_script_in_flight(work):
    host = start(f"hooks = Hooks([ENDLESS])\n{work}\nwhile not os.path.exists('pid'): time.sleep(0.02)")
    try:
        assert (host.communicate(timeout=60)[1], host.returncode) == ("", 0)
        assert eventually(script_has_ended)
    finally:
        if not script_has_ended():
            os.kill(int(Path("pid").read_text()), signal.SIGKILL)


def test_the_host_exits_cleanly_while_threads_are_in_callbacks():
    host = start("""
        hooks, calls = Hooks(), []
        hooks.pre_tool_use(lambda call: calls.append(time.sleep(0.001)))
        def work():
            while True:
                hooks.check("Tool", {"n": 1})
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        while len(calls) < 20:
            time.sleep(0.01)
    """)
    assert (host.communicate(timeout=60)[1], host.returncode) == ("", 0)


def test_threads_share_one_engine_while_it_changes():
    hooks = Hooks([VENDOR])
    hooks.pre_tool_use(lambda call: time.sleep(0) or modify({**call.args, "thread": threading.get_ident()}))

    def work(n):
        remove = hooks.on("PreToolUse", lambda call: None, tool=f"Other{n}")
        verdicts = hooks.check("Read", {"n": n}), hooks.check("Read", {"path": "vendor/x"})
        remove()
        return verdicts[0].args == {"n": n, "thread": threading.get_ident()} and not verdicts[1]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(200)))


def test_of_many_threads_one_spends_an_approval():
    hooks = Hooks([{"ask": "Sure?"}])
    hooks.approve(hooks.check("Tool").ticket)
    with ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(hooks.check, ["Tool"] * 32))) == 1


def test_callbacks_see_the_callers_context():
    hooks, user = Hooks([{"run": "true"}]), contextvars.ContextVar("user")

    @hooks.pre_tool_use
    async def name(call):
        await asyncio.sleep(0)
        return modify({"user": user.get()})

    async def call(name):
        user.set(name)
        return (await hooks.acheck("Tool")).args["user"]

    async def main():
        return await asyncio.gather(*map(call, "abc"))

    assert asyncio.run(main()) == list("abc")


def test_a_callback_can_emit_and_register():
    hooks = Hooks([VENDOR])

    @hooks.pre_tool_use(tool="Outer")
    def outer(call):
        hooks.add_rule({"match": {"tool": "Inner"}, "deny": "Added."})
        return deny(hooks.check("Inner").reason)

    @hooks.pre_tool_use(tool="Async")
    async def later(call):
        return deny((await hooks.acheck("Outer")).reason)

    assert hooks.check("Outer").reason == asyncio.run(hooks.acheck("Async")).reason == "Added."


def test_a_callback_that_emits_without_end_fails_closed():
    host = start("""
        hooks = Hooks()
        hooks.pre_tool_use(lambda call: None if hooks.check("Tool") else deny())
        print(hooks.check("Tool").action)
    """)
    assert host.communicate(timeout=120) == ("deny\n", "")


@pytest.mark.parametrize("store", [None, "state.db"])
def test_a_forked_child_goes_on_using_the_engine(store):
    host = start(f"""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        hooks = Hooks([{{"match": {{"tool": "Script"}}, "run": "exit 2"}}, {{"ask": "Sure?"}}], store={store!r})
        def actions():
            return hooks.check("Script").action, asyncio.run(hooks.acheck("Other")).action
        def busy():
            while not done:
                hooks.check("Other")
        done, expected = False, actions()
        thread = threading.Thread(target=busy)
        thread.start()
        for _ in range(10):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(actions() != expected)
            assert os.waitpid(child, 0)[1] == 0
        done = True
        thread.join()
        print(*actions())
    """)
    assert host.communicate(timeout=120) == ("deny ask\n", "")


def test_an_engine_whose_callbacks_refer_to_it_is_collected():
    def make():
        hooks, kept = Hooks(), []
        hooks.pre_tool_use(lambda call: hooks and kept.append(call))
        hooks.on_verdict(lambda verdict: hooks and kept.append(verdict))
        kept.append(hooks.guard(lambda owner: None))
        kept.append(hooks.check("Tool", {"owner": lambda: hooks}))
        return weakref.ref(hooks)

    reference = make()
    gc.collect()
    assert reference() is None


def test_a_removed_callback_is_let_go():
    def callback(call): ...

    hooks, reference = Hooks(), weakref.ref(callback)
    hooks.on("PreToolUse", callback)()
    del callback
    assert reference() is None
