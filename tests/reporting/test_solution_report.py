"""`--explain` agrees with the rows, and its derivation can be verified."""

import math
import re

import pytest

from pac_size.core.spaces.families import FAMILIES

FEATURES = {
    "none": "",
    "categorical": "--card 2,3,4",
    "real": "--real 1",
    "any": "--real 2 --card 3",
}
PROBLEM_OPTIONS = [
    "",
    "--guarantee gap",
    "--guarantee two-sided",
    "--guarantee excess",
    "--errors 3",
    "--error-rate 1%",
    "--noise 0.1",
]


def collapse_whitespace(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "pair"])
def test_report_matches_rows_for_every_space_and_problem(get_cli_stdout, name):
    family = FAMILIES[name]
    sizes = " ".join(f"--{option} 2" for option in (*family.required, *family.limited_by[:1]))
    for problem_options in PROBLEM_OPTIONS[: -1 if family.held_out else None]:
        arguments = f"--space {name} {sizes} {FEATURES[family.features]} {problem_options}"
        samples = int(get_cli_stdout(f"{arguments} --epsilon .05 --delta .05 --columns samples"))
        text = get_cli_stdout(f"{arguments} --explain")
        assert text.startswith(f"{samples:,} labelled examples are sufficient")
        titles = ("Results", "Other bounds", "Space", "Formula", "  Source", "Assumptions")
        indices = [text.index(f"\n{title}") for title in titles]
        assert indices == sorted(indices)

        arguments += f" --samples {2 * samples}"
        epsilon = get_cli_stdout(f"{arguments} --delta .05 --columns epsilon").strip().rstrip("0")
        assert epsilon in get_cli_stdout(f"{arguments} --explain").partition("\nSpace")[0]
        verdict = get_cli_stdout(f"{arguments} --epsilon .05 --explain").splitlines()[0]
        assert "% confidence" in verdict


@pytest.mark.parametrize(
    "arguments",
    [
        "--bound moment --errors 2",
        "--bound moment --guarantee excess",
        "--bound moment --samples 900 --errors 20",
        "--bound blumer",
        "--bound lfd --noise 0.1",
    ],
)
def test_formula_holds_with_substituted_values(get_cli_stdout, arguments):
    section = get_cli_stdout(f"--space vc --vc 3 {arguments} --explain").split("\nFormula")[1]
    statement = collapse_whitespace(section.split("\n", 2)[2])
    statement = re.split(r" (?:Source|In logs|The bound|It is|It holds)", statement)[0]
    functions = {
        "tau": lambda m: sum(math.comb(m, i) for i in range(4)),
        "binom": math.comb,
        "ceil": lambda x: math.ceil(x - 1e-4),
        "ln": math.log,
        "log2": math.log2,
    }
    assert eval(statement.replace("^", "**"), functions) is True


def test_report_lists_other_bounds_and_lower_bound(get_cli_stdout):
    text = collapse_whitespace(get_cli_stdout("--space vc --vc 100 --explain"))
    assert "128,784 labelled examples are sufficient" in text
    assert "best (moment) 11,340" in text
    assert "With fewer than 367 examples" in text


def test_report_states_test_plan_or_infeasibility(get_cli_stdout):
    plan = collapse_whitespace(
        get_cli_stdout("--space test --epsilon 2% --expected-error 1% --explain")
    )
    assert "at most 12 errors" in plan
    assert "Acceptance number: 12" in plan
    assert "power = 0.821021" in plan
    assert "Nothing is proved" in get_cli_stdout("--space vc --vc 100 --samples 10 --explain")


def test_acceptance_number_rounds_down_when_huge(get_cli_stdout):
    assert "at most 1.234567e+20 errors" in collapse_whitespace(
        get_cli_stdout("--space test --errors 123456789e12 --explain")
    )


def test_report_compares_row_count_with_sample_size(get_cli_stdout, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "a,0\nb,1\n" * 40)
    arguments = f"--space test --explain --data {path}"
    report = collapse_whitespace(get_cli_stdout(f"{arguments} --errors 0 --epsilon 5%"))
    assert "80 rows, which is enough: on 59 of them, a single model that makes no err" in report
    assert "enough" not in get_cli_stdout(f"{arguments} --errors 0") + get_cli_stdout(
        f"{arguments} --epsilon 5%"
    )
    assert "69 short" in get_cli_stdout(f"{arguments} --errors 0 --epsilon 2%")


def test_report_uses_agnostic_size_for_dataset(get_cli_stdout, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "a,0\nb,1\na,1\nb,0\n" * 50)
    arguments = f"--space terms --data {path} --target y --epsilon 5% --delta 5%"
    gap_size = int(get_cli_stdout(f"{arguments} --guarantee gap --columns samples"))
    text = collapse_whitespace(get_cli_stdout(f"{arguments} --explain"))
    assert text.startswith(f"{gap_size:,} labelled examples are sufficient")
    assert f"200 rows: {gap_size - 200:,} short of the {gap_size:,}" in text


def test_summary_states_model_count_for_test_plan(get_cli_stdout):
    arguments = "--space test --epsilon 2% --expected-error 1% --explain"
    assert "Models tested: 1." in get_summary(get_cli_stdout(arguments))
    assert "each of up to 4 models" in get_summary(get_cli_stdout(f"{arguments} --models 4"))


