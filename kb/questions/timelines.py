"""Where an event falls in a story, even one that the story leaves out, or in a scenario's graph."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from kb.arrays import Floats, softmax
from kb.embedding.encoder import recent_embeddings
from kb.english.timing import stems
from kb.graph import ScriptGraph
from kb.induction.prior import order_prior
from kb.matching.events import Matcher
from kb.matching.everyday import everyday
from kb.matching.stories import Story, StoryReader
from kb.matching.weights import Clues, Weights, weigh
from kb.parameters import fitted
from kb.settings import DEFAULT_ENCODER

Words = frozenset[str]  # stems


@dataclass(frozen=True)
class OptionWeights:
    """`training/fit_options.py` fits these in turn."""

    place: Weights = field(default_factory=dict)  # at which clause of a story an event falls
    order: Weights = field(default_factory=dict)  # which option is right, if any claims an order
    order_without_story: Weights = field(default_factory=dict)
    plain: Weights = field(default_factory=dict)  # and if none does
    plain_without_story: Weights = field(default_factory=dict)


OPTIONS = fitted(OptionWeights, "options")


class GraphTimeline:
    """A scenario's events in their usual order."""

    def __init__(self, graph: ScriptGraph) -> None:
        self._matcher = matcher = graph.derived(Matcher)
        self.times = np.array([event.position for event in graph.events])  # from 0 to 1
        # 1 where the row's place surely comes before the column's, and -1 where after.
        self.earlier = graph.index.confidence - graph.index.confidence.T
        self._words = [
            frozenset[str]().union(*map(stems, matcher.wordings(number, event.label)[:30]))
            for number, event in enumerate(graph.events)
        ]

    def places(self, events: list[str]) -> Floats:
        """Return the probability that the row's phrase means the column's event."""
        self._matcher.read_ahead(events)
        return np.array([self._matcher.read(event).probabilities for event in events])

    def shared(self, texts: list[Words]) -> Floats:
        """Return the share of the row's words that the steps of the column's event have."""
        return np.array([[len(t & own) / max(len(t), 1) for own in self._words] for t in texts])


class StoryTimeline:
    """A story's clauses in the order in which they happen, with its scenario's graph if known."""

    def __init__(
        self, story: Story, graph: ScriptGraph | None, weights: Weights = OPTIONS.place
    ) -> None:
        size = len(story.clauses)
        self.phrases = story.embedded(DEFAULT_ENCODER)
        self.times = (np.arange(size) + 0.5) / size
        # What falls at a clause and is not that clause follows from it: "after the bell rang".
        self.earlier = np.where(self.times[:, None] < self.times, 1.0, -1.0)
        self._graph, self._weights = graph, weights
        self._told = graph.derived(StoryReader).told(story) if graph else np.zeros((size, 0))
        self._actions = everyday().action_scores(self.phrases).clip(0.05, 1)
        self._clause_words = [stems(clause.text) for clause in story.clauses]
        by_sentence = list(map(stems, story.sentences))
        self._sentence_words = [by_sentence[owner] for owner in story.owners]
        self.uses = Counter(word for words in by_sentence for word in words)

    def places(self, events: list[str]) -> Floats:
        """Return the probability that the row's event falls at the column's clause."""
        return softmax(weigh(self._weights, self.clues(events)))

    def clues(self, events: list[str]) -> Clues:
        """Return what says so: the wording, and the order in which such things happen."""
        own = recent_embeddings(DEFAULT_ENCODER).embed(events)
        no_topic = np.zeros_like(own.topics[:1])
        earlier = np.tanh(order_prior().between(own, self.phrases, no_topic) / 2) * self._actions
        # At the right place, the event is later than the clauses so far, and earlier than the rest.
        so_far = np.cumsum(earlier, axis=1)
        meant = self._graph.derived(GraphTimeline).places(events) if self._graph else None
        return {
            "action": own.vectors @ self.phrases.vectors.T,
            "words": self._shared(list(map(stems, events)), self._clause_words),
            "is_action": self._actions,
            "same_event": 0.0 if meant is None else meant @ self._told.T,
            "order": (so_far[:, -1:] - 2 * so_far + earlier) / len(self.times),
        }

    def shared(self, texts: list[Words]) -> Floats:
        """Return how many of the row's words the sentence of the column's clause has."""
        return self._shared(texts, self._sentence_words)

    def _shared(self, texts: list[Words], told: list[Words]) -> Floats:
        """A word that runs through the story says little about where something happens."""
        shares = np.zeros((len(texts), len(told)))
        for row, words in zip(shares, texts, strict=True):
            for word in sorted(words & self.uses.keys()):
                row += np.array([word in each for each in told]) / self.uses[word] ** 0.5
            row /= max(len(words), 1) ** 0.5
        return shares
