"""Profiles, reports and plots of evaluation results. All data is made up."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.evaluation.helpers import (
    BOTH_MODELS,
)

SPECIAL_NAMES = [
    "=1+1",
    "@SUM(A1)",
    "$x^2$",
    "a|b",
    'say "hi", 5%',
    "\x1b[31mred",
    "[x]*_<b>\\",
    "`k`",
]


def test_profile_lists_classes_errors_and_baseline(run_cli, write_scores):
    assert run_cli(f"{BOTH_MODELS} --data", write_scores()).stderr.splitlines()[1:] == [
        "  classes       'no' 85%, 'yes' 15%",
        "  errors of old 'no' 3.53%, 'yes' 60%",
        "  errors of new 'no' 4.12%, 'yes' 43.3%",
        "  independent   1,000 examples assumed, one for each row",
        "  interval      on the error, not the accuracy (--metric accuracy gives that)",
        "  baseline      always answering 'no' has error 15%",
    ]


@pytest.mark.parametrize("name", SPECIAL_NAMES)
def test_special_characters_are_escaped_in_each_format(
    get_cli_stdout, write_scores, tmp_path, name
):
    path = write_scores(pd.DataFrame({name: [1, 0, 1], "group": name}))
    arguments, escaped_name = (
        ["--correct", name, "--by", "group", "--separator", ",", "--data", str(path)],
        name.replace("\x1b", "\\x1b"),
    )
    cells = list(csv.reader(io.StringIO(get_cli_stdout(arguments))))[1][:2]
    assert cells == ["'" * (name[0] in "=@") + escaped_name] * 2
    assert json.loads(get_cli_stdout(arguments, "--format", "json"))[0]["group"] == name
    row = get_cli_stdout(arguments, "--format", "markdown").splitlines()[2]
    cell = re.match(r"\| ((?:\\.|[^\\|`*_<\[$])*)\|", row)[1]
    assert re.sub(r"\\(.)", r"\1", cell).strip() == escaped_name
    row = (
        get_cli_stdout(arguments, "--format", "latex", "--columns", "group")
        .splitlines()[4]
        .removesuffix("\\\\")
    )
    assert not re.search(r'[$%_^|"<\[*\x1b]', re.sub(r"\\ensuremath\{.\}|\\.|\{.\}", "", row))
    assert escaped_name in get_cli_stdout(arguments, "--explain", "--plot", tmp_path / "plot.svg")
    assert f"{escaped_name}, {escaped_name}" in "".join(
        ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
    )


def test_comparison_is_plotted_and_explained(get_cli_stdout, write_scores, tmp_path):
    text = get_cli_stdout(
        f"{BOTH_MODELS} --space pair --explain --plot {tmp_path}/plot.svg --data", write_scores()
    )
    assert text.startswith("'new' is better than 'old' in accuracy")
    assert "'new' wins on 40 examples and 'old' on 20" in text
    assert "Difference in accuracy" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_report_names_metric_implied_by_grouping(get_cli_stdout, write_scores):
    for by, name in (("label", "recall"), ("new", "precision")):
        assert f"minus the {name}" in get_cli_stdout(
            f"{BOTH_MODELS} --by {by} --explain --data", write_scores()
        )


def test_delta_warns_when_it_resembles_confidence_level(run_cli, write_scores):
    assert "--delta 0.05" in run_cli(f"{BOTH_MODELS} --delta 95% --data", write_scores()).stderr
