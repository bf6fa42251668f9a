"""Plain English questions, mapped onto the others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kb.embedding.encoder import recent_embeddings
from kb.english.wording import check_text, wording
from kb.english.words import as_imperative, lemmas
from kb.errors import NotFoundError
from kb.matching.events import Matcher
from kb.questions.grammar import FORMS, Parse, Reply, parses
from kb.questions.locating import locate, shortlist
from kb.questions.pairs import Between
from kb.store import graphs, scenarios
from kb.store.store import Store

_MOST_CHARACTERS = 500
_SAME_NAME = 0.8
_SAME_NAME_WITH_ITS_NOUN = 0.55
_NAME_WINS_TIES = 0.01
_MOST_NAMESAKES = 20
_MOST_NAMES = 5
_USUAL_FREQUENCY = 0.5


@dataclass(frozen=True, kw_only=True)
class Asked:
    question: str
    op: str | None  # the question that it was taken for, if any
    arguments: dict[str, Any]
    answer: Any  # what `op` returns for these arguments
    reply: str | None  # the short answer, where there is one: "yes", "no" or an event's label
    forms: list[str]  # offered when the question was not understood

    @property
    def answered(self) -> bool:
        return self.op is not None and bool(self.answer.answered)


def ask(
    store: Store,
    question: str,
    scenario: str | None,
    context: str | None,
    answer_to: Callable[[dict[str, Any]], Any],
) -> Asked:
    """Return what `answer_to` gives for the request that a plain question stands for."""
    check_text(question, "The question", _MOST_CHARACTERS)
    if not (found := list(parses(question))):
        return Asked(question=question, op=None, arguments={}, answer=None, reply=None, forms=FORMS)
    parse, scenario = _best_parse(store, found, scenario)
    located = locate(store, scenario, context, parse.phrases)
    arguments = _in_base_forms(parse.arguments, located.graph.derived(Matcher))
    arguments["scenario"] = located.graph.scenario.name
    answer = located.signed(answer_to(arguments | {"op": parse.op}))
    reply = _reply(parse.reply, answer) if parse.reply and answer.answered else None
    return Asked(
        question=question, op=parse.op, arguments=arguments, answer=answer, reply=reply, forms=[]
    )


def _best_parse(store: Store, found: list[Parse], scenario: str | None) -> tuple[Parse, str | None]:
    """Return the first parse whose topic names a scenario, or else the one of all the words."""
    whole = None if found[-1].topic else found[-1]
    for parse in found:
        if parse.topic and (called := _scenario_called(store, parse.topic, scenario)):
            named, cosine = called
            if parse.sets_scene or not whole:
                return parse, named
            matcher = graphs.named(store, named).derived(Matcher)
            # "In getting on the bus" is nearer to an event than to the scenario's name.
            fit = _fit(parse, matcher) if parse.phrases else cosine + _NAME_WINS_TIES
            if fit > _fit(whole, matcher):
                return parse, named
    if whole and not any(parse.names_activity for parse in found):
        return whole, scenario
    wanted = f"{scenario!r} is not about" if scenario else "No scenario is about"
    raise NotFoundError(f"{wanted} {found[0].topic!r}. See `kb scenarios`.")


def _scenario_called(store: Store, topic: str, only: str | None) -> tuple[str, float] | None:
    """A shared verb is not enough: "making tea" is not "making coffee"."""
    noun = set(lemmas(topic)[-1:])
    if only is not None:
        near = [scenarios.named(store, only)]
    else:
        known = scenarios.by_id(store).values()
        namesakes = [found for found in known if noun.intersection(lemmas(found.name))]
        namesakes.sort(key=lambda found: -len(set(lemmas(topic)) & set(lemmas(found.name))))
        near = shortlist(store, [topic]) + namesakes[:_MOST_NAMESAKES]
    names = [found.name for found in near]
    encoder = graphs.load(store, near[0]).index.settings.encoder
    vectors = recent_embeddings(encoder).embed([topic, *map(wording, names)]).topics
    for cosine, name in sorted(zip(vectors[1:] @ vectors[0], names, strict=True), reverse=True):
        if cosine >= (_SAME_NAME_WITH_ITS_NOUN if noun.intersection(lemmas(name)) else _SAME_NAME):
            return name, float(cosine)
    return None


def _in_base_forms(arguments: dict[str, Any], matcher: Matcher) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(text) for text in value]
        if isinstance(value, str) and not matcher.is_stored(value):
            return as_imperative(value, matcher.verbs)
        return value

    return {name: plain(value) for name, value in arguments.items()}


def _fit(parse: Parse, matcher: Matcher) -> float:
    meanings = (matcher.read(as_imperative(phrase, matcher.verbs)) for phrase in parse.phrases)
    return min((meaning.scores.max(initial=0) for meaning in meanings), default=0)


def _reply(wanted: Reply, answer: Any) -> str | None:
    if wanted in ("first", "last"):
        return str(answer.events[0 if wanted == "first" else -1].label) if answer.events else None
    if wanted == "best":
        return str(answer.options[0].text)
    if wanted == "names":
        return ", ".join(found.label for found in answer.participants[:_MOST_NAMES]) or None
    if wanted == "is same":
        return "yes" if answer.same else "no"
    if answer.relation not in ("before", "after"):
        return {"either": "either order", "unknown": "unknown"}.get(answer.relation, "neither")
    if wanted == "which side":
        return str(answer.relation)
    is_before = answer.relation == "before"
    if wanted in ("is before", "is after"):
        between = answer.events if isinstance(answer, Between) else []
        is_apart = any(event.frequency >= _USUAL_FREQUENCY for event in between)
        return "yes" if is_before == (wanted == "is before") and not is_apart else "no"
    return str((answer.first if is_before == (wanted == "earlier") else answer.second).label)
