"""Threshold tests with --require, and their exit status. All data is made up."""

import random
import re
import shlex
from decimal import Decimal

import pytest
from scipy import stats

from pac_size import score
from tests.evaluation.helpers import write_table


@pytest.mark.filterwarnings("ignore:.*no label")
def test_require_fails_when_row_has_no_examples():
    unpredicted = score(list("ab") * 9, ["a"] * 18, metric="precision", require=0.1)[1]
    assert (unpredicted.value, unpredicted.lower, unpredicted.upper, unpredicted.certified) == (
        None,
        0,
        1,
        False,
    )
    results = score(["a"] * 50 + [None], ["a"] * 51, by=["x"] * 50 + ["y"], require=0.5)
    assert [row.certified for row in results] == [True, False]


@pytest.mark.parametrize("options", ["", "--explain", "--plot p.svg"])
@pytest.mark.parametrize(
    ("errors", "size", "status"), [(11, 179, 0), (12, 179, 3), (84, 1000, 0), (85, 1000, 3)]
)
def test_require_exits_3_when_not_certified(run_cli, errors, size, status, options):
    file = write_table("t", ok=[0] * errors + [1] * (size - errors)) + " --correct ok"
    for arguments in (file, f"--space test --samples {size} --errors {errors}"):
        result = run_cli(f"{arguments} --require 90% {options}")
        assert result.exit_code == status
        assert (
            "true" in result.stdout.split("\n")[1] or result.stdout.startswith("Certified")
        ) == (status == 0)


def test_require_is_compared_before_rounding():
    exact = stats.beta.ppf(0.05, 168, 12)
    results = [score(correct=[0] * 11 + [1] * 168, require=exact + x)[0] for x in (-1e-9, 1e-9)]
    assert [row.certified for row in results] == [True, False]


def test_epsilon_note_suggests_require(run_cli):
    arguments = write_table("t", ok=[0] * 11 + [1] * 168) + " --correct ok --epsilon"
    assert "--require 90%" in run_cli(f"{arguments} 10%").stderr
    assert "--require 90%" in run_cli(f"{arguments} 90%").stderr
    assert "--require sets the exit status" in run_cli(f"{arguments} 5%").stderr
    assert "--require" not in run_cli(f"{arguments} 20%").stderr


@pytest.mark.parametrize("seed", range(25))
def test_scoring_agrees_with_plan_acceptance_number(run_cli, get_cli_stdout, seed):
    generator = random.Random(seed)
    epsilon = Decimal(generator.randint(20, 400)) / 1000
    arguments = generator.choice([f"--epsilon {epsilon}", f"--require {1 - epsilon}"])
    arguments += f" --space test --delta {generator.choice([0.01, 0.05, 0.2])}"
    arguments += f" --models {generator.choice([1, 1, 4])} "
    arguments += generator.choice(
        [
            "",
            "--errors 3",
            "--samples 900",
            f"--expected-error {epsilon / 2}",
            "--errors 2 --bound anytime",
            "--errors 1 --share 9%",
        ]
    )
    size, max_error_count = map(
        int, get_cli_stdout(f"{arguments} --columns samples,errors").split(",")
    )
    [command] = re.findall(
        r"^  pac-size (.*)", get_cli_stdout(f"{arguments} --explain"), flags=re.MULTILINE
    )
    for errors, status in ((max_error_count, 0), (max_error_count + 1, 3)):
        scores = [0] * errors + [1] * (size - errors)
        write_table(
            "results.csv",
            correct=scores,
            label="CLASS",
            pred=["CLASS" if x else "no" for x in scores],
        )
        assert run_cli(shlex.split(command)).exit_code == status


@pytest.mark.parametrize("arguments", ["--expected-error 1% --sequential", "--guarantee two-sided"])
def test_report_omits_scoring_command_for_sequential_and_two_sided_plans(get_cli_stdout, arguments):
    assert "pac-size --data" not in get_cli_stdout(
        f"--space test --epsilon 2% {arguments} --explain"
    )
