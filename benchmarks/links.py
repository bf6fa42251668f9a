"""How well links to sub-scenarios are calibrated, and a sample of them for someone to judge.

    python -m benchmarks.links
    python -m benchmarks.links --sample STORE [--seed N] [--unseen]

The first writes its table into docs/figures.md.
"""

import argparse
from itertools import pairwise
from random import Random

import numpy as np

from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase
from kb.arrays import sigmoid
from kb.matching.expansions import LEAST_LINK_CONFIDENCE
from kb.matching.weights import weigh
from kb.sequences import content_id
from training.choices import fit_choices, yes_or_no
from training.fit_links import clues_of, labelled_pairs

_FOLDS, _SAMPLED = 10, 100
_LINKS = """
    MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event)-[r:EXPANDS_TO]->(t:Scenario)
    RETURN s.name AS scenario, e.label AS label, t.name AS target, r.confidence AS confidence
    ORDER BY scenario, label, target"""
_ABOUT = f"""## Links to sub-scenarios

`python -m benchmarks.links`, on the model-labelled pairs. Each is scored by a model that saw no
pair with its candidate scenario. Links are made from {LEAST_LINK_CONFIDENCE}."""


def calibration() -> str:
    """Return a table of how often cross-validated pairs of each confidence are right."""
    pairs = labelled_pairs()
    clues, is_right = clues_of(list(pairs)), np.array(list(pairs.values()))
    folds = np.array([int(content_id(candidate), 16) % _FOLDS for _, _, candidate in pairs])
    chances = np.zeros(len(pairs))
    for fold in range(_FOLDS):
        weights = fit_choices([yes_or_no(clues, is_right, folds != fold)])
        chances[folds == fold] = sigmoid(weigh(weights, clues))[folds == fold]
    rows = []
    for low, high in pairwise([0, 0.25, 0.5, LEAST_LINK_CONFIDENCE, 0.9, 1]):
        among = (low < chances) & (chances <= high)
        means = (f"{values[among].mean():.2f}" for values in (chances, is_right))
        rows.append([f"{low} to {high}", str(among.sum()), *means])
    return markdown_table(["Confidence", "Pairs", "Mean confidence", "Right"], rows)


def print_sample(store: str, seed: int, unseen: bool) -> None:
    with KnowledgeBase(store) as kb:
        links = [tuple(row.values()) for row in kb.cypher(_LINKS).rows]
    if unseen:
        seen = {(name, label.lower(), target) for name, label, target in labelled_pairs()}
        links = [link for link in links if (link[0], link[1].lower(), link[2]) not in seen]
    sample = Random(seed).sample(links, min(_SAMPLED, len(links)))
    print(f"{len(sample)} of {len(links):,} links")
    for number, (scenario, label, target, confidence) in enumerate(sample, 1):
        print(f"{number:3}. “{label}” in {scenario} → {target} ({confidence:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", metavar="STORE", help="print random links of this store")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unseen", action="store_true", help="sample no pair of the fit")
    given = parser.parse_args()
    if given.sample:
        print_sample(given.sample, given.seed, given.unseen)
    else:
        print(table := calibration())
        write_section("links", f"{_ABOUT}\n\n{table}")


if __name__ == "__main__":
    main()
