"""Who does an event, where, with what, and what it needs: all read off the nouns of its steps."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from kb.arrays import Floats
from kb.embedding.encoder import recent_embeddings
from kb.english.nouns import SUBJECT, arguments, content_words, head
from kb.english.wording import wording
from kb.english.words import lemmas
from kb.errors import InputError
from kb.graph import ScriptGraph
from kb.induction.kinds import KINDS, SORTS, kind_of, sort_chances
from kb.matching.events import Matcher
from kb.results.answers import Answer, Match, Offer, doubted

Role = Literal["who", "where", "with", "needs"]

YOU = "you"  # whoever follows the script

_MOST_NOUNS = 300
_MOST_LISTED = 12
_LEAST_PROBABILITY = 0.15
_LOCATIVE = frozenset("at in into inside on onto under".split())
_INSTRUMENTAL = frozenset("with using use uses used by via".split())
_MAKING = frozenset("make makes made making form forms formed create creates created".split())
_AFTER_THE_OBJECT = re.compile(r" (?:at|by|for|from|in|into|on|to|with) .*")
_OWN_SUBJECT = re.compile(r"^(?:i|we|you) ")
_OTHER_SUBJECTS = frozenset("he she they it someone somebody".split())
_HINT = 0.4  # what a noun of the right kind counts for, where its step doesn't give it the role


@dataclass(frozen=True, kw_only=True)
class Filler:
    """A person, place or thing in the role that was asked about."""

    label: str
    kind: str
    support: int  # the steps that name it so
    probability: float  # estimated from those steps, its kind and the match


@dataclass(frozen=True, kw_only=True)
class Fillers(Answer):
    role: Role
    match: Match | None  # none too when no event was asked about
    participants: list[Filler]  # likeliest first, and empty where the steps don't say
    nearest: list[Offer]  # offered when nothing matches

    @property
    def answered(self) -> bool:
        return bool(self.participants)


class Cast:
    """Every noun of a graph's wordings, even one too rare to be a participant, with its kind."""

    def __init__(self, graph: ScriptGraph) -> None:
        texts = graph.index.space.exemplars.texts
        named = arguments(texts, graph.derived(Matcher).verbs)
        stored = {
            head(text): each
            for each in graph.involvements
            for text in each.wordings
            if text.strip()
        }
        governors = defaultdict[str, Counter[str]](Counter)
        phrases = defaultdict[str, Counter[str]](Counter)
        for row, _, uses in graph.index.assigned_usage.T.tolist():
            for phrase, governor in named[row].items():
                governors[head(phrase)][governor] += uses
                phrases[head(phrase)][phrase] += uses
        nouns = sorted(governors, key=lambda noun: -governors[noun].total())[:_MOST_NOUNS]
        nouns = list(dict.fromkeys([*nouns, *stored]))
        embed = recent_embeddings(graph.index.settings.encoder).embed
        chances = list(sort_chances(embed(nouns), [governors[n] for n in nouns])) if nouns else []
        labels = {
            noun: stored[noun].label if noun in stored else phrases[noun].most_common(1)[0][0]
            for noun in nouns
        }
        self.sorts: dict[str, Floats] = {YOU: np.eye(len(SORTS))[0]}  # by label
        self.nouns = defaultdict[str, set[str]](set)  # by label
        for noun, own in zip(nouns, chances, strict=True):
            kind = stored[noun].kind if noun in stored else ""
            is_overruled = kind in KINDS and kind != kind_of(own)  # the graph is the truth
            self.sorts.setdefault(
                labels[noun], np.eye(len(SORTS))[SORTS.index(kind)] if is_overruled else own
            )
            self.nouns[labels[noun]].add(noun)
        # For each wording, the governor of each label that it names.
        self.named = [
            {labels[head(p)]: governor for p, governor in own.items() if head(p) in labels}
            for own in named
        ]
        self.instruments = {
            label for own in self.named for label, word in own.items() if word in _INSTRUMENTAL
        }
        self.products = {
            label for own in self.named for label, word in own.items() if word in _MAKING
        }
        for text, own in zip(texts, self.named, strict=True):
            is_passive = any(own[label] == "by" and self.kind(label) == "person" for label in own)
            if not (is_passive or SUBJECT in own.values() or text.split()[0] in _OTHER_SUBJECTS):
                own[YOU] = SUBJECT

    def kind(self, label: str) -> str:
        """Return "person", "place" or "thing"."""
        return kind_of(self.sorts[label]) if label in self.sorts else "thing"

    def fit(self, role: Role, label: str, governor: str) -> float:
        """Return how surely a noun has a role in a step, given the word that governs it there."""
        person, place, thing, _ = self.sorts[label].tolist()
        match role:
            case "who":
                return person * (1 if governor in (SUBJECT, "by") else _HINT)
            case "where" if governor in _LOCATIVE:
                return place + thing
            case "where":
                return place * (1 if governor == "to" else _HINT)
            case "with" if governor not in _INSTRUMENTAL:
                return thing * _HINT * (label in self.instruments)
            case "needs" if label in self.products:
                return 0
        return thing


