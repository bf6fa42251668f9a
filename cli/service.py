"""Commands that keep running and answer other programs: batch, HTTP and MCP."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from kb.cli.app import (
    ASK,
    SHARE,
    Db,
    Json,
    address,
    app,
    knowledge_base,
    knowledge_base_for_phrases,
)
from kb.cli.output import emit, print_json, show, text
from kb.errors import InputError


@app.command(rich_help_panel=ASK)
def batch(db: Db = None, as_json: Json = False) -> None:
    """Answer JSON Lines from standard input, one line for each.

    Example: echo '{"op": "before", "event": "pay the fare"}' | kb batch
    """
    with knowledge_base_for_phrases(db) as kb:
        for lines in _waiting_lines():
            for answer in kb.batch(map(_request, lines)):
                print_json(answer, flush=False)
            sys.stdout.flush()


def _waiting_lines() -> Iterator[list[bytes]]:
    """Yield all the lines that have arrived, so that a caller may wait for each reply."""
    unfinished = bytearray()
    while data := os.read(sys.stdin.fileno(), 1 << 20):
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            yield bytes(unfinished + whole).split(b"\n")
            unfinished.clear()
        unfinished += rest
    if unfinished:
        yield [bytes(unfinished)]


def _request(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        return InputError(f"This line is not JSON: {error}.")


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
    collect_only: Annotated[
        bool,
        typer.Option("--collect-only", help="Serve only the page for `kb link`. Needs no token."),
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Answer over HTTP, with a web explorer at / and the API's docs at /docs.

    Example: kb serve --port 8000
    """
    from kb.service.app import Access
    from kb.service.app import serve as listen_and_serve

    names = tuple(allow_host or ())
    access = Access(
        host=host,
        token=token,
        host_names=names,
        writes=allow_writes,
        cypher=allow_cypher,
        collect_only=collect_only,
    )

    def announce(url: str) -> None:
        emit({"url": url}, as_json, _show_page_address if collect_only else _show_addresses)

    listen_and_serve(address(db), access, port, announce)


def _show_page_address(started: dict[str, str]) -> None:
    show(text("Links lead to  "), text(f"{started['url']}/collect/", "bold cyan"))
    show(text("Nothing else is served. Ctrl-C stops the service.", "dim"))


def _show_addresses(started: dict[str, str]) -> None:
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
