"""Commands that induce, tidy and browse what the store holds."""

import json
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

from kb.cli import contents_views as views
from kb.cli.app import BROWSE, BUILD, Db, Json, ScenarioName, address, app, knowledge_base
from kb.cli.output import emit, note, progress
from kb.errors import QueryError
from kb.settings import METHODS, RANKERS


@app.command(rich_help_panel=BUILD)
def induce(
    scenarios: Annotated[list[str] | None, typer.Argument(help="Default: the stale ones.")] = None,
    all: Annotated[bool, typer.Option("--all", help="Induce every scenario.")] = False,
    method: Annotated[str | None, typer.Option(help=f"One of {', '.join(METHODS)}.")] = None,
    ranker: Annotated[str | None, typer.Option(help=f"One of {', '.join(RANKERS)}.")] = None,
    granularity: Annotated[
        float | None,
        typer.Option(min=-1, max=1, help="Below 0 for coarser events, above for finer."),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="An ONNX sentence encoder, by hub name or folder.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Align each scenario's sequences into a script graph.

    Example: kb induce "riding a bus"
    """
    for option, name, known in ("--method", method, METHODS), ("--ranker", ranker, RANKERS):
        if name is not None and name not in known:
            raise typer.BadParameter(f"choose from {', '.join(known)}.", param_hint=option)
    with knowledge_base(db) as kb, progress("Inducing") as advance:
        result = kb.induce(
            *scenarios or [],
            all=all,
            method=method,
            ranker=ranker,
            granularity=granularity,
            encoder=encoder,
            scheduler=scheduler,
            progress=advance,
        )
    for scenario in result.scenarios:
        for warning in scenario.warnings:
            note(f"{scenario.name}: {warning}")
    emit(result, as_json, views.induced)


@app.command(rich_help_panel=BUILD)
def remove(
    scenario: ScenarioName,
    sequence: Annotated[
        list[str] | None, typer.Option(help="Only the sequence with this key or id. Repeatable.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Don't ask, even at a terminal.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Remove a scenario, or some of its sequences.

    Example: kb remove "riding a bus" --sequence bus-03
    """
    if not (yes or sequence) and sys.stdin.isatty():
        typer.confirm(
            f"Remove {scenario!r} with its sequences and corrections?", abort=True, err=True
        )
    with knowledge_base(db) as kb:
        emit(kb.remove(scenario, sequence or None), as_json, views.removed)


@app.command(rich_help_panel=BUILD)
def rename(
    scenario: ScenarioName,
    name: Annotated[str, typer.Argument(help="Its new name.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Give a scenario another name.

    Example: kb rename "making tea" "brewing tea"
    """
    with knowledge_base(db) as kb:
        emit(kb.rename(scenario, name), as_json, views.renamed)


@app.command(rich_help_panel=BROWSE)
def scenarios(db: Db = None, as_json: Json = False) -> None:
    """List the scenarios.

    Example: kb scenarios
    """
    with knowledge_base(db) as kb:
        emit(kb.scenarios(), as_json, views.scenarios)


@app.command(rich_help_panel=BROWSE)
def sequences(scenario: ScenarioName, db: Db = None, as_json: Json = False) -> None:
    """List a scenario's sequences as they were written.

    Example: kb sequences "riding a bus"
    """
    with knowledge_base(db) as kb:
        emit(kb.sequences(scenario), as_json, views.sequences)


@app.command(rich_help_panel=BROWSE)
def show(
    scenario: ScenarioName,
    all: Annotated[bool, typer.Option("--all", help="Show rare events, and ids, too.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show a scenario's events on a timeline.

    Example: kb show "riding a bus"
    """
    from kb.cli.timeline import timeline

    with knowledge_base(db) as kb:
        emit(kb.show(scenario), as_json, lambda graph: timeline(graph, all))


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
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    arguments = query, dict(map(_parameter, param or [])), timeout, limit
    try:
        with ProcessPoolExecutor(1) as child:  # some queries crash the embedded engine
            result = child.submit(_rows, address(db), *arguments).result()
    except BrokenProcessPool as error:
        raise QueryError("The query crashed the engine. The store is unchanged.") from error
    if result.truncated:
        note(f"There are more than {limit:,} rows. Raise --limit to get them.")
    emit(result, as_json, views.rows)


def _rows(db: str | None, *arguments: Any) -> Any:
    with knowledge_base(db) as kb:
        return kb.cypher(*arguments)


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not (name and equals):
        raise typer.BadParameter(f"{given!r} is not of the form name=value.", param_hint="--param")
    with suppress(ValueError, RecursionError):
        return name, json.loads(value)
    return name, value
