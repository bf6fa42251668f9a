"""What comes back from collecting sequences, through a link or from a language model."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class OpenedLink:
    """This is the only place where a link's token is ever shown."""

    id: str
    url: str
    token: str
    scenarios: list[str]
    new_scenarios: list[str]  # those that the store doesn't have yet


@dataclass(frozen=True, kw_only=True)
class Assignment:
    scenarios: list[str]  # those that need more sequences, in the order in which to offer them
    least_steps: int
    most_steps: int
    most_characters: int


@dataclass(frozen=True, kw_only=True)
class Receipt:
    code: str | None  # a skip earns none
    is_new: bool  # else this key was used before, and nothing more was stored


@dataclass(frozen=True, kw_only=True)
class ScenarioProgress:
    scenario: str
    sequences: int  # that came through the link, and are still stored
    wanted: int
    skips: list[str]  # the reason that each person gave
    recent_change: float | None  # the share of the graph that the last ten changed, given enough
    settled: bool  # they changed next to nothing, which is no promise about the next


@dataclass(frozen=True, kw_only=True)
class LinkProgress:
    id: str
    opened: str
    is_open: bool
    scenarios: list[ScenarioProgress]


@dataclass(frozen=True, kw_only=True)
class CollectionLinks:
    links: list[LinkProgress]


@dataclass(frozen=True, kw_only=True)
class ClosedLink:
    id: str
    sequences: int  # that came through it, and are kept
    removed: int


CodeStatus = Literal["stored", "flagged", "copied", "repeated", "removed", "unknown"]


@dataclass(frozen=True, kw_only=True)
class VerifiedCode:
    """A code's status says whether it stands for work of its own.

    "flagged" steps are off topic or scrambled, "copied" ones are those of an earlier submission,
    and a "repeated" code came earlier in the same call.
    """

    code: str
    status: CodeStatus
    scenario: str | None
    received: str | None
    steps: list[str]


@dataclass(frozen=True, kw_only=True)
class VerifiedCodes:
    codes: list[VerifiedCode]

    @property
    def answered(self) -> bool:
        return all(each.status == "stored" for each in self.codes)


@dataclass(frozen=True, kw_only=True)
class CollectedScenario:
    scenario: str
    added: int
    already_present: int  # from earlier runs of this model
    junk: int
    repeats: int
    missing: int  # since the model gave nothing usable too often in a row


@dataclass(frozen=True, kw_only=True)
class Collected:
    origin: str
    scenarios: list[CollectedScenario]

    @property
    def answered(self) -> bool:
        return not any(each.missing for each in self.scenarios)
