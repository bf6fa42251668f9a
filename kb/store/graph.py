"""One scenario's stored graph, read as questions need it."""

from functools import cached_property

from kb.errors import NotFoundError
from kb.model import Model
from kb.results.events import Event
from kb.store.driver import Row
from kb.store.scenarios import Scenario
from kb.store.store import Store


class StoredGraph:
    """Valid until the store next changes. Events are numbered in timeline order."""

    def __init__(self, store: Store, scenario: Scenario) -> None:
        self._store = store
        self.scenario = scenario
        self.remembered = store.remembered
        rows = self.rows("model")
        if not rows:
            raise NotFoundError(
                f"The scenario {scenario.name!r} has no graph yet. Run `kb induce`."
            )
        self.model = Model.from_bytes(rows[0]["data"])
        self.events = [Event(**row) for row in self.rows("events")]
        self.number = {event.id: number for number, event in enumerate(self.events)}

    def rows(self, query: str) -> list[Row]:
        return self._store.rows(query, scenario=self.scenario.id)

    def neighbours(self, query: str, event: int) -> dict[int, Row]:
        """The edges that a query such as `before` finds, by the event at their other end."""
        id = self.events[event].id
        return self.remembered(
            (query, id),
            lambda: {self.number[row.pop("id")]: row for row in self._store.rows(query, event=id)},
        )

    def steps_in_either(self, first: int, second: int) -> list[Row]:
        return self._store.rows(
            "explain", first=self.events[first].id, second=self.events[second].id
        )

    @cached_property
    def alternatives(self) -> set[tuple[int, int]]:
        """Each pair in both directions."""
        pairs = {
            (self.number[r["source"]], self.number[r["target"]]) for r in self.rows("alternatives")
        }
        return pairs | {(second, first) for first, second in pairs}
