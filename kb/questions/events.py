"""Questions about one event: what a phrase means, what lies on each side, and who takes part."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kb.english.wording import wording
from kb.errors import InputError
from kb.graph import LEAST_CONFIDENCE, Event, ScriptGraph
from kb.matching.events import Matcher
from kb.matching.scoring import POSSIBLE, PhraseMatch
from kb.questions.locating import Located
from kb.questions.roles import Cast
from kb.results.answers import Answer, Match, Offer, doubted
from kb.store import graphs
from kb.store.store import Store

LEAST_FREQUENCY = 0.1
_MOST_MATCHES = 5

Side = Literal["before", "after"]


@dataclass(frozen=True, kw_only=True)
class FoundEvent(Match):
    phrase: str
    scenario: str
    wordings: list[str]


@dataclass(frozen=True, kw_only=True)
class Matches:
    events: list[FoundEvent]  # best first
    nearest: list[FoundEvent]  # offered when nothing matches
    stale: bool
    model_written: float  # the greatest share, among the scenarios of these events

    @property
    def answered(self) -> bool:
        return bool(self.events)


@dataclass(frozen=True, kw_only=True)
class Neighbour(Event):
    confidence: float
    ranker_score: float
    support: int  # the sequences with this order, not all that have the event
    against: int
    share: float  # of the sequences with the matched event, those with this one on that side


@dataclass(frozen=True, kw_only=True)
class Neighbours(Answer):
    match: Match | None
    events: list[Neighbour]  # in timeline order
    hidden: int  # left out for low confidence or frequency
    nearest: list[Offer]  # offered when nothing matches

    @property
    def answered(self) -> bool:
        return self.match is not None


@dataclass(frozen=True, kw_only=True)
class Participant:
    id: str
    label: str
    kind: str  # "person", "place" or "thing"
    wordings: list[str]
    support: int  # steps that name it, in the event if one was asked about
    events: list[str]  # labels of the events that involve it, in timeline order


@dataclass(frozen=True, kw_only=True)
class Participants(Answer):
    match: Match | None  # none too when no event was asked about
    participants: list[Participant]  # most often named first
    nearest: list[Offer]  # offered when nothing matches

    @property
    def answered(self) -> bool:
        return not self.nearest


def match(candidates: list[Located], phrase: str) -> Matches:
    """Return the events of these scenarios that a phrase may mean, best first."""
    events, nearest = [], []
    for located in candidates:
        graph, matcher = located.graph, located.graph.derived(Matcher)
        meaning = matcher.read(phrase)
        if meaning.event is None:
            offered = (graph.number[offer.id] for offer in matcher.nearest(meaning))
            nearest += [_found(located, meaning, number) for number in offered]
            continue
        possible = np.flatnonzero(meaning.probabilities * located.probability >= POSSIBLE).tolist()
        events += [_found(located, meaning, e) for e in dict.fromkeys([meaning.event, *possible])]
    events = sorted(events, key=lambda found: -found.probability)[:_MOST_MATCHES]
    nearest = [] if events else sorted(nearest, key=lambda near: -near.score)[:3]
    names = {found.scenario for found in events + nearest}
    shown = [each.graph.scenario for each in candidates if each.graph.scenario.name in names]
    return Matches(
        events=events,
        nearest=nearest,
        stale=any(scenario.stale for scenario in shown),
        model_written=max((scenario.model_written for scenario in shown), default=0.0),
    )


def neighbours(
    graph: ScriptGraph,
    store: Store,
    phrase: str,
    side: Side,
    direct: bool,
    min_confidence: float | None,
    min_frequency: float | None,
) -> Neighbours:
    """Return the events on one side of a phrase's event, as the store's Cypher finds them."""
    if not all(least is None or 0 <= least <= 1 for least in (min_confidence, min_frequency)):
        raise InputError("The least confidence and frequency must lie between 0 and 1.")
    if min_confidence is None:
        min_confidence = 0.5 if graph.index.is_tiny else LEAST_CONFIDENCE
    if min_frequency is None:
        min_frequency = LEAST_FREQUENCY
    matcher = graph.derived(Matcher)
    meaning = matcher.read(phrase)
    if meaning.event is None:
        return Neighbours(match=None, events=[], hidden=0, nearest=matcher.nearest(meaning))
    asked = meaning.event, side, direct, min_confidence, min_frequency
    key = "neighbours", graph.scenario.id, *asked
    events, hidden = store.remembered(key, lambda: _listed(graph, store, *asked))
    return Neighbours(match=matcher.match(meaning), events=list(events), hidden=hidden, nearest=[])


def participants(graph: ScriptGraph, phrase: str | None) -> Participants:
    """Return the people and things in a scenario, or in a phrase's event."""
    found, nearest, wanted = None, [], set(graph.number)
    if phrase is not None:
        matcher = graph.derived(Matcher)
        meaning = matcher.read(phrase)
        found, nearest = matcher.match(meaning), matcher.nearest(meaning)
        wanted = {found.id} if found else set()
    by_participant = defaultdict(list)
    for involvement in graph.involvements:
        by_participant[involvement.id].append(involvement)
    listed = [
        Participant(
            id=id,
            label=own[0].label,
            kind=own[0].kind or graph.derived(Cast).kind(own[0].label),
            wordings=list(own[0].wordings),
            support=support,
            events=[graph.events[graph.number[each.event]].label for each in own],
        )
        for id, own in by_participant.items()
        if (support := sum(each.support for each in own if each.event in wanted))
    ]
    listed.sort(key=lambda participant: (-participant.support, participant.label))
    return Participants(match=found, participants=listed, nearest=nearest)


def _found(located: Located, meaning: PhraseMatch, event: int) -> FoundEvent:
    graph, matcher = located.graph, located.graph.derived(Matcher)
    found = doubted(matcher.match(meaning, event), located.probability)
    wordings = matcher.wordings(event, wording(found.label))[:10]
    return FoundEvent(
        **vars(found), phrase=meaning.text, scenario=graph.scenario.name, wordings=wordings
    )


def _listed(
    graph: ScriptGraph,
    store: Store,
    event: int,
    side: Side,
    direct: bool,
    least: float,
    rarest: float,
) -> tuple[list[Neighbour], int]:
    """Return the neighbours to show, and how many are hidden."""
    edges = graphs.neighbours(store, graph, event, side)
    shown = [
        other
        for other, edge in edges.items()
        if edge["confidence"] >= least and graph.events[other].frequency >= rarest
    ]
    hidden = len(edges) - len(shown)
    if direct:
        adjacent = graphs.neighbours(store, graph, event, side, direct=True)
        hidden = len(adjacent.keys() - shown)
        if adjacent.keys() & shown:
            shown = [other for other in shown if other in adjacent]
        else:  # the rare neighbours are hidden, so take those that lie beyond none of the others
            beyond = {far for near in shown for far in graphs.neighbours(store, graph, near, side)}
            shown = [other for other in shown if other not in beyond]
    support = max(graph.events[event].support, 1)
    return [
        Neighbour(**vars(graph.events[e]) | edges[e], share=round(edges[e]["support"] / support, 4))
        for e in shown
    ], hidden
