"""Plain English questions: each is parsed, placed in a scenario, and answered or declined."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from kb.english.wording import check_text, wording
from kb.errors import NotFoundError
from kb.graph import Scenario
from kb.matching.events import Matcher
from kb.matching.scoring import LIKELY
from kb.matching.subject import Subject, is_guess
from kb.questions import grounding
from kb.questions.denials import heeding_denials
from kb.questions.distances import NO_DISTANCES, asks_distance
from kb.questions.grounding import Grounding
from kb.questions.locating import Located, locate, shortlist, subject
from kb.questions.options import ScoredOption, by_reply, rank_options
from kb.questions.parser import Parse, parse
from kb.questions.replies import UNKNOWN, Inquiry, quoted, reply_to
from kb.results.answers import Answer
from kb.sequences import name_key
from kb.store import graphs, scenarios
from kb.store.store import Store

FORMS = [
    "What happens before I pay? What do I do right after paying?",
    "Do I sit down before paying? Which comes first, paying or sitting down?",
    "Why do I pay before sitting down?",
    "What happens between getting on and getting off?",
    "Is boarding the same as getting on?",
    "What comes first when riding a bus? What comes last?",
    "How do I ride a bus?",
    "Do I have to thank the driver?",
    "Who is involved in paying the fare?",
    "I got on and paid. What comes next?",
    "After I pay, do I sit down or get off?",
    "What is missing: get on, sit down, get off?",
    "Put in order: pay, get off, get on",
    "Is this right: get on, sit down, pay?",
]

_MOST_CHARACTERS = 500
_MOST_PARSES = 3
_RIVAL_PARSE = 0.1  # how likely a parse must be, beside the best, to be tried too
_RIVAL_SCENARIO = 0.1
_LEAST_ANSWER = 0.25  # a step may be this doubtful, since the sentence says which one was taken
_OTHER_ROLE = 0.5
# No kind asks what goes on at the same time, and the parser takes that for a side.
_ASKS_MEANWHILE = re.compile(
    r".*\bwhat(?: \w+){0,2} (?:happens?|do) (?:while|whilst|during) (?:\S+ ){0,2}"
)


@dataclass(frozen=True, kw_only=True)
class Asked:
    question: str
    op: str | None = None  # the question that it was taken for, if one answered it
    arguments: dict[str, Any] = field(default_factory=dict)
    answer: Any = None  # what `op` returns for these arguments
    reply: str | None = UNKNOWN  # the short answer, if any: "yes", "no" or an event's label
    sentence: str  # the answer in plain words, or why there is none
    probability: float = 0.0  # that the likeliest answer is right, even if it was withheld
    forms: list[str] = field(default_factory=list)  # offered when the question was not understood
    options: list[ScoredOption] = field(default_factory=list)  # best first, unless declined

    @property
    def answered(self) -> bool:
        return self.reply != UNKNOWN


def ask(
    store: Store,
    question: str,
    scenario: str | None,
    context: str | None,
    near: str | None,
    answer_to: Callable[[dict[str, Any]], Any],
) -> Asked:
    """Return what `answer_to` gives for the request that a plain question stands for."""
    check_text(question, "The question", _MOST_CHARACTERS)
    if scenario is None and name_key(bare := question.strip(" ?.")) in scenarios.by_name(store):
        parses, scenario = [Parse("how")], bare
    elif not (parses := _parses(question)):
        sentence = "That is no question about steps or their order."
        return Asked(question=question, sentence=sentence, forms=FORMS)
    elif asks_distance(question, parses[0]):
        return Asked(question=question, sentence=NO_DISTANCES)
    heeded = [heeding_denials(question, each) for each in parses]
    if heeded[0] is None:
        return Asked(question=question, sentence="The scripts tell what is done, not what isn't.")
    parses = list(filter(None, heeded))
    if not (found := _groundings(store, question, parses, scenario, context, near)):
        return Asked(question=question, sentence="It is not clear which activity is meant.")
    best = max(found, key=lambda each: each.probability)
    if doubt := _doubt(best):
        return Asked(question=question, sentence=doubt, probability=round(best.probability, 4))
    inquiry = Inquiry(best.parse, best.graph, answer_to, store)
    reply, sentence = reply_to(inquiry)
    if reply == UNKNOWN and best.of_scenario < LIKELY:
        return Asked(question=question, sentence="No scenario at hand clearly answers that.")
    probability = min(best.probability * inquiry.chance, best.of_scenario * inquiry.evidence)
    return Asked(
        question=question,
        op=inquiry.op,
        arguments=inquiry.arguments,
        answer=_signed(inquiry.answer, best, found),
        reply=reply,
        sentence=sentence,
        probability=0 if reply == UNKNOWN else round(probability, 4),
    )


def ask_among(
    store: Store,
    question: str,
    options: list[str],
    scenario: str | None,
    context: str | None,
    near: str | None,
    answer_to: Callable[[dict[str, Any]], Any],
) -> Asked:
    """Return the answer to a question that comes with options."""
    check_text(question, "The question", _MOST_CHARACTERS)
    if asks_distance(question):
        return Asked(question=question, sentence=NO_DISTANCES)
    ranked, located = rank_options(store, question, options, scenario, context, near)
    if not ranked:
        plain = ask(store, question, scenario, context, near, answer_to)
        if plain.answered and (ranked := by_reply(options, plain.reply, plain.probability)):
            best = ranked[0]
            return replace(plain, options=ranked, reply=best.text, probability=best.probability)
        sentence = "Nothing that is known tells these options apart."
        return Asked(question=question, sentence=sentence)
    sources = ["the story"] * (context is not None)
    sources += [quoted(located.graph.scenario.name)] if located else []
    by = " and ".join(sources) or "the usual order of things"
    return Asked(
        question=question,
        answer=located.signed(Answer()) if located else None,
        reply=ranked[0].text,
        sentence=f"Going by {by}, {quoted(ranked[0].text)} is the likeliest.",
        probability=ranked[0].probability,
        options=ranked,
    )


def _parses(question: str) -> list[Parse]:
    """Return the parses worth trying, or none for a question that is not about steps."""
    best, *others = parse(question)
    if any(p.kind == "other" and 2 * p.probability >= best.probability for p in (best, *others)):
        return []
    if best.events and _ASKS_MEANWHILE.fullmatch(wording(question).partition(best.events[0])[0]):
        return []
    least = _RIVAL_PARSE * best.probability
    rivals = [each for each in others if each.probability >= least and each.kind != "other"]
    if best.kind in grounding.OF_EITHER and bool(best.events) != bool(best.activity):
        events = (best.activity,) if best.activity else ()
        chance = _OTHER_ROLE * best.probability
        rivals.insert(0, Parse(best.kind, events, (), " ".join(best.events), chance))
    return [best, *rivals][:_MOST_PARSES]


def _groundings(
    store: Store,
    question: str,
    parses: list[Parse],
    scenario: str | None,
    context: str | None,
    near: str | None,
) -> list[Grounding]:
    """Return each parse as it reads in each scenario that it may well be about."""
    is_given = scenario is not None or context is not None
    if is_given:
        try:
            given = locate(store, scenario, context, []).graph.scenario
        except NotFoundError:
            if scenario is not None:
                raise
            return []
        in_mind: Scenario | None = given
        candidates: dict[Scenario, Subject | None] = {given: None}
    else:
        in_mind = None if near is None else scenarios.named(store, near)
        candidates = _candidates(store, parses, in_mind)
    found, load = [], partial(graphs.load, store)
    for each in parses if candidates else []:
        if each.activity or (each.phrases and not is_given):
            near_id = in_mind.id if in_mind else None
            chances, leaders = grounding.scenario_chances(question, each, candidates, load, near_id)
        else:  # the parse says nothing of its scenario, so only a lone candidate has a chance
            chances = dict.fromkeys(candidates, float(len(candidates) == 1))
            leaders = [graph for graph in [load(next(iter(candidates)))] if graph.events]
        for graph in leaders:
            if chances[graph.scenario] >= min(_RIVAL_SCENARIO, max(chances.values())):
                own = grounding.in_base_forms(grounding.narrowed(each, graph), graph)
                found.append(Grounding(own, graph, chances, grounding.answer_chance(own, graph)))
    return found


def _candidates(
    store: Store, parses: list[Parse], in_mind: Scenario | None
) -> dict[Scenario, Subject | None]:
    """Return the scenario in mind and those that lie nearest to the spans, with their subjects."""
    best = next((each for each in parses if each.activity or each.phrases), parses[0])
    known = scenarios.by_id(store)
    listed: dict[Scenario, Subject | None] = {in_mind: None} if in_mind else {}
    if spans := [best.activity] * bool(best.activity) + best.phrases:
        near = shortlist(store, spans)
        listed |= {each: subject(store, each) if near[1:] else None for each in near}
        named = scenarios.by_name(store).get(name_key(best.activity))
        if named and named.settings:
            listed[named] = None
    elif not listed and len(known) == 1:
        listed = dict.fromkeys(known.values())
    return listed


def _doubt(best: Grounding) -> str | None:
    """Return why a question is declined, if it is."""
    parse, graph = best.parse, best.graph
    spans = [parse.activity] if parse.activity else parse.phrases
    is_unclear = best.of_answer < _LEAST_ANSWER and best.of_scenario < LIKELY
    if (
        sum(best.chances.values()) < grounding.WEIGHTS.least
        or is_unclear
        or (best.of_scenario < 1 and is_guess(graph, spans, best.probability))
    ):
        about = " and ".join(map(quoted, filter(None, [*parse.phrases, parse.activity])))
        return f"No scenario at hand is clearly about {about or 'that'}."
    if best.of_answer >= _LEAST_ANSWER:
        return None
    if not parse.phrases or parse.probability < _LEAST_ANSWER:
        return "It is not clear what is asked."
    weakest = min(map(graph.derived(Matcher).read, parse.phrases), key=lambda each: each.known)
    doubt = (
        f"In {quoted(graph.scenario.name)}, it is not clear which step {quoted(weakest.text)} is"
    )
    return f"{doubt}. The nearest is {quoted(graph.events[int(weakest.scores.argmax())])}."


def _signed(answer: Any, best: Grounding, found: list[Grounding]) -> Any:
    """Return the answer with its scenario's probability and rivals."""
    if not isinstance(answer, Answer) or answer.scenario not in ("", best.graph.scenario.name):
        return answer  # one from a sub-scenario keeps that name
    others = sorted((pair for g in found for pair in g.chances.items()), key=lambda pair: -pair[1])
    own = best.graph.scenario
    rivals = (other.name for other, chance in others if chance >= _RIVAL_SCENARIO and other != own)
    located = Located(best.graph, round(best.of_scenario, 4), tuple(dict.fromkeys(rivals)))
    return located.signed(answer)
