"""Write the manual's pages on commands, methods and results from the code.

Run: python -m scripts.reference
"""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent
from typing import Any, get_args, get_type_hints

import typer

from kb import KBError, KnowledgeBase
from kb.cli import load_commands
from kb.knowledge_base import QUESTIONS
from kb.loaders import ReadOptions
from kb.service.catalogue import argument_descriptions

DOCS = Path(__file__).parent.parent / "docs"
_NOTICE = "<!-- `make docs` writes this page from the code. -->"
_SHARED_FROM = 8  # an option or argument that so many have is described once
_FIELD = re.compile(r"^    ([a-z]\w*): (.+?)(?: = .*?)?(?:  # (.*))?$", re.MULTILINE)

_COMMANDS = """# Commands

Results go to standard output, and notes and errors to standard error. With `--json` a command
prints its [result](results.md), or `{"error": "…"}`. The exit code is 0 for an answer, 1 for a
failure or no match, 2 for wrong usage, and 130 after Ctrl-C. Many commands share these options:"""

_METHODS = """# Python

```python
from kb import KnowledgeBase

with KnowledgeBase("mine.kb") as kb:
    kb.ingest("examples")
    kb.add("feeding the cat", [["open a tin", "fill the bowl", "call the cat"]])
    kb.induce()
    for event in kb.before("pay the fare", scenario="riding a bus").events:
        print(event.label, event.confidence)
```

`KnowledgeBase` takes a file or a Neo4j address, and otherwise uses `KB_DB` or `scripts.kb`. Nothing
is opened before the first call. Threads may share an instance, and it sees what other processes
store. Many methods share these arguments, where `scenario` is required or else optional:"""

_RESULTS = """# Results

[Methods](python.md) return these frozen dataclasses, and the JSON of every interface has the same
fields. A type also has the fields of any that it extends. [Questions](questions.md) says how to
read the answers."""


def commands(group: Any = None, prefix: str = "kb") -> Iterator[tuple[str, Any, str]]:
    """Yield each command's full name, the command, and the panel of `kb --help` that lists it."""
    group = group or typer.main.get_command(load_commands())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            for full_name, each, _ in commands(command, f"{prefix} {name}"):
                yield full_name, each, command.rich_help_panel
        else:
            yield f"{prefix} {name}", command, command.rich_help_panel


def _shared(items: Iterable[str]) -> list[str]:
    return [item for item, uses in Counter(items).items() if uses >= _SHARED_FROM]


def _placeholder(parameter: Any) -> str:
    return (parameter.metavar or parameter.name.upper()).strip("[].")


