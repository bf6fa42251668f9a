"""Negation and opposites, which sentence embeddings hardly see."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kb.arrays import Array, Floats, rounded
from kb.embedding.phrases import Phrases
from kb.english.negation import is_negated
from kb.english.wording import WORD

# Each line is an axis: the words before the bar are opposed to those after it.
_OPPOSITES = """
on onto | off
in into inside | out outside
up | down
open opens opening | close closes closing shut
enter enters board boards | exit exits leave leaves
start starts begin begins | stop stops end ends finish finishes
approve approves approved approval accept accepts accepted grant granted confirm confirmed |
  reject rejects rejected rejection decline declines declined deny denied refuse cancel cancelled
pass passes passed succeed succeeds success | fail fails failed failure
add insert | remove
push | pull
buy | sell
send | receive
borrow | return
win wins | lose loses
raise increase | lower decrease reduce
tighten | loosen
fill | empty drain
enable | disable
connect | disconnect
lock | unlock
load | unload
pack | unpack
plug | unplug
dress | undress
fold | unfold
tie | untie
screw | unscrew
fasten buckle | unfasten unbuckle
cover wrap | uncover unwrap
upload | download
deposit | withdraw
left | right
hot | cold
old | new
dry | wet
before | after
"""
_AXES = [line.split("|") for line in _OPPOSITES.replace("|\n", "|").strip().splitlines()]
_POLE_OF = {
    word: (axis, sign)
    for axis, poles in enumerate(_AXES)
    for sign, pole in zip((1, -1), poles, strict=True)
    for word in pole.split()
}
# Opposite words only oppose two texts that are otherwise about the same thing.
_SAME_TOPIC = 0.65


@dataclass(frozen=True)
class Polarity:
    """Where some phrases stand on each axis of opposites, and which are negated."""

    vectors: Floats
    poles: Floats
    negated: Array

    @classmethod
    def of(cls, phrases: Phrases) -> Self:
        poles = np.zeros((len(phrases), len(_AXES)), np.float32)
        for row, text in enumerate(phrases.texts):
            for word in WORD.findall(text):
                if pole := _POLE_OF.get(word):
                    poles[row, pole[0]] += pole[1]
        return cls(
            rounded(phrases.topics), np.sign(poles), np.array(list(map(is_negated, phrases.texts)))
        )

    def contrasts(self, other: "Polarity") -> Array:
        """For each pair, whether one says the opposite of the other."""
        rows, columns = (np.flatnonzero(side.poles.any(axis=1)) for side in (self, other))
        ours, theirs = self.poles[rows], other.poles[columns].T
        opposed = self.negated[:, None] != other.negated
        opposed[np.ix_(rows, columns)] |= (np.abs(ours) @ np.abs(theirs) > ours @ theirs) & (
            self.vectors[rows] @ other.vectors[columns].T > _SAME_TOPIC
        )
        return opposed
