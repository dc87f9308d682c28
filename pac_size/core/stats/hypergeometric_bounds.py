"""Fast bounds on hypergeometric lower tails that cover many similar 2x2 tables at once."""

import math
from collections.abc import Sequence
from math import log, log1p

type Table = tuple[int, int, int, int]
"""The counts of sampled defects, sampled non-defects, unsampled defects and all other items.

Its tail is the probability of at most its first count, given its row and column totals.
"""

_NEGLIGIBLE_TERM = 1e-5
# Bounds the rounding error of a log tail for counts within these limits.
_ROUNDING_ERROR = 1e-8
_MAX_SAMPLE_SIZE, _MAX_POPULATION_SIZE = 10**6, 10**100


def bound_log_tail(table: Table) -> tuple[float, float]:
    """Return an upper bound on the log tail of `table`, and its approximate slope in the count.

    The bound is a geometric series, so it takes constant time. It is 0 where it does not apply.
    """
    if not _is_supported(table):
        return 0.0, 1.0
    log_pmf, ratio = _estimate_first_term(table)
    return log_pmf - log1p(-ratio) + _bound_log_pmf_error(min(table)), -log(ratio)


def bound_log_tails(tables: Sequence[Table], *, is_upper: bool) -> float:
    """Return an upper bound if `is_upper`, otherwise a lower bound, on the log tails of `tables`.

    The tail of (a, b, c, d) is its probability times a series, whose j-th ratio of terms is the
    first ratio times (1 - j/a)(1 - j/d) / ((1 + j/(b + 1))(1 + j/(c + 1))). That increases with
    each count, so one series at the extreme values bounds them all.
    """
    if not all(map(_is_supported, tables)):
        return 0.0 if is_upper else -math.inf
    select_extreme = max if is_upper else min
    first_terms = list(map(_estimate_first_term, tables))
    log_pmf = select_extreme(log_pmf for log_pmf, _ in first_terms)
    first_ratio = select_extreme(ratio for _, ratio in first_terms)
    a, b, c, d = (float(select_extreme(counts)) for counts in zip(*tables, strict=True))
    scale = first_ratio * (b + 1) * (c + 1) / (a * d)
    total, term, ratio = 1.0, 1.0, 0.0
    while term > _NEGLIGIBLE_TERM:
        b, c = b + 1.0, c + 1.0
        ratio = scale * a * d / (b * c)
        term *= ratio
        total += term
        a, d = a - 1.0, d - 1.0
    error = _bound_log_pmf_error(min(map(min, tables)))
    if is_upper:
        return log_pmf + log(total + term * ratio / (1 - ratio)) + error
    return log_pmf + log(total) - error


def _is_supported(table: Table) -> bool:
    """Return whether `table` has positive counts within the limits, and is below its mean."""
    a, b, c, d = table
    return (
        a > 0
        and d > 0
        and b > 0
        and a * d < b * c
        and a + b < _MAX_SAMPLE_SIZE
        and c + d < _MAX_POPULATION_SIZE
    )


def _estimate_first_term(table: Table) -> tuple[float, float]:
    """Return the log probability of `table` by Stirling's series, and the next term's ratio."""
    a, b, c, d = map(float, table)
    sampled, unsampled, defects, non_defects = a + b, c + d, a + c, b + d
    total, determinant = sampled + unsampled, b * c - a * d
    # Each logarithm is that of a count over its expected value.
    deviance = (
        a * log(a * total / (sampled * defects))
        + b * log1p(determinant / (sampled * non_defects))
        + c * log1p(determinant / (unsampled * defects))
        + d * _compute_log_ratio(d * total, unsampled * non_defects, -determinant)
    )
    squared_scale = (sampled / a) * (defects / c) * (non_defects / d) * (unsampled / total) / b
    correction = 1 / sampled + 1 / unsampled + 1 / defects + 1 / non_defects - 1 / total
    correction -= 1 / a + 1 / b + 1 / c + 1 / d
    return (
        log(squared_scale / math.tau) / 2 - deviance + correction / 12,
        a * d / ((b + 1) * (c + 1)),
    )


def _compute_log_ratio(numerator: float, denominator: float, difference: float) -> float:
    """Return ln(`numerator` / `denominator`), using their `difference` if they are close."""
    if 2 * numerator > denominator:
        return log1p(difference / denominator)
    return log(numerator / denominator)


def _bound_log_pmf_error(min_count: int) -> float:
    """Bound the error of `_estimate_first_term` for counts of at least `min_count`.

    Stirling's series overestimates each ln n! by less than 1 / (360 n^3), and at most five of the
    nine factorials have the same sign.
    """
    return 5 / (360 * min_count**3) + _ROUNDING_ERROR
