"""Files with several learning curves: detection, `--by`, `--drop` and `--na-values`."""

import json

import pandas as pd
import pytest

from pac_size import PacSizeError, explain, forecast

SIZES = [100, 200, 400]
SCORES = {"frozen": [0.67, 0.69, 0.71], "tuned": [0.71, 0.79, 0.85]}
TABLE = pd.DataFrame(
    [(mode, n, score) for mode in SCORES for n, score in zip(SIZES, SCORES[mode], strict=True)],
    columns=["mode", "n", "accuracy"],
)
WITH_SHORT_GROUP = pd.concat([TABLE, pd.DataFrame([("_$x$", 100, 0.7)], columns=TABLE.columns)])
AVERAGED = "--curve 100=.69,200=.74,400=.78"


@pytest.fixture
def write_curve(tmp_path):
    def write_table(table):
        table.to_csv(tmp_path / "curve.csv", index=False)
        return f"--curve n,accuracy --data {tmp_path / 'curve.csv'}"

    return write_table


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("mode", ("frozen", "tuned")),
        ("pruning", ("on", "off")),
        ("augmented", (True, False)),
        ("augmentation", (None, "mixup")),
        ("model_id", (1, 2)),
    ],
)
def test_column_that_separates_curves_is_an_error(
    get_cli_error, get_cli_stdout, write_curve, name, values
):
    table = TABLE.drop(columns="mode").assign(**{name: [v for v in values for _ in SIZES]})
    arguments = write_curve(table)
    message = get_cli_error(arguments)
    assert f"--by '{name}'" in message
    assert f"--drop '{name}'" in message
    assert get_cli_stdout(f"{arguments} --drop {name}") == get_cli_stdout(AVERAGED)


@pytest.mark.parametrize(
    "columns",
    [
        *({name: list("aaabbb")} for name in ("fold", "cvSplit", "Run name", "seeds", "trial_id")),
        {"fit_time": [1.5, 2, 3, 4, 5, 6]},
        {"started": [f"2026-01-0{day} 10:00:00" for day in range(1, 7)]},
        {"tier": ["small", "medium", "large"] * 2},
        {"dataset": ["loans"] * 3 + ["Loans "] * 3},
        {"comment": ["restarted", *[""] * 5]},
    ],
)
def test_replicates_are_averaged(get_cli_stdout, write_curve, columns):
    assert get_cli_stdout(
        write_curve(TABLE.drop(columns="mode").assign(**columns))
    ) == get_cli_stdout(AVERAGED)


@pytest.mark.parametrize("option", ["", "--by split"])
def test_training_rows_are_an_error(get_cli_error, write_curve, option):
    table = TABLE.drop(columns="mode").assign(split=["train"] * 3 + ["test"] * 3)
    assert "training scores" in get_cli_error(f"{write_curve(table)} {option}")


@pytest.mark.parametrize("require", [None, "86%"])
def test_by_matches_separate_forecasts(get_cli_stdout, write_curve, require):
    arguments = f"{write_curve(TABLE)} --by mode" + (f" --require {require}" if require else "")
    expected = [
        {"group": mode, **row}
        for mode, scores in SCORES.items()
        for row in forecast(SIZES, scores, require=require)
    ]
    rows = forecast(TABLE["n"], TABLE["accuracy"], by=TABLE["mode"], require=require)
    assert rows == json.loads(get_cli_stdout(f"{arguments} --format json")) == expected
    report = get_cli_stdout(f"{arguments} --explain")
    assert explain(rows) == report
    assert report.index("  frozen") < report.index("71.0%") < report.index("  tuned")


def test_second_separating_column_is_an_error_under_by(get_cli_error, write_curve):
    table = pd.concat([TABLE.assign(dataset="a"), TABLE.assign(dataset="b")])
    assert "Column 'dataset'" in get_cli_error(f"{write_curve(table)} --by mode")


def test_group_with_too_few_sizes_gets_empty_row(run_cli, get_cli_stdout, write_curve, tmp_path):
    arguments = f"{write_curve(WITH_SHORT_GROUP)} --by mode"
    result = run_cli(f"{arguments} --plot", tmp_path / "plot.svg")
    assert result.stdout.splitlines()[:2] == ["group,samples,forecast,low,high", "_$x$,,,,"]
    assert "'_$x$' has no forecast" in result.stderr
    assert "'_$x$' has no forecast" in get_cli_stdout(f"{arguments} --explain")
    figure = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert all(f"forecast: {mode}" in figure for mode in SCORES)
    table = WITH_SHORT_GROUP
    with pytest.warns(UserWarning, match="has no forecast"):
        rows = forecast(table["n"], table["accuracy"], by=table["mode"], require=0.9)
    assert rows[0] == {"group": "_$x$", "require": 0.9, "fewest": None, "likely": None}


def test_na_values_declares_missing_scores(run_cli, get_cli_error, get_cli_stdout, write_curve):
    failures = pd.DataFrame({"n": [100, 400], "accuracy": ["Failed", "-1.0"]})
    arguments = write_curve(pd.concat([TABLE.drop(columns="mode"), failures]))
    assert "'Failed'" in get_cli_error(arguments)
    result = run_cli(f"{arguments} --na-values failed,-1")
    assert result.stdout == get_cli_stdout(AVERAGED)
    assert "2 of the scores are missing" in result.stderr


def test_invalid_grouping_is_an_error(get_cli_error, write_curve):
    arguments = write_curve(TABLE)
    assert "also in --curve" in get_cli_error(f"{arguments} --by n")
    assert "also in --curve or --by" in get_cli_error(f"{arguments} --by mode --drop mode")
    assert "in group 'frozen'" in get_cli_error(f"{arguments} --by mode --samples 5")
    assert "Add --data" in get_cli_error(f"{AVERAGED} --by mode")
    with pytest.raises(PacSizeError, match="one group for each size"):
        forecast(SIZES, SCORES["tuned"], by=["a"])
