"""Validation rules for paired comparisons and non-inferiority tests."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from pac_size.core.numerics.digits import RoundedDecimal, format_compact_number
from pac_size.core.problems.problem import MAX_POWER
from pac_size.exceptions import LimitExceededError, PacSizeError, ParameterCombinationError
from pac_size.parameters.problem_validation import ProblemRules
lazy from pac_size.core.problems.paired import PairedProblem

_PAIRED_EXAMPLE = "`space=pair disagreement=6% epsilon=2% delta=5%`"
_NON_INFERIORITY_EXAMPLE = "`space=pair disagreement=6% require=-1%`"
_PARAMETERS = ("disagreement", "samples", "epsilon", "delta", "power", "models")

_MIN_SIGNIFICANCE_LEVEL = Fraction(1, 10**12)
_MIN_DISAGREEMENT = Fraction(1, 10**9)
# The maximum ratio of the disagreement to the effect size.
_MAX_PAIRED_RATIO, _MAX_NON_INFERIORITY_RATIO = 2000, 500

type _Violations = Iterator[tuple[type[PacSizeError], str]]
"""The exception class and the reason for each precondition that a problem does not meet."""


def _check_paired_problem(
    problem: PairedProblem,
    *,
    example: str,
    get_test_violations: Callable[[PairedProblem], _Violations],
    max_discordant_count: int,
) -> None:
    if "disagreement" not in problem.arguments:
        raise ParameterCombinationError(
            "`disagreement` and `space=pair` go together. It is the proportion of examples on "
            "which exactly one of two models is correct: at most the sum of their error rates, or "
            f"measured on a pilot. For example: {example}."
        )
    _check_fixed_sample_size(problem)
    for get_violations in (_get_combination_violations, get_test_violations, _get_limit_violations):
        for error_type, reason in get_violations(problem):
            raise error_type(f"`space=pair` {reason}. For example: {example}.")
    effect_size = _get_fraction(problem, "epsilon") - _get_fraction(problem, "require")
    sample_size = problem.samples or problem.estimate_sample_size(effect_size)
    if sample_size * Fraction(problem.disagreement) > max_discordant_count:
        raise LimitExceededError(
            f"`space=pair` has a limit of about {max_discordant_count:,} disagreements in "
            f"this test. Give a larger effect size or fewer `samples`, as in {example}."
        )


def _get_fraction(problem: PairedProblem, name: str) -> Fraction:
    """Return the argument `name` of `problem`, or 0 if it is absent."""
    return Fraction(problem.arguments.get(name, 0))


def _check_fixed_sample_size(problem: PairedProblem) -> None:
    if "sequential" in problem.arguments or problem.bound in ("anytime", "sequential"):
        disagreement = Fraction(problem.disagreement)
        difference = _get_fraction(problem, "epsilon") or disagreement / 3
        loss_rate = max(Fraction(1, 1000), (1 - difference / disagreement) / 2)
        expected_error = format_compact_number(RoundedDecimal.from_ratio(loss_rate, round_up=True))
        raise ParameterCombinationError(
            "`space=pair` cannot stop early, but a test of the challenger can: `space=test "
            f"epsilon=0.5 expected_error={expected_error} sequential=True`, or the same epsilon "
            "with `bound=anytime`. There the samples are disagreements, the errors are the "
            "challenger's losses, and only the challenger can be shown to be better."
        )


def _get_combination_violations(problem: PairedProblem) -> _Violations:
    if abs(_get_fraction(problem, "epsilon")) > Fraction(problem.disagreement):
        reason = "needs `epsilon` to be at most `disagreement`, as errors differ only there"
        yield ParameterCombinationError, reason
    if problem.solved_column == "pass_chance" and "power" in problem.arguments:
        reason = "solves for the power when given `samples` and `epsilon`, so remove `power`"
        yield ParameterCombinationError, reason


def _get_limit_violations(problem: PairedProblem) -> _Violations:
    if Fraction(problem.disagreement) < _MIN_DISAGREEMENT:
        yield LimitExceededError, "has a limit: `disagreement` is at least 1e-9"
    delta_per_pair = problem.tail_count * problem.significance_level
    if delta_per_pair < _MIN_SIGNIFICANCE_LEVEL or problem.power > MAX_POWER:
        reason = f"has limits: `delta` is at least 1e-12 per pair, and `power` at most {MAX_POWER}"
        yield LimitExceededError, reason


def _get_mcnemar_violations(problem: PairedProblem) -> _Violations:
    if problem.samples:
        return
    epsilon = _get_fraction(problem, "epsilon")
    if not epsilon:
        yield ParameterCombinationError, "needs `epsilon` or `samples`"
    if epsilon * _MAX_PAIRED_RATIO < Fraction(problem.disagreement):
        reason = f"has a limit: `epsilon` is at least 1/{_MAX_PAIRED_RATIO} of `disagreement`"
        yield LimitExceededError, reason


def _get_non_inferiority_violations(problem: PairedProblem) -> _Violations:
    required_difference = _get_fraction(problem, "require")
    effect_size = _get_fraction(problem, "epsilon") - required_difference
    if not -1 < required_difference <= 0:
        yield ParameterCombinationError, "plans for a `require` above -100% and at most 0"
    if effect_size <= 0:
        reason = "needs `epsilon`, the expected difference, to be above `require`"
        yield ParameterCombinationError, reason
    min_effect_size = Fraction(problem.disagreement) / _MAX_NON_INFERIORITY_RATIO
    if not problem.samples and effect_size < min_effect_size:
        reason = (
            f"has a limit: `epsilon` is above `require` by 1/{_MAX_NON_INFERIORITY_RATIO} of "
            "`disagreement` or more"
        )
        yield LimitExceededError, reason


PAIRED_RULES = ProblemRules(
    # `sequential` is accepted here so that its check can suggest an alternative.
    (*_PARAMETERS, "sequential"),
    f"a comparison of two models. Remove it, as in {_PAIRED_EXAMPLE}.",
    checks=(
        partial(
            _check_paired_problem,
            example=_PAIRED_EXAMPLE,
            get_test_violations=_get_mcnemar_violations,
            max_discordant_count=200_000_000,
        ),
    ),
    spaces=("pair",),
)
NON_INFERIORITY_RULES = ProblemRules(
    (*_PARAMETERS, "require"),
    f"a non-inferiority test. Remove it, as in {_NON_INFERIORITY_EXAMPLE}.",
    checks=(
        partial(
            _check_paired_problem,
            example=_NON_INFERIORITY_EXAMPLE,
            get_test_violations=_get_non_inferiority_violations,
            max_discordant_count=2_000_000,
        ),
    ),
    spaces=("pair",),
)
