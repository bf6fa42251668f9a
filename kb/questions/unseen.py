"""Order where the store has little or nothing to say: the general ranker's part in questions."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from kb.arrays import Floats
from kb.embedding.encoder import load_encoder
from kb.english.wording import WORD, check_text
from kb.errors import NoStoreError, NotFoundError
from kb.graph import ScriptGraph
from kb.induction.prior import GeneralRanker, order_prior, scarcity
from kb.induction.ranker import KernelRanker
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS
from kb.matching.events import Matcher
from kb.matching.scoring import PhraseMatch
from kb.questions.locating import Located, locate
from kb.results.answers import Offer
from kb.sequences import name_key
from kb.store import general, scenarios
from kb.store.store import Store

log = logging.getLogger("kb")

Result = TypeVar("Result")

# The trained ranker's weight beside a scenario's own evidence, which outgrows it.
_WEIGHT_AT_ONE_SEQUENCE = 0.6
_MOST_SLIPS_IN_WORD = 2


@dataclass(frozen=True)
class Unseen:
    """A question is about no stored scenario."""

    name: str  # the one that was given, if any
    similar: list[str]  # the stored names that resemble it
    log_odds: Floats  # between the phrases
    nearest: list[list[Offer]]  # for each phrase, in the scenario that came closest


def even_without(store: Store, question: Callable[[Store | None], Result]) -> Result:
    """Ask within one read of the store, or with None if there is no store yet."""
    try:
        return store.read(lambda: question(store))
    except NoStoreError as error:
        log.warning("%s", error)
        return question(None)


def locate_or_infer(
    store: Store | None,
    scenario: str | None,
    context: str | None,
    phrases: list[str],
    locating: list[str],
) -> Located | Unseen:
    """Return the scenario that the `locating` phrases fit, or else the order of all `phrases`."""
    if store and scenario is not None and name_key(scenario) in scenarios.by_name(store):
        return locate(store, scenario, context, locating)
    for phrase in phrases:
        check_text(phrase, "The phrase", MAX_STEP_CHARACTERS)
    similar: list[str] = []
    nearest: list[list[Offer]] = [[] for _ in phrases]
    if scenario is not None:
        check_text(scenario, "The scenario's name", MAX_NAME_CHARACTERS)
    if store and scenario is not None:
        similar = store.remembered(("like", scenario), lambda: _names_like(store, scenario))
    elif store:
        with suppress(NotFoundError):  # no graph yet, or a context about something else
            found = locate(store, None, context, locating)
            matcher = found.graph.derived(Matcher)
            if context is not None or _fits(matcher, locating):
                return found
            nearest = [matcher.nearest(matcher.read(phrase)) for phrase in phrases]
    name, ranker = (
        (scenario or "").strip(),
        (general.ranker(store) if store else None) or order_prior(),
    )
    return Unseen(name, similar, ranker.log_odds(name, phrases), nearest)


def prior_for(store: Store | None, graph: ScriptGraph) -> GeneralRanker | None:
    """Return the ranker from `kb train`, if there is one and the scenario is small."""
    return general.ranker(store) if store and scarcity(graph.index.sequences) else None


def prior_log_odds(graph: ScriptGraph, meanings: list[PhraseMatch], prior: GeneralRanker) -> Floats:
    """Return what the trained ranker adds to a scenario's log-odds between these phrases."""
    weight, own = _WEIGHT_AT_ONE_SEQUENCE * scarcity(graph.index.sequences), graph.index.ranker
    texts = [graph.derived(Matcher).phrase(meaning).texts[0] for meaning in meanings]
    log_odds = prior.log_odds(graph.scenario.name, texts)
    if isinstance(own, KernelRanker) and own.prior_weight:  # only what training added is news
        log_odds -= order_prior().log_odds(graph.scenario.name, texts)
    return weight * log_odds


def _fits(matcher: Matcher, phrases: list[str]) -> bool:
    """A stray match says little of the topic, so half of the phrases must mean an event."""
    return 2 * sum(matcher.read(phrase).known for phrase in phrases) >= len(phrases)


def _names_like(store: Store, name: str) -> list[str]:
    """Return the stored names that resemble a new one. A misspelling of one of them is refused."""
    try:
        return [scenarios.named(store, name).name]
    except NotFoundError as error:
        if any(_misspells(name_key(name), name_key(known)) for known in error.nearest):
            raise
        return error.nearest


def _misspells(name: str, known: str) -> bool:
    """Every word that differs is a near miss, and no word of its own as "bun" is for "bus"."""
    from rapidfuzz.distance import OSA

    words, known_words = WORD.findall(name), WORD.findall(known)
    if "".join(words) == "".join(known_words):
        return True
    new = [word for word in words if word not in known_words]
    lost = [word for word in known_words if word not in words]
    return 0 < len(new) == len(lost) and all(
        OSA.distance(word, meant) <= min(_MOST_SLIPS_IN_WORD, len(meant) // 3)
        and not load_encoder().knows(word)
        for word, meant in zip(new, lost, strict=True)
    )
