"""The forecast: its invariants, file layouts, and coverage on simulated curves."""

import csv
import io
import json
import re
import shlex
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pac_size import PacSizeError, explain, forecast
from pac_size.forecasting.power_law import fit_curve

SIZES, SCORES = [100, 200, 400, 800], [0.71, 0.76, 0.80, 0.83]
INLINE_CURVE = "--curve 100=71%,200=76%,400=80%,800=83%"
FOLDS = pd.DataFrame(
    [
        (m, k, round(x + (k - 1) / 100, 2))
        for m, x in zip(SIZES, SCORES, strict=True)
        for k in range(3)
    ],
    columns=["train_size", "fold", "val_accuracy"],
)


@st.composite
def generate_curves(draw):
    sizes = sorted(draw(st.sets(st.integers(1, 10**6), min_size=3, max_size=9)))
    scores = [draw(st.floats(0, 1) | st.floats(0.7, 0.9) | st.just(1.0)) for _ in sizes]
    assume(sizes[-1] >= 4 * sizes[0] and (scores[-1] >= 0.5 or scores[-1] >= scores[-2]))
    return sizes, scores


@given(generate_curves(), st.randoms())
def test_rows_are_monotonic_and_independent_of_point_order(curve, rng):
    sample_sizes = [curve[0][-1] * ratio for ratio in (1, 2, 3, 9, 32)]
    rows = forecast(*curve, samples=sample_sizes)
    assert all(0 <= row.low <= row.forecast <= row.high <= 1 for row in rows)
    for column in ("forecast", "high"):
        assert [row[column] for row in rows] == sorted(row[column] for row in rows)
    points = rng.sample(list(zip(*curve, strict=True)), len(curve[0]))
    assert forecast(*zip(*points, strict=True), samples=sample_sizes) == rows


@given(generate_curves(), st.integers(1, 999))
def test_required_sizes_agree_with_predictions(curve, thousandths):
    required_accuracy, n = Decimal(thousandths) / 1000, curve[0][-1]
    [row] = forecast(*curve, require=required_accuracy)
    if round(curve[1][-1], 12) >= float(required_accuracy):
        assert (row.fewest, row.likely) == (n, n)
        return
    for size, column in ((row.fewest, "high"), (row.likely, "forecast")):
        # The preceding size with two significant digits.
        previous_size = str(size - 1 if size else 32 * n)
        previous_size = int(previous_size[:2].ljust(len(previous_size), "0"))
        assert (
            previous_size < n
            or getattr(forecast(*curve, samples=previous_size)[0], column) < required_accuracy
        )
        assert not size or getattr(forecast(*curve, samples=size)[0], column) >= required_accuracy


def test_fit_curve_matches_weighted_least_squares():
    x, y = np.log(np.divide(SIZES, 800)), np.log(1.002 - np.array(SCORES))
    slope, intercept = np.polyfit(x, y, 1, w=np.exp(0.75 * x))
    fit = fit_curve(SIZES, 1 - np.array(SCORES))
    assert fit[:3] == pytest.approx(((intercept + y[-1]) / 2, -slope, -np.polyfit(x, y, 1)[0]))


def test_prediction_interval_covers_simulated_curves():
    rng, is_covered = np.random.default_rng(0), []
    for _ in range(300):
        floor, excess_error, exponent = rng.uniform([0.03, 0.01, 0.3], [0.25, 0.1, 0.8])
        errors = floor + excess_error * (np.array([1, 2, 4, 8, 32]) / 8) ** -exponent
        measured = rng.binomial(1000, np.minimum(errors[:4], 0.5)) / 1000
        [row] = forecast(SIZES, 1 - measured, samples=3200)
        is_covered.append(row["low"] <= 1 - errors[4] <= row["high"])
    assert np.mean(is_covered) > 0.87


def test_interval_widens_with_noise_and_flat_curve_predicts_no_gain():
    def compute_interval_width(scores):
        row = forecast(SIZES, scores)[0]
        return row.high - row.low

    assert compute_interval_width([0.80, 0.70, 0.88, 0.79]) > 3 * compute_interval_width(
        [0.78, 0.79, 0.80, 0.81]
    )
    assert {row.forecast for row in forecast(SIZES, [0.8] * 4)} == {Decimal("0.8")}
    assert {(row.forecast, row.high) for row in forecast(SIZES, [1] * 4)} == {(1, 1)}


