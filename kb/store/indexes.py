"""Each scenario's index, which is checked against its graph and rebuilt when it doesn't fit.

An index is stored as a `Model` node. Beside its arrays the node has two small summaries, by which
a scenario is chosen without loading every index.
"""

import json
import logging
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from hashlib import blake2b
from typing import Any, get_type_hints
from zipfile import BadZipFile

import numpy as np

from kb.arrays import Floats, Ints
from kb.columns import with_copies
from kb.embedding.encoder import load_encoder
from kb.embedding.files import encoder_version
from kb.embedding.phrases import pack, unpack
from kb.errors import EncoderError
from kb.graph import Columnar, Event, Membership, Scenario
from kb.index import ScenarioIndex
from kb.induction.task import Task
from kb.sequences import content_id, sequence_of
from kb.store import scenarios, sequences
from kb.store.driver import Row
from kb.store.store import Store

log = logging.getLogger("kb")

_DAMAGE = BadZipFile, EOFError, KeyError, ValueError, zlib.error
_EVENT = get_type_hints(Event)

Topics = dict[str, tuple[list[str], Floats]]  # by encoder, scenario ids and their mean embeddings


def load(store: Store, scenario: Scenario, event_ids: list[str]) -> ScenarioIndex:
    """Return the index of the scenario's graph as it is now, which has these events."""
    made_from = _digest(event_ids, store.rows("membership_totals", scenario=scenario.id))
    assert scenario.settings is not None
    index, digest = stored(store, scenario.id, scenario.settings.encoder)
    if index is not None and digest == made_from and index.settings == scenario.settings:
        return index
    return _rebuild(store, scenario, event_ids, made_from, index)


def events_of(store: Store, scenario_id: str) -> list[Event]:
    """Return a scenario's events in timeline order. A property that an owner removed is zero."""
    events = []
    for row in store.rows("Event.events", scenario=scenario_id):
        row["label"] = row["label"] or row["id"]
        given = {name: kind() if row[name] is None else row[name] for name, kind in _EVENT.items()}
        events.append(Event(**given))
    return sorted(events, key=lambda event: (event.position, event.id))


def stored(store: Store, scenario_id: str, encoder: str) -> tuple[ScenarioIndex | None, str]:
    """Return the stored index, if it is whole and by this encoder, and its graph's digest."""
    for row in store.rows("model", scenario=scenario_id):
        index = read(row) if _is_by(row, encoder, encoder_version(encoder)) else None
        if index and index.settings.encoder == encoder:
            return index, row["made_from"]
    return None, ""


def read(row: Row) -> ScenarioIndex | None:
    """Return the index that a `Model` node holds, whichever encoder made it, if it is whole."""
    try:
        return ScenarioIndex.from_bytes(row["data"])
    except _DAMAGE:
        return None


def save(store: Store, rows: list[Row]) -> None:
    """Store the rows that `row_of` made, in place of their scenarios' indexes."""
    store.change_each("delete_models", [row["scenario"] for row in rows])
    for row in rows:
        store.change("create_model", **row)


def row_of(scenario_id: str, index: ScenarioIndex, made_from: str) -> Row:
    """Return the properties of an index's node. `made_from` is the digest of its graph's links."""
    centroids, data = pack(index.centroids()), index.to_bytes()
    return {
        "scenario": scenario_id,
        "settings": json.dumps(asdict(index.settings)),
        "digest": blake2b(data, digest_size=16).hexdigest(),
        "made_from": made_from,
        "encoder": encoder_version(index.settings.encoder) or "",
        "topic": centroids[0].tobytes(),
        "centroids": centroids.tobytes(),
        "data": data,
    }


def digest_of_memberships(event_ids: list[str], memberships: Sequence[Membership]) -> str:
    """Return the digest that `load` finds for a graph with these events and links."""
    columns = Columnar.of(Membership, memberships).columns
    steps, scores = Counter[str](), defaultdict[str, float](float)
    for event, score, times in with_copies(columns["event"], columns["score"]):
        steps[event] += times
        scores[event] += times * score
    return _digest(event_ids, [{"event": e, "steps": steps[e], "score": scores[e]} for e in steps])


def topics(store: Store) -> Topics:
    """Return the mean embedding of every scenario that has a graph and an encoder to ask with."""
    in_use = store.remembered(
        "encoders", lambda: {s.settings.encoder for s in _induced(store) if s.settings}
    )
    versions = {encoder: encoder_version(encoder) for encoder in sorted(in_use)}
    return store.remembered(("topics", *versions.values()), partial(_topics, store, versions))


