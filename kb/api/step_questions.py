"""Questions about lists of steps."""

from functools import partial

import numpy as np

from kb.api.asking import Asking
from kb.api.base import question
from kb.api.course_questions import CourseQuestions
from kb.api.inferring import Inferring, Unseen
from kb.api.locating import Origin
from kb.arrays import Floats, sigmoid
from kb.errors import InputError
from kb.limits import MAX_STEP_CHARACTERS, MAX_STEPS_IN_SEQUENCE
from kb.reasoning import prediction
from kb.reasoning.checking import problems
from kb.reasoning.habits import Habits, habits_of
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.omissions import omissions
from kb.reasoning.sorting import sort_by_log_odds, sort_steps
from kb.reasoning.telling import ON_TOPIC, Telling, read_steps
from kb.results.steps import (
    Checked,
    Choice,
    GivenStep,
    LikelyEvent,
    MissingEvent,
    MissingEvents,
    NextEvents,
    Option,
    SortedSteps,
)
from kb.text.wording import check_text

_MOST_EVENTS = 10
_LEAST_PROBABILITY = 0.001
_LIKELY_GAP = 0.25
_MOST_LOCATING_STEPS = 30


class StepFields(Origin):
    """The fields of `StepsAnswer`."""

    given: list[GivenStep]
    unmatched: list[str]


