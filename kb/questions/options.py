"""Which of a question's options is right, by a story, a scenario's graph and the order prior."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, softmax
from kb.embedding.encoder import recent_embeddings
from kb.english.clauses import Clause
from kb.english.sentences import time_order
from kb.english.timing import Claim, claims, stated, stems
from kb.english.wording import WORD, check_text, wording
from kb.english.words import is_verb, lemmas
from kb.errors import InputError, NotFoundError
from kb.graph import ScriptGraph
from kb.induction.parameters import FITTED
from kb.induction.prior import order_prior
from kb.matching.events import Matcher
from kb.matching.stories import Story
from kb.matching.weights import Clues, weigh
from kb.questions.locating import Located, locate, locate_story
from kb.questions.timelines import OPTIONS, GraphTimeline, StoryTimeline
from kb.results.answers import towards
from kb.settings import DEFAULT_ENCODER
from kb.store.store import Store

MOST_OPTIONS = 20

_MOST_CHARACTERS = 500
_NEAR = 0.15  # the share of a timeline over which two events cease to be neighbours
_SIGNS = {"before": 1, "first": 1, "after": -1, "last": -1}
_MISREAD = 0.04  # the chance that the clues are about something else than was asked
_LEAST_LEAD = 1.05  # how many times as likely as the least the likeliest option must be
_LIKELY = 0.5


@dataclass(frozen=True, kw_only=True)
class ScoredOption:
    text: str
    probability: float  # among the options


def rank_options(
    store: Store,
    question: str,
    options: list[str],
    scenario: str | None,
    context: str | None,
    near: str | None,
) -> tuple[list[ScoredOption], Located | None]:
    """Return the options, best first or none at all, and the scenario that had a say if any did."""
    if isinstance(options, str) or not 2 <= len(options) <= MOST_OPTIONS:
        raise InputError(f"Give a list of 2 to {MOST_OPTIONS} options.")
    for option in options:
        check_text(option, "An option", _MOST_CHARACTERS)
    story = None if context is None else Story.from_text(context, "The context")
    if story and (order := time_order(story.sentences)) != sorted(order):
        story = Story.from_sentences([story.sentences[number] for number in order])
    latest = story.clauses[-1].text if story and story.clauses else ""
    claimed = claims(question, options, latest)
    located = _located(store, claimed, scenario, story, near)
    graph = located.graph if located and located.graph.events else None
    is_beyond = all(claim.relation == "after" and claim.anchor == latest for claim in claimed)
    timeline = StoryTimeline(story, graph) if story and latest and not is_beyond else None
    evidence = Evidence(claimed, timeline, graph)
    chances = softmax(weigh(getattr(OPTIONS, evidence.kind), evidence.clues()))
    if not evidence.says_anything() or chances.max() < _LEAST_LEAD * chances.min():
        return [], located
    best = options[int(chances.argmax())]
    if not all(_is_told_alike(clause, story) for clause in stated(question) + stated(best)):
        return [], located
    chances = (1 - _MISREAD) * chances + _MISREAD / len(options)
    ranked = sorted(zip(options, chances.tolist(), strict=True), key=lambda pair: -pair[1])
    return [ScoredOption(text=text, probability=round(p, 4)) for text, p in ranked], located


def by_reply(options: list[str], reply: str | None, chance: float) -> list[ScoredOption]:
    """Return the options if just one is the reply, which has this chance of being right."""
    opening = WORD.findall(wording(reply or ""))
    said = [o for o in options if opening and WORD.findall(wording(o))[: len(opening)] == opening]
    if len(said) != 1:
        return []
    ranked = sorted(options, key=lambda option: option not in said)
    return [
        ScoredOption(text=text, probability=towards(text in said, 1 / len(options), chance))
        for text in ranked
    ]


def _is_told_alike(clause: Clause, story: Story | None) -> bool:
    """Say whether a clause is denied just if the story denies it. The clues can't tell."""
    words, told = stems(clause.text), story.clauses if story else []
    denials = {each.negated for each in told if words and words <= stems(each.text)}
    return clause.negated in (denials or {False})


def _has_verb(phrase: str) -> bool:
    """Nearly any noun can be a verb, so one that seldom is needs words after it."""
    words = lemmas(phrase)
    is_followed = any(is_verb(word) or word.endswith("ing") for word in words[:-1])
    return is_followed or not FITTED.verbs.isdisjoint(words)


