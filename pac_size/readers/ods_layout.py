"""The merged cells, extent and uncomputed formulas of an ODS sheet, which calamine omits."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple
lazy import zipfile
lazy from xml.etree import ElementTree

type CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The (row, column) of the first and the last cell, counted from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_VALUE_TYPE, _FORMULA = f"{_OFFICE}value-type", f"{_TABLE}formula"
_VALUE_ATTRIBUTES = {
    f"{_OFFICE}{prefix}value" for prefix in ("", "string-", "boolean-", "date-", "time-")
}
_MAX_COLUMN_COUNT = 2**14


class SheetLayout(NamedTuple):
    """The ranges that span several rows, and the rectangle from A1 that holds every value."""

    merged_ranges: list[CellRange]
    row_count: int
    column_count: int
    stored_cell_count: int
    """The values in the XML, where a repeated cell counts once."""
    uncomputed_columns: set[int]
    """The columns with several formulas, none of which has a cached value."""


def read_ods_layout(path: Path, sheet_name: str) -> SheetLayout:
    """Return the layout of the sheet `sheet_name` in the ODS file `path`."""
    with zipfile.ZipFile(path) as archive:
        tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    table = {table.get(f"{_TABLE}name"): table for table in tables}[sheet_name]
    merged_ranges: list[CellRange] = []
    row = row_count = column_count = stored_cell_count = 0
    formula_counts, cached_columns = Counter[int](), set[int]()
    for row_element in table.iter(f"{_TABLE}table-row"):
        column, next_row = 0, row + _get_count(row_element, "rows-repeated")
        for cell in row_element:
            next_column = column + _get_count(cell, "columns-repeated")
            if _VALUE_TYPE in cell.attrib:
                row_count, column_count = next_row, max(column_count, next_column)
                stored_cell_count += 1
                if (height := _get_count(cell, "rows-spanned")) > 1:
                    last_cell = row + height - 1, column + _get_count(cell, "columns-spanned") - 1
                    merged_ranges.append(((row, column), last_cell))
            if _FORMULA in cell.attrib:
                columns = range(column, min(next_column, _MAX_COLUMN_COUNT))
                formula_counts.update(dict.fromkeys(columns, next_row - row))
                # A result of "" may be stored as only an empty paragraph.
                if len(cell) or not _VALUE_ATTRIBUTES.isdisjoint(cell.attrib):
                    cached_columns.update(columns)
            column = next_column
        row = next_row
    uncomputed = {index for index, count in formula_counts.items() if count > 1} - cached_columns
    return SheetLayout(merged_ranges, row_count, column_count, stored_cell_count, uncomputed)


def _get_count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