class StepQuestions(Asking, CourseQuestions, Inferring):
    @question
    def next(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> NextEvents:
        """Predict what comes after these steps, best first. With no steps: what comes first."""
        habits, telling, fields = self._read_steps(steps, scenario, context)
        if not _gives_a_footing(habits, telling):
            return NextEvents(**fields, events=[], end_probability=0)
        chances = prediction.next_events(habits, telling)
        events = _likeliest(habits, chances[:-1], _LEAST_PROBABILITY)[:_MOST_EVENTS]
        return NextEvents(**fields, events=events, end_probability=round(float(chances[-1]), 4))

    @question
    def choose(
        self,
        steps: list[str],
        options: list[str],
        scenario: str | None = None,
        context: str | None = None,
    ) -> Choice:
        """Say which of the options comes after these steps, best first."""
        _check_list(options, "options")
        if not options:
            raise InputError("Give the options to choose from.")
        habits, telling, fields = self._read_steps(steps, scenario, context, options)
        offered, weights = read_steps(habits, options), np.ones(len(options))
        if _gives_a_footing(habits, telling):
            chances = prediction.next_events(habits, telling)[:-1] + 1e-4
            for n, (reading, *_) in enumerate(offered.readings):
                on_topic = sigmoid(30 * (reading.scores.max() - ON_TOPIC - 0.1))
                weights[n] = reading.spread @ chances * (on_topic if reading.event is None else 1)
        shares = (weights / weights.sum()).round(4).tolist()
        given = _given(habits, offered)
        ranked = [Option(**vars(given[n]), probability=shares[n]) for n in _best_first(weights)]
        return Choice(**fields, options=ranked)

    @question
    def missing(
        self,
        steps: list[str],
        at: int | None = None,
        scenario: str | None = None,
        context: str | None = None,
    ) -> MissingEvents:
        """Say what was left out after the first `at` steps, or else anywhere, best first."""
        if at is not None and not 0 <= at <= len(steps):
            raise InputError(f"`at` counts the steps before the gap: give 0 to {len(steps)}.")
        habits, telling, fields = self._read_steps(steps, scenario, context)
        if not _gives_a_footing(habits, telling):
            return MissingEvents(**fields, events=[])
        if at is None:
            left_out = omissions(habits, telling)
            likely, places = _likeliest(habits, left_out.probability, _LIKELY_GAP), left_out.at
        else:
            chances, places = prediction.gap_events(habits, telling, at), np.full(habits.size, at)
            likely = _likeliest(habits, chances, _LEAST_PROBABILITY)[:_MOST_EVENTS]
        number = habits.knowledge.graph.number
        events = [MissingEvent(**vars(e), at=int(places[number[e.id]])) for e in likely]
        return MissingEvents(**fields, events=events)

    @question
    def sort(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> SortedSteps:
        """Put steps in the order in which they happen."""
        _check_list(steps, "steps")
        distinct = sorted(set(steps))
        located = self._locate_or_infer(scenario, context, distinct, _telltale(steps))
        if isinstance(located, Unseen):
            return _inferred_sort(located, steps, distinct)
        habits, telling, fields = _read_located(*located, steps)
        general = partial(self._general_log_odds, habits.knowledge)
        return SortedSteps(**fields, steps=sort_steps(habits, telling, general))

    @question
    def check(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> Checked:
        """Find what is misordered, missing or unexpected in a sequence, with the evidence."""
        habits, telling, fields = self._read_steps(steps, scenario, context)
        return Checked(**fields, problems=problems(habits, telling))

    def _read_steps(
        self,
        steps: list[str],
        scenario: str | None,
        context: str | None,
        options: list[str] | None = None,
    ) -> tuple[Habits, Telling, StepFields]:
        _check_list(steps, "steps")
        located = self._locate(scenario, context, _telltale(steps or options or []))
        return _read_located(*located, steps)


def _telltale(texts: list[str]) -> list[str]:
    return sorted(set(texts))[:_MOST_LOCATING_STEPS]


def _read_located(
    knowledge: Knowledge, origin: Origin, steps: list[str]
) -> tuple[Habits, Telling, StepFields]:
    habits = habits_of(knowledge)
    telling = read_steps(habits, steps)
    given = _given(habits, telling)
    unmatched = [step.text for step in given if not step.matches]
    return habits, telling, StepFields(**origin, given=given, unmatched=unmatched)


def _inferred_sort(unseen: Unseen, steps: list[str], distinct: list[str]) -> SortedSteps:
    nearest, log_odds = dict(zip(distinct, unseen.nearest, strict=True)), unseen.log_odds
    return SortedSteps(
        **unseen.origin,
        given=[GivenStep(text=text, matches=[], nearest=nearest[text]) for text in steps],
        unmatched=list(steps),
        steps=list(steps) if log_odds is None else sort_by_log_odds(steps, distinct, log_odds),
        inferred=log_odds is not None,
        unknown=log_odds is None,
    )


def _check_list(texts: list[str], name: str) -> None:
    if isinstance(texts, str):
        raise InputError(f"Give the {name} as a list of texts, not as one text.")
    if len(texts) > MAX_STEPS_IN_SEQUENCE:
        raise InputError(
            f"There are {len(texts):,} {name}. The limit is {MAX_STEPS_IN_SEQUENCE:,}."
        )
    for number, text in enumerate(texts, 1):
        check_text(text, f"Number {number} of the {name}", MAX_STEP_CHARACTERS)


def _gives_a_footing(habits: Habits, telling: Telling) -> bool:
    """Steps of which none matches must not be answered as if there were no steps."""
    return bool(habits.paths and (telling.matched or not telling.texts))


def _given(habits: Habits, telling: Telling) -> list[GivenStep]:
    matcher = habits.knowledge.matcher
    return [
        GivenStep(
            text=text,
            matches=[match for match in map(matcher.match, parts) if match],
            nearest=matcher.nearest(parts[0]),
        )
        for text, parts in zip(telling.texts, telling.readings, strict=True)
    ]


def _best_first(chances: Floats) -> list[int]:
    return np.argsort(-chances, kind="stable").tolist()


def _likeliest(habits: Habits, chances: Floats, least: float) -> list[LikelyEvent]:
    return [
        LikelyEvent(**vars(habits.knowledge.events[e]), probability=round(float(chances[e]), 4))
        for e in _best_first(chances)
        if chances[e] >= least
    ]
