"""The queries of a training-size profile. Each scans its table or view at most once."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

lazy import duckdb

from pac_size.exceptions import FileError
from pac_size.readers.engine import format_engine_error, quote_literal, run_query
from pac_size.readers.sql_store import SqlStore
from pac_size.tables.cell_counts import CellCounts, LabelFilter
from pac_size.tables.column import ColumnAccumulator
from pac_size.tables.source import Row
from pac_size.tables.table_store import TableStore
from pac_size.tables.values import ValueType, normalize_text, parse_number

_CELL_PREFIX, _PATTERN_PREFIX = "=", "~"
_MAX_SHORT_CELL_BYTES = 4
_SAMPLING_MODULUS = 1024
_OMITTED_CELL = "omitted cell"
"""The key of the cells outside a sample. A real cell with this text only causes an exact count."""
_ISO_DATE_PATTERN = r"[0-2]\d{3}-[01]\d-[0-3]\d(?:[T ]\d\d:[0-5]\d:[0-5]\d(?:\.\d+)?)?"


class SqlProfileQueries:
    """The `ProfileQueries` of a `SqlStore`."""

    def __init__(self, store: TableStore) -> None:
        assert isinstance(store, SqlStore)
        self._store, self._relation = store, store.relation

    def read_sample(self, columns: Sequence[int], row_count: int) -> Sequence[Row]:
        """Return the cells of `columns` in up to `row_count` rows."""
        names = ", ".join(f"c{column}" for column in columns)
        return list(
            map(list, _scan_relation(f"SELECT {names} FROM {self._relation} LIMIT {row_count}"))
        )

    def count_cells(
        self, samples: Mapping[int, ColumnAccumulator], label_filter: LabelFilter
    ) -> tuple[dict[int, CellCounts], dict[str, int]]:
        """Count the cells of the columns in `samples`, as `ProfileQueries` describes."""
        keys = {column: _format_key(f"c{column}", sample) for column, sample in samples.items()}
        label, excluded_cells = label_filter
        excluded_label = "NULL::VARCHAR"
        if label is not None:
            is_excluded = _format_membership(f"c{label}", excluded_cells)
            excluded_label = f"CASE WHEN {is_excluded} THEN c{label} END"
        counts: dict[int, dict[str, int]] = {column: {} for column in samples}
        excluded_counts: dict[str, int] = {}
        query = _format_query(self._relation, keys, excluded_label)
        for column, key, count in _scan_relation(query):
            (excluded_counts if column is None else counts[column])[key] = count
        first_counts = next(iter(counts.values()), {})
        self._store.check_row_count(sum(first_counts.values()) + sum(excluded_counts.values()))
        return {c: _decode_keys(counts[c], samples[c]) for c in samples}, excluded_counts


def _scan_relation(query: str) -> list[tuple[Any, ...]]:
    """Return the rows of `query`. Raise FileError if a view can no longer read its file."""
    try:
        return run_query(query)
    except (duckdb.Error, UnicodeDecodeError) as error:
        raise FileError(
            f"it cannot be read again ({format_engine_error(error)}). If it is still being "
            "written, wait; otherwise save it again."
        ) from None


def _format_query(relation: str, keys: Mapping[int, str], excluded_label: str) -> str:
    """Return a query for the rows (column, key, count) of `keys`, with a grouping set for each.

    A row of `relation` whose `excluded_label` is not NULL counts only under that, in column NULL.
    """
    aliases = ", ".join(f"{key} AS k{column}" for column, key in keys.items())
    names = [*(f"k{column}" for column in keys), "excluded"]
    branches = " ".join(f"WHEN k{column} IS NOT NULL THEN {column}" for column in keys)
    return (
        f"SELECT CASE {branches} END, coalesce({', '.join(names)}) AS key, "
        "CASE WHEN excluded IS NULL THEN count(*) - count(excluded) ELSE count(*) END AS n "
        f"FROM (SELECT {aliases}, {excluded_label} AS excluded FROM {relation}) "
        f"GROUP BY GROUPING SETS ({', '.join(names)}) HAVING key IS NOT NULL AND n > 0"
    )


def _format_key(cell: str, sample: ColumnAccumulator) -> str:
    """Return SQL for the key under which to count `cell`, given the `sample` of its column."""
    if sample.keeps_counts:
        return cell
    if sample.continuous_types is None:
        # The column may yet be continuous, so only some of the long, unseen cells are kept.
        is_kept = (
            f"strlen({cell}) <= {_MAX_SHORT_CELL_BYTES} "
            f"OR {_format_membership(cell, sample.counts)} "
            f"OR hash({cell}) % {_SAMPLING_MODULUS} = 0"
        )
        return f"CASE WHEN {is_kept} THEN {cell} ELSE '{_OMITTED_CELL}' END"
    return (
        f"CASE WHEN {_format_token_filter(cell, sample.na_values)} THEN '{_CELL_PREFIX}' || {cell} "
        f"{_format_known_type_branches(cell, sample.continuous_types)} "
        f"ELSE '{_PATTERN_PREFIX}' || translate({cell}, '23456789', '11111111') END"
    )


def _format_known_type_branches(cell: str, value_types: Collection[ValueType]) -> str:
    """Return CASE branches that give '' for common cells which add nothing to `value_types`.

    They are several times faster than computing a digit pattern. A cast is faster than a regex.
    """
    if "decimal" in value_types:
        conditions = [
            f"isfinite(try_cast({cell} AS DOUBLE)) AND NOT contains({cell}, '_')",
            rf"regexp_full_match({cell}, '-?\d+,\d+')",
        ]
    elif "integer" in value_types:
        conditions = [
            f"try_cast({cell} AS BIGINT)::VARCHAR = {cell}",
            rf"regexp_full_match({cell}, '-?\d+\.0+')",
        ]
    else:
        conditions = [f"regexp_full_match({cell}, '{_ISO_DATE_PATTERN}')"]
    return " ".join(f"WHEN {condition} THEN ''" for condition in conditions)


def _decode_keys(counts: dict[str, int], sample: ColumnAccumulator) -> CellCounts:
    """Split the `counts` of the keys that `_format_key` defines for `sample`."""
    row_count = sum(counts.values())
    if sample.continuous_types is None:
        is_complete = sample.keeps_counts or not counts.pop(_OMITTED_CELL, 0)
        return CellCounts(row_count, counts, is_complete=is_complete)
    return CellCounts(
        row_count,
        {key[1:]: count for key, count in counts.items() if key.startswith(_CELL_PREFIX)},
        [key[1:] for key in counts if key.startswith(_PATTERN_PREFIX)],
    )


def _format_token_filter(cell: str, tokens: Collection[object]) -> str:
    """Return a condition that holds if `cell` equals one of `tokens`, and for few other cells."""
    if not tokens:
        return "false"
    texts = [normalize_text(str(token)) for token in tokens]
    numbers = [str(number) for text in texts if (number := parse_number(text)) is not None]
    # Equal numbers have the same non-zero digits before the exponent.
    digits = {re.sub(r"[eE].*|[^1-9]", "", text) for text in (*texts, *numbers, "")}
    return _format_membership(f"regexp_replace({cell}, '[eE].*|[^1-9]', '', 'g')", digits)


def _format_membership(expression: str, values: Collection[str]) -> str:
    return f"{expression} IN ({', '.join(map(quote_literal, values))})" if values else "false"
