"""The official Python client, driven a line at a time. Usage: client.py VERSION SERVER..."""

import json
import os
import sys

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import ElicitResult

METHODS = {"call": "call_tool", "list": "list_tools", "prompt": "get_prompt", "read": "read_resource"}


async def choose(context, params):
    return ElicitResult(action="accept", content={"colour": "green"})


async def main(version, command, *args):
    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    async with Client(server, mode="legacy" if version < "2026" else "auto", elicitation_callback=choose) as client:
        print(json.dumps(client.protocol_version), flush=True)
        async for line in anyio.wrap_file(sys.stdin):
            request = json.loads(line)
            try:
                result = await getattr(client, METHODS[request["method"]])(**request["params"])
                print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)
            except MCPError as error:
                print(json.dumps({"error": str(error)}), flush=True)


anyio.run(main, *sys.argv[1:])
