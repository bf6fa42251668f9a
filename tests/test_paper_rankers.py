"""Modi and Titov's rankers and timeline intervals. The examples are model-written."""

import dataclasses
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
import torch

from kb.embedding.phrases import Phrases
from kb.errors import SetupError
from kb.induction.task import Corpus
from kb.papers import modi_titov_training as training
from kb.papers.modi_titov import (
    ModiTitovRanker,
    VerbEmbeddingRanker,
    greedy_boundaries,
    intervals,
    widen_margins,
)
from kb.papers.verbs import MAX_PAIRS, Frames, VerbFrequencyRanker, Vocabulary, ordered_pairs

RANKERS = [ModiTitovRanker, VerbEmbeddingRanker, VerbFrequencyRanker]
TEA = [
    ["fill the kettle", "boil water", "fill the cup", "drink tea"],
    ["fill kettle", "boil the water", "fill a cup", "stir", "drink the tea"],
    ["boil water", "stir the tea", "drink it"],
    ["drink tea", "wash the cup"],
] * 10
every_ranker = pytest.mark.parametrize("kind", RANKERS)


def phrases(*texts):
    return Phrases(list(texts), np.zeros((len(texts), 1)))


def corpus_of(sequences):
    texts = sorted({step for sequence in sequences for step in sequence})
    rows = [np.array([texts.index(step) for step in sequence]) for sequence in sequences]
    return Corpus(phrases(*texts), rows)


def log_odds(ranker, first, second):
    return ranker.log_odds(phrases(first), phrases(second)).item()


def arrays_of(ranker):
    return {field.name: getattr(ranker, field.name) for field in dataclasses.fields(ranker)}


@pytest.fixture(scope="module", autouse=True)
def one_core():
    """On a busy machine, torch's threads spend far longer waiting than these models compute."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def fitted():
    return {kind: kind.fit(corpus_of(TEA)) for kind in RANKERS}


@every_ranker
def test_the_earlier_step_wins_in_any_inflection(fitted, kind):
    assert log_odds(fitted[kind], "boiling some water", "drinks the tea") > 0.5


@every_ranker
def test_log_odds_are_antisymmetric_whatever_the_batch(fitted, kind):
    first, second = phrases("boil water", "qzx", "stir"), phrases("drink", "", "stir", "fill cup")
    matrix = fitted[kind].log_odds(first, second)
    assert np.array_equal(matrix, -fitted[kind].log_odds(second, first).T)
    assert matrix[0, 3] == log_odds(fitted[kind], "boil water", "fill cup")
    assert matrix[2, 2] == 0


def test_only_the_full_model_reads_arguments(fitted):
    assert log_odds(fitted[ModiTitovRanker], "fill the kettle", "fill the cup") > 0.5
    assert log_odds(fitted[VerbEmbeddingRanker], "fill the kettle", "fill the cup") == 0


def test_an_unknown_verb_leaves_its_argument_an_argument(fitted):
    vocabulary = Vocabulary(fitted[ModiTitovRanker].lemma_table)
    frames = vocabulary.frames(["slowly rinse the cup", "wash the cup"])
    assert frames.predicates[0] == 0 != frames.predicates[1]
    assert np.array_equal(*frames.arguments)


def test_only_embeddings_order_verbs_that_never_met(fitted):
    assert log_odds(fitted[VerbEmbeddingRanker], "boil", "wash") > 0.5
    assert log_odds(fitted[VerbFrequencyRanker], "boil", "wash") == 0


def test_verb_frequency_counts_pairs_at_any_distance(fitted):
    ranker = fitted[VerbFrequencyRanker]
    assert log_odds(ranker, "boil", "drink") == pytest.approx(math.log(31))
    assert log_odds(ranker, "fill", "boil") == 0


def test_event_embedding_follows_the_formula():
    words, r, t, a = np.array([[0.0], [1], [2], [-3]]), 0.5, 2, -1
    ranker = ModiTitovRanker(np.empty((0, 3), str), words, *np.array([[[r]], [[t]], [[a]]]), 1)
    hidden = 1 / (1 + math.exp(-(r * 1 + t * 2 + t * -3)))
    embedding = ranker.event_embedding(Frames(np.array([1]), np.array([[2, 3, 0]])))
    assert embedding.item() == pytest.approx(1 / (1 + math.exp(-a * hidden)))


def test_torch_and_numpy_give_the_same_scores(fitted):
    ranker = fitted[ModiTitovRanker]
    table, *parameters = arrays_of(ranker).values()
    texts = [*TEA[1], "qzx the cup"]
    frames = Vocabulary(table).frames(texts)
    scores = training.ranking_score(
        training.Parameters(*map(torch.tensor, parameters)),
        torch.tensor(frames.predicates),
        torch.tensor(frames.arguments),
    )
    assert scores.numpy() == pytest.approx(ranker.ranking_score(texts), abs=1e-5)


def test_the_loss_wants_earlier_events_higher_by_one():
    scores = torch.tensor([[3, 1], [1, 0.75], [0, 2]])
    assert training.ranking_hinge_loss(scores).item() == 0 + 0.75 + 3


def test_the_penalty_adds_two_norms():
    model = training.Parameters(*torch.ones(4, 1, 1), torch.tensor([3.0, 4.0]))
    assert training.l2_penalty(model).item() == 2 + 5


def test_dropout_silences_a_fifth_and_keeps_the_mean():
    layer = training.dropout(torch.ones(100_000), torch.Generator().manual_seed(1))
    assert (layer == 0).float().mean().item() == pytest.approx(0.2, abs=0.01)
    assert layer.mean().item() == pytest.approx(1, abs=0.01)


def test_ordered_pairs_stay_within_sequences():
    pairs = ordered_pairs([np.array([5, 6, 7]), np.array([8]), np.array([2, 1])])
    assert sorted(pairs.tolist()) == [[2, 1], [5, 6], [5, 7], [6, 7]]


def test_ordered_pairs_are_bounded():
    pairs = ordered_pairs([np.arange(100_000)])
    assert len(np.unique(pairs, axis=0)) == MAX_PAIRS
    assert (pairs[:, 0] < pairs[:, 1]).all()


def test_fitting_repeats_exactly_in_threads_and_leaves_the_global_seed(fitted):
    state = torch.get_rng_state()
    with ThreadPoolExecutor(2) as pool:
        again = list(pool.map(ModiTitovRanker.fit, [corpus_of(TEA)] * 2))
    for ranker in again:
        np.testing.assert_equal(arrays_of(ranker), arrays_of(fitted[ModiTitovRanker]))
    assert torch.equal(state, torch.get_rng_state())


@every_ranker
def test_a_stored_ranker_answers_without_torch_or_nltk(fitted, kind, tmp_path):
    np.savez(tmp_path / "model.npz", **arrays_of(fitted[kind]))
    program = f"""
