"""Margins of error, confidence intervals, acceptance numbers and total sample sizes.

The reference values were computed from the formulas in docs/bounds.md, independently of this code.
"""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pac_size import solve, space
from pac_size.core.bounds import exact_gap
from pac_size.core.bounds.definitions import BoundArguments
from pac_size.core.bounds.exact_gap import compute_exact_gap_log_failure
from pac_size.core.numerics.arithmetic import FLOAT

TEST_SPACE = space("test")
TRUE_ERRORS = np.linspace(0, 1, 4001)[:, None]
TWO_SIDED = "test --guarantee two-sided"


@pytest.mark.parametrize(
    ("command_line", "columns", "cells"),
    [
        (f"{TWO_SIDED} --epsilon .05,.03,.02", "samples", "404 1100 2451"),
        (f"{TWO_SIDED} --epsilon .03 --error-rate 10%", "samples", "491"),
        (f"{TWO_SIDED} --epsilon .03 --expected-error 10%", "samples,errors", "525,58"),
        (f"{TWO_SIDED} --epsilon .02 --expected-error 5%", "samples,errors", "688,39"),
        ("test --guarantee gap --epsilon .05 --models 1,20", "samples", "291 808"),
        ("finite --size 3^10 --guarantee gap --epsilon .05", "samples", "2311"),
        ("test --guarantee gap --epsilon .03 --error-rate 10%", "samples", "355"),
        (f"{TWO_SIDED} --samples 1000 --errors 12", "lower,upper", "0.00621552,0.0208677"),
        (f"{TWO_SIDED} --samples 50 --errors 0", "lower,upper", "0,0.0711218"),
        (
            "test --samples 1000 --epsilon .02 --expected-error 1%",
            "errors,pass_chance",
            "12,0.792511",
        ),
        ("test --samples 1000 --epsilon .05", "errors", "38"),
        ("test --samples 100 --epsilon .02", "samples,errors", "100,"),
        ("test --epsilon .02 --share 3%", "samples,pool", "149,5644"),
        ("test --samples 1000 --errors 12 --bound anytime", "epsilon", "0.0245461"),
        ("test --epsilon .02 --bound anytime", "samples", "224"),
    ],
)
def test_output_matches_reference_value(get_cli_stdout, command_line, columns, cells):
    assert (
        get_cli_stdout(f"--space {command_line} --delta 5% --columns {columns}").split()
        == cells.split()
    )


def compute_max_tail(m, epsilon, max_error_count=None, is_two_sided=False):
    """Return the maximum binomial tail by enumerating the error counts."""
    k = np.arange(m + 1 if max_error_count is None else min(m, max_error_count) + 1)
    lower_tails = stats.binom.cdf(k, m, np.minimum(k / m + epsilon, 1))[k / m + epsilon < 1 - 1e-12]
    upper_tails = stats.binom.sf(k - 1, m, np.maximum(k / m - epsilon, 0))[k / m > epsilon + 1e-12]
    return max([*lower_tails, *upper_tails] if is_two_sided else lower_tails)


@settings(max_examples=300)
@given(st.integers(1, 30_000), st.floats(0.05, 20), st.floats(0, 1.3), st.booleans())
def test_max_tail_matches_enumeration_when_counts_are_skipped(m, z, max_error_rate, is_two_sided):
    epsilon = Fraction(min(900_000, math.ceil(z / 2 / math.sqrt(m) * 10**6)), 10**6)
    arguments = BoundArguments(
        m, min(m, int(max_error_rate * m)), epsilon, is_two_sided=is_two_sided
    )
    actual = math.exp(
        sum(
            compute_exact_gap_log_failure(
                FLOAT, TEST_SPACE.capacity.size.create_measure(), arguments
            )
        )
    )
    exact = compute_max_tail(m, float(epsilon), arguments.errors, is_two_sided)
    assert exact * (1 - 1e-11) <= actual
    assert epsilon < 0.0005 or actual <= exact * (1 + 1e-7)


