"""The report of an evaluation: verdict, results, notes, formula and assumptions."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from pac_size.core.numerics.digits import format_percentage
from pac_size.evaluation.results import EvaluationResult
from pac_size.messages import escape_text, quote_value
from pac_size.reporting.columns import format_cell
from pac_size.reporting.document import VERDICT, Sections, create_table, format_list_items
from pac_size.reporting.evaluation_method import describe_assumptions, describe_formula
from pac_size.reporting.evaluation_summary import describe_goal, format_verdict
from pac_size.reporting.evaluation_terms import EvaluationTerms, format_threshold, get_measurement
from pac_size.reporting.gate_summary import (
    PROJECTION_CAVEAT,
    GateStatus,
    define_statuses,
    describe_projection,
)

_MAX_TABLE_ROWS, _MAX_ANNOTATED_ROWS = 100, 10
_COUNTED_EXAMPLES_BY_METRIC = {
    "recall": "those labelled with the class",
    "precision": "those predicted as the class",
    "f1": "those labelled with or predicted as the class",
    "auc": "those of the smaller class",
}


def build_evaluation_report(results: Sequence[EvaluationResult]) -> Sections:
    """Return the report on the simultaneous `results` of one call."""
    terms = EvaluationTerms(results)
    rows = _select_rows(terms)
    unproved = [] if terms.goal is None else _list_unproved_rows(terms, rows)
    return {
        VERDICT: [format_verdict(terms)],
        "Results": [
            *(_tabulate_rows(terms, rows, unproved) if results[1:] else _describe_row(terms)),
            *format_list_items(_describe_sample(terms)),
        ],
        "Gate": () if terms.goal is None else format_list_items(_describe_gate(terms, unproved)),
        "Notes": format_list_items(_describe_notes(terms, rows)),
        "Formula": describe_formula(terms),
        "Assumptions": format_list_items(describe_assumptions(terms)),
    }


def _select_rows(terms: EvaluationTerms) -> Sequence[EvaluationResult]:
    """Return the rows to print, with models that have one row each in order from the best.

    If there are too many, those that fail the gate come first.
    """
    rows = terms.rows
    if not terms.settings.is_paired and len({row.model for row in rows}) == len(rows):
        sign = 1 if terms.is_lower_better else -1
        values = {id(row): get_measurement(row)[0] for row in rows}
        rows = sorted(
            rows, key=lambda row: math.inf if (x := values[id(row)]) is None else sign * x
        )
    if len(rows) > _MAX_TABLE_ROWS and terms.goal is not None and not terms.settings.threshold:
        rows = sorted(rows, key=lambda row: row.certified)
    return rows[:_MAX_TABLE_ROWS]


def _list_unproved_rows(
    terms: EvaluationTerms, rows: Sequence[EvaluationResult]
) -> list[EvaluationResult]:
    return [row for row in rows if terms.get_status(row) is GateStatus.UNPROVED]


def _format_interval_title(terms: EvaluationTerms) -> str:
    level = format_percentage(terms.settings.delta, complement=True)
    return f"{level} confidence {'interval' if terms.settings.side_count == 2 else 'bound'}"


def _format_count(row: EvaluationResult, column: str) -> str:
    cell = row.cells.get(column)
    return f"{cell:,}" if isinstance(cell, int) else format_cell(column, cell)


def _format_p_value(terms: EvaluationTerms, row: EvaluationResult) -> str:
    """Format the p-value of `row`, unless there is a goal, which it does not test."""
    return _format_count(row, "p_value") if terms.goal is None else ""


def _describe_row(terms: EvaluationTerms) -> Iterator[str]:
    [row] = terms.rows
    counts = (
        f"{row.samples:,} {'labelled ' * terms.settings.has_judge}example{'s' * (row.samples != 1)}"
    )
    if "errors" in row and not terms.has_graded_scores:
        counts = f"{_format_count(row, 'errors')} error{'s' * (row.errors != 1)} in {counts}"
    yield f"- Metric: {terms.format_subject(row)}"
    yield f"- Value: {terms.format_value(row)} ({counts})"
    yield f"- {_format_interval_title(terms)}: {terms.format_interval(row)}"
    if row.get("wins") is not None:
        yield (
            f"- Discordant pairs: {quote_value(row.model)} wins on {row.wins:,} examples and "
            f"{quote_value(row.baseline)} on {row.losses:,}"
        )
    if p_value := _format_p_value(terms, row):
        yield f"- Two-sided p-value: {p_value}"
    if "judged" in row:
        value = terms.format_amount(row.judge_value, round_up=terms.is_lower_better)
        yield f"- Judge alone: {value} on {row.judged:,} examples, with no guarantee"


def _tabulate_rows(
    terms: EvaluationTerms, rows: Sequence[EvaluationResult], unproved: Sequence[EvaluationResult]
) -> Iterator[str]:
    metrics, is_paired = set(map(terms.get_metric_name, terms.rows)), terms.settings.is_paired
    value_title = "difference" if is_paired else "value" if len(metrics) > 1 else min(metrics)
    sizes = {id(row): row.projected_samples for row in unproved}

    def get_cells(row: EvaluationResult) -> dict[str, str]:
        names = {
            column: escape_text(str(row.cells.get(column) or ""))
            for column in ("model", "baseline", "class", "group", "better")
        }
        better, size = names.pop("better") or "neither", sizes.get(id(row))
        return {
            **names,
            "threshold": format_threshold(row.threshold) if "threshold" in row else "",
            "metric": terms.get_metric_name(row) if len(metrics) > 1 else "",
            value_title: terms.format_value(row),
            _format_interval_title(terms): terms.format_interval(row),
            "labelled" if "judged" in row else "examples": f"{row.samples:,}",
            "errors": "" if terms.has_graded_scores else _format_count(row, "errors"),
            **{name: _format_count(row, name) for name in ("judged", "wins", "losses")},
            "judge alone": terms.format_amount(row.judge_value, round_up=terms.is_lower_better)
            if "judged" in row
            else "",
            "p-value": _format_p_value(terms, row),
            "better": better if is_paired and terms.goal is None else "",
            "status": "" if terms.goal is None else terms.format_status(terms.get_status(row)),
            "projected size": f"about {size:,}" if size else "",
        }

    yield create_table(list(map(get_cells, rows)))
    if omitted_count := len(terms.rows) - len(rows):
        yield f"- The table omits {omitted_count:,} more rows, which the verdict covers."
    if is_paired:
        first, second = ("baseline", "model") if terms.settings.is_loss else ("model", "baseline")
        yield (
            f"- Difference: the {first}'s {min(metrics)} minus the {second}'s. A positive one "
            "favours the model."
        )
    if any(row.get("wins") is not None for row in rows):
        yield "- Wins count the examples where the model beats the baseline; losses, the reverse."


def _describe_sample(terms: EvaluationTerms) -> Iterator[str]:
    settings, count = terms.settings, terms.context.example_count
    level = format_percentage(settings.delta, complement=True)
    level += ", two-sided" if settings.side_count == 2 else ", one-sided"
    if settings.bound == "anytime":
        level += ", anytime-valid"
    if any(row.comparison_count > 1 for row in terms.rows):
        level += ", simultaneous over all comparisons (Bonferroni correction)"
    yield f"Confidence level: {level}"
    if settings.population:
        yield (
            f"Examples: {count:,}, assumed drawn at random from a finite population of "
            f"{settings.population:,}"
        )
    else:
        yield f"Independent examples: {count:,} (assumed)"
    if terms.has_graded_scores:
        yield terms.range_note
    if settings.has_judge:
        yield "The interval is on the reference score, and needs labels on a random subset."
    if not settings.metric:
        yield (
            "The interval is on the error: 1 minus the score, with the range rescaled to 0 to 1."
            if terms.has_graded_scores
            else "The interval is on the error rate, which is 1 minus the accuracy."
        )
    if settings.is_paired and terms.is_percentage:
        yield "Differences are in percentage points (pp)."
    if settings.threshold[1:]:
        yield "You may choose a threshold after reading this: the correction covers all of them."
    yield from (f"Warning: {warning}" for warning in terms.context.warnings)


def _describe_gate(terms: EvaluationTerms, unproved: Sequence[EvaluationResult]) -> Iterator[str]:
    settings, statuses = terms.settings, set(map(terms.get_status, terms.rows))
    scope = ", in every row" if terms.rows[1:] else ""
    scope += " of some threshold" if scope and settings.threshold[1:] else ""
    yield f"Goal: {describe_goal(terms)}{scope}."
    yield from define_statuses(statuses, is_lower_better=terms.is_lower_better)
    if (
        GateStatus.MEASURED_WORSE in statuses
        and settings.side_count == 1
        and not settings.is_paired
    ):
        yield "A one-sided bound cannot prove that a goal is missed. `guarantee=two-sided` can."
    if not unproved:
        return
    sizes = [row.projected_samples for row in unproved]
    if sizes[0] and not terms.rows[1:]:
        yield describe_projection(sizes[0], settings.power)
    elif any(sizes):
        yield (
            "Projected size: the similar examples that the row would need, for a power of about "
            f"{format_percentage(settings.power)}. {PROJECTION_CAVEAT}"
        )
    for row, size in zip(unproved, sizes, strict=True):
        if not size:
            yield f"No size is projected {_get_missing_projection_reason(terms, row)}."


def _get_missing_projection_reason(terms: EvaluationTerms, row: EvaluationResult) -> str:
    settings = terms.settings
    if get_measurement(row).value == terms.goal:
        return "for a value that equals the goal"
    if settings.population or settings.bound == "anytime":
        return "for a finite population" if settings.population else "for an anytime-valid test"
    if settings.require is None:
        return "for a goal on the error. Give the goal as `require` to get one"
    if settings.has_judge:
        return "with a judge"
    is_mean = row.cells.get("metric", settings.metric[0]) in ("accuracy", "score", "loss")
    if not is_mean or settings.average == "macro":
        return f"for {terms.get_metric_name(row)}"
    return "where the value, with missing values at their worst case, is too close to the goal"


def _describe_notes(terms: EvaluationTerms, rows: Sequence[EvaluationResult]) -> Iterator[str]:
    settings = terms.settings
    for name in () if settings.average else settings.metric:
        if description := _COUNTED_EXAMPLES_BY_METRIC.get(name):
            row = next((row for row in rows if row.cells.get("metric", name) == name), None)
            if row is not None:
                yield f"For {terms.get_metric_name(row)}, the examples counted are {description}."
    if any(get_measurement(row).value is None for row in rows):
        yield "A value is undefined where no labelled example counts toward its metric."
    if settings.is_paired and settings.average == "macro":
        yield "The counts of wins and losses are unweighted, unlike the difference."
    if settings.is_paired and terms.goal is None:
        if any(row.better is None for row in rows):
            yield "A difference that is not significant does not show that two models are equal."
        if any((row.better is None) != (row.lower <= 0 <= row.upper) for row in rows):
            yield "The better model follows the p-value, which can disagree with the interval."
    for row in islice(rows, _MAX_ANNOTATED_ROWS):
        yield from row.notes
    if settings.has_judge and len(terms.rows) > _MAX_ANNOTATED_ROWS:
        yield f"The notes on the judge cover the first {_MAX_ANNOTATED_ROWS} rows."
    yield from (note for note in terms.context.notes if note != terms.range_note)
