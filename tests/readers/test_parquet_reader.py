"""Parquet input."""

import io
import math

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pac_size.readers.registry import ReadOptions, open_source
from tests.tables.sample_tables import BASE_ARGUMENTS, HEADER, ROWS, make_records


def test_parquet_profile_matches_csv_with_late_missing_values(run_cli, write_input_file):
    table = pd.DataFrame(make_records([HEADER, *ROWS * 9]))
    table["day"] = pd.date_range("2026-01-01", periods=len(table), tz="UTC")
    table["flag"], table["Région"] = table["kids"] > 1, table["Région"].astype("category")
    table.loc[400, ["income", "rate"]], table.loc[500, "label"] = None, None
    profiles = [
        run_cli(
            f"{BASE_ARGUMENTS} --target label --data", write_input_file(content)
        ).stderr.partition("\n")[2]
        for content in (table.to_csv(index=False), table.to_parquet())
    ]
    assert profiles[0] == profiles[1]
    assert "income (gaps), day" in profiles[0]


def test_parquet_dictionary_column_is_categorical(get_profile):
    stores = pd.Categorical([str(100 + i % 30) for i in range(900)])
    table = pd.DataFrame({"store": stores, "label": ["a", "b"] * 450})
    assert "--card 30 --classes 2" in get_profile(table.to_parquet())


def test_parquet_keeps_both_columns_with_duplicate_name(get_profile):
    columns = [["a", "b"] * 300, ["x", "y", "z"] * 200, ["p", "q"] * 300]
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns, names=["n", "n", "label"]), buffer)
    assert " n (2), n (3)" in get_profile(buffer.getvalue())


def serialize_table(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


def test_parquet_cells_are_formatted_by_type(write_input_file):
    cases = {
        "double": ([1.0, math.nan, 2.0**53], ["1", "", "9.0071992547409920e+15"]),
        "float": (pa.array([0.1, None, 3], pa.float32()), ["0.1", "", "3"]),
        "integer": (pa.array([2**64 - 1, None, 0], pa.uint64()), [str(2**64 - 1), "", "0"]),
        "boolean": ([True, None, False], ["True", "", "False"]),
        "binary": (["é".encode(), None, b"\xff"], ["é", "", "\\xFF"]),
        "null": ([None] * 3, [""] * 3),
        "list": ([[1, 2], None, []], ["[1,2]", "", "[]"]),
        "time": (pa.array([0] * 3, pa.timestamp("s", "UTC")), ["1970-01-01 00:00:00+00:00"] * 3),
        '"; --*': (["a", "", None], ["a", "", ""]),
    }
    content = serialize_table(pa.table({name: values for name, (values, _) in cases.items()}))
    source = open_source(write_input_file(content), ReadOptions(), (), needs_all_columns=False)
    columns = map(list, zip(*source.read_preview(), strict=True))
    assert dict(zip(source.names, columns, strict=True)) == {
        name: expected for name, (_, expected) in cases.items()
    }
    assert source.non_scalar_columns == {source.names.index("list")}


def test_dotted_name_selects_struct_field(get_cli_stdout, write_input_file):
    time = pa.timestamp("ns")
    meta_type = pa.struct({"time": time, "times": pa.list_(time)})
    table = pa.table(
        {
            "meta": pa.array([{"time": 1, "times": [1]}] * 4, meta_type),
            "r": [{"s": {"ok": 1}}, {"s": {"ok": 0}}] * 2,
        }
    )
    arguments = "--correct r.s.ok --columns samples,errors --data"
    assert get_cli_stdout(arguments, write_input_file(serialize_table(table))) == "4,2\n"
    path = write_input_file(serialize_table(table.append_column("r.s.ok", [[1, 1, 1, 0]])))
    assert get_cli_stdout("--drop meta " + arguments, path) == "4,1\n"


def test_cluster_check_covers_struct_fields(get_cli_error, write_input_file):
    table = pa.table({"ok": [1, 0] * 20, "doc": [{"doc_id": i // 2} for i in range(40)]})
    path = write_input_file(serialize_table(table))
    assert "doc.doc_id" in get_cli_error("--correct ok --data", path)


@pytest.mark.parametrize(
    ("index", "expected"),
    [(pd.RangeIndex(10, 18, 2), "4,1\n"), (pd.Index(list("aabb")), "2,0.5\n")],
)
def test_named_pandas_index_is_an_id(get_cli_stdout, write_input_file, index, expected):
    table = pd.DataFrame({"ok": [1, 1, 1, 0]}, index=index.rename("item"))
    path = write_input_file(table.to_parquet())
    assert (
        get_cli_stdout("--correct ok --id item --columns samples,errors --data", path) == expected
    )


def test_range_index_has_the_values_of_pandas(write_input_file):
    table = pd.DataFrame({"ok": [1, 0, 1]}, index=pd.RangeIndex(9, 0, -4, name="item"))
    source = open_source(
        write_input_file(table.to_parquet()), ReadOptions(), ["item"], needs_all_columns=False
    )
    assert list(source.read_preview()) == [["1", "9"], ["0", "5"], ["1", "1"]]
