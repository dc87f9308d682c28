"""The interface to the rows of a file, for the rules that apply to files only."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from pac_size.tables.store import ColumnStore, ValueCounts


class ExcludedRow(NamedTuple):
    """A row that looks like a note or a summary, and is not in the store."""

    reason: str
    row: list[str]
    format_location: Callable[[], str]
    rows_above: int
    """The number of stored rows that precede it in the file."""


class RepeatStatistics(NamedTuple):
    """Counts for one column in one stratum, where n examples share each non-missing value."""

    distinct_count: int
    size_sum: int
    squared_size_sum: int
    max_size: int
    most_frequent_value: str
    example_count: int
    """The examples that have a value. It is below `size_sum` if an id has several values."""


class TableStore(ColumnStore, Protocol):
    """The data rows of a file, as text, indexed from 0 in file order. A missing cell is ""."""

    @property
    def excluded_rows(self) -> Sequence[ExcludedRow]:
        """The notes, subtotals and footer rows, in file order."""

    def count_rows(self, columns: Sequence[int], rows: range | None = None) -> ValueCounts:
        """Count the distinct combinations of values in `columns`, among `rows` or in all rows."""

    def get_texts(self, columns: Sequence[int], rows: range) -> Sequence[Sequence[str]]:
        """Return each of `columns` at `rows`, in order."""

    def count_filled(self, column: int, stop: int) -> int:
        """Count the cells of `column` before row `stop` that are not blank."""

    def count_distinct(self, column: int, stop: int) -> int:
        """Count the distinct values of `column` before row `stop` that are not blank."""

    def count_missing(self, column: int) -> int:
        """Count the cells of `column` that are blank or a missing-value token."""

    def has_unique_values(self, column: int) -> bool:
        """Return True only if no two cells of `column` are equal apart from whitespace."""

    def find_matches(self, column: int, pattern: str) -> set[str]:
        """Return the values of `column` that `pattern` matches in full, ignoring case."""

    def count_repeats(
        self,
        column: int,
        strata: Mapping[int, Mapping[str, str]],
        id_columns: Sequence[int],
        required_column: int | None,
    ) -> list[RepeatStatistics]:
        """Count the examples that share each value of `column`, within each stratum.

        A stratum is a combination of the columns in `strata`, each with some values renamed. An
        example is an id in `id_columns`, or else a row. Values and ids are compared apart from
        whitespace. Rows with a missing value in `column`, or empty in `required_column`, are
        ignored.
        """

    @property
    def format_location(self) -> Callable[[int], str]:
        """The function from a row index to where that row starts, such as "line 12"."""

    def append_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """Add `rows`, which have a cell for each column of the table, after the last row."""

    def remove_last_row(self) -> None:
        """Remove the last row."""
