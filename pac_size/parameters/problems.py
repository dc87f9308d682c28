"""Select and validate the problem that a set of arguments describes."""

from collections.abc import Mapping
from decimal import Context, Decimal
from typing import Any

from pac_size.core.problems import PROBLEM_METHODS
from pac_size.core.problems.problem import DEFAULT_DELTA, Problem
from pac_size.core.spaces import Space
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.parameters.problem_validation import ProblemRules, validate_problem
lazy from pac_size.core.problems.acceptance import AcceptanceNumberProblem, AcceptancePlanProblem
lazy from pac_size.core.problems.finite_population import (
    FinitePopulationAcceptanceProblem,
    FinitePopulationErrorRateProblem,
    FinitePopulationIntervalProblem,
    FinitePopulationPlanProblem,
)
lazy from pac_size.core.problems.finite_population_margin import FinitePopulationMarginProblem
lazy from pac_size.core.problems.interval import IntervalProblem
lazy from pac_size.core.problems.margin import MarginProblem
lazy from pac_size.core.problems.non_inferiority import NonInferiorityProblem
lazy from pac_size.core.problems.paired import PairedProblem
lazy from pac_size.core.problems.risk_minimization import ExcessRiskProblem, LabelNoiseProblem
lazy from pac_size.core.problems.sequential import SequentialTestProblem
lazy from pac_size.core.problems.threshold_test import ThresholdTest
lazy from pac_size.core.problems.true_error import TrueErrorProblem
lazy from pac_size.parameters.acceptance_rules import (
    ACCEPTANCE_NUMBER_RULES,
    ACCEPTANCE_PLAN_RULES,
    SEQUENTIAL_TEST_RULES,
)
lazy from pac_size.parameters.generalization_rules import (
    EXCESS_RISK_RULES,
    LABEL_NOISE_RULES,
    MARGIN_RULES,
    TRUE_ERROR_RULES,
)
lazy from pac_size.parameters.paired_rules import NON_INFERIORITY_RULES, PAIRED_RULES
lazy from pac_size.parameters.population_rules import (
    POPULATION_ACCEPTANCE_RULES,
    POPULATION_ERROR_RATE_RULES,
    POPULATION_INTERVAL_RULES,
    POPULATION_MARGIN_RULES,
    POPULATION_PLAN_RULES,
)

__all__ = ["PROBLEM_METHODS", "check_is_proportion", "create_problem"]

_REQUIRE_EXAMPLE = "`space=test require=90% expected_error=5%`"
_EXACT_CONTEXT = Context(300)


def create_problem(space: Space, arguments: Mapping[str, Any]) -> Problem:
    """Return the validated problem that `arguments` describe on `space`."""
    if "require" in arguments and space.name != "pair":
        arguments = _convert_requirement_to_epsilon(space, arguments)
    if _is_threshold_test(space, arguments):
        # It accepts the arguments that are valid for both of its subproblems.
        create_problem(space, _omit_arguments(arguments, "require", "epsilon"))
        create_problem(space, _omit_arguments(arguments, "epsilon", "errors", "error_rate"))
        return ThresholdTest(space, arguments)
    problem_type, rules = _select_problem_type(space, arguments)
    problem = problem_type(space, arguments)
    validate_problem(problem, rules)
    return problem


def check_is_proportion(require: Decimal) -> None:
    """Raise unless `require`, a required value without a scale, is from 0 to 1."""
    if not 0 <= require <= 1:
        hint = f" For a percentage, write {require}%." if 1 < require <= 100 else ""
        if require < 0:
            hint = " For a non-inferiority margin, give `space=pair`."
        raise InvalidParameterError(
            "require", require, f"give a value from 0 to 1, such as 0.9 or 90%.{hint}"
        )


