"""What the networks learn from: each script's texts as tokens, with their events and order."""

import json
import random
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize

from kb.embedding import files
from kb.english.wording import without_fillers, wording
from kb.library import LabelledStep, Script

MOST_TOKENS = 48
_NEIGHBOURS = 24

Tokens = list[int]


@dataclass(frozen=True)
class Lesson:
    """One script. Its texts are its name, then its labels, steps and story sentences."""

    texts: list[Tokens]
    paraphrases: Tensor  # each row shares out 1 among the other texts with its events, if any
    order: Tensor  # the share of all ordered pairs that has the row before the column

    @classmethod
    def of(cls, script: Script) -> Self:
        labels = [LabelledStep(label, (key,)) for key, label in script.events.items()]
        steps = [step for steps in (labels, *script.sequences, script.story) for step in steps]
        events: dict[str, set[str]] = {without_fillers(wording(script.name)): set()}
        for step in steps:
            events.setdefault(without_fillers(wording(step.text)), set()).update(step.events)
        keys = list(script.events)
        tells = torch.tensor([[key in told for key in keys] for told in events.values()]).float()

        shared, sizes = tells @ tells.T, tells.sum(1, keepdim=True)
        jaccard = (shared / (sizes + sizes.T - shared).clamp(min=1)).fill_diagonal_(0)

        # Order is counted between events, so that it reaches every pair of their wordings.
        counts = np.zeros((len(keys), len(keys)), np.float32)
        for sequence in script.sequences:
            path = np.array([keys.index(key) for step in sequence for key in step.events])
            np.add.at(counts, tuple(path[ends] for ends in np.triu_indices(len(path), 1)), 1)
        shares = tells / sizes.clamp(min=1)
        shares /= shares.sum(0).clamp(min=1)
        order = shares @ torch.from_numpy(counts).fill_diagonal_(0) @ shares.T

        texts = [_tokenizer().encode(text).ids[1:-1][:MOST_TOKENS] for text in events]
        return cls(texts, normalize(jaccard, p=1), order / order.sum())


def variations(lessons: list[Lesson], count: int) -> list[list[Tokens]]:
    """Return made-up texts for each lesson, on which only the teacher can say what is right.

    They are its texts cut, joined, given another verb, and with words swapped for related ones.
    """
    vocabulary, chance = _vocabulary(), random.Random(0)
    endings = {token for text, token in vocabulary.items() if text.startswith("##")}
    related = _related_words()

    def words_of(tokens: Tokens) -> list[Tokens]:
        words: list[Tokens] = []
        for token in tokens:
            if token not in endings or not words:
                words.append([])
            words[-1].append(token)
        return words

    every = [[words_of(text) for text in lesson.texts] for lesson in lessons]

    def varied(texts: list[list[Tokens]]) -> Tokens:
        words, other, kind = chance.choice(texts), chance.choice(texts), chance.random()
        if kind < 0.25:
            verb = chance.choice([1, 1, 2])
            words = chance.choice(chance.choice(every))[:verb] + words[verb:]
        elif kind < 0.4:
            words = words[: chance.randint(1, len(words))] + other[chance.randrange(len(other)) :]
        elif kind < 0.5:
            words = [*words, [vocabulary[chance.choice(["and", ",", "then"])]], *other]
        elif kind < 0.6:
            words = words[: chance.randint(1, 3)]
        tokens = []
        for word in words:
            is_swapped = word[0] in related and chance.random() < (0.2 if kind < 0.6 else 0.45)
            tokens += [chance.choice(related[word[0]])] if is_swapped else word
        return tokens[:MOST_TOKENS]

    return [[varied(texts) for _ in range(count)] for texts in every]


def word_vectors() -> Tensor:
    """Return all-MiniLM-L6-v2's vector for each token."""
    return torch.from_numpy(np.load(files.word_vectors()))


def _related_words() -> dict[int, list[int]]:
    words = [
        t for text, t in _vocabulary().items() if text.isalpha() and text.isascii() and text[2:]
    ]
    tokens, vectors = torch.tensor(words), word_vectors()
    vectors = normalize(vectors - vectors.mean(0))[tokens].bfloat16()
    nearest = [(some @ vectors.T).topk(1 + _NEIGHBOURS).indices for some in vectors.split(2000)]
    return dict(zip(words, tokens[torch.cat(nearest)[:, 1:]].tolist(), strict=True))


@cache
def _vocabulary() -> dict[str, int]:
    return json.loads(files.english_tokenizer().read_bytes())["model"]["vocab"]


@cache
def _tokenizer() -> Any:
    tokenizer = Tokenizer.from_file(str(files.english_tokenizer()))
    tokenizer.padding = None
    return tokenizer.compile()
