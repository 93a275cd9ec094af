"""What only PostgreSQL has: URLs, TLS, and a server that can be away."""

import json
import socket
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from hookline import HooklineWarning, Hooks, StoreError

from .database import PASSWORD, free_port
from .support import AFTER, ASK, DENY, UNTIL, deploy, eventually, finish, prompt, start_python, start_together, succeed

pytestmark = pytest.mark.filterwarnings("ignore::hookline.HooklineWarning")


def connect(database, **options):
    """`tls` or `plain`, or why there is no connection."""
    hooks = Hooks(store=database.url(application_name=(name := f"c{free_port()}"), **options))
    try:
        hooks.pending()
    except StoreError as error:
        return str(error)
    ask = f"SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'"
    return {"t": "tls", "f": "plain"}[database.sql(ask)]


def is_back(hooks):
    return hooks.check("Read").allowed and "store" not in [diagnostic.code for diagnostic in hooks.diagnostics]


def test_each_sslmode_means_what_it_does_to_libpq(database, server):
    root, other = server.folder / "root.crt", server.folder / "other.crt"
    holder = {"user": "holder", "sslcert": server.folder / "holder.crt", "sslkey": server.folder / "holder.key"}
    for sslmode, options, expected in [
        (None, {}, "tls"),
        ("disable", {}, "plain"),
        ("disable", {"user": "private"}, "no encryption"),
        ("allow", {}, "plain"),
        ("allow", {"user": "private"}, "tls"),
        ("prefer", {"user": "plain"}, "plain"),
        ("require", {}, "tls"),
        ("require", {"user": "plain"}, "SSL encryption"),
        ("require", {"sslrootcert": other}, "UnknownIssuer"),
        ("require", holder, "tls"),
        ("require", {"user": "holder"}, "client certificate"),
        ("verify-ca", {}, "no root certificate"),
        ("verify-ca", {"sslrootcert": root}, "tls"),
        ("verify-ca", {"sslrootcert": "absent.crt"}, "absent.crt cannot be read"),
        ("verify-full", {"sslrootcert": root}, "not valid for name"),
        ("verify-full", {"sslrootcert": root, "host": "localhost"}, "tls"),
        ("verify-full", {"sslrootcert": other, "host": "localhost"}, "UnknownIssuer"),
        (None, {"sslrootcert": "system", "host": "localhost"}, "UnknownIssuer"),
        ("verify-full", {"host": quote(str(server.folder), safe="")}, "plain"),
    ]:
        found = connect(database, sslmode=sslmode, **options)
        assert found == expected if expected in ("tls", "plain") else expected in found, (sslmode, options, found)


