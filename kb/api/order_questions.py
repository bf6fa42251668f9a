"""Questions about one event or two."""

from dataclasses import replace
from itertools import groupby
from typing import TypedDict

from kb.api.base import question
from kb.api.inferring import Inferring, Unseen, inferred_order
from kb.api.locating import Origin
from kb.arrays import sigmoid
from kb.errors import InputError
from kb.induction.graph import LEAST_CONFIDENCE
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.matching import Reading
from kb.reasoning.ordering import RANKER_ALONE_WEIGHT
from kb.results.events import Match, ScoredEvent
from kb.results.order import (
    Explanation,
    FoundEvent,
    Matches,
    Neighbour,
    Neighbours,
    Order,
    Relation,
    Same,
    Witness,
)
from kb.text.wording import wording

LEAST_FREQUENCY = 0.1
_MOST_MATCHES = 5


class PairFields(TypedDict):
    """The fields that `PairAnswer` adds."""

    first: Match | None
    second: Match | None
    nearest: list[ScoredEvent]


class OrderQuestions(Inferring):
    @question
    def match(self, event: str, scenario: str | None = None, context: str | None = None) -> Matches:
        """Find the events that a phrase may mean, best first."""
        candidates = [found.knowledge for found in self._candidates(scenario, context, [event])]
        firsts, others, nearest = [], [], []
        for knowledge in candidates:
            matcher, reading = knowledge.matcher, knowledge.matcher.read(event)
            if reading.event is None:
                numbers = [knowledge.graph.number[near.id] for near in matcher.nearest(reading)]
                nearest += [_found(knowledge, reading, number) for number in numbers]
                continue
            firsts.append(_found(knowledge, reading, reading.event))
            others += [
                _found(knowledge, reading, number)
                for number in matcher.ranking(reading)[:_MOST_MATCHES]
                if number != reading.event
                and reading.scores[number] >= matcher.least_score
                and reading.spread[number] >= 0.02
            ]
        events = (firsts + others)[:_MOST_MATCHES]
        nearest = [] if events else sorted(nearest, key=lambda near: -near.score)[:3]
        stale = {found.graph.scenario.name for found in candidates if found.graph.scenario.stale}
        is_stale = any(found.scenario in stale for found in events + nearest)
        return Matches(events=events, nearest=nearest, stale=is_stale)

    @question
    def before(
        self,
        event: str,
        scenario: str | None = None,
        context: str | None = None,
        direct: bool = False,
        min_confidence: float | None = None,
        min_frequency: float | None = None,
    ) -> Neighbours:
        """List what happens before an event, in timeline order."""
        query = "directly_before" if direct else "before"
        located = self._locate(scenario, context, [event])
        return _neighbours(*located, query, event, min_confidence, min_frequency)

    @question
    def after(
        self,
        event: str,
        scenario: str | None = None,
        context: str | None = None,
        direct: bool = False,
        min_confidence: float | None = None,
        min_frequency: float | None = None,
    ) -> Neighbours:
        """List what happens after an event, in timeline order."""
        query = "directly_after" if direct else "after"
        located = self._locate(scenario, context, [event])
        return _neighbours(*located, query, event, min_confidence, min_frequency)

    @question
    def order(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Order:
        """Say which of two events comes first, and how surely."""
        located = self._locate_or_infer(scenario, context, [first, second], [first, second])
        if isinstance(located, Unseen):
            return inferred_order(located, first, second)
        return self._with_general_ranker(_order(*located, first, second), located[0], first, second)

    @question
    def same(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Same:
        """Say whether two phrases describe the same event of a scenario."""
        knowledge, origin = self._locate(scenario, context, [first, second])
        a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
        same = a.event is not None and a.event == b.event
        probability = float(a.spread @ b.spread)
        if wording(first) == wording(second):
            same, probability = True, 1.0
        elif same:
            probability = (1 + probability) / 2
        elif a.event is None or b.event is None:
            probability *= min(a.scores.max(initial=0), b.scores.max(initial=0)) / 2
        probability = round(probability if same else min(probability, 0.49), 4)
        return Same(**origin, **pair_fields(knowledge, a, b), same=same, probability=probability)

    @question
    def explain(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Explanation:
        """Show the sequences for and against one event coming before another."""
        knowledge, origin = self._locate(scenario, context, [first, second])
        order = _order(knowledge, origin, first, second)
        order = self._with_general_ranker(order, knowledge, first, second)
        a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
        for_order: list[Witness] = []
        against: list[Witness] = []
        if a.event is not None and b.event is not None and a.event != b.event:
            for_order, against = _witnesses(knowledge, a.event, b.event)
        return Explanation(
            **origin,
            **pair_fields(knowledge, a, b),
            relation=order.relation,
            probability=order.probability,
            support=len(for_order),
            against=len(against),
            sequences_for=for_order,
            sequences_against=against,
        )


def pair_fields(knowledge: Knowledge, first: Reading, second: Reading) -> PairFields:
    matcher = knowledge.matcher
    nearest = matcher.nearest(first) + matcher.nearest(second)
    return PairFields(first=matcher.match(first), second=matcher.match(second), nearest=nearest)


def _found(knowledge: Knowledge, reading: Reading, event: int) -> FoundEvent:
    match = knowledge.matcher.match(reading, event)
    assert match is not None
    wordings = knowledge.matcher.wordings(event, wording(match.label))[:10]
    return FoundEvent(**vars(match), scenario=knowledge.graph.scenario.name, wordings=wordings)


def _neighbours(
    knowledge: Knowledge,
    origin: Origin,
    query: str,
    event: str,
    min_confidence: float | None,
    min_frequency: float | None,
) -> Neighbours:
    if min_confidence is None:
        min_confidence = 0.5 if knowledge.is_tiny else LEAST_CONFIDENCE
    if min_frequency is None:
        min_frequency = LEAST_FREQUENCY
    if not (0 <= min_confidence <= 1 and 0 <= min_frequency <= 1):
        raise InputError("The least confidence and frequency must lie between 0 and 1.")
    reading = knowledge.matcher.read(event)
    match, nearest = knowledge.matcher.match(reading), knowledge.matcher.nearest(reading)
    answer = Neighbours(**origin, match=match, events=[], hidden=0, nearest=nearest)
    if match is None or reading.event is None:
        return answer

    edges = knowledge.graph.neighbours(query, reading.event)
    events = [
        Neighbour(
            **vars(knowledge.events[e]) | edge, share=round(edge["support"] / match.support, 4)
        )
        for e, edge in edges.items()
        if edge["confidence"] >= min_confidence and knowledge.events[e].frequency >= min_frequency
    ]
    return replace(answer, events=events, hidden=len(edges) - len(events))


def _order(knowledge: Knowledge, origin: Origin, first: str, second: str) -> Order:
    a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
    log_odds = knowledge.ordering.ranker_log_odds(a, b)
    ranker_score = float(sigmoid(log_odds))
    probability = float(sigmoid(RANKER_ALONE_WEIGHT * log_odds))
    relation: Relation = "same" if a.event is not None and a.event == b.event else "unknown"
    support = against = 0
    inferred = True
    if a.event is not None and b.event is not None and a.event != b.event:
        inferred = False
        support, against = knowledge.model.counts[[a.event, b.event], [b.event, a.event]].tolist()
        probability = knowledge.ordering.probability(a, b, log_odds)
        relation, stored = knowledge.relation(a.event, b.event)
        if stored is not None:
            disagrees = (probability > 0.5) != (stored > 0.5)
            asserted = stored in (0, 1) and not (a.uncertain or b.uncertain)
            known = knowledge.matcher.is_stored(first) and knowledge.matcher.is_stored(second)
            if disagrees and not (known or asserted):
                relation = "unknown"  # new wordings that point the other way are doubtful matches
            elif disagrees or asserted or (a.phrase is None and b.phrase is None):
                probability = stored
    return Order(
        **origin,
        **pair_fields(knowledge, a, b),
        relation=relation,
        probability=round(probability, 4),
        ranker_score=round(ranker_score, 4),
        support=support,
        against=against,
        inferred=inferred,
    )


def _witnesses(
    knowledge: Knowledge, first: int, second: int
) -> tuple[list[Witness], list[Witness]]:
    ids = knowledge.events[first].id, knowledge.events[second].id
    sides: tuple[list[Witness], list[Witness]] = [], []
    for _, group in groupby(knowledge.graph.steps_in_either(first, second), lambda row: row["id"]):
        rows = list(group)
        a, b = (next((row for row in rows if row["event"] == id), None) for id in ids)
        if a and b:
            witness = Witness(
                sequence=a["key"],
                sequence_id=a["id"],
                source=a["source"],
                first_slot=a["slot"],
                first_text=a["text"],
                second_slot=b["slot"],
                second_text=b["text"],
            )
            sides[rows[0] is b].append(witness)
    return sides
