"""Agreement of the loaded rows with Python's strict csv module, and literal names."""

import csv
import io
import random

import pytest

from pac_size.exceptions import FileError
from pac_size.readers import csv_reader, csv_scan
from pac_size.readers.engine import run_query
from pac_size.readers.registry import ReadOptions, open_source
from pac_size.tables.footer import classify_evaluation_footer
from pac_size.tables.source import LoadRequest
from pac_size.tables.table import Table
from tests.tables.sample_tables import format_csv

CELLS = ["a", "b c", "17", "é", "", "x,y", "x;y", 'say "hi"', "two\nlines", "cr\r\nlf", "p\rq"]
DAMAGE = ['"', '""', ' "', '" ', '  "', ",", ";", "\t", "\n", "\r", "\r\n", " ", "\\", "#", ""]


def open_csv(path, separator=None, classify_footer=lambda _: None, **request_options):
    source = open_source(path, ReadOptions(separator=separator), (), needs_all_columns=True)
    table = Table(source, None, headerless=False)
    columns = range(len(table.names))
    return table, LoadRequest(columns, classify_footer, lambda _: None, **request_options)


def load_rows(table, request):
    store = table.load_rows(request)
    columns = store.get_texts(request.columns, range(store.row_count))
    return list(map(list, zip(*columns, strict=True)))


def parse_strictly(text, separator):
    lines = io.StringIO(text, newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_damaged_file_gives_rows_of_strict_parser_or_error(write_input_file, monkeypatch, seed):
    monkeypatch.setattr(csv_scan, "_BLOCK_SIZE", 200)
    rng, loaded_count = random.Random(seed), 0
    for _ in range(100):
        separator, cells = rng.choice(",;\t"), CELLS[: rng.choice([5, 8, 11])]
        rows = [[f"r{i}", *rng.choices(cells, k=2)] for i in range(rng.choice([12, 300]))]
        terminator = rng.choice(["\n", "\r\n", "\r"])
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        dialect = {"delimiter": separator, "lineterminator": terminator, "quoting": quoting}
        body = format_csv(rows, **dialect)
        for _ in range(rng.randrange(3)):
            index = rng.randrange(len(body) // 4, len(body))
            body = body[:index] + rng.choice(DAMAGE) + body[index + rng.randrange(2) :]
        if rng.random() < 0.2:
            body = body[: -rng.randrange(1, 9)]
        text = format_csv([["id", "left", "right"]], **dialect) + body
        try:
            records = parse_strictly(text, separator)[1:]
            expected = [record for record in records if "".join(record).strip()]
        except csv.Error:
            expected = None
        if expected is None and separator == "\t":
            continue  # It may be an unquoted TSV file.
        table_path = write_input_file(text)
        if expected is None or set(map(len, expected)) != {3}:
            with pytest.raises(FileError, match=r"line \d+"):
                load_rows(*open_csv(table_path, separator))
        else:
            table, request = open_csv(table_path, separator)
            assert load_rows(table, request) == expected == list(table.iter_rows(request, []))
            loaded_count += 1
    assert loaded_count > 30


@pytest.mark.parametrize("terminator", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line",
    ["", " ", ",", '"",""', "---,:---", "\xa0,", "Élan id,ok", ' ÉLAN  ID ,"OK"', "Sub-total:,9"],
    ids=ascii,
)
def test_non_data_row_is_removed_far_from_both_ends(write_input_file, terminator, line):
    lines = [f"q{index},{index % 2}" for index in range(12_000)]
    text = terminator.join(["Title", "Élan id,ok", *lines[:300], line, *lines[300:], "", "Note: x"])
    table, request = open_csv(write_input_file(text), None, classify_evaluation_footer)
    store = table.load_rows(request)
    assert load_rows(table, request) == [line.split(",") for line in lines]
    assert (store.format_location(299), store.format_location(300)) == ("line 302", "line 304")
    expected = [("line 303", 300)] * line.startswith("Sub") + [("line 12005", 12_000)]
    assert [(row.format_location(), row.rows_above) for row in store.excluded_rows] == expected


@pytest.mark.parametrize("terminator", ["\n", "\r\n"])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_empty_lines_of_one_column_are_kept_on_request(write_input_file, terminator, is_streamed):
    cells = ["1", "0"] * 20_000 + ["", "1"] * 300 + [""]
    path = write_input_file(terminator.join(["ok", *cells, ""]))
    table, request = open_csv(path, keeps_blank_rows=True, is_streamed=is_streamed)
    [values], counts = table.load_rows(request).count_rows([0])
    assert dict(zip(values, counts, strict=True)) == {"1": 20_300, "0": 20_000, "": 301}


def test_row_count_mismatch_is_an_error(write_input_file, monkeypatch):
    format_query = csv_reader._format_query
    monkeypatch.setattr(csv_reader, "_format_query", lambda *a: f"{format_query(*a)} OFFSET 1")
    with pytest.raises(FileError, match="3 data rows, but 2 were loaded"):
        load_rows(*open_csv(write_input_file("id,ok\na,1\nb,0\nc,1\n")))


def test_cell_longer_than_default_line_size_is_loaded(write_input_file):
    rows = [["a", "1"], ["é\n" * 1_000_000, "0"], ["b", "1"]]
    assert load_rows(*open_csv(write_input_file(format_csv([["text", "ok"], *rows])))) == rows


@pytest.mark.parametrize(
    "name",
    ["a*.csv", "a[1].csv", "a?.csv", 'it\'s "a".csv', "');SELECT 1;--", "c0=x/a.gz", "a\\1.csv"],
)
def test_file_and_column_names_are_literal(get_cli_stdout, tmp_path, name):
    (tmp_path / "a1.csv").write_text("ok\n" + "0\n" * 9)
    path, query = tmp_path / name, "SELECT extension_name FROM duckdb_extensions() WHERE loaded"
    path.parent.mkdir(exist_ok=True)
    path.write_text(format_csv([["*", name], ["a", 1], ["b", 0], ["c", 1]]))
    built_in_extensions = run_query(f"{query} AND install_mode = 'STATICALLY_LINKED'")
    output = get_cli_stdout("--columns samples,errors --data", path, "--correct", name, "--id", "*")
    assert output == "3,1\n"
    assert run_query(query) == built_in_extensions
