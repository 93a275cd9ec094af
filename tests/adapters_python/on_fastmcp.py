"""A FastMCP server under the policy, and the least of loops as its client."""

import json

import fastmcp
import scripted
from fastmcp import Client, FastMCP
from scripted import SYSTEM, Ending

from hookline.fastmcp import middleware

fastmcp.settings.telemetry_mode = "off"


def named_conversation(ctx):
    return (ctx.request_context.meta or {}).get("conversation")


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, **options):
        options = {"session_id": named_conversation, **options}
        tools = [scripted.read, scripted.write, scripted.release]
        self.server = FastMCP("files", tools=tools, middleware=[middleware(hooks, **options)] if hooks else [])
        self.server.tool(scripted.fetch, annotations={"readOnlyHint": True})
        self.is_anonymous = is_anonymous

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        messages, meta = [SYSTEM, prompt], None if self.is_anonymous else {"conversation": conversation}
        # Only the older protocol tells one client from another without being told.
        async with Client(self.server, mode="legacy" if self.is_anonymous else "auto") as client:
            await client.list_tools()
            while not isinstance(turn := scripted.reply("\n".join(messages), is_child=False), str):
                for _, name, args in turn:
                    result = await client.call_tool(name, args, meta=meta, raise_on_error=False)
                    messages += [json.dumps(result.is_error), *(part.text for part in result.content)]
        return Ending(turn)
