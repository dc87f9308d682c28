"""The bounds for a macro mean, against enumeration and SciPy."""

import math
import random
from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats

from pac_size.core.stats.stratified import StratifiedSample, compute_proportion_upper_bound


def minimize_formula(sizes, mean, log_alpha):
    """Return the formula of docs/bounds.md, minimized by Nelder-Mead."""
    sizes, count = np.array(sizes), len(sizes)

    def compute_bound(log_parameters):
        s, eta = np.exp(log_parameters)
        a = -np.expm1(-s / (count * sizes))
        mu = np.clip(1 / a - count * sizes / eta, 0, 1)
        return (s * mean + np.sum(sizes * np.log1p(-mu * a) + eta * mu / count) - log_alpha) / eta

    options = {"xatol": 1e-7, "fatol": 1e-13}
    return optimize.minimize(compute_bound, [3, 3], method="Nelder-Mead", options=options).fun


@pytest.mark.parametrize("seed", range(20))
def test_upper_bound_matches_numerical_minimum(seed):
    generator = random.Random(seed)
    sizes = [round(10 ** generator.uniform(1, 3)) for _ in range(generator.randint(2, 30))]
    mean, log_alpha = generator.uniform(0.05, 0.8), -generator.uniform(1, 8)
    actual = StratifiedSample(sizes).compute_upper_bound(mean, log_alpha)
    assert -1e-11 < actual - minimize_formula(sizes, mean, log_alpha) < 1e-7


@pytest.mark.parametrize("size", [1000, 10**6, 10**9])
@pytest.mark.parametrize("log_alpha", [-0.01, -3, -1000 * math.log(10)])
@pytest.mark.parametrize("mean", [0, 0.001, 0.5])
def test_equal_sizes_give_the_relative_entropy_bound(size, log_alpha, mean):
    def compute_residual(p):
        entropy = mean * math.log(mean / p or 1) + (1 - mean) * math.log1p((p - mean) / (1 - p))
        return 4 * size * entropy + log_alpha

    expected = optimize.brentq(compute_residual, mean + 1e-30, 1 - 1e-15, xtol=1e-25, maxiter=500)
    actual = StratifiedSample([size] * 4).compute_upper_bound(mean, log_alpha)
    assert -1e-13 * mean <= actual - expected < 1e-5 * (expected - mean) + 1e-11


@pytest.mark.parametrize("sizes", [(1, 1), (1, 40), (3, 12), (2, 5, 20)])
@pytest.mark.parametrize("alpha", [0.025, 0.4])
def test_coverage_by_enumeration(sizes, alpha):
    counts, strata = np.array([*product(*(range(n + 1) for n in sizes))]), StratifiedSample(sizes)
    means = (counts / sizes).mean(axis=1).tolist()
    lower = np.array([strata.compute_lower_bound(mean, math.log(alpha)) for mean in means])
    upper = np.array([strata.compute_upper_bound(mean, math.log(alpha)) for mean in means])
    for true_means in product([0, 0.03, 0.2, 0.5, 0.7, 0.9, 0.99, 1], repeat=len(sizes)):
        masses = stats.binom.pmf(counts, sizes, true_means).prod(axis=1)
        assert masses[lower > np.mean(true_means)].sum() <= alpha
        assert masses[upper < np.mean(true_means)].sum() <= alpha


def test_extreme_inputs_give_ordered_bounds():
    for sizes, mean, log_alpha in product(
        [(1, 1), (1, 10**9), (1,) * 1000], [0, 1e-12, 0.5, 1 - 1e-12, 1], [-1e-12, -3, -2400]
    ):
        strata = StratifiedSample(sizes)
        lower = strata.compute_lower_bound(mean, log_alpha)
        assert 0 <= lower <= mean <= strata.compute_upper_bound(mean, log_alpha) <= 1


@pytest.mark.parametrize("trial_count", [1, 2, 30, 1000, 10**6])
@pytest.mark.parametrize("alpha", [1e-4, 1e-40])
def test_proportion_bound_is_just_outside_clopper_pearson(trial_count, alpha):
    assert compute_proportion_upper_bound(trial_count, trial_count, math.log(alpha)) == 1
    for count in {0, trial_count // 10, trial_count // 2, trial_count - 1}:
        exact = stats.beta.isf(alpha, count + 1, trial_count - count)
        actual = compute_proportion_upper_bound(count, trial_count, math.log(alpha))
        assert 0 <= actual - exact <= 0.01 * (exact - count / trial_count) + 1e-6
