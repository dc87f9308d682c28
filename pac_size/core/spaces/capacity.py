"""The capacity of a hypothesis space: its size, growth function and VC dimension."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from pac_size.core.numerics.arithmetic import Arithmetic, Real, evaluate_with_exact_sign
from pac_size.core.numerics.lazy_integers import LazyInteger
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible


class Symbol(NamedTuple):
    """A variable in a formula, with its meaning and value for the report."""

    letter: str
    meaning: str
    value: int | LazyInteger


class Measure(NamedTuple):
    """A complexity measure of a space on m points, such as ln tau(m), and its formula."""

    formula: str
    evaluate_at: Callable[[Arithmetic, int], Real]
    symbols: Callable[[], Sequence[Symbol]] = tuple
    """Computes the variables that are specific to this formula."""
    hypotheses: LazyInteger | None = None
    """The number of hypotheses, if the measure is its logarithm."""
    is_fallback: bool = False
    """Whether it only restates |H|, for which the finite-class bounds are always tighter."""


class Size(NamedTuple):
    """An upper bound on the number of hypotheses, and its formula."""

    formula: str
    number: LazyInteger

    def create_measure(self) -> Measure:
        """Return the measure ln|H|, which also bounds ln tau(m) for every m."""
        compute_log_size = self.number.ln
        return Measure(
            f"|H| <= {self.formula}",
            lambda arithmetic, _: compute_log_size(arithmetic),
            hypotheses=self.number,
        )


class Capacity:
    """The proved bounds for one space. Every size and growth function is an upper bound."""

    def __init__(
        self,
        *,
        size: Size | None = None,
        growth: Sequence[Measure] = (),
        vc_min: int | None = None,
        vc_max: int | None = None,
        symbols: Sequence[Symbol] = (),
    ) -> None:
        self.size = size
        self.growth = tuple(growth)
        self.vc_min = vc_min
        self.symbols = symbols
        self.named_measures: dict[str, Measure] = {}
        self._known_vc_max = vc_max

    def add_measure(self, name: str, measure: Measure) -> Capacity:
        """Register `measure` under `name`, for bounds that require it, and return this capacity."""
        self.named_measures[name] = measure
        return self

    @property
    def log_growth_bounds(self) -> tuple[Measure, ...]:
        """All upper bounds on ln tau(m), including ln|H|."""
        return (*self.growth, self.size.create_measure()) if self.size else self.growth

    @cached_property
    def vc_max(self) -> int:
        """An upper bound on the two-class VC dimension, which is below any m with tau(m) < 2^m."""
        known_vc_max = self._known_vc_max
        if known_vc_max is not None and known_vc_max == self.vc_min:
            return known_vc_max
        residuals = [
            partial(_compute_shattering_residual, measure) for measure in self.log_growth_bounds
        ]
        derived_vc_max = (
            find_min_feasible(residuals, SIZE_GRID, initial_guess=self.vc_min or 1)[0] - 1
        )
        return derived_vc_max if known_vc_max is None else min(derived_vc_max, known_vc_max)


def _compute_shattering_residual(growth: Measure, m: int) -> Real:
    """Return ln(tau(m) / 2^m), which is at most 0 only if `growth` rules out shattering."""
    # The last term makes the inequality strict, by more than the floating-point rounding error.
    return evaluate_with_exact_sign(
        lambda arithmetic: (
            growth.evaluate_at(arithmetic, m),
            -arithmetic.convert_integer(m) * arithmetic.ln2,
            arithmetic.divide_integers(m + 10**7, 10**13),
        )
    )
