"""Parse single values, from text or Python objects, within the documented limits.

The command line and the Python API share these parsers, so both reject the same values. A parser's
first argument is the parameter name for its InvalidParameterError.
"""

import re
from collections.abc import Iterable, Mapping
from decimal import Context, Decimal, InvalidOperation
from typing import NamedTuple
lazy from difflib import SequenceMatcher
lazy from fractions import Fraction

from pac_size.exceptions import InvalidParameterError, PacSizeError
from pac_size.messages import format_suggestion, quote_value

_MAX_DIGITS = 100
_MIN_EXPONENT = -1000
MAX_FEATURES = 10**6
MAX_CARDINALITY = 10**9
MAX_SAMPLE_SIZE = 10**100
_MAX_LAYERS = 1000
_MAX_INTEGER = 10**18
_MAX_SIZE_DIGITS = 4000
_FRACTION_DIGITS = 30
_MIN_SCALE_WIDTH, _SCALE_DIGITS = 1e-6, 12


def parse_integer(
    parameter: str, value: object, min_value: int = 1, max_value: int = _MAX_INTEGER
) -> int:
    """Parse `value`, such as 1000, 1e3 or 10^3, as an integer from `min_value` to `max_value`."""
    number = _try_parse_integer(value, max_value)
    if number is not None and min_value <= number <= max_value:
        return number
    limit = f"{max_value:,}" if max_value < 10**7 else f"10^{len(str(max_value)) - 1}"
    hint = " Write it without thousands separators." if "," in quote_value(value) else ""
    raise InvalidParameterError(
        parameter, value, f"give an integer from {min_value} to {limit}.{hint}"
    )


def parse_probability(
    parameter: str, value: object, *, zero_allowed: bool = False, round_up: bool = False
) -> Decimal:
    """Parse `value`, such as 0.05, 5% or 5e-2, as an exact decimal in (0, 1).

    `zero_allowed` admits 0. A Fraction is rounded to 30 digits, up if `round_up` and otherwise
    down: the caller selects the conservative direction.
    """
    if not isinstance(value, str) and isinstance(value, Fraction):
        context = Context(_FRACTION_DIGITS, "ROUND_CEILING" if round_up else "ROUND_FLOOR")
        value = context.divide(*value.as_integer_ratio())
    text = convert_to_text(value)
    number = _try_parse_proportion(text)
    if number is None or not 0 <= number < 1 or (number == 0 and not zero_allowed):
        lower_limit = "from 0" if zero_allowed else "above 0"
        hint = ""
        if "," in text:
            hint = " Use a decimal point, not a comma."
        elif number is not None and 1 < number < 100 and "%" not in text:
            hint = f" For a percentage, write {text}%."
        reason = f"give a number {lower_limit} and below 1, such as 0.05 or 5%.{hint}"
        raise InvalidParameterError(parameter, value, reason)
    if number and (number.adjusted() < _MIN_EXPONENT or len(number.as_tuple()[1]) > _MAX_DIGITS):
        reason = f"give at least 1e{_MIN_EXPONENT}, with at most {_MAX_DIGITS} significant digits."
        raise InvalidParameterError(parameter, value, reason)
    return number or Decimal(0)


class Percentage(Decimal):
    """A proportion that was written with a % sign."""


def parse_signed_number(parameter: str, value: object) -> Decimal:
    """Parse `value` as an exact decimal of either sign. A Fraction is rounded up."""
    if not isinstance(value, str) and isinstance(value, Fraction):
        value = Context(_FRACTION_DIGITS, "ROUND_CEILING").divide(*value.as_integer_ratio())
    text = convert_to_text(value).replace("\N{MINUS SIGN}", "-")
    number = _try_parse_proportion(text)
    if number is None or max(abs(number.adjusted()), len(number.as_tuple()[1])) > _MAX_DIGITS:
        hint = " Use a decimal point, not a comma." if "," in text else ""
        raise InvalidParameterError(parameter, value, f"give one number, such as 0.9 or 90%.{hint}")
    return Percentage(number) if text.endswith("%") else number


class Scale(NamedTuple):
    """The closed interval that contains all valid scores."""

    low: Decimal = Decimal(0)
    high: Decimal = Decimal(1)

    def __str__(self) -> str:
        return f"{self.low:f}:{self.high:f}"


PERCENTAGE_SCALE = Scale(high=Decimal(100))


