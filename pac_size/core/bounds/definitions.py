"""The definition of a bound, and its application to a hypothesis space and a guarantee."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple
lazy from fractions import Fraction

from pac_size.core.numerics.arithmetic import Arithmetic, Real, Terms, evaluate_with_exact_sign
from pac_size.core.spaces import Space
from pac_size.core.spaces.capacity import Measure

type Rational = Fraction
"""For record fields, whose annotations would otherwise import `fractions` at start-up."""

VACUOUS_LOG_FAILURE: Terms = (1.0,)
ORIGINAL_DERIVATION = "Derived for pac-size and not peer reviewed; the proof is in docs/bounds.md"

BoundKind = Literal["no errors", "error", "noise", "gap", "two-sided", "margin"]
"""What a bound proves. "margin" is a generalization gap that shrinks if errors are capped."""
GENERALIZATION_GAP_KINDS: tuple[BoundKind, ...] = ("gap", "two-sided", "margin")


class BoundArguments(NamedTuple):
    """The numeric arguments of a bound."""

    samples: int
    errors: int
    epsilon: Rational
    noise: Rational | int = 0
    is_two_sided: bool = False


class CapacityRequirement(NamedTuple):
    """The capacity measure that a bound requires of a hypothesis space."""

    description: str
    find_measures: Callable[[Space], Sequence[Measure]] | str
    """A function that returns the measures, if any, or a key of the space's `named_measures`."""


class Bound(NamedTuple):
    """An inequality, with the metadata that the solver and the report use."""

    name: str
    compute_log_failure: Callable[[Arithmetic, Measure, BoundArguments], Terms]
    kind: BoundKind
    requirement: CapacityRequirement
    statement: str
    source: str
    rank: int = 9
    """The tie-breaker of automatic selection: the lowest rank is reported."""
    named_only: bool = False
    """Whether automatic selection excludes the bound."""
    covered_models: str = ""
    """The models that the bound covers, if not all hypotheses in the space."""
    select_parameters: (
        Callable[[Arithmetic, Measure, BoundArguments], dict[str, int | Rational]] | None
    ) = None
    """A function that returns the values selected for the bound's free parameters."""
    closed_form_size: tuple[Callable[[Space, Decimal, Decimal], int], str] | None = None
    """A sample size formula that replaces the search, and its statement."""

    @property
    def symbolic_statement(self) -> str:
        """The statement with symbols instead of values."""
        return self.statement.replace("{H}", "|H|").replace("{", "").replace("}", "")


class BoundStrategy(NamedTuple):
    """The kinds of bound that a problem accepts, and how it applies them."""

    direct: tuple[BoundKind, ...] = ()
    """The kinds of bound that prove the guarantee directly."""
    via_generalization_gap: tuple[BoundKind, ...] = ("gap", "two-sided")
    """The kinds that prove it by bounding true error minus empirical error."""
    gap_fraction: Rational | int = 1
    """The fraction of epsilon that is allocated to the generalization gap."""
    is_two_sided: bool = False
    caps_error_count: bool = False
    """Whether the error count caps the guarantee. Otherwise its rate is subtracted from epsilon."""
    noise: Rational | int = 0


class AppliedBound(NamedTuple):
    """A bound applied to one capacity measure of a space, under one strategy."""

    bound: Bound
    space: Space
    measure_index: int
    strategy: BoundStrategy
    uses_half_delta: bool = False
    """Whether delta is divided equally between this bound and another."""
    is_data_dependent: bool = False
    """Whether a choice depends on the observed errors, so delta is divided among error counts."""

    @property
    def measure(self) -> Measure:
        """The capacity measure. Only its index is stored, because closures cannot be pickled."""
        return get_measures(self.bound.requirement, self.space)[self.measure_index]

    @property
    def uses_generalization_gap(self) -> bool:
        """Whether the guarantee is derived from a bound on the generalization gap."""
        return self.bound.kind in self.strategy.via_generalization_gap

    @property
    def tail_count(self) -> int:
        """The number of tails that divide delta: 2 for a one-sided bound used on both sides."""
        return (
            2 if self.strategy.is_two_sided and self.bound.kind not in ("two-sided", "noise") else 1
        )

    def get_delta_divisor(self, errors: int) -> int:
        """Return the Bonferroni divisor of delta for an error count of `errors`."""
        return (
            self.tail_count
            * (1 + self.uses_half_delta)
            * ((errors + 1) * (errors + 2) if self.is_data_dependent else 1)
        )

    def get_arguments(self, samples: int, errors: int, epsilon: Fraction) -> BoundArguments:
        """Convert the problem's `samples`, `errors` and `epsilon` to the bound's arguments."""
        strategy = self.strategy
        if self.uses_generalization_gap and not strategy.caps_error_count:
            epsilon = epsilon if strategy.gap_fraction == 1 else epsilon * strategy.gap_fraction
            epsilon, errors = epsilon - Fraction(errors, samples) if errors else epsilon, samples
        return BoundArguments(
            samples, min(errors, samples), epsilon, strategy.noise, strategy.is_two_sided
        )

    def compute_log_failure(
        self, arithmetic: Arithmetic, samples: int, errors: int, epsilon: Fraction
    ) -> Terms:
        """Return terms that sum to an upper bound on ln P(the guarantee fails).

        The guarantee is for `epsilon`, with `errors` errors on `samples` i.i.d. examples.
        """
        arguments = self.get_arguments(samples, errors, epsilon)
        if arguments.epsilon.numerator <= 0 or (
            errors >= samples and not self.strategy.caps_error_count
        ):
            return VACUOUS_LOG_FAILURE
        if errors and self.bound.kind == "no errors":
            return VACUOUS_LOG_FAILURE
        return *self.bound.compute_log_failure(arithmetic, self.measure, arguments), arithmetic.log(
            self.get_delta_divisor(errors)
        )

    def compute_log_residual(
        self, samples: int, errors: int, epsilon: Fraction, delta: Fraction
    ) -> Real:
        """Return ln(failure bound / `delta`) at `samples`, `errors` and `epsilon`.

        The sign is exact, and a value of at most zero proves the guarantee.
        """
        numerator, denominator = delta.as_integer_ratio()
        return evaluate_with_exact_sign(
            lambda arithmetic: (
                *self.compute_log_failure(arithmetic, samples, errors, epsilon),
                arithmetic.ln(denominator, numerator),
            )
        )


@lru_cache(maxsize=128)
def get_measures(requirement: CapacityRequirement, space: Space) -> Sequence[Measure]:
    """Return the capacity measures of `space` that satisfy `requirement`."""
    if not isinstance(requirement.find_measures, str):
        return requirement.find_measures(space)
    return (
        [space.capacity.named_measures[requirement.find_measures]]
        if requirement.find_measures in space.capacity.named_measures
        else []
    )
