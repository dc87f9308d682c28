"""Classification of non-data rows: blanks, repeated headers, totals and footer notes."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pac_size.tables.source import Row
from pac_size.tables.values import (
    compile_matcher,
    get_digit_patterns,
    infer_value_type,
    normalize_and_casefold,
)

NOTES, TOTALS = "of notes below the table", "of totals"
_NOTE_PATTERN = re.compile(r"[#*`]\s*\D|(source|notes?|exported|generated)\b.*:")
_SUM_KEYWORDS = "totals?|totale|totaal|sum|summe|gesamt"
_TOTAL_PATTERN = re.compile(rf"(grand |sub-?)?({_SUM_KEYWORDS}|average|mean|accuracy):?")
WHITESPACE = "\t\n\v-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
"""The members of a character class."""
SUBTOTAL_KEYWORD = "sub-?total"
# These patterns match entire cells, in the syntax common to Python and DuckDB.
_SPACE = f"[{WHITESPACE}]"
_BLANK_CELL = f"{_SPACE}*|[-: ]*---[-: ]*"
STATISTIC_PATTERN = (
    f"{_SPACE}*(?:grand |sub-?|overall )?(?:(?P<sum>{_SUM_KEYWORDS})"
    "|(?P<mean>average|avg|mean|accuracy|overall|pass rate)"
    r"|(?P<spread>std|stdev|sd|sem|variance|(?:std\.?|standard) ?(?:dev\.?|deviation|err|error))"
    "|(?P<median>median)|(?P<count>count)|(?P<min>min|minimum)|(?P<max>max|maximum))"
    rf"(?: (?:score|accuracy|correct|marks?))?(?: ?\(?%\)?)?:*{_SPACE}*"
)


class Rule(NamedTuple):
    """A cell-by-cell test for one type of non-data row."""

    pattern: Callable[[str], str]
    """Maps a column name to the case-insensitive pattern that its cell must match."""
    first_cell_only: bool = False


class FooterContext(NamedTuple):
    """A candidate footer row, with the rows that it is compared with."""

    row: Row
    width: int
    preview_rows: Sequence[Row]
    """The first data rows of the table."""
    previous_rows: Sequence[Row]
    """The rows immediately before `row`, in reverse order."""
    next_row: Row
    """The next non-blank row, or an empty list."""
    first_column: int

    def get_reference_cells(self, column: int) -> list[str]:
        """Return the case-folded cells of `column` in the preview rows, excluding `row`."""
        return [
            normalize_and_casefold(row[column])
            for row in self.preview_rows
            if len(row) > column and row != self.row
        ]


@lru_cache(maxsize=256)
def _build_heading_pattern(name: str) -> str:
    words = (re.sub(r"[.^$*+?()\[\]{}|\\]", r"\\\g<0>", word) for word in name.split())
    return f"{_SPACE}*" + f"{_SPACE}+".join(words) + f"{_SPACE}*"


BLANK = Rule(lambda _: _BLANK_CELL)
HEADER = Rule(_build_heading_pattern)
SUBTOTAL = Rule(lambda _: f"{_SPACE}*{SUBTOTAL_KEYWORD}:*{_SPACE}*", first_cell_only=True)


def is_blank(row: Row) -> bool:
    """Return whether each cell of `row` is empty or a horizontal rule such as ---."""
    return all(map(compile_matcher(_BLANK_CELL), row))


def _normalize_cell(cell: str) -> str:
    """Return `cell` normalized and case-folded, or the empty string for a horizontal rule."""
    return "" if compile_matcher(_BLANK_CELL)(cell) else normalize_and_casefold(cell)


def get_statistic_name(cell: str) -> str | None:
    """Return the `STATISTIC_PATTERN` group that `cell` matches, such as sum for Total, or None."""
    match = compile_matcher(STATISTIC_PATTERN)(cell)
    return match.lastgroup if match else None


def classify_profile_footer(context: FooterContext) -> str | None:
    """Return `NOTES` or `TOTALS` for the footer row in `context`, or None for a data row.

    The heuristic is permissive, because excluding one data row does not invalidate a profile.
    """
    row, width, follows_blank = (
        context.row,
        context.width,
        any(map(is_blank, context.previous_rows)),
    )
    non_empty_cells = [
        (column, normalize_and_casefold(cell))
        for column, cell in enumerate(row)
        if _normalize_cell(cell)
    ]
    column, first_cell = non_empty_cells[0]
    reference_cells = context.get_reference_cells(column)
    if (
        infer_value_type(first_cell) != "text"
        or width == 1
        or any(cell.startswith(first_cell) for cell in reference_cells)
    ):
        return None
    other_cells = [cell for _, cell in non_empty_cells[1:]]
    if _TOTAL_PATTERN.fullmatch(first_cell) and "text" not in map(infer_value_type, other_cells):
        # "sum" may be the name of a task, followed by its score.
        is_task = first_cell in ("sum", "average", "mean") and {*other_cells} <= {"0", "1"}
        return None if is_task else TOTALS
    has_note_prefix = _has_note_prefix(first_cell, reference_cells)
    if len(row) == width and other_cells:
        return NOTES if has_note_prefix and follows_blank else None
    # In a column of names or prompts, a single cell may be an example with missing values.
    is_prose = " " in first_cell and not _contains_prose(reference_cells)
    is_separated = follows_blank and (len(row) != width or not _contains_names(reference_cells))
    return NOTES if has_note_prefix or is_prose or is_separated else None


def classify_evaluation_footer(context: FooterContext) -> str | None:
    """Return `NOTES` or `TOTALS` for the footer row in `context`, or None for a data row.

    The heuristic is strict, because the row may be an incorrect prediction. The caller must still
    verify a `TOTALS` row against the data.
    """
    row, width, column = context.row, context.width, context.first_column
    first_cell, *other_cells = map(
        _normalize_cell, row[column:] if is_blank(row[:column]) else ["", *row]
    )
    if any(other_cells):
        follows_mean = infer_value_type(first_cell) == "text" and any(
            _is_mean_row(other[column:]) for other in context.previous_rows
        )
        return (
            TOTALS
            if len(row) == width and (get_statistic_name(first_cell) or follows_mean)
            else None
        )
    reference_cells = context.get_reference_cells(column)
    matches_digit_pattern = get_digit_patterns(
        [first_cell], keep_zeros=False
    ) <= get_digit_patterns(reference_cells, keep_zeros=False)
    if (
        infer_value_type(first_cell) != "text"
        or matches_digit_pattern
        or row in (*context.previous_rows, context.next_row)
    ):
        return None
    non_note_rows = (
        other for other in context.previous_rows if sum(map(bool, map(_normalize_cell, other))) != 1
    )
    follows_blank = is_blank(next(non_note_rows, row))
    has_note_prefix = _has_note_prefix(first_cell, reference_cells)
    if len(row) != width:
        return NOTES if follows_blank or has_note_prefix else None
    may_be_example = _contains_prose(reference_cells) or (
        _contains_names(reference_cells) and " " not in first_cell
    )
    if follows_blank and (has_note_prefix or not may_be_example):
        return NOTES
    return TOTALS if get_statistic_name(first_cell) else None


def _is_mean_row(cells: Row) -> bool:
    """Return whether `cells` resemble "Mean,0.9". Later rows may be unrecognized statistics."""
    return "decimal" in map(infer_value_type, cells[1:]) and get_statistic_name(cells[0]) == "mean"


def _has_note_prefix(first_cell: str, reference_cells: Sequence[str]) -> bool:
    return _NOTE_PATTERN.match(first_cell) is not None and not any(
        map(_NOTE_PATTERN.match, reference_cells)
    )


def _contains_names(reference_cells: Sequence[str]) -> bool:
    return "text" in map(infer_value_type, reference_cells) and 2 * len(set(reference_cells)) > len(
        reference_cells
    )


def _contains_prose(reference_cells: Sequence[str]) -> bool:
    return _contains_names(reference_cells) and any(" " in cell for cell in reference_cells)
