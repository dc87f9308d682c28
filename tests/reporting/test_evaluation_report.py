"""The verdict, table and conditions in the report of an evaluation. All data is made up."""

import re

import pytest

from pac_size import compare, explain, score


def make_scores(correct_count, size=1000):
    return [1] * correct_count + [0] * (size - correct_count)


def get_verdict(rows):
    return explain(rows).splitlines()[0]


def get_unwrapped_report(rows):
    return " ".join(explain(rows).split())


def parse_markdown_table(rows):
    lines = [line for line in explain(rows, markdown=True).splitlines() if line.startswith("|")]
    header, _, *body = ([c.strip() for c in re.findall(r"((?:\\.|[^\\|])+)\|", x)] for x in lines)
    return [dict(zip(header, cells, strict=True)) for cells in body]


@pytest.mark.parametrize(
    ("correct_count", "keywords", "expected_phrase"),
    [
        (950, {}, "is at least 90%, at 95% confidence"),
        (910, {}, "meets the goal of 90% on this sample, but that is unproved"),
        (890, {}, "is measured below the goal of 90%"),
        (890, {"guarantee": "two-sided"}, "is measured below the goal of 90%"),
        (500, {"guarantee": "two-sided"}, "is proved below the goal of 90%"),
    ],
)
def test_gate_verdict_names_status(correct_count, keywords, expected_phrase):
    [row] = score(correct=make_scores(correct_count), require=0.9, **keywords)
    assert expected_phrase in get_verdict(row)
    assert get_verdict(row).startswith("Certified" if row.certified else "Not certified")
    assert explain(row, markdown=True).splitlines()[0] == f"**{get_verdict(row)}**"
    expected_sizes = [f"{row.projected_samples:,}"] if correct_count == 910 else []
    assert re.findall(r"Projected size: about ([\d,]+)", explain(row)) == expected_sizes


def test_goal_is_a_maximum_for_loss_and_error():
    assert "measured above the goal of 0.1" in get_verdict(score(loss=[0.2] * 50, require=0.1))
    assert "proved above the goal of 10%" in get_verdict(
        score(correct=make_scores(500), epsilon=0.1)
    )


def test_printed_bound_meets_goal_when_certified():
    rows = score(correct=[1] * 7000, require=0.99955)
    assert rows[0].certified
    assert float(re.search(r"bound: at least ([\d.]+)%", explain(rows))[1]) >= 99.955


def test_table_rounds_outward_and_escapes_names():
    names = ["a|b *c*", "`k`\t<i>", "x" * 150]
    rows = score(correct={name: make_scores(766 - 33 * i) for i, name in enumerate(names)})
    table = parse_markdown_table(rows)
    assert [re.sub(r"\\(.)", r"\1", line["model"]) for line in table] == [
        name.replace("\t", "\\t") for name in names
    ]
    for row, line in zip(rows, table, strict=True):
        lower, upper = map(float, re.findall(r"[\d.]+", line["95% confidence interval"]))
        assert 0 <= 100 * row["lower"] - lower < 0.1
        assert 0 <= upper - 100 * row["upper"] < 0.1
    text_lines = explain(rows).partition("Results\n")[2].partition("\n\n")[0].splitlines()
    assert (len(text_lines), len(set(map(len, text_lines)))) == (5, 1)


def test_long_table_lists_failures_first():
    groups = [f"g{index:03}" for index in range(120) for _ in range(20)]
    rows = score(correct=[1] * 2380 + [0] * 20, by=groups, require=0.5)
    assert parse_markdown_table(rows)[0]["group"] == "g119"
    assert "119 certified, 1 measured below" in get_verdict(rows)
    assert "omits 20 more rows" in explain(rows)


@pytest.mark.parametrize(("correct_count", "is_proved"), [(700, True), (890, False)])
def test_ranking_claims_best_model_only_for_disjoint_intervals(correct_count, is_proved):
    verdict = get_verdict(score(correct={"a": make_scores(correct_count), "b": make_scores(900)}))
    assert "'b' has the lowest" in verdict
    assert ("do not prove it best" not in verdict) == is_proved


