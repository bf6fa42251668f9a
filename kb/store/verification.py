"""Checking what is dumped against its content hashes."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

from kb.sequences import content_id
from kb.store.driver import Batch, Row
from kb.store.schema import Table


class Verification:
    """It watches the batches of a dump pass, and then knows their `problems`."""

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
    """Arrays are stored as a zip archive, which has checksums. Other data is taken on trust."""
    if not data or not data.startswith(b"PK"):
        return True
    try:
        return zipfile.ZipFile(BytesIO(data)).testzip() is None
    except zipfile.BadZipFile:
        return False
