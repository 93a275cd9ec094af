"""FastMCP's results as hooks see them, which is as they are sent, and back."""

from __future__ import annotations

import base64
import contextlib
from typing import Any, Protocol

from fastmcp.prompts import Message, PromptResult
from fastmcp.resources import ResourceContent, ResourceResult
from fastmcp.tools import ToolResult
from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from mcp_types import CallToolResult, GetPromptResult, TextContent
from pydantic import BaseModel
from referencing import Registry

from .._host.arguments import Json
from .._host.call import as_text

_MISFIT = (
    "This result is marked as an error only because a hook has changed or supplied it, and it does not fit the tool's "
    "output schema. Do not repeat the call for that reason."
)


class Shape(Protocol):
    @property
    def kind(self) -> type: ...

    def failure(self, result: Any) -> str | None:
        """All that the result says, if it is an error."""
        return None

    def dumped(self, result: Any) -> Json: ...

    def supplied(self, value: Any) -> Any:
        """A hook's result, which is one of MCP's, a text or any other value."""

    def noted(self, result: Any, context: list[str]) -> Any:
        """The result with the hooks' context. A cache may hold the original, so that is left as it is."""


class ToolShape(Shape):
    kind = ToolResult

    def __init__(self, schema: Json | None) -> None:
        self._schema = schema

    def failure(self, result: ToolResult) -> str | None:
        if not result.is_error:
            return None
        parts = [it.text if isinstance(it, TextContent) else _dump(it) for it in result.content]
        return "\n".join(as_text(it) for it in [*parts, result.structured_content, result.meta] if it)

    def dumped(self, result: ToolResult) -> Json:
        more = {"structuredContent": result.structured_content, "_meta": result.meta}
        return {"content": [*map(_dump, result.content)], **{name: it for name, it in more.items() if it is not None}}

    def supplied(self, value: Any) -> ToolResult:
        result = ToolResult(as_text(value))
        structures = [value, {"result": value}]
        with contextlib.suppress(ValueError):
            if isinstance(value, dict) and "content" in value:
                given = CallToolResult.model_validate(value)
                result = ToolResult(given.content, meta=given.meta, is_error=given.is_error)
                text = "\n".join(it.text for it in given.content if isinstance(it, TextContent))
                structures = [{"result": text}] if self._schema else []
                structures = structures if given.structured_content is None else [given.structured_content]
        if fitting := [it for it in structures[: 2 if self._schema else 1] if self._fits(it)]:
            result.structured_content = fitting[0]
        elif self._schema is not None and not result.is_error:
            # Clients throw away a success that does not fit the schema.
            result.content, result.is_error = [*result.content, *_texts([_MISFIT])], True
        return result

    def noted(self, result: ToolResult, context: list[str]) -> ToolResult:
        if not context:
            return result
        changes: Json = {"content": [*result.content, *_texts(context)]}
        # Some clients show the model only the structure.
        structure = result.structured_content
        if isinstance(structure, dict) and self._fits(extended := {**structure, "hookline_context": context}):
            changes["structured_content"] = extended
        return result.model_copy(update=changes)

    def _fits(self, value: object) -> bool:
        if self._schema is None:
            return isinstance(value, dict)
        kind = validator_for(self._schema, default=Draft202012Validator)
        try:  # an empty registry keeps a reference from being fetched
            return bool(kind(self._schema, format_checker=kind.FORMAT_CHECKER, registry=Registry()).is_valid(value))
        except Exception:  # a schema that cannot be read rules nothing out
            return True


class ResourceShape(Shape):
    kind = ResourceResult

    def __init__(self, uri: str) -> None:
        self._uri = uri

    def dumped(self, result: ResourceResult) -> Json:
        dumped = _dump(result.to_mcp_result(self._uri))
        for item, content in zip(dumped["contents"], result.contents, strict=True):
            with contextlib.suppress(UnicodeDecodeError):
                if isinstance(content.content, bytes):  # hooks cannot read text that is in Base64
                    item["text"] = content.content.decode()
                    del item["blob"]
        return dumped

    def supplied(self, value: Any) -> ResourceResult:
        with contextlib.suppress(LookupError, TypeError, ValueError):
            contents = [
                ResourceContent(it["text"] if "text" in it else base64.b64decode(it["blob"]), it.get("mimeType"))
                for it in value["contents"]
            ]
            return ResourceResult(contents, value.get("_meta"))
        return ResourceResult(as_text(value))

    def noted(self, result: ResourceResult, context: list[str]) -> ResourceResult:
        return result.model_copy(update={"contents": [*result.contents, *map(ResourceContent, context)]})


class PromptShape(Shape):
    kind = PromptResult

    def dumped(self, result: PromptResult) -> Json:
        return _dump(result.to_mcp_prompt_result())

    def supplied(self, value: Any) -> PromptResult:
        with contextlib.suppress(ValueError):
            given = GetPromptResult.model_validate(value)
            return PromptResult([Message(it.content, it.role) for it in given.messages], given.description, given.meta)
        return PromptResult(as_text(value))

    def noted(self, result: PromptResult, context: list[str]) -> PromptResult:
        return result.model_copy(update={"messages": [*result.messages, *map(Message, context)]})


def _dump(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _texts(texts: list[str]) -> list[TextContent]:
    return [TextContent(type="text", text=text) for text in texts]
