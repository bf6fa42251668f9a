"""A whole store into one file, and back into either kind of store."""

from collections import Counter
from contextlib import suppress
from os import PathLike
from pathlib import Path
from uuid import uuid4

from kb.api.base import Base
from kb.errors import InputError
from kb.results.backup import Copied
from kb.store import dump_file
from kb.store.files import is_part_of_store, put_in_place


class Backup(Base):
    def dump(self, path: str | PathLike[str], replace: bool = False) -> Copied:
        """Write one state of the whole store to a file, compressed if its name ends in .gz.

        The file appears whole or not at all. Only `replace` overwrites an existing one.
        """
        given = Path(path).expanduser()
        target = given.resolve()
        unfinished = target.parent / f".scriptkb-{uuid4().hex}.partial"

        def work() -> Counter[str]:
            try:
                with unfinished.open("wb") as file:
                    compress = dump_file.is_compressed(given)
                    return dump_file.write(
                        file, self._store.contents(), compress, self._store.format()
                    )
            except OSError as error:  # here, or it would be taken for the store's
                raise _unwritable(given, error) from error

        try:
            _check_target(given, replace)
            counts = self._store.read(work)
            _check_target(given, replace)  # it may have appeared meanwhile
            put_in_place(unfinished, target)
        except OSError as error:
            raise _unwritable(given, error) from error
        finally:
            with suppress(OSError):
                unfinished.unlink()
        return _copied(given, counts)

    def restore(self, path: str | PathLike[str], replace: bool = False) -> Copied:
        """Make the store hold what a dump holds: all of it, or else nothing changes.

        The store must be new or empty, unless `replace` allows discarding what it holds.
        """
        source, store = Path(path).expanduser(), self._store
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
