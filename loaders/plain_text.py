"""Plain text: see `outline`."""

from collections.abc import Iterator

from kb.loaders import outline
from kb.loaders.record import Record
from kb.loaders.source import Source


def read(source: Source) -> Iterator[Record]:
    return outline.records(source, markup=False)
