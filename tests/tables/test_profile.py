"""Feature profiles of made-up tables."""

import pytest

from tests.tables.sample_tables import (
    BASE_ARGUMENTS,
    CLEAN_CSV,
    EXPECTED_OPTIONS,
    ROWS,
    format_csv,
    make_csv_with_column,
)


def test_profile_lists_target_features_and_exclusions(run_cli, write_input_file):
    path = write_input_file("Loans\n" + CLEAN_CSV + "sud,1,0.5,1,x,\n")
    assert run_cli("--space terms --target label --bins 5 --drop kids --data", path).stderr == (
        f"{path}: 60 rows, utf-8, separated by ','\n"
        "  target        label (2 classes: 'late' 20%, 'paid' 80%)\n"
        "  categorical   Région (3), rate (2)\n"
        "  in 5 bins     income\n"
        "  left out      kids (dropped), fixed (constant)\n"
        "  rows left out 1 with no label, 1 above the header\n"
        "  same as       --card 2,3,5 --classes 2\n"
    )


def test_numeric_column_is_continuous_above_20_distinct_values(get_profile):
    assert " n (20)" in get_profile(make_csv_with_column("n", lambda i: i % 20))
    assert "continuous    n, income" in get_profile(make_csv_with_column("n", lambda i: i % 21))


@pytest.mark.parametrize("model", ["box", "tree --depth 2", "mlp --layers 3"])
def test_real_feature_counts_twice_with_missing_values(get_cli_stdout, write_input_file, model):
    path = write_input_file("x,label\n,0\n" + "".join(f"{i},{i % 2}\n" for i in range(30)))
    assert get_cli_stdout(f"--space {model} --target label --data", path) == get_cli_stdout(
        f"--space {model} --real 2"
    )


def test_cardinality_is_exact_when_text_follows_many_numbers(get_profile):
    content = "n,label\n" + "".join(f"{i % 500},{i % 2}\n" for i in range(9000)) + "many,1\n"
    assert " n (502)" in get_profile(content)
    assert "because 'many' is not a number" in get_profile(content)
    assert "n (gaps)" in get_profile(content, "--target label --continuous n")


def test_column_options_override_inferred_types(get_profile):
    assert "--bins has no effect" in get_profile(CLEAN_CSV, "--target label --drop income --bins 4")
    assert "income (61)" in get_profile(CLEAN_CSV, "--target label --categorical income")
    assert "--card 3 --real 3" in get_profile(CLEAN_CSV, "--target label --continuous rate,kids")
    assert "income (60 classes" in get_profile(CLEAN_CSV, "--target income --categorical income")
    assert "--classes 7" in get_profile(CLEAN_CSV, "--drop label --classes 7")
    assert EXPECTED_OPTIONS in get_profile(format_csv(ROWS), "--headerless --target 6")
    assert EXPECTED_OPTIONS in get_profile(
        make_csv_with_column("a, b", lambda i: f"id{i}"), "--target label --drop 'A, B'"
    )


def test_samples_range_ends_at_row_count(get_cli_stdout, write_input_file):
    sizes = get_cli_stdout(
        "--space test --samples 20:rows:20 --errors 0 --delta .1 --columns samples --data",
        write_input_file(CLEAN_CSV),
    )
    assert sizes.split() == ["20", "40", "60"]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (CLEAN_CSV, "--target lable", "Did you mean 'label'?"),
        (CLEAN_CSV, "--target late", "no such column"),
        (CLEAN_CSV, "--target 6", "--headerless"),
        (CLEAN_CSV, "--target label --drop incom", "Did you mean 'income'?"),
        (CLEAN_CSV, "--target income", "looks continuous"),
        (CLEAN_CSV, "--target fixed", "only one class"),
        (CLEAN_CSV, "--target label --space terms", "continuous: income. Add --bins N"),
        (CLEAN_CSV, "--target label --space box", "categorical: Région, rate, kids"),
        (CLEAN_CSV, "--target label --drop label", "that is the --target"),
        (CLEAN_CSV, "--drop kids --continuous kids", "also in --drop"),
        (CLEAN_CSV, "--continuous région", "holds no numbers"),
        (CLEAN_CSV, "--target label --classes 3", "Remove one of them"),
        (CLEAN_CSV, "--card 2", "Remove one of them"),
        (CLEAN_CSV, "--sheet a", "does not apply"),
        (
            make_csv_with_column("id", "c{}".format),
            "",
            "--drop 'id', or keep it with --categorical 'id'",
        ),
        (make_csv_with_column("label", lambda i: i % 2), "--target label", "several columns"),
    ],
    ids=lambda value: value[:30],
)
def test_profile_reports_cause_when_options_are_invalid(
    get_cli_error, write_input_file, content, options, expected
):
    assert expected in get_cli_error(
        f"{BASE_ARGUMENTS} {options} --data", write_input_file(content)
    )


