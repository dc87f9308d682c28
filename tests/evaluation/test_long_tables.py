"""Long tables, with a column of model names, and the choice of the baseline."""

import pandas as pd
import pytest
from scipy import stats

from tests.evaluation.helpers import assert_conservative_interval, assert_error, parse_rows

MODELS = ["small", "medium", "large"]
COUNT_BY_SCORES = {
    (1, 1, 1): 172,
    (1, 1, 0): 8,
    (1, 0, 1): 9,
    (1, 0, 0): 1,
    (0, 1, 1): 28,
    (0, 1, 0): 15,
    (0, 0, 1): 15,
    (0, 0, 0): 52,
}
WIDE = pd.DataFrame(
    [scores for scores, count in COUNT_BY_SCORES.items() for _ in range(count)], columns=MODELS
).assign(item=[f"q{index}" for index in range(300)])
LONG = WIDE.melt("item", var_name="model", value_name="score")
OPTIONS = "--correct score --id item --model-column model"
PAIR_OPTIONS = f"{OPTIONS} --space pair"
ALL_PAIRS = [("medium", "small", 43, 10), ("large", "small", 43, 9), ("large", "medium", 24, 23)]


def list_pairs(result):
    return [
        (row["model"], row["baseline"], int(row["wins"]), int(row["losses"]))
        for row in parse_rows(result)
    ]


@pytest.mark.parametrize("options", [OPTIONS, "--correct score --model-column model"])
def test_each_value_is_model_with_bonferroni_interval(run_table, options):
    rows = parse_rows(run_table(LONG, f"{options} --metric accuracy"))
    assert [(row["model"], row["samples"]) for row in rows] == [(name, "300") for name in MODELS]
    for row, correct_count in zip(rows, (190, 223, 224), strict=True):
        interval = stats.binomtest(correct_count, 300).proportion_ci(1 - 0.05 / 3)
        assert_conservative_interval(row, *interval)


def test_all_pairs_are_compared_by_default_with_corrected_p_values(run_table):
    result = run_table(LONG, PAIR_OPTIONS)
    assert list_pairs(result) == ALL_PAIRS
    for row, (_, _, wins, losses) in zip(parse_rows(result), ALL_PAIRS, strict=True):
        expected = min(1, 3 * stats.binomtest(wins, wins + losses).pvalue)
        assert float(row["p_value"]) == pytest.approx(expected, rel=1e-4)


def test_each_pair_has_interval_of_single_pair_at_divided_delta(run_table):
    for row in parse_rows(run_table(LONG, f"{PAIR_OPTIONS} --delta 0.06")):
        options = f"--correct {row['baseline']},{row['model']} --space pair --delta 0.02"
        [expected] = parse_rows(run_table(WIDE, options))
        assert (row["lower"], row["upper"]) == (expected["lower"], expected["upper"])


def test_rows_match_by_id_in_any_order(run_table):
    shuffled = pd.concat([LONG[::300], LONG.drop(LONG.index[::300]).sample(frac=1, random_state=0)])
    assert list_pairs(run_table(shuffled, PAIR_OPTIONS)) == ALL_PAIRS


@pytest.mark.parametrize("baseline", ["all", *MODELS])
def test_long_and_wide_tables_give_same_comparisons(run_table, baseline):
    wide = run_table(WIDE, f"--correct small,medium,large --space pair --baseline {baseline}")
    assert parse_rows(run_table(LONG, f"{PAIR_OPTIONS} --baseline {baseline}")) == parse_rows(wide)


def test_named_baseline_is_compared_with_each_other_model(run_table):
    assert list_pairs(run_table(LONG, f"{PAIR_OPTIONS} --baseline medium")) == [
        ("small", "medium", 10, 43),
        ("large", "medium", 24, 23),
    ]


def test_named_columns_default_to_first_as_baseline(run_table):
    assert list_pairs(run_table(WIDE, "--correct small,medium,large --space pair")) == ALL_PAIRS[:2]


def test_baseline_selects_one_of_several_files(run_cli):
    for name, rows in LONG.groupby("model"):
        rows[["item", "score"]].to_csv(f"{name}.csv", index=False)
    options = "--correct score --id item --space pair --baseline medium.csv"
    result = run_cli(f"--data small.csv --data medium.csv {options}")
    assert list_pairs(result) == [("small.csv", "medium.csv", 10, 43)]


