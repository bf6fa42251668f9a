"""The small vectors by which a scenario is chosen without loading every model."""

import json
from collections import defaultdict

import numpy as np

from kb.arrays import Floats
from kb.store.driver import Row
from kb.store.store import Store
from kb.text.phrases import unpack


def topics(store: Store) -> dict[str, tuple[list[str], Floats]]:
    """For each encoder in use, its scenarios' ids and their mean embeddings."""

    def load() -> dict[str, tuple[list[str], Floats]]:
        by_settings = defaultdict(list)
        for row in store.rows("topics"):
            by_settings[row["settings"]].append(row)
        by_encoder: dict[str, list[Row]] = defaultdict(list)
        for settings, rows in by_settings.items():
            by_encoder[json.loads(settings)["encoder"]] += rows
        return {
            encoder: (
                [r["id"] for r in rows],
                _vectors(b"".join(r["topic"] for r in rows), len(rows)),
            )
            for encoder, rows in by_encoder.items()
        }

    return store.remembered("topics", load)


def centroids(store: Store, scenario_id: str, width: int) -> Floats:
    """The scenario's topic, then the mean embeddings of its main events, most attested first."""
    data = store.remembered(
        ("centroids", scenario_id),
        lambda: store.rows("model_summary", scenario=scenario_id)[0]["centroids"],
    )
    return _vectors(data, len(data) // width)


def sequence_count(store: Store, scenario_id: str) -> int:
    return store.remembered(
        ("sequence count", scenario_id),
        lambda: store.rows("sequence_count", scenario=scenario_id)[0]["total"],
    )


def _vectors(data: bytes, count: int) -> Floats:
    return unpack(np.frombuffer(data, np.int8).reshape(count, -1))
