"""Macro averages: the unweighted mean over independent groups or classes, with its interval."""

import math
from collections.abc import Sequence
from fractions import Fraction

from pac_size.core.stats import stratified
from pac_size.evaluation.intervals import (
    SignificanceLevel,
    compute_gaffke_interval,
    estimate_mean,
    round_mean,
)
from pac_size.evaluation.metric import ClassGroupKey, ConfusionCounts, ModelStatistics
from pac_size.evaluation.results import ConfidenceInterval, Estimate, IntervalMethod
from pac_size.evaluation.samples import Sample
from pac_size.exceptions import InvalidDataError
lazy from pac_size.evaluation.differences import Differences

_MEAN_METHOD = IntervalMethod(stratified.STATEMENT, stratified.SOURCE)
_DIFFERENCE_METHOD = IntervalMethod(
    f"{stratified.STATEMENT} The positive and negative parts of the differences are each bounded "
    "at half the level, and subtracted.",
    stratified.SOURCE,
)


def estimate_macro_mean(samples: Sequence[Sample], level: SignificanceLevel) -> Estimate:
    """Return the unweighted mean of the means of independent `samples`, at `level`.

    An empty sample counts as 0 in the value and the lower bound, and as 1 in the upper bound.
    """
    non_empty = [sample for sample in samples if sample.size]
    if not non_empty:
        return Estimate(0, None, ConfidenceInterval(Fraction(0), Fraction(1), _MEAN_METHOD))
    if len(non_empty) == 1:
        estimate = estimate_mean(non_empty[0], level)
    else:
        estimate = _estimate_stratified_mean(non_empty, level)
    if len(non_empty) == len(samples):
        return estimate
    weight, (lower, upper, method, _) = Fraction(len(non_empty), len(samples)), estimate.interval
    statement = (
        f"{method.statement.removesuffix('.')}. A group or class with no example counts as 0 in "
        "the lower limit, and as 1 in the upper."
    )
    interval = ConfidenceInterval(
        weight * lower, weight * upper + 1 - weight, method._replace(statement=statement)
    )
    return Estimate(estimate.sample_size, weight * (estimate.value or 0), interval)


def _estimate_stratified_mean(samples: Sequence[Sample], level: SignificanceLevel) -> Estimate:
    sizes, log_alpha = [sample.size for sample in samples], level.log_alpha
    strata = stratified.StratifiedSample(sizes)
    mean = _compute_macro_mean([sample.worst_case_sum for sample in samples], sizes)
    lower, upper = strata.compute_lower_bound(mean, log_alpha), 1.0
    if level.is_two_sided:
        best_case_mean = _compute_macro_mean([sample.best_case_sum for sample in samples], sizes)
        upper = strata.compute_upper_bound(best_case_mean, log_alpha)
    interval = ConfidenceInterval(Fraction(lower), Fraction(upper), _MEAN_METHOD)
    return Estimate(sum(sizes), round_mean(mean), interval)


def estimate_macro_difference(parts: Sequence[Differences], level: SignificanceLevel) -> Estimate:
    """Return the unweighted mean of the mean differences of `parts`, at `level`.

    The `parts` are independent, and none is empty.
    """
    samples = [part.extreme_sample for part in parts]
    sizes = [sample.size for sample in samples]
    sums = [math.sumprod(part.observed_differences, part.counts) for part in parts]
    value = round_mean(_compute_macro_mean(sums, sizes))
    if len(parts) == 1:
        return Estimate(sizes[0], value, compute_gaffke_interval(samples[0], -1, level))
    strata, log_alpha = stratified.StratifiedSample(sizes), level.log_alpha - math.log(2)

    def compute_lower_bound(differences: Sequence[Sequence[float]], sign: int) -> Fraction:
        """Return a lower bound on the macro mean of `sign` times `differences`."""
        positive_mean, negative_mean = (
            _compute_macro_mean(
                [
                    math.sumprod([max(part_sign * x, 0.0) for x in values], sample.counts)
                    for values, sample in zip(differences, samples, strict=True)
                ],
                sizes,
            )
            for part_sign in (sign, -sign)
        )
        lower = Fraction(strata.compute_lower_bound(positive_mean, log_alpha))
        return lower - Fraction(strata.compute_upper_bound(negative_mean, log_alpha))

    lower, upper = compute_lower_bound([s.worst_case_scores for s in samples], 1), Fraction(1)
    if level.is_two_sided:
        upper = -compute_lower_bound([s.best_case_scores for s in samples], -1)
    return Estimate(sum(sizes), value, ConfidenceInterval(lower, upper, _DIFFERENCE_METHOD))


def _compute_macro_mean(sums: Sequence[float], sizes: Sequence[int]) -> float:
    return math.fsum(total / size for total, size in zip(sums, sizes, strict=True)) / len(sizes)


def count_complete_confusion(
    statistics: ModelStatistics, keys: Sequence[ClassGroupKey]
) -> list[ConfusionCounts]:
    """Return the confusion counts of each of `keys`, or raise if a prediction is missing."""
    confusions = list(map(statistics.count_confusion, keys))
    if any(confusion.worst_case != confusion.best_case for confusion in confusions):
        raise InvalidDataError(
            "`average=macro` of precision or F1 needs a prediction in every labelled row, but it "
            f"is missing in {statistics.rows.missing_count:,}. Fill in those predictions, leave "
            "out `average`, or ask for `metric=balanced-accuracy`."
        )
    return [confusion.observed for confusion in confusions]
