"""A whole store into one file, and back into either kind of store."""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from uuid import uuid4

from kb.errors import InputError, StoreError
from kb.results.reports import Copied
from kb.store import dump_file
from kb.store.files import is_part_of_store, put_in_place
from kb.store.header import fails_checksum
from kb.store.logs import was_interrupted
from kb.store.store import Store
from kb.store.verification import Verification

log = logging.getLogger("kb")

_PROBLEMS_SHOWN = 10
Written = tuple[Counter[str], list[str]]  # the records of each table, and the problems found


def dump(
    store: Store, path: str | PathLike[str], replace: bool = False, force: bool = False
) -> Copied:
    """Write one state of the whole store to a file, which appears whole or not at all."""
    given = Path(path).expanduser()
    target = given.resolve()
    unfinished = target.parent / f".scriptkb-{uuid4().hex}.partial"
    try:
        _check_target(given, replace)
        counts, problems = _read_safely(store, partial(_write, unfinished, given))
        _report(problems, force)
        _check_target(given, replace)  # it may have appeared meanwhile
        put_in_place(unfinished, target)
    except OSError as error:
        raise _unwritable(given, error) from error
    finally:
        with suppress(OSError):
            unfinished.unlink()
    return _copied(given, counts)


def restore(store: Store, path: str | PathLike[str], replace: bool = False) -> Copied:
    """Make the store hold what a dump holds: all of it, or else nothing changes."""
    source = Path(path).expanduser()
    if source.exists() and not source.is_file():
        raise InputError(f"{source} is not a file. Give one that `kb dump` wrote.")
    format = dump_file.check(source)

    def work() -> Counter[str]:
        if not replace and not store.is_empty():
            raise InputError(
                "The store is not empty. Restore into another with --db, or discard what "
                "this one holds with --replace."
            )
        counts = Counter[str]()
        store.replace_contents(dump_file.read(source, counts), format)
        return counts

    return _copied(source, store.write(work, create=True))


def _write(unfinished: Path, given: Path, store: Store) -> Written:
    verification = Verification()
    try:
        with unfinished.open("wb") as file:
            batches = verification.watch(store.contents())
            counts = dump_file.write(file, batches, dump_file.is_compressed(given), store.format())
    except OSError as error:  # here, or it would be taken for the store's
        raise _unwritable(given, error) from error
    if store.is_embedded and not was_interrupted(store.path) and fails_checksum(store.path):
        verification.problems.append("The file has been damaged since it was last written.")
    return counts, verification.problems


def _read_safely(store: Store, work: Callable[[Store], Written]) -> Written:
    """A damaged file may crash the embedded engine, so another process reads it."""
    from kb.store.isolation import CrashError, read_isolated

    if not store.is_embedded:
        return store.read(partial(work, store))
    try:
        return read_isolated(store, work)
    except (CrashError, ValueError, LookupError, TypeError, MemoryError) as error:
        raise StoreError(
            f"The store {store.address} is too damaged to dump: the engine failed on it. {error}."
        ) from error


def _report(problems: list[str], force: bool) -> None:
    if not problems:
        return
    lines = ["The store fails its checks. It is damaged, or its steps were edited directly."]
    lines += problems[:_PROBLEMS_SHOWN]
    if more := problems[_PROBLEMS_SHOWN:]:
        lines.append(f"There are {len(more):,} more problems.")
    if not force:
        raise StoreError(
            "\n".join([*lines, "Nothing was written. To dump it anyway, use --force."])
        )
    log.warning("\n".join(lines))


def _check_target(path: Path, replace: bool) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file, such as backup.jsonl.gz.")
    if is_part_of_store(path.resolve()):
        raise InputError(f"{path} belongs to a store. Choose another file for the dump.")
    if path.exists() and not replace:
        raise InputError(f"{path} exists. Choose another file, or overwrite it with --replace.")


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} can't be written: {error.strerror}.")


def _copied(path: Path, counts: Counter[str]) -> Copied:
    return Copied(
        path=str(path),
        scenarios=counts["Scenario"],
        sequences=counts["Sequence"],
        events=counts["Event"],
        corrections=counts["Correction"],
        models=counts["Model"],
    )