def parse_scale(parameter: str, value: object) -> Scale:
    """Parse `value`, text such as 1:5 or a pair of numbers, as a score range."""
    endpoints = value if isinstance(value, tuple | list) else convert_to_text(value).split(":")
    numbers = [_try_parse_decimal(convert_to_text(endpoint)) for endpoint in endpoints]
    match numbers:
        case [Decimal() as low, Decimal() as high] if float(high) - float(low) >= _MIN_SCALE_WIDTH:
            if all(abs(endpoint.adjusted()) < _SCALE_DIGITS for endpoint in (low, high)):
                return Scale(low, high)
    raise InvalidParameterError(
        parameter, value, "give the minimum and the maximum, in increasing order, as in 1:5."
    )


def parse_probability_or_one(
    parameter: str, value: object, *, zero_allowed: bool = False
) -> Decimal:
    """Parse `value` as a probability in (0, 1], or in [0, 1] if `zero_allowed`."""
    if _try_parse_proportion(convert_to_text(value)) == 1:
        return Decimal(1)
    return parse_probability(parameter, value, zero_allowed=zero_allowed, round_up=True)


def parse_choice(parameter: str, value: object, choices: Iterable[str]) -> str:
    """Return the member of `choices` equal to `value`, ignoring case and hyphen or underscore."""
    text, choices_by_key = (
        convert_to_text(value),
        {name.replace("_", "-"): name for name in choices},
    )
    if name := choices_by_key.get(text.casefold().replace("_", "-")):
        return name
    choice_list = ", ".join(choices_by_key.values())
    hint = format_suggestion(text, find_spelling_corrections(text, choices_by_key.values()))
    raise InvalidParameterError(
        parameter, value, f"unknown value.{hint} Choose from {choice_list}."
    )


def find_spelling_corrections(text: str, names: Iterable[str]) -> list[str]:
    """Return the `names` that `text` misspells or abbreviates.

    Another word or number changes the meaning, as in balanced_accuracy or f2, so it matches none.
    """
    words = re.findall(r"[^\W_]+", text.casefold()[:_MAX_DIGITS])
    text_key = "".join(words)

    def is_correction(name: str) -> bool:
        name_words = re.findall(r"[^\W_]+", name.casefold())
        name_key = "".join(name_words)
        if len(words) > len(name_words) or re.findall(r"\d", text_key) != re.findall(
            r"\d", name_key
        ):
            return False
        return (
            sorted(text_key) == sorted(name_key)
            or (len(text_key) > 2 and name_key.startswith(text_key))
            or (
                text_key[:1] == name_key[:1]
                and abs(len(text_key) - len(name_key)) < 2
                and SequenceMatcher(None, text_key, name_key).ratio() >= 0.8
            )
        )

    return list(filter(is_correction, names))


def parse_flag(parameter: str, value: object) -> bool:
    """Parse `value` as a boolean: true, false, 1 or 0."""
    text = convert_to_text(value).casefold()
    if text not in ("true", "false", "1", "0"):
        raise InvalidParameterError(parameter, value, "give True or False.")
    return text in ("true", "1")


def parse_list(parameter: str, value: object) -> list[object]:
    """Split `value`, comma-separated text or a collection, into items. Ignore a trailing comma."""
    parts: list[object]
    if isinstance(value, str):
        parts = [part.strip() for part in value.strip().removesuffix(",").split(",")]
    elif isinstance(value, Iterable) and not isinstance(value, bytes | Mapping):
        parts = [part for part, _ in zip(value, range(MAX_FEATURES + 1), strict=False)]
    else:
        parts = [value]
    if not parts or any(isinstance(part, str) and not part for part in parts):
        raise InvalidParameterError(
            parameter, value, "a value is empty. Put one value between each pair of commas."
        )
    return parts


class Power(NamedTuple):
    """The unevaluated integer base^exponent."""

    base: int
    exponent: int

    def __str__(self) -> str:
        return f"{self.base}^{self.exponent}"


class LayerWidths(tuple[int, ...]):
    """The widths of a network's hidden layers."""

    def __str__(self) -> str:
        return ",".join(map(str, self))


