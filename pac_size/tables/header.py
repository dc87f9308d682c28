"""Detection of the header among the first rows of a file.

Each `rows` parameter maps row indices to the first non-blank rows.
"""

from collections import Counter
from collections.abc import Sequence

from pac_size.tables.source import Row
from pac_size.tables.values import (
    SCORE_BY_KEYWORD,
    infer_value_type,
    is_valid_score,
    normalize_and_casefold,
)

_MAX_COMPARED_COLUMNS = 100
_NUMERIC_OR_TEMPORAL_TYPES = {"integer", "decimal", "zero-padded", "date"}


def find_header(rows: dict[int, Row], required_column_name: str | None) -> int:
    """Return the index of the header in `rows`.

    It is the row that contains `required_column_name`, unless data starts at or above that row.
    Otherwise it is the first full-width row.
    """
    width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]
    filled_counts = {index: sum(map(bool, map(str.strip, row))) for index, row in rows.items()}
    # A spreadsheet pads a title to the full width with empty cells.
    threshold = max(filled_counts.values()) / 2
    full_indices = [i for i in rows if len(rows[i]) >= width and filled_counts[i] > threshold]
    first_index = min(full_indices, default=min(rows))
    # A row that is one cell short is not a title, but a header that omits row names or is invalid.
    short_indices = [
        i for i in rows if i < first_index and len(rows[i]) == width - 1 == filled_counts[i]
    ]
    if short_indices and (width > 3 or looks_like_data(rows, first_index)):
        first_index = short_indices[-1]
    if required_column_name is None:
        return first_index
    name = normalize_and_casefold(required_column_name)
    # Prefilter: normalizing a joined row is much faster than normalizing each of its cells.
    candidates = (i for i, row in rows.items() if name in normalize_and_casefold(" ".join(row)))
    matches = [i for i in candidates if name in map(normalize_and_casefold, rows[i])]
    header_index = max(
        matches, key=lambda i: (i in full_indices, filled_counts[i] > 1), default=first_index
    )
    if matches and name in SCORE_BY_KEYWORD:
        header_index = _find_score_keyword_header(rows, header_index, name)
    follows_data = header_index > first_index and any(
        looks_like_data(rows, i) for i in full_indices if i <= header_index
    )
    return first_index if follows_data else header_index


def _find_score_keyword_header(rows: dict[int, Row], match_index: int, name: str) -> int:
    """Return the header index when the column `name`, such as "pass", may also be a value.

    The row at `match_index` may then be a data row with more non-empty cells than the header.
    """
    column = list(map(normalize_and_casefold, rows[match_index])).index(name)
    cells = {
        index: normalize_and_casefold(row[column])
        for index, row in rows.items()
        if index <= match_index and row[column:]
    }
    first_index = next(index for index, cell in cells.items() if cell == name)
    filled_columns = {
        index: {i for i, cell in enumerate(row) if cell.strip()} for index, row in rows.items()
    }
    filled_counts = Counter(i for columns in filled_columns.values() for i in columns)
    # Leading columns may hold row names and have no heading. A title leaves other columns empty.
    heading_columns = filled_columns[first_index]
    data_columns = {
        i
        for i, count in filled_counts.items()
        if 2 * count > len(rows) and i >= min(heading_columns)
    }
    precedes_scores = any(is_valid_score(cells[i]) for i in cells if first_index < i < match_index)
    return first_index if precedes_scores or data_columns <= heading_columns else match_index


def looks_like_data(rows: dict[int, Row], row_index: int) -> bool:
    """Return whether the cells at `row_index` mostly resemble those of the later `rows`."""
    width = len(rows[row_index])
    row = list(map(normalize_and_casefold, rows[row_index][:_MAX_COMPARED_COLUMNS]))
    later_rows = (other for i, other in rows.items() if i > row_index and len(other) == width)
    data_rows = [
        cells
        for other in later_rows
        if (cells := list(map(normalize_and_casefold, other[: len(row)]))) != row
    ]
    if not data_rows or row == [str(index) for index in range(len(row))]:
        return False
    match_score = mismatch_score = 0
    for cell, column in zip(row, zip(*data_rows, strict=True), strict=True):
        value_types = set(map(infer_value_type, column)) - {"missing"}
        if value_types and value_types <= _NUMERIC_OR_TEMPORAL_TYPES:
            if infer_value_type(cell) == "text":
                return False
            # Numbers count only once, because years and pixel indices are also column names.
            match_score += infer_value_type(cell) in _NUMERIC_OR_TEMPORAL_TYPES and not match_score
        elif cell:
            match_score += 2 if cell in column else 0
            mismatch_score += cell not in column and 2 * len(set(column)) <= len(column)
    return match_score > mismatch_score


def has_row_names(names: Row, data_rows: Sequence[Row]) -> bool:
    """Return whether `data_rows` start with an R or pandas row index that is unnamed in `names`."""
    first_cells = [row[0].strip() for row in data_rows]
    row_count = len(data_rows)
    if data_rows and len(data_rows[0]) == len(names) + 1:
        is_unique = len(set(first_cells)) == row_count > 2
        return is_unique and "decimal" not in map(infer_value_type, first_cells)
    sequences = (list(map(str, range(start, start + row_count))) for start in (0, 1))
    return not names[0] and row_count > 2 and first_cells in sequences
