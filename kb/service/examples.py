"""Examples for the API's description. They come from the store, so that each runs as it stands."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from kb.errors import KBError
from kb.knowledge_base import KnowledgeBase

Schema = dict[str, Any]

_ENOUGH_EVENTS = 6
_WANTED_THOUGH_OPTIONAL = "scenario", "text"
_IN_AN_EMPTY_STORE = "riding a bus", ["wait for the bus", "get on", "pay the fare", "get off"]


def example_values(kb: KnowledgeBase | None) -> dict[str, Any]:
    """Return a value for each usual argument, by its name. Without a graph they are made up.

    Where a name means something else in one route, "by route" has that route's own values.
    """
    scenario, labels = _IN_AN_EMPTY_STORE
    other, suggestions = "paying by card", ["0123abcd"]
    with suppress(KBError):  # the description must load even while the store can't
        if kb and (induced := [each for each in kb.scenarios().scenarios if each.events]):
            best = max(induced, key=lambda s: (min(s.events, _ENOUGH_EVENTS), s.sequences))
            events = kb.typical(best.name).events
            events = events if len(events) > 1 else list(kb.show(best.name).events)
            scenario, labels = best.name, [event.label for event in events]
            other = next((each.name for each in induced if each is not best), other)
            suggestions = [each.id for each in kb.review(scenario, 2).suggestions] or suggestions
    first, middle, last = labels[0], labels[len(labels) // 2], labels[-1]
    return {
        "scenario": scenario,
        "event": middle,
        "first": first,
        "second": last,
        "to": last,
        "label": f"{middle[:100]} (relabelled)",
        "steps": labels[:-1][:2] or labels,
        "options": [middle, last],
        "text": " ".join(f"I {label.rstrip('.')}." for label in labels[:4]),
        "question": f"What happens before I {middle[:200].rstrip('.')}?",
        "id": suggestions[0],
        "by route": {"link_event": {"to": other}, "dismiss": {"id": suggestions[-1]}},
    }


def with_examples(description: Schema, usual: dict[str, Any]) -> Schema:
    """Return an OpenAPI description in which each argument that a route needs has an example."""
    description = deepcopy(description)
    shared = description["components"]["schemas"]
    for route in (route for path in description["paths"].values() for route in path.values()):
        values = usual | usual["by route"].get(route["operationId"], {})
        parameters = {each["name"]: each for each in route.get("parameters", [])}
        query = {
            "properties": {name: each["schema"] for name, each in parameters.items()},
            "required": [name for name, each in parameters.items() if _is_needed(each)],
        }
        content = route.get("requestBody", {}).get("content", {})
        # Beside a file, an optional scenario would override the file's own.
        for name, value in _fields(query, values, shared, only_required=bool(content)):
            parameters[name]["example"] = value
        if body := content.get("application/json"):
            body.setdefault("example", _example("", body["schema"], values, shared))
    return description


def _is_needed(parameter: Schema) -> bool:
    """A list is never required in a query, where leaving it out spells an empty one."""
    return bool(parameter["required"] or parameter.get("x-needed"))


def _fields(
    schema: Schema, values: dict[str, Any], shared: Schema, only_required: bool = False
) -> Iterator[tuple[str, Any]]:
    for name, field in schema.get("properties", {}).items():
        is_wanted = name in _WANTED_THOUGH_OPTIONAL or "examples" in field
        if name in schema.get("required", ()) or (is_wanted and not only_required):
            yield name, _example(name, field, values, shared)


def _example(name: str, schema: Schema, values: dict[str, Any], shared: Schema) -> Any:
    """Return the schema's own example, or the value for its name, or else one of its type."""
    match schema:
        case {"$ref": reference}:
            return _example(name, shared[reference.rpartition("/")[2]], values, shared)
        case {"examples": [value, *_]} | {"const": value}:
            return value
        case _ if name in values:
            return values[name]
        case {"enum": [value, *_]}:
            return value
        case {"anyOf": [option, *_]}:
            return _example(name, option, values, shared)
        case {"type": "object"}:
            return dict(_fields(schema, values, shared))
        case {"type": "array"}:
            return [_example("", schema["items"], values, shared)]
        case {"type": "string"}:
            return values["event"]
    return schema.get("minimum", 1)
