"""Modi and Titov's systems on mined pairs. Each gives a score above 0 for a pair it gets right."""

from collections import Counter

import numpy as np

from kb.arrays import Floats, Ints
from kb.papers.verbs import MAX_ARGUMENTS, UNKNOWN, Frames
from kb.results.reports import MinedPair


def verb_pair_counts(training: list[MinedPair], test: list[MinedPair]) -> Ints:
    """Count how often each test pair's verbs were seen in its order, and in the reverse."""
    seen = Counter(map(_verbs, training))
    return np.array([(seen[a, b], seen[b, a]) for a, b in map(_verbs, test)])


def verb_frequency(training: list[MinedPair], test: list[MinedPair]) -> Floats:
    """Score by the paper's BL: the order in which the two verbs were seen more often."""
    same, reverse = np.log1p(verb_pair_counts(training, test)).T
    return same - reverse


def event_embedding(
    training: list[MinedPair], test: list[MinedPair], with_arguments: bool = True
) -> Floats:
    """Score by the paper's EE, or without arguments by its EE_verb."""
    from kb.papers.modi_titov import ModiTitovRanker
    from kb.papers.modi_titov_training import ON_PROSE, train

    events = [frame for pair in training for frame in (pair.first_frame, pair.second_frame)]
    lemmas = sorted({lemma for event in events for lemma in (event.verb, *event.arguments)})
    numbers = {lemma: number for number, lemma in enumerate(lemmas, UNKNOWN + 1)}

    def frames(pairs: list[MinedPair]) -> Frames:
        events = [frame for pair in pairs for frame in (pair.first_frame, pair.second_frame)]
        arguments = np.full((len(events), MAX_ARGUMENTS), UNKNOWN)
        for row, event in zip(arguments, events if with_arguments else (), strict=False):
            known = [numbers[lemma] for lemma in event.arguments if lemma in numbers]
            row[: len(known)] = known[:MAX_ARGUMENTS]
        return Frames(np.array([numbers.get(event.verb, UNKNOWN) for event in events]), arguments)

    rows = np.arange(len(events)).reshape(-1, 2)
    model = ModiTitovRanker(np.empty(0), *train(frames(training), rows, len(lemmas) + 1, ON_PROSE))
    scores = (model.event_embedding(frames(test)) * model.weights).sum(axis=1)
    return scores[::2] - scores[1::2]


def _verbs(pair: MinedPair) -> tuple[str, str]:
    return pair.first_frame.verb, pair.second_frame.verb
