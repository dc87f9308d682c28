"""Logarithms of binomial coefficients, sums and tails, accurate for arguments of any size.

Differences of lgamma lose enough precision at large m to change a sample size. Here the dominant
terms of Stirling's formula are cancelled analytically, and only the remainder is computed.
"""

import math
from fractions import Fraction
from functools import partial

from pac_size.core.numerics.arithmetic import Arithmetic, Real

_HALF = Fraction(1, 2)
# Even, so that a continued fraction truncated here overestimates the tail probability.
MAX_CONVERGENTS = 20_000
# Only sums over about half of all subsets need more, and those are too large to prove anything.
_MAX_SUBSET_CONVERGENTS = 200


def add_logs(arithmetic: Arithmetic, first: Real, second: Real) -> Real:
    """Return ln(e^`first` + e^`second`)."""
    larger, smaller = (first, second) if first > second else (second, first)
    if larger - smaller > 2 * arithmetic.bits:
        return larger
    return larger + arithmetic.log1p(arithmetic.exp(smaller - larger))


def compute_log_factorial(arithmetic: Arithmetic, n: int) -> Real:
    """Return ln(`n`!) for `n` >= 1, by Stirling's formula and its error term."""
    ln_n = arithmetic.ln(n)
    return (
        arithmetic.convert_integer(n) * (ln_n - 1)
        + (arithmetic.ln_2pi + ln_n) / 2
        + _compute_stirling_error(arithmetic, n)
    )


def compute_log_combinations(arithmetic: Arithmetic, n: int, k: int) -> Real:
    """Return ln binom(`n`, `k`) for 0 <= `k` <= `n`."""
    k = min(k, n - k)
    if k == 0:
        return 0.0
    odds = arithmetic.divide_integers(k, n - k)
    # (n-k) ln(n/(n-k)) divided by k, which stays in range when n does not.
    complement_term = arithmetic.log1p(odds) / odds if odds > arithmetic.negligible else 1
    return arithmetic.convert_integer(k) * (
        arithmetic.ln(n, k) + complement_term
    ) + _compute_log_combinations_remainder(arithmetic, n, k)


def compute_log_catalan(arithmetic: Arithmetic, n: int) -> Real:
    """Return the log of the Catalan number: the number of binary trees with `n` internal nodes."""
    return compute_log_combinations(arithmetic, 2 * n, n) - arithmetic.ln(n + 1)


def compute_log_subset_count(arithmetic: Arithmetic, n: int, k: int) -> Real:
    """Return ln Phi(`n`, `k`), where Phi counts the subsets with at most `k` of `n` elements."""
    if k == 0:
        return 0.0
    max_convergents = _MAX_SUBSET_CONVERGENTS
    if 2 * k < n:
        return compute_log_combinations(arithmetic, n, k) + _compute_log_cdf_pmf_ratio(
            arithmetic, k, n, 1, 2, max_convergents
        )
    return arithmetic.convert_integer(n) * arithmetic.ln2 + compute_log_binomial_cdf(
        arithmetic, k, n, _HALF, max_convergents
    )


def compute_log_dichotomy_count(arithmetic: Arithmetic, point_count: int, dimension: int) -> Real:
    """Return ln Cov(`point_count`, `dimension`), by Cover's function counting theorem (1965).

    Cov counts the dichotomies of points in general position by hyperplanes through the origin.
    """
    return arithmetic.ln2 + compute_log_subset_count(arithmetic, point_count - 1, dimension - 1)


def compute_log_binomial_cdf(
    arithmetic: Arithmetic, k: int, m: int, p: Fraction, max_convergents: int = MAX_CONVERGENTS
) -> Real:
    """Return ln P(Binomial(`m`, `p`) <= `k`), without underflow.

    If the continued fraction is truncated at an even `max_convergents`, the result is an upper
    bound.
    """
    numerator, denominator = p.as_integer_ratio()
    if k >= m or numerator == 0:
        return 0.0
    if numerator == denominator:
        return -math.inf
    if k * denominator < m * numerator:
        return _compute_log_lower_tail(arithmetic, k, m, numerator, denominator, max_convergents)
    log_upper_tail = _compute_log_lower_tail(
        arithmetic, m - k - 1, m, denominator - numerator, denominator, max_convergents + 1
    )
    # k is at least the median, so the upper tail is at most 1/2.
    return arithmetic.log1p(-arithmetic.exp(min(max(log_upper_tail, -(10**6)), -arithmetic.ln2)))


def compute_log_binomial_pmf(arithmetic: Arithmetic, k: int, m: int, p: Fraction) -> Real:
    """Return ln P(Binomial(`m`, `p`) = `k`) for 0 < `p` < 1."""
    return _compute_log_pmf(arithmetic, k, m, *p.as_integer_ratio())


