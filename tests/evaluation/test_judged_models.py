"""A judge corrected by reference labels, through the command and the API."""

import numpy as np
import pandas as pd
import pytest

import pac_size
from pac_size.exceptions import AssumptionError, InvalidParameterError
from tests.evaluation.helpers import assert_error, parse_rows

COUNTS = {(1, 1): 128, (0, 0): 56, (0, 1): 10, (1, 0): 6, (None, 1): 1295, (None, 0): 505}
ROWS = [row for row, count in COUNTS.items() for _ in range(count)]
HUMAN, JUDGE = map(list, zip(*ROWS, strict=True))
OPTIONS = "--correct human --judge auto"
PAIR_OPTIONS = "--correct a,b --judge ja,jb --space pair"


def get_interval(row):
    return [float(row.lower), float(row.upper)]


def draw_pair(size=1500, labelled_count=300):
    generator = np.random.default_rng(1)
    table = pd.DataFrame({"id": range(size)})
    for model, accuracy in (("a", 0.55), ("b", 0.8)):
        scores = 1.0 * (generator.random(size) < accuracy)
        table[model] = np.where(table["id"] < labelled_count, scores, np.nan)
        table[f"j{model}"] = np.where(generator.random(size) < 0.93, scores, 1 - scores)
    return table


def test_command_and_api_match_independent_implementation(run_table):
    result = run_table({"human": HUMAN, "auto": JUDGE}, OPTIONS)
    [row], [api_row] = parse_rows(result), pac_size.score(correct=HUMAN, judge=JUDGE)
    assert list(row)[-2:] == ["judged", "judge_value"]
    assert (row["samples"], row["judged"], float(row["judge_value"])) == ("200", "2000", 0.7165)
    assert float(row["value"]) == pytest.approx(0.687667, abs=2e-6)
    assert 0.6380 <= float(row["lower"]) <= 0.63908
    assert 0.73338 <= float(row["upper"]) <= 0.7345
    assert get_interval(api_row) == [float(row["lower"]), float(row["upper"])]
    assert "agrees with 92% of the 200 labels" in result.stderr
    assert "narrower" not in result.stderr


def test_row_order_does_not_matter():
    [row], [other] = (pac_size.score(correct=HUMAN[::s], judge=JUDGE[::s]) for s in (1, -1))
    assert row.cells == other.cells


@pytest.mark.parametrize(("goal", "exit_code"), [(0.63, 0), (0.66, 3)])
def test_requirement_sets_exit_status(run_table, goal, exit_code):
    result = run_table({"human": HUMAN, "auto": JUDGE}, f"{OPTIONS} --require {goal}")
    assert float(parse_rows(result, exit_code)[0]["upper"]) == 1


def test_loss_on_a_scale_mirrors_the_score():
    [score] = pac_size.score(correct=HUMAN, judge=JUDGE)
    losses, judge = ([x if x is None else 5 - 4 * x for x in xs] for xs in (HUMAN, JUDGE))
    [loss] = pac_size.score(loss=losses, judge=judge, scale=(1, 5))
    expected = [5 - 4 * x for x in reversed(get_interval(score))]
    assert get_interval(loss) == pytest.approx(expected, abs=2e-5)
    assert float(loss.judge_value) == pytest.approx(5 - 4 * 0.7165)


def test_useless_judge_is_reported_and_still_used():
    [row] = pac_size.score(correct=HUMAN, judge=[0, 1] * 1000)
    [plain] = pac_size.score(correct=HUMAN[:200], metric="score")
    assert row.upper - row.lower > plain.upper - plain.lower
    assert "narrower" in row.notes[-1]


def test_judge_is_rounded_except_in_judge_value():
    [rounded], [exact] = (
        pac_size.score(correct=HUMAN, judge=[0.8 * x + offset for x in JUDGE])
        for offset in (0.1, 0.103)
    )
    assert (get_interval(exact), exact.value) == (get_interval(rounded), rounded.value)
    assert float(exact.judge_value - rounded.judge_value) == pytest.approx(0.003)
    assert "mean absolute error" in exact.notes[0]


def test_missing_judge_score_is_the_middle_of_the_scale():
    [missing], [imputed] = (
        pac_size.score(correct=HUMAN, judge=[x if i % 10 else fill for i, x in enumerate(JUDGE)])
        for fill in (None, 0.5)
    )
    assert missing.cells == imputed.cells
    assert "missing for 200" in missing.notes[1]


def test_judge_that_skips_labelled_rows_stops():
    with pytest.raises(AssumptionError, match="not a random sample"):
        pac_size.score(correct=HUMAN, judge=[None] * 200 + [0.5] * 1800)


@pytest.mark.parametrize("labelled_score", [0, 0.5])
def test_labels_selected_by_the_judge_stop(run_table, labelled_score):
    judge = [0, 0.5, 1] * 200
    human = [1 if x == labelled_score else None for x in judge]
    assert_error(run_table({"human": human, "auto": judge}, OPTIONS), "not a random sample")