import sys
sys.modules["torch"] = sys.modules["nltk"] = None
import numpy as np
from kb.embedding.phrases import Phrases
from {kind.__module__} import {kind.__name__} as Ranker
ranker = Ranker(**np.load(sys.argv[1], allow_pickle=False))
print(ranker.log_odds(Phrases(["boils water"], None), Phrases(["drink"], None)).item())
"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "model.npz"])
    assert float(output) == log_odds(fitted[kind], "boils water", "drink")


def test_fitting_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, training.__name__)
    with pytest.raises(SetupError, match=r"scriptkb\[train\]"):
        ModiTitovRanker.fit(corpus_of(TEA))


@every_ranker
@pytest.mark.parametrize("sequences", [[["boil"]], [["boil"], ["drink"]], [["???", "!?"]]])
def test_with_nothing_to_learn_there_is_no_preference(kind, sequences):
    corpus = corpus_of(sequences)
    ranker = kind.fit(corpus)
    assert not ranker.log_odds(corpus.wordings, corpus.wordings).any()
    assert set(np.concatenate(intervals(corpus, ranker).events)) == {0}


@pytest.mark.parametrize("steps", [TEA[0], ["qzx", "洗う", "vkj"]])
def test_one_sequence_gives_an_interval_for_each_step(steps):
    corpus = corpus_of([steps])
    grouping = intervals(corpus, ModiTitovRanker.fit(corpus))
    assert grouping.events[0].tolist() == list(range(len(steps)))


@pytest.mark.parametrize("seed", range(10))
def test_boundaries_are_as_few_as_the_constraint_allows(seed):
    random = np.random.default_rng(seed)
    sequences, places = random.integers(0, 4, 9).tolist(), np.sort(random.random(9))
    owners = [{sequence} for sequence in sequences]

    def keeps_steps_apart(boundaries):
        return all(len(set(part)) == len(part) for part in np.split(sequences, list(boundaries)))

    fewest = next(n for n in range(9) if any(map(keeps_steps_apart, combinations(range(1, 9), n))))
    boundaries = widen_margins(greedy_boundaries(owners), places, owners)
    assert keeps_steps_apart(boundaries)
    assert len(boundaries) == fewest


def test_a_boundary_moves_left_to_the_widest_gap_that_it_may():
    owners = [{0}, {1}, {2}, {3}, {0, 1}]
    assert greedy_boundaries(owners) == [4]
    assert widen_margins([4], np.array([0, 9, 10, 13, 14]), owners) == [3]


def test_granularity_changes_the_number_of_intervals(fitted):
    def count(granularity):
        grouping = intervals(corpus_of(TEA), fitted[ModiTitovRanker], granularity)
        return len(set(np.concatenate(grouping.events)))

    assert count(-1) < count(0) < count(1)