def test_integer_feature_is_real_only_when_family_accepts_reals(run_cli, write_input_file):
    path = write_input_file("n,label\n" + "0,no\n1,yes\n" * 20 + "5,no\n")
    result = run_cli("--space terms,linear,box --target label --explain --data", path)
    for line in (
        "--card 4 --classes 2 (for terms)",
        "--card 4 --real 1",
        " --real 1 --classes 2 (for box)",
    ):
        assert line in result.stderr
    assert "treats unseen values alike, and uses numbers as numbers" in " ".join(
        result.stdout.split()
    )


@pytest.mark.parametrize(("value_count", "bins"), [(9, ""), (30, "--bins 9")])
def test_tree_has_more_splits_with_missing_values(
    get_cli_stdout, write_input_file, value_count, bins
):
    cells = ["", *range(1, value_count + 1)] * 2
    path = write_input_file("n,label\n" + "".join(f"{n},{i % 2}\n" for i, n in enumerate(cells)))
    subsets = {
        frozenset({*range(threshold), *missing})
        for threshold in range(10)
        for missing in ([], ["missing"])
    }
    splits = {frozenset([subset, frozenset({*range(9), "missing"}) - subset]) for subset in subsets}
    stump_count = 4 * (len(splits) - 1)  # One split is trivial.
    arguments = f"--space tree --depth 1 --target label {bins} --columns hypotheses"
    assert (
        set(get_cli_stdout(f"{arguments} --splits one-hot --data", path).split())
        == {str(stump_count)}
        == {"68"}
    )
    assert set(get_cli_stdout(f"{arguments} --data", path).split()) == {
        "68" if bins else str(2**10)
    }
    forest = "--space forest --depth 2 --trees 3 --splits one-hot"
    assert get_cli_stdout(f"{forest} --target label {bins} --data", path) == get_cli_stdout(
        f"{forest} --card 17"
    )


@pytest.mark.parametrize(
    "model", ["tree --depth 2", "tree --leaves 5", "forest --trees 50 --depth 2"]
)
@pytest.mark.parametrize(
    ("options", "expected", "is_exact"),
    [
        ("", "--card 3,6 --real 2", True),
        ("--bins 8 --drop count", "--card 3,15 --classes 2 --splits one-hot", True),
        ("--bins 8", "--card 2x15,3,6 --classes 2", False),
        ("--bins 2000000", "--card 3,6,3999999 --classes 2", False),
        ("--splits one-hot", "--card 3,9 --real 2 --classes 2 --splits one-hot", True),
        ("--splits one-hot --bins 8", "--card 3,9,15 --classes 2 --splits one-hot", True),
    ],
)
def test_equivalent_options_never_give_smaller_tree_size(
    run_cli, write_input_file, model, options, expected, is_exact
):
    rows = (f"{'abc'[i % 3]},{i % 6 or ''},{i / 8 if i else ''},{i % 2}\n" for i in range(60))
    path = write_input_file("letter,count,amount,label\n" + "".join(rows))
    arguments = f"--space {model} --epsilon 5% --delta 5% --columns samples"
    result = run_cli(f"{arguments} --target label {options} --data", path)
    equivalent_options = result.stderr.partition("same as")[2].splitlines()[0].strip()
    assert equivalent_options.startswith(expected)
    file_size, options_size = (
        int(result.stdout),
        int(run_cli(f"{arguments} {equivalent_options}").stdout),
    )
    assert options_size == file_size if is_exact else options_size >= file_size
    assert ("may give a larger size" not in result.stderr) == is_exact
