"""JSON input."""

import json
import math
import random

import pandas as pd
import pytest

from pac_size.exceptions import FileError
from pac_size.readers import json_document, json_lines
from pac_size.readers.registry import ReadOptions, open_source
from pac_size.tables.source import LoadRequest
from pac_size.tables.table import Table
from pac_size.tables.values import format_value
from tests.tables.sample_tables import EXPECTED_OPTIONS, HEADER, ROWS, make_records


def test_drop_excludes_nested_fields(get_profile):
    nested = [
        {**row, "meta": {"tags": [i, {"a": None}]}}
        for i, row in enumerate(make_records([HEADER, *ROWS]))
    ]
    assert EXPECTED_OPTIONS in get_profile(
        "\n".join(map(json.dumps, nested)), "--target label --drop meta"
    )


def format_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def load_columns(write_input_file):
    def load_content(content, names=()):
        source = open_source(
            write_input_file(content), ReadOptions(), names, needs_all_columns=False
        )
        table = Table(source, None, headerless=False)
        request = LoadRequest(range(len(table.names)), lambda _: None, lambda _: None)
        store = table.load_rows(request)
        columns = store.get_texts(request.columns, range(store.row_count))
        rows = list(map(list, zip(*columns, strict=True)))
        assert list(source.iter_rows(table, request, [])) == rows
        assert table.preview_rows == rows[: len(table.preview_rows)]
        return dict(zip(source.names, map(list, columns), strict=True))

    return load_content


@pytest.mark.parametrize("serialize", [format_lines, json.dumps])
def test_cells_match_format_value(load_columns, serialize):
    generator = random.Random(0)
    values = [True, False, None, 1.0, -0.0, 0, -7, 2**53 + 1, 10**30, 2.0**53, 1e15, 1e22, 1e-5]
    values += [math.nan, math.inf, -math.inf, "true", "1.0", "null", "NULL", "", 'é"\\\n😀', "[1]"]
    values += [generator.uniform(-9, 9) * 10.0 ** generator.randint(-25, 25) for _ in range(3000)]
    columns = load_columns(serialize([{"value": value} for value in values]))
    assert columns == {"value": list(map(format_value, values))}


@pytest.mark.parametrize("serialize", [format_lines, json.dumps])
def test_keys_are_literal(load_columns, serialize):
    keys = ["a", "A", "", "*", "$.x", "a/b~", "0", "it's", '"); DROP TABLE t; --', "é", "É", "[0]"]
    record = {key: index for index, key in enumerate(keys)}
    expected = {key: [str(index)] * 2 for index, key in enumerate(keys)}
    assert load_columns(serialize([record] * 2)) == expected
    nested = load_columns(serialize([{"m": record}] * 2))
    assert nested == {f"m.{key}": cells for key, cells in expected.items()}


@pytest.mark.parametrize("serialize", [format_lines, json.dumps])
def test_late_and_nested_fields_are_columns_in_order(load_columns, serialize):
    last_records = [{"ok": 1, "z": {"id": 7}}, {"ok": {"a": 1}}, {"b": [1, "x"], "z": 3}]
    columns = load_columns(serialize([{"ok": 0}] * 30_000 + last_records))
    assert [(name, cells[-3:]) for name, cells in columns.items()] == [
        ("ok.a", ["", "1", ""]),
        ("ok", ["1", '{"a":1}', ""]),
        ("z.id", ["7", "", ""]),
        ("z", ['{"id":7}', "", "3"]),
        ("b", ["", "", '[1,"x"]']),
    ]


@pytest.mark.parametrize("serialize", [format_lines, json.dumps])
def test_empty_objects_are_missing_values(load_columns, serialize):
    records = [{}, {"m": {}}, {"m": {"ok": 1}}, {"m": None}]
    assert load_columns(serialize(records)) == {"m.ok": ["", "", "1", ""]}


@pytest.mark.parametrize("key", ["a", "A", "json", "record", "filename", 'x" JSON); --', "it's"])
def test_single_column_is_selected_by_exact_key(write_input_file, key):
    content = format_lines([{key: 1, key.swapcase(): 2}, {key.swapcase(): 3}, {}])
    source = open_source(write_input_file(content), ReadOptions(), (), needs_all_columns=False)
    request = LoadRequest([0], lambda _: None, lambda _: None)
    store = Table(source, None, headerless=False).load_rows(request)
    assert store.get_texts([0], range(3)) == [("1", "", "")]


