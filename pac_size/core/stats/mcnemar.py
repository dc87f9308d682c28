"""McNemar's exact test: its critical values and its power."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from statistics import NormalDist

from pac_size.core.numerics.arithmetic import FLOAT, Real, evaluate_with_exact_sign
from pac_size.core.numerics.logmath import compute_log_binomial_cdf, compute_log_binomial_pmf

_HALF = Fraction(1, 2)
# Tails follow a recurrence in the count, which restarts in each block to limit rounding error.
_BLOCK_SIZE = 1024
_STANDARD_DEVIATION_COUNT = 7
_ROUNDING_TOLERANCE = 1e-9


def compute_mcnemar_power(
    sample_size: int, disagreement: Fraction, epsilon: Fraction, significance_level: Fraction
) -> float:
    """Return the probability, rounded down, that the test selects the better model.

    It is the sum over n of b(n, m, D) B(c(n), n, (D - `epsilon`) / 2D), for m = `sample_size`, D =
    `disagreement` and the critical values c(n) at `significance_level`.
    """
    min_count, weights = compute_disagreement_probabilities(sample_size, disagreement)
    loss_probability = (disagreement - epsilon) / (2 * disagreement)
    blocks = range(min_count // _BLOCK_SIZE, (min_count + len(weights)) // _BLOCK_SIZE + 1)
    probabilities = list(
        chain.from_iterable(
            _compute_block_probabilities(block, significance_level, loss_probability)
            for block in blocks
        )
    )
    offset = min_count % _BLOCK_SIZE
    total = math.sumprod(weights, probabilities[offset : offset + len(weights)])
    return total * (1 - _ROUNDING_TOLERANCE)


@lru_cache(maxsize=2)
def compute_disagreement_probabilities(
    sample_size: int, disagreement: Fraction
) -> tuple[int, list[float]]:
    """Return the first non-negligible count of discordant pairs, and the probabilities from it.

    The count is binomial, with `sample_size` trials and the probability `disagreement`.
    """
    if disagreement == 1:
        return sample_size, [1.0]
    mode = min(sample_size, int((sample_size + 1) * disagreement))
    half_width = (
        int(_STANDARD_DEVIATION_COUNT * math.sqrt(sample_size * disagreement * (1 - disagreement)))
        + 20
    )
    min_count, max_count = max(0, mode - half_width), min(sample_size, mode + half_width)
    odds = float(disagreement / (1 - disagreement))
    mode_probability = math.exp(compute_log_binomial_pmf(FLOAT, mode, sample_size, disagreement))
    lower_weights, upper_weights = (
        _compute_binomial_terms(mode_probability, *arguments)
        for arguments in (
            (sample_size - mode, mode, 1 / odds, mode - min_count),
            (mode, sample_size - mode, odds, max_count - mode),
        )
    )
    return min_count, [*reversed(lower_weights), mode_probability, *upper_weights]


def _compute_binomial_terms(
    probability: float, success_count: int, failure_count: int, odds: float, term_count: int
) -> list[float]:
    """Return the `term_count` binomial terms after `probability`, that of `success_count`."""
    successes, failures = float(success_count), failure_count + 1.0
    return [
        probability := probability
        * ((failures := failures - 1.0) * odds / (successes := successes + 1.0))
        for _ in range(term_count)
    ]


def _compute_log_residual(loss_count: int, n: int, significance_level: Fraction) -> Real:
    numerator, denominator = significance_level.as_integer_ratio()
    return evaluate_with_exact_sign(
        lambda arithmetic: (
            compute_log_binomial_cdf(arithmetic, loss_count, n, _HALF),
            arithmetic.ln(denominator, numerator),
        )
    )


def _compute_cdf_and_pmf(loss_count: int, n: int, p: Fraction) -> Iterator[float]:
    return (
        math.exp(compute_log(FLOAT, loss_count, n, p))
        for compute_log in (compute_log_binomial_cdf, compute_log_binomial_pmf)
    )


def _find_critical_value(n: int, significance_level: Fraction) -> int:
    """Return c(`n`) at `significance_level`, by exact steps from its normal approximation."""
    z_score = NormalDist().inv_cdf(float(significance_level))
    loss_count = max(0, int((n - 1 + z_score * math.sqrt(n)) / 2))
    while loss_count and _compute_log_residual(loss_count, n, significance_level) > 0:
        loss_count -= 1
    while loss_count < n // 2 and _compute_log_residual(loss_count + 1, n, significance_level) <= 0:
        loss_count += 1
    return loss_count


@lru_cache(maxsize=1024)
def _compute_critical_values(block: int, significance_level: Fraction) -> list[int]:
    """Return c(n), the largest l with B(l, n, 1/2) <= `significance_level`, for n in `block`.

    Each n that has no such l is omitted.
    """
    first_count = max(block * _BLOCK_SIZE, (math.ceil(1 / significance_level) - 1).bit_length())
    loss_count = _find_critical_value(first_count, significance_level)
    tail, term = _compute_cdf_and_pmf(loss_count, first_count, _HALF)
    critical_values, threshold = [loss_count], float(significance_level)
    max_tail, min_tail = (threshold * (1 + sign * _ROUNDING_TOLERANCE) for sign in (1, -1))
    # The counts are floats, because mixed arithmetic is slower.
    losses, wins = float(loss_count), float(first_count - loss_count)
    for n in range(first_count + 1, (block + 1) * _BLOCK_SIZE):
        wins += 1.0
        term *= 0.5
        tail -= term
        term = term * (wins + losses) / wins
        next_term = term * wins / (losses + 1.0)
        next_tail = tail + next_term
        if next_tail < max_tail and (
            next_tail < min_tail
            or _compute_log_residual(loss_count + 1, n, significance_level) <= 0
        ):
            loss_count, tail, term = loss_count + 1, next_tail, next_term
            losses, wins = losses + 1.0, wins - 1.0
        critical_values.append(loss_count)
    return critical_values


@lru_cache(maxsize=1024)
def _compute_block_probabilities(
    block: int, significance_level: Fraction, loss_probability: Fraction
) -> list[float]:
    """Return B(c(n), n, `loss_probability`) for each n in `block`."""
    critical_values = _compute_critical_values(block, significance_level)
    return compute_acceptance_probabilities(
        block * _BLOCK_SIZE,
        [-1] * (_BLOCK_SIZE - len(critical_values)) + critical_values,
        loss_probability,
    )


def compute_acceptance_probabilities(
    first_count: int, critical_values: Sequence[int], loss_probability: Fraction
) -> list[float]:
    """Return B(c, n, `loss_probability`) for c in `critical_values` and n from `first_count`.

    Successive critical values increase by 0 or 1, and -1 means that no outcome is accepted.
    """
    p, q = float(loss_probability), float(1 - loss_probability)
    if not 0 < p < 1:
        return [
            float(c >= n or (c >= 0 and not p)) for n, c in enumerate(critical_values, first_count)
        ]
    probabilities: list[float] = []
    loss_count, restart_count = -1, 0
    tail = term = losses = wins = 0.0
    for n, critical_value in enumerate(critical_values, start=first_count):
        if not 0 <= critical_value < n:
            tail, restart_count = float(critical_value >= n), 0
        elif n >= restart_count:
            tail, term = _compute_cdf_and_pmf(critical_value, n, loss_probability)
            losses, wins = float(critical_value), float(n - critical_value)
            restart_count = n - n % _BLOCK_SIZE + _BLOCK_SIZE
        elif critical_value > loss_count:
            # With one more pair and one more loss, only a win after that many losses is new.
            losses += 1.0
            tail += term * wins * p / losses
            term *= (wins + losses) * p / losses
        else:
            wins += 1.0
            tail -= term * p
            term *= (wins + losses) * q / wins
        loss_count = critical_value
        probabilities.append(tail)
    return probabilities
