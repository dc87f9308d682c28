"""The report of one solution: its summary and derivation, in plain ASCII."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from pac_size.core.bounds.definitions import AppliedBound
from pac_size.core.bounds.lower_bound import compute_sample_complexity_lower_bound
from pac_size.core.numerics import digits
from pac_size.core.numerics.arithmetic import iter_estimates
from pac_size.core.numerics.digits import (
    DECIMAL_CONTEXT,
    format_compact_number,
    format_integer,
    format_percentage,
    format_rounded_decimal,
    format_with_separators,
)
from pac_size.core.problems.problem import Solution, get_space_cells
from pac_size.core.spaces import Space
from pac_size.core.spaces.capacity import Symbol
from pac_size.core.spaces.features import ONE_HOT, SUBSET
from pac_size.evaluation.parameters import EVALUATION_PARAMETERS
from pac_size.parameters.spaces import get_caveat
from pac_size.reporting.columns import DatasetSummary, format_cell, get_hypothesis_count
from pac_size.reporting.document import Sections, create_table
from pac_size.reporting.solution_summary import (
    render_template,
    solve_generalization_gap,
    summarize_solution,
)

_MIN_COMMAND_EPSILON = Decimal("1e-90")
_NON_FORWARDED_PARAMETERS = ("require", "epsilon", "delta", "guarantee", "bound")
_FUNCTION_DEFINITIONS = {
    "tau(": "tau(m) is the most ways in which the space can label m examples",
    "Cov(": "Cov(m, D) = 2 * Phi(m - 1, D - 1), the labelings by a hyperplane in D dimensions",
    "Phi(": "Phi(m, d) = binom(m, 0) + ... + binom(m, d)",
    "Cat(": "Cat(j) is the j-th Catalan number, the shapes of a tree with j splits",
}
_ASSUMPTION_BY_SPLITS = {
    SUBSET: "A node tests one feature: a threshold, or any subset of its categories. Splits on "
    "combinations of features are not covered.",
    ONE_HOT: "A node tests a threshold or one category (`splits=one-hot`). Splits on subsets of "
    "categories are not covered.",
}


def build_solution_report(solution: Solution, dataset: DatasetSummary | None = None) -> Sections:
    """Build the report sections for `solution`. `dataset` describes the user's table, if any."""
    applied_bound, problem = solution.proof, solution.question
    return {
        **summarize_solution(solution, dataset),
        "Command to score the test": _describe_evaluation_command(solution),
        "Stages": _tabulate_stages(solution),
        "Your data": _describe_dataset(solution, dataset),
        "Lower bound on the sample size": _describe_lower_bound(solution),
        "Other bounds": _tabulate_other_bounds(solution) if applied_bound else (),
        "Space": _describe_space(problem.space, applied_bound),
        f"Formula ({solution.bound})": [
            *(
                _describe_formula(solution, applied_bound)
                if applied_bound
                else problem.get_derivation(solution)
            ),
            *(_describe_source(applied_bound) if applied_bound else [f"Source: {problem.source}."]),
        ],
        "Assumptions": _describe_assumptions(solution, dataset),
    }


def _tabulate_stages(solution: Solution) -> Iterator[str]:
    if not solution.stages:
        return
    yield (
        "Label up to a stage's size. Accept if the errors are at most its acceptance number, "
        "reject as soon as they reach its rejection number, and otherwise continue. Continuing "
        "instead of rejecting is valid too."
    )
    yield create_table(
        [
            {
                "examples": format_with_separators(stage.samples),
                "acceptance number": f"{stage.errors:,}",
                "rejection number": f"{stage.give_up:,}",
            }
            for stage in solution.stages
        ]
    )


def _describe_evaluation_command(solution: Solution) -> Iterator[str]:
    """Yield the command that certifies exactly the outcomes that the test plan accepts."""
    problem = solution.question
    if (
        not problem.is_checked_by_scoring
        or solution.shortfall
        or 0 < solution.epsilon < _MIN_COMMAND_EPSILON
    ):
        return
    columns = "--correct correct"
    if "share" in problem.arguments:
        columns = "--target label --predictions pred --metric recall --positive CLASS"
    required_accuracy = format_percentage(DECIMAL_CONTEXT.subtract(1, solution.epsilon))
    tokens = [
        f"pac-size --data results.csv {columns}",
        f"--require {required_accuracy} --delta {solution.delta:g}",
    ]
    forwarded_names = (
        name
        for name in problem.arguments
        if name in EVALUATION_PARAMETERS and name not in _NON_FORWARDED_PARAMETERS
    )
    tokens += (f"--{name} {problem.arguments[name]}" for name in forwarded_names)
    if problem.model_count > 1:
        tokens.append(f"--models {problem.model_count}")
    if problem.bound == "anytime":
        tokens.append("--bound anytime")
    yield " ".join(tokens)
    yield "Put in the names of your own file and columns. It exits with status 3 if the test fails."
    if "share" in problem.arguments:
        yield "If the subgroup is the predicted positives, ask for precision in place of recall."


