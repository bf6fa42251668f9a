"""Questions about one event or two."""

from kb.api.base import question
from kb.api.inferring import Inferring, Unseen, inferred_order
from kb.api.locating import Origin
from kb.errors import InputError
from kb.reasoning.interpreting import Reading
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.pairs import judge_order, judge_same, witnesses
from kb.reasoning.surroundings import Side, neighbours
from kb.results.order import Explanation, FoundEvent, Matches, Neighbours, Order, Same
from kb.text.wording import wording

_MOST_MATCHES = 5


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
        located = self._locate(scenario, context, [event])
        return _neighbours(*located, event, "before", direct, min_confidence, min_frequency)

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
        located = self._locate(scenario, context, [event])
        return _neighbours(*located, event, "after", direct, min_confidence, min_frequency)

    @question
    def order(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Order:
        """Say which of two events comes first, and how surely."""
        located = self._locate_or_infer(scenario, context, [first, second], [first, second])
        if isinstance(located, Unseen):
            return inferred_order(located, first, second)
        return self._stored_order(*located, first, second)

    @question
    def same(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Same:
        """Say whether two phrases describe the same event of a scenario."""
        knowledge, origin = self._locate(scenario, context, [first, second])
        return Same(**origin, **judge_same(knowledge, first, second))

    @question
    def explain(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Explanation:
        """Show the sequences for and against one event coming before another."""
        knowledge, origin = self._locate(scenario, context, [first, second])
        order = self._stored_order(knowledge, origin, first, second)
        for_order, against = witnesses(knowledge, first, second)
        return Explanation(
            **origin,
            first=order.first,
            second=order.second,
            nearest=order.nearest,
            relation=order.relation,
            probability=order.probability,
            support=len(for_order),
            against=len(against),
            sequences_for=for_order,
            sequences_against=against,
        )

    def _stored_order(self, knowledge: Knowledge, origin: Origin, first: str, second: str) -> Order:
        order = Order(**origin, **judge_order(knowledge, first, second))
        return self._with_general_ranker(order, knowledge, first, second)


def _found(knowledge: Knowledge, reading: Reading, event: int) -> FoundEvent:
    match = knowledge.matcher.match(reading, event)
    assert match is not None
    wordings = knowledge.matcher.wordings(event, wording(match.label))[:10]
    return FoundEvent(**vars(match), scenario=knowledge.graph.scenario.name, wordings=wordings)


def _neighbours(
    knowledge: Knowledge,
    origin: Origin,
    event: str,
    side: Side,
    direct: bool,
    min_confidence: float | None,
    min_frequency: float | None,
) -> Neighbours:
    if not all(least is None or 0 <= least <= 1 for least in (min_confidence, min_frequency)):
        raise InputError("The least confidence and frequency must lie between 0 and 1.")
    reading = knowledge.matcher.read(event)
    match, nearest = knowledge.matcher.match(reading), knowledge.matcher.nearest(reading)
    if reading.event is None:
        return Neighbours(**origin, match=None, events=[], hidden=0, nearest=nearest)
    events, hidden = neighbours(
        knowledge, reading.event, side, direct, min_confidence, min_frequency
    )
    return Neighbours(**origin, match=match, events=events, hidden=hidden, nearest=nearest)