def test_closed_form_is_conservative_and_tight_for_small_epsilon():
    m = solve(TEST_SPACE, guarantee="gap", epsilon=0.00049, delta=0.2).samples
    assert compute_max_tail(m, 0.00049) <= 0.2 < compute_max_tail(int(0.995 * m), 0.00049)


@pytest.mark.parametrize("guarantee", ["gap", "two-sided"])
@pytest.mark.parametrize(
    "errors", [{}, {"errors": 9}, {"error_rate": "0.1"}, {"error_rate": "0.93"}]
)
@pytest.mark.parametrize(("epsilon", "delta"), [(0.08, 0.05), (0.3, 0.001), (0.06, 0.4)])
def test_larger_sizes_are_feasible_for_a_margin_of_error(guarantee, errors, epsilon, delta):
    def is_feasible(m):
        max_error_count = (
            int(Fraction(errors["error_rate"]) * m)
            if "error_rate" in errors
            else errors.get("errors")
        )
        is_two_sided = guarantee == "two-sided"
        return compute_max_tail(m, epsilon, max_error_count, is_two_sided) <= delta / (
            1 + is_two_sided
        )

    m = solve(TEST_SPACE, guarantee=guarantee, epsilon=epsilon, delta=delta, **errors).samples
    assert not is_feasible(m - 1)
    assert all(map(is_feasible, range(m, m + 80)))


@pytest.mark.parametrize("expected_error", [0, 0.02, 0.2, 0.48, 0.9])
def test_margin_plan_matches_linear_search(expected_error):
    def is_feasible(m):
        counts = range(int(stats.binom.ppf(0.8, m, expected_error)), m + 1)
        return compute_max_tail(m, 0.1, counts[0], is_two_sided=True) <= 0.025

    plan = solve(
        TEST_SPACE, guarantee="two-sided", epsilon=0.1, delta=0.05, expected_error=expected_error
    )
    assert plan.samples == next(filter(is_feasible, range(1, 200)))
    assert compute_max_tail(plan.samples, 0.1, plan.errors, is_two_sided=True) <= 0.025
    assert 0.8 <= plan.pass_chance <= stats.binom.cdf(plan.errors, plan.samples, expected_error)


def compute_max_miscoverage(m, lower, upper):
    """Return the maximum, over true errors, of the probability that the interval excludes it."""
    is_uncovered = (np.array(lower, float) > TRUE_ERRORS) | (np.array(upper, float) < TRUE_ERRORS)
    return (stats.binom.pmf(np.arange(m + 1), m, TRUE_ERRORS) * is_uncovered).sum(axis=1).max()


@pytest.mark.parametrize("guarantee", ["gap", "two-sided"])
@pytest.mark.parametrize("errors", [{}, {"error_rate": 0.1}, {"expected_error": 0.1}])
@pytest.mark.parametrize("epsilon", [0.3, 0.15, 0.07])
def test_margin_of_error_has_nominal_coverage(guarantee, errors, epsilon):
    solution = solve(TEST_SPACE, guarantee=guarantee, epsilon=epsilon, delta=0.05, **errors)
    m, is_two_sided = solution.samples, guarantee == "two-sided"
    rate = np.arange(m + 1) / m
    width = np.where(np.arange(m + 1) <= (solution.errors if errors else m), epsilon + 1e-12, 1)
    assert 0.01 < compute_max_miscoverage(m, (rate - width) * is_two_sided, rate + width) <= 0.05


@pytest.mark.parametrize("guarantee", ["gap", "two-sided"])
@pytest.mark.parametrize("bound", ["best", "anytime", "hoeffding", "moment"])
@pytest.mark.parametrize("m", [1, 7, 40])
def test_confidence_interval_has_nominal_coverage(guarantee, bound, m):
    parameters = {"samples": m, "delta": 0.1, "guarantee": guarantee, "bound": bound}
    solutions = [solve(TEST_SPACE, errors=k, **parameters) for k in range(m + 1)]
    assert (
        compute_max_miscoverage(m, [a.lower for a in solutions], [a.upper for a in solutions])
        <= 0.1
    )


