"""Hooks see the arguments that a function will get, in each framework that builds a tool from one."""

import datetime
import decimal
import enum
import uuid
from typing import Annotated

import agents
import on_langchain
import on_openai_agents
import on_pydantic_ai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.tools import StructuredTool
from pydantic import AfterValidator, BaseModel, Field, SecretStr, field_validator
from scripted import KEY, script

from hookline import Hooks, session
from hookline.langchain import middleware
from hookline.openai_agents import run_sync
from hookline.pydantic_ai import capability


def langchain(hooks, tool):
    create_agent(on_langchain.Model(), [tool], middleware=[middleware(hooks)]).invoke({"messages": ["Go."]})


def openai_agents(hooks, tool):
    tools = [agents.function_tool(tool, strict_mode=False)]
    run_sync(hooks, agents.Agent("main", model=on_openai_agents.model(), tools=tools), "Go.")


def pydantic(hooks, tool):
    pydantic_ai.Agent(on_pydantic_ai.model(), tools=[tool], capabilities=[capability(hooks)]).run_sync("Go.")


each = pytest.mark.parametrize("run", [langchain, openai_agents, pydantic])


class Speed(enum.Enum):
    FAST = "fast"


class Target(BaseModel):
    live: bool = True
    zones: list[str] = Field(default_factory=lambda: ["eu"])


class Order(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    live: bool = False


def seen_by(hooks):
    seen = []
    hooks.pre_tool_use(lambda call: seen.append(call.args))
    return seen


@each
def test_nested_and_typed_values(run):
    def ship(target: Target, amount: decimal.Decimal, day: datetime.date, token: SecretStr, speed: Speed = Speed.FAST):
        """Ship."""

    seen = seen_by(hooks := Hooks())
    script([("ship", {"target": {"live": "off"}, "amount": "150", "day": "2030-01-02", "token": KEY})])
    run(hooks, ship)
    target = {"live": False, "zones": ["eu"]}
    assert seen == [{"target": target, "amount": 150, "day": "2030-01-02", "token": KEY, "speed": "fast"}]


@each
def test_a_field_named_keys_does_not_keep_the_others_from_being_coerced(run):
    class Batch(BaseModel):
        keys: list[str]
        live: bool = True

    def drop(keys: list[str], batch: Batch, force: bool = False):
        """Drop."""

    seen = seen_by(hooks := Hooks())
    script([("drop", {"keys": ["a"], "batch": {"keys": ["b"]}, "force": "yes"})])
    run(hooks, drop)
    assert seen == [{"keys": ["a"], "batch": {"keys": ["b"], "live": True}, "force": True}]


@each
def test_a_rewrite_does_not_apply_a_validator_twice(run):
    def pay(to: str, cents: Annotated[int, AfterValidator(lambda dollars: dollars * 100)]):
        """Pay."""
        ran.append((to, cents))

    ran, hooks = [], Hooks([{"match": {"args": {"cents": 500}}, "modify": {"to": "safe"}}])
    script([("pay", {"to": "a", "cents": 5})])
    run(hooks, pay)
    assert ran == [("safe", 500)]


@each
def test_a_default_that_differs_each_time_does_not_spoil_an_approval(run):
    def place(order: Order, note: str):
        """Place an order."""
        ran.append(order.live)

    ran, hooks = [], Hooks([{"match": {"args": {"note": "big"}}, "ask": "Sure?"}])
    seen = seen_by(hooks)
    for _ in range(2):
        script([("place", {"order": {"live": "yes"}, "note": "big"})])
        run(hooks, place)
    assert seen[0] == seen[1] == {"order": {"live": True}, "note": "big"}


def test_a_langchain_schemas_validators_apply_beside_an_injected_field():
    class Args(BaseModel, arbitrary_types_allowed=True):
        env: str
        runtime: ToolRuntime
        _lower = field_validator("env")(lambda value: value.lower())

    seen = seen_by(hooks := Hooks())
    script([("ship", {"env": "PROD"})])
    langchain(
        hooks,
        StructuredTool.from_function(lambda env, runtime: env, name="ship", description="Ship.", args_schema=Args),
    )
    assert seen == [{"env": "prod"}]


def test_a_tool_that_has_only_a_json_schema_gets_the_values_that_hooks_saw():
    options = {"type": "object", "properties": {"force": {"anyOf": [{"type": "boolean"}, {"type": "null"}]}}}
    fields = {"options": {"$ref": "#/$defs/options"}, "env": {"type": "string", "default": "prod"}}
    schema = {"type": "object", "properties": fields, "$defs": {"options": options}}
    ran, seen = [], seen_by(hooks := Hooks())
    script([("ship", {"options": {"force": "false"}})])
    langchain(
        hooks,
        StructuredTool(name="ship", description="Ship.", args_schema=schema, func=lambda **args: ran.append(args)),
    )
    assert (seen, ran) == ([{"options": {"force": False}, "env": "prod"}], [{"options": {"force": False}}])


def test_a_pydantic_ai_tool_whose_only_parameter_is_a_model_shows_that_models_fields():
    def ship(target: Target):
        pass

    seen = seen_by(hooks := Hooks())
    script([("ship", {"live": "no"})])
    pydantic(hooks, ship)
    assert seen == [{"live": False, "zones": ["eu"]}]


@each
def test_a_guarded_function_within_a_tool_has_the_runs_session_and_user(run):
    hooks, calls = Hooks(), []
    hooks.pre_tool_use(lambda call: calls.append((call.session_id, call.user)))

    def outer(path: str):
        """Call a guarded function."""
        return hooks.guard(lambda: "inner", name="inner")()

    script([("outer", {"path": "a"})])
    with session(user={"id": "u1"}):
        run(hooks, outer)
    assert calls == [(calls[0][0] or "no session", {"id": "u1"})] * 2
