"""Checks JSON against the part of JSON Schema that the schemas in docs/ use.

A keyword that it does not know raises ValueError, so that no rule is skipped unseen."""

from __future__ import annotations

import operator
import re
from typing import Any, Callable, Iterator

TYPES: dict[str, Callable[[Any], bool]] = {
    "null": lambda value: value is None,
    "boolean": lambda value: type(value) is bool,
    "integer": lambda value: type(value) is int or (type(value) is float and value.is_integer()),
    "number": lambda value: type(value) in (int, float),
    "string": lambda value: type(value) is str,
    "array": lambda value: type(value) is list,
    "object": lambda value: type(value) is dict,
}

# Keyword: the type that it applies to, and whether a value meets the keyword's argument.
LIMITS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "minimum": ("number", operator.ge),
    "maximum": ("number", operator.le),
    "exclusiveMinimum": ("number", operator.gt),
    "exclusiveMaximum": ("number", operator.lt),
    "minLength": ("string", lambda value, limit: len(value) >= limit),
    "maxLength": ("string", lambda value, limit: len(value) <= limit),
    "pattern": ("string", lambda value, pattern: re.search(pattern, value)),
    "minItems": ("array", lambda value, limit: len(value) >= limit),
    "maxItems": ("array", lambda value, limit: len(value) <= limit),
    "minProperties": ("object", lambda value, limit: len(value) >= limit),
}
ANNOTATIONS = {"$schema", "$id", "$comment", "title", "description", "default", "examples"}
SCHEMA_MAPS = {"$defs", "properties"}
SCHEMA_LISTS = {"allOf", "anyOf", "oneOf"}
SCHEMAS = {"items", "additionalProperties"}
KNOWN = {"$ref", "type", "enum", "const", "required"}.union(
    LIMITS, ANNOTATIONS, SCHEMA_MAPS, SCHEMA_LISTS, SCHEMAS
)


def validate(instance: Any, schema: Any) -> list[str]:
    """Returns a sentence for each fault; none if the instance conforms."""
    _check_keywords(schema)
    return list(_faults(instance, schema, schema, "$"))


def _check_keywords(schema: Any) -> None:
    if isinstance(schema, bool):
        return
    for keyword, argument in schema.items():
        if keyword not in KNOWN:
            raise ValueError(f"unknown schema keyword {keyword!r}")
        if keyword in SCHEMAS:
            _check_keywords(argument)
        elif keyword in SCHEMA_MAPS | SCHEMA_LISTS:
            for child in argument.values() if keyword in SCHEMA_MAPS else argument:
                _check_keywords(child)


def _resolve(reference: str, root: Any) -> Any:
    document, *steps = reference.split("/")
    if document != "#":
        raise ValueError(f"{reference!r} points outside the schema")
    for step in steps:
        root = root[step]
    return root


def _same(a: Any, b: Any) -> bool:
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def _holds(value: Any, keyword: str, argument: Any, root: Any) -> bool:
    """Whether a value meets a keyword that gives a plain yes or no; others hold here."""
    if keyword in LIMITS:
        kind, meets = LIMITS[keyword]
        return not TYPES[kind](value) or bool(meets(value, argument))
    if keyword == "type":
        kinds = [argument] if isinstance(argument, str) else argument
        return any(TYPES[kind](value) for kind in kinds)
    if keyword in ("enum", "const"):
        return any(_same(value, one) for one in (argument if keyword == "enum" else [argument]))
    if keyword in ("anyOf", "oneOf"):
        matches = sum(not any(_faults(value, option, root, "$")) for option in argument)
        return matches == 1 or (matches > 1 and keyword == "anyOf")
    return True


def _faults(value: Any, schema: Any, root: Any, place: str) -> Iterator[str]:
    if isinstance(schema, bool):
        if not schema:
            yield f"{place} is not allowed"
        return
    for keyword, argument in schema.items():
        if not _holds(value, keyword, argument, root):
            yield f"{place}: {value!r:.80} fails {keyword} {argument!r:.200}"
    if "$ref" in schema:
        yield from _faults(value, _resolve(schema["$ref"], root), root, place)
    for part in schema.get("allOf", []):
        yield from _faults(value, part, root, place)
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _faults(item, schema.get("items", True), root, f"{place}[{index}]")
    if isinstance(value, dict):
        yield from (f"{place} lacks {n!r}" for n in schema.get("required", []) if n not in value)
        for name, item in value.items():
            rule = schema.get("properties", {}).get(name, schema.get("additionalProperties", True))
            yield from _faults(item, rule, root, f"{place}.{name}")
