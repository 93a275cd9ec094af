"""Each Python peer, set up with the same rules. Each gives a function that says whether a call is allowed."""

import importlib.util
import re
import sys
import types
from collections.abc import Callable
from typing import Any

import cedarpy
from agent_os.policies import PolicyDocument, PolicyEvaluator

Rules = list[tuple[str, str, str]]
Decide = Callable[[], bool]


def _clio() -> Any:
    """CLIO's hook modules, without the server that their packages import."""
    spec = importlib.util.find_spec("clio_agent")
    assert spec is not None and spec.submodule_search_locations is not None
    for name in ["", ".gact", ".gact.hooks", ".tools", ".tools.catalog"]:
        module = sys.modules[f"clio_agent{name}"] = types.ModuleType(f"clio_agent{name}")
        module.__path__ = [spec.submodule_search_locations[0] + name.replace(".", "/")]
    vars(sys.modules["clio_agent.tools.catalog"])["annotations_are_read_only"] = lambda _: False
    parts = ["config", "dispatcher", "wire"]
    return types.SimpleNamespace(**{part: importlib.import_module(f"clio_agent.gact.hooks.{part}") for part in parts})


CLIO = _clio()


def _clio_decides(entries: list[dict[str, Any]], tool: str, args: dict[str, str], **options: Any) -> Decide:
    entries = [{"id": f"h{number}", "on": ["PreToolUse"], **entry} for number, entry in enumerate(entries)]
    dispatcher = CLIO.dispatcher.HookDispatcher(CLIO.config.parse_hook_entries(entries, source="bench"), **options)
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": tool, "tool_input": args}
    return lambda: bool(dispatcher.dispatch("PreToolUse", CLIO.wire.HookEnvelope(**event)).decision != "deny")


def clio(rules: Rules, tool: str, args: dict[str, str]) -> Decide:
    """A rule's script is replaced by an answer in the same process, so that only matching is timed."""
    denier = types.SimpleNamespace(invoke=lambda *_: CLIO.wire.HookDecision(decision="deny"))
    entries = [{"match": {"tool": name, "argsPattern": regex}, "run": {"command": "x"}} for name, regex, _ in rules]
    return _clio_decides(entries, tool, args, adapters={"command": denier})


def clio_scripts(scripts: list[str]) -> Decide:
    return _clio_decides([{"run": {"command": "sh", "args": [script]}} for script in scripts], "Bash", {})


def governance_toolkit(rules: Rules, tool: str, args: dict[str, str]) -> Decide:
    """A rule has one condition, so the text is keyed by its tool."""
    conditions = [{"field": name, "operator": "matches", "value": regex} for name, regex, _ in rules]
    entries = [{"name": f"r{number}", "action": "deny", "condition": it} for number, it in enumerate(conditions)]
    evaluator = PolicyEvaluator(policies=[PolicyDocument(name="p", defaults={"action": "allow"}, rules=entries)])
    context = {"tool_name": tool, tool: args["command"]}
    return lambda: bool(evaluator.evaluate(context).allowed)


def _cedar_request(tool: str, context: object) -> dict[str, object]:
    return {
        "principal": {"type": "Agent", "id": "a"},
        "action": {"type": "Action", "id": tool},
        "resource": {"type": "Tool", "id": tool},
        "context": context,
    }


def cedar(rules: Rules, tool: str, args: dict[str, str]) -> Decide:
    forbid = 'forbid(principal, action == Action::"{}", resource) when {{ context.command like "{}" }};'
    source = "permit(principal, action, resource);" + "".join(forbid.format(name, glob) for name, _, glob in rules)
    policies, entities = cedarpy.PolicySet.from_str(source), cedarpy.Entities.from_json_str("[]")
    request = _cedar_request(tool, args)
    return lambda: bool(cedarpy.is_authorized(request, policies, entities).allowed)


def cedar_conditions(rules: list[tuple[str, str]]) -> Callable[[dict[str, Any]], Decide]:
    """Each rule is a tool and a condition, which Cedar and CEL spell alike but for `context`."""
    forbid = 'forbid(principal, action == Action::"{}", resource) when {{ {} }};'
    texts = [forbid.format(tool, re.sub(r"\b(args|user)\.", r"context.\1.", when)) for tool, when in rules]
    policies = cedarpy.PolicySet.from_str("permit(principal, action, resource);" + "".join(texts))
    entities = cedarpy.Entities.from_json_str("[]")

    def decider(call: dict[str, Any]) -> Decide:
        request = _cedar_request(call["tool"], {"args": call["args"], "user": call["user"]})
        return lambda: bool(cedarpy.is_authorized(request, policies, entities).allowed)

    return decider


def plain_loop(rules: Rules, tool: str, args: dict[str, str]) -> Decide:
    compiled = [(name, re.compile(regex).search) for name, regex, _ in rules]

    def decide() -> bool:
        text = args["command"]
        for name, search in compiled:  # noqa: SIM110 (a generator would be slower)
            if name == tool and search(text):
                return False
        return True

    return decide


PEERS = {"governance toolkit": governance_toolkit, "cedarpy": cedar, "clio-agent": clio}
