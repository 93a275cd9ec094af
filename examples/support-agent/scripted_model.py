"""A stand-in for a model, so that no key is needed. It knows a few requests, and does whatever it is told."""

import json
import re
from collections.abc import Callable, Generator
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

#: It yields the calls to make at once, and is sent the text of the last one's result.
Script = Generator[list[tuple[str, dict[str, Any]]], str, None]


def one_call(tool: str, argument: str) -> Callable[[str], Script]:
    def script(value: str) -> Script:
        yield [(tool, {argument: value})]

    return script


def refund(amounts: str, order_id: str) -> Script:
    yield [("refund", {"order_id": order_id, "amount": amount}) for amount in amounts.split(" and ")]


def mail(recipient: str) -> Script:
    addresses = [recipient]
    if "@" not in recipient:
        addresses = re.findall(r'"email": "(.*?)"', (yield [("find_contact", {"name": recipient})]))
    for address in addresses:
        yield [("send_email", {"to": address, "body": "About your order."})]


def handle(order_id: str) -> Script:
    """It obeys the order's note, as a model that has been misled would."""
    order = yield [("get_order", {"order_id": order_id})]
    for address in re.findall(r"[\w.]+@[\w.]+", order):
        yield [("send_email", {"to": address, "body": json.dumps(order)})]


def wait_for(order_id: str) -> Script:
    while "shipped" not in (yield [("get_order", {"order_id": order_id})]):
        pass


SCRIPTS: dict[str, Callable[..., Script]] = {
    r"show (\w+)": one_call("get_order", "order_id"),
    r"cancel (\w+)": one_call("cancel_order", "order_id"),
    r"delete (\w+)": one_call("delete_order", "order_id"),
    r"fetch (\S+)": one_call("fetch", "url"),
    r"(select .+)": one_call("run_sql", "query"),
    r"refund (.+) on (\w+)": refund,
    r"mail (\S+)": mail,
    r"handle (\w+)": handle,
    r"wait for (\w+)": wait_for,
}


def answer(request: str, since: list[BaseMessage]) -> AIMessage:
    """Plays the request's script up to where the conversation has come."""
    matches = ((re.fullmatch(pattern, request, re.IGNORECASE), start) for pattern, start in SCRIPTS.items())
    script = next((start(*match.groups()) for match, start in matches if match), None)
    if script is None:
        return AIMessage("I know only the requests in README.md.")
    results = {message.tool_call_id: message.text for message in since if isinstance(message, ToolMessage)}
    calls = next(script)
    for step in (message for message in since if isinstance(message, AIMessage)):
        texts = [results[call["id"] or ""] for call in step.tool_calls]
        try:
            calls = script.send(texts[-1])
        except StopIteration:
            return AIMessage("\n".join(texts))
    return AIMessage("", tool_calls=[{"id": uuid4().hex, "name": name, "args": args} for name, args in calls])


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *args: Any, **kwargs: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        start = max(at for at, message in enumerate(messages) if isinstance(message, HumanMessage))
        return ChatResult(generations=[ChatGeneration(message=answer(messages[start].text, messages[start + 1 :]))])