def test_normal_approximation_fails_coverage_check():
    z = stats.norm.isf(0.025)
    m = math.ceil((z / 2 / 0.07) ** 2)
    rate = np.arange(m + 1) / m
    assert compute_max_miscoverage(m, rate - 0.07, rate + 0.07) > 0.05
    half_width = z * np.sqrt(rate * (1 - rate) / m)
    assert compute_max_miscoverage(m, rate - half_width, rate + half_width) > 0.05


@pytest.mark.parametrize(("bound", "has_coverage"), [("anytime", True), ("binomial", False)])
def test_only_anytime_bound_has_coverage_under_optional_stopping(bound, has_coverage):
    intervals = {
        (m, k): solve(
            TEST_SPACE, samples=m, errors=k, delta=0.1, guarantee="two-sided", bound=bound
        )
        for m in range(1, 41)
        for k in range(m + 1)
    }
    p = TRUE_ERRORS[::10]
    covered = np.ones_like(p)
    for m in range(1, 41):
        covered = np.pad(covered * (1 - p), ((0, 0), (0, 1))) + np.pad(
            covered * p, ((0, 0), (1, 0))
        )
        endpoints = np.array(
            [(intervals[m, k].lower, intervals[m, k].upper) for k in range(m + 1)], float
        )
        covered *= (endpoints[:, 0] <= p) & (p <= endpoints[:, 1])
    assert (1 - covered.sum(axis=1).min() <= 0.1) == has_coverage


@given(
    st.integers(1, 10**6), st.floats(0, 1), st.sampled_from([0.3, 0.05, 1e-4]), st.integers(1, 9)
)
def test_confidence_interval_matches_scipy(m, rate, delta, models):
    k, test_space = round(m * rate), space("test", models=models)
    for guarantee, side in (("two-sided", "two-sided"), ("gap", "less")):
        actual = solve(test_space, samples=m, errors=k, delta=delta, guarantee=guarantee)
        low, high = stats.binomtest(k, m, alternative=side).proportion_ci(1 - delta / models)
        assert low * (1 - 1e-5) - 1e-11 <= actual.lower <= low + 1e-11
        assert high - 1e-11 <= actual.upper <= high * (1 + 1e-5) + 1e-11


def test_interval_widens_when_error_count_is_fractional():
    def compute_interval(**errors):
        solution = solve(TEST_SPACE, samples=30, delta=0.05, guarantee="two-sided", **errors)
        return solution.lower, solution.upper

    assert compute_interval(error_rate=0.15) == (
        compute_interval(errors=4)[0],
        compute_interval(errors=5)[1],
    )
    assert compute_interval(error_rate=1 - 0.9) == compute_interval(errors=3)


def test_interval_is_error_rate_plus_or_minus_gap_for_vc_bounds():
    parameters = {"samples": 5000, "delta": 0.05, "guarantee": "two-sided"}
    gap = solve(space("vc", vc=3), **parameters).epsilon
    actual = solve(space("vc", vc=3), errors=1000, **parameters)
    assert actual.lower <= Decimal("0.2") - gap < actual.lower + Decimal("1e-6")
    assert actual.upper >= Decimal("0.2") + gap > actual.upper - Decimal("1e-6")


@pytest.mark.parametrize("errors", [0, 500, 20_000])
def test_best_interval_equals_tightest_bound_at_half_delta(errors):
    def compute_upper_bound(bound, delta):
        parameters = {"samples": 50_000, "errors": errors, "guarantee": "gap"}
        return solve(space("list", k=2, card="4x6"), delta=delta, bound=bound, **parameters).upper

    assert compute_upper_bound("best", 0.05) == min(
        compute_upper_bound("binomial", 0.025), compute_upper_bound("moment", 0.025)
    )


SPACES = st.sampled_from(
    [TEST_SPACE, space("test", models=7), space("list", k=1, card="3x6"), space("vc", vc=4)]
)
PROBABILITIES = st.integers(2, 300).map(lambda n: Decimal(n) / 1000)
ERRORS = st.sampled_from(
    [{}, {"errors": 0}, {"errors": 25}, {"error_rate": "0.0013"}, {"expected_error": "0.001"}]
)
GUARANTEES = st.sampled_from(["error", "gap", "two-sided"])


