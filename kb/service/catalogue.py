"""What the service offers, read off `KnowledgeBase`'s methods."""

import inspect
from dataclasses import dataclass
from typing import Any, get_type_hints

from kb.api.base import QUESTIONS
from kb.api.batching import arguments_model
from kb.knowledge_base import KnowledgeBase

ARGUMENTS = {
    "scenario": 'The name of an everyday activity, such as "riding a bus".',
    "context": "A text about the situation, to find the scenario by when none is named.",
    "event": 'An event in any words, such as "pay the fare", or an event\'s id.',
    "first": "One event, in any words, or its id.",
    "second": "Another event, in any words, or its id.",
    "steps": "Steps in any words, one to an item.",
    "options": "The candidates for the next step.",
    "at": "How many of the steps come before the gap. Default: every likely gap.",
    "direct": "Only the graph's immediate neighbours.",
    "min_confidence": "Leave out less certain orders, from 0 to 1. Default: 0.8.",
    "min_frequency": "Leave out events that a smaller share of the sequences has, from 0 to 1.",
    "text": "A story or description in running prose.",
    "sentences": "In place of `text`: sentences, which are answered one to one.",
    "count": "How many sequences to make.",
    "seed": "Equal seeds give equal sequences.",
    "question": 'A question in plain English, such as "What happens before I pay the fare?"',
}


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    arguments: dict[str, Any]  # a JSON schema
    result: type

    @property
    def summary(self) -> str:
        return self.description.splitlines()[0]


def operation(name: str) -> Operation:
    method = getattr(KnowledgeBase, name)
    schema = arguments_model(KnowledgeBase, name).model_json_schema()
    for argument, about in schema["properties"].items():
        del about["title"]
        if argument in ARGUMENTS:
            about["description"] = ARGUMENTS[argument]
    return Operation(name, inspect.getdoc(method) or "", schema, get_type_hints(method)["return"])


def questions() -> list[Operation]:
    return [operation(name) for name in QUESTIONS]
