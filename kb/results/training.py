"""What mining and training give."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class EventFrame:
    """An event as Modi and Titov's model sees it: lemmas, with the arguments sorted."""

    verb: str
    arguments: list[str]


@dataclass(frozen=True, kw_only=True)
class MinedPair:
    """`first` happens before `second`. Neither shows the cue or which was told first."""

    first: str
    second: str
    first_frame: EventFrame
    second_frame: EventFrame
    rule: str
    sentence: str
    source: str


@dataclass(frozen=True, kw_only=True)
class Trained:
    sequences: int  # in the store
    pairs: int  # given now or earlier
    partial_orders: int
    used: int  # of all three; the others order no two steps, or lie past the limit
    held_out_pairs: int  # of steps, in scenarios that a network didn't learn from
    held_out_accuracy: float | None


@dataclass(frozen=True, kw_only=True)
class Untrained:
    had_ranker: bool
    forgotten: int  # given pairs and partial orders
