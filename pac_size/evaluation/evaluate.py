"""From a scored dataset and settings to result rows, for both the command and the API."""

from collections.abc import Iterator, Sequence

from pac_size.core.numerics.digits import format_percentage
from pac_size.evaluation.notes import (
    count_independent_examples,
    get_missing_label_warnings,
    get_notes,
)
from pac_size.evaluation.results import EvaluationContext, EvaluationResult
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.evaluation.validation import validate_dataset
lazy from pac_size.evaluation.compare import compare_models
lazy from pac_size.evaluation.error_rates import evaluate_error_rates
lazy from pac_size.evaluation.judge import evaluate_judged_models
lazy from pac_size.evaluation.metric_rows import evaluate_metrics


def evaluate_models(dataset: ScoredDataset, settings: EvaluationSettings) -> list[EvaluationResult]:
    """Return simultaneous confidence intervals for `dataset` under `settings`."""
    validate_dataset(dataset, settings)
    context = EvaluationContext(
        settings,
        count_independent_examples(dataset, settings),
        tuple(get_notes(dataset, settings)),
        tuple(get_missing_label_warnings(dataset, settings)),
    )
    if settings.has_judge:
        return list(evaluate_judged_models(dataset, context))
    if not settings.metric:
        return list(evaluate_error_rates(dataset, context))
    create_rows = compare_models if settings.is_paired else evaluate_metrics
    variants = map(dataset.apply_threshold, settings.threshold) if settings.threshold else [dataset]
    return [row for variant in variants for row in create_rows(variant, context)]


def is_requirement_met(results: Sequence[EvaluationResult]) -> bool:
    """Return whether every row of `results` is certified, at some threshold if there are any."""
    thresholds = {row.cells.get("threshold") for row in results}
    failed = {row.cells.get("threshold") for row in results if not row.certified}
    return failed < thresholds


def suggest_options(dataset: ScoredDataset, results: Sequence[EvaluationResult]) -> Iterator[str]:
    """Yield a note if `results` have a goal on the error that was probably meant as a gate."""
    settings = results[0].context.settings
    if not settings.epsilon:
        return
    if settings.epsilon > 0.5:
        goal = format_percentage(settings.epsilon)
        yield f"`epsilon` is the error allowed. For an accuracy of {goal}, give `require={goal}`."
        return
    if all(row.certified for row in results):
        return
    if settings.side_count == 2:
        one_sided = evaluate_models(dataset, settings._replace(guarantee="error"))
        if any(a.certified > b.certified for a, b in zip(one_sided, results, strict=True)):
            goal = format_percentage(settings.epsilon, complement=True)
            option = "`require`" if settings.scale else f"`require={goal}`"
            yield f"A row fails only for being two-sided. {option} tests one side, as a plan does."
            return
    yield "A row is not certified. Only a goal given as `require` sets the exit status."
