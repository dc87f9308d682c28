"""Parse and validate the points of a learning curve, from text or from Python sequences."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple

from pac_size.exceptions import InvalidDataError, InvalidParameterError, ParameterCombinationError
from pac_size.forecasting.power_law import MIN_SIZE_SPAN
from pac_size.messages import quote_value
from pac_size.parameters import parsing
from pac_size.parameters.parsing import PERCENTAGE_SCALE, Scale
from pac_size.tables.column_names import split_name_into_words
from pac_size.tables.values import (
    MISSING_VALUE_PATTERN,
    format_value,
    normalize_and_casefold,
    normalize_text,
    parse_number,
)

CURVE_EXAMPLE = "`curve=100=71%,200=76%,400=80%`"
_MAX_TRAINING_SIZE = 10**15
_NON_ACCURACY_PATTERN = re.compile(r"loss|entropy|perplexity|std|\b(r?mse|mae)\b")
# These match compounds such as testerror and valacc, but not preferred, vaccine or value.
_ERROR_PATTERN = re.compile(r"\berr|err(?![aeiuy])")
_ACCURACY_PATTERN = re.compile(r"accura|accs?\b")
_HELD_OUT_PATTERN = re.compile(r"val(?!ues?\b)|(?<!la)test|held|(?<!thres)hold|cv|dev")


class Point(NamedTuple):
    """One unparsed score at one training size, such as that of one fold."""

    size: object
    score: object
    is_error: bool = False
    group: str | None = None


class Curve(NamedTuple):
    """The mean held-out accuracy at each training size, in ascending order of size."""

    sizes: tuple[int, ...]
    accuracies: tuple[float, ...]


class TooFewSizesError(InvalidDataError):
    """A curve has too few sizes, or too narrow a span of them, for a forecast."""


def is_missing_value(cell: str) -> bool:
    """Return whether `cell` is empty or a standard missing-value token."""
    return MISSING_VALUE_PATTERN.fullmatch(cell.strip()) is not None


def get_group_names(cells: Sequence[str]) -> list[str]:
    """Return the group of each of `cells`. Case and spacing variants use the first spelling."""
    name_by_key = {"": "(missing)"}
    return [
        name_by_key.setdefault(normalize_and_casefold(cell), normalize_text(cell)) for cell in cells
    ]


def create_curve(points: Iterable[Point], scale: Scale | None) -> Curve:
    """Return the curve through `points`, whose scores are on `scale`.

    Scores at the same size are averaged, and missing scores are skipped.
    """
    accuracies_by_size = defaultdict(list)
    for size, score, is_error, _ in points:
        proportion = _parse_score(format_value(score), scale or Scale())
        if proportion is not None:
            accuracies_by_size[_parse_size(size)].append(1 - proportion if is_error else proportion)
    sizes = sorted(accuracies_by_size)
    means = [math.fsum(accuracies_by_size[size]) / len(accuracies_by_size[size]) for size in sizes]
    if len(sizes) < 3 or sizes[-1] < MIN_SIZE_SPAN * sizes[0]:
        raise TooFewSizesError(
            f"`curve` needs scores at three sizes or more, the largest at least {MIN_SIZE_SPAN} "
            f"times the smallest, as in {CURVE_EXAMPLE}. It has them at {quote_value(sizes)}."
        )
    if means[-1] < 0.5 and all(current < previous for previous, current in pairwise(means)):
        raise InvalidDataError(
            "`curve` gets worse at every step and ends below one half, so errors and accuracies "
            "are probably mixed up. Give accuracies, or errors in a column with err in its name."
        )
    return Curve(tuple(sizes), tuple(means))


def _parse_size(size: object) -> int:
    try:
        return parsing.parse_integer("curve", format_value(size), 1, _MAX_TRAINING_SIZE)
    except InvalidParameterError:
        hint = "a size is an integer count of training examples, with no thousands separators."
        raise InvalidParameterError("curve", format_value(size), hint) from None


def _parse_score(cell: str, scale: Scale) -> float | None:
    """Return `cell` on `scale` as a proportion, or None if it is a missing value."""
    if is_missing_value(cell):
        return None
    number = parse_number(cell.strip().removesuffix("%") if scale == PERCENTAGE_SCALE else cell)
    if number is None or not scale.low <= number <= scale.high:
        hint = "" if scale == PERCENTAGE_SCALE else " For percentages, add `scale=0:100`."
        raise InvalidParameterError(
            "curve", cell, f"a score is an accuracy from {scale.low} to {scale.high}.{hint}"
        )
    return float(number - scale.low) / float(scale.high - scale.low)


def is_error_column(name: str) -> bool:
    """Return whether column `name` has error rates. Raise for a loss or a training score."""
    normalized_name = re.sub(r"[\W_]+", " ", name.casefold())
    if _NON_ACCURACY_PATTERN.search(normalized_name):
        raise InvalidParameterError(
            "curve", name, "that is no accuracy. Name a held-out accuracy or error rate."
        )
    if re.search(r"\btrain", normalized_name) and not _HELD_OUT_PATTERN.search(normalized_name):
        raise InvalidParameterError(
            "curve", name, "a training score forecasts nothing. Name a held-out one."
        )
    words = " ".join(split_name_into_words(name))
    return bool(_ERROR_PATTERN.search(words)) and not _ACCURACY_PATTERN.search(words)


def parse_points(text: str) -> Iterator[Point]:
    """Yield the points in `text`, such as 100=71%,200=76%."""
    for item in parsing.parse_list("curve", text):
        size, equals, score = str(item).partition("=")
        if not equals or not score.strip():
            hint = f"write each point as size=accuracy, as in {CURVE_EXAMPLE}, or add `data=FILE`."
            raise InvalidParameterError("curve", item, hint)
        yield Point(size, score)


def convert_points(sizes: Any, scores: Any, by: Any = None) -> Iterator[Point]:
    """Yield a point for each of `scores`, which has a score or a row of them for each of `sizes`.

    `by`, if not None, has the group of each size.
    """
    name = getattr(scores, "name", None)
    is_error = isinstance(name, str) and is_error_column(name)
    sizes, scores = _convert_to_list("sizes", sizes), _convert_to_list("scores", scores)
    if len(sizes) != len(scores):
        raise ParameterCombinationError(
            f"Give a score, or a row of them, for each size. There are {len(sizes):,} `sizes` and "
            f"{len(scores):,} `scores`."
        )
    groups: Sequence[str | None] = [None] * len(sizes)
    if by is not None:
        groups = get_group_names([format_value(value) for value in _convert_to_list("by", by)])
        if len(groups) != len(sizes):
            raise ParameterCombinationError(
                f"`by` has {len(groups):,} values and `sizes` has {len(sizes):,}. Give one group "
                "for each size."
            )
    for size, row, group in zip(sizes, scores, groups, strict=True):
        is_row = isinstance(row, Iterable) and not isinstance(row, str)
        for score in _convert_to_list("scores", row) if is_row else [row]:
            yield Point(size, score, is_error, group)


def _convert_to_list(parameter: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InvalidParameterError(
            parameter, values, "give a list or an array, in the order of the sizes."
        )
    if hasattr(values, "to_pylist"):
        return list(values.to_pylist())
    return list(values.to_numpy() if hasattr(values, "to_numpy") else values)
