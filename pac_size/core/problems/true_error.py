"""The default guarantee: few enough errors on the sample prove a low true error."""

from collections.abc import Iterator
from typing import override
lazy from fractions import Fraction

from pac_size.core.bounds.definitions import AppliedBound, BoundStrategy
from pac_size.core.bounds.finite import BINOMIAL
from pac_size.core.bounds.registry import get_applied_bounds
from pac_size.core.problems.empirical_error import (
    EmpiricalErrorProblem,
    get_guarantee_template,
    get_strategy,
)
from pac_size.core.problems.problem import Solution
lazy from pac_size.core.bounds.inversion import find_min_epsilon

ERRORS_ALLOWED_STRATEGY = BoundStrategy(direct=("error",))
ZERO_ERROR_STRATEGY = get_strategy("error")


class TrueErrorProblem(EmpiricalErrorProblem):
    """Every hypothesis with at most k errors has true error at most epsilon."""

    result_columns = ("epsilon", "delta", "samples", "errors")
    guarantee_template = get_guarantee_template("error", capped=True)

    @property
    @override
    def strategy(self) -> BoundStrategy:
        return ERRORS_ALLOWED_STRATEGY if self.errors or self.error_rate else ZERO_ERROR_STRATEGY

    @property
    @override
    def assumes_no_errors(self) -> bool:
        return not self.has_error_argument

    @override
    def solve(self, initial_guess: int) -> Solution:
        if self.samples and self.has_error_argument and self.solved_column == "epsilon":
            return self.solve_with_errors(self._allocate_delta(self.samples), initial_guess)
        return self.solve_with_errors(self.applied_bounds, initial_guess)

    def _allocate_delta(self, samples: int) -> tuple[AppliedBound, ...]:
        """Return the bounds for `samples`, with a union bound over choices that use the errors.

        The allocation assumes zero errors, so that it is independent of the observed count.
        """
        applied_bounds = get_applied_bounds(self.space, ZERO_ERROR_STRATEGY, self.bound)
        if len(applied_bounds) == 1 and not applied_bounds[0].bound.select_parameters:
            return applied_bounds
        binomial_bounds = tuple(
            applied_bound for applied_bound in applied_bounds if applied_bound.bound is BINOMIAL
        )
        remaining_bounds = tuple(
            applied_bound
            for applied_bound in applied_bounds
            if applied_bound not in binomial_bounds
        )
        if (
            binomial_bounds
            and find_min_epsilon(
                binomial_bounds + remaining_bounds, samples, 0, Fraction(self.delta)
            )[1]
            in binomial_bounds
        ):
            return binomial_bounds
        return tuple(
            applied_bound._replace(
                uses_half_delta=bool(binomial_bounds),
                is_data_dependent=applied_bound in remaining_bounds,
            )
            for applied_bound in applied_bounds
        )

    @override
    def get_assumptions(self) -> Iterator[str]:
        if not self.space.family.held_out:
            yield "The learner must make {errors} on the sample, which no bound promises."
