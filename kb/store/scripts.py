"""Reading what induction needs, and storing the script graphs that it gives."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

from kb.induction.script import Task
from kb.model import Model
from kb.settings import Settings
from kb.store import corrections, scenarios, sequences
from kb.store.script_rows import ScriptRows
from kb.store.store import Store

_CLEARING = ["delete_memberships", "unlink_events", "delete_models", "clear_flags"]
_IN_ORDER = [
    *_CLEARING,
    *"delete_participants delete_events set_flags merge_events link_events".split(),
    *"create_memberships create_before create_precedes create_next".split(),
    *"create_alternatives create_participants create_involvements".split(),
]


def settings(store: Store, scenario_id: str) -> Settings | None:
    """Those of the scenario's graph, if it has one."""
    rows = store.rows("model_summary", scenario=scenario_id)
    return Settings(**json.loads(rows[0]["settings"])) if rows else None


def task(store: Store, scenario_id: str, settings: Settings) -> Task:
    previous_events = defaultdict(list)
    embedded = None
    if rows := store.rows("model", scenario=scenario_id):
        encoder, exemplars = Model.embeddings_in(rows[0]["data"])
        embedded = exemplars if encoder == settings.encoder else None
        for row in store.rows("memberships", scenario=scenario_id):
            previous_events[row["event"]].append(row["step"])
    return Task(
        scenario_id=scenario_id,
        sequences=sequences.steps_by_sequence(store, scenario_id),
        settings=settings,
        corrections=list(corrections.by_number(store, scenario_id).values()),
        previous_events=dict(previous_events),
        embedded=embedded,
    )


def save(store: Store, scripts: list[ScriptRows]) -> None:
    current = scenarios.by_id(store)
    batches: dict[str, list[Any]] = defaultdict(list)
    models, updated = [], []
    for script in scripts:
        seen, rows, model = script.scenario, dict(script.graph), script.model
        if (scenario := current.get(seen.id)) is None:  # removed meanwhile
            continue
        if scenario.revision != seen.revision and not scenario.stale:  # a newer graph came first
            continue
        stored = store.rows("model_summary", scenario=scenario.id)
        if stored and stored[0]["digest"] == model["digest"] and not scenario.stale:
            continue
        old, new = set(), {row["id"] for row in rows["merge_events"]}
        if stored:
            old = {row["id"] for row in store.rows("events", scenario=scenario.id)}
            involved = store.rows("participants", scenario=scenario.id)
            rows["delete_participants"] = sorted({row["id"] for row in involved})
            rows |= {name: [scenario.id] for name in _CLEARING}
        rows["delete_events"] = sorted(old - new)
        rows["link_events"] = [{"scenario": scenario.id, "id": id} for id in sorted(new - old)]
        for name, part in rows.items():
            batches[name] += part
        models.append(model)
        updated.append(replace(scenario, stale=scenario.revision != seen.revision))
    for name in _IN_ORDER:
        store.change_each(name, batches[name])
    for model in models:
        store.change("create_model", **model)
    scenarios.update(store, updated)
