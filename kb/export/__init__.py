"""The formats of `kb export`. A writer takes a graph, or the sequences, and gives text."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from kb.errors import InputError


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    writer: str  # imported only when chosen


def writer_of(format: str) -> Callable[[Any], str]:
    """Return the function that writes a graph, or for "xes" the sequences, in this format."""
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    return resolve_name(f"kb.export.{FORMATS[format].writer}")


FORMATS = {
    "svg": Format(".svg", "image/svg+xml", "pictures:svg"),
    "html": Format(".html", "text/html", "pictures:html"),
    "markdown": Format(".md", "text/markdown", "markdown:script"),
    "mermaid": Format(".mmd", "text/plain", "text:mermaid"),
    "dot": Format(".dot", "text/vnd.graphviz", "text:dot"),
    "graphml": Format(".graphml", "application/graphml+xml", "text:graphml"),
    "json": Format(".json", "application/json", "text:json"),
    "csv": Format(".csv", "text/csv", "text:events"),
    "csv-edges": Format(".csv", "text/csv", "text:edges"),
    "xes": Format(".xes", "application/xml", "text:xes"),
}
