"""Rewriting an embedded store that is mostly dead space. The engine never shrinks a file."""

import logging
import math
from contextlib import closing
from pathlib import Path

from kb.cypher import query
from kb.errors import StoreError
from kb.store.contents import read_all
from kb.store.draft import Draft
from kb.store.engine import Engine
from kb.store.schema import tables

log = logging.getLogger("kb")

_SLACK_BYTES = 32 << 20
_MOST_BLOAT = 2
_GROWTH_BETWEEN_CHECKS = 1.25
# Roughly what a fresh file spends on a node, a relationship, a character and a byte of a model.
_BYTES_FOR = {"nodes": 250, "links": 100, "text": 4, "models": 2}


def compact_if_bloated(path: Path, name: str, earlier_size: int) -> None:
    """To be called by a writer, after its commit. A failure leaves the store as it is."""
    size = path.stat().st_size
    if size <= _SLACK_BYTES or _size_class(size) == _size_class(earlier_size):
        return
    try:
        with closing(Engine(path, name, read_only=True)) as old:
            is_all_ours = old.table_names() == {"Meta", *tables()} and all(
                old.column_names(name) == set(table.properties) for name, table in tables().items()
            )
            if is_all_ours and size > _SLACK_BYTES + _MOST_BLOAT * _needed_bytes(old):
                with closing(Draft(path, name)) as draft:
                    draft.fill(read_all(old))
                    draft.run(query("begin_write"), old.run(query("meta"))[0])
                    draft.commit()
    except (StoreError, OSError) as error:
        log.warning("The work is stored, but the file could not be compacted. %s", error)


def _size_class(size: int) -> int:
    return int(math.log(size + 1, _GROWTH_BETWEEN_CHECKS))


def _needed_bytes(engine: Engine) -> int:
    rows = engine.run(query("schema_embedded_contents"))
    return sum(_BYTES_FOR[row["name"]] * (row["total"] or 0) for row in rows)
