"""Writes the types of rules, match fields and answers, for Python and TypeScript, from the policy's JSON Schema.

It also writes the command's copy of the schema, since a crate cannot include a file from outside its folder.
`make schema` runs it. With `--check` it only names the files that are out of date.
"""

from __future__ import annotations

import json
import keyword
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

REPO = Path(__file__).resolve().parents[1]
SCHEMA = REPO / "schema" / "hookline.schema.json"
COMMAND_COPY = "command/src/manage/schema.json"
NOTICE = "Written by scripts/generate_types.py. Do not edit."

Schema = dict[str, Any]

# The definitions that the packages use, with their names there. Any other is written out where it is used.
NAMES = {"EventKind": "EventName", "Match": "MatchFields", "Hook": "Rule"}
HOOK_OPTIONS = ("id", "description", "enabled", "mode", "timeout", "fail", "max_denials", "after", "until")
ACTIONS = ["allow", "approve", "deny", "block", "halt", "ask", "defer", "modify", "synthesize"]
TEXTS = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}

# A policy holds no answers, so its schema has none.
ANSWER = {
    "description": "What a callback returns, if it has anything to say.",
    "properties": {
        "action": {"enum": ACTIONS, "description": "`approve` lets the host skip its own prompt; `block` is `deny`."},
        "reason": {"type": ["string", "absent"]},
        "args": {"type": ["object", "absent"], "description": "Replaces all of the arguments."},
        "result": {"description": "Stands in for the tool or, after a tool or a model, replaces what the agent sees."},
        "context": {"anyOf": [TEXTS, {"type": "absent"}], "description": "Text for the model."},
    },
}

# The schema lets a field under `args` hold anything.
ARG_TESTS = {
    "description": "Tests of one argument, which must all hold. A list means any of.",
    "properties": {
        "equals": {},
        "in": {"type": "array"},
        "contains": TEXTS,
        "glob": TEXTS,
        "regex": TEXTS,
        "is_secret": {"type": "boolean"},
        "not_from": TEXTS,
    },
}
ARG = {"anyOf": [{"$ref": "ArgTests"}, {"type": ["string", "number", "boolean", "array", "none"]}]}


def definitions() -> dict[str, Schema]:
    found: dict[str, Schema] = json.loads(SCHEMA.read_text("utf-8"))["$defs"]
    match, hook = found["Match"]["properties"], found["Hook"]["properties"]
    match["args"]["additionalProperties"] = ARG
    options = {name: hook[name] for name in HOOK_OPTIONS}
    options["id"] = {"type": "string", "description": "Its name in verdicts and logs. By default, the function's."}
    callback = {"description": "When a callback runs, and how.", "properties": {**match, **options}}
    return {**found, "ArgTests": ARG_TESTS, "CallbackOptions": callback, "Answer": ANSWER}


class Language:
    """Spells a schema as a type. `null` is left out, since in a policy it only stands for a missing field."""

    path: str
    names: ClassVar[dict[str, str]] = NAMES
    # By JSON type, and: `none` for null as a value, `absent` for a field that may be set to nothing, `regex`, `any`.
    words: ClassVar[dict[str, str]]

    def __init__(self) -> None:
        self.definitions = definitions()
        self.declared: dict[str, str] = {}

    def text(self) -> str:
        for name in ("Hook", "CallbackOptions", "Limits", "Answer"):
            self.declare(name, self.definitions[name])
        return self.module(list(self.declared.values()))

    def declare(self, key: str, schema: Schema) -> str:
        """Declares a type once, after the types that it uses, and gives its name."""
        name = self.names.get(key, key)
        if name not in self.declared:
            write = self.record if "properties" in schema else self.alias
            self.declared[name] = write(name, schema)
        return name

    def union(self, schema: Schema, field: str) -> str:
        return " | ".join(dict.fromkeys(self.members(schema, field)))

    def members(self, schema: Schema, field: str) -> Iterator[str]:
        if "$ref" in schema:
            key = schema["$ref"].rpartition("/")[2]
            target = self.definitions[key]
            is_named = key in NAMES or "properties" in target
            yield from [self.declare(key, target)] if is_named else self.members(target, field)
        elif "properties" in schema:
            yield self.declare(f"{field.title()}Fields", schema)
        elif "enum" in schema or "const" in schema:
            yield self.literals([json.dumps(value) for value in schema.get("enum") or [schema["const"]]])
        elif choices := schema.get("anyOf") or schema.get("oneOf"):
            for choice in choices:
                yield from self.members(choice, field)
        else:
            kinds = schema.get("type", "any")
            for kind in [kinds] if isinstance(kinds, str) else kinds:
                yield from self.of_kind(kind, schema, field)

    def of_kind(self, kind: str, schema: Schema, field: str) -> Iterator[str]:
        values = schema.get("additionalProperties")
        if kind == "array":
            yield self.words["array"].format(self.union(schema.get("items", {}), field))
        elif kind == "object" and isinstance(values, dict):
            yield self.words["map"].format(self.union(values, ""))
        elif kind != "null":
            yield self.words[kind]
        if kind == "string" and field in ("pattern", "regex"):
            yield self.words["regex"]

    def literals(self, values: list[str]) -> str:
        raise NotImplementedError

    def alias(self, name: str, schema: Schema) -> str:
        raise NotImplementedError

    def record(self, name: str, schema: Schema) -> str:
        raise NotImplementedError

    def module(self, declarations: list[str]) -> str:
        raise NotImplementedError


