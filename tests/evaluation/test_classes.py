"""Precision and F1 cover predicted classes as well as labelled ones. All data is made up."""

import pandas as pd
import pytest
from scipy import stats

from pac_size import score
from tests.evaluation.helpers import assert_error, parse_rows

LABEL_OPTIONS = "--target label --predictions pred"
UNSEEN_CLASS = {
    "label": ["cat"] * 300 + ["dog"] * 200,
    "pred": ["cat"] * 200 + ["fox"] * 100 + ["dog"] * 200,
}


def test_precision_is_not_certified_with_class_that_is_only_predicted(run_table):
    result = run_table(UNSEEN_CLASS, f"{LABEL_OPTIONS} --metric precision --require 95%")
    rows = {row["class"]: row for row in parse_rows(result, 3)}
    actual = {name: row["certified"] for name, row in rows.items()}
    assert actual == {"cat": "true", "dog": "true", "fox": "false"}
    assert (rows["fox"]["samples"], float(rows["fox"]["value"])) == ("100", 0)
    assert float(rows["cat"]["lower"]) == pytest.approx((0.05 / 3) ** (1 / 200), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"metric": "f1"}, ["cat", "dog", "fox"]),
        ({"metric": "recall"}, ["cat", "dog"]),
        ({"metric": "precision", "positive": "cat"}, ["cat"]),
    ],
)
def test_class_rows_depend_on_metric_and_positive(options, expected):
    assert sorted(row["class"] for row in score(*UNSEEN_CLASS.values(), **options)) == expected


def test_f1_corrects_for_two_classes_when_one_is_observed():
    [row] = score(["cat"] * 20, ["cat"] * 20, metric="f1")
    jaccard_lower = stats.binomtest(20, 20).proportion_ci(1 - 0.05 / 2).low
    assert row["lower"] == pytest.approx(2 * jaccard_lower / (1 + jaccard_lower), abs=1e-6)


def test_profile_counts_unknown_predictions_and_names_the_commonest(run_table):
    columns = {**UNSEEN_CLASS, "pred": ["owl"] * 7 + UNSEEN_CLASS["pred"][7:]}
    result = run_table(columns, LABEL_OPTIONS)
    assert parse_rows(result)[0]["errors"] == "107"
    assert "107" in result.stderr
    assert "fox" in result.stderr


@pytest.mark.parametrize("option", ["--drop", "--categorical"])
def test_column_option_stops_with_unknown_column(run_table, option):
    assert_error(run_table(UNSEEN_CLASS, f"{LABEL_OPTIONS} {option} absent"), "absent")


@pytest.mark.parametrize("option", ["--drop", "--categorical"])
def test_column_option_passes_when_only_one_file_has_the_column(run_table, option):
    pd.DataFrame({"item": range(4), "ok": 1, "note": "x"}).to_csv("other.csv", index=False)
    options = f"--data other.csv --correct ok --id item {option} note"
    assert len(parse_rows(run_table({"item": range(4), "ok": [1, 0] * 2}, options))) == 2
