"""Detect labels and ids that are not missing at random, which would bias an interval."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pac_size.core.numerics.digits import format_percentage
from pac_size.evaluation.samples import impute_scores
from pac_size.evaluation.scored_dataset import MISSING_GROUP, ScoredDataset
from pac_size.evaluation.scored_rows import ScoredRows, sum_counts_by_key
from pac_size.evaluation.settings import POPULATION_ERROR, EvaluationSettings
from pac_size.exceptions import AssumptionError, InvalidDataError, ParameterCombinationError
from pac_size.messages import quote_value
from pac_size.tables.store import format_values
from pac_size.tables.values import normalize_and_casefold
lazy from pac_size.core.stats.selection import SELECTION_TEST_LEVEL, compute_selection_p_value
lazy from pac_size.evaluation.metrics.auc import check_labels_ignore_scores

_MIN_EVIDENCE_COUNT = 5
_MAX_TESTED_CLASSES = 100

type _LabelStatus = tuple[bool, bool, int]
"""Whether some rows are labelled, whether the models agree on them, and their count."""


def validate_dataset(dataset: ScoredDataset, settings: EvaluationSettings) -> None:
    """Raise if `dataset` contradicts an assumption of the evaluation in `settings`."""
    if settings.metric == ("auc",):
        check_labels_ignore_scores(dataset)
        return
    _check_models_have_labels(dataset)
    thresholded = map(dataset.apply_threshold, settings.threshold)
    for variant in thresholded if settings.threshold and dataset.roles.ids else ():
        _check_rows_without_id(variant)
    if not settings.threshold:
        _check_rows_without_id(dataset)
    if settings.is_paired:
        _check_groups_do_not_need_labels(dataset.first_rows)
        return
    if settings.population and dataset.roles.group is not None:
        raise ParameterCombinationError(POPULATION_ERROR)
    is_grouped_by_prediction = not settings.metric and dataset.grouping_model is not None
    is_precision = is_grouped_by_prediction or settings.metric == ("precision",)
    # Precision conditions on the prediction, so it allows labels on predicted positives only.
    is_conditional = is_precision and len(dataset.models) == 1
    if not any(rows.unlabelled_count for rows in dataset.rows_by_model.values()):
        return
    if not settings.threshold:
        _check_verification_bias(dataset, is_conditional=is_conditional)
    for threshold in settings.threshold if dataset.models[1:] else ():
        _check_agreements_are_labelled(dataset.apply_threshold(threshold), settings.threshold_count)
    if settings.threshold or not is_conditional:
        is_positive_only = is_conditional and not settings.average
        min_score = float(settings.threshold[0]) if is_positive_only else -math.inf
        _check_labelled_fractions(dataset, min_score if settings.threshold else None)


def _check_models_have_labels(dataset: ScoredDataset) -> None:
    """Raise if a model of `dataset` has no labelled row, which is possible in a long table."""
    for model, rows in dataset.rows_by_model.items():
        if not any(rows.is_labelled):
            raise InvalidDataError(
                f"No row of {quote_value(model)} has a label in `target`. Label that model's rows, "
                "or remove them."
            )


def _check_rows_without_id(dataset: ScoredDataset) -> None:
    """Raise if the rows with no id score so much worse that merging them would hide errors."""
    for model, all_rows in dataset.rows_by_model.items():
        if len(scores := dataset.get_scores_without_id(model)) < 2:
            continue
        rows = all_rows.select_labelled()
        sample = impute_scores(rows.counts, rows.scores)
        error, overall_error = (
            1 - sum(scores) / len(scores),
            1 - sample.worst_case_sum / sample.size,
        )
        if error <= overall_error + 1e-9 or overall_error <= 0:
            continue
        divergence = error * math.log(error / overall_error)  # Chernoff's bound.
        divergence += (1 - error) * math.log((1 - error) / (1 - overall_error) or 1)
        if len(scores) * divergence > -math.log(SELECTION_TEST_LEVEL):
            raise AssumptionError(
                f"`id`: the {len(scores):,} rows with no id have an error of "
                f"{format_percentage(error)} for {quote_value(model)}, against "
                f"{format_percentage(overall_error)} overall. Counting them as one example would "
                "hide those errors. Give each of them its id."
            )


def _check_groups_do_not_need_labels(rows: ScoredRows) -> None:
    """Raise if a pair is grouped by labels that are missing, which removes ties from the groups."""
    count = rows.unlabelled_count
    if count and MISSING_GROUP in set(rows.groups).difference(rows.select_labelled().groups):
        raise AssumptionError(
            f"`by` groups the examples by their label, but {count:,} rows have none, so each "
            "group lacks some of its ties. Label those rows, or remove `by`.",
            correction={"by": None},
        )


def _check_agreements_are_labelled(dataset: ScoredDataset, test_count: int = 1) -> None:
    """Raise if labels are missing only where the models agree, as one of `test_count` tests."""
    level = SELECTION_TEST_LEVEL / test_count
    is_aligned = dataset.roles.model_column is None or dataset.roles.ids
    if (is_aligned and _has_selection_bias(_compare_selected_models(dataset), 0, level)) or any(
        _has_selection_bias(_compare_with_column(dataset, column), _MIN_EVIDENCE_COUNT, level)
        for column in dataset.roles.candidate_prediction_columns
    ):
        raise AssumptionError(
            "Labels are missing only where the models agree, so the labelled rows say nothing of "
            "either one's error. Compare the two instead: `space=pair`, or compare() in Python."
        )


def _check_verification_bias(dataset: ScoredDataset, *, is_conditional: bool) -> None:
    """Raise if the predictions in `dataset` decided which rows have a label."""
    _check_agreements_are_labelled(dataset)
    if is_conditional:
        return
    for model, rows in dataset.rows_by_model.items():
        if name := _find_unverified_class(rows):
            raise AssumptionError(
                f"No row where {quote_value(model)} predicts {quote_value(name)} has a label, as "
                "when only flagged rows were checked. That shows nothing of accuracy or recall. "
                "Ask for `metric=precision` of that model alone, or compare two models with "
                "`space=pair`. For more, label rows drawn at random."
            )


def _check_labelled_fractions(dataset: ScoredDataset, min_score: float | None) -> None:
    """Raise if the labelled fraction of `dataset` differs significantly between predictions.

    With a `min_score`, the predictions are the real scores from there upward, rounded down to the
    thresholds.
    """
    tests: list[tuple[Any, ...]] = []
    for model, rows in dataset.rows_by_model.items():
        if rows.has_repeated_measures:  # Whole clusters may be labelled, which no row test allows.
            continue
        is_grouped = dataset.roles.group != dataset.roles.label
        counts: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
        predictions: Sequence[Any] = rows.predictions if min_score is None else rows.scores
        for count, group, value, is_labelled in zip(
            rows.counts, rows.groups, predictions, rows.is_labelled, strict=True
        ):
            if value not in ("", None) and (min_score is None or value >= min_score):
                level = counts[group if is_grouped else ""][value]
                level[0], level[1] = level[0] + count * is_labelled, level[1] + count
        for levels in counts.values():
            keys = sorted(levels)
            if min_score is None:  # Only the most frequent classes, for speed.
                keys = sorted(keys, key=lambda key: -levels[key][1])[:_MAX_TESTED_CLASSES]
            tests.append((model, *zip(*map(levels.__getitem__, keys), strict=True)))
    for model, labelled_counts, total_counts in tests:
        p_value = compute_selection_p_value(labelled_counts, total_counts)
        if p_value < SELECTION_TEST_LEVEL / len(tests):
            raise AssumptionError(
                f"Whether a row has a label depends on the prediction of {quote_value(model)} "
                f"({sum(labelled_counts):,} of {sum(total_counts):,} rows have one), which biases "
                "accuracy and recall. Label rows drawn at random, or ask for `metric=precision` "
                "of that model alone, on flagged rows that were labelled at random."
            )


def _find_unverified_class(rows: ScoredRows) -> str | None:
    """Return a class that is often predicted, and never on a labelled row."""
    counts = sum_counts_by_key(rows.predictions, rows.counts)
    unverified = counts.keys() - {"", *rows.select_labelled().predictions}
    return min((name for name in unverified if counts[name] >= _MIN_EVIDENCE_COUNT), default=None)


def _compare_selected_models(dataset: ScoredDataset) -> Iterable[_LabelStatus]:
    predictions_by_example: dict[int, set[str]] = defaultdict(set)
    for rows in (aligned := dataset.align_models(*dataset.models)):
        for example, prediction in zip(rows.examples, rows.predictions, strict=True):
            predictions_by_example[example].add(prediction)
    agreements = [len(predictions_by_example[example]) == 1 for example in aligned[0].examples]
    return zip(aligned[0].is_labelled, agreements, aligned[0].counts, strict=True)


def _compare_with_column(dataset: ScoredDataset, column: int) -> Iterator[_LabelStatus]:
    roles = dataset.roles
    columns, counts = dataset.datasets[0].count_rows(roles.label, column, *roles.models.values())
    for count, label, *values in zip(counts, *map(format_values, columns), strict=True):
        predictions = list(map(normalize_and_casefold, values))
        if predictions[0]:
            yield dataset.is_class(label), len(set(predictions)) == 1, count


def _has_selection_bias(
    rows: Iterable[_LabelStatus], min_disagreement_count: int, significance_level: float
) -> bool:
    counts: Counter[tuple[bool, bool]] = Counter()
    for is_labelled, is_agreement, count in rows:
        counts[is_labelled, is_agreement] += count
    labelled_agreements, labelled_disagreements = counts[True, True], counts[True, False]
    # Labels that are missing at random would be missing from some disagreement too.
    labelled_fraction = (labelled_agreements + labelled_disagreements) / max(counts.total(), 1)
    if not counts[False, False] and labelled_fraction**labelled_disagreements < significance_level:
        return True
    has_evidence = labelled_disagreements >= min_disagreement_count
    return not labelled_agreements and counts[False, True] > 0 and has_evidence
