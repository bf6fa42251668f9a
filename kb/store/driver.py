"""What the store needs of a database."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from kb.store.schema import Table

Row = dict[str, Any]
Batch = tuple[Table, list[Row]]
Mode = Literal["read", "write", "create", "private"]


class Queries(Protocol):
    def run(self, query: str, parameters: Row) -> list[Row]: ...

    def run_each(self, query: str, rows: list[Any]) -> None:
        """Run a query that unwinds `$rows`."""

    def stream(self, query: str) -> Iterator[Row]: ...


class Driver(Protocol):
    name: str  # safe to print

    @property
    def queries(self) -> Queries:
        """Those of the open transaction."""

    def transaction(self, mode: Mode) -> AbstractContextManager[None]:
        """Rolled back unless `commit` is called. "create" sets up the schema if there is none.

        "private" migrates an embedded store that can't be written: only this driver's later
        reads see what it commits.

        A read that may have met another's commit raises `OvertakenError`.
        """

    def meta(self) -> Row | None:
        """The store's format, and a `generation` that changes with every write."""

    def upgrade_layout(self, from_format: int) -> None:
        """Within a write, give an older store today's layout. New properties start as null."""

    def commit(self) -> None: ...

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        """Within a reading transaction, the first rows of a user's query, as plain values."""

    def contents(self) -> Iterator[Batch]:
        """All that is scriptkb's, nodes first."""

    def replace_contents(self, batches: Iterable[Batch]) -> None: ...

    def close(self) -> None: ...


class OvertakenError(Exception):
    """The work must start over: a commit came in mid-read, or a write must be made in stages."""
