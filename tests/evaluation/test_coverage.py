"""Confidence intervals have their nominal coverage, by enumeration of every sample."""

import math
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy import stats

from pac_size import compare, score

DELTA = 0.1
GRID = [0.01, 0.05, 0.2, 0.5, 1]


def compute_max_noncoverage(outcomes, size, compute_interval, compute_true_value):
    """Return the maximum one-sided noncoverage over a grid of distributions on `outcomes`."""
    samples = list(combinations_with_replacement(range(len(outcomes)), size))
    counts = np.array([np.bincount(sample, minlength=len(outcomes)) for sample in samples])
    lower, upper = np.array(
        [compute_interval([outcomes[k] for k in sample]) for sample in samples]
    ).T
    max_noncoverage = 0
    for weights in product(GRID, repeat=len(outcomes)):
        p = np.array(weights) / sum(weights)
        mass = stats.multinomial.pmf(counts, size, p)
        max_noncoverage = max(
            max_noncoverage,
            mass @ (lower > compute_true_value(p)),
            mass @ (upper < compute_true_value(p)),
        )
    return max_noncoverage


def get_interval(rows):
    return rows[0]["lower"], rows[0]["upper"]


def compute_normal_interval(scores):
    half_width = stats.norm.isf(DELTA / 2) * np.std(scores, ddof=1) / math.sqrt(len(scores))
    return np.mean(scores) - half_width, np.mean(scores) + half_width


@pytest.mark.parametrize("size", [2, 5, 11])
@pytest.mark.parametrize(
    "values", [(0, 0.5, 1), (0, 0.95, 1), (0, 0.02, 0.1, 1), (0.1, 0.4, 0.6, 0.9)]
)
def test_mean_interval_has_nominal_coverage_with_continuous_scores(values, size):
    def compute_actual_interval(scores):
        return get_interval(score(correct=scores, metric="score", delta=DELTA))

    def compute_true_mean(p):
        return p @ values

    assert (
        compute_max_noncoverage(values, size, compute_actual_interval, compute_true_mean)
        <= DELTA / 2
        < compute_max_noncoverage(values, size, compute_normal_interval, compute_true_mean)
    )


def test_interval_has_nominal_coverage_with_clusters():
    clusters = [(0, 0, 0), (0, 0, 1), (1, 1, 0), (1, 1, 1)]

    def compute_interval(sample, *, with_ids):
        ids = np.repeat(range(len(sample)), 3) if with_ids else None
        return get_interval(score(correct=np.ravel(sample), id=ids, metric="score", delta=DELTA))

    clustered, unclustered = (
        compute_max_noncoverage(
            clusters,
            9,
            lambda s, x=x: compute_interval(s, with_ids=x),
            lambda p: p @ [0, 1, 2, 3] / 3,
        )
        for x in (True, False)
    )
    assert clustered <= DELTA / 2 < unclustered


@pytest.mark.parametrize(
    "outcomes", [[(0, 1), (1, 1), (1, 0)], [(0.2, 0.3), (0.5, 0.4), (1, 0), (0, 0.9)]]
)
def test_difference_interval_has_nominal_coverage(outcomes):
    def compute_actual_interval(sample):
        old, new = zip(*sample, strict=True)
        return get_interval(compare(correct={"old": old, "new": new}, delta=DELTA))

    def compute_reference_interval(sample):
        return compute_normal_interval([new - old for old, new in sample])

    def compute_true_mean(p):
        return p @ [new - old for old, new in outcomes]

    assert (
        compute_max_noncoverage(outcomes, 10, compute_actual_interval, compute_true_mean)
        <= DELTA / 2
        < compute_max_noncoverage(outcomes, 10, compute_reference_interval, compute_true_mean)
    )


def test_f1_interval_has_nominal_coverage():
    outcomes = [("a", "a"), ("b", "a"), ("a", "b"), ("b", "b")]

    @cache
    def compute_actual_interval(sample):
        # These rows of another group make both classes known, and halve delta.
        labels, predictions = zip(*sample, ("a", "a"), ("b", "b"), strict=True)
        by = ["drawn"] * len(sample) + ["known"] * 2
        return get_interval(
            score(labels, predictions, by=by, metric="f1", positive="a", delta=2 * DELTA)
        )

    def compute_reference_interval(sample):
        true_positives = [outcome == ("a", "a") for outcome in sample if "a" in outcome]
        return (
            [2 * j / (1 + j) for j in np.clip(compute_normal_interval(true_positives), 0, 1)]
            if true_positives[1:]
            else (0, 1)
        )

    def compute_true_f1(p):
        return 2 * p[0] / (2 * p[0] + p[1] + p[2])

    assert (
        compute_max_noncoverage(
            outcomes, 12, lambda s: compute_actual_interval(tuple(s)), compute_true_f1
        )
        <= DELTA / 2
        < compute_max_noncoverage(outcomes, 12, compute_reference_interval, compute_true_f1)
    )
