"""Gaffke's confidence bound on the mean of independent scores with a known maximum.

The bound is a quantile of D_1 x_1 + ... + D_n x_n + D_(n+1) max_score, where D is flat Dirichlet.
For a lower bound, negate the scores. docs/bounds.md has the sources, and the proof for binning.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from operator import mul

from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.gamma_sums import Term, compute_log_probability_above_zero
from pac_size.core.numerics.logmath import add_logs
from pac_size.core.numerics.search import Grid, find_min_feasible

STATEMENT = (
    "A confidence bound is a quantile of D1 * x1 + ... + Dm * xm + D(m+1) * (that end of the "
    "range), where the x are the scores and D is flat Dirichlet."
)
SOURCE = (
    "Gaffke (2005), and Learned-Miller and Thomas (2019); proved by Vlassis and Thomas (2026) in a "
    "preprint. See docs/bounds.md"
)

_MAX_UNBINNED_VALUES, _BINS_PER_STANDARD_DEVIATION = 1000, 500
_LOG_BINNING_RISK_FRACTION = math.log(1e-3)
_FIXED_POINT_SCALE = 10**20
_FINE_GRID, _COARSE_GRID = Grid(exact_below=10**9, digits=9), Grid(exact_below=10**5, digits=5)
_SCORE_ROUNDING_ERROR = 1e-15
_MAX_CACHED_TERMS = 16
_MAX_INTERPOLATION_STEPS = 8


def compute_moments(values: Sequence[float], counts: Sequence[int]) -> tuple[int, float, float]:
    """Return the size, the mean and the sum of squared deviations of `values` with `counts`."""
    size = sum(counts)
    is_unweighted = counts.count(1) == len(values) == size
    weighted_values = values if is_unweighted else list(map(mul, values, counts, strict=True))
    mean = math.fsum(weighted_values) / size
    return size, mean, max(0.0, math.sumprod(weighted_values, values) - size * mean**2)


def bin_scores(values: Sequence[float], counts: Sequence[int], bin_width: float) -> list[Term]:
    """Return the mean and the total count of `values` with `counts` in each bin of `bin_width`."""
    bins_per_unit, floor = 1 / bin_width, math.floor
    max_index = floor(max(max(values), -min(values)) * bins_per_unit) + 1
    bin_counts: list[int] | dict[int, int] = defaultdict(int)
    bin_sums: list[float] | dict[int, float] = defaultdict(float)
    if max_index <= len(values):  # Lists are faster. Negative indices use their second half.
        bin_counts, bin_sums = [0] * 2 * max_index, [0.0] * 2 * max_index
    if counts.count(1) == len(values):
        for value in values:
            bin_counts[bin_index := floor(value * bins_per_unit)] += 1
            bin_sums[bin_index] += value
    else:
        for value, count in zip(values, counts, strict=True):
            bin_counts[bin_index := floor(value * bins_per_unit)] += count
            bin_sums[bin_index] += value * count
    bins = bin_counts.items() if isinstance(bin_counts, dict) else enumerate(bin_counts)
    return [(bin_sums[bin_index] / count, count) for bin_index, count in bins if count]


class GaffkeSample:
    """Scores `values` with their `counts`, from a range at most 2 wide.

    More than `_MAX_UNBINNED_VALUES` distinct values are binned, which widens the bound.
    """

    def __init__(self, values: Sequence[float], counts: Sequence[int]) -> None:
        self._sample_size, self._mean, self._sum_of_squares = compute_moments(values, counts)
        self._bin_width = 0.0
        self._terms: list[Term] = []
        if (
            len(values) > _MAX_UNBINNED_VALUES
            and len(set(values[: 8 * _MAX_UNBINNED_VALUES])) > _MAX_UNBINNED_VALUES
        ):
            self._bin_values(values, counts)
            return
        count_by_value: dict[float, int] = defaultdict(int)
        for value, count in zip(values, counts, strict=True):
            count_by_value[value] += count
        self._terms = list(count_by_value.items())
        if len(count_by_value) > _MAX_UNBINNED_VALUES:
            self._bin_values(list(count_by_value), list(count_by_value.values()))

    def _bin_values(self, values: Sequence[float], counts: Sequence[int]) -> None:
        standard_deviation = math.sqrt(self._sum_of_squares / self._sample_size)
        self._bin_width = max(standard_deviation / _BINS_PER_STANDARD_DEVIATION, 1e-9)
        self._terms = bin_scores(values, counts, self._bin_width)

    def negate_scores(self) -> GaffkeSample:
        """Return the negated sample, whose upper bounds are minus this sample's lower bounds."""
        negated = copy(self)
        negated._mean, negated._terms = -self._mean, [(-value, n) for value, n in self._terms]
        return negated

    def compute_upper_bound(self, max_score: float, log_significance_level: float) -> float:
        """Return an upper confidence bound on the mean of scores that are at most `max_score`.

        It fails with probability at most exp(`log_significance_level`).
        """
        shift = _SCORE_ROUNDING_ERROR
        if self._bin_width:
            shift += self._bound_binning_error(log_significance_level + _LOG_BINNING_RISK_FRACTION)
            log_significance_level += math.log1p(-math.exp(_LOG_BINNING_RISK_FRACTION))
        terms = _append_max_score(self._terms, max_score)
        grid = _COARSE_GRID if self._bin_width else _FINE_GRID
        find_offset = _find_cached_offset if len(terms) <= _MAX_CACHED_TERMS else _find_offset
        offset = find_offset(terms, self._mean, log_significance_level, grid)
        return min(max_score, self._mean + offset + shift)

    def compute_log_p_value(self, max_score: float, mean: float) -> float:
        """Return ln p for the null hypothesis that the true mean is at least `mean`.

        Scores are at most `max_score`.
        """
        terms = _append_max_score(self._terms, max_score)
        log_tail = _compute_log_tail(terms, mean)
        if not self._bin_width:
            return log_tail
        log_binning_risk = max(log_tail, -1e12) + _LOG_BINNING_RISK_FRACTION
        log_tail = _compute_log_tail(terms, mean - self._bound_binning_error(log_binning_risk))
        return min(0.0, add_logs(FLOAT, log_tail, log_binning_risk))

    def _bound_binning_error(self, log_binning_risk: float) -> float:
        """Return a bound on the change that binning causes in the Dirichlet-weighted mean.

        By Bernstein's inequality it fails with probability at most exp(`log_binning_risk`).
        """
        denominator = self._sample_size + 1 + 2 * log_binning_risk
        bernstein_bound = (
            math.sqrt(-log_binning_risk * self._sample_size / 2) - 2 * log_binning_risk
        )
        bin_fraction = min(1, bernstein_bound / denominator) if denominator > 0 else 1
        # The constants cover the rounding error of the bin edges and of the sums.
        return bin_fraction * self._bin_width * 1.001 + self._sample_size * 1e-16


