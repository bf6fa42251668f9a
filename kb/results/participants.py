"""Who and what takes part."""

from dataclasses import dataclass

from kb.results.events import Answer, Match, ScoredEvent


@dataclass(frozen=True, kw_only=True)
class Participant:
    id: str
    label: str
    wordings: list[str]
    support: int  # steps that name it, in the event if one was asked about
    events: list[str]  # labels of the events that involve it, in timeline order


@dataclass(frozen=True, kw_only=True)
class Participants(Answer):
    match: Match | None  # none too when no event was asked about
    participants: list[Participant]  # most often named first
    nearest: list[ScoredEvent]  # offered when nothing matches

    @property
    def answered(self) -> bool:
        return not self.nearest
