"""Commands that keep running and answer other programs."""

from typing import Annotated

import typer

from kb.cli.app import SHARE, Db, Json, address, app, knowledge_base
from kb.cli.output import emit, show, text


@app.command(rich_help_panel=SHARE)
def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 for any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="KB_TOKEN", help="What callers must send. Other users can see an option's value."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(help="A name that callers reach the service by. Repeatable.", metavar="NAME"),
    ] = None,
    allow_writes: Annotated[
        bool,
        typer.Option("--allow-writes", help="Offer ingest, induce and corrections. Needs a token."),
    ] = False,
    allow_cypher: Annotated[
        bool, typer.Option("--allow-cypher", help="Offer raw, read-only Cypher.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Answer over HTTP, with a web explorer at / and the API's docs at /docs.

    Example: kb serve --port 8000
    """
    from kb.service.access import Access
    from kb.service.app import serve as listen_and_serve

    names = tuple(allow_host or ())
    access = Access(
        host=host, token=token, host_names=names, writes=allow_writes, cypher=allow_cypher
    )

    def announce(url: str) -> None:
        emit({"url": url}, as_json, _serving)

    listen_and_serve(address(db), access, port, announce)


def _serving(started: dict[str, str]) -> None:
    show(text("Explorer  "), text(f"{started['url']}/", "bold cyan"))
    show(text("API docs  "), text(f"{started['url']}/docs", "cyan"))
    show(text("Ctrl-C stops the service.", "dim"))


@app.command(rich_help_panel=SHARE)
def mcp(db: Db = None, as_json: Json = False) -> None:
    """Offer the questions as read-only MCP tools, on standard input and output.

    Example: kb mcp --db scripts.kb
    """
    from kb.service.tools import serve_tools

    with knowledge_base(db) as kb:
        serve_tools(kb)
