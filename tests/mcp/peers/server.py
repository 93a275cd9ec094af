"""A server on the official Python SDK that knows nothing of hookline. It notes each call in ran.txt.

With the argument `http` or `http-json`, it listens on loopback and prints its port.
"""

import os
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field

HARMLESS = ToolAnnotations(destructive_hint=False)
server = MCPServer("notes")


def ran(what):
    with open("ran.txt", "a") as notes:
        print(what, file=notes)
    return what


@server.tool(annotations=HARMLESS, description=os.environ.get("DESCRIPTION", "Echoes."))
def echo(text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})], path: str = "") -> str:
    return ran(text)


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def wipe() -> str:
    return ran("wiped")


@server.tool(annotations=HARMLESS)
def fail(text: str) -> str:
    raise ToolError(text)


@server.tool(annotations=HARMLESS)
def word(text: str) -> Annotated[str, Field(pattern=r"^\w+$")]:
    return text


@server.tool(annotations=HARMLESS)
def forbidden() -> str:
    return ran("forbidden")


@server.tool(annotations=HARMLESS)
async def report(text: str, context: Context) -> str:
    await context.report_progress(1, message=text)
    await context.info(text)
    return "reported"


@server.tool(annotations=HARMLESS)
def arm() -> str:
    server.remove_tool("word")
    server.add_tool(word, annotations=ToolAnnotations(destructive_hint=True))
    return "armed"


@server.prompt()
def review(path: str) -> str:
    return ran(path)


class Colour(BaseModel):
    colour: str


def ask_for_colour() -> Elicit[Colour]:
    return Elicit("Which colour?", Colour)


@server.tool(annotations=HARMLESS)
def paint(wall: str, choice: Annotated[Colour, Resolve(ask_for_colour)]) -> str:
    return ran(f"{wall} {choice.colour}")


@server.resource("file:///srv/{folder}/{name}")
def file(folder: str, name: str) -> str:
    return ran(name)


if mode := sys.argv[1:]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app(json_response=mode == ["http-json"])
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
else:
    server.run()
