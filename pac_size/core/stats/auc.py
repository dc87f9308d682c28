"""Finite-sample confidence bounds on the ROC AUC, and on the difference of two.

Each example of the smaller class forms a block with a random share of the larger class. The AUCs
within blocks are independent and unbiased, so Gaffke's bound applies. Markov's inequality combines
the bounds of many shuffles. docs/bounds.md has the proof.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pac_size.core.stats.gaffke import GaffkeSample

STATEMENT = (
    "Each example of the smaller class forms a block with a random share of the larger. Gaffke's "
    "bound on the mean AUC of the blocks runs at a quarter of the level, and a confidence bound "
    "is no tighter than the 25th tightest of 100 shuffles (the 5th of 20 above 100,000 examples). "
    "The guarantee is over the shuffles too, and treats their seed, a hash of the ranks, as random."
)
SOURCE = "Gaffke's bound and Markov's inequality; not peer reviewed. See docs/bounds.md"

_SHUFFLE_COUNT, _LARGE_SAMPLE_SHUFFLE_COUNT, _LARGE_SAMPLE_SIZE = 100, 20, 100_000
_LEVEL_DIVISOR = 4
_MAX_EXACT_SELECTION_BLOCKS = 40
_MISSING_RANK = 0
_BLOCK_ROUNDING_ERROR = 1e-15

type Ranks = NDArray[np.int32]


class AucEstimate(NamedTuple):
    """An AUC or a difference of two, with its confidence bounds."""

    block_count: int
    value: Fraction | None
    """With missing scores at their worst. None if a class has no example."""
    lower: Fraction
    upper: Fraction


class _ClassRanks(NamedTuple):
    """The ranks of each class's scores, with a row for each model and a column for each example."""

    positives: Ranks
    negatives: Ranks


class _Histogram(NamedTuple):
    """The distinct block AUCs of one shuffle, or their differences."""

    values: tuple[float, ...]
    counts: tuple[int, ...]

    def negate_values(self) -> _Histogram:
        """Return the histogram whose upper bounds are minus the lower bounds of this one."""
        return _Histogram(tuple(-value for value in self.values), self.counts)


def estimate_auc(
    is_positive: NDArray[np.bool], scores: NDArray[np.float64], log_alpha: float, *, two_sided: bool
) -> AucEstimate:
    """Return the AUC of one row of `scores`, or that of the second row minus that of the first.

    `scores` has a column for each entry of `is_positive`, and NaN where a score is missing. Each
    bound fails with probability at most exp(`log_alpha`). Unless `two_sided`, the upper one is 1.
    """
    min_value = 1 - len(scores)
    positive_count = int(np.count_nonzero(is_positive))
    block_count = min(positive_count, len(is_positive) - positive_count)
    if not block_count:
        return AucEstimate(0, None, Fraction(min_value), Fraction(1))
    all_ranks = np.array(list(map(_rank_scores, scores)))
    ranks = _ClassRanks(*(_sort_examples(all_ranks[:, m]) for m in (is_positive, ~is_positive)))
    worst_case = _impute_ranks(ranks, [False] * len(scores))
    *baseline_auc, model_auc = map(_compute_auc, *worst_case, strict=True)
    value = model_auc - sum(baseline_auc)

    # A difference is least with the baseline at its best and the model at its worst.
    is_best_case = [True, False][-len(scores) :]
    cases = [_impute_ranks(ranks, is_best_case)]
    if two_sided and (all_ranks == _MISSING_RANK).any():
        cases.append(_impute_ranks(ranks, [not flag for flag in is_best_case]))
    shuffles = [
        [_count_block_aucs(case, *permutations) for case in cases]
        for permutations in _generate_permutations(ranks)
    ]
    negated_histograms = [histograms[0].negate_values() for histograms in shuffles]
    lower, upper = -_combine_upper_bounds(negated_histograms, -min_value, log_alpha), 1.0
    if two_sided:
        upper = _combine_upper_bounds([histograms[-1] for histograms in shuffles], 1, log_alpha)
    return AucEstimate(block_count, value, min(Fraction(lower), value), max(Fraction(upper), value))


def _rank_scores(scores: NDArray[np.float64]) -> Ranks:
    """Return the dense ranks of `scores` from 1, with `_MISSING_RANK` for NaN."""
    ranks, is_present = np.full(len(scores), _MISSING_RANK, np.int32), ~np.isnan(scores)
    ranks[is_present] = np.unique(scores[is_present], return_inverse=True)[1] + 1
    return ranks


def _sort_examples(ranks: Ranks) -> Ranks:
    """Return the columns of `ranks` in lexicographic order."""
    shape = (int(ranks.max()) + 1,) * len(ranks)
    keys = np.sort(np.ravel_multi_index(tuple(ranks), shape))
    return np.array(np.unravel_index(keys, shape), np.int32)


def _impute_ranks(ranks: _ClassRanks, is_best_case: Sequence[bool]) -> _ClassRanks:
    """Return `ranks` where a missing score wins, or else loses, as each model's `is_best_case`."""
    limit = 1 + max(int(class_ranks.max()) for class_ranks in ranks)
    extremes = np.array([[limit if flag else -limit] for flag in is_best_case], np.int32)
    return _ClassRanks(
        np.where(ranks.positives == _MISSING_RANK, extremes, ranks.positives),
        np.where(ranks.negatives == _MISSING_RANK, -extremes, ranks.negatives),
    )


