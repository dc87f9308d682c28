"""Real-valued classifier scores: parsing, the positive class, and predictions at a threshold."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.messages import format_truncated_list, quote_value
from pac_size.tables.values import format_value, infer_value_type, parse_number

_CONVENTIONAL_CLASSES = (("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"))


class BinaryClasses(NamedTuple):
    """The names of the positive class, and of all the others together."""

    positive: str
    negative: str


def parse_probabilities(model: str, values: Sequence[Any]) -> Sequence[float | None]:
    """Return the `values` of `model` as real numbers, or None where one is missing."""
    try:
        numbers = list(map(float, values))
    except TypeError, ValueError, OverflowError:
        numbers = [math.nan]
    if not math.isnan(sum(numbers)):
        return numbers
    number_by_value = {value: _parse_probability(model, value) for value in set(values)}
    return list(map(number_by_value.__getitem__, values))


def _parse_probability(model: str, value: object) -> float | None:
    if infer_value_type(text := format_value(value)) == "missing":
        return None
    if text.strip().casefold().lstrip("+-") in ("inf", "infinity"):
        return float(text)
    if (number := parse_number(text)) is None:
        reason = f"{quote_value(text)} is not a number. For predicted classes, use `predictions`."
        raise InvalidParameterError("probabilities", model, reason)
    return float(number)


def name_binary_classes(classes: Collection[str], positive: str | None) -> BinaryClasses:
    """Return `positive`, or the conventional one of `classes`, and a name for the rest."""
    if positive is None:
        class_by_key = {name.casefold(): name for name in classes}
        for pair in _CONVENTIONAL_CLASSES:
            if len(class_by_key) == len(classes) and class_by_key.keys() <= set(pair):
                return BinaryClasses(*(class_by_key.get(name, name) for name in pair))
        raise ParameterCombinationError(
            "`probabilities` needs `positive`, the class that higher values indicate. Choose from "
            f"{format_truncated_list(list(map(quote_value, sorted(classes))))}."
        )
    others = [name for name in classes if name != positive]
    return BinaryClasses(positive, others[0] if len(others) == 1 else f"not {positive}")


def predict_classes(
    probabilities: Sequence[float | None], threshold: float, classes: BinaryClasses
) -> list[str]:
    """Return the positive one of `classes` where `probabilities` reach `threshold`."""
    return [
        "" if value is None else classes.positive if value >= threshold else classes.negative
        for value in probabilities
    ]
