"""Test whether an observed error count proves a required accuracy."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, override

from pac_size.core.numerics.digits import RoundedDecimal
from pac_size.core.problems.problem import Problem, Solution
from pac_size.core.spaces import Space
lazy from pac_size.core.problems.acceptance import AcceptanceNumberProblem
lazy from pac_size.core.problems.finite_population import (
    FinitePopulationAcceptanceProblem,
    FinitePopulationErrorRateProblem,
)
lazy from pac_size.core.problems.true_error import TrueErrorProblem


class ThresholdTest(Problem):
    """The required accuracy is certified if the errors are at most the acceptance number."""

    result_columns = (
        "delta",
        "samples",
        "errors",
        "value",
        "lower",
        "upper",
        "require",
        "certified",
    )
    guarantee_template = "{every} that makes {count} on them has an accuracy of at least {lower}"
    solved_column = "lower"

    def __init__(self, space: Space, arguments: Mapping[str, Any]) -> None:
        super().__init__(space, arguments)
        error_bound_problem = self._error_bound_problem
        for name in ("source", "sampling_phrase", "sampling_assumption"):
            vars(self)[name] = getattr(error_bound_problem, name)

    def _omit_arguments(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name not in names}

    @property
    def _error_bound_problem(self) -> Problem:
        """The subproblem that bounds the true error from the observed errors."""
        arguments = self._omit_arguments("require", "epsilon")
        if "population" in arguments:
            return FinitePopulationErrorRateProblem(self.space, arguments)
        return TrueErrorProblem(self.space, arguments)

    @property
    def _acceptance_problem(self) -> Problem:
        """The subproblem that finds the acceptance number for the required accuracy."""
        arguments = self._omit_arguments("errors", "error_rate")
        if "population" in arguments:
            return FinitePopulationAcceptanceProblem(self.space, arguments)
        return AcceptanceNumberProblem(self.space, arguments)

    @override
    def solve(self, initial_guess: int) -> Solution:
        error_bound = self._error_bound_problem.solve(initial_guess)
        acceptance, errors = self._acceptance_problem.solve(initial_guess), error_bound.errors or 0
        return self.create_solution(
            error_bound.proof,
            bound=error_bound.bound,
            errors=errors,
            value=RoundedDecimal.from_ratio(
                1 - Fraction(errors, error_bound.samples), round_up=False
            ),
            lower=RoundedDecimal.from_ratio(1 - Fraction(error_bound.epsilon), round_up=False),
            upper=RoundedDecimal(1),
            certified=acceptance.errors is not None and errors <= acceptance.errors,
        )

    @override
    def get_bound_inputs(self, solution: Solution) -> tuple[int, Decimal]:
        problem = self._error_bound_problem
        return problem.get_bound_inputs(problem.solve(1))

    @override
    def get_derivation(self, solution: Solution) -> Iterator[str]:
        return self._error_bound_problem.get_derivation(self._error_bound_problem.solve(1))

    @override
    def get_infeasibility_reason(self, solution: Solution) -> str:
        return ""
