"""Parsing of scores and their scale. All data is made up."""

import pandas as pd
import pytest

from pac_size import PacSizeError, score
from tests.evaluation.helpers import (
    MIXED_SCORES,
    assert_conservative_interval,
    parse_csv,
    write_table,
)


def test_scale_units_are_preserved(get_cli_stdout, get_cli_error):
    arguments = write_table("t", rating=[1 + 4 * x for x in MIXED_SCORES]) + " --correct rating"
    [row] = parse_csv(get_cli_stdout(f"{arguments} --scale 1:5 --metric score"))
    assert_conservative_interval(row, 1 + 4 * 0.5617229, 1 + 4 * 0.8013194)
    assert (row["value"], parse_csv(get_cli_stdout(f"{arguments} --scale 1:5"))[0]["errors"]) == (
        "3.77560",
        "12.55",
    )
    assert "--scale 1:5" in get_cli_error(arguments)
    assert "% sign" in get_cli_error(f"{arguments} --scale 1:5 --require 70%")
    assert "from 1 to 5" in get_cli_error(f"{arguments} --scale 1:5 --require 0.7")
    assert "confidence bound: at least 3.3" in get_cli_stdout(
        f"{arguments} --scale 1:5 --require 3 --explain"
    )


def test_score_keywords_are_parsed():
    assert score(correct=["C", "I", "P", "N", "right", "Incorrect", "50%"])[0].errors == 4
    with pytest.raises(PacSizeError, match="not a score"):
        score(correct=["P", "N"])


def test_missing_score_counts_as_error_among_keywords(run_cli, write_scores):
    scores = ["1", "0", "1.0", "0.0", "TRUE", "false", "Yes", "no", "pass", "FAIL", None]
    for file_format in ("csv", "jsonl"):
        result = run_cli(
            "--correct acc --columns samples,errors --data",
            write_scores(pd.DataFrame({"acc": scores[::-1]}), file_format),
        )
        assert (result.stdout, "1 missing" in result.stderr) == ("11,6\n", True)


def test_loss_is_not_suggested_for_column_where_higher_is_better(run_cli, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("error,passed\n0,1\n1,0\n0,1\n")
    assert "Run:" in run_cli(f"--data {path} --correct error").stderr
    result = run_cli(f"--data {path} --correct error,passed")
    assert result.exit_code == 2
    assert "Run:" not in result.stderr
