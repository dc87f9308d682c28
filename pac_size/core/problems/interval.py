"""A confidence interval for the true error, from the observed errors."""

from decimal import Decimal
from fractions import Fraction
from typing import override

from pac_size.core.bounds.definitions import AppliedBound, BoundStrategy
from pac_size.core.bounds.inversion import find_max_probability, find_min_delta, find_min_epsilon
from pac_size.core.bounds.registry import get_applied_bounds
from pac_size.core.numerics.digits import RoundedDecimal
from pac_size.core.problems.empirical_error import (
    EmpiricalErrorProblem,
    get_error_count_range,
    get_strategy,
)
from pac_size.core.problems.problem import Solution

_NEARLY_ONE = 1 - Fraction(1, 10**150)  # Replaces an upper bound of 1, which cannot fail.


class IntervalProblem(EmpiricalErrorProblem):
    """A bound on the error gives the upper end, and on the accuracy the lower end.

    A bound on the generalization gap gives the empirical error plus or minus that gap.
    """

    result_columns = ("epsilon", "delta", "samples", "errors", "lower", "upper")
    samples: int

    @property
    @override
    def strategy(self) -> BoundStrategy:
        return BoundStrategy(direct=("error",), is_two_sided=self.guarantee == "two-sided")

    @property
    @override
    def guarantee_template(self) -> str:
        interval = "from {lower} to {upper}" if self.strategy.is_two_sided else "at most {upper}"
        return "{every} that makes {count} on them has true error " + interval

    @property
    def _min_error_count(self) -> int:
        """The error count for the lower bound: a non-integer count is rounded down."""
        return get_error_count_range(self.arguments)[0]

    @override
    def solve(self, initial_guess: int) -> Solution:
        exact_bounds = tuple(
            applied_bound
            for applied_bound in self.applied_bounds
            if not applied_bound.uses_generalization_gap
            and not applied_bound.bound.select_parameters
        )
        # A gap bound on the hypothesis count is never tighter than the exact interval.
        gap_bounds = tuple(
            applied_bound
            for applied_bound in self.applied_bounds
            if applied_bound.uses_generalization_gap
            and not (exact_bounds and applied_bound.measure.hypotheses)
        )
        if self.solved_column == "delta":
            solutions = [
                self._solve_for_delta(applied_bound) for applied_bound in exact_bounds + gap_bounds
            ]
            return min(solutions, key=lambda solution: solution.delta)
        if exact_bounds and gap_bounds:
            # The allocation of delta is independent of the observed errors.
            uncapped_bounds = get_applied_bounds(
                self.space, get_strategy(self.guarantee)._replace(caps_error_count=False), "best"
            )
            tightest_bound = find_min_epsilon(
                uncapped_bounds, self.samples, 0, Fraction(self.delta)
            )[1]
            halved_bounds = (
                applied_bound._replace(uses_half_delta=True)
                for applied_bound in exact_bounds + gap_bounds
            )
            exact_bounds, gap_bounds = (
                (exact_bounds if tightest_bound.measure.hypotheses else tuple(halved_bounds)),
                (),
            )
        return min(
            map(self._solve_for_epsilon, exact_bounds + gap_bounds),
            key=lambda solution: solution.epsilon,
        )

    @override
    def get_bound_inputs(self, solution: Solution) -> tuple[int, Decimal]:
        if solution.proof and solution.proof.uses_generalization_gap:
            return 0, self.arguments.get("epsilon") or self._compute_generalization_gap(
                solution.proof
            )
        return self.observed_error_count, solution.upper or solution.epsilon

    def _compute_generalization_gap(self, applied_bound: AppliedBound) -> Decimal:
        return find_min_epsilon([applied_bound], self.samples, 0, Fraction(self.delta))[0]

    def _compute_interval(self, generalization_gap: Decimal) -> tuple[Fraction, Fraction]:
        lower = Fraction(self._min_error_count, self.samples) - Fraction(generalization_gap)
        upper = Fraction(self.observed_error_count, self.samples) + Fraction(generalization_gap)
        if lower < 0 or not self.strategy.is_two_sided:
            lower = Fraction(0)
        return lower, min(upper, Fraction(1))

    def _solve_for_epsilon(self, applied_bound: AppliedBound) -> Solution:
        m, delta, correct_count = (
            self.samples,
            Fraction(self.delta),
            self.samples - self._min_error_count,
        )
        if applied_bound.uses_generalization_gap:
            lower, upper = self._compute_interval(self._compute_generalization_gap(applied_bound))
        else:
            lower = Fraction(0)
            upper = Fraction(
                find_min_epsilon([applied_bound], m, self.observed_error_count, delta)[0]
            )
            if self.strategy.is_two_sided and correct_count < m:
                max_lower = Fraction(m - correct_count, m)
                lower = find_max_probability(
                    lambda p: applied_bound.compute_log_residual(m, correct_count, 1 - p, delta),
                    max_lower,
                )
        rate = Fraction(self.observed_error_count, m)
        distance = max(upper - rate, rate - lower) if self.strategy.is_two_sided else upper - rate
        return self._create_interval_solution(
            applied_bound, lower, upper, epsilon=RoundedDecimal.from_ratio(distance, round_up=True)
        )

    def _solve_for_delta(self, applied_bound: AppliedBound) -> Solution:
        m, errors, (lower, upper) = (
            self.samples,
            self.observed_error_count,
            self._compute_interval(self.epsilon),
        )
        sides = [(0, Fraction(self.epsilon))]
        if not applied_bound.uses_generalization_gap:
            sides = [(min(errors, m - 1), min(upper, _NEARLY_ONE))]
            if lower > 0:
                sides.append((m - self._min_error_count, 1 - lower))
        delta = max(find_min_delta([applied_bound], m, *tail)[0] for tail in sides)
        return self._create_interval_solution(applied_bound, lower, upper, delta=delta)

    def _create_interval_solution(
        self,
        applied_bound: AppliedBound,
        lower: Fraction,
        upper: Fraction,
        **solved_fields: RoundedDecimal,
    ) -> Solution:
        return self.create_solution(
            applied_bound,
            errors=self.observed_error_count,
            lower=RoundedDecimal.from_ratio(lower, round_up=False),
            upper=RoundedDecimal.from_ratio(upper, round_up=True),
            **solved_fields,
        )
