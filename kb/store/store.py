"""Transactions over either database, and the version of what is stored."""

import os
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar
from uuid import uuid4

from kb.errors import NoStoreError, StoreError, TransientStoreError
from kb.store.driver import (
    ROWS_IN_BATCH,
    Batch,
    Columns,
    Driver,
    Mode,
    OvertakenError,
    Row,
    length_of,
)
from kb.store.migrations import FORMAT, migrate
from kb.store.schema import statement

_MOST_REMEMBERED = 20_000
_SECONDS_OF_RETRYING = 30  # enough for a cluster to elect a leader
_LONGEST_PAUSE = 1.0
_DEFAULT_FILE = "scripts.kb"

Result = TypeVar("Result")


class _OutdatedError(Exception):
    """The store has an older format, and must be migrated before it is used."""


class Store:
    """A store is either database.

    Every query runs inside `read` or `write`, and threads take turns.
    """

    def __init__(self, address: str | os.PathLike[str] | None, folder: str | None = None) -> None:
        """Without an address the store is the one in KB_DB, or else scripts.kb.

        A relative path starts from `folder`, which is by default the working folder.
        """
        named = address or os.environ.get("KB_DB")
        self.address = os.fspath(named or _DEFAULT_FILE)
        is_relative = self.is_embedded and not os.path.isabs(self.address)
        self.folder = folder or (os.getcwd() if is_relative else "/")
        self._may_mean_neo4j = not named and bool(os.environ.get("NEO4J_URI"))
        self._reads_older_format = False
        self._connected: Driver | None = None
        self._turn = RLock()
        self._mode: Mode | None = None
        self._changed = False
        self._waiting_write: Callable[[], None] | None = None
        self._generation = ""  # changes with every write, by any process
        self._memory: OrderedDict[Hashable, Any] = OrderedDict()
        self._since_change: dict[Hashable, Any] = {}  # within the open write

    @property
    def is_embedded(self) -> bool:
        return "://" not in self.address

    @property
    def path(self) -> Path:
        """Return the file of an embedded store."""
        return Path(self.folder, os.path.expanduser(self.address))

    def check_choice(self) -> None:
        """Refuse to fall back on a new local file where Neo4j seems to be meant."""
        if self._may_mean_neo4j and not self.path.exists():
            raise StoreError(
                'NEO4J_URI is set, but no store is named. For Neo4j, add --db "$NEO4J_URI" '
                f"or set KB_DB to that address. For a local file, add --db {_DEFAULT_FILE}."
            )

    def read(self, work: Callable[[], Result]) -> Result:
        """Run `work` on one state of the store: before or after another's write, never a mix."""
        with self._turn:
            result = self._transact("read", work)
            if self._mode is None and (waiting := self._waiting_write):
                self._waiting_write = None
                with suppress(StoreError):
                    if self._driver.would_keep_writer_waiting():
                        self._waiting_write = waiting
                    else:
                        self._transact("write", waiting, retries=False)
            return result

    def write_after_reading(self, work: Callable[[], None]) -> None:
        """Run `work` in a write once the open read has ended, if the store can be written.

        It replaces any work that is waiting. An answer waits for it, so it is put off while the
        store is busy, and is tried only once: to the driver, a cluster whose database is read-only
        looks like one that is about to elect a leader.
        """
        if self._mode == "read":
            self._waiting_write = work

    def write(self, work: Callable[[], Result], create: bool = False) -> Result:
        """Store all that `work` changes, or nothing. It may be run more than once."""
        return self._transact("create" if create else "write", work)

    def rows(self, name: str, **parameters: Any) -> list[Row]:
        """Run the query in `cypher/<name>.cypher`."""
        return self._driver.queries.run(statement(name), parameters)

    def stream(self, name: str, **parameters: Any) -> Iterator[Row]:
        """Yield a query's rows without holding them all. No other query may run meanwhile."""
        return self._driver.queries.stream(statement(name), parameters)

    def change(self, name: str, **parameters: Any) -> None:
        """Run a query that changes the store."""
        self._note_change()
        self.rows(name, **parameters)

    def change_each(self, name: str, rows: list[Any]) -> None:
        """Run a query that unwinds `$rows`."""
        for start in range(0, len(rows), ROWS_IN_BATCH):
            self._note_change()
            self._driver.queries.run_each(statement(name), rows[start : start + ROWS_IN_BATCH])

    def load(self, name: str, tables: Iterable[Columns]) -> None:
        """Run a query that creates something for each of `$rows`, which come as columns."""

        def noted() -> Iterator[Columns]:
            for table in filter(length_of, tables):
                self._note_change()
                yield table

        self._driver.queries.load(statement(name), noted())

    def expect(self, rows: int) -> None:
        """Say how many rows the open write will `load`. Many then go faster.

        It must not have changed anything yet, and every node that the rows name must exist.
        """
        if not self._changed:
            self._driver.expect(rows)

    def contents(self) -> Iterator[Batch]:
        """Yield every node, then every relationship, but for a user's own in Neo4j."""
        return self._driver.contents()

    def format(self) -> int:
        """Return the format of `contents`, which is older where Neo4j could not be migrated."""
        return self._meta()["format"]

    @property
    def is_private_copy(self) -> bool:
        """Whether the open write goes to a copy that only this process sees."""
        return self._mode == "private"

    def is_empty(self) -> bool:
        """Say whether the store holds nothing of scriptkb's."""
        return not self.rows("scenarios") and not any(self.contents())

    def replace_contents(self, batches: Iterable[Batch], format: int) -> None:
        """Store these batches and nothing else, and migrate them if their `format` is older."""
        self._driver.replace_contents(batches)
        self.change("begin_write", format=FORMAT, generation=uuid4().hex)
        migrate(self, format)

    def remembered(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return what `compute` gives.

        Within reads, it runs again only once the store has changed.
        """
        if self._mode != "read":
            return compute()
        if key not in self._memory:
            self._memory[key] = compute()
            if len(self._memory) > _MOST_REMEMBERED:
                self._memory.popitem(last=False)
        self._memory.move_to_end(key)
        return self._memory[key]

    def remembered_in_writes_too(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return what `compute` gives. Within a write, it runs again only after a change."""
        if self._mode == "read":
            return self.remembered(key, compute)
        if key not in self._since_change:
            self._since_change[key] = compute()
        return self._since_change[key]

    def run_untrusted(self, cypher: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        """Run a user's query in this process. `kb.store.guard.ask` checks and isolates it."""
        return self._driver.run_untrusted(cypher, parameters, timeout, limit)

    def close(self) -> None:
        with self._turn:
            if self._connected is not None:
                self._connected.close()
            self._connected = None
            self._memory.clear()

    @property
    def _driver(self) -> Driver:
        if self._connected is None:
            self.check_choice()
            if not self.is_embedded:
                from kb.store.neo4j.driver import ServerDriver

                self._connected = ServerDriver(self.address)
            else:
                from kb.store.embedded.driver import EmbeddedDriver

                self._connected = EmbeddedDriver(self.path, self.address)
        return self._connected

    def _note_change(self) -> None:
        self._changed = True
        self._since_change.clear()

    def _transact(self, mode: Mode, work: Callable[[], Result], retries: bool = True) -> Result:
        with self._turn:
            if self._mode is not None:
                assert mode == "read" or self._mode != "read", "a read can't turn into a write"
                return work()
            pause, first_failure = 0.1, None
            while True:
                self._mode, self._changed = mode, False
                self._since_change.clear()
                try:
                    with suppress(_OutdatedError), self._driver.transaction(mode):
                        return self._reading(work) if mode == "read" else self._writing(work)
                    self._upgrade(is_for_reading=mode == "read")
                except OvertakenError:
                    self._memory.clear()
                except KeyboardInterrupt:
                    self.close()  # it may have stopped in mid-message
                    raise
                except TransientStoreError:
                    if not retries:
                        raise
                    first_failure = first_failure or time.monotonic()
                    if time.monotonic() - first_failure > _SECONDS_OF_RETRYING:
                        self.close()  # a new connection gives up quickly on a server that is gone
                        raise
                    time.sleep(pause)
                    pause = min(2 * pause, _LONGEST_PAUSE)
                finally:
                    self._mode = None

    def _reading(self, work: Callable[[], Result]) -> Result:
        generation = self._current_generation()
        if generation != self._generation:
            self._memory.clear()
            self._generation = generation
        return work()

    def _writing(self, work: Callable[[], Result]) -> Result:
        if self._mode != "create":
            self._current_generation()
        self.rows("begin_write", format=FORMAT, generation=uuid4().hex)
        self._current_generation()
        result = work()
        if self._changed:
            self._driver.commit()
        return result

    def _upgrade(self, is_for_reading: bool) -> None:
        """Migrate the store.

        A reader that can't write migrates a private copy of a file, and reads Neo4j as it is.
        """
        try:
            self._migrate("write")
        except StoreError:
            if not is_for_reading:
                raise
            if self.is_embedded:
                self._migrate("private")
            else:
                self._reads_older_format = True

    def _migrate(self, mode: Mode) -> None:
        self._mode = mode
        self._since_change.clear()
        with self._driver.transaction(mode):
            if mode == "write":  # waits for a rival, who may have done the work by then
                self.rows("begin_write", format=FORMAT, generation=uuid4().hex)
            if (format := self._meta()["format"]) < FORMAT:
                self._driver.upgrade_layout(format)
                self.rows("begin_write", format=FORMAT, generation=uuid4().hex)
                migrate(self, format)
                self._driver.commit()

    def _current_generation(self) -> str:
        meta = self._meta()
        if meta["format"] < FORMAT and not (self._mode == "read" and self._reads_older_format):
            raise _OutdatedError
        return meta["generation"]

    def _meta(self) -> Row:
        """Return the format and the generation, and refuse a store that this release can't read."""
        meta = self._driver.meta()
        if meta is None:
            raise NoStoreError(self._driver.name)
        if meta["format"] > FORMAT:
            raise StoreError(
                f"The store {self._driver.name} has format {meta['format']}, and this scriptkb "
                f"reads up to format {FORMAT}. Upgrade scriptkb."
            )
        return meta
