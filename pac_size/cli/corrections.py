"""Write the corrected command that ends an error message."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from pac_size.cli.terminal import format_flag
from pac_size.exceptions import PacSizeError
from pac_size.messages import escape_text


def format_error(error: PacSizeError, options: Mapping[str, Any]) -> str:
    """Return the message of `error`, followed by `options` with its correction applied."""
    if not error.correction:
        return str(error.args[0])
    command = shlex.join(_iter_arguments({**options, **error.correction}))
    return f"{error.args[0]} Run: pac-size {escape_text(command)}"


def _iter_arguments(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in sorted(options.items(), key=lambda item: item[0] != "data"):
        if isinstance(value, bool):
            if value or name == "header":
                yield format_flag(name if value else f"no_{name}")
        elif value is not None:
            for text in [value] if isinstance(value, str) else value:
                yield from (format_flag(name), text)
