"""ROC AUC through the command and the API. All data is made up."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pac_size import compare, score
from pac_size.exceptions import AssumptionError, InvalidParameterError, LimitExceededError
from tests.evaluation.helpers import assert_error, parse_rows

OPTIONS = "--target label --probabilities"


def create_table(size=300, seed=0):
    generator = np.random.default_rng(seed)
    labels = (generator.random(size) < 0.3).astype(int)
    old, new = (generator.normal(size=(2, size)) + np.outer([0.5, 2], labels)).round(1)
    sites = generator.choice(["east", "west"], size)
    return pd.DataFrame({"id": range(size), "site": sites, "label": labels, "old": old, "new": new})


TABLE = create_table()


def get_interval(row):
    return float(row["samples"]), float(row["lower"]), float(row["upper"])


def test_command_and_api_agree_with_scikit_learn(run_table):
    [row] = parse_rows(run_table(TABLE, f"{OPTIONS} new"))
    assert (row["metric"], row["class"], int(row["samples"])) == ("auc", "1", TABLE.label.sum())
    assert float(row["value"]) == pytest.approx(roc_auc_score(TABLE.label, TABLE.new), abs=1e-6)
    assert get_interval(score(TABLE.label, probabilities=TABLE.new)[0]) == get_interval(row)
    [row_with_id] = parse_rows(run_table(TABLE[::-1], f"{OPTIONS} new --id id"))
    assert row_with_id == row


def test_groups_and_models_divide_delta(run_table):
    rows = parse_rows(run_table(TABLE, f"{OPTIONS} old,new --by site --delta 0.2"))
    assert len(rows) == 4
    for row in rows:
        part = TABLE[TABLE.site == row["group"]]
        [expected] = score(part.label, probabilities=part[row["model"]], delta=0.05)
        assert get_interval(row) == get_interval(expected)


@pytest.mark.parametrize("grouping", ["", "--by site"])
def test_pair_is_the_same_in_every_layout(run_cli, run_table, grouping):
    pair = f"--space pair {grouping}"
    expected = parse_rows(run_table(TABLE, f"{OPTIONS} old,new {pair}"))
    for name, table in (("old", TABLE), ("new", TABLE.sample(frac=1, random_state=1))):
        table[["id", "site", "label"]].assign(p=table[name]).to_csv(f"{name}.csv", index=False)
    TABLE[["id", "site", "label"]][::-1].to_csv("labels.csv", index=False)
    long_table = pd.concat(pd.read_csv(f"{name}.csv").assign(m=name) for name in ("old", "new"))
    for result in (
        run_cli(f"--data labels.csv --data old.csv --data new.csv {OPTIONS} p --id id {pair}"),
        run_table(long_table, f"{OPTIONS} p --id id --model-column m --baseline old {pair}"),
    ):
        assert list(map(get_interval, parse_rows(result))) == list(map(get_interval, expected))


def test_pair_reports_difference_without_counts():
    [row] = compare(TABLE.label, probabilities={"old": TABLE.old, "new": TABLE.new})
    expected = roc_auc_score(TABLE.label, TABLE.new) - roc_auc_score(TABLE.label, TABLE.old)
    assert float(row.difference) == pytest.approx(expected, abs=1e-6)
    assert (row.better, row.wins, row.losses, row.p_value) == ("new", None, None, None)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("new --require 0.8", 0),
        ("new --require 0.92", 3),
        ("old,new --space pair --require 0.05", 0),
        ("new,old --space pair --require -5%", 3),
    ],
)
def test_require_sets_exit_status(run_table, options, status):
    [row] = parse_rows(run_table(TABLE, f"{OPTIONS} {options}"), status)
    assert float(row["upper"]) == 1


@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), (False, True), ("No", "Yes")])
def test_conventional_labels_need_no_positive_class(classes):
    [row] = score([classes[label] for label in TABLE.label], probabilities=TABLE.new)
    assert row.value == score(TABLE.label, probabilities=TABLE.new)[0].value


def test_other_classes_are_negative(run_table):
    table = TABLE.assign(label=TABLE.site.where(TABLE.label == 0, "fraud"))
    assert_error(run_table(table, f"{OPTIONS} new"), "--positive", "'fraud'")
    [row] = parse_rows(run_table(table, f"{OPTIONS} new --positive fraud"))
    assert get_interval(row) == get_interval(score(TABLE.label, probabilities=TABLE.new)[0])


@pytest.mark.filterwarnings("ignore:.*no label")
def test_group_with_one_class_or_no_label_has_no_value():
    rows = score([1, 0, 1, 1, None], probabilities=[2, 1, 3, 4, 5], by=list("aabbc"), require=0.01)
    actual = [(row.samples, row.value, row.lower, row.upper, row.certified) for row in rows[1:]]
    assert actual == [(0, None, 0, 1, False)] * 2


def test_missing_scores_take_both_extremes(run_table):
    is_missing = TABLE.id < 30
    [row] = parse_rows(run_table(TABLE.assign(new=TABLE.new.mask(is_missing)), f"{OPTIONS} new"))
    extremes = 100 * (2 * TABLE.label - 1)
    worst, best = (
        roc_auc_score(TABLE.label, TABLE.new.mask(is_missing, s * extremes)) for s in (-1, 1)
    )
    assert float(row["value"]) == pytest.approx(worst, abs=1e-6)
    assert float(row["lower"]) < worst < best < float(row["upper"])


@pytest.mark.parametrize("options", ["new", "old,new --space pair"])
def test_repeated_ids_stop(run_table, options):
    table = TABLE.assign(id=TABLE.id // 2)
    assert_error(run_table(table, f"{OPTIONS} {options} --id id"), "one row for each --id")


@pytest.mark.parametrize(
    ("options", "fragment"),
    [
        ("--probabilities site", "is not a number"),
        ("--probabilities new --bound binomial", "one method"),
        ("--probabilities old,new --space pair --bound mcnemar", "one method"),
        ("--probabilities new --bound anytime", "anytime"),
        ("--probabilities new --population 1000", "--population"),
        ("--probabilities new --by site --average macro", "--average"),
        ("--probabilities new --metric recall", "--threshold"),
        ("--probabilities new --metric auc --threshold 0", "--threshold"),
    ],
)
def test_invalid_options_stop(run_table, options, fragment):
    assert_error(run_table(TABLE, f"--target label {options}"), fragment)


def test_text_score_stops_in_api():
    with pytest.raises(InvalidParameterError, match="'high' is not a number"):
        score([0, 1], probabilities=[0.1, "high"])


def test_too_many_result_rows_stop():
    with pytest.raises(LimitExceededError, match="at most 100 result rows"):
        score(TABLE.label, probabilities=TABLE.new, by=TABLE.id % 101)


@pytest.mark.parametrize("evaluate", [score, compare])
@pytest.mark.parametrize(
    "select_rows",
    [lambda t: t.new > 0.5, lambda t: abs(t.new - 0.6) < 0.7, lambda t: (t.old > 1) | (t.id < 90)],
    ids=["highest", "uncertain", "enriched"],
)
def test_labels_chosen_by_score_stop(evaluate, select_rows):
    labels = TABLE.label.astype(object).where(select_rows(TABLE), None)
    with pytest.raises(AssumptionError, match="depends on the score"):
        evaluate(labels, probabilities={"old": TABLE.old, "new": TABLE.new})


def test_labels_drawn_at_a_different_rate_in_each_group_pass():
    table = TABLE.assign(new=TABLE.new + 10 * (TABLE.site == "east"))
    labels = table.label.astype(object).where(table.id < np.where(table.new > 5, 280, 60), None)
    with pytest.warns(UserWarning, match="no label"):
        assert len(score(labels, probabilities=table.new, by=table.site)) == 2


def test_random_labels_pass_when_a_joined_file_lacks_some_ids(run_cli):
    TABLE[["id", "label"]][:80].to_csv("labels.csv", index=False)
    TABLE[["id", "new"]][20:].to_csv("model.csv", index=False)
    assert parse_rows(run_cli(f"--data labels.csv --data model.csv {OPTIONS} new --id id"))


def test_importing_the_metric_does_not_import_numpy():
    code = "import sys, pac_size.evaluation.metrics.auc; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_missing_numpy_names_the_extra():
    code = """
import sys
sys.modules["numpy"] = None
import pac_size, pac_size.exceptions
print(len(pac_size.score([0, 1], probabilities=[0.1, 0.9], threshold=0.5)))
try:
    pac_size.score([0, 1], probabilities=[0.1, 0.9])
except pac_size.exceptions.MissingDependencyError as error:
    print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.startswith("1\n")
    assert "extra 'data'" in output
