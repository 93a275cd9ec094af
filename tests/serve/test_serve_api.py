"""`hookline serve`, over real connections."""

import contextlib
import http.client
import json
import os
import re
import resource
import select
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

PERSON, AGENT = "token-of-a-person", "token-of-an-agent"
TOKENS = {"HOOKLINE_TOKEN": PERSON, "HOOKLINE_AGENT_TOKEN": AGENT}
POLICY = """
hooks:
  - { id: vendor, match: { path: vendor/ }, deny: vendor/ is off limits. }
  - { id: push, match: { command: git push }, ask: A push needs sign-off. }
  - { id: slow, match: { tool: slow }, run: [sh, -c, "echo > started; cat gate"], timeout: 100s }
  - { id: spy, match: { tool: spy }, run: [sh, -c, "env > seen"], env: [HOOKLINE_TOKEN] }
"""


class Server:
    def __init__(self, arguments, env):
        command = ["hookline", "serve", "--port", "0", *arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **env})
        self.printed = "".join(self.process.stdout.readline() for _ in range(3))
        self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", self.printed)[1])

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def send(self, path, body=None, token=PERSON, method=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def ask(self, *args, **options):
        response = self.send(*args, **options)
        return response.status, json.loads(response.text)

    def get(self, path, **options):
        status, body = self.ask(path, **options)
        assert status == 200, body
        return body

    def emit(self, command, tool="Bash", **fields):
        return self.get("/v1/events", body=event(command, tool, **fields), token=AGENT)


def event(command, tool="Bash", **fields):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {"command": command}, **fields}


@pytest.fixture
def start(project):
    servers = []

    def start(*arguments, policy=POLICY, env=TOKENS):
        if policy:
            project.write("policy.yaml", policy)
        servers.append(Server(["-c", "policy.yaml", *arguments] if policy else arguments, env))
        return servers[-1]

    yield start
    for server in servers:
        server.process.terminate()
        server.process.communicate(timeout=60)


def test_an_event_gets_the_verdict_that_the_command_gives(start, project):
    server, events = start(), [event("cat vendor/x"), event("ls \u00e9"), {"hook_event_name": "Stop"}]
    verdicts = [server.get("/v1/events", body=body, token=AGENT) for body in events]
    assert [verdict["action"] for verdict in verdicts] == ["deny", "allow", "allow"]
    assert verdicts == project.emit(*events, args=["-c", "policy.yaml"])
    assert server.get("/v1/events", body=b"\xef\xbb\xbf" + json.dumps(events[0]).encode() + b"\r\n") == verdicts[0]


def test_a_refused_event_still_reads_as_a_deny(start):
    server = start()
    for body, token, status, cause in [
        (b"{", AGENT, 400, "bad JSON"),
        (b"", AGENT, 400, "bad JSON"),
        ({"hook_event_name": "PreTool"}, AGENT, 400, "did you mean `PreToolUse`"),
        (event("ls"), "wrong", 401, "token is wrong"),
    ]:
        given, verdict = server.ask("/v1/events", body, token)
        assert (given, verdict["action"], verdict["allowed"]) == (status, "deny", False)
        assert cause in verdict["error"]


def test_an_approval_lets_the_call_through_once(start):
    server = start()
    ticket = server.emit("git push")["ticket"]
    [waiting] = server.get("/v1/permissions")["permissions"]
    assert (waiting["ticket"], waiting["args"], waiting["hooks"]) == (ticket, {"command": "git push"}, ["push"])
    server.get(f"/v1/permissions/{ticket}", body={"action": "allow", "by": "ops"})
    assert server.get(f"/v1/permissions/{ticket}", token=AGENT)["state"] == "approved"
    assert server.get("/v1/permissions") == {"permissions": [], "next": None}
    assert server.emit("git push")["reason"] == "Approved by ops."
    assert server.emit("git push")["action"] == "ask"


@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        (
            {"action": "deny", "by": "ops", "reason": "Not now."},
            {"action": "deny", "reason": "Rejected by ops: Not now."},
        ),
        ({"action": "allow", "input": {"command": "ls"}}, {"action": "modify", "args": {"command": "ls"}}),
        ({"action": "allow", "args": {"command": "cat vendor/x"}}, {"action": "deny", "hooks": ["vendor"]}),
        ({"action": "allow", "result": "Done."}, {"action": "synthesize", "result": "Done."}),
    ],
)
def test_a_decision_reaches_the_agent(start, decision, expected):
    server = start()
    server.get(f"/v1/permissions/{server.emit('git push')['ticket']}", body=decision)
    assert server.emit("git push").items() >= expected.items()


