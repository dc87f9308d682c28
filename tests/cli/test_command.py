"""Layouts, formats and notes."""

import csv
import io
import json

import pytest

import pac_size

TOLERANCE_OPTIONS = "--epsilon 5% --delta 5%"


def test_version_option_prints_package_version(get_cli_stdout):
    assert get_cli_stdout("--version") == f"pac-size {pac_size.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "equivalent_arguments"),
    [
        ("--space k-CNF --k 2 --card '3, 2x2, 1,'", "--space kcnf --k 2 --card 2,2,3"),
        ("--space All-Terms --card 2 --card 3", "--space terms --card 2,3"),
        ("--space k-term-dnf --k 2 --card 2x4", "--space kterm --k 2 --term-size ALL --card 2x4"),
        ("--space kcnf --k 9 --card 2,3", "--space kcnf --k 2 --card 2,3"),
        ("--space logistic --real 3", "--space linear --real 3"),
        ("--space decision-tree --real 3 --depth 2", "--space tree --real 3 --depth 2"),
        (
            "--space boosting,random-forest --real 3 --depth 2 --trees 9",
            "--space forest --real 3 --depth 2 --trees 9",
        ),
        ("--space neural-network --real 3 --layers 8x2", "--space mlp --real 3 --layers 8,8"),
        ("--space vc --vc 1e3 --epsilon 5e-2", "--space vc --vc 10^3 --epsilon 5%"),
        ("--space test --epsilon 1%:3.5%:1%,0.1", "--space test --epsilon .01,.02,.03,.10"),
    ],
)
def test_equivalent_spellings_give_same_output(get_cli_stdout, arguments, equivalent_arguments):
    assert get_cli_stdout(arguments) == get_cli_stdout(equivalent_arguments)


def test_named_layout_is_used_when_space_parameter_varies(get_cli_stdout):
    assert get_cli_stdout(
        f"--space kcnf,terms --k 1:2 --card 2,2,3,3,5,10,3,3,5,5 {TOLERANCE_OPTIONS}"
    ) == (
        "space,k,epsilon,delta,samples,errors,bound\n"
        "kcnf,1,0.050,0.050,642,0,blog\n"
        "kcnf,2,0.050,0.050,22240,0,blog\n"
        "terms,,0.050,0.050,384,0,blog\n"
    )


@pytest.mark.parametrize(
    "options", ["--errors 1", "--noise .1", "--guarantee gap", "--space vc,test"]
)
def test_default_bound_is_best_when_blog_bound_does_not_apply(get_cli_stdout, options):
    assert get_cli_stdout(f"--space vc --vc 5 {options}") == get_cli_stdout(
        f"--space vc --vc 5 {options} --bound best"
    )


def test_bound_list_gives_one_row_per_bound(get_cli_stdout):
    rows = get_cli_stdout(
        f"--space vc --vc 100 {TOLERANCE_OPTIONS} --bound blog,best --columns bound,samples"
    )
    assert rows == "blog,128784\nmoment,11340\n"


def test_header_flags_override_default(get_cli_stdout):
    assert (
        get_cli_stdout(f"--space vc --vc 10 {TOLERANCE_OPTIONS} --header")
        == "epsilon,delta,samples\n0.050,0.050,13262\n"
    )
    assert (
        get_cli_stdout(f"--space test {TOLERANCE_OPTIONS} --no-header")
        == "test,0.050,0.050,59,0,binomial\n"
    )
    assert (
        get_cli_stdout(f"--space test {TOLERANCE_OPTIONS} --columns samples --header")
        == "samples\n59\n"
    )


@pytest.mark.parametrize(
    ("output_format", "expected"),
    [
        ("table", "  epsilon    samples\n---------  ---------\n    0.050         59\n"),
        (
            "markdown",
            "|   epsilon |   samples |\n|----------:|----------:|\n|     0.050 |        59 |\n",
        ),
        ("json", '[\n  {"epsilon": 0.050, "samples": 59}\n]\n'),
    ],
)
def test_format_option_gives_expected_text(get_cli_stdout, output_format, expected):
    assert (
        get_cli_stdout(
            f"--space test {TOLERANCE_OPTIONS} --columns epsilon,samples --format {output_format}"
        )
        == expected
    )


def test_latex_escapes_column_names(get_cli_stdout):
    table = get_cli_stdout(f"--space test {TOLERANCE_OPTIONS} --columns vc_max --format latex")
    assert table.startswith("\\begin{tabular}")
    assert "vc\\_max" in table


@pytest.mark.parametrize(
    "problem",
    ["terms,kcnf --k 2 --card 2x70", "mlp,linear --real 4 --layers 64,32", "vc --vc 1e17"],
)
def test_json_values_match_csv(get_cli_stdout, problem):
    arguments = f"--space {problem} --columns space,layers,delta,samples,hypotheses,vc_min --header"
    objects = json.loads(
        get_cli_stdout(f"{arguments} --format json"), parse_float=str, parse_int=str
    )
    rows = list(csv.DictReader(io.StringIO(get_cli_stdout(arguments))))
    assert objects == [{key: cell or None for key, cell in row.items()} for row in rows]


