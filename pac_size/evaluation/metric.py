"""What a metric declares, and the statistics from which it computes its interval."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

lazy from pac_size.evaluation import intervals, results, samples, scored_rows
lazy from pac_size.tables.store import create_indexer


class ClassGroupKey(NamedTuple):
    """The class and the group of a result row. Either is "" if there is none."""

    class_name: str
    group: str


class ConfusionCounts(NamedTuple):
    """One-vs-rest confusion matrix counts for one class."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int


class ConfusionRange(NamedTuple):
    """The confusion counts of one class, under three treatments of missing predictions."""

    observed: ConfusionCounts
    """A missing prediction is not of this class."""
    worst_case: ConfusionCounts
    best_case: ConfusionCounts


class ModelStatistics:
    """The samples and confusion counts of one model's labelled rows, computed on demand."""

    def __init__(self, rows: scored_rows.ScoredRows, positive_class: str | None) -> None:
        self.rows, self.positive_class = rows, positive_class

    def get_sample(self, key: ClassGroupKey) -> samples.Sample:
        """Return the scores of the examples in the group of `key`, and of its class if any."""
        if key.class_name:
            return self._class_samples.get(key, samples.EMPTY_SAMPLE)
        return self._group_samples.get(key.group, samples.EMPTY_SAMPLE)

    def count_confusion(self, key: ClassGroupKey) -> ConfusionRange:
        """Return the confusion counts of the class of `key` within its group."""
        labelled, predicted, correct, missing, group_sizes = self._class_counts
        tp, missing_positives = correct[key], missing[key]
        fp, fn = predicted[key] - tp, labelled[key] - tp
        tn = group_sizes["", key.group] - tp - fp - fn
        missing_negatives = predicted["", key.group] - missing_positives
        return ConfusionRange(
            ConfusionCounts(tp, fp, fn, tn),
            ConfusionCounts(tp, fp + missing_negatives, fn, tn - missing_negatives),
            ConfusionCounts(tp + missing_positives, fp, fn - missing_positives, tn),
        )

    @cached_property
    def _group_samples(self) -> dict[str, samples.Sample]:
        return samples.split_sample(self.rows, self.rows.groups, self.rows.examples)

    @cached_property
    def _class_samples(self) -> dict[tuple[str, str], samples.Sample]:
        rows, examples = self.rows, self.rows.examples
        if not isinstance(examples, range):
            pairs = zip(rows.labels, examples, strict=True)
            examples = list(map(create_indexer().__getitem__, pairs))
        return samples.split_sample(rows, [*zip(rows.labels, rows.groups, strict=True)], examples)

    @cached_property
    def _class_counts(self) -> list[Counter[tuple[str, str]]]:
        labelled, predicted, correct, missing, sizes = counters = [
            Counter[tuple[str, str]]() for _ in range(5)
        ]
        rows = self.rows
        columns = zip(rows.counts, rows.groups, rows.labels, rows.predictions, strict=True)
        for count, group, label, prediction in columns:
            labelled[label, group] += count
            predicted[prediction, group] += count
            sizes["", group] += count
            if prediction == label:
                correct[label, group] += count
            elif not prediction:
                missing[label, group] += count
        return counters


type IntervalFunction = Callable[
    [ModelStatistics, ClassGroupKey, intervals.SignificanceLevel], results.Estimate
]
type MacroFunction = Callable[
    [ModelStatistics, Sequence[ClassGroupKey], intervals.SignificanceLevel], results.Estimate
]
type DifferenceFunction = Callable[
    [ModelStatistics, ModelStatistics, ClassGroupKey, intervals.SignificanceLevel], results.Estimate
]
"""It takes the baseline's statistics first. Both have the same examples, with the same indices."""


class Metric(NamedTuple):
    """One metric. Parameter choices, help, validation and reports read these fields."""

    name: str
    display_name: str
    input: Literal["labels", "scores", "losses", "probabilities"]
    """A metric of scores also takes labels and predictions, which give binary scores."""
    compute_interval: IntervalFunction
    is_per_class: bool = False
    includes_predicted_classes: bool = False
    """A class that is predicted but never labelled has a row too."""
    min_class_count: int = 1
    """The least number of classes in the Bonferroni correction."""
    allows_repeated_measures: bool = True
    formula: str = ""
    """A line for the report."""
    compute_macro_interval: MacroFunction | None = None
    """The unweighted mean of a per-class metric over some classes of one group."""
    compute_difference: DifferenceFunction | None = None
    """A model's value minus a baseline's, for a metric that is not a mean of scores."""


def estimate_mean_score(
    statistics: ModelStatistics, key: ClassGroupKey, level: intervals.SignificanceLevel
) -> results.Estimate:
    """Return the mean score of the examples of `key`, with its interval at `level`."""
    sample = statistics.get_sample(key)
    is_averaged = level.settings.bound != "best" or bool(level.settings.population)
    is_averaged = is_averaged and statistics.rows.has_repeated_measures
    intervals.check_method_applies(sample, level.settings, is_averaged=is_averaged)
    return intervals.estimate_mean(sample, level)


def estimate_proportion(
    confusion: ConfusionRange,
    count_trials: Callable[[ConfusionCounts], tuple[int, int]],
    level: intervals.SignificanceLevel,
    from_proportion: Callable[[Fraction], Fraction] = Fraction,
    to_proportion: Callable[[Fraction], Fraction] = Fraction,
) -> results.Estimate:
    """Return a metric that increases with a binomial proportion, and its interval at `level`.

    `count_trials` returns the successes and the trials in some of the `confusion` counts.
    `from_proportion` maps the proportion to the metric, and `to_proportion` is its inverse.
    """
    observed, worst_case, best_case = (intervals.BinomialCount(*count_trials(c)) for c in confusion)
    interval = intervals.compute_binomial_interval(worst_case, best_case, level, to_proportion)
    if not observed.trial_count:
        return results.Estimate(0, None, interval)
    return results.Estimate(
        worst_case.trial_count, from_proportion(Fraction(*worst_case)), interval
    )
