"""Evaluation of formulas at three precisions: floats, then mpmath if floats are inconclusive.

A formula takes an `Arithmetic` and returns the terms of a sum. The magnitudes of the terms bound
the rounding error of the sum, which determines whether the next precision is needed.
"""

import decimal
import math
import operator
import threading
from collections.abc import Callable, Iterator
from functools import cache
from types import ModuleType

lazy import mpmath

Real = float  # Or an mpmath number, which has the same operators.
Terms = tuple[Real, ...]
Formula = Callable[["Arithmetic"], Terms]

_PRECISIONS = (53, 140, 1400)
# A term is assumed accurate to 2^7 units in the last place. _MIN_MAGNITUDE pads small sums.
_TOLERANCE_BITS = 7
_MIN_MAGNITUDE = 10_000
# Extra decimal digits, which absorb the rounding error of a million operations.
_GUARD_DIGITS = 12
# mpmath functions change the context's precision temporarily, so they are not thread-safe.
_MPMATH_LOCK = threading.RLock()


class Arithmetic:
    """The operations that formulas may use, accurate to `bits` binary digits."""

    def __init__(
        self,
        bits: int,
        library: ModuleType,
        ratio: Callable[[int, int], Real],
        lgamma: Callable[[int], Real],
    ) -> None:
        self.bits = bits
        self.divide_integers = ratio
        self.lgamma = lgamma
        self.log: Callable[[Real], Real] = library.log
        self.log1p: Callable[[Real], Real] = library.log1p
        self.exp: Callable[[Real], Real] = library.exp
        self.expm1: Callable[[Real], Real] = library.expm1
        self.sqrt: Callable[[Real], Real] = library.sqrt
        self.ln2: Real = self.log(2)
        self.ln_2pi: Real = self.log(2 * library.pi)
        self.negligible: Real = ratio(1, 2**bits)
        self.evaluate_rational: Callable[..., Real] = operator.call
        """Call a function that uses only rational operations on the real numbers that follow."""

    def convert_integer(self, integer: int) -> Real:
        """Return `integer` as a real number of this precision."""
        return self.divide_integers(integer, 1)

    def ln(self, numerator: int, denominator: int = 1) -> Real:
        """Return the log of `numerator` / `denominator` to full relative precision, at any size."""
        if numerator == 0:
            return -math.inf
        bit_length_difference = abs(numerator.bit_length() - denominator.bit_length())
        if bit_length_difference <= 1:
            return self.log1p(self.divide_integers(numerator - denominator, denominator))
        if bit_length_difference <= 1000:
            return self.log(self.divide_integers(numerator, denominator))
        return self.log(numerator) - self.log(denominator)

    def bound_rounding_error(self, magnitude: Real) -> Real:
        """Bound the rounding error of a sum whose terms' absolute values add up to `magnitude`."""
        return (magnitude + _MIN_MAGNITUDE) * self.negligible * 2.0**_TOLERANCE_BITS


FLOAT = Arithmetic(_PRECISIONS[0], math, operator.truediv, math.lgamma)


@cache
def create_mpmath_arithmetic(bits: int) -> Arithmetic:
    """Return an arithmetic that is accurate to `bits` binary digits.

    It uses a private mpmath context, so the caller's mpmath settings have no effect.
    """
    context = mpmath.mp.clone()
    context.prec = 2 * bits

    def convert_integer(integer: int) -> Real:
        # mpmath takes quadratic time to strip the trailing zero bits of a huge integer.
        excess_bits = max(0, integer.bit_length() - 2 * context.prec)
        converted: Real = context.ldexp(integer >> excess_bits, excess_bits)
        return converted

    def divide_integers(numerator: int, denominator: int) -> Real:
        return convert_integer(numerator) / convert_integer(denominator)

    def evaluate_rational(function: Callable[..., object], *operands: Real) -> Real:
        # `decimal` is compiled, so its operators are about 20 times as fast as mpmath's.
        with decimal.localcontext(decimal_context):
            result = function(*(+decimal.Decimal(str(operand)) for operand in operands))
            converted: Real = context.mpf(str(result).lower())
        return converted

    decimal_context = decimal.Context(
        prec=math.ceil(bits * math.log10(2)) + _GUARD_DIGITS,
        rounding=decimal.ROUND_HALF_EVEN,
        Emin=decimal.MIN_EMIN,
        Emax=decimal.MAX_EMAX,
        traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
    )
    arithmetic = Arithmetic(bits, context, divide_integers, context.loggamma)
    arithmetic.evaluate_rational = evaluate_rational
    arithmetic.log = lambda x: context.log(convert_integer(x) if isinstance(x, int) else x)
    return arithmetic


def iter_estimates(formula: Formula) -> Iterator[tuple[Arithmetic, Real, Real]]:
    """Yield (arithmetic, value, error bound) for the sum of `formula`, at increasing precision."""
    try:
        terms = formula(FLOAT)
    except ArithmeticError, ValueError:
        pass  # An intermediate value is outside the range of floats.
    else:
        value = sum(terms)
        if math.isfinite(value):
            yield FLOAT, value, FLOAT.bound_rounding_error(sum(map(abs, terms)))
        elif value > 0 and min(terms) > -1e250:
            yield FLOAT, value, 0.0  # A term overflowed, and no negative term can offset it.
    for bits in _PRECISIONS[1:]:
        with _MPMATH_LOCK:
            arithmetic = create_mpmath_arithmetic(bits)
            terms = formula(arithmetic)
        yield arithmetic, sum(terms), arithmetic.bound_rounding_error(sum(map(abs, terms)))


def evaluate_with_exact_sign(formula: Formula) -> Real:
    """Return the sum of `formula`, at a precision that determines its sign.

    A sum that equals zero to 300 decimal places is treated as an exact tie, such as (1/2)^2 against
    1/4. If the terms are too large to reach that accuracy, the result is positive, so it proves
    nothing.
    """
    for _, value, error in iter_estimates(formula):
        if abs(value) > error or abs(value) == math.inf:
            return value
    return 0.0 if error < 1e-300 else error


def round_exponential(formula: Formula, digits: int, *, round_up: bool) -> tuple[int, int]:
    """Return (mantissa, exponent) with mantissa * 10^exponent approximating e^(sum of `formula`).

    The mantissa has `digits` digits, and is rounded up if `round_up`, otherwise down.
    """
    for arithmetic, value, error in iter_estimates(formula):
        if value == math.inf or error > 1e-3:
            continue
        ln10 = arithmetic.ln(10)
        exponent = _round_down(value / ln10) - digits + 1
        low, high = (arithmetic.exp(value - exponent * ln10 + offset) for offset in (-error, error))
        mantissa = int(high)
        if int(low) == mantissa:
            mantissa += round_up
            break
    # Without a break, an integer lies between `low` and `high` at every precision: a tie.
    return (mantissa // 10, exponent + 1) if mantissa == 10**digits else (mantissa, exponent)


def _round_down(value: Real) -> int:
    """Return the floor of `value`. `math.floor` would convert an mpmath number to a float."""
    truncated = int(value)
    return truncated - (value < truncated)