def test_libpqs_variables_and_usual_root_certificate_are_used(database, server, project, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    monkeypatch.setenv("PGSSLMODE", "verify-full")
    assert "no root certificate" in connect(database, sslmode=None)
    project.write("../.postgresql/root.crt", (server.folder / "root.crt").read_bytes())
    assert connect(database, user="careful", host="localhost", sslmode=None, channel_binding="require") == "tls"
    monkeypatch.setenv("SSL_CERT_FILE", str(server.folder / "root.crt"))
    assert connect(database, host="localhost", sslmode=None, sslrootcert="system") == "tls"


def test_a_self_signed_certificate_with_only_a_common_name_can_be_verified(database, server):
    own, root = server.folder / "own.crt", server.folder / "root.crt"
    with server.showing("own"):
        assert connect(database, host="localhost", sslmode="verify-full", sslrootcert=own) == "tls"
        assert "not valid for name" in connect(database, sslmode="verify-full", sslrootcert=own)
        assert "invalid peer certificate" in connect(database, sslmode="verify-ca", sslrootcert=root)


def test_a_certificate_without_extensions_still_encrypts(database, server):
    with server.showing("old"):
        assert [connect(database, sslmode=sslmode) for sslmode in ("prefer", "require")] == ["tls", "tls"]


def test_a_server_without_tls_is_refused_where_it_is_required(database, server):
    with server.showing(None):
        assert connect(database, sslmode="prefer") == "plain"
        assert "does not support TLS" in connect(database, sslmode="require")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://careful:hunter2@{host}/postgres", "password authentication failed"),
        ("postgresql://{host}/postgres?user=careful&password=hunter2\n", "password authentication failed"),
        ("postgres://agent:hunter2@{host}/absent", 'database "absent" does not exist'),
        ("postgres://agent:hunter2@{closed}/postgres", "refused"),
        ("postgres://agent:a@hunter2@{host}/postgres", "%40"),
        ("postgres://agent:hunter2/b@{host}/postgres", "%2F"),
        ("postgres://{host}/postgres?password=a@hunter2", "%40"),
        ("postgres://{host}/postgres?password=a&hunter2=b", "a parameter is unknown"),
        ("postgres://agent:hunter2/postgres", "port"),
        ("postgres://agent:hunter2@/postgres", "no host"),
        ("postgres://agent:hunter2@{host}/postgres?sslmod=require", "sslmod"),
        ("postgres://agent:hunter2@{host}/postgres?sslmode=yes", "verify-full"),
        ("postgres://agent:hunter2@{host}/postgres?sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("postgres:/agent:hunter2@{host}/postgres", "a URL such as"),
        ("mysql://agent:hunter2@{host}/postgres", "a URL such as"),
        ("host=127.0.0.1 password=hunter2", "a URL such as"),
        ("Host=127.0.0.1;Username=agent;Password=hunter2", "a URL such as"),
        ("agent:hunter2@{host}/postgres", "a URL such as"),
        ("postgres//agent:hunter2@{host}/postgres", "a URL such as"),
        ("postgres://agent@{host}/postgres&password=hunter2", "parameters follow"),
        ("postgres://{host}/postgres?user=agent;password=hunter2", "parameters follow"),
    ],
)
def test_a_message_names_the_cause_and_never_the_password(server, project, url, cause):
    url = url.format(host=f"127.0.0.1:{server.port}", closed=f"127.0.0.1:{free_port()}")
    project.write("hookline.yaml", json.dumps({"hooks": [ASK]}))
    for command in ["pending"], ["check", "Deploy", "{}", "--json"]:
        done = project.hookline(*command, "--store", url)
        assert (done.returncode in (1, 2), cause in (done.stdout + done.stderr).replace("\\", "")) == (True, True), done
        assert "hunter2" not in done.stdout + done.stderr


def test_a_password_can_hold_any_character(database):
    assert connect(database, user=f"careful:{quote(PASSWORD, safe='')}") == "plain"


def test_host_and_port_parameters_replace_those_before_the_path(database, server):
    port, closed = server.port, free_port()
    for place, parameters in [
        (f"127.0.0.1:{closed}", f"port={port}"),
        (f"%2Fabsent:{port}", "host=127.0.0.1"),
        ("", f"host=127.0.0.1,127.0.0.1&port={closed},{port}"),
    ]:
        url = database.url().replace(f"127.0.0.1:{port}", place) + "&" + parameters
        assert Hooks(store=url).pending() == [], url


def test_a_database_that_cannot_hold_all_text_is_refused_from_the_start(server):
    server.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(StoreError, match=r"LATIN1.*UTF8"):
        Hooks(store=f"postgres://agent@127.0.0.1:{server.port}/latin?connect_timeout=60").pending()


def test_a_newer_or_read_only_database_is_refused_and_left_as_it_is(database):
    assert connect(database) == "plain"
    assert "read-only" in connect(database, options="-cdefault_transaction_read_only%3Don")
    database.sql("UPDATE hookline_format SET version = 2")
    verdict = deploy(Hooks([ASK], store=database.url()))
    assert (verdict.action, "format 2, from a newer hookline" in verdict.reason) == ("deny", True)
    assert database.sql("SELECT count(*) FROM hookline_state") == "0"


