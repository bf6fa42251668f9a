"""Commands that write a scenario or the whole store to a file, and that restore a store."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import SHARE, Db, Json, ScenarioName, app, choice_of, knowledge_base
from kb.cli.output import count, emit, print_json, show, text
from kb.cli.remarks import stale_note
from kb.errors import InputError
from kb.export import FORMATS

if TYPE_CHECKING:
    from kb.results.reports import Copied


@app.command(rich_help_panel=SHARE)
def export(
    scenario: ScenarioName,
    format: Annotated[
        str | None, choice_of(FORMATS, "Default: by the suffix, else json.", "--format", "-f")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file. Default: standard output.")
    ] = None,
    min_frequency: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out rarer events. The rest keep their order.")
    ] = 0,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write a scenario's graph as a picture, a page or data, or its sequences as an event log.

    Example: kb export "riding a bus" -o bus.svg
    """
    format = format or _format_of(output)
    with knowledge_base(db) as kb:
        made = kb.export(scenario, format, min_frequency)
    if made.stale:
        stale_note(made.scenario)
    if output is not None:
        _write(output, made.content)
        written = {"scenario": made.scenario, "format": format, "path": str(output)}
        emit(written, as_json, lambda _: show(text(f"Wrote {output}.")))
    elif as_json and format != "json":
        print_json(made)
    else:
        sys.stdout.buffer.write(made.content.encode())


def _format_of(output: Path | None) -> str:
    if output is None:
        return "json"
    for name, format in FORMATS.items():
        if format.suffix == output.suffix.lower():
            return name
    raise typer.BadParameter(f"choose from {', '.join(FORMATS)}.", param_hint="--format")


def _write(output: Path, content: str) -> None:
    from kb.store.embedded.files import is_part_of_store

    try:
        if is_part_of_store(output.resolve()):
            raise InputError(f"{output} belongs to a store. Choose another file for --output.")
        output.write_bytes(content.encode())
    except OSError as error:
        raise InputError(f"{output} can't be written: {error.strerror}.") from error


DumpFile = Annotated[
    Path, typer.Argument(help="The dump. A name that ends in .gz means gzip.", metavar="FILE")
]


@app.command(rich_help_panel=SHARE)
def dump(
    file: DumpFile,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite an existing file.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Dump even a store that fails its checksums.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write the whole store to one file, which restores into a file or into Neo4j.

    Example: kb dump backup.jsonl.gz
    """
    with knowledge_base(db) as kb:
        copied = kb.dump(file, replace, force)
    emit(copied, as_json, lambda c: show(text(f"Wrote {_contents(c)} to {c.path}.")))


@app.command(rich_help_panel=SHARE)
def restore(
    file: DumpFile,
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard what the store holds now.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Fill a new or empty store from a dump: all of it, or nothing.

    Example: kb restore backup.jsonl.gz --db copy.kb
    """
    with knowledge_base(db) as kb:
        copied = kb.restore(file, replace)
    emit(copied, as_json, lambda c: show(text(f"Restored {_contents(c)} from {c.path}.")))


def _contents(copied: "Copied") -> str:
    return (
        f"{count(copied.scenarios, 'scenario')}, {count(copied.sequences, 'sequence')}, "
        f"{count(copied.events, 'event')}, {count(copied.corrections, 'correction')} and "
        f"{count(copied.models, 'model')}"
    )
