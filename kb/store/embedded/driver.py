"""The embedded store's transactions, and the new copies by which a file is replaced whole."""

import ctypes
import errno
import logging
import math
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from kb.cypher import query
from kb.errors import NoStoreError, StoreError
from kb.store.driver import Batch, Columns, Mode, Row, in_batches, insert, read_all
from kb.store.embedded import bulk, shelves
from kb.store.embedded.engine import Engine
from kb.store.embedded.files import (
    DRAFT_SUFFIX,
    ROWS_SUFFIX,
    StoreLock,
    can_be_replaced,
    check_length,
    has_foreign_log,
    is_open_elsewhere,
    logs_of,
    own_id_for_write,
    put_in_place,
    seal,
    set_aside_logs,
    state_of,
    was_interrupted,
)
from kb.store.schema import tables

_FEWEST_COPIED_ROWS = 20_000
_BYTES_COPIED_FOR_A_ROW = 2000  # copying this much of the file costs less than `COPY` saves on it


class EmbeddedDriver:
    """This is the `Driver` of an embedded store.

    Between transactions it holds no lock, so a long-lived reader never blocks a writer.
    """

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self._path = path.resolve()
        self._lock = StoreLock(self._path)
        self._engine: Engine | None = None
        self._opened_at: tuple[bytes, tuple[int, ...]] | None = None  # what a reader has seen
        self._has_committed = False
        self._meta: Row | None = None
        self._mode: Mode = "read"

    @property
    def queries(self) -> Engine:
        assert self._engine is not None
        return self._engine

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[None]:
        try:
            if self._path.exists() and not self._path.is_file():
                kind = "a folder" if self._path.is_dir() else "a device or a pipe"
                raise StoreError(f"{self.name} is {kind}. A store is a file, such as scripts.kb.")
            if mode == "create":
                self._path.parent.mkdir(parents=True, exist_ok=True)
            elif not self._size():
                raise NoStoreError(self.name)
            self._mode = mode
            with {"read": self._reading, "private": self._copying}.get(mode, self._writing)():
                yield
        except OSError as error:
            raise StoreError(f"The store {self.name} can't be used: {error}") from error

    def would_keep_writer_waiting(self) -> bool:
        return self._lock.is_held()

    def meta(self) -> Row | None:
        if self._meta is None or self._opened_at is None:  # a reader's can't change while open
            self._meta = next(iter(self.queries.run(query("meta"))), None)
            if self._meta and self._opened_at:  # an owner's direct edit leaves it as it was
                self._meta["generation"] = f"{self._meta['generation']} {self._opened_at[1]}"
        return self._meta

    def upgrade_layout(self, from_format: int) -> None:
        if self._mode == "private":
            with closing(self.queries) as original:
                self._engine = PrivateCopy(original, self.name)
        else:
            self._continue_in_draft()

    def expect(self, rows: int) -> None:
        """Move a large write to a draft, where rows are loaded several times as fast."""
        is_worth_it = rows >= max(_FEWEST_COPIED_ROWS, self._size() / _BYTES_COPIED_FOR_A_ROW)
        is_in_place = not isinstance(self._engine, Draft | PrivateCopy)
        if is_worth_it and is_in_place and can_be_replaced(self._path):
            meta = self.meta()
            self._continue_in_draft()
            self.queries.run(query("begin_write"), meta)

    def commit(self) -> None:
        if self._mode == "private":  # the copy is read until the file changes
            self._meta = None
            return
        earlier_size = self._size()
        is_fresh = isinstance(self._engine, Draft) and not self._engine.is_copy
        try:
            self.queries.commit()
        except StoreError as error:
            raise StoreError(f"{error}\nThe work was stored whole or not at all.") from error
        self.close()
        self._has_committed = True
        if not is_fresh:
            compact_if_bloated(self._path, self.name, earlier_size)

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        return self.queries.run_untrusted(query, parameters, timeout, limit)

    def contents(self) -> Iterator[Batch]:
        return read_all(self.queries)

    def replace_contents(self, batches: Iterable[Batch]) -> None:
        self.close()
        self._engine = draft = Draft(self._path, self.name)
        draft.fill(batches)

    def close(self) -> None:
        engine, self._engine, self._opened_at = self._engine, None, None
        self._meta = None
        if engine is not None:
            engine.close()

    def _continue_in_draft(self) -> None:
        self.close()
        self._engine = Draft(self._path, self.name, as_copy=True)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        tried_recovery = False
        while True:
            with self._lock.reading() as token:
                state = token, state_of(self._path)
                if state != self._opened_at and (tried_recovery or not self._needs_recovery()):
                    self._open(read_only=True)
                    self._opened_at = state
                if state == self._opened_at:
                    yield
                    return
            # On a full or read-only disk this fails, and the engine reads the log where it lies.
            with suppress(StoreError, OSError), self._lock.writing():
                self._recover()
            tried_recovery = True

    @contextmanager
    def _copying(self) -> Iterator[None]:
        try:
            with self._reading():
                yield
        except BaseException:
            self.close()  # a half-migrated copy must not be read
            raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock.writing():
            self._has_committed = False
            try:
                discard_draft(self._path)
                with ExitStack() as write:
                    if self._size():
                        self._recover()
                        self._check_writable()
                        write.enter_context(own_id_for_write(self._path))
                    write.callback(self.close)
                    if self._size():
                        self._open(read_only=False)
                        self.queries.begin()
                    else:
                        self.replace_contents([])
                    yield
            finally:
                discard_draft(self._path)
                if self._has_committed:
                    with suppress(OSError):  # the work is stored all the same
                        seal(self._path)

    def _needs_recovery(self) -> bool:
        """Say whether a process that is gone has left a log. An open session's is read in place."""
        return was_interrupted(self._path) and not is_open_elsewhere(self._path)

    def _recover(self) -> None:
        """Move into the file what a killed process left in the log, before more is built on it."""
        self.close()
        if is_open_elsewhere(self._path):
            raise StoreError(f"Another program has {self.name} open for writing. Close it first.")
        check_length(self._path, self.name)
        if has_foreign_log(self._path):
            set_aside_logs(self._path, self.name)
        if not was_interrupted(self._path):
            return
        self._check_writable()
        try:
            with closing(Engine(self._path, self.name, read_only=False)) as engine:
                engine.run("CHECKPOINT")
        except StoreError:
            try:  # opening clears away the half-made checkpoint, which would shut out readers
                Engine(self._path, self.name, read_only=False).close()
            finally:
                for log in filter(Path.exists, logs_of(self._path)):
                    log.touch()  # it still belongs to the file, which is now the newer of the two
            raise
        seal(self._path)

    def _check_writable(self) -> None:
        """Refuse a file whose mode forbids writing.

        Neither root nor a draft that takes the file's place would be stopped by its mode.
        """
        if not self._path.stat().st_mode & 0o222:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(self._path))

    def _open(self, read_only: bool) -> None:
        self.close()
        check_length(self._path, self.name)
        if self._needs_recovery() and has_foreign_log(self._path):
            raise StoreError(
                f"The log beside {self.name} was written for another file, and can't be set aside "
                "here. Move the store's .wal, .wal.checkpoint and .shadow files away."
            )
        self._engine = Engine(self._path, self.name, read_only)
        if not self._engine.table_names() >= {"Meta", "Scenario"}:
            raise StoreError(f"{self.name} is a LadybugDB database, but not a scriptkb store.")

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0


