"""Loading and saving script graphs, and the queries that questions put to a stored one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from hashlib import blake2b
from typing import Any, Self, TypeVar

from cachetools import LRUCache, cached

from kb.columns import StepIds, as_text
from kb.embedding.files import encoder_version
from kb.errors import NotFoundError
from kb.graph import (
    Columnar,
    Edge,
    Event,
    Flag,
    Involvement,
    Link,
    Membership,
    Scenario,
    ScriptGraph,
    Transition,
)
from kb.induction.task import Task
from kb.settings import Settings
from kb.store import corrections, indexes, scenarios, sequences
from kb.store.driver import Row, as_rows
from kb.store.schema import tables
from kb.store.store import Store

GRAPHS_IN_MEMORY = 64  # large ones, or many more of those that a question compares in the library
_FEW_STEPS, _MANY_STEPS = 100, 800
_FEW_LINKS = 100_000  # more get a load of their own, and so need no object each

Item = TypeVar("Item")

# For each field of links: their type, the query that reads them and the one that writes them.
_LINKS: dict[str, tuple[type, str, str]] = {
    "flags": (Flag, "flags", "set_flags"),
    "memberships": (Membership, "memberships", "create_memberships"),
    "before": (Edge, "orders", "create_before"),
    "precedes": (Edge, "edges", "create_precedes"),
    "next": (Transition, "transitions", "create_next"),
    "alternatives": (Link, "alternatives", "create_alternatives"),
    "involvements": (Involvement, "participants", "create_involvements"),
}
_CLEARING = ["delete_memberships", "unlink_events", "clear_flags"]
# Events are linked before the clearing, which so reaches one that an owner only cut loose.
_WRITES_IN_ORDER = [
    *["Event.update_nodes", "link_events", *_CLEARING],
    *["delete_participants", "delete_events"],
]
_NEW_NODES = ["Event.create_events", "create_participants"]


@dataclass(frozen=True)
class GraphRows:
    """This is all that is stored of an induced graph, in a fraction of the graph's memory."""

    scenario: Scenario
    events: Sequence[Event]
    links: dict[str, Columnar[Any]]  # by their fields in `ScriptGraph`
    digest: str
    model: Row  # the properties of its index's node

    @classmethod
    def of(cls, graph: ScriptGraph) -> Self:
        links = {name: Columnar.of(link[0], getattr(graph, name)) for name, link in _LINKS.items()}
        made_from = indexes.digest_of_memberships(graph.index.event_ids, graph.memberships)
        model = indexes.row_of(graph.scenario.id, graph.index, made_from)
        digest = _digest({"events": graph.events, **links})
        return cls(graph.scenario, graph.events, links, digest, model)


class _ReadOnFirstUse(Sequence[Item]):
    """This sequence runs its query when it is first needed. Most questions need few of them."""

    def __init__(self, read: Callable[[], list[Item]]) -> None:
        self._items = cache(read)

    def __len__(self) -> int:
        return len(self._items())

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    def __getitem__(self, place: Any) -> Any:
        return self._items()[place]


def named(store: Store, name: str) -> ScriptGraph:
    """Return the graph of the scenario with this name."""
    return load(store, scenarios.named(store, name))


def load(store: Store, scenario: Scenario) -> ScriptGraph:
    """Return a scenario's graph as it is stored, with an index that fits it."""
    if scenario.settings is None:
        raise NotFoundError(f"The scenario {scenario.name!r} has no graph yet. Run `kb induce`.")

    def read(scenario: Scenario, encoder_version: str | None) -> ScriptGraph:
        parts = _parts(store, scenario.id)
        index = indexes.load(store, scenario, [event.id for event in parts["events"]])
        return ScriptGraph(scenario, index, **parts)

    def remembering() -> Callable[[Scenario, str | None], ScriptGraph]:
        return cached(LRUCache(GRAPHS_IN_MEMORY * _MANY_STEPS, _weight))(read)

    recent = store.remembered("graphs", remembering)
    return recent(scenario, encoder_version(scenario.settings.encoder))


def _weight(graph: ScriptGraph) -> int:
    """A graph's arrays grow with its steps, until its index holds only a sample of them."""
    return min(max(int(graph.index.usage[:, 2].sum()), _FEW_STEPS), _MANY_STEPS)


def memberships(store: Store, scenario_id: str) -> list[Membership]:
    """Return the links from a scenario's steps to its events, without loading its index."""
    return list(_parts(store, scenario_id)["memberships"])


