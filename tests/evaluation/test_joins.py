"""Joining several files on an identifier. All data is made up."""

import json
import random

import pandas as pd
import pytest

from pac_size import compare, score
from tests.evaluation.helpers import write_table


def test_groups_of_first_file_apply_to_identifiers_of_second(get_cli_stdout):
    common_columns = {"id": [1, 2, 3, 4], "user_id": [7, 8, 7, 8]}
    files = write_table("a", **common_columns, g=list("xxyy"), y=1)
    files += " " + write_table("b", **common_columns, p=1)
    assert (
        get_cli_stdout(f"{files} --id id --target y --predictions p --by g --columns samples")
        == "2\n2\n"
    )


@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
@pytest.mark.parametrize(("repeats", "extra_id_count"), [(1, 0), (1, 5), (3, 0)])
@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_joined_files_match_pandas_merge(get_cli_stdout, file_format, repeats, extra_id_count):
    generator = random.Random(1)
    ids = [list(range(300)) * repeats, generator.sample(range(300 + extra_id_count), 290) * repeats]
    scores = [generator.choices([0, 0.5, 1, 1], k=len(file_ids)) for file_ids in ids]
    arguments = (
        write_table("old.csv", Doc=ids[0], ok=scores[0])
        + " "
        + write_table(f"new.{file_format}", doc=ids[1], OK=scores[1])
    )
    means = [pd.Series(m).groupby(i).mean() for i, m in zip(ids, scores, strict=True)]
    merged = pd.concat(means, axis=1, keys=["old.csv", f"new.{file_format}"])
    for function, option in ((score, ""), (compare, "--space pair")):
        stdout = get_cli_stdout(f"{arguments} --correct ok --id doc {option} --format json")
        assert json.loads(stdout) == function(correct=merged)


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
@pytest.mark.parametrize(
    "format_id",
    [
        lambda n: n,
        lambda n: n - 150,
        lambda n: n * 2**32,
        lambda n: 2**63 - 150 + n,
        lambda n: "0" * (n % 3) + str(n // 3),
        lambda n: f"q{n}" if 140 < n < 150 else n,
    ],
    ids=["counted", "negative", "scattered", "huge", "zero-led", "partly text"],
)
def test_ids_are_matched_verbatim_with_any_id_format(get_cli_stdout, file_format, format_id):
    generator = random.Random(2)
    old, new = (
        {format_id(n): generator.choice([0, 1]) for n in generator.sample(range(300), size)}
        for size in (300, 290)
    )
    files = [
        write_table(f"{stem}.{file_format}", id=list(scores), ok=list(scores.values()))
        for stem, scores in (("old", old), ("new", new))
    ]
    changes = [new.get(key, 0) - value for key, value in old.items()]
    arguments = f"{' '.join(files)} --correct ok --id id --space pair --columns samples,wins,losses"
    assert get_cli_stdout(arguments) == f"300,{changes.count(1)},{changes.count(-1)}\n"


def test_labels_and_predictions_are_joined_from_separate_files(
    run_cli, get_cli_stdout, get_cli_error
):
    labels = write_table("truth", id=[1, 2, 3, 4], label=list("abab"))
    predictions = write_table("mine", Id=[3, 1, 2], label=list("abb"))
    arguments = "--target label --predictions label --id id"
    result = run_cli(f"{labels} {predictions} {arguments} --columns model,samples,errors")
    assert (result.stdout, "1 missing" in result.stderr) == ("mine,4,2\n", True)
    assert (
        get_cli_stdout(f"{labels} {predictions} {arguments} --by label --columns group,errors")
        == "a,1\nb,1\n"
    )
    duplicated = write_table("twice", id=[1, 1, 2, 3], label=list("abab"))
    assert "one row for each id" in get_cli_error(f"{duplicated} {predictions} {arguments}")
    assert "no id in common" in get_cli_error(
        f"{labels} {write_table('far', id=['x1'], label=['a'])} {arguments}"
    )
    assert "has no id" in get_cli_error(
        f"{labels} {write_table('gap', id=[1, None], label=['a', 'b'])} {arguments}"
    )
    assert "Add --id" in get_cli_error(f"{labels} {predictions} --target label --predictions label")
    assert "for one table" in get_cli_error(f"{labels} {predictions} --space linear")


def test_groups_are_joined_across_files(get_cli_stdout, get_cli_error):
    old = write_table("old", topic=list("xxyy"), n=[1, 2, 1, 2], a=[1, 1, 1, 0], b=0)
    new = write_table("new", topic=list("yxx"), n=[1, 2, 1], a=[0, 1, 1], b=1)
    arguments = "--id n --by topic --columns model,group,errors --correct"
    assert get_cli_stdout(f"{old} {new} {arguments} a").split() == [
        "old,x,0",
        "old,y,1",
        "new,x,0",
        "new,y,2",
    ]
    assert get_cli_stdout(f"{old} {new} {arguments} a,b").split()[-1] == "new:b,y,1"
    assert "several groups" in get_cli_error(
        f"{old} {write_table('flat', n=[1, 2], a=1)} {arguments} a"
    )


def test_ids_with_leading_zeros_stay_distinct(get_cli_stdout):
    files = (
        write_table("a", id=["7", "07", "8"], ok=1) + " " + write_table("b", id=["07", "8"], ok=1)
    )
    assert get_cli_stdout(f"{files} --correct ok --id id --columns samples,errors") == "3,0\n3,1\n"
