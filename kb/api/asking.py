"""Plain questions, mapped onto the others."""

from dataclasses import replace
from typing import Any

from kb.api.base import question as a_question
from kb.api.locating import Locating
from kb.errors import NotFoundError
from kb.reasoning.habits import habits_of
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.plain_questions import FORMS, Parse, Reply, base_form, parses
from kb.results.steps import Asked, Between
from kb.store import scenarios
from kb.text.memory import recent_embeddings
from kb.text.wording import WORD, check_text, wording

_MOST_CHARACTERS = 500
_SAME_NAME = 0.8
_SAME_NAME_WITH_ITS_NOUN = 0.55
_NAME_WINS_TIES = 0.01
_MOST_NAMESAKES = 20
_MOST_NAMES = 5
_USUAL_FREQUENCY = 0.5


class Asking(Locating):
    @a_question
    def ask(self, question: str, scenario: str | None = None, context: str | None = None) -> Asked:
        """Answer a plain English question, such as "What happens before I pay?"."""
        check_text(question, "The question", _MOST_CHARACTERS)
        readings = list(parses(question))
        if not readings:
            return Asked(
                question=question, op=None, arguments={}, answer=None, reply=None, forms=FORMS
            )
        parse, scenario = self._best_parse(readings, scenario)
        knowledge, origin = self._locate(scenario, context, parse.phrases)
        arguments = _in_base_forms(parse.arguments, knowledge) | {"scenario": origin["scenario"]}
        answer = replace(getattr(self, parse.op)(**arguments), **origin)
        reply = _reply(parse.reply, answer) if parse.reply and answer.answered else None
        return Asked(
            question=question,
            op=parse.op,
            arguments=arguments,
            answer=answer,
            reply=reply,
            forms=[],
        )

    def _best_parse(self, readings: list[Parse], scenario: str | None) -> tuple[Parse, str | None]:
        """The first whose topic names a scenario, or else the one that sets no words aside."""
        whole = None if readings[-1].topic else readings[-1]
        for parse in readings:
            if parse.topic and (called := self._scenario_called(parse.topic, scenario)):
                named, cosine = called
                if parse.sets_scene or not whole:
                    return parse, named
                knowledge = self._knowledge(scenarios.named(self._store, named))
                # "In getting on the bus" is nearer to an event than to the scenario's name.
                fit = _fit(parse, knowledge) if parse.phrases else cosine + _NAME_WINS_TIES
                if fit > _fit(whole, knowledge):
                    return parse, named
        if whole and not any(parse.names_activity for parse in readings):
            return whole, scenario
        wanted = f"{scenario!r} is not about" if scenario else "No scenario is about"
        raise NotFoundError(f"{wanted} {readings[0].topic!r}. See `kb scenarios`.")

    def _scenario_called(self, topic: str, only: str | None) -> tuple[str, float] | None:
        """A shared verb is not enough: "making tea" is not "making coffee"."""
        noun = _stems(topic)[-1:]
        if only is not None:
            shortlist = [scenarios.named(self._store, only)]
        else:
            known = scenarios.by_id(self._store).values()
            namesakes = [found for found in known if set(noun) & set(_stems(found.name))]
            namesakes.sort(key=lambda found: -len(set(_stems(topic)) & set(_stems(found.name))))
            shortlist = self._shortlist([topic]) + namesakes[:_MOST_NAMESAKES]
        names = [found.name for found in shortlist]
        encoder = self._knowledge(shortlist[0]).model.settings.encoder
        vectors = recent_embeddings(encoder).embed([topic, *map(wording, names)]).vectors
        for cosine, name in sorted(zip(vectors[1:] @ vectors[0], names, strict=True), reverse=True):
            has_noun = set(noun) & set(_stems(name))
            if cosine >= (_SAME_NAME_WITH_ITS_NOUN if has_noun else _SAME_NAME):
                return name, float(cosine)
        return None


def _stems(text: str) -> list[str]:
    return [word[:5].rstrip("s") for word in WORD.findall(text.lower())]


def _in_base_forms(arguments: dict[str, Any], knowledge: Knowledge) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(text) for text in value]
        if isinstance(value, str) and not knowledge.matcher.is_stored(value):
            return base_form(value, habits_of(knowledge).verbs)
        return value

    return {name: plain(value) for name, value in arguments.items()}


def _fit(parse: Parse, knowledge: Knowledge) -> float:
    verbs, read = habits_of(knowledge).verbs, knowledge.matcher.read
    return min((read(base_form(p, verbs)).scores.max(initial=0) for p in parse.phrases), default=0)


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
