"""A real Neo4j server for tests, from whichever source this machine has."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from . import container, local
from .server import USERNAME, Server, Unavailable

__all__ = ["Server", "Unavailable", "neo4j_server"]


@contextmanager
def neo4j_server(settings: dict[str, str] | None = None) -> Iterator[Server]:
    """Yield a server that the caller may wipe.

    It is the one named by KB_TEST_NEO4J_URI, else a container, else a local Java process.
    With `settings` it is always a new one.
    Raises `Unavailable` when the tools for all three are missing. A server that fails to
    start raises something else, so that a broken setup is not mistaken for a reason to skip.
    """
    if not settings and (uri := os.environ.get("KB_TEST_NEO4J_URI")):
        yield Server(
            uri,
            os.environ.get("KB_TEST_NEO4J_USERNAME", USERNAME),
            os.environ.get("KB_TEST_NEO4J_PASSWORD", ""),
        )
        return
    start = container.run if container.is_available() else local.run_temporary
    with start(secrets.token_hex(16), settings) as server:
        yield server
