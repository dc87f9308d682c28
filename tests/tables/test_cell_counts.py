"""Column summaries from sampled queries and from batches of rows, against a direct count."""

import random
from collections import Counter
from itertools import product

import pytest

from pac_size.readers.engine import create_table, run_query
from pac_size.readers.profile_queries import _format_known_type_branches
from pac_size.tables import cell_counts
from pac_size.tables.values import infer_value_type
from tests.tables.sample_tables import format_csv, make_csv_with_column

ROW_COUNT = 6000
LATE_ROW = ROW_COUNT - 500


def replace_late(make_cell, cell):
    return lambda i: cell if i == LATE_ROW else make_cell(i)


@pytest.fixture(params=["queries", "batches"])
def get_large_profile(request, get_profile, monkeypatch):
    """Return a function that profiles a column n of `ROW_COUNT` rows by one of the methods."""
    monkeypatch.setattr(cell_counts, "_SAMPLE_CELL_COUNT", 0)
    monkeypatch.setattr(cell_counts, "_BATCH_CELL_COUNT", 0)
    if request.param == "batches":
        monkeypatch.setattr(cell_counts, "_MAX_QUERIED_COLUMNS", 0)

    def profile(make_cell, options="", make_label=lambda i: "ab"[i % 2]):
        rows = ([make_cell(i), i % 3, make_label(i)] for i in range(ROW_COUNT))
        return get_profile(format_csv([["n", "m", "label"], *rows]), f"--target label {options}")

    return profile


@pytest.mark.parametrize(
    ("make_cell", "options", "expected"),
    [
        (lambda i: i / 8, "", "continuous    n\n"),
        (replace_late(lambda i: i / 8, "N/A"), "", "continuous    n (gaps)"),
        (replace_late(lambda i: i % 50 / 8, "1_0"), "", " n (52)"),
        (replace_late(lambda i: i % 50, "007"), "", " n (52)"),
        (replace_late(lambda i: i % 50, "0.5"), "", "continuous    n\n  same as"),
        (replace_late(lambda i: f"2026-01-{i % 28 + 1:02}", "soon"), "", " n (30)"),
        (lambda i: i / 7 if i > 1000 else "", "", "continuous    n (gaps)"),
        (lambda i: i % 20 / 7 if i > 1000 else 0, "", " n (20)"),
        (lambda i: i % 21 / 7 if i > 1000 else 0, "", "continuous    n\n"),
        (lambda i: f"value {i % 40}" if i > 1000 else 0, "", " n (41)"),
        (replace_late(lambda i: i % 3, "omitted cell"), "", " n (5)"),
        (replace_late(lambda i: ["north", "south"][i % 2], "north-east"), "", " n (4)"),
        (lambda i: ["=", "~1", "'", "", "\\"][i % 5], "", " n (5)"),
        (replace_late(lambda i: i % 50, "-9.99e2"), "--na-values -999", "continuous    n (gaps)"),
        (replace_late(lambda i: i % 50, "-999.0"), "--na-values -999", "continuous    n (gaps)"),
        (replace_late(lambda i: i % 50, "-999"), "--na-values -111", "continuous    n\n"),
        (replace_late(lambda i: i / 8, "code 7"), "--na-values 'x,code 7'", "n (gaps)"),
        (replace_late(lambda i: i % 50, "code 8"), "--na-values 'code 7'", " n (52)"),
        (lambda i: ["a", "", "unknown"][i % 3], "--na-values unknown", " n (2)"),
    ],
)
def test_column_type_reflects_rows_after_sample(get_large_profile, make_cell, options, expected):
    assert expected in get_large_profile(make_cell, options)


@pytest.mark.parametrize(
    ("label", "options"), [("", ""), ("#N/A", ""), (" ", ""), ("-1.0", "--na-values -1")]
)
def test_unlabelled_row_does_not_affect_features(get_large_profile, label, options):
    profile = get_large_profile(
        replace_late(lambda i: i / 8, "text"), options, replace_late(lambda i: i % 2, label)
    )
    assert "continuous    n\n" in profile
    assert "5,999 rows" in profile
    assert "1 with no label" in profile


def test_na_is_class_when_code_follows_sample(get_large_profile):
    profile = get_large_profile(str, "", lambda i: "EU" if i >= LATE_ROW else "NA")
    assert "6,000 rows" in profile
    assert "'EU' 8.3" in profile


@pytest.mark.parametrize("seed", range(3))
def test_cardinality_equals_direct_count(get_large_profile, seed):
    generator = random.Random(seed)
    cells = [f"v{int(generator.paretovariate(1))}" for _ in range(ROW_COUNT)]
    labels = generator.choices(["a", "b", ""], k=ROW_COUNT)
    counts = Counter(cell for cell, label in zip(cells, labels, strict=True) if label)
    profile = get_large_profile(cells.__getitem__, "", labels.__getitem__)
    assert f" n ({len(counts) + (1 in counts.values())})" in profile
    assert f"{counts.total():,} rows" in profile


@pytest.mark.parametrize(
    ("known_type", "expected"),
    [("decimal", {"decimal", "integer", "zero-padded"}), ("integer", {"integer"})],
)
def test_query_skips_only_cells_of_known_types(known_type, expected):
    cells = ["".join(characters) for characters in product(["", *"01+-.,eE_x \t"], repeat=5)]
    table = create_table({0: [*set(cells), "nan", "-nan", "inf", "Infinity"]})
    branches = _format_known_type_branches("c0", {known_type})
    skipped = run_query(f"FROM {table} WHERE CASE {branches} END = ''")
    assert {infer_value_type(cell) for [cell] in skipped} == expected


def test_wide_table_is_profiled(get_profile):
    header = [*(f"x{column}" for column in range(1200)), "label"]
    rows = [[*[i / 8, i % 3] * 600, "ab"[i % 2]] for i in range(30)]
    assert "--card 3x600 --real 600" in get_profile(format_csv([header, *rows]))


def test_na_values_overrides_code_rule(get_profile):
    content = make_csv_with_column("n", lambda i: ["EU", "NA", ""][i % 3])
    assert " n (2)" in get_profile(content, "--target label --na-values NA")
