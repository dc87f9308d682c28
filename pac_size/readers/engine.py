"""The DuckDB connection that every reader shares.

Users' names and values reach SQL only as parameters or through `quote_literal`. Tables and
columns have generated names.
"""

import atexit
import errno
import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

lazy import duckdb

from pac_size.exceptions import FileError
from pac_size.messages import escape_text

SEPARATOR = "\0"
"""Joins cells into one string, which crosses between Python and DuckDB far faster than a list."""

_NUL_SYMBOL = "\N{SYMBOL FOR NULL}"
_CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
}
_ROW_GROUP_SIZE = 8192
"""An ordered load copies each batch of rows a second time if it is smaller than a row group."""
_SPILL_DIRECTORY_NAME = "spill"
_STORAGE_ERROR_NUMBERS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_name_counter = count()
_signal_exception: BaseException | None = None


@cache
def get_temporary_directory() -> Path:
    """Return the directory for spill files and copies of input. It is removed at exit."""
    try:
        directory = tempfile.TemporaryDirectory(prefix="pac-size-", ignore_cleanup_errors=True)
    except OSError as error:
        raise _create_storage_error(error.strerror or str(error)) from None
    atexit.register(directory.cleanup)
    # The default handler would skip that removal, and leave the user's data behind.
    signal.signal(signal.SIGTERM, _handle_signal)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _handle_signal)
    return Path(directory.name)


def _handle_signal(signal_number: int, _frame: object) -> NoReturn:
    global _signal_exception
    is_interrupt = signal_number == signal.SIGINT
    _signal_exception = KeyboardInterrupt() if is_interrupt else SystemExit(128 + signal_number)
    if _connect_engine.cache_info().currsize:
        _connect_engine().interrupt()  # DuckDB otherwise waits for its threads to end the query.
    raise _signal_exception


@contextmanager
def open_temporary_file(path: Path) -> Iterator[BinaryIO]:
    """Open `path`, in the temporary directory, for writing. A full disk raises FileError."""
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        if error.errno not in _STORAGE_ERROR_NUMBERS:  # It may come from reading the input.
            raise
        raise _create_storage_error(str(error.strerror)) from None


def _create_storage_error(cause: str) -> FileError:
    return FileError(
        f"cannot write a temporary file ({escape_text(cause)}). Free disk space, or set TMPDIR to "
        "a writable directory."
    )


@cache
def _connect_engine() -> duckdb.DuckDBPyConnection:
    spill_directory = str(get_temporary_directory() / _SPILL_DIRECTORY_NAME)
    connection = duckdb.connect(config={**_CONFIGURATION, "temp_directory": spill_directory})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"ATTACH ':memory:' AS store (ROW_GROUP_SIZE {_ROW_GROUP_SIZE}); USE store")
    return connection


def run_query(sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """Execute `sql` with `parameters`, and return its rows."""
    try:
        return _connect_engine().execute(sql, parameters).fetchall()
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.IOException as error:
        if str(get_temporary_directory() / _SPILL_DIRECTORY_NAME) not in str(error):
            raise
        raise _create_storage_error(str(error).rpartition(": ")[2]) from None
    except RuntimeError:
        if _signal_exception is None:
            raise
        raise _signal_exception from None  # DuckDB replaces the exception of a signal handler.


def format_engine_error(error: Exception) -> str:
    """Return the first line of `error`, escaped for a message. Later lines quote the SQL."""
    return escape_text(str(error).partition("\n")[0])


def quote_literal(text: str) -> str:
    """Return an SQL expression whose value is `text`."""
    quoted = text.replace("'", "''").replace("\0", "' || chr(0) || '")
    return f"('{quoted}')" if "\0" in text else f"'{quoted}'"


def create_name(prefix: str) -> str:
    """Return a new name that starts with `prefix`, for a table, a view or a temporary file."""
    return f"{prefix}_{next(_name_counter)}"


def join_cells(expressions: Iterable[str]) -> str:
    """Return SQL that joins the text `expressions` with `SEPARATOR`, which none then contains."""
    cells = (  # The test is several times faster than a replacement that finds nothing.
        f"CASE WHEN contains({cell}, chr(0)) THEN replace({cell}, chr(0), '{_NUL_SYMBOL}') "
        f"ELSE {cell} END"
        for cell in expressions
    )
    return f"concat_ws(chr(0), {', '.join(cells)})"


def create_table(columns: Mapping[int, Sequence[str]]) -> str:
    """Store text `columns` of equal length as c0, c1 and so on. Return the table's name."""
    name, parameters = create_name("rows"), []
    for values in columns.values():
        text = SEPARATOR.join(values)
        if text.count(SEPARATOR) >= max(len(values), 1):
            text = SEPARATOR.join(value.replace(SEPARATOR, _NUL_SYMBOL) for value in values)
        parameters.append(text.encode(errors="backslashreplace").decode())
    expressions = ", ".join(f"unnest(string_split(?, chr(0))) AS c{index}" for index in columns)
    limit = "" if any(columns.values()) else " LIMIT 0"
    run_query(f"CREATE TABLE {name} AS SELECT {expressions}{limit}", parameters)
    return name
