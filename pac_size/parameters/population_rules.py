"""Validation rules for the problems on a finite population."""

from fractions import Fraction

from pac_size.exceptions import (
    InfeasibleProblemError,
    InvalidParameterError,
    ParameterCombinationError,
)
from pac_size.parameters.problem_validation import (
    MARGIN_GUARANTEES,
    ProblemRules,
    check_error_count,
    check_single_unknown,
)
lazy from pac_size.core.problems.finite_population import (
    FinitePopulationAcceptanceProblem,
    FinitePopulationPlanProblem,
    FinitePopulationProblem,
)

_EXAMPLE = "`space=test population=2000 epsilon=2% expected_error=1%`"
_USAGE_HINT = f"this problem with a `population`. Remove it, as in {_EXAMPLE}."
_PARAMETERS = ("population", "samples", "epsilon", "delta", "models")
_MAX_ACCEPTANCE_NUMBER = 10**6


def _check_sample_size(problem: FinitePopulationProblem) -> None:
    if (problem.samples or 0) > problem.population:
        reason = f"the sample size exceeds `population={problem.population}`."
        raise InvalidParameterError("samples", problem.samples, reason)


def _check_errors_below_epsilon(problem: FinitePopulationProblem) -> None:
    if problem.solved_column == "samples" and (
        problem.arguments.get("errors", 0) >= problem.min_rejectable_defect_count
        or Fraction(problem.arguments.get("error_rate", 0)) > Fraction(problem.epsilon) * 99 / 100
    ):
        raise InfeasibleProblemError(
            f"`errors` or `error_rate` is too high to prove `epsilon={problem.epsilon}`, even on "
            "the entire population, or is within 1% of that limit. Lower it, or raise `epsilon`."
        )


def _check_expected_error(problem: FinitePopulationAcceptanceProblem) -> None:
    if "epsilon" not in problem.arguments:
        raise ParameterCombinationError(
            f"`expected_error` needs `epsilon` or `require`, as in {_EXAMPLE}."
        )
    max_defect_count = problem.min_rejectable_defect_count - 1
    if "expected_error" in problem.arguments and problem.expected_defect_count > max_defect_count:
        reason = (
            f"that is {problem.expected_defect_count:,} defective items, and the limit is "
            f"{max_defect_count:,}. Give a lower rate."
        )
        raise InvalidParameterError("expected_error", problem.expected_error, reason)


def _check_acceptance_number(problem: FinitePopulationPlanProblem) -> None:
    if problem.estimate_acceptance_number() > _MAX_ACCEPTANCE_NUMBER:
        reason = "the acceptance number would exceed the limit of 1,000,000. Give a lower rate."
        raise InvalidParameterError("expected_error", problem.expected_error, reason)


def _check_margin_parameters(problem: FinitePopulationProblem) -> None:
    arguments = problem.arguments
    if "delta" not in arguments or ("samples" in arguments) == ("epsilon" in arguments):
        raise ParameterCombinationError(
            "A margin on a `population` takes `delta`, and `samples` or `epsilon`."
        )


POPULATION_ERROR_RATE_RULES = ProblemRules(
    (*_PARAMETERS, "errors", "error_rate", "require"),
    _USAGE_HINT,
    checks=(
        check_single_unknown,
        _check_sample_size,
        check_error_count,
        _check_errors_below_epsilon,
    ),
)
POPULATION_INTERVAL_RULES = ProblemRules(
    ("population", "samples", "delta", "models", "errors", "error_rate"),
    _USAGE_HINT,
    checks=(check_single_unknown, _check_sample_size, check_error_count),
    guarantees=MARGIN_GUARANTEES,
)
POPULATION_ACCEPTANCE_RULES = ProblemRules(
    (*_PARAMETERS, "expected_error", "require"),
    _USAGE_HINT,
    checks=(_check_sample_size, _check_expected_error),
)
POPULATION_PLAN_RULES = ProblemRules(
    ("population", "epsilon", "delta", "models", "expected_error", "require", "power"),
    _USAGE_HINT,
    checks=(_check_expected_error, _check_acceptance_number),
)
POPULATION_MARGIN_RULES = ProblemRules(
    _PARAMETERS,
    _USAGE_HINT,
    checks=(_check_sample_size, _check_margin_parameters),
    guarantees=MARGIN_GUARANTEES,
)
