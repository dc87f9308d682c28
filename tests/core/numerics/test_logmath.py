"""The numerical functions, against exact integers, SciPy and high precision."""

import math
from fractions import Fraction
from itertools import combinations

import mpmath
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from pac_size.core.numerics import logmath
from pac_size.core.numerics.arithmetic import (
    FLOAT,
    create_mpmath_arithmetic,
    evaluate_with_exact_sign,
    round_exponential,
)
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible
from pac_size.parameters import definitions

multiscale_integers = st.builds(
    lambda digits, zeros: digits * 10**zeros + 1, st.integers(1, 999), st.integers(0, 14)
)
probabilities = st.builds(
    lambda numerator, decimal_places: Fraction(numerator, 10**decimal_places),
    st.integers(1, 999),
    st.integers(3, 9),
)


def compute_exact_log(number):
    return mpmath.log(mpmath.mpf(number.numerator) / number.denominator)


@pytest.mark.parametrize(
    "arithmetic",
    [FLOAT, create_mpmath_arithmetic(140), create_mpmath_arithmetic(1400)],
    ids=lambda arithmetic: str(arithmetic.bits),
)
def test_logs_are_within_error_bound_at_all_precisions(arithmetic):
    with mpmath.workprec(3000):
        for n, k in [(1, 0), (1, 1), (9, 4), (10, 5), (63, 31), (64, 60), (300, 7), (300, 140)]:
            p = Fraction(37, 100)
            tail = sum(math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k + 1))
            for actual, exact in [
                (logmath.compute_log_factorial(arithmetic, n), math.factorial(n)),
                (logmath.compute_log_combinations(arithmetic, n, k), math.comb(n, k)),
                (
                    logmath.compute_log_subset_count(arithmetic, n, k),
                    sum(math.comb(n, i) for i in range(k + 1)),
                ),
                (logmath.compute_log_binomial_cdf(arithmetic, k, n, p), tail),
            ]:
                assert abs(
                    mpmath.mpf(actual) - compute_exact_log(exact)
                ) <= arithmetic.bound_rounding_error(abs(actual))


@given(m=multiscale_integers, p=probabilities, sigmas=st.floats(-30, 5))
def test_binomial_cdf_matches_scipy(m, p, sigmas):
    assume(m < 10**9)
    k = int(m * p + sigmas * math.sqrt(m * p * (1 - p)))
    assume(0 <= k <= m)
    expected = stats.binom.cdf(k, m, float(p))
    assume(expected > 1e-280)
    actual = logmath.compute_log_binomial_cdf(FLOAT, k, m, p)
    assert actual == pytest.approx(math.log(expected), rel=1e-7, abs=1e-7)


@given(m=multiscale_integers, p=probabilities, sigmas=st.floats(-3000, -0.5))
def test_float_logs_are_within_error_bound_at_any_scale(m, p, sigmas):
    k = max(0, int(m * p + sigmas * math.sqrt(m * p * (1 - p))))
    for function, arguments in [
        (logmath.compute_log_binomial_cdf, (k, m, p)),
        (logmath.compute_log_combinations, (m, k)),
        (logmath.compute_log_subset_count, (m, k // 3)),
    ]:
        actual = function(FLOAT, *arguments)
        assert (
            abs(actual - function(create_mpmath_arithmetic(140), *arguments))
            <= FLOAT.bound_rounding_error(abs(actual)) / 2
        )


def test_binomial_cdf_is_accurate_below_float_range():
    tail = Fraction(sum(math.comb(20_000, i) * 9 ** (20_000 - i) for i in range(51)), 10**20_000)
    actual = logmath.compute_log_binomial_cdf(FLOAT, 50, 20_000, Fraction(1, 10))
    assert actual == pytest.approx(float(compute_exact_log(tail)), rel=1e-13)
    assert actual < -1800


@pytest.mark.parametrize("k", [480, 520])
def test_binomial_cdf_is_overestimated_when_truncated(k):
    converged = logmath.compute_log_binomial_cdf(FLOAT, k, 1000, Fraction(1, 2))
    assert (
        logmath.compute_log_binomial_cdf(FLOAT, k, 1000, Fraction(1, 2), max_convergents=2)
        > converged + 1e-6
    )


def test_sign_is_exact_for_small_differences_and_ties():
    large_integer = 10**200
    assert (
        evaluate_with_exact_sign(
            lambda arithmetic: (arithmetic.ln(large_integer + 1), -arithmetic.ln(large_integer))
        )
        > 0
    )
    assert (
        evaluate_with_exact_sign(
            lambda arithmetic: (arithmetic.ln(large_integer - 1), -arithmetic.ln(large_integer))
        )
        < 0
    )
    assert (
        evaluate_with_exact_sign(
            lambda arithmetic: (2 * arithmetic.ln(9, 10), -arithmetic.ln(81, 100))
        )
        == 0
    )


def test_sign_is_positive_when_precision_is_insufficient():
    assert (
        evaluate_with_exact_sign(
            lambda arithmetic: (
                arithmetic.convert_integer(10**2000),
                -arithmetic.convert_integer(10**2000),
                1e-6,
            )
        )
        > 0
    )


@pytest.mark.parametrize(
    ("number", "rounded_down", "rounded_up"),
    [
        (10**45, (1000000, 39), (1000000, 39)),
        (10**45 + 1, (1000000, 39), (1000001, 39)),
        (10**45 - 1, (9999999, 38), (1000000, 39)),
        (3**100, (5153775, 41), (5153776, 41)),
    ],
)
def test_round_exponential_rounds_in_requested_direction(number, rounded_down, rounded_up):
    assert (
        round_exponential(lambda arithmetic: (arithmetic.ln(number),), 7, round_up=False)
        == rounded_down
    )
    assert (
        round_exponential(lambda arithmetic: (arithmetic.ln(number),), 7, round_up=True)
        == rounded_up
    )


@given(
    targets=st.lists(st.integers(1, 10**30), min_size=1, max_size=3), start=st.integers(1, 10**40)
)
def test_search_is_exact_when_residuals_are_step_functions(targets, start):
    residuals = [lambda n, target=target: -1.0 if n >= target else 1.0 for target in targets]
    rounded = [SIZE_GRID.round_up(target) for target in targets]
    assert find_min_feasible(residuals, SIZE_GRID, start) == (
        min(rounded),
        rounded.index(min(rounded)),
    )


@given(cardinalities=st.lists(st.integers(2, 7), min_size=1, max_size=8), k=st.integers(1, 8))
def test_term_counts_match_enumeration(cardinalities, k):
    features, k = definitions.parse_features(cardinalities), min(k, len(cardinalities))
    reduced = [c - 1 for c in cardinalities]
    assert features.count_terms(k) == sum(map(math.prod, combinations(cardinalities, k)))
    assert features.compute_term_span(k) == sum(
        math.prod(subset) for size in range(k + 1) for subset in combinations(reduced, size)
    )
