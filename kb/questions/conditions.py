"""What to do in a situation: the events whose steps are done on a condition that covers it."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from kb.arrays import sigmoid
from kb.embedding.encoder import recent_embeddings
from kb.english.conditions import situation, split_condition
from kb.english.nouns import content_words
from kb.english.wording import WORD, check_text, wording
from kb.english.words import lemma
from kb.graph import Event, ScriptGraph
from kb.limits import MAX_STEP_CHARACTERS
from kb.matching.weights import Clues, Weights, weigh
from kb.parameters import fitted
from kb.results.answers import Answer

_LEAST_PROBABILITY = 0.5
_DENIALS = frozenset("no not never nobody nothing none cannot without unless".split())


@dataclass(frozen=True)
class _Fitted:
    covers: Weights  # the log-odds that a condition covers a situation


@dataclass(frozen=True, kw_only=True)
class Response(Event):
    """An event, with the `condition` of the step that speaks of the situation."""

    action: str  # what that step says to do
    probability: float  # that its condition covers the situation


@dataclass(frozen=True, kw_only=True)
class Responses(Answer):
    events: list[Response]  # likeliest first
    conditions: list[str]  # all that the steps set, offered when none covers the situation

    @property
    def answered(self) -> bool:
        return bool(self.events)


def what_if(graph: ScriptGraph, text: str) -> Responses:
    """Return the events that steps call for in a situation, such as "the build fails"."""
    check_text(text, "The situation", MAX_STEP_CHARACTERS)
    if not (steps := graph.derived(_conditional_steps)):
        return Responses(events=[], conditions=[])
    conditions = [condition for _, condition, _ in steps]
    found = clues(wording(text), conditions, graph.index.settings.encoder)
    chances = sigmoid(weigh(fitted(_Fitted, "participants").covers, found)).round(4).tolist()
    best: dict[int, Response] = {}
    for chance, (event, condition, action) in sorted(
        zip(chances, steps, strict=True), key=lambda pair: -pair[0]
    ):
        if chance >= _LEAST_PROBABILITY and event not in best:
            own = vars(replace(graph.events[event], condition=condition))
            best[event] = Response(**own, action=action, probability=chance)
    offered = [] if best else list(dict.fromkeys(conditions))
    return Responses(events=list(best.values()), conditions=offered)


def clues(asked: str, conditions: list[str], encoder: str) -> Clues:
    """Return the clues to whether each condition covers the situation that is asked about."""
    texts = [situation(text) for text in (asked, *conditions)]
    embedded = recent_embeddings(encoder).embed(texts)
    own, *others = [set(map(lemma, content_words(text))) for text in texts]
    denies = np.array([_denies(text) for text in (asked, *conditions)])
    is_opposed = denies[1:] != denies[0]
    is_swapped = np.array([bool(own - other and other - own and own & other) for other in others])
    shared = np.array([len(own & other) / max(len(own | other), 1) for other in others])
    return {
        "action": embedded.vectors[1:] @ embedded.vectors[0],
        "topic": embedded.topics[1:] @ embedded.topics[0],
        "shared_words": shared,
        "swapped_word": is_swapped,
        "denied": is_opposed,
        "denied_in_the_same_words": is_opposed & (shared > 0) & ~is_swapped,
        "constant": np.ones(len(conditions)),
    }


def _denies(text: str) -> bool:
    return sum(word in _DENIALS or word.endswith("n't") for word in WORD.findall(text)) % 2 == 1


def _conditional_steps(graph: ScriptGraph) -> list[tuple[int, str, str]]:
    """Return the event, condition and action of each wording that has one, most used first.

    They come from the wordings too, since an event keeps only a condition that its steps share.
    """
    texts, found = graph.index.space.exemplars.texts, Counter[tuple[int, str, str]]()
    for row, event, uses in graph.index.assigned_usage.T.tolist():
        condition, action = split_condition(texts[row])
        if condition:
            found[event, condition, action or texts[row]] += uses
    worded = {step[:2] for step in found}
    for number, event in enumerate(graph.events):
        if event.condition.strip() and (number, event.condition) not in worded:
            found[number, wording(event.condition), event.label] = event.support
    return [step for step, _ in found.most_common()]
