"""Format detection, and errors for unreadable files."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
import unicodedata

import pandas as pd
import pytest

from pac_size.cli.files import materialize_file
from pac_size.readers import compression
from tests.tables.sample_tables import (
    BASE_ARGUMENTS,
    CLEAN_CSV,
    EXPECTED_OPTIONS,
    FILE_VARIANTS,
    HEADER,
    ROWS,
    format_csv,
    make_workbook,
    make_zip,
)


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("options", ["--target LABEL", "--drop label"])
def test_file_variants_give_identical_sizes(run_cli, write_input_file, variant, options):
    result = run_cli(f"{BASE_ARGUMENTS} {options} --data", write_input_file(FILE_VARIANTS[variant]))
    assert result.stdout == "60,8,8\n"
    assert EXPECTED_OPTIONS in result.stderr
    assert "région (3)" in unicodedata.normalize("NFC", result.stderr.lower())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "it is empty"),
        ("\n \n", "it is empty"),
        (format_csv([HEADER]), "no rows"),
        (bytes(range(256)) * 9, "binary"),
        (CLEAN_CSV.replace("sud", "s\0d", 1), "binary"),
        (CLEAN_CSV[:-12], "line 61 has 3 cells where the table has 6"),
        (CLEAN_CSV.encode("utf-16")[:-9], "truncated"),
        (FILE_VARIANTS["xlsx"][:-200], "truncated"),
        (make_workbook({"Empty": []}), "it is empty"),
        (FILE_VARIANTS["gzip"][:-30], "truncated or damaged gzip"),
        (FILE_VARIANTS["gzip"][:-8] + bytes(8), "truncated or damaged gzip"),
        (gzip.compress(b""), "it is empty"),
        (FILE_VARIANTS["json lines"][:-9], "line 60 is not one whole JSON object"),
        (
            FILE_VARIANTS["json lines"].replace("\n", "\n[1]\n", 1),
            "line 2 is not one whole JSON object",
        ),
        (FILE_VARIANTS["json array"][:-9], "not one whole JSON document"),
        (bz2.compress(CLEAN_CSV.encode()), "bz2, which is not read. Unpack it"),
        (lzma.compress(CLEAN_CSV.encode()), "xz, which is not read. Unpack it"),
        (b"\x28\xb5\x2f\xfd" + bytes(9), "zstd, which is not read. Unpack it"),
        (make_zip({"header.json": "{}"}), "zip archive, which is not read"),
        (FILE_VARIANTS["parquet"][:-30], "truncated or damaged Parquet"),
        (
            FILE_VARIANTS["parquet"][:4] + bytes(200) + FILE_VARIANTS["parquet"][204:],
            "damaged Parquet",
        ),
        (pd.DataFrame({"label": []}).to_parquet(), "it is empty"),
        ("% made up\n@RELATION loans\n@attribute a numeric\n@data\n1\n", "ARFF"),
        (format_csv(ROWS), "add --headerless"),
        (CLEAN_CSV + "su", "line 62 has 1 cells"),
        (CLEAN_CSV.replace("late\n", "late\nSource: made up\n", 1), "line 3 has 1 cells"),
        (CLEAN_CSV + '"sud,1,1,1,x,a\nsud,1,1,1,x,a\n', "line 62 has an unclosed quote"),
        (CLEAN_CSV.replace("sud", '"sud', 1), "line 4 has an unclosed quote"),
        (CLEAN_CSV.replace("sud", '"s\nud"', 1) + "a,b,c,d,e,f,g\n", "line 63 has 7 cells"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else ascii(value[:20]),
)
def test_reader_reports_cause_when_file_is_unreadable(
    get_cli_error, write_input_file, content, expected
):
    assert expected in get_cli_error(
        f"{BASE_ARGUMENTS} --target label --data", write_input_file(content), status=1
    )


@pytest.mark.parametrize("variant", ["gzip", "xlsx"])
def test_decompressed_size_is_limited(get_cli_error, write_input_file, monkeypatch, variant):
    monkeypatch.setattr(compression, "_MAX_SIZE_AT_ANY_RATIO", 1000)
    monkeypatch.setattr(compression, "_MAX_RATIO", 2)
    path = write_input_file(FILE_VARIANTS[variant])
    assert "over 1,000 bytes" in get_cli_error(f"{BASE_ARGUMENTS} --data", path, status=1)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="Needs a path for a pipe.")
def test_materialize_file_reads_pipe_once():
    read_descriptor, write_descriptor = os.pipe()
    with open(write_descriptor, "wb") as pipe:
        pipe.write(FILE_VARIANTS["gzip"])
    with open(read_descriptor, "rb"):
        first, second = (materialize_file(f"/dev/fd/{read_descriptor}") for _ in range(2))
    assert first == second
    assert first.read_bytes() == CLEAN_CSV.encode()


def test_reader_exits_1_when_path_is_missing_or_directory(get_cli_error, tmp_path):
    assert "cannot read it" in get_cli_error(
        f"{BASE_ARGUMENTS} --data", tmp_path / "absent.csv", status=1
    )
    assert "it is a directory" in get_cli_error(f"{BASE_ARGUMENTS} --data", tmp_path, status=1)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("clean", []),
        ("json lines", []),
        ("xlsx", ["python_calamine"]),
        ("parquet", []),
    ],
)
def test_open_source_imports_only_library_of_detected_format(write_input_file, variant, expected):
    script = (
        "import pathlib, sys\n"
        "from pac_size.readers.registry import ReadOptions, open_source\n"
        "open_source(pathlib.Path(sys.argv[1]), ReadOptions(), (), needs_all_columns=True)\n"
        "print(*sys.modules.keys() & {'pyarrow', 'python_calamine'})"
    )
    path = write_input_file(FILE_VARIANTS[variant])
    stdout = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert stdout.split() == expected


@pytest.mark.parametrize(
    ("variant", "option"),
    [("json lines", "--separator ,"), ("xlsx", "--encoding utf-8"), ("parquet", "--sheet a")],
)
def test_read_option_is_rejected_when_format_does_not_accept_it(
    get_cli_error, write_input_file, variant, option
):
    path = write_input_file(FILE_VARIANTS[variant])
    message = get_cli_error(f"{BASE_ARGUMENTS} {option} --data", path)
    assert f"{option.split()[0]} does not apply" in message
