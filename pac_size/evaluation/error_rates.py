"""Simultaneous intervals for each model's true error in each group."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from pac_size.core.numerics.digits import DECIMAL_CONTEXT, RoundedDecimal
from pac_size.core.problems.problem import Row, Solution
from pac_size.evaluation import intervals
from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.results import (
    EvaluationContext,
    EvaluationResult,
    IntervalMethod,
    get_key_cells,
)
from pac_size.evaluation.samples import Sample, split_sample
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.scored_rows import get_sort_key
from pac_size.parameters.problems import create_problem


class _ErrorEstimate(NamedTuple):
    """The rounded error count and rate, and the interval on the true error."""

    errors: int | RoundedDecimal
    error_rate: RoundedDecimal
    lower: Decimal | None
    upper: Decimal | None
    method: IntervalMethod


def evaluate_error_rates(
    dataset: ScoredDataset, context: EvaluationContext
) -> Iterator[EvaluationResult]:
    """Yield a row for each model and group of `dataset`, with the settings of `context`."""
    settings = context.settings
    model_count = settings.count_models_tried(len(dataset.models))
    for model, all_rows in dataset.rows_by_model.items():
        rows = all_rows.select_labelled()
        samples, is_averaged = (
            split_sample(rows, rows.groups, rows.examples),
            rows.has_repeated_measures,
        )
        row_count = settings.count_comparisons(len(samples), may_grow="" not in samples)
        level = SignificanceLevel(settings, model_count * row_count)
        for group in sorted(samples, key=get_sort_key):
            sample = samples[group]
            intervals.check_method_applies(sample, settings, is_averaged=is_averaged)
            estimate = (_estimate_binary if sample.is_binary else _estimate_bounded)(sample, level)
            cells: Row = {
                "model": model,
                **get_key_cells(group),
                "delta": settings.delta,
                "samples": sample.size,
                **dict(zip(estimate._fields[:-1], estimate[:-1], strict=True)),
            }
            if settings.epsilon and estimate.upper is not None:
                is_certified = estimate.upper <= settings.epsilon
                cells |= {"epsilon": settings.epsilon, "certified": is_certified}
            yield EvaluationResult(cells, level.comparison_count, estimate.method, context)


def _estimate_binary(sample: Sample, level: SignificanceLevel) -> _ErrorEstimate:
    """Return the estimate, with a missing score as an error for the upper bound only."""
    size = sample.size
    error_count = size - round(sample.worst_case_sum)
    worst_case = _solve_interval(size, error_count, level)
    best_case = _solve_interval(size, size - round(sample.best_case_sum), level)
    method = intervals.HYPERGEOMETRIC_METHOD
    if worst_case.proof:
        method = intervals.describe_bound(worst_case.proof)
    error_rate = RoundedDecimal.from_ratio(Fraction(error_count, size), round_up=True)
    return _ErrorEstimate(error_count, error_rate, best_case.lower, worst_case.upper, method)


@lru_cache(maxsize=4096)
def _solve_interval(sample_size: int, error_count: int, level: SignificanceLevel) -> Solution:
    settings = level.settings
    arguments = {
        "samples": sample_size,
        "errors": error_count,
        "delta": settings.delta,
        "bound": settings.bound,
        "guarantee": "two-sided" if level.is_two_sided else "gap",
        **({"population": settings.population} if settings.population else {}),
    }
    return create_problem(level.test_space, arguments).solve(1)


def _estimate_bounded(sample: Sample, level: SignificanceLevel) -> _ErrorEstimate:
    lower, upper, method, _ = intervals.compute_gaffke_interval(sample, 0, level)
    error_sum = sample.size - sample.worst_case_sum
    errors = Decimal(f"{error_sum:.8f}").quantize(Decimal("1e-6"), ROUND_CEILING, DECIMAL_CONTEXT)
    return _ErrorEstimate(
        int(errors) if errors == int(errors) else RoundedDecimal(errors.normalize(DECIMAL_CONTEXT)),
        RoundedDecimal.from_ratio(intervals.round_mean(error_sum / sample.size), round_up=True),
        RoundedDecimal.from_ratio(1 - upper, round_up=False),
        RoundedDecimal.from_ratio(1 - lower, round_up=True),
        method,
    )
