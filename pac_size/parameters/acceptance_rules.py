"""Validation rules for acceptance numbers, test plans and sequential tests."""

from decimal import Decimal
from fractions import Fraction

from pac_size.core.problems.problem import MAX_POWER
from pac_size.exceptions import InvalidParameterError, LimitExceededError, ParameterCombinationError
from pac_size.parameters.generalization_rules import (
    ALL_SPACES,
    GENERALIZATION_PARAMETERS,
    check_held_out_parameters,
)
from pac_size.parameters.problem_validation import MARGIN_GUARANTEES, ProblemRules
lazy from pac_size.core.problems.acceptance import AcceptancePlanProblem, AcceptanceProblem
lazy from pac_size.core.problems.sequential import SequentialTestProblem

# Beyond these limits, a plan needs more examples than could be scored.
_MAX_EXPECTED_ERROR_RATIO = Fraction(999, 1000)
_MIN_EPSILON, _MIN_MARGIN = "1e-9", "1e-5"

_MIN_SEQUENTIAL_EXPECTED_ERROR = Decimal("1e-12")
_MAX_STAGE_COUNT = 1000
_SEQUENTIAL_EXAMPLE = "`space=test epsilon=2% expected_error=1% sequential=True`"


def _check_expected_error_context(problem: AcceptanceProblem) -> None:
    if "expected_error" in problem.arguments and not problem.space.family.held_out:
        reason = "`expected_error` plans a held-out test. Use `space=test`, or `error_rate`."
        raise InvalidParameterError("space", problem.space.name, reason)
    if "epsilon" not in problem.arguments or not hasattr(problem, "delta"):
        raise ParameterCombinationError("`expected_error` needs `epsilon` and `delta`. Give both.")


def _check_test_plan(problem: AcceptancePlanProblem) -> None:
    if problem.samples is not None:
        raise ParameterCombinationError(
            "`expected_error` solves for the size, so remove `samples`, or add `epsilon` to get "
            "the acceptance number. For a test that is already scored, give `errors` instead."
        )
    _check_expected_error_context(problem)
    min_epsilon = _MIN_MARGIN if problem.strategy.caps_error_count else _MIN_EPSILON
    if problem.epsilon < Decimal(min_epsilon):
        reason = f"the limit for such a plan is {min_epsilon}. Give at least that."
        raise InvalidParameterError("epsilon", problem.epsilon, reason)
    max_expected_error = _MAX_EXPECTED_ERROR_RATIO * Fraction(problem.epsilon)
    if problem.guarantee == "error" and problem.expected_error > max_expected_error:
        raise InvalidParameterError(
            "expected_error",
            problem.expected_error,
            f"no test has the power to separate this from `epsilon={problem.epsilon}`. Give at "
            "most 0.999 times epsilon, raise `epsilon`, or for a margin of that width add "
            "`guarantee=two-sided`.",
        )


def _check_sequential_parameters(problem: SequentialTestProblem) -> None:
    def format_error(reason: str) -> str:
        return f"`sequential` {reason}. For example: {_SEQUENTIAL_EXAMPLE}."

    if problem.arguments.get("expected_error", 0) < _MIN_SEQUENTIAL_EXPECTED_ERROR:
        raise ParameterCombinationError(format_error("needs `expected_error`, of at least 1e-12"))
    if problem.samples or problem.bound not in ("best", "sequential"):
        raise ParameterCombinationError(
            format_error("chooses its own sizes and bound, so remove `samples` and `bound`")
        )
    if problem.power > MAX_POWER:
        raise LimitExceededError(format_error(f"needs `power` of at most {MAX_POWER}"))


def _check_stage_count(problem: SequentialTestProblem) -> None:
    if problem.exceeds_stage_count(_MAX_STAGE_COUNT):
        raise LimitExceededError(
            f"`sequential`: this plan would exceed {_MAX_STAGE_COUNT:,} stages, which is the "
            "limit. Lower `expected_error`, raise `epsilon`, or remove `sequential`."
        )


ACCEPTANCE_NUMBER_RULES = ProblemRules(
    (*GENERALIZATION_PARAMETERS, "expected_error"),
    "an acceptance number: `samples`, `epsilon` and `delta` together solve for the errors to "
    "allow. Remove it, or remove the one to solve for.",
    checks=(check_held_out_parameters, _check_expected_error_context),
    guarantees=("error", *MARGIN_GUARANTEES),
    spaces=ALL_SPACES,
)
ACCEPTANCE_PLAN_RULES = ProblemRules(
    (*ACCEPTANCE_NUMBER_RULES.accepted_parameters, "power"),
    "a test plan (`expected_error`), which solves for the acceptance number. Remove one of them.",
    checks=(check_held_out_parameters, _check_test_plan),
    guarantees=("error", *MARGIN_GUARANTEES),
    spaces=ALL_SPACES,
)
SEQUENTIAL_TEST_RULES = ProblemRules(
    (*ACCEPTANCE_PLAN_RULES.accepted_parameters, "sequential"),
    f"a sequential test. Remove it, as in {_SEQUENTIAL_EXAMPLE}.",
    checks=(
        check_held_out_parameters,
        _check_sequential_parameters,
        _check_test_plan,
        _check_stage_count,
    ),
    spaces=ALL_SPACES,
)
