"""A lower bound on the sample complexity. docs/bounds.md has the proof."""

import math
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from pac_size.core.numerics.arithmetic import (
    FLOAT,
    Arithmetic,
    Real,
    Terms,
    evaluate_with_exact_sign,
)
from pac_size.core.numerics.logmath import add_logs
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible

type _Ratio = tuple[int, int]
"""A numerator and a denominator."""

_MAX_FLOAT_SIZE, _MAX_SEARCH_STEPS = 10**9, 30
_MIN_DELTA = Decimal("1e-10000")


def compute_sample_complexity_lower_bound(
    vc_min: int | None, error: Decimal, failure_probability: Decimal
) -> int | None:
    """Return a size below which any learner fails on some distribution.

    The space shatters `vc_min` points. To fail is to have true error above `error` with probability
    above `failure_probability`. Return None if the construction does not apply.
    """
    if vc_min is None or vc_min < 2 or error >= 1 or failure_probability >= 1:
        return None
    # A solved delta can be 1e-999999999. A lower bound for a larger delta also holds for it.
    epsilon = error.as_integer_ratio()
    delta = max(failure_probability, _MIN_DELTA).as_integer_ratio()
    with suppress(ArithmeticError, ValueError):  # Floats overflow or are inconclusive.
        return max(
            _find_single_point_size(epsilon, delta), _find_cantelli_size(vc_min - 1, epsilon, delta)
        )

    def compute_residual(m: int) -> Real:
        single_point_residual = evaluate_with_exact_sign(
            lambda arithmetic: _compute_single_point_terms(arithmetic, m, epsilon, delta)
        )
        return max(
            single_point_residual,
            evaluate_with_exact_sign(
                lambda arithmetic: _maximize_cantelli_terms(
                    arithmetic, m, vc_min - 1, epsilon, delta
                )
            ),
        )

    initial_guess = vc_min * epsilon[1] // (4 * epsilon[0])
    min_feasible_size, _ = find_min_feasible(
        [compute_residual], SIZE_GRID, initial_guess, min_value=0
    )
    return SIZE_GRID.round_down(min_feasible_size - 1) + 1


def _find_single_point_size(epsilon: _Ratio, delta: _Ratio) -> int:
    """Return the smallest size at which the single-point terms sum to at most 0, in floats."""
    slope, intercept = _compute_single_point_terms(FLOAT, 1, epsilon, delta)
    if 2 * delta[0] >= delta[1]:
        return 0
    size = math.ceil(-intercept / slope)
    tolerance = FLOAT.bound_rounding_error(2 * intercept)
    if not intercept + size * slope < -tolerance < tolerance < intercept + (size - 1) * slope:
        raise FloatingPointError
    return size


def _find_cantelli_size(point_count: int, epsilon: _Ratio, delta: _Ratio) -> int:
    """Return the smallest size at which Cantelli's terms sum to at most 0 for every r, in floats.

    The search alternates between the root in m for one r, and the best r for that m. That is
    the interior maximum or the smallest r, which can be a second local maximum.
    """
    compute_terms = _create_cantelli_formula(FLOAT, point_count, epsilon, delta)
    min_r = point_count * epsilon[0] // epsilon[1] + 1
    # For many points, the optimum is near r = point_count / 2e, with this standard deviation.
    r = peak_r = max(min_r, round(point_count / (2 * math.e)))
    deviation = math.sqrt(0.15 * point_count * delta[0] / (delta[1] - delta[0]))
    scale = r * epsilon[1] / epsilon[0]
    m = max(0, int(scale * math.log(point_count / (2 * (r - 1 + deviation)))))
    # Near a root, the three terms are each below ln(point_count / delta / (1 - delta)).
    tolerance = FLOAT.bound_rounding_error(3 * math.log(point_count * delta[1] ** 2))
    for _ in range(_MAX_SEARCH_STEPS):
        m, residual = _find_root(compute_terms, m, r, tolerance)
        peak_residual, step = residual if r == peak_r else sum(compute_terms(m, peak_r)), 1
        while step:
            for neighbor in (peak_r + step, peak_r - step):
                if (
                    min_r < neighbor <= point_count
                    and (candidate := sum(compute_terms(m, neighbor))) > peak_residual
                ):
                    peak_r, peak_residual, step = neighbor, candidate, 2 * step
                    break
            else:
                step //= 2
        residual, r = max((peak_residual, peak_r), (sum(compute_terms(m, min_r)), min_r))
        if abs(residual) <= tolerance:
            break
        if residual < 0:
            return m
    raise FloatingPointError


