"""Which scenario a plain question is about, in which of its parses, and how surely.

Two fitted models answer that. One weighs each scenario against the others and against none. The
other says whether, in that scenario, the matches give the right answer. The parser adds its doubt.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from kb.arrays import Floats, logit, sigmoid, softmax
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.english.words import as_imperative
from kb.graph import ScriptGraph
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
_SAME_AS_NAME = 0.7  # a cosine, as of "get a haircut" and "getting a hair cut"
_NEARBY = 0.125  # on the timeline
_SETTING = re.compile(r"(?P<step>.+) (?:on|in|at|during) (?P<setting>(?:the|an?) .+)")


@dataclass(frozen=True)
class QuestionWeights:
    """`training/fit_questions.py` fits these."""

    scenario: Weights = field(default_factory=dict)  # which one a question is about, or none
    order: Weights = field(default_factory=dict)  # whether two events are put in the right order
    events: Weights = field(default_factory=dict)  # whether any other question is understood
    least: float = 0.5  # how likely some stored scenario must be for a question to be answered


WEIGHTS = fitted(QuestionWeights, "questions")


@dataclass(frozen=True)
class Grounding:
    """A parse of a question, as it reads in one scenario."""

    parse: Parse
    graph: ScriptGraph
    of_scenario: float  # the probability that the question is about this scenario
    of_any: float  # that it is about this or another stored one
    of_answer: float  # that its answer is right, if it is about this one

    @property
    def probability(self) -> float:
        return self.of_scenario * self.of_answer


def scenario_chances(
    question: str, parse: Parse, graphs: Sequence[ScriptGraph], near: str | None
) -> list[float]:
    """Return the probability that a question is about each graph. The rest is for none.

    `near` is the id of a scenario that the asker has in mind.
    """
    is_near = np.array([graph.scenario.id == near for graph in graphs])
    scores = np.array(
        [weigh(WEIGHTS.scenario, scenario_clues(question, parse, graph)) for graph in graphs]
    )
    preferred = scores + _NEAR_LOG_ODDS * is_near
    # Where the question names an activity, the one in mind only settles which stored one it is.
    of_none = softmax(np.append(scores if parse.activity else preferred, 0))[-1]
    own = [OWN_SCENARIO * (1 - graph.scenario.model_written) for graph in graphs]
    return ((1 - of_none) * softmax(preferred + own)).tolist()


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
    subject, stems = graph.derived(Subject), telling_stems(cut["step"])
    is_step = share_among(stems, subject.words) == 1 and stems.keys().isdisjoint(subject.name_words)
    is_all = subject.memory.embed([cut["step"]]).topics[0] @ subject.name >= _SAME_AS_NAME
    if is_all or not is_step or graph.derived(Matcher).read(cut["step"]).uncertain:
        return parse
    return replace(parse, events=(cut["step"],), activity=cut["setting"])


def in_base_forms(parse: Parse, graph: ScriptGraph) -> Parse:
    """Return the parse with its phrases as the scenario's step lists would have them."""
    matcher = graph.derived(Matcher)

    def plain(phrase: str) -> str:
        if matcher.is_stored(phrase):
            return phrase
        phrase = as_imperative(phrase, matcher.verbs)
        # In "sit down on the bus" the last words only set the scene, and in "get on the bus" not.
        cut = _SETTING.fullmatch(phrase)
        if (
            cut
            and share_among(telling_stems(cut["setting"]), graph.derived(Subject).name_words) == 1
        ):
            return max(phrase, cut["step"], key=lambda text: matcher.read(text).probabilities.max())
        return phrase

    events, options = (tuple(map(plain, phrases)) for phrases in (parse.events, parse.options))
    return replace(parse, events=events, options=options)


def scenario_clues(question: str, parse: Parse, graph: ScriptGraph) -> dict[str, float]:
    """Return the clues that a question is about this scenario, as against none."""
    subject, matcher = graph.derived(Subject), graph.derived(Matcher)
    phrases = in_base_forms(parse, graph).phrases
    spans = " ".join([parse.activity, *phrases]).strip()
    texts = spans, wording(question), parse.activity or spans
    of_spans, of_all, of_activity = subject.memory.embed(list(texts)).topics
    elsewhere = [_elsewhere(graph.index.settings.encoder, text) for text in texts]
    named, stems = bool(parse.activity), telling_stems(spans)
    matcher.read_ahead(phrases)
    meanings = list(map(matcher.read, phrases))
    cosines = [each.scores.max(initial=0) for each in meanings] or [0]
    activity = telling_stems(parse.activity)
    lacking = {stem: weight for stem, weight in stems.items() if stem not in subject.words}
    return {
        "topic": of_spans @ subject.topic,
        "nearest_activity": elsewhere[0][-1],
        "near_activities": elsewhere[0].mean(),
        "question_topic": of_all @ subject.topic,
        "question_name": of_all @ subject.name,
        "question_nearest_activity": elsewhere[1][-1],
        "named": named,
        "named_name": named * of_activity @ subject.name,
        "named_nearest_activity": named * elsewhere[2][-1],
        "named_words": share_among(activity, subject.name_words),
        "name_words": share_among(subject.name_words, telling_stems(wording(question))),
        "told": bool(meanings),
        "cosine": np.mean(cosines),
        "words": share_among(stems, subject.words),
        "words_found": np.log1p(sum(stems.values()) - sum(lacking.values())),
        "words_lacking": np.log1p(sum(lacking.values())),
        "known": _log_odds(min((each.known for each in meanings), default=0.5)),
        "vague": np.exp(-sum(stems.values())),
        "bias": 1.0,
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
def _elsewhere(encoder: str, text: str) -> Floats:
    """Return a text's cosines to the everyday activities nearest to it, in rising order."""
    return everyday().nearest(recent_embeddings(encoder).embed([text]).topics[0])
