"""JSON Lines, parsed by the engine. Python only rewrites escapes and counts lines."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, override

import duckdb

from pac_size.exceptions import FileError
from pac_size.readers.engine import (
    create_name,
    get_temporary_directory,
    open_temporary_file,
    quote_literal,
    run_query,
)
from pac_size.readers.json_fields import (
    DEPTH_MESSAGE,
    SAMPLE_RECORD_COUNT,
    FieldTree,
    KeyPath,
    describe_score_paths,
)
from pac_size.readers.paths import quote_path
from pac_size.readers.sql_source import SqlSource, format_float_sql
from pac_size.readers.sql_store import SqlStore
from pac_size.readers.text import TextFile
from pac_size.tables.source import LoadRequest, Row
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow

MAX_LINE_BYTES = 128 * 10**6
_DEFAULT_LINE_BYTES = 2**24
"""The engine's default. It sets the buffer size, so a higher value reduces parallelism."""
_MAX_PATTERN_STRUCTURE_LENGTH = 1000
_MAX_STRUCT_WIDTH = 50
"""Extracting each field of a wider struct takes quadratic planning time."""
_WHITESPACE = " \t\n\r\v\f"
_STRING_PATTERN = r'"(?:[^"\\]|\\.)*"'
_SCALAR_PATTERN = rf'(?:{_STRING_PATTERN}\s*|[^"{{}}\[\],]+)'
_FLAT_LIST_PATTERN = rf'\[(?:{_STRING_PATTERN}|[^"\[\]])*\]\s*'
_ESCAPE_PATTERN = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<surrogate>ud[89a-f][0-9a-f]{2}))", re.I
)
_DUPLICATE_KEY = "duplicate"
_DUPLICATE_KEY_CAUSE = "has the same key twice, so its value is ambiguous"
_STRUCTURE_SQL = (
    "CASE WHEN json IS NULL OR NOT starts_with(json, '{') THEN 'null' "
    f"WHEN list_unique(json_keys(json)) < len(json_keys(json)) THEN '{_DUPLICATE_KEY}' "
    """ELSE regexp_replace(json_structure(json)::VARCHAR, '^"JSON"$', '{}') END"""
)
"""The keys and value types of a line as a JSON object, or else the kind of its defect."""


def is_json_lines(file: TextFile) -> bool:
    """Return whether the first line of `file` ends an object, or the second starts one."""
    lines = filter(None, map(str.strip, _iter_lines(file.path)))
    first, second = next(lines, ""), next(lines, "")
    is_open = first.startswith("[") or first.endswith(("[", ",")) or len(first) > MAX_LINE_BYTES
    return bool(second) and not is_open and (first.endswith("}") or second.startswith("{"))


