"""Reading what induction needs, and storing the script graphs that it gives."""

import json
from collections import defaultdict
from dataclasses import asdict, replace
from hashlib import blake2b
from typing import Any

import numpy as np

from kb.arrays import Array, sigmoid, unit
from kb.induction.script import Script, Task
from kb.model import Model
from kb.sequences import content_id
from kb.settings import Settings
from kb.store import corrections, scenarios, sequences
from kb.store.driver import Row
from kb.store.scenarios import Scenario
from kb.store.store import Store
from kb.text.phrases import pack

_SUMMARY_EVENTS = 40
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


def save(store: Store, scripts: list[tuple[Scenario, Script]]) -> None:
    """Each script comes with its scenario as it stood when the task was read."""
    current = scenarios.by_id(store)
    batches: dict[str, list[Any]] = defaultdict(list)
    models, updated = [], []
    for seen, script in scripts:
        if (scenario := current.get(seen.id)) is None:  # removed meanwhile
            continue
        rows = _graph_rows(script) | _participant_rows(scenario.id, script)
        model = _model_row(scenario.id, script, rows)
        stored = store.rows("model_summary", scenario=scenario.id)
        if stored and stored[0]["digest"] == model["digest"] and not scenario.stale:
            continue
        old, new = set(), set(script.model.event_ids)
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


def _graph_rows(script: Script) -> dict[str, list[Any]]:
    model = script.model

    def edges(where: Array, **properties: Array) -> list[Row]:
        sources, targets = np.nonzero(where)
        columns = {
            "source": [model.event_ids[event] for event in sources],
            "target": [model.event_ids[event] for event in targets],
            **{name: values[where].round(4).tolist() for name, values in properties.items()},
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    evidence = {
        "confidence": script.confidence,
        "ranker_score": sigmoid(model.ranker_log_odds.astype(np.float64)),
        "support": model.counts,
        "against": model.counts.T,
    }
    return {
        "set_flags": [{"id": id, "flag": flag} for id, flag in script.flags.items()],
        "merge_events": [vars(event) for event in script.events],
        "create_memberships": [vars(membership) for membership in script.memberships],
        "create_before": edges(script.before, **evidence),
        "create_precedes": edges(script.precedes, **evidence),
        "create_next": edges(script.next > 0, probability=script.next),
        "create_alternatives": edges(script.alternatives > 0, confidence=script.alternatives),
    }


def _participant_rows(scenario_id: str, script: Script) -> dict[str, list[Row]]:
    nodes, links = [], []
    for participant in script.participants:
        label = participant.wordings[0]
        id = content_id(scenario_id, label)
        nodes.append({"id": id, "label": label, "wordings": participant.wordings})
        links += [
            {"event": script.events[event].id, "participant": id, "support": support}
            for event, support in participant.support.items()
        ]
    return {"create_participants": nodes, "create_involvements": links}


def _model_row(scenario_id: str, script: Script, rows: dict[str, list[Any]]) -> Row:
    """Beside the model, two small summaries for choosing among scenarios without loading it."""
    data = script.model.to_bytes()
    topic = unit(script.model.space.exemplars.vectors.mean(axis=0))
    main_events = np.argsort(-script.model.counts.diagonal(), kind="stable")[:_SUMMARY_EVENTS]
    return {
        "scenario": scenario_id,
        "settings": json.dumps(asdict(script.model.settings)),
        "digest": blake2b(data + json.dumps(rows).encode(), digest_size=16).hexdigest(),
        "topic": pack(topic).tobytes(),
        "centroids": pack(np.vstack([topic, script.centroids[main_events]])).tobytes(),
        "data": data,
    }
