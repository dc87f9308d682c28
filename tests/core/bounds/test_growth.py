"""The moment bound against true failure probabilities.

The guarantee must hold at the computed sample size and fail at a fraction of it, which shows that
the test detects an invalid bound.
"""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from pac_size import solve, space

EPSILON = DELTA = Fraction(1, 20)
TRIAL_COUNT = 2000


def compute_threshold_failure(m):
    """Return the probability that an epsilon-interval beside the target contains no example."""
    return 2 * (1 - EPSILON) ** m - (1 - 2 * EPSILON) ** m


def compute_threshold_failure_with_three_errors(m):
    one_side_probability = stats.binom.cdf(3, m, float(EPSILON))
    joint_probability = sum(
        stats.multinomial.pmf([a, b, m - a - b], m, [0.05, 0.05, 0.9])
        for a in range(4)
        for b in range(4)
    )
    return 2 * one_side_probability - joint_probability


def compute_threshold_gap_failure(m):
    """Return the one-sided Kolmogorov-Smirnov tail, which is the gap tail for constant labels."""
    return stats.ksone.sf(float(EPSILON), m)


def compute_interval_failure(m):
    """Return the probability that `m` uniform points have a spacing above epsilon (Whitworth)."""
    return sum((-1) ** (j + 1) * math.comb(m + 1, j) * (1 - j * EPSILON) ** m for j in range(1, 20))


def compute_subset_failure(m):
    """Return the probability that at least 10 of 199 equiprobable points are unobserved."""
    distinct_count_pmf = np.zeros(200)
    distinct_count_pmf[0], counts = 1, np.arange(200)
    for _ in range(m):
        distinct_count_pmf = distinct_count_pmf * counts / 199 + np.roll(
            distinct_count_pmf * (199 - counts) / 199, 1
        )
    return distinct_count_pmf[:190].sum()


def compute_lookup_table_failure(m):
    """Return the failure probability on six points, by inclusion-exclusion over observed sets."""
    masses = [Fraction(n, 1000) for n in (26, 26, 26, 26, 26, 870)]
    points = range(len(masses))

    def iter_subsets(elements):
        return (
            subset for size in range(len(elements) + 1) for subset in combinations(elements, size)
        )

    def compute_support_probability(support):
        return sum(
            (-1) ** (len(support) - len(subset)) * sum(masses[i] for i in subset) ** m
            for subset in iter_subsets(support)
        )

    return sum(
        compute_support_probability(s)
        for s in iter_subsets(points)
        if 1 - sum(masses[i] for i in s) > EPSILON
    )


def simulate_bounding_box_failure(m):
    """Simulate the bounding box of the positives, for a target that covers 81% of a square."""
    points = np.random.default_rng(1).random((TRIAL_COUNT, m, 2))
    positive = (points < 0.9).all(axis=2, keepdims=True)
    sides = np.where(positive, points, 0).max(axis=1) - np.where(positive, points, 1).min(axis=1)
    return np.mean(0.81 - sides.clip(0).prod(axis=1) > 0.05)


def simulate_elimination_failure(m):
    """Simulate the elimination algorithm for conjunctions, with only positive examples."""
    violation_probability = 0.026
    retained_literal_count = (
        np.random.default_rng(2).binomial(m, violation_probability, (TRIAL_COUNT, 10)) == 0
    ).sum(axis=1)
    return np.mean(1 - (1 - violation_probability) ** retained_literal_count > 0.05)


@pytest.mark.parametrize(
    ("compute_failure", "hypothesis_space", "parameters", "size_divisor"),
    [
        (compute_threshold_failure, space("vc", vc=1), {}, 3),
        (compute_threshold_failure_with_three_errors, space("vc", vc=1), {"errors": 3}, 3),
        (compute_threshold_gap_failure, space("vc", vc=1), {"guarantee": "gap"}, 5),
        (compute_interval_failure, space("intervals", real=1, k=1), {}, 3),
        (compute_subset_failure, space("vc", vc=10), {}, 2),
        (compute_lookup_table_failure, space("table", card=[6]), {}, 3),
        (simulate_bounding_box_failure, space("box", real=2), {}, 4),
        (simulate_elimination_failure, space("conjunction", card="2x10"), {}, 3),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_true_failure_probability_is_at_most_delta_at_moment_size(
    compute_failure, hypothesis_space, parameters, size_divisor
):
    m = solve(hypothesis_space, epsilon=0.05, delta=0.05, bound="moment", **parameters).samples
    assert compute_failure(m) <= DELTA
    assert compute_failure(m // size_divisor) > DELTA
