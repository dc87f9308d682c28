"""A confidence bound on a mean reference score, from a judge's scores and a few random labels.

The judge's score is a control variate, and its unknown mean is a nuisance parameter. The examples
must be independent, and labelled at random. docs/bounds.md has the proof.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import mul
from typing import NamedTuple

from pac_size.core.numerics.gamma_sums import Term, compute_log_probability_above_zero
from pac_size.core.numerics.search import Grid, find_min_feasible_up_to
from pac_size.core.stats.gaffke import GaffkeSample

STATEMENT = (
    "The estimate is mean(y - 2f/3) over the labelled examples plus 2/3 mean(f) over all, for "
    "reference scores y and judge scores f. A confidence bound inverts Gaffke's test of its terms, "
    "maximized over a confidence interval for the judge's mean. The labelled examples must be a "
    "uniformly random subset."
)
SOURCE = (
    "This project's construction, not peer reviewed, from Gaffke's bound (proved by Vlassis and "
    "Thomas (2026) in a preprint) and Berger and Boos (1994). See docs/bounds.md"
)
MAX_JUDGE_LEVEL = 100
"""A judge's score is an integer level, from 0 to this."""

_JUDGE_WEIGHT = 2 / 3
_NUISANCE_RISK_FRACTION = 1 / 50
_LOG_SLOPE_RISK_FRACTION = math.log(1e-3)
_MIN_CELL_COUNT, _MAX_CELL_COUNT, _MAX_RESIDUAL_VALUES = 8, 128, 1000
_ROUNDING_ERROR = 1e-12
_FIXED_POINT_SCALE = 10**15
_FINE_GRID, _COARSE_GRID = Grid(exact_below=10**4, digits=4), Grid(exact_below=10**3, digits=3)
# The cost model counts complex logarithms. It affects only the time and the tightness.
_MAX_TOTAL_COST, _SEARCH_TAIL_COUNT, _OVERHEAD_TERM_COUNT = 8e6, 14, 12


class JudgedSample(NamedTuple):
    """Reference scores from 0 to 1 and judge levels. Neither mapping may be empty."""

    labelled_counts: Mapping[tuple[float, int], int]
    """The number of labelled examples with each reference score and judge level."""
    unlabelled_counts: Mapping[int, int]
    """The number of unlabelled examples with each judge level."""

    def count_levels(self) -> Counter[int]:
        """Return the number of all examples with each judge level."""
        counts = Counter(self.unlabelled_counts)
        for (_, level), count in self.labelled_counts.items():
            counts[level] += count
        return counts

    def compute_judge_mean(self) -> float:
        """Return the mean of the judge's scores on all examples, from 0 to 1."""
        labelled, unlabelled = self
        level_sum = sum(level * n for (_, level), n in labelled.items())
        level_sum += sum(level * n for level, n in unlabelled.items())
        return level_sum / (MAX_JUDGE_LEVEL * (sum(labelled.values()) + sum(unlabelled.values())))

    def estimate_mean(self) -> float:
        """Return an unbiased estimate of the mean reference score. It may lie outside [0, 1]."""
        labelled, weight = self.labelled_counts, _JUDGE_WEIGHT / MAX_JUDGE_LEVEL
        correction = math.fsum((y - weight * level) * n for (y, level), n in labelled.items())
        return correction / sum(labelled.values()) + _JUDGE_WEIGHT * self.compute_judge_mean()

    def reflect_scores(self) -> JudgedSample:
        """Return the sample of 1 minus each score, whose upper bound is 1 minus the lower bound."""
        labelled: Counter[tuple[float, int]] = Counter()
        for (score, level), count in self.labelled_counts.items():
            labelled[1 - score, MAX_JUDGE_LEVEL - level] += count
        unlabelled = {MAX_JUDGE_LEVEL - level: n for level, n in self.unlabelled_counts.items()}
        return JudgedSample(labelled, unlabelled)


def compute_judged_bounds(
    sample: JudgedSample, log_alpha: float, *, is_two_sided: bool = True, interval_count: int = 1
) -> tuple[float, float]:
    """Return lower and upper confidence bounds on the mean reference score of `sample`.

    Each fails with probability at most exp(`log_alpha`). Unless `is_two_sided`, the upper is 1.
    A fixed amount of work is shared by `interval_count` calls, so a greater count widens them.
    """
    log_level = log_alpha + math.log1p(-_NUISANCE_RISK_FRACTION)
    max_cost = _MAX_TOTAL_COST / (2 * interval_count)
    sides = [sample.reflect_scores(), sample] if is_two_sided else [sample.reflect_scores()]
    tests = [_MeanTest(side, log_level, max_cost) for side in sides]
    low, high = _bound_judge_mean(
        sample.count_levels(),
        log_alpha + math.log(_NUISANCE_RISK_FRACTION / 2),
        is_exact=any(test.max_cell_count >= _MIN_CELL_COUNT for test in tests),
    )
    lower = 1 - tests[0].find_upper_bound(1 - high, 1 - low)
    return lower, tests[1].find_upper_bound(low, high) if is_two_sided else 1.0


