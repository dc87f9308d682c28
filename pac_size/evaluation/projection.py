"""The size of a new test that examples like those of a pilot would probably pass."""

from fractions import Fraction
from itertools import compress

from pac_size.core.problems.problem import MAX_POWER
from pac_size.core.spaces import Space
from pac_size.core.spaces.features import Features
from pac_size.core.stats.projection import project_gaffke_sample_size
from pac_size.evaluation.intervals import SignificanceLevel, round_mean
from pac_size.evaluation.samples import Sample
lazy from pac_size.core.problems.acceptance import AcceptancePlanProblem
lazy from pac_size.core.problems.non_inferiority import NonInferiorityProblem

# Past these limits, an exact plan is too slow for a note or has too little precision.
_MAX_PLANNED_SIZE, _MAX_PLANNED_DISCORDANT_COUNT = 10**6, 300
_MAX_PLANNED_ERROR_RATIO, _MIN_PLANNED_ACCURACY = Fraction(99, 100), Fraction(1, 10)
_MIN_PLANNED_ALPHA, _MAX_PLANNED_ALPHA = Fraction(1, 10**12), Fraction(1, 4)


def project_sample_size(sample: Sample, min_score: int, level: SignificanceLevel) -> int | None:
    """Return the size of a new test at `level` that scores like `sample` would probably pass.

    `min_score` is 0 for a mean and -1 for a paired difference. Return None if the worst-case mean
    does not exceed the requirement, if the test has no fixed size or has a finite population, or if
    the size is above the limit of `project_gaffke_sample_size`.
    """
    settings, pilot_size = level.settings, sample.size
    required_mean = settings.required_score
    if min_score and settings.require is not None:
        required_mean = Fraction(settings.require) / settings.scale_width
    if required_mean is None or settings.population or settings.bound == "anytime":
        return None
    if not pilot_size or round_mean(sample.worst_case_sum / pilot_size - required_mean) <= 0:
        return None
    size = project_gaffke_sample_size(
        sample.worst_case_scores,
        sample.counts,
        min_score=min_score,
        required_mean=float(required_mean),
        log_significance_level=level.log_alpha,
        power=float(settings.power),
    )
    if (
        size is None
        or size > _MAX_PLANNED_SIZE
        or not _MIN_PLANNED_ALPHA <= level.alpha <= _MAX_PLANNED_ALPHA
        or settings.power > MAX_POWER
        or not {min_score, 0, 1}.issuperset(sample.worst_case_scores)
    ):
        return size
    mean = Fraction(round(sample.worst_case_sum), pilot_size)
    if not min_score:
        error_ratio = (1 - mean) / (1 - required_mean)
        if required_mean < _MIN_PLANNED_ACCURACY or error_ratio > _MAX_PLANNED_ERROR_RATIO:
            return size
        return _plan_acceptance_test(mean, required_mean, level)
    disagreement = Fraction(sum(compress(sample.counts, sample.worst_case_scores)), pilot_size)
    if required_mean <= 0 < disagreement * size <= _MAX_PLANNED_DISCORDANT_COUNT:
        return _plan_non_inferiority_test(mean, required_mean, disagreement, level)
    return size


def _plan_acceptance_test(mean: Fraction, required_mean: Fraction, level: SignificanceLevel) -> int:
    """Return the size at which binary scores with the true `mean` pass with the required power."""
    arguments = {
        "epsilon": 1 - required_mean,
        "expected_error": 1 - mean,
        "delta": level.alpha,
        "power": level.settings.power,
    }
    return AcceptancePlanProblem(Space("test", Features(), ()), arguments).solve(1).samples


def _plan_non_inferiority_test(
    mean: Fraction, required_mean: Fraction, disagreement: Fraction, level: SignificanceLevel
) -> int:
    """Return the size at which differences with the true `mean` pass with the required power."""
    arguments = {
        "disagreement": disagreement,
        "epsilon": mean,
        "require": required_mean,
        "delta": level.alpha,
        "power": level.settings.power,
    }
    return NonInferiorityProblem(Space("pair", Features(), ()), arguments).solve(1).samples
