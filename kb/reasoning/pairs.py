"""How two phrases relate: their order, whether they are one event, and the evidence."""

from itertools import groupby
from typing import TypedDict

from kb.arrays import sigmoid
from kb.reasoning.interpreting import Reading
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.ordering import RANKER_ALONE_WEIGHT
from kb.results.events import Match, ScoredEvent
from kb.results.order import Relation, Witness
from kb.text.wording import wording


class PairFields(TypedDict):
    """The fields that `PairAnswer` adds."""

    first: Match | None
    second: Match | None
    nearest: list[ScoredEvent]


class OrderFields(PairFields):
    """The fields that `Order` adds."""

    relation: Relation
    probability: float
    ranker_score: float
    support: int
    against: int
    inferred: bool


class SameFields(PairFields):
    """The fields that `Same` adds."""

    same: bool
    probability: float


def pair_fields(knowledge: Knowledge, first: Reading, second: Reading) -> PairFields:
    matcher = knowledge.matcher
    nearest = matcher.nearest(first) + matcher.nearest(second)
    return PairFields(first=matcher.match(first), second=matcher.match(second), nearest=nearest)


def judge_order(knowledge: Knowledge, first: str, second: str) -> OrderFields:
    a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
    log_odds = knowledge.ordering.ranker_log_odds(a, b)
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
    return OrderFields(
        **pair_fields(knowledge, a, b),
        relation=relation,
        probability=round(probability, 4),
        ranker_score=round(float(sigmoid(log_odds)), 4),
        support=support,
        against=against,
        inferred=inferred,
    )


def judge_same(knowledge: Knowledge, first: str, second: str) -> SameFields:
    a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
    same = a.event is not None and a.event == b.event
    probability = float(a.spread @ b.spread)
    if wording(first) == wording(second):
        same, probability = True, 1.0
    elif same:
        probability = (1 + probability) / 2
    elif a.event is None or b.event is None:
        probability *= float(min(a.scores.max(initial=0), b.scores.max(initial=0))) / 2
    probability = round(probability if same else min(probability, 0.49), 4)
    return SameFields(**pair_fields(knowledge, a, b), same=same, probability=probability)


def witnesses(knowledge: Knowledge, first: str, second: str) -> tuple[list[Witness], list[Witness]]:
    """The sequences for the first phrase's event coming first, and those against."""
    sides: tuple[list[Witness], list[Witness]] = [], []
    one, other = knowledge.matcher.read(first).event, knowledge.matcher.read(second).event
    if one is None or other is None or one == other:
        return sides
    ids = knowledge.events[one].id, knowledge.events[other].id
    for _, group in groupby(knowledge.graph.steps_in_either(one, other), lambda row: row["id"]):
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
