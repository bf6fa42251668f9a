"""Which scenario a plain question is about, in which of its parses, and how surely.

Fitted models answer that. One weighs each scenario against the others and against none, and a
rougher one does so from their subjects, so that only the leaders' graphs are loaded. A third says
whether, in that scenario, the matches give the right answer. The parser adds its doubt.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import exp, log1p

import numpy as np

from kb.arrays import Floats, logit, sigmoid, softmax
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.english.words import as_imperative
from kb.graph import Scenario, ScriptGraph
from kb.matching.events import Matcher
from kb.matching.everyday import everyday
from kb.matching.scenarios import OWN_SCENARIO
from kb.matching.subject import Subject, share_among, telling_stems
from kb.matching.weights import Weights, weigh
from kb.parameters import fitted
from kb.questions import pairs
from kb.questions.parser import Parse

ORDERING = "order", "earlier", "later", "side", "why"  # the kinds that ask which event is first
# In these kinds the same words may name an event or a whole activity, which only a store can tell.
OF_EITHER = "how", "needs", "who", "where", "with", "involved"

_NEAR_LOG_ODDS = 2.5  # the scenario in mind is taken for some twelve times as likely as another
_NEAR_TIE = 1.0  # in log-odds: a scenario this close to the leader has its graph consulted
_SAME_AS_NAME = 0.7  # a cosine, as of "get a haircut" and "getting a hair cut"
_NEARBY = 0.125  # on the timeline
_SETTING = re.compile(r"(?P<step>.+) (?:on|in|at|during) (?P<setting>(?:the|an?) .+)")


@dataclass(frozen=True)
class QuestionWeights:
    """`training/fit_questions.py` fits these."""

    scenario: Weights = field(default_factory=dict)  # which one a question is about, or none
    subject: Weights = field(default_factory=dict)  # the same, without its graph
    order: Weights = field(default_factory=dict)  # whether two events are put in the right order
    events: Weights = field(default_factory=dict)  # whether any other question is understood
    least: float = 0.5  # how likely some stored scenario must be for a question to be answered


WEIGHTS = fitted(QuestionWeights, "questions")


@dataclass(frozen=True)
class Grounding:
    """A parse of a question, as it reads in one scenario."""

    parse: Parse
    graph: ScriptGraph
    chances: dict[Scenario, float]  # that the question is about each candidate
    of_answer: float  # that its answer is right, if it is about this one

    @property
    def of_scenario(self) -> float:
        return self.chances[self.graph.scenario]

    @property
    def probability(self) -> float:
        return self.of_scenario * self.of_answer


def scenario_chances(
    question: str,
    parse: Parse,
    candidates: dict[Scenario, Subject | None],
    load: Callable[[Scenario], ScriptGraph],
    near: str | None,
) -> tuple[dict[Scenario, float], list[ScriptGraph]]:
    """Return the probability that a question is about each candidate, and the leaders' graphs.

    The rest of the probability is for none. A candidate without a subject is always loaded.
    `near` is the id of a scenario that the asker has in mind.
    """
    scenarios = list(candidates)
    in_mind = np.array([_NEAR_LOG_ODDS * (each.id == near) for each in scenarios])
    bonus = in_mind + [OWN_SCENARIO * (1 - each.model_written) for each in scenarios]
    scores = np.array(
        [
            weigh(WEIGHTS.subject, subject_clues(question, parse, subject)) if subject else np.inf
            for subject in candidates.values()
        ]
    )
    graphs, leading = [], -np.inf
    for at in np.argsort(-scores - bonus, kind="stable"):
        if scores[at] + bonus[at] + _NEAR_TIE < leading:
            break
        scores[at] = -np.inf
        if (graph := load(scenarios[at])).events:
            graphs.append(graph)
            scores[at] = weigh(WEIGHTS.scenario, scenario_clues(question, parse, graph))
            leading = max(leading, scores[at] + bonus[at])
    if not graphs:
        return {}, []
    # Where the question names an activity, the one in mind only settles which stored one it is.
    of_none = softmax(np.append(scores if parse.activity else scores + in_mind, 0))[-1]
    chances = (1 - of_none) * softmax(scores + bonus)
    return dict(zip(scenarios, chances.tolist(), strict=True)), graphs


def answer_chance(parse: Parse, graph: ScriptGraph) -> float:
    """Return the probability that a question about this scenario is answered rightly."""
    if not parse.phrases or parse.kind == "if":  # a situation need be no event
        return parse.probability
    weights = WEIGHTS.order if parse.kind in ORDERING else WEIGHTS.events
    meanings = map(graph.derived(Matcher).read, parse.phrases)
    if len(parse.phrases) <= 2 and not all(each.known for each in meanings):
        return 0  # such a phrase denies its event, or gives it another quantity
    return parse.probability * float(sigmoid(weigh(weights, answer_clues(parse, graph))))


def narrowed(parse: Parse, graph: ScriptGraph) -> Parse:
    """Return the parse with an event, if its activity is one step in a setting.

    "Pay at the store" is a step of shopping, whereas "shop at the store" is all of it.
    """
    if (
        parse.kind not in OF_EITHER
        or parse.events
        or not (cut := _SETTING.fullmatch(parse.activity))
    ):
        return parse
    subject, stems = graph.derived(Subject.of), telling_stems(cut["step"])
    is_step = share_among(stems, subject.words) == 1 and stems.keys().isdisjoint(subject.name_words)
    is_all = subject.embed([cut["step"]])[0] @ subject.name >= _SAME_AS_NAME
    if is_all or not is_step or graph.derived(Matcher).read(cut["step"]).uncertain:
        return parse
    return replace(parse, events=(cut["step"],), activity=cut["setting"])


def in_base_forms(parse: Parse, graph: ScriptGraph) -> Parse:
    """Return the parse with its phrases as the scenario's step lists would have them."""
    matcher, name_words = graph.derived(Matcher), telling_stems(wording(graph.scenario.name))

    def plain(phrase: str) -> str:
        if matcher.is_stored(phrase):
            return phrase
        phrase = as_imperative(phrase, matcher.verbs)
        # In "sit down on the bus" the last words only set the scene, and in "get on the bus" not.
        cut = _SETTING.fullmatch(phrase)
        if cut and share_among(telling_stems(cut["setting"]), name_words) == 1:
            return max(phrase, cut["step"], key=lambda text: matcher.read(text).probabilities.max())
        return phrase

    events, options = (tuple(map(plain, phrases)) for phrases in (parse.events, parse.options))
    return replace(parse, events=events, options=options)


