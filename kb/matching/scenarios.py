"""The probability that a text, or a question's phrases, are about each scenario."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kb.arrays import Floats, logit, softmax, unit
from kb.embedding.encoder import recent_embeddings
from kb.embedding.phrases import Phrases
from kb.english.wording import WORD, wording
from kb.english.words import NO_VERBS, lemmas
from kb.graph import ScriptGraph
from kb.matching.events import Matcher
from kb.matching.everyday import Everyday, everyday
from kb.matching.weights import SCENARIOS, weigh

# The clues that compare a text with a scenario, each up to 1. The others say how much is needed.
_LIKENESSES = "topic", "name", "name_words"
_SHARPNESS = 10  # of the kernel whose density around a phrase is a clue
_MOST_WORDINGS = 500
OWN_SCENARIO = 1.0  # in log-odds: people ask more about what they stored than about the library


@dataclass(frozen=True)
class Summary:
    """A scenario in the encoder's topic view."""

    name: str
    sequences: int
    name_vector: Floats
    topic: Floats  # the mean of its steps


@dataclass(frozen=True)
class Aboutness:
    """How far a text is about one scenario, whatever other scenarios there are."""

    score: float  # the weighted mean of the likenesses
    needed: float  # the score at which that scenario is as likely as none
    log_odds: float  # against none


class TextTopic:
    """What a text is about, ready to be compared with many scenarios. Repeats count once."""

    def __init__(
        self, sentences: list[str], clauses: Phrases, activities: Everyday | None = None
    ) -> None:
        """`activities` are those that it may as well be about. Default: the shipped ones."""
        distinct = {text: row for row, text in enumerate(clauses.texts)}
        self._clauses = clauses.take(list(distinct.values())).topics
        self._words = set(lemmas(" ".join(sentences)))
        self.direction = unit(self._clauses.mean(axis=0))
        self._elsewhere = (activities or everyday()).nearest(self.direction)

    def aboutness(self, scenario: Summary) -> Aboutness:
        """Return how far the text has a scenario's topic, and names it."""
        clues, weights = self.clues(scenario), SCENARIOS.text
        likenesses = {name: weights[name] for name in _LIKENESSES}
        log_odds, total = float(weigh(weights, clues)), sum(likenesses.values())
        score = float(weigh(likenesses, clues)) / total
        return Aboutness(score, score - log_odds / total, log_odds)

    def clues(self, scenario: Summary) -> dict[str, float]:
        """Return the clues that the text is about this scenario, as against none."""
        clauses = self._clauses
        # A name such as "process 17" says nothing of its scenario, so a text need not have it.
        is_telling = min(float(scenario.name_vector @ scenario.topic), everyday().telling_name)
        return {
            "topic": float(self.direction @ scenario.topic),
            "name": float((clauses @ scenario.name_vector).max()),
            "name_words": self._share_of(scenario.name),
            "telling_name": is_telling,
            "nearest_activity": float(self._elsewhere[-1]),
            "near_activities": float(self._elsewhere.mean()),
            "short_text": len(clauses) ** -0.5,
            "few_sequences": 1 / max(scenario.sequences, 1),
            "bias": 1.0,
        }

    def _share_of(self, name: str) -> float:
        """Return the share of the name's words that the text has. Long words count for more."""
        weights = {word: len(word) ** 2 for word in lemmas(name)}
        found = sum(weight for word, weight in weights.items() if word in self._words)
        return found / max(sum(weights.values()), 1)


def chances_of_text(fits: Sequence[Aboutness]) -> list[float]:
    """Return the probability of each of a text's candidates. The rest is for none."""
    return softmax(np.array([*(fit.log_odds for fit in fits), 0]))[:-1].tolist()


def chances_of_phrases(
    graphs: Sequence[ScriptGraph], phrases: list[str]
) -> tuple[list[float], float]:
    """Return each graph's probability if the phrases are about one of them, and that of none.

    A graph in which no phrase matches has no chance against one in which some do.
    """
    scores = np.array([weigh(SCENARIOS.phrases, phrase_clues(graph, phrases)) for graph in graphs])
    scores += [OWN_SCENARIO * (1 - graph.scenario.model_written) for graph in graphs]
    contends = [
        any(graph.derived(Matcher).read(phrase).event is not None for phrase in phrases)
        for graph in graphs
    ]
    if any(contends):
        scores = np.where(contends, scores, -np.inf)
    return softmax(scores).tolist(), float(softmax(np.append(scores, 0))[-1])


def phrase_clues(graph: ScriptGraph, phrases: list[str]) -> dict[str, float]:
    """Return the clues that some phrases are steps of this scenario, and not of another or none."""
    matcher, name = graph.derived(Matcher), wording(graph.scenario.name)
    matcher.read_ahead(phrases)
    meanings, texts = list(map(matcher.read, phrases)), list(map(wording, phrases))
    topics = recent_embeddings(graph.index.settings.encoder).embed(texts).topics
    nearness = np.exp(_SHARPNESS * topics @ graph.derived(_topics).T)
    clues: dict[str, ArrayLike] = {
        "on_topic": logit(np.clip([meaning.on_topic for meaning in meanings], 0.002, 0.998)),
        "cosine": [meaning.scores.max(initial=0) for meaning in meanings],
        "density": np.log(nearness.mean(axis=1)) / _SHARPNESS,
        "phrases": np.ones(len(phrases)),
    }
    # One question's phrases are not independent witnesses.
    summed = {clue: float(np.sum(values)) / len(phrases) ** 0.5 for clue, values in clues.items()}
    named = _things(name)
    said = len(named & _things(" ".join(texts))) / max(len(named), 1)
    # Nearly any lone phrase has a word of some scenario's name, as "beat the eggs" has.
    return summed | {"name_words": said * (1 - 1 / len(phrases)), "bias": 1.0}


def _topics(graph: ScriptGraph) -> Floats:
    return graph.index.space.exemplars.topics[:_MOST_WORDINGS].copy()


def _things(text: str) -> set[str]:
    """Return the words that may name things."""
    words = set(WORD.findall(text)) - NO_VERBS
    return {word.removesuffix("s") for word in words if not word.endswith("ing")}
