"""Acceptance sampling: the acceptance number for a sample size, or both together."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import override

from pac_size.core.bounds.definitions import AppliedBound, BoundStrategy
from pac_size.core.bounds.inversion import find_max_error_count, find_min_sample_size
from pac_size.core.numerics.arithmetic import FLOAT, Arithmetic, Real, evaluate_with_exact_sign
from pac_size.core.numerics.digits import RoundedDecimal, format_with_separators
from pac_size.core.numerics.logmath import MAX_CONVERGENTS, compute_log_binomial_cdf
from pac_size.core.numerics.search import SIZE_GRID, Grid, find_min_feasible
from pac_size.core.problems.empirical_error import get_guarantee_template, get_strategy
from pac_size.core.problems.generalization import GeneralizationProblem
from pac_size.core.problems.problem import DEFAULT_DELTA, DEFAULT_POWER, Solution
from pac_size.core.problems.true_error import ERRORS_ALLOWED_STRATEGY

_FLOAT_PRECISION_GRID = Grid(exact_below=10**11, digits=11)


class AcceptanceProblem(GeneralizationProblem):
    """A problem whose solution includes an acceptance number: the errors a model may make."""

    expected_error: Decimal

    @property
    @override
    def result_columns(self) -> tuple[str, ...]:
        columns = "epsilon", "delta", "samples", "errors"
        return (*columns, "pass_chance") if "expected_error" in self.arguments else columns

    @property
    @override
    def strategy(self) -> BoundStrategy:
        return get_strategy(self.guarantee)

    @property
    @override
    def guarantee_template(self) -> str:
        return get_guarantee_template(self.guarantee, capped=True)

    @override
    def get_notes(self, solution: Solution) -> Iterator[str]:
        if solution.pass_chance is not None:
            yield (
                "Power: a model with true error {expected_error} passes this test with probability "
                "at least {pass_chance}."
            )

    def _compute_log_power(self, arithmetic: Arithmetic, samples: int, errors: int) -> Real:
        # With an odd number of convergents, a truncated tail is an underestimate.
        expected_error = Fraction(self.expected_error)
        return compute_log_binomial_cdf(
            arithmetic, errors, samples, expected_error, MAX_CONVERGENTS - 1
        )

    def _create_acceptance_solution(
        self, applied_bound: AppliedBound, samples: int, errors: int
    ) -> Solution:
        if "expected_error" not in self.arguments:
            return self.create_solution(applied_bound, samples=samples, errors=errors)
        log_power = self._compute_log_power(FLOAT, samples, errors)
        if log_power > -1e-7 and errors < samples and self.expected_error:
            rounded_power = RoundedDecimal("0.999999")  # The power is strictly below 1.
        elif log_power < -1e6:
            rounded_power = RoundedDecimal(0)
        else:
            rounded_power = RoundedDecimal.from_log(
                lambda arithmetic: (self._compute_log_power(arithmetic, samples, errors),),
                round_up=False,
            )
        return self.create_solution(
            applied_bound, samples=samples, errors=errors, pass_chance=rounded_power
        )


class AcceptanceNumberProblem(AcceptanceProblem):
    """The maximum error count on `samples` examples that still proves the guarantee."""

    solved_column = "errors"
    samples: int
    delta = DEFAULT_DELTA

    @override
    def solve(self, initial_guess: int) -> Solution:
        epsilon_and_delta = Fraction(self.epsilon), Fraction(self.delta)
        errors, applied_bound = find_max_error_count(
            self.applied_bounds, self.samples, *epsilon_and_delta
        )
        return (
            self.create_solution(applied_bound)
            if errors is None
            else self._create_acceptance_solution(applied_bound, self.samples, errors)
        )

    @override
    def get_infeasibility_reason(self, solution: Solution) -> str:
        if solution.errors is not None:
            return ""
        required_size, _ = find_min_sample_size(
            self.applied_bounds, 0, Fraction(self.epsilon), Fraction(self.delta)
        )
        return f"even with no errors, this takes {format_with_separators(required_size)} examples"


class AcceptancePlanProblem(AcceptanceProblem):
    """The smallest test that proves epsilon and accepts the expected model with `power`."""

    power = DEFAULT_POWER

    @property
    @override
    def strategy(self) -> BoundStrategy:
        return ERRORS_ALLOWED_STRATEGY if self.guarantee == "error" else super().strategy

    @override
    def solve(self, initial_guess: int) -> Solution:
        """Search over acceptance numbers, in which the power is non-monotonic.

        The power with one example fewer is at least that of a fractional size, which is monotonic.
        A search with one example fewer therefore excludes every count below its result, and a
        linear scan continues from there.
        """
        epsilon_and_delta, applied_bounds = (
            (Fraction(self.epsilon), Fraction(self.delta)),
            self.applied_bounds,
        )
        power_ratio, size_by_error_count = self.power.as_integer_ratio(), {0: 1}

        @cache
        def find_sample_size(errors: int, grid: Grid) -> tuple[int, AppliedBound]:
            nearest_count = min(
                size_by_error_count, key=lambda known_count: abs(known_count - errors)
            )
            size_by_error_count[errors], applied_bound = find_min_sample_size(
                applied_bounds, errors, *epsilon_and_delta, size_by_error_count[nearest_count], grid
            )
            return size_by_error_count[errors], applied_bound

        def compute_power_residual(errors: int, samples: int) -> Real:
            return evaluate_with_exact_sign(
                lambda arithmetic: (
                    arithmetic.ln(*power_ratio),
                    -self._compute_log_power(arithmetic, samples, errors),
                )
            )

        def compute_relaxed_residual(errors: int) -> float:
            samples = _FLOAT_PRECISION_GRID.round_down(
                find_sample_size(errors, _FLOAT_PRECISION_GRID)[0] - 1
            )
            log_power = self._compute_log_power(FLOAT, samples, errors)
            return _linearize_power(FLOAT.ln(*power_ratio)) - _linearize_power(log_power)

        expected_error = Fraction(self.expected_error)
        if self.strategy.caps_error_count:
            # The approximate size for a margin is the initial guess.
            scaled_variance = (
                -1.4
                * FLOAT.ln(*self.delta.as_integer_ratio())
                * expected_error
                * (1 - expected_error)
            )
            initial_guess = int(scaled_variance / epsilon_and_delta[0] ** 2)
        errors, initial_guess = 0, int(initial_guess * expected_error) + 1
        if compute_power_residual(0, find_sample_size(0, SIZE_GRID)[0]) > 0:
            errors, _ = find_min_feasible(
                [compute_relaxed_residual], SIZE_GRID, initial_guess=initial_guess
            )
            while compute_power_residual(errors, find_sample_size(errors, SIZE_GRID)[0]) > 0:
                errors += 1
        samples, applied_bound = find_sample_size(errors, SIZE_GRID)
        if self.strategy.caps_error_count:  # Near a rate of one half, one size allows many counts.
            errors = find_max_error_count([applied_bound], samples, *epsilon_and_delta)[0] or errors
        return self._create_acceptance_solution(applied_bound, samples, errors)


def _linearize_power(log_power: float) -> float:
    """Return an increasing transform of `log_power` that is nearly linear in the error count."""
    log_complement = math.log(max(-math.expm1(log_power), 1e-300))
    return math.sqrt(-log_complement) - math.sqrt(-log_power)
