"""Separator and encoding detection."""

import pytest

from pac_size.readers import csv_dialect
from tests.tables.sample_tables import (
    BASE_ARGUMENTS,
    CLEAN_CSV,
    EXPECTED_OPTIONS,
    HEADER,
    ROWS,
    format_csv,
)


def test_encoding_is_detected_when_first_non_ascii_byte_is_late(get_profile):
    content = ("a,label\n" + "x,p\ny,q\n" * 40_000 + "été,p\nÉTÉ,q\n").encode("cp1252")
    assert "a (3)" in get_profile(content)


def test_separator_and_encoding_options_override_detection(
    get_profile, get_cli_error, write_input_file
):
    polish = CLEAN_CSV.replace("sud", "Łódź Ź").encode("cp1250")
    assert "--encoding" in get_cli_error(
        f"{BASE_ARGUMENTS} --encoding utf-8 --data", write_input_file(polish), status=1
    )
    assert EXPECTED_OPTIONS in get_profile(polish, "--target label --encoding cp1250")
    assert EXPECTED_OPTIONS in get_profile(
        format_csv([HEADER, *ROWS], delimiter="^"), "--target label --separator ^"
    )
    assert "cp1250" in get_cli_error(
        f"{BASE_ARGUMENTS} --encoding rot13 --data", write_input_file(CLEAN_CSV)
    )


@pytest.mark.parametrize("separator", "\t;|")
@pytest.mark.parametrize("cell", ["[0.1, 0.{}, 0.3]", "Roe, Bo{}", "it's,\n'fine', {}", "1,{}"])
def test_separator_detection_ignores_commas_inside_cells(get_profile, separator, cell):
    rows = [["n", "label"], *([cell.format(i % 3), "ab"[i % 2]] for i in range(40))]
    assert " n (3)" in get_profile(format_csv(rows, delimiter=separator))


@pytest.mark.parametrize(
    ("encoding", "name", "classes"),
    [
        ("gb18030", "所在地区", ["正常还款", "逾期未还"]),
        ("shift_jis", "お住まいの地域", ["返済ずみ", "延滞している"]),
        ("cp1251", "Область", ["оплачено", "просрочено"]),
        ("cp1252", "Größe", ["bezahlt", "überfällig"]),
    ],
)
def test_encoding_is_detected_for_legacy_code_pages(get_profile, encoding, name, classes):
    rows = [[name, "label"], *([i % 3, classes[i % 2]] for i in range(30))]
    profile = get_profile(format_csv(rows).encode(encoding))
    assert all(word in profile for word in (f"{name} (3)", *classes))


@pytest.mark.parametrize(
    "content",
    [
        'text\tok\n"Great" film\t1\nso "so\t0\n"bad\t1\nfine\t1\n',
        'text\tok\n"Great" film\t1\n\nso "so\t0\n"bad\t1\nfine\t1\n\n',
        '"ok"\n"1" 1\n"2" 0\n"3" 1\n"4" 1\n',
        '"ok"\n"a b" TRUE\n"c" FALSE\n"d" TRUE\n"e" TRUE\n',
        '"ok"\n"1" 0,5\n"2" 0,5\n"3" 1\n"4" 1\n',
        "ok\n1 1\n2 0\n3 1\n4 1\n",
        "ok\n1,1\n2,0\n3,1\n4,1\n",
        "ok\n0,5\n0,75\n0,75\n1,0\n",
        "ok\n1\n1\n0,5\n0,5\n",
    ],
    ids=ascii,
)
def test_unquoted_tsv_and_single_columns_are_read(get_cli_stdout, write_input_file, content):
    arguments = "--correct ok --columns samples,errors --data"
    assert get_cli_stdout(arguments, write_input_file(content)) == "4,1\n"


def test_tsv_with_stray_quote_is_rejected_if_tab_counts_differ(get_cli_error, write_input_file):
    path = write_input_file('text\tok\nfine\t1\n"Great" film\t1\na\tb\t0\n')
    assert "line 3 has an unclosed quote" in get_cli_error("--correct ok --data", path, status=1)


@pytest.mark.parametrize("limit", ["MAX_LINE_LENGTH", "MAX_CELL_LENGTH"])
def test_line_and_cell_lengths_are_limited(get_cli_error, write_input_file, monkeypatch, limit):
    monkeypatch.setattr(csv_dialect, limit, 100)
    path = write_input_file(f"text,ok\na,1\n{'b' * 101},0\n")
    assert "limit of" in get_cli_error("--correct ok --data", path, status=1)
