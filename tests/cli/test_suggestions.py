"""Suggestions keep the user's meaning, and failures leave files and devices intact."""

import os

import pytest

from pac_size.cli.commands import solve

SCORING = "--data a.csv --target y --predictions p"


@pytest.mark.parametrize(
    "arguments",
    [
        f"{SCORING} --threshold 0.3",
        f"{SCORING} --group region",
        f"{SCORING} --metric weighted_accuracy",
        f"{SCORING} --metric precision@k",
        f"{SCORING} --metric f2",
        f"{SCORING} --metric recall --accuracy 90%",
        f"{SCORING} --recall 80% --require 90%",
        f"{SCORING},q --space pair --accuracy 90%",
        "--space linear --real 3 --margin 0.1",
        "--space linear --real 3 --batch-size 32",
        "--margin 2% --confidence 99% --delta 5%",
        "--recall 90% --accuracy 80%",
        "--accuracy 1",
        "--auc 0.9",
        f"{SCORING} --model small",
        f"{SCORING} --class fraud",
        "--f1 0.8",
        "--balanced-accuracy 80%",
        "--space test --macro",
        "--precision 2%",
        "--precision 90% --prevalence 2%",
        "--accuracy 90% --prevalence 2%",
        f"{SCORING} --precision 90% --prevalence 2%",
        f"{SCORING} --auc",
        f"{SCORING} --f1 --micro",
        f"{SCORING} --macro",
        f"{SCORING} --by region --macro --micro",
        f"{SCORING} --f1 --auc",
        f"{SCORING} --f1 --group region",
        f"{SCORING} --margin 2%",
        "--data a.csv --correct ok --f1",
        "--data a.csv --correct a,b --scale 1:5 --space pair --margin 1",
    ],
)
def test_suggestion_is_omitted_when_meaning_would_change(get_cli_error, arguments):
    message = get_cli_error(arguments)
    assert "Run: " not in message
    assert "Did you mean" not in message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("--spaec test", "--space"), ("--epsilom 1%", "--epsilon"), ("--format jsno", "json")],
)
def test_misspelling_gets_suggestion(get_cli_error, arguments, expected):
    assert f"Did you mean '{expected}'?" in get_cli_error(f"--space test {arguments}")


def test_suggestion_for_judge_adds_reference_column(get_cli_error):
    assert get_cli_error("a.csv --judge llm").endswith("--data a.csv --correct COLUMN\n")


def test_each_unknown_option_gets_its_own_hint(get_cli_error):
    assert get_cli_error("--spaec test --group region --colour").splitlines() == [
        "Error: No such option '--spaec'. Did you mean '--space'?",
        "No such option '--group'. --by gives one result for each group. --id names clusters of "
        "dependent rows.",
        "No such option '--colour'.",
    ]


def test_summary_starts_with_total_sample_size(get_cli_stdout):
    arguments = "--space test --require 90% --expected-error 5% --share 10%"
    pool_size = int(get_cli_stdout(f"{arguments} --columns pool"))
    assert get_cli_stdout(f"{arguments} --explain").startswith(f"Label {pool_size:,} examples")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="requires named pipes")
@pytest.mark.parametrize("name", ["pipe.png", "link.png", "absent/../pipe.png"])
def test_plot_does_not_replace_named_pipe(get_cli_error, tmp_path, name):
    os.mkfifo(tmp_path / "pipe.png")
    (tmp_path / "link.png").symlink_to("pipe.png")
    assert "not a regular file" in get_cli_error("--space test --plot", tmp_path / name, status=1)
    assert (tmp_path / "pipe.png").is_fifo()
    assert (tmp_path / "link.png").is_symlink()


def test_memory_error_prints_message(get_cli_error, monkeypatch):
    def raise_memory_error(_options):
        raise MemoryError

    monkeypatch.setattr(solve, "run_solve", raise_memory_error)
    assert "out of memory" in get_cli_error("--space test", status=1)