def fillers(graph: ScriptGraph, role: Role, phrase: str | None) -> Fillers:
    """Return who or what has a role in a phrase's event, or with no phrase in the scenario.

    An event has one doer, place and instrument, so those probabilities add up to at most one.
    """
    if role not in get_args(Role):
        raise InputError(f"There is no role {role!r}. Choose from {', '.join(get_args(Role))}.")
    rows, events, _ = graph.index.assigned_usage
    if phrase is None:
        listed = _listed(graph, role, np.ones(len(rows)), competing=False)
        if role == "where":  # a step may happen in a pan, but a whole scenario does not
            listed = [each for each in listed if each.kind == "place"]
        elif role != "who":  # nobody who asks how to bake a cake is helped by "cake"
            goal = head(_AFTER_THE_OBJECT.sub("", wording(graph.scenario.name)) or "it")
            listed = [each for each in listed if head(each.label) != goal]
        return Fillers(role=role, match=None, participants=listed, nearest=[])
    matcher = graph.derived(Matcher)
    meaning = matcher.read(phrase)
    if (match := matcher.match(meaning)) is None:
        return Fillers(role=role, match=None, participants=[], nearest=matcher.nearest(meaning))
    weights, competing = (events == meaning.event).astype(float), role != "needs"
    if role == "who":  # one event may hold "order food" and "waiter takes order"
        doing = [at for at in np.flatnonzero(weights) if _does(graph, rows[at], phrase)]
        if doing or not matcher.is_stored(phrase):
            weights = np.isin(np.arange(len(rows)), doing).astype(float)
    # "With what do I cut the bread?" is not answered by "bread".
    given = content_words(wording(phrase)) if competing else ()
    listed = doubted(_listed(graph, role, weights, competing, given), match.probability)
    return Fillers(role=role, match=match, participants=listed, nearest=[])


def _does(graph: ScriptGraph, row: int, phrase: str) -> bool:
    """Say whether a wording tells who does the phrase's verb."""
    done = lemmas(_OWN_SUBJECT.sub("", graph.index.space.exemplars.texts[row]))
    if YOU in graph.derived(Cast).named[row]:
        done = done[:1]  # to have your hair cut is not to cut it
    return not set(lemmas(phrase)[:1]).isdisjoint(done)


def _listed(
    graph: ScriptGraph, role: Role, weights: Floats, competing: bool, given: Collection[str] = ()
) -> list[Filler]:
    """Return the fillers, from the rows of `assigned_usage` by their weights."""
    cast, (rows, _, uses) = graph.derived(Cast), graph.index.assigned_usage
    votes, surest = defaultdict[str, float](float), defaultdict[str, float](float)
    support = Counter[str]()
    for at in np.flatnonzero(weights):
        for label, governor in cast.named[rows[at]].items():
            fit = cast.fit(role, label, governor)
            if fit >= _LEAST_PROBABILITY and cast.nouns[label].isdisjoint(given):
                votes[label] += float(fit * uses[at] * weights[at])
                support[label] += int(uses[at])
                surest[label] = max(surest[label], fit)
    listed, total = [], sum(votes.values())
    for label, vote in votes.items():
        if competing:  # each further step halves the doubt
            share = vote / total * (1 - 0.5 ** (support[label] + 1))
        else:  # here it takes a tenth of the writers, since few name even what all need
            share = 1 - 0.5 ** (support[label] / max(1, graph.index.sequences / 10))
        if (chance := round(share * surest[label], 4)) >= _LEAST_PROBABILITY:
            kind = cast.kind(label)
            listed.append(
                Filler(label=label, kind=kind, support=support[label], probability=chance)
            )
    return sorted(listed, key=lambda f: (-f.probability, -f.support, f.label))[:_MOST_LISTED]
