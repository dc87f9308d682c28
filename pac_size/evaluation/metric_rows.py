"""Simultaneous intervals for each model, metric, class and group."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product

from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.metric import ClassGroupKey, Metric, ModelStatistics
from pac_size.evaluation.metrics import get_metric
from pac_size.evaluation.results import (
    Estimate,
    EvaluationContext,
    EvaluationResult,
    get_estimate_cells,
    get_key_cells,
)
from pac_size.evaluation.samples import check_result_row_count
from pac_size.evaluation.scored_dataset import MISSING_GROUP, ScoredDataset
from pac_size.evaluation.scored_rows import get_sort_key
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import InvalidParameterError
lazy from pac_size.evaluation.averages import estimate_macro_mean
lazy from pac_size.evaluation.projection import project_sample_size


def evaluate_metrics(
    dataset: ScoredDataset, context: EvaluationContext
) -> Iterator[EvaluationResult]:
    """Yield a row for each model of `dataset`, and each metric, class and group of `context`."""
    settings = context.settings
    model_count = settings.count_models_tried(len(dataset.models))
    for model, rows in dataset.rows_by_model.items():
        statistics = ModelStatistics(rows.select_labelled(), dataset.positive_class)
        metrics = list(map(get_metric, settings.metric))
        classes = {metric: _list_classes(dataset, model, metric, settings) for metric in metrics}
        # A group with no label still gets a row, so that a gate cannot overlook it.
        groups = set(rows.groups) - {MISSING_GROUP} | set(statistics.rows.groups)
        groups_by_row = {
            metric: dataset.merge_groups(groups, is_averaged=_averages_groups(metric, settings))
            for metric in metrics
        }
        for metric, class_names in classes.items():
            _check_metric_applies(metric, statistics, len(class_names) * len(groups))
            row_count = _count_comparisons(classes, groups_by_row, metric, dataset, settings)
            level = SignificanceLevel(settings, model_count * settings.threshold_count * row_count)
            row_classes = [""] if settings.average and metric.is_per_class else class_names
            for class_name, group in product(row_classes, groups_by_row[metric]):
                keys = [ClassGroupKey(class_name, name) for name in groups_by_row[metric][group]]
                estimate = _estimate_row(metric, statistics, keys, class_names, level)
                cells = {
                    "model": model,
                    "metric": metric.name,
                    "class": class_name or None,
                    **get_key_cells(
                        group, dataset.threshold, any(map(any, groups_by_row.values()))
                    ),
                    **get_estimate_cells(estimate, settings),
                }
                projection = None
                if metric.input in ("scores", "losses") and not keys[1:]:
                    projection = partial(_project_mean, statistics, keys[0], level)
                yield EvaluationResult(
                    cells, level.comparison_count, estimate.interval.method, context, projection
                )


def _project_mean(
    statistics: ModelStatistics, key: ClassGroupKey, level: SignificanceLevel
) -> int | None:
    return project_sample_size(statistics.get_sample(key), 0, level)


def _averages_groups(metric: Metric, settings: EvaluationSettings) -> bool:
    return settings.average == "macro" and metric.input != "labels"


def _check_metric_applies(metric: Metric, statistics: ModelStatistics, row_count: int) -> None:
    check_result_row_count(row_count)
    if not metric.allows_repeated_measures and statistics.rows.has_repeated_measures:
        reason = "it needs one row for each `id`, and some have several."
        raise InvalidParameterError("metric", metric.name, f"{reason} Ask for recall or accuracy.")


def _estimate_row(
    metric: Metric,
    statistics: ModelStatistics,
    keys: Sequence[ClassGroupKey],
    class_names: Sequence[str],
    level: SignificanceLevel,
) -> Estimate:
    """Return `metric` averaged over several `keys`, over `class_names`, or for one key."""
    if keys[1:]:
        return estimate_macro_mean(list(map(statistics.get_sample, keys)), level)
    if level.settings.average and metric.compute_macro_interval:
        class_keys = [ClassGroupKey(name, keys[0].group) for name in class_names]
        return metric.compute_macro_interval(statistics, class_keys, level)
    return metric.compute_interval(statistics, keys[0], level)


def _list_classes(
    dataset: ScoredDataset, model: str, metric: Metric, settings: EvaluationSettings
) -> list[str]:
    if not metric.is_per_class:
        return [dataset.positive_class or ""] if metric.input == "probabilities" else [""]
    if dataset.positive_class is not None and not settings.average:
        return [dataset.positive_class]
    classes = set(
        dataset.rows_by_model[model].labels if settings.threshold else dataset.class_sizes
    )
    if metric.includes_predicted_classes:
        classes.update(dataset.rows_by_model[model].predictions)
    return sorted(classes - {""}, key=get_sort_key)


def _count_comparisons(
    classes: Mapping[Metric, Sequence[str]],
    groups: Mapping[Metric, Mapping[str, Sequence[str]]],
    metric: Metric,
    dataset: ScoredDataset,
    settings: EvaluationSettings,
) -> int:
    """Return the divisor of one model's delta for a row of `metric`.

    Every per-class metric counts the longest list of `classes`, since each list is random given
    what another metric conditions on.
    """
    has_all_classes = dataset.positive_class is None and not settings.average
    class_count = 1
    if has_all_classes:
        class_count = max(
            max(len(names), other.min_class_count) for other, names in classes.items()
        )
    row_counts = {m: len(groups[m]) * (class_count if m.is_per_class else 1) for m in classes}
    if settings.bound != "anytime":
        return sum(row_counts.values())
    may_grow = any(groups[metric]) or (metric.is_per_class and has_all_classes)
    return len(classes) * settings.count_comparisons(row_counts[metric], may_grow=may_grow)
