"""Search a grid of printable integers for the boundary at which a residual becomes feasible."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pac_size.core.numerics.arithmetic import Real

ResidualFunction = Callable[[int], Real]
"""Positive at an infeasible point, and zero or negative at a feasible point."""

# After this many secant steps, alternate steps use bisection.
_MAX_CONSECUTIVE_SECANT_STEPS = 6


@lru_cache(maxsize=16)
def get_power_of_ten(exponent: int) -> int:
    """Return 10^`exponent`. It is cached because a search reuses a few very large powers."""
    result: int = 10**exponent
    return result


class Grid(NamedTuple):
    """All integers below `exact_below`, then the integers with `digits` significant digits."""

    exact_below: int
    digits: int

    def get_exponent(self, n: int) -> int:
        """Return the base-10 exponent of the grid spacing at `n`."""
        if n < self.exact_below:
            return 0
        exponent = int(math.log10(n) - 1e-6) - self.digits + 1  # Exact, or too small by 1.
        return exponent + (n >= get_power_of_ten(exponent + self.digits))

    def round_down(self, n: int) -> int:
        """Return the largest grid point at or below `n`."""
        return n - n % get_power_of_ten(self.get_exponent(n))

    def round_up(self, n: int) -> int:
        """Return the smallest grid point at or above `n`."""
        return n + -n % get_power_of_ten(self.get_exponent(n))


SIZE_GRID = Grid(exact_below=10**18, digits=7)


def find_min_feasible(
    residuals: Sequence[ResidualFunction], grid: Grid, initial_guess: int, min_value: int = 1
) -> tuple[int, int]:
    """Return the smallest feasible point of `grid` from `min_value` on, and its residual's index.

    A point is feasible if any of `residuals` is at most zero, and one must be for all large points.
    Ties select the first residual. `initial_guess` affects only the running time.
    """
    max_value, shift = grid.round_up(max(initial_guess, min_value, 1)), 1
    while not (solution := find_min_feasible_up_to(residuals, grid, max_value, min_value)):
        max_value = grid.round_up(max_value << shift)
        shift *= 2
    return solution


def find_min_feasible_near(residual: ResidualFunction, initial_guess: int) -> int:
    """Return the smallest sample size at which `residual` is at most zero.

    The bracket grows outward from `initial_guess`, for residuals that are slow to evaluate far from
    the previous point.
    """
    radius = 1 + (initial_guess >> 13)
    while True:
        low, high = max(0, initial_guess - radius), SIZE_GRID.round_up(initial_guess + radius)
        if (value := residual(high)) <= 0 and (low == 0 or residual(low) > 0):
            return _narrow_bracket(residual, SIZE_GRID, low, high, value)
        radius *= 8


def find_min_feasible_up_to(
    residuals: Sequence[ResidualFunction], grid: Grid, max_value: int, min_value: int = 1
) -> tuple[int, int] | None:
    """Search `grid` like `find_min_feasible`, from `min_value` to the grid point `max_value`.

    Return None if all `residuals` are positive at `max_value`.
    """
    solution = None
    for index, residual in enumerate(residuals):
        if max_value >= min_value and (value := residual(max_value)) <= 0:
            solution = _narrow_bracket(residual, grid, min_value - 1, max_value, value), index
            max_value = grid.round_down(solution[0] - 1)
    return solution


def find_max_feasible(
    residual: ResidualFunction, grid: Grid, max_value: int, min_value: int = 0
) -> int | None:
    """Return the largest feasible point of `grid` from `min_value` to `max_value`, or None.

    `residual` must be at most zero up to some point, and positive after it.
    """
    if residual(max_value) <= 0:
        return max_value
    # A zero residual is feasible, so its negation must be positive.
    solution = find_min_feasible_up_to(
        [lambda n: -residual(n) or 1e-300], grid, grid.round_up(max_value), min_value
    )
    return grid.round_down(solution[0] - 1) if solution and solution[0] > min_value else None


def _narrow_bracket(
    residual: ResidualFunction, grid: Grid, infeasible: int, feasible: int, value: Real
) -> int:
    """Return the smallest feasible grid point above `infeasible`, up to `feasible`.

    `value` is the residual at `feasible`. The result is always a point that was evaluated as
    feasible, whatever the secant estimates.
    """
    point, guess, step_count = feasible, feasible - (feasible >> 6), 0
    while (predecessor := grid.round_down(feasible - 1)) > infeasible:
        previous_point, previous_value = point, value
        point = min(grid.round_up(max(guess, infeasible + 1)), predecessor)
        value = residual(point)
        if value <= 0:
            feasible = point
        else:
            infeasible = point
        step_count += 1
        guess = _find_secant_root(previous_point, previous_value, point, value)
        if not infeasible <= guess <= feasible or (
            step_count > _MAX_CONSECUTIVE_SECANT_STEPS and step_count % 2
        ):
            guess = _find_midpoint(infeasible, feasible)
    return feasible


def _find_secant_root(previous_point: int, previous_value: Real, point: int, value: Real) -> int:
    """Return the root of the line through two points, rounded up; negative if it has none."""
    if (
        value == previous_value
        or not abs(step_fraction := value / (value - previous_value)) < 1e300
    ):
        return -2
    numerator, denominator = float(step_fraction).as_integer_ratio()
    return point - (point - previous_point) * numerator // denominator


def _find_midpoint(low: int, high: int) -> int:
    """Return the midpoint of `low` and `high`: geometric if their magnitudes differ widely."""
    if high.bit_length() - low.bit_length() > 2:
        return 1 << (low.bit_length() + high.bit_length()) // 2
    return (low + high) // 2
