"""The test of random selection, against SciPy and by enumeration."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from pac_size.core.stats.selection import compute_selection_p_value


def test_p_value_matches_scipy():
    generator = np.random.default_rng(1)
    for _ in range(150):
        totals = generator.integers(1, 60, generator.integers(2, 8))
        labelled = generator.binomial(totals, generator.uniform(0.02, 0.3, len(totals)))
        below = stats.hypergeom(totals.sum(), totals.cumsum()[:-1], labelled.sum())
        counts = labelled.cumsum()[:-1]
        expected = min(1, 2 * len(counts) * min(*below.cdf(counts), *below.sf(counts - 1)))
        actual = compute_selection_p_value(labelled.tolist(), totals.tolist())
        assert actual == pytest.approx(expected, rel=1e-8)


def test_false_alarm_probability_is_at_most_the_level():
    totals, sample_size = [9, 4, 11, 6], 10
    outcomes = [
        (
            compute_selection_p_value(counts, totals),
            math.prod(map(math.comb, totals, counts, strict=True)),
        )
        for counts in itertools.product(*(range(n + 1) for n in totals))
        if sum(counts) == sample_size
    ]
    for level in (0.001, 0.01, 0.1, 0.5):
        rejected = sum(weight for p_value, weight in outcomes if p_value <= level)
        assert 0 < rejected / math.comb(sum(totals), sample_size) <= level


def test_labelling_only_middle_scores_is_detected():
    assert compute_selection_p_value([0, 50, 0], [400, 200, 400]) < 1e-9


@pytest.mark.parametrize(
    ("labelled", "totals"),
    [([], []), ([3], [9]), ([0, 3], [0, 9]), ([0, 0], [5, 9]), ([5, 9], [5, 9])],
)
def test_degenerate_selection_has_p_value_one(labelled, totals):
    assert compute_selection_p_value(labelled, totals) == 1
