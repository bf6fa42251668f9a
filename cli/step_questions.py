"""Commands that ask about lists of steps and whole sequences, or in plain English."""

from typing import Annotated

import typer

from kb.cli import step_views as views
from kb.cli.app import ASK, Context, Db, InScenario, Json, app, knowledge_base
from kb.cli.order_questions import add_pair_command
from kb.cli.output import emit

Steps = Annotated[
    list[str] | None, typer.Argument(help="Steps, in any words.", metavar="[STEP]...")
]
Named = Annotated[
    str | None, typer.Argument(help="The scenario, as with --scenario.", metavar="[SCENARIO]")
]


def _add_steps_command(name: str, summary: str, example: str) -> None:
    def command(
        steps: Steps = None,
        scenario: InScenario = None,
        context: Context = None,
        db: Db = None,
        as_json: Json = False,
    ) -> None:
        with knowledge_base(db) as kb:
            emit(getattr(kb, name)(steps or [], scenario, context), as_json, views.VIEWS[name])

    help = f"{summary}\n\nExample: kb {name} {example}"
    app.command(name, help=help, rich_help_panel=ASK)(command)


@app.command(rich_help_panel=ASK)
def ask(
    question: Annotated[list[str], typer.Argument(help="In English.", metavar="QUESTION")],
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Answer a plain question.

    Example: kb ask "Do I sit down before paying the fare?"
    """
    with knowledge_base(db) as kb:
        emit(kb.ask(" ".join(question), scenario, context), as_json, views.asked)


_add_steps_command("next", "Predict what comes after these steps.", '"wait for the bus" "get on"')
_add_steps_command("sort", "Put steps in order.", '"pay the fare" "get off" "wait for the bus"')
_add_steps_command(
    "check",
    "Find what is misordered, missing or unexpected in a sequence.",
    '"get on the bus" "wait for the bus" "sit down" "get off"',
)
add_pair_command(
    "between", "List what happens between two events.", '"get on the bus" "get off"', views.between
)


@app.command(rich_help_panel=ASK)
def choose(
    options: Annotated[
        list[str], typer.Option("--option", "-o", help="A possible next step. Give several.")
    ],
    steps: Steps = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say which of the options comes after these steps.

    Example: kb choose "get on the bus" --option "pay the fare" --option "get off"
    """
    with knowledge_base(db) as kb:
        emit(kb.choose(steps or [], options, scenario, context), as_json, views.choice)


@app.command(rich_help_panel=ASK)
def missing(
    steps: Steps = None,
    at: Annotated[
        int | None,
        typer.Option(min=0, help="How many steps come before the gap. Default: every likely gap."),
    ] = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say what these steps leave out, and where.

    Example: kb missing "get on the bus" "sit down" "get off" --at 1
    """
    with knowledge_base(db) as kb:
        emit(kb.missing(steps or [], at, scenario, context), as_json, views.missing)


@app.command(rich_help_panel=ASK)
def typical(
    name: Named = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Tell how a scenario usually goes.

    Example: kb typical "making tea"
    """
    with knowledge_base(db) as kb:
        emit(kb.typical(_either(name, scenario), context), as_json, views.typical)


@app.command(rich_help_panel=ASK)
def sample(
    name: Named = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many sequences.")] = 1,
    seed: Annotated[int, typer.Option(help="Another seed gives other sequences.")] = 0,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make up plausible sequences in people's words.

    Example: kb sample "making tea" --count 3 --seed 7
    """
    with knowledge_base(db) as kb:
        emit(kb.sample(_either(name, scenario), context, count, seed), as_json, views.sample)


def _either(argument: str | None, option: str | None) -> str | None:
    if None not in (argument, option) and argument != option:
        raise typer.BadParameter("Name the scenario once.", param_hint="--scenario")
    return option if argument is None else argument
