"""Hypergeometric tails and confidence bounds, for sampling without replacement."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.logmath import compute_log_binomial_pmf
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible_up_to
from pac_size.core.stats.hypergeometric_bounds import Table, bound_log_tail, bound_log_tails

_MAX_TERMS, _MAX_EXACT_COUNT = 50_000, 3000
_NEGLIGIBLE_TERM = 1e-13
_MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 2, 256


class HypergeometricSample(NamedTuple):
    """A simple random sample of `sample_size` items from `population_size`, without replacement."""

    population_size: int
    sample_size: int

    def compute_log_tail(self, error_count: int, defect_count: int) -> float:
        """Return ln P(X <= `error_count`), rounded up, for a population with `defect_count`."""
        population_size, sample_size = self
        if error_count < sample_size - (population_size - defect_count) or error_count < 0:
            return -math.inf
        if error_count >= min(sample_size, defect_count):
            return 0.0
        if error_count * population_size < sample_size * defect_count:
            return self._bracket_log_lower_tail(error_count, defect_count)[1]
        return math.log1p(
            -math.exp(
                self._bracket_log_lower_tail(
                    sample_size - error_count - 1, population_size - defect_count
                )[0]
            )
        )

    def _bracket_log_lower_tail(self, error_count: int, defect_count: int) -> tuple[float, float]:
        """Return lower and upper bounds on the log tail, for `error_count` below the mean.

        The ratios of successive terms decrease, so a geometric series bounds the remainder.
        """
        population_size, sample_size = self
        sampling_fraction, non_defect_count, non_defect_surplus = (
            Fraction(sample_size, population_size),
            population_size - defect_count,
            population_size - defect_count - sample_size,
        )
        # A ratio of binomial terms, in which the large factors cancel analytically.
        log_term = (
            compute_log_binomial_pmf(FLOAT, error_count, defect_count, sampling_fraction)
            + compute_log_binomial_pmf(
                FLOAT, sample_size - error_count, non_defect_count, sampling_fraction
            )
            - compute_log_binomial_pmf(FLOAT, sample_size, population_size, sampling_fraction)
        )
        total, term, ratio = 1.0, 1.0, 0.0
        for k in range(error_count, max(-1, error_count - _MAX_TERMS), -1):
            ratio = k * (non_defect_surplus + k) / ((defect_count - k + 1) * (sample_size - k + 1))
            term *= ratio
            total += term
            if term < _NEGLIGIBLE_TERM:
                break
        rounding_error = FLOAT.bound_rounding_error(abs(log_term))
        low, high = math.log(total), math.log(total + term * ratio / (1 - ratio))
        return log_term + low - rounding_error, log_term + high + rounding_error

    def compute_tail_residual(
        self, error_count: int, defect_count: int, significance_level: Fraction
    ) -> float:
        """Return a residual that is at most 0 if the tail is at most `significance_level`.

        The tail is that of `compute_log_tail` for `error_count` and `defect_count`. The residual is
        nearly linear, and a tie is resolved in exact arithmetic.
        """
        log_tail, log_significance_level = (
            min(self.compute_log_tail(error_count, defect_count), 0),
            FLOAT.ln(*significance_level.as_integer_ratio()),
        )
        smaller_count, larger_count = sorted((defect_count, self.sample_size))
        is_close = (
            0
            <= log_tail - log_significance_level
            < 4 * FLOAT.bound_rounding_error(-log_significance_level)
        )
        if is_close and min(smaller_count, self.population_size - larger_count) <= _MAX_EXACT_COUNT:
            return (
                0.0
                if self._compute_exact_tail(error_count, smaller_count, larger_count)
                <= significance_level
                else 1e-12
            )
        return math.sqrt(-log_significance_level) - math.sqrt(-max(log_tail, -1e15))

    def _compute_exact_tail(
        self, error_count: int, smaller_count: int, larger_count: int
    ) -> Fraction:
        """Return the tail as a fraction. It is symmetric in the sample size and defect count."""
        complement_count = self.population_size - larger_count
        if complement_count < smaller_count:  # The sum over the complement has fewer terms.
            counts, remaining_count = (
                range(smaller_count - error_count, complement_count + 1),
                self.population_size - smaller_count,
            )
            combination_count = sum(
                math.comb(smaller_count, k) * math.comb(remaining_count, complement_count - k)
                for k in counts
            )
            return Fraction(combination_count, math.comb(self.population_size, complement_count))
        combination_count = sum(
            math.comb(larger_count, k) * math.comb(complement_count, smaller_count - k)
            for k in range(error_count + 1)
        )
        return Fraction(combination_count, math.comb(self.population_size, smaller_count))

    def find_max_defect_count(self, error_count: int, significance_level: Fraction) -> int:
        """Return the largest defect count that `error_count` does not reject.

        This is the exact upper confidence bound at `significance_level`.
        """
        residuals = [
            lambda defect_count: self.compute_tail_residual(
                error_count, defect_count, significance_level
            )
        ]
        search_start = max(
            error_count,
            int(error_count / self.sample_size * self.population_size * (1 - 1e-9)) // 2,
        )
        min_rejected = find_min_feasible_up_to(
            residuals, SIZE_GRID, self.population_size, search_start
        )
        return min_rejected[0] - 1 if min_rejected else self.population_size

    def find_count_exceeding_margin(
        self, margin: Fraction, significance_level: Fraction
    ) -> int | None:
        """Return an error count whose upper bound exceeds its rate by over `margin`, or None.

        The bound is at `significance_level`.
        """
        margin_ratio = margin.as_integer_ratio()
        widest_interval_count = self._estimate_widest_interval_count(margin_ratio)
        for error_counts in (
            range(widest_interval_count, self._get_max_error_count(margin_ratio) + 1),
            range(widest_interval_count - 1, -1, -1),
        ):
            error_count = self._scan_error_counts(error_counts, margin_ratio, significance_level)
            if error_count is not None:
                return error_count
        return None

    def _scan_error_counts(
        self, error_counts: range, margin_ratio: tuple[int, int], significance_level: Fraction
    ) -> int | None:
        """Return the first of `error_counts` that exceeds the margin `margin_ratio`, or None.

        The tail increases with the error count and decreases with the defect count, so one
        evaluation covers a range of error counts. Two faster upper bounds are tried before it.
        """
        population_size, sample_size = self
        log_level = FLOAT.ln(*significance_level.as_integer_ratio())
        # One more count in a range raises the residual by about this value.
        residual_per_count = 1.5 / math.sqrt(sample_size * (1 - sample_size / population_size) + 1)
        step_size, batch_size = 0, 0
        while error_counts:
            if covered_count := self._count_covered_errors(error_counts, margin_ratio, log_level):
                error_counts = error_counts[covered_count:]
                continue
            if batch_size > max(step_size, _MIN_BATCH_SIZE - 1):
                tables = [self._create_table(k, k, margin_ratio) for k in error_counts[:batch_size]]
                if bound_log_tails(tables, is_upper=True) < log_level:
                    error_counts = error_counts[batch_size:]
                    batch_size = min(2 * batch_size, _MAX_BATCH_SIZE)
                    continue
                batch_size //= 4
            low, high = sorted((error_counts[0], error_counts[: step_size + 1][-1]))
            residual = self.compute_tail_residual(
                high, self._get_min_exceeding_defect_count(low, margin_ratio), significance_level
            )
            if residual <= 0:
                error_counts = error_counts[step_size + 1 :]
                batch_size = min(batch_size + 1, _MAX_BATCH_SIZE)
                step_size += 1 + step_size // 4 if residual < -residual_per_count else 0
            elif low == high:
                return low
            else:
                step_size //= 2
        return None

    def _count_covered_errors(
        self, error_counts: range, margin_ratio: tuple[int, int], log_level: float
    ) -> int:
        """Return how many leading `error_counts` one geometric bound puts below `log_level`."""
        first = error_counts[0]
        log_tail, slope = bound_log_tail(self._create_table(first, first, margin_ratio))
        step_size = int(0.7 * (log_level - log_tail) / slope)
        if step_size < _MIN_BATCH_SIZE:
            return 0
        while step_size:
            low, high = sorted((first, error_counts[: step_size + 1][-1]))
            if bound_log_tail(self._create_table(low, high, margin_ratio))[0] < log_level:
                return high - low + 1
            step_size //= 2
        return 1

    def _get_max_error_count(self, margin_ratio: tuple[int, int]) -> int:
        numerator, denominator = margin_ratio
        return (self.sample_size * (denominator - numerator) - 1) // denominator

    def _estimate_widest_interval_count(self, margin_ratio: tuple[int, int]) -> int:
        numerator, denominator = margin_ratio
        estimate = int(self.sample_size * (0.5 - numerator / denominator * 2 / 3))
        return min(self._get_max_error_count(margin_ratio), max(0, estimate))

    def _get_min_exceeding_defect_count(
        self, error_count: int, margin_ratio: tuple[int, int]
    ) -> int:
        (population_size, sample_size), (numerator, denominator) = self, margin_ratio
        scaled_rate = error_count * denominator + sample_size * numerator
        return population_size * scaled_rate // (sample_size * denominator) + 1

    def _create_table(self, low: int, high: int, margin_ratio: tuple[int, int]) -> Table:
        """Return a table whose tail bounds those of the error counts from `low` to `high`."""
        population_size, sample_size = self
        unsampled_defects = self._get_min_exceeding_defect_count(low, margin_ratio) - high
        remaining_count = population_size - sample_size - unsampled_defects
        return high, sample_size - high, unsampled_defects, remaining_count


def iter_candidate_sizes(
    population_size: int, min_size: int, margin: Fraction, significance_level: Fraction
) -> Iterator[int]:
    """Yield sample sizes from `min_size` to `population_size` that may prove `margin`.

    A batch of sizes is skipped if a lower bound on their tails exceeds `significance_level`.
    """
    margin_ratio = margin.as_integer_ratio()
    log_level = FLOAT.ln(*significance_level.as_integer_ratio())
    sizes, batch_size = range(min_size, population_size + 1), _MAX_BATCH_SIZE // 8
    while sizes:
        tables = []
        for sample_size in sizes[:batch_size]:
            sample = HypergeometricSample(population_size, sample_size)
            error_count = sample._estimate_widest_interval_count(margin_ratio)
            tables.append(sample._create_table(error_count, error_count, margin_ratio))
        if bound_log_tails(tables, is_upper=False) > log_level:
            sizes = sizes[batch_size:]
            batch_size = min(batch_size + 1 + batch_size // 4, _MAX_BATCH_SIZE)
        elif batch_size > 1:
            batch_size //= 2
        else:
            yield sizes[0]
            sizes = sizes[1:]
