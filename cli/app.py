"""The command group, and the options that commands share."""

import logging
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

if TYPE_CHECKING:
    from kb.knowledge_base import KnowledgeBase


class SectionedHelp(TyperGroup):
    """This group prints plain help, with commands under headings. Rich's takes twice as long."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for name, command in self.commands.items():
            summary = (command.help or "").partition("\n")[0]
            sections[getattr(command, "rich_help_panel", "")].append((name, summary))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=SectionedHelp,
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

BUILD, BROWSE, ASK, SHARE = "Build", "Browse", "Ask", "Serve, export and measure"

Db = Annotated[
    str | None,
    typer.Option(
        help="A file, or a bolt:// or neo4j:// address. Default: KB_DB, else scripts.kb.",
        metavar="STORE",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ScenarioName = Annotated[str, typer.Argument(help="The scenario's name.", metavar="SCENARIO")]
InScenario = Annotated[
    str | None,
    typer.Option("--scenario", "-s", help="The scenario. Default: the one that fits best."),
]
Context = Annotated[str | None, typer.Option(help="A text to find the scenario by.")]
Phrase = Annotated[str, typer.Argument(help="An event, in any words, or its id.")]

_given_first: dict[str, str | None] = {}


def choice_of(known: Collection[str], remark: str = "", *names: str) -> Any:
    """Return an option that takes one of these, or several if it may be repeated."""

    def check(given: Any) -> Any:
        if set([given] if isinstance(given, str) else given or ()) - set(known):
            raise typer.BadParameter(f"choose from {', '.join(known)}.")
        return given

    return typer.Option(*names, help=f"One of {', '.join(known)}. {remark}", callback=check)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"scriptkb {version('scriptkb')}")
        raise typer.Exit


@app.callback()
def common(
    db: Db = None,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Learn how everyday activities go from people's step lists, and ask about them.

    Start with: kb ingest examples && kb induce && kb before "pay the fare"
    """
    _given_first["db"] = db
    log = logging.getLogger("kb")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)


def address(db: str | None) -> str | None:
    """Return the store that --db names, before the command's name or after it."""
    return db or _given_first.get("db")


def knowledge_base_for_phrases(db: str | None, with_parser: bool = False) -> "KnowledgeBase":
    """Return `knowledge_base(db)`, with the encoder loading meanwhile."""
    from kb.cli.preloading import preload

    preload(with_parser)
    return knowledge_base(db)


def knowledge_base(db: str | None) -> "KnowledgeBase":
    """Return the knowledge base of the store that --db names."""
    from kb.knowledge_base import KnowledgeBase

    return KnowledgeBase(address(db))
