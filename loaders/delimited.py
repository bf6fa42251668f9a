"""CSV and TSV. The separator is the one under which the header makes most sense."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from kb.errors import InputError
from kb.loaders import table
from kb.loaders.headers import Row, header_score
from kb.loaders.record import Record
from kb.loaders.source import Source, lines

_SEPARATORS = ",;\t|"


def read(source: Source) -> Iterator[Record]:
    text = source.text()

    def sense(separator: str) -> tuple[int, int]:
        best = (0, 0)
        with suppress(InputError):
            for _, cells in islice(table.filled(_rows(text, separator)), table.SAMPLE_ROWS):
                best = max(best, (header_score(cells, source.options), len(cells)))
        return best

    separator = max(_SEPARATORS, key=sense)
    source.understood.append(f"separator: {separator!r}")
    return table.records(_rows(text, separator), source, "line")


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Check the quotes in this row.") from error
