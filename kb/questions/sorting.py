"""Putting a caller's steps in order."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from kb.arrays import Floats, sigmoid
from kb.embedding.phrases import Phrases
from kb.graph import ScriptGraph
from kb.induction.prior import GeneralRanker
from kb.matching.scoring import PhraseMatch
from kb.partial_orders import timeline
from kb.questions.locating import Located
from kb.questions.pairs import order_log_odds
from kb.questions.statistics import SequenceStatistics
from kb.questions.steps import locating_phrases, understand
from kb.questions.unseen import locate_or_infer, prior_for, prior_log_odds
from kb.results.answers import GivenStep, StepsAnswer
from kb.store.store import Store


@dataclass(frozen=True, kw_only=True)
class SortedSteps(StepsAnswer):
    steps: list[str]
    inferred: bool = False  # no stored scenario fits, and the general ranker answered
    unknown: bool = False  # never true, since the order prior always answers

    @property
    def answered(self) -> bool:
        """A ranker places even a step that matches no event."""
        return True


def sort_anywhere(
    store: Store | None, steps: list[str], scenario: str | None, context: str | None
) -> SortedSteps:
    """Return steps in the order of the scenario that fits, or else of the general ranker."""
    locating, distinct = locating_phrases(steps), sorted(set(steps))
    found = locate_or_infer(store, scenario, context, distinct, locating)
    if isinstance(found, Located):
        return found.answer(sort, steps, prior_for(store, found.graph))
    nearest = dict(zip(distinct, found.nearest, strict=True))
    return SortedSteps(
        scenario=found.name,
        rival_scenarios=found.similar,
        given=[GivenStep(text=text, matches=[], nearest=nearest[text]) for text in steps],
        steps=_by_log_odds(steps, distinct, found.log_odds),
        inferred=True,
    )


def _by_log_odds(steps: list[str], distinct: list[str], log_odds: Floats) -> list[str]:
    """Without a graph. `log_odds` runs over `distinct`, whose order also settles ties."""
    followed = sigmoid(log_odds).sum(axis=0)
    places = {text: (followed[n], n) for n, text in enumerate(distinct)}
    return sorted(steps, key=places.__getitem__)


def sort(graph: ScriptGraph, steps: list[str], prior: GeneralRanker | None = None) -> SortedSteps:
    """Sure matches follow the graph. Within that, a step goes by how many others it follows."""
    stats, given, listed = understand(graph, steps)
    firsts = {text: parts[0] for text, parts in zip(given.texts, given.meanings, strict=True)}
    texts = sorted(firsts)  # so that the order given has no say
    meanings = [firsts[text] for text in texts]
    if len(texts) < 2:
        return SortedSteps(given=listed, steps=list(steps))
    places = _places(stats, meanings, prior_log_odds(graph, meanings, prior) if prior else None)
    copies = Counter(given.texts)
    ordered = [(texts[n], copy) for n in np.argsort(places) for copy in range(copies[texts[n]])]

    def loops(step: tuple[str, int]) -> bool:
        event = firsts[step[0]].event
        return event is not None and bool(stats.repeats[event])

    # "lather, lather, rinse, rinse" are two rounds.
    runs = (sorted(run, key=lambda s: s[1] * looped) for looped, run in groupby(ordered, loops))
    return SortedSteps(given=listed, steps=[text for run in runs for text, _ in run])


def _places(
    stats: SequenceStatistics, meanings: list[PhraseMatch], added: Floats | None
) -> list[float]:
    phrases = [stats.matcher.phrase(meaning) for meaning in meanings]
    joined = Phrases([p.texts[0] for p in phrases], np.concatenate([p.packed for p in phrases]))
    log_odds = order_log_odds(stats.index, meanings, stats.index.ranker.log_odds(joined, joined))
    before = np.zeros(log_odds.shape, bool)
    if matched := [n for n, meaning in enumerate(meanings) if meaning.event is not None]:
        events = np.array([meanings[n].event for n in matched])
        sure, pairs = [not meanings[n].uncertain for n in matched], np.ix_(events, events)
        fixed = stats.asserted[pairs] | stats.before[pairs] & np.outer(sure, sure)
        before[np.ix_(matched, matched)] = fixed
    if added is not None:
        log_odds += added
    return timeline(before, sigmoid(log_odds)).tolist()