_BATCHES_PER_COMMIT = 20


class Draft(Engine):
    """A draft is a new file that takes the store's place when it is committed.

    It starts with today's layout, in an open transaction: empty, or as a copy of the store.
    """

    def __init__(self, store: Path, name: str, as_copy: bool = False) -> None:
        discard_draft(store)
        self._store_was = state_of(store) if store.exists() else None
        if self._store_was:
            _draft_of(store).touch(0o600)  # until it gets the store's permissions
        if as_copy:  # byte for byte, which keeps what its owner has added
            shutil.copyfile(store, _draft_of(store))
        self._store, self.is_copy = store, as_copy
        _return_freed_memory()
        super().__init__(_draft_of(store), name, read_only=False)
        try:
            self.begin()
            self.complete_layout()
            if as_copy:  # so that rows are changed in tables that are whole on disk
                super().commit()
                self.begin()
        except BaseException:
            self.close()
            raise

    def run(self, query: str, parameters: Row | None = None) -> list[Row]:
        self._has_just_copied = False
        return super().run(query, parameters)

    def fill(self, batches: Iterable[Batch]) -> None:
        """Insert these batches."""
        for number, (table, rows) in enumerate(batches, 1):
            insert(self, table, rows)
            if number % _BATCHES_PER_COMMIT == 0:  # nobody sees it yet, and this frees memory
                super().commit()
                self.begin()

    def load(self, query: str, tables: Iterable[Columns]) -> None:
        """Load rows with `COPY`.

        The engine leaves those out of its log, so in the store itself a kill could keep the rest
        of a write without them.
        """
        for columns in tables:
            with bulk.from_file(bulk.with_nulls(query, columns), columns, self._path) as load:
                if load is None:
                    super().load(query, [columns])
                    continue
                if self._has_just_copied:
                    self.run("COMMIT")
                else:  # `COPY` is to meet no changes that are only in the log
                    super().commit()
                for statement in (copies := load.copies()) or [load.statement]:
                    self.run(statement)
                self.begin()
                self._has_just_copied = bool(copies)

    def commit(self) -> None:
        super().commit()
        self.close()
        # An owner's direct session heeds only the engine's lock, which is on the draft meanwhile.
        was = self._store_was
        if was and (is_open_elsewhere(self._store) or state_of(self._store) != was):
            raise StoreError(f"Another program opened {self._name} during the write. Try again.")
        if was_interrupted(self._store):  # a store was moved or deleted without its log
            set_aside_logs(self._store, self._name)
        put_in_place(_draft_of(self._store), self._store)


