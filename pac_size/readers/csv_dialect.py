"""Detection of the separator and quoting of delimited text, and its records in Python."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TextIO
lazy from _csv import Reader

from pac_size.exceptions import FileError, InvalidParameterError
from pac_size.messages import quote_value
from pac_size.readers.text import TextFile

MAX_CELL_LENGTH = 2**24
MAX_LINE_LENGTH = 2**26
_SEPARATORS = "\t|;,"  # Where several fit equally well, the one that is rarest inside cells wins.
_LONG_SAMPLE_LENGTH = 2**20
_DECIMAL_COMMA_PATTERN = r"\s*[-+]?\d+(\.\d{3})*,\d+([eE][-+]?\d+)?\s?%?\s*"
_QUOTED_CELL = '"[^"]*"'


class Dialect(NamedTuple):
    """How a file delimits its cells."""

    separator: str
    is_quoted: bool = True
    has_decimal_commas: bool = False
    """Whether the file is one column, in which a comma is a decimal separator."""

    def format_description(self) -> str:
        """Return a phrase such as "separated by ','"."""
        if self.has_decimal_commas:
            return "one column with decimal commas"
        return f"separated by {quote_value(self.separator)}{'' if self.is_quoted else ', unquoted'}"

    def create_reader(self, file: TextIO) -> Reader:
        """Return a strict reader of the records of `file`."""
        csv.field_size_limit(MAX_CELL_LENGTH)
        lines = _read_lines(file)
        if self.separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )


def detect_dialect(file: TextFile, separator_name: str | None) -> Dialect:
    """Return the dialect of `file`, with the separator `separator_name` unless that is None."""
    if separator_name is not None:
        separator = _parse_separator(separator_name)
    else:
        lines = list(filter(str.strip, file.start.splitlines()))
        if _is_column_with_row_names(lines):
            separator = " "
        elif _is_decimal_comma_column(lines):
            return Dialect(";", has_decimal_commas=True)
        else:
            separator = _sniff_separator(file.start)
    return Dialect(separator, is_quoted=separator != "\t" or not _is_unquoted_tsv(file))


def _read_lines(file: TextIO) -> Iterator[str]:
    for line in iter(partial(file.readline, MAX_LINE_LENGTH + 1), ""):
        if len(line) > MAX_LINE_LENGTH:
            raise FileError(
                f"a line is longer than the limit of {MAX_LINE_LENGTH:,} characters. Check its "
                "line terminators, or remove its long cells."
            )
        yield line


def _parse_separator(name: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(name, name)
    if len(separator) != 1 or separator in '"\r\n':
        raise InvalidParameterError(
            "separator", separator, "give one character, or the word tab or space."
        )
    return separator


def _has_row_numbers(lines: list[str], separator: str) -> bool:
    """Return whether `lines` start with 1, 2, 3 and so on, each followed by `separator`."""
    numbered_lines = enumerate(lines, start=1)
    return len(lines) > 2 and all(line.startswith(f"{n}{separator}") for n, line in numbered_lines)


def _is_column_with_row_names(lines: list[str]) -> bool:
    """Return whether `lines` are what R's write.table writes for one column."""
    if len(lines) < 2 or not re.fullmatch(rf'{_QUOTED_CELL}|[^\s",;|]+', lines[0]):
        return False
    row_name = r"\d+" if _has_row_numbers(lines[1:], " ") else _QUOTED_CELL
    return all(re.fullmatch(rf'{row_name} ({_QUOTED_CELL}|[^\s"]+)', line) for line in lines[1:])


def _is_decimal_comma_column(lines: list[str]) -> bool:
    """Return whether `lines` have a heading, and no separator other than decimal commas."""
    if not lines or re.search(f"[{_SEPARATORS}]", lines[0]) or _has_row_numbers(lines[1:], ","):
        return False
    marked_lines = list(filter(re.compile(f"[{_SEPARATORS}]").search, lines))
    return bool(marked_lines) and all(
        map(re.compile(_DECIMAL_COMMA_PATTERN).fullmatch, marked_lines)
    )


def _sniff_separator(start: str) -> str:
    """Return the separator of `start`, ignoring quoted text and lines with no separator."""
    lines = list(filter(str.strip, re.sub(_QUOTED_CELL, "x", start).splitlines()))
    del lines[200 if len(start) < _LONG_SAMPLE_LENGTH else 5 :]
    marked_lines = [line for line in lines if re.search(f"[{_SEPARATORS}]", line)]
    if 2 * len(marked_lines) <= len(lines):
        return " " if all(" " in line.strip() for line in lines) else ","
    sample, sniffer = re.sub(f"[^\n{_SEPARATORS}]+", "x", "\n".join(marked_lines)), csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # No count is constant, so the reader will report a row of the wrong width.
        return max(_SEPARATORS, key=sample.count)


def _is_unquoted_tsv(file: TextFile) -> bool:
    """Return whether `file` fails strict quoting, and has equally many tabs on every line."""
    if not file.contains_bytes(b'"'):
        return False
    with file.open_text() as text:
        try:
            deque(Dialect("\t").create_reader(text), maxlen=0)
        except csv.Error:
            text.seek(0)
            return len({line.count("\t") for line in _read_lines(text) if line.strip()}) == 1
    return False
