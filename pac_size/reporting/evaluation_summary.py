"""The verdict that opens the report of an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

from pac_size.evaluation.results import EvaluationResult
from pac_size.messages import format_truncated_list, quote_value
from pac_size.reporting.document import join_phrases
from pac_size.reporting.evaluation_terms import EvaluationTerms, format_threshold, get_measurement
from pac_size.reporting.gate_summary import (
    GateStatus,
    format_confidence,
    format_gate_verdict,
    format_population,
)


def format_verdict(terms: EvaluationTerms) -> str:
    """Return the conclusion from the rows of `terms`, as one line."""
    if terms.goal is not None:
        return _format_gate(terms) if terms.rows[1:] else _format_single_gate(terms)
    if terms.settings.is_paired:
        return _format_comparisons(terms)
    rows = [row for row in terms.rows if get_measurement(row).value is not None]
    if not rows:
        subject = "every row's value" if terms.rows[1:] else terms.format_subject(terms.rows[0])
        return f"No result: {subject} is undefined on this sample."
    is_ranking = len({(row.get("metric"), terms.format_scope(row)) for row in terms.rows}) == 1
    if is_ranking and terms.rows[1:]:
        return _format_ranking(terms, rows)
    return _format_ranges(terms, rows)


def _format_single_gate(terms: EvaluationTerms) -> str:
    [row], delta = terms.rows, terms.settings.delta
    status = terms.get_status(row)
    if _is_non_inferiority_test(terms) and status is GateStatus.CERTIFIED:
        return (
            f"Certified: {quote_value(row.model)} is non-inferior to {quote_value(row.baseline)} "
            f"in {terms.get_metric_name(row)}{terms.format_scope(row)}, with a margin of "
            f"{terms.format_goal(as_margin=True)}, at {format_confidence(delta)}."
        )
    subject, goal = terms.format_subject(row), terms.format_goal()
    goal += " (non-inferiority)" if _is_non_inferiority_test(terms) else ""
    return format_gate_verdict(status, subject, goal, delta, is_lower_better=terms.is_lower_better)


def _is_non_inferiority_test(terms: EvaluationTerms) -> bool:
    return terms.settings.is_paired and terms.goal is not None and terms.goal < 0


def describe_goal(terms: EvaluationTerms) -> str:
    """Return the goal of `terms` as a noun phrase."""
    metrics = join_phrases(dict.fromkeys(map(terms.get_metric_name, terms.rows)))
    if _is_non_inferiority_test(terms):
        return f"non-inferiority in {metrics} with a margin of {terms.format_goal(as_margin=True)}"
    if terms.settings.is_paired:
        change = "reduction" if terms.settings.is_loss else "gain"
        return f"a {change} in {metrics} of at least {terms.format_goal(as_margin=True)}"
    return (
        f"{metrics} of {'at most' if terms.is_lower_better else 'at least'} {terms.format_goal()}"
    )


def _format_gate(terms: EvaluationTerms) -> str:
    rows, goal = terms.rows, describe_goal(terms) + format_population(terms.settings.population)
    confidence = format_confidence(terms.settings.delta)
    thresholds = dict.fromkeys(row.threshold for row in rows if "threshold" in row)
    failed = {row.cells.get("threshold") for row in rows if not row.certified}
    if passed := [format_threshold(value) for value in thresholds if value not in failed]:
        names = f"threshold{'s' if passed[1:] else ''} {format_truncated_list(passed)}"
        return f"Certified at {names}: {goal}, at {confidence}."
    if not failed:
        return f"Certified: all {len(rows):,} rows prove {goal}, at {confidence}."
    counts = Counter(map(terms.get_status, rows))
    totals = ", ".join(f"{counts[s]:,} {terms.format_status(s)}" for s in GateStatus if counts[s])
    opening = "Not certified at any threshold" if len(thresholds) > 1 else "Not certified"
    return f"{opening}: the goal is {goal}, at {confidence}. Of {len(rows):,} rows: {totals}."


def _format_comparisons(terms: EvaluationTerms) -> str:
    rows, first = terms.rows, terms.rows[0]
    metric, confidence = terms.get_metric_name(first), format_confidence(terms.settings.delta)
    if not rows[1:]:
        scope = f"in {metric}{terms.format_scope(first)}, at {confidence}."
        model, baseline = quote_value(first.model), quote_value(first.baseline)
        if first.better is None:
            return f"Neither {model} nor {baseline} is shown to be better {scope}"
        winner, loser = (model, baseline) if first.better == first.model else (baseline, model)
        return f"{winner} is better than {loser} {scope}"
    opponents = defaultdict[str, set[str]](set)
    wins_every_row = defaultdict[str, bool](lambda: True)
    for row in rows:
        for model, opponent in ((row.model, row.baseline), (row.baseline, row.model)):
            opponents[model].add(opponent)
            wins_every_row[model] &= row.better == model
    for model, others in opponents.items():
        if wins_every_row[model] and len(others) == len(opponents) - 1:
            names = f"all {len(others):,} other models"
            names = names if len(others) > 1 else quote_value(min(others))
            return (
                f"{quote_value(model)} is better than {names} in {metric}, in each of its "
                f"comparisons, at {confidence}."
            )
    count = sum(row.better is not None for row in rows)
    return (
        f"A difference in {metric} is significant in {f'{count:,}' if count else 'none'} of "
        f"{len(rows):,} comparisons, at {confidence}."
    )


def _get_merit(terms: EvaluationTerms, row: EvaluationResult) -> Decimal:
    """Return the value of `row`, with the sign that makes higher better."""
    value = get_measurement(row).value or Decimal(0)
    return value.copy_negate() if terms.is_lower_better else value


def _format_ranking(terms: EvaluationTerms, rows: Sequence[EvaluationResult]) -> str:
    """Return the verdict on `rows`, which have values and differ only in their model."""
    best = max(rows, key=lambda row: _get_merit(terms, row))
    _, lower, upper = get_measurement(best)
    others = [get_measurement(row) for row in terms.rows if row is not best]
    is_separated = all(other.upper < lower or other.lower > upper for other in others)
    is_tied = sum(_get_merit(terms, row) == _get_merit(terms, best) for row in rows) > 1
    rank = "lowest" if terms.is_lower_better else "highest"
    rank = f"{'ties for' if is_tied else 'has'} the {rank}{'' if is_separated else ' measured'}"
    caveat = "" if is_separated else ", but the intervals do not prove it best"
    return (
        f"Of {len(terms.rows):,} models, {quote_value(best.model)} {rank} "
        f"{terms.get_metric_name(best)}{terms.format_scope(best)}: {terms.format_value(best)} "
        f"({terms.format_interval(best)} at {format_confidence(terms.settings.delta)}){caveat}."
    )


def _format_ranges(terms: EvaluationTerms, rows: Sequence[EvaluationResult]) -> str:
    """Return the range of each metric over `rows`, which have values."""
    opening = f"At {format_confidence(terms.settings.delta)},"
    if not terms.rows[1:]:
        interval = terms.format_interval(*rows, as_predicate=True)
        return f"{opening} {terms.format_subject(rows[0])} is {interval}."
    rows_by_metric = defaultdict(list)
    for row in rows:
        rows_by_metric[terms.get_metric_name(row)].append(row)
    has_one_metric = len(rows_by_metric) == 1
    ranges = join_phrases(
        f"the {metric} is {terms.format_interval(*metric_rows, as_predicate=has_one_metric)}"
        for metric, metric_rows in rows_by_metric.items()
    )
    if len(subjects := {quote_value(row.model) + terms.format_scope(row) for row in rows}) == 1:
        return f"{opening} for {subjects.pop()}, {ranges}."
    verdict = f"{opening} {ranges} in every row{' with a value' * (len(rows) < len(terms.rows))}."
    if not has_one_metric:
        return verdict
    worst = min(rows, key=lambda row: _get_merit(terms, row))
    name = quote_value(worst.model) + terms.format_scope(worst)
    return f"{verdict} The worst measured is {terms.format_value(worst)}, for {name}."
