"""Matching of predictions to labels. All data is made up."""

import pandas as pd
import pytest

from pac_size import score
from tests.evaluation.helpers import COUNT_OPTIONS, LABEL_OPTIONS


@pytest.mark.parametrize(
    ("labels", "predictions", "errors"),
    [
        (["A", "B"], ["a", "b"], 0),
        (["A", "a", "B"], ["a", "a", "b"], 1),
        (["cat", "Cat", "dog"], ["CAT ", "cat", "cow"], 1),
        ([1, 0, 0], [1.0, 0.0, float("nan")], 1),
        ([1, 0], [True, False], 0),
        (["1.1", "1.10", "2"], ["1.10", "1.10", "2.0"], 1),
        (["2\N{SUPERSCRIPT FIVE}", "7"], ["25", "\N{FULLWIDTH DIGIT SEVEN}"], 1),
        (["007", "7"], [7, 7], 1),
        (["AABB", "aabb", "AaBb"], ["aabb", "aabb", "aabb"], 2),
        (["AaBb", "none"], ["aabb", "NONE"], 1),
        (["250.0", "250", "401.9"], ["250", "250.0", "401.9"], 2),
        (["250.0", "250", "401.9"], ["250", "250", "401.9"], 0),
        (["cat", "Cat", "dog"], ["Cat", "cat", "dog"], 2),
        (["YES", "no", "yes"], ["true", "FALSE", "No"], 1),
        ([2**53 + 1, 5], [2**53, 5], 1),
        (["yes", "no"], ["yes", None], 1),
        (["yes", "no"], pd.array(["yes", pd.NA]), 1),
    ],
)
@pytest.mark.filterwarnings("ignore:.* count as ")
@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
def test_error_count_follows_label_normalization(labels, predictions, errors):
    [row] = score(labels, predictions)
    assert (row.samples, row.errors) == (len(labels), errors)


def test_normalization_is_reported_when_it_changes_error_count(run_cli, write_scores):
    table = pd.DataFrame({"y": ["spam", "Spam", "a", "A"], "m": ["spam", "spam", "a", "a"]})
    stderr = run_cli("--target y --predictions m --data", write_scores(table)).stderr
    assert "'Spam' and 'spam' count as one class, which makes 1 of the answers right" in stderr
    assert "'A' and 'a' count as different" in stderr


def test_label_is_rejected_when_it_may_be_missing_value(get_cli_stdout, get_cli_error, write_text):
    path = write_text("label,pred\nPOS,POS\nNEG,POS\nNA,NA\n")
    assert all(
        fragment in get_cli_error(f"{LABEL_OPTIONS} --data", path)
        for fragment in ("'NA'", "--categorical", "empty")
    )
    assert get_cli_stdout(f"{LABEL_OPTIONS} --categorical label {COUNT_OPTIONS}", path) == "3,1\n"
