"""Fits the values of `kb/induction/parameters.py`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from itertools import combinations, combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats.qmc import Sobol

from kb.arrays import Array, Floats, Ints, sigmoid, softmax
from kb.embedding.encoder import EmbeddingMemory, load_encoder
from kb.english.wording import WORD
from kb.english.words import is_verb
from kb.evaluation.metrics import b_cubed_counts
from kb.graph import Scenario
from kb.induction.consensus import Sample, stripped_numbers
from kb.induction.labels import candidates
from kb.induction.parameters import Clustering
from kb.induction.preparation import Entries, entries_of, in_corpus_order, parts_of
from kb.induction.profiles import Profile
from kb.induction.structure import extra_features
from kb.induction.task import Task
from kb.library import LabelledStep, Script
from training import splits

Sequences = Sequence[Sequence[LabelledStep]]

_LOWEST = Clustering(0.25, 0.5, 0.06, 0.25, 0.5, 0.22)
_HIGHEST = Clustering(0.55, 2.0, 0.12, 0.55, 1.1, 0.42)
_AFTER_VERBS = "the", "a", "your", "it", "down", "for", "to"
_TRIALS = 64
_SPREADS = 2.5  # standard deviations above the mean cosine of alternatives
_SPARED_SHARE = 0.8  # of necessary events, which stay necessary however few name them
_OPTIONAL = Path(__file__).with_name("optional.txt")
_SKIPPED_SHARE, _DISORDER, _MOST_PLAIN_SHARE = 0.2, 0.8, 0.6


def fit() -> dict[str, Any]:
    scripts = splits.held_out()
    whole = [Labelled.of(script.sequences) for script in scripts]
    sizes = [whole, _loosely(scripts, 8, 0) + _loosely(scripts, 8, 1), _loosely(scripts, 3, 2)]
    sizes.append(_loosely(scripts, 2, 3, most_steps=2) + _loosely(scripts, 8, 4, most_steps=1))
    usual = np.mean([case.sample.steps.best_similarities().mean() for case in whole])
    clustering = fit_clustering(sizes, weights=[2, 4, 2, 1])
    return {
        "clustering": {name: round(value, 3) for name, value in asdict(clustering).items()},
        "usual_similarity": round(float(usual), 3),
        "paraphrase_cosine": round(paraphrase_cosine(scripts + splits.training()), 3),
        "label_weights": fit_labels(scripts).round(2).tolist(),
        "extra_weights": fit_extras(splits.training(), scripts).round(2).tolist(),
        "verbs": " ".join(verbs(splits.training())),
    }


@dataclass(frozen=True)
class Labelled:
    """Some sequences of a script, ready to be clustered."""

    entries: Entries
    sample: Sample
    gold: dict[str, tuple[str, ...]]  # the keys of each step's events, by the step's id

    @classmethod
    def of(cls, sequences: Sequences) -> "Labelled":
        texts = {str(n): tuple(step.text for step in steps) for n, steps in enumerate(sequences)}
        task = Task(Scenario("fit", "fit"), texts)
        ids = in_corpus_order(task)
        entries = entries_of(task, ids, _memory(), *parts_of(task, ids))
        corpus = entries.corpus
        gold = {
            id: step.events
            for key, steps in zip(texts, sequences, strict=True)
            for id, step in zip(task.step_ids(key), steps, strict=True)
        }
        return cls(entries, Sample.of(corpus, corpus.sequences, stripped_numbers(corpus)), gold)

    def b_cubed(self, clusters: Ints) -> Floats:
        """Return precision and recall, as the mean of scoring by first and by last event."""
        parts = list(zip(self.entries.steps, clusters.tolist(), strict=True))
        rows = [
            b_cubed_counts(
                [found[step] for step in self.gold],
                [keys[end] if keys else None for keys in self.gold.values()],
            )
            for found, end in ((dict(parts[::-1]), 0), (dict(parts), -1))
        ]
        return np.concatenate(rows).mean(axis=0)[:2]


@cache
def _memory() -> EmbeddingMemory:
    return EmbeddingMemory(load_encoder())


def _loosely(
    scripts: list[Script], count: int, seed: int, most_steps: int | None = None
) -> list[Labelled]:
    """Return `count` sequences of each script as a crowd might have written them.

    The library's writers agree on the order far more than real ones, and on words far less. So
    steps are left out, neighbours swapped, and some steps worded as their event's label.
    """
    cases = []
    for script in scripts:
        random = np.random.default_rng([splits.name_hash(script), seed])
        plain_share, sequences = random.uniform(0, _MOST_PLAIN_SHARE), []
        for number in random.permutation(len(script.sequences))[:count]:
            steps = [
                LabelledStep(script.events[step.events[0]], step.events)
                if len(step.events) == 1 and random.random() < plain_share
                else step
                for step in script.sequences[number]
            ]
            places = np.arange(len(steps)) + random.normal(0, _DISORDER, len(steps))
            kept = [steps[at] for at in np.argsort(places) if random.random() > _SKIPPED_SHARE]
            if most_steps:
                kept = kept[random.integers(len(steps) // 3 + 1) :][:most_steps]
            sequences.append(kept or steps)
        cases.append(Labelled.of(sequences))
    return cases


def fit_clustering(sizes: list[list[Labelled]], weights: list[int]) -> Clustering:
    """Return the top of a quadratic through the scores of trials, as single scores are noisy."""
    lowest, highest = (np.array(list(asdict(end).values())) for end in (_LOWEST, _HIGHEST))

    def clustering(point: Floats) -> Clustering:
        return Clustering(*(lowest + point * (highest - lowest)).tolist())

    def score(cases: list[Labelled], trial: Clustering) -> float:
        precision, recall = np.array([c.b_cubed(c.sample.clusters(trial)) for c in cases]).T
        return np.mean(2 / (1 / precision + 1 / recall))

    def terms(point: Floats) -> list[float]:
        return [a * b for a, b in combinations_with_replacement([1, *point], 2)]

    points = Sobol(len(fields(Clustering)), seed=0).random(_TRIALS)
    scores = [[score(cases, clustering(point)) for cases in sizes] for point in points]
    means = 100 * np.average(scores, axis=1, weights=weights)
    surface = np.linalg.lstsq(np.array(list(map(terms, points))), means)[0]

    def loss(point: Floats) -> float:  # along a flat ridge, it stays near the middle
        return 0.3 * np.sum((point - 0.5) ** 2) - surface @ terms(point)

    return clustering(minimize(loss, points.mean(axis=0), bounds=[(0, 1)] * len(lowest)).x)


def _profiles(script: Script) -> dict[str, Profile]:
    """Return the script's events by key, each with the steps that tell it alone."""
    case = Labelled.of(script.sequences)
    keys = [case.gold[step] for step in case.entries.steps]
    members = {key: np.flatnonzero([own == (key,) for own in keys]) for key in script.events}
    return {key: Profile.of(case.entries, rows) for key, rows in members.items() if len(rows)}


