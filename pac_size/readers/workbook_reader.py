"""Reader for one worksheet of a workbook. Cells have the text of a CSV export."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import override
lazy import zipfile
lazy import zlib
lazy from xml.etree import ElementTree

lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pac_size.exceptions import FileError, InvalidParameterError, PacSizeError
from pac_size.messages import escape_text, format_suggestion, quote_value
from pac_size.readers.compression import check_archive_size
from pac_size.readers.engine import create_table
from pac_size.readers.file_format import FileFormat
from pac_size.readers.ods_layout import CellRange, read_ods_layout
from pac_size.readers.sql_store import SqlStore
from pac_size.tables.row_filter import RowFilter
from pac_size.tables.source import LoadRequest, Row, Source
from pac_size.tables.table import Table
from pac_size.tables.values import format_value, normalize_and_casefold

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# calamine allocates the entire bounding rectangle of the cells, even if it is sparse.
_MAX_EMPTY_CELLS = 10**7
_CELL_PATTERN = (
    rb'<(?:\w+:)?c ([^>/]*?)r="([A-Z]+)(\d+)"([^>/]*)>\s*'
    rb"(<(?:\w+:)?f(?:[^>]*/>|[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?)?"
)
_FORMAT_BY_MEMBER = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}

FILE_FORMAT = FileFormat(
    matches_file=lambda request: request.prefix.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE)),
    accepted_options=("sheet",),
    open_source=lambda request: WorkbookReader(request.path, request.options.sheet),
)


class WorkbookReader(Source):
    """One worksheet, loaded into memory."""

    def __init__(self, path: Path, sheet: str | None) -> None:
        """Load `sheet` from `path`, or the first visible worksheet if `sheet` is None."""
        try:
            format_name = _check_container(path)
            with path.open("rb") as file:  # Detect the format by content, not by extension.
                workbook = CalamineWorkbook.from_filelike(file)
            name = _select_sheet(workbook, sheet)
            if format_name == "ods":
                merged_ranges, self.uncomputed_columns = _inspect_ods_sheet(path, name)
            else:
                merged_ranges, self.uncomputed_columns = [], _inspect_sheet_xml(path, name)
            # calamine reads merged ranges only from these formats.
            has_ranges = format_name in ("xlsx", "xls")
            worksheet = workbook.get_sheet_by_name(name, load_merged_cells=has_ranges)
            if has_ranges:
                merged_ranges = worksheet.merged_cell_ranges or []
            self._rows = [
                list(map(format_value, row)) for row in worksheet.to_python(skip_empty_area=False)
            ]
        except PacSizeError:  # It is a ValueError too.
            raise
        except (
            CalamineError,
            zipfile.BadZipFile,
            zlib.error,
            ElementTree.ParseError,
            KeyError,
            ValueError,
        ) as error:
            raise FileError(
                "it is not a valid workbook, and may be truncated "
                f"({escape_text(str(error))}). Save it again as xlsx or CSV."
            ) from None
        except OverflowError:
            hint = "Give that column a number format, or save the sheet as CSV."
            raise FileError(f"a cell is too large for its date or time format. {hint}") from None
        for (first_row, first_column), (last_row, last_column) in merged_ranges:
            if last_row > first_row:  # A merged range within one row is a title, and is not filled.
                columns = slice(first_column, last_column + 1)
                for row in self._rows[first_row : last_row + 1]:
                    row[columns] = self._rows[first_row][columns][:1] * len(row[columns])
        self.description = f"{format_name}, sheet {quote_value(name)}"
        if sheet is None and len(workbook.sheet_names) > 1:
            self.description += f" (one of {len(workbook.sheet_names)}; `sheet` picks another)"

    @override
    def read_preview(self) -> Iterator[Row]:
        return iter(self._rows)

    @override
    def load_rows(self, table: Table, request: LoadRequest) -> SqlStore:
        row_filter = RowFilter(table, request, lambda index: f"row {index + 1}")
        records = islice(self._rows, table.first_data_index, None)
        rows = list(chain.from_iterable(row_filter.filter_records(records)))
        columns = {column: [row[column] for row in rows] for column in request.columns}
        request.on_progress(1)
        return SqlStore(
            create_table(columns),
            list(columns),
            row_filter.format_location,
            row_filter.excluded_rows,
        )


def _check_container(path: Path) -> str:
    """Return the format name of `path`. Raise FileError if it is an oversized or unrelated zip."""
    if not zipfile.is_zipfile(path):
        return "xls"
    with zipfile.ZipFile(path) as archive:
        members = set(map(str.lower, archive.namelist()))
        for member, format_name in _FORMAT_BY_MEMBER.items():
            if member in members:
                check_archive_size(archive, path.stat().st_size)
                return format_name
    raise FileError("it is a zip archive, which is not read. Unpack it, and name the table inside.")


def _select_sheet(workbook: CalamineWorkbook, sheet: str | None) -> str:
    names = workbook.sheet_names
    if sheet is None:
        worksheets = (
            metadata
            for metadata in workbook.sheets_metadata
            if metadata.typ == SheetTypeEnum.WorkSheet
        )
        visible_names = (
            metadata.name for metadata in worksheets if metadata.visible == SheetVisibleEnum.Visible
        )
        return next(visible_names, names[0])
    if name := {normalize_and_casefold(name): name for name in names}.get(
        normalize_and_casefold(sheet)
    ):
        return name
    name_list = escape_text(", ".join(names))
    raise InvalidParameterError(
        "sheet", sheet, f"no such sheet.{format_suggestion(sheet, names)} Choose from {name_list}."
    )


def _inspect_sheet_xml(path: Path, name: str) -> set[int]:
    """Check the extent of the sheet `name`, and return its columns of uncomputed formulas."""
    workbook_xml, sheet_xml = _read_xml(path, name)
    cells = re.findall(_CELL_PATTERN, sheet_xml)
    _check_sheet_extent(cells)
    return _find_uncomputed_columns(workbook_xml, cells)


def _inspect_ods_sheet(path: Path, name: str) -> tuple[list[CellRange], set[int]]:
    """Check the extent of the ODS sheet `name`, and return its merges and uncomputed columns."""
    layout = read_ods_layout(path, name)
    empty_cell_count = layout.row_count * layout.column_count - layout.stored_cell_count
    _check_empty_cell_count(empty_cell_count, str(layout.column_count), layout.row_count)
    return layout.merged_ranges, layout.uncomputed_columns


def _read_xml(path: Path, name: str) -> tuple[bytes, bytes]:
    """Return the XML of the workbook and of the sheet `name`, or empty bytes if it is not xlsx.

    calamine reports neither uncomputed formulas nor, before it allocates it, the sheet's extent.
    """
    if not zipfile.is_zipfile(path):
        return b"", b""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b"", b""
        workbook_xml = archive.read("xl/workbook.xml")
        sheets = ElementTree.fromstring(workbook_xml).iterfind(".//{*}sheet")
        relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {
            relationship.attrib["Id"]: relationship.attrib["Target"]
            for relationship in relationships
        }
        attributes = {sheet.attrib["name"]: sheet.attrib for sheet in sheets}[name]
        target = targets[{key.rpartition("}")[2]: value for key, value in attributes.items()}["id"]]
        return workbook_xml, archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _check_sheet_extent(cells: Sequence[tuple[bytes, ...]]) -> None:
    """Raise FileError if the bounding rectangle of `cells` has too many empty cells."""
    if not cells:
        return
    last_column = max({cell[1] for cell in cells}, key=_parse_column_index)
    row_count = int(cells[-1][2])
    empty_cell_count = (_parse_column_index(last_column) + 1) * row_count - len(cells)
    _check_empty_cell_count(empty_cell_count, last_column.decode(), row_count)


def _check_empty_cell_count(count: int, last_column: str, row_count: int) -> None:
    if count > _MAX_EMPTY_CELLS:
        raise FileError(
            f"its cells reach column {last_column} and row {row_count:,}, far from "
            "the table. Delete the stray ones, or save the sheet as CSV."
        )


def _find_uncomputed_columns(workbook_xml: bytes, cells: Sequence[tuple[bytes, ...]]) -> set[int]:
    """Return the indices of columns with several formulas in `cells` and no cached value."""
    # A writer without a formula engine sets fullCalcOnLoad, and may store 0 as a placeholder.
    needs_calculation = re.search(rb'fullCalcOnLoad="(1|true)"', workbook_xml)
    placeholders = (b"", b"0") if needs_calculation else (b"",)
    is_cached_by_column = defaultdict(list)
    for leading_attributes, letters, _, trailing_attributes, formula, value in cells:
        if formula:
            is_string = b't="str"' in leading_attributes + trailing_attributes
            is_cached_by_column[letters].append(is_string or value not in placeholders)
    return {
        _parse_column_index(letters)
        for letters, is_cached in is_cached_by_column.items()
        if len(is_cached) > 1 and not any(is_cached)
    }


def _parse_column_index(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1
