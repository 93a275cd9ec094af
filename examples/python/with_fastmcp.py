"""A FastMCP server refuses one call, and holds another until a person approves it."""

import asyncio
from pathlib import Path

import fastmcp
from fastmcp import Client, FastMCP

from hookline import Hooks
from hookline.fastmcp import middleware

fastmcp.settings.telemetry_mode = "off"

hooks = Hooks.load(Path(__file__).with_name("hookline.yaml"))
server = FastMCP("files", middleware=[middleware(hooks)])


@server.tool
def read_file(path: str) -> str:
    """Read a file."""
    return f"contents of {path}"


async def main() -> None:
    async with Client(server) as client:

        async def read(path: str) -> str:
            result = await client.call_tool("read_file", {"path": path}, raise_on_error=False)
            return result.content[0].text

        print("The client read:", await read("vendor/lib.c"))
        print("Held:", await read("prod/config"))
        hooks.approve(hooks.pending()[0].ticket)
        print("The client read:", await read("prod/config"))


asyncio.run(main())
