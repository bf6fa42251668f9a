"""What is misordered, missing or unexpected among steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from kb.english.wording import wording
from kb.graph import Event, ScriptGraph
from kb.matching.steps import MatchedSteps
from kb.questions.prediction import omissions
from kb.questions.repairs import CHECKING, StepList
from kb.questions.statistics import SequenceStatistics
from kb.questions.steps import understand
from kb.results.answers import SURE, StepsAnswer

_FIXED_VOCABULARY = 0.05  # the novelty up to which a scenario is a log, and nothing is misread
_MOST_LIKELY_FAULTS = 10  # a list with more needs `sort`
_MOST_PAIRS = 500_000  # of steps, over all of the searches for one
_LEAST_AGREEING = 10, 5  # writers, of a crowd and careful ones
_LEAST_PLAIN = 0.7  # the chance that both steps are read right and their order holds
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


def _misordered(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Blames as few steps as it can: one that stands far too early is one problem."""
    blamed = []
    for culprit, other, chance in _plain_faults(stats, given):
        blamed.append(given.steps[culprit])
        yield _order_problem(stats, given, culprit, other, chance)
    rest = StepList.of(stats, given)
    for _ in range(min(_MOST_LIKELY_FAULTS, 1 + _MOST_PAIRS // (1 + len(rest.steps) ** 2))):
        rest = rest.take(np.flatnonzero(~np.isin(rest.steps, blamed)))
        if (fault := rest.fault()) is None:
            break
        blamed += rest.steps[[fault.step, fault.other][: 1 + fault.is_swap]].tolist()
        culprit, other = next(
            (int(pair[0]), int(pair[1]))
            for pair in product(*map(np.flatnonzero, rest.parts[[fault.step, fault.other]]))
            if stats.before[given.events[max(pair)], given.events[min(pair)]]
        )
        yield _order_problem(stats, given, culprit, other, fault.probability)


def _plain_faults(
    stats: SequenceStatistics, given: MatchedSteps
) -> Iterator[tuple[int, int, float]]:
    """Yield the clashes that no misreading explains: a part, the other part, and the chance.

    The steps are surely matched, and their order was asserted, or most writers have it and one at
    most has not. A label or a stored wording can't be misread at all, so for those any edge counts
    in a log, or where the list copies a handful of writers.
    """
    firsts = np.sort(np.unique(given.events, return_index=True)[1])
    parts = firsts[given.sure[firsts]]
    steps, events = given.steps[parts], given.events[parts]
    pairs, read_right = np.ix_(events, events), given.probabilities[parts, events]
    counts, sequences = stats.index.counts[pairs], stats.index.sequences
    clashes = np.outer(read_right, read_right) * stats.confidence[pairs]
    is_copy = _is_copy(stats, given)
    least = np.interp(is_copy or CHECKING.care(stats), (0, 1), _LEAST_AGREEING)
    is_agreed = (counts >= max(sequences / 2, np.floor(least))) & (counts.T <= 1)
    is_plain = is_agreed & (clashes >= _LEAST_PLAIN) | stats.asserted[pairs]
    if stats.novelty <= _FIXED_VOCABULARY or (stats.index.is_tiny and is_copy):
        stored = np.array([stats.matcher.is_stored(given.texts[step]) for step in steps], bool)
        is_plain |= np.outer(stored, stored)
    clashes *= stats.before[pairs] & (steps[:, None] > steps)
    blame = (clashes + clashes.T).sum(axis=1)  # doubtful clashes too show which step has moved
    plain = clashes * is_plain + (clashes * is_plain).T
    while plain.any():
        culprit = int((blame * plain.any(axis=1)).argmax())
        other = int(plain[culprit].argmax())
        yield parts[culprit], parts[other], plain[culprit, other]
        blame -= clashes[culprit] + clashes[:, culprit]
        plain[culprit] = plain[:, culprit] = 0


def _is_copy(stats: SequenceStatistics, given: MatchedSteps) -> bool:
    """Say whether a list is mostly in the scenario's own words, as a run of a runbook is."""
    return 2 * sum(map(stats.matcher.is_stored, given.texts)) >= len(given.texts)


def _order_problem(
    stats: SequenceStatistics, given: MatchedSteps, culprit: int, other: int, chance: float
) -> Problem:
    later, earlier = given.events[sorted((culprit, other))]
    support, against = stats.index.counts[[earlier, later], [later, earlier]]
    evidence = f"{support} of the {support + against} sequences with both have it so"
    if stats.asserted[earlier, later] and (against or not support):
        evidence = "that order was asserted"
    elif not support:
        evidence = "that follows from the order of other events"
    message = f"It belongs {'before' if culprit > other else 'after'} {{}}: {evidence}."
    return _clash(stats, given, "misordered", (culprit, other), (support, against), chance, message)


def _missing(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Alternatives are missed together, under the likeliest."""
    left_out, sequences = omissions(stats, given), stats.index.sequences
    chances = left_out.probability.copy()
    most = 1 if _is_copy(stats, given) else _unanimity_holds(stats)
    for number in np.argsort(-chances, kind="stable"):
        rivals = np.flatnonzero(stats.exclusive[number])
        chance = min(chances[number] + chances[rivals].sum(), most)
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


def _unanimity_holds(stats: SequenceStatistics) -> float:
    """Return the chance that a new writer tells an event which all have told so far.

    A few writers agree on much by luck. So each is left out in turn, to see how often they tell
    what all the others do.
    """
    others = len(stats.has) - 1
    if others * (1 - _MISSING_SHARE) >= 1 or stats.novelty <= _FIXED_VOCABULARY:
        return 1
    support = stats.has.sum(axis=0)
    told, untold = others * np.sum(support > others), np.sum(support == others)
    return float(told / (told + untold + 1))


def _foreign(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Where people keep finding new words, it is not enough that a step matches no event."""
    least = max(SURE, CHECKING.least_fault(stats)) if stats.index.is_tiny else SURE
    for at, (text, (meaning, *_)) in enumerate(zip(given.texts, given.meanings, strict=True)):
        if meaning.event is not None:
            continue
        is_strict = stats.novelty <= _FIXED_VOCABULARY or not given.matched
        chance = 1 - (meaning.known if is_strict else meaning.on_topic)
        if is_strict or (chance >= least and not stats.matcher.is_stored(text)):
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
