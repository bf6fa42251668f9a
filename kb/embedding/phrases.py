"""Texts together with their embeddings."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, Ints, unit


@dataclass(frozen=True)
class Phrases:
    """Wordings and their embeddings, row for row.

    `packed` holds two directions for each text, in one byte per dimension: its meaning as a
    whole, and its head, the first two tokens in context, a stand-in for verb and particle.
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

    def take(self, rows: Ints | list[int]) -> "Phrases":
        return Phrases([self.texts[row] for row in np.asarray(rows).tolist()], self.packed[rows])


def pack(vectors: Floats) -> Array:
    """Keep each vector's direction in one byte per dimension."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.rint(127 * vectors / largest).astype(np.int8)


def unpack(packed: Array) -> Floats:
    return unit(packed.astype(np.float32))
