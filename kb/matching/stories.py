"""A story's clauses, and what the wording of each says about the event that it tells."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kb.arrays import Array, Floats, softmax, sum_by, unit
from kb.embedding.contrast import Polarity
from kb.embedding.encoder import recent_embeddings
from kb.embedding.phrases import Phrases
from kb.english.clauses import Clause, clauses
from kb.english.sentences import sentences
from kb.english.wording import WORD, check_text
from kb.english.words import lemma
from kb.errors import InputError
from kb.index import ScenarioIndex
from kb.matching.scoring import event_kernel, fit_classifier

MAX_TEXT_CHARACTERS = 50_000


@dataclass(frozen=True)
class Story:
    sentences: list[str]
    clauses: list[Clause]
    owners: list[int]  # each clause's sentence

    @classmethod
    def from_text(cls, text: str, what: str = "The text") -> Self:
        check_text(text, what, MAX_TEXT_CHARACTERS)
        return cls._of(sentences(text))

    @classmethod
    def from_sentences(cls, given: list[str]) -> Self:
        if isinstance(given, str):
            raise InputError("`sentences` is a list. Give a whole story as `text`.")
        check_text(" ".join(given), "The text", MAX_TEXT_CHARACTERS)
        return cls._of(given)

    @classmethod
    def _of(cls, told: list[str]) -> Self:
        found = [(owner, clause) for owner, text in enumerate(told) for clause in clauses(text)]
        return cls(told, [clause for _, clause in found], [owner for owner, _ in found])

    def embedded(self, encoder: str) -> Phrases:
        return recent_embeddings(encoder).embed([clause.text for clause in self.clauses])


_NEIGHBOUR_SHARPNESS = 10
_NEIGHBOUR_WEIGHT = 5.6
_CLASSIFIER_WEIGHT = 8.4
_LEMMA_SHARE = 0.4

# Which event a clause tells.
_CLAUSE_WEIGHT = 0.6
_SENTENCE_WEIGHT = 1.2
_STORY_WEIGHT = 1.6
_STORY_PRIOR = 10  # in clauses
_COHESION_WEIGHT = 5
_COHESION_PRIOR = 30  # in sequences

# Whether it tells any.
_LEAD_BONUS = 0.38
_DISTANCE_PENALTY = 12
_OPENING_PENALTY = 2.0
_CLOSING_PENALTY = 1.3
_STATE_PENALTY = 1.5
_UNREAL_PENALTY = 1.0
_LENGTH_BONUS = 1.4
_USUAL_WORDS = 5
_FEWEST_WORDS = 3
_NAMING_COSINE = 0.5
_NAMING_PENALTY = 6
_DENYING_SIMILARITY = 0.55


class ClauseEvidence:
    """Nearest steps, joined by a kernel ridge classifier that learns what sets events apart."""

    def __init__(self, index: ScenarioIndex, name: Floats) -> None:
        """`name` is the embedding of the scenario's name."""
        self._name = name
        self._near_enough = _near_enough(index.sequences)
        self._lemmas = _Lemmas(index.space.exemplars.texts)
        self._space = index.space
        self._polarity = Polarity.of(index.space.exemplars)
        uses = index.uses_by_event().astype(float)
        self._assigned = uses.any(axis=1)
        self._wordings = uses / np.maximum(uses.sum(axis=0), 1)
        self._prior = uses.sum(axis=0) / uses.sum()
        similarity = index.space.similarity(index.space.exemplars)
        self._cohesion = _cohesion(uses, similarity) / (1 + _COHESION_PRIOR / index.sequences)
        lemma_cosines = self._lemmas.cosines(index.space.exemplars.texts)
        self._classifier = fit_classifier(_blend(similarity, lemma_cosines), uses)

    def odds(self, story: Story, phrases: Phrases) -> Floats:
        """For each clause and event, how much likelier the wording is than if it told none."""
        scores, nearest = self._compare(phrases, np.array([c.negated for c in story.clauses]))
        _, sentence, sizes = np.unique(story.owners, return_inverse=True, return_counts=True)
        around = sum_by(sentence, scores) / sizes[:, None]
        # An event that every clause resembles only shares the story's nouns.
        throughout = scores.sum(axis=0) / (len(scores) + _STORY_PRIOR)
        wording = _CLAUSE_WEIGHT * scores + _SENTENCE_WEIGHT * around[sentence]
        which = softmax(wording - _STORY_WEIGHT * throughout + _COHESION_WEIGHT * self._cohesion)
        telling = _LEAD_BONUS * (scores.max(axis=1) - scores.mean(axis=1))
        telling -= _DISTANCE_PENALTY * np.maximum(self._near_enough - nearest, 0)
        telling += np.array([_form(clause) for clause in story.clauses]) - _framing(len(scores))
        # "I took a bath" names the whole scenario, not one of its events.
        telling -= _NAMING_PENALTY * np.maximum(phrases.topics @ self._name - _NAMING_COSINE, 0)
        return which * (np.exp(telling) / (which @ self._prior))[:, None]

    def denied(self, clauses: list[Clause], phrases: Phrases) -> dict[int, int]:
        """By clause, the event that it says did not happen."""
        rows = [row for row, clause in enumerate(clauses) if clause.negated]
        if not rows:
            return {}
        scores, nearest = self._compare(phrases.take(rows), np.zeros(len(rows), bool))
        found = zip(rows, scores.argmax(axis=1).tolist(), nearest, strict=True)
        return {row: event for row, event, near in found if near >= _DENYING_SIMILARITY}

    def _compare(self, phrases: Phrases, negated: Array) -> tuple[Floats, Floats]:
        """Each phrase's log-score for each event, and its similarity to the nearest step."""
        similarity = self._space.similarity(phrases).astype(np.float64)
        opposed = replace(Polarity.of(phrases), negated=negated).contrasts(self._polarity)
        agreeing = np.where(opposed, -1, similarity)
        density = np.exp(_NEIGHBOUR_SHARPNESS * agreeing) @ self._wordings
        neighbours = np.log(density + 1e-12) / _NEIGHBOUR_SHARPNESS
        blended = _blend(similarity, self._lemmas.cosines(phrases.texts))
        votes = event_kernel(blended) @ self._classifier
        scores = _NEIGHBOUR_WEIGHT * neighbours + _CLASSIFIER_WEIGHT * votes
        return scores, agreeing[:, self._assigned].max(axis=1)


