"""Evaluation of Python sequences and tables. All data is made up."""

import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pac_size import PacSizeError, compare, explain, score
from tests.evaluation.helpers import (
    BOTH_MODELS,
    TABLE,
)


@pytest.mark.parametrize(
    "convert_column", [list, np.array, pd.Series, pa.array, lambda c: pl.Series(list(c))]
)
def test_api_rows_match_cli_rows(get_cli_stdout, write_scores, convert_column):
    models = {name: convert_column(TABLE[name]) for name in ("old", "new")}
    for function, option in ((score, ""), (compare, "--space pair")):
        results = function(
            convert_column(TABLE["label"]), models, by=convert_column(TABLE["label"])
        )
        stdout = get_cli_stdout(
            f"{BOTH_MODELS} --by label {option} --format json --data", write_scores()
        )
        assert [row.to_dict() for row in results] == json.loads(stdout)
        assert pickle.loads(pickle.dumps(results)) == results
        assert {"group", "yes"} <= set(explain(results).split())
        assert list(pd.DataFrame(results)) == list(json.loads(stdout)[0])
    assert score(TABLE["label"], TABLE[["old", "new"]])[1].upper == Decimal("0.123276")


@pytest.mark.parametrize(
    "call_api",
    [
        lambda: score([1, 0], [1]),
        lambda: score([], []),
        lambda: score([1, 0]),
        lambda: score("label", "new"),
        lambda: score([1, 0], np.eye(2)),
        lambda: score([1, 0], [0.9, 0.0]),
        lambda: score([None, None], [1, 0]),
        lambda: compare([1, 0], [1, 0]),
        lambda: score([1], pd.DataFrame([[0, 1]], columns=["m", "m"])),
        lambda: score(pd.DataFrame({"y": ["y"]}), ["y"]),
        lambda: score(TABLE.to_dict()["label"], TABLE.to_dict()["new"]),
        lambda: score(TABLE["label"], TABLE[["old", "new"]].to_dict()),
        lambda: score({"a", "b"}, ["a", "b"]),
        lambda: score(["a"], pl.DataFrame({"m": [[0.1, 0.9]]})),
        lambda: score(pa.table({"y": ["y"]}), ["y"]),
        lambda: score(["EU", "NA"], ["EU", "NA"]),
        lambda: score(["int", "null"], ["null", "int"]),
        lambda: score([2**53, 1, 1], np.array([2**53 + 1, 1, None], dtype=float)),
        lambda: score([1, 0], [1, 0], categorical="by"),
        lambda: explain([]),
        lambda: explain(score(correct=[1, 0]) + score(correct=[1, 1])),
        lambda: explain(score(correct=[1, 0], models=9) + score(correct=[1], models=9, delta=0.4)),
    ],
)
def test_api_rejects_invalid_input(call_api):
    with pytest.raises(PacSizeError):
        call_api()


@pytest.mark.parametrize("create_table", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
def test_missing_values_are_preserved_from_each_table_library(create_table):
    columns = create_table({"y": ["a", "b", None, "b"], "m": ["a", None, None, "a"]})
    models = create_table({"m": ["a", None, None, "a"]})
    with pytest.warns(UserWarning, match="1 rows have no label"):
        [row] = score(columns["y"], models)
    assert (row.model, row.samples, row.errors) == ("m", 3, 2)


def test_categorical_keyword_disables_normalization():
    assert score(["EU", "NA"], ["eu", "NA"], categorical=True)[0].errors == 1
    assert len(score(correct=[1, 0], by=["north", "North"], categorical="by")) == 2


def test_numpy_scalars_are_accepted_in_list():
    assert score(correct=list(np.array([True, False] * 10)), scale=(0, 10))[0].errors == 10
    with pytest.raises(PacSizeError, match="id"):
        score(correct=[1, 1, 1], id=list(np.array([1, np.nan, np.nan], dtype="float32")))


@pytest.mark.parametrize("scores", [[True, 1, 1, 1], [1, 1, 1, True]])
def test_true_and_one_are_different_scores_on_a_scale(scores):
    [row] = score(correct=scores, scale=(1, 5), metric="score")
    assert row.value == 2


def test_explain_accepts_a_tuple_of_rows():
    rows = score(correct=[1, 0] * 5)
    assert explain(tuple(rows)) == explain(rows)


@pytest.mark.filterwarnings("ignore:10 of the 60 scores")
@pytest.mark.parametrize(
    "create_column",
    [
        lambda values: np.array(values, dtype="float32"),
        lambda values: pd.Series(values, dtype="Float32"),
        lambda values: pl.Series(values, dtype=pl.Float32),
        lambda values: pa.array(values, pa.float32()),
    ],
    ids=["numpy", "pandas", "polars", "pyarrow"],
)
def test_float32_score_equal_to_threshold_is_positive(create_column):
    values, labels = [0.7, 0.7, 0.6999999, 0.9, 0.1, None] * 10, [1, 0, 0, 1, 0, 0] * 10
    arguments = {"labels": labels, "threshold": 0.7, "metric": "precision", "positive": 1}
    [actual] = score(probabilities=create_column(values), **arguments)
    [expected] = score(probabilities=values, **arguments)
    assert actual.samples >= 30
    assert (actual.samples, actual.value) == (expected.samples, expected.value)
