"""The verdict, results and next step that open the report of a solution."""

from collections.abc import Iterator
from decimal import Decimal

from pac_size.core.numerics.digits import (
    RoundedDecimal,
    format_compact_number,
    format_percentage,
    format_with_separators,
)
from pac_size.core.problems.problem import Solution
from pac_size.parameters.problems import create_problem
from pac_size.reporting.columns import DatasetSummary
from pac_size.reporting.count_summary import describe_count_gate, format_count_verdict
from pac_size.reporting.document import VERDICT, Sections, format_list_items
from pac_size.reporting.gate_summary import format_confidence

_TOTAL_SIZE_OPENING = (
    "Label {pool} examples, drawn at random from all the data, to get {samples} of the subgroup "
    "(except with probability {delta}). Given those,"
)
_TOTAL_SIZE_NOTE = (
    "Prevalence: {share}. The subgroup is fixed beforehand, and {pool} examples hold at least "
    "{samples} of it, except with a further probability of {delta}. The rest of this report is "
    "about those {samples}."
)
_SUFFICIENT_OPENING = "{samples} labelled examples are sufficient:"
_REALIZABLE_NOTE = (
    "Only if the model gets every training example right do {samples} examples suffice, and then "
    "for a true error of at most {epsilon}. The bounds and the formula below are for that case."
)
_MIN_PERCENTAGE_EXPONENT = -12
_FORECAST_SUGGESTION = (
    "Train on a few sizes of this table and give the held-out accuracies to `curve`. Its "
    "forecast is no guarantee, but ordinary data needs far fewer labels than this worst case."
)


def render_template(template: str, solution: Solution, *, as_percentages: bool = False) -> str:
    """Substitute the values of `solution` into `template`.

    With `as_percentages`, probabilities are percentages, rounded conservatively.
    """
    fields = {}
    for name, cell in solution.get_cells().items():
        if isinstance(cell, Decimal):
            round_up = name not in ("lower", "value", "pass_chance")
            fields[name] = (
                format_percentage(cell, round_up=round_up)
                if as_percentages
                else format_compact_number(cell)
            )
        elif isinstance(cell, int):
            fields[name] = format_with_separators(cell)
    error_count = solution.errors or 0
    quantity = format_with_separators(error_count, round_up=False) if error_count else "no"
    error_count_text = "1 error" if error_count == 1 else f"{quantity} errors"
    fields |= {
        "count": error_count_text,
        "errors": f"at most {error_count_text}" if error_count else error_count_text,
    }
    space, model_count = solution.question.space, solution.question.model_count
    hypothesis_noun = "model of this kind" if as_percentages else "hypothesis in the space"
    hypothesis_noun = (solution.proof and solution.proof.bound.covered_models) or hypothesis_noun
    quantified_noun = f"every {hypothesis_noun}"
    if space.family.held_out:
        hypothesis_noun = "model tested"
        quantified_noun = (
            "a single model"
            if model_count == 1
            else f"each of up to {format_with_separators(model_count)} models"
        )
    return template.format(**fields, one=hypothesis_noun, every=quantified_noun)


def summarize_solution(solution: Solution, dataset: DatasetSummary | None) -> Sections:
    """Return the opening sections on `solution`. `dataset` describes the user's table, if any."""
    problem, is_training = solution.question, not solution.question.space.family.held_out
    suggestions = [_FORECAST_SUGGESTION] if dataset and is_training else []
    if solution.shortfall:
        return {
            VERDICT: [f"Nothing is proved: {solution.shortfall}."],
            "Next step": ["Remove `samples` to get a sufficient size.", *suggestions],
        }
    realizable_notes = []
    # No hypothesis may fit the user's table without error, so the agnostic size comes first.
    if suggestions and problem.assumes_no_errors and not problem.samples:
        realizable_notes.append(render_template(_REALIZABLE_NOTE, solution, as_percentages=True))
        solution = solve_generalization_gap(solution)
    is_gate = solution.certified is not None
    results = [*_describe_results(solution), *realizable_notes]
    # The baseline is for the whole table, so it says nothing about a subgroup.
    is_comparable = solution.proof and not is_gate and "share" not in problem.arguments
    if dataset and dataset.baseline is not None and is_comparable:
        results.append(_compare_with_baseline(solution, dataset.baseline))
    return {
        VERDICT: [format_count_verdict(solution) if is_gate else _format_verdict(solution)],
        "Results": format_list_items(results),
        "Gate": format_list_items(describe_count_gate(solution)) if is_gate else (),
        "Next step": suggestions or ([] if is_gate else [_format_next_step(solution)]),
    }


def _format_verdict(solution: Solution) -> str:
    problem = solution.question
    opening = "On {samples} labelled examples," if problem.samples else _SUFFICIENT_OPENING
    if solution.samples == 1:
        opening = opening.replace("examples", "example").replace(" are ", " is ")
    if solution.pool:
        opening = _TOTAL_SIZE_OPENING
    template = f"{opening} at {format_confidence(solution.delta)}, {problem.guarantee_template}."
    if solution.pass_chance is not None:
        condition = "a true error of {expected_error}"
        if "disagreement" in problem.arguments:
            condition = "a true difference of {epsilon} and a disagreement of {disagreement}"
        template += f" The power is at least {{pass_chance}} at {condition}."
    return render_template(template, solution, as_percentages=True)


