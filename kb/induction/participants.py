"""Participants: the arguments that name the same thing in a scenario."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from kb.arrays import Floats, rows_by, unit
from kb.embedding.phrases import Phrases
from kb.english.nouns import arguments, head
from kb.english.words import leading_verbs
from kb.induction.consensus import average_linkage
from kb.induction.kinds import SORTS, kind_of, sort_chances

_MOST_NOUNS = 100
_MOST_WORDINGS_PER_EVENT = 200
_CUT = 0.6
_MEANING_WEIGHT = 0.8


@dataclass(frozen=True)
class NounGroup:
    """The nouns that name one participant."""

    wordings: list[str]  # most used first
    support: dict[int, int]  # by event, how many of its steps name it
    kind: str


@dataclass(frozen=True)
class Mentions:
    """Mentions are the commonest nouns of a scenario, and the wordings that name them."""

    nouns: list[str]
    uses: list[int]  # of each noun
    phrases: list[Counter[str]]  # that end in each noun
    governors: list[Counter[str]]
    names: Floats  # 1 where the row's wording names the column's noun
    in_event: Floats  # how often the row's event has the column's wording
    least: int  # the steps that it takes to make a participant

    @classmethod
    def of(cls, events: list[Counter[str]], tiny: bool) -> Self:
        """`events` are the uses of each event's wordings."""
        said = [
            (event, text, uses)
            for event, wordings in enumerate(events)
            for text, uses in wordings.most_common(_MOST_WORDINGS_PER_EVENT)
        ]
        texts = [text for _, text, _ in said]
        named = arguments(texts, leading_verbs(texts))

        heads = {phrase: head(phrase) for phrase in set().union(*named)}
        mentions = Counter[str]()
        for (_, _, uses), phrases in zip(said, named, strict=True):
            for noun in dict.fromkeys(map(heads.__getitem__, phrases)):
                mentions[noun] += uses
        least = 1 if tiny else 2
        nouns = [word for word, uses in mentions.most_common(_MOST_NOUNS) if uses >= least]
        column = {word: number for number, word in enumerate(nouns)}
        names = np.zeros((len(said), len(nouns)), np.float32)
        wordings = [Counter[str]() for _ in nouns]
        governors = [Counter[str]() for _ in nouns]
        for row, ((_, _, uses), phrases) in enumerate(zip(said, named, strict=True)):
            for phrase, governor in phrases.items():
                if (number := column.get(heads[phrase])) is not None:
                    names[row, number] = 1
                    wordings[number][phrase] += uses
                    governors[number][governor] += uses
        in_event = np.zeros((len(events), len(said)), np.float32)
        for row, (event, _, uses) in enumerate(said):
            in_event[event, row] = uses
        totals = [mentions[noun] for noun in nouns]
        return cls(nouns, totals, wordings, governors, names, in_event, least)


def find_participants(mentions: Mentions, embed: Callable[[list[str]], Phrases]) -> list[NounGroup]:
    """Return the groups of nouns that are alike, fill the same events, and don't share a step."""
    if not mentions.nouns:
        return []
    names, in_event, phrases = mentions.names, mentions.in_event, mentions.phrases
    participants, embedded = [], embed(mentions.nouns)
    sorts = sort_chances(embedded, mentions.governors)
    likeness = _likeness(embedded, sorts[:, SORTS.index("person")], names, in_event)
    groups = average_linkage(likeness, _CUT)
    is_in_group = groups[:, None] == np.arange(groups.max() + 1)
    support = (in_event @ np.minimum(names @ is_in_group, 1)).T
    support[support < np.maximum(mentions.least, 0.1 * in_event.sum(axis=1))] = 0
    for group, steps in zip(rows_by(groups), support.astype(int).tolist(), strict=True):
        if counts := {event: total for event, total in enumerate(steps) if total}:
            numbers = group.tolist()
            used = sum((phrases[number] for number in numbers[1:]), phrases[numbers[0]])
            commonest = [text for text, _ in used.most_common(12)]
            kind = kind_of([mentions.uses[number] for number in numbers] @ sorts[group])
            participants.append(NounGroup(commonest, counts, kind))
    return participants


def _likeness(nouns: Phrases, person: Floats, names: Floats, in_event: Floats) -> Floats:
    places = unit(np.sqrt(in_event @ names).T)
    together = names.T @ names
    alone = together.diagonal()
    # "cashier" and "cash" embed alike, but a person is no thing.
    meaning = _MEANING_WEIGHT * nouns.topics @ nouns.topics.T - np.abs(person[:, None] - person)
    return (
        meaning
        + (1 - _MEANING_WEIGHT) * places @ places.T
        - together / np.minimum.outer(alone, alone)
    )
