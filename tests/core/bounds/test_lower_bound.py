"""The lower bound, against the exact tail of the construction that it comes from."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from pac_size import necessary, space
from pac_size.core.bounds import lower_bound


@pytest.mark.parametrize(("d", "size"), [(10, 88), (100, 367), (1000, 3641)])
def test_lower_bound_matches_reference_value(d, size):
    assert necessary(space("vc", vc=d), epsilon=0.05, delta=0.05) == size


def compute_exact_failure_probability(m, point_count, epsilon):
    """Return the maximum over r of P(r low-mass points are unobserved and misclassified)."""
    probabilities = [(1 - epsilon) ** m / 2]
    for r in range(math.floor(point_count * epsilon) + 1, point_count + 1):
        unseen, counts = np.zeros(point_count + 1), np.arange(point_count + 1)
        unseen[point_count] = 1
        for _ in range(m):
            transition_mass = unseen * counts * epsilon / r
            unseen += np.roll(transition_mass, -1) - transition_mass
        probabilities.append(unseen @ stats.binom.sf(r - 1, counts, 0.5))
    return max(probabilities)


@pytest.mark.parametrize("d", [2, 3, 10, 60])
@pytest.mark.parametrize(("epsilon", "delta"), [(0.05, 0.05), (0.2, 0.001), (0.1, 0.4)])
def test_failure_probability_exceeds_delta_below_lower_bound(d, epsilon, delta):
    lower_bound = necessary(space("vc", vc=d), epsilon=epsilon, delta=delta)
    assert compute_exact_failure_probability(lower_bound - 1, d - 1, epsilon) > delta
    assert compute_exact_failure_probability(3 * lower_bound, d - 1, epsilon) <= delta


@pytest.mark.parametrize("d", [2, 5, 40, 150])
@pytest.mark.parametrize(("epsilon", "delta"), [("0.1", "0.01"), ("0.3", "0.3"), ("0.45", "0.7")])
def test_lower_bound_matches_enumeration_over_r(d, epsilon, delta):
    point_count, exact_epsilon, exact_delta = d - 1, Fraction(epsilon), Fraction(delta)

    def is_insufficient(m):
        for r in range(math.floor(point_count * exact_epsilon) + 1, point_count + 1):
            q = exact_epsilon / r
            mean = point_count * (1 - q) ** m / 2
            variance = mean - mean**2 + point_count * (point_count - 1) * (1 - 2 * q) ** m / 4
            if (a := mean - r + 1) > 0 and a**2 > exact_delta * (variance + a**2):
                return True
        return (1 - exact_epsilon) ** m > 2 * exact_delta

    lower_bound = necessary(space("vc", vc=d), epsilon=epsilon, delta=delta)
    assert lower_bound == 0 or is_insufficient(lower_bound - 1)
    assert not is_insufficient(lower_bound)


def test_lower_bound_is_empty_without_two_shattered_points(get_cli_stdout):
    row = get_cli_stdout(
        "--space finite,vc --size 99 --vc 1 --epsilon .1 --delta .1 --columns space,necessary"
    )
    assert row == "finite,\nvc,\n"


def test_float_search_matches_exact_search(monkeypatch):
    generator = random.Random(0)
    cases = [
        (
            int(10 ** generator.uniform(0.4, 6)),
            Decimal(f"{10 ** generator.uniform(-4, -0.05):.2e}"),
            Decimal(f"{10 ** generator.uniform(-4, -0.01):.2e}"),
        )
        for _ in range(200)
    ]
    cases.append((2, Decimal("0.5"), Decimal("0.125")))  # An exact tie at two examples.
    cases.append((26, Decimal("0.00277"), Decimal("0.07")))  # Local maxima at r = 1 and 4.
    cases.append((21, Decimal("0.0055"), Decimal("0.161")))
    sizes = [lower_bound.compute_sample_complexity_lower_bound(*case) for case in cases]
    monkeypatch.setattr(lower_bound, "_MAX_FLOAT_SIZE", -1)
    assert sizes == [lower_bound.compute_sample_complexity_lower_bound(*case) for case in cases]
