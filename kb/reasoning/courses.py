"""Whole runs of a scenario: the usual one, and random ones."""

from random import Random

import numpy as np

from kb.arrays import Array
from kb.reasoning.habits import Habits, obeying
from kb.reasoning.omissions import expected_share

_LEAST_SHARE = 0.25
_USUAL_SHARE = 0.5
_EXPECTED_SHARE = 0.75
_SELDOM_TOGETHER = -1


def typical_course(habits: Habits) -> list[int]:
    """The commonest of each usual choice, and what the writers who took them don't leave out."""
    frequency, exclusive = habits.frequency, habits.exclusive
    chosen = np.zeros(habits.size, bool)
    for event in np.argsort(-frequency, kind="stable"):
        rivals = exclusive[event]
        if rivals.any() and not chosen[rivals].any():
            chosen[event] = frequency[event] + frequency[rivals].sum() >= _USUAL_SHARE
    share = expected_share(habits, 10.0 * chosen)
    optional = np.array([event.is_optional for event in habits.knowledge.events])
    goes_with_choice = (share >= _EXPECTED_SHARE) & (share > frequency + 0.1)
    usual = ~optional & (share >= _LEAST_SHARE) | goes_with_choice
    kept = chosen | usual & ~exclusive.any(axis=1)
    return _of_one_course(habits, kept if kept.any() else frequency >= frequency.max() / 2)


def random_course(habits: Habits, random: Random) -> list[int]:
    """One sequence up to some event and another from there on, made whole and put in order."""
    first = random.choice(habits.paths).tolist()
    cut = random.randrange(len(first))
    strangers = (habits.company[first[: cut + 1]] < _SELDOM_TOGETHER).any(axis=0)
    fitting = np.flatnonzero(habits.has[:, first[cut]] * ~habits.has[:, strangers].any(axis=1))
    second = habits.paths[random.choice(fitting.tolist())].tolist() if len(fitting) else first
    spliced = first[:cut] + second[second.index(first[cut]) :]
    course = _consistent(habits, spliced)

    told = np.isin(np.arange(habits.size), course)
    due = ~told & (expected_share(habits, 1.0 * told) >= _EXPECTED_SHARE)
    for event in np.flatnonzero(due).tolist():
        if not habits.exclusive[event, course].any():
            course.insert(sum(other < event for other in course), event)
    return obeying(np.array(course), habits.before).tolist()


def random_wording(habits: Habits, event: int, random: Random) -> str:
    """One of the most used. The label keeps the capitals of an event that has no other."""
    wordings = habits.knowledge.matcher.wordings(event)[:4]
    if len(wordings) == 1:
        return habits.knowledge.events[event].label
    return random.choices(wordings, range(len(wordings), 0, -1))[0]


def _of_one_course(habits: Habits, wanted: Array) -> list[int]:
    """Of events that never meet and have no order, the commoner.

    A few sequences are too few to prove that they are alternatives.
    """
    linked = habits.before | (habits.knowledge.model.counts > 0)
    linked = linked | linked.T
    kept: list[int] = []
    for event in np.argsort(-habits.frequency, kind="stable").tolist():
        if wanted[event] and linked[event, kept].all():
            kept.append(event)
    return sorted(kept)


def _consistent(habits: Habits, events: list[int]) -> list[int]:
    kept: list[int] = []
    for event in events:
        is_echo = event in kept and (kept[-1] == event or not habits.repeats[event])
        if not is_echo and not habits.exclusive[event, kept].any():
            kept.append(event)
    return kept
