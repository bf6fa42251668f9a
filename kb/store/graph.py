"""One scenario's stored graph, read as questions need it."""

from functools import cached_property

from kb.errors import NotFoundError
from kb.results.events import Event
from kb.store import indexes
from kb.store.driver import Row
from kb.store.scenarios import Scenario
from kb.store.store import Store


class StoredGraph:
    """Valid until the store next changes. Events are numbered in timeline order.

    An owner may have linked an event to something outside the scenario. Such links are left out.
    """

    def __init__(self, store: Store, scenario: Scenario) -> None:
        self._store = store
        self.scenario = scenario
        self.remembered = store.remembered
        if scenario.settings is None:
            raise NotFoundError(
                f"The scenario {scenario.name!r} has no graph yet. Run `kb induce`."
            )
        self.events = [Event(**row) for row in self.rows("events")]
        self.number = {event.id: number for number, event in enumerate(self.events)}
        self.model = indexes.load(store, scenario, list(self.number))

    def rows(self, query: str) -> list[Row]:
        return self._store.rows(query, scenario=self.scenario.id)

    def links(self, query: str) -> list[Row]:
        """Return the links between two of the events that a query such as `edges` finds."""
        rows = self.rows(query)
        return [r for r in rows if r["target"] in self.number and r["target"] != r["source"]]

    def neighbours(self, query: str, event: int) -> dict[int, Row]:
        """The edges that a query such as `before` finds, by the event at their other end."""
        id = self.events[event].id

        def load() -> dict[int, Row]:
            edges = {row.pop("id"): row for row in self._store.rows(query, event=id)}
            return {self.number[e]: edges[e] for e in edges if e in self.number and e != id}

        return self.remembered((query, id), load)

    def steps_in_either(self, first: int, second: int) -> list[Row]:
        return self._store.rows(
            "explain", first=self.events[first].id, second=self.events[second].id
        )

    @cached_property
    def alternatives(self) -> dict[tuple[int, int], float]:
        """The confidence of each pair, in both directions."""
        pairs = {
            (self.number[row["source"]], self.number[row["target"]]): row["confidence"]
            for row in self.links("alternatives")
        }
        return {(second, first): sure for (first, second), sure in pairs.items()} | pairs