def parse_hypothesis_count(parameter: str, value: object) -> int | Power:
    """Parse `value` as a number of hypotheses: an integer, or a power such as 2^4096."""
    if isinstance(value, int) and value > MAX_SAMPLE_SIZE:
        if value.bit_count() == 1:
            return Power(2, value.bit_length() - 1)
        if value <= 10**_MAX_SIZE_DIGITS:
            return value
        reason = f"above 10^{_MAX_SIZE_DIGITS}, write it as a power in text, such as '3^10000'."
        raise InvalidParameterError(parameter, value, reason)
    text = convert_to_text(value).casefold().replace("**", "^")
    if text.startswith("1e") and "^" not in text:
        text = "10^" + text.removeprefix("1e")
    base, caret, exponent = text.partition("^")
    numbers = (
        _try_parse_integer(base, MAX_SAMPLE_SIZE),
        _try_parse_integer(exponent, _MAX_INTEGER) if caret else 1,
    )
    if (
        "^" in exponent
        or numbers[0] is None
        or numbers[1] is None
        or numbers[0] < 1
        or numbers[1] < 0
    ):
        reason = (
            "give an integer from 1 to 10^100, such as 973, or one power of such a number "
            "with an exponent up to 10^18, such as 2^4096 or 2**4096."
        )
        raise InvalidParameterError(parameter, value, reason)
    return numbers[0] if numbers[1] == 1 else Power(numbers[0], numbers[1])


def parse_term_size(parameter: str, value: object) -> int | str:
    """Parse `value` as a feature count, or the keyword all or any."""
    keyword = convert_to_text(value).casefold()
    if keyword in ("all", "any"):
        return keyword
    if number := _try_parse_integer(value, MAX_FEATURES):
        return parse_integer(parameter, number, 1, MAX_FEATURES)
    raise InvalidParameterError(
        parameter, value, "give all, any, or the number of features that each term fixes."
    )


def parse_layers(parameter: str, value: object) -> LayerWidths:
    """Parse `value` as the widths of hidden layers."""
    repeats = parse_repeated_integers(parameter, value, _MAX_LAYERS, "layers")
    return LayerWidths(width for width, repeat_count in repeats for _ in range(repeat_count))


def parse_repeated_integers(
    parameter: str, value: object, max_count: int, item_noun: str
) -> list[tuple[int, int]]:
    """Parse `value` into (integer, repeat count) pairs, where 2x10 is (2, 10).

    The repeat counts may total `max_count`. `item_noun` names the items in the error message.
    """
    repeats = []
    for item in parse_list(parameter, value):
        number, separator, repeat_count = convert_to_text(item).casefold().partition("x")
        try:
            repeats.append(
                (
                    parse_integer(parameter, number, 1, MAX_CARDINALITY),
                    parse_integer(parameter, repeat_count) if separator else 1,
                )
            )
        except PacSizeError:
            reason = (
                f"{quote_value(item)} is not an integer from 1 to 10^9. "
                "Write a list such as 2,2,3, or 2x10 for ten of 2."
            )
            raise InvalidParameterError(parameter, value, reason) from None
    if sum(repeat_count for _, repeat_count in repeats) > max_count:
        raise InvalidParameterError(
            parameter, value, f"the limit is {max_count:,} {item_noun}. Give fewer."
        )
    return repeats


def _try_parse_integer(value: object, max_value: int) -> int | None:
    """Return `value` as an integer, or None if it is not one or exceeds `max_value`."""
    base, caret, exponent = convert_to_text(value).partition("^")
    number = _try_parse_decimal(base)
    if number is None or number.copy_abs() > max_value or number != number.to_integral_value():
        return None
    if not caret:
        return int(number)
    parsed_exponent = (
        None if "^" in exponent else _try_parse_integer(exponent, max_value.bit_length())
    )
    if parsed_exponent is None or parsed_exponent < 0 or number < 0:
        return None
    power: int = int(number) ** parsed_exponent
    return power if power <= max_value else None


def _try_parse_proportion(text: str) -> Decimal | None:
    number = _try_parse_decimal(text.removesuffix("%"))
    if number is None or not text.endswith("%"):
        return number
    sign, digits, exponent = number.as_tuple()
    return _try_parse_decimal(f"{Decimal((sign, digits, 0))}e{int(exponent) - 2}")


def _try_parse_decimal(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def convert_to_text(value: object) -> str:
    """Return `value` as stripped text.

    A float gives its shortest round-trip representation, so 0.05 is parsed as exactly 5/100.
    """
    try:
        return str(value).strip()
    except ValueError:  # An integer of thousands of digits, which exceeds every limit.
        return ""