def paraphrase_cosine(scripts: list[Script]) -> float:
    """Return a cosine that hardly any two alternatives reach.

    The held-out scripts have too few alternatives, so the others count too.
    """
    cosines = []
    for script in scripts:
        profiles = _profiles(script) if script.alternatives else {}
        for keys in script.alternatives:
            topics = [profiles[key].topic for key in keys if key in profiles]
            cosines += [float(one @ other) for one, other in combinations(topics, 2)]
    return float(np.mean(cosines) + _SPREADS * np.std(cosines))


def fit_labels(scripts: list[Script]) -> Floats:
    """Return the weights of a softmax that prefers the wordings most like the library's labels."""
    choices = []
    for script in scripts:
        for key, profile in _profiles(script).items():
            texts, features = candidates(profile)
            wanted = set(WORD.findall(script.events[key].lower()))
            words = [set(WORD.findall(text)) for text in texts]
            overlap = np.array([len(own & wanted) / len(own | wanted) for own in words])
            choices.append((features, softmax(10 * overlap)))

    def loss(weights: Floats) -> float:
        fit = sum(p @ log_softmax(x @ weights) for x, p in choices)
        return float(weights @ weights / 20 - fit)

    return minimize(loss, np.zeros(choices[0][0].shape[1])).x


def fit_extras(training: list[Script], held_out: list[Script]) -> Floats:
    """Return a logistic regression for whether an event is optional, by its meaning alone.

    Its many weights need the training scripts. The held-out ones set its threshold.
    """
    lines = [line.split(":") for line in _OPTIONAL.read_text().splitlines() if line[0] != "#"]
    optional = {name: keys.split() for name, keys in lines}

    def examples(scripts: list[Script]) -> tuple[Floats, Array]:
        events = {s.name: _profiles(s) for s in scripts if s.name in optional}
        features = np.vstack([extra_features(list(own.values())) for own in events.values()])
        return features, np.array(
            [key in optional[name] for name in events for key in events[name]]
        )

    features, wanted = examples(training)
    penalties = np.append(np.ones(features.shape[1] - 2), [1, 0])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores, pull = features @ weights, penalties * weights
        value = np.logaddexp(0, scores).sum() - wanted @ scores + pull @ weights / 2
        return value, (sigmoid(scores) - wanted) @ features + pull

    weights = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    features, wanted = examples(held_out)
    weights[-1] -= np.quantile(features[~wanted] @ weights, _SPARED_SHARE)
    return weights


def verbs(scripts: list[Script]) -> list[str]:
    """Return the words that open steps before an object, and not seldom among their uses."""
    uses, openings, before_objects = Counter[str](), Counter[str](), Counter[str]()
    for step in (step for script in scripts for steps in script.sequences for step in steps):
        first, *rest = WORD.findall(step.text.lower())
        uses.update([first, *rest])
        openings[first] += bool(rest)
        before_objects[first] += bool(rest) and rest[0] in _AFTER_VERBS
    labelled = {label.split()[0].lower() for script in scripts for label in script.events.values()}
    return sorted(
        word
        for word, count in before_objects.items()
        if count >= 2 and openings[word] > 0.15 * uses[word] and (word in labelled or is_verb(word))
    )
