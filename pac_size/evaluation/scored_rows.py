"""One model's scored rows, stored as distinct rows with counts."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple


class ScoredRows(NamedTuple):
    """One model's rows with normalized classes. A missing label or prediction is ""."""

    counts: Sequence[int]
    groups: Sequence[str]
    """All "" if there are no groups."""
    labels: Sequence[str]
    predictions: Sequence[str]
    scores: Sequence[float | None]
    """None for a missing prediction or score."""
    is_labelled: Sequence[bool]
    examples: Sequence[int]
    """Rows with the same index are one example. A range means one row for each example."""

    def select_labelled(self) -> ScoredRows:
        """Return the rows that can be scored."""
        return self.select_rows(self.is_labelled)

    def select_rows(self, mask: Sequence[bool]) -> ScoredRows:
        """Return the rows at which `mask` is true."""
        if all(mask):
            return self
        columns: Sequence[Sequence[Any]] = self
        rows = ScoredRows._make(list(compress(column, mask)) for column in columns)
        if isinstance(self.examples, range):
            return rows._replace(examples=range(len(rows.counts)))
        return rows

    @property
    def missing_count(self) -> int:
        """The number of labelled rows with no prediction or score."""
        if None not in self.scores:
            return 0
        rows = self.select_labelled()
        return sum(compress(rows.counts, [score is None for score in rows.scores]))

    @property
    def unlabelled_count(self) -> int:
        """The number of rows with no label."""
        if all(self.is_labelled):
            return 0
        return sum(self.counts) - sum(compress(self.counts, self.is_labelled))

    @property
    def example_count(self) -> int:
        """The number of examples."""
        if isinstance(self.examples, range):
            return sum(self.counts)
        return sum(dict(zip(self.examples, self.counts, strict=True)).values())

    @property
    def has_repeated_measures(self) -> bool:
        """Whether an example has several rows."""
        return not isinstance(self.examples, range) and len(set(self.examples)) < len(self.examples)


def get_sort_key(name: str) -> tuple[float, str]:
    """Return a key that sorts an integer `name` by value, before others in alphabetical order."""
    return len(name) if name.isdecimal() else math.inf, name


def sum_counts_by_key[Key](keys: Sequence[Key], counts: Sequence[int]) -> Counter[Key]:
    """Return the sum of `counts` for each of `keys`."""
    if counts.count(1) == len(counts):
        return Counter(keys)
    totals = dict.fromkeys(keys, 0)
    for key, count in zip(keys, counts, strict=True):
        totals[key] += count
    return Counter(totals)
