"""Fits `check`'s choice between a sound list and its repairs, on the held-out scenarios.

New sequences are checked as they were written, and with a step moved or two swapped against an
order on which the script's writers agree. Half of the lists are taken to have such a fault.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from kb.index import TINY_SCENARIO
from kb.matching.steps import read_steps
from kb.questions.repairs import CHECKING, CROWD, FEW, MOVE, SWAP, StepList
from kb.questions.statistics import SequenceStatistics
from training.choices import Choices, fit_choices, or_none
from training.splits import held_out, name_hash
from training.trials import Steps, Trial, crowded, trial

_FALSE_ALARMS_AMONG_FEW, _FALSE_ALARMS_IN_CROWD = 0.075, 0.015  # shares of the sound lists
_FALSE_ALARMS_IN_SMALL_CROWD = 0.03
_USUAL_REUSE = 0.95  # a quantile
_FIRSTS = 0, 2, 4, 6
_CARELESS_JITTER = 0.6
_AGREEING_WRITERS = 3


def fit() -> dict[str, Any]:
    """Return the section."""
    few = [trial(script, FEW, first) for script in held_out() for first in _FIRSTS]
    crowds = [crowded(each, CROWD, 2, _CARELESS_JITTER) for each in few]
    small_crowds = [crowded(each, TINY_SCENARIO, 2, _CARELESS_JITTER) for each in few]
    reuse = [1 - each.graph.derived(SequenceStatistics).novelty for each in few]
    weights = fit_choices(choices for each in few + crowds for choices in _choices(each))
    CHECKING.repair.clear()
    CHECKING.repair.update(weights)
    return asdict(CHECKING) | {
        "least_among_few": _threshold(few, _FALSE_ALARMS_AMONG_FEW),
        "least_in_small_crowd": _threshold(small_crowds, _FALSE_ALARMS_IN_SMALL_CROWD),
        "least_in_crowd": _threshold(crowds, _FALSE_ALARMS_IN_CROWD),
        "most_reuse": round(float(np.quantile(reuse, _USUAL_REUSE)), 3),
    }


def _threshold(trials: list[Trial], false_alarms: float) -> float:
    """Return the chance of a fault that only this share of the sound lists reach."""
    chances = [_read(each, steps).chances().sum() for each in trials for steps in each.unseen]
    return round(float(np.quantile(chances, 1 - false_alarms)), 3)


def _read(trial: Trial, steps: Steps) -> StepList:
    stats = trial.graph.derived(SequenceStatistics)
    return StepList.of(stats, read_steps(stats.matcher, [step.text for step in steps]))


def _choices(trial: Trial) -> Iterator[Choices]:
    """Yield a choice for each fault, and as often one for the list without it."""
    random = np.random.default_rng([name_hash(trial.script), len(trial.graph.memberships)])
    told = (dict.fromkeys(e for step in s for e in step.events) for s in trial.script.sequences)
    orders = Counter(pair for events in told for pair in combinations(events, 2))
    for steps in trial.unseen:
        sound = _read(trial, steps)
        keys = [next(iter(steps[step].events), "") for step in sound.steps]
        agreed = [
            (early, late)
            for (early, one), (late, other) in combinations(enumerate(keys), 2)
            if orders[one, other] >= _AGREEING_WRITERS and not orders[other, one]
        ]
        for kind, way in ((MOVE, 1), (MOVE, -1), (SWAP, 1)) if agreed else ():
            row, place = agreed[random.integers(len(agreed))][::way]
            order = list(range(len(keys)))
            if kind == SWAP:
                order[row], order[place] = place, row
            else:
                order.insert(row, order.pop(place))
            if abs(row - place) == 1:  # moving either neighbour and swapping them are one repair
                kind, row, place = MOVE, min(row, place), max(row, place)
            yield from _choice(sound.take(np.array(order)), (kind, row, place))
            yield from _choice(sound, None)


def _choice(steps: StepList, needed: tuple[int, int, int] | None) -> Iterator[Choices]:
    """Yield the choice among a list's repairs and none, unless it has no repair to choose."""
    right = np.zeros_like(steps.repairs)
    if needed:
        right[needed] = True
    if steps.repairs.any():
        yield or_none(steps.clues(), right[steps.repairs][None], np.array([needed is None]))
