"""What is misordered, missing or unexpected among steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kb.arrays import Array, Floats, logit, sigmoid
from kb.english.wording import wording
from kb.graph import Event, ScriptGraph
from kb.matching.steps import MatchedSteps
from kb.matching.weights import MATCHING, weigh
from kb.questions.prediction import omissions
from kb.questions.statistics import SequenceStatistics
from kb.questions.steps import understand
from kb.results.answers import SURE, StepsAnswer

_FIXED_VOCABULARY = 0.05  # the novelty up to which a scenario is a log, and nothing is misread
_BEYOND_DOUBT = 0.98  # an order this sure makes a problem of a single clash
_MISSING_SHARE = 0.93
_RARELY_AGAIN = 0.05


@dataclass(frozen=True, kw_only=True)
class Problem:
    kind: Literal["misordered", "missing", "unexpected"]
    at: int  # how many steps come before the step, or before the gap
    step: str | None = None
    event: Event | None = None
    other_at: int | None = None  # the step that it clashes with
    other_step: str | None = None
    support: int  # the sequences that show this to be a problem
    against: int  # those that do as the steps do
    probability: float  # that it is one, and no misreading or other way to do it
    message: str


@dataclass(frozen=True, kw_only=True)
class Checked(StepsAnswer):
    problems: list[Problem]  # in the order of the steps

    @property
    def answered(self) -> bool:
        return True


def check(graph: ScriptGraph, steps: list[str]) -> Checked:
    """Return the problems of a list of steps, in the order of the steps."""
    stats, given, listed = understand(graph, steps)
    found = list(_foreign(stats, given))
    if given.matched or (stats.paths and not given.texts):
        for find in _surplus, _misordered, _missing:
            found += find(stats, given)
    found.sort(key=lambda problem: (problem.at, problem.kind != "missing"))
    return Checked(given=listed, problems=found)


class Clashes:
    """The pairs of steps that stand against the graph's order.

    Arrays run over `parts`, which are the first to tell their events. In a clash, the row's part
    belongs before the column's and stands after it.
    """

    def __init__(self, stats: SequenceStatistics, given: MatchedSteps) -> None:
        self._stats, self._given = stats, given
        self.parts = np.sort(np.unique(given.events, return_index=True)[1])
        steps, events = given.steps[self.parts], given.events[self.parts]
        self._pairs = np.ix_(events, events)
        self.reversed: Array = stats.before[self._pairs] & (steps[:, None] > steps)
        chances = given.distributions[self.parts]
        self._belief = (chances @ stats.confidence @ chances.T).clip(1e-4, 1 - 1e-4)

    def clues(self) -> dict[str, Floats]:
        """Return the clues that a clash is a fault. One misread step explains all of its own."""
        weights = (2 * self._belief - 1).clip(0) * self.reversed
        totals = np.log1p((weights + weights.T).sum(axis=1))
        return {
            "order": logit(self._belief),
            "clashes": np.minimum.outer(totals, totals),
            "bias": np.ones(weights.shape),
        }

    def faults(self) -> Floats:
        """Return the probability of each clash that is to be reported, and elsewhere zero."""
        stats, given = self._stats, self._given
        # An event's label or stored wording can't be misread, so the writers' word decides.
        sure = given.sure[self.parts]
        texts = (given.texts[step] for step in given.steps[self.parts])
        stored = sure & np.fromiter(map(stats.matcher.is_stored, texts), bool)
        is_strict = stats.novelty <= _FIXED_VOCABULARY or stats.index.is_tiny
        is_plain = np.outer(stored, stored) & is_strict | (self._belief >= _BEYOND_DOUBT)
        is_plain |= np.outer(sure, sure) & stats.asserted[self._pairs]
        fault = sigmoid(weigh(MATCHING.misordered, self.clues()))
        return self.reversed * np.where(is_plain, self._belief, fault * (fault >= SURE))


def _misordered(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Blames as few steps as it can: one that stands far too early is one problem."""
    found = Clashes(stats, given)
    parts, clashes = found.parts, found.faults()
    clashes += clashes.T
    blame = clashes.sum(axis=1)
    while clashes.any():
        culprit = int(blame.argmax())
        other = int(clashes[culprit].argmax())
        later, earlier = given.events[parts[sorted((culprit, other))]]
        support, against = stats.index.counts[[earlier, later], [later, earlier]]
        evidence = f"{support} of the {support + against} sequences with both have it so"
        if stats.asserted[earlier, later] and (against or not support):
            evidence = "that order was asserted"
        elif not support:
            evidence = "that follows from the order of other events"
        message = f"It belongs {'before' if culprit > other else 'after'} {{}}: {evidence}."
        pair = parts[culprit], parts[other]
        chance = clashes[culprit, other]
        yield _clash(stats, given, "misordered", pair, (support, against), chance, message)
        blame -= clashes[culprit]
        blame[culprit] = clashes[culprit] = clashes[:, culprit] = 0