def test_nothing_is_opened_until_it_is_needed():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        hooks = Hooks([ASK], store=f"postgres://127.0.0.1:{listener.getsockname()[1]}/unused")
        assert hooks.emit("Notification").allowed
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_restart_between_two_calls_goes_unnoticed(database, server):
    hooks = Hooks([ASK], store=database.url())
    hooks.approve(deploy(hooks).ticket)
    with server.stopped("immediate"):
        pass
    assert (deploy(hooks).action, hooks.diagnostics) == ("allow", [])


def test_an_outage_refuses_what_needs_state_and_loosens_nothing(database, server):
    hooks = Hooks([ASK, DENY, AFTER, UNTIL], store=database.url())
    hooks.reject(deploy(hooks, {"target": "eu"}).ticket)
    succeed(hooks, "Bash", {"command": "pytest"})
    with server.stopped():
        with pytest.warns(HooklineWarning, match="refused"):
            held = deploy(hooks)
        assert (held.action, held.failures[0].hook, "refused" in held.reason) == ("deny", "hookline:store", True)
        assert hooks.check("WebFetch").action == "deny"
        assert hooks.check("Read", {"path": "vendor/a"}).reason == DENY["deny"]
        hooks.remove_rule("deploys")
        assert deploy(hooks, {"target": "eu"}).action == "deny"
        assert deploy(hooks, {"target": "us"}).allowed
        assert prompt(hooks).allowed
        assert succeed(hooks, "Read", {"path": ".env"}).failures[0].hook == "hookline:store"
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        eventually(lambda: is_back(hooks))
    assert [str(it.message) for it in heard if "works again; 6 audit records have been lost" in str(it.message)], heard
    assert [hooks.check(tool, session_id="s").action for tool in ("WebFetch", "Push")] == ["deny", "deny"]
    prompt(hooks)
    assert Hooks([AFTER], store=database.url()).check("WebFetch", session_id="s").action == "deny"


def test_a_silent_server_is_waited_for_once(database, relay):
    hooks = Hooks([ASK, DENY], store=database.url(port=relay.port, connect_timeout=2))
    ticket = eventually(lambda: deploy(hooks).ticket)
    relay.is_silent = True
    assert "did not answer within 2s" in deploy(hooks).reason
    # If each of these waited, they would take hours.
    for _ in range(2000):
        assert (hooks.check("Read").action, hooks.check("Read", {"path": "vendor/"}).action) == ("allow", "deny")
        assert deploy(hooks).action == "deny"
    relay.is_silent = False
    eventually(lambda: is_back(hooks))
    assert deploy(hooks).ticket == ticket


def test_a_child_forked_in_an_outage_connects_for_itself(database, relay):
    fork = """
        import os
        hooks = Hooks([ASK], store=sys.argv[1])
        print(hooks.check("Deploy").action, flush=True)
        if (child := os.fork()) == 0:
            input()
            print(hooks.check("Deploy").action, flush=True)
            os._exit(0)
        os.waitpid(child, 0)
    """
    relay.is_refusing = True
    process = start_python(fork, database.url(port=relay.port))
    assert process.stdout.readline() == "deny\n"
    relay.is_refusing = False
    process.stdin.write("go\n")
    assert finish(process) == ["ask"]


@pytest.mark.parametrize("is_kept", [True, False])
@pytest.mark.parametrize("stays_away", [False, True])
def test_an_approval_whose_commit_is_not_acknowledged_runs_once(database, relay, is_kept, stays_away):
    hooks = Hooks([ASK], store=database.url(port=relay.port))
    ticket = hooks.approve(deploy(hooks).ticket, result="Done by hand.").ticket

    def cut(client, server, commit):
        relay.is_refusing = stays_away
        client.shutdown(socket.SHUT_RDWR)
        if is_kept:
            server.sendall(commit)

    relay.at_commit = cut
    if stays_away:
        assert deploy(hooks).action == "deny"
        relay.is_refusing = False
        if is_kept:
            assert deploy(Hooks([ASK], store=database.url())).action == "ask"
    assert (deploy(hooks).result, deploy(hooks).action) == ("Done by hand.", "ask")
    assert [record.ticket for record in hooks.log(answer="synthesize")] == [ticket]


