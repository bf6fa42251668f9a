"""A script graph as rows for the queries that store it."""

import json
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np

from kb.arrays import Array, sigmoid, unit
from kb.induction.script import Script
from kb.sequences import content_id
from kb.store.driver import Row
from kb.store.scenarios import Scenario
from kb.text.phrases import pack

_SUMMARY_EVENTS = 40


@dataclass(frozen=True)
class ScriptRows:
    scenario: Scenario  # as it stood when its sequences were read
    graph: dict[str, list[Any]]  # by query
    model: Row

    @classmethod
    def of(cls, scenario: Scenario, script: Script) -> Self:
        graph = _graph_rows(script) | _participant_rows(scenario.id, script)
        return cls(scenario, graph, _model_row(scenario.id, script, graph))

    def __len__(self) -> int:
        return sum(map(len, self.graph.values()))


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
    from pydantic_core import to_json  # several times as fast as `json`

    data = script.model.to_bytes()
    topic = unit(script.model.space.exemplars.vectors.mean(axis=0))
    main_events = np.argsort(-script.model.counts.diagonal(), kind="stable")[:_SUMMARY_EVENTS]
    return {
        "scenario": scenario_id,
        "settings": json.dumps(asdict(script.model.settings)),
        "digest": blake2b(data + to_json(rows), digest_size=16).hexdigest(),
        "topic": pack(topic).tobytes(),
        "centroids": pack(np.vstack([topic, script.centroids[main_events]])).tobytes(),
        "data": data,
    }