def test_pair_names_winner_and_counts_when_baseline_is_better():
    rows = compare(correct={"old": make_scores(900), "new": make_scores(860)})
    assert get_verdict(rows).startswith("'old' is better than 'new'")
    assert "'new' wins on 0 examples and 'old' on 40" in explain(rows)


def test_all_pairs_names_model_that_wins_every_comparison():
    columns = {"a": make_scores(800), "b": make_scores(900), "c": make_scores(801)}
    assert "'b' is better than all 2" in get_verdict(compare(correct=columns, baseline="all"))
    assert "significant in 1 of 2" in get_verdict(compare(correct=columns))


def test_threshold_sweep_names_certified_thresholds():
    labels, probabilities = make_scores(100, 200), [0.9] * 50 + [0.4] * 50 + [0.2] * 100
    keywords = {"probabilities": probabilities, "metric": "recall,precision", "require": 0.8}
    rows = score(labels, threshold=[0.1, 0.3, 0.5], **keywords)
    assert get_verdict(rows).startswith("Certified at threshold 0.3:")
    assert "You may choose a threshold" in explain(rows)
    assert "at any threshold" in get_verdict(score(labels, threshold=[0.1, 0.5], **keywords))


def test_integer_threshold_has_no_exponent():
    rows = score([0, 1] * 50, probabilities=range(100), threshold=[20, 50])
    assert [line["threshold"] for line in parse_markdown_table(rows)] == ["20", "50"]


def test_undefined_value_is_reported():
    keywords = {"labels": ["a", "b"] * 9, "predictions": ["a"] * 18, "metric": "precision"}
    assert get_verdict(score(**keywords, positive="b")).startswith("No result")
    assert "is undefined" in get_verdict(score(**keywords, positive="b", require=0.5))
    assert [row["precision"] for row in parse_markdown_table(score(**keywords))] == [
        "50.0%",
        "undefined",
    ]


@pytest.mark.parametrize(
    ("keywords", "expected_phrases"),
    [
        ({}, ["Independent examples: 40", "on the error rate"]),
        ({"correct": [1, 5] * 20, "scale": "1:5"}, ["within 1:5"]),
        ({"correct": [0.5, 1] * 20, "require": 0.2}, ["mean score", "within 0:1"]),
        ({"population": 90}, ["finite population of 90", "without replacement"]),
        ({"bound": "anytime"}, ["you may add examples"]),
        ({"by": ["a", "b"] * 20, "average": "macro"}, ["macro-averaged", "unweighted"]),
        ({"by": ["a", "b"] * 20, "average": "micro"}, ["micro-averaged", "one population"]),
        (
            {"correct": [1, 0, None, None] * 10, "judge": [1, 0] * 20},
            ["uniformly random subset", "agrees with 100% of the 20 labels"],
        ),
        (
            {"correct": None, "labels": [0, 1] * 20, "probabilities": range(40)},
            ["ROC AUC", "shuffles", "hash"],
        ),
    ],
)
def test_report_states_conditions_and_ends_with_assumptions(keywords, expected_phrases):
    rows = score(**{"correct": make_scores(30, 40), **keywords})
    report = get_unwrapped_report(rows)
    assert [phrase for phrase in expected_phrases if phrase not in report] == []
    assert re.findall(r"(?m)^## (.*)", explain(rows, markdown=True))[-2:] == [
        "Formula",
        "Assumptions",
    ]


def test_api_report_equals_cli_report(run_cli, tmp_path):
    columns = {"old": make_scores(170, 200), "new": make_scores(168, 200)}
    path = tmp_path / "scores.csv"
    path.write_text(
        "old,new\n" + "".join(f"{a},{b}\n" for a, b in zip(*columns.values(), strict=True))
    )
    result = run_cli("--correct old,new --space pair --require -2% --explain --data", path)
    assert result.stdout == explain(compare(correct=columns, require="-2%"))


@pytest.mark.parametrize("keywords", [{}, {"require": 0.9}])
@pytest.mark.parametrize("models", ["a", "ab"])
def test_verdict_is_restricted_to_finite_population(models, keywords):
    scores = {model: make_scores(950) for model in models}
    rows = score(correct=scores, population=2000, **keywords)
    assert "in the population of 2,000" in get_verdict(rows)
