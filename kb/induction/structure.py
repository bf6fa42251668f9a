"""What a script says beyond order: alternatives, optional events, repeats, what comes next."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import betaln

from kb.arrays import Array, Floats, Ints, Runs, first_places, unit
from kb.graph import LEAST_CONFIDENCE
from kb.index import UNASSIGNED
from kb.induction.counting import first_occurrences
from kb.induction.parameters import FITTED
from kb.induction.profiles import Profile

_SIGNIFICANCE = 0.05
_SELDOM = 0.7
_HEDGE = re.compile(
    r"\b(?:optional(?:ly)?|maybe|perhaps|possibly|sometimes|"
    r"(?:if|as|when) (?:needed|necessary|desired|required|wanted|applicable)|"
    r"if (?:you|one) (?:want|wish|like|need|prefer|choose)s?)\b"
)


def alternatives(
    counts: Ints, ordered: Array, alike: Array, sequences: int, least_share: float
) -> Floats:
    """For events in the same place that exclude each other, one minus the chance of that; else 0.

    Two events are in the same place if no third is ordered between them and both are ordered
    alike against some third. Fisher's exact test judges how seldom they meet, corrected for the
    number of pairs that had the power to pass. `alike` pairs are paraphrases, never alternatives.
    """
    support, together = counts.diagonal(), counts + counts.T
    steps = ordered.astype(np.float32)
    same_place = (steps @ steps + steps.T @ steps.T == 0) & (steps @ steps.T + steps.T @ steps > 0)
    same_place &= ~alike & ~np.eye(len(counts), dtype=bool)
    # A handful of steps beside a large event is more often an odd wording of it.
    same_place &= np.minimum.outer(support, support) >= least_share * np.add.outer(support, support)
    first, second = np.nonzero(same_place & (np.add.outer(support, support) <= 1.1 * sequences))
    a, b, met = support[first], support[second], together[first, second]
    total = _sequences_in_question(counts, first, second, sequences)
    tests = max(1, np.count_nonzero(_hypergeometric(0, a, b, total) <= _SIGNIFICANCE) // 2)
    chance = np.where(met <= 0.15 * a * b / total, 0.0, 1.0)
    for times in range(met[chance == 0].max(initial=-1) + 1):
        pairs = np.flatnonzero((times <= met) & (met <= 0.15 * a * b / total))
        chance[pairs] += _hypergeometric(times, a[pairs], b[pairs], total[pairs])
    confidence = np.zeros(counts.shape)
    confidence[first, second] = np.where(chance * tests <= _SIGNIFICANCE + 1e-9, 1 - chance, 0)
    return np.maximum(confidence, confidence.T)


def stated_alternatives(pairs: set[tuple[int, int]], votes: Array) -> Floats:
    """Return the confidence of the alternatives that a source states, if the writers bear it out.

    It is the chance that the next sequence with either event lacks the other, by Laplace's rule.
    """
    confidence = np.zeros(votes.shape)
    for first, second in pairs:
        both = votes[first, second] + votes[second, first]
        either = votes[first, first] + votes[second, second] - both
        if both <= (1 - LEAST_CONFIDENCE) * either:
            confidence[first, second] = confidence[second, first] = (either - both + 1) / (
                either + 2
            )
    return confidence


def _sequences_in_question(counts: Ints, first: Ints, second: Ints, sequences: int) -> Ints:
    """For each pair, the sequences of the narrowest branch that both events always lie on."""
    support = counts.diagonal()
    lies_on = (counts + counts.T == support[:, None]) & (support[:, None] >= 5)
    total = np.full(len(first), sequences)
    for branch in np.flatnonzero(lies_on.any(axis=0)):
        both = lies_on[first, branch] & lies_on[second, branch]
        total[both] = np.minimum(total[both], support[branch])
    return total


def _hypergeometric(met: int, a: Ints, b: Ints, total: Ints) -> Floats:
    """The chance that events in `a` and in `b` of `total` sequences share exactly `met`."""

    def log_choose(n: Ints | int, k: Ints | int) -> Floats:
        return -np.log1p(n) - betaln(np.maximum(n - k, 0) + 1, k + 1)

    chance = np.exp(log_choose(a, met) + log_choose(total - a, b - met) - log_choose(total, b))
    return np.where(b - met > total - a, 0, chance)


def optional_events(paths: Sequence[Ints], profiles: list[Profile], closed: bool) -> Array:
    """Return which events people really leave out, and not just leave unsaid.

    Those are the events that writers hedge, or that even the thorough ones seldom name. Writers
    also skip what goes without saying, so outside an event log it must sound like an extra too.
    """
    wordings = [profile.wordings() for profile in profiles]
    hedged = np.array(
        [
            sum(times for text, times in used.items() if _HEDGE.search(text)) > used.total() / 4
            for used in wordings
        ],
        bool,
    )
    if len(paths) < 5 or not wordings:
        return hedged
    seldom = _seldom_named(paths, len(profiles))
    if not closed:
        seldom &= extra_features(profiles) @ FITTED.extra_weights > 0
    return hedged | seldom


def extra_features(profiles: list[Profile]) -> Floats:
    """Return for each event what it means, how near it lies to the scenario's topic, and a one."""
    topics = np.array([profile.topic for profile in profiles])
    support = np.array([len(profile.members) for profile in profiles])
    meanings = np.array([profile.centroid for profile in profiles])
    return np.column_stack([meanings, topics @ unit(support @ topics), np.ones(len(profiles))])


def _seldom_named(paths: Sequence[Ints], size: int) -> Array:
    """Return which events thorough writers name far less often than the well-attested ones.

    The thorough are the third who name the most other events, or six in a small scenario.
    """
    has = np.zeros((len(paths), size), bool)
    events, owners = first_occurrences(paths)
    has[owners, events] = True
    others = has.sum(axis=1, keepdims=True, dtype=np.int16) - has
    thorough = others >= np.quantile(others, np.clip(1 - 6 / len(paths), 0, 2 / 3), axis=0)
    rate = (has & thorough).sum(axis=0) / thorough.sum(axis=0)
    well_attested = np.median(np.sort(rate)[-max(1, int(np.median(has.sum(axis=1)))) :])
    return rate < _SELDOM * well_attested


def repeating_events(paths: Runs, support: Ints, wordings: Ints) -> Array:
    """Events that come again in a fifth of their sequences.

    Neighbouring steps in other words only elaborate one occurrence, so they don't count.
    """
    events, owners = paths.values, paths.owners
    has_come, was_said = np.ones((2, len(events)), bool)
    has_come[paths.firsts] = False
    was_said[first_places(owners, events, wordings)] = False
    returns = (was_said | has_come & (events != np.roll(events, 1))) & (events != UNASSIGNED)
    events, owners = events[returns], owners[returns]
    again = np.bincount(events[first_places(owners, events)], minlength=len(support))
    return again >= np.maximum(0.2 * support, np.minimum(2, support))


def transitions(paths: Sequence[Ints], size: int, weights: Floats | None = None) -> Floats:
    """The probability that the column's event directly follows the row's.

    A row sums to less than one where sequences end.
    """
    end, runs = size, Runs.of(paths)
    events, owners = runs.values, runs.owners
    following = np.where(np.diff(owners, append=-1) == 0, np.roll(events, -1), end)
    moves = following != events
    votes = None if weights is None else weights[owners[moves]]
    cells = events[moves] * (size + 1) + following[moves]
    counts = np.bincount(cells, votes, size * (size + 1)).reshape(size, size + 1)
    return counts[:, :end] / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
