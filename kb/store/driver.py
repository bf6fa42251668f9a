"""What the store needs of a database."""

from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

Row = dict[str, Any]
Mode = Literal["read", "write", "create"]


class Driver(Protocol):
    name: str  # safe to print
    isolates_readers: bool  # whether a reading transaction is shielded from others' commits

    def transaction(self, mode: Mode) -> AbstractContextManager[None]:
        """Rolled back unless `commit` is called. "create" sets up the schema if there is none."""

    def commit(self) -> None: ...

    def run(self, query: str, parameters: Row) -> list[Row]: ...

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        """Within a reading transaction, the first rows of a user's query, as plain values."""

    def close(self) -> None: ...
