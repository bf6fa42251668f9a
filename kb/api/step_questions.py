"""Questions about lists of steps and whole sequences."""

import numpy as np

from kb.api.base import question
from kb.api.locating import Locating, Origin
from kb.arrays import Floats, softmax
from kb.errors import InputError
from kb.limits import MAX_STEPS_IN_SEQUENCE
from kb.reasoning import prediction
from kb.reasoning.habits import Habits
from kb.reasoning.telling import Telling, read_steps
from kb.results.steps import GivenStep, LikelyEvent, MissingEvent, MissingEvents, NextEvents

_MOST_EVENTS = 10


class StepFields(Origin):
    """The fields of `StepsAnswer`."""

    given: list[GivenStep]
    unmatched: list[str]


class StepQuestions(Locating):
    @question
    def next(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> NextEvents:
        """Predict what comes after these steps, best first."""
        habits, telling, fields = self._read_steps(steps, scenario, context)
        if steps and not len(telling.events):
            return NextEvents(**fields, events=[], end_probability=0)
        chances = prediction.next_events(habits, telling.spreads)
        events = [
            LikelyEvent(**vars(habits.knowledge.events[e]), probability=round(float(chances[e]), 4))
            for e in _best(chances[:-1])
        ]
        return NextEvents(**fields, events=events, end_probability=round(float(chances[-1]), 4))

    @question
    def missing(
        self,
        steps: list[str],
        at: int | None = None,
        scenario: str | None = None,
        context: str | None = None,
    ) -> MissingEvents:
        """Say what was left out after the first `at` steps, or anywhere, best first."""
        if at is not None and not 0 <= at <= len(steps):
            raise InputError(f"`at` counts the steps before the gap: give 0 to {len(steps)}.")
        habits, telling, fields = self._read_steps(steps, scenario, context)
        if steps and not len(telling.events):
            return MissingEvents(**fields, events=[])
        places = list(range(len(steps) + 1)) if at is None else [at]
        scores = prediction.gap_scores(habits, telling.spreads, [telling.gap(p) for p in places])
        chances = softmax(scores.max(axis=0))
        events = [
            MissingEvent(
                **vars(habits.knowledge.events[e]),
                probability=round(float(chances[e]), 4),
                at=places[scores[:, e].argmax()],
            )
            for e in _best(chances)
        ]
        return MissingEvents(**fields, events=events)

    def _habits(
        self, scenario: str | None, context: str | None, phrases: list[str]
    ) -> tuple[Habits, Origin]:
        knowledge, origin = self._locate(scenario, context, phrases)
        return self._store.remembered(
            ("habits", origin["scenario"]), lambda: Habits(knowledge)
        ), origin

    def _read_steps(
        self, steps: list[str], scenario: str | None, context: str | None
    ) -> tuple[Habits, Telling, StepFields]:
        if len(steps) > MAX_STEPS_IN_SEQUENCE:
            raise InputError(
                f"There are {len(steps):,} steps. The limit is {MAX_STEPS_IN_SEQUENCE:,}."
            )
        habits, origin = self._habits(scenario, context, steps)
        telling, matcher = read_steps(habits, steps), habits.knowledge.matcher
        given = [
            GivenStep(
                text=text,
                matches=list(filter(None, map(matcher.match, parts))),
                nearest=matcher.nearest(parts[0]),
            )
            for text, parts in zip(steps, telling.readings, strict=True)
        ]
        unmatched = [step.text for step in given if not step.matches]
        return habits, telling, StepFields(**origin, given=given, unmatched=unmatched)


def _best(chances: Floats) -> list[int]:
    return np.argsort(-chances, kind="stable")[:_MOST_EVENTS].tolist()