def subject_clues(question: str, parse: Parse, subject: Subject) -> dict[str, float]:
    """Return the clues that a question is about a scenario, as far as they need no graph."""
    phrases, plain, named = parse.phrases, wording(question), bool(parse.activity)
    spans = " ".join([parse.activity, *phrases]).strip()
    texts = spans, plain, parse.activity or spans
    of_spans, of_all, of_activity, *of_phrases = subject.embed([*texts, *phrases])
    elsewhere = [_elsewhere(subject.encoder, text) for text in texts]
    cosines = [(subject.centroids @ topic).max() for topic in of_phrases]
    stems = telling_stems(spans)
    lacking = sum(weight for stem, weight in stems.items() if stem not in subject.words)
    return {
        "topic": float(of_spans @ subject.topic),
        "nearest_activity": elsewhere[0][0],
        "near_activities": elsewhere[0][1],
        "question_topic": float(of_all @ subject.topic),
        "question_name": float(of_all @ subject.name),
        "question_nearest_activity": elsewhere[1][0],
        "named": named,
        "named_name": named * float(of_activity @ subject.name),
        "named_nearest_activity": named * elsewhere[2][0],
        "named_words": share_among(telling_stems(parse.activity), subject.name_words),
        "name_words": share_among(subject.name_words, telling_stems(plain)),
        "told": bool(phrases),
        "cosine": float(sum(cosines)) / max(len(phrases), 1),
        "words": share_among(stems, subject.words),
        "words_found": log1p(sum(stems.values()) - lacking),
        "words_lacking": log1p(lacking),
        "vague": exp(-sum(stems.values())),
        "bias": 1.0,
    }


def scenario_clues(question: str, parse: Parse, graph: ScriptGraph) -> dict[str, float]:
    """Return the clues that a question is about this scenario, as against none."""
    matcher, parse = graph.derived(Matcher), in_base_forms(parse, graph)
    matcher.read_ahead(parse.phrases)
    meanings = list(map(matcher.read, parse.phrases))
    return subject_clues(question, parse, graph.derived(Subject.of)) | {
        "cosine": float(np.mean([each.scores.max(initial=0) for each in meanings] or [0])),
        "known": _log_odds(min((each.known for each in meanings), default=0.5)),
    }


def answer_clues(parse: Parse, graph: ScriptGraph) -> dict[str, float]:
    """Return the clues that a right parse leads to the right answer in this scenario."""
    meanings = list(map(graph.derived(Matcher).read, parse.phrases))
    # A list of steps survives a doubtful one, and a pair does not.
    worst = np.min if len(meanings) <= 2 else np.median
    clues = {
        "on_topic": _log_odds(worst([each.on_topic for each in meanings])),
        "known": _log_odds(worst([each.known for each in meanings])),
        "cosine": worst([each.scores.max(initial=0) for each in meanings]),
        "place": _log_odds(worst([_share_nearby(graph, each.distribution) for each in meanings])),
        "bias": 1.0,
    }
    if parse.kind in ORDERING:
        first, second = parse.events
        clues["lean"] = abs(_log_odds(pairs.order(graph, first, second).probability))
    return clues


def _share_nearby(graph: ScriptGraph, distribution: Floats) -> float:
    """Return the chance of the likeliest event and those beside it, which answer much alike."""
    places = np.array([event.position for event in graph.events])
    return float(distribution[np.abs(places - places[distribution.argmax()]) <= _NEARBY].sum())


def _log_odds(probability: float) -> float:
    return float(logit(min(max(probability, 0.01), 0.99)))


@lru_cache(64)
def _elsewhere(encoder: str, text: str) -> tuple[float, float]:
    """Return a text's cosine to the nearest everyday activity, and the mean for the nearest few."""
    cosines = everyday().nearest(recent_embeddings(encoder).embed([text]).topics[0])
    return float(cosines[-1]), float(cosines.mean())
