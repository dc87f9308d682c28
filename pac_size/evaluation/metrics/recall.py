"""Recall: the accuracy on the examples of one class."""

from collections.abc import Sequence

from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.metric import ClassGroupKey, Metric, ModelStatistics, estimate_mean_score
from pac_size.evaluation.results import Estimate
from pac_size.evaluation.samples import Sample
from pac_size.exceptions import AssumptionError
lazy from pac_size.evaluation.averages import estimate_macro_mean


def compute_macro_interval(
    statistics: ModelStatistics, keys: Sequence[ClassGroupKey], level: SignificanceLevel
) -> Estimate:
    """Return the mean recall at `level` over `keys`, which have every class of one group."""
    if isinstance(statistics.rows.examples, range):  # With no ids, counting is faster.
        return estimate_macro_mean([_count_sample(statistics, key) for key in keys], level)
    samples = list(map(statistics.get_sample, keys))
    if keys:
        # An id is one example of its group, and one example of each class that it has.
        id_count = statistics.get_sample(ClassGroupKey("", keys[0].group)).size
        if sum(sample.size for sample in samples) > id_count:
            raise AssumptionError(
                "An `id` has rows of several classes, so the classes are not independent, as macro "
                "recall and balanced accuracy require. Ask for `metric=recall` with no `average`, "
                "or for accuracy."
            )
    return estimate_macro_mean(samples, level)


def _count_sample(statistics: ModelStatistics, key: ClassGroupKey) -> Sample:
    """Return the correct, missing and incorrect predictions for the class of `key`."""
    observed, _, best_case = statistics.count_confusion(key)
    missing_count = best_case.true_positives - observed.true_positives
    counts = observed.true_positives, missing_count, best_case.false_negatives
    return Sample(counts, (1.0, 0.0, 0.0), (1.0, 1.0, 0.0))


METRIC = Metric(
    "recall",
    "recall",
    "labels",
    estimate_mean_score,
    is_per_class=True,
    compute_macro_interval=compute_macro_interval,
)
