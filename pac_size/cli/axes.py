"""Sweep axes: lists and ranges of values. A range uses constant memory."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from pac_size.core.numerics.digits import FixedPointArray
from pac_size.exceptions import InvalidParameterError, PacSizeError
from pac_size.messages import quote_value
from pac_size.parameters import parsing
from pac_size.parameters.definitions import Parameter

MAX_ROWS = 10**7


class NumericAxis:
    """Ranges of integers or, with `decimal_places`, of fixed-point probabilities."""

    def __init__(self, ranges: list[range], decimal_places: int | None) -> None:
        self._ranges, self._decimal_places = ranges, decimal_places

    def __len__(self) -> int:
        return sum(map(len, self._ranges))

    def __iter__(self) -> Iterator[Any]:
        scaled = chain.from_iterable(self._ranges)
        return scaled if self._decimal_places is None else map(self._unscale_value, scaled)

    def get_extremes(self) -> list[Any]:
        """Return the minimum and, if it differs, the maximum."""
        endpoints = [value_range[index] for value_range in self._ranges for index in (0, -1)]
        return [self._unscale_value(scaled) for scaled in sorted({min(endpoints), max(endpoints)})]

    def iter_batches(self, batch_size: int) -> Iterator[FixedPointArray]:
        """Yield the probabilities in arrays of at most `batch_size` values."""
        remaining = chain.from_iterable(self._ranges)
        while scaled := list(islice(remaining, batch_size)):
            yield FixedPointArray(scaled, self._decimal_places or 0)

    def _unscale_value(self, scaled: int) -> int | Decimal:
        return (
            scaled
            if self._decimal_places is None
            else FixedPointArray([scaled], self._decimal_places).to_decimals()[0]
        )


Axis = NumericAxis | list[Any]


def get_axis_extremes(axis: Axis) -> list[Any]:
    """Return the values that suffice to validate `axis`: its extremes, or all of a list."""
    return axis.get_extremes() if isinstance(axis, NumericAxis) else axis


def parse_axes(parameters: Mapping[str, Parameter], texts: Mapping[str, Any]) -> dict[str, Axis]:
    """Parse an axis for each of `parameters` whose entry in `texts` is not None."""
    names = (name for name in parameters if texts[name] is not None)
    return {name: parse_axis(name, texts[name], parameters[name]) for name in names}


def parse_axis(option: str, text: str, parameter: Parameter) -> Axis:
    """Parse `text`, such as 3, 1%,5%, 1:5 or 0.01:0.1:0.01, with the parser of `parameter`."""
    if not parameter.sweeps:
        return [parameter.parse(option, text)]
    if parameter.choices:
        return list(
            dict.fromkeys(
                parameter.parse(option, item) for item in parsing.parse_list(option, text)
            )
        )
    if option not in ("epsilon", "delta") and "," in text and re.fullmatch(r"0,\d+%", text):
        hint = (
            f"write {text.replace(',', '.')} with a decimal point, or 0%{text[1:]} for two values."
        )
        raise InvalidParameterError(option, text, hint)
    range_parts = [
        _parse_range_parts(option, text, str(item), parameter)
        for item in parsing.parse_list(option, text)
    ]
    if isinstance(range_parts[0][0], int):
        if "," in text and re.fullmatch(r"[\d,]*,0\d[\d,]*", text):
            hint = "A comma separates values, so write no thousands separators."
            raise InvalidParameterError(option, text, f"one of these values starts with 0. {hint}")
        return NumericAxis([_create_range(option, text, parts) for parts in range_parts], None)
    if any(len(parts) == 2 for parts in range_parts):
        raise InvalidParameterError(
            option, text, "this range needs a step. Write it like 0.01:0.05:0.01."
        )
    decimal_places = max(0, *(-part.as_tuple().exponent for parts in range_parts for part in parts))
    scaled = (
        [
            numerator * 10**decimal_places // denominator
            for numerator, denominator in map(Decimal.as_integer_ratio, parts)
        ]
        for parts in range_parts
    )
    return NumericAxis([_create_range(option, text, parts) for parts in scaled], decimal_places)


def _parse_range_parts(option: str, text: str, item: str, parameter: Parameter) -> list[Any]:
    """Parse the start, and the optional stop and step, of one `item` of the list `text`."""
    parts = item.split(":")
    if len(parts) > 3:
        raise InvalidParameterError(option, text, "a range is start:stop or start:stop:step.")
    if len(parts) == 3 and not parts[2].casefold().partition("e")[0].strip("0.% "):
        raise InvalidParameterError(
            option, text, "the step is zero or missing. Give a step above 0."
        )
    try:
        return [parameter.parse(option, part) for part in parts]
    except PacSizeError as error:
        if parts == [text]:
            raise
        reason, hint = error.args[0].removeprefix(f"`{option}` "), ""
        if re.match(r"\s*\d+,", text):
            hint = " A comma separates values: use a decimal point and no thousands separators."
        error.args = (f"`{option}` {quote_value(text)}, at {reason}{hint}",)
        raise


def _create_range(option: str, text: str, parts: Sequence[int]) -> range:
    start, stop, step = (*parts, 1)[:3] if len(parts) > 1 else (parts[0], parts[0], 1)
    if stop < start:
        raise InvalidParameterError(option, text, "the range's stop is below its start. Swap them.")
    if step < 1 or (stop - start) // step >= MAX_ROWS:
        hint = f"the limit is {MAX_ROWS:,} rows. Shorten the range or give a larger step."
        raise InvalidParameterError(option, text, hint)
    return range(start, stop + 1, step)
