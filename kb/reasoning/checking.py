"""What is misordered, missing or unexpected among steps."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from kb.arrays import Floats, Ints, logit
from kb.reasoning.habits import Habits
from kb.reasoning.omissions import omissions
from kb.reasoning.telling import Telling
from kb.results.steps import Problem
from kb.text.wording import wording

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


def problems(habits: Habits, telling: Telling) -> list[Problem]:
    """In the order of the steps."""
    found = list(_foreign(habits, telling))
    if telling.matched or (habits.paths and not telling.texts):
        for find in _surplus, _misordered, _missing:
            found += find(habits, telling)
    return sorted(found, key=lambda problem: (problem.at, problem.kind != "missing"))


def _misordered(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """Blames as few steps as it can: one that stands far too early is one problem."""
    parts = np.sort(np.unique(telling.events, return_index=True)[1])
    clashes = _clashes(habits, telling, parts)
    clashes += clashes.T
    blame = clashes.sum(axis=1)
    while clashes.any():
        culprit = int(blame.argmax())
        other = int(clashes[culprit].argmax())
        later, earlier = telling.events[parts[sorted((culprit, other))]]
        support, against = habits.knowledge.model.counts[[earlier, later], [later, earlier]]
        evidence = f"{support} of the {support + against} sequences with both have it so"
        if habits.asserted[earlier, later] and (against or not support):
            evidence = "that order was asserted"
        elif not support:
            evidence = "that follows from the order of other events"
        message = f"It belongs {'before' if culprit > other else 'after'} {{}}: {evidence}."
        pair = parts[culprit], parts[other]
        yield _clash(habits, telling, "misordered", pair, (support, against), message)
        blame -= clashes[culprit]
        blame[culprit] = clashes[culprit] = clashes[:, culprit] = 0


def _clashes(habits: Habits, telling: Telling, parts: Ints) -> Floats:
    """How surely the row's part belongs before the column's, where it stands after; else 0."""
    steps, spreads, sure = telling.steps[parts], telling.spreads[parts], telling.sure[parts]
    pairs = np.ix_(telling.events[parts], telling.events[parts])
    belief = np.clip(spreads @ habits.confidence @ spreads.T, 1e-4, 1 - 1e-4)
    doubt = -_DOUBT_OF_LOOSE_MATCHES * np.log(telling.scores[parts])
    is_clear = logit(belief) - np.add.outer(doubt, doubt) >= _bar(habits, _MISORDERED_LOG_ODDS)
    is_clear |= np.outer(sure, sure) & (habits.asserted[pairs] | habits.knowledge.is_tiny)
    # A label or id can't be misread, so it is enough that many writers agree.
    named = np.array([all(r.phrase is None for r in telling.readings[s]) for s in steps], bool)
    counts = habits.knowledge.model.counts[pairs]
    is_clear |= np.outer(named & sure, named & sure) & (counts >= _UNANIMOUS) & (counts.T == 0)
    return belief * (habits.before[pairs] & is_clear & (steps[:, None] > steps))


def _missing(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """Alternatives are missed together, under the likeliest."""
    left_out, sequences = omissions(habits, telling), habits.knowledge.model.sequences
    chances = left_out.probability.copy()
    for number in np.argsort(-chances, kind="stable"):
        rivals = np.flatnonzero(habits.exclusive[number])
        if not chances[number] or chances[number] + chances[rivals].sum() < _MISSING_SHARE:
            continue
        chances[rivals] = 0
        event = habits.knowledge.events[number]
        support = round(sequences * float(habits.has[:, [number, *rivals]].max(axis=1).mean()))
        what = "it or an alternative" if len(rivals) else "it"
        yield Problem(
            kind="missing",
            at=int(left_out.at[number]),
            event=event,
            support=support,
            against=sequences - support,
            message=f"{support} of {sequences} sequences have {what}.",
        )


def _foreign(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """Where people keep finding new words, it is not enough that a step matches no event."""
    for at, (text, (reading, *_)) in enumerate(zip(telling.texts, telling.readings, strict=True)):
        if reading.event is not None:
            continue
        is_far = reading.scores.max(initial=0) < _bar(habits, _FOREIGN_COSINE)
        was_written = habits.knowledge.matcher.is_stored(text)
        if habits.novelty <= _NOVELTY[0] or not telling.matched or (is_far and not was_written):
            yield Problem(
                kind="unexpected",
                at=at,
                step=text,
                support=habits.knowledge.model.sequences,
                against=0,
                message="It is like no event of this scenario.",
            )


def _surplus(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """A second one of alternatives, and the same words again for what happens once."""
    counts, firsts = habits.knowledge.model.counts, dict[int, int]()
    for part in np.flatnonzero(telling.sure).tolist():
        event = int(telling.events[part])
        first, times = firsts.setdefault(event, part), counts[event, event]
        rival = next((seen for seen in firsts if habits.exclusive[event, seen]), None)
        if first == part and rival is not None:
            other, against = firsts[rival], counts[event, rival] + counts[rival, event]
            message = f"It is an alternative to {{}}: {against} of its {times} sequences have both."
        elif first != part and _is_echo(habits, telling, first, part):
            other, against = first, int(habits.recurrence[event] * times)
            message = "It repeats {}, which happens once."
        else:
            continue
        evidence = times - against, against
        yield _clash(habits, telling, "unexpected", (part, other), evidence, message)


def _is_echo(habits: Habits, telling: Telling, first: int, again: int) -> bool:
    event = telling.events[first]
    once = not habits.repeats[event] and habits.recurrence[event] <= _RARELY_AGAIN
    return once and len({wording(telling.texts[telling.steps[p]]) for p in (first, again)}) == 1


def _clash(
    habits: Habits,
    telling: Telling,
    kind: Literal["misordered", "unexpected"],
    parts: tuple[int, int],
    evidence: tuple[int, int],
    message: str,
) -> Problem:
    """A problem of one part with another, which `message` has a place for."""
    at, other_at = telling.steps[list(parts)].tolist()
    return Problem(
        kind=kind,
        at=at,
        step=telling.texts[at],
        event=habits.knowledge.events[telling.events[parts[0]]],
        other_at=other_at,
        other_step=telling.texts[other_at],
        support=int(evidence[0]),
        against=int(evidence[1]),
        message=message.format(f"“{telling.texts[other_at]}”"),
    )


def _bar(habits: Habits, bars: tuple[float, float]) -> float:
    return float(np.interp(habits.novelty, _NOVELTY, bars))