class _MeanTest:
    """The test of a mean reference score at `log_level`. Its weights are n times the proof's W."""

    def __init__(self, sample: JudgedSample, log_level: float, max_cost: float) -> None:
        self._log_level = log_level
        self._labelled_count = sum(sample.labelled_counts.values())
        self._unlabelled_count = sum(sample.unlabelled_counts.values())
        total_count = self._labelled_count + self._unlabelled_count
        self._unlabelled_weight = _JUDGE_WEIGHT * self._labelled_count / total_count
        self._labelled_weight = _JUDGE_WEIGHT - self._unlabelled_weight
        residuals: dict[float, int] = defaultdict(int)
        for (score, level), count in sample.labelled_counts.items():
            residuals[score - self._labelled_weight * level / MAX_JUDGE_LEVEL] += count
        self._residuals = sorted(_round_residuals_up(residuals).items())
        self._unlabelled_scores = [
            (level / MAX_JUDGE_LEVEL, n) for level, n in sorted(sample.unlabelled_counts.items())
        ]
        self._estimate = min(1.0, max(0.0, sample.estimate_mean()))
        judge_mean = sample.compute_judge_mean()
        terms = self._list_terms(self._estimate, judge_mean, judge_mean)
        self._margin_guess = _guess_margin(terms, self._labelled_count, log_level)
        self.max_cell_count = max_cost / _estimate_tail_cost(terms, log_level) - _SEARCH_TAIL_COUNT

    def find_upper_bound(self, low: float, high: float) -> float:
        """Return a mean from which on all are rejected, for judge means from `low` to `high`.

        Both methods bound the same maximum p-value, so the choice may depend on the data.
        """
        if self.max_cell_count >= _MIN_CELL_COUNT:
            return self._maximize_over_cells(low, high)

        def bound_log_p_value(mean: float) -> float:
            return _compute_log_chernoff_bound(*(self._list_terms(mean, x, x) for x in (low, high)))

        return _invert_test(
            bound_log_p_value, self._log_level, self._estimate, self._margin_guess, _COARSE_GRID
        )

    def _maximize_over_cells(self, low: float, high: float) -> float:
        """Return the greatest bound of equal cells of judge means, from `low` to `high`."""
        log_level = self._log_level + math.log1p(-math.exp(_LOG_SLOPE_RISK_FRACTION))
        position, slope = _bound_slope(
            self._labelled_count, self._unlabelled_count, self._log_level + _LOG_SLOPE_RISK_FRACTION
        )
        cell_count = math.ceil(min(_MAX_CELL_COUNT * slope, self.max_cell_count))
        width = (high - low) / cell_count

        def bound_log_p_value(index: int, mean: float) -> float:
            start = low + index * width
            point = start + position * width
            terms = self._list_terms(mean, point + slope * width, point)
            terms[0] = self._compute_max_weight(mean, start + width, start), 1
            return compute_log_probability_above_zero(terms)

        # The maximum is usually in the first or the last cell, which spares the other searches.
        bound = self._estimate
        for index in dict.fromkeys([0, cell_count - 1, *range(cell_count)]):
            if bound < 1 and (index == 0 or bound_log_p_value(index, bound) > log_level):
                test = partial(bound_log_p_value, index)
                guess = 1.02 * (bound - self._estimate) or self._margin_guess
                bound = max(bound, _invert_test(test, log_level, self._estimate, guess, _FINE_GRID))
        return bound

    def _list_terms(self, mean: float, labelled_mean: float, unlabelled_mean: float) -> list[Term]:
        """Return the terms for `mean`, with M first, given a judge mean for each kind of term."""
        shift = self._labelled_weight * labelled_mean - mean + _ROUNDING_ERROR
        weight, centre = self._unlabelled_weight, unlabelled_mean - _ROUNDING_ERROR
        return [
            (self._compute_max_weight(mean, labelled_mean, unlabelled_mean), 1),
            *[(residual + shift, n) for residual, n in self._residuals],
            *[(weight * (score - centre), n) for score, n in self._unlabelled_scores],
        ]

    def _compute_max_weight(
        self, mean: float, labelled_mean: float, unlabelled_mean: float
    ) -> float:
        return 2 * _ROUNDING_ERROR + max(
            1 - mean + self._labelled_weight * labelled_mean,
            self._unlabelled_weight * (1 - unlabelled_mean),
        )


def _estimate_tail_cost(terms: Sequence[Term], log_level: float) -> float:
    """Return the approximate cost of one exact tail. It grows where the first term dominates."""
    deviation = math.sqrt(sum(c * c * n for c, n in terms[1:])) + _ROUNDING_ERROR
    step_count = min(1000, 25 - 30 * log_level * terms[0][0] / deviation)
    return (len(terms) + _OVERHEAD_TERM_COUNT) * step_count


