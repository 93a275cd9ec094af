import sys
from pathlib import Path

import scripted
from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.apps import App
from google.adk.features import FeatureName, override_feature_enabled
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import AgentTool, FunctionTool
from google.genai import types
from scripted import CHILD, REJECTION, SYSTEM, Ending

from hookline.google_adk import plugin

CONFIRMATION = "adk_request_confirmation"

# Without this, ADK passes a tool whatever the model wrote.
override_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION, True)


class Model(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, request, stream=False):
        parts = [part for content in request.contents for part in content.parts]
        texts = [str(part.function_response.response) if part.function_response else part.text or "" for part in parts]
        system = request.config.system_instruction
        turn = scripted.reply("\n".join([system, *texts]), is_child=CHILD in system)
        if not isinstance(turn, str):
            calls = [types.FunctionCall(id=id, name=name, args=args) for id, name, args in turn]
            yield LlmResponse(content=types.ModelContent([types.Part(function_call=call) for call in calls]))
            return
        if stream:
            yield LlmResponse(content=types.ModelContent(turn), partial=True)
        yield LlmResponse(content=types.ModelContent(turn))


def show_error(tool, args, tool_context, error):
    return {"error": str(error)}


def llm_agent(name, instruction, tools):
    return LlmAgent(name=name, model=Model(), instruction=instruction, tools=tools, on_tool_error_callback=show_error)


class Agent:
    def __init__(self, hooks, *, streams=False, has_mcp=False, is_anonymous=False, tools=(), **options):
        self.is_anonymous = is_anonymous
        self.config = RunConfig(streaming_mode=StreamingMode.SSE if streams else StreamingMode.NONE)
        child = AgentTool(llm_agent("delegate", CHILD, [scripted.read, scripted.write]))
        deploy = FunctionTool(scripted.deploy, require_confirmation=True)
        tools = list(tools) or [scripted.read, scripted.write, scripted.release, deploy, child]
        if has_mcp:
            from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
            from mcp import StdioServerParameters

            server = StdioServerParameters(command=sys.executable, args=[scripted.MCP_SERVER], cwd=Path.cwd())
            tools.append(McpToolset(connection_params=StdioConnectionParams(server_params=server, timeout=120)))
        plugins = [plugin(hooks, **options)] if hooks else []
        self.app = App(name="test", root_agent=llm_agent("main", SYSTEM, tools), plugins=plugins)

    async def run(self, prompt="Go.", conversation="main", prefill=None):
        return await self.send(types.UserContent(prompt), conversation)

    async def resume(self, pause, answer, conversation="main"):
        payload = {"reason": REJECTION} if answer == "reject" else answer if isinstance(answer, dict) else None
        response = {"confirmed": answer != "reject", "payload": payload}
        answers = [types.FunctionResponse(id=id, name=CONFIRMATION, response=response) for id in pause]
        return await self.send(types.UserContent([types.Part(function_response=it) for it in answers]), conversation)

    async def send(self, message, conversation):
        sessions = SqliteSessionService("sessions.db")
        if self.is_anonymous:
            conversation = (await sessions.create_session(app_name="test", user_id="u")).id
        async with Runner(app=self.app, session_service=sessions, auto_create_session=True) as runner:
            run = runner.run_async(user_id="u", session_id=conversation, new_message=message, run_config=self.config)
            events = [event async for event in run]
        if asked := [call.id for event in events for call in event.get_function_calls() if call.name == CONFIRMATION]:
            return Ending(pause=asked)
        parts = [part for event in events[-1:] if event.content for part in event.content.parts]
        return Ending("".join(part.text or "" for part in parts))