def test_nested_mapping_is_one_column_unless_named(load_columns):
    content = format_lines([{"ok": 1}, {"counts": {f"token{i}": i for i in range(1001)}}])
    assert list(load_columns(content)) == ["ok", "counts"]
    assert load_columns(content, ["counts.token1"])["counts.token1"] == ["", "1"]


def test_key_with_dots_wins_in_json_lines(load_columns):
    assert load_columns(format_lines([{"r": {"ok": 0}, "r.ok": 1}] * 2)) == {"r.ok": ["1", "1"]}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_unpaired_surrogates_and_blank_lines_are_read(load_columns, line_end):
    content = format_lines({"text": text} for text in ["a\ud83d", "😀", "\\ud83d!", "\ude00"])
    assert load_columns(content.replace("\n", f" {line_end} {line_end}\t")) == {
        "text": ["a\\ud83d", "😀", "\\ud83d!", "\\ude00"]
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"ok": ', "is not one whole"),
        ("[1]", "is not one whole"),
        ('{"ok": 1, "ok": 0}', "has the same key twice"),
    ],
)
def test_error_names_line_after_blank_lines(load_columns, line, cause):
    with pytest.raises(FileError, match=f"line 90001 {cause}"):
        load_columns('{"ok": 1}\n\n \n' * 30_000 + f'{line}\n{{"ok": 1}}\n{line}\n')


def test_line_size_limit_applies_above_engine_buffer(load_columns, monkeypatch):
    content = format_lines([{"ok": 1}] * 300 + [{"ok": 0, "text": "x" * 40_000_000}, {"ok": 1}])
    assert load_columns(content)["ok"][-3:] == ["1", "0", "1"]
    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 39_000_000)
    with pytest.raises(FileError, match="line 301 exceeds the limit of 39 MB"):
        load_columns(content)


@pytest.mark.parametrize("template", ["{0}\n{0}\n", "[{0}]"])
@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"a":' * 201 + "1" + "}" * 201, "more than 200 levels"),
        ('{"a":' * 200_000 + "1" + "}" * 200_000, "more than 200 levels"),
        (json.dumps(dict.fromkeys(range(100_001), 1)), "more than 100,000 distinct fields"),
    ],
    ids=["deep", "very deep", "wide"],
)
def test_structure_limits_are_enforced(load_columns, template, record, message):
    with pytest.raises(FileError, match=message):
        load_columns(template.format(record))


def test_document_size_limit_is_enforced(load_columns, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_DOCUMENT_BYTES", 5)
    with pytest.raises(FileError, match="limit for a JSON document"):
        load_columns('[{"ok": 1}]')


def test_error_lists_score_paths_in_json_lines(get_cli_error, write_input_file):
    path = write_input_file(format_lines([{"m": {"acc": 1, "tokens": 30}}] * 2))
    assert "paths hold scores: m.acc." in get_cli_error("--correct acc --data", path)


@pytest.mark.parametrize("index", [[0, 1, 2], [9, 4, 6], ["x", "y", "z"]])
def test_object_of_columns_is_transposed(load_columns, index):
    table = pd.DataFrame({"ok": [1, 0, 1], "m": [{"a": n} for n in "pqr"]}, index=index)
    for content in (table.to_json(), json.dumps(table.to_dict("list"), indent=1)):
        assert load_columns(content, ["ok", "m.a"]) == {"ok": ["1", "0", "1"], "m.a": list("pqr")}


def test_lists_of_unequal_length_are_rejected(load_columns):
    with pytest.raises(FileError, match="'ok' has 2 items and 'id' has 1"):
        load_columns('{"ok": [1, 0], "id": [1]}', ["ok"])


def test_duplicated_key_in_document_is_an_error(get_cli_error, tmp_path):
    path = tmp_path / "columns.json"
    path.write_text('{"ok": [1, 0], "ok": [1, 1]}')
    assert "the key 'ok' twice" in get_cli_error("--correct ok --data", path, status=1)


@pytest.mark.parametrize("line_index", [0, 3])
@pytest.mark.parametrize("value", ['{"b": {"ok": 1, "ok": 0}}', '{"b": {"ok": 1}, "b": {"ok": 0}}'])
def test_duplicated_nested_key_is_an_error(get_cli_error, write_input_file, value, line_index):
    lines = ['{"top": 1, "a": {"b": {"ok": 1}}}'] * 5
    lines[line_index] = f'{{"top": 1, "a": {value}}}'
    path = write_input_file("\n".join(lines))
    message = get_cli_error("--correct a.b.ok --data", path, status=1)
    assert f"line {line_index + 1} has the same key twice" in message
