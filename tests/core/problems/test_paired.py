"""Paired comparisons, against a direct summation with SciPy."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from pac_size import solve, space

PAIR_SPACE = space("pair")


@pytest.mark.parametrize(
    ("arguments", "columns", "expected"),
    [
        ("6% --epsilon 2%", "samples,labels", "1244,75"),
        ("0.2 --epsilon 5%", "samples", "658"),
        ("0.1 --epsilon 1%", "samples", "8032"),
        ("6% --epsilon 2% --samples 500", "pass_chance", "0.373411"),
        ("6% --samples 500", "epsilon", "0.0318108"),
        ("6% --samples 50", "epsilon,pass_chance", "1,"),
    ],
)
def test_plan_matches_reference_values(get_cli_stdout, arguments, columns, expected):
    assert (
        get_cli_stdout(f"--space pair --delta 5% --columns {columns} --disagreement {arguments}")
        == f"{expected}\n"
    )


def test_header_lists_paired_columns(get_cli_stdout):
    header = get_cli_stdout("--space pair --disagreement 6% --epsilon 2%").partition("\n")[0]
    assert header == "space,disagreement,epsilon,delta,samples,labels,pass_chance,bound"


@cache
def compute_critical_values(delta, count=3000):
    n = np.arange(count)
    losses = stats.binom.ppf(delta / 2, n, 0.5)
    return losses - (stats.binom.cdf(losses, n, 0.5) > delta / 2 * (1 + 1e-12))


def compute_power(m, disagreement, epsilon, delta, critical_values=None):
    n = np.arange(m + 1)
    losses = (compute_critical_values(delta) if critical_values is None else critical_values)[
        : m + 1
    ]
    return stats.binom.pmf(n, m, disagreement) @ stats.binom.cdf(
        losses, n, (disagreement - epsilon) / disagreement / 2
    )


@pytest.mark.parametrize(
    ("disagreement", "epsilon"),
    [(1, 0.1), (0.99, 0.08), (0.9, 0.11), (0.7, 0.09), (0.4, 0.07), (0.1, 0.1), (0.05, 0.04)],
)
@pytest.mark.parametrize(("delta", "power"), [(0.05, 0.8), (0.125, 0.5), (0.5, 0.6)])
def test_size_matches_linear_search(disagreement, epsilon, delta, power):
    solution = solve(
        PAIR_SPACE, disagreement=disagreement, epsilon=epsilon, delta=delta, power=power
    )
    powers = [
        compute_power(m, disagreement, epsilon, delta) for m in range(1, solution.samples + 1)
    ]
    assert max(powers[:-1]) < power <= powers[-1]
    assert powers[-1] - 1.01e-6 <= solution.pass_chance <= powers[-1]


def test_power_matches_reference_across_several_blocks():
    power = solve(PAIR_SPACE, disagreement=0.8, epsilon=0.03, delta=0.01, samples=2600).pass_chance
    assert 0 <= compute_power(2600, 0.8, 0.03, 0.01) - float(power) < 1e-6


def test_power_matches_statsmodels_exact_test():
    m, disagreement, epsilon = 40, 0.5, 0.2
    probabilities = [(disagreement + epsilon) / 2, (disagreement - epsilon) / 2, 1 - disagreement]
    expected_power = sum(
        stats.multinomial.pmf([wins, losses, m - wins - losses], m, probabilities)
        for wins in range(m + 1)
        for losses in range(min(wins, m - wins + 1))
        if mcnemar([[0, wins], [losses, 0]], exact=True).pvalue <= 0.05
    )
    power = solve(
        PAIR_SPACE, disagreement=disagreement, epsilon=epsilon, delta=0.05, samples=m
    ).pass_chance
    assert 0 <= expected_power - float(power) < 1e-6


@pytest.mark.parametrize("m", [6, 17, 60])
def test_type_one_error_is_at_most_delta(m):
    for disagreement in np.linspace(0.02, 1, 50).round(2):
        one_sided_rate = solve(
            PAIR_SPACE, disagreement=disagreement, epsilon=1e-12, delta=0.05, samples=m
        ).pass_chance
        assert 2 * one_sided_rate <= 0.05


def test_normal_approximation_exceeds_type_one_error():
    n = np.arange(18)
    critical_values = np.floor((n - stats.norm.isf(0.025) * np.sqrt(n)) / 2) - (n == 0)
    assert (
        max(
            2 * compute_power(17, disagreement, 0, 0.05, critical_values)
            for disagreement in np.linspace(0.02, 1, 50)
        )
        > 0.05
    )


def test_bonferroni_correction_counts_all_model_pairs():
    arguments = {"disagreement": 0.1, "epsilon": 0.03}
    solution = solve(space("pair", models=5), delta=0.05, **arguments)
    assert solution.samples == solve(PAIR_SPACE, delta=0.005, **arguments).samples
