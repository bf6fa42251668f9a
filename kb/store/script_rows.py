"""A script graph as rows for the queries that store it."""

from dataclasses import dataclass
from hashlib import blake2b
from operator import itemgetter
from typing import Any, Self

import numpy as np

from kb.arrays import Array, sigmoid
from kb.induction.script import Script
from kb.sequences import content_id
from kb.settings import Settings
from kb.store import indexes
from kb.store.driver import Row
from kb.store.scenarios import Scenario

# The queries that store a graph's parts, each with the query that reads the part back.
PARTS = {
    "set_flags": "flags",
    "merge_events": "events",
    "create_memberships": "memberships",
    "create_before": "orders",
    "create_precedes": "edges",
    "create_next": "transitions",
    "create_alternatives": "alternatives",
    "create_involvements": "participants",
}


@dataclass(frozen=True)
class ScriptRows:
    scenario: Scenario  # as it stood when its sequences were read
    is_edited: bool  # whether its stored graph had been changed with Cypher by then
    settings: Settings
    graph: dict[str, list[Any]]  # by query
    digest: str
    model: Row

    @classmethod
    def of(cls, scenario: Scenario, is_edited: bool, script: Script) -> Self:
        graph = _graph_rows(script) | _participant_rows(scenario.id, script)
        made_from = indexes.digest_of_memberships(script.model.event_ids, script.memberships)
        model = indexes.row_of(scenario.id, script.model, script.centroids, made_from)
        return cls(scenario, is_edited, script.model.settings, graph, graph_digest(graph), model)

    def __len__(self) -> int:
        return sum(map(len, self.graph.values()))


def graph_digest(graph: dict[str, list[Row]]) -> str:
    """Return a hash of a graph's parts that is the same for rows to store and rows read back."""
    from pydantic_core import to_json  # several times as fast as `json`

    digest = blake2b(digest_size=16)
    for rows in map(graph.__getitem__, PARTS):
        values = map(itemgetter(*sorted(rows[0])), rows) if rows else ()
        digest.update(b"".join(sorted(map(to_json, values))) + b"\n")
    return digest.hexdigest()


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
            nodes[-1] | {"event": script.events[event].id, "support": support}
            for event, support in participant.support.items()
        ]
    return {"create_participants": nodes, "create_involvements": links}