def test_require_with_named_baseline_certifies(run_table):
    rows = parse_rows(run_table(LONG, f"{PAIR_OPTIONS} --baseline small --require 1%"))
    assert [row["certified"] for row in rows] == ["true", "true"]


def test_predictions_are_scored_for_each_model(run_table):
    table = LONG.assign(label="yes", pred=LONG["score"].map({1: "yes", 0: "no"}))
    options = "--target label --predictions pred --id item --model-column model --space pair"
    assert list_pairs(run_table(table, options)) == ALL_PAIRS


def test_repeats_are_averaged_within_model_and_id(run_table):
    rows = parse_rows(run_table(pd.concat([LONG, LONG.assign(score=1)]), OPTIONS))
    assert [(row["samples"], float(row["errors"])) for row in rows] == [
        ("300", 110 / 2),
        ("300", 77 / 2),
        ("300", 76 / 2),
    ]


def test_groups_match_wide_table(run_table):
    wide = WIDE.assign(topic=["a", "b"] * 150)
    long = wide.melt(["item", "topic"], var_name="model", value_name="score")
    expected = run_table(
        wide, "--correct small,medium,large --space pair --baseline all --by topic"
    )
    assert parse_rows(run_table(long, f"{PAIR_OPTIONS} --by topic")) == parse_rows(expected)


@pytest.mark.parametrize("options", [OPTIONS, PAIR_OPTIONS])
def test_absent_row_is_missing_score(run_table, options):
    is_absent = (LONG["model"] == "large") & (LONG.index % 10 == 0)
    blank = LONG.assign(score=LONG["score"].mask(is_absent))
    assert parse_rows(run_table(LONG[~is_absent], options)) == parse_rows(run_table(blank, options))


@pytest.mark.parametrize(
    ("options", "fragments"),
    [
        ("--correct score --id item", ["model", "--model-column"]),
        ("--correct score --model-column model --space pair", ["--id"]),
        ("--correct score --id item --model-column system", ["system"]),
        (f"{PAIR_OPTIONS} --baseline huge", ["huge", "small"]),
        (f"{PAIR_OPTIONS} --require 1%", ["--baseline"]),
        (f"{PAIR_OPTIONS} --require 1% --baseline all", ["--baseline"]),
        (f"{OPTIONS} --baseline small", ["--baseline", "pair"]),
    ],
)
def test_invalid_options_are_rejected(run_table, options, fragments):
    assert_error(run_table(LONG, options), *fragments)


def test_repeated_item_within_model_needs_id(run_table):
    result = run_table(pd.concat([LONG, LONG]), "--correct score --model-column model")
    assert_error(result, "item", "--id")


def test_row_without_model_is_rejected(run_table):
    table = LONG.assign(model=LONG["model"].mask(LONG.index == 400))
    assert_error(run_table(table, OPTIONS), "--model-column", "missing")


def test_pair_without_common_id_is_rejected(run_table):
    table = LONG.assign(item=LONG["model"] + LONG["item"])
    assert_error(run_table(table, PAIR_OPTIONS), "in common")


def test_pair_with_one_model_is_rejected(run_table):
    assert_error(run_table(LONG[:300], PAIR_OPTIONS), "two models")


@pytest.mark.parametrize("options", ["", "--metric recall"])
def test_model_with_no_labelled_row_is_an_error(run_table, options):
    columns = {"run": list("aabb"), "label": ["x", "y", "", ""], "pred": list("xyxy")}
    result = run_table(columns, f"--target label --predictions pred --model-column run {options}")
    assert_error(result, "No row of 'b' has a label")


def test_models_may_write_an_integer_label_as_a_float(run_table):
    columns = {
        "id": [1, 2, 1, 2],
        "run": list("aabb"),
        "label": ["1", "0", "1.0", "0.0"],
        "pred": ["1", "0", "1.0", "1.0"],
    }
    result = run_table(columns, "--target label --predictions pred --model-column run --id id")
    assert [row["errors"] for row in parse_rows(result)] == ["0", "1"]


def test_judged_pair_with_no_shared_id_names_the_models(run_table):
    columns = {"id": [1, 2, 3, 4], "run": list("aabb"), "ok": [1, 0, 1, 0], "auto": [1, 0, 1, 1]}
    result = run_table(columns, "--correct ok --judge auto --model-column run --id id --space pair")
    assert_error(result, "'a' and 'b' have no item in common")
