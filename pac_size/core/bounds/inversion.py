"""Inversion of a set of bounds for the sample size, error count, epsilon or delta.

The result is the tightest over the set, and is returned with the bound that attains it.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

from pac_size.core.bounds.definitions import AppliedBound
from pac_size.core.numerics.arithmetic import Arithmetic, Real, Terms, evaluate_with_exact_sign
from pac_size.core.numerics.digits import SIGNIFICANT_DIGITS, RoundedDecimal
from pac_size.core.numerics.search import (
    SIZE_GRID,
    Grid,
    find_max_feasible,
    find_min_feasible,
    find_min_feasible_up_to,
)

VACUOUS_BOUND = RoundedDecimal(1)

# Epsilon is searched as a multiple of 10^-250, which is below any that 10^100 examples can prove.
_EPSILON_DECIMAL_PLACES = 250
_EPSILON_SCALE = 10**_EPSILON_DECIMAL_PLACES
_EPSILON_GRID = Grid(exact_below=10**SIGNIFICANT_DIGITS, digits=SIGNIFICANT_DIGITS)
_MIN_DELTA_EXPONENT = -999_999_999
_ERROR_COUNT_GRID = Grid(exact_below=SIZE_GRID.exact_below, digits=SIZE_GRID.digits + 5)
_COARSE_ERROR_COUNT_GRID = Grid(exact_below=10**5, digits=5)


def find_min_sample_size(
    applied_bounds: Sequence[AppliedBound],
    errors: int,
    epsilon: Fraction,
    delta: Fraction,
    initial_guess: int = 1,
    grid: Grid = SIZE_GRID,
) -> tuple[int, AppliedBound]:
    """Return the smallest size on `grid` at which one of `applied_bounds` holds, and that bound.

    `errors`, `epsilon` and `delta` are fixed. `initial_guess` affects only the running time.
    """
    residuals = [
        partial(applied_bound.compute_log_residual, errors=errors, epsilon=epsilon, delta=delta)
        for applied_bound in applied_bounds
    ]
    min_sample_size = 1 if applied_bounds[0].strategy.caps_error_count else errors + 1
    samples, index = find_min_feasible(residuals, grid, initial_guess, min_sample_size)
    return samples, applied_bounds[index]


def find_min_sample_size_at_rate(
    applied_bounds: Sequence[AppliedBound],
    error_rate: Fraction,
    epsilon: Fraction,
    delta: Fraction,
    initial_guess: int = 1,
) -> tuple[int, AppliedBound]:
    """Return a size from which `applied_bounds` prove `epsilon` and `delta`, and the bound used.

    Size m allows floor(`error_rate` * m) errors, so feasibility is not monotonic in m. Among the
    sizes that allow k errors, the bound is weakest at the first, ceil(k / `error_rate`). At the
    fractional size k / `error_rate` it only improves with k. So feasibility at the floor of that
    size implies it for all larger k, and smaller k are checked individually. `initial_guess`
    affects only the running time.
    """

    def compute_min_sample_size(errors: int) -> int:
        return max(1, -(-errors // error_rate))

    def compute_conservative_residual(applied_bound: AppliedBound, errors: int) -> float:
        return applied_bound.compute_log_residual(errors // error_rate, errors, epsilon, delta)

    def find_feasible_bound(errors: int) -> AppliedBound | None:
        samples = compute_min_sample_size(errors)
        return next(
            (
                applied_bound
                for applied_bound in applied_bounds
                if applied_bound.compute_log_residual(samples, errors, epsilon, delta) <= 0
            ),
            None,
        )

    residuals = [
        partial(compute_conservative_residual, applied_bound) for applied_bound in applied_bounds
    ]
    # Limiting the backtracking is conservative. An evaluation is slow near the mean of a large
    # binomial, and requires high precision above 10^11 examples.
    is_slow = delta > Fraction(1, 10) and abs(epsilon - error_rate) < epsilon / 1000
    max_backtrack_steps, grid = (
        (100, _COARSE_ERROR_COUNT_GRID) if is_slow else (5000, _ERROR_COUNT_GRID)
    )
    errors, index = find_min_feasible(residuals, grid, int(initial_guess * error_rate))
    best_bound = applied_bounds[index]
    for _ in range(max_backtrack_steps if compute_min_sample_size(errors) < 10**11 else 8):
        if errors == 0 or not (previous_bound := find_feasible_bound(errors - 1)):
            break
        errors, best_bound = errors - 1, previous_bound
    samples = compute_min_sample_size(errors)
    if errors:
        interior_size, interior_bound = find_min_sample_size(
            applied_bounds, errors - 1, epsilon, delta, samples
        )
        if interior_size < samples:
            samples, best_bound = (
                max(interior_size, compute_min_sample_size(errors - 1)),
                interior_bound,
            )
    return SIZE_GRID.round_up(samples), best_bound


def find_max_error_count(
    applied_bounds: Sequence[AppliedBound], samples: int, epsilon: Fraction, delta: Fraction
) -> tuple[int | None, AppliedBound]:
    """Return the largest error count that one of `applied_bounds` accepts, and that bound.

    `samples`, `epsilon` and `delta` are fixed. The count is None if zero errors are infeasible.
    """

    def find_acceptance_number(applied_bound: AppliedBound) -> int | None:
        max_value = samples if applied_bound.strategy.caps_error_count else int(samples * epsilon)
        return find_max_feasible(
            lambda k: applied_bound.compute_log_residual(samples, k, epsilon, delta),
            SIZE_GRID,
            max_value,
        )

    candidates = (
        (find_acceptance_number(applied_bound), applied_bound) for applied_bound in applied_bounds
    )
    return max(candidates, key=lambda pair: -1 if pair[0] is None else pair[0])


def find_min_epsilon(
    applied_bounds: Sequence[AppliedBound], samples: int, errors: int, delta: Fraction
) -> tuple[RoundedDecimal, AppliedBound]:
    """Return the smallest six-digit epsilon that one of `applied_bounds` proves, and that bound.

    `samples`, `errors` and `delta` are fixed.
    """
    residuals = [
        partial(applied_bound.compute_log_residual, samples, errors, delta=delta)
        for applied_bound in applied_bounds
    ]
    # No bound proves the empirical error rate, or a rate that `samples` examples cannot detect.
    min_epsilon = max(Fraction(errors), (1 - delta) / 2) / samples
    epsilon, index = find_min_probability(residuals, min_epsilon, Fraction(1))
    return epsilon, applied_bounds[index]


def find_min_probability(
    residuals: Sequence[Callable[[Fraction], Real]],
    min_probability: Fraction,
    max_probability: Fraction,
) -> tuple[RoundedDecimal, int]:
    """Return the smallest feasible six-digit probability, and the index of its residual.

    Search from `min_probability` to `max_probability`. Return 1 if all `residuals` are positive.
    """
    max_value = _EPSILON_GRID.round_down(
        min(int(max_probability * _EPSILON_SCALE), _EPSILON_SCALE - 1)
    )
    scaled_residuals = [partial(_evaluate_scaled_residual, residual) for residual in residuals]
    solution = find_min_feasible_up_to(
        scaled_residuals, _EPSILON_GRID, max_value, int(min_probability * _EPSILON_SCALE)
    )
    scaled_value, index = solution or (_EPSILON_SCALE, 0)
    return RoundedDecimal.from_ratio(Fraction(scaled_value, _EPSILON_SCALE), round_up=True), index


def find_max_probability(
    residual: Callable[[Fraction], Real], max_probability: Fraction
) -> Fraction:
    """Return the largest six-digit value up to `max_probability` with `residual` <= 0, or 0."""
    max_value = _EPSILON_GRID.round_down(
        min(int(max_probability * _EPSILON_SCALE), _EPSILON_SCALE - 1)
    )
    scaled_value = find_max_feasible(
        partial(_evaluate_scaled_residual, residual), _EPSILON_GRID, max_value, min_value=1
    )
    return Fraction(scaled_value or 0, _EPSILON_SCALE)


def _evaluate_scaled_residual(residual: Callable[[Fraction], Real], scaled_value: int) -> Real:
    return residual(Fraction(scaled_value, _EPSILON_SCALE))


def find_min_delta(
    applied_bounds: Sequence[AppliedBound], samples: int, errors: int, epsilon: Fraction
) -> tuple[RoundedDecimal, AppliedBound]:
    """Return the smallest failure probability that `applied_bounds` prove, and its bound.

    `samples`, `errors` and `epsilon` are fixed. The result is rounded up to six digits.
    """

    def compute_delta(applied_bound: AppliedBound) -> RoundedDecimal:
        def compute_log_failure(arithmetic: Arithmetic) -> Terms:
            return applied_bound.compute_log_failure(arithmetic, samples, errors, epsilon)

        estimate = evaluate_with_exact_sign(compute_log_failure)
        if estimate >= 0:
            return VACUOUS_BOUND
        if estimate < _MIN_DELTA_EXPONENT * 2.302585093:  # Slightly above ln 10.
            return RoundedDecimal(f"1.00000e{_MIN_DELTA_EXPONENT}")
        return min(VACUOUS_BOUND, RoundedDecimal.from_log(compute_log_failure, round_up=True))

    return min(
        ((compute_delta(applied_bound), applied_bound) for applied_bound in applied_bounds),
        key=lambda pair: pair[0],
    )
