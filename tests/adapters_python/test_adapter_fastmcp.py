"""What is particular to a FastMCP server. The shared cases are in test_adapter_turns.py."""

import asyncio
import contextlib
import datetime

import on_fastmcp  # noqa: F401 (it turns telemetry off)
import pytest
from fastmcp import Client, Context, FastMCP, FastMCPApp
from fastmcp.exceptions import ToolError
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.middleware import Middleware
from fastmcp.server.middleware.caching import ResponseCachingMiddleware
from fastmcp.server.providers.addressing import hashed_backend_name
from fastmcp.tools import ToolResult
from fastmcp.utilities.tests import run_server_async
from mcp import MCPError
from mcp_types import InputRequiredResult, Result
from pydantic import BaseModel
from scripted import KEY, PROD, REDACT, VENDOR

from hookline import HooklineWarning, Hooks, synthesize
from hookline.fastmcp import middleware

ONCE = {"limit": {"max": 1}, "deny": "Once only."}


def read(path: str) -> str:
    return f"token {KEY}" if path == "secret" else f"contents of {path}"


def serve(hooks, *tools, after=(), options=None, **settings):
    middlewares = [middleware(hooks, **options or {}), *after]
    return FastMCP("test", tools=list(tools or [read]), middleware=middlewares, **settings)


def ask(server, method, *args, client=None, **options):
    async def main():
        async with Client(server, **client or {}) as connected:
            return await getattr(connected, method)(*args, **options)

    return asyncio.run(main())


def call(server, name="read", *, version=None, **args):
    return ask(server, "call_tool", name, args, version=version, raise_on_error=False)


def text(result):
    return "\n".join(part.text for part in result.content)


def test_a_structured_result_is_masked_and_given_context_and_still_fits_its_schema():
    class Account(BaseModel):
        token: str
        since: datetime.date

    def account() -> Account:
        return Account(token=KEY, since=datetime.date(2020, 1, 2))

    result = call(serve(Hooks([REDACT, {"context": "Noted."}]), account), "account")
    assert result.structured_content == {"token": "[REDACTED]", "since": "2020-01-02", "hookline_context": ["Noted."]}
    assert (KEY not in text(result), text(result).endswith("Noted."), result.data.token) == (True, True, "[REDACTED]")
    assert call(serve(Hooks([REDACT])), path="secret").data == "token [REDACTED]"


def test_a_supplied_result_is_fitted_to_the_schema_or_marked():
    def count() -> int:
        return 1

    for supplied, data in [(5, 5), ("many", None)]:
        hooks = Hooks()
        hooks.on("PreToolUse", lambda event, it=supplied: synthesize(it))
        result = call(serve(hooks, count), "count")
        assert (result.data, result.is_error, result.content[0].text) == (data, data is None, str(supplied))


def test_an_error_result_is_a_failure():
    def fail() -> ToolResult:
        return ToolResult("It broke.", {"token": KEY}, is_error=True)

    result = call(serve(Hooks([{"on": "PostToolUseFailure", "redact": True}]), fail), "fail")
    assert (result.is_error, "It broke." in text(result), KEY in repr(result)) == (True, True, False)


def test_resources_and_prompts_are_calls():
    server = serve(Hooks([VENDOR, REDACT, {"match": {"tool": "prompts/get", "pattern": "diary"}, "deny": "Private."}]))
    server.resource("repo://{path*}", name="file")(lambda path: read(path).encode())
    server.prompt(read)
    assert ask(server, "read_resource", "repo://secret")[0].text == "token [REDACTED]"
    assert ask(server, "read_resource", "repo://notes")[0].blob
    assert ask(server, "get_prompt", "read", {"path": "secret"}).messages[0].content.text == "token [REDACTED]"
    with pytest.raises(MCPError, match="Vendor is off limits"):
        ask(server, "read_resource", "repo://%76endor/key")
    with pytest.raises(MCPError, match="Private"):
        ask(server, "get_prompt", "read", {"path": "diary"})


