"""Sequential tests: the stopping boundary, and the power and mean sample size of a plan."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from operator import mul
from typing import NamedTuple

from pac_size.core.numerics.arithmetic import (
    FLOAT,
    Arithmetic,
    Real,
    Terms,
    evaluate_with_exact_sign,
)
from pac_size.core.numerics.logmath import compute_log_binomial_pmf
from pac_size.core.numerics.search import SIZE_GRID, find_max_feasible, find_min_feasible

_ROUNDING_TOLERANCE = 1e-9


class SequentialOutcome(NamedTuple):
    """The operating characteristics, at the expected error, of the stages up to `last_stage`."""

    mean_sample_size: float
    acceptance_probability: float
    continuation_probability: float
    width: int
    """The rejection number of stage k is the smaller of k + width and last_stage + 1."""
    last_stage: int


class StoppingBoundary:
    """Wald's likelihood ratio boundary for P = `expected_error` against `epsilon`.

    Stage k accepts k errors once the ratio reaches 1 / `significance_level`. A plan must accept
    with probability `power`.
    """

    def __init__(
        self,
        expected_error: Fraction,
        epsilon: Fraction,
        significance_level: Fraction,
        power: float,
    ):
        self._expected_error, self._power = expected_error, power
        self._ratios = (
            expected_error / epsilon,
            (1 - expected_error) / (1 - epsilon),
            significance_level,
        )
        self.get_stage_size = cache(self._compute_stage_size)
        self._get_error_probabilities = cache(self._compute_error_probabilities)

    def find_best_plan(self, max_sample_size: int) -> SequentialOutcome:
        """Return the plan of minimum mean sample size that ends by `max_sample_size`.

        If no such plan has the required power, extend the limit to the earliest that one does.
        """
        last_stage = (
            find_max_feasible(
                lambda k: self.get_stage_size(k) - max_sample_size, SIZE_GRID, max_sample_size
            )
            or 0
        )
        find_shortest_plan = cache(lambda width: self._find_shortest_plan(width, last_stage))
        initial_guess = int(2 * self.get_stage_size(0) * self._expected_error) + 2
        width, _ = find_min_feasible(
            [lambda w: -1 if w > last_stage or find_shortest_plan(w) else 1],
            SIZE_GRID,
            initial_guess,
        )
        if not find_shortest_plan(width):
            while not (plan := self._find_shortest_plan(last_stage + 1, last_stage)):
                last_stage = 2 * last_stage + 1
            return self.find_best_plan(self.get_stage_size(plan.last_stage))
        # A wider plan rejects later but has fewer stages. The mean size is not unimodal in the
        # width, so the search continues past its first minimum.
        plans: list[SequentialOutcome] = []
        while not plans or width <= min(last_stage + 1, 1.1 * min(plans).width + 3):
            *_, plan = self._iter_outcomes(
                width, (find_shortest_plan(width) or plans[-1]).last_stage
            )
            plans.append(plan)
            width += 1
        return min(plans)

    def compute_curtailed_mean(self, sample_size: int, error_count: int) -> float:
        """Return the mean size of a test of `sample_size`, stopped at `error_count` + 1 errors."""
        probabilities = self._get_error_probabilities(sample_size)[: error_count + 1]
        expected_remaining_errors = sum(
            (error_count + 1 - observed_count) * probability
            for observed_count, probability in enumerate(probabilities)
        )
        return (error_count + 1 - expected_remaining_errors) / float(self._expected_error)

    def _compute_stage_size(self, error_count: int) -> int:
        def compute_residual_terms(arithmetic: Arithmetic, m: int) -> Terms:
            log_error_ratio, log_correct_ratio, log_level = (
                arithmetic.ln(*ratio.as_integer_ratio()) for ratio in self._ratios
            )
            return (
                -log_level,
                -error_count * log_error_ratio,
                -(m - error_count) * log_correct_ratio,
            )

        correct_count = (
            sum(compute_residual_terms(FLOAT, error_count))
            / -compute_residual_terms(FLOAT, error_count + 1)[2]
        )
        initial_guess = error_count + int(correct_count) + 1

        def compute_residual(m: int) -> Real:
            return evaluate_with_exact_sign(partial(compute_residual_terms, m=m))

        return find_min_feasible([compute_residual], SIZE_GRID, initial_guess)[0]

    def _compute_error_probabilities(self, sample_size: int) -> list[float]:
        probabilities = []
        for error_count in range(sample_size + 1):
            log_pmf = compute_log_binomial_pmf(
                FLOAT, error_count, sample_size, self._expected_error
            )
            probabilities.append(math.exp(log_pmf))
            if error_count > sample_size * self._expected_error and probabilities[-1] < 1e-18:
                break
        return probabilities

    def _find_shortest_plan(self, width: int, last_stage: int) -> SequentialOutcome | None:
        for outcome in self._iter_outcomes(width, last_stage):
            if outcome.acceptance_probability >= self._power:
                return outcome
            if outcome.acceptance_probability + outcome.continuation_probability < self._power:
                break
        return None

    def _iter_outcomes(self, width: int, last_stage: int) -> Iterator[SequentialOutcome]:
        """Yield the outcome after each stage, by propagating the distribution of the error count.

        By Wald's identity, the mean sample size is the mean final error count divided by P.
        """
        continuation_probabilities, acceptance_probability, expected_final_errors = [1.0], 0.0, 0.0
        for k in range(last_stage + 1):
            increment = self.get_stage_size(k) - (self.get_stage_size(k - 1) if k else 0)
            kernel = self._get_error_probabilities(increment)[::-1]
            band_width = min(width, last_stage + 1 - k)
            padded = [0.0] * (len(kernel) - 1) + continuation_probabilities
            convolution = [
                sum(map(mul, kernel, padded[i : i + len(kernel)], strict=False))
                for i in range(band_width)
            ]
            rejection_probability = sum(continuation_probabilities) - sum(convolution)
            expected_final_errors += rejection_probability * (k + band_width) + convolution[0] * k
            acceptance_probability += convolution[0]
            continuation_probabilities = convolution[1:]
            mean_sample_size = expected_final_errors / self._expected_error
            yield SequentialOutcome(
                mean_sample_size,
                acceptance_probability * (1 - _ROUNDING_TOLERANCE),
                sum(continuation_probabilities),
                width,
                k,
            )
