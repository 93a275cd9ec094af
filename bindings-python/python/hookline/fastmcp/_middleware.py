"""The middleware. Reading a resource and getting a prompt are tool calls too, as they are in `hookline mcp`."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any
from urllib.parse import unquote

from fastmcp import Context
from fastmcp.exceptions import FastMCPError, PromptError, ResourceError, ToolError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.server.providers.addressing import parse_hashed_backend_name
from fastmcp.tools import Tool
from fastmcp.utilities.versions import VersionSpec

from .._errors import warn
from .._host.arguments import Json, Schema
from .._host.call import Call, describe, with_context
from .._host.turn import Attachment
from ._identity import Identity
from ._results import PromptShape, ResourceShape, Shape, ToolShape
from ._rounds import Rounds

Request = MiddlewareContext[Any]
Next = CallNext[Any, Any]

_READ_ONLY = {"readOnlyHint": True}


class Hookline(Middleware):
    def __init__(self, attachment: Attachment, unenforced: Collection[str]) -> None:
        self._attachment, self._unenforced, self._identity = attachment, unenforced, Identity(attachment)
        self._rounds = Rounds()

    async def on_list_tools(self, context: Request, call_next: Next) -> Sequence[Tool]:
        tools: Sequence[Tool] = await call_next(context)
        schemas = {tool.name: tool.parameters.copy for tool in tools}
        self._attachment.offer({**schemas, "resources/read": dict, "prompts/get": dict})
        return tools

    async def on_call_tool(self, context: Request, call_next: Next) -> Any:
        ctx, message = _context(context), context.message
        tool = await _tool(ctx, message)
        if tool is None:  # a later middleware may still answer it
            call = self._call(ctx, message.name, message.arguments or {})
        else:
            hints = tool.annotations.model_dump(by_alias=True, exclude_none=True) if tool.annotations else {}
            call = self._call(ctx, tool.name, message.arguments or {}, _schema(ctx, tool), hints)
        shape = ToolShape(tool.output_schema if tool else None)
        return await self._run(call, shape, ToolError, lambda: call_next(_changed(context, arguments=call.args)))

    async def on_read_resource(self, context: Request, call_next: Next) -> Any:
        uri = str(context.message.uri)
        call = self._call(_context(context), "resources/read", _resource_args(uri), None, _READ_ONLY)
        shape = ResourceShape(uri)
        return await self._run(call, shape, ResourceError, lambda: call_next(_changed(context, uri=call.args["uri"])))

    async def on_get_prompt(self, context: Request, call_next: Next) -> Any:
        args = {"name": context.message.name, "arguments": context.message.arguments or {}}
        call = self._call(_context(context), "prompts/get", args, None, _READ_ONLY)
        return await self._run(call, PromptShape(), PromptError, lambda: call_next(_changed(context, **call.args)))

    def _call(self, ctx: Context, name: str, args: Json, schema: Schema | None = None, hints: object = None) -> Call:
        # A request's own id is unique only on its connection.
        call = self._identity.turn(ctx).call(name, args, os.urandom(16).hex(), schema, hints)
        return self._rounds.continued(call, ctx)

    async def _run(
        self, call: Call, shape: Shape, error_type: type[FastMCPError], run: Callable[[], Awaitable[Any]]
    ) -> Any:
        if (decision := await call.decide()).is_refusal:
            raise error_type(decision.text)
        if not decision.goes_on:
            return shape.supplied(decision.result)
        try:
            with call.running():
                result = await run()
        except Exception as error:
            # The client reads the text of FastMCP's own errors alone, so no other takes context.
            is_read = isinstance(error, FastMCPError)
            decision = await call.failed(str(error) if is_read else describe(error))
            if decision.goes_on and not (is_read and decision.context):
                raise
            text = with_context(decision, str(error))
        else:
            if not isinstance(result, shape.kind):
                return self._unread(call, result, error_type)
            if "input_required" in vars(result):  # the client will make the call again, with its answers
                self._rounds.keep(call)
                return result
            if (failure := shape.failure(result)) is None:
                decision = await call.succeeded(shape.dumped(result))
            else:
                decision = await call.failed(failure)
            if decision.goes_on:
                return shape.noted(result, decision.context)
            if failure is None and not decision.is_refusal:
                return shape.noted(shape.supplied(decision.result), decision.context)
            text = with_context(decision)
        # It is raised out here so as not to be chained to the error that a hook has masked.
        raise error_type(text)

    def _unread(self, call: Call, handle: object, error_type: type[FastMCPError]) -> object:
        """An extension has answered, as with a background task, and will deliver the result past every middleware."""
        if call.name in self._unenforced or not self._attachment.host.reads_result(call.name):
            return handle
        warn([f"hooks cannot read the result of `{call.name}` as a task. To accept that, list it under `unenforced`"])
        raise error_type("The result is withheld. The call was started as a task, whose result hooks cannot read.")


def _context(request: Request) -> Context:
    if request.fastmcp_context is None:
        raise ToolError("hookline cannot check a request that has no context.")
    return request.fastmcp_context


def _changed(request: Request, **fields: object) -> Request:
    if all(getattr(request.message, name, None) is value for name, value in fields.items()):
        return request
    return request.copy(message=request.message.model_copy(update=fields))


async def _tool(ctx: Context, message: Any) -> Tool | None:
    """The tool that will run. A client may name a version of it, and an app names it by a hash."""
    named = (message.meta or {}).get("fastmcp", {}).get("version")
    version = VersionSpec(**named) if isinstance(named, dict) else VersionSpec(eq=named) if named else None
    tool = await ctx.fastmcp.get_tool(message.name, version=version)
    if tool is None and (hashed := parse_hashed_backend_name(message.name)):
        return await ctx.fastmcp.get_tool_by_hash(*hashed, version=version)
    return tool


def _schema(ctx: Context, tool: Tool) -> Schema:
    schema = Schema(json_schema=tool.parameters)
    # A strict server refuses "1" for a number, so it must be given what the client wrote.
    return Schema(validate=lambda given: schema.seen(given)[0]) if ctx.fastmcp.strict_input_validation else schema


def _resource_args(uri: str) -> Json:
    """The core reads `file:///` and web addresses. What a server's own scheme names is given as `path` too."""
    scheme, _, rest = uri.partition("://")
    if scheme.lower() == "file":
        rest = rest[rest.find("/") :] if rest.find("/") > 0 else ""
    path = "" if scheme.lower() in ("http", "https") else rest.partition("?")[0].partition("#")[0]
    return {"uri": uri, "path": unquote(path)} if path else {"uri": uri}
