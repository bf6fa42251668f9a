"""The formulas and the statistics, against values worked out apart from the code."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kb.evaluation import metrics
from kb.evaluation.against_gold import StepGrouping, paraphrase_counts, sample_pairs
from kb.evaluation.cases import Case
from kb.evaluation.metrics import FIGURES, overall, resampled

ACCURACY = FIGURES["order_accuracy"]


def b_cubed(found, gold):
    return metrics.b_cubed(metrics.b_cubed_counts(found, gold).sum(axis=0))


def test_b_cubed_of_two_merged_sets():
    # Sets of 5, 2 and 5, the last two merged: precision (5 + 2·2/7 + 5·5/7) / 12 = 16/21, recall 1.
    assert b_cubed("xxxxxyyyyyyy", "aaaaabbccccc") == pytest.approx(32 / 37)


def test_unassigned_and_catch_all_steps_are_sets_of_one():
    assert b_cubed([None, None], [None, None]) == 1
    assert b_cubed([None] * 4, "aaaa") == pytest.approx(0.4)  # precision 1, recall 1/4
    assert b_cubed("xx", [None, None]) == pytest.approx(2 / 3)  # precision 1/2, recall 1


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "c", None])] * 2), min_size=1, max_size=20))
def test_b_cubed_follows_its_definition(steps):
    def members(side, i):
        return {i} | {j for j, s in enumerate(steps) if s[side] and s[side] == steps[i][side]}

    sets = [(members(0, i), members(1, i)) for i in range(len(steps))]
    precision = np.mean([len(found & gold) / len(found) for found, gold in sets])
    recall = np.mean([len(found & gold) / len(gold) for found, gold in sets])
    assert b_cubed(*zip(*steps, strict=True)) == pytest.approx(stats.hmean([precision, recall]))


def test_a_repeat_counts_as_wrong():
    counts = metrics.retrieval_counts(["a", "a", "b", "x", None], {"a", "b", "c"})
    assert metrics.precision(counts) == pytest.approx(2 / 5)
    assert metrics.recall(counts) == pytest.approx(2 / 3)
    assert metrics.f_score(counts) == pytest.approx(0.5)


def test_giving_nothing_scores_zero_unless_nothing_was_wanted():
    assert metrics.precision(metrics.retrieval_counts([], ["a"])) == 0
    assert np.isnan(metrics.f_score(metrics.retrieval_counts([], [])))


def test_a_tie_earns_half():
    assert metrics.accuracy(metrics.accuracy_counts(np.array([0.9, 0.6, 0.5, 0.1]))) == 2.5 / 4


def test_calibration_error():
    # [0.95, 1]: 2 of 3 right, confidences 1 + 0.96 + 0.98. [0.6, 0.65): 2 of 2, 0.6 + 0.64.
    # [0.55, 0.6): 0 of 1, 0.58. So (0.94 + 0.76 + 0.58) / 6.
    counts = metrics.calibration_counts(np.array([1, 0.96, 0.02, 0.6, 0.64, 0.42]))
    assert metrics.calibration_error(counts) == pytest.approx(0.38)


def test_calibration_is_pooled_and_accuracy_is_a_mean_over_scenarios():
    timid, bold = np.full(4, 0.8), np.array([0.2])  # together, 4 of 5 right at 0.8

    def score(figure, count):
        return overall(FIGURES[figure], {"a": count(timid)[None], "b": count(bold)[None]})

    assert score("calibration_error", metrics.calibration_counts) == pytest.approx(0)
    assert score("order_accuracy", metrics.accuracy_counts) == 0.5


def test_gold_order_needs_two_sequences_and_four_to_one():
    assert metrics.gold_order([("a", "b")]) == set()
    assert metrics.gold_order([("a", None, "b", "a")] * 2) == {("a", "b")}
    assert metrics.gold_order([("a", "b")] * 3 + [("b", "a")]) == set()
    assert metrics.gold_order([("a", "b")] * 4 + [("b", "a")]) == {("a", "b")}


def test_common_events_are_in_a_tenth_of_the_sequences():
    sequences = [("a", None)] * 17 + [("b",)] * 2 + [("c", "c")]
    assert metrics.common_events(sequences) == {"a", "b"}


def test_roots_and_leaves_join_start_and_end():
    ends = {("START", "a"), ("START", "c"), ("b", "END"), ("c", "END")}
    assert set(metrics.with_ends("abc", [("a", "b")])) == {("a", "b"), *ends}


def test_half_the_pairs_are_random_and_the_systems_share_the_rest():
    halves, thirds = (StepGrouping([str(step % n) for step in range(600)], []) for n in (2, 3))
    pairs = sample_pairs([halves, thirds], StepGrouping.paraphrase, np.random.default_rng(0))
    assert (pairs[:, 0] != pairs[:, 1]).all()
    # 1/2 · 1/2 at random, 1/4 its own, 1/4 · 1/2 of the other's.
    assert halves.paraphrase(pairs).mean() == pytest.approx(5 / 8, abs=0.02)


def test_scores_on_sampled_pairs():
    labels = {str(number): tuple("abcd") for number in range(200)}
    case = Case("test", labels, labels)
    (counts,) = paraphrase_counts(case, [StepGrouping(list("xxyy") * 200, [("x", "y")])], seed=0)
    score = {name: overall(FIGURES[name], {"test": rows}) for name, rows in counts.items()}
    assert score["b_cubed"] == pytest.approx(2 / 3)
    assert score["paraphrase_precision"] == pytest.approx(0.5, abs=0.03)
    assert score["paraphrase_recall"] == score["happens_before_precision"] == 1
    # Of 16 random pairs with their reverses, 12 are ordered and 8 found; of 16 of its own, all.
    assert score["happens_before_recall"] == pytest.approx(24 / 28, abs=0.02)


def tallied(shares):
    """A scenario for each row, and a sequence for each share of right answers in it."""
    return {str(n): np.column_stack([row, np.ones(len(row))]) for n, row in enumerate(shares)}


@pytest.mark.parametrize("shape", [(1, 200), (200, 1), (1, 1500)])
def test_intervals_agree_with_the_normal_approximation(shape):
    shares = np.random.default_rng(1).random(shape)
    estimate = resampled(ACCURACY, tallied(shares), seed=0).estimate()
    margin = 1.96 * stats.sem(shares, axis=None)
    assert estimate.value == pytest.approx(shares.mean(), abs=1e-4)
    assert estimate.high - estimate.value == pytest.approx(margin, rel=0.15)
    assert estimate.value - estimate.low == pytest.approx(margin, rel=0.15)


@pytest.mark.parametrize("shape", [(1, 100), (100, 1)])
@pytest.mark.parametrize("gain", [0, 0.001, 0.002, 0.01])
def test_the_paired_test_agrees_with_students(shape, gain):
    random = np.random.default_rng(2)
    first, noise = random.random(shape), random.normal(0, 0.01, shape)
    second = first + noise - noise.mean() + gain
    difference = resampled(ACCURACY, tallied(second), 0).less(
        resampled(ACCURACY, tallied(first), 0)
    )
    expected = stats.ttest_rel(second.ravel(), first.ravel()).pvalue
    assert difference.value == pytest.approx(gain)
    assert difference.p_value == pytest.approx(expected, abs=0.03)


def test_a_few_sequences_prove_nothing():
    better, worse = (resampled(ACCURACY, tallied([[share] * 3]), 0) for share in (0.9, 0.1))
    assert better.less(worse).p_value == 0.25
    alone = resampled(ACCURACY, tallied([[0.9]]), 0)
    assert alone.estimate().low is alone.less(alone).p_value is None


def test_the_seed_fixes_the_interval():
    counts = tallied(np.random.default_rng(3).random((4, 6)))
    first, again, other = (resampled(ACCURACY, counts, seed).estimate() for seed in (0, 0, 1))
    assert first == again != other
