"""The command that reads people's files."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kb.cli.app import BUILD, Db, Json, app, knowledge_base
from kb.cli.output import count, emit, note, progress, show, text
from kb.loaders import FORMATS
from kb.loaders.source import ReadOptions

if TYPE_CHECKING:
    from kb.results.reports import Ingested, IngestPreview

_MOST_NOTES = 40
_MOST_SHOWN = 8  # scenarios of a file, and steps of a sequence


def _for_tables(help: str, metavar: str = "HEADER") -> Any:
    return typer.Option(help=f"In a table or JSON: {help}", metavar=metavar)


@app.command(rich_help_panel=BUILD)
def ingest(
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="Files, folders, or - for standard input. With --library: scenarios."),
    ] = None,
    library: Annotated[
        bool, typer.Option("--library", help="Add the model-written scripts, or those named.")
    ] = False,
    scenario: Annotated[
        str | None, typer.Option("--scenario", "-s", help="Overrides the names in the files.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove what these files held and no longer do.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Let --replace delete corrections with a scenario.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how each file is understood. Store nothing.")
    ] = False,
    format: Annotated[
        str | None, typer.Option(help=f"{', '.join(FORMATS)}. Default: by the file's ending.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Such as windows-1252. Default: UTF-8.")
    ] = None,
    case_column: Annotated[str | None, _for_tables("says which sequence a row is in.")] = None,
    step_column: Annotated[
        str | None, _for_tables("holds the step. Or what numbered step columns start with.")
    ] = None,
    order_column: Annotated[str | None, _for_tables("holds step numbers or times.")] = None,
    scenario_column: Annotated[str | None, _for_tables("holds the scenario's name.")] = None,
    label_column: Annotated[str | None, _for_tables("says which event a step tells.")] = None,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Read the steps without their event labels.")
    ] = False,
    date_format: Annotated[str | None, _for_tables("such as '%d/%m/%Y %H:%M'.", "FORMAT")] = None,
    file_order: Annotated[
        bool, typer.Option("--file-order", help="In a table: don't sort the rows.")
    ] = False,
    step_separator: Annotated[
        str | None, _for_tables("stands between the steps in one cell.", "TEXT")
    ] = None,
    single_steps: Annotated[
        bool, typer.Option("--single-steps", help="Accept that every sequence is one step.")
    ] = False,
    missing: Annotated[
        str | None, _for_tables("a step or time that marks what never happened.", "VALUE")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The only sheet of a workbook to read.")] = None,
    sections: Annotated[
        str | None,
        typer.Option(help="What a document's sections are.", metavar="parts|sequences|scenarios"),
    ] = None,
    steps_under: Annotated[
        list[str] | None,
        typer.Option(help="Read only the lists under this heading. Repeatable.", metavar="HEADING"),
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add step lists to the store, from files or from the library, all of them or none.

    Example: kb ingest examples
    """
    options: ReadOptions = {
        "format": format,
        "encoding": encoding,
        "case_column": case_column,
        "step_column": step_column,
        "order_column": order_column,
        "scenario_column": scenario_column,
        "label_column": label_column,
        "ignore_labels": ignore_labels,
        "date_format": date_format,
        "file_order": file_order,
        "step_separator": step_separator,
        "single_steps": single_steps,
        "missing": missing,
        "sheet": sheet,
        "sections": sections,
        "steps_under": steps_under,
    }
    paths = paths or []
    if library:
        given = {"scenario": scenario, "dry_run": dry_run, **options}
        for name in filter(given.__getitem__, given):
            raise typer.BadParameter(f"--{name.replace('_', '-')} is for files, not the library.")
    elif not paths:
        raise typer.BadParameter("Give files or folders, or --library.")
    gc.set_threshold(1_000_000)  # all that is read is kept, so searching it for cycles is wasted
    if dry_run:
        with knowledge_base(db) as kb, progress("Reading"):
            preview = kb.preview(*paths, scenario=scenario, replace=replace, **options)
        _print_notes(preview.notes)
        emit(preview, as_json, _show_preview)
        return
    with knowledge_base(db) as kb, progress("Ingesting"):
        if library:
            result = kb.ingest_library(*paths)
        else:
            result = kb.ingest(*paths, scenario=scenario, replace=replace, yes=yes, **options)
    _ingest_notes(result)
    emit(result, as_json, _show_ingested)


def _print_notes(notes: list[str]) -> None:
    for line in notes[:_MOST_NOTES]:
        note(line)
    if (more := len(notes) - _MOST_NOTES) > 0:
        note(f"And {more:,} more. --json lists them all.")


def _shortened(parts: list[str], separator: str) -> str:
    more = [f"… {len(parts) - _MOST_SHOWN:,} more"] if len(parts) > _MOST_SHOWN else []
    return separator.join(parts[:_MOST_SHOWN] + more)


def _show_preview(preview: IngestPreview) -> None:
    for file in preview.files:
        sizes = f"{count(sum(file.scenarios.values()), 'sequence')}, {count(file.steps, 'step')}"
        show(text(file.path, "bold"), text(f": {file.format}, {sizes}"))
        names = [f"{name} ({number:,})" for name, number in file.scenarios.items()]
        for line in [*file.understood, f"scenarios: {_shortened(names, ', ') or 'none'}"]:
            show(text(f"  {line}", "dim"))
        for sequence in file.first:
            show(text(f"  {sequence.key}: ", "cyan"), text(_shortened(sequence.steps, " → ")))
    for removal in preview.removals:
        show(text(f"Would remove {removal.summary}.", "yellow"))
        show(text(f"  {', '.join(removal.keys)}", "dim"))
    show(text(f"Read {count(preview.sequences, 'sequence')}. Nothing was stored."))


def _ingest_notes(result: Ingested) -> None:
    _print_notes([f"Removed {removal.summary}." for removal in result.removals] + result.notes)
    if result.missing:
        note(
            f"These files no longer hold {count(result.missing, 'stored sequence')}. "
            "Nothing was removed: use --replace for that."
        )


def _show_ingested(result: Ingested) -> None:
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