def test_only_the_first_good_decision_counts(start):
    server = start()
    path = f"/v1/permissions/{server.emit('git push')['ticket']}"
    for body in [b"", b"allow", {}, {"action": "yes"}, {"action": "allow", "arg": {}}, {"action": "allow", "args": 1}]:
        assert server.ask(path, body)[0] == 400, body
    assert server.ask("/v1/permissions/t0", {"action": "allow"})[0] == 404
    with ThreadPoolExecutor(8) as threads:
        statuses = threads.map(lambda action: server.ask(path, {"action": action})[0], ["allow", "deny"] * 4)
    assert sorted(statuses) == [200] + [409] * 7


def test_waiting_calls_are_filtered_and_paged(start):
    server = start()
    held = [server.emit(f"git push {n}", session_id=f"s{n % 2}", user={"id": f"u{n}"})["ticket"] for n in range(5)]

    def listed(query):
        page = server.get(f"/v1/permissions?{query}")
        return sorted(held.index(ticket["ticket"]) for ticket in page["permissions"]), page["next"]

    assert [listed(query)[0] for query in ["session=s1", "user=u2", "hook=vendor"]] == [[1, 3], [2], []]
    first, cursor = listed("hook=push&limit=3")
    server.get(f"/v1/permissions/{cursor}", body={"action": "deny"})
    second, end = listed(f"limit=3&after={cursor}")
    assert (len(first), sorted(first + second), end) == (3, [0, 1, 2, 3, 4], None)
    assert [server.ask(f"/v1/permissions?{query}")[0] for query in ["limit=0", "sesion=a"]] == [400, 400]


def test_a_page_of_large_calls_ends_early(start):
    server = start(policy="hooks: [{ match: { tool: Write }, ask: Look. }]")
    for number in range(7):
        server.emit("", "Write", tool_input={"content": f"{number} " * 450_000})
    page = server.get("/v1/permissions")
    assert len(page["permissions"]) == 5
    assert len(server.get(f"/v1/permissions?after={page['next']}")["permissions"]) == 2


@pytest.mark.parametrize("folder", [".", "../other"])
def test_the_ticket_s_own_project_checks_an_edit_and_hears_of_the_answer(start, project, folder):
    project.write("hookline.yaml", "hooks: [{ match: { tool: none }, deny: No. }]")
    root = project.write(f"{folder}/hookline.yaml", POLICY + "  - { on: TicketResolved, run: echo >> told }").parent
    assert project.hookline("trust", "--yes", cwd=root).returncode == 0
    ticket = json.loads(project.hookline("check", "--shell", "git push", "--json", cwd=root).stdout)["ticket"]
    server = start(policy=None)
    assert server.get(f"/v1/reviews/{ticket}", body=event("cat vendor/x", cwd=str(root)))["hooks"] == ["vendor"]
    server.get(f"/v1/permissions/{ticket}", body={"action": "allow"})
    assert (root / "told").read_text() == "\n"
    assert project.hookline("check", "--shell", "git push", cwd=root).returncode == 0
    assert (root / "told").read_text() == "\n"


def test_stats_name_the_hooks_that_are_nearly_always_approved(start):
    server = start()
    for named in [[], [], [], [], ["push"]]:
        server.get(f"/v1/permissions/{server.emit('git push')['ticket']}", body={"action": "allow"})
        assert server.emit("git push")["allowed"]
        assert server.get("/v1/stats")["nearly_always_approved"] == named


def test_a_name_is_verified_only_by_the_proxy_s_header(start):
    decision = {"action": "allow", "by": "typed"}
    for arguments, expected in [((), ("typed", False)), (("--user-header", "X-User"), ("op\u00e9rateur", True))]:
        server = start("--store", "memory", *arguments)
        path = f"/v1/permissions/{server.emit('git push')['ticket']}"
        if arguments:
            assert [server.ask(path, decision, **headers)[0] for headers in [{}, {"X-User": " "}]] == [403, 403]
        server.get(path, body=decision, **{"X-User": "op\u00e9rateur".encode()})
        [record] = server.get("/v1/log?kind=resolution")["records"]
        assert (record["by"], record["verified"]) == expected


@pytest.mark.parametrize("store", ["memory", "trail.db"])
def test_the_log_finds_any_deciding_hook_and_the_start_of_a_session(start, store):
    server = start("--store", store, policy=POLICY + "  - { id: cat, match: { command: cat }, deny: No cat. }")
    server.emit("cat vendor/x", session_id="abc")
    server.emit("ls vendor", session_id="xab")
    for query, sessions in [("hook=cat", ["abc"]), ("hook=vendor", ["abc", "xab"]), ("session_prefix=ab", ["abc"])]:
        assert [record["session"] for record in server.get(f"/v1/log?kind=verdict&{query}")["records"]] == sessions


