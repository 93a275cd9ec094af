"""A Google ADK agent, on a scripted model, is denied one call and paused on another."""

import asyncio
from collections.abc import AsyncGenerator
from pathlib import Path

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types

from hookline import Hooks
from hookline.google_adk import plugin

CONFIRMATION = "adk_request_confirmation"


def read_file(path: str) -> str:
    """Read a file."""
    return f"contents of {path}"


def reads(path: str) -> types.Part:
    return types.Part.from_function_call(name="read_file", args={"path": path})


turns = iter([reads("vendor/lib.c"), reads("prod/config"), types.Part(text="Done.")])


class Model(BaseLlm):
    async def generate_content_async(
        self, request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        for part in request.contents[-1].parts:
            if part.function_response:
                print("The model read:", part.function_response.response)
        yield LlmResponse(content=types.ModelContent(next(turns)))


async def main() -> None:
    hooks = Hooks.load(Path(__file__).with_name("hookline.yaml"))
    agent = LlmAgent(name="reader", model=Model(model="scripted"), tools=[read_file])
    runner = InMemoryRunner(app=App(name="demo", root_agent=agent, plugins=[plugin(hooks)]))
    session = await runner.session_service.create_session(app_name="demo", user_id="me")

    async def send(part: types.Part) -> list[types.FunctionCall]:
        events = runner.run_async(user_id="me", session_id=session.id, new_message=types.UserContent(part))
        return [call async for event in events for call in event.get_function_calls() if call.name == CONFIRMATION]

    (held,) = await send(types.Part(text="Read the files."))
    print("Held:", held.args["toolConfirmation"]["payload"]["reason"])
    answer = types.FunctionResponse(id=held.id, name=CONFIRMATION, response={"confirmed": True})
    await send(types.Part(function_response=answer))


asyncio.run(main())
