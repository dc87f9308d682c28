"""F1: the harmonic mean of one class's precision and recall."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_DOWN, Context
from fractions import Fraction

from pac_size.evaluation.intervals import (
    BinomialCount,
    SignificanceLevel,
    compute_binomial_interval,
    round_mean,
)
from pac_size.evaluation.metric import ClassGroupKey, Metric, ModelStatistics, estimate_proportion
from pac_size.evaluation.results import ConfidenceInterval, Estimate, IntervalMethod
lazy from pac_size.core.stats import stratified
lazy from pac_size.evaluation.averages import count_complete_confusion

_MAX_EXACT_INTERVALS, _BOUND_DENOMINATOR = 200, 10**15
_MACRO_STATEMENT = (
    "A confidence bound is the mean of the classes' binomial bounds on F1. With m examples, each "
    "class has the fraction (TP + FP + FN) / (2 * m) of the level."
)


def compute_interval(
    statistics: ModelStatistics, key: ClassGroupKey, level: SignificanceLevel
) -> Estimate:
    """Return F1 for `key` at `level`, from the Jaccard index. TP is binomial given TP + FP + FN."""
    return estimate_proportion(
        statistics.count_confusion(key),
        lambda counts: (counts.true_positives, sum(counts) - counts.true_negatives),
        level,
        _convert_jaccard_to_f1,
        _convert_f1_to_jaccard,
    )


def compute_macro_interval(
    statistics: ModelStatistics, keys: Sequence[ClassGroupKey], level: SignificanceLevel
) -> Estimate:
    """Return the mean F1 over `keys` at `level`, by a union bound over the dependent classes.

    A class's level depends only on its TP + FP + FN, and those totals sum to at most twice the
    sample size. So the bound holds although the levels and `keys` depend on the data.
    """
    confusions = count_complete_confusion(statistics, keys)
    size, context = sum(confusions[0]), Context(rounding=ROUND_DOWN)
    frequencies = Counter(
        BinomialCount(counts.true_positives, size - counts.true_negatives) for counts in confusions
    )
    values, lower, upper = [], Fraction(0), Fraction(0)
    for count, frequency in frequencies.items():
        weight = Fraction(frequency, len(keys))
        if not count.trial_count:
            upper += weight
            continue
        delta = context.divide(context.multiply(level.settings.delta, count.trial_count), 2 * size)
        class_level = level._replace(settings=level.settings._replace(delta=delta, require=None))
        if len(frequencies) <= _MAX_EXACT_INTERVALS:
            interval = compute_binomial_interval(count, count, class_level, _convert_f1_to_jaccard)
            class_lower, class_upper = interval.lower, interval.upper
        else:
            class_lower, class_upper = _compute_conservative_bounds(count, class_level)
        values.append(float(weight * _convert_jaccard_to_f1(Fraction(*count))))
        lower, upper = lower + weight * class_lower, upper + weight * class_upper
    method = IntervalMethod(_MACRO_STATEMENT, stratified.SOURCE)
    value = round_mean(math.fsum(values)) if size else None
    return Estimate(size, value, ConfidenceInterval(lower, upper, method))


def _compute_conservative_bounds(
    count: BinomialCount, level: SignificanceLevel
) -> tuple[Fraction, Fraction]:
    """Return F1 bounds for the Jaccard `count`, just outside the exact interval at `level`."""
    (successes, trials), log_alpha = count, level.log_alpha
    lower = 1 - stratified.compute_proportion_upper_bound(trials - successes, trials, log_alpha)
    upper = 1.0
    if level.is_two_sided:
        upper = stratified.compute_proportion_upper_bound(successes, trials, log_alpha)
    # A common denominator keeps the sum over the classes small.
    scaled_lower, scaled_upper = (
        _convert_jaccard_to_f1(Fraction(bound)) * _BOUND_DENOMINATOR for bound in (lower, upper)
    )
    return (
        Fraction(math.floor(scaled_lower), _BOUND_DENOMINATOR),
        Fraction(math.ceil(scaled_upper), _BOUND_DENOMINATOR),
    )


def _convert_jaccard_to_f1(jaccard: Fraction) -> Fraction:
    return 2 * jaccard / (1 + jaccard)


def _convert_f1_to_jaccard(f1: Fraction) -> Fraction:
    return f1 / (2 - f1)


METRIC = Metric(
    "f1",
    "F1",
    "labels",
    compute_interval,
    is_per_class=True,
    includes_predicted_classes=True,
    min_class_count=2,  # One class is observed only if there is no error, which selects on F1.
    allows_repeated_measures=False,
    formula="F1 = 2J / (1 + J), where J = TP / (TP + FP + FN) is binomial given that total.",
    compute_macro_interval=compute_macro_interval,
)
