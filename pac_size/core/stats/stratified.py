"""Confidence bounds for the unweighted mean of several strata's means.

Scores are independent and from 0 to 1. The Chernoff bound holds at every `tilt` (s in
docs/bounds.md) and Lagrange multiplier (eta), so their search affects only its width.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pac_size.core.numerics.search import Grid, find_min_feasible

STATEMENT = (
    "With C groups or classes of sizes n_c, a confidence bound is the most extreme average of true "
    "means that Chernoff's bound does not rule out, for the observed average of their means."
)
SOURCE = "This project's own construction, not peer reviewed. See docs/bounds.md"

_TILT_GRID, _TILT_SCALE = Grid(exact_below=10**4, digits=4), 10**9
_PROPORTION_GRID, _PROPORTION_SCALE = Grid(exact_below=10**7, digits=7), 2**50
_MAX_TILT_PER_EXAMPLE = 50  # exp(-50) is below the precision of a float.
_MEAN_ROUNDING_ERROR, _RELATIVE_MARGIN = 1e-15, 1e-12
_MAXIMIZER_ERROR_PER_EXAMPLE = 1e-22

type _SizeFrequencies = tuple[tuple[int, int], ...]
"""Each distinct stratum size, and the number of strata that have it."""


class _TiltedBound(NamedTuple):
    upper: float
    tilted_mean: float
    """A greater tilt lowers `upper` while this exceeds the observed mean."""


class StratifiedSample:
    """Strata with the positive `sizes`."""

    def __init__(self, sizes: Iterable[int]) -> None:
        self._frequencies = tuple(sorted(Counter(sizes).items()))

    def compute_upper_bound(self, macro_mean: float, log_alpha: float) -> float:
        """Return an upper bound on the true value of the observed `macro_mean`.

        It fails with probability at most exp(`log_alpha`).
        """
        return _minimize_bound(self._frequencies, macro_mean + _MEAN_ROUNDING_ERROR, log_alpha)

    def compute_lower_bound(self, macro_mean: float, log_alpha: float) -> float:
        """Return a lower bound for `macro_mean`, with failure probability exp(`log_alpha`)."""
        upper = self.compute_upper_bound(1 - macro_mean, log_alpha)
        return max(0.0, math.nextafter(1 - upper, 0))


@lru_cache(maxsize=4096)
def _minimize_bound(frequencies: _SizeFrequencies, mean: float, log_alpha: float) -> float:
    if mean >= 1 or log_alpha >= 0:
        return 1.0
    stratum_count = sum(frequency for _, frequency in frequencies)
    max_tilt = _MAX_TILT_PER_EXAMPLE * stratum_count * frequencies[-1][0]
    upper_bounds = [1.0]

    def compute_residual(scaled_tilt: int) -> float:
        tilt = min(scaled_tilt / _TILT_SCALE, max_tilt)
        upper, tilted_mean = _compute_bound(frequencies, stratum_count, mean, log_alpha, tilt)
        upper_bounds.append(upper)
        # The logarithm makes the residual nearly linear, which speeds up the search.
        return math.log(tilted_mean / mean or 1e-300) if tilt < max_tilt else -1.0

    variance = mean * (1 - mean) * sum(f / size for size, f in frequencies) / stratum_count**2
    initial_tilt = min(math.sqrt(-2 * log_alpha / variance) - log_alpha / (1 - mean), max_tilt)
    find_min_feasible([compute_residual], _TILT_GRID, int(initial_tilt * _TILT_SCALE))
    return min(upper_bounds)


def _compute_bound(
    frequencies: _SizeFrequencies, stratum_count: int, mean: float, log_alpha: float, tilt: float
) -> _TiltedBound:
    """Return the upper bound for the observed `mean` at `tilt` and the optimal multiplier."""
    exponent = tilt * mean - log_alpha
    strata, breakpoints = [], list[tuple[float, int]]()
    for size, frequency in frequencies:
        example_tilt = tilt / (stratum_count * size)
        slope = -math.expm1(-example_tilt)
        offset, example_count = math.log(stratum_count * size * slope), size * frequency
        strata.append((frequency / stratum_count, example_count, example_tilt, slope, offset))
        breakpoints += (offset, example_count), (offset + example_tilt, -example_count)
    log_multiplier = _invert_piecewise_linear(breakpoints, exponent)
    if log_multiplier is None:  # Even true means of 1 are not rejected at this tilt.
        return _TiltedBound(1.0, 1.0)
    true_mean = tilted_mean = 0.0
    log_mgf, total_count = 0.0, 0
    for weight, example_count, example_tilt, slope, offset in strata:
        total_count += example_count
        # ln(1 - stratum_mean * slope), at the stratum mean that maximizes the Lagrangian.
        if (log_factor := max(offset - log_multiplier, -example_tilt)) < 0:
            weighted_mean = -weight * math.expm1(log_factor) / slope
            true_mean += weighted_mean
            tilted_mean += weighted_mean * math.exp(-example_tilt - log_factor)
            log_mgf += example_count * log_factor
    inverse_multiplier = math.exp(-log_multiplier)
    slack = exponent + log_mgf + total_count * _MAXIMIZER_ERROR_PER_EXAMPLE
    magnitude = true_mean + (exponent - log_mgf) * inverse_multiplier
    margin = (_RELATIVE_MARGIN + len(strata) * math.ulp(1.0)) * magnitude
    return _TiltedBound(true_mean + slack * inverse_multiplier + margin, tilted_mean)


def _invert_piecewise_linear(breakpoints: list[tuple[float, int]], target: float) -> float | None:
    """Return where a non-decreasing function rises from 0 to `target`, or None if it does not.

    Each of `breakpoints` is a position and the change of slope there.
    """
    value, slope, previous_position = 0.0, 0, 0.0
    for position, slope_change in sorted(breakpoints):
        next_value = value + slope * (position - previous_position)
        if next_value > target:
            return previous_position + (target - value) / slope
        value, slope, previous_position = next_value, slope + slope_change, position
    return None


def compute_proportion_upper_bound(success_count: int, trial_count: int, log_alpha: float) -> float:
    """Return a fast upper bound on one stratum's proportion, at the level exp(`log_alpha`).

    A geometric series bounds the binomial tail at `success_count` of `trial_count`, so the result
    is at least the Clopper-Pearson bound.
    """
    failure_count = trial_count - success_count
    if not failure_count:
        return 1.0
    log_factorial = math.lgamma(trial_count + 1)
    log_ways = log_factorial - math.lgamma(success_count + 1) - math.lgamma(failure_count + 1)

    def compute_residual(scaled_proportion: int) -> float:
        if (p := scaled_proportion / _PROPORTION_SCALE) >= 1:
            return -1.0
        log_powers = success_count * math.log(p) + failure_count * math.log1p(-p)
        ratio = success_count * (1 - p) / ((failure_count + 1) * p) * (1 + 1e-15)
        margin = _RELATIVE_MARGIN * (1 + log_factorial - log_powers - log_alpha)
        return log_ways + log_powers - math.log1p(-ratio) + margin - log_alpha

    min_value = success_count * _PROPORTION_SCALE // trial_count + 1
    distance = math.sqrt(-2 * log_alpha * success_count * failure_count / trial_count) - log_alpha
    guess = min_value + int(distance / trial_count * _PROPORTION_SCALE)
    scaled_bound, _ = find_min_feasible([compute_residual], _PROPORTION_GRID, guess, min_value)
    return min(1.0, scaled_bound / _PROPORTION_SCALE)
