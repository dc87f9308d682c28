"""`scenario`, against seeded runs of the real learners.

Each check also runs at a smaller size, where it must fail.
"""

import numpy as np
import pytest
from scipy import stats
from sklearn.svm import SVC

from pac_size import solve, space

EPSILON, DELTA = 0.1, 0.05


def compute_sample_size(name, real):
    return solve(space(name, real=real), epsilon=EPSILON, delta=DELTA).samples


def test_scenario_sizes_match_reference_values(get_cli_stdout):
    arguments = "--delta 5% --columns samples,bound --space"
    assert (
        get_cli_stdout(f"{arguments} hard-svm,linear --real 10 --epsilon 5%")
        == "336,scenario\n1233,moment\n"
    )
    assert (
        get_cli_stdout(f"{arguments} tightest-box,box --real 2 --epsilon .1")
        == "76,scenario\n233,moment\n"
    )


@pytest.mark.parametrize(("learner", "parent"), [("hard-svm", "linear"), ("tightest-box", "box")])
@pytest.mark.parametrize(
    "options", [{"errors": 1}, {"error_rate": 0.01}, {"noise": 0.1}, {"guarantee": "gap"}]
)
def test_learner_uses_parent_bound_when_scenario_does_not_apply(learner, parent, options):
    arguments = {"epsilon": EPSILON, "delta": DELTA, **options}
    assert (
        solve(space(learner, real=3), **arguments)[2:]
        == solve(space(parent, real=3), **arguments)[2:]
    )


def simulate_box_failure_rate(m, real, trial_count=100_000):
    """Estimate P(error > EPSILON). All examples are positive, so the error is the outer volume."""
    points = np.random.default_rng(0).random((trial_count, m, real), dtype=np.float32)
    return (1 - np.ptp(points, axis=1).prod(axis=1) > EPSILON).mean()


def test_tightest_box_attains_bound_in_one_dimension():
    m = compute_sample_size("tightest-box", 1)
    assert simulate_box_failure_rate(m, 1) == pytest.approx(
        stats.binom.cdf(1, m, EPSILON), abs=0.002
    )
    assert simulate_box_failure_rate(m, 1) <= DELTA < simulate_box_failure_rate(m - 1, 1)


def test_tightest_box_meets_delta_in_two_dimensions():
    m = compute_sample_size("tightest-box", 2)
    assert (
        simulate_box_failure_rate(m, 2, 20_000)
        <= DELTA
        < simulate_box_failure_rate(m * 9 // 10, 2, 20_000)
    )


def simulate_svm_failure_rate(m, real, trial_count=150):
    generator = np.random.default_rng(1)
    population = generator.normal(size=(20_000, real))
    labels = population.sum(axis=1) > 0.2
    failure_count = 0
    for _ in range(trial_count):
        indices = generator.integers(len(labels), size=m)
        model = SVC(kernel="linear", C=1e8).fit(population[indices], labels[indices])
        assert model.score(population[indices], labels[indices]) == 1
        failure_count += (
            (population @ model.coef_[0] + model.intercept_ > 0) != labels
        ).mean() > EPSILON
    return failure_count / trial_count


@pytest.mark.parametrize("real", [2, 5])
def test_hard_svm_meets_delta_at_scenario_size(real):
    m = compute_sample_size("hard-svm", real)
    assert simulate_svm_failure_rate(m, real) <= DELTA < simulate_svm_failure_rate(m // 3, real)
