"""The record by which a reader declares its file format, and the input that it receives."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from pac_size.readers.text import TextFile
from pac_size.tables.source import Source

_PREFIX_BYTE_COUNT = 2**16


class ReadOptions(NamedTuple):
    """The format options that the user specifies. None selects automatic detection."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class ReadRequest:
    """A file to open, with the options and columns of the call."""

    path: Path
    options: ReadOptions
    column_names: Collection[str]
    """The columns that the call names. A name with dots selects a nested field."""
    needs_all_columns: bool
    """Whether the call uses every column, or only `column_names`."""

    @cached_property
    def prefix(self) -> bytes:
        """The first bytes of the file."""
        with self.path.open("rb") as file:
            return file.read(_PREFIX_BYTE_COUNT)

    @cached_property
    def text_file(self) -> TextFile:
        """The file as text. The first access detects its encoding, and fails if it is binary."""
        return TextFile(self.path, self.options.encoding)


class FileFormat(NamedTuple):
    """How to recognize and open one file format.

    The registry imports every reader module, so each must import its libraries lazily.
    """

    matches_file: Callable[[ReadRequest], bool]
    accepted_options: tuple[Literal["sheet", "separator", "encoding"], ...]
    open_source: Callable[[ReadRequest], Source]
