"""Directed (conservative) rounding and formatting of numbers, without conversion to float."""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from numbers import Integral, Real
from typing import Any
lazy from fractions import Fraction

from pac_size.core.numerics.arithmetic import FLOAT, Formula, round_exponential
from pac_size.core.numerics.lazy_integers import LazyInteger
from pac_size.core.numerics.search import SIZE_GRID, get_power_of_ten

SIGNIFICANT_DIGITS = 6
MAX_PRINTED_LOG = 1e300
DECIMAL_CONTEXT = Context(prec=110, Emin=MIN_EMIN, Emax=MAX_EMAX)
"""The context for decimal arithmetic, so that the caller's decimal context has no effect."""

_LOG_DIGITS = 8
_MAX_EXACT_LOG = 42  # e^42 is slightly above 10^18.


def _create_operator(name: str) -> Callable[..., Any]:
    """Return the arithmetic method `name` of `FloatCompatibleDecimal`."""

    def apply_operator(self: Decimal, *operands: Any) -> Any:
        if operands and isinstance(operands[0], Integral):  # NumPy's integers are not ints.
            operands = int(operands[0]), *operands[1:]
        elif operands and isinstance(operands[0], Real):
            return getattr(float(self), name)(float(operands[0]), *operands[1:])
        return make_float_compatible(getattr(Decimal, name)(self, *operands))

    return apply_operator


class FloatCompatibleDecimal(Decimal):
    """An exact decimal whose arithmetic with a float gives a float instead of a TypeError.

    Arithmetic with an integer or a decimal gives this class, so that expressions can be chained.
    """

    __add__, __radd__ = map(_create_operator, ("__add__", "__radd__"))
    __sub__, __rsub__ = map(_create_operator, ("__sub__", "__rsub__"))
    __mul__, __rmul__ = map(_create_operator, ("__mul__", "__rmul__"))
    __truediv__, __rtruediv__ = map(_create_operator, ("__truediv__", "__rtruediv__"))
    __floordiv__, __rfloordiv__ = map(_create_operator, ("__floordiv__", "__rfloordiv__"))
    __mod__, __rmod__ = map(_create_operator, ("__mod__", "__rmod__"))
    __divmod__, __rdivmod__ = map(_create_operator, ("__divmod__", "__rdivmod__"))
    __pow__, __rpow__ = map(_create_operator, ("__pow__", "__rpow__"))
    __neg__, __pos__ = map(_create_operator, ("__neg__", "__pos__"))
    __abs__, __round__ = map(_create_operator, ("__abs__", "__round__"))


def make_float_compatible(value: Any) -> Any:
    """Return `value` as a `FloatCompatibleDecimal` if it is a decimal, and otherwise unchanged."""
    if isinstance(value, Decimal) and not isinstance(value, FloatCompatibleDecimal):
        return FloatCompatibleDecimal(value)
    return value


class RoundedDecimal(FloatCompatibleDecimal):
    """A result of directed rounding. It is printed with all of its significant digits."""

    @classmethod
    def from_ratio(cls, value: Fraction, *, round_up: bool) -> RoundedDecimal:
        """Round `value` to six significant digits: up if `round_up`, otherwise down."""
        if value in (-1, 0, 1):
            return cls(int(value))
        context = Context(
            SIGNIFICANT_DIGITS, "ROUND_CEILING" if round_up else "ROUND_FLOOR", MIN_EMIN
        )
        rounded = context.divide(*value.as_integer_ratio())
        return cls(f"{rounded:.{SIGNIFICANT_DIGITS - 1}e}")

    @classmethod
    def from_log(
        cls, formula: Formula, *, round_up: bool, digits: int = SIGNIFICANT_DIGITS
    ) -> RoundedDecimal:
        """Round e^(sum of `formula`) to `digits` digits: up if `round_up`, otherwise down."""
        mantissa, exponent = round_exponential(formula, digits, round_up=round_up)
        return cls(f"{mantissa}e{exponent}")

    @classmethod
    def from_float_log(cls, ln_value: float, *, round_up: bool) -> RoundedDecimal:
        """Round e^`ln_value` to six digits: up if `round_up`, otherwise down.

        `ln_value` is treated as exact, so it must already include its rounding error.
        """
        return cls.from_log(
            lambda arithmetic: (arithmetic.divide_integers(*ln_value.as_integer_ratio()),),
            round_up=round_up,
        )


class FixedPointArray:
    """Probabilities as integer multiples of 10^-`decimal_places`; faster than a list of Decimal."""

    def __init__(self, scaled: list[int], decimal_places: int) -> None:
        self.scaled, self.decimal_places = scaled, decimal_places

    @classmethod
    def from_decimal(cls, value: Decimal) -> FixedPointArray:
        """Return an array whose only element is `value`."""
        decimal_places = -int(value.as_tuple().exponent)
        return cls([int(Fraction(value) * 10**decimal_places)], decimal_places)

    def to_decimals(self) -> list[Decimal]:
        """Return the elements as decimals without trailing zeros."""
        context = Context(max(self.decimal_places, 1) + 1, Emin=MIN_EMIN)
        return [
            Decimal(f"{scaled}e-{self.decimal_places}").normalize(context) for scaled in self.scaled
        ]

    def format_values(self) -> list[str]:
        """Return the elements in the format of `format_input_decimal`."""
        decimal_places, multiplier = (
            max(self.decimal_places, 3),
            10 ** max(3 - self.decimal_places, 0),
        )
        scale = 10**decimal_places  # Adding it preserves leading zeros; its digit is sliced off.
        digits = [str(scale + scaled * multiplier) for scaled in self.scaled]
        return [f"0.{text[1:4]}{text[4:].rstrip('0')}" for text in digits]


