"""A user's Cypher query, whose parameters may be the events that phrases mean."""

from dataclasses import dataclass
from typing import Any

from kb.errors import InputError, NotFoundError
from kb.graph import ScriptGraph
from kb.matching.events import Matcher
from kb.questions.locating import locate
from kb.results.answers import Answer, Match
from kb.store.store import Store

_MOST_PHRASES = 100


@dataclass(frozen=True, kw_only=True)
class BoundEvent(Match):
    name: str  # of the parameter that holds its id
    phrase: str


@dataclass(frozen=True, kw_only=True)
class Binding(Answer):
    events: list[BoundEvent]


@dataclass(frozen=True, kw_only=True)
class Rows:
    rows: list[dict[str, Any]]
    truncated: bool
    bound: Binding | None = None  # what the phrases were taken for, if any were given

    holds_any_values = True  # no field, but a sign for `to_json`


def run(
    store: Store,
    query: str,
    parameters: dict[str, Any],
    timeout: float,
    limit: int,
    phrases: dict[str, str] | None,
    scenario: str | None,
) -> Rows:
    """Return the query's first rows. Each phrase's name is a parameter for its event's id."""
    from kb.store import guard

    if not (0 < timeout <= 86_400 and limit > 0):
        raise InputError("The row limit must be above 0, and the timeout from 0 to 86,400 s.")
    bound = None
    if phrases:
        if twice := sorted(phrases.keys() & parameters.keys()):
            raise InputError(f"${twice[0]} is given both as a parameter and as an event.")
        if len(phrases) > _MOST_PHRASES:
            raise InputError(f"A query may start from at most {_MOST_PHRASES} events.")
        texts = list(phrases.values())
        bound = store.read(lambda: locate(store, scenario, None, texts).answer(_bind, phrases))
        parameters = parameters | {event.name: event.id for event in bound.events}
    elif scenario is not None:
        raise InputError("A scenario only says where to match the events. Give an event too.")
    rows = guard.ask(store, query, parameters, timeout, limit + 1)
    return Rows(rows=rows[:limit], truncated=len(rows) > limit, bound=bound)


def _bind(graph: ScriptGraph, phrases: dict[str, str]) -> Binding:
    """Return the event of each parameter's phrase, or raise `NotFoundError` if one has none."""
    matcher, events = graph.derived(Matcher), []
    for name, phrase in phrases.items():
        meaning = matcher.read(phrase)
        if (match := matcher.match(meaning)) is None:
            nearest = [offer.label for offer in matcher.nearest(meaning)]
            hint = f" Nearest: {', '.join(map(repr, nearest))}." if nearest else ""
            message = f"{phrase!r} matches no event of {graph.scenario.name!r}.{hint}"
            raise NotFoundError(message, nearest)
        events.append(BoundEvent(**vars(match), name=name, phrase=phrase))
    return Binding(events=events)
