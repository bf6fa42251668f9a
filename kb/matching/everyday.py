"""What the training scripts say about everyday stories in general, whatever the store holds.

A story about cleaning the shower lies near "taking a shower". It is declined because the topic of
an activity that the store may lack lies nearer still.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kb.arrays import Floats
from kb.embedding.phrases import Phrases, unpack

FILE = Path(__file__).with_name("everyday.npz")  # made by `training/reference.py`
_NEAR_ACTIVITIES = 10


@dataclass(frozen=True)
class Everyday:
    """The arrays are in the default encoder's space."""

    topics: Floats  # of each training script
    telling_name: float  # nearly every script's name has at least this cosine to its topic
    action: Floats  # a weight for each view and dimension, then an offset

    def nearest(self, topic: Floats) -> Floats:
        """Return a topic's cosines to the activities nearest to it, in rising order."""
        return np.sort(self.topics @ topic)[-_NEAR_ACTIVITIES:]

    def action_scores(self, clauses: Phrases) -> Floats:
        """Return about 1 for each clause that sounds like a step, and 0 for a remark."""
        return unpack(clauses.packed).reshape(len(clauses), -1) @ self.action[:-1] + self.action[-1]


@cache
def everyday() -> Everyday:
    """Return the shipped arrays."""
    with np.load(FILE) as arrays:
        return Everyday(unpack(arrays["topics"]), float(arrays["telling_name"]), arrays["action"])
