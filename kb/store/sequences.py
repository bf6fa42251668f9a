"""The stored sequences and their steps."""

import json
import os
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from itertools import count as count_from
from operator import attrgetter

from kb.columns import Coded, StepIds
from kb.graph import Scenario
from kb.sequences import Labels, Sequence, slot_of, step_id
from kb.store.driver import Columns, Row
from kb.store.store import Store

_MANY_SEQUENCES = 2000

Steps = tuple[str, ...]


@dataclass(slots=True)  # not frozen, which would make a log's 100,000 four times as slowly
class SequenceNode:
    """This is a stored sequence without its steps, with every source that has it."""

    scenario: str
    id: str
    key: str
    sources: list[str]  # absolute paths, but for what came from no file
    place: int  # in its first source
    origin: str = ""
    labels: Labels | None = None  # as its first source gives them

    @property
    def source(self) -> str:
        """Return the source that answers show. They go to other machines, so it names no folder."""
        return _shown_source(self.sources[0], self.origin)


def steps_by_sequence(store: Store, scenario_id: str) -> dict[str, Steps]:
    """Return the texts of each sequence's steps, by its id."""
    return steps_and_slots(store, scenario_id)[0]


def steps_and_slots(
    store: Store, scenario_id: str
) -> tuple[dict[str, Steps], dict[str, list[int]]]:
    """Return each sequence's steps, and the slots of those from which an owner deleted a step."""
    steps, slots = {}, {}
    shared: dict[str, str] = {}  # a log's few texts are each held once
    is_large = store.is_embedded and count(store, scenario_id) >= _MANY_SEQUENCES
    query = "schema_embedded_many_steps" if is_large else "steps"
    for row in store.stream(query, scenario=scenario_id):
        texts = row["texts"]
        if row["slots"] is not None:
            if (places := sorted(row["slots"])) != row["slots"]:
                texts = [text for _, text in sorted(zip(row["slots"], texts, strict=True))]
            if places[-1] != len(places):
                slots[row["sequence"]] = places
        steps[row["sequence"]] = tuple(map(shared.setdefault, texts, texts))
    return steps, slots


def texts_by_sequence(store: Store, scenario_id: str) -> dict[str, dict[str, str]]:
    """Return the texts of each sequence's steps, in order and by step id."""
    steps, slots = steps_and_slots(store, scenario_id)
    return {id: texts_by_id(id, texts, slots.get(id)) for id, texts in steps.items()}


def texts_by_id(sequence_id: str, steps: Steps, slots: list[int] | None = None) -> dict[str, str]:
    """Return a sequence's texts by step id."""
    numbered = zip(slots or count_from(1), steps, strict=False)
    return {step_id(sequence_id, slot): text for slot, text in numbered}


def counted_steps(store: Store, scenario_id: str) -> dict[str, str]:
    """Return the text of every step that carries weight, by its id."""
    flagged = {row["id"] for row in store.rows("flags", scenario=scenario_id)}
    sequences = texts_by_sequence(store, scenario_id)
    return {
        s: text for id in sorted(sequences.keys() - flagged) for s, text in sequences[id].items()
    }


def in_file_order(store: Store, scenario_id: str) -> list[Row]:
    """Return the id, key, source, flag, origin and labels of each of a scenario's sequences."""
    return list(map(_decoded, store.rows("sequences", scenario=scenario_id)))


def marked(store: Store, *scenario_ids: str) -> list[Row]:
    """Return the scenario, id, sources, origin and labels of those with an origin or labels."""
    return list(map(_decoded, store.rows("marked_sequences", scenarios=list(scenario_ids))))


def as_written(store: Store, scenario: Scenario) -> list[Sequence]:
    """Return a scenario's sequences in file order, with their origins and labels.

    One whose steps an owner has all deleted is left out.
    """
    texts, found = texts_by_sequence(store, scenario.id), []
    sources = {row["id"]: row["sources"][0] for row in marked(store, scenario.id)}
    for row in in_file_order(store, scenario.id):
        if not (own := texts.get(row["id"])):
            continue
        labels = row["labels"]
        found.append(
            Sequence(
                scenario.name,
                row["key"],
                tuple(own.values()),
                sources.get(row["id"]) or row["source"],
                origin=row["origin"],
                labels=labels and Labels(tuple(labels.of(slot_of(id)) for id in own)),
            )
        )
    return found


def sources(store: Store) -> list[str]:
    """Return every source that a sequence has."""
    return [row["source"] for row in store.rows("sources")]


