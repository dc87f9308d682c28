"""The base class of the problems that take an empirical error, and their guarantee text."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, override
lazy from fractions import Fraction

from pac_size.core.bounds.definitions import GENERALIZATION_GAP_KINDS, AppliedBound, BoundStrategy
from pac_size.core.problems.generalization import GeneralizationProblem
from pac_size.core.problems.problem import Solution
lazy from pac_size.core.bounds.inversion import find_min_sample_size_at_rate

# A rate that was rounded for a report, such as 0.667 of 30, overshoots its count by less than this.
_ROUNDING_TOLERANCE = Decimal("0.05")
_FLOAT_TOLERANCE = Decimal("1e-6")  # For a rate that was computed as 1 - accuracy.
_GUARANTEE_PHRASES = {
    "error": "true error at most {epsilon}",
    "gap": "true error at most its error on them plus {epsilon}",
    "two-sided": "a true error within {epsilon} of its error on them",
}


def get_strategy(guarantee: str) -> BoundStrategy:
    """Return the strategy that proves `guarantee` for hypotheses with a maximum error count."""
    if guarantee == "error":
        return BoundStrategy(direct=("error", "no errors"))
    return BoundStrategy(
        via_generalization_gap=GENERALIZATION_GAP_KINDS,
        is_two_sided=guarantee == "two-sided",
        caps_error_count=True,
    )


def get_guarantee_template(guarantee: str, *, capped: bool) -> str:
    """Return the text of `guarantee`. If `capped`, it is conditional on the error count."""
    subject = "{every} that makes {errors} on them" if capped else "{every}"
    return f"{subject} has {_GUARANTEE_PHRASES[guarantee]}"


def get_error_count_range(arguments: Mapping[str, Any]) -> tuple[int, int]:
    """Return the minimum and maximum error counts for the count or rate in `arguments`."""
    errors = arguments.get("errors") or Fraction(arguments.get("error_rate", 0)) * arguments.get(
        "samples", 0
    )
    return math.floor(errors + Fraction(_FLOAT_TOLERANCE)), math.floor(
        errors + 1 - Fraction(_ROUNDING_TOLERANCE)
    )


class EmpiricalErrorProblem(GeneralizationProblem):
    """A problem that takes the errors as a count or as a rate."""

    errors = 0
    error_rate = Decimal(0)

    @property
    def has_error_argument(self) -> bool:
        """Whether the arguments include an error count or rate, even of zero."""
        return "errors" in self.arguments or "error_rate" in self.arguments

    @property
    def observed_error_count(self) -> int:
        """The error count on the sample. A rate is converted conservatively."""
        return get_error_count_range(self.arguments)[1]

    def solve_with_errors(
        self, applied_bounds: tuple[AppliedBound, ...], initial_guess: int
    ) -> Solution:
        """Solve `applied_bounds` from `initial_guess`, and report the errors allowed."""
        if self.samples is None and (rate := Fraction(self.error_rate)):
            epsilon_and_delta = Fraction(self.epsilon), Fraction(self.delta)
            samples, applied_bound = find_min_sample_size_at_rate(
                applied_bounds, rate, *epsilon_and_delta, initial_guess
            )
            return self.create_solution(
                applied_bound, samples=samples, errors=math.floor(rate * samples)
            )
        solution = self.invert_bounds(applied_bounds, self.observed_error_count, initial_guess)
        return solution._replace(errors=min(self.observed_error_count, solution.samples))

    @override
    def get_notes(self, solution: Solution) -> Iterator[str]:
        if self.error_rate and self.samples is None:
            yield "Every larger sample is sufficient too, at error rates up to {error_rate}."
