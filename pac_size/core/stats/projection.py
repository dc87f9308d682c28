"""The size of a new sample on which Gaffke's lower bound would probably reach a required mean.

It treats a pilot sample as the population, and uses a normal approximation. It is no bound.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

from pac_size.core.numerics.gamma_sums import estimate_log_probability_above_zero
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible
from pac_size.core.stats.gaffke import bin_scores, compute_moments

MAX_PROJECTED_SIZE = 10**9
# Binning removes at most 1/1600 of the variance.
_BINS_PER_STANDARD_DEVIATION = 20


def project_gaffke_sample_size(
    values: Sequence[float],
    counts: Sequence[int],
    *,
    min_score: float,
    required_mean: float,
    log_significance_level: float,
    power: float,
) -> int | None:
    """Return the least size m at which a bound's quantile at 1 - `power` reaches `required_mean`.

    The quantile is approximated by Gaffke's lower bound on `values`, with `counts` scaled to sum to
    m, minus z(`power`) standard errors. Return None if m is above `MAX_PROJECTED_SIZE`, or if the
    mean is not above `required_mean`.
    """
    pilot_size, mean, sum_of_squares = compute_moments(values, counts)
    if mean <= required_mean:
        return None
    standard_deviation = math.sqrt(sum_of_squares / pilot_size)
    bins = bin_scores(values, counts, max(standard_deviation / _BINS_PER_STANDARD_DEVIATION, 1e-9))
    z_score = NormalDist().inv_cdf(min(max(power, 1e-16), 1 - 1e-16))
    critical_root = math.sqrt(-log_significance_level)

    def compute_residual(size: int) -> float:
        if size > MAX_PROJECTED_SIZE:
            return -1.0
        # The bound reaches `threshold` exactly if the p-value at `threshold` is significant.
        threshold = required_mean + z_score * standard_deviation / math.sqrt(size)
        terms = [(threshold - value, count * size / pilot_size) for value, count in bins]
        log_p_value = estimate_log_probability_above_zero([(threshold - min_score, 1), *terms])
        return critical_root - math.sqrt(-max(log_p_value, -1e12))

    effect_size = max(mean - required_mean, 1e-12)
    initial_guess = ((1.2 * critical_root + z_score) * standard_deviation / effect_size) ** 2
    initial_guess -= log_significance_level * (mean - min_score) / effect_size
    size, _ = find_min_feasible(
        [compute_residual], SIZE_GRID, int(min(initial_guess, MAX_PROJECTED_SIZE))
    )
    return size if size <= MAX_PROJECTED_SIZE else None
