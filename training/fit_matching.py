"""Fits the event scorer, and all that rests on it, on the held-out scenarios.

Each graph is induced from one to seven of a script's sequences, and asked about the others.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from kb.arrays import Array
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.library import LabelledStep
from kb.matching.events import Matcher
from kb.matching.scoring import Evidence
from kb.matching.steps import read_steps
from kb.matching.stories import Story, StoryReader
from kb.matching.weights import MATCHING
from kb.questions.prediction import Gap
from kb.questions.statistics import SequenceStatistics
from training.choices import Choices, fit_choices, or_none, yes_or_no
from training.splits import held_out, name_hash
from training.trials import Trial, crowded, trial

_CROWD = 60
_SIZES = (1, 0), (3, 0), (6, 0), (6, 2), (6, 4)  # sequences, and the first of them
_ASKED_SEQUENCES = 2
_FOREIGN_STEPS = 4  # beside some twenty of the scenario's own
_STORED_STEPS = 3
_WORDING_CLUES = "density", "centre", "votes"
# With a handful of wordings an event's centre says all, and with dozens the other clues say more.
# A strong penalty makes clues that agree share their weight, which suits both.
_SHARED_CREDIT = 300


def fit() -> dict[str, Any]:
    """Return the section. Each model takes effect at once, so that the next is fitted on it."""
    trials = [trial(script, *size) for script in held_out() for size in _SIZES]
    large = [each for each in trials if len(each.seen) == _SIZES[-1][0]]
    crowds = [crowded(each, _CROWD, _ASKED_SEQUENCES) for each in large]
    asked = list(map(_Asked, trials + crowds))
    # A crowd has no more wordings than the library's writers, so it says nothing new about them.
    by_wording = (
        ({name: each.evidence.by_event[name] for name in _WORDING_CLUES}, each.right)
        for each in asked[: len(trials)]
    )
    _adopt("event", by_wording, _SHARED_CREDIT)
    _adopt("on_topic", (yes_or_no(a.evidence.of_any_event, a.is_own) for a in asked))
    _adopt("known", (yes_or_no(a.evidence.of_any_event, a.is_known, a.is_own) for a in asked))
    varied = crowds + large[::3]
    _adopt("next", (choices for each in varied for choices in _gaps(each, open_ended=True)))
    _adopt("gap", (choices for each in varied for choices in _gaps(each, open_ended=False)))
    _adopt("story", map(_story, trials + crowds), _SHARED_CREDIT / 10)
    return asdict(MATCHING)


def _adopt(name: str, examples: Iterable[Choices], penalty: float = 1) -> None:
    weights = fit_choices(examples, penalty)
    getattr(MATCHING, name).clear()
    getattr(MATCHING, name).update(weights)


class _Asked:
    """The phrases that a graph is asked about: new steps, a few stored and a few foreign ones."""

    def __init__(self, trial: Trial) -> None:
        random = np.random.default_rng([name_hash(trial.script), len(trial.graph.memberships)])
        stored = [step for steps in trial.seen for step in steps]
        others = [text for name, text in _all_steps() if name != trial.script.name]
        own = _single_steps(trial) + [
            stored[n] for n in random.integers(len(stored), size=_STORED_STEPS)
        ]
        foreign = [
            LabelledStep(others[n], ()) for n in random.integers(len(others), size=_FOREIGN_STEPS)
        ]
        embed = recent_embeddings(trial.graph.index.settings.encoder).embed
        phrases = embed([wording(step.text) for step in own + foreign])
        self.evidence: Evidence = trial.graph.derived(Matcher).scorer.evidence(phrases)
        self.right: Array = trial.right(own + foreign)
        self.is_known: Array = np.asarray(self.right.any(axis=1))
        self.is_own: Array = np.arange(len(phrases)) < len(own)


@cache
def _all_steps() -> list[tuple[str, str]]:
    return [(s.name, step.text) for s in held_out() for steps in s.sequences for step in steps]


def _single_steps(trial: Trial) -> list[LabelledStep]:
    sequences = trial.unseen[:_ASKED_SEQUENCES]
    return [step for steps in sequences for step in steps if len(step.events) <= 1]


def _gaps(trial: Trial, open_ended: bool) -> Iterator[Choices]:
    """Yield a choice for each step of a new sequence, and where the end is open one for the end."""
    stats, steps = trial.graph.derived(SequenceStatistics), trial.unseen[0]
    texts = [step.text for step in steps]
    right = np.pad(trial.right(steps), ((0, 1), (0, 1)))
    right[-1, -1] = True
    for at in range(len(steps) + open_ended):
        given = read_steps(stats.matcher, texts[:at] + ([] if open_ended else texts[at + 1 :]))
        gap = Gap(stats, given, at, open_ended)
        allowed = ~gap.ruled_out()
        if right[at, allowed].any():
            clues = {name: np.asarray(clue)[allowed] for name, clue in gap.clues().items()}
            yield clues, right[at, allowed][None]


def _story(trial: Trial) -> Choices:
    """Labels are those of sentences. The clause that fits one best tells it, and the others may."""
    story = Story.from_sentences([sentence.text for sentence in trial.story])
    clues, owners = trial.graph.derived(StoryReader).clues(story), np.array(story.owners)
    right = trial.right(trial.story)[owners]
    fits = np.where(right, clues["event"], -np.inf).max(axis=1)
    may_be_none = np.ones(len(owners), bool)
    for sentence in np.unique(owners[right.any(axis=1)]):
        clauses = np.flatnonzero(owners == sentence)
        best_first = clauses[np.argsort(-fits[clauses], kind="stable")]
        may_be_none[best_first[: len(trial.story[sentence].events)]] = False
    return or_none(clues, right, may_be_none)
