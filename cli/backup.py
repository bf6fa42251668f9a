"""The commands that copy a whole store to a file and back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import SHARE, Db, Json, app, knowledge_base
from kb.cli.output import count, emit, show, text

if TYPE_CHECKING:
    from kb.results.reports import Copied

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
