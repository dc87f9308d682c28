"""Header detection and column lookup."""

import pytest

from tests.tables.sample_tables import (
    BASE_ARGUMENTS,
    CLEAN_CSV,
    HEADER,
    ROWS,
    format_csv,
    make_csv_with_column,
)


def test_short_header_is_not_skipped_as_title(get_cli_error, write_input_file):
    content = format_csv([HEADER[1:], *ROWS])
    assert "line 2 has 6 cells" in get_cli_error(
        f"{BASE_ARGUMENTS} --data", write_input_file(content), status=1
    )


@pytest.mark.parametrize("name", ["=1+1", "$x^2$", "\x1b[31mred\x07", "a\u202eb"])
def test_column_names_are_escaped_in_output(run_cli, write_input_file, tmp_path, name):
    path, plot = (
        write_input_file(make_csv_with_column(name, lambda i: i % 2)),
        tmp_path / "plot.svg",
    )
    expected = ascii(name)[1:-1]
    rows = run_cli("--space linear --target label --data", path, "--plot", plot)
    assert f"{expected} (2)" in rows.stderr
    assert name not in rows.stdout + plot.read_text(encoding="utf-8")
    assert expected in run_cli("--space linear --target absent --data", path).stderr


def test_column_lookup_prefers_exact_case(get_profile):
    assert "left out      Income (dropped), fixed" in get_profile(
        make_csv_with_column("Income", lambda i: i / 7), "--target label --drop Income"
    )


def test_data_row_is_not_header_when_target_matches_rare_class(get_cli_error, write_input_file):
    content = CLEAN_CSV.replace("late", "default", 1)
    assert "no such column" in get_cli_error(
        f"{BASE_ARGUMENTS} --target default --data", write_input_file(content)
    )


@pytest.mark.parametrize("title", ["", "Results,\n"])
@pytest.mark.parametrize("classes", ["01", "yn"])
def test_header_is_detected_when_target_name_is_score_keyword(get_profile, title, classes):
    rows = "".join(f"{i / 8},{classes[i % 2]}\n" for i in range(40))
    assert "40 rows" in get_profile(f"{title}t,y\n{rows}", "--target y")
