"""The base class of the problems that are solved with the registry of bounds."""

from abc import abstractmethod
from decimal import Decimal
from typing import Any, override
lazy from fractions import Fraction

from pac_size.core.bounds.definitions import AppliedBound, BoundStrategy
from pac_size.core.bounds.registry import get_applied_bounds, list_applicable_bounds
from pac_size.core.problems.problem import Problem, Solution
from pac_size.core.spaces import Space
from pac_size.core.spaces.features import Features
lazy from pac_size.core.bounds.inversion import (
    find_min_delta,
    find_min_epsilon,
    find_min_sample_size,
)

_MIN_POOLED_DELTA = Decimal("1e-1000")


class GeneralizationProblem(Problem):
    """A problem whose `strategy` selects the generalization bounds to invert."""

    @property
    @abstractmethod
    def strategy(self) -> BoundStrategy:
        """The rule that selects and applies the bounds."""

    @property
    @override
    def applied_bounds(self) -> tuple[AppliedBound, ...]:
        return get_applied_bounds(self.space, self.strategy, self.bound)

    @property
    @override
    def other_bounds(self) -> list[str]:
        return [
            name for name in list_applicable_bounds(self.space, self.strategy) if name != self.bound
        ]

    @property
    @override
    def columns(self) -> tuple[str, ...]:
        if "share" in self.arguments:
            return "share", *self.result_columns, "pool", "bound"
        return super().columns

    @property
    @override
    def next_step(self) -> str:
        if "share" in self.arguments and not self.samples and self.bound != "anytime":
            return "draw that many examples, and score the model once on those of the subgroup."
        return super().next_step

    @override
    def solve(self, initial_guess: int) -> Solution:
        return self.invert_bounds(self.applied_bounds, 0, initial_guess)

    def invert_bounds(
        self, applied_bounds: tuple[AppliedBound, ...], errors: int, initial_guess: int
    ) -> Solution:
        """Solve `applied_bounds` for the unknown one of samples, epsilon and delta.

        `errors` is the error count on the sample, and `initial_guess` an initial guess at the size.
        """
        if self.samples is None and (closed_form := applied_bounds[0].bound.closed_form_size):
            return self.create_solution(
                applied_bounds[0], samples=closed_form[0](self.space, self.epsilon, self.delta)
            )
        if self.samples is None:
            exact_arguments = Fraction(self.epsilon), Fraction(self.delta)
            samples, applied_bound = find_min_sample_size(
                applied_bounds, errors, *exact_arguments, initial_guess
            )
            return self.create_solution(applied_bound, samples=samples)
        if self.solved_column == "epsilon":
            epsilon, applied_bound = find_min_epsilon(
                applied_bounds, self.samples, errors, Fraction(self.delta)
            )
            return self.create_solution(applied_bound, epsilon=epsilon)
        delta, applied_bound = find_min_delta(
            applied_bounds, self.samples, errors, Fraction(self.epsilon)
        )
        return self.create_solution(applied_bound, delta=delta)

    @override
    def create_solution(self, applied_bound: AppliedBound | None, **solved_fields: Any) -> Solution:
        solution = super().create_solution(applied_bound, **solved_fields)
        if "share" not in self.arguments or not _MIN_POOLED_DELTA <= solution.delta < 1:
            return solution
        # The subgroup count in the total sample is binomial, so the bound on errors applies to it.
        applied_bounds = get_applied_bounds(
            Space("test", Features(), ()), BoundStrategy(("error",)), "binomial"
        )
        exact_arguments = Fraction(self.arguments["share"]), Fraction(solution.delta)
        return solution._replace(
            pool=find_min_sample_size(applied_bounds, solution.samples - 1, *exact_arguments)[0]
        )