def _bound_slope(
    labelled_count: int, unlabelled_count: int, log_risk: float
) -> tuple[float, float]:
    """Return the point at which to evaluate a cell, and the shift that covers the rest of it.

    Both are fractions of the cell's width. They fail with probability at most exp(`log_risk`), by
    Chernoff's bounds on the means of `labelled_count` and `unlabelled_count` unit exponentials.
    """
    exponent = math.log(4) - log_risk
    (labelled_min, labelled_max), (unlabelled_min, unlabelled_max) = (
        (max(0.0, 1 - math.sqrt(2 * x)), 1 + math.sqrt(2 * x) + x)
        for x in (exponent / labelled_count, exponent / unlabelled_count)
    )
    upward_slope = 1 - unlabelled_min / labelled_max
    if not labelled_min:
        return 0.0, upward_slope
    downward_slope = unlabelled_max / labelled_min - 1
    position = upward_slope / (upward_slope + downward_slope)
    return position, position * downward_slope


def _round_residuals_up(counts: Mapping[float, int]) -> Mapping[float, int]:
    """Return `counts`, rounded up to `_MAX_RESIDUAL_VALUES` steps if it has more values."""
    if len(counts) <= _MAX_RESIDUAL_VALUES:
        return counts
    maximum = max(counts)
    step = (maximum - min(counts)) / _MAX_RESIDUAL_VALUES
    rounded: Counter[float] = Counter()
    for value, count in counts.items():
        rounded[maximum - (maximum - value) // step * step] += count
    return rounded


def _bound_judge_mean(
    level_counts: Counter[int], log_level: float, *, is_exact: bool
) -> tuple[float, float]:
    """Return an interval that contains Gaffke's for the judge's mean, at `log_level` a side."""
    levels, counts = zip(*sorted(level_counts.items()), strict=True)

    def find_upper_bound(scores: Sequence[float]) -> float:
        if is_exact:
            return GaffkeSample(scores, counts).compute_upper_bound(1, log_level)

        def list_terms(mean: float) -> list[Term]:
            mean -= _ROUNDING_ERROR
            return [(1 - mean, 1), *zip([score - mean for score in scores], counts, strict=True)]

        estimate = math.sumprod(scores, counts) / sum(counts)
        guess = _guess_margin(list_terms(estimate), sum(counts), log_level)
        return _invert_test(
            lambda mean: _compute_log_chernoff_bound(list_terms(mean)),
            log_level,
            estimate,
            guess,
            Grid(exact_below=100, digits=2),
        )

    scores = [level / MAX_JUDGE_LEVEL for level in levels]
    return 1 - find_upper_bound([1 - score for score in scores]), find_upper_bound(scores)


def _guess_margin(terms: Sequence[Term], sample_size: int, log_level: float) -> float:
    """Return the initial guess of a search, which affects only its running time."""
    deviation = math.sqrt(sum(c * c * n for c, n in terms))
    return (math.sqrt(-2 * log_level) * deviation - log_level * terms[0][0] / 4) / (sample_size + 1)


def _invert_test(
    bound_log_p_value: Callable[[float], float],
    log_level: float,
    estimate: float,
    margin_guess: float,
    grid: Grid,
) -> float:
    """Return the least mean above `estimate`, by a margin on `grid`, that is rejected, or 1."""

    def compute_residual(scaled_margin: int) -> float:
        mean = estimate + scaled_margin / _FIXED_POINT_SCALE
        # Square roots make the residual nearly linear, which speeds up the search.
        return math.sqrt(-log_level) - math.sqrt(-min(0.0, max(bound_log_p_value(mean), -1e12)))

    # The last grid point below 1 decides at once whether any mean is rejected.
    max_margin = grid.round_down(max(0, int((1 - _ROUNDING_ERROR - estimate) * _FIXED_POINT_SCALE)))
    guess = grid.round_up(int(margin_guess * _FIXED_POINT_SCALE))
    while max_margin > 0:
        guess = min(max(guess, 1), max_margin)
        if solution := find_min_feasible_up_to([compute_residual], grid, guess):
            return estimate + solution[0] / _FIXED_POINT_SCALE
        if guess == max_margin:
            break
        guess = grid.round_up(2 * guess)
    return 1.0


def _compute_log_chernoff_bound(*sums: Sequence[Term]) -> float:
    """Return an upper bound on ln P(sum > 0) for each of `sums`, and their convex combinations.

    It is the greatest log moment generating function at one tilt. Any tilt would be valid.
    """
    # The tilt minimizes the product of the bounds, which keeps it away from every pole.
    weights, shapes = zip(*chain(*sums), strict=True)
    tilt, max_tilt, tilted = 0.0, 1 / max(weights), list(weights)
    for _ in range(30):  # Newton's method, kept between 0 and the pole.
        slope = math.sumprod(tilted, shapes)
        step = -slope / math.sumprod(map(mul, tilted, tilted, strict=True), shapes)
        previous_tilt = tilt
        tilt = min(max(tilt + step, tilt / 4), (tilt + 4 * max_tilt) / 5, 0.999999 * max_tilt)
        if slope * (previous_tilt - tilt) < 0.2:
            break
        tilted = [c / (1 - c * tilt) for c in weights]
    log_bound = -min(sum([n * math.log1p(-c * tilt) for c, n in terms]) for terms in sums)
    return log_bound + 1e-9 * (1 + abs(log_bound)) + 1e-14 * sum(shapes)