def test_paging_misses_no_record_that_commits_late(database, relay):
    slow, quick = Hooks([DENY], store=database.url(port=relay.port)), Hooks([DENY], store=database.url())
    slow.pending()
    is_waiting, may_commit = threading.Event(), threading.Event()
    relay.at_commit = lambda *_: is_waiting.set() or may_commit.wait(60)
    with ThreadPoolExecutor() as pool:
        pool.submit(slow.check, "Slow", {"path": "vendor/"})
        assert is_waiting.wait(60)
        quick.check("Quick", {"path": "vendor/"})
        page = pool.submit(quick.log, after=0)
        eventually(lambda: page.done() or database.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        may_commit.set()
    assert [record.tool for record in page.result()] == ["Slow", "Slow", "Quick", "Quick"]


def test_eight_processes_through_a_restart_spend_every_ticket_once(database, server):
    agent = """
        import random, select, time
        hooks, numbers = Hooks([ASK], store=sys.argv[1]), list(range(int(sys.argv[2])))
        print("ready", flush=True)
        input()
        is_last = False
        while not is_last:
            is_last = bool(select.select([sys.stdin], [], [], 0)[0])
            random.shuffle(numbers)
            for number in numbers:
                while (verdict := hooks.check("Deploy", {"number": number}, session_id=str(number % 4))).failures:
                    assert verdict.action == "deny"
                    time.sleep(0.02)
                if verdict.allowed:
                    print(number, flush=True)
    """
    hooks, count = Hooks([ASK], store=database.url()), 48
    tickets = [deploy(hooks, {"number": number}, session_id=str(number % 4)).ticket for number in range(count)]
    agents = start_together(8, agent, database.url(), count)
    try:
        for batch, mode in enumerate(["immediate", "fast", "immediate"]):
            for ticket in tickets[batch::3]:
                hooks.approve(ticket)
            with server.stopped(mode):
                pass
    finally:
        for process in agents:
            process.stdin.write("stop\n")
            process.stdin.flush()
    assert sorted(int(number) for process in agents for number in finish(process)) == list(range(count))
    assert sorted(record.ticket for record in hooks.log(answer="allow")) == sorted(tickets)


def test_libpqs_variables_fill_in_what_the_url_leaves_out(database, server, monkeypatch):
    variables = {"PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGUSER": "agent", "PGDATABASE": "postgres"}
    for name, value in {**variables, "PGOPTIONS": f"-c search_path={database.name}", "PGCONNECT_TIMEOUT": "60"}.items():
        monkeypatch.setenv(name, value)
    ticket = deploy(Hooks([ASK], store="postgres://")).ticket
    monkeypatch.setenv("PGPORT", str(free_port()))
    monkeypatch.setenv("PGUSER", "nobody")
    assert [held.ticket for held in Hooks(store=database.url()).pending()] == [ticket]
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    assert "channel binding" in connect(database)


def test_only_a_target_that_takes_writes_can_be_asked_for(database):
    assert [connect(database, target_session_attrs=target) for target in ("primary", "read-write")] == ["plain"] * 2
    with pytest.raises(StoreError, match="must be written to"):
        Hooks(store=database.url(target_session_attrs="standby"))


@pytest.mark.parametrize("sslmode", ["disable", "prefer"])
def test_a_hung_first_host_is_passed_over(database, relay, sslmode):
    relay.is_silent = True
    url = database.url(host=f"127.0.0.1:{relay.port},127.0.0.1", sslmode=sslmode, connect_timeout=1)
    assert eventually(lambda: deploy(Hooks([ASK], store=url)).ticket)


def test_a_new_process_does_not_wait_again_for_a_silent_server(database, relay, project):
    project.write("hookline.yaml", json.dumps({"hooks": [ASK]}))
    url = database.url(port=relay.port, connect_timeout=2)

    def verdict():
        return project.emit({"tool_name": "Deploy", "tool_input": {}}, args=["--store", url])[0]

    relay.is_silent = True
    assert "did not answer within 2s" in verdict()["reason"]
    assert "did not answer within 250ms" in verdict()["reason"]
    relay.is_silent = False
    assert eventually(lambda: verdict()["ticket"])
