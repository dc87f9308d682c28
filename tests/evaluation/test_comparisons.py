"""Paired comparisons of models. All data is made up."""

import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from pac_size import compare
from tests.evaluation.helpers import assert_conservative_interval, write_table


def make_paired_scores(wins, losses, size):
    ties = [1] * (size - wins - losses)
    return {"old": [0] * wins + [1] * losses + ties, "new": [1] * wins + [0] * losses + ties}


@pytest.mark.parametrize(
    ("counts", "lower", "upper", "one_sided"),
    [
        ((66, 14, 1000), 0.03407322, 0.07075982, None),
        ((20, 13, 1000), -0.005326337, 0.01965560, -0.003467320),
        ((0, 0, 300), -0.01222097, 0.01222097, -0.009936082),
    ],
)
def test_difference_interval_matches_reference_values(counts, lower, upper, one_sided):
    assert_conservative_interval(compare(correct=make_paired_scores(*counts))[0], lower, upper)
    [row] = compare(correct=make_paired_scores(*counts), require="-1%")
    assert_conservative_interval(row, one_sided)
    assert (row.certified, row.better) == (True, "new" if lower > 0 else None)


def test_require_sets_exit_code_for_paired_comparison(run_cli):
    arguments = (
        write_table("t", **make_paired_scores(20, 13, 1000))
        + " --correct old,new --space pair --require"
    )
    assert [
        run_cli(f"{arguments} {required_value}").exit_code
        for required_value in ("-0.35%", "-0.34%", "-1")
    ] == [0, 3, 2]
    assert "with a margin of 1 pp" in " ".join(run_cli(f"{arguments} -1% --explain").stdout.split())


def test_p_value_agrees_with_interval_for_continuous_scores():
    generator = random.Random(2)
    scores = {
        "old": [generator.random() * 0.6 for _ in range(60)],
        "new": [generator.random() for _ in range(60)],
    }
    p_value = compare(correct=scores)[0].p_value
    rows = [compare(correct=scores, delta=p_value * Decimal(x))[0] for x in ("0.99", "1.01")]
    assert [(row.lower > 0, row.better) for row in rows] == [(False, None), (True, "new")]


@pytest.mark.filterwarnings("ignore:.*no label")
def test_unlabelled_disagreement_takes_worst_case_for_each_bound():
    models = {"old": list("ab") * 10 + list("aa"), "new": list("aa") * 10 + list("ba")}
    unknown, won, lost = (compare(["a"] * 20 + [x, None], models)[0] for x in (None, "b", "a"))
    assert (unknown.lower, unknown.upper) == (lost.lower, won.upper)
    assert (unknown.wins, unknown.losses, unknown.samples) == (10, 0, 22)


@given(st.integers(0, 3000), st.integers(0, 3000), st.integers(2, 5))
def test_p_value_matches_statsmodels(wins, losses, models):
    scores = {"old": [0] * wins + [1] * losses + [1], "new": [1] * wins + [0] * losses + [1]}
    [row] = compare(correct=scores, models=models)
    exact = min(1, mcnemar([[0, wins], [losses, 0]], exact=True).pvalue * models * (models - 1) / 2)
    assert exact * (1 - 1e-9) <= row.p_value <= max(exact * (1 + 1e-5), 1e-300)
    assert row.better == (None if exact > 0.05 else "new" if wins > losses else "old")


def test_p_value_is_corrected_for_all_rows():
    old, new = ([0] * 12 + [1] * 2) * 3, ([1] * 12 + [0] * 2) * 3
    results = compare(correct={"old": old, "new": new, "newer": new}, by=sorted("abc" * 14))
    uncorrected_p_value = stats.binomtest(2, 14).pvalue
    assert [float(row.p_value) for row in results] == pytest.approx(
        [6 * uncorrected_p_value] * 6, rel=1e-5
    )


@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
def test_compare_reports_no_better_model_when_only_missing_scores_differ():
    new = [1] * 90 + [0] * 10
    for scores in (
        {"a": new[:50] + [None] * 50, "b": new},
        {"a": new, "b": new[:50] + [None] * 50},
    ):
        [row] = compare(correct=scores)
        assert (row.wins + row.losses, row.better) == (40, None)
