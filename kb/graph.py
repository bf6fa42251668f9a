"""The script graph: induction returns it, the store saves and loads it, and questions read it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from kb.index import ScenarioIndex
from kb.sequences import content_id
from kb.settings import Settings

LEAST_CONFIDENCE = 0.8  # from which an order counts as known

Derived = TypeVar("Derived")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Scenario:
    id: str  # outlasts renaming
    name: str
    stale: bool = False  # its sequences have changed since its graph was made
    revision: str = ""  # changes with its sequences and corrections
    settings: Settings | None = None  # those of its graph, if it has one
    digest: str = ""  # of the graph as scriptkb left it
    former_names: tuple[str, ...] = ()  # the `name_id` of each name that `kb rename` took from it
    model_written: float = 0.0  # the share of the sequences behind its graph that a model wrote

    def revised(self, *change: object) -> "Scenario":
        """Return the scenario as it stands after a change to its sequences or corrections."""
        return replace(self, stale=True, revision=content_id(self.revision, *change))


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str
    label: str
    support: int  # how many sequences have it
    frequency: float  # their share
    position: float  # on the timeline, from 0 to 1
    is_optional: bool
    repeats: bool
    condition: str = ""  # on which its steps say to do it, such as "if the build fails"


@dataclass(frozen=True, kw_only=True)
class Link:
    source: str  # an event id
    target: str
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Edge(Link):
    ranker_score: float
    support: int  # the sequences with this order
    against: int  # and with the reverse


@dataclass(frozen=True, kw_only=True)
class Transition:
    source: str
    target: str
    probability: float  # that the target directly follows the source


@dataclass(frozen=True)
class Membership:
    """A step, or a part of one, tells an event."""

    step: str
    event: str
    score: float  # the cosine to the event's centre
    part: int  # from 1
    wording: str  # the part as it was compared
    later_parts: int = 0  # bit n is set if the step's part n tells this event too


@dataclass(frozen=True, kw_only=True)
class Involvement:
    """A person or thing takes part in an event."""

    id: str  # the participant's, as are the label and the wordings
    label: str
    wordings: list[str]
    event: str
    support: int  # how many of the event's steps name it
    kind: str = ""  # "person", "place" or "thing"; empty in a graph of format 1 or 2


@dataclass(frozen=True)
class Flag:
    """A sequence carries no weight."""

    id: str
    flag: str  # "off-topic" or "scrambled"


@dataclass(frozen=True)
class Remark:
    """Something that induction could not do as the owner would expect."""

    message: str
    overruled: str = ""  # the description of the correction that can't hold, if that is the cause


@dataclass(frozen=True)
class Columnar(Sequence[Item]):
    """This sequence of dataclasses is held as a column for each field, and makes them on first use.

    A log has a million links, and storing them needs only the columns.
    """

    kind: type[Item]
    columns: Mapping[str, Sequence[Any]]  # in the order of the fields

    @classmethod
    def joined(
        cls, kind: type[Any], pieces: Iterable[Mapping[str, Sequence[Any]]]
    ) -> "Columnar[Any]":
        """Return the items of these pieces, each of which has every column."""
        columns: dict[str, list[Any]] = {each.name: [] for each in fields(kind)}
        for piece in pieces:
            for name, column in columns.items():
                column += piece[name]
        return cls(kind, columns)

    @classmethod
    def of(cls, kind: type[Any], items: Sequence[Any]) -> "Columnar[Any]":
        """Return these items as columns."""
        if isinstance(items, Columnar):
            return items
        return cls(kind, {f.name: list(map(attrgetter(f.name), items)) for f in fields(kind)})

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield each item's values."""
        return zip(*self.columns.values(), strict=True)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __getitem__(self, place: Any) -> Any:
        return self._items[place]

    @cached_property
    def _items(self) -> list[Item]:
        return [self.kind(**dict(zip(self.columns, row, strict=True))) for row in self.rows()]


@dataclass(frozen=True, eq=False)
class ScriptGraph:
    """One scenario's events and all that links them. Nothing in it ever changes.

    An event's number is its place in `events`, which stand in timeline order, and arrays run over
    those numbers. A graph from the store reads each of its other sequences on first use, so it is
    only valid within `Store.read` and until the store changes.
    """

    scenario: Scenario
    index: ScenarioIndex
    events: Sequence[Event]
    before: Sequence[Edge]  # every ordered pair
    precedes: Sequence[Edge]  # the fewest edges that imply `before`
    next: Sequence[Transition]
    alternatives: Sequence[Link]
    memberships: Sequence[Membership]
    involvements: Sequence[Involvement]
    flags: Sequence[Flag]
    remarks: Sequence[Remark] = ()  # these are not stored
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def number(self) -> dict[str, int]:
        """Each event's number, by its id."""
        return {event.id: number for number, event in enumerate(self.events)}

    @cached_property
    def order_confidence(self) -> dict[tuple[int, int], float]:
        """The confidence of each order in `before`, by the numbers of its two events."""
        return {(self.number[e.source], self.number[e.target]): e.confidence for e in self.before}

    @cached_property
    def exclusive(self) -> dict[tuple[int, int], float]:
        """The confidence of each pair of alternatives, by their numbers in both directions."""
        number = self.number
        pairs = {(number[a.source], number[a.target]): a.confidence for a in self.alternatives}
        return {(second, first): sure for (first, second), sure in pairs.items()} | pairs

    def derived(self, make: Callable[["ScriptGraph"], Derived]) -> Derived:
        """Return `make(self)`, which is computed once for as long as the graph lives."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]