def _append_max_score(terms: Sequence[Term], max_score: float) -> tuple[Term, ...]:
    """Return `terms` with one more example at `max_score`. They are sorted, to be a cache key."""
    lower_terms = sorted([term for term in terms if term[0] < max_score])
    return *lower_terms, (max_score, 1 + sum([n for value, n in terms if value >= max_score]))


def _compute_log_tail(terms: Sequence[Term], threshold: float) -> float:
    """Return an upper bound on ln P(the Dirichlet-weighted mean of `terms` > `threshold`)."""
    return compute_log_probability_above_zero([(value - threshold, n) for value, n in terms])


def _find_offset(terms: Sequence[Term], mean: float, log_tail: float, grid: Grid) -> float:
    """Return the least offset on `grid` from `mean` at which `terms` have at most `log_tail`."""
    critical_root = math.sqrt(-log_tail)

    def compute_residual(scaled_offset: int) -> float:
        threshold = mean + scaled_offset / _FIXED_POINT_SCALE
        # Square roots make the residual nearly linear, which speeds up the search.
        return critical_root - math.sqrt(-max(_compute_log_tail(terms, threshold), -1e12))

    guess, slope = _approximate_offset(terms, mean, log_tail)
    # Secant steps from a close guess usually reach two adjacent points around the root.
    max_offset = (terms[-1][0] - mean) * _FIXED_POINT_SCALE
    guess, slope = guess * _FIXED_POINT_SCALE, slope / _FIXED_POINT_SCALE
    infeasible, feasible, previous_point, previous_residual = 0, math.inf, 0, 0.0
    for _ in range(_MAX_INTERPOLATION_STEPS):
        if not 0 < guess < max_offset:
            break
        point = grid.round_up(max(int(guess), infeasible + 1))
        if point >= feasible:
            point = grid.round_down(int(feasible) - 1)
        if (residual := compute_residual(point)) > 0:
            infeasible = point
        else:
            feasible = point
        if grid.round_up(infeasible + 1) == feasible:
            return feasible / _FIXED_POINT_SCALE
        if previous_point and residual != previous_residual:
            slope = (residual - previous_residual) / (point - previous_point)
        guess, previous_point, previous_residual = point - residual / slope, point, residual
    start = int(min(feasible, max_offset))
    scaled_offset, _ = find_min_feasible([compute_residual], grid, start, infeasible + 1)
    return scaled_offset / _FIXED_POINT_SCALE


_find_cached_offset = lru_cache(maxsize=4096)(_find_offset)


def _approximate_offset(terms: Sequence[Term], mean: float, log_tail: float) -> tuple[float, float]:
    """Return a guess at `_find_offset`, and at the slope of its residual there.

    They come from the Cornish-Fisher expansion, and affect only the running time.
    """
    size, first_moment, second_moment, third_moment = 0, 0.0, 0.0, 0.0
    for value, count in terms:
        deviation = value - mean
        size += count
        first_moment += (power := count * deviation)
        second_moment += (power := power * deviation)
        third_moment += power * deviation
    shift, second_moment = first_moment / size, max(second_moment, 1e-100)
    standard_deviation = math.sqrt(second_moment / (size * (size + 1)))
    skewness = 2 * (third_moment - 3 * shift * second_moment) / second_moment**1.5
    # A rational approximation of the normal quantile: Abramowitz and Stegun (1964), 26.2.22.
    root = max(math.sqrt(-2 * log_tail), 0.1)
    z_score = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))
    hazard = (z_score + math.sqrt(z_score**2 + 3)) / 2
    correction = min(max(skewness * z_score / 3, -0.5), 2)
    quantile = z_score + (correction * z_score - skewness / 3) / 2
    slope = -hazard / (math.sqrt(2) * root * standard_deviation * (1 + correction))
    return shift + standard_deviation * quantile, slope
