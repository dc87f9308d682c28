"""Validate a problem against the rules of its type, and the checks that several types use."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pac_size.core.problems.problem import Problem
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError

MARGIN_GUARANTEES = ("gap", "two-sided")


class ProblemRules(NamedTuple):
    """The arguments that one type of problem accepts. All others are rejected."""

    accepted_parameters: tuple[str, ...]
    """Includes `models` if the problem applies a Bonferroni correction for several models."""
    usage_hint: str
    """Completes "... does not apply to": what the problem is, and how to correct the call."""
    checks: tuple[Callable[[Any], None], ...] = ()
    """Called in order with the problem. Each raises if the problem is invalid."""
    guarantees: tuple[str, ...] = ("error",)
    spaces: tuple[str, ...] = ("test",)


def validate_problem(problem: Problem, rules: ProblemRules) -> None:
    """Raise if `problem` has an argument that `rules` do not accept, or fails one of its checks."""
    if name := next(_get_unsupported_parameters(problem, rules), None):
        raise ParameterCombinationError(f"`{name}` does not apply to {rules.usage_hint}")
    for check in rules.checks:
        check(problem)
    # The registry raises for a bound that does not apply. A problem that does not use the
    # registry has no applied bounds, and accepts only its method.
    if not problem.applied_bounds and problem.bound not in ("best", problem.method):
        raise ParameterCombinationError(
            f"`bound={problem.bound}` does not apply to {rules.usage_hint}"
        )


def _get_unsupported_parameters(problem: Problem, rules: ProblemRules) -> Iterator[str]:
    if problem.space.name not in rules.spaces:
        yield f"space={problem.space.name}"
    for name in problem.arguments:
        if name not in (*rules.accepted_parameters, "guarantee", "bound"):
            yield name
    if "models" in dict(problem.space.options) and "models" not in rules.accepted_parameters:
        yield "models"
    if problem.guarantee not in rules.guarantees:
        yield f"guarantee={problem.guarantee}"


def check_single_unknown(problem: Problem) -> None:
    """Raise unless `problem` has exactly two of `samples`, `epsilon` and `delta`."""
    known_count = sum(name in problem.arguments for name in ("samples", "epsilon", "delta"))
    if known_count == 3:
        raise ParameterCombinationError(
            "`samples`, `epsilon` and `delta` are all given, which leaves nothing to solve "
            "for. Remove the one to solve for."
        )
    if known_count < 2:
        raise ParameterCombinationError(
            "Give two of `samples`, `epsilon` and `delta`, to get the third."
        )


def check_error_count(problem: Problem) -> None:
    """Raise if `problem` has both `errors` and `error_rate`, or more `errors` than `samples`."""
    arguments = problem.arguments
    if "errors" in arguments and "error_rate" in arguments:
        raise ParameterCombinationError(
            "`errors` and `error_rate` both give the error count. Remove one of them."
        )
    if "samples" in arguments and arguments.get("errors", 0) > arguments["samples"]:
        reason = (
            f"that is more than `samples={arguments['samples']}`. Give the sample's error count."
        )
        raise InvalidParameterError("errors", arguments["errors"], reason)