def test_no_label_stops():
    with pytest.raises(InvalidParameterError, match="every score is missing"):
        pac_size.score(correct=[None] * 50, judge=[1] * 50)


def test_groups_share_delta_and_may_have_no_or_all_labels(run_table):
    columns = {
        "human": HUMAN + [None] * 9 + [1] * 8 + [0],
        "auto": JUDGE + [1] * 18,
        "task": ["a"] * 2000 + ["b"] * 9 + ["c"] * 9,
    }
    first, empty, full = parse_rows(run_table(columns, f"{OPTIONS} --by task --delta 0.15"))
    [judged] = pac_size.score(correct=HUMAN, judge=JUDGE)
    [plain] = pac_size.score(correct=[1] * 8 + [0], metric="score")
    for row, expected in (
        (first, get_interval(judged)),
        (empty, [0, 1]),
        (full, get_interval(plain)),
    ):
        assert [float(row["lower"]), float(row["upper"])] == expected
    assert (empty["samples"], empty["value"], empty["judged"]) == ("0", "", "9")


def test_ids_are_averaged_first(run_table):
    columns = {"human": HUMAN * 2, "auto": JUDGE + [1] * 2000, "id": [*range(2000)] * 2}
    [row] = parse_rows(run_table(columns, f"{OPTIONS} --id id"))
    [expected] = pac_size.score(correct=HUMAN, judge=[(x + 1) / 2 for x in JUDGE])
    assert (row["samples"], row["judged"]) == ("200", "2000")
    assert [float(row["lower"]), float(row["upper"])] == get_interval(expected)


def test_partly_labelled_id_stops(run_table):
    columns = {"human": [*HUMAN, None], "auto": [*JUDGE, 1], "id": [*range(2000), 0]}
    assert_error(run_table(columns, f"{OPTIONS} --id id"), "only some rows", "1 of 2,000")


def test_pair_applies_the_method_to_differences(run_table):
    table = draw_pair()
    [row] = parse_rows(run_table(table, PAIR_OPTIONS))
    [expected] = pac_size.score(correct=table.b - table.a, judge=table.jb - table.ja, scale=(-1, 1))
    assert [row[name] for name in ("better", "wins", "losses", "p_value")] == ["b", "", "", ""]
    actual = [float(row[name]) for name in ("lower", "upper", "difference", "judge_value")]
    values = [*get_interval(expected), float(expected.value), (table.jb - table.ja).mean()]
    assert actual == pytest.approx(values, abs=2e-6)


def test_pair_is_the_same_from_a_long_table_two_files_and_losses(run_table, run_cli):
    table = draw_pair()
    [expected] = pac_size.compare(
        correct={"a": table.a, "b": table.b}, judge={"a": table.ja, "b": table.jb}
    )
    parts = [
        pd.DataFrame({"id": table["id"], "human": table[m], "auto": table[f"j{m}"]}) for m in "ab"
    ]
    parts[0].to_csv("a.csv", index=False)
    parts[1].sample(frac=1, random_state=1).to_csv("b.csv", index=False)
    long_table = pd.concat([parts[0].assign(model="a"), parts[1].assign(model="b")])
    options = f"{OPTIONS} --id id --space pair"
    for result in (
        run_cli(f"--data a.csv --data b.csv {options}"),
        run_table(long_table, f"{options} --model-column model --baseline a"),
        run_table(1 - table, PAIR_OPTIONS.replace("correct", "loss")),
    ):
        [row] = parse_rows(result)
        assert [float(row["lower"]), float(row["upper"])] == get_interval(expected)


def test_fully_labelled_pair_has_the_plain_interval(run_table):
    table = draw_pair(100, 100)
    [row] = parse_rows(run_table(table, PAIR_OPTIONS))
    [plain] = pac_size.compare(correct={"a": table.a, "b": table.b})
    assert [float(row["lower"]), float(row["upper"])] == get_interval(plain)


def test_pair_with_different_labelled_examples_stops(run_table):
    table = draw_pair()
    table.loc[:2, "a"] = np.nan
    assert_error(run_table(table, PAIR_OPTIONS), "Only one of", "3 of the examples")


def test_pair_labelled_only_on_disagreements_stops(run_table):
    first, second = [0, 0, 1, 1] * 100, [0, 1, 0, 1] * 100
    table = pd.DataFrame({"a": first, "b": second, "ja": first, "jb": second}, dtype=float)
    table.loc[table.a == table.b, ["a", "b"]] = np.nan
    assert_error(run_table(table, PAIR_OPTIONS), "not a random sample")


def test_several_models_share_delta(run_table):
    table = draw_pair()
    _, row = parse_rows(run_table(table, "--correct a,b --judge ja,jb"))
    [expected] = pac_size.score(correct=table.b, judge=table.jb, delta=0.025)
    assert [float(row["lower"]), float(row["upper"])] == get_interval(expected)