def test_json_number_is_string_when_outside_double_range(get_cli_stdout):
    [row] = json.loads(
        get_cli_stdout(
            f"--space finite --size 10^400 {TOLERANCE_OPTIONS} --columns hypotheses --format json"
        )
    )
    assert row == {"hypotheses": "1.000000e+400"}


def test_large_numbers_are_rounded_conservatively(get_cli_stdout):
    # 2^100 = 1.2676506...e30.
    assert (
        get_cli_stdout(f"--space table --card 2x100 {TOLERANCE_OPTIONS} --columns vc_min,vc_max")
        == "1.267650e+30,1.267651e+30\n"
    )
    assert (
        get_cli_stdout(
            f"--space finite --size {10**18 - 1} {TOLERANCE_OPTIONS} --columns hypotheses"
        )
        == "9" * 18 + "\n"
    )
    assert (
        get_cli_stdout(f"--space finite --size 10^18 {TOLERANCE_OPTIONS} --columns hypotheses")
        == "1.000000e+18\n"
    )


def test_capacity_columns_match_reference_values(get_cli_stdout):
    columns = f"{TOLERANCE_OPTIONS} --columns hypotheses,ln_hypotheses,vc_min,vc_max"
    assert get_cli_stdout(f"--space conjunction --card 2,2,2 {columns}") == "28,3.3322046,3,3\n"
    assert get_cli_stdout(f"--space linear --real 3 --classes 3 {columns}") == ",,4,\n"


def test_input_probabilities_keep_all_decimal_places(get_cli_stdout):
    assert get_cli_stdout(
        "--space test --epsilon .0005,.5 --delta 1e-20 --columns epsilon,delta"
    ) == ("0.0005,0.00000000000000000001\n0.500,0.00000000000000000001\n")


@pytest.mark.parametrize(("options", "column"), [("", "epsilon"), ("--epsilon .1", "delta")])
def test_insufficient_samples_give_one_with_single_note(run_cli, options, column):
    result = run_cli(f"--space vc --vc 100 --samples 10,20 {options} --columns {column}")
    assert set(result.stdout.split()) == {"1"}
    assert result.stderr.count("too few to prove anything") == 1


def test_delta_warns_when_it_resembles_confidence_level(run_cli):
    result = run_cli("--space test --delta 95%")
    assert result.exit_code == 0
    assert "--delta 0.05" in result.stderr
    assert run_cli("--space test --delta 50%").stderr == ""


def test_samples_warns_when_list_resembles_thousands_separator(run_cli):
    assert "--samples 1500" in run_cli("--space test --samples 1,500").stderr


@pytest.mark.parametrize(
    ("command_line", "completions"),
    [
        ("--space k", ["kterm", "kcnf", "kdnf"]),
        ("--space tree,l", ["tree,list", "tree,linear"]),
        ("--bound bl", ["blog", "blumer"]),
        ("--format m", ["markdown"]),
    ],
)
def test_shell_completion_lists_matching_choices(
    get_cli_stdout, monkeypatch, command_line, completions
):
    monkeypatch.setenv("_PAC_SIZE_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"pac-size {command_line}")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert get_cli_stdout("").split() == [f"plain,{completion}" for completion in completions]


@pytest.mark.parametrize(
    ("arguments", "option", "values"),
    [
        ("linear", "real", ["2", "3"]),
        ("test", "errors", ["0", "1"]),
        ("test", "error-rate", ["0.000", "0.010"]),
        ("vc --vc 3", "noise", ["0.100", "0.200"]),
        ("test", "expected-error", ["0.010", "0.020"]),
    ],
)
def test_list_option_gives_one_row_per_value_and_adds_column(
    get_cli_stdout, arguments, option, values
):
    def get_rows(text):
        return list(
            csv.DictReader(
                io.StringIO(
                    get_cli_stdout(f"--space {arguments} {TOLERANCE_OPTIONS} --{option} {text}")
                )
            )
        )

    column = option.replace("-", "_")
    assert get_rows(",".join(values)) == [{**get_rows(value)[0], column: value} for value in values]


@pytest.mark.parametrize(
    "options", ["--format json --explain", "--columns k --explain", "--header --explain"]
)
def test_formatting_option_is_rejected_with_explain(get_cli_error, options):
    assert options.split()[0] in get_cli_error(f"--space test {options}")


def test_option_warns_when_it_has_no_effect(run_cli):
    assert "--classes has no effect" in run_cli("--space test --classes 3").stderr
    assert "--no-header has no effect" in run_cli("--space test --format json --no-header").stderr
    assert "--delta is given more than once" in run_cli("--space test --delta .1 --delta .2").stderr


def test_decimal_comma_is_not_parsed_as_list(get_cli_error):
    assert "write 0.5%" in get_cli_error("--space test --error-rate 0,5%")
