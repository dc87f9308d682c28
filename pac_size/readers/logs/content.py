"""JSON parsing, content hashes and dotted paths, which the log readers share."""

import json
from collections.abc import Iterable, Iterator
from typing import Any
lazy import hashlib

from pac_size.exceptions import FileError
from pac_size.messages import escape_text
from pac_size.readers.logs.log_format import LogFile, ScoreValue
from pac_size.tables.values import format_value

MAX_LINE_BYTES = 2**27
"""The size limit of one line of a JSON Lines log."""

_ABSENT = object()


def hash_content(value: object) -> str:
    """Return a hash of the JSON `value` that does not depend on the order of object keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def get_field(record: object, path: str, default: object = None) -> Any:
    """Return the value at the dotted `path` in `record`, or `default`. Keys may contain dots."""
    if not isinstance(record, dict):
        return default
    if path in record:
        return record[path]
    for key, child in record.items():
        if isinstance(child, dict) and path.startswith(f"{key}."):
            value = get_field(child, path[len(key) + 1 :], _ABSENT)
            if value is not _ABSENT:
                return value
    return default


def format_field(value: object) -> str:
    """Return the JSON `value` as the text of a cell. A list or an object stays JSON."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True)
    return format_value(value)


def read_dotted_field(records: Iterable[object], path: str) -> list[str] | None:
    """Return the text at the dotted `path` in each of `records`, or None if none has it."""
    values = [get_field(record, path, _ABSENT) for record in records]
    if all(value is _ABSENT for value in values):
        return None
    return ["" if value is _ABSENT else format_field(value) for value in values]


def convert_score(value: object) -> ScoreValue:
    """Return a JSON number or Boolean as a float, null or NaN as None, and other values as text."""
    if value is None or value != value:
        return None
    if isinstance(value, int | float):
        try:
            return float(value)
        except OverflowError:
            pass
    return format_field(value)


def create_file_error(name: str, location: str, cause: str) -> FileError:
    """Return the error for `cause` at `location`, such as "line 3" or "", in the file `name`."""
    # The name is not truncated, as the files of one directory differ only near the end.
    return FileError(", ".join(filter(None, [f"'{escape_text(name)}'", location])) + f": {cause}")


def parse_json(content: bytes, name: str, line_number: int = 1) -> Any:
    """Return the value of `content`, which starts at `line_number` of the file `name`."""
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        line_number += error.lineno - 1
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        cause = f"invalid JSON at column {error.colno} ({reason})."
    except UnicodeDecodeError as error:
        line_number += content.count(b"\n", 0, error.start)
        cause = f"invalid {error.encoding.upper()} ({error.reason})."
    except RecursionError:
        cause = "the JSON is nested too deeply."
    except ValueError:
        cause = "an integer has too many digits."
    raise create_file_error(name, f"line {line_number}", f"{cause} Use an intact copy of the log.")


def decode_prefix(file: LogFile) -> str:
    """Return the first characters of the JSON `file`, without leading whitespace."""
    return file.prefix.decode(json.detect_encoding(file.prefix), "ignore").lstrip()


def read_first_record(file: LogFile) -> dict[str, Any]:
    """Return the first object of the JSON Lines `file`, which is empty if the line is invalid."""
    try:
        return next((record for _, record in iter_json_lines(file)), {})
    except FileError:
        return {}


def iter_json_lines(file: LogFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the line number and the object of each non-blank line of `file`."""
    name, encoding = file.name, json.detect_encoding(file.prefix)
    # Invalid UTF-8 passes through as bytes, so that `parse_json` reports its line.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    line_number = 0
    try:
        with file.path.open(encoding=encoding, errors=errors, newline="\n") as stream:
            while line := stream.readline(MAX_LINE_BYTES + 1):
                line_number += 1
                location = f"line {line_number}"
                content = line.encode(errors="surrogateescape")
                if len(content) > MAX_LINE_BYTES:
                    cause = f"the line exceeds the limit of {MAX_LINE_BYTES >> 20} MiB."
                    raise create_file_error(name, location, cause)
                if not (content := content.rstrip()):
                    continue
                if not isinstance(record := parse_json(content, name, line_number), dict):
                    raise create_file_error(name, location, "expected a JSON object.")
                yield line_number, record
    except UnicodeDecodeError as error:
        cause = f"invalid {encoding.upper()} ({error.reason}). Use an intact copy of the log."
        raise create_file_error(name, f"after line {line_number}", cause) from None
