"""What induction is given for a scenario, and the script graph that it gives back."""

from dataclasses import dataclass, field

from kb.arrays import Array, Floats
from kb.induction.corrections import Correction
from kb.model import Model
from kb.sequences import step_id
from kb.settings import Settings
from kb.text.phrases import Phrases


@dataclass(frozen=True)
class Task:
    scenario_id: str
    sequences: dict[str, tuple[str, ...]]  # steps by sequence id
    settings: Settings = field(default_factory=Settings)
    corrections: list[Correction] = field(default_factory=list)
    previous_events: dict[str, list[str]] = field(default_factory=dict)  # step ids by event id
    embedded: Phrases | None = None  # texts that this encoder has embedded before
    slots: dict[str, list[int]] = field(default_factory=dict)  # of sequences that have gaps

    def step_ids(self, sequence: str) -> list[str]:
        """Return the ids of a sequence's steps, in order."""
        slots = self.slots.get(sequence) or range(1, len(self.sequences[sequence]) + 1)
        return [step_id(sequence, slot) for slot in slots]


@dataclass(frozen=True)
class InducedEvent:
    id: str
    label: str
    support: int
    frequency: float
    position: float
    is_optional: bool
    repeats: bool


@dataclass(frozen=True)
class Membership:
    step: str
    event: str
    score: float
    part: int  # from 1
    wording: str  # the part as it was compared
    later_parts: int = 0  # bit n is set if the step's part n tells this event too


@dataclass(frozen=True)
class Participant:
    wordings: list[str]  # most used first
    support: dict[int, int]  # by event, how many of its steps name it


@dataclass(frozen=True)
class Script:
    """Matrices run over `events`, which stand in timeline order."""

    events: list[InducedEvent]
    memberships: list[Membership]
    participants: list[Participant]
    flags: dict[str, str]  # why a sequence carries no weight, by its id
    before: Array
    precedes: Array
    confidence: Floats
    next: Floats
    alternatives: Floats
    centroids: Floats  # each event's mean embedding
    model: Model
    illegible: int  # wordings that the encoder can't read
    beyond_limit: int  # groups of steps that would be events but for `MAX_EVENTS`
    idle: list[Correction]  # those with none of their steps left
    overruled: list[Correction]  # asserted orders that later corrections made impossible
