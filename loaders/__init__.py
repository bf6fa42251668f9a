"""File in, sequences out: one module for each format."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path

from kb.errors import InputError
from kb.limits import MAX_FILE_BYTES
from kb.loaders import json_lines, sequence_xml
from kb.loaders.loaded import Loaded
from kb.loaders.record import Record

__all__ = ["Loaded", "load"]

_FORMATS: dict[str, Callable[[bytes], Iterator[Record]]] = {
    ".jsonl": json_lines.read,
    ".ndjson": json_lines.read,
    ".xml": sequence_xml.read,
}


def load(paths: Iterable[str | PathLike[str]], scenario: str | None = None) -> Loaded:
    """Read files and folders. `scenario` overrides the names in them."""
    loaded = Loaded()
    for path in map(Path, paths):
        for file in _files(path, loaded.skipped_files):
            try:
                _load_file(file, scenario, loaded)
            except InputError as error:
                raise InputError(f"{file}: {error}") from error
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from error
    return loaded


def _files(path: Path, skipped: list[str]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for file in sorted(path.rglob("*")):
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts):
            if file.suffix.lower() in _FORMATS:
                yield file
            else:
                skipped.append(str(file))


def _load_file(file: Path, scenario: str | None, loaded: Loaded) -> None:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    if (read := _FORMATS.get(file.suffix.lower())) is None:
        raise InputError(f"the format is unknown. Known endings: {', '.join(_FORMATS)}.")
    source = str(file.resolve())
    loaded.sources.append(source)
    loaded.extend(
        read(file.read_bytes()), source, scenario, file.name.partition(".")[0].replace("_", " ")
    )
