"""Read the JSON members of an Inspect `.eval` file, which is a zip archive."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
lazy import zipfile
lazy import zlib
lazy from compression import zstd

from pac_size.exceptions import FileError
from pac_size.messages import quote_value
from pac_size.readers.logs.content import create_file_error, parse_json
from pac_size.readers.logs.log_format import LogFile

HEADER_MEMBER = "header.json"
START_MEMBER = "_journal/start.json"
MAX_DECOMPRESSED_BYTES = 2**31
"""The size limit of the members that are in memory at one time."""

_SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<26xHH")
"""A member's local header, which ends with the lengths of its name and its extra field."""
_ADVICE = "Use an intact copy of the log."


class Archive:
    """An open `.eval` file. Of several members with one name, the last is read."""

    def __init__(self, name: str, stream: IO[bytes], zip_file: zipfile.ZipFile) -> None:
        self.name = name
        self.members = {member.filename: member for member in zip_file.infolist()}
        self._stream = stream
        self._zip_file = zip_file

    def check_size(self, member_names: list[str]) -> None:
        """Raise if the members `member_names` together decompress to more than the limit."""
        if sum(self.members[name].file_size for name in member_names) > MAX_DECOMPRESSED_BYTES:
            cause = f"the decompressed size exceeds the limit of {MAX_DECOMPRESSED_BYTES:,} bytes."
            raise self.create_error(member_names[-1], cause)

    def read_json(self, member_name: str) -> Any:
        """Return the JSON value of the member `member_name`."""
        self.check_size([member_name])
        try:
            content = self._decompress(self.members[member_name])
        except (
            zipfile.BadZipFile,
            zlib.error,
            zstd.ZstdError,
            struct.error,
            EOFError,
            OSError,
            RuntimeError,  # An encrypted member, or an unsupported compression method.
            ValueError,
        ) as error:
            cause = f"cannot decompress: {quote_value(error)}. {_ADVICE}"
            raise self.create_error(member_name, cause) from None
        return parse_json(content, f"{self.name}/{member_name}")

    def create_error(self, member_name: str, cause: str) -> FileError:
        """Return the error for `cause` in the member `member_name`."""
        return create_file_error(self.name, f"member {quote_value(member_name)}", cause)

    def _decompress(self, member: zipfile.ZipInfo) -> bytes:
        """Return the content of `member`, decompressing no more than its declared size."""
        if member.compress_type != zipfile.ZIP_ZSTANDARD:
            with self._zip_file.open(member) as stream:
                return stream.read(member.file_size + 1)
        # zipfile stops after the first zstd frame, and Inspect splits large members into several.
        self._stream.seek(member.header_offset)
        lengths = _LOCAL_HEADER.unpack(self._stream.read(_LOCAL_HEADER.size))
        self._stream.seek(sum(lengths), io.SEEK_CUR)
        frames = self._stream.read(min(member.compress_size, MAX_DECOMPRESSED_BYTES))
        content = zstd.ZstdFile(io.BytesIO(frames)).read(member.file_size + 1)
        if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile("wrong size or CRC-32")
        return content


def is_zip_file(file: LogFile) -> bool:
    """Return whether `file` starts with the zip signature."""
    return file.prefix.startswith(_SIGNATURE)


def is_eval_archive(file: LogFile) -> bool:
    """Return whether the zip `file` has the members of an Inspect log."""
    # The first member identifies a truncated log too, which has no central directory.
    if file.prefix.startswith(START_MEMBER.encode(), _LOCAL_HEADER.size):
        return True
    try:
        with open_archive(file) as archive:
            return HEADER_MEMBER in archive.members or START_MEMBER in archive.members
    except FileError:
        return file.name.lower().endswith(".eval")


@contextmanager
def open_archive(file: LogFile) -> Iterator[Archive]:
    """Open the zip `file` for the duration of the context."""
    with file.path.open("rb") as stream:
        try:
            zip_file = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
            cause = f"the zip archive is truncated or corrupt: {quote_value(error)}. {_ADVICE}"
            raise create_file_error(file.name, "", cause) from None
        yield Archive(file.name, stream, zip_file)
