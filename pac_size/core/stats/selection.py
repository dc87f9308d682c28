"""A test that the labelled examples are a simple random sample, whatever their scores."""

import math
from collections.abc import Sequence
from itertools import accumulate

from pac_size.core.stats.hypergeometric import HypergeometricSample

SELECTION_TEST_LEVEL = 0.001
"""The probability of rejecting a random sample, over all the tests of one call."""


def compute_selection_p_value(labelled_counts: Sequence[int], total_counts: Sequence[int]) -> float:
    """Return a p-value for the null hypothesis that the labelled examples were drawn uniformly.

    `labelled_counts` of the `total_counts` examples at each score level have a label, with the
    levels in increasing order. The labelled count below each cut between two non-empty levels is
    hypergeometric. The p-value is the least tail, with a Bonferroni correction for both tails of
    every cut.
    """
    levels = [level for level in zip(labelled_counts, total_counts, strict=True) if level[1]]
    population_size, sample_size = sum(total_counts), sum(labelled_counts)
    if len(levels) < 2 or sample_size in (0, population_size):
        return 1.0
    sample = HypergeometricSample(population_size, sample_size)
    cuts = list(zip(*map(accumulate, zip(*levels[:-1], strict=True)), strict=True))
    # The lower tails of the complements are the upper tails.
    complements = [(sample_size - k, population_size - total) for k, total in reversed(cuts)]
    # Of the cuts with one labelled count, the last has the least tail. A tail that reaches the
    # mean is at least 1/2, which gives a p-value of 1.
    log_tails = [
        sample.compute_log_tail(labelled, total)
        for labelled, total in (*dict(cuts).items(), *dict(complements).items())
        if labelled * population_size < sample_size * total
    ]
    return min(1.0, 2 * len(cuts) * math.exp(min(log_tails, default=0.0)))
