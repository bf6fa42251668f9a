"""The command that reads people's files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import BUILD, Db, Json, app, knowledge_base
from kb.cli.output import count, emit, note, progress, show, text

if TYPE_CHECKING:
    from kb.results.ingestion import Ingested

_MOST_FILES_NAMED = 20


@app.command(rich_help_panel=BUILD)
def ingest(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    scenario: Annotated[
        str | None, typer.Option("--scenario", "-s", help="Overrides the names in the files.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove what these files held and no longer do.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add people's step lists to the store, all of them or none.

    Example: kb ingest examples
    """
    with knowledge_base(db) as kb, progress("Ingesting"):
        result = kb.ingest(*paths, scenario=scenario, replace=replace)
    ingest_notes(result)
    emit(result, as_json, ingested)


def ingest_notes(result: Ingested) -> None:
    for file in result.skipped_files[:_MOST_FILES_NAMED]:
        note(f"Skipped {file}: not a known format.")
    if (more := len(result.skipped_files) - _MOST_FILES_NAMED) > 0:
        note(f"Skipped {count(more, 'more file')}. --json lists them all.")
    if result.missing:
        note(
            f"These files no longer hold {count(result.missing, 'stored sequence')}. "
            "Nothing was removed: use --replace for that."
        )


def ingested(result: Ingested) -> None:
    names = result.scenarios
    where = repr(names[0]) if len(names) == 1 else count(len(names), "scenario")
    others = {
        "already present": result.already_present,
        "skipped for having no steps": result.skipped,
        "removed": result.removed,
    }
    rest = "".join(f", {number:,} {what}" for what, number in others.items() if number)
    show(text(f"Added {count(result.added, 'sequence')} to {where}{rest}."))
    if result.added or result.removed:
        show(text("Next: kb induce", "dim"))
