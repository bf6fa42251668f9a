"""Embeddings that need not be computed again."""

import numpy as np

from kb.arrays import Array
from kb.text.encoder import Encoder, load_encoder
from kb.text.phrases import Phrases

_MOST_RECENT = 10_000
_recent: dict[Encoder, "EmbeddingMemory"] = {}


class EmbeddingMemory:
    """An encoder that embeds each distinct text once."""

    def __init__(self, encoder: Encoder, known: Phrases | None = None) -> None:
        self._encoder = encoder
        self._packed: dict[str, Array] = {}
        if known is not None:
            self._remember(known)

    def __len__(self) -> int:
        return len(self._packed)

    def embed(self, texts: list[str]) -> Phrases:
        if new := [text for text in dict.fromkeys(texts) if text not in self._packed]:
            self._remember(self._encoder.embed(new))
        return Phrases(texts, np.array([self._packed[text] for text in texts]))

    def _remember(self, phrases: Phrases) -> None:
        self._packed.update(zip(phrases.texts, phrases.packed, strict=True))


def recent_embeddings(name: str) -> EmbeddingMemory:
    """The process's memory of the phrases that it was lately asked about."""
    encoder = load_encoder(name)
    if encoder not in _recent or len(_recent[encoder]) > _MOST_RECENT:
        _recent[encoder] = EmbeddingMemory(encoder)
    return _recent[encoder]
