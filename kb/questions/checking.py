"""What is misordered, missing or unexpected among steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kb.arrays import Floats, Ints, logit
from kb.english.wording import wording
from kb.graph import Event, ScriptGraph
from kb.matching.steps import MatchedSteps
from kb.questions.prediction import omissions
from kb.questions.statistics import SequenceStatistics
from kb.questions.steps import understand
from kb.results.answers import StepsAnswer

# Set so that under one in ten development sequences raises an alarm of any kind. Where there
# are two values, the first is for a fixed vocabulary and the second for free text, in which a
# seeming fault is often a misreading.
_NOVELTY = (0.05, 0.55)
_MISORDERED_LOG_ODDS = (1.4, 4.9)
_FOREIGN_COSINE = (0.65, 0.35)
_MISSING_SHARE = 0.93
_DOUBT_OF_LOOSE_MATCHES = 4
_RARELY_AGAIN = 0.05
_UNANIMOUS = 15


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
    parts = np.sort(np.unique(given.events, return_index=True)[1])
    clashes = _clashes(stats, given, parts)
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
        yield _clash(stats, given, "misordered", pair, (support, against), message)
        blame -= clashes[culprit]
        blame[culprit] = clashes[culprit] = clashes[:, culprit] = 0


def _clashes(stats: SequenceStatistics, given: MatchedSteps, parts: Ints) -> Floats:
    """How surely the row's part belongs before the column's, where it stands after; else 0."""
    steps, distributions, sure = given.steps[parts], given.distributions[parts], given.sure[parts]
    pairs = np.ix_(given.events[parts], given.events[parts])
    belief = np.clip(distributions @ stats.confidence @ distributions.T, 1e-4, 1 - 1e-4)
    doubt = -_DOUBT_OF_LOOSE_MATCHES * np.log(given.scores[parts])
    is_clear = logit(belief) - np.add.outer(doubt, doubt) >= _bar(stats, _MISORDERED_LOG_ODDS)
    is_clear |= np.outer(sure, sure) & (stats.asserted[pairs] | stats.index.is_tiny)
    # A label or id can't be misread, so it is enough that many writers agree.
    named = np.array([all(r.phrase is None for r in given.meanings[s]) for s in steps], bool)
    counts = stats.index.counts[pairs]
    is_clear |= np.outer(named & sure, named & sure) & (counts >= _UNANIMOUS) & (counts.T == 0)
    return belief * (stats.before[pairs] & is_clear & (steps[:, None] > steps))


def _missing(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Alternatives are missed together, under the likeliest."""
    left_out, sequences = omissions(stats, given), stats.index.sequences
    chances = left_out.probability.copy()
    for number in np.argsort(-chances, kind="stable"):
        rivals = np.flatnonzero(stats.exclusive[number])
        if not chances[number] or chances[number] + chances[rivals].sum() < _MISSING_SHARE:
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
            message=f"{support} of {sequences} sequences have {what}.",
        )


def _foreign(stats: SequenceStatistics, given: MatchedSteps) -> Iterator[Problem]:
    """Where people keep finding new words, it is not enough that a step matches no event."""
    for at, (text, (meaning, *_)) in enumerate(zip(given.texts, given.meanings, strict=True)):
        if meaning.event is not None:
            continue
        is_far = meaning.scores.max(initial=0) < _bar(stats, _FOREIGN_COSINE)
        was_written = stats.matcher.is_stored(text)
        if stats.novelty <= _NOVELTY[0] or not given.matched or (is_far and not was_written):
            yield Problem(
                kind="unexpected",
                at=at,
                step=text,
                support=stats.index.sequences,
                against=0,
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
        yield _clash(stats, given, "unexpected", (part, other), evidence, message)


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
        message=message.format(f"“{given.texts[other_at]}”"),
    )


def _bar(stats: SequenceStatistics, bars: tuple[float, float]) -> float:
    return float(np.interp(stats.novelty, _NOVELTY, bars))
