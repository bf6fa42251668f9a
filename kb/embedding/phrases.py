"""Texts together with their embeddings."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, Ints, unit


@dataclass(frozen=True)
class Phrases:
    """Wordings and their embeddings, row for row.

    `packed` holds each text's views, as directions in one byte per dimension. `vectors` tell which
    action it is. `heads` are its first two tokens in context, a stand-in for verb and particle.
    `topics` tell what it is about, so that "get on the bus" lies near "get off the bus".
    """

    texts: list[str]
    packed: Array

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def vectors(self) -> Floats:
        return unpack(self.packed[:, 0])

    @property
    def heads(self) -> Floats:
        return unpack(self.packed[:, 1])

    @property
    def topics(self) -> Floats:
        """A `plain_encoder` other than the default lacks this view, and `vectors` serve as both."""
        return unpack(self.packed[:, 2]) if self.is_by_default_encoder else self.vectors

    @property
    def mean_topic(self) -> Floats:
        """What the texts are about together."""
        return unit(self.topics.mean(axis=0))

    @property
    def is_by_default_encoder(self) -> bool:
        return self.packed.shape[1] > 2

    def take(self, rows: Ints | list[int]) -> "Phrases":
        return Phrases([self.texts[row] for row in np.asarray(rows).tolist()], self.packed[rows])


def pack(vectors: Floats) -> Array:
    """Keep each vector's direction in one byte per dimension."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.rint(127 * vectors / largest).astype(np.int8)


def unpack(packed: Array) -> Floats:
    return unit(packed.astype(np.float32))
