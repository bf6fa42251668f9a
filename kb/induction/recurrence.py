"""What it means when the same text comes again: a closed vocabulary, or a loop."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np

from kb.arrays import Runs, combinations, split_like

_MOST_COPIES = 3
_CLOSED_SHARE = 0.95


def closed_vocabulary(sequences: Runs) -> set[int]:
    """The texts that recur, if nearly all do, as in an event log. Otherwise none.

    Each step is its text's number. A copy or two of a whole sequence doesn't make its texts recur.
    """
    texts, firsts = sequences.values, sequences.firsts
    votes = np.bincount(texts[firsts])
    if votes[votes > 1].sum() / len(firsts) < _CLOSED_SHARE:
        return set()
    recurs = votes > _MOST_COPIES
    variants: dict[int, bytes] = {}
    for place in firsts[~recurs[texts[firsts]]].tolist():
        variant = sequences[sequences.owners[place]].tobytes()
        recurs[texts[place]] |= variants.setdefault(texts[place], variant) != variant
    is_closed = votes[recurs].sum() / len(firsts) >= _CLOSED_SHARE
    return set(np.flatnonzero(recurs).tolist()) if is_closed else set()


def first_rounds(sequence: Sequence[Hashable]) -> list[int]:
    """For each step, the slot of the step that it repeats in a loop, or its own.

    A text is looping if it comes straight again, or with the same neighbour as before.

    >>> first_rounds(["lather", "rinse", "lather", "rinse"])
    [0, 1, 0, 1]
    >>> first_rounds(["wait", "board", "wait", "leave"])
    [0, 1, 2, 3]
    """
    slots = list(range(len(sequence)))
    if len(set(sequence)) == len(sequence):
        return slots
    first_seen: dict[tuple[Hashable, Hashable], int] = {}
    for slot in range(1, len(sequence)):
        pair = sequence[slot - 1], sequence[slot]
        earlier = first_seen.setdefault(pair, slot)
        if pair[0] == pair[1]:
            slots[slot] = slots[slot - 1]
        elif earlier != slot:
            slots[slot - 1], slots[slot] = slots[earlier - 1], slots[earlier]
    return slots


def group_by_text(sequences: Runs) -> Runs:
    """One event for each text, but two for a text that always comes twice outside any loop."""
    texts, starts, first_uses = sequences.values, sequences.bounds, sequences.firsts
    repeated = np.delete(sequences.owners, first_uses)
    first_round, occurrence = np.arange(len(texts)), np.ones(len(texts), int)
    for number in np.unique(repeated).tolist():
        places = slice(starts[number], starts[number + 1])
        slots, occurrence[places] = _occurrences(tuple(sequences[number].tolist()))
        first_round[places] = starts[number] + np.array(slots)

    # A text's occurrences are told apart only if every sequence that has it has as many.
    holders = np.bincount(texts[first_uses])
    most = np.zeros(len(holders), int)
    np.maximum.at(most, texts, occurrence)
    is_regular = np.bincount(texts, occurrence > 0) == most * holders
    keys = (occurrence * is_regular[texts] * len(holders) + texts)[first_round]
    firsts, events = combinations(keys)
    return split_like(sequences, np.argsort(np.argsort(firsts))[events])


@lru_cache(maxsize=1 << 10)  # a log has many copies of its variants
def _occurrences(sequence: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """Return the `first_rounds`, and which occurrence of its text each step is, or 0 in a loop."""
    slots, seen = first_rounds(sequence), Counter[int]()
    numbers = [0] * len(sequence)
    for slot in sorted(set(slots)):
        seen[sequence[slot]] += 1
        numbers[slot] = seen[sequence[slot]]
    return slots, numbers
