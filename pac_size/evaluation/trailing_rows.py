"""Detect an unnamed summary row, and filler rows, at the end of a table of results."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain

from pac_size.evaluation.dataset import ColumnRoles
from pac_size.evaluation.scores import parse_score
from pac_size.exceptions import FileError
from pac_size.messages import quote_value
from pac_size.parameters.parsing import PERCENTAGE_SCALE, Scale
from pac_size.tables.column_names import split_name_into_words
from pac_size.tables.footer import get_statistic_name
from pac_size.tables.table_store import TableStore
from pac_size.tables.values import get_digit_patterns, normalize_and_casefold, parse_number

_SAMPLE_ROW_COUNT = 200
_RANKING_WORDS = {"auc", "auroc", "auprc", "roc", "gini", "brier", "logloss", "threshold"}


def remove_summary_row(store: TableStore, roles: ColumnRoles, scale: Scale) -> bool:
    """Remove the last row of `store` if it holds the mean score above it. Return whether it did."""
    if (last := store.row_count - 1) < 2:
        return False
    cells = {c: t for c, t in _get_row(store, [*roles.models.values()], last).items() if t.strip()}
    if not cells or not all(map(_is_fraction, cells.values())):
        return False
    key_cells = _get_row(store, [*roles.ids, *roles.unselected], last)
    recent_rows = range(max(0, last - _SAMPLE_ROW_COUNT), last)
    recent_values = dict(zip(key_cells, store.get_texts([*key_cells], recent_rows), strict=True))
    has_fractions = any(map(_is_fraction, chain(*store.get_texts([*cells], recent_rows))))
    if has_fractions and all(map(str.strip, key_cells.values())):
        return False  # The common case for continuous scores, decided without a full scan.
    keys = [c for c in key_cells if _is_identifying(store, c, last, recent_values[c])]
    if any(_has_digit_pattern_of(key_cells[c], recent_values[c]) for c in keys):
        return False  # Its id is like the others, so it is an example.
    has_empty_keys = bool(keys) and not any(key_cells[column].strip() for column in keys)
    if not has_empty_keys and has_fractions:
        return False
    for column, text in cells.items():
        if not _is_mean(store, roles, column, text, scale, allows_fractions=has_empty_keys):
            return False
    store.remove_last_row()
    return True


def check_last_label_is_a_class(store: TableStore, roles: ColumnRoles) -> None:
    """Raise if the last row of `store` has a label of its own that names a statistic, as AUC does.

    Beside probabilities, such a row would count as a negative example.
    """
    if roles.label is None:
        return
    last = store.row_count - 1
    label = _get_row(store, [roles.label], last)[roles.label]
    if get_statistic_name(label) or _RANKING_WORDS.intersection(split_name_into_words(label)):
        [labels], _ = store.count_rows([roles.label], range(last))
        if label not in labels:
            raise FileError(
                f"{store.format_location(last)} has the label {quote_value(label)}, and could be a "
                "summary or an example. Delete it if it is a summary, or else move it up."
            )


def check_no_filler_rows(store: TableStore, roles: ColumnRoles) -> None:
    """Raise if the last rows of `store` have scores, but no value in any identifying column."""
    row_count, columns = store.row_count, list(roles.unselected)
    first_row, last_row = _get_row(store, columns, 0), _get_row(store, columns, row_count - 1)
    candidates = [column for column in columns if first_row[column].strip()]
    ends = {c: store.count_filled(c, row_count) for c in candidates if not last_row[c].strip()}
    for end in sorted(set(ends.values()), reverse=True):
        recent = store.get_texts(candidates, range(max(0, end - _SAMPLE_ROW_COUNT), end))
        pairs = zip(candidates, recent, strict=True)
        keys = [column for column, values in pairs if _is_identifying(store, column, end, values)]
        if not keys or any(ends.get(column) != end for column in keys):
            continue
        model_columns = roles.models.values()
        if any(
            store.count_filled(c, row_count) > store.count_filled(c, end) for c in model_columns
        ):
            names = quote_value(",".join(roles.unselected[column] for column in keys))
            raise FileError(
                f"the last {row_count - end:,} rows, from {store.format_location(end)}, have a "
                f"score but no value in {names}, as when a formula is filled down past the data. "
                f"Delete them or, if they are examples, give `drop` {names}."
            )


def _get_row(store: TableStore, columns: Sequence[int], row: int) -> dict[int, str]:
    texts = store.get_texts(columns, range(row, row + 1))
    return {column: text for column, [text] in zip(columns, texts, strict=True)}


def _is_identifying(store: TableStore, column: int, stop: int, sample: Sequence[str]) -> bool:
    """Return whether `column` is filled before row `stop`, with over half its values distinct."""
    return (
        stop > 1
        and all(map(str.strip, sample))
        and store.count_filled(column, stop) == stop
        and 2 * store.count_distinct(column, stop) > stop
    )


def _has_digit_pattern_of(text: str, others: Sequence[str]) -> bool:
    patterns = get_digit_patterns(others, keep_zeros=False)
    return any(map(str.isdigit, text)) and get_digit_patterns([text], keep_zeros=False) <= patterns


def _is_fraction(text: str) -> bool:
    if (number := parse_number(text)) is None:
        return False
    return text.strip().endswith("%") or number != number.to_integral_value()


def _is_mean(
    store: TableStore,
    roles: ColumnRoles,
    column: int,
    text: str,
    scale: Scale,
    *,
    allows_fractions: bool,
) -> bool:
    """Return whether `text` is the mean score above the last row of `column`, to its digits."""
    number, rows = parse_number(text) or Decimal(0), range(store.row_count - 1)
    scores: list[float | None]
    if roles.has_score_columns or roles.label is None:
        [values], counts = store.count_rows([column], rows)
        scores = [parse_score(value, scale) for value in values]
        if text.strip().endswith("%") and scale == PERCENTAGE_SCALE:
            number = number.scaleb(2)
    else:
        [values, labels], counts = store.count_rows([column, roles.label], rows)
        pairs = zip(
            *(map(normalize_and_casefold, texts) for texts in (values, labels)), strict=True
        )
        scores = [float(value == label) if label else None for value, label in pairs]
    if not allows_fractions and any(map(_is_fraction, values)):
        return False
    total = math.sumprod([score or 0.0 for score in scores], counts)
    present_count = math.sumprod([score is not None for score in scores], counts)
    tolerance = 10.0 ** int(number.as_tuple().exponent) / 2 + 1e-9
    return present_count > 0 and any(
        abs(total / count - float(number)) <= tolerance for count in (present_count, len(rows))
    )
