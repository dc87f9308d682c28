"""Limits on the decompressed size of gzip files and zip archives."""

from pathlib import Path
lazy import gzip
lazy import zipfile

from pac_size.exceptions import FileError
from pac_size.readers.engine import open_temporary_file

_MAX_SIZE_AT_ANY_RATIO = 250 * 10**6
_MAX_RATIO = 100
_BLOCK_SIZE = 2**20


def check_decompressed_size(size: int, compressed_size: int) -> None:
    """Raise FileError if `size` exceeds both 250 MB and 100 times `compressed_size`, in bytes."""
    if size > max(_MAX_SIZE_AT_ANY_RATIO, _MAX_RATIO * compressed_size):
        raise FileError(
            f"it decompresses to over {_MAX_SIZE_AT_ANY_RATIO:,} bytes and over {_MAX_RATIO} "
            "times its size, which is the limit. Decompress it first, or save it as plain text."
        )


def check_archive_size(archive: zipfile.ZipFile, compressed_size: int) -> None:
    """Apply `check_decompressed_size` to the sizes that the members of `archive` declare."""
    check_decompressed_size(sum(member.file_size for member in archive.infolist()), compressed_size)


def decompress_gzip(path: Path, output_path: Path) -> None:
    """Write the content of the gzip file `path` to `output_path`, within the size limit."""
    compressed_size = path.stat().st_size
    with gzip.open(path) as file, open_temporary_file(output_path) as output:
        while block := file.read(_BLOCK_SIZE):
            check_decompressed_size(file.tell(), compressed_size)
            output.write(block)
