"""This package reads people's files, and gives the sequences in them."""

from collections.abc import Iterable
from os import PathLike, fsencode
from pathlib import Path
from pkgutil import resolve_name

from kb.errors import InputError
from kb.loaders.loaded import STDIN, Loaded, LoadedFile
from kb.loaders.source import (
    SECTION_ROLES,
    NotSequencesError,
    ReadOptions,
    Upload,
    ending,
    errors_of,
    is_about_its_folder,
    opened,
    scenario_of,
    visible_in,
)
from kb.sequences import upload_source

__all__ = ["FORMATS", "STDIN", "Loaded", "ReadOptions", "Upload", "load"]

# Each format has a reader, which is imported when it is first needed, and file endings. An ending
# belongs to the first format that lists it, unless `--format` names a later one.
FORMATS: dict[str, tuple[str, list[str]]] = {
    "jsonl": ("json_files:read_json_lines", [".jsonl", ".ndjson"]),
    "json": ("json_files:read_json", [".json", ".jsonld"]),
    "xml": ("xml_files:read_sequence_xml", [".xml"]),
    "xes": ("xml_files:read_xes", [".xes", ".xml"]),
    "markdown": ("documents:read_markdown", [".md", ".markdown"]),
    "text": ("documents:read_plain_text", [".txt", ".text"]),
    "csv": ("tables:read_delimited", [".csv", ".tsv", ".tab", ".txt"]),
    "tsv": ("tables:read_delimited", [".tsv", ".tab", ".txt"]),
    "xlsx": ("workbook:read_workbook", [".xlsx", ".xlsm"]),
    "html": ("schema_org:read_web_page", [".html", ".htm"]),
    "stories": ("stories:read_stories", [".txt", ".text", ".jsonl", ".ndjson"]),
}
_CHOOSE_FORMAT = f"Name it with --format: {', '.join(FORMATS)}."


def load(
    paths: Iterable[str | PathLike[str] | Upload],
    scenario: str | None = None,
    options: ReadOptions | None = None,
) -> Loaded:
    """Reads files, folders, uploads and standard input ("-"). `scenario` overrides their names."""
    options = options or {}
    wanted = options.get("format")
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise InputError(f"There is no option {min(unknown)!r} for reading files.")
    if wanted and wanted not in FORMATS:
        raise InputError(f"There is no format {wanted!r}. {_CHOOSE_FORMAT}")
    if options.get("sections") not in (None, *SECTION_ROLES):
        raise InputError(f"--sections must be one of: {', '.join(SECTION_ROLES)}.")
    loaded = Loaded()
    for given in paths:
        if isinstance(given, Upload):
            if not (format := wanted or _format_of(ending(Path(given.name)))):
                raise InputError(f"{given}: the format is unknown. {_CHOOSE_FORMAT}")
            _load_file(given, format, scenario, options, loaded)
            continue
        path = None if given == "-" else Path(given)
        if path and path.is_dir():
            _load_folder(path, scenario, options, loaded)
        elif format := wanted or (_format_of(ending(path)) if path else None):
            _load_file(path, format, scenario, options, loaded)
        elif path and not path.exists():
            raise InputError(f"{path}: No such file or directory")
        else:
            raise InputError(f"{path or STDIN}: the format is unknown. {_CHOOSE_FORMAT}")
    return loaded


def _format_of(ending: str, wanted: str | None = None) -> str | None:
    names = [wanted] if wanted else FORMATS
    return next((name for name in names if ending in FORMATS[name][1]), None)


def _load_folder(folder: Path, scenario: str | None, options: ReadOptions, loaded: Loaded) -> None:
    wanted = options.get("format")
    for file in visible_in(folder):
        if file.is_dir() and not file.is_symlink():
            continue
        if not file.is_file():
            loaded.skip(file, "not a plain file.")
        elif not (format := _format_of(ending(file), wanted)):
            loaded.skip(file, f"not named as {wanted}." if wanted else "not a known format.")
        elif is_about_its_folder(file):
            loaded.skip(file, "named like a README or licence. Give its path to read it.")
        else:
            try:
                _load_file(file, format, scenario, options, loaded)
            except NotSequencesError as error:
                loaded.skip(file, str(error.__cause__))


def _load_file(
    file: Path | Upload | None,
    format: str,
    scenario: str | None,
    options: ReadOptions,
    loaded: Loaded,
) -> None:
    name = str(file or STDIN)
    if isinstance(file, Upload):  # It lies in no folder of this machine.
        origin, default = upload_source(name, file.content), scenario_of(Path("/", name))
    else:
        origin = fsencode(file.resolve()).decode(errors="backslashreplace") if file else STDIN
        default = scenario_of(file) if file else ""
    read = resolve_name(f"kb.loaders.{FORMATS[format][0]}")
    columns: list[str] = []
    try:
        with errors_of(name), opened(file, options) as source:
            columns = source.columns
            sequences = loaded.extend(read(source), origin, scenario, default)
    except InputError as error:
        error.columns = tuple(columns)
        raise
    names = {sequence.scenario for sequence in sequences}
    if len(names) > 1 and default in names:
        source.warnings.append(f"any sequence that names no scenario went to {default!r}.")
    loaded.files.append(LoadedFile(name, origin, format, source.understood, sequences, (*columns,)))
    loaded.notes += [f"{name}: {warning}" for warning in source.warnings]
