"""The sample size and power of a paired non-inferiority test."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import override

from pac_size.core.numerics.digits import RoundedDecimal, format_compact_number
from pac_size.core.numerics.search import find_min_feasible_near
from pac_size.core.problems.paired import LABEL_COUNT_NOTE, PairedProblem
from pac_size.core.problems.problem import Solution
from pac_size.core.stats import gaffke
from pac_size.core.stats.non_inferiority import NonInferiorityTest


class NonInferiorityProblem(PairedProblem):
    """Gaffke's one-sided test that the mean difference is at least `require`."""

    method, source = "gaffke", gaffke.SOURCE
    result_columns = ("disagreement", "require", *PairedProblem.result_columns[1:])
    guarantee_template = (
        "the test passes no model whose accuracy minus the baseline's is below {require}"
    )
    epsilon_description = "expected gain in accuracy"
    next_step = "run both models on that many fresh examples, and score them once with that goal."
    require: Decimal
    epsilon = Decimal(0)
    tail_count = 1

    @property
    @override
    def solved_column(self) -> str:
        return "pass_chance" if self.samples else "samples"

    @override
    def solve(self, initial_guess: int) -> Solution:
        disagreement, expected_difference, required_difference = map(
            Fraction, (self.disagreement, self.epsilon, self.require)
        )
        test = NonInferiorityTest(
            disagreement, expected_difference, required_difference, self.significance_level
        )
        samples = self.samples or self._find_min_test_size(test)
        while (power := test.compute_power(samples)) < self.power and not self.samples:
            samples += 1
        rounded_power = RoundedDecimal.from_ratio(Fraction(max(power, 0)), round_up=False)
        return self.create_solution(
            None,
            samples=samples,
            labels=math.ceil(disagreement * samples),
            pass_chance=rounded_power,
        )

    def _find_min_test_size(self, test: NonInferiorityTest) -> int:
        """Find a size at which the power of `test` crosses its target, then search below it.

        The power is non-monotonic in the size, but increases with ties. Giving every size in a
        range the ties of the largest overestimates its power, which can exclude the entire range.
        """
        required_power, effect_size = (
            float(self.power),
            Fraction(self.epsilon) - Fraction(self.require),
        )
        estimate_power = cache(test.estimate_power)

        def find_first_feasible(low: int, high: int) -> int | None:
            is_smooth = high - low <= self.compute_smoothing_width(low)
            if (
                is_smooth
                and estimate_power(high, high) < required_power
                and estimate_power(low, high) < required_power
            ):
                return None
            if low == high:
                return low
            middle = (low + high) // 2
            return find_first_feasible(low, middle) or find_first_feasible(middle + 1, high)

        initial_guess = self.estimate_sample_size(effect_size)
        crossing = find_min_feasible_near(
            lambda m: self.compute_power_residual(estimate_power(m, m)), initial_guess
        )
        return find_first_feasible(max(1, crossing - int(6 / effect_size)), crossing) or crossing

    @override
    def get_infeasibility_reason(self, solution: Solution) -> str:
        return ""

    @override
    def get_notes(self, solution: Solution) -> Iterator[str]:
        yield (
            "If exactly one model is right on {disagreement} of all examples, and that difference "
            "is really {epsilon}, the model passes with probability at least {pass_chance}."
        )
        yield LABEL_COUNT_NOTE

    @override
    def get_derivation(self, solution: Solution) -> Iterator[str]:
        yield "With w examples on which only the new model is right, l on which only the baseline"
        yield "is, and z ties, the new model passes if"
        significance_level = format_compact_number(self.significance_level)
        yield f"P(N1 + N2 <= l) <= {significance_level}, where N1 counts the failures before w"
        yield "successes at probability (1 - |R|) / 2, and N2 those before z at 1 - |R|."
        yield "The power is the sum over all such outcomes."
