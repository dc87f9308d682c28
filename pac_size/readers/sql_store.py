"""The rows of a file in DuckDB: counting, grouping by id, and joining."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, repeat
from typing import Any, Self

from pac_size.exceptions import FileError
from pac_size.readers.engine import SEPARATOR, create_table, join_cells, quote_literal, run_query
from pac_size.tables.store import ClusterCounts, ClusterRows, Selection, ValueCounts
from pac_size.tables.table_store import ExcludedRow, RepeatStatistics
from pac_size.tables.values import MISSING_VALUE_PATTERN

_WHITESPACE = r"[\s\pZ\v\x1c-\x1f\x85]"
_MAX_MISSING_TOKEN_BYTES = 40
_MAX_SOURCE_BITS = 62
_BATCH_ROWS = 2**16
_REPEAT_SAMPLE_ROWS = 2048
_MIN_UNMERGED_ROWS = 40_000
_MIN_UNMERGED_DISTINCT_FRACTION = 0.75


class SqlStore:
    """A `TableStore` over a table or view, whose text columns c0, c1, ... are never NULL.

    In a table, `rowid` must count the rows from 0. A view supports no method that takes row
    indices or changes rows.
    """

    def __init__(
        self,
        relation: str,
        columns: Sequence[int],
        format_location: Callable[[int], str],
        excluded_rows: Sequence[ExcludedRow] = (),
    ) -> None:
        self.relation, self._columns = relation, columns
        self.format_location, self.excluded_rows = format_location, excluded_rows
        self.expected_row_count: int | None = None
        """The number of data rows in the file, where it was counted apart from the engine."""

    def check_row_count(self, row_count: int) -> None:
        """Raise FileError if the engine read `row_count` rows, and the file has another number."""
        if self.expected_row_count not in (None, row_count):
            raise FileError(
                f"it has {self.expected_row_count:,} data rows, but {row_count:,} were loaded. If "
                "it is still being written, wait; otherwise save it again as CSV."
            )

    @cached_property
    def row_count(self) -> int:
        """The number of rows."""
        return self._query_integer("count(*)")

    def _query_integer(self, aggregate: str, condition: str = "true") -> int:
        return int(run_query(f"SELECT {aggregate} FROM {self.relation} WHERE {condition}")[0][0])

    def count_rows(self, columns: Sequence[int], rows: range | None = None) -> ValueCounts:
        """Count the distinct combinations of values in `columns`, among `rows` or in all rows."""
        names = [f"c{column}" for column in columns]
        if rows is None and self._has_few_repeats(names):
            return ValueCounts(self._fetch_columns(names), [1] * self.row_count)
        groups = (
            f"SELECT {', '.join(dict.fromkeys(names))}, count(*) AS n FROM {self.relation} "
            f"WHERE {_format_row_condition(rows)} GROUP BY ALL"
        )
        *values, counts = _fetch_cells(groups, [*names, "n::VARCHAR"])
        return ValueCounts(values, list(map(int, counts)))

    def _fetch_columns(self, names: Sequence[str]) -> list[list[str]]:
        """Return the columns `names` in batches, since the engine cannot spill a joined string."""
        columns: list[list[str]] = [[] for _ in names]
        for start in range(0, self.row_count, _BATCH_ROWS):
            condition = _format_row_condition(range(start, start + _BATCH_ROWS))
            batch = _fetch_cells(f"FROM {self.relation} WHERE {condition}", names)
            for column, cells in zip(columns, batch, strict=True):
                column.extend(cells)
        return columns

    def _has_few_repeats(self, names: Sequence[str]) -> bool:
        """Estimate whether the columns `names` have many rows, of which most are distinct."""
        fraction = f"approx_count_distinct(hash({', '.join(names)})) / count(*)"
        return self.row_count >= _MIN_UNMERGED_ROWS and all(
            run_query(f"SELECT {fraction} FROM {source}")[0][0] >= _MIN_UNMERGED_DISTINCT_FRACTION
            for source in (f"(FROM {self.relation} LIMIT {_REPEAT_SAMPLE_ROWS})", self.relation)
        )

    def get_texts(self, columns: Sequence[int], rows: range) -> Sequence[Sequence[str]]:
        """Return each of `columns` at `rows`, in order."""
        if not columns:
            return []
        names = ", ".join(f"c{column}" for column in columns)
        condition = _format_row_condition(rows)
        records = run_query(f"SELECT {names} FROM {self.relation} WHERE {condition} ORDER BY rowid")
        return list(zip(*records, strict=True)) or [()] * len(columns)

    def count_filled(self, column: int, stop: int) -> int:
        """Count the cells of `column` before row `stop` that are not blank."""
        return self._query_integer("count(*)", _format_filled_condition(column, stop))

    def count_distinct(self, column: int, stop: int) -> int:
        """Count the distinct values of `column` before row `stop` that are not blank."""
        condition = _format_filled_condition(column, stop)
        return self._query_integer(f"count(DISTINCT c{column})", condition)

    def count_missing(self, column: int) -> int:
        """Count the cells of `column` that are blank or a missing-value token."""
        return self._query_integer("count(*)", _format_missing_condition(f"c{column}"))

    def find_matches(self, column: int, pattern: str) -> set[str]:
        """Return the values of `column` that `pattern` matches in full, ignoring case."""
        condition = f"regexp_full_match(c{column}, {quote_literal(pattern)}, 'i')"
        rows = run_query(f"SELECT DISTINCT c{column} FROM {self.relation} WHERE {condition}")
        return {value for [value] in rows}

    def count_repeats(
        self,
        column: int,
        strata: Mapping[int, Mapping[str, str]],
        id_columns: Sequence[int],
        required_column: int | None,
    ) -> list[RepeatStatistics]:
        """Count the examples that share each value of `column`, as `TableStore` describes."""
        value = _normalize_whitespace(f"c{column}")
        source, keys = f"{self.relation} AS stored", ["''"]
        for index, names in strata.items():
            keys.append(f"stored.c{index}")
            if names:
                mapping = create_table({0: list(names), 1: list(names.values())})
                source += f" LEFT JOIN {mapping} AS names_{index}(old_{index}, new_{index})"
                source += f" ON stored.c{index} = old_{index}"
                keys[-1] = f"coalesce(new_{index}, {keys[-1]})"
        example = (
            join_cells(_normalize_whitespace(f"c{c}") for c in id_columns) if id_columns else "''"
        )
        condition = "true" if required_column is None else f"c{required_column} <> ''"
        pairs = (
            f"SELECT {'DISTINCT' if id_columns else ''} {join_cells(keys)} AS stratum, "
            f"{value} AS value, {example} AS example FROM {source} WHERE {condition}"
        )
        is_present = f"NOT {_format_missing_condition('value')}"
        examples = "sum(n)"
        if id_columns:
            examples = (
                f"(SELECT count(DISTINCT example) FROM pairs WHERE {is_present} "
                "AND pairs.stratum = sizes.stratum)"
            )
        rows = run_query(
            f"WITH pairs AS ({pairs}), "
            "sizes AS (SELECT stratum, value, count(*) AS n FROM pairs GROUP BY ALL) "
            "SELECT count(*), sum(n), sum(n::HUGEINT * n), max(n), "
            f"coalesce(arg_min(value, (-n, value)) FILTER (n > 1), min(value)), {examples} "
            f"FROM sizes WHERE {is_present} GROUP BY stratum ORDER BY stratum"
        )
        return list(map(RepeatStatistics._make, rows))

    def has_unique_values(self, column: int) -> bool:
        """Return whether no two cells of `column` are equal apart from whitespace.

        It compares hashes, which is fast. A collision can only give False.
        """
        value = _normalize_whitespace(f"c{column}")
        return self._query_integer(f"count(DISTINCT hash({value}))") == self.row_count

    def count_clusters(self, selections: Sequence[Selection[Self]]) -> ClusterCounts:
        """Group the rows of `selections` by id, and merge the ids whose rows are equal."""
        width = max(len(selection.columns) for selection in selections)
        id_names = [f"id{index}" for index in range(len(selections[0].id_columns))]
        rows = " UNION ALL ".join(
            _format_cluster_rows(selection, index, width)
            for index, selection in enumerate(selections)
        )
        # Ids that a check must see stay apart: see `ClusterCounts`.
        conditions = [f"contains({name}, '+') OR {name} = ''" for name in id_names]
        if selections[1:]:
            conditions.append(f"bit_count(sources) < {len(selections)}")
        key = join_cells(id_names) if id_names[1:] else id_names[0]
        sources = "bit_or(source)" if len(selections) < _MAX_SOURCE_BITS else "0"
        clusters = run_query(
            f"SELECT count(*), min({key}), cells FROM ("
            f"SELECT {', '.join(id_names)}, string_agg(cells, chr(0)) AS cells, "
            f"{sources} AS sources "
            f"FROM ({rows}) GROUP BY ALL"
            f") GROUP BY cells, CASE WHEN {' OR '.join(conditions)} THEN {key} END"
        )
        counts, ids, patterns = zip(*clusters, strict=True)
        if id_names[1:]:
            ids = tuple(
                tuple(text.split(SEPARATOR)) if text.strip(SEPARATOR) else "" for text in ids
            )
        return ClusterCounts(counts, ids, _split_patterns(patterns, selections, width))

    def list_distinct(self, column: int) -> list[Any]:
        """Return the distinct values of `column`, in order of first appearance."""
        rows = run_query(f"SELECT c{column} FROM {self.relation} GROUP BY ALL ORDER BY min(rowid)")
        return [value for [value] in rows]

    def round_down_values(self, column: int, grid: Sequence[float]) -> None:
        """Round each plain number in `column` down to the sorted `grid`, or to minus infinity."""
        search = _format_binary_search([-math.inf, *grid])
        run_query(
            f"CREATE OR REPLACE TABLE {self.relation} AS SELECT * EXCLUDE (number) REPLACE ("
            f"CASE WHEN isfinite(number) THEN {search} ELSE c{column} END AS c{column}) "
            f"FROM (SELECT *, TRY_CAST(c{column} AS DOUBLE) AS number FROM {self.relation})"
        )

    def clear_values(self, column: int, values: Collection[Any]) -> None:
        """Replace each of `values` in `column` by an empty cell."""
        if values:
            listed = ", ".join(map(quote_literal, values))
            run_query(f"UPDATE {self.relation} SET c{column} = '' WHERE c{column} IN ({listed})")

    def append_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """Add `rows`, which have a cell for each column of the table, after the last row."""
        row_count = self.row_count + len(rows)
        table = create_table({column: [row[column] for row in rows] for column in self._columns})
        run_query(f"INSERT INTO {self.relation} BY NAME FROM {table}")
        self.row_count = row_count

    def remove_last_row(self) -> None:
        """Remove the last row."""
        self.row_count -= 1
        run_query(f"DELETE FROM {self.relation} WHERE rowid = {self.row_count}")


def _fetch_cells(query: str, expressions: Sequence[str]) -> list[list[str]]:
    """Return a column for each of the text `expressions` over the rows of `query`."""
    [[text]] = run_query(f"SELECT string_agg({join_cells(expressions)}, chr(0)) FROM ({query})")
    cells = [] if text is None else text.split(SEPARATOR)
    width = len(expressions)
    return [cells] if width == 1 else [cells[index::width] for index in range(width)]


def _format_binary_search(points: Sequence[float]) -> str:
    """Return SQL for the text of the last of the sorted `points` that is at most `number`."""
    if len(points) == 1:
        return f"'{points[0]!r}'"
    middle = len(points) // 2
    below, above = _format_binary_search(points[:middle]), _format_binary_search(points[middle:])
    return f"CASE WHEN number < '{points[middle]!r}'::DOUBLE THEN {below} ELSE {above} END"


def _format_row_condition(rows: range | None) -> str:
    return "true" if rows is None else f"rowid >= {rows.start} AND rowid < {rows.stop}"


def _format_filled_condition(column: int, stop: int) -> str:
    return f"rowid < {stop} AND {_normalize_whitespace(f'c{column}')} <> ''"


def _format_missing_condition(expression: str) -> str:
    pattern = quote_literal(MISSING_VALUE_PATTERN.pattern)
    # No token starts with a digit. These tests are much faster than the pattern.
    return (
        f"CASE WHEN {expression} >= '0' AND {expression} < ':' THEN false "
        f"WHEN strlen({expression}) > {_MAX_MISSING_TOKEN_BYTES} THEN false "
        f"ELSE regexp_full_match(trim({expression}), {pattern}, 'i') END"
    )


def _normalize_whitespace(column: str) -> str:
    """Return SQL for `column` with runs of whitespace collapsed, and none at its ends."""
    tests = " OR ".join(f"contains({column}, chr({ord(space)}))" for space in " \t\n\r")
    return (  # The tests are twice as fast as a pattern. The last finds non-ASCII text.
        f"CASE WHEN {tests} OR strlen({column}) <> length({column}) "
        f"THEN trim(regexp_replace({column}, '{_WHITESPACE}+', ' ', 'g')) ELSE {column} END"
    )


def _format_cluster_rows(selection: Selection[Any], index: int, width: int) -> str:
    """Return a query for the ids of `selection`, and its cells after `index`, padded to `width`."""
    store, id_columns, columns = selection
    ids = [_normalize_whitespace(f"c{column}") for column in id_columns]
    if ids[1:]:  # An id with a missing part is missing as a whole.
        ids = [f"CASE WHEN '' IN ({', '.join(ids)}) THEN '' ELSE {part} END" for part in ids]
    cells = [join_cells(f"c{column}" for column in columns)] if columns else []
    row = ", ".join([f"'{index}'", *cells, *["''"] * (width - len(columns))])
    aliases = (f"{expression} AS id{position}" for position, expression in enumerate(ids))
    source = 1 << index % _MAX_SOURCE_BITS
    return (
        f"SELECT {', '.join(aliases)}, concat_ws(chr(0), {row}) AS cells, "
        f"{source}::BIGINT AS source FROM {store.relation}"
    )


def _split_patterns(
    patterns: Sequence[str], selections: Sequence[Selection[Any]], width: int
) -> list[ClusterRows]:
    """Return the rows of each of `selections` in `patterns`, which have `width` + 1 cells a row."""
    cells, stride = SEPARATOR.join(patterns).split(SEPARATOR), width + 1
    row_counts = [(pattern.count(SEPARATOR) + 1) // stride for pattern in patterns]
    clusters = list(chain.from_iterable(map(repeat, range(len(patterns)), row_counts, strict=True)))
    sources, columns = cells[::stride], [cells[index + 1 :: stride] for index in range(width)]
    tables, one_row_each = [], range(len(patterns))
    for index, selection in enumerate(selections):
        indices, values = clusters, columns[: len(selection.columns)]
        if selections[1:]:
            mask = list(map(str(index).__eq__, sources))
            indices = list(compress(clusters, mask))
            values = [list(compress(column, mask)) for column in values]
        tables.append(
            ClusterRows(one_row_each if indices == list(one_row_each) else indices, values)
        )
    return tables
