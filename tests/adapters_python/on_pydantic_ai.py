import json
import sys
from pathlib import Path

import pydantic_ai
import scripted
from pydantic_ai import DeferredToolRequests, DeferredToolResults, ModelRetry, Tool, ToolApproved, ToolDenied
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from scripted import CHILD, REJECTION, SYSTEM, Ending

from hookline.pydantic_ai import capability


def next_turn(messages, info):
    texts = [str(part.content) for message in messages for part in message.parts if hasattr(part, "content")]
    return scripted.reply("\n".join([*filter(None, [info.instructions]), *texts]), is_child=texts[0] == CHILD)


async def respond(messages, info):
    if isinstance(turn := next_turn(messages, info), str):
        return ModelResponse([TextPart(turn)])
    return ModelResponse([ToolCallPart(name, args, id) for id, name, args in turn])


async def stream(messages, info):
    if isinstance(turn := next_turn(messages, info), str):
        yield turn
    else:
        yield {at: DeltaToolCall(name, json.dumps(args), tool_call_id=id) for at, (id, name, args) in enumerate(turn)}


def model():
    return FunctionModel(respond, stream_function=stream)


def read(path: str) -> str:
    try:
        return scripted.read(path)
    except FileNotFoundError as error:
        raise ModelRetry(str(error)) from None


async def delegate() -> str:
    return (await pydantic_ai.Agent(model(), tools=[read, scripted.write], name="helper").run(CHILD)).output


async def drain(ctx, events):
    async for _ in events:
        pass


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, **options):
        self.streams, self.is_anonymous, toolsets = streams, is_anonymous, []
        if has_mcp:
            from fastmcp.client.transports import StdioTransport
            from pydantic_ai.mcp import MCPToolset

            transport = StdioTransport(sys.executable, [scripted.MCP_SERVER], cwd=str(Path.cwd()), keep_alive=False)
            toolsets = [MCPToolset(transport)]
        self.agent = pydantic_ai.Agent(
            model(),
            output_type=[str, DeferredToolRequests],
            instructions=SYSTEM,
            tools=[read, scripted.write, scripted.release, delegate, Tool(scripted.deploy, requires_approval=True)],
            toolsets=toolsets,
            capabilities=[capability(hooks, **options)] if hooks else [],
        )

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        history = ModelMessagesTypeAdapter.validate_json(
            "".join(scripted.notes(f"history {conversation}")[-1:]) or "[]"
        )
        if prefill:
            prompt, history = (
                None,
                [*history, ModelRequest([UserPromptPart(prompt)]), ModelResponse([TextPart(prefill)])],
            )
        return await self.converse(prompt, history, conversation)

    async def resume(self, pause, answer, conversation="main"):
        own = ToolApproved(override_args=answer["args"]) if isinstance(answer, dict) else True
        answers = dict.fromkeys(pause["calls"], ToolDenied(REJECTION) if answer == "reject" else own)
        history = ModelMessagesTypeAdapter.validate_json(pause["history"])
        results = DeferredToolResults(approvals=answers)
        return await self.converse(None, history, conversation, deferred_tool_results=results)

    async def converse(self, prompt, history, conversation, **options):
        result = await self.agent.run(
            prompt,
            message_history=history,
            conversation_id=None if self.is_anonymous else conversation,
            event_stream_handler=drain if self.streams else None,
            **options,
        )
        history = result.all_messages_json().decode()
        scripted.note(f"history {conversation}", history)
        if isinstance(result.output, str):
            return Ending(result.output)
        return Ending(pause={"calls": [call.tool_call_id for call in result.output.approvals], "history": history})
