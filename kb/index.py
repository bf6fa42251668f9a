"""A scenario's index: the arrays, derived from its graph, that matching and prediction use."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from functools import cached_property
from io import BytesIO
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from kb.arrays import Array, Floats, Ints, sigmoid, unit
from kb.embedding.phrases import Phrases
from kb.embedding.space import WordingSpace
from kb.errors import StoreError
from kb.sequences import content_id
from kb.settings import DEFAULT_ENCODER, Settings

INDEX_VERSION = 1
MOST_PATH_STEPS = 50_000
UNASSIGNED = -1  # in place of an event's number, for a step that has none
TINY_SCENARIO = 10  # below this many sequences, one writer's word counts
_MAIN_EVENTS = 40


class Ranker(Protocol):
    """A ranker orders two wordings of one scenario.

    It is a dataclass of plain arrays, which is how it gets stored, and may also have the field
    `space`. Its class method `fit(corpus)` gives equal rankers for equal corpora.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def log_odds(self, first: Phrases, second: Phrases) -> Floats:
        """Return for each pair (row, column) the log-odds that `first` happens before `second`."""


class _EmbeddedOnUse(Phrases):
    """These are phrases whose embeddings, by the default encoder, were not stored.

    They would be most of a store's size, and that encoder makes a scenario's again in moments.
    """

    def __init__(self, texts: list[str]) -> None:
        object.__setattr__(self, "texts", texts)

    @cached_property
    def packed(self) -> Array:
        from kb.embedding.encoder import load_encoder

        return load_encoder().embed(self.texts).packed


@dataclass(frozen=True)
class ScenarioIndex:
    """Events are numbered in timeline order. The size is bounded whatever the corpus."""

    settings: Settings
    sequences: int  # how many carry weight
    event_ids: list[str]
    space: WordingSpace
    usage: Ints  # rows of (exemplar, event or UNASSIGNED, how many steps)
    counts: Ints  # see `order_counts`
    ranker: Ranker
    ranker_log_odds: Floats  # between events
    paths: list[Ints]  # a sample of the sequences as events, without unassigned steps
    left_out: Array  # sorted hashes of the wordings of activities that have no event
    weighted_counts: Floats | None = None  # where people's sequences outweigh a model's

    @property
    def votes(self) -> Array:
        """The `counts`, with each sequence counted by its weight."""
        return self.counts if self.weighted_counts is None else self.weighted_counts

    def leaves_out(self, text: str) -> bool:
        """Say whether writers used this wording for an activity that the graph lacks."""
        return bool(len(self.left_out)) and hashed([text])[0] in self.left_out

    @cached_property
    def confidence(self) -> Floats:
        """The chance that the row's event comes before the column's, by ranker and counts."""
        return confidence(self.votes, self.ranker_log_odds)

    @property
    def assigned_usage(self) -> Ints:
        """The three columns of `usage`, without the unassigned steps."""
        return self.usage[self.usage[:, 1] != UNASSIGNED].T

    @property
    def is_tiny(self) -> bool:
        return self.sequences < TINY_SCENARIO

    def uses_by_event(self) -> Floats:
        """Return how many steps of the column's event have the row's exemplar as their wording."""
        rows, events, times = self.assigned_usage
        uses = np.zeros((len(self.space.exemplars), len(self.event_ids)), np.float32)
        uses[rows, events] = times
        return uses

    def centroids(self) -> Floats:
        """Return the mean topic of the wordings, then that of each main event's steps."""
        exemplars = self.space.exemplars
        main_events = np.argsort(-self.counts.diagonal(), kind="stable")[:_MAIN_EVENTS]
        of_events = unit(self.uses_by_event().T @ exemplars.topics)[main_events]
        return np.vstack([exemplars.mean_topic, of_events])

    def to_bytes(self) -> bytes:
        """A NumPy archive of plain arrays. Equal models give equal bytes."""
        header = {
            "version": INDEX_VERSION,
            "settings": asdict(self.settings),
            "sequences": self.sequences,
            "event_ids": self.event_ids,
            "exemplars": self.space.exemplars.texts,
        }
        arrays: dict[str, Array] = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "left_out": self.left_out,
            "usage": self.usage.astype(np.int32),
            "counts": self.counts,
            "ranker_log_odds": self.ranker_log_odds,
            "paths": np.concatenate(self.paths).astype(np.int16),
            "path_ends": np.cumsum([len(path) for path in self.paths], dtype=np.int32),
        }
        if self.settings.encoder != DEFAULT_ENCODER:
            arrays["embeddings"] = self.space.exemplars.packed
        if self.weighted_counts is not None:
            arrays["weighted_counts"] = self.weighted_counts
        for field in fields(self.ranker):
            if field.name != "space":
                arrays[f"ranker.{field.name}"] = getattr(self.ranker, field.name)
        archive = BytesIO()
        np.savez_compressed(archive, allow_pickle=False, **arrays)
        return archive.getvalue()

    @staticmethod
    def wordings_in(data: bytes) -> list[str]:
        """Return the exemplars' texts from what `to_bytes` gave, and read nothing else."""
        return _unpack(data)[0]["exemplars"]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header, arrays = _unpack(data)
        settings = Settings(**header["settings"])
        texts, packed = header["exemplars"], arrays.get("embeddings")
        space = WordingSpace(_EmbeddedOnUse(texts) if packed is None else Phrases(texts, packed))
        ranker = settings.load_ranker()
        parts = {
            field.name: space if field.name == "space" else arrays[f"ranker.{field.name}"]
            for field in fields(ranker)
            if field.default is MISSING or f"ranker.{field.name}" in arrays
        }
        return cls(
            settings=settings,
            sequences=header["sequences"],
            event_ids=header["event_ids"],
            space=space,
            usage=arrays["usage"],
            counts=arrays["counts"],
            ranker=ranker(**parts),
            ranker_log_odds=arrays["ranker_log_odds"],
            paths=np.split(arrays["paths"].astype(int), arrays["path_ends"][:-1]),
            left_out=arrays.get("left_out", hashed([])),
            weighted_counts=arrays.get("weighted_counts"),
        )


def confidence(counts: Array, ranker_log_odds: Floats) -> Floats:
    """Return (support + ranker score) / (support + against + 1): the ranker is one more writer."""
    vote = sigmoid(ranker_log_odds.astype(np.float64))
    return np.clip((counts + vote) / (counts + counts.T + 1), 1e-4, 1 - 1e-4)  # 1 means asserted


def hashed(wordings: Iterable[str]) -> Array:
    """Return a sorted array with eight bytes for each wording."""
    return np.sort(np.array([int(content_id(text), 16) for text in wordings], np.uint64))


def _unpack(data: bytes) -> tuple[dict[str, Any], Mapping[str, Array]]:
    arrays = np.load(BytesIO(data), allow_pickle=False)
    header = json.loads(arrays["header"].tobytes())
    if header["version"] > INDEX_VERSION:
        raise StoreError("This graph was induced by a newer scriptkb. Upgrade scriptkb.")
    return header, arrays
