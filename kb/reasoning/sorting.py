"""Putting a caller's steps in order."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby

import numpy as np

from kb.arrays import Floats, logit, sigmoid
from kb.induction.graph import timeline
from kb.reasoning.habits import Habits
from kb.reasoning.interpreting import Reading
from kb.reasoning.telling import Telling
from kb.text.phrases import Phrases

_TRUST_IN_EVENTS = 0.6  # the rest goes to what the ranker sees in the very words

# The log-odds between readings that a general ranker adds, if it has a say.
Addition = Callable[[list[Reading]], Floats | None]


def sort_by_log_odds(steps: list[str], distinct: list[str], log_odds: Floats) -> list[str]:
    """Without a graph. `log_odds` runs over `distinct`, whose order also settles ties."""
    followed = sigmoid(log_odds).sum(axis=0)
    places = {text: (followed[n], n) for n, text in enumerate(distinct)}
    return sorted(steps, key=places.__getitem__)


def sort_steps(habits: Habits, telling: Telling, general: Addition) -> list[str]:
    """Sure matches follow the graph. Within that, a step goes by how many others it follows."""
    firsts = {text: parts[0] for text, parts in zip(telling.texts, telling.readings, strict=True)}
    texts = sorted(firsts)  # so that the order given has no say
    readings = [firsts[text] for text in texts]
    if len(texts) < 2:
        return list(telling.texts)
    places = _places(habits, readings, general(readings))
    copies = Counter(telling.texts)
    ordered = [(texts[n], copy) for n in np.argsort(places) for copy in range(copies[texts[n]])]

    def loops(step: tuple[str, int]) -> bool:
        event = firsts[step[0]].event
        return event is not None and bool(habits.repeats[event])

    # "lather, lather, rinse, rinse" are two rounds.
    runs = (sorted(run, key=lambda s: s[1] * looped) for looped, run in groupby(ordered, loops))
    return [text for run in runs for text, _ in run]


def _places(habits: Habits, readings: list[Reading], added: Floats | None) -> list[float]:
    phrases = [habits.knowledge.matcher.phrase(reading) for reading in readings]
    joined = Phrases([p.texts[0] for p in phrases], np.concatenate([p.packed for p in phrases]))
    log_odds = habits.knowledge.model.ranker.log_odds(joined, joined)
    before = np.zeros(log_odds.shape, bool)
    if matched := [n for n, reading in enumerate(readings) if reading.event is not None]:
        own = [readings[n] for n in matched]
        spreads, sure = np.array([r.spread for r in own]), [not r.uncertain for r in own]
        events, grid = np.array([r.event for r in own]), np.ix_(matched, matched)
        pairs = np.ix_(events, events)
        by_events = logit(np.clip(spreads @ habits.confidence @ spreads.T, 0.001, 0.999))
        log_odds[grid] += _TRUST_IN_EVENTS * (by_events - log_odds[grid])
        before[grid] = habits.asserted[pairs] | habits.before[pairs] & np.outer(sure, sure)
    if added is not None:
        log_odds += added
    return timeline(before, sigmoid(log_odds)).tolist()
