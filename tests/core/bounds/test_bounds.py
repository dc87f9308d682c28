"""Reference sample sizes, and independent evaluations of the inequalities."""

import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
from scipy import stats

from pac_size import solve, space

LOAN_FEATURES = "--card 2,2,3,3,5,10,3,3,5,5"
STRICT_PARAMETERS = "--epsilon .01 --delta .01"


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        # Textbook exercises, in the forms of Mitchell's Machine Learning.
        ("finite --size 3^10 --epsilon .1 --bound occam", 140),
        ("finite --size 973 --epsilon .1 --bound occam", 99),
        ("vc --vc 10 --bound blumer", 13262),
        ("vc --vc 4 --epsilon .1 --bound blumer", 2461),
        # Textbook exercises, in the forms of Learning From Data.
        ("finite --size 1 --delta .03 --guarantee two-sided --bound hoeffding", 840),
        ("finite --size 10 --delta .03 --guarantee two-sided --bound hoeffding", 1301),
        ("finite --size 100 --delta .03 --guarantee two-sided --bound hoeffding", 1761),
        ("vc --vc 10 --guarantee two-sided --bound lfd", 452957),
        # The rest were computed from the formulas in docs/, independently of this code.
        (f"terms {LOAN_FEATURES} {STRICT_PARAMETERS} --bound binomial", 2071),
        (f"kterm --k 3 {LOAN_FEATURES} {STRICT_PARAMETERS} --bound binomial", 4203),
        (f"kcnf --k 3 {LOAN_FEATURES} {STRICT_PARAMETERS} --bound best", 517578),
        ("finite --size 3^10 --guarantee gap --bound hoeffding", 2797),
        ("finite --size 3^10 --guarantee excess --bound hoeffding", 11741),
        ("finite --size 3^10 --error-rate .05 --epsilon .1", 705),
        ("finite --size 1000 --noise .1", 491),
        ("vc --vc 10 --bound best", 1217),
        ("vc --vc 100 --bound best", 11340),
        ("vc --vc 1000 --bound best", 112575),
        ("vc --vc 10 --guarantee gap", 17792),
        ("vc --vc 100 --guarantee gap", 175531),
        ("vc --vc 10 --guarantee excess", 82922),
        ("vc --vc 10 --error-rate .05 --epsilon .1", 4341),
        ("test --epsilon .02", 149),
        ("test --epsilon .02 --errors 1", 236),
        ("test --epsilon .02 --errors 2", 313),
        ("test --epsilon .02 --models 10", 263),
        ("test --epsilon .02 --expected-error .01", 969),
        (f"conjunction {LOAN_FEATURES}", 361),
        (f"tree --depth 3 --splits one-hot {LOAN_FEATURES}", 667),
        (f"tree --leaves 8 --splits one-hot {LOAN_FEATURES}", 785),
        (f"linear {LOAN_FEATURES}", 3595),
        (f"list --k 2 {LOAN_FEATURES}", 49376),
        (f"table {LOAN_FEATURES}", 5472989),
        ("linear --real 10", 1233),
        ("linear --real 10 --classes 3", 3003),
        ("tree --real 10 --depth 3", 1367),
        ("tree --real 10 --leaves 31", 6271),
        ("forest --real 10 --trees 100 --leaves 8", 288399),
        ("mlp --real 10 --layers 100", 462384),
    ],
)
def test_sample_size_matches_reference_value(get_cli_stdout, arguments, size):
    assert (
        get_cli_stdout(f"--epsilon .05 --delta .05 --columns samples --space {arguments}")
        == f"{size}\n"
    )


def test_delta_is_divided_when_a_parameter_depends_on_observed_errors():
    measured = solve(space("vc", vc=10), samples=1000, errors=100, delta=0.05)
    assert measured.epsilon == Decimal("0.244825")
    planned = solve(space("vc", vc=10), epsilon=measured.epsilon, errors=100, delta=0.05)
    assert planned.samples < 1000


@pytest.mark.parametrize(("errors", "samples"), [(12, 1000), (0, 59), (499, 500), (3000, 10**6)])
def test_epsilon_matches_clopper_pearson_for_a_test_set(errors, samples):
    actual = solve(space("test"), samples=samples, errors=errors, delta=0.05).epsilon
    expected = stats.beta.ppf(0.95, errors + 1, samples - errors)
    assert expected <= actual <= expected * (1 + 1e-5)


def count_subsets(m, d):
    return sum(math.comb(m, i) for i in range(d + 1))


@pytest.mark.parametrize("d", [1, 3, 10])
@pytest.mark.parametrize("k", [0, 4])
@pytest.mark.parametrize("epsilon", ["0.1", "0.35", "0.9"])
def test_moment_size_is_minimal_over_all_ghost_sample_sizes(d, k, epsilon):
    def is_feasible(m):
        return any(
            count_subsets(m + g, d) * math.comb(k + g, g) * 20
            <= math.comb(m + g, g) * Fraction(epsilon) ** g
            for g in range(1, int(m * Fraction(epsilon) / (1 - Fraction(epsilon))) + 2)
        )

    m = solve(space("vc", vc=d), epsilon=epsilon, delta=0.05, errors=k, bound="moment").samples
    assert is_feasible(m)
    assert not is_feasible(m - 1)


