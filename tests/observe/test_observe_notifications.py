"""Tickets reach a webhook on the loopback interface, once."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hookline import Hooks

PATH = "/services/T01/quiet-river"
ASK = {"id": "push", "match": {"command": "git push"}, "ask": 'Needs "sign-off".'}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        body = b"ok" if self.server.status == 200 else f"no hook quiet-river at {self.headers['Host']}".encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def webhook(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("WEBHOOK", server.url + PATH)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def notify(body, on=("TicketOpened", "TicketResolved"), **fields):
    return {"id": "chat", "on": on, "http": {"url": "$WEBHOOK", "body": body}, "env": "WEBHOOK", **fields}


def trusted(project, *hooks):
    project.write("hookline.yaml", json.dumps({"hooks": hooks}))
    assert project.hookline("trust", "--yes").returncode == 0


def check(project, line="git push"):
    return json.loads(project.hookline("check", "--shell", line, "--json").stdout)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("answer", "state", "then"), [("approve", "approved", "allow"), ("reject", "rejected", "deny")]
)
def test_one_message_when_a_ticket_opens_and_one_when_it_is_answered(project, webhook, answer, state, then, is_async):
    trusted(project, ASK, notify({"text": "${ticket.ticket} is ${ticket.state}"}, **{"async": is_async}))
    (ticket,) = {check(project)["ticket"] for _ in range(3)}
    assert webhook.messages == [(PATH, {"text": f"{ticket} is pending"})]

    # The person answers from another folder.
    done = project.hookline(answer, ticket, cwd=project.home)
    assert (done.returncode, done.stderr) == (0, "")
    assert webhook.messages[1:] == [(PATH, {"text": f"{ticket} is {state}"})]
    assert check(project)["action"] == then
    assert len(webhook.messages) == 2


def test_the_command_waits_for_an_async_script_of_the_named_policy(project):
    hook = {"on": "TicketResolved", "run": "sleep 0.2; cat >> heard", "async": True}
    policy = project.write("named.json", json.dumps({"hooks": [ASK, hook]}))
    ticket = json.loads(project.hookline("check", "--shell", "git push", "--json", "-c", policy).stdout)["ticket"]
    assert project.hookline("approve", ticket, "--by", "ops", "-c", policy, cwd=project.home).returncode == 0
    assert json.loads((project.root / "heard").read_text())["ticket"]["by"] == "ops"


def test_a_calls_text_stays_text(project, webhook):
    line = 'git push \'", "channel": "x\n${ticket.reason} $WEBHOOK ${WEBHOOK} \\\''
    body = {"text": "Run ${ticket.args.command}?${ticket.by}", "more": ["${ticket.args}", "${ticket.nothing}", 7]}
    trusted(project, ASK, notify({**body, "why": "${ticket.reason}"}))
    check(project, line)
    assert webhook.messages[0][1] == {"text": f"Run {line}?", "more": [{"command": line}, None, 7], "why": ASK["ask"]}


def test_a_url_may_be_partly_a_variable_and_keeps_its_other_dollars(project, webhook, monkeypatch):
    monkeypatch.setenv("ROOM", "ops")
    trusted(project, {"http": webhook.url + "/${ROOM}?$top=1", "env": "ROOM"})
    assert check(project, "ls")["action"] == "allow"
    assert webhook.messages[0][0] == "/ops?$top=1"


@pytest.mark.parametrize(
    ("url", "said"),
    [(None, "$WEBHOOK replied 404"), ("", "WEBHOOK is not set"), ("quiet-river", "WEBHOOK makes no http or https URL")],
)
def test_a_failure_is_reported_without_the_url(project, webhook, monkeypatch, url, said):
    webhook.status = 404
    if url is not None:
        monkeypatch.setenv("WEBHOOK", url)
    trusted(project, ASK, notify({"text": "Look."}))
    done = project.hookline("check", "--shell", "git push")
    trail = project.hookline("log", "--json").stdout
    assert done.returncode == 3
    for text in (done.stdout + done.stderr, trail):
        assert said in text and "quiet-river" not in text and "127.0.0.1" not in text


@pytest.mark.parametrize(
    ("hook", "said"),
    [({"http": "$WEBHOOK"}, "list it under `env`"), (notify({"key": "${WEBHOOK}"}), "not variables")],
)
def test_a_variable_that_would_not_be_filled_in_fails_the_load(project, hook, said):
    project.write("hookline.yaml", json.dumps({"hooks": [hook]}))
    done = project.hookline("lint")
    assert done.returncode == 1 and said in done.stdout + done.stderr


def test_a_programs_callback_hears_once_of_an_answer_from_the_command(project, webhook):
    trusted(project, ASK, notify({"state": "${ticket.state}"}))
    hooks, heard = Hooks.discover(), []
    hooks.on(["TicketOpened", "TicketResolved"], lambda event: heard.append(event.ticket["state"]))
    (ticket,) = {hooks.check("Bash", {"command": "git push"}).ticket for _ in range(3)}
    project.hookline("reject", ticket)
    assert [hooks.check("Bash", {"command": "git push"}).action for _ in range(2)] == ["deny", "deny"]
    assert heard == [body["state"] for _, body in webhook.messages] == ["pending", "rejected"]


def test_a_named_policy_hears_of_its_rules_ticket_from_another_machine(project, webhook):
    hook = notify({"subagent": "${ticket.subagent}"}, "TicketResolved")
    policy = project.write("named.json", json.dumps({"hooks": [ASK, hook]}))
    elsewhere = project.home / "elsewhere"
    elsewhere.mkdir()
    hooks = Hooks.load(policy, root=elsewhere, store="team.db")
    ticket = hooks.check("Bash", {"command": "git push"}, agent_id="a1", agent_type="reviewer").ticket
    elsewhere.rmdir()
    assert project.hookline("approve", ticket, "-c", policy, "--store", "team.db").returncode == 0
    assert [body for _, body in webhook.messages] == [{"subagent": "reviewer"}]