@settings(max_examples=200)
@given(SPACES, GUARANTEES, ERRORS, PROBABILITIES, PROBABILITIES)
def test_size_round_trips_and_is_monotonic_in_epsilon_and_delta(
    hypothesis_space, guarantee, errors, epsilon, delta
):
    def solve_size(epsilon, delta):
        return solve(hypothesis_space, guarantee=guarantee, epsilon=epsilon, delta=delta, **errors)

    hypothesis_space = TEST_SPACE if "expected_error" in errors else hypothesis_space
    solution = solve_size(epsilon, delta)
    parameters = {"guarantee": guarantee, "samples": solution.samples, "epsilon": epsilon}
    assert solve(hypothesis_space, errors=solution.errors, **parameters).delta <= delta
    assert solve(hypothesis_space, delta=delta, **parameters).errors >= (solution.errors or 0)
    assert solve_size(epsilon * Decimal("0.99"), delta).samples >= solution.samples
    assert solve_size(epsilon, delta * Decimal("0.9")).samples >= solution.samples


@given(SPACES, st.integers(1, 5000), PROBABILITIES)
def test_acceptance_number_is_largest_feasible_error_count(hypothesis_space, m, epsilon):
    def compute_sample_size(errors):
        return solve(hypothesis_space, errors=errors, epsilon=epsilon, delta=0.05).samples

    acceptance_number = solve(hypothesis_space, samples=m, epsilon=epsilon, delta=0.05).errors
    assert (
        compute_sample_size(0) > m
        if acceptance_number is None
        else compute_sample_size(acceptance_number)
        <= m
        < compute_sample_size(acceptance_number + 1)
    )


def test_stderr_reports_sufficient_size_when_no_error_count_is_feasible(run_cli):
    assert "149 examples" in run_cli("--space test --samples 100 --epsilon 2% --delta 5%").stderr


@pytest.mark.parametrize("proportion", [0.001, 0.2, 0.97])
def test_total_sample_size_is_minimal_for_a_subgroup_proportion(proportion):
    plan = solve(TEST_SPACE, epsilon=0.1, delta=0.01, expected_error=0.05, share=proportion)
    shortfall_probability, previous_shortfall_probability = stats.binom.cdf(
        plan.samples - 1, [plan.pool, plan.pool - 1], proportion
    )
    assert shortfall_probability <= 0.01 < previous_shortfall_probability


@pytest.mark.parametrize(
    "parameters", [{"bound": "anytime"}, {"expected_error": "0.0199999992718"}]
)
def test_acceptance_number_is_conservative_when_tail_is_truncated(parameters):
    acceptance_number = solve(
        TEST_SPACE, samples=10**17, epsilon=0.02, delta=0.05, **parameters
    ).errors
    assert (
        stats.norm.isf(0.05) - 1e-3
        < (2e15 - acceptance_number) / math.sqrt(10**17 * 0.02 * 0.98)
        < 8
    )


@pytest.mark.parametrize("peak_estimate", [1, 300, 1500, 1890])
def test_max_tail_is_accurate_when_peak_estimate_is_incorrect(monkeypatch, peak_estimate):
    monkeypatch.setattr(exact_gap, "_estimate_peak", lambda *_, **__: peak_estimate)
    actual = exact_gap._compute_log_tail_bound.__wrapped__(2000, Fraction(1, 20), 0, 1899)
    assert 0 < actual - math.log(compute_max_tail(2000, 0.05)) < 1e-7


@pytest.mark.parametrize("k", [40, 360])
def test_solved_delta_doubles_larger_tail_when_two_sided(k):
    actual = solve(TEST_SPACE, samples=400, errors=k, epsilon=0.04, guarantee="two-sided").delta
    sides = stats.binom.cdf(k, 400, k / 400 + 0.04), stats.binom.sf(k - 1, 400, k / 400 - 0.04)
    assert 2 * max(sides) <= actual < 2 * max(sides) * (1 + 1e-5)
