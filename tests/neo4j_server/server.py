"""What every way of getting a server has in common."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

USERNAME = "neo4j"

# Nothing reports home, and no query can read the server's files.
PRIVATE_SETTINGS = {
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.security.allow_csv_import_from_file_urls": "false",
}


@dataclass(frozen=True)
class Server:
    uri: str
    username: str
    password: str = field(repr=False)  # pytest prints fixtures when a test fails
    # Keeps the server down for the length of a block. Only a local one can.
    stopped: Callable[[], AbstractContextManager[None]] | None = None


class Unavailable(Exception):
    """This machine lacks the tools to run Neo4j."""


class StartFailed(RuntimeError):
    """The tools are there, but the server did not come up."""
