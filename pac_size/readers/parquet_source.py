"""Parquet files, read by the engine. A struct's fields are columns with dotted names."""

import struct
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, override

import duckdb

from pac_size.exceptions import FileError
from pac_size.readers.engine import format_engine_error, run_query
from pac_size.readers.json_fields import (
    DEPTH_MESSAGE,
    MAX_DEPTH,
    check_field_count,
    get_parent_names,
)
from pac_size.readers.parquet_metadata import find_dictionary_fields, find_range_indexes
from pac_size.readers.paths import quote_path
from pac_size.readers.sql_source import SqlSource, format_float_sql
from pac_size.readers.sql_store import SqlStore
from pac_size.tables.source import LoadRequest, Row
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow
from pac_size.tables.values import normalize_and_casefold

_UNNAMED_PANDAS_INDEX = "__index_level_0__"
_NESTED_TYPE = "NESTED"


class _Field(NamedTuple):
    """A node of the schema. Fields are selected by position, because names may repeat."""

    name: str
    expression: str
    sql_type: str
    children: Sequence[_Field] = ()
    """The fields of a struct."""
    depth: int = 0


class ParquetSource(SqlSource):
    """A Parquet file, of which only the requested columns are read."""

    description = "Parquet"

    def __init__(self, path: Path, column_names: Collection[str], *, flatten: bool) -> None:
        """Read the schema at `path`. `column_names` and `flatten` select the structs to expand."""
        path_sql = quote_path(path)
        with _translate_errors():
            root, *nodes = run_query(
                "SELECT name, num_children, duckdb_type, repetition_type = 'REPEATED' "
                "OR converted_type IN ('LIST', 'MAP', 'MAP_KEY_VALUE') "
                f"OR logical_type LIKE 'Variant%' FROM parquet_schema({path_sql})"
            )
            metadata = dict(run_query(f"SELECT key, value FROM parquet_kv_metadata({path_sql})"))
        check_field_count(len(nodes))
        iterator = iter(nodes)
        roots = [_parse_field(iterator, "", f"p{index}", 0) for index in range(root[1] or 0)]
        aliases = ", ".join(field.expression for field in roots)
        self._scan = f"read_parquet({path_sql}, hive_partitioning = false) AS parquet({aliases})"
        self._fields = _select_fields(roots, column_names, flatten=flatten)
        try:
            if schema := metadata.get(b"ARROW:schema"):
                categorical = {f"p{index}" for index in find_dictionary_fields(schema)}
                self.categorical_columns = {
                    i for i, field in enumerate(self._fields) if field.expression in categorical
                }
            indexes = find_range_indexes(metadata[b"pandas"]) if b"pandas" in metadata else {}
        except ValueError, LookupError, TypeError, struct.error:
            raise _create_damage_error("its metadata is invalid") from None
        self._add_range_indexes(indexes, column_names)
        self.names = [field.name for field in self._fields]
        self.non_scalar_columns = {
            index for index, field in enumerate(self._fields) if field.sql_type == _NESTED_TYPE
        }

    def _add_range_indexes(self, indexes: dict[str, range], column_names: Collection[str]) -> None:
        """Add a column for each of `indexes` that is in `column_names` and in no stored column."""
        absent_names = set(map(normalize_and_casefold, column_names))
        absent_names -= {normalize_and_casefold(field.name) for field in self._fields}
        for name, values in indexes.items():
            # Arrow keeps the metadata of a table that it filters, so the index may be stale.
            if normalize_and_casefold(name) in absent_names and self._count_rows() == len(values):
                expression = f"({values.start} + {values.step} * (row_number() OVER () - 1))"
                self._fields.append(_Field(name, expression, "BIGINT"))

    def _count_rows(self) -> int:
        with _translate_errors():
            return int(run_query(f"SELECT count(*) FROM {self._scan}")[0][0])

    @override
    def build_cell_query(self, columns: Sequence[int]) -> str:
        cells = (f"coalesce({_format_field_sql(self._fields[c])}, '') AS c{c}" for c in columns)
        return f"SELECT {', '.join(cells)} FROM {self._scan}"

    @override
    def read_preview(self) -> Iterator[Row]:
        with _translate_errors():
            yield from super().read_preview()

    @override
    def load_rows(self, table: Table, request: LoadRequest) -> SqlStore:
        with _translate_errors():
            if request.is_streamed:  # Decode every page now, so that no later scan fails.
                values = (f"hash({self._fields[column].expression})" for column in request.columns)
                hashes = f"SELECT {', '.join(values)} FROM {self._scan}"
                run_query(f"SELECT bit_xor(COLUMNS(*)) FROM ({hashes})")
            return super().load_rows(table, request)

    @override
    def iter_rows(
        self, table: Table, request: LoadRequest, excluded_rows: list[ExcludedRow]
    ) -> Iterator[Row]:
        with _translate_errors():
            yield from super().iter_rows(table, request, excluded_rows)


