"""Summaries of the columns of a table over its labelled rows, in few scans and bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import batched, compress
from typing import NamedTuple, Protocol

from pac_size.tables.column import Column, ColumnAccumulator, create_value_mapping
from pac_size.tables.source import LoadRequest, Row
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow, TableStore
from pac_size.tables.values import (
    ValueType,
    find_declared_missing_values,
    get_digit_patterns,
    infer_value_type,
)

# A query's planning time and memory grow with its columns. Beyond this, batches of rows cost less.
_MAX_QUERIED_COLUMNS = 64
_SAMPLE_CELL_COUNT, _MIN_SAMPLE_ROWS = 20_000, 100
_BATCH_CELL_COUNT, _MIN_BATCH_ROWS = 200_000, 32
# Excluding these from the start saves a scan if they first occur late.
_COMMON_MISSING_LABELS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL")

type _Accumulators = dict[int, ColumnAccumulator]


class LabelFilter(NamedTuple):
    """Excludes the rows that have one of `cells` in `column`."""

    column: int | None
    cells: Collection[str]


class CellCounts(NamedTuple):
    """The result of one scan for one column."""

    row_count: int
    counts: Mapping[str, int]
    digit_patterns: Collection[str] = ()
    """For a continuous column, the patterns of other cells that may be of a new type."""
    is_complete: bool = True
    """False if `counts` is only a sample of the distinct cells."""


class ProfileQueries(Protocol):
    """The queries that a profile runs on a store, which may be a view of a file."""

    def read_sample(self, columns: Sequence[int], row_count: int) -> Sequence[Row]:
        """Return the cells of `columns` in up to `row_count` rows."""

    def count_cells(
        self, samples: Mapping[int, ColumnAccumulator], label_filter: LabelFilter
    ) -> tuple[dict[int, CellCounts], dict[str, int]]:
        """Return the counts for each column in `samples`, and those of the excluded labels.

        A column whose sample `keeps_counts` is counted exactly. If its sample is continuous, only
        cells that may be in `na_values` are counted. Any other result may be incomplete.
        """


class ColumnSettings(NamedTuple):
    """How to read the columns of a table, by index."""

    label: int | None
    verbatim: Collection[int]
    counted: Collection[int]
    """Columns whose values are counted even if they are many numbers."""
    continuous: Collection[int]
    """Columns whose values need no count even if some are text."""
    na_values: Collection[object]


class ColumnSummaries(NamedTuple):
    """The columns of the labelled rows of a table, and the rows that are not among them."""

    columns: Mapping[int, Column]
    row_count: int
    unlabelled_count: int
    excluded_rows: Sequence[ExcludedRow]


def summarize_columns(
    table: Table,
    request: LoadRequest,
    settings: ColumnSettings,
    create_queries: Callable[[TableStore], ProfileQueries],
) -> ColumnSummaries:
    """Summarize the columns of `request` in `table` under `settings`.

    `create_queries` gives access to the engine.
    """
    scanner = (
        _RowScanner(table, request)
        if len(request.columns) > _MAX_QUERIED_COLUMNS
        else _QueryScanner(table, request, create_queries)
    )
    label, counted = settings.label, {*settings.counted, *settings.verbatim}
    labels = set() if label is None else {row[label] for row in table.full_rows}
    excluded_labels = _find_missing_labels(labels.union(_COMMON_MISSING_LABELS), settings)
    while True:
        accumulators = {
            index: ColumnAccumulator(keeps_counts=index in counted, na_values=settings.na_values)
            for index in request.columns
        }
        row_count, excluded_counts = scanner.scan_rows(
            accumulators, LabelFilter(label, excluded_labels)
        )
        columns = {
            index: accumulator.build_summary(
                verbatim=index in settings.verbatim, labels=index == label
            )
            for index, accumulator in accumulators.items()
        }
        # Scan again if text or a code follows many numbers, or if other labels are missing.
        uncounted = {
            index
            for index, column in columns.items()
            if column.counts is None and not column.is_numeric_or_temporal
        }.difference(settings.continuous)
        labels = set(excluded_counts)
        if label is not None:
            labels.update(accumulators[label].counts, accumulators[label].declared_cells)
        missing_labels = _find_missing_labels(labels, settings)
        if not uncounted and missing_labels == excluded_counts.keys():
            unlabelled_count = sum(excluded_counts.values())
            return ColumnSummaries(columns, row_count, unlabelled_count, scanner.excluded_rows)
        counted |= uncounted
        excluded_labels = missing_labels


def _find_missing_labels(labels: set[str], settings: ColumnSettings) -> set[str]:
    """Return the `labels` that are missing values. NA may be a class, depending on the others."""
    declared = find_declared_missing_values(labels, settings.na_values)
    mapping = create_value_mapping(labels - declared, verbatim=settings.label in settings.verbatim)
    return declared | {cell for cell, name in mapping.names.items() if not name}


class _QueryScanner:
    """Counts in the engine, after a sample has shown which columns are continuous."""

    def __init__(
        self,
        table: Table,
        request: LoadRequest,
        create_queries: Callable[[TableStore], ProfileQueries],
    ) -> None:
        store = table.load_rows(request)
        self.excluded_rows, self._queries = store.excluded_rows, create_queries(store)
        sample_size = max(_MIN_SAMPLE_ROWS, _SAMPLE_CELL_COUNT // len(request.columns))
        self._sample = self._queries.read_sample(request.columns, sample_size)
        self._has_more_rows = len(self._sample) == sample_size

    def scan_rows(
        self, accumulators: _Accumulators, label_filter: LabelFilter
    ) -> tuple[int, Mapping[str, int]]:
        """Fill `accumulators`. Return the row count and the counts of the excluded labels."""
        row_count, excluded_counts = _add_rows(accumulators, [self._sample], label_filter)
        exact_sample = ColumnAccumulator(keeps_counts=True, na_values=())
        pending = {
            index: exact_sample if accumulator.has_text else accumulator
            for index, accumulator in accumulators.items()
            if self._has_more_rows
        }
        while pending:
            results, excluded_counts = self._queries.count_cells(pending, label_filter)
            for index, result in results.items():
                row_count, accumulator = result.row_count, accumulators[index]
                accumulator.counts.clear()  # The result includes the sample.
                accumulator.add_cells(result.counts)
                accumulator.add_digit_patterns(result.digit_patterns)
            # A column that is not yet known to be continuous needs an exact count.
            pending = {
                index: accumulators[index] if accumulators[index].continuous_types else exact_sample
                for index, result in results.items()
                if not result.is_complete
            }
        return row_count, excluded_counts


class _RowScanner:
    """Counts in Python, for a table that is too wide for a query."""

    def __init__(self, table: Table, request: LoadRequest) -> None:
        self._table, self._request = table, request
        self.excluded_rows: list[ExcludedRow] = []

    def scan_rows(
        self, accumulators: _Accumulators, label_filter: LabelFilter
    ) -> tuple[int, Mapping[str, int]]:
        """Fill `accumulators`. Return the row count and the counts of the excluded labels."""
        self.excluded_rows.clear()
        rows = self._table.iter_rows(self._request, self.excluded_rows)
        batch_size = max(_MIN_BATCH_ROWS, _BATCH_CELL_COUNT // len(accumulators))
        return _add_rows(accumulators, batched(rows, batch_size, strict=False), label_filter)


def _add_rows(
    accumulators: _Accumulators, batches: Iterable[Sequence[Row]], label_filter: LabelFilter
) -> tuple[int, Mapping[str, int]]:
    """Add the rows of `batches`, which have a cell for each of `accumulators`.

    Return the number of rows that pass `label_filter`, and the counts of the other rows' labels.
    """
    label, excluded_cells = label_filter
    label_position = None if label is None else list(accumulators).index(label)
    row_count, excluded_counts = 0, Counter[str]()
    for batch in batches:
        rows = batch
        if label_position is not None:
            labels = [row[label_position] for row in batch]
            excluded_counts.update(filter(excluded_cells.__contains__, labels))
            rows = [row for row in batch if row[label_position] not in excluded_cells]
        if rows:
            row_count += len(rows)
            _add_batch(list(accumulators.values()), rows)
    return row_count, excluded_counts


def _add_batch(accumulators: Sequence[ColumnAccumulator], rows: Sequence[Row]) -> None:
    """Add `rows` to `accumulators`. Continuous columns of equal types are first tested together."""
    masks: dict[frozenset[ValueType] | None, list[bool]] = defaultdict(
        lambda: [False] * len(accumulators)
    )
    for position, accumulator in enumerate(accumulators):
        masks[None if accumulator.na_values else accumulator.continuous_types][position] = True
    for value_types, mask in masks.items():
        if value_types is not None:
            texts = ["\0".join(compress(row, mask)) for row in rows]
            # Without decimals, leading zeros indicate codes.
            keep_zeros = value_types.isdisjoint({"decimal", "date"})
            patterns = get_digit_patterns(texts, keep_zeros=keep_zeros)
            if value_types.issuperset(map(infer_value_type, patterns)):
                continue
        columns = zip(*(compress(row, mask) for row in rows), strict=True)
        for accumulator, cells in zip(compress(accumulators, mask), columns, strict=True):
            accumulator.add_cells(Counter(cells))