def _get_symbols(applied_bound: AppliedBound) -> dict[str, Symbol]:
    inputs = Symbol("N", "distinct inputs", applied_bound.space.features.count_inputs())
    symbols = *applied_bound.space.capacity.symbols, inputs, *applied_bound.measure.symbols()
    return {symbol.letter: symbol for symbol in symbols}


def _describe_space(space: Space, applied_bound: AppliedBound | None) -> Iterator[str]:
    features = space.features
    options = " ".join(
        f"{name}={value}" for name, value in get_space_cells(space).items() if name != "real"
    )
    yield f"`{options}`: {space.family.summary}."
    if space.family.features != "none":
        feature_descriptions = []
        if features.groups:
            feature_descriptions.append(
                f"{features.categorical_count} categorical, with c = {features.card} values"
            )
        if features.real:
            feature_descriptions.append(f"{features.real} real")
        if features.real_with_missing_values:
            feature_descriptions[-1] += (
                f" ({features.real_with_missing_values} with missing values, counted twice)"
            )
        yield f"Features: {'; '.join(feature_descriptions)}."
        yield f"Classes: C = {features.classes}."
    if applied_bound is None:
        return

    formula = applied_bound.measure.formula
    yield f"Capacity: {formula}"
    for letter, description, value in _get_symbols(applied_bound).values():
        if re.search(rf"\b{letter}\b", formula):
            yield f"  {letter} = {format_with_separators(value)} ({description})"
    for name, description in _FUNCTION_DEFINITIONS.items():
        if name in formula.replace("Cov(", "Cov(Phi("):
            yield f"  {description}"
    if count := get_hypothesis_count(applied_bound.space, applied_bound):
        log_count = format_rounded_decimal(digits.round_log_up(count))
        yield f"Hypotheses: |H| <= {format_with_separators(count)}, and ln|H| <= {log_count}."
    if space.family.held_out:
        return
    vc_bounds = {"at least": (space.vc_min, False), "at most": (space.vc_max, True)}
    known_bounds = {
        relation: format_integer(dimension, round_up=round_up)
        for relation, (dimension, round_up) in vc_bounds.items()
        if dimension is not None
    }
    if known_bounds and space.vc_min == space.vc_max:
        yield f"VC dimension: {known_bounds['at most']}."
    elif known_bounds:
        yield f"VC dimension: {' and '.join(map(' '.join, known_bounds.items()))}."


def _describe_formula(solution: Solution, applied_bound: AppliedBound) -> Iterator[str]:
    """Yield the inequality of `applied_bound`, in symbols and with the values of `solution`."""
    (errors, epsilon), bound = solution.question.get_bound_inputs(solution), applied_bound.bound
    arguments = applied_bound.get_arguments(solution.samples, errors, Fraction(epsilon))
    closed_form_size = None if solution.question.samples else bound.closed_form_size
    bound = bound._replace(statement=closed_form_size[1]) if closed_form_size else bound
    yield bound.symbolic_statement
    if solution.shortfall or epsilon == 1:
        return
    delta = DECIMAL_CONTEXT.divide(solution.delta, applied_bound.get_delta_divisor(errors))
    arithmetic, log_failure, _ = next(
        iter_estimates(
            lambda arithmetic: bound.compute_log_failure(
                arithmetic, applied_bound.measure, arguments
            )
        )
    )
    tuned_values = (
        bound.select_parameters(arithmetic, applied_bound.measure, arguments)
        if bound.select_parameters
        else {}
    )
    values = {
        "m": arguments.samples,
        "k": arguments.errors,
        "epsilon": arguments.epsilon,
        "noise": arguments.noise,
        **tuned_values,
    }
    counts = {symbol.letter: symbol.value for symbol in applied_bound.measure.symbols()}
    counts["H"] = get_hypothesis_count(applied_bound.space, applied_bound) or 0
    texts = {
        letter: format_with_separators(count).replace(",", "") for letter, count in counts.items()
    }
    texts |= {name: format_compact_number(value) for name, value in values.items()}
    yield bound.statement.format(**texts, delta=format_compact_number(delta))

    if (
        applied_bound.uses_generalization_gap
        and (gap_fraction := applied_bound.strategy.gap_fraction) != 1
    ):
        factor = format_compact_number(gap_fraction)
        yield f"The bound is on the generalization gap, and runs at epsilon * {factor}."
    if (
        applied_bound.uses_generalization_gap
        and errors
        and not applied_bound.strategy.caps_error_count
    ):
        yield "The bound is on the generalization gap, and runs at epsilon minus the sample error."
    if applied_bound.tail_count > 1:
        yield "It is used once in each direction, so it runs at delta / 2."
    if applied_bound.uses_half_delta:
        yield "It was chosen after seeing k, so binomial and the rest each get half of delta."
    if applied_bound.is_data_dependent:
        yield "It is tuned after seeing k, so it runs at delta / ((k + 1) * (k + 2))."
    if tuned_values.get("epsilon", arguments.epsilon) != arguments.epsilon:
        yield "It holds at a slightly smaller gap, where 2 * epsilon * m is an integer."
    if not closed_form_size and abs(log_failure) < 1e300:
        threshold_text = f"ln({format_compact_number(delta)}) = {delta.ln(DECIMAL_CONTEXT):.7g}"
        yield f"In logs: ln P(failure) <= {float(log_failure):.7g}, against {threshold_text}."


