"""The sample size and power of a paired comparison of two models."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from statistics import NormalDist
from typing import override

from pac_size.core.bounds.inversion import VACUOUS_BOUND, find_min_probability
from pac_size.core.numerics.digits import RoundedDecimal, format_compact_number
from pac_size.core.numerics.search import SIZE_GRID, find_min_feasible_near, find_min_feasible_up_to
from pac_size.core.problems.problem import (
    DEFAULT_DELTA,
    DEFAULT_POWER,
    Problem,
    Solution,
)
from pac_size.core.stats.mcnemar import compute_mcnemar_power

LABEL_COUNT_NOTE = (
    "On average {labels} of the examples are such disagreements. With two classes they show "
    "without labels, and only they need one."
)
_MIN_STRIDE_FRACTION = 0.15


class PairedProblem(Problem):
    """McNemar's exact test, on the discordant pairs: examples that only one model gets right."""

    method = "mcnemar"
    result_columns: tuple[str, ...] = (
        "disagreement",
        "epsilon",
        "delta",
        "samples",
        "labels",
        "pass_chance",
    )
    guarantee_template = "the comparison names no wrong winner"
    epsilon_description = "difference in true error"
    next_step = "run both models on that many fresh examples, and compare their predictions once."
    source = "McNemar (1947), in its exact binomial form"
    tail_count = 2
    disagreement: Decimal
    delta = DEFAULT_DELTA
    power = DEFAULT_POWER

    @property
    @override
    def solved_column(self) -> str:
        return next((n for n in ("samples", "epsilon") if n not in self.arguments), "pass_chance")

    @property
    def significance_level(self) -> Fraction:
        """Delta with a Bonferroni correction for the tails and for all pairs of models."""
        return Fraction(self.delta) / (self.tail_count * math.comb(max(self.model_count, 2), 2))

    @override
    def solve(self, initial_guess: int) -> Solution:
        disagreement, samples = (
            Fraction(self.disagreement),
            self.samples or self._find_min_sample_size(),
        )
        epsilon = self.arguments.get("epsilon")
        if epsilon is None:
            residuals = [
                lambda epsilon: self.compute_power_residual(self._compute_power(samples, epsilon))
            ]
            epsilon_estimate = Fraction(
                1.1 * self._z_score_difference * math.sqrt(disagreement / samples) + 4 / samples
            )
            max_epsilon = (
                epsilon_estimate
                if epsilon_estimate < disagreement and residuals[0](epsilon_estimate) <= 0
                else disagreement
            )
            epsilon = find_min_probability(residuals, disagreement / 10**9, max_epsilon)[0]
        power = None
        if epsilon != VACUOUS_BOUND:
            power = RoundedDecimal.from_ratio(
                Fraction(self._compute_power(samples, Fraction(epsilon))), round_up=False
            )
        solved_fields = {
            "samples": samples,
            "epsilon": epsilon,
            "labels": math.ceil(disagreement * samples),
        }
        return self.create_solution(None, **solved_fields, pass_chance=power)

    def compute_power_residual(self, power: float) -> float:
        """Return a residual that is positive if `power` is below the required power.

        The probit scale makes it nearly linear, so that a search converges quickly.
        """
        return (
            _compute_normal_quantile(float(self.power)) - _compute_normal_quantile(power)
            or float(self.power) - power
        )

    @property
    def _z_score_difference(self) -> float:
        return max(
            0,
            _compute_normal_quantile(float(self.power))
            - _compute_normal_quantile(float(self.significance_level)),
        )

    def estimate_sample_size(self, effect_size: Fraction) -> int:
        """Return an initial guess at the size, for a difference `effect_size` beyond the null."""
        return int(
            self._z_score_difference**2 * float(Fraction(self.disagreement) / effect_size**2)
            + 2 / effect_size
        )

    def compute_smoothing_width(self, samples: int) -> float:
        """Return the increase in `samples` that adds one standard deviation of discordant pairs."""
        disagreement = Fraction(self.disagreement)
        return math.sqrt(samples * (1 - disagreement) / disagreement)

    def _compute_power(self, samples: int, epsilon: Fraction) -> float:
        return compute_mcnemar_power(
            samples, Fraction(self.disagreement), epsilon, self.significance_level
        )

    def _find_min_sample_size(self) -> int:
        """Find a size at which the power crosses its target, then search the sizes below it.

        The power is non-monotonic because counts are discrete. The oscillation spans at most two
        losses, and the variance of the number of discordant pairs smooths it.
        """
        disagreement, epsilon = Fraction(self.disagreement), Fraction(self.epsilon)
        compute_residual = cache(
            lambda m: self.compute_power_residual(self._compute_power(m, epsilon))
        )
        samples = find_min_feasible_near(compute_residual, self.estimate_sample_size(epsilon))
        stride = max(
            1,
            int(
                self.compute_smoothing_width(samples)
                * max(float(1 - disagreement), _MIN_STRIDE_FRACTION)
                / 3
            ),
        )
        for upper_size in range(samples - stride, max(0, samples - int(4 / epsilon)), -stride):
            search_result = find_min_feasible_up_to(
                [compute_residual], SIZE_GRID, upper_size, max(1, upper_size - stride + 1)
            )
            samples = search_result[0] if search_result else samples
        return samples

    @override
    def get_infeasibility_reason(self, solution: Solution) -> str:
        reason = "no difference is likely enough to show on so few examples"
        return reason if solution.epsilon == VACUOUS_BOUND else ""

    @override
    def get_notes(self, solution: Solution) -> Iterator[str]:
        yield (
            "If exactly one model is right on {disagreement} of all examples, and their errors "
            "differ by {epsilon}, it names the better one with probability at least {pass_chance}."
        )
        yield LABEL_COUNT_NOTE

    @override
    def get_derivation(self, solution: Solution) -> Iterator[str]:
        yield "With n disagreements, name the model that lost only l of them if"
        yield f"P(Binomial(n, 1/2) <= l) <= {format_compact_number(self.significance_level)}."
        yield "With c(n) the largest such l, and D the disagreement, the power is the sum of"
        yield "P(Binomial(m, D) = n) * P(Binomial(n, (D - epsilon) / (2 * D)) <= c(n))."


def _compute_normal_quantile(probability: float) -> float:
    return NormalDist().inv_cdf(min(max(probability, 1e-300), 1 - 1e-16))
