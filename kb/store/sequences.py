"""The stored sequences and their steps."""

import os
from dataclasses import dataclass
from itertools import islice

from kb.sequences import Sequence, step_id
from kb.store.store import Store

_STEPS_IN_MEMORY = 100_000


@dataclass(frozen=True)
class Held:
    """A stored sequence and every source that has it."""

    scenario: str
    id: str
    key: str
    sources: list[str]  # absolute paths

    @property
    def source(self) -> str:
        """What answers show. They go to other machines, so it names no folder."""
        return os.path.basename(self.sources[0])


def steps_by_sequence(store: Store, scenario_id: str) -> dict[str, tuple[str, ...]]:
    return {
        row["sequence"]: tuple(
            text for _, text in sorted(zip(row["slots"], row["texts"], strict=True))
        )
        for row in store.rows("steps", scenario=scenario_id)
    }


def held(store: Store, scenario_ids: list[str], sources: list[str]) -> list[Held]:
    """The sequences in these scenarios or from these sources."""
    # The embedded engine can't type an empty list, and no id or source is a line break.
    rows = store.rows(
        "sequence_sources", scenarios=scenario_ids or ["\n"], sources=sources or ["\n"]
    )
    return [Held(**row) for row in rows]


def create(store: Store, sequences: list[tuple[Held, int, Sequence]]) -> None:
    """Each with its place in its source."""
    # With one source each, since rows that hold no list are loaded many times faster.
    rows = [
        {"scenario": s.scenario, "id": s.id, "key": s.key, "place": place}
        | {"source": s.source, "path": s.sources[0]}
        for s, place, _ in sequences
    ]
    store.change_each("create_sequences", rows)
    update_sources(store, [held for held, _, _ in sequences if held.sources[1:]])
    steps = (
        {"sequence": held.id, "id": step_id(held.id, slot), "slot": slot, "text": text}
        for held, _, sequence in sequences
        for slot, text in enumerate(sequence.steps, 1)
    )
    while batch := list(islice(steps, _STEPS_IN_MEMORY)):
        store.change_each("create_steps", batch)


def update_sources(store: Store, sequences: list[Held]) -> None:
    rows = [{"id": s.id, "source": s.source, "sources": s.sources} for s in sequences]
    store.change_each("update_sources", rows)


def delete(store: Store, ids: list[str]) -> None:
    store.change_each("delete_steps", ids)
    store.change_each("delete_sequences", ids)
