"""Confidence intervals match reference values. All data is made up."""

import csv
import io

import pytest
from scipy import stats
from sklearn import metrics

from pac_size import explain, score, solve, space
from tests.evaluation.helpers import (
    BOTH_MODELS,
    MIXED_SCORES,
    TABLE,
    assert_conservative_interval,
)

LABELS = ["fraud"] * 154 + ["fine"] * 846
PREDICTIONS = ["fraud"] * 111 + ["fine"] * 43 + ["fraud"] * 53 + ["fine"] * 793


@pytest.fixture
def get_result_rows(get_cli_stdout, write_scores):
    return lambda arguments, table=TABLE: list(
        csv.DictReader(io.StringIO(get_cli_stdout(f"{arguments} --data", write_scores(table))))
    )


# The reference intervals were computed with the exact recursion.
@pytest.mark.parametrize(
    ("scores", "lower", "upper"),
    [
        ([1] * 12 + [0] * 988, 0.006215526, 0.02086768),
        (MIXED_SCORES, 0.5617229, 0.8013194),
        ([0.5], 0.0125, 0.9875),
        ([0.5] * 100, 0.4818917, 0.5181083),
    ],
)
def test_mean_interval_matches_reference_values(scores, lower, upper):
    assert_conservative_interval(score(correct=scores, metric="score")[0], lower, upper)
    assert_conservative_interval(score(correct=[1 - x for x in scores])[0], lower, upper)


@pytest.mark.parametrize(
    ("metric", "lower", "upper"),
    [
        ("recall", 0.6428691, 0.7899835),
        ("precision", 0.5994780, 0.7476540),
        ("f1", 0.6355424, 0.7543809),
    ],
)
def test_class_metric_matches_reference_values(metric, lower, upper):
    [row] = score(LABELS, PREDICTIONS, metric=metric, positive="FRAUD")
    assert_conservative_interval(row, lower, upper)
    value = getattr(metrics, f"{metric}_score")(LABELS, PREDICTIONS, pos_label="fraud")
    assert 0 <= value - row["value"] < 1e-6


def test_metrics_are_simultaneous_and_reported_by_class_name():
    results = score(LABELS, PREDICTIONS, metric="accuracy,recall,f1")
    assert [row["class"] for row in results] == [None, "fine", "fraud", "fine", "fraud"]
    assert_conservative_interval(results[2], stats.beta.ppf(0.025 / 5, 111, 44))
    report = " ".join(
        explain(score(LABELS, PREDICTIONS, metric="recall", positive="fraud")).split()
    )
    assert "on class 'fraud' is between 64.2%" in report
    assert "|H|" not in report
    anytime_results = score(LABELS, PREDICTIONS, metric="recall", bound="anytime")
    assert [row.comparison_count for row in anytime_results] == [6, 6]


@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
def test_missing_prediction_takes_worst_case_for_each_bound():
    labels, incomplete = list("aaaabbbb"), [*"aab", None, None, *"abb"]
    for metric in ("precision", "f1", "recall"):

        def score_predictions(predictions, metric=metric):
            return score(labels, predictions, metric=metric, positive="a")[0]

        completions = [
            score_predictions([*incomplete[:3], x, y, *incomplete[5:]]) for x in "ab" for y in "ab"
        ]
        assert score_predictions(incomplete).lower == min(row.lower for row in completions)
        assert score_predictions(incomplete).upper == max(row.upper for row in completions)


@pytest.mark.parametrize(
    ("arguments", "comparison_count", "side_count"),
    [("--by new", 4, 2), ("--models 7", 7, 2), ("--guarantee error --by label --models 3", 6, 1)],
)
def test_bonferroni_correction_counts_all_rows(
    get_result_rows, arguments, comparison_count, side_count
):
    for row in get_result_rows(f"{BOTH_MODELS} {arguments} --delta 0.1 --epsilon 12%"):
        k, m = int(row["errors"]), int(row["samples"])
        upper = stats.beta.isf(0.1 / comparison_count / side_count, k + 1, m - k)
        assert upper <= float(row["upper"]) < upper * (1 + 1e-5)
        assert (row["lower"] == "0") == (side_count == 1)
        assert row["certified"] == str(upper <= 0.12).lower()


@pytest.mark.parametrize("by", [["z"] * 20 + ["a"] * 40, ["a"] * 20 + ["z"] * 40])
def test_anytime_correction_is_independent_of_group_order(by):
    for row in score(correct=[1, 0] * 30, by=by, bound="anytime"):
        arguments = {"samples": row.samples, "errors": row.errors, "guarantee": "two-sided"}
        assert (
            row.upper
            == solve(space("test", models=6), delta=0.05, bound="anytime", **arguments).upper
        )


@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
def test_missing_score_takes_worst_case_for_each_bound():
    [row] = score(correct=[1] * 200 + [None] * 30)
    assert (row.errors, row.lower) == (30, 0)
    assert float(row.upper) == pytest.approx(stats.beta.isf(0.025, 31, 200), rel=1e-5)
