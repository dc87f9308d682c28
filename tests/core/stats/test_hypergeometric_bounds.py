"""The fast bounds on hypergeometric tails and the searches that use them, against exact tails."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from pac_size.core.stats.hypergeometric import HypergeometricSample, iter_candidate_sizes
from pac_size.core.stats.hypergeometric_bounds import bound_log_tail, bound_log_tails


def compute_exact_log_tail(table):
    a, b, c, d = table
    count = sum(math.comb(a + c, k) * math.comb(b + d, a + b - k) for k in range(a + 1))
    return math.log(count) - math.log(math.comb(sum(table), a + b))


def compute_max_tail(population_size, sample_size, margin):
    error_counts = np.arange(math.ceil(sample_size * (1 - margin)))
    defect_counts = [
        math.floor(population_size * (Fraction(int(k), sample_size) + margin)) + 1
        for k in error_counts
    ]
    return stats.hypergeom.cdf(error_counts, population_size, defect_counts, sample_size).max()


@pytest.mark.parametrize("unsampled_scale", [3, 100, 10**12, 10**40])
def test_bounds_bracket_every_exact_tail(unsampled_scale):
    generator = random.Random(unsampled_scale)
    for _ in range(100):
        first = [generator.randint(1, limit) for limit in (40, 60, *[unsampled_scale] * 2)]
        tables = [tuple(count + generator.randint(0, 2) for count in first) for _ in range(3)]
        log_tails = list(map(compute_exact_log_tail, tables))
        assert bound_log_tails(tables, is_upper=False) <= min(log_tails)
        assert bound_log_tails(tables, is_upper=True) >= max(log_tails)
        assert bound_log_tail(tables[0])[0] >= log_tails[0]


def test_bounds_on_one_table_are_tight():
    table = 180, 220, 10**9, 10**9
    for is_upper in (False, True):
        log_bound = bound_log_tails([table], is_upper=is_upper)
        assert log_bound == pytest.approx(compute_exact_log_tail(table), abs=1e-5)


@pytest.mark.parametrize("population_size", [300, 900, 2500])
def test_margin_searches_match_enumeration(population_size):
    margin, level = Fraction(9, 100), Fraction(1, 20)
    candidates = set(iter_candidate_sizes(population_size, 50, margin, level))
    for sample_size in range(50, 110):
        sample = HypergeometricSample(population_size, sample_size)
        is_feasible = compute_max_tail(population_size, sample_size, margin) <= level
        assert (sample.find_count_exceeding_margin(margin, level) is None) == is_feasible
        assert not is_feasible or sample_size in candidates
    assert 50 not in candidates