class Python(Language):
    path = "bindings-python/python/hookline/_schema.py"
    names: ClassVar = {**NAMES, "Answer": "AnswerFields"}
    words: ClassVar = {
        **{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "regex": "Pattern[str]"},
        **{"none": "None", "absent": "None", "any": "object"},
        **{"array": "Sequence[{}]", "map": "Mapping[str, {}]", "object": "Mapping[str, object]"},
    }

    def literals(self, values: list[str]) -> str:
        return f"Literal[{', '.join(values)}]"

    def alias(self, name: str, schema: Schema) -> str:
        values = "".join(f'    "{choice["const"]}",\n' for choice in schema["oneOf"])
        return f'{name} = Literal[\n{values}]\n"""{schema["description"]}"""\n'

    def record(self, name: str, schema: Schema) -> str:
        """Required fields and keywords go in base classes: Python 3.10 has no `Required`, and `in: int` is no code."""
        required: list[str] = []
        keywords: list[str] = []
        body = [f'"""{schema["description"]}"""'] if "description" in schema else []
        for field, value in schema["properties"].items():
            spelled = self.union(value, field)
            if field in schema.get("required", ()):
                required.append(f'"{field}": {spelled}')
            elif keyword.iskeyword(field):
                keywords.append(f'"{field}": {spelled}')
            else:
                body += [f"{field}: {spelled}", *([f'"""{value["description"]} """'] if "description" in value else [])]
        parts = {f"_{name}Required": (required, True), f"_{name}Keywords": (keywords, False)}
        bases = {
            base: f'{base} = TypedDict("{base}", {{{", ".join(fields)}}}, total={total})\n'
            for base, (fields, total) in parts.items()
            if fields
        }
        lines = "".join(f"    {line}\n" for line in body or ["pass"]).replace('. """', '."""')
        return f"{''.join(bases.values())}class {name}({', '.join(bases) or 'TypedDict'}, total=False):\n{lines}"

    def module(self, declarations: list[str]) -> str:
        imports = "from collections.abc import Mapping, Sequence\nfrom re import Pattern\n"
        head = f'"""{NOTICE}"""\n\n# ruff: noqa: E501, UP013\n{imports}from typing import Literal, TypedDict\n'
        return "\n".join([head, "# fmt: off", *declarations])


class TypeScript(Language):
    path = "bindings-node/ts/schema.ts"
    words: ClassVar = {
        **{"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "regex": "RegExp"},
        **{"none": "null", "absent": "undefined", "any": "unknown"},
        **{"array": "ReadonlyArray<{}>", "map": "Record<string, {}>", "object": "Args"},
    }

    def literals(self, values: list[str]) -> str:
        return " | ".join(values)

    def comment(self, schema: Schema, indent: str = "") -> str:
        text = schema.get("description", "").replace("*/", "*\\/")
        return text and f"{indent}/** {text} */\n"

    def alias(self, name: str, schema: Schema) -> str:
        values = "".join(f"\n  | {member}" for member in self.members(schema, ""))
        return f"{self.comment(schema)}export type {name} ={values};\n"

    def record(self, name: str, schema: Schema) -> str:
        lines = ""
        for field, value in schema["properties"].items():
            # A rule is spelled as in a file, and a callback's options as JavaScript spells names.
            key = re.sub("_(.)", lambda found: found[1].upper(), field) if name == "CallbackOptions" else field
            mark = "" if field in schema.get("required", ()) else "?"
            lines += f"{self.comment(value, '  ')}  {key}{mark}: {self.union(value, field)};\n"
        return f"{self.comment(schema)}export interface {name} {{\n{lines}}}\n"

    def module(self, declarations: list[str]) -> str:
        head = f"// {NOTICE}\n// biome-ignore-all format: the script lays it out\n"
        return "\n".join([head, 'import type { Args } from "./types.js";\n', *declarations])


def main() -> int:
    texts = {language.path: language.text() for language in (Python(), TypeScript())}
    texts[COMMAND_COPY] = json.dumps(json.loads(SCHEMA.read_text("utf-8")), separators=(",", ":")) + "\n"
    if sys.argv[1:] == ["--check"]:
        stale = [path for path, text in texts.items() if (REPO / path).read_text("utf-8") != text]
        for path in stale:
            print(f"{path} is out of date: run `make schema`")
        return 1 if stale else 0
    for path, text in texts.items():
        (REPO / path).write_text(text, "utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
