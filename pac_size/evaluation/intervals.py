"""Confidence intervals for a mean: Clopper-Pearson for binary scores, and otherwise Gaffke's."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from pac_size.core.bounds.definitions import AppliedBound, BoundStrategy
from pac_size.core.bounds.inversion import find_max_probability, find_min_probability
from pac_size.core.bounds.registry import get_applied_bounds
from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.spaces import Space
from pac_size.core.spaces.features import Features
from pac_size.evaluation.results import ConfidenceInterval, Estimate, IntervalMethod
from pac_size.evaluation.samples import Sample
from pac_size.evaluation.settings import POPULATION_ERROR, EvaluationSettings
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
lazy from pac_size.core.stats import gaffke
lazy from pac_size.core.stats.hypergeometric import HypergeometricSample

HYPERGEOMETRIC_METHOD = IntervalMethod(
    "With k errors in m examples, W wrong items among N are ruled out if "
    "n * P(Hypergeometric(N, W, m) <= k) <= delta",
    "The hypergeometric distribution",
)
_MEAN_DECIMAL_PLACES = 14


class BinomialCount(NamedTuple):
    """The successes in some independent trials."""

    success_count: int
    trial_count: int


class SignificanceLevel(NamedTuple):
    """The level of one result row: `settings.delta` with a Bonferroni correction."""

    settings: EvaluationSettings
    comparison_count: int

    @property
    def alpha(self) -> Fraction:
        """The probability that one bound of the row may fail."""
        return Fraction(self.settings.delta) / (self.comparison_count * self.settings.side_count)

    @property
    def log_alpha(self) -> float:
        """The natural log of `alpha`, which may be too small for a float."""
        return float(FLOAT.ln(*self.alpha.as_integer_ratio()))

    @property
    def is_two_sided(self) -> bool:
        """Whether the row has an upper bound on the score too."""
        return self.settings.side_count == 2

    @property
    def test_space(self) -> Space:
        """The held-out space with one model for each comparison."""
        return Space("test", Features(), (("models", self.comparison_count),))


def describe_bound(applied_bound: AppliedBound) -> IntervalMethod:
    """Return the method of `applied_bound`, with n for the number of comparisons."""
    bound = applied_bound.bound
    return IntervalMethod(bound.symbolic_statement.replace("|H|", "n"), bound.source)


def round_mean(mean: float) -> Fraction:
    """Return `mean` without its floating-point error."""
    return Fraction(f"{mean:.{_MEAN_DECIMAL_PLACES}f}")


def check_method_applies(
    sample: Sample, settings: EvaluationSettings, *, is_averaged: bool
) -> None:
    """Raise if `settings` need binary scores, and `sample` has others or `is_averaged` by id."""
    if not settings.population and settings.bound == "best":
        return
    if is_averaged or not sample.is_binary:
        if settings.population:
            raise ParameterCombinationError(POPULATION_ERROR)
        reason = "it requires binary scores and one row for each `id`. Remove it."
        raise InvalidParameterError("bound", settings.bound, reason)
    if settings.population and sample.size > settings.population:
        reason = f"there are {sample.size:,} examples, which is more. Give the whole population."
        raise InvalidParameterError("population", settings.population, reason)


def estimate_mean(sample: Sample, level: SignificanceLevel) -> Estimate:
    """Return the worst-case mean of `sample`, with its confidence interval at `level`."""
    size = sample.size
    if not sample.is_binary:
        interval = compute_gaffke_interval(sample, 0, level)
        return Estimate(size, round_mean(sample.worst_case_sum / size), interval)
    worst_case = BinomialCount(round(sample.worst_case_sum), size)
    best_case = BinomialCount(round(sample.best_case_sum), size)
    interval = compute_binomial_interval(worst_case, best_case, level)
    return Estimate(size, Fraction(*worst_case) if size else None, interval)


def compute_gaffke_interval(
    sample: Sample, min_score: int, level: SignificanceLevel
) -> ConfidenceInterval:
    """Return Gaffke's interval at `level` for the mean of `sample`, from `min_score` to 1."""
    scores = gaffke.GaffkeSample(sample.worst_case_scores, sample.counts)
    lower, upper = -scores.negate_scores().compute_upper_bound(-min_score, level.log_alpha), 1.0
    if level.is_two_sided:
        if sample.best_case_scores is not sample.worst_case_scores:
            scores = gaffke.GaffkeSample(sample.best_case_scores, sample.counts)
        upper = scores.compute_upper_bound(1, level.log_alpha)
    method = IntervalMethod(gaffke.STATEMENT, gaffke.SOURCE)
    return ConfidenceInterval(Fraction(lower), Fraction(upper), method)


@lru_cache(maxsize=4096)
def compute_binomial_interval(
    worst_case: BinomialCount,
    best_case: BinomialCount,
    level: SignificanceLevel,
    to_proportion: Callable[[Fraction], Fraction] = Fraction,
) -> ConfidenceInterval:
    """Return an exact interval at `level`, from the `worst_case` count up to the `best_case`.

    The interval is for a metric that `to_proportion` maps increasingly to the binomial proportion,
    and that lies between that proportion and twice it. It has six significant digits.
    """
    settings = level.settings
    if settings.population:
        return _compute_population_interval(worst_case, best_case, settings.population, level)
    strategy = BoundStrategy(("error",), (), is_two_sided=level.is_two_sided)
    bound_name = "anytime" if settings.bound == "anytime" else "binomial"
    [bound] = get_applied_bounds(level.test_space, strategy, bound_name)
    delta = Fraction(settings.delta)

    def compute_lower_residual(value: Fraction) -> float:
        successes, trials = worst_case
        error = 1 - to_proportion(value)
        return bound.compute_log_residual(trials, trials - successes, error, delta)

    def compute_upper_residual(value: Fraction) -> float:
        successes, trials = best_case
        return bound.compute_log_residual(trials, successes, to_proportion(value), delta)

    lower, upper, proves_requirement = Fraction(0), Fraction(1), False
    if worst_case.success_count:
        lower = find_max_probability(compute_lower_residual, 2 * Fraction(*worst_case))
        if (required_score := settings.required_score) is not None:
            proves_requirement = required_score < 1 and compute_lower_residual(required_score) <= 0
    if best_case.success_count < best_case.trial_count and level.is_two_sided:
        start = max(Fraction(best_case.success_count), (1 - delta) / 2) / best_case.trial_count
        upper = Fraction(find_min_probability([compute_upper_residual], start, upper)[0])
    return ConfidenceInterval(lower, upper, describe_bound(bound), proves_requirement)


def _compute_population_interval(
    worst_case: BinomialCount, best_case: BinomialCount, size: int, level: SignificanceLevel
) -> ConfidenceInterval:
    sample = HypergeometricSample(size, worst_case.trial_count)
    error_count = worst_case.trial_count - worst_case.success_count
    lower, upper = size - sample.find_max_defect_count(error_count, level.alpha), size
    if level.is_two_sided:
        upper = sample.find_max_defect_count(best_case.success_count, level.alpha)
    return ConfidenceInterval(Fraction(lower, size), Fraction(upper, size), HYPERGEOMETRIC_METHOD)
