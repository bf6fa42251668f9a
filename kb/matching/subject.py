"""What a scenario is about, and how many of a text's telling words its writers use."""

import re
from collections.abc import Container
from functools import lru_cache

import numpy as np

from kb.arrays import Floats
from kb.embedding.encoder import load_encoder, recent_embeddings
from kb.english.wording import wording
from kb.graph import Scenario, ScriptGraph
from kb.matching.events import Matcher

_WORD = re.compile(r"[^\W\d_]{3,}")
_ENDING = re.compile(r"(?<=...)(?:(?<=(\w))\1)?(?:ings?|ie[sd]|e[sd]|[esy])?$")
# The tokenizer numbers its words from here on, the commonest first. Up to the second number they
# are function words, and from the third on they are as telling as any.
_FIRST_WORD, _COMMON_WORDS, _RARE_WORDS = 1995, 150, 10_000
_LEAST_SHARE = 2 / 3
_PARAPHRASE = 0.72  # a cosine, as of "settle the tab" and "pay the bill"


class Subject:
    """What a scenario is about: its topic, its name, and the words that its writers use.

    All of that is known before its graph is loaded. The vectors are in the encoder's topic view.
    """

    def __init__(self, scenario: Scenario, centroids: Floats, wordings: list[str]) -> None:
        """`centroids` are those of the scenario's index, and `wordings` its exemplars."""
        assert scenario.settings is not None
        self.encoder, name = scenario.settings.encoder, wording(scenario.name)
        self.topic, self.centroids = centroids[0], centroids
        self.name = self.embed([name])[0]
        self.name_words = telling_stems(name)
        self.words = set(map(_stem, set(_WORD.findall(" ".join([name, *wordings])))))

    @classmethod
    def of(cls, graph: ScriptGraph) -> "Subject":
        """Return the subject of a graph that is loaded anyway."""
        return cls(graph.scenario, graph.index.centroids(), graph.index.space.exemplars.texts)

    def embed(self, texts: list[str]) -> Floats:
        """Return the topics of wordings, in this scenario's space."""
        return recent_embeddings(self.encoder).embed(texts).topics


def is_guess(graph: ScriptGraph, phrases: list[str], probability: float) -> bool:
    """Say whether a scenario, whose answer has this probability, is only the nearest.

    Many scenarios share "sit down", and any of them can answer for it. But among many, some event
    is also like "feed the dragon". So one that is likelier wrong must have the words, or a close
    paraphrase.
    """
    if probability >= 0.5 or not (stems := telling_stems(wording(" ".join(phrases)))):
        return False
    if share_among(stems, graph.derived(Subject.of).words) >= _LEAST_SHARE:
        return False
    meanings = map(graph.derived(Matcher).read, phrases)
    return any(each.scores.max(initial=0) < _PARAPHRASE for each in meanings)


def share_among(stems: dict[str, float], among: Container[str]) -> float:
    """Return the share of the stems, by their weights, that are among the others."""
    found = sum(weight for stem, weight in stems.items() if stem in among)
    return found / max(sum(stems.values()), 1e-9)


@lru_cache(1 << 12)
def telling_stems(text: str) -> dict[str, float]:
    """Return the stems of a text's words, each with how telling it is, from 0 to 1."""
    stems = {}
    for word in _WORD.findall(text):
        _, token, *rest = load_encoder().tokens(word)
        rank = min(max(token - _FIRST_WORD, 1), _RARE_WORDS) if len(rest) == 1 else _RARE_WORDS
        if rank > _COMMON_WORDS:
            stems[_stem(word)] = np.log(rank / _COMMON_WORDS) / np.log(_RARE_WORDS / _COMMON_WORDS)
    return stems


@lru_cache(1 << 14)
def _stem(word: str) -> str:
    """Return a word without its ending. Unlike a lemma, it is alike for "washing" and "wash"."""
    return _ENDING.sub("", word, count=1)
