"""One ranker for all scenarios, seen or not. Answering with it needs only NumPy."""

import json
from dataclasses import dataclass
from io import BytesIO
from typing import Self

import numpy as np

from kb.arrays import Floats
from kb.errors import StoreError
from kb.text.memory import recent_embeddings
from kb.text.phrases import Phrases
from kb.text.wording import wording

GENERAL_VERSION = 1
_LAYERS = ("hidden", "hidden_bias", "output", "output_bias")


@dataclass(frozen=True)
class GeneralRanker:
    """Several small networks that vote. The first axis of each array runs over them.

    A network gives each step a place on a timeline, what it provides and what it needs. A step
    comes first when its place is earlier, and when it provides what the other needs.
    """

    encoder: str
    scale: float  # calibrates the log-odds
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def log_odds(self, scenario: str, steps: list[str]) -> Floats:
        """For each pair (row, column), that the row comes first. `scenario` may be empty."""
        if not steps:
            return np.zeros((0, 0))
        memory = recent_embeddings(self.encoder)
        phrases = memory.embed([wording(step) for step in steps])
        topic = np.zeros_like(phrases.vectors[:1])
        if scenario:
            topic = memory.embed([wording(scenario)]).vectors
        hidden = np.maximum(step_features(phrases, topic) @ self.hidden + self.hidden_bias, 0)
        outputs = hidden @ self.output + self.output_bias
        provides, needs = np.split(outputs[..., 1:], 2, axis=-1)
        leads = provides @ needs.mT / needs.shape[-1] ** 0.5 - outputs[..., :1]
        return self.scale * (leads - leads.mT).mean(axis=0).astype(np.float64)

    def to_bytes(self) -> bytes:
        header = {"version": GENERAL_VERSION, "encoder": self.encoder, "scale": self.scale}
        arrays = {name: getattr(self, name).astype(np.float16) for name in _LAYERS}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        archive = BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = np.load(BytesIO(data), allow_pickle=False)
        header = json.loads(arrays["header"].tobytes())
        if header["version"] > GENERAL_VERSION:
            raise StoreError(
                "The general ranker was trained by a newer scriptkb. Upgrade scriptkb, "
                "or run `kb train` again."
            )
        layers = (arrays[name].astype(np.float32) for name in _LAYERS)
        return cls(header["encoder"], header["scale"], *layers)


def step_features(steps: Phrases, scenarios: Floats) -> Floats:
    """A step's meaning, its verb, and what it shares with its scenario, at about one scale."""
    vectors, width = steps.vectors, scenarios.shape[1]
    shared = vectors * scenarios
    parts = vectors, steps.heads, shared * width**0.5, shared.sum(axis=1, keepdims=True) / 2
    return np.hstack(parts) * (width**0.5 / 2)