def neighbours(
    store: Store, graph: ScriptGraph, event: int, side: str, direct: bool = False
) -> dict[int, Row]:
    """Return the edges "before" or "after" an event, by the number of their other event."""
    query, id = f"directly_{side}" if direct else side, graph.events[event].id

    def read() -> dict[int, Row]:
        edges = {row.pop("id"): row for row in store.rows(query, event=id)}
        return {graph.number[e]: edges[e] for e in edges if e in graph.number and e != id}

    return store.remembered((query, id), read)


def steps_in_either(store: Store, first: str, second: str) -> list[Row]:
    """Return the steps of the events with these two ids, sequence by sequence."""
    return store.rows("explain", first=first, second=second)


def task(store: Store, scenario: Scenario, settings: Settings) -> tuple[Task, bool]:
    """Return what induction needs, and whether the graph to be replaced was edited with Cypher."""
    return tasks(store, {scenario: settings})[0]


def tasks(store: Store, wanted: dict[Scenario, Settings]) -> list[tuple[Task, bool]]:
    """Return the `task` of each of these scenarios, in fewer queries than one by one."""
    if not (ids := [scenario.id for scenario in wanted]):
        return []
    marked = defaultdict(list)
    for row in sequences.marked(store, *ids):
        marked[row["scenario"]].append(row)
    corrected = {row["id"] for row in store.rows("corrected_scenarios", scenarios=ids)}
    return [_task(store, s, wanted[s], marked[s.id], s.id in corrected) for s in wanted]


def _task(
    store: Store, scenario: Scenario, settings: Settings, marked: list[Row], is_corrected: bool
) -> tuple[Task, bool]:
    previous_events = defaultdict(list)
    index, is_edited = None, False
    if scenario.settings is not None:
        index, _ = indexes.stored(store, scenario.id, settings.encoder)
        parts = _parts(store, scenario.id)
        is_edited = _digest(parts) != scenario.digest
        for membership in parts["memberships"]:
            previous_events[membership.event].append(membership.step)
    steps, slots = sequences.steps_and_slots(store, scenario.id)
    return Task(
        scenario=scenario,
        sequences=steps,
        slots=slots,
        settings=settings,
        corrections=corrections.for_induction(store, scenario.id) if is_corrected else [],
        previous_events=dict(previous_events),
        embedded=index.space.exemplars if index else None,
        origins={row["id"]: row["origin"] for row in marked if row["origin"]},
        labels={row["id"]: row["labels"] for row in marked if row["labels"]},
        sources={row["id"]: row["sources"][0] for row in marked},
    ), is_edited


def save(store: Store, graphs: list[tuple[GraphRows, bool]]) -> None:
    """Store induced graphs, each given with whether the one it replaces was edited."""
    current = scenarios.with_ids(store, [graph.scenario.id for graph, _ in graphs])
    batches: dict[str, list[Any]] = defaultdict(list)
    saved, updated = [], []
    # Deleting a scenario with Cypher leaves its graph behind, under the ids that it gets again.
    new_ids = [event.id for graph, _ in graphs for event in graph.events]
    existing = {row["id"] for row in store.rows("existing_events", rows=new_ids or ["\n"])}
    for graph, is_edited in graphs:
        seen = graph.scenario
        if (scenario := current.get(seen.id)) is None:  # removed meanwhile
            continue
        if scenario.revision != seen.revision and not scenario.stale:  # a newer graph came first
            continue
        is_stale = scenario.revision != seen.revision
        induced = replace(
            scenario,
            stale=is_stale,
            settings=seen.settings,
            digest=graph.digest,
            model_written=seen.model_written,
        )
        if induced == scenario and not is_edited and _has_model(store, graph.model):
            continue
        for name, rows in _rows_to_write(store, graph, scenario, existing).items():
            batches[name] += rows
        saved.append(graph)
        updated.append(induced)
    if not any(scenario.stale for scenario in updated):  # else some of their steps may be gone
        store.expect(sum(len(links) for graph in saved for links in graph.links.values()))
    for name in _WRITES_IN_ORDER:
        store.change_each(name, batches[name])
    for name in filter(batches.get, _NEW_NODES):
        rows = batches[name]
        store.load(name, [{field: [row[field] for row in rows] for field in rows[0]}])
    # The many come first, since a change between two loads by `COPY` costs a checkpoint.
    for name in sorted(_LINKS, key=lambda name: -sum(len(graph.links[name]) for graph in saved)):
        kind, _, write = _LINKS[name]
        links = [graph.links[name] for graph in saved]
        few = Columnar.joined(kind, (own.columns for own in links if len(own) <= _FEW_LINKS))
        store.load(write, [few.columns, *(own.columns for own in links if len(own) > _FEW_LINKS)])
    indexes.save(store, [graph.model for graph in saved])
    scenarios.update(store, updated)


