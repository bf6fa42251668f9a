"""Fits the scorer that says which scenario a text is about, on the held-out scenarios.

The scenarios that are hard to tell from a text's own are its neighbours, so each imagined store has
some of the library's nearest. Some stores lack the text's own, and some texts are about
no activity at all.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from kb.arrays import Floats, unit
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.library import Script, scripts
from kb.matching.everyday import everyday
from kb.matching.scenarios import Summary, TextTopic, phrase_clues
from kb.matching.stories import Story
from kb.settings import DEFAULT_ENCODER
from training.choices import Choices, fit_choices, or_none
from training.splits import held_out, name_hash, training
from training.trials import Trial, crowded, trial

_NEIGHBOURS = 6
_STORED_NEIGHBOURS = 0.42  # the chance that a store has any one of them
_STORES = 12  # for each text
_IDLE_TEXTS = 300
_LIBRARY_CANDIDATES = 24
_SEQUENCES = 1, 3, 6, 6
_RIVALS = 200  # scenarios that a question's store may have beside the held-out ones
_STORED_SHARES = 0.03, 0.2, 1  # of all those
_HAS_OWN = 0.8  # the chance that a question's own scenario is stored
_NAMELESS = 0.1  # the share of stores whose names say nothing
_SHARED_CREDIT = 10  # makes likenesses that agree share their weight

_training = cache(training)


def fit() -> dict[str, Any]:
    """Return the section."""
    library = held_out() + training()
    names = _topics([script.name for script in library])
    by_text: list[Choices] = []
    for script, name in zip(held_out(), names, strict=False):
        nearest = [library[n] for n in np.argsort(-names @ name) if library[n] is not script]
        by_text += _stores(script, nearest[:_NEIGHBOURS])
    by_text += _idle_texts()
    trials = [trial(script, _SEQUENCES[n % 4]) for n, script in enumerate(held_out())]
    trials[3::4] = [crowded(each, 60, 2) for each in trials[3::4]]
    some = training()[:: len(training()) // _RIVALS]
    rivals = [trial(script, _SEQUENCES[n % 4]) for n, script in enumerate(some)]
    return {
        "text": fit_choices(by_text, _SHARED_CREDIT),
        "phrases": fit_choices(_questions(trials, rivals), _SHARED_CREDIT),
    }


def _stores(script: Script, neighbours: list[Script]) -> Iterator[Choices]:
    """Yield the choice among the scenarios of a store, for several stores and texts."""
    random = np.random.default_rng(name_hash(script))
    story = [sentence.text for sentence in script.story]
    *_, one, other = ([step.text for step in steps] for steps in script.sequences)
    # A user's scenario is one of the everyday activities about as often as not.
    own = unit(_topics([step.text for q in script.sequences[3:6] for step in q]).mean(axis=0))
    with_own = replace(everyday(), topics=np.vstack([everyday().topics, own]))
    for sentences in story, story + one, story + one + other, story[:2], story[2:5], one[2:4]:
        told = Story.from_sentences(sentences)
        clauses = told.embedded(DEFAULT_ENCODER)
        texts = TextTopic(sentences, clauses), TextTopic(sentences, clauses, with_own)
        for has_own in False, True, True:
            yield _among_library(texts[has_own], script if has_own else None)
        for store in range(_STORES):
            text = texts[store % 2]
            stored = [each for each in neighbours if random.random() < _STORED_NEIGHBOURS]
            if not (stored := [script] * (store > 1) + stored):
                continue
            summaries = [_summary(each.name, random.choice(_SEQUENCES)) for each in stored]
            if random.random() < _NAMELESS:
                [vector] = _topics([name := f"process {store}"])
                summaries = [replace(each, name=name, name_vector=vector) for each in summaries]
            is_own = np.array([[each is script for each in stored]])
            yield or_none(_by_name([text.clues(summary) for summary in summaries]), is_own)


def _idle_texts() -> Iterator[Choices]:
    """Yield choices for texts that are made of unrelated stories' asides."""
    random = np.random.default_rng(0)
    asides = [step.text for script in held_out() for step in script.story if not step.events]
    for size in random.integers(2, 12, _IDLE_TEXTS):
        sentences = [asides[n] for n in random.integers(len(asides), size=size)]
        text = TextTopic(sentences, Story.from_sentences(sentences).embedded(DEFAULT_ENCODER))
        yield _among_library(text, None)


def _among_library(text: TextTopic, own: Script | None) -> Choices:
    """Return the choice in a store that has every training script, and perhaps the text's own."""
    nearest = np.argsort(-everyday().topics @ text.direction)[:_LIBRARY_CANDIDATES]
    stored = [_training()[n] for n in nearest] + ([own] if own else [])
    clues = [text.clues(_summary(each.name, _SEQUENCES[-1])) for each in stored]
    return or_none(_by_name(clues), np.array([[each is own for each in stored]]))


@cache
def _summary(name: str, sequences: int) -> Summary:
    steps = [step.text for steps in scripts()[name].sequences[:sequences] for step in steps]
    return Summary(name, sequences, _topics([name])[0], unit(_topics(steps).mean(axis=0)))


def _questions(trials: list[Trial], rivals: list[Trial]) -> Iterator[Choices]:
    """Yield the choice among a store's nearest graphs or none, for one, two and four new steps."""
    random, pool = np.random.default_rng(0), trials + rivals
    topics = np.array([_summary(each.script.name, len(each.seen)).topic for each in pool])
    for own, each in enumerate(trials):
        for steps in each.unseen[:2]:
            for some in steps[:1], steps[2:3], steps[-1:], steps[3:5], steps[1:5]:
                if phrases := [step.text for step in some]:
                    is_stored = random.random(len(pool)) < random.choice(_STORED_SHARES)
                    is_stored[own] = random.random() < _HAS_OWN
                    nearest = np.argsort(-topics @ _topics(phrases).mean(axis=0))
                    if len(near := nearest[is_stored[nearest]][:5]):
                        clues = [phrase_clues(pool[n].graph, phrases) for n in near]
                        yield or_none(_by_name(clues), (near == own)[None])


def _by_name(options: list[dict[str, float]]) -> dict[str, Floats]:
    return {name: np.array([clues[name] for clues in options]) for name in options[0]}


def _topics(texts: list[str]) -> Floats:
    return recent_embeddings(DEFAULT_ENCODER).embed(list(map(wording, texts))).topics