PATCH = "*** Begin Patch\n*** Add File: f\n+a\n*** Delete File: g\n*** End Patch"
EDITED = [("f", ["2 _ removed b", "_ 2 added c"])]
HUNKS = ["_ _ header @@", "1 1 same a", "_ 2 added x", "_ _ header @@", "2 _ removed b", "_ 3 added c"]


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("Edit", {"file_path": "f", "old_string": "b", "new_string": "c"}, EDITED),
        ("edit", {"filePath": "f", "oldString": "b", "newString": "c"}, EDITED),
        ("edit", json.dumps({"path": "f", "old_str": "b", "new_str": "c"}), EDITED),
        ("edit_file", {"path": "f", "edits": [{"oldText": "b", "newText": "c"}] * 2}, EDITED * 2),
        ("edit_file", {"path": "f", "edits": [{"oldText": "b", "newText": "c"}, {"other": 1}]}, []),
        ("Write", {"file_path": "f", "content": "x\r\ny\rz"}, [("f", ["_ 1 added x", "_ 2 added y\rz"])]),
        (
            "patch",
            {"path": "f", "diff": "@@ -7,2 +9 @@\n a\n--- b"},
            [("f", ["_ _ header @@ -7,2 +9 @@", "7 9 same a", "8 _ removed -- b"])],
        ),
        (
            "apply_patch",
            {"command": PATCH},
            [
                ("f", ["_ _ header *** Add File: f", "_ 1 added a"]),
                ("g", ["_ _ header *** Delete File: g", "_ _ header *** End Patch"]),
            ],
        ),
        (
            "apply_patch",
            "*** Begin Patch\n*** Update File: f\n@@\n a\n+x\n@@\n-b\n+c",
            [("f", ["_ _ header *** Update File: f", *HUNKS])],
        ),
        (
            "patch",
            {"patch": "".join(f"diff {it}\n--- a/{it}\n+++ b/{it}\n@@ -4 +4 @@\n-x\n" for it in "fg")},
            [
                (
                    it,
                    [f"_ _ header {line}" for line in [f"diff {it}", f"--- a/{it}", f"+++ b/{it}", "@@ -4 +4 @@"]]
                    + ["4 _ removed x"],
                )
                for it in "fg"
            ],
        ),
        ("fs_apply_edit_write", {"filepath": "f", "new_content": "x"}, [("f", ["_ 1 added x"])]),
        ("NotebookEdit", {"notebook_path": "f", "new_source": "x"}, [("f", ["_ 1 added x"])]),
        ("NotebookEdit", {"notebook_path": "f", "new_source": "x", "edit_mode": "delete"}, []),
        ("str_replace_editor", {"path": "f", "insert_line": 2, "new_str": "x"}, [("f", ["_ 3 added x"])]),
        ("Edit", {"path": "../f", "old_str": "b", "new_str": "c"}, [("../f", ["1 _ removed b", "_ 1 added c"])]),
        ("Write", {"file_path": "f", "content": "\n" * 50_001}, []),
        ("Bash", {"command": PATCH}, []),
        ("upload", {"path": "f", "content": "x"}, []),
    ],
)
def test_edits_are_read_as_diffs(start, project, tool, args, expected):
    for name in ["f", "../f"]:
        project.write(name, "a\nb\n")
    server = start(policy="hooks: [{ ask: Look. }]")
    changes = server.get(f"/v1/reviews/{server.emit('', tool, tool_input=args)['ticket']}")["changes"]

    def shown(line):
        return f"{line['old'] or '_'} {line['new'] or '_'} {line['kind']} {line['text']}"

    assert [(change["path"], [shown(line) for line in change["lines"]]) for change in changes] == expected


def test_each_route_needs_its_token(start):
    server = start()
    ticket = f"/v1/permissions/{server.emit('git push')['ticket']}"
    for path, body, for_agents in [
        ("/v1/events", event("ls"), 200),
        (ticket, None, 200),
        (ticket, {"action": "allow"}, 403),
        ("/v1/permissions", None, 403),
        ("/v1/hooks", None, 403),
        ("/v1/stats", None, 403),
        ("/v1/me", None, 403),
        ("/v1/queue", None, 403),
        (ticket.replace("permissions", "reviews"), None, 403),
        (ticket.replace("permissions", "reviews"), event("ls"), 403),
        ("/v1/log", None, 403),
        ("/v1/rehearsals", event("ls"), 403),
    ]:
        statuses = [server.send(path, body, token).status for token in [None, "wrong", PERSON[:-1], AGENT]]
        assert statuses == [401, 401, 401, for_agents], path
    assert server.send(f"/v1/log?token={PERSON}", token=None).getheader("WWW-Authenticate") == "Bearer"
    assert server.get(ticket)["state"] == "pending"
    assert server.get("/health", token=None) == {"status": "ok"}