class _Lemmas:
    """TF-IDF over the base forms in a scenario's steps, which sees "paid" in "pay"."""

    def __init__(self, steps: list[str]) -> None:
        vocabulary = sorted({lemma(word) for step in steps for word in WORD.findall(step)})
        self._columns = {word: column for column, word in enumerate(vocabulary)}
        held = self._held(steps)
        self._idf = np.log((len(steps) + 1) / held.sum(axis=0))
        self._steps = unit(held * self._idf)

    def cosines(self, texts: list[str]) -> Floats:
        return unit(self._held(texts) * self._idf) @ self._steps.T

    def _held(self, texts: list[str]) -> Floats:
        held = np.zeros((len(texts), len(self._columns)), np.float32)
        for row, text in enumerate(texts):
            lemmas = map(lemma, WORD.findall(text))
            held[row, [self._columns[word] for word in lemmas if word in self._columns]] = 1
        return held


def _cohesion(uses: Floats, similarity: Floats) -> Floats:
    """How alike each event's steps are. A loose event is near much that it does not mean."""
    steps = uses.sum(axis=0)
    to_others = (uses * (similarity @ uses)).sum(axis=0) - similarity.diagonal() @ uses
    return to_others / np.maximum(steps * (steps - 1), 1)


def _framing(clauses: int) -> Floats:
    """A longer story opens with its setting and closes with a comment."""
    at = np.arange(clauses)
    penalty = _OPENING_PENALTY * np.exp(-at / 4) + _CLOSING_PENALTY * np.exp(-at[::-1] / 2)
    return penalty * np.interp(clauses, [4, 20], [0, 1])


def _near_enough(sequences: int) -> float:
    """A clause whose nearest step is less similar is in doubt. More steps bring it nearer."""
    return float(np.interp(np.log(sequences), np.log([1, 3, 10, 100]), [0.21, 0.28, 0.33, 0.42]))


def _blend(similarity: Floats, shared_lemmas: Floats) -> Floats:
    return (1 - _LEMMA_SHARE) * similarity + _LEMMA_SHARE * shared_lemmas


def _form(clause: Clause) -> float:
    """Log-odds from the grammar. Extra words dilute a clause's similarity, so length gives back."""
    length = _LENGTH_BONUS * np.log(max(len(clause.text.split()), _FEWEST_WORDS) / _USUAL_WORDS)
    return float(length - _STATE_PENALTY * clause.is_state - _UNREAL_PENALTY * clause.unreal)
