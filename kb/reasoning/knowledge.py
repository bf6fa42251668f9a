"""All that is known of one scenario, ready to answer."""

from functools import cached_property

from kb.arrays import Array
from kb.induction.graph import TINY_SCENARIO
from kb.reasoning.matching import Matcher
from kb.reasoning.ordering import Ordering, either_order
from kb.results.order import Relation
from kb.store.graph import StoredGraph


class Knowledge:
    def __init__(self, graph: StoredGraph) -> None:
        self.graph = graph
        self.events = graph.events
        self.model = graph.model
        self.matcher = Matcher(graph.model, graph.events)
        self.ordering = Ordering(graph.model, self.matcher)

    @property
    def is_tiny(self) -> bool:
        return self.model.sequences < TINY_SCENARIO

    @cached_property
    def either_order(self) -> Array:
        return either_order(self.model.counts, self.model.sequences)

    def relation(self, first: int, second: int) -> tuple[Relation, float | None]:
        """With the stored confidence that `first` comes first, where there is an edge."""
        if first == second:
            return "same", None
        if edge := self.graph.neighbours("after", first).get(second):
            return "before", edge["confidence"]
        if edge := self.graph.neighbours("after", second).get(first):
            return "after", 1 - edge["confidence"]
        if (first, second) in self.graph.alternatives:
            return "exclusive", None
        return "either" if self.either_order[first, second] else "unknown", None