@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        (FOLDS, "train_size,val_accuracy"),
        (FOLDS.sample(frac=1, random_state=0), "TRAIN_SIZE,val_accuracy"),
        (FOLDS.assign(x=(FOLDS["val_accuracy"] * 100).round()), "train_size,x --scale 0:100"),
        (FOLDS.assign(val_err=(1 - FOLDS["val_accuracy"]).round(2)), "train_size,val_err"),
        (pd.concat([FOLDS, pd.DataFrame({"train_size": [50.0, 800]})]), "train_size,val_accuracy"),
        (pd.DataFrame({"n": SIZES, "a": SCORES, "b": SCORES}), "n,a,b"),
    ],
)
def test_forecast_is_identical_across_file_layouts(
    run_cli, get_cli_stdout, tmp_path, table, arguments
):
    for content in (table.to_csv(index=False), table.to_json(orient="records")):
        (tmp_path / "curve").write_text(content)
        result = run_cli(f"--curve {arguments} --data", tmp_path / "curve")
        assert result.stdout == get_cli_stdout(INLINE_CURVE)
        assert ("as error rates" if "err" in arguments else "as accuracies") in result.stderr


def test_api_matches_cli_rows(get_cli_stdout):
    folds = np.c_[FOLDS["val_accuracy"].to_numpy().reshape(4, 3), [np.nan] * 4]
    for scores in (SCORES, folds, pd.DataFrame(folds), pd.Series(SCORES)):
        assert forecast(np.array(SIZES), scores) == json.loads(
            get_cli_stdout(f"{INLINE_CURVE} --format json")
        )
    rows = forecast(SIZES, SCORES, require="87%")
    assert explain(rows) == get_cli_stdout(f"{INLINE_CURVE} --require 87% --explain")
    assert list(pd.DataFrame(rows)) == ["require", "fewest", "likely"]
    printed = list(csv.DictReader(io.StringIO(get_cli_stdout(INLINE_CURVE))))
    assert [row["samples"] for row in printed] == ["1600", "3200", "6400", "12800"]
    assert all(
        re.fullmatch(r"0\.\d{3}", row[c]) for row in printed for c in ("low", "forecast", "high")
    )


@pytest.mark.parametrize(
    "options",
    ["", *(f"--require {required_accuracy}%" for required_accuracy in (70, 83, 86, 93, 99.99))],
)
def test_report_has_valid_command_and_no_guarantee_wording(get_cli_stdout, options):
    report = get_cli_stdout(f"{INLINE_CURVE} {options} --explain")
    assert not re.search("(?i)suffic|prov|guarant|certif|confiden|delta", report)
    assert ("time to test" in report) == options.endswith("70%")
    commands = re.findall(r"^  pac-size (.*)", report, flags=re.MULTILINE)
    assert len(commands) == (0 if options.endswith(("93%", "99.99%")) else 1)
    assert ("no test to plan" in " ".join(report.split())) == (not commands)
    assert all("pass_chance" in get_cli_stdout(shlex.split(command)) for command in commands)


@pytest.mark.parametrize(
    ("arguments", "expected_error", "source"),
    [
        ("--curve 100=89.4%,200=89.4%,400=89.4% --require 89%", "10.6%", "the measured accuracy"),
        ("--curve 100=1,200=1,400=1 --require 99%", "0%", "the measured accuracy"),
        ("--curve 1=.8,2=.8,4=.80004 --require 80%", "19.996%", "the measured accuracy"),
        (
            f"{INLINE_CURVE} --require 86%",
            "12.2%",
            "the forecast at 12,800 training examples, 87.8%",
        ),
    ],
)
def test_report_plans_for_measured_or_forecast_accuracy(
    get_cli_stdout, arguments, expected_error, source
):
    report = " ".join(get_cli_stdout(f"{arguments} --explain").split())
    assert f"--expected-error {expected_error} " in report
    assert f"plans for {source}" in report


