"""Long lists, a page at a time."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from kb.results.contents import Scenarios, Sequences
from kb.service.limits import MAX_PAGE


class Page(BaseModel):
    model_config = ConfigDict(extra="forbid")

    offset: int = Field(0, ge=0, description="How many items to skip.")
    limit: int = Field(MAX_PAGE, ge=1, le=MAX_PAGE, description="The most items to give.")

    def of(self, result: object, listed: str) -> dict[str, Any]:
        """A page that holds the whole list is the result itself, with nothing added."""
        fields = dict(vars(result))
        total, end = len(fields[listed]), self.offset + self.limit
        fields[listed] = fields[listed][self.offset : end]
        if len(fields[listed]) < total:
            fields |= {"total": total, "next_offset": end if end < total else None}
        return fields


@dataclass(frozen=True, kw_only=True)
class Paged:
    total: int | None = None
    next_offset: int | None = None


@dataclass(frozen=True, kw_only=True)
class ScenariosPage(Paged, Scenarios):
    """`total` and `next_offset` are there unless this page is the whole list."""


@dataclass(frozen=True, kw_only=True)
class SequencesPage(Paged, Sequences):
    """`total` and `next_offset` are there unless this page is the whole list."""
