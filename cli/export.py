"""The command that writes a scenario for other programs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kb.cli.app import SHARE, Db, Json, ScenarioName, app, knowledge_base
from kb.cli.output import emit, note, print_json, show, text
from kb.errors import InputError
from kb.export import FORMATS

_CHOICES = ", ".join(FORMATS)


@app.command(rich_help_panel=SHARE)
def export(
    scenario: ScenarioName,
    format: Annotated[
        str | None,
        typer.Option("--format", "-f", help=f"{_CHOICES}. Default: by the suffix, else json."),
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
    if format not in FORMATS:
        raise typer.BadParameter(f"choose from {_CHOICES}.", param_hint="--format")
    with knowledge_base(db) as kb:
        made = kb.export(scenario, format, min_frequency)
    if made.stale:
        note("This graph is older than its sequences. Run kb induce.")
    if output is not None:
        _write(output, made.content)
        written = {"scenario": made.scenario, "format": format, "path": str(output)}
        emit(written, as_json, lambda _: show(text(f"Wrote {output}.")))
    elif as_json and format != "json":
        print_json(made)
    else:
        sys.stdout.buffer.write(made.content.encode())


def _format_of(output: Path | None) -> str | None:
    if output is None:
        return "json"
    return next((name for name, f in FORMATS.items() if f.suffix == output.suffix.lower()), None)


def _write(output: Path, content: str) -> None:
    if Path(f"{output}.turn").exists():  # the lock that lies beside every embedded store
        raise InputError(f"{output} is a store. Choose another file for --output.")
    try:
        output.write_bytes(content.encode())
    except OSError as error:
        raise InputError(f"{output} can't be written: {error.strerror}.") from error
