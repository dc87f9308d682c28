"""The exact generalization gap of a finite space: the maximum binomial tail over error counts.

docs/bounds.md proves that no skipped error count attains the maximum.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
lazy from fractions import Fraction

from pac_size.core.bounds.definitions import ORIGINAL_DERIVATION, Bound, BoundArguments
from pac_size.core.bounds.finite import compute_hoeffding_log_failure
from pac_size.core.bounds.requirements import SIZE
from pac_size.core.numerics.arithmetic import FLOAT, Arithmetic, Real, Terms
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible
from pac_size.core.spaces.capacity import Measure
lazy from pac_size.core.numerics.logmath import compute_log_binomial_cdf

_MAX_ENUMERATED_COUNTS = 16
_MAX_FLOAT_SAMPLE_SIZE = 10**200
_CLOSED_FORM_INVERSE_EPSILON = 2000
_PEAK_BITS = 22  # Floats cannot resolve the peak to more bits than this.


def compute_exact_gap_log_failure(
    arithmetic: Arithmetic, log_size: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log terms of |H| * max B(k, m, k/m + epsilon), where `log_size` is ln |H|.

    B is the binomial CDF, and k ranges over the error counts that `arguments` covers. Examples are
    i.i.d.
    """
    m, max_error_count, epsilon = arguments.samples, arguments.errors, arguments.epsilon
    if m > _MAX_FLOAT_SAMPLE_SIZE:
        return compute_hoeffding_log_failure(arithmetic, log_size, arguments)
    max_failing_count = math.ceil(m * (1 - epsilon)) - 1
    max_log_tail = _compute_max_log_tail(
        arithmetic, m, epsilon, 0, min(max_error_count, max_failing_count)
    )
    if arguments.is_two_sided and m - max_failing_count <= max_error_count < max_failing_count:
        # The opposite tail is the same tail for the count of correct predictions.
        max_log_tail = max(
            max_log_tail,
            _compute_max_log_tail(arithmetic, m, epsilon, m - max_error_count, max_failing_count),
        )
    return log_size.evaluate_at(arithmetic, m), max_log_tail


def _compute_log_tail(arithmetic: Arithmetic, m: int, epsilon: Fraction, k: int) -> Real:
    numerator, denominator = epsilon.as_integer_ratio()
    return compute_log_binomial_cdf(
        arithmetic, k, m, Fraction(k * denominator + m * numerator, m * denominator)
    )


def _compute_max_log_tail(
    arithmetic: Arithmetic, m: int, epsilon: Fraction, low: int, high: int
) -> Real:
    if high - low < _MAX_ENUMERATED_COUNTS:
        return max(_compute_log_tail(arithmetic, m, epsilon, k) for k in range(low, high + 1))
    return _compute_log_tail_bound(m, epsilon, low, high)


@lru_cache(maxsize=256)
def _compute_log_tail_bound(m: int, epsilon: Fraction, low: int, high: int) -> float:
    """Return an upper bound on the maximum log tail over the error counts `low` to `high`."""
    if epsilon * _CLOSED_FORM_INVERSE_EPSILON < 1:
        max_variance_rate = min(max(Fraction(1, 2), Fraction(low, m)), Fraction(high, m) + epsilon)
        z_squared = (m * epsilon - 1) ** 2 / (m * max_variance_rate * (1 - max_variance_rate))
        if m * epsilon < 1:
            return 0.0
        if z_squared < 1:
            # The continued fraction converges slowly near the mean: use Zubkov and Serov's bound.
            return math.log(math.erfc(math.sqrt(z_squared / 2)) / 2) + FLOAT.bound_rounding_error(1)

    compute_log_tail = cache(lambda k: _compute_log_tail(FLOAT, m, epsilon, k))
    endpoint_log_tails = [compute_log_tail(k) for k in (0, m - 1) if low <= k <= high]
    low, high = max(low, 1), min(high, m - 2)
    peak = _estimate_peak(
        compute_log_tail, low, high, initial_guess=int(m * (Fraction(1, 2) - epsilon * 2 / 3))
    )
    max_log_tail = max([compute_log_tail(peak), *endpoint_log_tails])
    tolerance = 16 * FLOAT.bound_rounding_error(abs(max_log_tail))
    for end in (low, high):
        max_log_tail = _maximize_log_tail(end, peak, compute_log_tail, m, max_log_tail, tolerance)
    return max_log_tail + 2 * tolerance


def _estimate_peak(
    compute_log_tail: Callable[[int], float], low: int, high: int, initial_guess: int
) -> int:
    """Return the approximate maximizer of `compute_log_tail`. It affects only the running time."""
    width = 1 + (high - low >> _PEAK_BITS)

    def compute_increment(step_index: int) -> float:
        k = low + step_index * width
        return compute_log_tail(k + width) - compute_log_tail(k) if k + width <= high else -1.0

    start = (min(initial_guess, high) - low) // width
    if start == (high - low) // width and compute_increment(start - 1) > 0:
        return high
    return min(
        high, low + width * find_min_feasible([compute_increment], SIZE_GRID, start, min_value=0)[0]
    )


def _maximize_log_tail(
    end: int,
    peak: int,
    compute_log_tail: Callable[[int], float],
    m: int,
    max_log_tail: float,
    tolerance: float,
) -> float:
    """Return the maximum log tail from `peak` to `end`, to within `tolerance`.

    The log tail plus the correction is concave, so it stays below the line through the last two
    points. That line minus the correction is convex, so its maximum is at an endpoint of the
    skipped interval.
    """

    def compute_concavity_correction(k: int) -> float:
        return (math.log(k) + math.log(m - 1 - k)) / 2

    def can_skip_counts(step: int) -> bool:
        target = current + direction * step
        return (
            compute_log_tail(current)
            + compute_concavity_correction(current)
            + slope * step
            - compute_concavity_correction(target)
            <= max_log_tail + tolerance
        )

    current, direction, step, slope = peak, 1 if end > peak else -1, 1, math.inf
    while current != end and not can_skip_counts(abs(end - current)):
        step = min(8 * step, abs(end - current))
        while step > 1 and not can_skip_counts(step):
            step //= 2
        previous, current = current, current + direction * step
        max_log_tail = max(max_log_tail, compute_log_tail(current))
        increment = (
            compute_log_tail(current)
            + compute_concavity_correction(current)
            - compute_log_tail(previous)
            - compute_concavity_correction(previous)
        )
        slope = (increment + 2 * FLOAT.bound_rounding_error(abs(compute_log_tail(current)))) / step
    return max_log_tail


EXACT_GAP = Bound(
    "binomial",
    compute_exact_gap_log_failure,
    kind="margin",
    requirement=SIZE,
    statement="{H} * P(Binomial({m}, j / {m} + {epsilon}) <= j) <= {delta}, for every count j of "
    "errors up to {k}",
    source=ORIGINAL_DERIVATION,
    rank=2,
)
