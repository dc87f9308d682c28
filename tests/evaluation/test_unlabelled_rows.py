"""Rows without a label, and verification bias. All data is made up."""

import pandas as pd
import pytest

from pac_size import score
from tests.evaluation.helpers import BOTH_MODELS, TABLE


def test_unlabelled_rows_are_excluded_with_warning(run_cli, write_scores):
    table = TABLE.assign(label=[None] * 100 + list(TABLE["label"][100:]))
    result = run_cli(f"{BOTH_MODELS} --columns samples --data", write_scores(table))
    assert result.stdout == "900\n900\n"
    assert "100 with no label" in result.stderr
    assert "missing at random" in result.stderr
    paired = run_cli(
        f"{BOTH_MODELS} --space pair --columns samples,disagreement --data", write_scores(table)
    )
    assert paired.stdout == "1000,0.0600000\n"
    with pytest.warns(UserWarning, match="missing at random"):
        score(table["label"], table["new"])


def test_labels_on_disagreements_allow_only_comparison(run_cli, get_cli_error, write_scores):
    path = write_scores(TABLE.assign(label=TABLE["label"].where(TABLE["old"] != TABLE["new"])))
    for models in ("old,new", "new"):
        assert "--space pair" in get_cli_error(
            f"--target label --predictions {models} --data", path
        )
    result = run_cli(f"{BOTH_MODELS} --space pair --data", path)
    assert ",1000,40,20,0.0600000,0.0134893,new," in result.stdout
    assert "Warning" not in result.stderr


def test_empty_column_is_not_candidate_prediction_column(get_cli_stdout, write_scores):
    table = pd.concat([TABLE, pd.DataFrame({"old": ["no"]})]).assign(notes=None)
    assert (
        get_cli_stdout(
            "--target label --predictions new --columns errors --data", write_scores(table)
        )
        == "100\n"
    )


def test_labels_on_predicted_positives_allow_only_precision(
    get_cli_stdout, get_cli_error, write_scores
):
    path = write_scores(
        TABLE.assign(label=TABLE["label"].where(TABLE["new"] == "yes"))[["label", "new"]]
    )
    arguments = f"--target label --predictions new --data {path}"
    for by in ("", "--by label"):
        assert "only flagged rows" in get_cli_error(f"{arguments} {by}")
    assert (
        get_cli_stdout(f"{arguments} --metric precision --columns class,samples")
        == "no,0\nyes,120\n"
    )
    assert get_cli_stdout(f"{arguments} --by new --columns group,samples,errors") == "yes,120,35\n"
