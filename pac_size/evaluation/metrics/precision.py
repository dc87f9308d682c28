"""Precision: the fraction of one class's predictions that are correct."""

from collections.abc import Sequence

from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.metric import ClassGroupKey, Metric, ModelStatistics, estimate_proportion
from pac_size.evaluation.results import Estimate
from pac_size.evaluation.samples import impute_scores
lazy from pac_size.evaluation.averages import count_complete_confusion, estimate_macro_mean


def compute_interval(
    statistics: ModelStatistics, key: ClassGroupKey, level: SignificanceLevel
) -> Estimate:
    """Return the precision for `key` at `level`. TP is binomial given TP + FP."""
    return estimate_proportion(
        statistics.count_confusion(key),
        lambda counts: (counts.true_positives, counts.true_positives + counts.false_positives),
        level,
    )


def compute_macro_interval(
    statistics: ModelStatistics, keys: Sequence[ClassGroupKey], level: SignificanceLevel
) -> Estimate:
    """Return the mean precision over `keys` at `level`.

    Given the predictions, the classes are independent. One that is never predicted has no example.
    """
    samples = [
        impute_scores((counts.true_positives, counts.false_positives), (1.0, 0.0))
        for counts in count_complete_confusion(statistics, keys)
    ]
    return estimate_macro_mean(samples, level)


METRIC = Metric(
    "precision",
    "precision",
    "labels",
    compute_interval,
    is_per_class=True,
    includes_predicted_classes=True,
    allows_repeated_measures=False,
    compute_macro_interval=compute_macro_interval,
)
