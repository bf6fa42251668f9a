"""The probability that a scenario tells another scenario's event in detail.

It depends on the labels and name of the event's scenario, and on the other's name alone. So each
link can be kept up to date by itself, and inducing a scenario again changes no link to it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kb.arrays import Floats, rounded, sigmoid
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import WORD, wording
from kb.english.words import NO_VERBS
from kb.matching.weights import Weights, weigh
from kb.parameters import fitted
from kb.settings import DEFAULT_ENCODER

LEAST_LINK_CONFIDENCE = 0.75

_ENDING = re.compile(r"(?<=\w{3})(?:ed|e?(?<!s)s)$|(?<=\w\w)ing$")
_SILENT = re.compile(r"(?<=\w\w)e$|(?<=\w{3})[yi]$|(?<=\w(\w))\1$")
_PARTICLES = frozenset({"up", "down", "off", "out", "back", "away", "over", "through"})
_MEANS = frozenset({"with", "by"})
_PREPOSITIONS = _MEANS | {"to", "for", "into", "at", "from", "in", "on", "after", "before", "while"}
_EMPTY_WORDS = NO_VERBS - {"using"} | _PARTICLES | {"i", "we", "you", "one's", "someone"}


def link_weights() -> Weights:
    """Return the weight of each clue, as `training/fit_links.py` fitted it."""
    return fitted(dict, "links")


@dataclass(frozen=True)
class Activity:
    """The parts of a label or a name, as stems.

    Unlike a lemma, a stem is the start of its word, so a store can search labels for it.
    """

    verb: str
    particles: frozenset[str]
    thing: tuple[str, ...]  # what is acted on, with its head last
    preposition: str  # the first one after that
    setting: frozenset[str]  # all that follows it

    @cached_property
    def words(self) -> frozenset[str]:
        return self.setting.union([self.verb], self.thing)

    @property
    def core(self) -> tuple[str, frozenset[str], tuple[str, ...]]:
        """The action, wherever and however it is done."""
        return self.verb, self.particles, self.thing

    @property
    def is_a_way(self) -> bool:
        """Whether it only adds a means to its verb, as "paying with a card" does."""
        return not self.thing and self.preposition in _MEANS

    def may_be(self, other: "Activity") -> bool:
        """Say whether a label's words allow it to be the activity of a name with the same verb."""
        if ("out" in self.particles) != ("out" in other.particles):
            return False
        if len(self.words & other.words) > 1:
            return True
        if other.is_a_way:
            return not self.is_a_way
        return len(other.words) == 1 or (len(self.words), len(other.words)) == (1, 2)


@lru_cache(1 << 16)
def activity(text: str) -> Activity:
    """Return the parts of a phrase that opens with its verb.

    >>> activity("Wrapping the gift boxes") == activity("wrap a gift box")
    True
    """
    words, stems = WORD.findall(text.lower().replace("’", "'")), list[str]()
    preposition, end = "", None
    for word in words:
        if word in _PREPOSITIONS and end is None and (len(stems) > 1 or (stems and word in _MEANS)):
            preposition, end = word, len(stems)
        elif word not in _EMPTY_WORDS and not word.isdigit():
            stems.append(_SILENT.sub("", _ENDING.sub("", word.removesuffix("'s"))))
    verb, setting = stems[0] if stems else "", frozenset(stems[end:] if end else ())
    return Activity(verb, _PARTICLES.intersection(words), tuple(stems[1:end]), preposition, setting)


class Names:
    """Scenarios' names, among which an event finds the few that are worth weighing."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_verb: dict[str, list[tuple[str, Activity]]] = defaultdict(list)
        for name in names:
            if (parts := activity(name)).verb:
                self._by_verb[parts.verb].append((name, parts))

    def candidates(self, label: str, scenario: str) -> list[str]:
        """Return the names that may be for the event with this label in the named scenario.

        A name that holds that of the event's own scenario, or lies within it, is a namesake's.
        """
        own, whole = activity(label), activity(scenario).words
        return [
            name
            for name, parts in self._by_verb.get(own.verb, ())
            if own.may_be(parts) and not (parts.words <= whole or whole <= parts.words)
        ]


def links_of(scenario: str, labels: list[str], names: Names) -> list[dict[str, float]]:
    """Return for each event of a scenario the names that it expands to, with their confidence."""
    links: list[dict[str, float]] = [{} for _ in labels]
    for found, label in zip(links, labels, strict=True):
        if candidates := names.candidates(label, scenario):
            chances = sigmoid(weigh(link_weights(), clues(scenario, labels, label, candidates)))
            scored = zip(candidates, chances.round(4).tolist(), strict=True)
            found.update(pair for pair in scored if pair[1] >= LEAST_LINK_CONFIDENCE)
    return links


def clues(scenario: str, labels: list[str], label: str, candidates: list[str]) -> dict[str, Floats]:
    """Return the clues that each candidate has an event's action, and fits where it happens."""
    texts = list(map(wording, [label, scenario, *candidates]))
    embedded = recent_embeddings(DEFAULT_ENCODER).embed(texts)
    actions, heads, topics = map(rounded, (embedded.vectors, embedded.heads, embedded.topics))
    own, others = activity(label), list(map(activity, candidates))
    said = own.words.union(*(activity(text).words for text in (scenario, *labels)))
    by_candidate = {
        "action": actions[2:] @ actions[0],
        "head": heads[2:] @ heads[0],
        "topic": topics[2:] @ topics[0],
        "same_thing": [o.is_a_way or o.thing[-1:] == own.thing[-1:] for o in others],
        "same_particles": [o.particles == own.particles for o in others],
        "a_way": [o.is_a_way and not own.thing for o in others],
        "narrower_thing": [not said.issuperset(o.thing) for o in others],
        "narrower_setting": [o.preposition not in _MEANS and not said >= o.setting for o in others],
        "other_setting": [not o.words >= own.setting for o in others],
        "is_the_whole": [actions[0] @ actions[1]] * len(others),
        "bias": [1] * len(others),
    }
    return {name: np.array(values, float) for name, values in by_candidate.items()}
