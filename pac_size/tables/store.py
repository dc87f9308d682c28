"""The interface between stored rows and the rules, which work on distinct rows with counts."""

import math
import re
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol, Self

from pac_size.tables.values import format_value

_CANONICAL_INTEGER = re.compile(r"-?[1-9]\d{0,99}|0", re.ASCII)
_REPEAT_SAMPLE_SIZE = 20_000


class ValueCounts(NamedTuple):
    """Columns of values, in which position i stands for `counts[i]` rows.

    Equal rows may stay apart where few rows repeat, since merging them costs more than it saves.
    """

    columns: Sequence[Sequence[Any]]
    counts: Sequence[int]


class ClusterRows(NamedTuple):
    """The rows that one table contributes to some clusters."""

    cluster_indices: Sequence[int]
    """The cluster of each row. A range means one row for each cluster."""
    columns: Sequence[Sequence[Any]]


class ClusterCounts(NamedTuple):
    """Rows grouped by id across tables. Cluster i stands for `counts[i]` ids with the same rows.

    An id is never merged with others if it is missing, absent from a table, or contains "+".
    """

    counts: Sequence[int]
    ids: Sequence[Hashable]
    """One id of each cluster: a tuple for several columns, and "" if any part is missing."""
    tables: Sequence[ClusterRows]


class Selection[Store](NamedTuple):
    """The columns to read from one store, and those that hold its ids."""

    store: Store
    id_columns: Sequence[int]
    columns: Sequence[int]


class ColumnStore(Protocol):
    """Rows whose columns are addressed by index."""

    @property
    def row_count(self) -> int:
        """The number of rows."""

    def count_rows(self, columns: Sequence[int]) -> ValueCounts:
        """Count the distinct combinations of values in `columns`."""

    def count_clusters(self, selections: Sequence[Selection[Self]]) -> ClusterCounts:
        """Group the rows of `selections` by id. Ids match as written, apart from whitespace."""

    def list_distinct(self, column: int) -> list[Any]:
        """Return the distinct values of `column`, in order of first appearance."""

    def round_down_values(self, column: int, grid: Sequence[float]) -> None:
        """Round each plain number in `column` down to the sorted `grid`, or to minus infinity."""

    def clear_values(self, column: int, values: Collection[Any]) -> None:
        """Replace each of `values` in `column` by an empty cell."""


class MemoryStore:
    """A `ColumnStore` of Python sequences, which needs no engine."""

    def __init__(self, columns: Mapping[int, Sequence[Any]]) -> None:
        self.columns = dict(columns)
        self.row_count = len(next(iter(columns.values())))

    def count_rows(self, columns: Sequence[int]) -> ValueCounts:
        """Count the distinct combinations of values in `columns`."""
        if len(columns) == 1:
            if _has_distinct_floats(values := self.columns[columns[0]]):
                return ValueCounts([values], [1] * len(values))
            counts = Counter(values)
            return ValueCounts([list(counts)], list(counts.values()))
        counts = Counter(zip(*(self.columns[column] for column in columns), strict=True))
        return ValueCounts(list(zip(*counts, strict=True)), list(counts.values()))

    def count_clusters(self, selections: Sequence[Selection[Self]]) -> ClusterCounts:
        """Group the rows of `selections` by id, with one cluster for each id."""
        index_by_id, tables = create_indexer(), []
        for store, id_columns, columns in selections:
            ids, *other_parts = (_normalize_ids(store.columns[column]) for column in id_columns)
            if other_parts:
                ids = ["" if "" in key else key for key in zip(ids, *other_parts, strict=True)]
            indices = array("i", map(index_by_id.__getitem__, ids))
            tables.append(ClusterRows(indices, [store.columns[column] for column in columns]))
        return ClusterCounts([1] * len(index_by_id), list(index_by_id), tables)

    def list_distinct(self, column: int) -> list[Any]:
        """Return the distinct values of `column`, in order of first appearance."""
        return list(dict.fromkeys(self.columns[column]))

    def round_down_values(self, column: int, grid: Sequence[float]) -> None:
        """Round each plain number in `column` down to the sorted `grid`, or to minus infinity."""
        points = [-math.inf, *grid]
        self.columns[column] = [
            points[bisect_right(grid, value)] if type(value) is float and value == value else value
            for value in self.columns[column]
        ]

    def clear_values(self, column: int, values: Collection[Any]) -> None:
        """Replace each of `values` in `column` by an empty cell."""
        self.columns[column] = ["" if value in values else value for value in self.columns[column]]


def create_indexer() -> Mapping[Hashable, int]:
    """Return a mapping that gives each new key the next index from 0."""
    return defaultdict(count().__next__)


def format_values(values: Sequence[Any]) -> Sequence[str]:
    """Return typed `values` as they would be written in a CSV file."""
    if set(map(type, values)) <= {str}:
        return values
    texts = {value: format_value(value) for value in set(values)}
    return list(map(texts.__getitem__, values))


def _has_distinct_floats(values: Sequence[Any]) -> bool:
    """Return whether `values` are many, and an evenly spaced sample has only distinct floats."""
    if len(values) < 2 * _REPEAT_SAMPLE_SIZE or type(values[0]) is not float:
        return False
    sample = values[:: len(values) // _REPEAT_SAMPLE_SIZE]
    return set(map(type, sample)) == {float} and len(set(sample)) == len(sample)


def _normalize_ids(values: Sequence[Any]) -> Sequence[Hashable]:
    """Return keys that are equal where the texts of `values` are, apart from whitespace."""
    value_types = set(map(type, values))
    if value_types == {int}:  # Integers are fast to hash, and slow to format.
        return values
    texts = values if value_types == {str} else list(map(format_value, values))
    joined = "".join(texts)
    if " " in joined or not joined.isprintable():
        texts = [" ".join(text.split()) for text in texts]
    return [int(text) if _CANONICAL_INTEGER.fullmatch(text) else text for text in texts]