def stored_digest(store: Store, scenario_id: str) -> str:
    """Return the hash of a stored graph that `Scenario.digest` equals unless it was edited."""
    return _digest(_parts(store, scenario_id))


@contextmanager
def not_as_an_edit(store: Store, scenario_ids: Iterable[str]) -> Iterator[None]:
    """Keep what happens to these scenarios' graphs within from being taken for an owner's edit."""
    known = scenarios.by_id(store)
    induced = (id for id in scenario_ids if known[id].settings)
    unedited = [id for id in induced if stored_digest(store, id) == known[id].digest]
    yield
    if not unedited:
        return
    known = scenarios.by_id(store)
    scenarios.update(
        store, [replace(known[id], digest=stored_digest(store, id)) for id in unedited]
    )


def _parts(store: Store, scenario_id: str) -> dict[str, Sequence[Any]]:
    """Return a stored graph's events and links, by their fields in `ScriptGraph`."""
    events = tuple(indexes.events_of(store, scenario_id))
    ids = {event.id for event in events}

    def read(kind: type, query: str) -> list[Any]:
        links = [kind(**row) for row in store.rows(query, scenario=scenario_id)]
        if issubclass(kind, Link | Transition):  # an owner may have linked an event to anything
            return [link for link in links if link.target in ids and link.target != link.source]
        return links

    parts = {name: _ReadOnFirstUse(partial(read, *link[:2])) for name, link in _LINKS.items()}
    return {"events": events, **parts}


def _digest(parts: dict[str, Any]) -> str:
    from pydantic_core import to_json  # several times as fast as `json`

    def spelt(values: Sequence[Any]) -> Iterable[str]:
        return map(bytes.decode, map(to_json, values))

    digest = blake2b(digest_size=16)
    # Without zeros, so that a new property of events leaves the digests of stored graphs valid.
    events = [{name: value for name, value in vars(e).items() if value} for e in parts["events"]]
    digest.update(to_json(sorted(events, key=lambda event: event["id"])))
    for name, (kind, _, _) in _LINKS.items():
        links = Columnar.of(kind, parts[name])
        if isinstance(links.columns.get("step"), StepIds):  # the same bytes, with no row made
            texts = as_text(links.columns.values(), spelt, "[", "]", in_order=True)
            lines: Iterable[bytes] = map(str.encode, texts)
        elif kind is Involvement:  # one from before there were kinds ends in an empty one
            lines = sorted(to_json(row if row[-1] else row[:-1]) for row in links.rows())
        else:
            lines = sorted(map(to_json, links.rows()))
        for line in lines:
            digest.update(line)
        digest.update(b"\n")
    return digest.hexdigest()


def _has_model(store: Store, model: Row) -> bool:
    stored = store.rows("model_summary", scenario=model["scenario"])
    return any(row == {name: model[name] for name in row} for row in stored)


def _rows_to_write(
    store: Store, graph: GraphRows, stored: Scenario, existing: set[str]
) -> dict[str, list[Any]]:
    """Return the rows for each query that stores the graph's nodes or clears away the old graph.

    `existing` has the ids of its events that the store holds already.
    """
    id = stored.id
    participants = {row["id"]: row for row in as_rows(graph.links["involvements"].columns)}
    kept = {event.id: vars(event) for event in graph.events if event.id in existing}
    new = [vars(event) | {"scenario": id} for event in graph.events if event.id not in kept]
    rows: dict[str, list[Any]] = {
        "Event.create_events": new,
        "create_participants": [
            {field: row[field] for field in tables()["Participant"].properties}
            for row in participants.values()
        ],
        "delete_participants": sorted(participants),  # they outlast an event that is deleted
    }
    if stored.settings is None and not kept:
        return rows
    old = _parts(store, id)
    old_ids = {event.id for event in old["events"]}
    return {
        **rows,
        **{name: [id] for name in _CLEARING},
        "Event.update_nodes": list(kept.values()),
        "link_events": [{"scenario": id, "id": event} for event in sorted(kept.keys() - old_ids)],
        "delete_events": sorted(old_ids - kept.keys()),
        "delete_participants": sorted({*participants, *(each.id for each in old["involvements"])}),
    }
