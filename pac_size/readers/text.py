"""A text file in any supported encoding, as UTF-8."""

import codecs
import io
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TextIO

lazy import chardet

from pac_size.exceptions import FileError, InvalidParameterError
from pac_size.readers.engine import create_name, get_temporary_directory, open_temporary_file

# Among all that chardet knows, a short Western file can pass for several others.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "cp1250", "cp1251", "gb18030", "cp932"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_BLOCK_SIZE = 2**16
_MIN_START_LINES = 25
_MAX_START_LENGTH = 2**24


class TextFile:
    """The text of a file."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        """Decode `path` from `encoding`, or from the detected encoding if that is None."""
        try:
            "".encode(encoding or "ascii")
        except LookupError, ValueError:
            raise InvalidParameterError(
                "encoding", encoding, "give a name such as cp1250."
            ) from None
        native_encoding = None if encoding else _get_native_encoding(path)
        self.encoding = encoding or native_encoding or _detect_encoding(path)
        """The encoding of the original file."""
        self.path = path if native_encoding else _transcode_file(path, self.encoding)
        """The text in valid UTF-8, with no byte order mark or NUL. It may be a temporary copy."""
        self.size = self.path.stat().st_size

    def open_text(self, offset: int = 0) -> TextIO:
        """Open the text at the byte `offset`, without translating line terminators."""
        file = self.path.open("rb")
        file.seek(offset)
        return io.TextIOWrapper(file, encoding="utf-8", newline="")

    def contains_bytes(self, character: bytes) -> bool:
        """Return whether the single byte `character` occurs in the text."""
        return any(character in block for block in _read_blocks(self.path))

    @cached_property
    def start(self) -> str:
        """The first lines."""
        with self.open_text() as file:
            text = file.read(_BLOCK_SIZE)
            for _ in range(max(1, _MIN_START_LINES - text.count("\n"))):
                text += file.readline(_MAX_START_LENGTH - len(text))
        return text


def _read_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _BLOCK_SIZE), b"")


def _get_native_encoding(path: Path) -> str | None:
    """Return ascii or utf-8 if DuckDB can read all of `path` without transcoding, or else None."""
    decoder, is_ascii = codecs.getincrementaldecoder("utf-8")(), True
    try:
        for index, block in enumerate(_read_blocks(path)):
            if b"\0" in block or (index == 0 and block.startswith(codecs.BOM_UTF8)):
                return None
            is_ascii &= decoder.decode(block).isascii()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return None
    return "ascii" if is_ascii else "utf-8"


def _detect_encoding(path: Path) -> str:
    """Return the encoding that chardet detects from all the bytes of `path`."""
    data = path.read_bytes()
    settings: Any = {"include_encodings": _ENCODINGS, "compat_names": False}
    if encoding := chardet.detect(data, max_bytes=len(data), **settings)["encoding"]:
        return encoding
    raise FileError("it is binary, or in an unusual encoding. Save it as CSV, or give `encoding`.")


def _transcode_file(path: Path, encoding: str) -> Path:
    """Return a temporary UTF-8 copy of `path`, which is in `encoding`."""
    copy_path = get_temporary_directory() / create_name("text")
    with path.open(encoding=encoding, newline="") as file, open_temporary_file(copy_path) as copy:
        for index, text in enumerate(iter(partial(file.read, _BLOCK_SIZE), "")):
            if "\0" in text:
                raise FileError("it holds NUL bytes, as binary files do. Save it again as CSV.")
            copy.write((text if index else text.removeprefix("\ufeff")).encode())
    return copy_path
