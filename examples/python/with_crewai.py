"""A crew, on a scripted model, is denied one call, and makes another again once a person has approved it."""

import json
import os
from pathlib import Path

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false", CREWAI_DISABLE_VERSION_CHECK="true")

from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import tool

from hookline import Hooks
from hookline.crewai import guarded


@tool
def read_file(path: str) -> str:
    """Read a file."""
    return f"contents of {path}"


class ScriptedModel(BaseLLM):
    def supports_function_calling(self) -> bool:
        return True

    def call(self, messages, *args, **options):
        if results := [message["content"] for message in messages if message["role"] == "tool"]:
            return "\n".join(results)
        calls = [{"name": "read_file", "arguments": json.dumps({"path": it})} for it in ("vendor/lib.c", "prod/config")]
        return [{"id": f"call_{at}", "function": call} for at, call in enumerate(calls)]


hooks = Hooks.load(Path(__file__).with_name("hookline.yaml"))
model = ScriptedModel(model="scripted")
reader = Agent(role="Reader", goal="Read files.", backstory="You read files.", tools=[read_file], llm=model)
task = Task(description="Read the files.", expected_output="Their contents.", agent=reader)
crew = Crew(agents=[reader], tasks=[task], tracing=False)

with guarded(hooks, session_id="example"):
    crew.kickoff()
(ticket,) = hooks.pending()
print("Held:", ticket.reason)

hooks.approve(ticket.ticket)
with guarded(hooks, session_id="example"):
    print("The model read:", crew.kickoff().raw)
