"""Questions about a list of steps: what comes next, which option does, and what is missing."""

from dataclasses import dataclass, replace

import numpy as np

from kb.arrays import Floats
from kb.english.wording import check_text
from kb.errors import InputError
from kb.graph import Event, ScriptGraph
from kb.limits import MAX_STEP_CHARACTERS, MAX_STEPS_IN_SEQUENCE
from kb.matching.events import Matcher
from kb.matching.steps import MatchedSteps, read_steps
from kb.questions import prediction
from kb.questions.statistics import SequenceStatistics
from kb.results.answers import GivenStep, StepsAnswer, doubted, towards

_MOST_EVENTS = 10
_LEAST_PROBABILITY = 0.001
_LIKELY_GAP = 0.25
_STRAY = 0.05  # the chance that a writer goes on with any event at all
_MOST_LOCATING_STEPS = 30


@dataclass(frozen=True, kw_only=True)
class LikelyEvent(Event):
    probability: float


@dataclass(frozen=True, kw_only=True)
class NextEvents(StepsAnswer):
    events: list[LikelyEvent]  # best first
    end_probability: float  # that nothing more happens


@dataclass(frozen=True, kw_only=True)
class MissingEvent(LikelyEvent):
    at: int  # how many of the steps come before it


@dataclass(frozen=True, kw_only=True)
class MissingEvents(StepsAnswer):
    events: list[MissingEvent]  # best first


@dataclass(frozen=True, kw_only=True)
class Option(GivenStep):
    probability: float  # among the options


@dataclass(frozen=True, kw_only=True)
class Choice(StepsAnswer):
    options: list[Option]  # best first

    @property
    def answered(self) -> bool:
        return super().answered and any(option.matches for option in self.options)


@doubted.register
def _(answer: Choice, chance: float) -> Choice:
    """The options' probabilities still add up to one."""
    options = [
        replace(
            doubted(o, chance), probability=towards(o.probability, 1 / len(answer.options), chance)
        )
        for o in answer.options
    ]
    return replace(answer, given=doubted(answer.given, chance), options=options)


@doubted.register
def _(answer: NextEvents, chance: float) -> NextEvents:
    end = round(answer.end_probability * chance, 4)
    return replace(doubted.dispatch(object)(answer, chance), end_probability=end)


def next_events(graph: ScriptGraph, steps: list[str]) -> NextEvents:
    """Return the likeliest events after these steps, and the chance that nothing follows."""
    stats, given, listed = understand(graph, steps)
    if not _gives_a_footing(stats, given):
        return NextEvents(given=listed, events=[], end_probability=0)
    chances = prediction.next_chances(stats, given)
    events = _likeliest(graph, chances[:-1], _LEAST_PROBABILITY)[:_MOST_EVENTS]
    return NextEvents(given=listed, events=events, end_probability=round(float(chances[-1]), 4))


def choose(graph: ScriptGraph, steps: list[str], options: list[str]) -> Choice:
    """Return the options by how likely each is to follow these steps."""
    stats, given, listed = understand(graph, steps)
    _, offered, described = understand(graph, options)
    weights = np.ones(len(options))
    if _gives_a_footing(stats, given):
        chances = prediction.next_chances(stats, given)[:-1] + _STRAY / stats.size
        for n, (meaning, *_) in enumerate(offered.meanings):
            weights[n] = meaning.probabilities @ chances + 1e-12
    shares = (weights / weights.sum()).round(4).tolist()
    ranked = [Option(**vars(described[n]), probability=shares[n]) for n in _best_first(weights)]
    return Choice(given=listed, options=ranked)


def missing(graph: ScriptGraph, steps: list[str], at: int | None) -> MissingEvents:
    """Return the events left out after the first `at` steps, or else anywhere."""
    if at is not None and not 0 <= at <= len(steps):
        raise InputError(f"`at` counts the steps before the gap: give 0 to {len(steps)}.")
    stats, given, listed = understand(graph, steps)
    if not _gives_a_footing(stats, given):
        return MissingEvents(given=listed, events=[])
    if at is None:
        left_out = prediction.omissions(stats, given)
        likely, places = _likeliest(graph, left_out.probability, _LIKELY_GAP), left_out.at
    else:
        chances, places = prediction.gap_chances(stats, given, at), np.full(stats.size, at)
        likely = _likeliest(graph, chances, _LEAST_PROBABILITY)[:_MOST_EVENTS]
    events = [MissingEvent(**vars(e), at=int(places[graph.number[e.id]])) for e in likely]
    return MissingEvents(given=listed, events=events)


def understand(
    graph: ScriptGraph, steps: list[str]
) -> tuple[SequenceStatistics, MatchedSteps, list[GivenStep]]:
    """Return the graph's statistics, the steps as events, and the same as an answer shows it."""
    matcher = graph.derived(Matcher)
    given = read_steps(matcher, steps)
    listed = [
        GivenStep(
            text=text,
            matches=[match for match in map(matcher.match, parts) if match],
            nearest=matcher.nearest(parts[0]),
        )
        for text, parts in zip(steps, given.meanings, strict=True)
    ]
    return graph.derived(SequenceStatistics), given, listed


def locating_phrases(steps: list[str], options: list[str] | None = None) -> list[str]:
    """Check the lists, and return the few of their texts by which the scenario is found."""
    _check_list(steps, "steps")
    if options is not None:
        _check_list(options, "options")
        if not options:
            raise InputError("Give the options to choose from.")
    return sorted(set(steps or options or []))[:_MOST_LOCATING_STEPS]


def _check_list(texts: list[str], name: str) -> None:
    if isinstance(texts, str):
        raise InputError(f"Give the {name} as a list of texts, not as one text.")
    if len(texts) > MAX_STEPS_IN_SEQUENCE:
        raise InputError(
            f"There are {len(texts):,} {name}. The limit is {MAX_STEPS_IN_SEQUENCE:,}."
        )
    for number, text in enumerate(texts, 1):
        check_text(text, f"Number {number} of the {name}", MAX_STEP_CHARACTERS)


def _gives_a_footing(stats: SequenceStatistics, given: MatchedSteps) -> bool:
    """Steps of which none matches must not be answered as if there were no steps."""
    return bool(stats.paths and (given.matched or not given.texts))


def _best_first(chances: Floats) -> list[int]:
    return np.argsort(-chances, kind="stable").tolist()


def _likeliest(graph: ScriptGraph, chances: Floats, least: float) -> list[LikelyEvent]:
    return [
        LikelyEvent(**vars(graph.events[e]), probability=round(float(chances[e]), 4))
        for e in _best_first(chances)
        if chances[e] >= least
    ]
