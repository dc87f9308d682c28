"""Missing labels and scores cannot hide a model's errors. All data is made up."""

from pathlib import Path

import pandas as pd
import pytest

from pac_size import PacSizeError, compare, score
from tests.evaluation.helpers import assert_error, parse_rows

LABEL_OPTIONS = "--target label --predictions pred"
PAIR_OPTIONS = "--target label --predictions old,new --space pair"
DISAGREEMENTS_ONLY = {
    "label": [""] * 900 + ["a"] * 45 + ["b"] * 5,
    "old": ["a"] * 900 + ["b"] * 50,
    "new": ["a"] * 950,
}


def make_columns(token, classes=("spam", "ham")):
    """Return 40 correct predictions, and 10 predictions whose label is `token`."""
    return {"label": [*classes] * 20 + [token] * 10, "pred": [*classes] * 25}


def get_counts(result):
    [row] = parse_rows(result)
    return int(row["samples"]), int(row["errors"])


@pytest.mark.parametrize("token", ["NA", "N/A", "n/a", "null", "?"])
def test_token_label_stops_among_words_unless_declared(run_table, token):
    columns = make_columns(token)
    assert_error(run_table(columns, LABEL_OPTIONS), "label", token, "--na-values", "--categorical")
    assert get_counts(run_table(columns, f"{LABEL_OPTIONS} --na-values {token}")) == (40, 0)
    assert get_counts(run_table(columns, f"{LABEL_OPTIONS} --categorical label")) == (50, 10)


def test_token_label_stops_when_only_another_token_is_declared(run_table):
    columns = make_columns("N/A")
    columns["label"][-1] = "?"
    assert_error(run_table(columns, f"{LABEL_OPTIONS} --na-values N/A"), "?")
    assert get_counts(run_table(columns, f"{LABEL_OPTIONS} --na-values N/A,?")) == (40, 0)


def test_na_values_applies_to_scores_with_custom_token(run_table):
    columns = {"item": range(10), "ok": [1, "skipped", *[1] * 8]}
    assert get_counts(run_table(columns, "--correct ok --na-values skipped")) == (10, 1)


@pytest.mark.parametrize(
    ("token", "classes"),
    [("", ("spam", "ham")), ("NA", (0, 1)), ("?", (3, 7)), ("null", ("true", "false"))],
)
def test_label_is_missing_when_it_cannot_be_a_class(run_table, token, classes):
    assert get_counts(run_table(make_columns(token, classes), LABEL_OPTIONS)) == (40, 0)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_label_is_missing_when_null(run_cli, tmp_path, suffix):
    table, path = pd.DataFrame(make_columns(None)), tmp_path / f"data.{suffix}"
    if suffix == "parquet":
        table.to_parquet(path)
    else:
        table.to_json(path, orient="records", lines=True)
    assert get_counts(run_cli(f"{LABEL_OPTIONS} --data", path)) == (40, 0)


@pytest.mark.parametrize("missing_value", [None, float("nan")])
def test_api_label_is_missing_when_none_or_nan(missing_value):
    with pytest.warns(UserWarning, match="label"):
        [row] = score(*make_columns(missing_value).values())
    assert (row.samples, row.errors) == (40, 0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_api_token_label_raises_unless_declared():
    labels, predictions = make_columns("N/A").values()
    with pytest.raises(PacSizeError, match="na_values"):
        score(labels, predictions)
    assert score(labels, predictions, na_values=["N/A"])[0].samples == 40
    assert score(labels, predictions, categorical=True)[0].errors == 10
    models = {"old": ["spam"] * 50, "new": predictions}
    with pytest.raises(PacSizeError, match="na_values"):
        compare(labels, models)
    assert compare(labels, models, na_values=["N/A"])[0].wins == 20


def test_scores_stop_only_when_more_than_half_are_missing(run_table):
    columns = {"item": range(20), "human": ["", 1] * 10}
    assert get_counts(run_table(columns, "--correct human")) == (20, 10)
    columns["human"][1] = ""
    assert_error(run_table(columns, "--correct human"), "human")


def test_join_passes_when_a_file_lacks_most_ids(run_table):
    Path("other.csv").write_text("item,ok\n0,1\n1,1\n")
    result = run_table({"item": range(10), "ok": 1}, "--data other.csv --correct ok --id item")
    assert [row["errors"] for row in parse_rows(result)] == ["0", "8"]


@pytest.mark.parametrize("missing_count", [1, 8])
def test_api_warns_when_any_score_is_missing(missing_count):
    with pytest.warns(UserWarning, match="missing|no score"):
        [row] = score(correct=[None] * missing_count + [1] * (10 - missing_count))
    assert (row.samples, row.errors) == (10, missing_count)


def test_pair_by_label_stops_with_missing_labels(run_table):
    result = run_table(DISAGREEMENTS_ONLY, f"{PAIR_OPTIONS} --by label --require 20%")
    assert_error(result, "label", "--by")


def test_pair_counts_unlabelled_agreements_without_by(run_table):
    [row] = parse_rows(run_table(DISAGREEMENTS_ONLY, f"{PAIR_OPTIONS} --require 20%"), 3)
    assert row["samples"] == "950"
    assert float(row["difference"]) == pytest.approx(40 / 950, abs=1e-6)


def test_pair_by_label_passes_with_complete_labels(run_table):
    columns = {**DISAGREEMENTS_ONLY, "label": ["a"] * 945 + ["b"] * 5}
    rows = parse_rows(run_table(columns, f"{PAIR_OPTIONS} --by label --require 20%"), 3)
    [row] = [row for row in rows if row["group"] == "a"]
    assert float(row["difference"]) == pytest.approx(45 / 945, abs=1e-6)
    assert row["certified"] == "false"
