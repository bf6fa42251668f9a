"""The topics of everyday activities, against which a text's nearness to a scenario is judged.

A story about cleaning the shower lies near "taking a shower". It is declined because some activity
that the store may lack lies nearer still.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kb.arrays import Floats
from kb.embedding.phrases import unpack

FILE = Path(__file__).with_name("everyday.npz")  # made by `training/reference.py`


@dataclass(frozen=True)
class Everyday:
    """The training scripts in the default encoder's topic view."""

    topics: Floats
    telling_name: float  # nearly every script's name has at least this cosine to its topic


@cache
def everyday() -> Everyday:
    """Return the shipped topics."""
    with np.load(FILE) as arrays:
        return Everyday(unpack(arrays["topics"]), float(arrays["telling_name"]))
