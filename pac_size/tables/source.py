"""The interface between a file format and the table that it holds."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

lazy from pac_size.tables.footer import FooterContext
lazy from pac_size.tables.table import Table
lazy from pac_size.tables.table_store import ExcludedRow, TableStore

Row = list[str]
"""The cells of one record of a file."""
ProgressCallback = Callable[[float], None]
"""Receives the fraction of the file that has been read."""


class LoadRequest(NamedTuple):
    """Which columns of a table to load, and which rows count as data."""

    columns: Sequence[int]
    classify_footer: Callable[[FooterContext], str | None]
    """Returns the reason to exclude one of the last rows, or None for a data row."""
    on_progress: ProgressCallback
    keeps_blank_rows: bool = False
    """Whether a full-width row of empty cells is a data row."""
    is_streamed: bool = False
    """Whether the store may be a view that rescans the file, which bounds memory."""


class Source:
    """A file that can be read from its start more than once."""

    description: str
    names: list[str] | None = None
    """The column names, if the format stores them. Otherwise the header is one of the records."""
    uncomputed_columns: Collection[int] = ()
    """Columns of formulas whose values were never stored."""
    categorical_columns: Collection[int] = ()
    """Columns that the format itself stores as categories."""
    non_scalar_columns: Collection[int] = ()
    name_prefix = ""
    """The prefix of every name, if the rows are a list inside a JSON object."""

    def read_preview(self) -> Iterator[Row]:
        """Yield the first records lazily, including blank ones."""
        raise NotImplementedError

    def load_rows(self, table: Table, request: LoadRequest) -> TableStore:
        """Return a store of the data rows of `table`, with the columns of `request`."""
        raise NotImplementedError

    def iter_rows(
        self, table: Table, request: LoadRequest, excluded_rows: list[ExcludedRow]
    ) -> Iterator[Row]:
        """Yield the cells of `request.columns` for each data row, and extend `excluded_rows`."""
        store = self.load_rows(table, request._replace(is_streamed=False))
        excluded_rows += store.excluded_rows
        columns = store.get_texts(request.columns, range(store.row_count))
        yield from map(list, zip(*columns, strict=True))

    def describe_score_paths(self) -> str:
        """Return a sentence on the nested fields that can be named in addition to `names`."""
        return ""
