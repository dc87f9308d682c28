"""Integers that may be too large to build, such as 2^(10^30), represented by their logarithms."""

import math
from collections.abc import Callable, Sequence

from pac_size.core.numerics.arithmetic import FLOAT, Arithmetic, Real
lazy from pac_size.core.numerics.logmath import (
    compute_log_combinations,
    compute_log_factorial,
    compute_log_subset_count,
)

# Below e^3000 a number is cheap to build. Above it, n - k equals n at every precision in use.
_MAX_BUILD_LOG = 3000
# More significant bits than any arithmetic in use has.
MANTISSA_BITS = 4000


class LazyInteger:
    """A positive integer. `ln` returns its logarithm; `build` returns its value, if small."""

    def __init__(self, ln: Callable[[Arithmetic], Real], build: Callable[[], int]) -> None:
        self._compute_log, self._build = ln, build
        self._logs: dict[Arithmetic, Real] = {}
        self._value: int | None = None

    def ln(self, arithmetic: Arithmetic) -> Real:
        """Return the logarithm in `arithmetic`, or infinity if it overflows."""
        if arithmetic not in self._logs:
            try:
                self._logs[arithmetic] = self._compute_log(arithmetic)
            except OverflowError:
                self._logs[arithmetic] = math.inf
        return self._logs[arithmetic]

    def build_value(self) -> int:
        """Return the integer itself."""
        if self._value is None:
            self._value = self._build()
        return self._value

    def is_small(self) -> bool:
        """Return whether the integer is cheap to build."""
        return self.ln(FLOAT) < _MAX_BUILD_LOG

    def compute_capped_value(self, cap: int) -> int:
        """Return min(self, `cap`), without building an integer far above `cap`."""
        return cap if self.ln(FLOAT) > math.log(cap) + 1 else min(self.build_value(), cap)


def wrap_integer(n: int) -> LazyInteger:
    """Return `n` as a lazy integer."""
    return LazyInteger(lambda arithmetic: arithmetic.ln(n), lambda: n)


def multiply_integers(*factors: LazyInteger) -> LazyInteger:
    """Return the product of `factors`."""

    def compute_log(arithmetic: Arithmetic) -> Real:
        logs = [factor.ln(arithmetic) for factor in factors]
        return math.fsum(logs) if arithmetic is FLOAT else sum(logs)

    return LazyInteger(compute_log, lambda: math.prod(factor.build_value() for factor in factors))


def raise_to_power(base: int | LazyInteger, exponent: int | LazyInteger) -> LazyInteger:
    """Return `base` raised to `exponent`."""
    if base == 1 or exponent == 0:
        return wrap_integer(1)
    lazy_base = wrap_integer(base) if isinstance(base, int) else base
    lazy_exponent = wrap_integer(exponent) if isinstance(exponent, int) else exponent

    def compute_log(arithmetic: Arithmetic) -> Real:
        multiplier = (
            arithmetic.convert_integer(lazy_exponent.build_value())
            if lazy_exponent.is_small()
            else arithmetic.exp(lazy_exponent.ln(arithmetic))
        )
        return lazy_base.ln(arithmetic) * multiplier

    return LazyInteger(compute_log, lambda: lazy_base.build_value() ** lazy_exponent.build_value())


def sum_powers_of_two(terms: Sequence[tuple[int, int]]) -> LazyInteger:
    """Return the sum of coefficient * 2^exponent over the (coefficient, exponent) `terms`.

    The log rounds each term up to a multiple of 2^-MANTISSA_BITS times the largest power.
    """

    def sum_shifted(shift: int) -> int:
        return sum(
            coefficient << (exponent - shift)
            if exponent >= shift
            else -(-coefficient >> (shift - exponent))
            for coefficient, exponent in terms
        )

    shift = max(0, max(exponent for _, exponent in terms) - MANTISSA_BITS)
    mantissa = sum_shifted(shift)
    return LazyInteger(
        lambda arithmetic: arithmetic.ln(mantissa) + shift * arithmetic.ln2, lambda: sum_shifted(0)
    )


def create_factorial(n: int) -> LazyInteger:
    """Return the factorial of `n`."""
    return LazyInteger(
        lambda arithmetic: compute_log_factorial(arithmetic, n), lambda: math.factorial(n)
    )


def count_combinations(n: LazyInteger, k: int) -> LazyInteger:
    """Return the binomial coefficient binom(`n`, `k`)."""
    return LazyInteger(
        _create_selection_log_function(compute_log_combinations, n, k),
        lambda: math.comb(n.build_value(), k),
    )


def count_subsets(n: LazyInteger, k: int) -> LazyInteger:
    """Return Phi(`n`, `k`): the number of subsets with at most `k` of `n` elements."""

    def build_value() -> int:
        return sum(
            math.comb(n.build_value(), subset_size)
            for subset_size in range(n.compute_capped_value(k) + 1)
        )

    return LazyInteger(_create_selection_log_function(compute_log_subset_count, n, k), build_value)


def select_minimum(*counts: LazyInteger) -> LazyInteger:
    """Return the minimum of `counts`."""

    def compute_log(arithmetic: Arithmetic) -> Real:
        return min(count.ln(arithmetic) for count in counts)

    def build_value() -> int:
        return min(
            count.build_value() for count in counts if count.ln(FLOAT) < compute_log(FLOAT) + 1
        )

    return LazyInteger(compute_log, build_value)


def _create_selection_log_function(
    compute_exact_log: Callable[[Arithmetic, int, int], Real], n: LazyInteger, k: int
) -> Callable[[Arithmetic], Real]:
    def compute_log(arithmetic: Arithmetic) -> Real:
        if n.is_small():
            return compute_exact_log(arithmetic, n.build_value(), k)
        return k * n.ln(arithmetic) - compute_log_factorial(arithmetic, k)

    return compute_log
