"""Sequential tests, against a recursion over single examples."""

import math

import numpy as np
import pytest

from pac_size import solve, space


def solve_sequential_plan(epsilon, delta, expected, power=0.8, models=1):
    arguments = {"epsilon": epsilon, "delta": delta, "expected_error": expected, "power": power}
    plan = solve(space("test", models=models), sequential=True, **arguments)
    return plan, [(stage.samples, stage.errors, stage.give_up) for stage in plan.stages]


def compute_operating_characteristics(rows, p):
    """Return the acceptance probability and mean sample size of `rows` at error rate `p`."""
    continuation_probabilities, sample_count, acceptance_probability, mean_size = (
        np.zeros(rows[-1][2] + 1),
        0,
        0.0,
        0.0,
    )
    continuation_probabilities[0] = 1
    for samples, errors, rejection_number in rows:
        for _ in range(samples - sample_count):
            mean_size += continuation_probabilities.sum()
            continuation_probabilities = (
                continuation_probabilities * (1 - p) + np.roll(continuation_probabilities, 1) * p
            )
            continuation_probabilities[rejection_number:] = 0
        acceptance_probability += continuation_probabilities[: errors + 1].sum()
        continuation_probabilities[: errors + 1], sample_count = 0, samples
    return acceptance_probability, mean_size


def test_plan_matches_reference_values():
    plan, rows = solve_sequential_plan(0.02, 0.05, 0.01)
    assert [*rows[:3], rows[-1]] == [(296, 0, 6), (365, 1, 7), (434, 2, 8), (1750, 21, 22)]
    assert plan.mean_samples == 690
    assert [compute_operating_characteristics(rows, p)[1] for p in (0.005, 0.03)] == pytest.approx(
        [449, 210], abs=1
    )
    plan, rows = solve_sequential_plan(0.1, 0.01, 0.05, 0.95)
    assert [*rows[:2], rows[-1]] == [(86, 0, 10), (99, 1, 11), (735, 47, 48)]
    assert plan.mean_samples == 257
    assert [compute_operating_characteristics(rows, p)[1] for p in (0.025, 0.15)] == pytest.approx(
        [131, 70], abs=1
    )


CASES = [
    (0.2, 0.05, 0.1, 0.8, 1),
    (0.5, 0.05, 0.33, 0.9, 1),
    (0.1, 0.2, 0.02, 0.99, 5),
    (0.3, 0.4, 0.2, 0.5, 1),
    (0.05, 0.05, 0.0001, 0.8, 1),
]


@pytest.mark.parametrize(("epsilon", "delta", "expected", "power", "models"), CASES)
def test_plan_meets_power_and_delta(epsilon, delta, expected, power, models):
    plan, rows = solve_sequential_plan(epsilon, delta, expected, power, models)
    acceptance_probability, mean_size = compute_operating_characteristics(rows, expected)
    assert power <= plan.pass_chance <= acceptance_probability < float(plan.pass_chance) + 2e-6
    assert plan.mean_samples == math.ceil(mean_size)
    without_early_rejection = [(samples, errors, rows[-1][2]) for samples, errors, _ in rows]
    for p in np.linspace(epsilon, 1, 60):
        assert compute_operating_characteristics(without_early_rejection, p)[0] <= delta / models


@pytest.mark.parametrize(("epsilon", "delta", "expected", "power", "models"), CASES)
def test_plan_minimizes_mean_size_within_its_family(epsilon, delta, expected, power, models):
    def compute_stage_size(k):
        log_threshold = math.log(models / delta) + k * math.log(epsilon / expected)
        return k + math.ceil(log_threshold / math.log((1 - expected) / (1 - epsilon)))

    arguments = {"epsilon": epsilon, "delta": delta, "expected_error": expected, "power": power}
    fixed = solve(space("test", models=models), **arguments)
    plans = [[(fixed.samples, fixed.errors, fixed.errors + 1)]] + [
        [(compute_stage_size(k), k, min(k + width, last + 1)) for k in range(last + 1)]
        for last in range(60)
        for width in range(1, min(last + 2, 16))
        if compute_stage_size(last) <= 2 * fixed.samples
    ]
    outcomes = [compute_operating_characteristics(rows, expected) for rows in plans]
    min_mean_size = min(
        mean_size
        for acceptance_probability, mean_size in outcomes
        if acceptance_probability >= power
    )
    assert solve_sequential_plan(epsilon, delta, expected, power, models)[
        0
    ].mean_samples <= math.ceil(min_mean_size)


def test_repeated_fixed_size_test_exceeds_delta():
    def get_acceptance_number(m):
        return solve(space("test"), samples=m, epsilon=0.02, delta=0.05).errors

    interim_tests = [(m, get_acceptance_number(m), 40) for m in range(150, 1501, 50)]
    assert compute_operating_characteristics(interim_tests, 0.02)[0] == pytest.approx(
        0.17, abs=0.005
    )


def test_cli_prints_one_row_per_stage(get_cli_stdout):
    lines = get_cli_stdout(
        "--space test --epsilon 2% --expected-error 1% --sequential"
    ).splitlines()
    assert lines[:2] == [
        "space,epsilon,delta,samples,errors,give_up,pass_chance,mean_samples,bound",
        "test,0.020,0.050,296,0,6,0.802701,690,sequential",
    ]
    assert len(lines) == 23
