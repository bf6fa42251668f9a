"""Reading what induction needs, and storing the script graphs that it gives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from kb.induction.script import Task
from kb.settings import Settings
from kb.store import corrections, indexes, scenarios, sequences
from kb.store.driver import Row
from kb.store.scenarios import Scenario
from kb.store.script_rows import PARTS, ScriptRows, graph_digest
from kb.store.store import Store

_CLEARING = ["delete_memberships", "unlink_events", "clear_flags"]
# Events are linked before the clearing, which so reaches one that an owner only cut loose.
_IN_ORDER = [
    *"merge_events link_events".split(),
    *_CLEARING,
    *"delete_participants delete_events set_flags".split(),
    *"create_memberships create_before create_precedes create_next".split(),
    *"create_alternatives create_participants create_involvements".split(),
]


def task(store: Store, scenario: Scenario, settings: Settings) -> tuple[Task, bool]:
    """Return what induction needs, and whether the graph to be replaced was edited with Cypher."""
    previous_events = defaultdict(list)
    model, is_edited = None, False
    if scenario.settings is not None:
        model, _ = indexes.stored(store, scenario.id, settings.encoder)
        graph = stored_graph(store, scenario.id)
        is_edited = graph_digest(graph) != scenario.digest
        for row in graph["create_memberships"]:
            previous_events[row["event"]].append(row["step"])
    steps, slots = sequences.steps_and_slots(store, scenario.id)
    return Task(
        scenario_id=scenario.id,
        sequences=steps,
        slots=slots,
        settings=settings,
        corrections=list(corrections.by_number(store, scenario.id).values()),
        previous_events=dict(previous_events),
        embedded=model.space.exemplars if model else None,
    ), is_edited


def stored_graph(store: Store, scenario_id: str) -> dict[str, list[Row]]:
    """Return the rows of a scenario's graph, in the form in which they were given to be stored."""
    return {part: store.rows(query, scenario=scenario_id) for part, query in PARTS.items()}


@contextmanager
def changing_steps(store: Store, scenario_ids: Iterable[str]) -> Iterator[None]:
    """Keep what happens to these scenarios' graphs within from being taken for an owner's edit."""
    known = scenarios.by_id(store)
    unedited = [
        id
        for id in scenario_ids
        if known[id].settings and graph_digest(stored_graph(store, id)) == known[id].digest
    ]
    yield
    known = scenarios.by_id(store)
    digests = {id: graph_digest(stored_graph(store, id)) for id in unedited if id in known}
    scenarios.update(store, [replace(known[id], digest=digest) for id, digest in digests.items()])


def save(store: Store, scripts: list[ScriptRows]) -> None:
    current = scenarios.by_id(store)
    batches: dict[str, list[Any]] = defaultdict(list)
    models, updated = [], []
    for script in scripts:
        seen, rows = script.scenario, dict(script.graph)
        if (scenario := current.get(seen.id)) is None:  # removed meanwhile
            continue
        if scenario.revision != seen.revision and not scenario.stale:  # a newer graph came first
            continue
        is_stale = scenario.revision != seen.revision
        induced = replace(scenario, stale=is_stale, settings=script.settings, digest=script.digest)
        if induced == scenario and not script.is_edited and _has_index(store, script.model):
            continue
        old = {row["id"] for row in store.rows("events", scenario=scenario.id)}
        new = {row["id"] for row in rows["merge_events"]}
        if scenario.settings is not None or _has_leftovers(store, scenario):
            involved = store.rows("participants", scenario=scenario.id)
            stale_ids = {row["id"] for row in involved + rows["create_participants"]}
            rows["delete_participants"] = sorted(stale_ids)
            rows |= {name: [scenario.id] for name in _CLEARING}
        rows["delete_events"] = sorted(old - new)
        rows["link_events"] = [{"scenario": scenario.id, "id": id} for id in sorted(new - old)]
        for name, part in rows.items():
            batches[name] += part
        models.append(script.model)
        updated.append(induced)
    for name in _IN_ORDER:
        store.change_each(name, batches[name])
    indexes.save(store, models)
    scenarios.update(store, updated)


def _has_index(store: Store, model: Row) -> bool:
    stored = store.rows("model_summary", scenario=model["scenario"])
    return any(row == {name: model[name] for name in row} for row in stored)


def _has_leftovers(store: Store, scenario: Scenario) -> bool:
    """Say whether a scenario of this id was deleted with Cypher, which leaves its graph behind."""
    return bool(store.rows("model_summary", scenario=scenario.id))