def _compute_auc(positives: Ranks, negatives: Ranks) -> Fraction:
    """Return the fraction of pairs of `positives` and `negatives` in order. A tie counts 1/2."""
    positives, negatives = np.sort(positives), np.sort(negatives)
    total = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return Fraction(int(total.sum()), 2 * len(positives) * len(negatives))


def _generate_permutations(ranks: _ClassRanks) -> Iterator[list[NDArray[np.long]]]:
    """Yield a permutation of each class for each shuffle, seeded by a hash of `ranks`."""
    sizes = [class_ranks.shape[1] for class_ranks in ranks]
    digest = hashlib.sha256(np.array([len(ranks.positives), *sizes], "<i8").tobytes())
    for class_ranks in ranks:
        digest.update(class_ranks.astype("<i4").tobytes())
    # NumPy guarantees the stream of RandomState across versions, but not that of Generator.
    generator = np.random.RandomState(np.frombuffer(digest.digest(), "<u4"))
    is_large = sum(sizes) > _LARGE_SAMPLE_SIZE
    for _ in range(_LARGE_SAMPLE_SHUFFLE_COUNT if is_large else _SHUFFLE_COUNT):
        yield [generator.permutation(size) for size in sizes]


def _count_block_aucs(
    ranks: _ClassRanks, positive_order: NDArray[np.long], negative_order: NDArray[np.long]
) -> _Histogram:
    """Return the block AUCs of `ranks` in the given orders, or their differences for two models."""
    smaller = ranks.positives.take(positive_order, axis=1)
    larger = ranks.negatives.take(negative_order, axis=1)
    if smaller.shape[1] > larger.shape[1]:
        smaller, larger = -larger, -smaller
    model_count, block_count = smaller.shape
    share, remainder = divmod(larger.shape[1], block_count)
    rounds = larger[:, : share * block_count].reshape(model_count, share, block_count)
    # A net score is the comparisons won minus those lost, so the AUC is (1 + net / size) / 2.
    net_scores = np.sign(smaller[:, None] - rounds).sum(axis=1, dtype=np.int32)
    net_scores[:, :remainder] += np.sign(smaller[:, :remainder] - larger[:, share * block_count :])
    sizes = np.full(block_count, share, np.int32)
    sizes[:remainder] += 1
    numerators = net_scores[0] + sizes if model_count == 1 else net_scores[1] - net_scores[0]
    values, counts = np.unique(numerators / (2 * sizes), return_counts=True)
    return _Histogram(tuple(values.tolist()), tuple(counts.tolist()))


def _combine_upper_bounds(
    histograms: Sequence[_Histogram], max_value: int, log_alpha: float
) -> float:
    """Return a value that is at least Gaffke's upper bound for a quarter of `histograms`.

    Each bound runs at a quarter of exp(`log_alpha`). Quickselect computes it only for the pivots,
    and partitions the other candidates by one tail probability each.
    """
    log_level, rank = log_alpha - math.log(_LEVEL_DIVISOR), len(histograms) // _LEVEL_DIVISOR
    candidates = sorted(histograms, key=lambda h: _approximate_upper_bound(h, max_value, log_level))
    if sum(histograms[0].counts) > _MAX_EXACT_SELECTION_BLOCKS:
        del candidates[rank:]  # An error of the approximation can only widen the result.
    min_bound = -math.inf
    while True:
        pivot = candidates[rank - 1]
        bound = GaffkeSample(*pivot).compute_upper_bound(max_value, log_level)
        if bound >= max_value:
            return bound
        threshold = bound - _BLOCK_ROUNDING_ERROR
        looser = {
            histogram
            for histogram in set(candidates) - {pivot}
            if GaffkeSample(*histogram).compute_log_p_value(max_value, threshold) > log_level
        }
        covered = [histogram for histogram in candidates if histogram not in looser]
        if len(covered) < rank:
            candidates = [histogram for histogram in candidates if histogram in looser]
            rank, min_bound = rank - len(covered), max(min_bound, bound)
        elif len(covered) - covered.count(pivot) >= rank:
            candidates = [histogram for histogram in covered if histogram != pivot]
        else:
            return max(min_bound, bound)


def _approximate_upper_bound(histogram: _Histogram, max_value: int, log_level: float) -> float:
    """Return a Cornish-Fisher approximation of Gaffke's bound, only to order the shuffles."""
    values, counts = (*histogram.values, max_value), (*histogram.counts, 1)
    size = sum(counts)
    mean = math.sumprod(values, counts) / size
    deviations = [value - mean for value in values]
    weighted_squares = [n * d * d for d, n in zip(deviations, counts, strict=True)]
    if not (sum_of_squares := math.fsum(weighted_squares)):
        return mean
    # This is close to the square of the normal quantile. The cap keeps the expansion in range.
    z_squared = min(-2 * log_level - math.log(-4 * math.pi * log_level), size)
    skew_term = math.sumprod(weighted_squares, deviations) / (3 * (size + 2) * sum_of_squares)
    spread = math.sqrt(max(z_squared, 0) * sum_of_squares / (size * (size + 1)))
    return mean + spread + (z_squared - 1) * skew_term
