"""A scenario as other programs get it."""

from dataclasses import dataclass

from kb.results.contents import Edge, ScriptGraph


@dataclass(frozen=True, kw_only=True)
class ClosedGraph(ScriptGraph):
    before: list[Edge]  # every ordered pair: the closure of `precedes`


@dataclass(frozen=True, kw_only=True)
class Exported:
    scenario: str
    format: str
    stale: bool
    content: str