def _located(
    store: Store, claimed: list[Claim], scenario: str | None, story: Story | None, near: str | None
) -> Located | None:
    if scenario is not None:
        return locate(store, scenario, None, [])
    preferred = None if near is None else locate(store, near, None, [])
    with suppress(NotFoundError):  # the story and the prior can do without
        if story:
            return locate_story(store, story)
        if preferred and _has_events(preferred, claimed):
            return preferred
        events = [event for claim in claimed for event in (claim.subject, claim.anchor)]
        found = locate(store, None, None, list(dict.fromkeys(events)))
        return found if found.fits and _has_events(found, claimed) else None
    return None


def _has_events(located: Located, claimed: list[Claim]) -> bool:
    matcher = located.graph.derived(Matcher)
    return any(matcher.read(claim.subject).event is not None for claim in claimed)


class Evidence:
    """What a story, a graph and the prior say of some claims. Arrays run over the claims."""

    def __init__(
        self, claimed: list[Claim], story: StoryTimeline | None, graph: ScriptGraph | None
    ) -> None:
        self._story, self._graph = story, graph.derived(GraphTimeline) if graph else None
        subjects, relations, anchors, words = map(list, zip(*claimed, strict=True))
        self._events, self._words = subjects + anchors, words
        # An option names the subject of its claim if the question names the anchor.
        self._own = subjects if len(set(subjects)) > 1 else anchors
        self._relations = np.array(relations)
        self._signs = np.array([_SIGNS.get(relation, 0) for relation in relations])
        self._claims_order = not self._is("is").all()
        # The name of the weights that suit these clues.
        self.kind = ("order" if self._claims_order else "plain") + "_without_story" * (not story)

    def says_anything(self) -> bool:
        """Say whether an option orders an action, or names what the story or the graph has."""
        has_verb = any(map(_has_verb, self._own))
        if self._is("first", "last").any() or (self._claims_order and has_verb):
            return True
        if self._story and any(words & self._story.uses.keys() for words in self._words):
            return True
        if not self._graph:
            return False
        subject, anchor = np.split(self._graph.places(self._events), 2)
        if self._claims_order:  # "before takeoff" names an event, and "before noon" doesn't
            return bool((self._graph.places(self._own).sum(axis=1) >= _LIKELY).any())
        is_in_its_steps = (self._graph.shared(self._words) * (subject >= _LIKELY)).any(axis=1)
        is_named = is_in_its_steps | (anchor.sum(axis=1) >= _LIKELY)
        return bool((is_named & (subject.sum(axis=1) >= _LIKELY)).any())

    def clues(self) -> Clues:
        """Return the clues to whether each claim holds. Those of a missing graph are zero."""
        size, embed = len(self._words), recent_embeddings(DEFAULT_ENCODER).embed
        found, is_outermost = dict(self._borne_out("graph", self._graph)), self._is("first", "last")
        if self._claims_order:
            earlier = order_prior().log_odds("", self._events)[:size, size:].diagonal()
            found["prior_order"] = self._signs * np.tanh(earlier / 2)
            found["is_outermost"] = is_outermost
        else:
            found["related"] = np.vecdot(*np.split(embed(self._events).topics, 2))
        if story := self._story:
            found |= self._borne_out("story", story)
            told = (embed(self._own).topics @ story.phrases.topics.T).max(axis=1)
            found["told"] = ~is_outermost * told
            if self._claims_order:
                known = [len(own & story.uses.keys()) / max(len(own), 1) for own in self._words]
                found["story_words"] = ~is_outermost * known
        return found

    def _borne_out(self, name: str, timeline: StoryTimeline | GraphTimeline | None) -> Clues:
        """Return how far a timeline agrees with each claim, and how close its two events lie."""
        order = close = early = words = np.zeros(len(self._words))
        if timeline:
            subject, anchor = np.split(timeline.places(self._events), 2)
            near: Floats = np.exp(-np.abs(timeline.times[:, None] - timeline.times) / _NEAR)
            order = np.vecdot(subject @ timeline.earlier, anchor)
            close = np.vecdot(subject @ (near - near.mean()), anchor)
            early = subject @ (0.5 - timeline.times)
            words = np.vecdot(subject, timeline.shared(self._words))
        if not self._claims_order:
            return {f"{name}_together": close, f"{name}_words_there": words}
        return {
            f"{name}_order": self._is("before", "after") * self._signs * order,
            f"{name}_beside": self._is("before", "after") * close,
            f"{name}_together": self._is("during") * close,
            f"{name}_edge": self._is("first", "last") * self._signs * early,
        }

    def _is(self, *relations: str) -> Array:
        return np.isin(self._relations, relations)
