"""Notes and warnings about a scored dataset."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from pac_size.core.numerics.digits import format_percentage
from pac_size.evaluation.samples import average_by_cluster, impute_scores
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.scored_rows import ScoredRows
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.messages import quote_value
from pac_size.parameters.parsing import Scale
lazy from pac_size.evaluation.differences import find_unlabelled_disagreements


def count_independent_examples(dataset: ScoredDataset, settings: EvaluationSettings) -> int:
    """Return the number of rows of `dataset`, or of ids within groups, assumed independent."""
    is_long, filters = dataset.roles.model_column is not None, dataset.roles.filter_by_group
    counts = []
    for all_rows in dataset.rows_by_model.values() if is_long else [dataset.first_rows]:
        rows = all_rows if settings.is_paired else all_rows.select_labelled()
        if filters:  # Each filter grades the same items again.
            rows = rows.select_rows(_select_first_filters(rows.groups, filters))
        counts.append(rows.example_count)
    return max(counts)


def _select_first_filters(groups: Sequence[str], filters: Mapping[str, str]) -> list[bool]:
    """Return whether each of `groups` has the first of the `filters` that its task has."""
    first_by_task: dict[str, str] = {}
    for group in dict.fromkeys(groups):
        first_by_task.setdefault(group.replace(filters.get(group, group), "", 1), group)
    first_groups = set(first_by_task.values())
    return [group in first_groups for group in groups]


def has_continuous_scores(dataset: ScoredDataset) -> bool:
    """Return whether a score in `dataset` lies strictly between the ends of the scale."""
    return dataset.roles.has_score_columns and not all(
        {0, 1, None}.issuperset(rows.scores) for rows in dataset.rows_by_model.values()
    )


def get_missing_label_warnings(
    dataset: ScoredDataset, settings: EvaluationSettings
) -> Iterator[str]:
    """Yield a warning if `dataset` lacks labels. In a pair, agreements need none."""
    count = max(rows.unlabelled_count for rows in dataset.rows_by_model.values())
    is_paired = settings.is_paired and settings.input_parameter == "predictions"
    if count and is_paired:
        first, *others = dataset.align_models(*dataset.models)
        examples = find_unlabelled_disagreements(first, *others)
        rows = zip(first.counts, first.is_labelled, first.examples, strict=True)
        count = sum(
            n for n, is_labelled, example in rows if example in examples and not is_labelled
        )
    if count:
        yield (
            f"{count:,} {'disagreements' if is_paired else 'rows'} have no label. The "
            "results hold only if labels are missing at random."
        )


def get_missing_score_warnings(
    dataset: ScoredDataset, settings: EvaluationSettings
) -> Iterator[str]:
    """Yield a warning for each model of `dataset` that has missing scores."""
    is_expected = settings.has_judge or settings.input_parameter == "predictions"
    for model, rows in () if is_expected else dataset.rows_by_model.items():
        if missing_count := rows.missing_count:
            yield (
                f"{missing_count:,} of the {sum(rows.counts):,} scores of {quote_value(model)} are "
                "missing, and take their worst-case value. Remove them if they are unlabelled."
            )


def describe_cluster_weighting(
    dataset: ScoredDataset, settings: EvaluationSettings
) -> Iterator[str]:
    """Yield the means over ids and over rows, if the ids of `dataset` differ in row count."""
    for model, all_rows in (
        dataset.rows_by_model.items() if dataset.roles.ids and not settings.has_judge else ()
    ):
        rows = all_rows.select_labelled()
        sizes = set(Counter(rows.examples).values()) if rows.has_repeated_measures else {1}
        if (
            len(sizes) > 1
            and _has_unequal_clusters(rows)
            and settings.input_parameter != "probabilities"
        ):
            row_sample = impute_scores(rows.counts, rows.scores)
            id_mean, row_mean = (
                float(settings.convert_to_units(Fraction(sample.worst_case_sum / sample.size)))
                for sample in (
                    average_by_cluster(row_sample, rows.examples, rows.groups)[0],
                    row_sample,
                )
            )
            yield (
                f"The ids of {quote_value(model)} have {min(sizes):,} to {max(sizes):,} rows. Its "
                f"mean score is {id_mean:.6g} over ids, which is used, and {row_mean:.6g} over "
                "rows."
            )


def _has_unequal_clusters(rows: ScoredRows) -> bool:
    sizes = Counter(zip(rows.groups, rows.examples, strict=True))
    return len({(group, size) for (group, _), size in sizes.items()}) > len(set(rows.groups))


def describe_score_range(settings: EvaluationSettings) -> str:
    """Return the note on the range of scores that `settings` assume."""
    values = "losses" if settings.is_loss else "scores"
    return f"The {values} are assumed to lie within {settings.scale or Scale()}."


def get_notes(dataset: ScoredDataset, settings: EvaluationSettings) -> Iterator[str]:
    """Yield the facts about `dataset` that a reader of the report needs."""
    roles = dataset.roles
    if roles.ids:
        yield (
            "Each id is one example (a cluster), scored by the mean of its rows, and all ids weigh "
            "the same."
        )
    if not settings.metric and not settings.is_paired:
        if roles.group is not None and roles.group == roles.label:
            yield "Each group is a true class, so its error is one minus the recall."
        elif model := dataset.grouping_model:
            yield (
                f"Each group is a class that {quote_value(model)} predicts, so its error there is "
                "one minus the precision."
            )
    if settings.scale or has_continuous_scores(dataset):
        yield describe_score_range(settings)
    for model, rows in () if settings.has_judge else dataset.rows_by_model.items():
        if missing_count := rows.missing_count:
            noun = "values" if missing_count > 1 else "value"
            yield f"{quote_value(model)} has {missing_count:,} missing {noun}."
    if sizes := dataset.class_sizes.values():
        error = format_percentage(1 - max(sizes) / sum(sizes))
        yield f"Always predicting the majority class has an error rate of {error} here."
