"""A call's arguments as they will run: after the tool's coercion, and with its defaults."""

from __future__ import annotations

import contextlib
import decimal
import functools
import json
import operator
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from .._values import plain

Json = dict[str, Any]

_SCALARS = {"boolean": bool, "integer": int, "number": float}
#: A test for `Mapping` alone would run Python code, also for a dict.
_MAPPINGS = (dict, Mapping)


@dataclass(slots=True)
class Schema:
    """What is known of a tool's parameters: the `validate` that it will apply, or else its JSON schema."""

    validate: Callable[[Json], object] | None = None
    json_schema: Mapping[str, Any] | None = None

    def seen(self, given: object) -> tuple[object, list[str]]:
        """Arguments that do not validate will not run, and are shown as they are."""
        if not isinstance(given, dict) or self.validate is None:
            return _conformed(given, self.json_schema, self.json_schema, has_defaults=True), []
        try:
            seen = _fields(self.validate(given), given)
            if seen == given:
                return seen, []
            again = _fields(self.validate(given), given)
        except Exception:
            return given, []
        unknown: list[str] = []
        return _steady(seen, again, given, "", unknown), unknown

    def to_run(self, given: object, seen: object, final: object) -> object:
        args = merged(given, seen, final)
        # Nothing says that such a tool coerces. Were it given "false" where hooks saw false, it might take it as true.
        return args if self.validate else _conformed(args, self.json_schema, self.json_schema, has_defaults=False)


def parse(arguments: object) -> object:
    """Arguments that a model gave as JSON text. Text that is no JSON is still checked, as it is."""
    if not isinstance(arguments, str):
        return arguments
    try:
        return json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return arguments


def merged(given: object, seen: object, final: object) -> object:
    """A value that no hook changed stays as the model wrote it, or a validator would transform it twice."""
    if _is_same(seen, final):
        return given
    if not (isinstance(given, dict) and isinstance(seen, dict) and isinstance(final, dict)):
        return final
    kept = [name for name in final if name in given or name not in seen or not _is_same(seen[name], final[name])]
    return {
        name: merged(given[name], seen[name], final[name]) if name in given and name in seen else final[name]
        for name in kept
    }


def _steady(seen: Any, again: Any, given: Any, path: str, unknown: list[str]) -> object:
    """Leaves out each default that differs every time, such as a new id. It would never match the call's approval."""
    if all(isinstance(it, list) for it in (seen, again, given)) and len(seen) == len(again) == len(given):
        return [_steady(*items, path, unknown) for items in zip(seen, again, given, strict=True)]
    if not all(isinstance(it, dict) for it in (seen, again, given)):
        return seen
    changing = [name for name in seen if name not in given and seen[name] != again.get(name)]
    unknown += [path + name for name in changing]
    kept = [name for name in seen if name not in changing]
    return {name: _steady(seen[name], again.get(name), given.get(name), f"{path}{name}.", unknown) for name in kept}


def _is_same(one: object, other: object) -> bool:
    return one is other or (type(one) is type(other) and repr(one) == repr(other))


def _fields(parsed: Any, given: Json) -> Json:
    fields = {}
    for name, value in _named(parsed, given).items():
        try:
            fields[name] = _as_json(value, is_given=name in given)
        except Exception:
            if name in given:
                fields[name] = given[name]
    return fields


def _named(value: Any, given: Json) -> Json:
    """A pydantic model's fields go by their aliases, as the tool's schema shows them."""
    if type(value) is dict:
        return value
    declared = getattr(type(value), "model_fields", {})
    aliases = {name: field.alias for name, field in declared.items() if field.alias and name not in given}
    # `dict` would look for a method `keys` on a model, which is slow, and might find a field.
    return {aliases.get(name, name): field for name, field in (value if declared else dict(value).items())}


def _as_json(value: Any, *, is_given: bool) -> object:
    if value is None or type(value) in (str, bool, int, float):
        return value
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, (str, bytes)):
        return value.decode(errors="replace") if isinstance(value, bytes) else str.__str__(value)
    if is_given and hasattr(value, "get_secret_value"):
        return _as_json(value.get_secret_value(), is_given=True)
    if isinstance(value, dict) or hasattr(type(value), "__fields_set__"):
        return {str(name): _as_json(field, is_given=is_given) for name, field in _named(value, {}).items()}
    if isinstance(value, (list, tuple, Set)):
        items = [_as_json(item, is_given=is_given) for item in value]
        return sorted(items, key=repr) if isinstance(value, Set) else items
    return _as_json(plain(value), is_given=is_given)


def _conformed(value: object, schema: Any, root: Any, *, has_defaults: bool) -> object:
    """`value` with the types, and if asked the defaults, that a JSON schema gives its parts."""
    schema = _resolved(schema, root)
    if not schema or (schema.get("type") == "string" and isinstance(value, str)):
        return value
    if isinstance(value, list):
        return [_conformed(item, schema.get("items"), root, has_defaults=has_defaults) for item in value]
    if isinstance(value, dict):
        parts = schema.get("properties") or {}
        fields = {name: _conformed(it, parts.get(name), root, has_defaults=has_defaults) for name, it in value.items()}
        if not has_defaults:
            # An adapter need not rebuild a request whose arguments are the same object.
            return value if all(map(operator.is_, fields.values(), value.values())) else fields
        for name, part in parts.items():
            if isinstance(part, dict) and "default" in part:
                fields.setdefault(name, part["default"])
        return fields
    kinds = [kind for kind in _listed(schema.get("type")) if kind != "null"]
    if len(kinds) == 1 and kinds[0] in _SCALARS and (isinstance(value, str) or kinds[0] == "boolean"):
        with contextlib.suppress(ValueError):
            return _validator(_SCALARS[kinds[0]])(value)
    return value


def _resolved(schema: Any, root: Any) -> Mapping[str, Any]:
    """The schema behind an optional value and a local reference."""
    if not isinstance(schema, _MAPPINGS):
        return {}
    if "anyOf" in schema:
        choices = [it for it in schema["anyOf"] if it != {"type": "null"}]
        schema = choices[0] if len(choices) == 1 and isinstance(choices[0], _MAPPINGS) else schema
    if "$ref" in schema and str(schema["$ref"]).startswith("#/"):
        path = schema["$ref"].split("/")[1:]
        schema = functools.reduce(lambda part, name: part.get(name) if isinstance(part, Mapping) else None, path, root)
    return schema if isinstance(schema, _MAPPINGS) else {}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


@functools.cache
def _validator(kind: type) -> Callable[[object], object]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python
