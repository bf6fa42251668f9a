"""Whole runs of a scenario: the usual one, and random ones."""

from dataclasses import dataclass, field
from random import Random

import numpy as np

from kb.arrays import Array
from kb.errors import InputError
from kb.graph import Event, ScriptGraph
from kb.questions.prediction import expected_share
from kb.questions.statistics import SequenceStatistics, obeying
from kb.results.answers import Answer
from kb.results.contents import Expansion

_LEAST_SHARE = 0.25
_USUAL_SHARE = 0.5
_EXPECTED_SHARE = 0.75
_SELDOM_TOGETHER = -1
_MOST_SAMPLES = 1000


@dataclass(frozen=True, kw_only=True)
class ExpandedEvent(Expansion):
    """How an event usually goes, by the scenario that tells it in detail."""

    event: str  # the id of one of the answer's events, or of an earlier expansion's
    events: list[Event]
    model_written: float  # the share of that scenario's sequences that a model wrote


@dataclass(frozen=True, kw_only=True)
class Typical(Answer):
    events: list[Event]  # in timeline order
    hidden: int  # rare or optional events, and alternatives not taken
    expansions: list[ExpandedEvent] = field(default_factory=list)  # only on request


@dataclass(frozen=True, kw_only=True)
class SampledSequence:
    steps: list[str]
    events: list[str]  # the id of each step's event


@dataclass(frozen=True, kw_only=True)
class Sample(Answer):
    seed: int
    sequences: list[SampledSequence]


def typical(graph: ScriptGraph) -> Typical:
    """Return how the scenario usually goes."""
    course = typical_course(graph.derived(SequenceStatistics)) if graph.events else []
    events = [graph.events[event] for event in course]
    return Typical(events=events, hidden=len(graph.events) - len(events))


def sample(graph: ScriptGraph, count: int, seed: int) -> Sample:
    """Return made-up sequences, which are the same for the same seed."""
    if not 1 <= count <= _MOST_SAMPLES:
        raise InputError(f"The count must lie between 1 and {_MOST_SAMPLES:,}.")
    stats, random, sequences = graph.derived(SequenceStatistics), Random(seed), []
    for _ in range(count if stats.paths else 0):
        course = random_course(stats, random)
        steps = [random_wording(stats, event, random) for event in course]
        sequences.append(SampledSequence(steps=steps, events=[graph.events[e].id for e in course]))
    return Sample(seed=seed, sequences=sequences)


def typical_course(stats: SequenceStatistics) -> list[int]:
    """The commonest of each usual choice, and what the writers who took them don't leave out."""
    frequency, exclusive = stats.frequency, stats.exclusive
    chosen = np.zeros(stats.size, bool)
    for event in np.argsort(-frequency, kind="stable"):
        rivals = exclusive[event]
        if rivals.any() and not chosen[rivals].any():
            chosen[event] = frequency[event] + frequency[rivals].sum() >= _USUAL_SHARE
    share = expected_share(stats, 10.0 * chosen)
    optional = np.array([event.is_optional for event in stats.events])
    goes_with_choice = (share >= _EXPECTED_SHARE) & (share > frequency + 0.1)
    usual = ~optional & (share >= _LEAST_SHARE) | goes_with_choice
    kept = chosen | usual & ~exclusive.any(axis=1)
    return _of_one_course(stats, kept if kept.any() else frequency >= frequency.max() / 2)


def random_course(stats: SequenceStatistics, random: Random) -> list[int]:
    """One sequence up to some event and another from there on, made whole and put in order."""
    first = random.choice(stats.paths).tolist()
    cut = random.randrange(len(first))
    strangers = (stats.company[first[: cut + 1]] < _SELDOM_TOGETHER).any(axis=0)
    fitting = np.flatnonzero(stats.has[:, first[cut]] * ~stats.has[:, strangers].any(axis=1))
    second = stats.paths[random.choice(fitting.tolist())].tolist() if len(fitting) else first
    spliced = first[:cut] + second[second.index(first[cut]) :]
    course = _consistent(stats, spliced)

    told = np.isin(np.arange(stats.size), course)
    due = ~told & (expected_share(stats, 1.0 * told) >= _EXPECTED_SHARE)
    for event in np.flatnonzero(due).tolist():
        if not stats.exclusive[event, course].any():
            course.insert(sum(other < event for other in course), event)
    return obeying(np.array(course), stats.before).tolist()


def random_wording(stats: SequenceStatistics, event: int, random: Random) -> str:
    """One of the most used. The label keeps the capitals of an event that has no other."""
    wordings = stats.matcher.wordings(event)[:4]
    if len(wordings) == 1:
        return stats.events[event].label
    return random.choices(wordings, range(len(wordings), 0, -1))[0]


def _of_one_course(stats: SequenceStatistics, wanted: Array) -> list[int]:
    """Of events that never meet and have no order, the commoner.

    A few sequences are too few to prove that they are alternatives.
    """
    linked = stats.before | (stats.index.counts > 0)
    linked = linked | linked.T
    kept: list[int] = []
    for event in np.argsort(-stats.frequency, kind="stable").tolist():
        if wanted[event] and linked[event, kept].all():
            kept.append(event)
    return sorted(kept)


def _consistent(stats: SequenceStatistics, events: list[int]) -> list[int]:
    kept: list[int] = []
    for event in events:
        is_echo = event in kept and (kept[-1] == event or not stats.repeats[event])
        if not is_echo and not stats.exclusive[event, kept].any():
            kept.append(event)
    return kept
