"""The command that runs a user's own query."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kb.cli.app import BROWSE, Db, Json, app, knowledge_base
from kb.cli.output import count, emit, note, show, table, text

if TYPE_CHECKING:
    from kb.results.contents import Rows


@app.command(rich_help_panel=BROWSE)
def cypher(
    query: Annotated[str, typer.Argument(help="A query that only reads.")],
    param: Annotated[
        list[str] | None,
        typer.Option(help="A parameter. Its value is read as JSON, else as text.", metavar="K=V"),
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds before the query is stopped.")] = 10,
    limit: Annotated[int, typer.Option(help="The most rows to return.")] = 100_000,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run a read-only Cypher query.

    Example: kb cypher "MATCH (e:Event) RETURN e.label ORDER BY e.support DESC LIMIT 5"
    """
    parameters = dict(map(_parameter, param or []))
    with knowledge_base(db) as kb:
        result = kb.cypher(query, parameters, timeout, limit)
    if result.truncated:
        note(f"There are more than {limit:,} rows. Raise --limit to get them.")
    emit(result, as_json, _show_rows)


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not (name and equals):
        raise typer.BadParameter(f"{given!r} is not of the form name=value.", param_hint="--param")
    with suppress(ValueError, RecursionError):
        return name, json.loads(value)
    return name, value


def _show_rows(result: Rows) -> None:
    if result.rows:
        grid = table(*(f" {name}" if name[:1] == ">" else name for name in result.rows[0]))
        for row in result.rows:
            grid.add_row(*(text("" if value is None else value) for value in row.values()))
        show(grid)
    show(text(count(len(result.rows), "row"), "dim"))
