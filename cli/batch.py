"""The command that answers many questions, a line for each."""

import json
import os
import sys
from collections.abc import Iterator

from kb.cli.app import ASK, Db, Json, app, knowledge_base
from kb.cli.output import print_json
from kb.errors import InputError


@app.command(rich_help_panel=ASK)
def batch(db: Db = None, as_json: Json = False) -> None:
    """Answer JSON Lines from standard input, one line for each.

    Example: echo '{"op": "before", "event": "pay the fare"}' | kb batch
    """
    with knowledge_base(db) as kb:
        for lines in _waiting_lines():
            for answer in kb.batch(map(_request, lines)):
                print_json(answer, flush=False)
            sys.stdout.flush()


def _waiting_lines() -> Iterator[list[bytes]]:
    """All the lines that have arrived, so that a caller may wait for each reply."""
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