def format_input_decimal(value: Decimal) -> str:
    """Format `value` exactly, with at least three decimal places."""
    integer_part, _, decimals = f"{value:f}".partition(".")
    return f"{integer_part}.{decimals.rstrip('0'):0<3}"


def format_rounded_decimal(value: Decimal) -> str:
    """Format `value` with all of its digits, in scientific notation outside [1e-4, 1e7)."""
    if value == 1:
        return "1"
    if -5 < value.adjusted() < 7:
        return f"{value:f}"
    text = _format_scientific("".join(map(str, value.as_tuple().digits)), value.adjusted())
    return f"-{text}" if value < 0 else text


def format_integer(value: int, *, round_up: bool = True) -> str:
    """Format `value` exactly below 10^18, otherwise to seven digits, rounded up if `round_up`."""
    if value < SIZE_GRID.exact_below:
        return str(value)
    rounded = SIZE_GRID.round_up(value) if round_up else SIZE_GRID.round_down(value)
    exponent = SIZE_GRID.get_exponent(rounded)
    return _format_scientific(
        str(rounded // get_power_of_ten(exponent)), exponent + SIZE_GRID.digits - 1
    )


def format_lazy_integer(count: LazyInteger) -> str:
    """Format `count` like `format_integer`, without building it if it is large."""
    if count.ln(FLOAT) < _MAX_EXACT_LOG:
        return format_integer(count.build_value())
    mantissa, exponent = round_exponential(
        lambda arithmetic: (count.ln(arithmetic),), SIZE_GRID.digits, round_up=True
    )
    return _format_scientific(str(mantissa), exponent + SIZE_GRID.digits - 1)


def round_log_up(count: LazyInteger) -> RoundedDecimal:
    """Return the natural logarithm of `count`, rounded up to eight significant digits."""
    if count.ln(FLOAT) == 0:
        return RoundedDecimal(0)
    return RoundedDecimal.from_log(
        lambda arithmetic: (arithmetic.log(count.ln(arithmetic)),),
        round_up=True,
        digits=_LOG_DIGITS,
    )


def format_with_separators(value: int | LazyInteger, *, round_up: bool = True) -> str:
    """Format `value` like `format_integer`, with thousands separators.

    A lazy integer is rounded up regardless of `round_up`, and is written as e^(x) if its logarithm
    reaches `MAX_PRINTED_LOG`.
    """
    if isinstance(value, LazyInteger) and value.ln(FLOAT) >= MAX_PRINTED_LOG:
        return f"e^({format_rounded_decimal(round_log_up(value))})"
    text = (
        format_lazy_integer(value)
        if isinstance(value, LazyInteger)
        else format_integer(value, round_up=round_up)
    )
    return f"{int(text):,}" if text.isdigit() else text


def format_compact_number(value: int | Fraction | Decimal) -> str:
    """Format `value` for a formula: in full if it terminates, otherwise to ten digits."""
    if isinstance(value, int):
        return format_integer(value)
    exact = (
        value if isinstance(value, Decimal) else DECIMAL_CONTEXT.divide(*value.as_integer_ratio())
    )
    exact = exact.normalize(DECIMAL_CONTEXT)
    return (
        f"{exact:.10g}" if len(exact.as_tuple().digits) > DECIMAL_CONTEXT.prec - 5 else f"{exact:g}"
    )


def format_percentage(
    value: Decimal | float, *, round_up: bool = True, complement: bool = False
) -> str:
    """Format `value`, or 1 - `value` if `complement`, as a percentage.

    A `RoundedDecimal` is first rounded to three digits: up if `round_up`, otherwise down. A float
    is rounded to the nearest three digits, and any other decimal keeps all of its digits.
    """
    exact = Decimal(f"{value:.3g}") if isinstance(value, float) else value
    if isinstance(value, RoundedDecimal):
        exact = Context(
            3, "ROUND_CEILING" if round_up else "ROUND_FLOOR", DECIMAL_CONTEXT.Emin
        ).plus(value)
    if complement:
        exact = DECIMAL_CONTEXT.subtract(1, max(exact, Decimal("1e-12")))
    scaled = exact.scaleb(2, DECIMAL_CONTEXT).normalize(DECIMAL_CONTEXT)
    return f"{scaled:f}%" if scaled.adjusted() > -12 else f"{format_compact_number(scaled)}%"


def _format_scientific(digits: str, exponent: int) -> str:
    return f"{digits[0]}.{digits[1:]}e{exponent:+03d}"
