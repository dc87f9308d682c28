"""Format messages for the command and for the Python API.

A message names parameters in backticks, as in "add `error_rate`" or "use `space=test errors=0`".
Each front end formats them in its own syntax.
"""

import re
from collections.abc import Callable, Iterable, Sequence
lazy from difflib import get_close_matches

ParameterFormatter = Callable[[list[list[str]]], str]
"""Formats a list of parameters, each a name and an optional value."""

_PARAMETER_PATTERN = r"`([^`]+)`"
_MAX_VALUE_LENGTH = 60
MAX_LISTED_ITEMS = 60


def format_message(text: str, formatter: ParameterFormatter) -> str:
    """Format the parameters in `text` with `formatter`, and restore escaped backticks."""

    def format_match(match: re.Match[str]) -> str:
        return formatter([token.split("=", 1) for token in match[1].split()])

    return re.sub(_PARAMETER_PATTERN, format_match, text).replace("\0", "`")


def format_python_keywords(parameters: list[list[str]]) -> str:
    """Format `parameters` as Python keyword arguments."""

    def format_literal(value: str) -> str:
        return value if re.fullmatch(r"[\d.]+(e-?\d+)?|True", value) else repr(value)

    return ", ".join("=".join([name, *map(format_literal, value)]) for name, *value in parameters)


def escape_control_characters(text: str) -> str:
    """Escape the control characters in `text`, so that a terminal does not interpret them."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )


def escape_text(text: str) -> str:
    """Escape control characters and backticks, so that `text` is never parsed as a parameter."""
    return escape_control_characters(text).replace("`", "\0")


def quote_value(value: object) -> str:
    """Return `value` quoted, escaped and truncated for use in a message."""
    try:
        text = str(value)
    except ValueError:  # Python limits the digits in an int-to-str conversion.
        return "(a very long number)"
    if len(text) > _MAX_VALUE_LENGTH:
        text = text[: _MAX_VALUE_LENGTH - 3] + "..."
    return f"'{escape_text(text)}'"


def format_truncated_list(entries: Sequence[str], total: int = 0) -> str:
    """Join the first `entries` and count the rest, out of `total` if `entries` is incomplete."""
    omitted_count = (total or len(entries)) - MAX_LISTED_ITEMS
    return ", ".join(entries[:MAX_LISTED_ITEMS]) + (
        f" and {omitted_count:,} more" if omitted_count > 0 else ""
    )


def format_suggestion(name: str, candidates: Iterable[str]) -> str:
    """Suggest the closest match to `name` in `candidates`, or return "" if there is none."""
    candidates_by_key = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(name.casefold()[:_MAX_VALUE_LENGTH], candidates_by_key, n=1)
    return f" Did you mean {quote_value(candidates_by_key[matches[0]])}?" if matches else ""