def test_a_rule_holds_on_every_route_to_a_tool():
    def wipe(env: str = "test") -> str:
        return "wiped"

    def old_wipe(env: str = "prod") -> str:
        return "wiped"

    server = serve(Hooks([{"match": {"tool": ["wipe", "sub_wipe", "reset"], "args": {"env": "prod"}}, "deny": "No."}]))
    server.tool(wipe, version="2")
    server.tool(old_wipe, name="wipe", version="1")
    server.mount(FastMCP("sub", tools=[wipe]), namespace="sub")
    app = FastMCPApp("panel")
    app.tool(name="reset")(old_wipe)
    server.add_provider(app)
    assert text(call(server, "wipe")) == "wiped"
    assert text(call(server, "wipe", version="1")) == "No."
    assert text(call(server, "sub_wipe", env="prod")) == "No."
    assert text(call(server, hashed_backend_name("panel", "reset"))) == "No."


def test_a_strict_server_stays_strict():
    def count(to: int) -> int:
        return to

    assert call(serve(Hooks(), count, strict_input_validation=True), "count", to="1").is_error


def test_a_later_cache_keeps_no_call_from_the_policy_and_no_context():
    server = serve(Hooks([{"limit": {"max": 2}, "deny": "Enough."}]), after=[ResponseCachingMiddleware()])
    assert [text(call(server, path="a")) for _ in range(3)] == ["contents of a", "contents of a", "Enough."]


def test_one_approval_covers_every_round_of_a_call():
    def deploy(path: str, ctx: Context) -> str | InputRequiredResult:
        return f"deployed {path}" if ctx.request_state else InputRequiredResult(request_state="second")

    server = serve(hooks := Hooks([PROD]), deploy)
    assert hooks.pending() == [] and "ticket" in text(call(server, "deploy", path="prod/a"))
    hooks.approve(hooks.pending()[0].ticket)
    assert text(call(server, "deploy", path="prod/a")) == "deployed prod/a"
    assert "ticket" in text(call(server, "deploy", path="prod/a"))


def test_a_result_that_is_delivered_later_is_withheld_if_a_hook_would_read_it():
    class Later(Middleware):
        async def on_call_tool(self, context, call_next):
            return Result()

    def start(hooks, **options):
        return asyncio.run(serve(hooks, after=[Later()], options=options).call_tool("read", {"path": "a"}))

    assert start(Hooks([VENDOR])) == start(Hooks([REDACT]), unenforced=["read"]) == Result()
    with pytest.warns(HooklineWarning, match="unenforced"), pytest.raises(ToolError, match="withheld"):
        start(Hooks([REDACT]))


def over_http(server, *clients, calls=1):
    """Whether each call of each client has gone through."""

    async def main():
        async with run_server_async(server) as url, contextlib.AsyncExitStack() as stack:
            opened = [await stack.enter_async_context(Client(url, **options)) for options in clients]
            made = [it.call_tool("read", {"path": "a"}, raise_on_error=False) for it in opened for _ in range(calls)]
            return [not (await result).is_error for result in made]

    return asyncio.run(main())


def test_each_token_has_a_session_and_a_user():
    tokens = {name: {"client_id": "app", "sub": name} for name in ("ann", "bob")}
    server = serve(hooks := Hooks([ONCE]), auth=StaticTokenVerifier(tokens))
    assert over_http(server, {"auth": "ann"}, {"auth": "bob"}, {"auth": "ann"}) == [True, True, False]
    assert len(hooks.log(user="ann", answer="deny")) == 1


def test_each_connection_of_the_older_protocol_has_a_session():
    older = {"mode": "legacy"}
    assert over_http(serve(Hooks([ONCE])), older, older, calls=2) == [True, False, True, False]


def test_clients_that_cannot_be_told_apart_share_a_session_with_a_warning():
    with pytest.warns(HooklineWarning, match="share one hookline session"):
        assert over_http(serve(Hooks([ONCE])), {}, {}) == [True, False]