class JsonLinesSource(SqlSource):
    """A file with one object on each line. An absent field is a missing value."""

    def __init__(self, file: TextFile, column_names: Collection[str], *, flatten: bool) -> None:
        """Validate `file`. `column_names` and `flatten` select the nested fields to be columns."""
        self.description = f"{file.encoding}, JSON Lines"
        self._path, self._max_line_bytes = file.path, _DEFAULT_LINE_BYTES
        self._irregular_condition: str | None = None
        """SQL that selects the lines that may have other keys than the first, if there are any."""
        tree = self._discover_fields()
        columns = tree.select_columns(column_names, flatten=flatten)
        self.names, self._paths = columns.names, columns.paths
        self.non_scalar_columns = columns.non_scalar_indices

    @property
    def _scan(self) -> str:
        """The table function that yields each non-blank line as json, or NULL if it is invalid."""
        return f"read_ndjson_objects({self._format_scan_arguments()}, ignore_errors = true)"

    def _format_scan_arguments(self) -> str:
        return (
            f"{quote_path(self._path)}, compression = 'uncompressed', hive_partitioning = false, "
            f"maximum_object_size = {self._max_line_bytes}"
        )

    def _discover_fields(self) -> FieldTree:
        """Return the fields of all lines. Raise FileError for the first invalid line."""
        try:
            structures = self._query_structures()
        except duckdb.InvalidInputException:  # A line exceeds the buffer.
            structures = ["null"]
        if "null" in structures:
            self._path, self._max_line_bytes = _write_normalized_copy(self._path)
            structures = self._query_structures()
        if defects := [text for text in structures if not text.startswith("{")]:
            [[number]] = run_query(
                f"SELECT min(ordinality) FROM {self._scan} WITH ORDINALITY "
                f"WHERE {_STRUCTURE_SQL} = '{defects[0]}'"
            )
            cause = "is not one whole JSON object. The file may be truncated or damaged"
            if defects[0] == _DUPLICATE_KEY:
                cause = _DUPLICATE_KEY_CAUSE
            raise self._create_line_error(number, cause)
        tree = FieldTree()
        tree.add_records(map(_parse_structure, structures))
        return tree

    def _create_line_error(self, ordinal: int, cause: str) -> FileError:
        """Return the error for `cause` in the non-blank line `ordinal`, counted from 1."""
        return FileError(f"{self.format_location(ordinal - 1)} {cause}. Fix or remove that line.")

    def _query_structures(self) -> list[str]:
        """Return the distinct structures of the lines, in order of first appearance."""
        [[first]] = run_query(f"SELECT {_STRUCTURE_SQL} FROM {self._scan} LIMIT 1")
        if not first.startswith("{"):
            return [first]
        # A line with the fields of the first needs no structure, which is slow to build.
        condition, structure = "true", _parse_structure(first)
        if len(first) <= _MAX_PATTERN_STRUCTURE_LENGTH:
            pattern = quote_literal(_build_line_pattern(structure))
            condition = f"json IS NULL OR NOT regexp_full_match(json, {pattern})"
        rows = run_query(f"SELECT DISTINCT {_STRUCTURE_SQL} FROM {self._scan} WHERE {condition}")
        self._irregular_condition = condition if rows else None
        tree = FieldTree()
        tree.add_records([structure])
        others = (_parse_structure(text) for [text] in rows if text.startswith("{"))
        if tree.add_records(others) > 1:  # The order matters, but numbering lines takes one thread.
            rows = run_query(
                f"SELECT {_STRUCTURE_SQL} FROM {self._scan} WITH ORDINALITY WHERE {condition} "
                "GROUP BY 1 ORDER BY min(ordinality)"
            )
        return [first, *(text for [text] in rows)]

    @override
    def load_rows(self, table: Table, request: LoadRequest) -> SqlStore:
        self._reject_nested_duplicate_keys(request.columns)
        return super().load_rows(table, request)

    @override
    def iter_rows(
        self, table: Table, request: LoadRequest, excluded_rows: list[ExcludedRow]
    ) -> Iterator[Row]:
        self._reject_nested_duplicate_keys(request.columns)
        return super().iter_rows(table, request, excluded_rows)

    def _reject_nested_duplicate_keys(self, columns: Sequence[int]) -> None:
        """Raise FileError if an object on the path to one of `columns` has a key twice."""
        paths = (self._paths[column] for column in columns)
        parents = {_format_pointer(path[:depth]) for path in paths for depth in range(1, len(path))}
        if not parents or self._irregular_condition is None:
            return
        key_lists = f"json_keys(json, {_build_list_sql(sorted(parents), 'VARCHAR')})"
        condition = (
            f"CASE WHEN {self._irregular_condition} THEN list_bool_or(list_transform({key_lists}, "
            "lambda keys: list_unique(keys) < len(keys))) END"
        )
        if run_query(f"SELECT 1 FROM {self._scan} WHERE {condition} LIMIT 1"):
            [[ordinal]] = run_query(
                f"SELECT min(ordinality) FROM {self._scan} WITH ORDINALITY WHERE {condition}"
            )
            raise self._create_line_error(ordinal, _DUPLICATE_KEY_CAUSE)

    @override
    def build_cell_query(self, columns: Sequence[int]) -> str:
        if len(columns) > _MAX_STRUCT_WIDTH:
            cells = ", ".join(f"cells[{i}] AS c{column}" for i, column in enumerate(columns, 1))
            return f"SELECT {cells} FROM ({self.build_list_query(columns)})"
        query, positions, struct_width = self._build_value_query(columns)
        values = ", ".join(
            f"struct_extract_at(record, {position})::VARCHAR AS v{column}"
            if position <= struct_width
            else f"others[{position - struct_width}] AS v{column}"
            for column, position in zip(columns, positions, strict=True)
        )
        cells = ", ".join(f"{_format_json_sql(f'v{column}')} AS c{column}" for column in columns)
        return f"SELECT {cells} FROM (SELECT {values} FROM ({query}))"

    @override
    def build_list_query(self, columns: Sequence[int]) -> str:
        query, positions, _ = self._build_value_query(columns)
        values = "list_concat(json_extract(to_json(record), '$.*')::VARCHAR[], others)"
        values = f"list_select({values}, {_build_list_sql(positions, 'BIGINT')})"
        cells = f"list_transform({values}, lambda v: {_format_json_sql('v')})"
        return f"SELECT {cells} AS cells FROM ({query})"

    def _build_value_query(self, columns: Sequence[int]) -> tuple[str, list[int], int]:
        """Return a query for the JSON text of `columns`, their positions, and the struct's width.

        Its struct `record` holds top-level fields, whose lookup takes constant time. Its list
        `others` holds the rest, including keys that a struct rejects: empty, or equal but for case.
        Positions count from 1, through `record` and then `others`.
        """
        paths = [self._paths[column] for column in columns]
        keys = {key.lower(): key for key, *rest in paths if key and key.isprintable() and not rest}
        struct_paths = dict.fromkeys((key,) for key in keys.values())
        other_paths = [path for path in paths if path not in struct_paths]
        record, others = "NULL", "NULL::VARCHAR[]"
        if struct_paths:
            structure = json.dumps(dict.fromkeys(keys.values(), "JSON"))
            record = f"json_transform(json, {quote_literal(structure)})"
        if other_paths:
            pointers = _build_list_sql(list(map(_format_pointer, other_paths)), "VARCHAR")
            others = f"json_extract(json, {pointers})::VARCHAR[]"
        positions = {path: index for index, path in enumerate([*struct_paths, *other_paths], 1)}
        scan = self._scan
        if not other_paths:  # Each line is then parsed once, not twice.
            fields = ", ".join(f'"{key.replace('"', '""')}" JSON' for key in keys.values())
            column_type = quote_literal(f"STRUCT({fields})")
            options = f"records = false, columns = {{record: {column_type}}}"
            record, scan = "record", f"read_ndjson({self._format_scan_arguments()}, {options})"
        query = f"SELECT {record} AS record, {others} AS others FROM {scan}"
        return query, [positions[path] for path in paths], len(struct_paths)

    @override
    def format_location(self, row_index: int) -> str:
        numbers = (
            n for n, line in enumerate(_iter_lines(self._path), 1) if line.strip(_WHITESPACE)
        )
        return f"line {next(islice(numbers, row_index, None))}"

    @override
    def describe_score_paths(self) -> str:
        rows = run_query(f"SELECT json(json) FROM {self._scan} LIMIT {SAMPLE_RECORD_COUNT}")
        try:
            return describe_score_paths([json.loads(text) for [text] in rows], enters_lists=False)
        except ValueError, RecursionError:  # Only the engine accepts a spelling such as nan.
            return ""


def _parse_structure(text: str) -> Any:
    """Parse the output of `json_structure`, where "NULL" is a null and "JSON" an empty object."""
    try:
        return json.loads(text.replace(':"NULL"', ":null").replace(':"JSON"', ":{}"))
    except RecursionError:
        raise FileError(DEPTH_MESSAGE) from None


def _build_line_pattern(structure: Any) -> str:
    """Return a pattern such that valid JSON that matches it has no field beyond `structure`."""
    if isinstance(structure, dict):
        members = (
            rf'\s*"{re.escape(json.dumps(key)[1:-1])}"\s*:\s*{_build_line_pattern(value)}'
            for key, value in structure.items()
        )
        return rf"\{{{','.join(members)}\s*\}}\s*"
    if structure is None:
        return r"null\s*"
    return _FLAT_LIST_PATTERN if isinstance(structure, list) else _SCALAR_PATTERN


def _format_pointer(path: KeyPath) -> str:
    """Return `path` as a JSON Pointer (RFC 6901)."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def _build_list_sql(values: Sequence[object], item_type: str) -> str:
    """Return SQL for the list `values`. One literal is planned much faster than many."""
    return f"""json_transform({quote_literal(json.dumps(values))}, '["{item_type}"]')"""


def _format_json_sql(value: str) -> str:
    """Return SQL that formats `value`, which is minified JSON text, as `format_value` does."""
    # The engine writes the shortest digits, as Python does. Only some notations differ.
    return (
        f"CASE WHEN {value} >= '0' AND {value} < ':' AND NOT suffix({value}, '.0') "
        f"AND NOT prefix({value}, '0.0000') AND NOT contains({value}, 'e') THEN {value} "
        f"WHEN prefix({value}, '\"') THEN json_extract_string({value}, '$') "
        f"WHEN {value} = 'true' THEN 'True' WHEN {value} = 'false' THEN 'False' "
        f"WHEN prefix({value}, '[') OR prefix({value}, '{{') "
        f"OR regexp_full_match({value}, '-[0-9]+') THEN {value} "
        f"ELSE coalesce({format_float_sql(f'try_cast({value} AS DOUBLE)')}, '') END"
    )


def _iter_lines(path: Path) -> Iterator[str]:
    """Yield the lines of `path`, each split after `MAX_LINE_BYTES` + 1 characters."""
    with path.open(encoding="utf-8") as file:
        yield from iter(partial(file.readline, MAX_LINE_BYTES + 1), "")


def _write_normalized_copy(path: Path) -> tuple[Path, int]:
    """Return a copy of `path` that the engine accepts, and a bound on the size of its lines.

    Line ends become LF. An unpaired surrogate, as in a truncated emoji, becomes its escape's text.
    """
    copy_path, max_line_bytes = get_temporary_directory() / create_name("lines"), 0
    with open_temporary_file(copy_path) as copy:
        for number, line in enumerate(_iter_lines(path), start=1):
            if len(line.encode()) > MAX_LINE_BYTES:
                raise FileError(
                    f"line {number} exceeds the limit of {MAX_LINE_BYTES // 10**6} MB for a JSON "
                    "line. Remove its largest fields."
                )
            text = _ESCAPE_PATTERN.sub(_escape_surrogate, line) if "\\u" in line else line
            max_line_bytes = max(max_line_bytes, copy.write(text.encode()))
    return copy_path, max(max_line_bytes + 1, _DEFAULT_LINE_BYTES)


def _escape_surrogate(match: re.Match[str]) -> str:
    return "\\" + match[0].lower() if match["surrogate"] else match[0]
