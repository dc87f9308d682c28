"""The base of sources whose records the engine parses, and SQL that formats typed values."""

from collections.abc import Iterator, Sequence
from typing import override

from pac_size.readers.engine import SEPARATOR, create_name, run_query
from pac_size.readers.sql_store import SqlStore
from pac_size.tables.source import LoadRequest, Row, Source
from pac_size.tables.table import Table
from pac_size.tables.table_store import ExcludedRow
from pac_size.tables.values import MAX_EXACT_FLOAT_INTEGER

_PREVIEW_ROW_COUNT = 200
_BATCH_CELL_COUNT = 2**20


def format_float_sql(value: str) -> str:
    """Return SQL that formats the floating-point expression `value` as `format_value` does."""
    return (
        f"CASE WHEN isnan({value}) THEN '' "
        f"WHEN abs({value}) >= {MAX_EXACT_FLOAT_INTEGER} THEN printf('%.16e', {value}) "
        f"WHEN {value} = trunc({value}) THEN left({value}::VARCHAR, -2) ELSE {value}::VARCHAR END"
    )


class SqlSource(Source):
    """A source that names its columns, and in which every record is a data row."""

    names: list[str]

    def build_cell_query(self, columns: Sequence[int]) -> str:
        """Return a query for `columns` as the text columns c0, c1, ..., in file order."""
        raise NotImplementedError

    def build_list_query(self, columns: Sequence[int]) -> str:
        """Return a query for the text of `columns` as one list, named cells."""
        names = ", ".join(f"c{column}" for column in columns)
        return f"SELECT [{names}] AS cells FROM ({self.build_cell_query(columns)})"

    def format_location(self, row_index: int) -> str:
        """Return the position of the record at `row_index`, for a message."""
        return f"row {row_index + 1}"

    @override
    def read_preview(self) -> Iterator[Row]:
        if self.names:
            query = self._build_joined_query(range(len(self.names)))
            for [text] in run_query(f"{query} LIMIT {_PREVIEW_ROW_COUNT}"):
                yield text.split(SEPARATOR)

    @override
    def load_rows(self, table: Table, request: LoadRequest) -> SqlStore:
        name, kind = create_name("rows"), "VIEW" if request.is_streamed else "TABLE"
        run_query(f"CREATE {kind} {name} AS {self.build_cell_query(request.columns)}")
        request.on_progress(1)
        return SqlStore(name, request.columns, self.format_location)

    @override
    def iter_rows(
        self, table: Table, request: LoadRequest, excluded_rows: list[ExcludedRow]
    ) -> Iterator[Row]:
        name, query = create_name("rows"), self._build_joined_query(request.columns)
        [[row_count]] = run_query(f"CREATE TABLE {name} AS {query}")
        batch_size = max(1, _BATCH_CELL_COUNT // len(request.columns))
        for start in range(0, row_count, batch_size):
            condition = f"rowid >= {start} AND rowid < {start + batch_size}"
            for [text] in run_query(f"FROM {name} WHERE {condition} ORDER BY rowid"):
                yield text.split(SEPARATOR)
            request.on_progress(min(1, (start + batch_size) / row_count))
        run_query(f"DROP TABLE {name}")

    def _build_joined_query(self, columns: Sequence[int]) -> str:
        cells = "list_transform(cells, lambda cell: replace(cell, chr(0), '\N{SYMBOL FOR NULL}'))"
        return f"SELECT array_to_string({cells}, chr(0)) FROM ({self.build_list_query(columns)})"
