"""Fits the weights of `kb.questions.timelines.OptionWeights`.

The questions are those of `questions/options.txt`, and more that follow from the stories' labels.
Each is put with its scenario's graph and without.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from kb.english.nouns import arguments
from kb.english.timing import as_step, claims, question_word
from kb.library import Script
from kb.matching.stories import Story
from kb.matching.weights import Clues, Weights, weigh
from kb.questions.options import Evidence
from kb.questions.timelines import StoryTimeline
from training import splits
from training.choices import fit_choices
from training.trials import trial

QUESTIONS = Path(__file__).with_name("questions") / "options.txt"

_ON_ORDER, _ON_THINGS = 5, 2  # how many questions are generated for each script
_PENALTY = 10

Posed = tuple[str, str, str]  # a question, its right option and a wrong one


def fit() -> dict[str, Any]:
    random, written = np.random.default_rng(0), _written()
    cases = [
        (script, Story.from_sentences([s.text for s in script.story]), graph)
        for script in splits.held_out()
        for graph in (trial(script, len(script.sequences)).graph, None)
    ]
    placed = []
    for script, story, graph in cases:
        events, right = _places(script, story, random)
        placed.append((StoryTimeline(story, graph).clues(events), right))
    place = fit_choices(placed)

    posed = [
        [*written[script.name], *_on_things(story, random), *_on_order(script, story, random)]
        for script, story, _ in cases
    ]
    strays = defaultdict(list)
    for question, _, wrong in chain(*posed):
        strays[question_word(question)].append(wrong)
    examples, hardest = defaultdict[str, list[Clues]](list), defaultdict[str, list[Clues]](list)
    for (script, story, graph), questions in zip(cases, posed, strict=True):
        timeline = StoryTimeline(story, graph, place)
        for question, right, wrong in questions:
            # So far every wrong option is from the story, but a user's may come from anywhere.
            alike = strays[question_word(question)]
            for other in wrong, alike[random.integers(len(alike))]:
                claimed = claims(question, [right, other])
                for evidence in Evidence(claimed, timeline, graph), Evidence(claimed, None, graph):
                    examples[evidence.kind].append(clues := evidence.clues())
                    if (question, right, other) in written[script.name]:
                        hardest[evidence.kind].append(clues)
    return {"place": place} | {kind: _weights(own, hardest[kind]) for kind, own in examples.items()}


def _weights(examples: list[Clues], written: list[Clues]) -> Weights:
    """Return weights from all the questions, scaled to the written ones, which are harder."""
    is_right = np.array([[True, False]])
    weights = fit_choices([(clues, is_right) for clues in examples], _PENALTY)
    scale = fit_choices([({"all": weigh(weights, clues)}, is_right) for clues in written])["all"]
    return {name: round(scale * weight, 3) for name, weight in weights.items()}


def _written() -> dict[str, list[Posed]]:
    found = defaultdict[str, list[Posed]](list)
    for block in f"\n{QUESTIONS.read_text(encoding='utf-8')}".split("\n# ")[1:]:
        name, *lines = block.strip().splitlines()
        for question, right, wrong in (line.split(" | ") for line in lines):
            found[name].append((question, right, wrong))
    return found


def _wording(script: Script, key: str, random: np.random.Generator) -> str:
    texts = [step.text for steps in script.sequences for step in steps if step.events == (key,)]
    texts = [text for text in texts if 1 < len(text.split()) < 9] + [script.events[key]]
    return as_step(texts[random.integers(len(texts))])


def _places(script: Script, story: Story, random: np.random.Generator) -> tuple[list[str], Any]:
    """Return a wording of each event, and the clauses that tell it or else those on either side."""
    rank = {key: number for number, key in enumerate(script.events)}
    told = [[rank[key] for key in script.story[owner].events] for owner in story.owners]
    ranks = {each for own in told for each in own}
    right = []
    for number in rank.values():
        earlier = max((r for r in ranks if r <= number), default=None)
        later = min((r for r in ranks if r >= number), default=None)
        right.append([earlier in own or later in own for own in told])
    return [_wording(script, key, random) for key in rank], np.array(right)


def _on_things(story: Story, random: np.random.Generator) -> Iterator[Posed]:
    """Yield questions that leave a noun out of a clause. The wrong option is another clause's."""
    texts = [clause.text for clause in story.clauses]
    nouns = arguments(texts, frozenset())
    named = [(text, noun) for text, own in zip(texts, nouns, strict=True) for noun in own]
    for at in random.permutation(len(named))[:_ON_THINGS]:
        text, noun = named[at]
        if others := [other for _, other in named if other not in text]:
            yield f"What did they {text.replace(noun, '')}?", noun, str(random.choice(others))


def _on_order(script: Script, story: Story, random: np.random.Generator) -> Iterator[Posed]:
    """Yield questions whose right option names a neighbour of the event, told or not."""
    keys = list(script.events)
    told = list(dict.fromkeys(key for sentence in script.story for key in sentence.events))
    if told != sorted(told, key=keys.index):  # this story strays from the usual order
        keys = told
    in_story: dict[str, str] = {}
    for number, sentence in enumerate(script.story):
        own = [story.clauses[at].text for at, owner in enumerate(story.owners) if owner == number]
        if len(own) == len(sentence.events):
            in_story.update(zip(sentence.events, own, strict=True))

    def worded(key: str) -> str:
        is_quoted = key in in_story and random.random() < 0.5
        return in_story[key] if is_quoted else _wording(script, key, random)

    for at in random.permutation(len(keys))[:_ON_ORDER].tolist():
        right, wrong = [], []
        for other, key in enumerate(keys):
            if key not in told or other == at:
                continue
            event, distance = worded(key), abs(other - at)
            true, false = ("after", "before") if other < at else ("before", "after")
            right += [f"{true} they {event}"] * (distance <= 2)
            right += [f"when they {event}"] * (distance == 1)
            wrong += [f"{false} they {event}"] + [f"when they {event}"] * (distance > 2)
        for option, distance in ("at the start", at), ("at the end", len(keys) - 1 - at):
            right += [option] * (distance < 2)
            wrong += [option] * (distance > len(keys) / 2)
        if right and wrong:
            question = f"When did they {worded(keys[at])}?"
            yield question, str(random.choice(right)), str(random.choice(wrong))
