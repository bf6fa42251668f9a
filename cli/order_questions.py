"""Commands that ask about one event or two."""

from typing import Annotated

import typer

from kb.cli import order_views as views
from kb.cli.app import ASK, Context, Db, InScenario, Json, Phrase, app, knowledge_base
from kb.cli.output import emit

Direct = Annotated[bool, typer.Option("--direct", help="Only the graph's immediate neighbours.")]
MinConfidence = Annotated[
    float | None, typer.Option(min=0, max=1, help="Default: 0.8, or 0.5 in a tiny scenario.")
]
MinFrequency = Annotated[
    float | None, typer.Option(min=0, max=1, help="Leave out rarer events. Default: 0.1.")
]


@app.command(rich_help_panel=ASK)
def match(
    event: Phrase,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find the events that a phrase may mean.

    Example: kb match "hand over some coins"
    """
    with knowledge_base(db) as kb:
        emit(kb.match(event, scenario, context), as_json, views.matches)


def _add_neighbour_command(side: str) -> None:
    def command(
        event: Phrase,
        scenario: InScenario = None,
        context: Context = None,
        direct: Direct = False,
        min_confidence: MinConfidence = None,
        min_frequency: MinFrequency = None,
        db: Db = None,
        as_json: Json = False,
    ) -> None:
        with knowledge_base(db) as kb:
            answer = getattr(kb, side)(
                event, scenario, context, direct, min_confidence, min_frequency
            )
        emit(answer, as_json, lambda found: views.neighbours(found, side, event))

    help = (
        f'List what happens {side} an event.\n\nExample: kb {side} "pay the fare" -s "riding a bus"'
    )
    app.command(side, help=help, rich_help_panel=ASK)(command)


def add_pair_command(name: str, summary: str, example: str, view: views.PairView) -> None:
    def command(
        first: Phrase,
        second: Phrase,
        scenario: InScenario = None,
        context: Context = None,
        db: Db = None,
        as_json: Json = False,
    ) -> None:
        with knowledge_base(db) as kb:
            answer = getattr(kb, name)(first, second, scenario, context)
        emit(answer, as_json, lambda found: view(found, first, second))

    help = f"{summary}\n\nExample: kb {name} {example}"
    app.command(name, help=help, rich_help_panel=ASK)(command)


_add_neighbour_command("before")
_add_neighbour_command("after")
add_pair_command("order", "Say which of two events comes first.", '"sit down" "pay"', views.order)
add_pair_command(
    "same", "Say whether two phrases are one event.", '"board" "get on the bus"', views.same
)
add_pair_command(
    "explain", "Show the sequences for and against an order.", '"pay" "sit down"', views.explanation
)
