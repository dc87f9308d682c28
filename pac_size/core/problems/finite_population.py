"""Problems on a finite population, whose guarantee is on its proportion of defects."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import override

from pac_size.core.numerics.digits import (
    DECIMAL_CONTEXT,
    RoundedDecimal,
    format_compact_number,
    format_with_separators,
)
from pac_size.core.numerics.search import SIZE_GRID, find_max_feasible, find_min_feasible
from pac_size.core.problems.empirical_error import get_error_count_range
from pac_size.core.problems.problem import (
    DEFAULT_DELTA,
    DEFAULT_POWER,
    MAX_POWER,
    Problem,
    Solution,
)
from pac_size.core.stats.hypergeometric import HypergeometricSample

_MIN_LOG_DELTA = -(10**9)


class FinitePopulationProblem(Problem):
    """Sampling without replacement, so the error count is hypergeometric."""

    method, source = "hypergeometric", "The hypergeometric distribution; see docs/bounds.md"
    sampling_phrase = "at random from the population, without replacement"
    sampling_assumption = (
        f"The examples are drawn {sampling_phrase}, and each item is correct or incorrect."
    )
    guarantee_template = (
        "{every} that makes {errors} on them has an error rate of at most {epsilon} in the "
        "population"
    )
    population: int

    @property
    @override
    def columns(self) -> tuple[str, ...]:
        return "population", *super().columns

    @property
    def significance_level(self) -> Fraction:
        """The failure probability of one confidence bound of one model."""
        return Fraction(self.delta) / (
            self.model_count * (2 if self.guarantee == "two-sided" else 1)
        )

    @property
    def min_rejectable_defect_count(self) -> int:
        """The minimum number of defects that violates the guarantee."""
        return math.floor(Fraction(self.epsilon) * self.population) + 1

    def find_sample_size(self, errors: int, initial_guess: int = 1) -> int:
        """Return the smallest size at which `errors` rejects `min_rejectable_defect_count`.

        The entire population always suffices. `initial_guess` affects only the speed.
        """
        defect_count, significance_level = self.min_rejectable_defect_count, self.significance_level
        population_size = self.population

        def compute_residual(samples: int) -> float:
            return HypergeometricSample(
                population_size, min(samples, population_size)
            ).compute_tail_residual(errors, defect_count, significance_level)

        return find_min_feasible(
            [compute_residual], SIZE_GRID, min(initial_guess, population_size), errors + 1
        )[0]

    @override
    def get_notes(self, solution: Solution) -> Iterator[str]:
        yield "Finite population: {population} items. The result says nothing of any others."
        if solution.pass_chance is not None:
            yield (
                "Power: a population with an error rate of {expected_error} passes this test with "
                "probability at least {pass_chance}."
            )

    @override
    def get_derivation(self, solution: Solution) -> Iterator[str]:
        yield f"With k errors in m examples, W errors among N = {self.population} are ruled out if"
        significance_level = (
            format_compact_number(self.significance_level)
            if self.solved_column != "delta"
            else "delta / models"
        )
        yield f"P(Hypergeometric(N, W, m) <= k) <= {significance_level}."
        if "epsilon" in self.arguments and self.guarantee == "error":
            defect_count = self.min_rejectable_defect_count
            yield f"The guarantee rules out W = floor(epsilon * N) + 1 = {defect_count}."


class FinitePopulationErrorRateProblem(FinitePopulationProblem):
    """The sample size for an error count, or the epsilon or delta that a sample proves."""

    result_columns = ("epsilon", "delta", "samples", "errors")

    @property
    @override
    def assumes_no_errors(self) -> bool:
        return not self.arguments.keys() & {"errors", "error_rate"}

    @override
    def solve(self, initial_guess: int) -> Solution:
        errors = get_error_count_range(self.arguments)[1]
        if self.samples is None:
            samples = self.find_sample_size(errors)
            rate = Fraction(self.arguments.get("error_rate", 0))
            while rate * samples >= errors + 1:
                errors = math.floor(rate * samples)
                samples = self.find_sample_size(errors, samples)
            return self.create_solution(None, samples=samples, errors=errors)
        sample = HypergeometricSample(self.population, self.samples)
        if self.solved_column == "epsilon":
            upper = Fraction(
                sample.find_max_defect_count(errors, self.significance_level), self.population
            )
            return self.create_solution(
                None, epsilon=RoundedDecimal.from_ratio(upper, round_up=True), errors=errors
            )
        log_delta = sample.compute_log_tail(errors, self.min_rejectable_defect_count) + math.log(
            self.model_count
        )
        delta = RoundedDecimal(1 if log_delta >= 0 else 0)
        if -math.inf < log_delta < 0:
            delta = RoundedDecimal.from_float_log(max(log_delta, _MIN_LOG_DELTA), round_up=True)
        return self.create_solution(None, delta=delta, errors=errors)


class FinitePopulationIntervalProblem(FinitePopulationProblem):
    """A confidence interval for the proportion of defects, from the observed errors."""

    result_columns = ("epsilon", "delta", "samples", "errors", "lower", "upper")
    guarantee_template = (
        "{every} that makes {count} on them has an error rate from {lower} to {upper} in the "
        "population"
    )
    samples: int

    @override
    def solve(self, initial_guess: int) -> Solution:
        min_error_count, max_error_count = get_error_count_range(self.arguments)
        sample = HypergeometricSample(self.population, self.samples)
        rate, lower = Fraction(max_error_count, self.samples), Fraction(0)
        upper = Fraction(
            sample.find_max_defect_count(max_error_count, self.significance_level), self.population
        )
        distance = max(upper - rate, Fraction(0))
        if self.guarantee == "two-sided":
            lower = 1 - Fraction(
                sample.find_max_defect_count(
                    self.samples - min_error_count, self.significance_level
                ),
                self.population,
            )
            distance = max(distance, rate - lower)
        return self.create_solution(
            None,
            errors=max_error_count,
            epsilon=RoundedDecimal.from_ratio(distance, round_up=True),
            lower=RoundedDecimal.from_ratio(lower, round_up=False),
            upper=RoundedDecimal.from_ratio(upper, round_up=True),
        )


class FinitePopulationAcceptanceProblem(FinitePopulationProblem):
    """The maximum error count on `samples` examples that still proves the guarantee."""

    delta = DEFAULT_DELTA
    expected_error: Decimal

    @property
    @override
    def result_columns(self) -> tuple[str, ...]:
        columns = "epsilon", "delta", "samples", "errors"
        return (*columns, "pass_chance") if "expected_error" in self.arguments else columns

    @property
    def expected_defect_count(self) -> int:
        """The number of defects that `expected_error` implies, rounded up."""
        return math.ceil(Fraction(self.expected_error) * self.population)

    @override
    def solve(self, initial_guess: int) -> Solution:
        sample = HypergeometricSample(self.population, self.arguments["samples"])
        max_error_count = min(sample.sample_size, self.min_rejectable_defect_count)
        errors = find_max_feasible(
            lambda k: sample.compute_tail_residual(
                k, self.min_rejectable_defect_count, self.significance_level
            ),
            SIZE_GRID,
            max_error_count,
        )
        return (
            self.create_solution(None)
            if errors is None
            else self.create_acceptance_solution(sample, errors)
        )

    def create_acceptance_solution(self, sample: HypergeometricSample, errors: int) -> Solution:
        """Return the solution for `sample` and the acceptance number `errors`, with its power."""
        rounded_power = None
        if "expected_error" in self.arguments:
            # The test rejects if the sample contains too few correct items.
            log_rejection_probability = sample.compute_log_tail(
                sample.sample_size - errors - 1, sample.population_size - self.expected_defect_count
            )
            power = min(
                -math.expm1(log_rejection_probability),
                1 if log_rejection_probability == -math.inf else float(MAX_POWER) + 1e-9,
            )
            rounded_power = RoundedDecimal.from_ratio(Fraction(max(power, 0)), round_up=False)
        return self.create_solution(
            None, samples=sample.sample_size, errors=errors, pass_chance=rounded_power
        )

    @override
    def get_infeasibility_reason(self, solution: Solution) -> str:
        if solution.errors is not None:
            return ""
        required_size = format_with_separators(self.find_sample_size(0))
        return f"even with no errors, this takes {required_size} examples"


class FinitePopulationPlanProblem(FinitePopulationAcceptanceProblem):
    """The smallest test that proves epsilon and accepts the expected population with `power`."""

    power = DEFAULT_POWER

    def estimate_acceptance_number(self) -> float:
        """Return an approximate acceptance number, for an initial guess and for size limits."""
        squared_z_estimate = (
            2 * (1 - float((self.delta * (1 - self.power)).ln(DECIMAL_CONTEXT))) / 1.5
        )
        binomial_estimate = (
            squared_z_estimate
            * self.min_rejectable_defect_count**2
            / (self.min_rejectable_defect_count - self.expected_defect_count) ** 2
        )
        return (
            self.expected_defect_count
            * binomial_estimate
            / (self.min_rejectable_defect_count + binomial_estimate)
        )

    @override
    def solve(self, initial_guess: int) -> Solution:
        """Search as `AcceptancePlanProblem.solve` does, with hypergeometric tails."""
        population_size, type_ii_error_rate = self.population, 1 - Fraction(self.power)

        @cache
        def find_plan_size(errors: int) -> int:
            return self.find_sample_size(
                errors,
                int(
                    (errors + 2 * math.sqrt(errors) + 3)
                    / self.min_rejectable_defect_count
                    * population_size
                ),
            )

        def compute_power_residual(errors: int, size_reduction: int = 0) -> float:
            if errors >= self.expected_defect_count:
                return -1.0
            samples = find_plan_size(errors) - size_reduction
            return HypergeometricSample(population_size, samples).compute_tail_residual(
                samples - errors - 1,
                population_size - self.expected_defect_count,
                type_ii_error_rate,
            )

        initial_guess = int(self.estimate_acceptance_number())
        errors, _ = find_min_feasible(
            [lambda k: compute_power_residual(k, size_reduction=1)],
            SIZE_GRID,
            initial_guess,
            min_value=0,
        )
        while compute_power_residual(errors) > 0:
            errors += 1
        return self.create_acceptance_solution(
            HypergeometricSample(population_size, find_plan_size(errors)), errors
        )
