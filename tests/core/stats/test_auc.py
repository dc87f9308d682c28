"""The AUC and its bounds, against scikit-learn, closed forms and simulation on made-up data."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.auc_coverage import compute_delong_interval, draw_sample
from pac_size.core.stats import auc
from pac_size.core.stats.gaffke import GaffkeSample


def estimate(is_positive, *scores, alpha=0.025):
    return auc.estimate_auc(
        np.array(is_positive, bool), np.array(scores, float), math.log(alpha), two_sided=True
    )


@pytest.mark.parametrize("seed", range(12))
def test_value_equals_scikit_learn_with_ties(seed):
    generator = np.random.default_rng(seed)
    is_positive = np.r_[True, False, generator.random(80) < generator.random()]
    old, new = generator.integers(-3, generator.integers(40), (2, 82)) + 2 * is_positive
    old_auc, new_auc = (roc_auc_score(is_positive, scores) for scores in (old, new))
    assert float(estimate(is_positive, new).value) == pytest.approx(new_auc, abs=1e-14)
    difference = float(estimate(is_positive, old, new).value)
    assert difference == pytest.approx(new_auc - old_auc, abs=1e-14)


@pytest.mark.parametrize(("positive_count", "negative_count"), [(1, 1), (7, 50), (300, 41)])
def test_separated_classes_give_clopper_pearson_at_a_quarter_level(positive_count, negative_count):
    is_positive = np.arange(positive_count + negative_count) < positive_count
    block_count = min(positive_count, negative_count)
    expected = (0.025 / 4) ** (1 / block_count)
    best, worst = estimate(is_positive, is_positive), estimate(is_positive, ~is_positive)
    assert (best.block_count, best.value, best.upper) == (block_count, 1, 1)
    assert (worst.value, worst.lower) == (0, 0)
    assert 0 <= expected - best.lower < 1e-7
    assert 0 <= worst.upper - (1 - expected) < 1e-7


def compute_block_aucs(positives, negatives, missing_value):
    """Return the AUC of each block, dealing one example at a time."""
    blocks = [[] for _ in range(min(len(positives), len(negatives)))]
    for index in range(max(len(positives), len(negatives))):
        x, y = positives[index % len(positives)], negatives[index % len(negatives)]
        blocks[index % len(blocks)].append((x > y) + (x == y) / 2 if x and y else missing_value)
    return np.array([sum(block) / len(block) for block in blocks])


@pytest.mark.parametrize("missing_rate", [0, 0.1])
@pytest.mark.parametrize("model_count", [1, 2])
@pytest.mark.parametrize(("sizes", "tolerance"), [((8, 45), 0), ((37, 11), 0), ((60, 200), 0.004)])
def test_bounds_are_25th_tightest_of_100(monkeypatch, sizes, tolerance, model_count, missing_rate):
    generator, shuffled_ranks = np.random.default_rng(1), []
    generate_permutations = auc._generate_permutations

    def record_permutations(ranks):
        for orders in generate_permutations(ranks):
            shuffled_ranks.append([r[:, o].tolist() for r, o in zip(ranks, orders, strict=True)])
            yield orders

    monkeypatch.setattr(auc, "_generate_permutations", record_permutations)
    is_positive = np.repeat([True, False], sizes)
    scores = (2 * generator.normal(size=(model_count, sum(sizes))) + 2 * is_positive).round()
    scores[generator.random(scores.shape) < missing_rate] = np.nan
    result = estimate(is_positive, *scores)
    assert len(shuffled_ranks) == 100
    for sign, missing_value, actual in ((-1, 0, result.lower), (1, 1, result.upper)):
        bounds = []
        for positives, negatives in shuffled_ranks:
            values = compute_block_aucs(positives[-1], negatives[-1], missing_value)
            if model_count == 2:
                values -= compute_block_aucs(positives[0], negatives[0], 1 - missing_value)
            sample = GaffkeSample((sign * values).tolist(), [1] * len(values))
            max_value = 1 if sign == 1 else model_count - 1
            bounds.append(sample.compute_upper_bound(max_value, math.log(0.025 / 4)))
        assert -1e-7 < sign * actual - sorted(bounds)[24] < tolerance + 1e-7


@pytest.mark.parametrize(("size", "expected"), [(100_000, 100), (100_001, 20)])
def test_shuffle_count_depends_on_sample_size(size, expected):
    ranks = auc._ClassRanks(np.ones((1, 1), np.int32), np.ones((1, size - 1), np.int32))
    assert sum(1 for _ in auc._generate_permutations(ranks)) == expected


def test_result_depends_only_on_ranks():
    generator = np.random.default_rng(2)
    is_positive, scores = generator.random(90) < 0.3, generator.normal(size=(2, 90)).round(1)
    order = generator.permutation(90)
    transformed = np.exp(scores[0, order]), 5 * scores[1, order] - 40
    assert estimate(is_positive[order], *transformed) == estimate(is_positive, *scores)


def test_missing_scores_lose_every_comparison_in_value():
    result = estimate([1, 1, 0, 0], [math.inf, math.nan, -math.inf, math.nan])
    assert result.value == Fraction(1, 4)
    assert estimate([1, 0] * 20, [math.nan] * 40) == (20, 0, 0, 1)


def test_one_class_gives_whole_range():
    assert estimate([1, 1], [1, 2]) == (0, None, 0, 1)
    assert estimate([0, 0], [1, 2], [2, 1]) == (0, None, -1, 1)


@pytest.mark.parametrize(("positive_count", "true_auc"), [(5, 0.9), (20, 0.99), (50, 0.995)])
def test_interval_covers_where_delong_does_not(positive_count, true_auc):
    generator, trial_count = np.random.default_rng(3), 80
    failure_counts = np.zeros(2)
    for _ in range(trial_count):
        is_positive, scores = draw_sample(generator, positive_count, 100, true_auc)
        intervals = estimate(is_positive, scores)[2:], compute_delong_interval(is_positive, scores)
        failure_counts += [not lower <= true_auc <= upper for lower, upper in intervals]
    max_failure_count = stats.binom.isf(0.01, trial_count, 0.05)
    assert failure_counts[0] <= max_failure_count < failure_counts[1]


def test_difference_covers_at_a_high_level():
    generator, failure_count = np.random.default_rng(4), 0
    is_positive = np.arange(90) < 30
    expected = stats.norm.cdf(1.5 / math.sqrt(2)) - stats.norm.cdf(0.5 / math.sqrt(2))
    for _ in range(60):
        noise = 0.8 * generator.normal(size=90) + 0.6 * generator.normal(size=(2, 90))
        result = estimate(is_positive, *(noise + np.outer([0.5, 1.5], is_positive)), alpha=0.2)
        failure_count += not result.lower <= expected <= result.upper
    assert failure_count <= 0.4 * 60
