"""Metrics of real-valued scores at thresholds, against scikit-learn and SciPy on made-up data."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from pac_size import compare, score
from tests.evaluation.helpers import assert_conservative_interval, assert_error, parse_rows

OPTIONS = "--target label --probabilities p"
# The examples of each class at the scores 0.1, 0.3, 0.5 and 0.7, which equal the thresholds.
COUNTS = {1: [58, 17, 30, 51], 0: [783, 39, 17, 5]}
TABLE = pd.DataFrame(
    {"label": label, "p": value}
    for label, counts in COUNTS.items()
    for value in np.repeat([0.1, 0.3, 0.5, 0.7], counts)
)


def compute_clopper_pearson(successes, trials, delta):
    return stats.binomtest(successes, trials).proportion_ci(1 - delta)


def test_recall_at_one_threshold_matches_reference(run_table):
    [row] = parse_rows(run_table(TABLE, f"{OPTIONS} --threshold 0.5 --metric recall"))
    assert_conservative_interval(row, 0.4379138, 0.5998034)  # Clopper-Pearson for 81 of 156.


@pytest.mark.parametrize("thresholds", ["0.3:0.7:0.2", "0.7,0.3,0.5", "30%,0.5,0.50,0.7"])
def test_sweep_divides_delta_among_all_rows(run_table, thresholds):
    options = f"{OPTIONS} --threshold {thresholds} --metric recall,precision"
    rows = parse_rows(run_table(TABLE, options))
    counts = {0.3: (98, 159), 0.5: (81, 103), 0.7: (51, 56)}
    assert len(rows) == 6
    for row in rows:
        true_positives, predicted = counts[float(row["threshold"])]
        trials = 156 if row["metric"] == "recall" else predicted
        assert int(row["samples"]) == trials
        expected = compute_clopper_pearson(true_positives, trials, 0.05 / 6)
        assert_conservative_interval(row, *expected)


@pytest.mark.parametrize("seed", range(4))
def test_values_equal_scikit_learn_with_ties(run_table, seed):
    generator = np.random.default_rng(seed)
    labels = generator.integers(2, size=200)
    scores = (generator.normal(size=200) + labels).round(1)
    functions = {
        "accuracy": metrics.accuracy_score,
        "recall": metrics.recall_score,
        "precision": metrics.precision_score,
        "f1": metrics.f1_score,
    }
    options = f"{OPTIONS} --threshold -0.3:0.9:0.1 --metric {','.join(functions)}"
    command_rows = parse_rows(run_table({"label": labels, "p": scores}, options))
    thresholds = [index / 10 for index in range(-3, 10)]
    api_rows = score(labels, probabilities=scores, threshold=thresholds, metric=list(functions))
    assert len(command_rows) == len(api_rows) == 52
    for row in (*command_rows, *api_rows):
        expected = functions[row["metric"]](labels, scores >= float(row["threshold"]))
        assert float(row["value"]) == pytest.approx(expected, abs=1e-6)


def test_extreme_and_missing_scores_are_classified(run_table):
    table = {"label": [1, 1, 1, 1, 0, 0], "p": ["inf", " 5e-1", "0.49999999999", "", "-inf", "NA"]}
    [row] = parse_rows(run_table(table, f"{OPTIONS} --threshold 0.5"))
    assert (row["metric"], row["samples"], float(row["value"])) == ("accuracy", "6", 0.5)
    lower, upper = (compute_clopper_pearson(count, 6, 0.05) for count in (3, 5))
    assert_conservative_interval(row, lower.low, upper.high)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--threshold 0.3,0.5,0.7 --metric recall,precision --require 0.5", 0),
        # Recall passes at 0.1 and precision at 0.7, but no threshold passes both.
        ("--threshold 0.1,0.7 --metric recall,precision --require 0.7", 3),
        ("--threshold 0.1,0.7 --metric recall --require 0.7", 0),
        ("--threshold 0.9 --metric precision --require 0.1", 3),
    ],
)
def test_require_passes_if_every_row_of_some_threshold_does(run_table, options, status):
    rows = parse_rows(run_table(TABLE, f"{OPTIONS} {options}"), status)
    assert "false" in {row["certified"] for row in rows}


def test_require_needs_one_threshold_for_all_groups_and_deltas(run_table):
    table = pd.DataFrame({"label": [0, 1] * 100, "p": [1, 2] * 50 + [3, 4] * 50})
    options = f"{OPTIONS} --threshold 2,4 --require 0.9"
    rows = parse_rows(run_table(table.assign(site=table.p > 2), f"{options} --by site"), 3)
    assert [row["certified"] for row in rows].count("true") == 2
    assert run_table(table[:100], options).exit_code == 0
    assert run_table(table[:100], f"{options} --delta 0.05,1e-9").exit_code == 3


def test_pair_at_thresholds_equals_pair_of_predictions():
    models = {"old": TABLE.p.sample(frac=1, random_state=0).to_numpy(), "new": TABLE.p.to_numpy()}
    for row in compare(TABLE.label, probabilities=models, threshold=[0.3, 0.7]):
        predictions = {name: 1 * (p >= float(row.threshold)) for name, p in models.items()}
        [expected] = compare(TABLE.label, predictions, delta=0.025)
        for name in ("wins", "losses", "difference", "lower", "upper"):
            assert row[name] == expected[name]


def test_threshold_chosen_from_output_is_covered():
    generator, failure_count = np.random.default_rng(0), 0
    thresholds = [index / 10 for index in range(1, 10)]
    for _ in range(60):  # The scores are noise, so the true precision is 1/2 at every threshold.
        labels, scores = generator.integers(2, size=100), generator.random(100)
        rows = score(
            labels, probabilities=scores, threshold=thresholds, metric="precision", require=0.5
        )
        failure_count += any(row.certified for row in rows)
    assert failure_count <= 3


def test_predictions_that_are_probabilities_stop(run_table):
    assert_error(run_table(TABLE, "--target label --predictions p"), "--probabilities")


@pytest.mark.parametrize("threshold", ["0.5", "0.05,0.5"])
def test_labels_only_on_disagreements_are_an_error(run_table, threshold):
    columns = {
        "label": ["1", "0"] * 50 + [""] * 900,
        "old": [0.1, 0.9] * 50 + [0.9, 0.1] * 450,
        "new": [0.9, 0.1] * 500,
    }
    options = f"--target label --probabilities old,new --threshold {threshold}"
    assert_error(run_table(columns, options), "only where the models agree")
    assert run_table(columns, f"{options} --space pair").exit_code == 0
    columns["label"] = ["1", "0", "", ""] * 250
    assert run_table(columns, options).exit_code == 0
