"""Non-inferiority test plans, against a direct summation with SciPy."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from pac_size import PacSizeError, compare, solve, space

PAIR_SPACE = space("pair")


# The reference values were computed by summing over every outcome.
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("6% --require -1%", "3917,0.800733"),
        ("6% --require -1% --epsilon 1%", "1022,0.801536"),
        ("10% --require -2%", "1647,0.800341"),
        ("2% --require -1% --epsilon 0", "1451,0.801153"),
    ],
)
def test_plan_matches_reference_values(get_cli_stdout, arguments, expected):
    assert (
        get_cli_stdout(f"--space pair --columns samples,pass_chance --disagreement {arguments}")
        == f"{expected}\n"
    )


def test_power_is_not_monotonic_in_sample_size(get_cli_stdout):
    arguments = (
        "--space pair --disagreement 2% --require -1% --samples 1456:1478 --columns pass_chance"
    )
    assert [float(x) >= 0.8 for x in get_cli_stdout(arguments).split()] == [
        True,
        *[False] * 21,
        True,
    ]


@cache
def is_certified(wins, losses, ties, required_value, delta):
    def compute_failure_pmf(successes, probability):
        counts = np.arange(losses + 1)
        return stats.nbinom.pmf(counts, successes, probability) if successes else counts == 0

    convolution = np.convolve(
        compute_failure_pmf(wins, (1 + required_value) / 2),
        compute_failure_pmf(ties, 1 + required_value),
    )
    return convolution[: losses + 1].sum() <= delta


def compute_power(m, disagreement, expected, required_value, delta):
    outcomes = [
        (wins, losses, m - wins - losses)
        for wins in range(m + 1)
        for losses in range(m - wins + 1)
        if is_certified(wins, losses, m - wins - losses, required_value, delta)
    ]
    probabilities = [(disagreement + expected) / 2, (disagreement - expected) / 2, 1 - disagreement]
    return stats.multinomial.pmf(outcomes, m, probabilities).sum() if outcomes else 0


@pytest.mark.parametrize(
    ("disagreement", "expected", "required_value", "delta", "power"),
    [
        (0.2, 0, -0.25, 0.05, 0.8),
        (0.5, -0.125, -0.5, 0.1, 0.9),
        (1, 0.5, 0, 0.05, 0.8),
        (0.9, 0.25, -0.2, 0.05, 0.7),
        (0.3, 0.3, -0.01, 0.01, 0.6),
        (0.25, -0.25, -0.6, 0.3, 0.95),
    ],
)
def test_size_matches_linear_search(disagreement, expected, required_value, delta, power):
    solution = solve(
        PAIR_SPACE,
        disagreement=disagreement,
        epsilon=expected,
        require=required_value,
        delta=delta,
        power=power,
    )
    powers = [
        compute_power(m, disagreement, expected, required_value, delta)
        for m in range(1, solution.samples + 1)
    ]
    assert max(powers[:-1]) < power <= powers[-1]
    assert powers[-1] - 1.01e-6 <= solution.pass_chance <= powers[-1]


def test_compare_certifies_same_outcomes_as_plan():
    for wins, losses in np.ndindex(9, 9):
        ties = [1] * (60 - wins - losses)
        scores = {"old": [0] * wins + [1] * losses + ties, "new": [1] * wins + [0] * losses + ties}
        [row] = compare(correct=scores, require=-0.1)
        assert row.certified == is_certified(wins, losses, len(ties), -0.1, 0.05)


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"require": 0.01}, "at most 0"),
        ({"require": 0}, "above require"),
        ({"require": -0.01, "epsilon": -0.02}, "above require"),
        ({"require": -1e-6}, "limit"),
        ({"require": -0.01, "samples": 10**9}, "limit"),
        ({"require": -0.01, "sequential": True}, "does not apply"),
    ],
)
def test_unsupported_arguments_are_rejected(keywords, reason):
    with pytest.raises(PacSizeError, match=reason):
        solve(PAIR_SPACE, disagreement=0.06, **keywords)
