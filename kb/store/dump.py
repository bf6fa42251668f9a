"""Dumps: a whole store in one file, which restores into either kind of store.

The file is JSON Lines with a header, the records, and a checksum.
"""

import gzip
import json
import logging
import zipfile
import zlib
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from hashlib import sha256
from io import BufferedIOBase, BytesIO
from itertools import groupby, islice
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

from kb.errors import InputError, StoreError
from kb.results.reports import Copied
from kb.sequences import content_id
from kb.store.driver import Batch, Row, in_batches
from kb.store.embedded.files import fails_checksum, is_part_of_store, put_in_place, was_interrupted
from kb.store.migrations import FORMAT
from kb.store.schema import ENDS, Table, tables
from kb.store.store import Store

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
    format = _checked_format(source)

    def work() -> Counter[str]:
        if not replace and not store.is_empty():
            raise InputError(
                "The store is not empty. Restore into another with --db, or discard what "
                "this one holds with --replace."
            )
        counts = Counter[str]()
        store.replace_contents(_read_batches(source, counts), format)
        return counts

    return _copied(source, store.write(work, create=True))


def _write(unfinished: Path, given: Path, store: Store) -> Written:
    verification = Verification()
    try:
        with unfinished.open("wb") as file:
            batches = verification.watch(store.contents())
            counts = _write_records(file, batches, _is_compressed(given), store.format())
    except OSError as error:  # here, or it would be taken for the store's
        raise _unwritable(given, error) from error
    if store.is_embedded and not was_interrupted(store.path) and fails_checksum(store.path):
        verification.problems.append("The file has been damaged since it was last written.")
    return counts, verification.problems


def _read_safely(store: Store, work: Callable[[Store], Written]) -> Written:
    """Return what `work` gives in a read of the store.

    A damaged file may crash the embedded engine, so another process reads it.
    """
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


_HEADER = "scriptkb-dump"
_LONGEST_LINE = 1 << 28
_IS_VALID: dict[str, Callable[[Any], bool]] = {
    "STRING": lambda value: type(value) is str,
    "BLOB": lambda value: type(value) is str,
    "BOOLEAN": lambda value: type(value) is bool,
    "INT64": lambda value: type(value) is int and abs(value) < 1 << 63,
    "DOUBLE": lambda value: type(value) is float,
    "STRING[]": lambda value: type(value) is list and all(type(item) is str for item in value),
}
_to_json = json.JSONEncoder(ensure_ascii=False, default=lambda b: b64encode(b).decode()).encode


def _write_records(
    file: BufferedIOBase, batches: Iterable[Batch], compress: bool, format: int
) -> Counter[str]:
    """Write the header, the batches and the checksum, and return each table's number of records."""
    checksum, counts = sha256(), Counter[str]()
    packing: AbstractContextManager[BufferedIOBase] = nullcontext(file)
    if compress:
        packing = gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)
    with packing as stream:

        def put(records: Iterable[Row]) -> None:
            lines = "".join(f"{_to_json(record)}\n" for record in records).encode()
            checksum.update(lines)
            stream.write(lines)

        put([{"type": _HEADER, "format": format}])
        for table, rows in batches:
            put({"type": table.name, **row} for row in rows)
            counts[table.name] += len(rows)
        put([{"type": "end", "sha256": checksum.hexdigest()}])
    return counts


def _checked_format(path: Path) -> int:
    """Return a dump's format. Refuse a file that is no dump, is too new, or is not as written."""
    lines = _lines(path)
    header = _parsed(next(lines))
    for _ in lines:
        pass
    return header["format"]


def _read_batches(path: Path, counts: Counter[str]) -> Iterator[Batch]:
    """Yield a dump's batches, and count each table's records in `counts`.

    The checksum is compared after the last batch.
    """
    for table, group in groupby(_records(path), key=lambda record: record[0]):
        for rows in in_batches(table, (row for _, row in group)):
            counts[table.name] += len(rows)
            yield table, rows


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _records(path: Path) -> Iterator[tuple[Table, Row]]:
    ids: dict[str, set[str]] = defaultdict(set)
    columns = {name: table.columns for name, table in tables().items()}
    for number, line in enumerate(islice(_lines(path), 1, None), 2):
        record = _parsed(line)
        try:
            if (name := str(record.pop("type", None))) not in columns:
                raise ValueError("it is no record of a known type")
            table, row = tables()[name], _row(record, columns[name])
            if table.is_link:
                for end, label in zip(ENDS, (table.source, table.target), strict=True):
                    if row[end] not in ids[label]:
                        raise ValueError(f"no earlier line has the {label} {row[end]!r}")
            elif row["id"] is None or row["id"] in ids[name]:
                raise ValueError("its id is missing or taken")
            else:
                ids[name].add(row["id"])
        except ValueError as error:
            raise InputError(f"Line {number} of {path} can't be restored: {error}.") from error
        yield table, row


