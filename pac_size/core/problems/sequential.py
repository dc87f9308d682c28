"""A sequential test plan, which stops at the first stage that accepts or rejects."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import override

from pac_size.core.bounds.definitions import AppliedBound
from pac_size.core.bounds.registry import get_applied_bounds
from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.digits import RoundedDecimal
from pac_size.core.problems.acceptance import AcceptancePlanProblem
from pac_size.core.problems.problem import DEFAULT_DELTA, Solution
from pac_size.core.stats.sequential import StoppingBoundary


class SequentialTestProblem(AcceptancePlanProblem):
    """Wald's likelihood ratio test. Ville's inequality makes it valid at every stopping time."""

    is_checked_by_scoring = False
    method = "sequential"
    result_columns = (
        *("epsilon", "delta", "samples", "errors"),
        *("give_up", "pass_chance", "mean_samples"),
    )
    guarantee_template = "{every} that some stage accepts has true error at most {epsilon}"
    next_step = "label in the stages below, and stop at the first that accepts or rejects."
    source = "Wald's sequential test (1945), and Ville's inequality (1939); see docs/bounds.md"
    delta = DEFAULT_DELTA

    @property
    @override
    def applied_bounds(self) -> tuple[AppliedBound, ...]:
        """The bounds of the fixed-size plan, with which the sequential plan is compared."""
        return get_applied_bounds(self.space, self.strategy, "best")

    @property
    def _significance_level(self) -> Fraction:
        return Fraction(self.delta) / self.model_count

    def exceeds_stage_count(self, max_stage_count: int) -> bool:
        """Return whether the estimated number of stages is above `max_stage_count`."""
        expected_error, epsilon = Fraction(self.expected_error), Fraction(self.epsilon)
        outcomes = (expected_error, epsilon), (1 - expected_error, 1 - epsilon)
        kl_divergence = sum(p * _compute_log(p / q) for p, q in outcomes)
        log_threshold = -_compute_log(self._significance_level * (1 - Fraction(self.power)))
        return expected_error * log_threshold > max_stage_count * kl_divergence

    @override
    def solve(self, initial_guess: int) -> Solution:
        fixed_plan = super().solve(initial_guess)
        acceptance_number, expected_error = fixed_plan.errors or 0, Fraction(self.expected_error)
        boundary = StoppingBoundary(
            expected_error, Fraction(self.epsilon), self._significance_level, float(self.power)
        )
        mean_size, acceptance_probability, _, continuation_width, last_stage = (
            boundary.find_best_plan(2 * fixed_plan.samples)
        )
        rounded_power: RoundedDecimal | None = RoundedDecimal.from_ratio(
            Fraction(acceptance_probability), round_up=False
        )
        rows = [
            (boundary.get_stage_size(k), k, min(k + continuation_width, last_stage + 1))
            for k in range(last_stage + 1)
        ]
        if (
            curtailed_mean := boundary.compute_curtailed_mean(fixed_plan.samples, acceptance_number)
        ) < mean_size:
            mean_size, rounded_power = curtailed_mean, fixed_plan.pass_chance
            rows = [(fixed_plan.samples, acceptance_number, acceptance_number + 1)]
        common_fields = {"pass_chance": rounded_power, "mean_samples": math.ceil(mean_size)}
        stages = [
            self.create_solution(None, samples=m, errors=k, give_up=n, **common_fields)
            for m, k, n in rows
        ]
        return stages[-1]._replace(stages=tuple(stages))

    @override
    def get_notes(self, solution: Solution) -> Iterator[str]:
        yield from super().get_notes(solution)
        yield "That size is the last stage's. For that model, it takes {mean_samples} on average."

    @override
    def get_derivation(self, solution: Solution) -> Iterator[str]:
        if len(solution.stages) == 1:
            yield "The fixed binomial plan, curtailed once it fails, takes fewer examples here."
        else:
            yield "Stage k ends at the least m with"
            yield "(P / epsilon)^k * ((1 - P) / (1 - epsilon))^(m - k) >= |H| / delta."


def _compute_log(ratio: Fraction) -> float:
    return FLOAT.ln(*ratio.as_integer_ratio())
