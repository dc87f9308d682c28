"""The verdict of a gate on an observed error count."""

from collections.abc import Iterator
from decimal import Decimal

from pac_size.core.numerics.digits import format_percentage
from pac_size.core.problems.problem import Solution
from pac_size.reporting.gate_summary import (
    GateStatus,
    classify_failure,
    define_statuses,
    describe_projection,
    format_gate_verdict,
    format_population,
)
lazy from pac_size.evaluation.intervals import SignificanceLevel
lazy from pac_size.evaluation.projection import project_sample_size
lazy from pac_size.evaluation.samples import impute_scores
lazy from pac_size.evaluation.settings import create_settings

_MAX_PROJECTED_PILOT_SIZE = 10**12


def _get_status(solution: Solution) -> GateStatus:
    if solution.certified:
        return GateStatus.CERTIFIED
    goal = solution.question.arguments["require"]
    return classify_failure(solution.value, Decimal(1), goal, is_lower_better=False)


def format_count_verdict(solution: Solution) -> str:
    """Return the verdict on the required accuracy of `solution`, as one line."""
    arguments = solution.question.arguments
    subject = "the accuracy" + format_population(arguments.get("population"))
    goal = format_percentage(arguments["require"])
    return format_gate_verdict(_get_status(solution), subject, goal, solution.delta)


def describe_count_gate(solution: Solution) -> Iterator[str]:
    """Yield the goal of `solution`, why it fails, and any projected size."""
    problem, status = solution.question, _get_status(solution)
    goal = problem.arguments["require"]
    yield f"Goal: accuracy of at least {format_percentage(goal)}."
    yield from define_statuses([status], is_lower_better=False)
    if status is not GateStatus.UNPROVED:
        return
    if solution.bound != "binomial" or problem.space.name != "test":
        yield f"No size is projected for the bound {solution.bound}."
        return
    arguments = {"require": goal, "delta": solution.delta}
    settings = create_settings(arguments, "predictions", is_paired=False)
    error_count = solution.errors or 0
    sample = impute_scores((solution.samples - error_count, error_count), (1.0, 0.0))
    level = SignificanceLevel(settings, problem.model_count)
    if solution.samples <= _MAX_PROJECTED_PILOT_SIZE and (
        size := project_sample_size(sample, 0, level)
    ):
        yield describe_projection(size, settings.power)
    else:
        yield "No size is projected, as the value is too close to the goal."