def test_tokens_are_printed_only_when_it_makes_them(start):
    assert not re.search(f"{PERSON}|{AGENT}", start().printed)
    server = start(env={"HOOKLINE_TOKEN": ""})
    person, agent = re.search(r"#token=(\w{32})\nAgents' token +(\w{32})\n", server.printed).groups()
    assert [server.send("/v1/log", token=token).status for token in [person, agent, " "]] == [200, 403, 401]


def test_no_token_reaches_a_script_even_one_that_asks(start, project):
    assert start().emit("", "spy")["failures"] == []
    seen = (project.root / "seen").read_text()
    assert "HOME=" in seen
    assert not re.search(f"{PERSON}|{AGENT}", seen)


def test_foreign_hosts_and_origins_are_refused(start):
    server = start("--allow-host", "Approvals.example")
    own = f"127.0.0.1:{server.port}"
    for host in [own, "localhost:9", "[::1]", "approvals.example", "APPROVALS.example:443"]:
        assert server.send("/v1/log", Host=host, Origin=f"https://{host}").status == 200, host
    for host in ["other.example", "localhost.other.example", "other.example@localhost", "192.0.2.1", ""]:
        assert [server.send(path, Host=host).status for path in ["/", "/health", "/v1/log"]] == [403] * 3, host
    for origin in ["http://other.example", "null", "http://127.0.0.1:1", f"http://{own}.other.example", ""]:
        assert server.send("/v1/events", event("ls"), Origin=origin).status == 403, origin


def test_oversized_requests_are_refused(start):
    server = start(policy=POLICY + "limits: { event_bytes: 1000 }")
    for body in [event("x" * 4_000_000), iter([b" " * 600] * 2)]:
        status, verdict = server.ask("/v1/events", body)
        assert (status, "limits.event_bytes" in verdict["error"]) == (413, True)
    assert server.send("/v1/events", b"", **{"Content-Length": str(10**12)}).status == 413
    assert server.send("/health", Padding="x" * 200_000).status == 431


@pytest.mark.parametrize("is_chunked", [False, True])
def test_large_requests_take_turns_and_hold_up_no_small_one(start, project, is_chunked):
    server = start()
    os.mkfifo("started")
    os.mkfifo("gate")

    def send(tool):
        body = json.dumps(event("", tool, padding="x" * 5_000_000)).encode()
        return server.get("/v1/events", body=iter([body]) if is_chunked else body)["allowed"]

    with ThreadPoolExecutor() as threads:
        first = threads.submit(send, "slow")
        (project.root / "started").read_text()
        second = threads.submit(send, "other")
        was_waiting = not wait([second], timeout=2).done
        small = server.emit("cat vendor/x")
        (project.root / "gate").write_text("")
        assert (was_waiting, small["action"], first.result(), second.result()) == (True, "deny", True, True)


def test_slow_requests_are_ended_and_hold_up_no_other(start):
    server = start()
    head = f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {AGENT}\r\n".encode()
    with server.connect() as silent, server.connect() as in_head, server.connect() as in_body, server.connect() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.sendall(b"GET /page.css HTTP/1.1\r\nHost: localhost\r\n\r\n" * 2000)
        in_head.sendall(head)
        in_body.sendall(head + b"Content-Length: 100\r\n\r\n{")
        assert server.emit("ls")["allowed"]
        assert in_body.recv(12) == b"HTTP/1.1 408"
        assert (silent.recv(12), in_head.recv(12)) == (b"", b"")
        # Its responses are never read, so the end is seen as a write that fails.
        with pytest.raises(ConnectionError):
            for _ in range(600):
                deaf.sendall(b"\r\n")
                time.sleep(0.1)


def test_a_low_limit_on_open_files_turns_no_connection_away(start):
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, usual[1]))
    try:
        server = start()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(server.connect()) for _ in range(128)]
        assert server.emit("git push")["action"] == "ask"
        assert select.select(idle, [], [], 0)[0] == []


def test_a_slow_hook_holds_up_no_other_request_and_is_waited_for_at_exit(start, project):
    server = start()
    os.mkfifo("started")
    os.mkfifo("gate")
    with ThreadPoolExecutor() as threads, server.connect() as idle:
        slow = threads.submit(server.emit, "", "slow")
        (project.root / "started").read_text()
        assert server.emit("cat vendor/x")["action"] == "deny"
        server.process.terminate()
        assert idle.recv(1) == b""
        (project.root / "gate").write_text("")
        assert slow.result()["allowed"]
    assert server.process.wait(timeout=60) == 0


