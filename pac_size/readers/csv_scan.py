"""A count of the records of delimited text that DuckDB can read without normalization.

Even in strict mode, DuckDB accepts surplus separators and spaces around quotes, needs one type of
line terminator, and may drop rows after a stray quote. A *regular* record has the table's width,
the file's line terminator, quotes only around whole cells, and no space before a cell.
"""

import re
from collections import deque
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from pac_size.readers.csv_dialect import MAX_CELL_LENGTH, Dialect
from pac_size.tables.row_filter import FOOTER_WINDOW

_BLOCK_SIZE = 2**15


class RegularSpan(NamedTuple):
    """Consecutive regular data rows, followed by enough records to find the footer among them."""

    stop_offset: int
    record_count: int
    is_rest_regular: bool
    """Whether the records from `stop_offset` to the end of the file are regular too."""


class RecordScanner:
    """Verifies the structure of records with byte operations, without parsing their cells."""

    def __init__(self, dialect: Dialect, width: int, terminator: str) -> None:
        self._is_quoted, self._separator = dialect.is_quoted, dialect.separator.encode()
        self._terminator = terminator.encode()
        self._skeleton = self._separator * (width - 1) + self._terminator
        self._cell_bytes = bytes(set(range(256)).difference(self._separator + b"\r\n"))
        boundary = re.escape(self._separator) + b'\r\n"'
        self._stray_quote = re.compile(b'"(?:[^%b]|(?<=[^%b]"))' % (boundary, boundary))
        self.max_record_size = 0
        """An upper bound on the bytes of each regular record so far."""
        self.has_multiline_cells = False

    def scan_records(
        self, file: BinaryIO, line_pattern: re.Pattern[str], on_offset: Callable[[int], None]
    ) -> RegularSpan:
        """Read `file` up to a block that is irregular, or that `line_pattern` occurs in."""
        boundaries, total = deque([(file.tell(), 0)]), 0
        while block := self._read_block(file):
            record_count = self.count_records(block)
            if record_count is None or line_pattern.search(f"\n{block.decode()}"):
                break
            total += record_count
            boundaries.append((file.tell(), total))
            while total - boundaries[1][1] >= FOOTER_WINDOW:
                boundaries.popleft()
            on_offset(file.tell())
        return RegularSpan(*boundaries[0], is_rest_regular=not block)

    def _read_block(self, file: BinaryIO) -> bytes:
        """Return the next lines of `file`, up to a line terminator that is outside quotes."""
        block = file.read(_BLOCK_SIZE) + file.readline(MAX_CELL_LENGTH)
        if self._is_quoted and b'"' in block and block.count(b'"') % 2:
            lines = bytearray(block)
            while len(lines) < MAX_CELL_LENGTH and (line := file.readline(MAX_CELL_LENGTH)):
                lines += line
                if line.count(b'"') % 2:
                    break
            block = bytes(lines)
        is_unterminated = block and not block.endswith(b"\n")
        return block + self._terminator if is_unterminated else block

    def count_records(self, block: bytes) -> int | None:
        """Return the number of records in `block`, or None unless all are regular."""
        if len(block) >= MAX_CELL_LENGTH:
            return None
        self.max_record_size = max(self.max_record_size, len(block))
        if self._is_quoted and b'"' in block:
            parts = block.split(b'"')
            block, quoted_text = b'"'.join(parts[::2]), b"".join(parts[1::2])
            if len(parts) % 2 == 0 or self._stray_quote.search(block):
                return None
            if b"\n" in quoted_text or b"\r" in quoted_text:
                self.has_multiline_cells = True
                if self._separator == b"\t" and b"\t" in quoted_text:
                    return None  # The quotes may be text, and enclose whole rows.
        if b" " in block and (
            block.startswith(b" ") or b"\n " in block or self._separator + b" " in block
        ):
            return None
        skeleton = block.translate(None, self._cell_bytes)
        record_count = len(skeleton) // len(self._skeleton)
        is_regular = skeleton == self._skeleton * record_count and (
            self._terminator == b"\n" or block.count(self._terminator) == record_count
        )
        return record_count if is_regular else None