def count(store: Store, scenario_id: str) -> int:
    """Return how many sequences a scenario has."""
    return store.remembered(
        ("sequence count", scenario_id),
        lambda: store.rows("sequence_count", scenario=scenario_id)[0]["total"],
    )


def nodes(store: Store, scenario_ids: list[str], paths: list[str]) -> list[SequenceNode]:
    """Return the sequences in these scenarios or from these sources."""
    named, sources = set(scenario_ids), set(paths)
    # One query for both would read all properties of every sequence in the store.
    holders = store.rows("scenarios_from_sources", sources=paths) if paths else []
    ids = sorted(named.union(row["id"] for row in holders))
    found = (
        SequenceNode(**_decoded(row))
        for row in (store.rows("sequence_sources", scenarios=ids) if ids else ())
        if row["sources"] and (row["scenario"] in named or not sources.isdisjoint(row["sources"]))
    )
    return sorted(found, key=lambda node: (node.place, node.id))


def create(store: Store, sequences: list[tuple[SequenceNode, Steps]]) -> None:
    """Store new sequences with their steps."""
    _delete_leftovers(store, sequences)
    # Rows are loaded many times faster if they hold no list, and a column is null in all or none.
    kinds = defaultdict(list)
    for node, _ in sequences:
        kinds[bool(node.origin), bool(node.labels)].append(node)
    store.load("create_sequences", map(_sequence_columns, kinds.values()))
    update_sources(store, [node for node, _ in sequences if node.sources[1:]])
    store.load("create_steps", [_step_columns(sequences)])


def update_sources(store: Store, sequences: list[SequenceNode]) -> None:
    """Store which sources have these sequences, and the labels that the first gives them."""
    rows = [
        {"id": s.id, "source": s.source, "sources": s.sources, "labels": _encoded(s)}
        for s in sequences
    ]
    store.change_each("update_sources", rows)


def delete(store: Store, ids: list[str]) -> None:
    """Delete sequences with their steps."""
    store.change_each("delete_steps", ids)
    store.change_each("delete_sequences", ids)


def _sequence_columns(nodes: list[SequenceNode]) -> Columns:
    told = Coded.of((node.scenario, node.sources[0], node.origin) for node in nodes)
    scenarios, paths, origins = zip(*told.values, strict=True)
    shared = {
        "scenario": scenarios,
        "source": list(map(_shown_source, paths, origins)),
        "path": paths,
        "origin": [origin or None for origin in origins],
    }
    return {
        **{name: Coded(values, told.codes) for name, values in shared.items()},
        **{name: list(map(attrgetter(name), nodes)) for name in ("id", "key", "place")},
        "labels": list(map(_encoded, nodes)),
    }


def _shown_source(path: str, origin: str) -> str:
    return origin or os.path.basename(path)


def _step_columns(sequences: list[tuple[SequenceNode, Steps]]) -> Columns:
    texts = [steps for _, steps in sequences]
    ids = StepIds.of([node.id for node, _ in sequences], list(map(len, texts)), {})
    coded = Coded.of(chain.from_iterable(texts))
    return {"sequence": ids.sequences, "id": ids, "slot": ids.slots, "text": coded}


def _encoded(node: SequenceNode) -> str | None:
    return json.dumps(vars(node.labels), ensure_ascii=False) if node.labels else None


def _decoded(row: Row) -> Row:
    """Return a sequence's row with its origin as text and its labels as `Labels`."""
    row["origin"], stored = row["origin"] or "", row["labels"]
    row["labels"] = None
    if stored:
        lists = json.loads(stored)
        steps = tuple(None if own is None else tuple(own) for own in lists["steps"])
        row["labels"] = Labels(steps, tuple(map(tuple, lists["alternatives"])))
    return row


def _delete_leftovers(store: Store, sequences: list[tuple[SequenceNode, Steps]]) -> None:
    """Delete what is left under the ids of these new sequences.

    Deleting a scenario or sequence with Cypher leaves its steps, whose ids are needed again.
    """
    if not sequences or not store.rows("any_step"):
        return
    ends = {step_id(new[0].id, slot): new for new in sequences for slot in (1, len(new[1]))}
    found = (ends[row["id"]] for row in store.rows("existing_steps", rows=list(ends)))
    left = list({node.id: (node, steps) for node, steps in found}.values())
    store.change_each("delete_sequences", [node.id for node, _ in left])
    ids = [id for node, steps in left for id in texts_by_id(node.id, steps)]
    store.change_each("delete_loose_steps", ids)
