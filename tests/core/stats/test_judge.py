"""The bound from a judge and a few labels, against its definition and by enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from pac_size.core.numerics.gamma_sums import compute_log_probability_above_zero
from pac_size.core.stats.gaffke import GaffkeSample
from pac_size.core.stats.judge import JudgedSample, _bound_slope, compute_judged_bounds

LOG_ALPHA = math.log(0.025)
MANY_INTERVALS = 10**6
BINARY_SAMPLE = JudgedSample(
    {(1.0, 100): 128, (0.0, 0): 56, (0.0, 100): 10, (1.0, 0): 6}, {100: 1295, 0: 505}
)


def draw_continuous_sample(generator, labelled_count, total_count):
    scores = generator.beta(4, 2, total_count)
    noisy_scores = np.clip(scores + generator.normal(0.1, 0.1, total_count), 0, 1)
    levels = np.round(100 * noisy_scores).astype(int).tolist()
    labelled = zip(scores[:labelled_count].tolist(), levels[:labelled_count], strict=True)
    return JudgedSample(Counter(labelled), Counter(levels[labelled_count:]))


def list_defining_terms(sample, mean, judge_mean):
    n, total = sum(sample.labelled_counts.values()), sample.count_levels().total()
    k = 2 / 3 * (1 / n - 1 / total)
    return [
        (max((1 - mean) / n + k * judge_mean, 2 / 3 * (1 - judge_mean) / total), 1),
        *(((y - mean) / n - k * (f / 100 - judge_mean), c) for (y, f), c in sample[0].items()),
        *((2 / 3 * (f / 100 - judge_mean) / total, c) for f, c in sample[1].items()),
    ]


def compute_max_p_value(sample, mean):
    levels = sample.count_levels()
    scores = GaffkeSample([level / 100 for level in levels], list(levels.values()))
    log_level = LOG_ALPHA - math.log(100)
    low = -scores.negate_scores().compute_upper_bound(0, log_level)
    return max(
        math.exp(compute_log_probability_above_zero(list_defining_terms(sample, mean, x)))
        for x in np.linspace(low, scores.compute_upper_bound(1, log_level), 9).tolist()
    )


def test_binary_sample_matches_independent_implementation():
    lower, upper = compute_judged_bounds(BINARY_SAMPLE, LOG_ALPHA)
    assert BINARY_SAMPLE.estimate_mean() == pytest.approx(0.6876667)
    assert 0.6380 <= lower <= 0.63908
    assert 0.73338 <= upper <= 0.7345


@pytest.mark.parametrize(("interval_count", "min_p_value"), [(1, 0.021), (MANY_INTERVALS, 1e-4)])
@pytest.mark.parametrize("sizes", [(8, 30), (40, 41), (60, 900), (1200, 3000)])
def test_bounds_are_rejected_at_every_judge_mean(sizes, interval_count, min_p_value):
    sample = draw_continuous_sample(np.random.default_rng(2), *sizes)
    lower, upper = compute_judged_bounds(sample, LOG_ALPHA, interval_count=interval_count)
    for side, bound in ((sample, upper), (sample.reflect_scores(), 1 - lower)):
        assert bound == 1 or 0.75 * min_p_value < compute_max_p_value(side, bound) <= 0.0245


def test_p_value_at_bound_matches_monte_carlo():
    _, upper = compute_judged_bounds(BINARY_SAMPLE, LOG_ALPHA)
    judge_mean = stats.beta.isf(0.00025, 1434, 567)
    weights, shapes = zip(*list_defining_terms(BINARY_SAMPLE, upper, judge_mean), strict=True)
    sums = np.random.default_rng(3).gamma(shapes, size=(200_000, len(shapes))) @ weights
    assert 0.021 < np.mean(sums > 0) < 0.0255


@pytest.mark.parametrize("counts", [(3, 5), (30, 1), (30, 3000), (500, 400), (10**4, 10**6)])
def test_slope_bound_fails_with_at_most_its_risk(counts):
    position, slope = _bound_slope(*counts, math.log(1e-4))
    ratio = stats.f(2 * counts[1], 2 * counts[0])
    risk = ratio.cdf(1 - slope / (1 - position))
    assert risk + (ratio.sf(1 + slope / position) if position else 0) <= 1e-4


@pytest.mark.parametrize("interval_count", [1, MANY_INTERVALS])
def test_exact_coverage_of_small_binary_samples(interval_count):
    outcomes, n, unlabelled_count = [(0.0, 0), (0.0, 100), (1.0, 0), (1.0, 100)], 5, 4
    rows = []
    for labelled in itertools.combinations_with_replacement(outcomes, n):
        for k in range(unlabelled_count + 1):
            sample = JudgedSample(Counter(labelled), Counter([100] * k + [0] * (4 - k)))
            bounds = compute_judged_bounds(sample, math.log(0.2), interval_count=interval_count)
            rows.append((*map(labelled.count, outcomes), k, *bounds))
    table = np.array(rows)
    failure_rates = []
    for p in np.random.default_rng(4).dirichlet([0.5] * 4, 300):
        weights = stats.multinomial.pmf(table[:, :4], n, p)
        weights *= stats.binom.pmf(table[:, 4], unlabelled_count, p[1] + p[3])
        mean = p[2] + p[3]
        failure_rates += [weights @ (table[:, 5] > mean), weights @ (table[:, 6] < mean)]
    assert 0 < max(failure_rates) <= 0.2


@pytest.mark.parametrize("accuracies", [(0.99, 0.6), (0.7, 0.3), (1, 1)], ids=str)
def test_coverage_with_biased_useless_and_perfect_judges(accuracies):
    generator, (sensitivity, specificity) = np.random.default_rng(5), accuracies
    failure_count = judge_failure_count = 0
    for _ in range(100):
        y = generator.random(1000) < 0.7
        f = generator.random(1000) < np.where(y, sensitivity, 1 - specificity)
        levels = (100 * f).tolist()
        labelled = Counter(zip((1.0 * y[:150]).tolist(), levels[:150], strict=True))
        lower, upper = compute_judged_bounds(
            JudgedSample(labelled, Counter(levels[150:])), LOG_ALPHA, interval_count=20
        )
        failure_count += not lower <= 0.7 <= upper
        judge_interval = stats.beta.ppf([0.025, 0.975], f.sum() + np.arange(2), 1001 - f.sum())
        judge_failure_count += not judge_interval[0] <= 0.7 <= judge_interval[1]
    assert failure_count <= 8
    assert (judge_failure_count > 90) == (accuracies == (0.99, 0.6))


@pytest.mark.parametrize("interval_count", [1, MANY_INTERVALS])
@pytest.mark.parametrize("log_alpha", [-0.7, -2400.0])
@pytest.mark.parametrize("count", [1, 40, 10**4])
def test_constant_scores_give_ordered_bounds(count, log_alpha, interval_count):
    for score, level, other_level in itertools.product((0.0, 1.0), (0, 100), (100,)):
        sample = JudgedSample({(score, level): count}, {other_level: 3 * count})
        lower, upper = compute_judged_bounds(sample, log_alpha, interval_count=interval_count)
        assert 0 <= lower <= upper <= 1


def test_one_sided_bound_equals_two_sided_lower_bound():
    lower, _ = compute_judged_bounds(BINARY_SAMPLE, LOG_ALPHA)
    assert compute_judged_bounds(BINARY_SAMPLE, LOG_ALPHA, is_two_sided=False) == (lower, 1)
