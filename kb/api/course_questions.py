"""Questions about how a scenario runs, in whole or in part."""

from random import Random

from kb.api.base import question
from kb.api.locating import Locating
from kb.errors import InputError
from kb.reasoning import courses
from kb.reasoning.habits import habits_of
from kb.reasoning.pairs import pair_fields
from kb.reasoning.surroundings import events_between
from kb.results.events import Event
from kb.results.order import Relation
from kb.results.steps import Between, Sample, SampledSequence, Typical

_MOST_SAMPLES = 1000


class CourseQuestions(Locating):
    @question
    def typical(self, scenario: str | None = None, context: str | None = None) -> Typical:
        """Tell how the scenario usually goes, without optional detail."""
        knowledge, origin = self._locate(scenario, context, [])
        course = courses.typical_course(habits_of(knowledge)) if knowledge.events else []
        events = [knowledge.events[event] for event in course]
        return Typical(**origin, events=events, hidden=len(knowledge.events) - len(events))

    @question
    def between(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> Between:
        """List what happens from one event to another, in timeline order."""
        knowledge, origin = self._locate(scenario, context, [first, second])
        a, b = knowledge.matcher.read(first), knowledge.matcher.read(second)
        relation: Relation = "unknown"
        events: list[Event] = []
        hidden = 0
        if a.event is not None and b.event is not None:
            relation, _ = knowledge.relation(a.event, b.event)
            events, hidden = events_between(knowledge, a.event, b.event)
        fields = pair_fields(knowledge, a, b)
        return Between(**origin, **fields, relation=relation, events=events, hidden=hidden)

    @question
    def sample(
        self,
        scenario: str | None = None,
        context: str | None = None,
        count: int = 1,
        seed: int = 0,
    ) -> Sample:
        """Make up plausible whole sequences. The same seed gives the same ones."""
        if not 1 <= count <= _MOST_SAMPLES:
            raise InputError(f"The count must lie between 1 and {_MOST_SAMPLES:,}.")
        knowledge, origin = self._locate(scenario, context, [])
        habits, random, sequences = habits_of(knowledge), Random(seed), []
        for _ in range(count if habits.paths else 0):
            course = courses.random_course(habits, random)
            steps = [courses.random_wording(habits, event, random) for event in course]
            ids = [knowledge.events[event].id for event in course]
            sequences.append(SampledSequence(steps=steps, events=ids))
        return Sample(**origin, seed=seed, sequences=sequences)