def _find_root(
    compute_terms: Callable[[int, int], Terms], m: int, r: int, tolerance: float
) -> tuple[int, float]:
    """Return the smallest size with a negative sum of `compute_terms` at `r`, and that sum.

    Newton's method starts from the size `m`, with the difference of adjacent sizes as its slope.
    Raise `FloatingPointError` if it does not converge, or a sum is within `tolerance` of 0.
    """
    for _ in range(_MAX_SEARCH_STEPS):
        if m > _MAX_FLOAT_SIZE:
            break
        residual, next_residual = sum(compute_terms(m, r)), sum(compute_terms(m + 1, r))
        if min(abs(residual), abs(next_residual)) <= tolerance:
            break
        if residual > 0 > next_residual:
            return m + 1, next_residual
        if m == 0 and residual < 0:
            return 0, residual
        m = max(0, m + math.floor(residual / (residual - next_residual)))
    raise FloatingPointError


def _compute_single_point_terms(
    arithmetic: Arithmetic, m: int, epsilon: _Ratio, delta: _Ratio
) -> Terms:
    """Return the terms of ln((1 - `epsilon`)^`m` / (2 `delta`))."""
    log_complement = arithmetic.ln(epsilon[1] - epsilon[0], epsilon[1])
    return arithmetic.convert_integer(m) * log_complement, -arithmetic.ln(2 * delta[0], delta[1])


def _create_cantelli_formula(
    arithmetic: Arithmetic, point_count: int, epsilon: _Ratio, delta: _Ratio
) -> Callable[[int, int], Terms]:
    """Return the terms of Cantelli's inequality on the number of misclassified points, by m and r.

    r is the number of misclassified points that constitutes a failure. The sum is positive if
    mean > r - 1 + sqrt(variance * `delta` / (1 - `delta`)).
    """
    numerator, denominator = epsilon
    log_odds = arithmetic.ln(delta[0], delta[1] - delta[0])
    log_max_mean = arithmetic.ln(point_count, 2)
    other_point_count = arithmetic.convert_integer(point_count - 1)
    divide, log, log1p = arithmetic.divide_integers, arithmetic.log, arithmetic.log1p

    def compute_terms(m: int, r: int) -> Terms:
        size = divide(m, 1)
        odds = divide(numerator, denominator * r - numerator)  # A point has mass epsilon / r.
        if odds * odds == 0:
            raise OverflowError  # The term underflows but is not negligible: use mpmath.
        log_unseen_probability = -size * log1p(odds)
        error_probability = (
            arithmetic.exp(log_unseen_probability if log_unseen_probability > -1e9 else -1e9) / 2
        )
        variance_over_mean = 1 - error_probability
        if point_count > 1:
            log_pair_ratio = size * log1p(-odds * odds) if odds < 1 else -math.inf
            variance_over_mean += (
                other_point_count * error_probability * arithmetic.expm1(log_pair_ratio)
            )
        log_threshold = (
            log_odds + log_max_mean + log_unseen_probability + log(variance_over_mean)
        ) / 2
        if r > 1:
            log_threshold = add_logs(arithmetic, log_threshold, log(r - 1))
        return log_max_mean, log_unseen_probability, -log_threshold

    return compute_terms


def _maximize_cantelli_terms(
    arithmetic: Arithmetic, m: int, point_count: int, epsilon: _Ratio, delta: _Ratio
) -> Terms:
    """Return the terms of `_create_cantelli_formula` at the size `m` with the largest sum."""
    numerator, denominator = epsilon
    log_odds = arithmetic.ln(delta[0], delta[1] - delta[0])
    compute_terms = _create_cantelli_formula(arithmetic, point_count, epsilon, delta)
    # Any r in range is valid. The optimum is within `radius` of epsilon * m, or is `min_r`.
    min_r = point_count * numerator // denominator + 1
    centre = m * numerator // denominator
    radius = int(2 * arithmetic.exp((arithmetic.ln(point_count) + log_odds) / 2)) + 3
    low, high = (min(max(end, min_r), point_count) for end in (centre - radius, centre + radius))
    while high - low > max(2, low >> 32):
        third = (high - low) // 3
        if sum(compute_terms(m, low + third)) < sum(compute_terms(m, high - third)):
            low += third
        else:
            high -= third
    return max((compute_terms(m, r) for r in {min_r, low, (low + high) // 2, high}), key=sum)
