"""Gaffke's confidence bounds, against the exact recursion in fractions and against SciPy."""

import math
import random
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pac_size.core.numerics import gamma_sums
from pac_size.core.stats import gaffke


def compute_exact_tail(values, t, number_type=Fraction):
    """Return the probability that the flat Dirichlet mean of `values` and 1 exceeds `t`."""
    weights = [number_type(x) - number_type(t) for x in [*values, 1]]
    positive_weights, negative_weights = (
        [c for c in weights if c > 0],
        [-c for c in weights if c < 0],
    )
    row = [1] + [0] * len(negative_weights) if positive_weights else [0]
    for u in positive_weights:
        for j, d in enumerate(negative_weights, start=1):
            row[j] = (u * row[j - 1] + d * row[j]) / (u + d)
    return row[-1]


def compute_upper_bound(values, delta):
    counts = Counter(values)
    return gaffke.GaffkeSample(list(counts), list(counts.values())).compute_upper_bound(
        1, math.log(delta)
    )


SCORE = st.integers(0, 64).map(lambda k: k / 64) | st.sampled_from([0.0, 1.0, 1 - 2**-20])
SAMPLES = st.lists(st.tuples(SCORE, st.integers(1, 25)), min_size=1, max_size=6).map(
    lambda pairs: [x for x, n in pairs for _ in range(n)]
)


@given(
    SAMPLES | st.lists(SCORE, min_size=1, max_size=9), st.sampled_from([0.3, 0.025, 1e-5, 1e-12])
)
def test_upper_bound_is_conservative_and_tight(values, delta):
    upper_bound, mean = compute_upper_bound(values, delta), sum(values) / len(values)
    with mpmath.workdps(60):
        assert compute_exact_tail(values, upper_bound, mpmath.mpf) <= delta
        smaller_bound = upper_bound - 1e-6 * (upper_bound - mean) - 1e-14
        assert smaller_bound < mean or compute_exact_tail(values, smaller_bound, mpmath.mpf) > delta


@settings(max_examples=60)
@given(st.lists(SCORE, min_size=1, max_size=14), st.integers(1, 127))
def test_tail_algorithms_match_exact_fractions(values, t):
    exact = compute_exact_tail(values, t / 128)
    terms = [(x - t / 128, n) for x, n in Counter([*values, 1]).items() if x != t / 128]
    assert (
        0 <= gamma_sums.compute_log_probability_above_zero(terms) - math.log(exact) + 1e-15 < 1e-9
    )
    if exact < 1:  # With few terms the integral converges slowly, and its error is positive.
        assert 0 <= gamma_sums._integrate_contour(terms, 1e-10) - math.log(exact) < 3e-3


@pytest.mark.parametrize("delta", [0.025, 1e-12, 1e-300])
@pytest.mark.parametrize(
    ("success_count", "sample_size"), [(0, 50), (12, 1000), (40, 10**6), (6 * 10**6, 10**7)]
)
def test_upper_bound_equals_clopper_pearson_for_binary_scores(success_count, sample_size, delta):
    upper_bound = gaffke.GaffkeSample(
        [0, 1], [sample_size - success_count, success_count]
    ).compute_upper_bound(1, math.log(delta))
    counts = np.arange(max(0, success_count - 10**5), success_count + 1)
    log_tail, smaller_log_tail = (
        np.logaddexp.reduce(stats.binom.logpmf(counts, sample_size, p))
        for p in (upper_bound, upper_bound * (1 - 1e-6))
    )
    assert log_tail - 1e-7 <= math.log(delta) < smaller_log_tail


@pytest.mark.parametrize("delta", [0.05, 1e-12])
@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.random(),
        lambda r: r.random() ** 30,
        lambda r: 1 - r.random() ** 30,
        lambda r: r.gauss(0.5, 1e-4),
        lambda r: 0 if r.random() < 1e-3 else 1 - r.random() / 1e4,
    ],
)
def test_binning_widens_bound_by_under_one_percent(monkeypatch, draw, delta):
    generator = random.Random(1)
    values = [draw(generator) for _ in range(3000)]
    mean, binned_bound = sum(values) / len(values), compute_upper_bound(values, delta)
    log_p_value = gaffke.GaffkeSample(values, [1] * 3000).compute_log_p_value(1, binned_bound)
    monkeypatch.setattr(gaffke, "_MAX_UNBINNED_VALUES", 10**6)
    exact = compute_upper_bound(values, delta)
    assert 0 <= binned_bound - exact < (exact - mean) / 100
    assert (
        gaffke.GaffkeSample(values, [1] * 3000).compute_log_p_value(1, binned_bound)
        <= log_p_value
        < math.log(0.051)
    )


def test_upper_bound_matches_simulation_for_large_sample():
    generator = np.random.default_rng(0)
    values, counts = [0, 0.3, 0.9, 1], np.array([700, 90, 5000, 20])
    means = generator.dirichlet(counts + np.array([0, 0, 0, 1]), 400_000) @ values
    upper_bound = gaffke.GaffkeSample(values, counts.tolist()).compute_upper_bound(
        1, math.log(0.05)
    )
    assert np.mean(means > upper_bound) == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize("counts", [(20, 300, 15), (399, 900, 500), (399, 10**6, 10**4)])
def test_two_term_series_matches_negative_binomial_convolution(counts):
    wins, ties, losses = counts
    tie_weight = 1.3 * wins / ties
    terms = [(1.0, wins), (-tie_weight, ties), (-0.01, losses)]
    failures = np.arange(wins)
    expected = math.log(
        stats.nbinom.pmf(failures, ties, 1 / (1 + tie_weight))
        @ stats.nbinom.cdf(wins - 1 - failures, losses, 1 / 1.01)
    )
    assert -1e-10 <= gamma_sums.compute_log_probability_above_zero(terms) - expected < 1e-8


def test_overflowing_series_falls_back_to_the_integral():
    with mpmath.workdps(30):
        expected = mpmath.log(sum(mpmath.binomial(5399, k) for k in range(400)) / 2**5399)
    log_tail = gamma_sums.compute_log_probability_above_zero([(1.0, 400), (-1.0, 5000)])
    assert 0 <= log_tail - expected < 1e-8


@pytest.mark.parametrize("z", [0.0, 0.01, 0.3 + 0.6j, 0.2 + 9j])
def test_power_series_matches_sum_of_logarithms(z):
    weights, shapes = np.linspace(-1, 0.9, 200), np.arange(1, 201)
    log_mgf = gamma_sums._create_log_mgf(list(zip(weights.tolist(), shapes.tolist(), strict=True)))
    assert abs(log_mgf(z) + shapes @ np.log(1 - weights * z)) < 1e-15 * shapes.sum()


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("bin_width", [0.5, 2**-30])
def test_bins_keep_negative_and_positive_scores_apart(bin_width, count):
    values = [-1.0, -0.5, 0.0, 0.5, 1.0]
    bins = gaffke.bin_scores(values * 2, [count] * 10, bin_width)
    assert sorted(bins) == [(value, 2 * count) for value in values]
