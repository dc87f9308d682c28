"""Decide whether a row that is named like a summary is one. An example could be the error."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from pac_size.evaluation.dataset import ColumnRoles
from pac_size.evaluation.scores import parse_score
from pac_size.exceptions import FileError
from pac_size.messages import quote_value
from pac_size.parameters.parsing import PERCENTAGE_SCALE, Scale
from pac_size.tables.footer import STATISTIC_PATTERN, SUBTOTAL, TOTALS, get_statistic_name
from pac_size.tables.table_store import ExcludedRow, TableStore
from pac_size.tables.values import (
    compile_matcher,
    infer_value_type,
    normalize_and_casefold,
    parse_number,
)

_TOLERANCE = 1e-9


class SummaryRowClassifier:
    """Compares the excluded rows of a store with statistics of the rows above them."""

    def __init__(
        self, store: TableStore, roles: ColumnRoles, first_column: int, scale: Scale
    ) -> None:
        self._store, self._roles, self._scale = store, roles, scale
        self._first_column = first_column

    def restore_examples(self) -> Counter[str]:
        """Append the excluded rows that are examples, and count the others by their reason."""
        named_rows = [row for row in self._store.excluded_rows if row.reason == TOTALS]
        name_counts = Counter(map(self._get_name, named_rows))
        matches = (
            self._store.find_matches(self._first_column, STATISTIC_PATTERN) if named_rows else ()
        )
        stored_names = set(map(normalize_and_casefold, matches))
        examples, summaries, ambiguous_rows = (list[ExcludedRow]() for _ in range(3))
        section_start = 0
        for row in named_rows:
            name, is_subtotal = self._get_name(row), self._is_subtotal(row)
            is_repeated = name in stored_names or (name_counts[name] > 1 and not is_subtotal)
            if is_repeated or self._starts_with_class():
                examples.append(row)
                continue
            rows_above = range(section_start if is_subtotal else 0, row.rows_above)
            (summaries if self._is_summary(row, rows_above) else ambiguous_rows).append(row)
            section_start = row.rows_above
        self._check_not_ambiguous(ambiguous_rows, summaries)
        # Several subtotals that summarize nothing are the name of a group.
        if restored_rows := [row.row for row in (*examples, *ambiguous_rows)]:
            self._store.append_rows(restored_rows)
        counts = Counter(row.reason for row in self._store.excluded_rows)
        counts[TOTALS] = len(summaries)
        return counts

    def _get_name(self, row: ExcludedRow) -> str:
        return normalize_and_casefold(row.row[self._first_column])

    def _is_subtotal(self, row: ExcludedRow) -> bool:
        return compile_matcher(SUBTOTAL.pattern(""))(self._get_name(row)) is not None

    def _starts_with_class(self) -> bool:
        roles = self._roles
        predictions = () if roles.has_score_columns else roles.models.values()
        return self._first_column in (roles.label, roles.group, *predictions)

    def _is_summary(self, excluded: ExcludedRow, rows_above: range) -> bool:
        roles, row = self._roles, excluded.row
        columns = [column for column in roles.models.values() if column != self._first_column]
        filled = [column for column in columns if infer_value_type(row[column]) != "missing"]
        if roles.has_score_columns or roles.label is None:
            if not filled:
                return not roles.has_score_columns or not columns
            return all(self._is_statistic(excluded, column, rows_above) for column in filled)
        if infer_value_type(label := row[roles.label]) == "missing":
            return True  # It is unlabelled in any case.
        [labels], _ = self._store.count_rows([roles.label], rows_above)
        if labels and not any(map(_has_digits, labels)):
            # Below words, a number with a prediction beside it may still be a label.
            return _displays_value(label, len(rows_above)) if filled else _has_digits(label)
        if len(rows_above) < 2:  # A copy of one row is as likely to be another example.
            return False
        return all(self._is_statistic(excluded, c, rows_above) for c in (roles.label, *filled))

    def _is_statistic(self, excluded: ExcludedRow, column: int, rows_above: range) -> bool:
        text = excluded.row[column]
        [values], counts = self._store.count_rows([column], rows_above)
        if not self._roles.has_score_columns:
            numbers = [None if n is None else float(n) for n in map(parse_number, values)]
        elif parse_score(text, self._scale) is None:
            return _has_digits(text)
        else:
            numbers = [parse_score(value, self._scale) for value in values]
        if self._scale == PERCENTAGE_SCALE:
            text = text.strip().removesuffix("%")
        statistics = _compute_statistics(
            get_statistic_name(self._get_name(excluded)), numbers, counts
        )
        return any(_displays_value(text, statistic) for statistic in statistics)

    def _check_not_ambiguous(self, rows: list[ExcludedRow], summaries: list[ExcludedRow]) -> None:
        if len(summaries) == 1 and self._may_be_an_error(summaries[0]):
            rows = [*rows, summaries[0]]
        are_one_group = (
            len(rows) > 1
            and all(map(self._is_subtotal, rows))
            and not any(map(self._is_subtotal, summaries))
        )
        if rows and not are_one_group:
            name = quote_value(rows[0].row[self._first_column])
            raise FileError(
                f"{rows[0].format_location()} starts with {name}, and could be a summary or an "
                "example. Delete it if it is a summary, or else give it another name."
            )

    def _may_be_an_error(self, row: ExcludedRow) -> bool:
        """Return whether `row`, such as "min,0", is a statistic whose removal raises the mean."""
        values = [row.row[column] for column in self._roles.models.values()]
        is_worst = float(self._scale.low) in (parse_score(value, self._scale) for value in values)
        may_be_a_name = get_statistic_name(self._get_name(row)) not in (
            None,
            "sum",
            "mean",
            "count",
        )
        return may_be_a_name and (is_worst or "missing" in map(infer_value_type, values))


def _has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _displays_value(text: str, value: float) -> bool:
    """Return whether `text` is `value` to the digits shown. An integer must be exact."""
    if (number := parse_number(text)) is None:
        return False
    is_rounded = number != number.to_integral_value()
    rounding_error = 10.0 ** int(number.as_tuple().exponent) / 2 if is_rounded else 0
    return abs(float(number) - value) <= rounding_error + _TOLERANCE


def _compute_statistics(
    name: str | None, values: Sequence[float | None], counts: Sequence[int]
) -> Iterable[float]:
    """Yield each reading of the statistic `name`, with missing `values` omitted and as zeros."""
    rows = list(zip(values, counts, strict=True))
    for pairs in ([(x, n) for x, n in rows if x is not None], [(x or 0.0, n) for x, n in rows]):
        if not pairs:
            continue
        pairs.sort()
        size, total = sum(n for _, n in pairs), math.fsum(x * n for x, n in pairs)
        squares = math.fsum((x - total / size) ** 2 * n for x, n in pairs)
        ranks = list(accumulate(n for _, n in pairs))
        middle = [pairs[bisect_left(ranks, rank)][0] for rank in (size / 2, (size + 1) / 2)]
        variances = [squares / size, squares / max(size - 1, 1)]
        statistics_by_name: dict[str | None, list[float]] = {
            "sum": [total, total / size],  # A row called Total often holds the mean.
            "mean": [total / size],
            "spread": [*variances, *(math.sqrt(v / n) for v in variances for n in (1, size))],
            "median": [sum(middle) / 2],
            "count": [size],
            "min": [pairs[0][0]],
            "max": [pairs[-1][0]],
        }
        yield from statistics_by_name.get(name, ())
