"""Sampling from a finite population, against enumeration and SciPy."""

import math
import re
import shlex
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pac_size import PacSizeError, score, solve, space
from pac_size.core.problems import finite_population_margin
from pac_size.core.stats.hypergeometric import HypergeometricSample

TEST_SPACE = space("test")


# The reference values were computed with exact fractions.
@pytest.mark.parametrize(
    ("arguments", "columns", "expected"),
    [
        ("2000 --epsilon 2%", "samples,bound", "140,hypergeometric"),
        ("404 --epsilon 5%", "samples", "53"),
        ("200 --epsilon 0 --delta 1%", "samples", "198"),
        ("200 --require 100% --delta 1%", "samples", "198"),
        ("2000 --epsilon 2% --expected-error 1%", "samples,errors,pass_chance", "647,8,0.835809"),
        (
            "2000 --require 98% --expected-error 1.5%",
            "samples,errors,pass_chance",
            "1341,22,0.823920",
        ),
        ("2000 --samples 300 --errors 3", "epsilon", "0.0240000"),
        (
            "2000 --samples 300 --error-rate 1% --guarantee two-sided",
            "lower,upper",
            "0.00250000,0.0270000",
        ),
        (
            "2000 --samples 2000 --errors 3 --guarantee two-sided",
            "lower,upper",
            "0.00150000,0.00150000",
        ),
        ("1000 --epsilon 5% --guarantee two-sided", "samples", "292"),
        ("2000 --epsilon 3% --guarantee two-sided", "samples", "717"),
    ],
)
def test_solution_matches_reference_values(get_cli_stdout, arguments, columns, expected):
    arguments = f"--space test --population {arguments}" + (
        "" if "delta" in arguments else " --delta 5%"
    )
    assert get_cli_stdout(f"{arguments} --columns {columns}") == f"{expected}\n"
    assert "without replacement" in " ".join(get_cli_stdout(f"{arguments} --explain").split())


def compute_exact_tail(errors, samples, defect_count, population_size):
    combination_count = sum(
        math.comb(defect_count, k) * math.comb(population_size - defect_count, samples - k)
        for k in range(min(errors, samples) + 1)
    )
    return Fraction(combination_count, math.comb(population_size, samples))


@given(st.data())
def test_tail_is_upper_bound_and_ties_are_exact(data):
    population_size = data.draw(st.integers(1, 300))
    samples, defect_count = (
        data.draw(st.integers(1, population_size)),
        data.draw(st.integers(0, population_size)),
    )
    errors = data.draw(st.integers(0, samples))
    exact, sample = (
        compute_exact_tail(errors, samples, defect_count, population_size),
        HypergeometricSample(population_size, samples),
    )
    assert exact <= math.exp(sample.compute_log_tail(errors, defect_count)) <= exact * (1 + 1e-8)
    if 0 < exact < 1:
        assert (
            sample.compute_tail_residual(errors, defect_count, exact)
            <= 0
            < sample.compute_tail_residual(errors, defect_count, exact * (1 - Fraction(1, 10**30)))
        )


@pytest.mark.parametrize(
    "counts", [(10**6, 5 * 10**5, 19_700, 40_000), (10**5, 90_000, 44_900, 50_000)]
)
def test_long_tail_matches_scipy(counts):
    population_size, samples, errors, defect_count = counts
    expected = stats.hypergeom.logcdf(errors, population_size, defect_count, samples)
    assert HypergeometricSample(population_size, samples).compute_log_tail(
        errors, defect_count
    ) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("samples", [3, 7])
def test_interval_has_nominal_coverage_over_all_samples(samples):
    arguments = {"population": 12, "samples": samples, "delta": 0.2, "guarantee": "two-sided"}
    intervals = [solve(TEST_SPACE, errors=errors, **arguments) for errors in range(samples + 1)]
    draws = list(combinations(range(12), samples))
    for defect_count in range(13):
        sampled_intervals = [intervals[sum(item < defect_count for item in draw)] for draw in draws]
        assert (
            sum(interval.upper < Fraction(defect_count, 12) for interval in sampled_intervals)
            <= len(draws) / 10
        )
        assert (
            sum(interval.lower > Fraction(defect_count, 12) for interval in sampled_intervals)
            <= len(draws) / 10
        )


