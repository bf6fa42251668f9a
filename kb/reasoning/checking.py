"""What is misordered, missing or unexpected among steps."""

from collections.abc import Iterator

import numpy as np

from kb.reasoning.habits import Habits
from kb.reasoning.omissions import omissions
from kb.reasoning.telling import Telling
from kb.results.steps import Problem
from kb.text.wording import wording

# Set so that about one in ten of people's own sequences raises an alarm of any kind.
_MISORDERED = 0.93
_MISSING = 0.85
_FOREIGN = 0.3
_NEW_WORDINGS_IN_LOGS = 0.02
_RARELY_AGAIN = 0.05


def problems(habits: Habits, telling: Telling) -> list[Problem]:
    """In the order of the steps."""
    found = list(_foreign(habits, telling))
    if telling.matched or (habits.size and not telling.texts):
        for find in (_surplus, _misordered, _missing):
            found += find(habits, telling)
    return sorted(found, key=lambda problem: (problem.at, problem.kind != "missing"))


def _misordered(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """Blames as few steps as it can: one that stands far too early is one problem."""
    events, steps, spreads = telling.events, telling.steps, telling.spreads
    firsts = np.sort(np.unique(events, return_index=True)[1])
    events, steps, spreads, sure = (a[firsts] for a in (events, steps, spreads, telling.sure))
    pairs = np.ix_(events, events)
    # Each entry is about the row's step, which stands later, and the column's.
    belief = spreads @ habits.confidence @ spreads.T
    certain = habits.asserted[pairs] | (habits.knowledge.is_tiny & np.outer(sure, sure))
    wrong = habits.before[pairs] & ((belief >= _MISORDERED) | certain) & (steps[:, None] > steps)
    weights = np.where(wrong, belief, 0)
    weights += weights.T
    blame = weights.sum(axis=1)
    while weights.any():
        culprit = int(blame.argmax())
        other = int(weights[culprit].argmax())
        earlier, later = events[max(culprit, other)], events[min(culprit, other)]
        support, against = habits.knowledge.model.counts[[earlier, later], [later, earlier]]
        side = "before" if culprit > other else "after"
        evidence = f"{support} of {support + against} sequences with both have it so"
        if habits.asserted[earlier, later] and (against or not support):
            evidence = "that order was asserted"
        elif not support:
            evidence = "that follows from the order of other events"
        yield Problem(
            kind="misordered",
            at=int(steps[culprit]),
            step=telling.texts[steps[culprit]],
            event=habits.knowledge.events[events[culprit]],
            other_at=int(steps[other]),
            other_step=telling.texts[steps[other]],
            support=int(support),
            against=int(against),
            message=f"It belongs {side} “{telling.texts[steps[other]]}”: {evidence}.",
        )
        blame -= weights[culprit]
        blame[culprit] = weights[culprit] = weights[:, culprit] = 0


def _missing(habits: Habits, telling: Telling) -> Iterator[Problem]:
    left_out, sequences = omissions(habits, telling), habits.knowledge.model.sequences
    for number in np.flatnonzero(left_out.probability >= _MISSING):
        event = habits.knowledge.events[number]
        yield Problem(
            kind="missing",
            at=int(left_out.at[number]),
            event=event,
            support=event.support,
            against=sequences - event.support,
            message=f"“{event.label}” is left out: {event.support} of {sequences} sequences have it.",
        )


def _foreign(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """People keep finding new words, so a step must be far off. In a log, no match is enough."""
    knowledge = habits.knowledge
    uses = knowledge.model.usage[:, 2]
    is_log = np.count_nonzero(uses == 1) <= _NEW_WORDINGS_IN_LOGS * uses.sum()
    for at, (text, (reading, *_)) in enumerate(zip(telling.texts, telling.readings, strict=True)):
        if reading.event is not None or knowledge.matcher.is_stored(text):
            continue
        if is_log or not telling.matched or reading.scores.max(initial=0) < _FOREIGN:
            sequences = knowledge.model.sequences
            yield Problem(
                kind="unexpected",
                at=at,
                step=text,
                support=sequences,
                against=0,
                message="It is like no event of this scenario.",
            )


def _surplus(habits: Habits, telling: Telling) -> Iterator[Problem]:
    """A second one of alternatives, and the same words again for what happens once."""
    counts, seen = habits.knowledge.model.counts, {}
    for event, at in zip(telling.events[telling.sure], telling.steps[telling.sure], strict=True):
        text, rivals = telling.texts[at], np.flatnonzero(habits.exclusive[event])
        other = next((seen[rival] for rival in rivals if rival in seen), None)
        first = seen.setdefault(event, (event, at))
        if other and first[1] == at:
            against = int(counts[event, other[0]] + counts[other[0], event])
            message = f"It is an alternative to “{telling.texts[other[1]]}”: {against} of"
            message += f" {counts[event, event]} sequences with it have both."
        elif first[1] != at and _is_echo(habits, event, text, telling.texts[first[1]]):
            other, against = first, int(habits.recurrence[event] * counts[event, event])
            message = f"It repeats step {first[1] + 1}, and writers tell it once."
        else:
            continue
        yield Problem(
            kind="unexpected",
            at=int(at),
            step=text,
            event=habits.knowledge.events[event],
            other_at=int(other[1]),
            other_step=telling.texts[other[1]],
            support=int(counts[event, event]) - against,
            against=against,
            message=message,
        )


def _is_echo(habits: Habits, event: int, text: str, earlier: str) -> bool:
    once = not habits.repeats[event] and habits.recurrence[event] <= _RARELY_AGAIN
    return once and wording(text) == wording(earlier)
