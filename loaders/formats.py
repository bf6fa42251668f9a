"""The formats. Each is a module with `read(source) -> Iterator[Record]`, imported when met."""

from collections.abc import Iterator
from importlib import import_module

from kb.loaders.record import Record
from kb.loaders.source import Source

# Name: module and endings. An ending belongs to the first format that lists it, unless
# `--format` names a later one.
FORMATS: dict[str, tuple[str, list[str]]] = {
    "jsonl": ("json_lines", [".jsonl", ".ndjson"]),
    "json": ("json_document", [".json", ".jsonld"]),
    "xml": ("sequence_xml", [".xml"]),
    "xes": ("xes", [".xes", ".xml"]),
    "markdown": ("markdown", [".md", ".markdown"]),
    "text": ("plain_text", [".txt", ".text"]),
    "csv": ("delimited", [".csv", ".tsv", ".tab", ".txt"]),
    "tsv": ("delimited", [".tsv", ".tab", ".txt"]),
    "xlsx": ("workbook", [".xlsx", ".xlsm"]),
    "html": ("web_page", [".html", ".htm"]),
    "stories": ("stories", [".txt", ".text", ".jsonl", ".ndjson"]),
}


def format_of(ending: str, wanted: str | None = None) -> str | None:
    names = [wanted] if wanted else FORMATS
    return next((name for name in names if ending in FORMATS[name][1]), None)


def read(format: str, source: Source) -> Iterator[Record]:
    return import_module(f"kb.loaders.{FORMATS[format][0]}").read(source)