class PrivateCopy(Engine):
    """A private copy holds a store's graph in today's layout, in memory: the disk may be full."""

    def __init__(self, original: Engine, name: str) -> None:
        super().__init__(Path(":memory:"), name, read_only=False)
        self.complete_layout()
        for table in original.own_tables():
            stored = original.stream(table.query("links" if table.is_link else "nodes"))
            for rows in in_batches(table, stored):
                insert(self, table, rows)
        self.run(query("begin_write"), original.run(query("meta"))[0])


def _return_freed_memory() -> None:
    """Have glibc give back what it keeps for each thread, on top of which a load would come."""
    with suppress(AttributeError):  # other systems' allocators do so by themselves
        ctypes.CDLL(None).malloc_trim(0)


def discard_draft(store: Path) -> None:
    """Delete what an unfinished draft or load has left beside the store."""
    draft = _draft_of(store)
    for file in (*logs_of(draft), draft, *(Path(f"{f}{ROWS_SUFFIX}") for f in (draft, store))):
        file.unlink(missing_ok=True)


def _draft_of(store: Path) -> Path:
    return Path(f"{store}{DRAFT_SUFFIX}")


log = logging.getLogger("kb")

_SLACK_BYTES = 32 << 20
_MOST_BLOAT = 2
_GROWTH_BETWEEN_CHECKS = 1.25
# Roughly what a fresh file spends on a node, a relationship, a character and a byte of a model.
_BYTES_FOR = {"nodes": 250, "links": 100, "text": 4, "models": 2}


def compact_if_bloated(path: Path, name: str, earlier_size: int) -> None:
    """Rewrite a store that is mostly dead space, since the engine never shrinks a file.

    A writer calls this after its commit. A failure leaves the store as it is.
    """
    size = path.stat().st_size
    if size <= _SLACK_BYTES or _size_class(size) == _size_class(earlier_size):
        return
    if not can_be_replaced(path):
        return
    try:
        with closing(Engine(path, name, read_only=True)) as old:
            is_all_ours = old.table_names() == {"Meta", *tables()} and all(
                old.column_names(name).difference(shelves.COLUMNS if name == "Model" else ())
                == set(table.properties)
                for name, table in tables().items()
            )
            if is_all_ours and _is_bloated(old, size):
                with closing(Draft(path, name)) as draft:
                    draft.fill(read_all(old))
                    draft.run(query("begin_write"), old.run(query("meta"))[0])
                    draft.commit()
    except (StoreError, OSError) as error:
        log.warning("The work is stored, but the file could not be compacted. %s", error)


def _size_class(size: int) -> int:
    return int(math.log(size + 1, _GROWTH_BETWEEN_CHECKS))


def _is_bloated(engine: Engine, size: int) -> bool:
    needed = 0
    for part in "nodes", "links", "contents":  # each reads more than the one before
        rows = engine.run(query(f"schema_embedded_size_of_{part}"))
        needed += sum(_BYTES_FOR[row["name"]] * (row["total"] or 0) for row in rows)
        if size <= _SLACK_BYTES + _MOST_BLOAT * needed:
            return False
    return True
