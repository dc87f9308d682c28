"""Coverage and width of the 95% AUC interval, beside DeLong's, the bootstrap's and Hoeffding's."""

import math

import numpy as np
from scipy import stats

from benchmarks.timing import QUICK_DIVISOR, print_row, settings
from pac_size.core.stats.auc import estimate_auc

ALPHA, TRIAL_COUNT, RESAMPLE_COUNT = 0.025, 200, 1000
# The positives, the negatives and the true AUC.
CASES = (
    (5, 200, 0.9),
    (10, 200, 0.75),
    (20, 200, 0.9),
    (20, 200, 0.99),
    (50, 200, 0.99),
    (50, 50, 0.75),
    (150, 450, 0.9),
)


def draw_sample(generator, positive_count, negative_count, true_auc):
    """Return labels and normal scores with unit variance, whose classes have `true_auc`."""
    is_positive = np.arange(positive_count + negative_count) < positive_count
    shift = math.sqrt(2) * stats.norm.ppf(true_auc)
    return is_positive, generator.normal(size=len(is_positive)) + shift * is_positive


def compare_pairs(is_positive, scores):
    return (1 + np.sign(scores[is_positive, None] - scores[~is_positive])) / 2


def clip_interval(center, half_width):
    return max(0, center - half_width), min(1, center + half_width)


def compute_block_interval(is_positive, scores):
    result = estimate_auc(is_positive, scores[None], math.log(ALPHA), two_sided=True)
    return float(result.lower), float(result.upper)


def compute_delong_interval(is_positive, scores):
    wins = compare_pairs(is_positive, scores)
    variance = sum(means.var(ddof=1) / len(means) for means in (wins.mean(0), wins.mean(1)))
    return clip_interval(wins.mean(), stats.norm.isf(ALPHA) * math.sqrt(variance))


def compute_bootstrap_interval(is_positive, scores):
    """Return the percentile interval, with each class resampled separately."""
    wins, generator = compare_pairs(is_positive, scores), np.random.default_rng(0)
    rows, columns = (generator.multinomial(n, [1 / n] * n, RESAMPLE_COUNT) for n in wins.shape)
    return np.quantile((rows @ wins * columns).sum(1) / wins.size, [ALPHA, 1 - ALPHA])


def compute_hoeffding_interval(is_positive, scores):
    wins = compare_pairs(is_positive, scores)
    return clip_interval(wins.mean(), math.sqrt(-math.log(ALPHA) / (2 * min(wins.shape))))


METHODS = {
    "pac-size": compute_block_interval,
    "DeLong": compute_delong_interval,
    "bootstrap": compute_bootstrap_interval,
    "Hoeffding": compute_hoeffding_interval,
}


def run_section(output_directory):
    print_row("95% AUC INTERVALS", *METHODS)
    generator = np.random.default_rng(0)
    trial_count = TRIAL_COUNT // (QUICK_DIVISOR if settings.is_quick else 1)
    for positive_count, negative_count, true_auc in CASES:
        samples = (
            draw_sample(generator, positive_count, negative_count, true_auc)
            for _ in range(trial_count)
        )
        intervals = np.array([[method(*s) for method in METHODS.values()] for s in samples])
        lower, upper = intervals[..., 0], intervals[..., 1]
        coverages = ((lower <= true_auc) & (true_auc <= upper)).mean(0)
        label = f"{positive_count} positives, {negative_count} negatives, AUC {true_auc}"
        print_row(f"{label}: coverage", *(f"{x:.1%}" for x in coverages))
        print_row(f"{label}: mean width", *(f"{x:.3f}" for x in (upper - lower).mean(0)))
