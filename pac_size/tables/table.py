"""A source with a detected header, and column lookup by name."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from pac_size.exceptions import FileError, InvalidParameterError, ParameterCombinationError
from pac_size.messages import escape_text, format_suggestion, quote_value
from pac_size.tables.footer import is_blank
from pac_size.tables.header import find_header, has_row_names, looks_like_data
from pac_size.tables.source import LoadRequest, Row, Source
from pac_size.tables.table_store import ExcludedRow, TableStore
from pac_size.tables.values import SCORE_BY_KEYWORD, normalize_and_casefold, normalize_text

_MAX_PREVIEW_ROWS = 200
_MIN_PREVIEW_ROWS = 20
_MAX_PREVIEW_CELLS = 100_000
_MAX_LISTED_NAMES = 30


class Table:
    """The column names and preview rows of a source."""

    def __init__(
        self, source: Source, required_column_name: str | None, *, headerless: bool
    ) -> None:
        """Detect the header of `source`, or number its columns if `headerless`.

        `required_column_name` distinguishes the header from a title.
        """
        self.source = source
        initial_rows = _read_initial_rows(source)
        self.first_data_index = 0
        """The index of the first row after the header."""
        self.header: Row | None = None
        if source.names is not None:
            if headerless:
                raise ParameterCombinationError(
                    f"`headerless`: {source.description} has names. Remove it."
                )
            names = source.names
        elif headerless:
            names = [str(column + 1) for column in range(len(initial_rows[min(initial_rows)]))]
        else:
            self.first_data_index = _find_valid_header(initial_rows, required_column_name) + 1
            names = self.header = initial_rows[self.first_data_index - 1]
        self.title_row_count = sum(index < self.first_data_index - 1 for index in initial_rows)
        self.preview_rows = [
            row for index, row in initial_rows.items() if index >= self.first_data_index
        ]
        """The first non-blank rows after the header."""
        row_ends = {(len(row), row[-1]) for row in self.preview_rows[:9]}
        if self.header and row_ends == {(len(names) + 1, "")}:
            names = [*names, ""]  # Only the data rows have a trailing separator.
        self.has_row_names = bool(self.header) and has_row_names(names, self.preview_rows)
        if self.has_row_names and len(self.preview_rows[0]) > len(names):
            names = ["", *names]
        self.names = [name.strip() for name in names]

    @cached_property
    def full_rows(self) -> list[Row]:
        """The preview rows that have one cell for each column."""
        return [row for row in self.preview_rows if len(row) == len(self.names)]

    @cached_property
    def first_column(self) -> int:
        """The index of the first non-empty column. A worksheet may start with empty ones."""
        columns = enumerate(zip(self.names, *self.full_rows, strict=True))
        return next((column for column, cells in columns if any(cells)), 0)

    def load_rows(self, request: LoadRequest) -> TableStore:
        """Return a store of the data rows, with the columns of `request`."""
        self._reject_uncomputed_columns(request.columns)
        return self.source.load_rows(self, request)

    def iter_rows(self, request: LoadRequest, excluded_rows: list[ExcludedRow]) -> Iterator[Row]:
        """Iterate over the data rows that `load_rows` would store, and extend `excluded_rows`."""
        self._reject_uncomputed_columns(request.columns)
        return self.source.iter_rows(self, request, excluded_rows)

    def _reject_uncomputed_columns(self, columns: Sequence[int]) -> None:
        for column in set(columns).intersection(self.source.uncomputed_columns):
            raise FileError(
                f"column {quote_value(self.names[column])} holds formulas with no stored "
                "values. Open the workbook in a spreadsheet program and save it, or leave the "
                "column out."
            )

    def format_column_name(self, column: int) -> str:
        """Return the escaped name of `column` for a message, or its number if it has no name."""
        return escape_text(self.names[column]) or f"(column {column + 1})"

    def find_columns(self, option: str, name: str) -> list[int]:
        """Return the indices of the columns that match `name`, the value of `option`.

        Try an exact match, then a case-insensitive match, then a 1-based column number.
        """
        key = normalize_text(name)
        for query, names in (
            (key, self._normalized_names),
            (key.casefold(), self._casefolded_names),
        ):
            if query and query in names:
                return [column for column, candidate in enumerate(names) if candidate == query]
        if key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(self.names):
            if self.header and option == "target":
                raise InvalidParameterError(
                    option, name, "no column has this name. For numbers, add `headerless`."
                )
            return [int(key) - 1]
        name_list = ", ".join(
            map(self.format_column_name, range(min(len(self.names), _MAX_LISTED_NAMES)))
        )
        if len(self.names) > _MAX_LISTED_NAMES:
            name_list += ", ..."
        reason = f"no such column.{format_suggestion(name, self.names)} The columns are {name_list}"
        paths = self.source.describe_score_paths() if option == "correct" else ""
        raise InvalidParameterError(option, name, f"{reason} ({self.source.description}).{paths}")

    def has_column(self, name: str) -> bool:
        """Return whether a column matches `name`, ignoring case."""
        return normalize_and_casefold(name) in self._casefolded_names

    def find_column(self, option: str, name: str) -> int:
        """Return the index of the only column that matches `name`, the value of `option`."""
        first, *others = self.find_columns(option, name)
        if others:
            raise InvalidParameterError(option, name, "several columns have this name. Rename one.")
        return first

    def split_names(self, name_lists: Sequence[str]) -> list[str]:
        """Split `name_lists` at commas, except for an item that is itself a column name."""
        parts = ([text] if self.has_column(text) else text.split(",") for text in name_lists)
        return [name for name in chain.from_iterable(parts) if name.strip()]

    @cached_property
    def _normalized_names(self) -> list[str]:
        return list(map(normalize_text, self.names))

    @cached_property
    def _casefolded_names(self) -> list[str]:
        return list(map(str.casefold, self._normalized_names))


def _find_valid_header(initial_rows: dict[int, Row], required_column_name: str | None) -> int:
    """Return the header index in `initial_rows`. Raise FileError if that row looks like data."""
    header_index = find_header(initial_rows, required_column_name)
    names = initial_rows[header_index]
    # A column named "correct" may also contain that word as a value.
    name = normalize_and_casefold(required_column_name or "")
    keywords = SCORE_BY_KEYWORD.keys() & map(normalize_and_casefold, names)
    is_score_keyword = len(name) > 1 and name in keywords
    has_required_column = is_score_keyword or (
        required_column_name in names
        and sum(required_column_name in row for row in initial_rows.values()) == 1
    )
    if not has_required_column and looks_like_data(initial_rows, header_index):
        raise FileError(
            f"its header looks like data: {quote_value(', '.join(names))}. If there is "
            "none, add `headerless`, and name the columns by their numbers."
        )
    return header_index


def _read_initial_rows(source: Source) -> dict[int, Row]:
    """Return the first non-blank rows of `source`, keyed by row index."""
    rows = enumerate(source.read_preview())
    initial_rows, cell_count = {}, 0
    for index, row in rows:
        if source.names is not None or not is_blank(row):
            initial_rows[index], cell_count = row, cell_count + len(row)
        if len(initial_rows) >= (
            _MAX_PREVIEW_ROWS if cell_count < _MAX_PREVIEW_CELLS else _MIN_PREVIEW_ROWS
        ):
            break
    if not initial_rows or not cell_count:
        raise FileError(f"it is empty ({source.description}). Give a table with rows.")
    return initial_rows