def _describe_assumptions(solution: Solution, dataset: DatasetSummary | None) -> Iterator[str]:
    family = solution.question.space.family
    yield f"- {solution.question.sampling_assumption}"
    yield "- The space is fixed before the examples are seen."
    if dataset and dataset.may_have_unseen_values:
        yield (
            "- Some features may have values that the file lacks. The size is for a model that "
            "treats unseen values alike, and uses numbers as numbers."
        )
    yield from (
        f"- {render_template(line, solution)}" for line in solution.question.get_assumptions()
    )
    if caveat := get_caveat(solution.question.space):
        yield f"- {caveat}"
    if family.accepts_parameter("splits"):
        splits = dict(solution.question.space.options).get("splits", SUBSET)
        yield f"- {_ASSUMPTION_BY_SPLITS[splits]}"
    if not family.held_out:
        yield (
            "- This is the worst case over all distributions. Fewer examples often do, and a "
            "held-out test (`space=test`) is the tight way to show it."
        )


def _describe_source(applied_bound: AppliedBound) -> Iterator[str]:
    yield from f"Source: {applied_bound.bound.source}.".splitlines()
    if applied_bound.space.family.features != "none":
        yield "The capacity is derived in docs/spaces.md."


def _tabulate_other_bounds(solution: Solution) -> Iterator[str]:
    problem, rows = solution.question, []
    for name in problem.other_bounds:
        other_problem = type(problem)(problem.space, {**problem.arguments, "bound": name})
        other_solution = other_problem.solve(problem.space.vc_min or 1)
        value = getattr(other_solution, problem.solved_column)
        text = (
            format_with_separators(value)
            if isinstance(value, int)
            else format_cell(problem.solved_column, value)
        )
        best_bound_suffix = f" ({other_solution.bound})" if name == "best" else ""
        rows.append({"bound": name + best_bound_suffix, problem.solved_column: text or "none"})
    if rows:
        yield create_table(rows)


def _describe_lower_bound(solution: Solution) -> Iterator[str]:
    if lower_bound := compute_sample_complexity_lower_bound(
        solution.question.space.vc_min, solution.epsilon, solution.delta
    ):
        size_text = format_with_separators(lower_bound, round_up=False)
        yield (
            f"With fewer than {size_text} examples, every learner fails at this "
            "epsilon and delta on some distribution, even if a hypothesis in the space is perfect."
        )


def _describe_dataset(solution: Solution, dataset: DatasetSummary | None) -> Iterator[str]:
    if dataset is None:
        return
    row_count_text, size_text = f"The file has {dataset.row_count:,} rows", "this size"
    if solution.question.assumes_no_errors:
        if solution.question.space.family.held_out:
            yield (
                f"{row_count_text}. This size allows no errors; for one that does, "
                "give `expected_error`."
            )
            return
        solution = solve_generalization_gap(solution)
        size_text = f"the {format_with_separators(solution.samples)} that allow for training errors"
    if (
        dataset.row_count < (required_size := solution.pool or solution.samples)
        and not solution.shortfall
    ):
        deficit = format_with_separators(required_size - dataset.row_count)
        yield f"{row_count_text}: {deficit} short of {size_text}."
    elif dataset.epsilon_stated and not solution.question.samples:
        guarantee_text = render_template(solution.question.guarantee_template, solution)
        samples = format_with_separators(solution.samples)
        subset = "of them that are in the subgroup" if solution.pool else "of them"
        yield f"{row_count_text}, which is enough: on {samples} {subset}, {guarantee_text}."
    else:
        yield f"{row_count_text}."
