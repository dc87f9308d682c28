"""Value types, missing values and equivalent spellings."""

import pytest

from tests.tables.sample_tables import (
    BASE_ARGUMENTS,
    HEADER,
    ROWS,
    format_csv,
    make_csv_with_column,
    make_cyclic_column,
)


def test_accounting_notation_parses_as_numbers(get_profile):
    cells = ["-1", "(1)", "1-", "\N{MINUS SIGN}1", "1", "+1", "inf"]
    assert " n (3)" in get_profile(make_csv_with_column("n", lambda i: cells[i % 7]))


def test_missing_value_markers_count_as_one_value(run_cli, write_input_file, get_profile):
    missing_cells = ["", "?", "NA", "n/a"]
    assert " n (3)" in get_profile(
        make_csv_with_column("n", lambda i: missing_cells[i] if i < 4 else i % 2)
    )
    content = make_csv_with_column("n", lambda i: missing_cells[i] if i < 4 else i)
    assert (
        run_cli(f"{BASE_ARGUMENTS} --target label --data", write_input_file(content)).stdout
        == "60,9,10\n"
    )
    assert "--card 2,3,4,5,6 " in get_profile(content, "--target label --bins 5")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_cyclic_column("AA", "Aa", "aa"), " n (3)"),
        (make_cyclic_column("AA", "Aa", "aa"), "kept apart    n ('AA' / 'Aa' / 'aa')"),
        (make_cyclic_column("no", "NO", "New  York", "new york "), " n (2)"),
        (make_cyclic_column("north", "North", "south"), "merged        n ('North' = 'north')"),
        (make_cyclic_column("EU", "NA", ""), " n (3)"),
        (make_cyclic_column("YES", "NO", "NA", ""), " n (3)"),
        (make_cyclic_column("0", "1", "#NAME?", "#SPILL!", "Err:502"), " n (3)"),
        (make_cyclic_column(*(f"{37 * i:05}" for i in range(25))), " n (25)"),
        (make_cyclic_column("7", "007"), " n (2)"),
        (make_csv_with_column("n", lambda i: "rare" if i == 9 else "ab"[i % 2]), " n (4)"),
        (make_csv_with_column("n", lambda i: 9 if i == 9 else i % 2), "--card 2,3,4x2 --real 2"),
        (format_csv([HEADER, *ROWS[:12]]), "continuous    income"),
        (make_csv_with_column("n", lambda i: i % 30), "n (if codes, use --categorical)"),
        (make_csv_with_column("paid", lambda i: i % 30), "continuous    paid"),
        *(
            (make_csv_with_column(n, lambda i: i % 30), f"{n} (30)")
            for n in ("store_id", "ZIP", "storeId", "postcode")
        ),
        *(
            (
                make_csv_with_column(
                    "n", lambda i, template=template: template.format(10 + i % 19, 10 + i % 3, i)
                ),
                "continuous    n,",
            )
            for template in (
                "2026-{1}-{0} 09:{2:02}:00",
                "{0}/{1}/2026",
                "{0} Nov 20{2:02}",
                "{1}:{2:02}",
            )
        ),
        (make_cyclic_column(*(f"{40 + i}-55-66" for i in range(25))), " n (25)"),
    ],
    ids=lambda value: value[-25:],
)
def test_column_type_and_cardinality_are_inferred_from_values(get_profile, content, expected):
    assert expected in get_profile(content)


@pytest.mark.parametrize(
    ("classes", "options", "expected"),
    [
        (["a", "A", "b", "B"], "", "4 classes"),
        (["EU", "NA", "APAC"], "", "3 classes: 'APAC' 33.3%, 'EU' 33.3%, 'NA' 33.3%"),
        (["NAT", "LAB", "NaT", "Nat"], "", "2 classes: 'LAB' 33.3%, 'Nat' 66.7%"),
        (["Na", "K", "Cl"], "", "3 classes"),
        (["yes", "no", "NA"], "", "20 with no label"),
        (["yes", "no", "NA", "Yes"], "--categorical n", "4 classes"),
        (["1.1", "1.10", "1.2"], "", "3 classes"),
        (["1", "1.0", "0"], "", "2 classes"),
        (["1", "1.0", "0"], "--categorical n", "3 classes"),
    ],
)
def test_class_count_merges_only_equivalent_labels(get_profile, classes, options, expected):
    assert expected in get_profile(make_cyclic_column(*classes), f"--target n {options}")


def test_na_is_class_when_other_codes_occur_late(get_profile):
    assert "900 rows" in get_profile("x,label\n" + "a,NA\nb,NA\n" * 300 + "a,EU\nb,EU\n" * 150)


def test_feature_is_case_sensitive_when_values_have_mixed_case(get_profile):
    assert " n (3)" in get_profile(make_cyclic_column("AABB", "aabb", "AaBb"))


@pytest.mark.parametrize("words", [("Y", "N"), ("T", "F"), ("PASSED", "FAILED")])
def test_na_is_missing_beside_score_keywords(get_profile, words):
    assert " n (3)" in get_profile(make_cyclic_column(*words, "NA", ""))
