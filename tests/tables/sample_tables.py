"""Made-up tables in each file format, and fixtures, for the table and reader tests."""

import csv
import gzip
import io
import json
import unicodedata
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

HEADER = ["Région", "income", "rate", "kids", "fixed", "label"]
REGIONS = ["Côte", "nord, haut", "sud"]
ROWS = [
    [
        REGIONS[i % 3],
        f"{1000 + 37.5 * i:.2f}",
        ["0.5", "1.5"][i % 2],
        str(i % 4),
        "x",
        ["paid", "late"][i % 5 == 0],
    ]
    for i in range(60)
]
EXPECTED_OPTIONS = "--card 2,3,4 --real 1 --classes 2"
BASE_ARGUMENTS = (
    "--space linear --samples rows --delta 5% --guarantee gap --columns samples,vc_min,vc_max"
)


def format_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


def map_cells(transform, rows=None):
    return [[transform(cell, i) for cell in row] for i, row in enumerate(rows or [HEADER, *ROWS])]


def make_csv_with_column(name, make_cell):
    return format_csv([[name, *HEADER], *([make_cell(i), *row] for i, row in enumerate(ROWS))])


def make_workbook(sheets):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([float(cell) if cell[:1].isdigit() else cell or None for cell in row])
    workbook.save(buffer)
    return buffer.getvalue()


def make_records(rows):
    typed_rows = ([float(c) if c[:1].isdigit() else c or None for c in row] for row in rows[1:])
    return [dict(zip(rows[0], row, strict=True)) for row in typed_rows]


def format_json_lines(rows):
    return "".join(json.dumps(record) + "\n" for record in make_records(rows))


def make_parquet(rows):
    return pd.DataFrame(make_records(rows)).sample(frac=1, random_state=0).to_parquet()


def make_zip(members):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def format_decimal_comma(cell, _row_index):
    return f"{float(cell):,.2f}".translate(str.maketrans(",.", ".,")) if "." in cell else cell


@pytest.fixture
def write_input_file(tmp_path):
    def write_content(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def get_profile(run_cli, write_input_file):
    def run_profile(content, options="--target label"):
        result = run_cli(f"{BASE_ARGUMENTS} {options} --data", write_input_file(content))
        assert result.exit_code == 0, result.stderr
        return result.stderr

    return run_profile


CLEAN_CSV = format_csv([HEADER, *ROWS])
FILE_VARIANTS = {
    "clean": CLEAN_CSV,
    "semicolons and decimal commas": format_csv(map_cells(format_decimal_comma), delimiter=";"),
    "quoted decimal commas": format_csv(map_cells(format_decimal_comma)),
    "thousands separators": format_csv(
        map_cells(lambda c, _: f"${float(c):,.2f}" if "." in c else c)
    ),
    "tabs": format_csv([HEADER, *ROWS], delimiter="\t"),
    "pipes": format_csv([HEADER, *ROWS], delimiter="|"),
    "all quoted": format_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    **{
        name: CLEAN_CSV.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
    },
    "crlf": CLEAN_CSV.replace("\n", "\r\n"),
    "cr": CLEAN_CSV.replace("\n", "\r"),
    "no last line end": CLEAN_CSV.rstrip(),
    "title": "Loans, made up\n\n" + CLEAN_CSV,
    "padded title": "Loans,,,,,\n,,,,,\n" + CLEAN_CSV,
    "title that is the target": "Label\n" + CLEAN_CSV,
    "title that names the target": "Loans, label\n" + CLEAN_CSV,
    "blank rows": CLEAN_CSV.replace("late\n", "late\n\n,,,,,\n  \n"),
    "repeated header": format_csv(
        [HEADER, *ROWS[:9], [name.upper() for name in HEADER], *ROWS[9:]]
    ),
    "empty unnamed columns": format_csv([["", *row, "", ""] for row in [HEADER, *ROWS]]),
    "spaces": format_csv(map_cells(lambda cell, i: " " * (i % 3) + cell + " " * (i % 2))),
    "letter case": format_csv(
        map_cells(lambda cell, i: cell.upper() if i % 4 == 0 and cell != "x" else cell)
    ),
    "unicode forms": format_csv(
        map_cells(lambda c, i: unicodedata.normalize(["NFC", "NFD"][i % 2], c))
    ),
    "1 and 1.0": format_csv(map_cells(lambda c, i: f"{c}.0" if c.isdigit() and i % 3 == 0 else c)),
    "a note below": CLEAN_CSV + "\nSource: made up, 2026\n",
    "a note just below": CLEAN_CSV + "Figures are made up\n",
    "padded notes": CLEAN_CSV + ",,,,,\nMade up,,,,,\n* No real people,,,,,\n,,,,,\n",
    "totals": CLEAN_CSV + "Total,126375,60,90,,60\n",
    "totals and a note": CLEAN_CSV + "\nGRAND TOTAL,126375,,,,\n\n# made up\n",
    "a title with a comma over semicolons": "Loans, made up\n"
    + format_csv(map_cells(format_decimal_comma), delimiter=";"),
    "a space before quotes": CLEAN_CSV.replace(",", ", ").replace(",  haut", ", haut"),
    "spaces between": format_csv([HEADER, *ROWS], delimiter=" ").replace(" x ", "   x "),
    "R's row names": format_csv(
        [HEADER, *([f"r{i}", *row] for i, row in enumerate(ROWS))], delimiter=" "
    ),
    "pandas's row numbers": make_csv_with_column("", str),
    "a separator after each row but the header": CLEAN_CSV.replace("\n", ",\n").replace(
        ",\n", "\n", 1
    ),
    "a ruled line": CLEAN_CSV.replace("\n", "\n" + ",".join(["---"] * 6) + "\n", 1),
    "gzip": gzip.compress(CLEAN_CSV.encode()),
    "json lines": format_json_lines([HEADER, *ROWS]),
    "json lines from Windows": ("\n" + format_json_lines([HEADER, *ROWS]))
    .replace("\n", "\r\n")
    .encode("utf-16"),
    "json array": json.dumps(make_records([HEADER, *ROWS]), indent=1),
    "gzipped json lines": gzip.compress(format_json_lines([HEADER, *ROWS]).encode()),
    "parquet": make_parquet([HEADER, *ROWS]),
    "xlsx": make_workbook({"Loans": [HEADER, *ROWS]}),
    "xlsx with a title": make_workbook(
        {"Loans": [[], ["", "Loans"], *(["", *r] for r in [HEADER, *ROWS])]}
    ),
}


def make_cyclic_column(*cells):
    return make_csv_with_column("n", lambda i: cells[i % len(cells)])