def centroids(store: Store, scenario_ids: list[str], width: int) -> tuple[Floats, Ints]:
    """Return the rows of `ScenarioIndex.centroids` of each scenario in turn, and their starts."""
    read: dict[str, bytes] = store.remembered("centroids", dict)
    if unread := [id for id in scenario_ids if id not in read]:
        for row in store.rows("centroids", rows=unread):
            read[row["id"]] = row["centroids"] or _centroids_anew(store, row["id"])
    rebuilt = _rebuilt(store)
    packed = [rebuilt[id]["centroids"] if id in rebuilt else read[id] for id in scenario_ids]
    *starts, count = np.cumsum([0, *map(len, packed)]) // width
    return _vectors(b"".join(packed), count), np.array(starts)


def wordings(store: Store, scenario: Scenario) -> list[str]:
    """Return the wordings of a scenario's index as it is stored, or none if it is damaged."""
    rebuilt = _rebuilt(store).get(scenario.id)
    for row in [rebuilt] if rebuilt else store.rows("model", scenario=scenario.id):
        with suppress(*_DAMAGE):
            return ScenarioIndex.wordings_in(row["data"])
    return []


def _centroids_anew(store: Store, scenario_id: str) -> bytes:
    return pack(_of_graph(store, scenarios.by_id(store)[scenario_id]).centroids()).tobytes()


def _of_graph(store: Store, scenario: Scenario) -> ScenarioIndex:
    return load(store, scenario, [event.id for event in events_of(store, scenario.id)])


def _digest(event_ids: list[str], totals: list[Row]) -> str:
    # Scores have four decimals, so their sum rounds alike in whatever order they are added.
    tallies = sorted((row["event"], row["steps"], round(row["score"] * 1e4)) for row in totals)
    return content_id(event_ids, tallies)


def _is_by(row: Row, encoder: str, version: str | None) -> bool:
    """Say whether an index was made by this version of the encoder.

    With the encoder's folder missing, the index still serves for the wordings that it has.
    """
    return version is None or (row["encoder"] or encoder) == version


def _rebuild(
    store: Store,
    scenario: Scenario,
    event_ids: list[str],
    made_from: str,
    old: ScenarioIndex | None,
) -> ScenarioIndex:
    from kb.induction.indexing import rebuild_index

    assert scenario.settings is not None
    memberships = [Membership(**row) for row in store.rows("memberships", scenario=scenario.id)]
    steps, slots = sequences.steps_and_slots(store, scenario.id)
    counted = steps.keys() - {row["id"] for row in store.rows("flags", scenario=scenario.id)}
    if scenario.stale:  # the sequences that came since induction are not in the graph
        counted = counted & {sequence_of(m.step) for m in memberships} or counted
    task = Task(
        scenario,
        {id: steps[id] for id in counted} or steps or {"": (scenario.name,)},
        scenario.settings,
        embedded=old.space.exemplars if old else None,
        slots=slots,
        origins={r["id"]: r["origin"] for r in sequences.marked(store, scenario.id) if r["origin"]},
    )
    is_like_old = old is not None and old.settings == scenario.settings
    index = rebuild_index(task, event_ids, memberships, old if is_like_old else None)
    _rebuilt(store)[scenario.id] = row_of(scenario.id, index, made_from)
    store.write_after_reading(partial(_keep, store, _rebuilt(store), scenarios.by_id(store)))
    return index


def _keep(store: Store, rebuilt: dict[str, Row], seen: dict[str, Scenario]) -> None:
    """Store the rebuilt indexes of the scenarios that are still as they were seen."""
    now = scenarios.by_id(store)
    save(store, [row for id, row in rebuilt.items() if now.get(id) == seen[id]])


def _rebuilt(store: Store) -> dict[str, Row]:
    """Return the rows of the indexes that were rebuilt and are not stored, by scenario id."""
    return store.remembered("rebuilt indexes", dict)


def _induced(store: Store) -> list[Scenario]:
    return sorted((s for s in scenarios.by_id(store).values() if s.settings), key=lambda s: s.id)


def _topics(store: Store, versions: dict[str, str | None]) -> Topics:
    rows = {row["id"]: row for row in store.rows("topics")}
    by_encoder: dict[str, dict[str, Any]] = defaultdict(dict)
    for scenario in _induced(store):
        assert scenario.settings is not None
        encoder, row = scenario.settings.encoder, rows.get(scenario.id)
        if row is None or not _is_by(row, encoder, versions[encoder]):
            try:
                _of_graph(store, scenario)
            except EncoderError as error:
                log.warning("%r is left out. %s", scenario.name, error)
                continue
            row = _rebuilt(store)[scenario.id]
        by_encoder[encoder][scenario.id] = row["topic"]
    return {
        encoder: (list(found), _vectors(b"".join(found.values()), len(found)))
        for encoder, found in by_encoder.items()
        if len(by_encoder) == 1 or _can_load(encoder, len(found))
    }


def _can_load(encoder: str, users: int) -> bool:
    try:
        load_encoder(encoder)
    except EncoderError as error:
        log.warning("Scenarios that were not searched: %d. %s", users, error)
        return False
    return True


def _vectors(data: bytes, count: int) -> Floats:
    return unpack(np.frombuffer(data, np.int8).reshape(count, -1))
