"""No guarantee depends on an assumption that the user did not state."""

import math
from decimal import Decimal

import pytest
from scipy import stats

from pac_size import explain, solve, space

LOAN_CARDINALITIES = [2, 2, 3, 3, 5, 10, 3, 3, 5, 5]


@pytest.fixture
def data_path(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("x,y\n" + "a,0\nb,1\nc,1\n" * 400)
    return path


@pytest.mark.parametrize(
    ("rate", "errors"), [("3.3%", 1), ("0.667", 20), ("0.669", 21), ("0.1", 3), ("0.002", 1)]
)
def test_error_count_is_rounded_up_from_error_rate(rate, errors):
    assert solve(space("test"), samples=30, error_rate=rate, delta=0.05).errors == errors


def test_epsilon_matches_reference_with_rounded_error_rate(get_cli_stdout):
    assert get_cli_stdout(
        "--space test --samples 30 --error-rate 3.3% --delta 5% --columns epsilon"
    ) == ("0.148597\n")


def test_error_count_is_exact_with_floating_point_complement():
    for error_count in range(200):
        rate = 1 - (200 - error_count) / 200
        assert solve(space("test"), samples=200, error_rate=rate, delta=0.05).errors == error_count


def test_file_rows_require_explicit_error_count(get_cli_stdout, get_cli_error, data_path):
    assert "--errors K or --error-rate R" in get_cli_error(
        "--space test --samples rows --data", data_path
    )
    assert "--errors K" in get_cli_error(
        "--space terms --samples 50 --epsilon .1 --data", data_path
    )
    for options in ("--errors 0", "--error-rate 2.5%", "--guarantee gap"):
        assert ",1200," in get_cli_stdout(
            f"--space test --samples rows {options} --data", data_path
        )


@pytest.mark.parametrize("arguments", ["test", "vc --vc 1,2", "vc --vc 1 --samples 900"])
def test_output_shows_zero_errors_by_default(get_cli_stdout, arguments):
    header, row = get_cli_stdout(f"--space {arguments} --delta 5%").splitlines()[:2]
    assert dict(zip(header.split(","), row.split(","), strict=True))["errors"] == "0"


def test_report_omits_sufficiency_when_solving_for_epsilon(get_cli_stdout, data_path):
    arguments = "--space tree --depth 5 --target y --samples rows --guarantee gap --explain --data"
    assert "enough" not in get_cli_stdout(arguments, data_path).partition("Your data")[2]


def test_noise_is_rejected_for_test_space(get_cli_error):
    assert "--expected-error" in get_cli_error("--space test --noise 0.1")


def test_solving_for_delta_applies_no_union_bound():
    linear = space("linear", real=10)
    solution = solve(linear, epsilon=0.05, delta=0.05, error_rate=0.02)
    assert (solution.samples, solution.errors) == (6312, 126)
    assert solve(linear, samples=6312, errors=126, epsilon=0.05).delta <= Decimal("0.05")


def test_binomial_bound_uses_full_delta_when_alone():
    solution = solve(
        space("conjunction", card=LOAN_CARDINALITIES), samples=1000, errors=20, delta=0.05
    )
    hypotheses = math.prod(c + 1 for c in LOAN_CARDINALITIES) + 1
    assert solution.epsilon == Decimal("0.0566112")
    assert float(solution.epsilon) == pytest.approx(
        stats.beta.isf(0.05 / hypotheses, 21, 980), 1e-5
    )
    assert "after seeing k" not in explain(solution)


@pytest.mark.parametrize("errors", [0, 3, 400])
def test_best_splits_delta_in_half_when_binomial_may_be_looser(errors):
    def solve_epsilon(bound, delta):
        return solve(lists, samples=5000, errors=errors, delta=delta, bound=bound).epsilon

    lists = space("list", k=2, card=LOAN_CARDINALITIES)
    assert solve_epsilon("best", 0.05) == min(
        solve_epsilon("binomial", 0.025), solve_epsilon("moment", 0.025)
    )
    assert "half of delta" in explain(solve(lists, samples=5000, errors=errors, delta=0.05))
