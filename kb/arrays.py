"""Array types and the few operations that every numeric module needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def unit(rows: Floats, length: float = 1) -> Floats:
    """Scale each row to one length. A zero row stays zero."""
    return rows * (length / np.sqrt(np.vecdot(rows, rows) + 1e-18))[..., None]


def rounded(rows: Floats) -> Floats:
    """Return rows of length up to one, in multiples of 1/2048.

    Their dot products are exact in single precision, so they don't vary with the rows beside them.
    """
    shift = np.float32(1.5 * 2**12)  # where single precision has steps of that size
    shifted = rows + shift
    shifted -= shift
    return shifted


def sigmoid(log_odds: Floats | float) -> Floats:
    return 0.5 * (1 + np.tanh(np.divide(log_odds, 2)))


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def logit(probability: Floats | float) -> Floats:
    return np.log(np.divide(probability, np.subtract(1, probability)))


def rows_by(labels: Ints) -> list[Ints]:
    """Return the rows that have label 0, 1, … in turn. Negative labels are left out."""
    order = np.argsort(labels, kind="stable")
    starts = np.searchsorted(labels[order], np.arange(labels.max(initial=-1) + 1))
    return [*np.split(order, starts)[1:]]


def owners_of(lengths: Iterable[int]) -> Ints:
    """Return the run that each place belongs to, for runs of these lengths laid end to end."""
    sizes = np.fromiter(lengths, int)
    return np.repeat(np.arange(len(sizes)), sizes)


@dataclass(frozen=True, eq=False)
class Runs(Sequence[Array]):
    """Runs are arrays that lie end to end in one, since a log has 100,000 short ones."""

    values: Array
    owners: Ints  # the run that each value belongs to
    bounds: list[int]  # where each run starts, and the last one ends

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> "Runs":
        """Return these arrays as runs."""
        if isinstance(arrays, Runs):
            return arrays
        return cls.cut(np.concatenate(arrays), list(map(len, arrays)))

    @classmethod
    def cut(cls, values: Array, lengths: list[int]) -> "Runs":
        """Return the values in runs of these lengths."""
        return cls(values, owners_of(lengths), list(accumulate(lengths, initial=0)))

    @cached_property
    def firsts(self) -> Ints:
        """The places, in order, at which a value first stands in its run."""
        return first_places(self.owners, self.values)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:end] for start, end in pairwise(self.bounds))

    def __getitem__(self, place: Any) -> Any:
        if isinstance(number := range(len(self))[place], range):
            return list(map(self.__getitem__, number))
        return self.values[self.bounds[number] : self.bounds[number + 1]]


def first_places(*keys: Ints) -> Ints:
    """Return the places, in order, at which each combination of these keys first stands."""
    order, is_first = _sorted_by(keys)
    found = np.empty(len(order), bool)
    found[order] = is_first
    return np.flatnonzero(found)


def combinations(*keys: Ints) -> tuple[Ints, Ints]:
    """Return the first place of each combination of these keys, and which one each place has."""
    order, is_first = _sorted_by(keys)
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(is_first) - 1
    return order[is_first], numbers


def order_by(*keys: Ints) -> Ints:
    """Return the places in the order of the first key, then of the next, and then as they stand."""
    return _sorted_by(keys)[0]


def _sorted_by(keys: tuple[Ints, ...]) -> tuple[Ints, Array]:
    """Return the places in the order of their keys, and which are the first with theirs."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        least = key.min(initial=0)
        codes *= key.max(initial=0) - least + 1
        codes += key
        codes -= least
    bits = len(codes).bit_length()
    if int(codes.max(initial=0)).bit_length() + bits < 64:
        # Sorting values that end in their place is several times as fast as a stable `argsort`.
        codes <<= bits
        codes |= np.arange(len(codes))
        codes.sort()
        order = codes & (1 << bits) - 1
        codes >>= bits
    else:
        order = np.argsort(codes, kind="stable")
        codes = codes[order]
    is_first = np.ones(len(codes), bool)
    np.not_equal(codes[1:], codes[:-1], out=is_first[1:])
    return order, is_first


def split_like(pieces: Sequence[Ints], values: Array) -> Runs:
    """Cut `values` into runs as long as `pieces`."""
    if isinstance(pieces, Runs):
        return Runs(values, pieces.owners, pieces.bounds)
    return Runs.cut(values, list(map(len, pieces)))


def sum_by(labels: Ints, rows: Floats) -> Floats:
    """Return the sum of the rows that have label 0, 1, … in turn."""
    return np.array([rows[members].sum(axis=0) for members in rows_by(labels)])
