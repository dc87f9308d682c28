"""Width and coverage of 95% intervals on a macro mean, beside the bootstrap's and Hoeffding's."""

import math

import numpy as np

from pac_size.core.stats.stratified import StratifiedSample

TRIAL_COUNT, RESAMPLE_COUNT, ALPHA = 4000, 1000, 0.025
# Each case has the sizes of its groups, and their true accuracies.
CASES = {
    "6 groups of 30 to 500, 50% to 90%": (
        [30, 60, 90, 120, 200, 500],
        [0.5, 0.6, 0.7, 0.8, 0.75, 0.9],
    ),
    "5 at 90%, 5,000 at 30%": ([5, 5000], [0.9, 0.3]),
    "20 at 95%, 2,000 at 99%": ([20, 2000], [0.95, 0.99]),
    "3, 30, 300 and 3,000, 10% to 95%": ([3, 30, 300, 3000], [0.1, 0.5, 0.8, 0.95]),
    "100 at 2%, 100 at 98%": ([100, 100], [0.02, 0.98]),
    "10 groups of 100 at 50%": ([100] * 10, [0.5] * 10),
    "10 groups of 20 at 99%": ([20] * 10, [0.99] * 10),
    "57 groups of 100 to 1,500, 30% to 90%": (
        np.geomspace(100, 1500, 57).round().astype(int).tolist(),
        np.linspace(0.3, 0.9, 57),
    ),
}


def simulate_intervals(sizes, true_means, generator):
    """Yield our interval, the stratified percentile bootstrap's and Hoeffding's, for each trial."""
    strata, log_alpha = StratifiedSample(sizes), math.log(ALPHA)
    radius = math.sqrt(-log_alpha / 2 * sum(1 / size for size in sizes)) / len(sizes)
    for _ in range(TRIAL_COUNT):
        means = generator.binomial(sizes, true_means) / sizes
        mean = float(means.mean())
        resamples = sum(
            generator.binomial(size, p, RESAMPLE_COUNT) / size
            for size, p in zip(sizes, means, strict=True)
        )
        yield (
            (
                strata.compute_lower_bound(mean, log_alpha),
                strata.compute_upper_bound(mean, log_alpha),
            ),
            np.quantile(resamples / len(sizes), [ALPHA, 1 - ALPHA]),
            (max(0, mean - radius), min(1, mean + radius)),
        )


def run_section(output_directory):
    print("| Groups | Width | Coverage | Bootstrap | Coverage | Hoeffding | Coverage |")
    print("|---" * 7 + "|")
    for label, (sizes, true_means) in CASES.items():
        intervals = [*simulate_intervals(sizes, true_means, np.random.default_rng(0))]
        (lower, upper), true_mean = np.transpose(intervals), np.mean(true_means)
        is_covered = (lower - 1e-12 <= true_mean) & (true_mean <= upper + 1e-12)
        columns = zip((upper - lower).mean(axis=1), is_covered.mean(axis=1), strict=True)
        cells = " | ".join(f"{width:.3f} | {coverage:.1%}" for width, coverage in columns)
        print(f"| {label} | {cells} |", flush=True)