def _describe_results(solution: Solution) -> Iterator[str]:
    """Yield the values of `solution` in standard terms, each with its condition."""
    problem = solution.question
    for template in (*_describe_values(solution), *problem.get_notes(solution)):
        yield render_template(template, solution, as_percentages=True)
    if exact_values := _format_exact_values(solution):
        yield f"At full precision: {exact_values}"
    is_held_out = problem.space.family.held_out
    condition = "no model has seen them" if is_held_out else "the kind of model is fixed beforehand"
    conditions = [
        f"This holds if the examples are drawn {problem.sampling_phrase}, and {condition}.",
        *problem.get_assumptions(),
    ]
    if solution.proof and solution.proof.bound.covered_models:
        conditions.append(problem.space.family.caveat)
    yield render_template(" ".join(conditions), solution, as_percentages=True)
    if problem.guarantee == "error" and solution.errors == 0 and not is_held_out:
        yield from _describe_agnostic_size(solution)


def _describe_values(solution: Solution) -> Iterator[str]:
    """Yield a template for each value that `solution` has."""
    problem, arguments = solution.question, solution.question.arguments
    if solution.value is not None:
        yield "Accuracy: {value} ({count} in {samples} examples)"
        yield "Lower confidence bound on the accuracy: {lower}"
    elif solution.upper is not None and problem.guarantee == "two-sided":
        yield "Confidence interval on the error rate: {lower} to {upper} ({count} observed)"
    elif solution.upper is not None:
        yield "Upper confidence bound on the error rate: {upper} ({count} observed)"
    elif "require" in arguments and problem.space.name == "test":
        yield "Goal: accuracy of at least {require}"
    elif arguments.get("require", 0) < 0:
        yield f"Non-inferiority margin: {format_percentage(arguments['require'].copy_abs())}"
    yield f"Confidence level: {format_percentage(solution.delta, complement=True)}"
    if "population" in arguments:
        yield "Examples: {samples}, drawn without replacement"
    else:
        yield "Independent examples: {samples}" + (" (assumed)" if problem.samples else "")
    is_plan = problem.is_checked_by_scoring or solution.pass_chance is not None
    if is_plan and solution.errors is not None and not solution.stages:
        limit = format_with_separators(solution.errors, round_up=False)
        yield f"Acceptance number: {limit} (the test passes with {{errors}})"
    if solution.pool:
        yield _TOTAL_SIZE_NOTE
    if problem.model_count > 1:
        count = format_with_separators(problem.model_count)
        yield f"Bonferroni correction: for {count} models. Every model tried on them counts."
    elif problem.space.name == "test":
        yield "Models tested: 1. Each further model tried on them needs a Bonferroni correction."


def _format_exact_values(solution: Solution) -> str:
    """Format the solved probabilities of `solution`, which percentages shorten to three digits."""
    cells = solution.get_cells()
    names = ("epsilon", "delta", "value", "lower", "upper", "pass_chance")
    return ", ".join(
        f"{'power' if name == 'pass_chance' else name} = {format_compact_number(cell)}"
        for name in names
        if isinstance(cell := cells[name], Decimal)
        and cell not in (0, 1)
        and (isinstance(cell, RoundedDecimal) or cell.adjusted() < _MIN_PERCENTAGE_EXPONENT)
    )


def _format_next_step(solution: Solution) -> str:
    problem = solution.question
    next_step = problem.next_step[0].upper() + problem.next_step[1:]
    is_fixed_plan = problem.is_checked_by_scoring and problem.bound != "anytime"
    is_fixed_plan &= "share" not in problem.arguments
    if is_fixed_plan and problem.solved_column == "samples" and problem.assumes_no_errors:
        next_step += " One error fails it: to allow some, give `expected_error`."
    return next_step


def solve_generalization_gap(solution: Solution) -> Solution:
    """Solve for the epsilon and delta of `solution` without assuming zero training error."""
    arguments = {"epsilon": solution.epsilon, "delta": solution.delta, "guarantee": "gap"}
    return create_problem(solution.question.space, arguments).solve(solution.samples)


def _describe_agnostic_size(solution: Solution) -> Iterator[str]:
    if solution.question.solved_column == "samples":
        gap_solution = solve_generalization_gap(solution)
        yield (
            f"Real models seldom get every training example right. Without that assumption, "
            f"{format_with_separators(gap_solution.samples)} examples prove a true error of "
            f"at most the training error plus {format_percentage(gap_solution.epsilon)}."
        )


def _compare_with_baseline(solution: Solution, baseline: float) -> str:
    error_bound = solution.upper or solution.epsilon
    if error_bound >= baseline:
        comparison = "so this cannot show that a model does better"
    elif solution.upper or solution.question.guarantee == "error":
        comparison = "so this bound is better than that"
    else:
        percentage = format_percentage(error_bound)
        comparison = f"and the {percentage} here comes on top of the error that a model reaches"
    baseline_text = format_percentage(baseline)
    return (
        f"Always predicting the majority class has an error rate of {baseline_text}, {comparison}."
    )
