"""Naming an event by one of its own steps."""

import numpy as np

from kb.arrays import Floats, Ints, unit


def label_ranking(texts: list[str], vectors: Floats, uses: Ints) -> Ints:
    """An event's distinct wordings, best label first: central, short, and used by several.

    The commonest wording alone is often silly, since short ones repeat most.
    """
    centrality = vectors @ unit(np.sqrt(uses) @ vectors)
    words = np.array([len(text.split()) for text in texts])
    score = centrality - 0.02 * np.maximum(words - 3, 0) + 0.02 * np.log(uses)
    return np.argsort(-score.round(6), kind="stable")
