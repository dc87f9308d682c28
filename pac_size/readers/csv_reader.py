"""Reader for delimited text.

DuckDB loads the data rows, and must return as many as the file has. If the file also has a title,
a footer or irregular records, DuckDB reads a normalized copy that has only the data rows.
"""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, override

lazy import duckdb

from pac_size.exceptions import FileError
from pac_size.messages import escape_text
from pac_size.readers.csv_dialect import MAX_CELL_LENGTH, Dialect, detect_dialect
from pac_size.readers.csv_scan import RecordScanner, RegularSpan
from pac_size.readers.engine import (
    create_name,
    format_engine_error,
    get_temporary_directory,
    open_temporary_file,
    quote_literal,
    run_query,
)
from pac_size.readers.file_format import FileFormat
from pac_size.readers.paths import quote_path
from pac_size.readers.sql_store import SqlStore
from pac_size.readers.text import TextFile
from pac_size.tables.row_filter import RowFilter
from pac_size.tables.source import LoadRequest, Row, Source
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow

_NATIVE_SEPARATORS = ",;|\t"
_DEFAULT_MAX_LINE_SIZE = 2_000_000
_COPY_BLOCK_SIZE = 2**20
_SCAN_PROGRESS = 0.7

FILE_FORMAT = FileFormat(
    matches_file=lambda request: True,  # CSV has no signature.
    accepted_options=("encoding", "separator"),
    open_source=lambda request: CsvReader(request.text_file, request.options.separator),
)


class _DataFile(NamedTuple):
    """A file in which each record after the first `skipped_count` is a regular data row."""

    path: Path
    dialect: Dialect
    skipped_count: int
    max_record_size: int
    has_multiline_cells: bool


