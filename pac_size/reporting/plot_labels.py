"""The text of a plot: row labels that are short and distinct, and confidence levels."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import takewhile
from typing import Any

from pac_size.core.numerics.digits import format_percentage
from pac_size.core.problems.problem import Cell, Row
from pac_size.reporting.columns import format_cell

_SYMBOLS = {"epsilon": "ε", "delta": "δ"}
_UNPREFIXED_COLUMNS = ("space", "bound", "guarantee", "rule", "model", "metric", "class", "group")
_LABEL_LENGTHS = (40, 60, 90)
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


def find_varying_columns(rows: Sequence[Row], columns: Iterable[str]) -> list[str]:
    """Return the `columns` that have more than one value in `rows`."""
    return [column for column in columns if len({row.get(column) for row in rows}) > 1]


def describe_rows(
    rows: Sequence[Row], columns: Sequence[str], *, is_title: bool = False
) -> list[str]:
    """Return a label for each of `rows` from its cells in `columns`. Empty cells are omitted.

    With `is_title`, a text cell is prefixed with its column name, as a number always is.
    """
    labels: list[list[str]] = [[] for _ in rows]
    for column in columns:
        texts = [_format_label_cell(column, row.get(column)) for row in rows]
        short_texts = shorten_names(filter(None, texts))
        is_bare = column in _UNPREFIXED_COLUMNS and not is_title
        prefix = "" if is_bare else f"{_SYMBOLS.get(column, column)} = "
        for label, text in zip(labels, texts, strict=True):
            if text:
                label.append(prefix + short_texts[text])
    return list(map(", ".join, labels))


def shorten_names(names: Iterable[str]) -> dict[str, str]:
    """Map each of `names` to an abbreviation that differs from those of the others."""
    originals = list(dict.fromkeys(names))
    trimmed = originals
    if originals[1:] and max(map(len, originals)) > _LABEL_LENGTHS[0]:
        trimmed = _trim_common_directories(originals)
    for max_length in _LABEL_LENGTHS:
        labels = [_elide_middle(name, max_length) for name in trimmed]
        if len(set(labels)) == len(labels):
            return dict(zip(originals, labels, strict=True))
    return {
        name: f"{_elide_middle(name, _LABEL_LENGTHS[0])} #{number}"
        for number, name in enumerate(originals, 1)
    }


def describe_confidence(deltas: Iterable[Any], *, is_one_sided: bool) -> str:
    """Return a phrase such as "95% two-sided" for the failure probabilities `deltas`."""
    levels = [format_percentage(d, complement=True) for d in sorted(set(deltas), reverse=True)]
    text = " to ".join((levels[0], levels[-1])) if levels[2:] else " and ".join(levels)
    return f"{text} {'one' if is_one_sided else 'two'}-sided"


def _format_label_cell(column: str, cell: Cell) -> str:
    text = format_cell(column, cell)
    return f"{cell:g}" if isinstance(cell, Decimal) and len(text) > 12 else text


def _trim_common_directories(paths: Sequence[str]) -> list[str]:
    """Elide the leading components that all `paths` share and, if still long, the trailing ones."""
    components = [re.split(r"[/\\]", path) for path in paths]
    if count := _count_common_prefix([parts[:-1] for parts in components]):
        components = [[_ELLIPSIS, *parts[count:]] for parts in components]
    is_long = max(len("/".join(parts)) for parts in components) > _LABEL_LENGTHS[0]
    if is_long and (count := _count_common_prefix([parts[:0:-1] for parts in components])):
        components = [[*parts[:-count], _ELLIPSIS] for parts in components]
    return list(map("/".join, components))


def _count_common_prefix(sequences: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))))


def _elide_middle(text: str, max_length: int) -> str:
    half = max_length // 2
    return text if len(text) <= max_length else text[: half - 1] + _ELLIPSIS + text[-half:]