def test_plot_labels_points_interval_and_required_accuracy(get_cli_stdout, tmp_path):
    get_cli_stdout(f"{INLINE_CURVE} --require 87% --plot", tmp_path / "plot.svg")
    svg_text = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert all(label in svg_text for label in ("measured", "90% range", "goal: 0.87"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--curve 100=.7,800=.8", "three sizes"),
        ("--curve 100=.7,200=.8,300=.8", "4 times"),
        ("--curve 100=.3,200=.2,400=.1", "mixed up"),
        ("--curve 100=71,200=76,400=80", "--scale 0:100"),
        ("--curve .1=.7,.5=.8,1=.9", "integer count"),
        ("--curve size,accuracy", "--data FILE"),
        (f"{INLINE_CURVE} --samples 799", "from 800 to 25600"),
        (f"{INLINE_CURVE} --samples 1000,25601", "from 800 to 25600"),
        (f"{INLINE_CURVE} --samples 900 --require .9", "Remove one of them"),
        (f"{INLINE_CURVE} --require 87", "write 87%"),
        (f"{INLINE_CURVE} --delta 5%", "--delta does not apply"),
        (f"{INLINE_CURVE} --sheet a", "--sheet does not apply"),
        ("--curve train_size,val_loss --data", "no accuracy"),
        ("--curve train_size,train_acc --data", "training score"),
        ("--curve train_size --data", "name the sizes and"),
        ("--curve train_size,val_accuracy --data", "several curves"),
    ],
)
def test_cli_names_cause_for_invalid_input(get_cli_error, tmp_path, arguments, expected_message):
    FOLDS.assign(val_loss=0.3, train_acc=0.9, model=["a", "b"] * 6).to_csv(tmp_path / "t")
    assert expected_message in get_cli_error(
        arguments, *([tmp_path / "t"] if arguments.endswith("data") else [])
    )


@pytest.mark.parametrize(
    "scores", [SCORES[:3], dict(enumerate(SCORES)), "0.7", [-0.4] * 4, [[[1]]] * 4]
)
def test_api_raises_for_invalid_scores(scores):
    with pytest.raises(PacSizeError):
        forecast(SIZES, scores)


@pytest.mark.parametrize("arguments", ["", "--guarantee gap", "--samples rows --errors 3"])
def test_solution_report_suggests_forecast_for_dataset(get_cli_stdout, tmp_path, arguments):
    (tmp_path / "t").write_text("x,y\n" + "a,0\nb,1\n" * 3)
    assert "--curve" in get_cli_stdout(
        f"--space linear --target y {arguments} --explain --data", tmp_path / "t"
    )


@pytest.mark.parametrize(
    ("name", "is_error"),
    [
        *((name, False) for name in ("preferred_score", "transferred", "sierra", "err_acc")),
        *((name, True) for name in ("vaccine_error", "accent_err", "testerror", "valErrAvg")),
    ],
)
def test_error_column_is_detected_by_word(name, is_error):
    scores = [0.71, 0.80, 0.79, 0.83]
    column = pd.Series([1 - score if is_error else score for score in scores], name=name)
    assert forecast(SIZES, column)[0].forecast == forecast(SIZES, scores)[0].forecast


@pytest.mark.parametrize("name", ["train_value", "train_acc_latest", "train_acc_at_threshold"])
def test_training_score_with_held_out_substring_is_rejected(name):
    with pytest.raises(PacSizeError, match="training score"):
        forecast(SIZES, pd.Series(SCORES, name=name))


def test_size_is_reported_when_only_its_rounding_exceeds_the_maximum():
    sizes = [40, 80, 160, 341]  # The maximum is 10,912, and the next two-digit size is 11,000.
    [last_row] = forecast(sizes, SCORES, samples=32 * 341)
    [previous_row] = forecast(sizes, SCORES, samples=10_000)
    assert previous_row.high < last_row.high
    [row] = forecast(sizes, SCORES, require=last_row.high)
    assert row.fewest == 32 * 341