def _missing(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Alternatives are missed together, under the likeliest."""
    left_out, sequences = omissions(stats, given), stats.index.sequences
    chances = left_out.probability.copy()
    for number in np.argsort(-chances, kind="stable"):
        rivals = np.flatnonzero(stats.exclusive[number])
        chance = min(chances[number] + chances[rivals].sum(), 1)
        if not chances[number] or chance < _MISSING_SHARE:
            continue
        chances[rivals] = 0
        event = stats.events[number]
        support = round(sequences * float(stats.has[:, [number, *rivals]].max(axis=1).mean()))
        what = "it or an alternative" if len(rivals) else "it"
        yield Problem(
            kind="missing",
            at=int(left_out.at[number]),
            event=event,
            support=support,
            against=sequences - support,
            probability=round(float(chance), 4),
            message=f"{support} of {sequences} sequences have {what}.",
        )


def _foreign(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Where people keep finding new words, it is not enough that a step matches no event."""
    for at, (text, (meaning, *_)) in enumerate(zip(given.texts, given.meanings, strict=True)):
        if meaning.event is not None:
            continue
        is_strict = stats.novelty <= _FIXED_VOCABULARY or not given.matched
        chance = 1 - (meaning.known if is_strict else meaning.on_topic)
        if is_strict or (chance >= SURE and not stats.matcher.is_stored(text)):
            yield Problem(
                kind="unexpected",
                at=at,
                step=text,
                support=stats.index.sequences,
                against=0,
                probability=round(chance, 4),
                message="It is like no event of this scenario.",
            )


def _surplus(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """A second one of alternatives, and the same words again for what happens once."""
    counts, firsts = stats.index.counts, dict[int, int]()
    for part in np.flatnonzero(given.sure).tolist():
        event = int(given.events[part])
        first, times = firsts.setdefault(event, part), counts[event, event]
        rival = next((seen for seen in firsts if stats.exclusive[event, seen]), None)
        if first == part and rival is not None:
            other, against = firsts[rival], counts[event, rival] + counts[rival, event]
            message = f"It is an alternative to {{}}: {against} of its {times} sequences have both."
        elif first != part and _is_echo(stats, given, first, part):
            other, against = first, int(stats.recurrence[event] * times)
            message = "It repeats {}, which happens once."
        else:
            continue
        evidence = times - against, against
        read_right = given.probabilities[[part, other], given.events[[part, other]]].prod()
        chance = read_right * (times - against + 1) / (times + 2)
        yield _clash(stats, given, "unexpected", (part, other), evidence, chance, message)


def _is_echo(stats: SequenceStatistics, given: MatchedSteps, first: int, again: int) -> bool:
    event = given.events[first]
    once = not stats.repeats[event] and stats.recurrence[event] <= _RARELY_AGAIN
    return once and len({wording(given.texts[given.steps[p]]) for p in (first, again)}) == 1


def _clash(
    stats: SequenceStatistics,
    given: MatchedSteps,
    kind: Literal["misordered", "unexpected"],
    parts: tuple[int, int],
    evidence: tuple[int, int],
    probability: float,
    message: str,
) -> Problem:
    """A problem of one part with another, which `message` has a place for."""
    at, other_at = given.steps[list(parts)].tolist()
    return Problem(
        kind=kind,
        at=at,
        step=given.texts[at],
        event=stats.events[given.events[parts[0]]],
        other_at=other_at,
        other_step=given.texts[other_at],
        support=int(evidence[0]),
        against=int(evidence[1]),
        probability=round(float(probability), 4),
        message=message.format(f"“{given.texts[other_at]}”"),
    )
