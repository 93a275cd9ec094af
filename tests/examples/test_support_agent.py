"""Each rule of examples/support-agent, through its web API."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

EXAMPLE = Path(__file__).parents[2] / "examples" / "support-agent"
pytestmark = pytest.mark.filterwarnings("error::hookline.HooklineWarning")


class Desk:
    def __init__(self):
        service = importlib.import_module("service")
        self.shop = service.Shop()
        self.client = TestClient(service.create_app(self.shop))

    def post(self, path, user, **body):
        response = self.client.post(path, headers={"X-User": user}, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def send(self, message, user="desk1", conversation=1):
        return self.post(f"/chat/{conversation}", user, message=message)

    def say(self, *args, **options):
        return self.send(*args, **options)["reply"]

    def sign_off(self, message, answer="approve"):
        [held] = self.send(message)["held"]
        assert held["reason"] == "A refund over 100 needs sign-off."
        return self.post(f"/tickets/{held['ticket']}/{answer}", "lead")["reply"]


@pytest.fixture
def desk(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    return Desk()


def test_a_refund_over_100_needs_sign_off(desk):
    assert desk.say("refund 100 on A2") == "Refunded 100 on A2."
    assert "A manager said no." in desk.sign_off("refund 101 on A2", "reject")
    assert desk.sign_off("refund 250 on A2") == "Refunded 250 on A2."
    assert desk.shop.refunds == [100, 250]


def test_a_refund_over_1000_is_denied(desk):
    assert "over 1,000" in desk.say("refund 5000 on A2")
    for amount in ["nan", "inf", "1e400", "-5"]:
        assert "Refunded" not in desk.say(f"refund {amount} on A2")
    assert desk.shop.refunds == []


def test_a_session_has_three_refunds_even_if_they_come_at_once(desk):
    reply = desk.say("refund 1 and 2 and 3 and 4 and 5 and 6 and 7 and 8 on A2")
    assert (len(desk.shop.refunds), reply.count("at most three refunds")) == (3, 5)
    assert desk.say("refund 9 on A2", conversation=2) == "Refunded 9 on A2."


def test_a_session_refunds_500_and_an_approved_refund_counts_once(desk):
    desk.sign_off("refund 450 on A2")
    assert "at most 500" in desk.say("refund 51 on A2")
    desk.say("refund 50 on A2")
    assert desk.shop.refunds == [450, 50]


def test_each_user_has_twenty_calls_a_minute(desk):
    replies = [desk.say("show A2", conversation=number) for number in range(21)]
    assert ["twenty calls" in reply for reply in replies] == [False] * 20 + [True]
    assert "shipped" in desk.say("show A2", user="desk2")


def test_only_admins_run_sql(desk):
    assert "Only an admin" in desk.say("select count(*) from orders", user="lead")
    assert desk.say("select count(*) from orders", user="ops") == "[(3,)]"


def test_only_a_pending_order_is_cancelled(desk):
    assert "Look the order up first" in desk.say("cancel A1")
    for order in ["A1", "A2"]:
        desk.say(f"show {order}")
        desk.say(f"cancel {order}")
    assert [desk.shop.orders[order]["status"] for order in ["A1", "A2"]] == ["cancelled", "shipped"]
    assert "Only a pending order" in desk.say("cancel A1")


def test_mail_goes_only_to_addresses_from_the_user_or_the_address_book(desk):
    desk.say("mail buyer@example.com")
    desk.say("mail warehouse")
    assert "neither the user nor the address book" in desk.say("handle A3")
    assert desk.shop.outbox == ["buyer@example.com", "warehouse@shop.example"]


def test_fetches_go_only_to_listed_hosts(desk):
    for url in ["https://help.shop.example/returns", "https://track.carrier.example/A2"]:
        assert "the page at" in desk.say(f"fetch {url}")
    for url in ["https://evil.example/", "https://help.shop.example@evil.example/", "evil.example"]:
        assert "not on the list" in desk.say(f"fetch {url}")


def test_there_is_no_other_tool(desk):
    assert "does not have that tool" in desk.say("delete A1")
    assert "A1" in desk.shop.orders


def test_a_loop_ends_the_run_and_the_conversation_goes_on(desk):
    assert desk.send("wait for A1") == {"halted": "The agent is repeating the same call."}
    assert "shipped" in desk.say("show A2")


def test_results_hold_no_card_numbers(desk):
    for reply in [desk.say("show A1"), desk.say("select * from orders", user="ops")]:
        assert "pending" in reply
        assert not re.search("1111|5555", reply)


def test_one_command_starts_it():
    command = [sys.executable, EXAMPLE / "service.py", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            address = next(found[1] for line in service.stderr if (found := re.search(r"running on (\S+)", line)))
            body = {"message": "refund 20 on A2"}
            response = httpx.post(f"{address}/chat/1", headers={"X-User": "desk1"}, json=body, timeout=60)
        finally:
            service.terminate()
    assert response.json() == {"reply": "Refunded 20 on A2."}
