"""JSON documents: an array of objects, an object that holds such an array, or columns by name.

The layout depends on the whole document, so Python parses it, and the engine stores the cells.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, override

from pac_size.exceptions import FileError
from pac_size.messages import escape_text, quote_value
from pac_size.readers.engine import create_table
from pac_size.readers.json_fields import (
    DEPTH_MESSAGE,
    SAMPLE_RECORD_COUNT,
    FieldTree,
    KeyPath,
    Record,
    check_field_count,
    describe_score_paths,
    get_parent_names,
)
from pac_size.readers.sql_store import SqlStore
from pac_size.readers.text import TextFile
from pac_size.tables.source import LoadRequest, Row, Source
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow
from pac_size.tables.values import format_value, normalize_and_casefold

MAX_DOCUMENT_BYTES = 10**9
_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class JsonDocumentSource(Source):
    """The records of one JSON document. An absent field is a missing value."""

    def __init__(self, file: TextFile, column_names: Collection[str], *, flatten: bool) -> None:
        """Parse `file`. `column_names` and `flatten` select the nested fields that are columns."""
        self.description = f"{file.encoding}, JSON"
        self._document = document = _parse_document(file)
        if isinstance(document, list):
            self._records = document
        elif (records := _transpose_columns(document, column_names)) is not None:
            self._document = self._records = records
        else:
            self.name_prefix, self._records = _find_named_list(document, column_names)
        for number, record in enumerate(self._records, start=1):
            if not isinstance(record, dict):
                raise FileError(f"item {number} of its list is not an object. Fix or remove it.")
        tree = FieldTree()
        tree.add_records(self._records)
        columns = tree.select_columns(column_names, self.name_prefix, flatten=flatten)
        self.names, self._paths = columns.names, columns.paths
        self.non_scalar_columns = columns.non_scalar_indices

    @override
    def read_preview(self) -> Iterator[Row]:
        return self._iter_cells(self._paths)

    @override
    def load_rows(self, table: Table, request: LoadRequest) -> SqlStore:
        cells = {
            column: [_get_cell(record, self._paths[column]) for record in self._records]
            for column in request.columns
        }
        store = SqlStore(create_table(cells), request.columns, lambda index: f"item {index + 1}")
        request.on_progress(1)
        return store

    @override
    def iter_rows(
        self, table: Table, request: LoadRequest, excluded_rows: list[ExcludedRow]
    ) -> Iterator[Row]:
        return self._iter_cells([self._paths[column] for column in request.columns])

    @override
    def describe_score_paths(self) -> str:
        if isinstance(self._document, list):
            return describe_score_paths(self._document[:SAMPLE_RECORD_COUNT], enters_lists=False)
        return describe_score_paths([self._document], enters_lists=True)

    def _iter_cells(self, paths: Sequence[KeyPath]) -> Iterator[Row]:
        return ([_get_cell(record, path) for path in paths] for record in self._records)


def _parse_document(file: TextFile) -> Any:
    if file.path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise FileError("the limit for a JSON document is 1 GB. Save its rows as JSON Lines.")
    text = file.path.read_text(encoding="utf-8")
    try:
        return json.loads(text, object_pairs_hook=_create_object)
    except FileError:
        raise
    except RecursionError:
        raise FileError(DEPTH_MESSAGE) from None
    except ValueError as error:
        raise FileError(
            f"it is not one whole JSON document ({escape_text(str(error))}), and may be truncated. "
            "Fix that, or save it as JSON Lines, with one object on each line."
        ) from None


def _create_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dictionary, unless a repeated key would hide one of its values."""
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FileError(f"an object has the key {quote_value(key)} twice. Remove or rename one.")
    return record


def _get_value(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _get_cell(record: Record, path: KeyPath) -> str:
    value = _get_value(record, path)
    if not isinstance(value, list | dict):
        return format_value(value)
    try:
        return _encode_json(value)
    except RecursionError:
        raise FileError(DEPTH_MESSAGE) from None


def _transpose_columns(document: Record, column_names: Collection[str]) -> list[Record] | None:
    """Return the rows of `document` if it maps names to columns, and otherwise None.

    A column is a list, or an object keyed by row label, as pandas' `to_json` writes by default.
    """
    check_field_count(len(document))
    columns, keys = list(document.values()), set(map(normalize_and_casefold, document))
    names_a_key = not keys.isdisjoint(map(normalize_and_casefold, column_names))
    if not columns or (not names_a_key and keys & get_parent_names(column_names)):
        return None
    if all(isinstance(column, dict) for column in columns):
        labels = columns[0].keys()
        # Numbered objects with named fields are rows, which must not be read as columns.
        is_keyed_by_row = all(map(str.isdecimal, document)) and not all(map(str.isdecimal, labels))
        if (is_keyed_by_row and not names_a_key) or any(c.keys() != labels for c in columns):
            return None
        columns = [[column[label] for label in labels] for column in columns]
    elif not all(isinstance(column, list) for column in columns):
        return None
    if all(isinstance(value, list | dict) for column in columns for value in column):
        return None
    for name, column in zip(document, columns, strict=True):
        if len(column) != len(columns[0]):
            if not names_a_key:
                return None
            raise FileError(
                f"its lists differ in length: {quote_value(next(iter(document)))} has "
                f"{len(columns[0]):,} items and {quote_value(name)} has {len(column):,}. Give "
                "each list one item for each example."
            )
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def _find_named_list(document: Record, column_names: Collection[str]) -> tuple[str, list[Any]]:
    """Return the name prefix and items of the list that `column_names` pass through.

    If there is none, `document` is the only record.
    """
    tree, parent_names = FieldTree(), get_parent_names(column_names)
    tree.add_records([document])
    columns = tree.select_columns(column_names, flatten=False)
    lists = {
        name: value
        for name, path in zip(columns.names, columns.paths, strict=True)
        if isinstance(value := _get_value(document, path), list)
        and normalize_and_casefold(name) in parent_names
    }
    if len(lists) > 1:
        names = " and ".join(map(quote_value, lists))
        raise FileError(f"the rows can come from one list, not {names}. Name fields of one.")
    return next(((f"{name}.", items) for name, items in lists.items()), ("", [document]))
