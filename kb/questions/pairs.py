"""Questions about two events: their order, what lies between, and whether they are one."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from kb.arrays import Array, Floats, logit, sigmoid
from kb.english.wording import wording
from kb.graph import Event, ScriptGraph
from kb.index import ScenarioIndex
from kb.induction.prior import GeneralRanker
from kb.matching.events import Matcher
from kb.matching.scoring import LIKELY, PhraseMatch
from kb.questions import unseen
from kb.questions.events import LEAST_FREQUENCY
from kb.questions.locating import Located
from kb.results.answers import PairAnswer, Relation, doubted, towards
from kb.sequences import is_model_written
from kb.store import graphs
from kb.store.store import Store

# How much of what the ranker sees in the very words is to be believed, and how much of it their
# events have said already. The library has too few writers to fit these, so they were set on the
# development scenarios.
_WORDING_WEIGHT, _EXPECTED_WEIGHT = 0.5, 0.4


@dataclass(frozen=True, kw_only=True)
class Order(PairAnswer):
    relation: Relation
    probability: float  # that `first` comes first
    ranker_score: float  # the same by the ranker alone
    support: int
    against: int
    inferred: bool  # no pair of events was matched, so the probability is a ranker's
    unseen: bool = False  # no stored scenario fits, so the general ranker answered

    @property
    def answered(self) -> bool:
        """A ranker orders even phrases that match no event."""
        return True


@dataclass(frozen=True, kw_only=True)
class Same(PairAnswer):
    same: bool
    probability: float


@dataclass(frozen=True, kw_only=True)
class Witness:
    """A sequence that has both events, and the steps in which it first names them."""

    sequence: str
    sequence_id: str
    source: str
    model_written: bool
    first_slot: int
    first_text: str
    second_slot: int
    second_text: str


@dataclass(frozen=True, kw_only=True)
class Explanation(PairAnswer):
    relation: Relation
    probability: float
    support: int
    against: int
    sequences_for: list[Witness]
    sequences_against: list[Witness]


@dataclass(frozen=True, kw_only=True)
class Between(PairAnswer):
    relation: Relation  # of `first` to `second`
    events: list[Event]  # in timeline order
    hidden: int  # left out for low confidence or frequency


@doubted.register
def _(answer: Order | Explanation | Same, chance: float) -> Order | Explanation | Same:
    """In another scenario the order is open, and so is whether two phrases are one event."""
    guess = LIKELY if not isinstance(answer, Same) or answer.same else 0
    probability = towards(answer.probability, guess, chance)
    return replace(doubted.dispatch(object)(answer, chance), probability=probability)


def order_anywhere(
    store: Store | None, first: str, second: str, scenario: str | None, context: str | None
) -> Order:
    """Return the order of two phrases in the scenario that fits, or else by the general ranker."""
    found = unseen.locate_or_infer(store, scenario, context, [first, second], [first, second])
    if isinstance(found, Located):
        return found.answer(order, first, second, unseen.prior_for(store, found.graph))
    probability = round(float(sigmoid(found.log_odds[0, 1])), 4)
    relation: Relation = "before" if found.log_odds[0, 1] > 0 else "after"
    if wording(first) == wording(second):
        relation = "same"
    return Order(
        scenario=found.name,
        rival_scenarios=found.similar,
        first=None,
        second=None,
        nearest=found.nearest[0] + found.nearest[1],
        relation=relation,
        probability=probability,
        ranker_score=probability,
        support=0,
        against=0,
        inferred=True,
        unseen=True,
    )


def order(graph: ScriptGraph, first: str, second: str, prior: GeneralRanker | None = None) -> Order:
    """Return which of two phrases comes first in a graph, and how surely."""
    matcher = graph.derived(Matcher)
    a, b = matcher.read(first), matcher.read(second)
    log_odds = _ranker_log_odds(graph, a, b)
    by_words = np.array([[0, log_odds], [-log_odds, 0]])
    probability = float(sigmoid(order_log_odds(graph.index, [a, b], by_words)[0, 1]))
    found: Relation = "same" if a.event is not None and a.event == b.event else "unknown"
    support = against = 0
    inferred = True
    if a.event is not None and b.event is not None and a.event != b.event:
        inferred = False
        support, against = graph.index.counts[[a.event, b.event], [b.event, a.event]].tolist()
        found, stored = relation(graph, a.event, b.event)
        if stored is not None:
            disagrees = (probability > 0.5) != (stored > 0.5)
            asserted = stored in (0, 1) and not (a.uncertain or b.uncertain)
            known = matcher.is_stored(first) and matcher.is_stored(second)
            if disagrees and not (known or asserted):
                found = "unknown"  # new wordings that point the other way are doubtful matches
            elif disagrees or asserted or (a.phrase is None and b.phrase is None):
                probability = stored
    answer = Order(
        first=matcher.match(a),
        second=matcher.match(b),
        nearest=matcher.nearest(a, b),
        relation=found,
        probability=round(probability, 4),
        ranker_score=round(float(sigmoid(log_odds)), 4),
        support=support,
        against=against,
        inferred=inferred,
    )
    return _with_prior(answer, graph, a, b, prior) if prior else answer


def same(graph: ScriptGraph, first: str, second: str) -> Same:
    """Return whether two phrases mean one event."""
    matcher = graph.derived(Matcher)
    a, b = matcher.read(first), matcher.read(second)
    is_same = a.event is not None and a.event == b.event
    probability = float(a.probabilities @ b.probabilities)
    if wording(first) == wording(second):
        is_same, probability = True, 1.0
    return Same(
        first=matcher.match(a),
        second=matcher.match(b),
        nearest=matcher.nearest(a, b),
        same=is_same,
        probability=round(max(probability, LIKELY) if is_same else min(probability, 0.49), 4),
    )


def explain(graph: ScriptGraph, store: Store, first: str, second: str) -> Explanation:
    """Return the order of two phrases with the sequences for it and against it."""
    answer = order(graph, first, second, unseen.prior_for(store, graph))
    sides: tuple[list[Witness], list[Witness]] = [], []
    if answer.first and answer.second and answer.first.id != answer.second.id:
        ids = answer.first.id, answer.second.id
        for _, group in groupby(graphs.steps_in_either(store, *ids), lambda row: row["id"]):
            rows = list(group)
            a, b = (next((row for row in rows if row["event"] == id), None) for id in ids)
            if a and b:
                witness = Witness(
                    sequence=a["key"],
                    sequence_id=a["id"],
                    source=a["source"],
                    model_written=is_model_written(a["origin"] or ""),
                    first_slot=a["slot"],
                    first_text=a["text"],
                    second_slot=b["slot"],
                    second_text=b["text"],
                )
                sides[rows[0] is b].append(witness)
    return Explanation(
        first=answer.first,
        second=answer.second,
        nearest=answer.nearest,
        relation=answer.relation,
        probability=answer.probability,
        support=len(sides[0]),
        against=len(sides[1]),
        sequences_for=sides[0],
        sequences_against=sides[1],
    )


def between(graph: ScriptGraph, store: Store, first: str, second: str) -> Between:
    """Return the events that follow the earlier of two phrases and precede the later."""
    matcher = graph.derived(Matcher)
    a, b = matcher.read(first), matcher.read(second)
    found: Relation = "unknown"
    inside = []
    if a.event is not None and b.event is not None:
        found, _ = relation(graph, a.event, b.event)
        start, end = (b.event, a.event) if found == "after" else (a.event, b.event)
        earlier = graphs.neighbours(store, graph, end, "before")
        later = graphs.neighbours(store, graph, start, "after")
        inside = [graph.events[event] for event in later if event in earlier]
    events = [event for event in inside if event.frequency >= LEAST_FREQUENCY]
    return Between(
        first=matcher.match(a),
        second=matcher.match(b),
        nearest=matcher.nearest(a, b),
        relation=found,
        events=events,
        hidden=len(inside) - len(events),
    )


def relation(graph: ScriptGraph, first: int, second: int) -> tuple[Relation, float | None]:
    """Return how two events relate, and if they have an edge the chance that `first` is first."""
    if first == second:
        return "same", None
    if (first, second) in graph.order_confidence:
        return "before", graph.order_confidence[first, second]
    if (second, first) in graph.order_confidence:
        return "after", 1 - graph.order_confidence[second, first]
    if (first, second) in graph.exclusive:
        return "exclusive", None
    return "either" if graph.derived(either_order)[first, second] else "unknown", None


def either_order(graph: ScriptGraph) -> Array:
    """Return the pairs that writers put both ways, as against pairs with too little evidence."""
    counts = graph.index.counts
    fewer: Floats = np.minimum(counts, counts.T)
    enough = fewer >= (1 if graph.index.sequences < 20 else 2)
    return (enough | (fewer > 0) & (counts + counts.T >= 4)) & ~np.eye(len(counts), dtype=bool)


def _ranker_log_odds(graph: ScriptGraph, first: PhraseMatch, second: PhraseMatch) -> float:
    if first.phrase is None and second.phrase is None:
        return float(first.distribution @ graph.index.ranker_log_odds @ second.distribution)
    phrases = map(graph.derived(Matcher).phrase, (first, second))
    return float(graph.index.ranker.log_odds(*phrases)[0, 0])


def order_log_odds(index: ScenarioIndex, meanings: list[PhraseMatch], by_words: Floats) -> Floats:
    """Return for each two phrases the log-odds that the row's comes first.

    They rest on the confidence between the events that the phrases may mean, which says much even
    where a match is doubtful. `by_words` are the ranker's log-odds between the very words.
    """
    events = np.array([meaning.distribution for meaning in meanings])
    by_events = np.clip(0.5 + events @ (index.confidence - 0.5) @ events.T, 1e-6, 1 - 1e-6)
    expected = events @ index.ranker_log_odds @ events.T
    return logit(by_events) + _WORDING_WEIGHT * by_words - _EXPECTED_WEIGHT * expected


def _with_prior(
    answer: Order, graph: ScriptGraph, a: PhraseMatch, b: PhraseMatch, prior: GeneralRanker
) -> Order:
    """The general ranker has no say on a pair of events named outright, nor against a sure edge."""
    if a.phrase is b.phrase is None or answer.probability in (0, 1):
        return answer
    added = unseen.prior_log_odds(graph, [a, b], prior)
    probability = round(float(sigmoid(logit(answer.probability) + added[0, 1])), 4)
    if answer.relation != ("after" if probability > 0.5 else "before"):
        return replace(answer, probability=probability)
    if a.uncertain or b.uncertain:
        return replace(answer, probability=probability, relation="unknown")
    return answer
