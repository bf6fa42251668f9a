"""What the service offers, read off `KnowledgeBase`'s methods."""

import inspect
import re
from dataclasses import dataclass
from typing import Any, get_type_hints

from kb.knowledge_base import QUESTIONS, KnowledgeBase
from kb.questions.batch import arguments_model

_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Operation:
    """An operation is a method of `KnowledgeBase` as HTTP and MCP describe it."""

    name: str
    description: str
    arguments: dict[str, Any]  # a JSON schema
    result: type

    @property
    def summary(self) -> str:
        return self.description.splitlines()[0]


def operation(name: str) -> Operation:
    """Return a method's description, arguments and result, from its signature and docstring."""
    method = getattr(KnowledgeBase, name)
    description = (inspect.getdoc(method) or "").partition("\n\nArgs:\n")[0]
    documented = argument_descriptions(name)
    schema = arguments_model(method).model_json_schema()
    for argument, about in schema["properties"].items():
        del about["title"]
        about["description"] = documented[argument]
    return Operation(name, description, schema, get_type_hints(method)["return"])


def argument_descriptions(name: str) -> dict[str, str]:
    """Return what the docstring of a `KnowledgeBase` method says about each of its arguments."""
    listed = _ARGUMENT.findall(inspect.getdoc(getattr(KnowledgeBase, name)) or "")
    return {argument: " ".join(text.split()) for argument, text in listed}


def questions() -> list[Operation]:
    """Return every question that `KnowledgeBase` offers."""
    return [operation(name) for name in QUESTIONS]
