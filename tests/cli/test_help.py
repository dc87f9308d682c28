"""The help text, and the commands suggested for arguments that new users try."""

import json
import math
import os
import re
import shlex
import subprocess
import sys
import textwrap
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
from scipy.stats import beta

from pac_size.cli.command import run_command
from pac_size.cli.help import HELP_TOPICS, TASK_TOPICS
from pac_size.core.spaces.families import FAMILIES

LOG_PATH = "logs/small/samples_sums_2027-01-05T10-00-00.000001.jsonl"
PREDICTIONS = "--data results.csv --target y --predictions pred"
PROBABILITIES = "--data results.csv --target y --positive fraud --probabilities p"


def test_default_help_fits_one_screen(get_cli_stdout):
    lines = get_cli_stdout("").splitlines()
    assert get_cli_stdout("--help") == get_cli_stdout("-h") == get_cli_stdout("")
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 100


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = [{"question": i // 2, "score": 1, "result": {"score": 0.5}} for i in range(900)]
    curve = ["100,0.7\n", "200,0.8\n", "400,0.83\n"]
    for name, content in {
        "table.csv": "x,label\n" + "a,0\nb,1\n" * 9,
        "curve.csv": "train_size,val_accuracy\n" + "".join(curve),
        "curves.csv": "learner,train_size,val_accuracy\n"
        + "".join(f"{learner},{point}" for learner in ("svm", "tree") for point in curve),
        "checked.csv": "ok\n" + "1\n" * 300,
        "results.csv": "y,pred,p,q\n" + "fraud,fraud,0.8,0.7\nfine,fine,0.2,0.4\n" * 50,
        "ratings.csv": "rating\n2\n5\n-1\n4\n",
        "asr.csv": "wer\n1.25\n" + "0.02\n0.05\n" * 100,
        "scores.csv": "old,cheap\n" + "1,1\n0,0\n" * 300,
        "judged.csv": "human,old,new,llm,old_llm,new_llm\n" + "1,1,1,1,1,1\n,,,1,1,1\n" * 50,
        "long.csv": "model,item,score\n"
        + "".join(f"{model},{item},1\n" for model in ("old", "new") for item in range(20)),
        **dict.fromkeys(["old.jsonl", "new.jsonl"], "\n".join(map(json.dumps, records))),
    }.items():
        Path(name).write_text(content)
    for model, task in product(("small", "large"), ("sums", "products")):
        Path("logs", model).mkdir(parents=True, exist_ok=True)
        shared_fields = {
            "arguments": {},
            "target": "1",
            "resps": [["1"]],
            "filtered_resps": ["1"],
            "filter": "none",
            "metrics": ["acc"],
            "acc": 1.0,
        }
        samples = (
            {"doc_id": i, "doc": {task: i}, "doc_hash": f"{task}{i}", **shared_fields}
            for i in range(20)
        )
        path = Path("logs", model, f"samples_{task}_2027-01-05T10-00-00.000001.jsonl")
        path.write_text("\n".join(map(json.dumps, samples)))


def find_commands(help_text):
    """Return the shell commands in `help_text`, with continuation lines joined."""
    return re.findall(
        r"^  ((?:printf .*)?pac-size .*)", help_text.replace("\\\n", ""), re.MULTILINE
    )


@pytest.mark.skipif(os.name != "posix", reason="one command is for a POSIX shell")
@pytest.mark.usefixtures("example_files")
def test_default_help_examples_run_in_shell(get_cli_stdout):
    command_lines = find_commands(get_cli_stdout("--help"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert len(command_lines) == len(TASK_TOPICS) + 1
    for command_line in command_lines:
        subprocess.run(command_line, shell=True, check=True, env={**os.environ, "PATH": path})


@pytest.mark.usefixtures("example_files")
def test_topic_examples_run(run_cli, get_cli_stdout):
    full_help = get_cli_stdout("--help all")
    assert max(map(len, full_help.splitlines())) <= 100
    assert all(get_cli_stdout(f"--help {topic.upper()}") in full_help for topic in HELP_TOPICS)
    for command_line in find_commands(full_help):
        if command_line.startswith("pac-size"):  # The pipeline runs in the shell test.
            result = run_cli(command_line.removeprefix("pac-size"))
            assert result.exit_code in (0, 3), (command_line, result.stderr)


@pytest.mark.usefixtures("example_files")
def test_learning_curve_example_runs(get_cli_stdout, capsys):
    Path("table.csv").write_text("x,label\n" + "a,0\nb,1\n" * 30)
    source = re.search(r"  import pac_size.*?\n\n", get_cli_stdout("--help forecast"), re.DOTALL)
    exec(textwrap.dedent(source[0]), {})
    assert "86%" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("term", "option"),
    [
        ("confidence interval", "--guarantee two-sided"),
        ("Bonferroni", "--models"),
        ("non-inferiority", "--require -1%"),
        ("prevalence", "--share"),
        ("missing value", "--na-values"),
        ("power", "--expected-error"),
        ("AUC", "--probabilities"),
        ("judge", "--judge"),
        ("cluster", "--id"),
        ("threshold", "--threshold"),
        ("macro", "--average macro"),
        ("loss", "--loss"),
        ("word error rate", "--loss"),
        ("baseline", "--baseline"),
        ("conformal calibration set", "--error-rate"),
    ],
)
def test_standard_term_is_directly_above_its_command(get_cli_stdout, term, option):
    full_help = get_cli_stdout("--help all").replace("\\\n", "")
    assert re.search(rf"{term}.*\n  pac-size .*{option}", full_help, re.IGNORECASE)


def test_conformal_examples_match_beta_distribution_of_miscoverage(get_cli_stdout):
    def get_failure_probability(sample_size, exceedance_count):
        # The miscoverage of the (k + 1)th largest of n continuous scores is Beta(k + 1, n - k).
        return beta.sf(0.1, exceedance_count + 1, sample_size - exceedance_count)

    size_arguments, cutoff_arguments = (
        command_line.removeprefix("pac-size")
        for command_line in find_commands(get_cli_stdout("--help conformal"))
    )
    error_count = int(get_cli_stdout(f"{cutoff_arguments} --columns errors"))
    assert get_failure_probability(1000, error_count) <= 0.05
    assert get_failure_probability(1000, error_count + 1) > 0.05
    sample_size = int(get_cli_stdout(f"{size_arguments} --columns samples"))
    for size in range(sample_size, 3 * sample_size):
        conformal_rank = math.ceil((size + 1) * Fraction(92, 100))
        assert get_failure_probability(size, size - conformal_rank) <= 0.05


def test_full_help_lists_all_options_and_spaces(get_cli_stdout, get_cli_error):
    full_help = get_cli_stdout("--help all")
    assert [
        option.name for option in run_command.params if f"\n  {option.opts[0]}" not in full_help
    ] == []
    assert all(f"\n  {name} " in get_cli_stdout("--help spaces") for name in FAMILIES)
    assert "Did you mean 'score'?" in get_cli_error("--help scores")


@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            "--space test --size 2000",
            "--space test --samples 2000 --guarantee two-sided --delta 5%",
        ),
        ("--space test --size 2000 --require 97%", "--space test --require 97% --samples 2000"),
        ("--accuracy 93", "--space test --require 93% --expected-error 3.5%"),
        ("--size 1000 --epsilon 0.1", "--space finite --size 1000 --epsilon 0.1 --delta 5%"),
        ("--vc 9 --accuracy 90%", "--space vc --vc 9 --epsilon 10% --delta 5%"),
        (
            "--recall 90% --margin 5%",
            "--space test --guarantee two-sided --epsilon 5% --expected-error 10% --delta 5%",
        ),
        ("audit", "--help audit"),
        ("logs", "--data logs"),
        (LOG_PATH, f"--data {LOG_PATH}"),
        ("logs/small logs/large", "--data logs/small --data logs/large"),
        ("logs --require 50%", "--require 50% --data logs"),
        ("logs --macro", "--data logs --average macro"),
        ("--data logs --micro", "--data logs --average micro"),
        (f"{PREDICTIONS} --f1 --macro", f"{PREDICTIONS} --metric f1 --average macro"),
        (f"{PREDICTIONS} --f1 0.8", f"{PREDICTIONS} --metric f1 --require 80%"),
        (f"{PREDICTIONS} --balanced-accuracy", f"{PREDICTIONS} --metric balanced-accuracy"),
        (f"{PROBABILITIES} --auc 0.8", f"{PROBABILITIES} --metric auc --require 80%"),
        (
            "--data old.jsonl --correct score --cluster question",
            "--data old.jsonl --correct score --id question",
        ),
        ("--samples 500 --min-accuracy 90", "--space test --samples 500 --require 90%"),
        (
            "--space test --samples 500 --accuracy 0.92",
            "--space test --samples 500 --error-rate 8% --guarantee two-sided --delta 5%",
        ),
        (
            "--margin 2% --confidence=0.99",
            "--space test --delta 1% --guarantee two-sided --epsilon 2%",
        ),
        (
            "--margin 4 --accuracy 85%",
            "--space test --guarantee two-sided --epsilon 4% --expected-error 15% --delta 5%",
        ),
        (
            "--space linear --real 3 --accuracy 96%",
            "--space linear --real 3 --epsilon 4% --delta 5%",
        ),
        (
            "--recall 0.8 --prevalence 2% --explain",
            "--space test --explain --share 2% --require 80% --expected-error 10%",
        ),
        (
            "--space pair --disagreement 9% --margin 2%",
            "--space pair --disagreement 9% --require -2%",
        ),
        (
            "--population 500 --require 97%",
            "--space test --population 500 --require 97% --expected-error 1.5%",
        ),
        (
            "checked.csv --correct ok --accuracy 95%",
            "--correct ok --data checked.csv --require 95%",
        ),
        (
            "table.csv --space terms --target label",
            "--space terms --target label --data table.csv --delta 5%",
        ),
    ],
)
def test_unsupported_arguments_get_equivalent_command(
    get_cli_stdout, get_cli_error, arguments, expected
):
    assert get_cli_error(arguments).endswith(f"Run: pac-size {expected}\n")
    assert get_cli_stdout(expected)


def test_suggestion_quotes_file_names_and_is_omitted_for_unknown_arguments(get_cli_error):
    command_line = shlex.split(get_cli_error(["my `x`.csv"]).partition("Run: ")[2])
    assert command_line[:3] == ["pac-size", "--data", "my `x`.csv"]
    message = get_cli_error("a.csv b.csv --correct ok --id q --margin 1%")
    assert message.endswith("--data a.csv --data b.csv --require -1% --space pair\n")
    assert "Run: " not in get_cli_error("--recall 90% --precision 80%")
    for arguments in (
        "--accuracy high",
        "--accuracy",
        "--spaec test",
        "stray",
        "--margin 2% --colour",
    ):
        assert "Run: " not in get_cli_error(arguments)
