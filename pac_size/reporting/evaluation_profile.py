"""The profile of a file of results: how it was read, and what is assumed about it."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import compress
from operator import neg

from pac_size.core.numerics.digits import format_percentage
from pac_size.evaluation.notes import count_independent_examples, has_continuous_scores
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.scored_rows import ScoredRows, sum_counts_by_key
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.messages import MAX_LISTED_ITEMS, escape_text, format_truncated_list, quote_value
from pac_size.parameters.parsing import Scale
from pac_size.reporting.table_profile import format_profile_lines
from pac_size.tables.profile import UNLABELLED

_MAX_CLASS_ERROR_RATES = 12


def describe_scored_dataset(
    dataset: ScoredDataset,
    settings: EvaluationSettings,
    excluded_row_counts: Mapping[str, int],
    duplicate_counts: Mapping[str, int],
) -> list[str]:
    """Return lines on the classes, errors and missing values of `dataset`, and on assumptions."""
    sizes = dataset.class_sizes
    row_count, by_size = sum(sizes.values()), zip(map(neg, sizes.values()), sizes, strict=True)
    classes = [name for _, name in nsmallest(MAX_LISTED_ITEMS, by_size)]
    prevalences = [f"{quote_value(c)} {format_percentage(sizes[c] / row_count)}" for c in classes]
    entries = {"classes": [format_truncated_list(prevalences, len(sizes))]}
    unmatched: list[str] = []
    has_errors = not settings.has_judge and settings.input_parameter != "probabilities"
    for model, all_rows in dataset.rows_by_model.items() if has_errors else ():
        rows = all_rows.select_labelled()
        rates = _describe_error_rates(rows, classes[:_MAX_CLASS_ERROR_RATES])
        entries[f"errors of {escape_text(model)}"] = list(rates)
        if not dataset.roles.has_score_columns:
            unmatched += _describe_unmatched_predictions(model, rows, sizes)
    if settings.input_parameter == "probabilities":
        entries["positive"] = [quote_value(dataset.positive_class)]
        missing = ((model, rows.missing_count) for model, rows in dataset.rows_by_model.items())
        entries["missing"] = [f"{n:,} of {escape_text(model)}" for model, n in missing if n]
    unit = "id" if dataset.roles.ids else "row"
    independent = [f"{count_independent_examples(dataset, settings):,} examples assumed"]
    independent.append(f"one for each {unit}")
    if missing_id_count := len(dataset.get_scores_without_id(dataset.models[0])):
        independent.append(f"and one for the {missing_id_count:,} rows with no id")
    entries |= {"unmatched": unmatched, "independent": independent}
    entries["duplicates"] = [
        f"{n:,} in {quote_value(name)}" for name, n in duplicate_counts.items()
    ]
    if has_continuous_scores(dataset):
        entries["range"] = [f"{settings.scale or Scale()} assumed (`scale` sets another)"]
    if not settings.metric:
        entries["interval"] = ["on the error, not the accuracy (`metric=accuracy` gives that)"]
    if classes:
        error = format_percentage(1 - sizes[classes[0]] / row_count)
        entries["baseline"] = [f"always answering {quote_value(classes[0])} has error {error}"]
    unlabelled = {UNLABELLED: dataset.first_rows.unlabelled_count}
    return list(format_profile_lines(entries, {**unlabelled, **excluded_row_counts}))


def _describe_error_rates(rows: ScoredRows, classes: Sequence[str]) -> Iterator[str]:
    errors, sizes = dict.fromkeys(classes, 0.0), dict.fromkeys(classes, 0)
    columns = zip(rows.labels, rows.scores, rows.counts, strict=True)
    for label, score, count in compress(
        columns, map(errors.__contains__, rows.labels if classes else ())
    ):
        errors[label] += count * (1 - (score or 0))
        sizes[label] += count
    for name in filter(sizes.get, classes):
        yield f"{quote_value(name)} {format_percentage(errors[name] / sizes[name])}"
    if missing_count := rows.missing_count:
        yield f"{missing_count:,} missing"


def _describe_unmatched_predictions(
    model: str, rows: ScoredRows, sizes: Mapping[str, int]
) -> Iterator[str]:
    is_unmatched = [bool(prediction) and prediction not in sizes for prediction in rows.predictions]
    predictions = list(compress(rows.predictions, is_unmatched))
    if counts := sum_counts_by_key(predictions, list(compress(rows.counts, is_unmatched))):
        count = max(counts.values())
        name = min(name for name in counts if counts[name] == count)
        yield (
            f"{counts.total():,} predictions of {escape_text(model)} match no label (most often "
            f"{quote_value(name)}: {count:,})"
        )
