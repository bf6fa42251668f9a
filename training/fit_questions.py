"""Fits how surely a plain question is understood, on the questions about held-out scenarios.

Each question is put to several imagined stores. They hold some of its scenario's nearest
neighbours and a few strangers, and a share of them lacks the scenario itself.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from kb.arrays import Floats, softmax
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.graph import ScriptGraph
from kb.library import Script, scripts
from kb.matching.events import Matcher
from kb.matching.subject import Subject
from kb.matching.weights import weigh
from kb.questions import grounding, pairs
from kb.questions.parser import Parse, parse
from kb.settings import DEFAULT_ENCODER
from training.choices import Choices, fit_choices, or_none, yes_or_no
from training.question_examples import Example, held_out_questions
from training.splits import held_out, training
from training.trials import Trial, trial

_NEIGHBOURS, _STRANGERS = 3, 3
_FAR = 30  # from this rank on, a scenario is a stranger
_STORED = 0.4  # the chance that a store has any one of them
_STORES = 24  # for each question
_HAS_OWN = 0.7
_DECLINED = 0.915  # of the questions whose scenario is missing, though its neighbours may be there
_SHARED_CREDIT = 30  # makes clues that agree share their weight

Clues = Callable[[str, Parse, ScriptGraph], dict[str, float]]


@dataclass(frozen=True)
class Case:
    """A held-out question, and its best parse."""

    script: Script
    example: Example
    parse: Parse


def fit() -> dict[str, Any]:
    """Return the section."""
    asked = cases()
    order, events = list[Choices](), list[Choices]()
    for case, clues, is_right in _answers(asked):
        choice = yes_or_no(clues, np.array([is_right]))
        (order if case.parse.kind in grounding.ORDERING else events).append(choice)
    stores = list(_stores(asked, grounding.scenario_clues))
    weights = fit_choices([*stores, *_misnamed(asked, grounding.scenario_clues)], _SHARED_CREDIT)
    rough = [*_stores(asked, _subject_clues), *_misnamed(asked, _subject_clues)]
    misled = [1 - softmax(weigh(weights, clues))[right[:, -1], -1] for clues, right in stores]
    return {
        "scenario": weights,
        "subject": fit_choices(rough, _SHARED_CREDIT),
        "least": round(float(np.quantile(np.concatenate(misled), _DECLINED)), 3),
        "order": fit_choices(order),
        "events": fit_choices(events),
    }


def cases() -> list[Case]:
    """Return the held-out questions in which the parser finds something to go by."""
    found = [
        Case(scripts()[name], example, parse(example.text)[0])
        for name, examples in held_out_questions().items()
        for example in examples
    ]
    return [case for case in found if case.parse.phrases or case.parse.activity]


def _subject_clues(question: str, found: Parse, graph: ScriptGraph) -> dict[str, float]:
    return grounding.subject_clues(question, found, graph.derived(Subject.of))


def _stores(asked: list[Case], clues_of: Clues) -> Iterator[Choices]:
    """Yield the choice among the scenarios of a store, for several stores and each question."""
    random = np.random.default_rng(0)
    questions = [(case.script.name, case.example.text, case.parse, _HAS_OWN) for case in asked]
    # Whoever gives only a step or two, in a few words, expects the store to have them.
    for name in held_out_questions():
        steps = (wording(step.text) for steps in scripts()[name].sequences for step in steps)
        terse = [step for step in steps if step.count(" ") < 2 and not step.startswith("i ")]
        for count in (1, 2) if terse else ():
            some = tuple(random.choice(terse, count).tolist())
            question = f"what comes after {' and '.join(some)}?"
            questions.append((name, question, Parse("after", some), 1))
    for name, question, found, has_own in questions:
        graphs = [_trial(name).graph, *_others(name)]
        clues = [clues_of(question, found, graph) for graph in graphs]
        by_name = {clue: np.array([each[clue] for each in clues]) for clue in clues[0]}
        is_stored = random.random((_STORES, len(graphs))) < [has_own] + [_STORED] * len(clues[1:])
        for size in range(1, len(graphs) + 1):  # stores of one size are fitted at once
            stored = np.nonzero(is_stored[is_stored.sum(axis=1) == size])[1].reshape(-1, size)
            if len(stored):
                yield or_none({clue: row[stored] for clue, row in by_name.items()}, stored == 0)


def _misnamed(asked: list[Case], clues_of: Clues) -> Iterator[Choices]:
    """Yield questions that name another activity, and so are about none, however well they fit."""
    named = [case for case in asked if case.parse.activity and case.parse.events]
    for case, other in zip(named[::2], named[_FAR::2], strict=False):
        activity = other.parse.activity
        question = wording(case.example.text).replace(case.parse.activity, activity)
        moved = replace(case.parse, activity=activity)
        own = clues_of(question, moved, _trial(case.script.name).graph)
        yield or_none(own, np.zeros((_STORES // 3, 1), bool))


def _answers(asked: list[Case]) -> Iterator[tuple[Case, dict[str, Any], bool]]:
    """Yield the clues to each answer and whether it is right, in a small and a full graph.

    Some questions are asked again with a phrase from another scenario, and have no right answer.
    """
    told = [case for case in asked if _is_parsed(case)]
    for number, case in enumerate(told):
        for each in _trial(case.script.name, 4), _trial(case.script.name):
            own = grounding.in_base_forms(case.parse, each.graph)
            yield case, grounding.answer_clues(own, each.graph), _is_right(case.example, own, each)
        if number % 4 == 0 and len(own.events) <= 2:
            strange = replace(own, events=(*own.events[1:], told[number - 40].parse.events[0]))
            yield case, grounding.answer_clues(strange, each.graph), False


def _is_parsed(case: Case) -> bool:
    """Say whether the parse has the kind and the events of the question, the right way round."""
    found, wanted = case.parse, case.example.parse
    spans = zip(found.events, wanted.events, strict=False)
    return (
        _sense(found.kind) == _sense(wanted.kind) != "if"
        and len(found.events) == len(wanted.events) > 0
        and all(one in other or other in one for one, other in spans)
    )


def _is_right(example: Example, found: Parse, each: Trial) -> bool:
    """An order is right if it is the writers'. Any other answer must start from the right event,
    or from the one beside it.
    """
    keys, order = [span.key for span in example.spans("event")], list(each.script.events)
    if not set(keys) <= set(order):
        return False
    if found.kind in grounding.ORDERING:
        first, second = found.events
        is_first = pairs.order(each.graph, first, second).probability > 0.5
        is_truly_first = order.index(keys[0]) < order.index(keys[-1])
        return is_first == is_truly_first
    matcher = each.graph.derived(Matcher)
    matched = [
        each.keys[int(matcher.read(phrase).distribution.argmax())] for phrase in found.events
    ]
    is_near = [
        key in order and abs(order.index(key) - order.index(wanted)) <= 1
        for key, wanted in zip(matched, keys, strict=True)
    ]
    return 2 * sum(is_near) > len(keys)


def _sense(kind: str) -> str:
    """Kinds of one sense have answers that serve for each other."""
    return {"already": "before", "next": "after"}.get(kind, kind.removeprefix("just-"))


@cache
def _trial(name: str, sequences: int = 8) -> Trial:
    return trial(scripts()[name], sequences)


@cache
def _others(name: str) -> list[ScriptGraph]:
    names, topics = _names()
    nearest = [names[n] for n in np.argsort(-topics @ topics[names.index(name)])[1:]]
    asked_about = held_out_questions()  # their graphs are needed anyway
    strangers = [other for other in nearest[_FAR:] if other in asked_about]
    return [_trial(other).graph for other in nearest[:_NEIGHBOURS] + strangers[:_STRANGERS]]


@cache
def _names() -> tuple[list[str], Floats]:
    names = [script.name for script in held_out() + training()]
    return names, recent_embeddings(DEFAULT_ENCODER).embed(list(map(wording, names))).topics
