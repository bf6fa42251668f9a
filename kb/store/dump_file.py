"""The file that `kb dump` writes: JSON Lines with a header, the records, and a checksum."""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256
from io import BufferedIOBase
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from kb.errors import InputError
from kb.store.contents import in_batches
from kb.store.driver import Batch, Row
from kb.store.migrations import FORMAT
from kb.store.schema import ENDS, Table, tables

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


def write(
    file: BufferedIOBase, batches: Iterable[Batch], compress: bool, format: int
) -> Counter[str]:
    """Says how many records each table had."""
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


def check(path: Path) -> int:
    """Give a dump's format. Refuse a file that is no dump, is too new, or is not as written."""
    lines = _lines(path)
    header = _parsed(next(lines))
    for _ in lines:
        pass
    return header["format"]


def read(path: Path, counts: Counter[str]) -> Iterator[Batch]:
    """Adds each table's records to `counts`. The checksum is compared after the last batch."""
    for table, group in groupby(_records(path), key=lambda record: record[0]):
        for rows in in_batches(table, (row for _, row in group)):
            counts[table.name] += len(rows)
            yield table, rows


def is_compressed(path: Path) -> bool:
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
    """The header and the records, without the checksum."""
    damaged = InputError(f"The dump {path} is cut short or damaged. Nothing was restored.")
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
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
    """Empty unless the line is a JSON object."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
