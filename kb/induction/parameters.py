"""The values by which induction decides. `training/fit_induction.py` fits them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kb.arrays import Floats
from kb.parameters import fitted


@dataclass(frozen=True)
class Clustering:
    """How steps are aligned and grouped."""

    break_even: float  # a match pays from this share of the scenario's usual best similarity
    few_wordings: float  # over the number of wordings: how alike they seem for being so few
    temperature: float  # the gain in similarity that makes a match e times as likely
    wording_share: float  # of two steps' similarity; the rest is what they align to
    same_sequence: float  # taken off the similarity of two steps that one writer gave
    cut: float  # the least mean similarity of two clusters that are joined


@dataclass(frozen=True)
class Parameters:
    clustering: Clustering
    usual_similarity: float  # of a step to the most similar one in another sequence
    paraphrase_cosine: float  # of two groups' topics, above which they are no alternatives
    label_weights: Floats  # for the features of `labels.candidates`
    extra_weights: Floats  # for `structure.extra_features`; above 0, an event sounds optional
    verbs: frozenset[str]  # the words that mostly open a step

    @classmethod
    def from_section(cls, clustering: dict[str, float], verbs: str, **rest: Any) -> Self:
        rest |= {name: np.array(rest[name]) for name in ("label_weights", "extra_weights")}
        return cls(Clustering(**clustering), verbs=frozenset(verbs.split()), **rest)


FITTED = fitted(Parameters.from_section, "induction")
