"""The power of Gaffke's non-inferiority test on the wins, losses and ties of two models."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from pac_size.core.numerics.gamma_sums import Term, compute_log_probability_above_zero
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible, find_min_feasible_up_to
from pac_size.core.stats.mcnemar import (
    compute_acceptance_probabilities,
    compute_disagreement_probabilities,
)

_ROUNDING_TOLERANCE, _COARSE_TOLERANCE = 1e-9, 1e-4
# Below this many discordant pairs, every outcome at the boundary is tested.
_MIN_INTERPOLATED_COUNT = 1000


class NonInferiorityTest:
    """A test that the difference in accuracy is at least `required_difference`, which is <= 0.

    Power is computed at `significance_level`, for the true `expected_difference` and the
    probability `disagreement` of a discordant pair.
    """

    def __init__(
        self,
        disagreement: Fraction,
        expected_difference: Fraction,
        required_difference: Fraction,
        significance_level: Fraction,
    ):
        self._disagreement = disagreement
        self._required_difference = float(required_difference)
        self._log_significance_level = math.log(significance_level)
        self._loss_probability = (disagreement - expected_difference) / (2 * disagreement)
        self._compute_cached_residual = cache(self._compute_residual)

    def compute_power(self, sample_size: int) -> float:
        """Return the power at `sample_size`, rounded down.

        Each outcome that is counted was verified to pass the test, or dominates one that was.
        """
        min_count, _ = compute_disagreement_probabilities(sample_size, self._disagreement)
        find_max_disagreements = self._create_boundary_search(sample_size, sample_size)

        def is_accepted(n: int, loss_count: int) -> bool:
            if min_count >= _MIN_INTERPOLATED_COUNT:
                if n > find_max_disagreements(n - 2 * loss_count):
                    return False
                terms = self._create_terms(n, loss_count, sample_size)
                log_p_value = compute_log_probability_above_zero(terms, _COARSE_TOLERANCE)
                if loss_count <= n and log_p_value < self._log_significance_level:
                    return True
            return self._compute_cached_residual(n, loss_count, sample_size) > 0

        counts, loss_count = self._find_first_critical_value(sample_size, sample_size)
        critical_values = [loss_count]
        for n in counts[1:]:
            loss_count += is_accepted(n, loss_count + 1)
            critical_values.append(loss_count)
        return self._sum_acceptance_probabilities(sample_size, critical_values)

    def estimate_power(self, sample_size: int, test_sample_size: int) -> float:
        """Approximate the power at `sample_size` from a few evaluations of the test.

        Outcomes are tested with the ties that `test_sample_size` examples would have.
        """
        find_max_disagreements = self._create_boundary_search(sample_size, test_sample_size)
        counts, loss_count = self._find_first_critical_value(sample_size, test_sample_size)
        critical_values = [loss_count]
        for n in counts[1:]:
            if n <= find_max_disagreements(n - 2 * loss_count - 2):
                loss_count += 1
            critical_values.append(loss_count)
        return self._sum_acceptance_probabilities(sample_size, critical_values)

    def _create_boundary_search(
        self, sample_size: int, test_sample_size: int
    ) -> Callable[[int], int]:
        """Return a cached search for the most discordant pairs that pass, by their net wins."""
        min_count, weights = compute_disagreement_probabilities(sample_size, self._disagreement)

        @cache
        def find_max_disagreements(net_wins: int) -> int:
            """Return the largest passing count: at fixed `net_wins`, more pairs add variance."""
            min_loss_count = max(0, -net_wins, (min_count - net_wins + 1) // 2)
            max_offset = max(0, (min_count + len(weights) - net_wins) // 2 - min_loss_count)
            residuals = [
                lambda offset: self._compute_cached_residual(
                    net_wins + 2 * (min_loss_count + offset),
                    min_loss_count + offset,
                    test_sample_size,
                )
            ]
            min_rejected = find_min_feasible_up_to(residuals, SIZE_GRID, max_offset, min_value=0)
            return net_wins + 2 * (
                min_loss_count + (min_rejected[0] - 1 if min_rejected else max_offset)
            )

        return find_max_disagreements

    def _find_first_critical_value(
        self, sample_size: int, test_sample_size: int
    ) -> tuple[range, int]:
        """Return the non-negligible counts of discordant pairs, and the first's critical value.

        Each extra discordant pair raises the critical value by 0 or 1.
        """
        min_count, weights = compute_disagreement_probabilities(sample_size, self._disagreement)
        initial_guess = (
            min_count
            - self._required_difference * test_sample_size
            - math.sqrt(-1.5 * self._log_significance_level * min_count)
        ) / 2
        residuals = [
            lambda loss_count: self._compute_cached_residual(
                min_count, loss_count, test_sample_size
            )
        ]
        start = int(min(initial_guess, min_count))
        min_rejected, _ = find_min_feasible(residuals, SIZE_GRID, start, min_value=0)
        return range(min_count, min_count + len(weights)), min_rejected - 1

    def _sum_acceptance_probabilities(self, sample_size: int, critical_values: list[int]) -> float:
        """Return the power at `sample_size` of a test with `critical_values`, rounded down."""
        min_count, weights = compute_disagreement_probabilities(sample_size, self._disagreement)
        probabilities = compute_acceptance_probabilities(
            min_count, critical_values, self._loss_probability
        )
        return math.sumprod(weights, probabilities) * (1 - _ROUNDING_TOLERANCE)

    def _compute_residual(self, n: int, loss_count: int, sample_size: int) -> float:
        """Return a value above 0 if `loss_count` of `n` discordant pairs prove non-inferiority."""
        if loss_count > n:
            return -9.0
        terms = self._create_terms(n, loss_count, sample_size)
        log_p_value = compute_log_probability_above_zero(terms)
        return math.sqrt(-log_p_value) - math.sqrt(-self._log_significance_level)

    def _create_terms(self, n: int, loss_count: int, sample_size: int) -> list[Term]:
        """Return the gamma terms of the losses, ties and wins, whose sum gives the p-value."""
        required_difference = self._required_difference
        terms = [
            (required_difference + 1, loss_count + 1),
            (required_difference, sample_size - n),
            (required_difference - 1, n - loss_count),
        ]
        return [(weight, count) for weight, count in terms if count > 0]