@given(st.integers(1, 120), st.integers(0, 60), st.integers(0, 100), st.sampled_from([1, 3]))
def test_plan_matches_linear_search(population_size, percent, expected_percent, models):
    max_defect_count, significance_level = (
        percent * population_size // 100,
        Fraction(1, 10 * models),
    )
    expected = percent * expected_percent // 100
    if (defect_count := -(-expected * population_size // 100)) > max_defect_count:
        return
    first_feasible = next(
        (m, k)
        for m in range(1, population_size + 1)
        for k in range(min(m, max_defect_count + 1))
        if compute_exact_tail(k, m, max_defect_count + 1, population_size) <= significance_level
        and compute_exact_tail(k, m, defect_count, population_size) >= Fraction(4, 5)
    )
    arguments = {"population": population_size, "epsilon": f"{percent}%", "delta": 0.1}
    plan = solve(space("test", models=models), expected_error=f"{expected}%", **arguments)
    assert (plan.samples, plan.errors) == first_feasible
    assert (
        solve(space("test", models=models), samples=plan.samples, **arguments).errors == plan.errors
    )
    assert (
        solve(space("test", models=models), errors=plan.errors, **arguments).samples == plan.samples
    )


def is_margin_valid(population_size, samples, epsilon, significance_level):
    counts = range(samples + 1)
    defect_count = np.array(
        [math.floor(population_size * (Fraction(j, samples) + epsilon)) + 1 for j in counts]
    )
    return (
        stats.hypergeom.cdf(
            counts, population_size, np.minimum(defect_count, population_size), samples
        )[defect_count <= population_size]
        <= significance_level
    ).all()


@pytest.mark.parametrize(
    ("population_size", "epsilon"),
    [(30, "0.2"), (100, "0.1"), (400, "0.07"), (5000, "0.11"), (60, "0")],
)
@pytest.mark.parametrize(
    ("guarantee", "significance_level"), [("gap", 0.047), ("two-sided", 0.0235)]
)
def test_margin_size_matches_linear_search(population_size, epsilon, guarantee, significance_level):
    arguments = {"population": population_size, "delta": 0.047, "guarantee": guarantee}
    size = solve(TEST_SPACE, epsilon=epsilon, **arguments).samples
    validity = [
        is_margin_valid(population_size, m, Fraction(epsilon), significance_level)
        for m in range(1, size + 1)
    ]
    assert validity.index(True) == size - 1
    margin = Fraction(solve(TEST_SPACE, samples=size - 1, **arguments).epsilon)
    assert is_margin_valid(population_size, size - 1, margin, significance_level)
    assert not is_margin_valid(
        population_size, size - 1, margin * Fraction(99998, 10**5), significance_level
    )


@pytest.mark.parametrize(("population_size", "bound"), [(300, "serfling"), (20_000, "binomial")])
def test_margin_is_valid_with_large_sample_inequalities(monkeypatch, population_size, bound):
    monkeypatch.setattr(finite_population_margin, "_MAX_EXACT_SAMPLE_SIZE", 1)
    arguments = {"population": population_size, "delta": 0.05, "guarantee": "two-sided"}
    for solution in (
        solve(TEST_SPACE, epsilon=0.04, **arguments),
        solve(TEST_SPACE, samples=250, **arguments),
    ):
        assert solution.bound == bound
        assert is_margin_valid(population_size, solution.samples, Fraction(solution.epsilon), 0.025)


@pytest.mark.parametrize(
    "arguments",
    [
        {"epsilon": 0.02},
        {"epsilon": 0.02, "errors": 5},
        {"epsilon": 0.02, "expected_error": 0.015},
        {"epsilon": 0.03, "guarantee": "two-sided"},
        {"epsilon": 0.001, "guarantee": "two-sided"},
        {"epsilon": 0.02, "samples": 1000},
        {"samples": 1000, "errors": 12, "guarantee": "two-sided"},
    ],
)
def test_solution_matches_binomial_with_large_population(arguments):
    finite, infinite = (
        solve(TEST_SPACE, population=n, delta=0.05, **arguments) for n in (10**12, None)
    )
    for field in ("samples", "errors", "pass_chance", "lower", "upper"):
        assert getattr(finite, field) == getattr(infinite, field)


def test_size_and_delta_match_exact_tail():
    arguments = {"population": 2000, "epsilon": 0.02}
    solution = solve(TEST_SPACE, error_rate=0.01, delta=0.05, **arguments)
    feasible_sizes = (
        m for m in range(1, 2000) if compute_exact_tail(m // 100, m, 41, 2000) <= Fraction(1, 20)
    )
    assert solution.samples == next(feasible_sizes)
    delta = solve(TEST_SPACE, samples=300, errors=1, **arguments).delta
    assert 0 <= Fraction(delta) - compute_exact_tail(1, 300, 41, 2000) < 1e-7


def test_scoring_agrees_with_plan_acceptance_number(run_cli, get_cli_stdout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = get_cli_stdout(
        "--space test --population 2000 --require 98% --expected-error 1% --explain"
    )
    [command] = re.findall(r"^  pac-size (.*)", report, flags=re.MULTILINE)
    for errors, status in ((8, 0), (9, 3)):
        (tmp_path / "results.csv").write_text("correct\n" + "0\n" * errors + "1\n" * (647 - errors))
        count_arguments = (
            f"--space test --population 2000 --require 98% --samples 647 --errors {errors}"
        )
        for arguments in (command, count_arguments, f"{count_arguments} --explain"):
            assert run_cli(shlex.split(arguments)).exit_code == status


def test_score_uses_hypergeometric_interval_with_population():
    scores = [0] * 3 + [1] * 297
    [error], [accuracy] = (
        score(correct=scores, population=2000, metric=metric) for metric in (None, "accuracy")
    )
    assert (error["lower"], error["upper"]) == (0.0025, 0.027)
    assert (accuracy["lower"], accuracy["upper"]) == (0.973, 0.9975)
    for invalid_arguments in (
        {"by": scores},
        {"id": scores},
        {"bound": "anytime"},
        {"population": 299},
        {"correct": [0.5]},
    ):
        with pytest.raises(PacSizeError, match="population"):
            score(**{"correct": scores, "population": 2000, **invalid_arguments})


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--epsilon 2% --expected-error 2.01%", "41 defective items, and the limit is 40"),
        ("--samples 2001", "exceeds --population"),
        ("--epsilon 2% --errors 41", "too high"),
        (
            "--epsilon 2% --guarantee two-sided --expected-error 1%",
            "--guarantee two-sided does not apply",
        ),
        ("--epsilon 2% --guarantee gap --errors 3", "--errors does not apply"),
        ("--epsilon 2% --expected-error 1% --sequential", "--population does not apply"),
        ("--epsilon 2% --share 5%", "--share does not apply"),
        ("--epsilon 2% --bound anytime", "--bound anytime does not apply"),
        ("--space vc --vc 3", "--space vc does not apply"),
    ],
)
def test_unsupported_arguments_are_rejected(get_cli_error, arguments, reason):
    assert reason in get_cli_error(f"--space test --population 2000 {arguments}")


def test_perfect_accuracy_is_rejected_without_population(get_cli_error):
    assert "finite --population" in get_cli_error("--space test --require 100%")
    assert "finite --population" in get_cli_error(
        "--space test --require 100% --samples 9 --errors 0"
    )


def test_error_rate_of_one_is_accepted():
    solution = solve(TEST_SPACE, samples=10, error_rate=1, delta=0.05, guarantee="two-sided")
    assert (solution.errors, solution.upper) == (10, 1)
    assert float(solution.lower) == pytest.approx(0.025**0.1, rel=1e-5)