def get_summary(text):
    return collapse_whitespace(
        re.split(r"\n(?:Command|Stages|Your data|Lower bound|Other bounds|Space)", text)[0]
    )


@pytest.mark.parametrize(
    ("arguments", "expected_phrases"),
    [
        ("linear --real 10", ["1,233 labelled", "at most 5%", "Without that assumption, 17,952"]),
        ("hard-svm --real 10", ["336 labelled", "model from this learner", "A soft margin"]),
        ("vc --vc 5 --noise 10%", ["flipped independently with probability 10%"]),
        ("test --samples 1000 --errors 12 --guarantee two-sided", ["from 0.621% to 2.09%"]),
        ("test --samples 1000 --epsilon 2% --expected-error 1%", ["12 errors", "least 79.2%"]),
        ("test --epsilon 2% --share 3%", ["Label 5,644", "at least 149"]),
        ("test --epsilon 2% --expected-error 1% --sequential", ["it takes 690"]),
        ("test --epsilon 2% --bound anytime", ["check again"]),
        ("pair --disagreement 6% --epsilon 2%", ["1,244 labelled", "On average 75"]),
    ],
)
def test_summary_states_values_and_conditions(get_cli_stdout, arguments, expected_phrases):
    text = get_summary(get_cli_stdout(f"--space {arguments} --explain"))
    assert [
        phrase
        for phrase in [*expected_phrases, "95% confidence", "holds if", "Next step"]
        if phrase not in text
    ] == []
    assert not re.search("epsilon|delta|--|[{}]", text.partition(" Results")[0])


def test_summary_compares_bound_with_majority_class(get_cli_stdout, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "a,0\nb,0\na,0\nb,1\n" * 50)
    arguments = f"--space terms --data {path} --target y --errors 0 --explain --epsilon"
    assert "error rate of 25%, so this bound is better" in get_summary(
        get_cli_stdout(arguments, "10%")
    )
    assert "error rate of 25%, so this cannot show" in get_summary(get_cli_stdout(arguments, "30%"))


def test_markdown_report_escapes_text_outside_code_blocks(get_cli_stdout):
    text = get_cli_stdout("--space tree --depth 2 --real 3 --explain --format markdown")
    assert re.match(r"\*\*[\d,]+ labelled examples are sufficient.*\*\*\n\n## Results", text)
    assert "\n## Formula (moment)\n\n```text\ntau(m + g)" in text
    assert not re.search(r"[*_|<]", re.sub(r"(?sm)```text.*?```|\\.|^[*|][^\n]*", "", text))


def test_markdown_table_is_valid_without_header(get_cli_stdout):
    lines = get_cli_stdout(
        "--space test --columns delta,samples --format markdown --no-header"
    ).splitlines()
    assert re.fullmatch(r"(\| +){2}\|\n(\|-+:){2}\|", "\n".join(lines[:2]))


@pytest.mark.parametrize(
    ("option", "test_count", "assumption"),
    [
        ("", 16, "any subset of its categories"),
        ("--splits one-hot", 6, "Splits on subsets of categories are not covered"),
    ],
)
def test_explain_states_the_splits_counted(get_cli_stdout, option, test_count, assumption):
    text = " ".join(
        get_cli_stdout(f"--space tree --depth 1 --card 5 --real 1 --explain {option}").split()
    )
    assert f"p = {test_count} (" in text
    assert assumption in text


@pytest.mark.parametrize(
    ("error_count", "exit_code", "verdict"),
    [
        (50, 0, "Certified: the accuracy is at least 90%"),
        (96, 3, "Not certified: the accuracy meets the goal of 90% on this sample"),
        (100, 3, "Not certified: the accuracy meets the goal of 90% on this sample"),
        (101, 3, "Not certified: the accuracy is measured below the goal of 90%"),
    ],
)
def test_count_gate_projects_size_only_when_unproved(
    run_cli, get_cli_stdout, error_count, exit_code, verdict
):
    result = run_cli(f"--space test --samples 1000 --errors {error_count} --require 90% --explain")
    assert (result.exit_code, result.stdout[: len(verdict)]) == (exit_code, verdict)
    size = int(get_cli_stdout("--space test --require 90% --expected-error 9.6% --columns samples"))
    expected_sizes = [f"{size:,}"] if error_count == 96 else []
    assert re.findall(r"Projected size: about ([\d,]+)", result.stdout) == expected_sizes


def test_count_verdict_is_restricted_to_finite_population(get_cli_stdout):
    arguments = "--space test --samples 1000 --errors 50 --require 90% --population 2000 --explain"
    assert get_cli_stdout(arguments).startswith(
        "Certified: the accuracy in the population of 2,000 is at least 90%"
    )


def test_verdict_on_one_example_is_singular(get_cli_stdout):
    text = get_cli_stdout("--space test --epsilon 0.9 --delta 0.5 --explain")
    assert text.startswith("1 labelled example is sufficient")


def test_subgroup_plan_makes_no_claim_on_whole_table(get_cli_stdout, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "".join(f"{index % 7},{index % 2}\n" for index in range(400)))
    arguments = f"--data {path} --target y --space test --require 70% --expected-error 5% --explain"
    assert "majority class" in collapse_whitespace(get_cli_stdout(arguments))
    text = collapse_whitespace(get_cli_stdout(f"{arguments} --share 50%"))
    assert "majority class" not in text
    assert "on 14 of them that are in the subgroup" in text
