"""Order where the store has little or nothing to say: the general ranker's part in questions."""

import math
from dataclasses import dataclass, replace

from kb.api.locating import Locating, Origin
from kb.arrays import Floats, logit, sigmoid
from kb.errors import NotFoundError
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS
from kb.reasoning.interpreting import Reading
from kb.reasoning.knowledge import Knowledge
from kb.results.events import ScoredEvent
from kb.results.order import Order, Relation
from kb.sequences import name_key
from kb.store import general, scenarios
from kb.text.encoder import load_encoder
from kb.text.wording import WORD, check_text, wording

# The general ranker's weight beside a scenario's own evidence, which outgrows it.
_WEIGHT_AT_ONE_SEQUENCE = 0.6
_ENOUGH_SEQUENCES = 30
_MOST_SLIPS_IN_WORD = 2


@dataclass(frozen=True)
class Unseen:
    """A question about no stored scenario."""

    origin: Origin  # its scenario is the name that was given, if any
    log_odds: Floats | None  # between the phrases; None without a general ranker
    nearest: list[list[ScoredEvent]]  # for each phrase, in the scenario that came closest


class Inferring(Locating):
    def _locate_or_infer(
        self, scenario: str | None, context: str | None, phrases: list[str], telltale: list[str]
    ) -> tuple[Knowledge, Origin] | Unseen:
        """`telltale` are the phrases to find the scenario by."""
        if scenario is not None and name_key(scenario) in scenarios.by_name(self._store):
            return self._locate(scenario, context, telltale)
        for phrase in phrases:
            check_text(phrase, "The phrase", MAX_STEP_CHARACTERS)
        similar: list[str] = []
        nearest: list[list[ScoredEvent]] = [[] for _ in phrases]
        if scenario is not None:
            check_text(scenario, "The scenario's name", MAX_NAME_CHARACTERS)
            similar = self._store.remembered(("like", scenario), lambda: self._like(scenario))
        else:
            try:
                knowledge, origin = self._locate(None, context, telltale)
            except NotFoundError:  # no graph yet, or a context about something else
                if general.ranker(self._store) is None:
                    raise
            else:
                if context is not None or self._fits(knowledge, telltale):
                    return knowledge, origin
                nearest = [knowledge.matcher.nearest(knowledge.matcher.read(p)) for p in phrases]
        name, ranker = (scenario or "").strip(), general.ranker(self._store)
        log_odds = None if ranker is None else ranker.log_odds(name, phrases)
        return Unseen(
            Origin(scenario=name, stale=False, rival_scenarios=similar), log_odds, nearest
        )

    def _general_log_odds(self, knowledge: Knowledge, readings: list[Reading]) -> Floats | None:
        """What to add to a stored scenario's log-odds between these phrases, if anything."""
        sequences = max(knowledge.model.sequences, 1)
        if sequences >= _ENOUGH_SEQUENCES or (ranker := general.ranker(self._store)) is None:
            return None
        weight = _WEIGHT_AT_ONE_SEQUENCE * (1 - math.log(sequences, _ENOUGH_SEQUENCES))
        texts = [knowledge.matcher.phrase(reading).texts[0] for reading in readings]
        return weight * ranker.log_odds(knowledge.graph.scenario.name, texts)

    def _with_general_ranker(
        self, order: Order, knowledge: Knowledge, first: str, second: str
    ) -> Order:
        """It has no say on a pair of events named outright, nor against a sure edge."""
        a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
        if a.phrase is b.phrase is None or order.probability in (0, 1):
            return order
        if (added := self._general_log_odds(knowledge, [a, b])) is None:
            return order
        probability = round(float(sigmoid(logit(order.probability) + added[0, 1])), 4)
        if order.relation != ("after" if probability > 0.5 else "before"):
            return replace(order, probability=probability)
        if a.uncertain or b.uncertain:
            return replace(order, probability=probability, relation="unknown")
        return order

    def _fits(self, knowledge: Knowledge, phrases: list[str]) -> bool:
        matched = sum(knowledge.matcher.read(phrase).event is not None for phrase in phrases)
        if not phrases or 2 * matched > len(phrases):
            return True
        # A stray match says little of the topic, and is worth following only for want of better.
        return matched > 0 and general.ranker(self._store) is None

    def _like(self, name: str) -> list[str]:
        """The stored names that resemble a new one. A misspelling of one of them is refused."""
        try:
            return [scenarios.named(self._store, name).name]
        except NotFoundError as error:
            if any(_misspells(name_key(name), name_key(known)) for known in error.nearest):
                raise
            return error.nearest


def inferred_order(unseen: Unseen, first: str, second: str) -> Order:
    relation: Relation = "unknown"
    probability = 0.5
    if unseen.log_odds is not None:
        probability = round(float(sigmoid(unseen.log_odds[0, 1])), 4)
        relation = "before" if unseen.log_odds[0, 1] > 0 else "after"
        if wording(first) == wording(second):
            relation = "same"
    return Order(
        **unseen.origin,
        first=None,
        second=None,
        nearest=unseen.nearest[0] + unseen.nearest[1],
        relation=relation,
        probability=probability,
        ranker_score=probability,
        support=0,
        against=0,
        inferred=unseen.log_odds is not None,
        unseen=True,
    )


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
