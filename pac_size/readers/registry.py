"""The registry of file formats. Detection uses content, so it also works on standard input."""

import re
from collections.abc import Collection
from pathlib import Path

from pac_size.exceptions import FileError, ParameterCombinationError
from pac_size.readers import csv_reader, json_reader, parquet_reader, workbook_reader
from pac_size.readers.file_format import ReadOptions, ReadRequest
from pac_size.tables.source import Source

__all__ = ["FILE_FORMATS", "ReadOptions", "open_source"]

FILE_FORMATS = (
    workbook_reader.FILE_FORMAT,
    parquet_reader.FILE_FORMAT,
    json_reader.FILE_FORMAT,
    csv_reader.FILE_FORMAT,
)
"""The first match is used. Binary formats precede text formats, and CSV matches any file."""

_UNSUPPORTED_FORMATS = (
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it with zstd -d"),
    (rb"BZh[1-9]1AY&SY", "compressed with bz2", "Unpack it with bunzip2"),
    (rb"\xfd7zXZ\x00", "compressed with xz", "Unpack it with unxz"),
    (rb"(?i)(\s*%.*\n)*\s*@relation\b", "ARFF", "Save it as CSV"),
)


def open_source(
    path: Path, options: ReadOptions, column_names: Collection[str], *, needs_all_columns: bool
) -> Source:
    """Open `path` with the first matching format, and reject `options` that it does not accept.

    `column_names` are the columns that the call names. With `needs_all_columns`, it uses every one.
    """
    request = ReadRequest(path, options, column_names, needs_all_columns)
    if not request.prefix:
        raise FileError("it is empty. Give a table with a header and rows.")
    for signature, description, hint in _UNSUPPORTED_FORMATS:
        if re.match(signature, request.prefix):
            raise FileError(f"it is {description}, which is not read. {hint}.")
    file_format = next(candidate for candidate in FILE_FORMATS if candidate.matches_file(request))
    source = file_format.open_source(request)
    for option, value in options._asdict().items():
        if value is not None and option not in file_format.accepted_options:
            raise ParameterCombinationError(
                f"`{option}` does not apply to {source.description}. Remove it."
            )
    return source
