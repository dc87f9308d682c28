"""Separation of the data rows of a CSV file or worksheet from its other records."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from pac_size.exceptions import FileError
from pac_size.tables.footer import (
    BLANK,
    HEADER,
    NOTES,
    SUBTOTAL,
    SUBTOTAL_KEYWORD,
    TOTALS,
    WHITESPACE,
    FooterContext,
    Rule,
    is_blank,
)
from pac_size.tables.source import LoadRequest, Row
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow
from pac_size.tables.values import compile_matcher, is_valid_score, normalize_and_casefold

_MAX_FOOTER_ROWS = 50
_CONTEXT_ROWS = 5
FOOTER_WINDOW = 2 * _MAX_FOOTER_ROWS + _CONTEXT_ROWS + 1
"""The number of last records that can affect the footer, apart from skipped blank rows."""
_BATCH_CELLS = 20_000
_MAX_HEADER_WORDS = 8


class RowFilter:
    """Removes blank rows, repeated headers, subtotals and the footer from a table's records."""

    def __init__(
        self,
        table: Table,
        request: LoadRequest,
        format_record_location: Callable[[int], str],
        *,
        is_empty_line_a_cell: bool = True,
    ) -> None:
        """Filter `table` for `request`. `format_record_location` takes an index among all records.

        With `is_empty_line_a_cell`, an empty line in a table of one column is a full-width row.
        """
        self._table, self._request, self._width = table, request, len(table.names)
        self._format_record_location = format_record_location
        self._min_blank_width = int(is_empty_line_a_cell)
        self._rules = [SUBTOTAL] if request.keeps_blank_rows else [SUBTOTAL, BLANK]
        # Under a heading such as "pass", or 0 and 1, a row that equals the header is an example.
        names = [name for name in table.header or () if name.strip()]
        may_be_data = all(map(is_valid_score, names))
        if may_be_data and not {"t", "f", "y"}.isdisjoint(names):  # These also name variables.
            may_be_data = any(map(str.isalpha, table.full_rows[0] if table.full_rows else ()))
        if not may_be_data:
            self._rules.append(HEADER)
        self.excluded_rows: list[ExcludedRow] = []
        self.row_count = 0
        """The number of data rows so far. A caller adds those that it does not pass in."""
        self._skip_positions = array("q")  # For each skipped record, the data rows above it.

    @property
    def has_skipped_records(self) -> bool:
        """Whether any record so far was not a data row."""
        return bool(self._skip_positions)

    def format_location(self, row: int) -> str:
        """Return where data `row` starts. Higher indices are excluded rows that were restored."""
        if row >= self.row_count and self.excluded_rows[row - self.row_count :]:
            return self.excluded_rows[row - self.row_count].format_location()
        skipped_count = bisect_right(self._skip_positions, row)
        return self._format_record_location(self._table.first_data_index + row + skipped_count)

    def compile_line_pattern(self, separator: str) -> re.Pattern[str]:
        """Return a pattern that occurs in delimited text if a rule applies to a full-width record.

        The text must start with a line feed. A match is necessary, but not sufficient.
        """
        padding = f'{WHITESPACE.replace("\n", "")}"{re.escape(separator)}'
        indent = f"[{padding}]*+"
        patterns = [(".*?" if self._table.first_column else indent) + SUBTOTAL_KEYWORD]
        if self._width == 1:
            patterns.append(f"[{padding}:-]*+\n")
        elif BLANK in self._rules:
            patterns.append(f"(?=[{padding}:-]*+\n).*{re.escape(separator)}")
        words = re.findall(f"[^\n{padding}]+", " ".join(self._table.names))[:_MAX_HEADER_WORDS]
        if HEADER in self._rules:
            patterns.append(indent + "".join(f"{re.escape(w)}[\n{padding}]++" for w in words))
        # Most lines fail this test of their first character, which is much faster.
        initials = re.escape(SUBTOTAL_KEYWORD[0] + "".join(words)[:1])
        guard = "" if self._table.first_column else f"(?=[\n{padding}{initials}:-])"
        return re.compile(f"\n{guard}(?:{'|'.join(patterns)})", re.IGNORECASE)

    def filter_records(self, records: Iterator[Row]) -> Iterator[list[Row]]:
        """Yield batches of the data rows among `records`, which run to the end of the table."""
        pending: list[Row] = []
        batch_size = max(FOOTER_WINDOW, _BATCH_CELLS // self._width)
        while batch := list(islice(records, max(batch_size, len(pending)))):
            pending += batch
            filled = (i for i in reversed(range(len(pending))) if not is_blank(pending[i]))
            if stop := next(islice(filled, _MAX_FOOTER_ROWS + _CONTEXT_ROWS, None), 0):
                yield self._select_data_rows(pending[:stop])
                del pending[:stop]
        stop, footer_reasons = self._find_footer(pending)
        yield self._select_data_rows(pending[:stop])
        for index in range(stop, len(pending)):
            self._skip_record(pending[index], footer_reasons.get(index))

    def _select_data_rows(self, records: list[Row]) -> list[Row]:
        if self._is_missing_value([]):
            records = [record or [""] for record in records]
        column, rows = self._table.first_column, []
        name = self._table.names[column]
        may_match_rule = compile_matcher("|".join(rule.pattern(name) for rule in self._rules))
        for record in records:
            if len(record) != self._width:
                self._check_blank_or_header(record)
                self._skip_record(record, None)
            elif may_match_rule(record[column]) and (rule := self._find_rule(record)):
                self._skip_record(record, TOTALS if rule is SUBTOTAL else None)
            else:
                rows.append(record)
                self.row_count += 1
        return rows

    def _get_next_record_index(self) -> int:
        return self._table.first_data_index + self.row_count + len(self._skip_positions)

    def _skip_record(self, record: Row, reason: str | None) -> None:
        if reason:
            location = partial(self._format_record_location, self._get_next_record_index())
            self.excluded_rows.append(ExcludedRow(reason, record, location, self.row_count))
        self._skip_positions.append(self.row_count)

    def _find_rule(self, record: Row) -> Rule | None:
        names = self._table.names
        for rule in self._rules:
            columns = [self._table.first_column] if rule.first_cell_only else range(self._width)
            if all(compile_matcher(rule.pattern(names[c]))(record[c]) for c in columns):
                return rule
        return None

    def _is_missing_value(self, blank_record: Row) -> bool:
        width = max(len(blank_record), self._min_blank_width)
        return self._request.keeps_blank_rows and width == self._width

    def _check_blank_or_header(self, record: Row) -> None:
        """Raise FileError unless `record`, which has the wrong width, holds no data."""
        if is_blank(record) or list(map(normalize_and_casefold, record)) == list(
            map(normalize_and_casefold, self._table.header or ())
        ):
            return
        cause = "It may be truncated" if len(record) < self._width else "A cell may need quotes"
        raise FileError(
            f"{self._format_record_location(self._get_next_record_index())} has {len(record)} "
            f"cells where the table has {self._width} ({self._table.source.description}). "
            f"{cause}: fix or remove it, or give the right `separator`."
        )

    def _find_footer(self, records: list[Row]) -> tuple[int, dict[int, str]]:
        """Return where the footer of `records` starts, and the reason for each non-blank row."""
        reasons: dict[int, str] = {}
        stop, preview_rows, next_row = len(records), self._table.preview_rows, list[str]()
        is_double_spaced = len(records) > 5 and not (any(records[0:20:2]) and any(records[1:20:2]))
        while stop and len(reasons) < _MAX_FOOTER_ROWS:
            record = records[stop - 1]
            if not is_blank(record):
                previous_rows = records[max(0, stop - 1 - _CONTEXT_ROWS) : stop - 1][::-1]
                context = FooterContext(
                    record,
                    self._width,
                    preview_rows[: max(1, len(preview_rows) - len(reasons) - 1)],
                    list(filter(None, previous_rows)) if is_double_spaced else previous_rows,
                    next_row,
                    self._table.first_column,
                )
                if not (reason := self._request.classify_footer(context)):
                    break
                reasons[stop - 1], next_row = reason, record
            # Only one blank row separates a note from the data. Others may be missing values.
            elif self._is_missing_value(record) and reasons.get(stop) != NOTES:
                break
            stop -= 1
        return stop, reasons