@pytest.mark.parametrize("d", [1, 6])
@pytest.mark.parametrize("epsilon", ["0.07", "0.25", "0.6"])
def test_moment_size_is_minimal_for_generalization_gap(d, epsilon):
    def is_feasible(m):
        gaps = Fraction(epsilon), Fraction(math.floor(2 * Fraction(epsilon) * m), 2 * m)
        return any(
            count_subsets(m + math.ceil(2 * gap * m), d) * 20
            <= float(1 + gap) ** float(2 * gap * m - 2)
            for gap in gaps
        )

    m = solve(space("vc", vc=d), epsilon=epsilon, delta=0.05, guarantee="gap").samples
    assert is_feasible(m)
    assert not any(map(is_feasible, range(max(1, m - 200), m)))


@pytest.mark.parametrize(
    ("epsilon", "delta", "size"), [(0.5, 0.25, 2), (0.1, 0.81, 2), (0.5, 0.2499, 3)]
)
def test_size_is_feasible_when_failure_bound_equals_delta(epsilon, delta, size):
    assert solve(space("test"), epsilon=epsilon, delta=delta).samples == size


@pytest.mark.parametrize(
    ("rate", "epsilon"), [("0.05", "0.1"), ("0.003", "0.05"), ("0.37", "0.45")]
)
@pytest.mark.parametrize("size", [1, 3**10])
def test_larger_sizes_are_feasible_at_a_fixed_error_rate(rate, epsilon, size):
    def is_feasible(m):
        return size * stats.binom.cdf(int(Fraction(rate) * m), m, float(epsilon)) <= 0.05

    m = solve(space("finite", size=size), error_rate=rate, epsilon=epsilon, delta=0.05).samples
    assert not is_feasible(m - 1)
    assert all(map(is_feasible, range(m, m + 1000)))


@pytest.mark.parametrize(("rate", "epsilon"), [("0.05", "0.1"), ("0.004", "0.1"), ("0.3", "0.5")])
def test_moment_size_matches_fixed_error_counts_at_an_error_rate(rate, epsilon):
    def is_feasible(m):
        errors = int(Fraction(rate) * m)
        return solve(space("vc", vc=3), errors=errors, epsilon=epsilon, delta=0.05).samples <= m

    m = solve(space("vc", vc=3), error_rate=rate, epsilon=epsilon, delta=0.05).samples
    assert not is_feasible(m - 1)
    assert all(map(is_feasible, range(m, m + 300)))


@pytest.mark.parametrize(
    ("epsilon", "expected_error", "power", "models"),
    [(0.02, 0.01, 0.8, 1), (0.1, 0.07, 0.95, 5), (0.5, 0.4, 0.3, 1), (0.05, 0, 0.8, 1)],
)
def test_acceptance_plan_matches_linear_search(epsilon, expected_error, power, models):
    plan = solve(
        space("test", models=models),
        epsilon=epsilon,
        delta=0.05,
        expected_error=expected_error,
        power=power,
    )
    sizes = range(1, plan.samples + 1)
    acceptance_numbers = stats.binom.ppf(0.05 / models, sizes, epsilon) - 1
    pass_probabilities = stats.binom.cdf(acceptance_numbers, sizes, expected_error)
    assert (pass_probabilities[:-1] < power).all()
    assert plan.errors == acceptance_numbers[-1]
    assert power <= plan.pass_chance <= pass_probabilities[-1] < plan.pass_chance + Decimal("1e-6")


def test_noise_size_equals_excess_risk_size_for_an_infinite_space():
    noisy = solve(space("vc", vc=10), noise=0.25, epsilon=0.1, delta=0.05)
    assert noisy.samples == 82922


def test_noise_bound_holds_for_one_alternative_hypothesis():
    m = solve(space("finite", size=1), noise=0.2, epsilon=0.1, delta=0.05).samples
    # The alternative is selected if at least half of the labels in its error region are flipped.
    failure_probability = sum(
        stats.binom.pmf(n, m, 0.1) * stats.binom.sf(math.ceil(n / 2) - 1, n, 0.2)
        for n in range(m + 1)
    )
    assert 0.005 < failure_probability <= 0.05


def test_size_is_exact_for_a_large_space_and_error_count():
    m = solve(space("finite", size="2^60000"), errors=100_000, epsilon=0.05, delta=0.05).samples

    def compute_log_failure(m):
        k, p = 100_000, mpmath.mpf("0.05")
        term = total = mpmath.mpf(1)
        for i in range(k, k - 300, -1):
            term *= i * (1 - p) / ((m - i + 1) * p)
            total += term
        return mpmath.log(2**60000 * total * mpmath.binomial(m, k) * p**k * (1 - p) ** (m - k))

    with mpmath.workdps(50):
        assert compute_log_failure(m) <= mpmath.log("0.05") < compute_log_failure(m - 1)


def test_size_is_exact_for_extreme_vc_dimension_epsilon_and_delta():
    d = 10**7
    m = solve(space("vc", vc=d), epsilon="1e-9", delta="1e-300").samples

    def compute_log_failure(m):
        epsilon = mpmath.mpf("1e-9")
        g = int(epsilon * m / (1 - epsilon + d / (m - d + epsilon * m)))
        ratio = mpmath.mpf(d) / (m + g - d + 1)
        ln_growth = mpmath.log(mpmath.binomial(m + g, d) / (1 - ratio))
        return ln_growth - mpmath.log(mpmath.binomial(m + g, g)) - g * mpmath.log(epsilon)

    with mpmath.workdps(60):
        assert compute_log_failure(m) <= mpmath.log("1e-300") < compute_log_failure(m - 1)


def test_solved_delta_is_accurate_below_float_range(get_cli_stdout):
    with mpmath.workdps(30):
        assert mpmath.nstr(mpmath.mpf("0.9") ** 100_000, 8) == "1.7821487e-4576"
    assert (
        get_cli_stdout("--space test --samples 1e5 --epsilon .1 --columns delta")
        == "1.78215e-4576\n"
    )
