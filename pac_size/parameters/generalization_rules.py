"""Validation rules for the problems on true error, margins, excess risk and label noise."""

lazy from fractions import Fraction

from pac_size.core.spaces.families import FAMILIES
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
lazy from pac_size.core.problems.problem import Problem
lazy from pac_size.core.problems.risk_minimization import LabelNoiseProblem
lazy from pac_size.core.problems.true_error import TrueErrorProblem

ALL_SPACES = tuple(FAMILIES)
GENERALIZATION_PARAMETERS = ("samples", "epsilon", "delta", "share", "models", "require")


def check_held_out_parameters(problem: Problem) -> None:
    """Raise if `problem` has `share` without a held-out test, or `require` equal to 1."""
    if "share" in problem.arguments and problem.space.name != "test":
        raise ParameterCombinationError(
            "`share` requires one trained model, because training changes the predicted positives. "
            "For example: `space=test epsilon=2% delta=5% share=3%`."
        )
    if problem.arguments.get("require") == 1:
        reason = "no sample proves zero error. Give a lower value, or a finite `population`."
        raise InvalidParameterError("require", problem.arguments["require"], reason)


def _check_error_rate_below_epsilon(problem: TrueErrorProblem) -> None:
    errors, samples = problem.errors, problem.samples
    error_rate = Fraction(errors, samples) if errors and samples else problem.error_rate
    if "epsilon" in problem.arguments and error_rate >= problem.epsilon:
        raise InfeasibleProblemError(
            f"An error rate of {float(error_rate):g} on the sample (`errors`, `error_rate`) is at "
            f"or above `epsilon={problem.epsilon}`, and no number of examples proves a true error "
            "that low. Raise `epsilon`, or bound the difference with `guarantee=gap`."
        )


def _check_label_noise(problem: LabelNoiseProblem) -> None:
    space = problem.space
    if 2 * Fraction(problem.noise) >= 1:
        reason = (
            "labels with a noise rate of 0.5 carry no information. Give a rate below 0.5; "
            "if most labels are wrong, swap the classes and give 1 minus the rate."
        )
        raise InvalidParameterError("noise", problem.noise, reason)
    if space.family.held_out:
        raise ParameterCombinationError(
            "`noise` assumes that some hypothesis has zero error, which with "
            f"`space={space.name}` is the claim under test. Remove it: a test "
            "set proves an error against its own labels, as in `space=test epsilon=15% "
            "expected_error=12%`. On clean labels, the error is at most that plus the noise."
        )
    if space.features.classes > 2:
        reason = "`noise` is for two classes. Use `guarantee=excess`, which allows any noise."
        raise InvalidParameterError("classes", space.features.classes, reason)


TRUE_ERROR_RULES = ProblemRules(
    (*GENERALIZATION_PARAMETERS, "errors", "error_rate"),
    "a bound on the true error. Remove it.",
    checks=(
        check_held_out_parameters,
        check_error_count,
        check_single_unknown,
        _check_error_rate_below_epsilon,
    ),
    spaces=ALL_SPACES,
)
MARGIN_RULES = ProblemRules(
    TRUE_ERROR_RULES.accepted_parameters,
    "a generalization gap, which holds for any noise. Remove it, or remove `guarantee`.",
    checks=(check_held_out_parameters, check_error_count, check_single_unknown),
    guarantees=MARGIN_GUARANTEES,
    spaces=ALL_SPACES,
)
EXCESS_RISK_RULES = ProblemRules(
    GENERALIZATION_PARAMETERS,
    "`guarantee=excess`, which holds for any error rate and noise. Remove one of them.",
    checks=(check_held_out_parameters, check_single_unknown),
    guarantees=("excess",),
    spaces=ALL_SPACES,
)
LABEL_NOISE_RULES = ProblemRules(
    (*GENERALIZATION_PARAMETERS, "noise"),
    "a problem with `noise`, which holds for any error rate. Remove one of them.",
    checks=(check_held_out_parameters, _check_label_noise, check_single_unknown),
    spaces=ALL_SPACES,
)