def _row(record: Row, columns: dict[str, str]) -> Row:
    row = dict.fromkeys(columns)
    for name, value in record.items():
        if name not in columns or not (value is None or _IS_VALID[columns[name]](value)):
            raise ValueError(f"its property {name!r} is unknown or has the wrong type")
        is_bytes = columns[name] == "BLOB" and value is not None
        row[name] = b64decode(value, validate=True) if is_bytes else value
    return row


def _lines(path: Path) -> Iterator[bytes]:
    """Yield the header and the records, without the checksum."""
    damaged = InputError(f"The dump {path} is cut short or damaged. Nothing was restored.")
    try:
        with gzip.open(path) if _is_compressed(path) else path.open("rb") as file:
            header = file.readline(1000)
            _check_header(path, _parsed(header))
            yield header
            checksum, last = sha256(header), file.readline(_LONGEST_LINE)
            while line := file.readline(_LONGEST_LINE):
                if not last.endswith(b"\n"):
                    raise damaged
                checksum.update(last)
                yield last
                last = line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise damaged from error
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    if _parsed(last) != {"type": "end", "sha256": checksum.hexdigest()}:
        raise damaged


def _check_header(path: Path, header: Row) -> None:
    format = header.get("format")
    if header.get("type") != _HEADER or type(format) is not int or format < 1:
        raise InputError(
            f"{path} is not a file that `kb dump` wrote. A compressed dump's name ends in .gz."
        )
    if header["format"] > FORMAT:
        raise InputError(
            f"The dump {path} has format {header['format']}, and this scriptkb reads up to "
            f"format {FORMAT}. Upgrade scriptkb."
        )


def _parsed(line: bytes) -> Row:
    """Return the JSON object on a line, or an empty one if it holds none."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


class Verification:
    """A verification checks a dump's batches against their hashes, and lists the `problems`."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self._nodes: dict[str, dict[str, Any]] = defaultdict(dict)  # by label, then by id
        self._sequences: list[tuple[str, str]] = []  # each after its scenario
        self._steps: dict[str, list[tuple[int, str]]] = defaultdict(list)

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass the batches on, without the rows for which a restore would refuse the dump."""
        for table, rows in batches:
            accept = self._accept_link if table.is_link else self._accept_node
            kept = [row for row in rows if accept(table, row)]
            if lost := len(rows) - len(kept):
                self.problems.append(f"{lost:,} of the {table.name} records have unusable ids.")
            yield table, kept
        self.problems[:0] = self._altered_sequences()

    def _accept_node(self, table: Table, row: Row) -> bool:
        known = self._nodes[table.name]
        if not row["id"] or row["id"] in known:
            return False
        is_step = table.name == "Step"
        known[row["id"]] = (
            (row["slot"], row["text"]) if is_step else row.get("key", row.get("name"))
        )
        if table.name == "Model" and not _is_sound(row["data"]):
            self.problems.append(f"The model {row['id']!r} fails its checksum.")
        return True

    def _accept_link(self, table: Table, row: Row) -> bool:
        source, target = row["source_id"], row["target_id"]
        if source not in self._nodes[table.source] or target not in self._nodes[table.target]:
            return False
        if table.name == "HAS_SEQUENCE":
            self._sequences.append((source, target))
        elif table.name == "HAS_STEP":
            self._steps[source].append(self._nodes["Step"][target])
        return True

    def _altered_sequences(self) -> Iterator[str]:
        for scenario, id in self._sequences:
            key, name = self._nodes["Sequence"][id], self._nodes["Scenario"][scenario]
            steps = [text for _, text in sorted(self._steps[id], key=lambda step: step[0] or 0)]
            if content_id(scenario, key, steps) != id:
                yield f"The sequence {_quoted(key)} of {_quoted(name)} is not as it was ingested."


def _quoted(text: object) -> str:
    return repr(text)[:200]


def _is_sound(data: bytes | None) -> bool:
    """Say whether a model's data is undamaged, as far as can be told.

    Arrays are stored as a zip archive, which has checksums. Other data is taken on trust.
    """
    if not data or not data.startswith(b"PK"):
        return True
    try:
        return zipfile.ZipFile(BytesIO(data)).testzip() is None
    except zipfile.BadZipFile:
        return False
