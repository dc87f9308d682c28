"""Summary rows and filled-down formulas are not examples. All data is made up."""

import csv

import pytest

LABEL_OPTIONS = "--target label --predictions pred"
FILLER_TABLE = (
    "case,label,pred,ok\n"
    + "".join(f"c{index},cat,{'cat,TRUE' if index % 2 else 'dog,FALSE'}\n" for index in range(20))
    + ",,,TRUE\n" * 200
)


@pytest.fixture
def run_text(run_cli, tmp_path, monkeypatch):
    """Return a function that writes `text` to data.csv and runs the CLI on it."""
    monkeypatch.chdir(tmp_path)

    def write_and_run(text, options="--correct ok"):
        (tmp_path / "data.csv").write_text(text)
        return run_cli(f"--data data.csv {options}")

    return write_and_run


def get_sample_size(result):
    assert result.exit_code == 0, result.stderr
    [row] = csv.DictReader(result.stdout.splitlines())
    return int(row["samples"])


@pytest.mark.parametrize(
    ("body", "footer", "options"),
    [
        ("case,ok\n1,1\n2,0\n", ",0.5\n", "--correct ok"),
        ("case,ok\n1,1\n2,0\n", ",50%\n", "--correct ok"),
        ("case,ok\n1,1\n2,0\n3,1\n", ",0.67\n", "--correct ok"),
        ("case,ok\n1,1\n2,0\n3,1\n", "Result,66.7%\n", "--correct ok"),
        ("case,ok\n1,0.2\n2,0.9\n3,0.4\n", ",0.5\n", "--correct ok"),
        ("ok\n1\n0\n1\n1\n", "0.75\n", "--correct ok"),
        ("label,pred\ncat,cat\ndog,dog\ncat,dog\ndog,dog\n", "Accuracy,0.75\n", LABEL_OPTIONS),
    ],
)
def test_last_row_is_skipped_with_note_when_it_equals_the_mean(run_text, body, footer, options):
    expected, actual = run_text(body, options), run_text(body + footer, options)
    assert get_sample_size(actual) == body.count("\n") - 1
    assert actual.stdout == expected.stdout
    assert actual.stderr != expected.stderr


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("case,ok\n1,0.2\n2,0.8\n3,0.5\n", id="mean with an identifier"),
        pytest.param("ok\n0.2\n0.8\n0.5\n", id="mean below fractions"),
        pytest.param("case,ok\n1,1\n2,0\n3,0.4\n", id="not the mean"),
        pytest.param("case,ok\n1,1\n2,1\n3,1\n", id="not a fraction"),
        pytest.param("case,ok\n1,1\n,0\n3,1\n", id="empty identifier in an inner row"),
        pytest.param("comment,ok\nslow,1\n,0\n,1\n", id="sparse column"),
    ],
)
def test_last_row_is_an_example_without_evidence_of_a_footer(run_text, text):
    assert get_sample_size(run_text(text)) == 3


def test_filler_rows_stop_with_first_line_number(run_text):
    result = run_text(FILLER_TABLE)
    assert (result.exit_code in (1, 2), result.stdout) == (True, "")
    for fragment in ("case", "22", "--drop"):
        assert fragment in result.stderr


def test_last_row_stops_when_unidentified_and_not_the_mean(run_text):
    result = run_text("case,ok\n1,1\n2,0\n3,1\n4,1\n,0.4\n")
    assert (result.exit_code in (1, 2), result.stdout) == (True, "")
    assert "case" in result.stderr


def test_filler_rows_are_examples_when_identifying_column_is_dropped(run_text):
    assert get_sample_size(run_text(FILLER_TABLE, "--correct ok --drop case")) == 220


def test_trailing_rows_are_examples_when_one_identifying_column_is_filled(run_text):
    assert get_sample_size(run_text("case,source,ok\n1,a,1\n2,b,0\n3,c,1\n4,,1\n5,,1\n")) == 5


def test_trailing_rows_are_examples_when_only_half_of_the_values_are_distinct(run_text):
    assert get_sample_size(run_text("region,ok\neast,1\nwest,0\neast,1\nwest,1\n,1\n")) == 5
