"""The margin of error between the true error and the empirical error."""

from typing import override

from pac_size.core.bounds.definitions import BoundStrategy
from pac_size.core.problems.empirical_error import (
    EmpiricalErrorProblem,
    get_guarantee_template,
    get_strategy,
)
from pac_size.core.problems.problem import Solution


class MarginProblem(EmpiricalErrorProblem):
    """A one- or two-sided bound on the generalization gap, optionally up to an error count."""

    @property
    @override
    def result_columns(self) -> tuple[str, ...]:
        columns = super().result_columns
        return (*columns, "errors") if self.has_error_argument else columns

    @property
    @override
    def strategy(self) -> BoundStrategy:
        return get_strategy(self.guarantee)._replace(caps_error_count=self.has_error_argument)

    @property
    @override
    def guarantee_template(self) -> str:
        return get_guarantee_template(self.guarantee, capped=self.has_error_argument)

    @override
    def solve(self, initial_guess: int) -> Solution:
        return (
            self.solve_with_errors(self.applied_bounds, initial_guess)
            if self.has_error_argument
            else super().solve(initial_guess)
        )
