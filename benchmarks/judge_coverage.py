"""Coverage and mean width of 95% intervals from a judge and a few labels, on simulated scores.

Run `python -m benchmarks.judge_coverage` in a virtual environment that has ppi-python and mpmath.
"""

import math
from collections import Counter

import numpy as np
from ppi_py import ppi_mean_ci
from scipy import stats

from pac_size.core.stats.judge import JudgedSample, compute_judged_bounds

ALPHA, TRIAL_COUNT, RESAMPLE_COUNT = 0.025, 200, 1000
METHODS = "pac-size", "`ppi_py`", "Bootstrap", "Hoeffding", "Labels alone", "Judge alone"
# The accuracy, the judge's sensitivity and specificity, the labelled count and the total count.
SCENARIOS = {
    "90% agreement": (0.7, 0.9, 0.9, 200, 2000),
    "95% agreement": (0.7, 0.95, 0.95, 200, 10_000),
    "Lenient": (0.7, 0.99, 0.6, 200, 2000),
    "Useless": (0.7, 0.7, 0.3, 200, 2000),
    "Perfect": (0.7, 1, 1, 200, 2000),
    "90% agreement, accurate model": (0.95, 0.9, 0.9, 200, 2000),
    "97% agreement, few labels": (0.95, 0.97, 0.97, 30, 2000),
}


def compute_clopper_pearson_interval(scores):
    return stats.binomtest(int(scores.sum()), len(scores)).proportion_ci(1 - 2 * ALPHA)


def compute_intervals(generator, y, labelled_f, unlabelled_f):
    """Return the interval of each of METHODS. The bootstrap and Hoeffding use our estimator."""
    n, unlabelled_count = len(y), len(unlabelled_f)
    sample = JudgedSample(
        Counter(zip(y.tolist(), (100 * labelled_f).astype(int).tolist(), strict=True)),
        Counter((100 * unlabelled_f).astype(int).tolist()),
    )
    weight = 2 / 3 / (n + unlabelled_count)
    labelled_terms = y / n - (2 / 3 / n - weight) * labelled_f
    resamples = generator.choice(labelled_terms, (RESAMPLE_COUNT, n)).sum(axis=1)
    resamples += weight * generator.binomial(unlabelled_count, unlabelled_f.mean(), RESAMPLE_COUNT)
    squared_ranges = n * (5 / 3 / n - weight) ** 2 + unlabelled_count * weight**2
    margin = math.sqrt(-math.log(ALPHA) * squared_ranges / 2)
    return [
        compute_judged_bounds(sample, math.log(ALPHA)),
        np.ravel(ppi_mean_ci(y, labelled_f, unlabelled_f, alpha=2 * ALPHA)),
        np.quantile(resamples, [ALPHA, 1 - ALPHA]),
        sample.estimate_mean() + np.array([-margin, margin]),
        compute_clopper_pearson_interval(y),
        compute_clopper_pearson_interval(np.concatenate([labelled_f, unlabelled_f])),
    ]


def print_comparison():
    print("| Judge | Accuracy | Labels |", " | ".join(METHODS), "|")
    print("|---" * (3 + len(METHODS)) + "|")
    generator = np.random.default_rng(1)
    for name, (accuracy, sensitivity, specificity, n, total) in SCENARIOS.items():
        intervals = []
        for _ in range(TRIAL_COUNT):
            y = 1.0 * (generator.random(total) < accuracy)
            f = 1.0 * (generator.random(total) < np.where(y, sensitivity, 1 - specificity))
            intervals.append(compute_intervals(generator, y[:n], f[:n], f[n:]))
        lower, upper = np.clip(intervals, 0, 1).T
        coverages = ((lower <= accuracy) & (accuracy <= upper)).mean(axis=1)
        widths = np.nanmean(upper - lower, axis=1)
        cells = (f"{c:.1%}, {w:.3f}" for c, w in zip(coverages, widths, strict=True))
        print(f"| {name} | {accuracy:.0%} | {n} of {total:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print_comparison()
