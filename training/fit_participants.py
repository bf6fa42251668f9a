"""Fits the classifier of `kb.induction.kinds`, and when a step's condition covers a situation.

The classifier's arrays go into their own file.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

from kb.arrays import Floats, softmax
from kb.embedding.encoder import load_encoder
from kb.english.nouns import arguments, head
from kb.english.wording import wording
from kb.english.words import leading_verbs
from kb.induction import kinds
from kb.library import Script
from kb.questions.conditions import clues
from kb.settings import DEFAULT_ENCODER
from training import splits
from training.choices import fit_choices, yes_or_no

_FOLDS = 5
_GOVERNORS = 150
_MEANING_PENALTY, _USAGE_PENALTY = 0.05, 0.3
_UNRELATED = 3  # how many other conditions each situation is set against

Uses = list[tuple[str, Counter[str]]]  # nouns, each with its governors in one script


def fit() -> dict[str, Any]:
    _write_kinds()
    lines = [line.split(" | ") for line in _lines("situations.txt")]
    examples = []
    for number, (condition, same, other) in enumerate(lines):
        unrelated = [lines[number - n - 1][0] for n in range(_UNRELATED)]
        for asked in [condition, *same.split("; "), *other.split("; ")]:
            covers = [asked not in other.split("; ")] + [False] * _UNRELATED
            found = clues(asked, [condition, *unrelated], DEFAULT_ENCODER)
            examples.append(yes_or_no(found, np.array(covers)))
    return {"covers": fit_choices(examples)}


def _write_kinds() -> None:
    """Fit the meanings, and then the usage on top of what they say of nouns that they never saw."""
    sorts = defaultdict(set)
    for line in _lines("nouns.txt"):
        sort, nouns = line.split(": ")
        for noun in nouns.split():
            sorts[noun].add(sort)
    row = {noun: number for number, noun in enumerate(sorts)}
    right = np.array([[sort in own for sort in kinds.SORTS] for own in sorts.values()])
    meanings = kinds.meaning_features(load_encoder().embed(list(sorts)))
    unseen = np.zeros(right.shape)
    for fold in range(_FOLDS):
        out = np.arange(len(right)) % _FOLDS == fold
        unseen[out] = meanings[out] @ _regression(meanings[~out], right[~out], _MEANING_PENALTY)

    known = [(noun, own) for noun, own in _uses(splits.training()) if noun in row]
    counts = Counter(word for _, governors in known for word in governors)
    words = [word for word, _ in counts.most_common(_GOVERNORS)]

    def examples(uses: Uses) -> tuple[Floats, list[int]]:
        shares = [kinds.usage(governors) for _, governors in uses]
        features = np.array([[own.get(word, 0) for word in words] for own in shares], np.float32)
        return features, [row[noun] for noun, _ in uses]

    features, rows = examples(known)
    once = 1 / np.bincount(rows)[rows]  # or "water" would outweigh a hundred rarer nouns
    governors = _regression(features, right[rows], _USAGE_PENALTY, unseen[rows], once)
    meaning = _regression(meanings, right, _MEANING_PENALTY)
    np.savez_compressed(kinds.FILE, meaning=meaning, words=words, governors=governors)

    features, rows = examples([use for use in _uses(splits.held_out()) if use[0] in row])
    for name, scores in ("meaning", unseen[rows]), ("usage", unseen[rows] + features @ governors):
        is_right = [
            kinds.kind_of(chances) in {kinds.kind_of(sort) for sort in np.eye(4)[own]}
            for chances, own in zip(softmax(scores), right[rows], strict=True)
        ]
        print(f"Kinds of unseen nouns in held-out scripts, with {name}: {np.mean(is_right):.3f}")


def _uses(scripts: list[Script]) -> Uses:
    uses: Uses = []
    for script in scripts:
        texts = [wording(step.text) for steps in script.sequences for step in steps]
        governors = defaultdict[str, Counter[str]](Counter)
        for named in arguments(texts, leading_verbs(texts)):
            for phrase, governor in named.items():
                governors[head(phrase)][governor] += 1
        uses += governors.items()
    return uses


def _regression(
    features: Floats, right: Floats, penalty: float, given: Any = 0, weights: Any = 1
) -> Floats:
    """Return a multinomial logistic regression's weights, on top of the `given` scores."""
    shape = features.shape[1], right.shape[1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        chances = softmax(given + features @ flat.reshape(shape).astype(np.float32))
        of_right = (chances * right).sum(axis=1, keepdims=True) + 1e-12
        errors = (chances - chances * right / of_right) * np.reshape(weights, (-1, 1))
        value = -(weights * np.log(of_right[:, 0], dtype=float)).sum() + penalty * flat @ flat / 2
        return value, (features.T @ errors.astype(np.float32)).ravel() + penalty * flat

    found = minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", tol=1e-5)
    return found.x.reshape(shape).astype(np.float32)


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]