class CsvReader(Source):
    """A delimited text file."""

    def __init__(self, file: TextFile, separator_name: str | None) -> None:
        """Detect the dialect of `file`. `separator_name` overrides the separator."""
        self._file, self._dialect = file, detect_dialect(file, separator_name)
        first_line = file.start.partition("\n")[0]
        self._terminator = "\r\n" if first_line.endswith("\r") else "\n"
        self.description = f"{file.encoding}, {self._dialect.format_description()}"

    @override
    def read_preview(self) -> Iterator[Row]:
        return self._read_records()

    @override
    def iter_rows(
        self, table: Table, request: LoadRequest, excluded_rows: list[ExcludedRow]
    ) -> Iterator[Row]:
        row_filter = self._create_filter(table, request)
        records = islice(self._read_records(), table.first_data_index, None)
        is_every_column = list(request.columns) == list(range(len(table.names)))
        for rows in row_filter.filter_records(records):
            yield from rows if is_every_column else ([r[c] for c in request.columns] for r in rows)
        excluded_rows += row_filter.excluded_rows
        request.on_progress(1)

    @override
    def load_rows(self, table: Table, request: LoadRequest) -> SqlStore:
        row_filter, name = self._create_filter(table, request), create_name("rows")
        data_file = self._prepare_data_file(table, request, row_filter)
        columns = list(dict.fromkeys(request.columns))
        store = SqlStore(name, columns, row_filter.format_location, row_filter.excluded_rows)
        query = _format_query(data_file, len(table.names), columns)
        try:
            run_query(f"CREATE {'VIEW' if request.is_streamed else 'TABLE'} {name} AS {query}")
        except duckdb.Error as error:
            cause = format_engine_error(error)
            raise FileError(f"it cannot be parsed ({cause}). Save it again as CSV.") from None
        store.expected_row_count = row_filter.row_count
        if request.is_streamed:  # Each scan of a view checks its own count.
            store.row_count = row_filter.row_count
        store.check_row_count(store.row_count)
        request.on_progress(1)
        return store

    def _create_filter(self, table: Table, request: LoadRequest) -> RowFilter:
        # Python's csv writer doubles line terminators on Windows, unless the file is opened for it.
        is_double_spaced = "\r\r\n" in self._file.start
        return RowFilter(
            table, request, self._format_location, is_empty_line_a_cell=not is_double_spaced
        )

    def _read_records(self, offset: int = 0, first_index: int = 0) -> Iterator[Row]:
        """Yield the records from the byte `offset`, where the record at `first_index` starts."""
        index, is_tsv = first_index, self._dialect.separator == "\t"
        with self._file.open_text(offset) as file:
            reader, line_count = self._dialect.create_reader(file), 0
            try:
                for record in reader:
                    if is_tsv and reader.line_num > line_count + 1:
                        self._reject_quoted_rows(record, index)
                    index, line_count = index + 1, reader.line_num
                    yield record
            except csv.Error as error:
                cause = escape_text(str(error))
                if "field limit" in cause:
                    cause = f"or else a cell over the limit of {MAX_CELL_LENGTH:,} characters"
                raise FileError(
                    f"{self._format_location(index)} has an unclosed quote or a stray one "
                    f"({cause}). Close it, or double it if it is part of the text; the file may "
                    "also be truncated."
                ) from None

    def _reject_quoted_rows(self, record: Row, index: int) -> None:
        """Raise FileError if two quotes in `record` seem to be text, with whole rows in between."""
        if any("\n" in cell and cell.count("\t") >= max(1, len(record) - 1) for cell in record):
            raise FileError(
                f"{self._format_location(index)} opens a quote that runs over whole rows. If the "
                "quotes are part of the text, remove them, or save the table as CSV."
            )

    def _count_lines(self, record_count: int) -> int:
        """Return the number of lines in the first `record_count` records."""
        with self._file.open_text() as file:
            reader = self._dialect.create_reader(file)
            deque(islice(reader, record_count), maxlen=0)
            return reader.line_num

    def _format_location(self, record_index: int) -> str:
        return f"line {self._count_lines(record_index) + 1}"

    def _prepare_data_file(
        self, table: Table, request: LoadRequest, row_filter: RowFilter
    ) -> _DataFile:
        """Pass the table through `row_filter`, and return a file of its data rows."""
        with self._file.open_text() as text:
            head = "".join(islice(text, self._count_lines(table.first_data_index))).encode()
        dialect, span = Dialect(","), RegularSpan(len(head), 0, is_rest_regular=False)
        scanner = RecordScanner(self._dialect, len(table.names), self._terminator)
        if self._dialect.separator in _NATIVE_SEPARATORS:
            dialect = self._dialect
            with self._file.path.open("rb") as file:
                file.seek(len(head))
                span = scanner.scan_records(
                    file,
                    row_filter.compile_line_pattern(dialect.separator),
                    lambda offset: request.on_progress(_SCAN_PROGRESS * offset / self._file.size),
                )
        row_filter.row_count = span.record_count
        records = self._read_records(span.stop_offset, table.first_data_index + span.record_count)
        batches: Iterable[list[Row]] = row_filter.filter_records(records)
        is_original = False
        if span.is_rest_regular:
            batches = list(batches)
            head_counts = {scanner.count_records(head), head.count(b"\n"), table.first_data_index}
            is_original = len(head_counts) == 1 and not row_filter.has_skipped_records
        data_file = _DataFile(
            self._file.path,
            dialect,
            table.first_data_index,
            scanner.max_record_size,
            scanner.has_multiline_cells,
        )
        # DuckDB infers the line terminator from the first one, even if that is inside a cell.
        if is_original and (head or not scanner.has_multiline_cells):
            return data_file
        return self._write_copy(data_file, range(len(head), span.stop_offset), batches)

    def _write_copy(
        self, original: _DataFile, regular_bytes: range, batches: Iterable[list[Row]]
    ) -> _DataFile:
        """Write a placeholder header, the `regular_bytes` of `original`, and the `batches`."""
        path, dialect = get_temporary_directory() / create_name("csv"), original.dialect
        max_size, is_multiline = original.max_record_size, original.has_multiline_cells
        with original.path.open("rb") as file, open_temporary_file(path) as copy:
            copy.write(f"header{self._terminator}".encode())
            file.seek(regular_bytes.start)
            for offset in regular_bytes[::_COPY_BLOCK_SIZE]:
                copy.write(file.read(min(_COPY_BLOCK_SIZE, regular_bytes.stop - offset)))
            for rows in batches:
                data = _format_rows(rows, dialect, self._terminator).encode()
                copy.write(data)
                max_size = max(max_size, len(data))
                terminator_bytes = data.count(b"\n") + data.count(b"\r")
                is_multiline |= terminator_bytes > len(rows) * len(self._terminator)
        return _DataFile(path, dialect, 1, max_size, is_multiline)


def _format_rows(rows: Sequence[Row], dialect: Dialect, terminator: str) -> str:
    if not dialect.is_quoted:
        return "".join(dialect.separator.join(row) + terminator for row in rows)
    buffer = io.StringIO()
    csv.writer(
        buffer, delimiter=dialect.separator, lineterminator=terminator, quoting=csv.QUOTE_ALL
    ).writerows(rows)
    return buffer.getvalue()


def _format_query(file: _DataFile, width: int, columns: Sequence[int]) -> str:
    """Return SQL that selects `columns` from `file`, whose records have `width` cells."""
    quote = quote_literal('"' if file.dialect.is_quoted else "")
    types = ", ".join(f"c{column}: 'VARCHAR'" for column in range(width))
    # force_not_null is faster, but misses columns when a query skips others.
    cells = ", ".join(f"coalesce(c{column}, '') AS c{column}" for column in columns)
    line_size = max(_DEFAULT_MAX_LINE_SIZE, file.max_record_size + 2)
    return (
        f"SELECT {cells} FROM read_csv({quote_path(file.path)}, columns = {{{types}}}, "
        f"delim = {quote_literal(file.dialect.separator)}, quote = {quote}, escape = {quote}, "
        f"skip = {file.skipped_count}, max_line_size = {line_size}, buffer_size = {4 * line_size}, "
        # A parallel scan guesses where records start, which a line inside a cell can mislead.
        f"parallel = {not file.has_multiline_cells}, header = false, auto_detect = false, "
        "strict_mode = true, compression = 'none', hive_partitioning = false)"
    )