def _compute_log_pmf(
    arithmetic: Arithmetic, k: int, m: int, numerator: int, denominator: int
) -> Real:
    if k in (0, m):
        return arithmetic.convert_integer(m) * arithmetic.ln(
            numerator if k else denominator - numerator, denominator
        )
    return (
        _compute_log_combinations_remainder(arithmetic, m, k)
        - _compute_deviance(arithmetic, k * denominator, m * numerator, denominator)
        - _compute_deviance(
            arithmetic, (m - k) * denominator, m * (denominator - numerator), denominator
        )
    )


def _compute_log_lower_tail(
    arithmetic: Arithmetic, k: int, m: int, numerator: int, denominator: int, max_convergents: int
) -> Real:
    log_pmf = _compute_log_pmf(arithmetic, k, m, numerator, denominator)
    return (
        log_pmf
        + _compute_log_cdf_pmf_ratio(arithmetic, k, m, numerator, denominator, max_convergents)
        if k
        else log_pmf
    )


def _compute_log_cdf_pmf_ratio(
    arithmetic: Arithmetic, k: int, m: int, numerator: int, denominator: int, max_convergents: int
) -> Real:
    """Return ln(P(X <= `k`) / P(X = `k`)) for X ~ Binomial(`m`, `numerator` / `denominator`).

    This is the continued fraction of the incomplete beta function, by Lentz's method. `k` must be
    below the mean: then all coefficients are positive, so there is no cancellation, and the
    convergents alternate around the limit.
    """
    p, q = (
        arithmetic.divide_integers(numerator, denominator),
        arithmetic.divide_integers(denominator - numerator, denominator),
    )
    a, b = arithmetic.convert_integer(m - k), arithmetic.convert_integer(k + 1)
    leading_term = arithmetic.divide_integers((m + 1) * numerator - k * denominator, denominator)
    fraction = arithmetic.evaluate_rational(
        partial(_evaluate_continued_fraction, min(k, max_convergents)),
        *(p, q, a, b, leading_term, 4 * arithmetic.negligible),
    )
    return arithmetic.log(arithmetic.divide_integers((m - k) * numerator, denominator) / fraction)


def _evaluate_continued_fraction(max_convergents: int, *operands: Real) -> Real:
    """Return the continued fraction of `_compute_log_cdf_pmf_ratio`, in the type of `operands`."""
    p, q, a, b, leading_term, tolerance = operands
    fraction = lentz_c = leading_term * (a / (a + 1))
    # Constants of the operands' type avoid a conversion in each operation.
    n = lentz_d = a - a
    one, two = n + 1, n + 2
    shape_sum, slope, min_ratio, max_ratio = a + b, one + p, one - tolerance, one + tolerance
    for _ in range(max_convergents):
        previous_n, n = n, n + one
        divisor = a + (n + previous_n)
        common_factor = n * q * ((b - n) / divisor)
        partial_numerator = (
            common_factor * q * ((a + previous_n) / divisor) * (shape_sum + previous_n)
        )
        partial_denominator = (
            n + common_factor + (leading_term + n * slope) * ((a + n) / (divisor + two))
        )
        lentz_d = one / (partial_denominator + partial_numerator * lentz_d)
        lentz_c = partial_denominator + partial_numerator / lentz_c
        convergent_ratio = lentz_c * lentz_d
        fraction *= convergent_ratio
        if min_ratio < convergent_ratio < max_ratio:
            break
    return fraction


def _compute_deviance(arithmetic: Arithmetic, count: int, mean: int, scale: int) -> Real:
    """Return x ln(x/mu) + mu - x without cancellation; x = `count`/`scale`, mu = `mean`/`scale`."""
    x, difference = (
        arithmetic.divide_integers(count, scale),
        arithmetic.divide_integers(count - mean, scale),
    )
    v = arithmetic.divide_integers(count - mean, count + mean)
    if abs(v) > 0.1:
        return x * arithmetic.ln(count, mean) - difference
    total, power, divisor = difference * v, 2 * x * v, 1
    while abs(power) > total * arithmetic.negligible:
        power *= v * v
        divisor += 2
        total += power / divisor
    return total


def _compute_log_combinations_remainder(arithmetic: Arithmetic, n: int, k: int) -> Real:
    """Return ln binom(`n`, `k`) minus its entropy terms."""
    stirling_errors = (
        _compute_stirling_error(arithmetic, n)
        - _compute_stirling_error(arithmetic, k)
        - _compute_stirling_error(arithmetic, n - k)
    )
    return (arithmetic.ln(n, n - k) - arithmetic.log(k) - arithmetic.ln_2pi) / 2 + stirling_errors


def _compute_stirling_error(arithmetic: Arithmetic, n: int) -> Real:
    """Return ln(`n`!) - ln(sqrt(2 pi n) (n/e)^n)."""
    if 9 * n.bit_length() < arithmetic.bits + 10:
        ln_n = arithmetic.log(n)
        return arithmetic.lgamma(n + 1) - n * (ln_n - 1) - (arithmetic.ln_2pi + ln_n) / 2
    inverse = arithmetic.divide_integers(1, n)
    square = inverse * inverse
    return inverse * (420 - square * (14 - square * (4 - 3 * square))) / 5040
