"""Tokenization of column names."""

import re

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def split_name_into_words(name: str) -> list[str]:
    """Return the lower-case words of `name`, split at punctuation, spaces and camelCase."""
    return re.findall(r"[^\W\d_]+|\d+", _CAMEL_CASE_BOUNDARY.sub(" ", name).casefold())


def get_last_key(name: str) -> str:
    """Return the last nested key of `name`, as lower-case words joined by underscores."""
    return "_".join(split_name_into_words(name.rpartition(".")[2]))