def _parameter_item(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"- `{_placeholder(parameter)}`: {parameter.help}"
    if parameter.is_flag:
        return f"- `{', '.join(parameter.opts)}`: {parameter.help}"
    default = "" if parameter.default is None else f" Default: {parameter.default}."
    variable = f" Variable: `{parameter.envvar}`." if parameter.envvar else ""
    spelling = f"{', '.join(parameter.opts)} {parameter.metavar or 'VALUE'}"
    return f"- `{spelling}`: {parameter.help.strip()}{default}{variable}"


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "option":
        return f"[{parameter.opts[0]}]"
    name = _placeholder(parameter) + ("…" if parameter.nargs == -1 else "")
    return name if parameter.required else f"[{name}]"


def _visible(command: Any) -> dict[str, Any]:
    return {_parameter_item(each): each for each in command.params if not each.hidden}


def commands_page() -> Iterator[str]:
    """Yield the paragraphs on the commands, grouped as in `kb --help`."""
    every = list(commands())
    shared = _shared(
        item for _, command, _ in every for item in _visible(command) if item.startswith("- `-")
    )
    yield from (_COMMANDS, "\n".join(shared))
    for panel in dict.fromkeys(panel for *_, panel in every):
        yield f"## {panel}"
        for name, command in ((name, each) for name, each, own in every if own == panel):
            parameters = _visible(command)
            usage = [
                _usage(each)
                for item, each in parameters.items()
                if each.param_type_name == "argument" or item in shared
            ]
            if any(item.startswith("- `-") and item not in shared for item in parameters):
                usage.append("[OPTIONS]")
            about, example = command.help.split("\n\nExample: ")
            yield f"### {name}\n\n`{' '.join([name, *usage])}`\n\n{about}"
            yield "\n".join(item for item in parameters if item not in shared)
            yield f"```sh\n{example}\n```"


def _methods() -> dict[str, Any]:
    return {name: each for name, each in vars(KnowledgeBase).items() if not name.startswith("_")}


def _argument_items(method: str) -> list[str]:
    return [f"- `{name}`: {about}" for name, about in argument_descriptions(method).items()]


def _signature(method: Any) -> str:
    (definition,) = ast.parse(dedent(inspect.getsource(method))).body
    for argument in ast.walk(definition.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments = ast.unparse(definition.args).removeprefix("self").removeprefix(", ")
    result = re.sub(r"\w+\.", "", ast.unparse(definition.returns))
    linked = re.sub(r"\w+", _link_to_result, result)
    return f"`{method.__name__}({arguments})` → {linked}"


def _link_to_result(name: re.Match[str]) -> str:
    is_result = name[0] in {each.__name__ for each in result_types()}
    return f"[{name[0]}](results.md#{name[0].lower()})" if is_result else name[0]


def _field_items(kind: type) -> str:
    return "\n".join(
        f"- `{name}: {annotation}`{f': {comment}' if comment else ''}"
        for name, annotation, comment in _FIELD.findall(inspect.getsource(kind))
    )


def _errors(kind: type = KBError, depth: int = 0) -> Iterator[str]:
    yield f"{'  ' * depth}- `{kind.__name__}`: {kind.__doc__}"
    for each in kind.__subclasses__():
        if each.__module__ == KBError.__module__:
            yield from _errors(each, depth + 1)


def methods_page() -> Iterator[str]:
    """Yield the paragraphs on the methods of `KnowledgeBase` and on its errors."""
    shared = _shared(item for name in _methods() for item in _argument_items(name))
    yield from (_METHODS, "\n".join(shared))
    for title, are_questions in ("Questions", True), ("Other methods", False):
        yield f"## {title}"
        for name, method in _methods().items():
            if (name in QUESTIONS) == are_questions:
                about = inspect.getdoc(method).partition("\n\nArgs:\n")[0]
                yield f"### {name}\n\n{_signature(method)}\n\n{about}"
                yield "\n".join(item for item in _argument_items(name) if item not in shared)
    yield from ("## ReadOptions", ReadOptions.__doc__, _field_items(ReadOptions))
    yield from ("## Errors", "\n".join(_errors()))


def _bases(kind: type) -> list[type]:
    return [base for base in kind.__bases__ if is_dataclass(base)]


@cache
def result_types() -> set[type]:
    """Return every dataclass that a method's result is, holds or extends."""
    found, waiting = set(), [get_type_hints(each)["return"] for each in _methods().values()]
    while waiting:
        kind = waiting.pop()
        waiting += get_args(kind)
        if is_dataclass(kind) and kind not in found:
            found.add(kind)
            waiting += [*_bases(kind), *get_type_hints(kind).values()]
    return found


def results_page() -> Iterator[str]:
    """Yield the paragraphs on each type of result, with the comments on its fields."""
    yield _RESULTS
    for kind in sorted(result_types(), key=lambda each: (each.__name__, each.__module__)):
        (definition,) = ast.parse(inspect.getsource(kind)).body
        yield f"## {kind.__name__}"
        bases = [f"Extends [{base.__name__}](#{base.__name__.lower()})." for base in _bases(kind)]
        yield " ".join([*bases, (ast.get_docstring(definition) or "").split("\n\n")[0]]).strip()
        yield _field_items(kind)


def pages() -> dict[Path, str]:
    """Return the text that each generated page should have."""
    paragraphs = {"cli": commands_page(), "python": methods_page(), "results": results_page()}
    return {
        DOCS / f"{name}.md": "\n\n".join(filter(None, [_NOTICE, *own])) + "\n"
        for name, own in paragraphs.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