def _parse_field(
    nodes: Iterator[tuple[Any, ...]], name_prefix: str, expression: str, depth: int
) -> _Field:
    """Consume one field and its descendants from `nodes`, the schema in depth-first order."""
    if depth >= MAX_DEPTH:
        raise FileError(DEPTH_MESSAGE)
    key, child_count, sql_type, is_collection = next(nodes)
    name = name_prefix + key
    children = [
        _parse_field(nodes, f"{name}.", f"struct_extract_at({expression}, {index + 1})", depth + 1)
        for index in range(child_count or 0)
    ]
    sql_type = _NESTED_TYPE if children or is_collection else sql_type
    return _Field(name, expression, sql_type, () if is_collection else children, depth)


def _select_fields(
    roots: Sequence[_Field], column_names: Collection[str], *, flatten: bool
) -> list[_Field]:
    """Return the fields under `roots` that are columns.

    A struct that is in `column_names` is one column. It is expanded if a name passes through it,
    or with `flatten` if it is not named.
    """
    names = set(map(normalize_and_casefold, column_names))
    parent_names = get_parent_names(column_names)

    def iter_columns(fields: Sequence[_Field]) -> Iterator[_Field]:
        for field in fields:
            name = normalize_and_casefold(field.name)
            is_expanded = field.children and (
                name in parent_names or (flatten and name not in names)
            )
            if not is_expanded or name in names:
                yield field
            if is_expanded:
                yield from iter_columns(field.children)

    columns = [field for field in iter_columns(roots) if field.name != _UNNAMED_PANDAS_INDEX]
    min_depths: dict[str, int] = {}
    for field in columns:  # A name with dots wins over a nested field.
        min_depths[field.name] = min(field.depth, min_depths.get(field.name, field.depth))
    return [field for field in columns if field.depth == min_depths[field.name]]


def _format_field_sql(field: _Field) -> str:
    """Return SQL that formats `field` as `format_value` does, or gives NULL."""
    value = field.expression
    match field.sql_type:
        case "DOUBLE" | "FLOAT":
            return format_float_sql(value)
        case "BOOLEAN":
            return f"CASE WHEN {value} THEN 'True' WHEN NOT {value} THEN 'False' END"
        case "TIMESTAMP WITH TIME ZONE":  # A plain cast would use the local time zone.
            return f"timezone('UTC', {value})::VARCHAR || '+00:00'"
        case "BLOB":  # Some writers store text with no annotation.
            return f"coalesce(try(decode({value})), {value}::VARCHAR)"
    return f"to_json({value})::VARCHAR" if field.sql_type == _NESTED_TYPE else f"{value}::VARCHAR"


def _create_damage_error(cause: str) -> FileError:
    return FileError(f"it is truncated or damaged Parquet ({cause}). Save it again.")


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, UnicodeDecodeError) as error:
        raise _create_damage_error(format_engine_error(error)) from None
