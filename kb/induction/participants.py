"""Participants: the arguments that name the same thing in a scenario."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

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


def find_participants(
    events: list[Counter[str]], embed: Callable[[list[str]], Phrases], tiny: bool
) -> list[NounGroup]:
    """`events` are the uses of each event's wordings.

    Two nouns name one thing if they are alike, fill the same events, and don't share a step.
    """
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
    if not nouns:
        return []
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

    participants, embedded = [], embed(nouns)
    sorts = sort_chances(embedded, governors)
    likeness = _likeness(embedded, sorts[:, SORTS.index("person")], names, in_event)
    groups = average_linkage(likeness, _CUT)
    is_in_group = groups[:, None] == np.arange(groups.max() + 1)
    support = (in_event @ np.minimum(names @ is_in_group, 1)).T
    support[support < np.maximum(least, 0.1 * in_event.sum(axis=1))] = 0
    for group, steps in zip(rows_by(groups), support.astype(int).tolist(), strict=True):
        if counts := {event: total for event, total in enumerate(steps) if total}:
            numbers = group.tolist()
            used = sum((wordings[number] for number in numbers[1:]), wordings[numbers[0]])
            commonest = [text for text, _ in used.most_common(12)]
            kind = kind_of([mentions[nouns[number]] for number in numbers] @ sorts[group])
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
