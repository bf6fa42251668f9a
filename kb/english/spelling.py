"""Typos, corrected from the words that the scenario's other writers used."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

_LONGER_WORD = re.compile(r"\b[a-z]{3,}\b")
_MOST_CANDIDATES = 2000
_MOST_REMEMBERED = 1 << 13


class Speller:
    """Corrects a word only if the encoder doesn't know it and a likelier one is one slip away."""

    def __init__(self, wordings: Iterable[str], is_word: Callable[[str], bool]) -> None:
        uses = Counter(wordings)
        self._counts = Counter(_LONGER_WORD.findall("\n".join(uses)))
        for text, times in uses.items():
            for word in _LONGER_WORD.findall(text) if times > 1 else ():
                self._counts[word] += times - 1
        by_use = sorted(sorted(self._counts), key=self._counts.__getitem__, reverse=True)
        self._candidates = by_use[:_MOST_CANDIDATES]
        self._is_word = is_word
        self._corrected = lru_cache(_MOST_REMEMBERED)(self._best_spelling)

    def correct(self, wording: str) -> str:
        return _LONGER_WORD.sub(lambda found: self._corrected(found[0]), wording)

    def _best_spelling(self, word: str) -> str:
        if self._is_word(word):
            return word
        from rapidfuzz.distance import OSA  # slow to load, and most questions have no typo
        from rapidfuzz.process import extract

        uses = self._counts[word]
        rare = uses <= 2 and len(word) > 3
        for near, _, _ in extract(word, self._candidates, scorer=OSA.distance, score_cutoff=1):
            if sorted(near) == sorted(word):
                if self._counts[near] > uses or self._is_word(near):
                    return near
            # Other slips often make another real word ("lather", "later"), so ask for more.
            elif near[0] == word[0] and rare and self._counts[near] >= max(2, 3 * uses):
                return near
        if uses <= 1 and len(word) > 4:
            swaps = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
            return next(filter(self._is_word, swaps), word)
        return word