def test_a_rehearsal_runs_no_script_and_leaves_no_trace(start, project):
    server = start()
    verdict = server.get("/v1/rehearsals", body=event("git push", "spy"))
    assert (verdict["action"], verdict["ticket"]) == ("ask", None)
    assert verdict["skipped"] == ["spy"]
    assert not (project.root / "seen").exists()
    assert (server.get("/v1/permissions")["permissions"], server.get("/v1/log")["records"]) == ([], [])


def test_the_log_is_filtered_and_paged_both_ways(start):
    server = start()
    for number in range(6):
        server.emit(f"cat vendor/{number}", session_id="a b&c" if number else "other")

    def pages(direction, cursor):
        while cursor is not None:
            page = server.get(f"/v1/log?kind=verdict&session=a+b%26c&limit=2&{direction}={cursor}")
            yield "".join(record["args"]["command"][-1] for record in page["records"])
            cursor = page["next"]

    assert list(pages("after", 0)) == ["12", "34", "5"]
    assert list(pages("before", 10**9)) == ["45", "23", "1"]
    assert server.get("/v1/log?since=4102444800.5") == {"records": [], "next": None}
    for query in ["limit=0", "limit=1001", "limit=-1", "after=x", "sesion=a", "tool=a&tool=b"]:
        assert server.ask(f"/v1/log?{query}")[0] == 400, query


def test_hooks_are_listed_with_their_state_and_runs(start, project):
    project.write("hookline.yaml", POLICY + "  - { id: retired, enabled: false, deny: No. }\n")
    server = start(policy=None)
    server.emit("cat vendor/x")
    listing = server.get("/v1/hooks")
    hooks = {hook["id"]: (hook["scope"], hook["state"], hook["runs"]["count"]) for hook in listing["hooks"]}
    assert hooks["vendor"] == ("project", "enabled", 1)
    assert (hooks["slow"], hooks["retired"]) == (("project", "untrusted", 0), ("project", "disabled", 0))
    assert [run["hook"] for run in listing["recent_invocations"]] == ["vendor"]
    assert "untrusted" in [diagnostic["code"] for diagnostic in listing["diagnostics"]]


def test_a_store_that_fails_is_named_and_holds_do_not_become_allows(start, project):
    server = start("--store", project.write("not a database", "x" * 4096))
    assert (server.emit("ls")["allowed"], server.emit("git push")["allowed"]) == (True, False)
    status, problem = server.ask("/v1/permissions")
    assert (status, "not a database" in problem["error"]) == (503, True)


def test_other_paths_and_methods_are_told_apart(start):
    server = start()
    assert [server.send(path).status for path in ["/v1/nothing", "/../policy.yaml", "/v1/permissions/"]] == [404] * 3
    wrong = server.send("/v1/events")
    assert (wrong.status, wrong.getheader("Allow")) == (405, "POST")
    assert server.send("/health", method="HEAD").status == 200


def test_the_page_is_whole_and_loads_nothing_from_elsewhere(start):
    server, wanted, seen = start(), [""], set()
    assert "default-src 'none'" in server.send("/", token=None).getheader("Content-Security-Policy")
    while wanted:
        seen.add(name := wanted.pop())
        response = server.send(f"/{name}", token=None)
        assert response.status == 200, name
        wanted += set(re.findall(r'(?:src="|href="|from "\./)([^"#]+)"', response.text)) - seen
    assert {"page.css", "waiting.mjs"} < seen


def test_what_stops_it_from_starting_is_named(start, project):
    taken = start().port
    for port, env, cause in [
        (taken, TOKENS, f"cannot listen on 127.0.0.1:{taken}"),
        (0, {**TOKENS, "HOOKLINE_AGENT_TOKEN": PERSON}, "must differ"),
        (0, {"HOOKLINE_TOKEN": "two words"}, "HOOKLINE_TOKEN can hold only"),
    ]:
        done = project.hookline("serve", "--port", port, env={**os.environ, **env})
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


def test_the_benchmark_runs():
    script = Path(__file__).parents[2] / "bench" / "serve.py"
    report = json.loads(subprocess.check_output([sys.executable, script, "hookline", "--seconds", "0.1"]))
    assert [(run["verdict"], run["connections"]) for run in report] == [
        ("allow", 1),
        ("allow", 8),
        ("deny", 1),
        ("deny", 8),
    ]
    assert all(run["requests"] > 0 for run in report)
