"""The direction and range of scores are declared, not guessed. All data is made up."""

import re

import numpy as np
import pytest
from scipy import stats

from pac_size import PacSizeError, compare, score
from tests.evaluation.helpers import assert_error, parse_rows

LOSSES = np.random.default_rng(0).beta(1.5, 10.5, 400).round(3)
FRACTIONS = [0.25, 0.5, 0.75, 1] * 10
RATINGS = [2, 3, 3, 3] * 10


def sample_bound_distribution(values, extreme_value):
    """Sample the Dirichlet-weighted means whose quantiles are Gaffke's confidence bounds."""
    support, counts = np.unique([*values, extreme_value], return_counts=True)
    return np.random.default_rng(1).dirichlet(counts, 40_000) @ support


def test_loss_interval_matches_dirichlet_quantiles(run_table):
    [row] = parse_rows(run_table({"wer": LOSSES}, "--loss wer"))
    assert (row["metric"], row["samples"]) == ("loss", "400")
    assert float(row["value"]) == pytest.approx(LOSSES.mean(), abs=1e-6)
    for name, extreme_value, probability in [("lower", 0, 0.025), ("upper", 1, 0.975)]:
        expected = np.quantile(sample_bound_distribution(LOSSES, extreme_value), probability)
        assert float(row[name]) == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize(
    ("offset", "exit_code", "certified"), [(1e-3, 0, "true"), (-1e-3, 3, "false")]
)
def test_loss_is_certified_only_when_upper_bound_meets_require(
    run_table, offset, exit_code, certified
):
    expected = np.quantile(sample_bound_distribution(LOSSES, 1), 0.95)
    result = run_table({"wer": LOSSES}, f"--loss wer --require {expected + offset:.4f}")
    [row] = parse_rows(result, exit_code)
    assert row["certified"] == certified
    assert float(row["upper"]) == pytest.approx(expected, abs=3e-4)


def test_loss_interval_is_clopper_pearson_in_scale_units_with_binary_losses():
    [row] = score(loss=[12] * 3 + [2] * 17, scale=(2, 12))
    expected = stats.binomtest(3, 20).proportion_ci()
    assert row["value"] == 3.5
    assert 0 <= 2 + 10 * expected.low - row["lower"] < 2e-5
    assert 0 <= row["upper"] - 2 - 10 * expected.high < 2e-5


def test_loss_value_is_rounded_up():
    assert str(score(loss=[1, 0, 0])[0].value) == "0.333334"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_missing_loss_takes_worst_case_for_each_bound():
    [actual], [worst], [best] = (score(loss=[value, *FRACTIONS]) for value in (None, 1, 0))
    assert (actual.value, actual.upper, actual.lower) == (worst.value, worst.upper, best.lower)


def test_pair_difference_is_positive_when_loss_is_lower():
    [row] = compare(loss={"old": [6] * 40, "new": [2] * 40}, scale=(0, 10))
    assert (row.difference, row.wins, row.losses, row.better) == (4, 40, 0, "new")
    assert 0 < row.lower < 4 < row.upper


def test_loss_stops_with_correct(run_table):
    result = run_table({"wer": FRACTIONS, "ok": 1}, "--loss wer --correct ok")
    assert_error(result, "--loss", "--correct")
    with pytest.raises(PacSizeError, match="loss"):
        score(loss=FRACTIONS, correct=FRACTIONS)


def test_loss_stops_outside_the_scale(run_table):
    assert_error(run_table({"wer": [0.1, 1.4, 0.2]}, "--loss wer"), "wer", "--scale")


@pytest.mark.parametrize(
    "name",
    ["loss", "word_error_rate", "err", "MAE", "val_mse", "rmse", "wer", "cerScore", "has_error"],
)
def test_correct_stops_with_loss_name(run_table, name):
    assert_error(run_table({name: FRACTIONS}, f"--correct {name}"), name, "--loss")
    assert parse_rows(run_table({name: FRACTIONS}, f"--correct {name} --metric accuracy"))


@pytest.mark.parametrize(
    "name", ["no_error", "not_err", "without_loss", "error_free", "answer", "cancer", "pass_rate"]
)
def test_correct_passes_without_loss_name(run_table, name):
    assert parse_rows(run_table({name: FRACTIONS}, f"--correct {name}"))[0]["samples"] == "40"


@pytest.mark.parametrize("option", ["--correct", "--loss"])
@pytest.mark.parametrize("scale", ["0:10", "0:100"])
def test_fractions_stop_on_large_scale(run_table, option, scale):
    result = run_table({"grade": FRACTIONS}, f"{option} grade --scale {scale}")
    assert_error(result, "grade", "--scale")


@pytest.mark.parametrize(
    ("values", "scale"), [(FRACTIONS, "0:9"), ([0, 1] * 20, "0:100"), ([1.5, *FRACTIONS], "0:100")]
)
def test_small_scores_pass_when_unambiguous(run_table, values, scale):
    assert parse_rows(run_table({"grade": values}, f"--correct grade --scale {scale}"))


@pytest.mark.parametrize(("scale", "goal"), [("0:3", "0.9"), ("0:100", "90%")])
def test_fractional_require_stops_on_large_scale(run_table, scale, goal):
    result = run_table({"grade": RATINGS}, f"--correct grade --scale {scale} --require {goal}")
    assert_error(result, "--require")


@pytest.mark.parametrize(
    ("options", "exit_code"),
    [
        ("--correct new --scale 0:3 --require 1", 0),
        ("--correct old --scale 0:2 --require 0.5", 0),
        ("--correct old,new --space pair --scale 0:3 --require 0.5", 0),
        ("--loss new --scale 0:3 --require 0.5", 3),
    ],
)
def test_require_is_accepted_when_unambiguous(run_table, options, exit_code):
    assert parse_rows(run_table({"old": 1, "new": RATINGS}, options), exit_code)


def test_profile_and_report_state_default_range_with_fractional_scores(run_table):
    result = run_table({"grade": FRACTIONS}, "--correct grade --explain")
    for text in (result.stderr, result.stdout):
        assert re.search(r"\b0(\s+to\s+|:|\s+and\s+|, )1\b", text), text
