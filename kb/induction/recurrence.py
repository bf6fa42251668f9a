"""What it means when the same text comes again: a closed vocabulary, or a loop."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

from kb.arrays import Ints

Text = TypeVar("Text", bound=Hashable)
_CLOSED_SHARE = 0.95


def closed_vocabulary(sequences: list[tuple[Text, ...]]) -> set[Text]:
    """The texts that recur, if nearly all do, as in an event log. Otherwise none.

    A copy or two of a whole sequence doesn't make its texts recur.
    """
    copies = Counter(sequences)
    variants, votes = Counter[Text](), Counter[Text]()
    for sequence, count in copies.items():
        for text in set(sequence):
            variants[text] += 1
            votes[text] += count
    recurring = {text for text in votes if variants[text] > 1 or votes[text] > 3}
    share = sum(votes[text] for text in recurring) / votes.total()
    return recurring if share >= _CLOSED_SHARE else set()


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


def group_by_text(sequences: list[tuple[int, ...]]) -> list[Ints]:
    """One event for each text, but two for a text that always comes twice outside any loop."""
    rounds = {sequence: first_rounds(sequence) for sequence in dict.fromkeys(sequences)}
    times_seen = defaultdict(set)
    for sequence, slots in rounds.items():
        for text, times in Counter(sequence[slot] for slot in set(slots)).items():
            times_seen[text].add(times)

    numbers: dict[tuple[int, int], int] = {}
    events = {}
    for sequence, slots in rounds.items():
        seen = Counter[int]()
        event_at = {}
        for slot in sorted(set(slots)):
            text = sequence[slot]
            seen[text] += len(times_seen[text]) == 1
            event_at[slot] = numbers.setdefault((text, seen[text]), len(numbers))
        events[sequence] = np.array([event_at[slot] for slot in slots])
    return [events[sequence] for sequence in sequences]
