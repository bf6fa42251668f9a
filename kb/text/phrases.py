"""Texts together with their embeddings."""

from dataclasses import dataclass

from kb.arrays import Floats, Ints


@dataclass(frozen=True)
class Phrases:
    """Wordings and their unit embeddings, row for row."""

    texts: list[str]
    vectors: Floats

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints | list[int]) -> "Phrases":
        return Phrases([self.texts[row] for row in rows], self.vectors[rows])
