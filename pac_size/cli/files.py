"""`--data`: open a table from a file, a pipe or a gzip stream."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
lazy import gzip
lazy import zlib

from pac_size.cli.options import Options
from pac_size.cli.terminal import require_extra, show_progress
from pac_size.exceptions import FileError, PacSizeError
from pac_size.messages import quote_value
from pac_size.readers.compression import decompress_gzip
from pac_size.readers.engine import create_name, get_temporary_directory, open_temporary_file
from pac_size.readers.registry import ReadOptions, open_source
from pac_size.tables.source import ProgressCallback
from pac_size.tables.table import Table

_PROGRESS_STEP_COUNT = 1000
_GZIP_SIGNATURE = b"\x1f\x8b"
_COLUMN_OPTIONS = ("target", "by", "model_column")
_COLUMN_LIST_OPTIONS = (
    *("curve", "predictions", "correct", "loss", "probabilities", "judge"),
    *("id", "drop", "categorical", "continuous"),
)


@contextmanager
def open_table(
    path: str, options: Options, required_column_name: str | None, *, reads_all_columns: bool
) -> Iterator[tuple[Table, ProgressCallback]]:
    """Yield the table at `path`, read with `options`, and a progress callback.

    `required_column_name` identifies the header row. Unless `reads_all_columns`, the reader may
    skip columns that `options` does not name. Read errors become a FileError that names `path`.
    """
    read_options = ReadOptions(*(options[field] for field in ReadOptions._fields))
    with report_file_errors(path), require_extra("data", "data"), ExitStack() as stack:
        try:
            source = open_source(
                materialize_file(path),
                read_options,
                _get_referenced_columns(options),
                needs_all_columns=reads_all_columns,
            )
            advance_progress = stack.enter_context(show_progress("Reading", _PROGRESS_STEP_COUNT))
            completed_steps = 0

            def report_progress(progress_fraction: float) -> None:
                nonlocal completed_steps
                increment = int(progress_fraction * _PROGRESS_STEP_COUNT) - completed_steps
                if increment > 0:
                    advance_progress(increment)
                    completed_steps += increment

            yield (
                Table(source, required_column_name, headerless=options["headerless"]),
                report_progress,
            )
        except PacSizeError as error:
            if len(options["data"]) > 1 and not isinstance(error, FileError):
                error.args = (f"{error.args[0]} That is in {quote_value(path)}.",)
            raise


@contextmanager
def report_file_errors(path: str) -> Iterator[None]:
    """Translate an error in reading `path` into a FileError that names it."""
    try:
        yield
        return
    except EOFError, zlib.error, gzip.BadGzipFile:
        reason = "it is truncated or damaged gzip. Compress it again."
    except OSError as error:
        reason = f"cannot read it: {error.strerror or error}. Check the path."
    except UnicodeError:
        reason = (
            "it is truncated, binary or in another encoding. Name that, as in `encoding=cp1250`, "
            "or save it again as UTF-8."
        )
    except FileError as error:
        reason = error.args[0]
    raise FileError(f"`data` {quote_value(path)}: {reason}")


def _get_referenced_columns(options: Options) -> list[str]:
    names = [options.get(option) for option in _COLUMN_OPTIONS]
    for option in _COLUMN_LIST_OPTIONS:
        value = options.get(option) or ""
        names += (value if isinstance(value, str) else ",".join(value)).split(",")
    return [name for name in names if name]


def materialize_file(name: str) -> Path:
    """Return a seekable, uncompressed file for `name`, which is "-" for standard input.

    A pipe or a gzip file is read only once, into the temporary directory.
    """
    if name != "-" and os.path.isdir(name):
        raise FileError("it is a directory. Name a file in it, or join its parts into one file.")
    if name == "-" or not os.path.isfile(path := Path(os.path.realpath(name))):
        path = _copy_pipe(name, _get_file_version(0 if name == "-" else name)[:2])
    with path.open("rb") as file:
        is_gzip = file.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE
    return _decompress_file(path, _get_file_version(path)) if is_gzip else path


def _get_file_version(file: Path | str | int) -> tuple[int, ...]:
    """Return a cache key: the device and inode of `file`, then its size and modification time."""
    status = os.stat(file)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@cache
def _copy_pipe(name: str, _version: tuple[int, ...]) -> Path:
    path = get_temporary_directory() / create_name("pipe")
    with (
        open(0 if name == "-" else name, "rb", closefd=name != "-") as pipe,
        open_temporary_file(path) as copy,
    ):
        shutil.copyfileobj(pipe, copy)
    return path


@cache
def _decompress_file(path: Path, _version: tuple[int, ...]) -> Path:
    output_path = get_temporary_directory() / create_name("gzip")
    decompress_gzip(path, output_path)
    return output_path
