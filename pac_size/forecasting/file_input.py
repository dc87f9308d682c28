"""Read the points of a learning curve from the columns of a table."""

from collections.abc import Sequence
from typing import NamedTuple

from pac_size.exceptions import InvalidParameterError
from pac_size.forecasting.mixed_curves import check_no_training_scores, check_single_curve
from pac_size.forecasting.points import Point, get_group_names, is_error_column, is_missing_value
from pac_size.tables.footer import classify_profile_footer
from pac_size.tables.source import LoadRequest, ProgressCallback
from pac_size.tables.table import Table
from pac_size.tables.values import normalize_and_casefold, parse_number


class CurveColumns(NamedTuple):
    """The column indices of a learning curve's table, by role."""

    size: int
    is_error_by_score: dict[int, bool]
    group: int | None
    unselected: list[int]


def find_curve_columns(
    table: Table, curve: str, by: str | None, drop: Sequence[str]
) -> CurveColumns:
    """Resolve the column names in `curve`, `by` and `drop` to indices of `table`."""
    size, *scores = [table.find_column("curve", name) for name in table.split_names([curve])] or [0]
    if not scores or size in scores:
        hint = "with `data`, name the sizes and the held-out scores, as in `curve=size,accuracy`."
        raise InvalidParameterError("curve", curve, hint)
    group = None if by is None else table.find_column("by", by)
    if group in (size, *scores):
        raise InvalidParameterError(
            "by", by, "that column is also in `curve`. Name the column of the groups."
        )
    selected = {size, *scores, group}
    dropped = {
        index for name in table.split_names(drop) for index in table.find_columns("drop", name)
    }
    for index in dropped & selected:
        hint = "that column is also in `curve` or `by`. Remove it from one option."
        raise InvalidParameterError("drop", table.names[index], hint)
    unselected = sorted(set(range(len(table.names))) - selected - dropped)
    return CurveColumns(
        size, {i: is_error_column(table.names[i]) for i in scores}, group, unselected
    )


def read_points(
    table: Table, columns: CurveColumns, na_values: Sequence[str], report_progress: ProgressCallback
) -> list[Point]:
    """Return a point for each score in the `columns` of `table`, calling `report_progress`.

    `na_values` has comma-separated lists of additional missing-value tokens.
    """
    cells = _read_columns(table, columns, report_progress)
    tokens = {normalize_and_casefold(token) for text in na_values for token in text.split(",")}
    numbers = set(map(parse_number, tokens)) - {None}
    for index in cells.keys() - columns.unselected if tokens else ():
        cells[index] = [
            "" if normalize_and_casefold(cell) in tokens or parse_number(cell) in numbers else cell
            for cell in cells[index]
        ]
    sizes = cells[columns.size]
    groups: Sequence[str | None] = [None] * len(sizes)
    if columns.group is not None:
        check_no_training_scores(table.names[columns.group], cells[columns.group])
        groups = get_group_names(cells[columns.group])
    scored_rows = [
        row
        for row in range(len(sizes))
        if not all(is_missing_value(cells[index][row]) for index in columns.is_error_by_score)
    ]
    keys = [(groups[row], parse_number(sizes[row].strip()) or sizes[row]) for row in scored_rows]
    for index in columns.unselected:
        check_single_curve(table.names[index], [cells[index][row] for row in scored_rows], keys)
    return [
        Point(size, score, is_error, group)
        for index, is_error in columns.is_error_by_score.items()
        for size, score, group in zip(sizes, cells[index], groups, strict=True)
    ]


def _read_columns(
    table: Table, columns: CurveColumns, report_progress: ProgressCallback
) -> dict[int, list[str]]:
    selected = [columns.size, *columns.is_error_by_score, columns.group, *columns.unselected]
    indices = [index for index in selected if index is not None]
    store = table.load_rows(LoadRequest(indices, classify_profile_footer, report_progress))
    texts = store.get_texts(indices, range(store.row_count))
    return dict(zip(indices, map(list, texts), strict=True))