def _convert_requirement_to_epsilon(space: Space, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return `arguments` with epsilon = 1 - require, and with the default delta if it has none."""
    if space.name != "test":
        raise ParameterCombinationError(
            f"`require` is a required accuracy for a trained model, as in {_REQUIRE_EXAMPLE}. To "
            "size a training set, give the error as `epsilon`, or see `help=forecast`."
        )
    required_accuracy = arguments["require"]
    check_is_proportion(required_accuracy)
    if "epsilon" in arguments:
        raise ParameterCombinationError(
            "`require` and `epsilon` both give the required accuracy. Remove one of them."
        )
    if arguments.get("guarantee", "error") != "error":
        raise ParameterCombinationError(
            f"`require` is a minimum accuracy, and `guarantee={arguments['guarantee']}` a margin. "
            f"Remove one of them, as in {_REQUIRE_EXAMPLE}."
        )
    if (epsilon := _EXACT_CONTEXT.subtract(1, required_accuracy)) == 1:
        raise InvalidParameterError(
            "require", required_accuracy, "every model has that accuracy. Give a value above 0."
        )
    return {"delta": DEFAULT_DELTA, **arguments, "epsilon": epsilon}


def _omit_arguments(arguments: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}


def _is_paired(space: Space, arguments: Mapping[str, Any]) -> bool:
    return (
        space.name == "pair"
        or "disagreement" in arguments
        or arguments.get("bound") in ("mcnemar", "gaffke")
    )


def _has_observed_errors(arguments: Mapping[str, Any]) -> bool:
    return "samples" in arguments and ("errors" in arguments or "error_rate" in arguments)


def _is_threshold_test(space: Space, arguments: Mapping[str, Any]) -> bool:
    return (
        "require" in arguments
        and _has_observed_errors(arguments)
        and not _is_paired(space, arguments)
    )


def _select_problem_type(
    space: Space, arguments: Mapping[str, Any]
) -> tuple[type[Problem], ProblemRules]:
    """Return the class that `arguments` select, and its rules. No other class is imported."""
    guarantee, is_finite = arguments.get("guarantee", "error"), "population" in arguments
    if _is_paired(space, arguments):
        if "require" in arguments:
            return NonInferiorityProblem, NON_INFERIORITY_RULES
        return PairedProblem, PAIRED_RULES
    if "sequential" in arguments or arguments.get("bound") == "sequential":
        return SequentialTestProblem, SEQUENTIAL_TEST_RULES
    if arguments.get("bound") == "hypergeometric" and not is_finite:
        raise InvalidParameterError(
            "bound", "hypergeometric", "this is for a finite population. Add `population=N`."
        )
    if "power" in arguments and "expected_error" not in arguments:
        raise InvalidParameterError(
            "power", arguments["power"], "this belongs to a test plan. Add `expected_error`."
        )
    if guarantee == "excess":
        return ExcessRiskProblem, EXCESS_RISK_RULES
    if "noise" in arguments and guarantee == "error":
        return LabelNoiseProblem, LABEL_NOISE_RULES
    names = arguments.keys()
    if {"samples", "epsilon"} <= names and names & {"delta", "expected_error"}:
        if is_finite:
            return FinitePopulationAcceptanceProblem, POPULATION_ACCEPTANCE_RULES
        return AcceptanceNumberProblem, ACCEPTANCE_NUMBER_RULES
    if "expected_error" in arguments:
        if is_finite:
            return FinitePopulationPlanProblem, POPULATION_PLAN_RULES
        return AcceptancePlanProblem, ACCEPTANCE_PLAN_RULES
    if guarantee == "error":
        if is_finite:
            return FinitePopulationErrorRateProblem, POPULATION_ERROR_RATE_RULES
        return TrueErrorProblem, TRUE_ERROR_RULES
    if _has_observed_errors(arguments):
        if is_finite:
            return FinitePopulationIntervalProblem, POPULATION_INTERVAL_RULES
        return IntervalProblem, MARGIN_RULES
    if is_finite:
        return FinitePopulationMarginProblem, POPULATION_MARGIN_RULES
    return MarginProblem, MARGIN_RULES
