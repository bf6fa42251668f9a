"""Telling "pay cash" from "pay by card", which alignment joins since they fill one place."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from kb.arrays import Ints, rows_by, split_like, unit
from kb.embedding.phrases import Phrases
from kb.english.quantities import without_quantities
from kb.english.wording import WORD, without_fillers
from kb.english.words import NO_VERBS
from kb.index import TINY_SCENARIO
from kb.induction.parameters import FITTED
from kb.induction.task import Corpus

_LEAST_SHARE = 0.25
_MOST_WORDS = 6  # among long steps, some two words exclude each other by chance


def split_variants(corpus: Corpus, events: Sequence[Ints]) -> Sequence[Ints]:
    """Split each event whose writers often do the same to two different things, never both."""
    steps, labels = np.concatenate(corpus.sequences), np.concatenate(events)
    least_steps = 2 if len(events) < TINY_SCENARIO else 3
    for members in rows_by(labels):
        if len(members) >= 2 * least_steps:
            variant = _variants(corpus.wordings.take(steps[members]), least_steps)
            labels[members[variant > 0]] = labels.max() + variant[variant > 0]
    return split_like(events, labels)


def _variants(steps: Phrases, least_steps: int) -> Ints:
    """For each step the number of its variant, from 1, or 0 if it names none."""
    words_of = {
        text: WORD.findall(without_fillers(without_quantities(text))) or [text]
        for text in set(steps.texts)
    }
    words = [words_of[text] for text in steps.texts]
    if np.mean(list(map(len, words))) > _MOST_WORDS:
        return np.zeros(len(steps), int)
    uses = Counter((verb, word) for verb, *rest in words for word in set(rest) - NO_VERBS)
    least = max(least_steps, _LEAST_SHARE * len(steps))
    frequent = sorted((key for key in uses if uses[key] >= least), key=lambda k: (-uses[k], k))
    for (verb, one), (other_verb, other) in combinations(frequent, 2):
        has_one, has_other = (np.array([word in step for step in words]) for word in (one, other))
        if verb != other_verb or (has_one & has_other).sum() > 0.1 * uses[verb, other]:
            continue
        only_one, only_other = has_one & ~has_other, has_other & ~has_one
        centres = unit(np.array([steps.topics[m].mean(axis=0) for m in (only_one, only_other)]))
        if centres[0] @ centres[1] < FITTED.paraphrase_cosine:
            return only_one + 2 * only_other
    return np.zeros(len(steps), int)
