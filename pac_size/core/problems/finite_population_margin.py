"""The margin of error between the defect proportions of a finite population and its sample."""

import math
from collections.abc import Iterator
from fractions import Fraction
from statistics import NormalDist
from typing import override

from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.digits import RoundedDecimal
from pac_size.core.problems.finite_population import FinitePopulationProblem
from pac_size.core.problems.problem import Solution
from pac_size.core.stats.hypergeometric import HypergeometricSample, iter_candidate_sizes
lazy from pac_size.core.problems.margin import MarginProblem

_MAX_EXACT_SAMPLE_SIZE = 30_000
_ROUND_UP_FACTOR = 1 + 1e-12


class FinitePopulationMarginProblem(FinitePopulationProblem):
    """Exact over every error count. A large sample uses Serfling's or the binomial bound."""

    @property
    @override
    def guarantee_template(self) -> str:  # type: ignore[override]
        if self.guarantee == "gap":
            return "{every} gets at most {epsilon} more of the population wrong than of them"
        return "{every} has an error on the population within {epsilon} of its error on them"

    @property
    def _log_inverse_significance(self) -> float:
        return -FLOAT.ln(*self.significance_level.as_integer_ratio()) * _ROUND_UP_FACTOR

    @override
    def solve(self, initial_guess: int) -> Solution:
        solution = (
            self._solve_for_sample_size()
            if self.samples is None
            else self._solve_for_margin(self.samples)
        )
        if solution.bound == self.method or not self.arguments.get("epsilon", 1):
            return solution
        # The binomial tail is the larger wherever the margin is worth at least one error.
        binomial_arguments = {
            name: self.arguments[name]
            for name in self.arguments
            if name not in ("population", "bound")
        }
        binomial_solution = MarginProblem(
            self.space, {**binomial_arguments, "bound": "binomial"}
        ).solve(initial_guess)
        is_smaller = getattr(binomial_solution, self.solved_column) < getattr(
            solution, self.solved_column
        )
        if is_smaller and binomial_solution.samples * binomial_solution.epsilon >= 1:
            return self.create_solution(
                None,
                samples=binomial_solution.samples,
                epsilon=binomial_solution.epsilon,
                bound=binomial_solution.bound,
            )
        return solution

    def _solve_for_sample_size(self) -> Solution:
        population_size, epsilon = self.population, Fraction(self.epsilon)
        serfling_size = (
            (population_size + 1)
            * self._log_inverse_significance
            / (2 * float(epsilon) ** 2 * population_size + self._log_inverse_significance)
        )
        sufficient_size = min(population_size, math.ceil(serfling_size * _ROUND_UP_FACTOR))
        if sufficient_size > 2 * _MAX_EXACT_SAMPLE_SIZE:
            return self.create_solution(None, samples=sufficient_size, bound="serfling")
        # Feasibility is non-monotonic, so scan upward from well below the normal approximation.
        z_score = max(0, -NormalDist().inv_cdf(max(float(self.significance_level), 1e-300)))
        infinite_population_size = (
            z_score / 2 / float(epsilon + Fraction(1, population_size))
        ) ** 2
        min_size = (
            1
            if sufficient_size < 200
            else max(
                1,
                int(
                    0.97
                    * infinite_population_size
                    / (1 + infinite_population_size / population_size)
                )
                - 20,
            )
        )
        significance_level = self.significance_level
        samples = next(
            size
            for size in iter_candidate_sizes(population_size, min_size, epsilon, significance_level)
            if HypergeometricSample(population_size, size).find_count_exceeding_margin(
                epsilon, significance_level
            )
            is None
        )
        return self.create_solution(None, samples=samples)

    def _solve_for_margin(self, samples: int) -> Solution:
        population_size, margin = self.population, Fraction(0)
        sample = HypergeometricSample(population_size, samples)
        if _MAX_EXACT_SAMPLE_SIZE < samples < population_size:
            squared_margin = (
                self._log_inverse_significance
                * ((population_size - samples + 1) / population_size)
                / (2 * samples)
            )
            epsilon = RoundedDecimal.from_ratio(
                Fraction(min(1, math.sqrt(squared_margin) * _ROUND_UP_FACTOR)), round_up=True
            )
            return self.create_solution(None, epsilon=epsilon, bound="serfling")
        # The step grows where many error counts would each increase the margin slightly.
        step_size = Fraction(0)
        while samples < population_size:
            errors = sample.find_count_exceeding_margin(margin + step_size, self.significance_level)
            if errors is None and not step_size:
                break
            previous_margin = margin
            if errors is not None:
                margin = Fraction(
                    sample.find_max_defect_count(errors, self.significance_level), population_size
                ) - Fraction(errors, samples)
            step_size = 2 * (margin - previous_margin) if previous_margin else Fraction(0)
        return self.create_solution(None, epsilon=RoundedDecimal.from_ratio(margin, round_up=True))

    @override
    def get_derivation(self, solution: Solution) -> Iterator[str]:
        yield from super().get_derivation(solution)
        yield "For every count k, the least W above N * (k / m + epsilon) must be ruled out."
        if solution.bound != self.method:
            yield f"At this size, that follows from the bound {solution.bound}; see docs/bounds.md."
