"""Events in a closed vocabulary, where each text names one activity."""

from collections import Counter, defaultdict

import numpy as np

from kb.arrays import Ints
from kb.induction.recurrence import first_rounds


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
