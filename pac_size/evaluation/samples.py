"""The independent scores behind each result row."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import compress
from operator import truediv
from typing import NamedTuple, cast

from pac_size.evaluation.scored_rows import ScoredRows
from pac_size.exceptions import LimitExceededError

_MAX_RESULT_ROWS = 100_000


class Sample(NamedTuple):
    """The scores of independent examples. Position i stands for `counts[i]` examples."""

    counts: Sequence[int]
    worst_case_scores: Sequence[float]
    """With every missing score at its minimum."""
    best_case_scores: Sequence[float]
    """With every missing score at its maximum. The same object if no score is missing."""

    @property
    def size(self) -> int:
        """The number of examples."""
        return sum(self.counts)

    @property
    def is_binary(self) -> bool:
        """Whether every score is 0 or 1."""
        return {0, 1}.issuperset(self.worst_case_scores) and {0, 1}.issuperset(
            self.best_case_scores
        )

    @property
    def worst_case_sum(self) -> float:
        """The sum of the worst-case scores."""
        return math.sumprod(self.worst_case_scores, self.counts)

    @property
    def best_case_sum(self) -> float:
        """The sum of the best-case scores."""
        return math.sumprod(self.best_case_scores, self.counts)

    def select_examples(self, indices: Sequence[int]) -> Sample:
        """Return the examples at `indices`, which must be distinct."""
        if len(indices) == len(self.counts):
            return self
        worst_case = best_case = [self.worst_case_scores[index] for index in indices]
        if self.best_case_scores is not self.worst_case_scores:
            best_case = [self.best_case_scores[index] for index in indices]
        return Sample([self.counts[index] for index in indices], worst_case, best_case)


EMPTY_SAMPLE = Sample((), (), ())


def impute_scores(counts: Sequence[int], scores: Sequence[float | None]) -> Sample:
    """Return a sample with each of `scores` as an example, and None at both extremes."""
    if None not in scores:
        present_scores = cast(Sequence[float], scores)
        return Sample(counts, present_scores, present_scores)
    worst_case = [score or 0.0 for score in scores]
    return Sample(counts, worst_case, [1.0 if score is None else score for score in scores])


def average_by_cluster[Key](
    rows: Sample, examples: Sequence[int], keys: Sequence[Key]
) -> tuple[Sample, Sequence[Key]]:
    """Return the mean of the `rows` of each of `examples`, and its key, in order of index."""
    if isinstance(examples, range):
        return rows, keys
    length = max(examples) + 1
    row_counts = [0] * length
    for example in examples:
        row_counts[example] += 1

    def average_scores(scores: Sequence[float]) -> list[float]:
        totals = array("d", [0]) * length
        for example, score in zip(examples, scores, strict=True):
            totals[example] += score
        sums = compress(totals, row_counts)
        return list(map(truediv, sums, filter(None, row_counts), strict=True))

    def select_by_example[T](values: Sequence[T]) -> Sequence[T]:
        if values.count(values[0]) == len(values):
            return values[: len(worst_case)]
        value_by_example = dict(zip(examples, values, strict=True))
        return [value_by_example[example] for example in compress(range(length), row_counts)]

    worst_case = best_case = average_scores(rows.worst_case_scores)
    if rows.best_case_scores is not rows.worst_case_scores:
        best_case = average_scores(rows.best_case_scores)
    return Sample(select_by_example(rows.counts), worst_case, best_case), select_by_example(keys)


def split_sample[Key: Hashable](
    rows: ScoredRows, keys: Sequence[Key], examples: Sequence[int]
) -> dict[Key, Sample]:
    """Return a sample of the `examples` of `rows` for each of `keys`, such as a group."""
    sample, keys = average_by_cluster(impute_scores(rows.counts, rows.scores), examples, keys)
    return {key: sample.select_examples(indices) for key, indices in group_indices(keys).items()}


def group_indices[Key: Hashable](keys: Sequence[Key]) -> dict[Key, Sequence[int]]:
    """Return the indices at which each of `keys` occurs."""
    if keys.count(keys[0]) == len(keys):
        return {keys[0]: range(len(keys))}
    indices_by_key = defaultdict(list)
    for index, key in enumerate(keys):
        indices_by_key[key].append(index)
    check_result_row_count(len(indices_by_key))
    return dict(indices_by_key)


def check_result_row_count(row_count: int) -> None:
    """Raise if one model and metric would have more than the allowed `row_count`."""
    if row_count > _MAX_RESULT_ROWS:
        raise LimitExceededError(
            f"That is over {_MAX_RESULT_ROWS:,} groups or classes. Choose a coarser column for "
            "`by`, or one class with `positive`."
        )
