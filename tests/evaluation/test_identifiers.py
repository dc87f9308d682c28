"""Rows with the same identifier form one example. All data is made up."""

import pytest

from pac_size import score
from tests.evaluation.helpers import parse_csv, write_table


def test_rows_with_same_id_form_one_example(run_cli):
    arguments = write_table("t", q=[" a", "a", "b", "b", "b", "B"], ok=[1, 0, 1, 1, None, 0])
    result = run_cli(f"{arguments} --correct ok --id q")
    [row], [means] = parse_csv(result.stdout), score(correct=[0.5, 2 / 3, 0])
    assert (row["samples"], float(row["upper"])) == ("3", means["upper"])
    assert float(row["lower"]) == score(correct=[0.5, 1, 0])[0]["lower"]
    assert "0.388889 over ids, which is used, and 0.5 over rows" in result.stderr
    assert "all ids weigh the same" in run_cli(f"{arguments} --correct ok --id q --explain").stdout


def test_id_forms_one_example_per_result_row():
    results = score(
        correct=[1, 0, 1, 1], by=list("xxxy"), id={"a": [1, 1, 1, 1], "b": [1, 1, 2, 1]}
    )
    assert [(row.samples, row.errors) for row in results] == [(2, 0.5), (1, 0)]
    results = score(list("aab"), list("abb"), id=[7, 7, 7], metric="recall")
    assert [(row.samples, row.value) for row in results] == [(1, 0.5), (1, 1)]


@pytest.mark.parametrize(
    ("name", "is_rejected"),
    [
        *((name, True) for name in ("id", "doc_id", "testIdx", "Row UUID", "patient", "USER")),
        *((name, False) for name in ("valid", "class_id", "run_id", "fold_idx", "user_age")),
    ],
)
def test_repeated_identifier_is_rejected_by_column_name(run_cli, name, is_rejected):
    result = run_cli(write_table("t", **{name: [7, 8, 7, 9], "ok": [1, 1, 0, 1]}) + " --correct ok")
    assert result.exit_code == (2 if is_rejected else 0)
    assert all(
        (fragment in result.stderr) == is_rejected for fragment in ("'7'", "--id", "--by", "--drop")
    )


def test_repeated_identifier_is_accepted_with_by_drop_or_id(get_cli_stdout, get_cli_error):
    columns = {"doc_id": [1, 2, 1, 2], "topic": list("aabb"), "topic_id": [5, 5, 6, 6], "job_id": 3}
    arguments = write_table("t", **columns, ok=[1, 1, 0, 1]) + " --correct ok --columns samples"
    assert get_cli_stdout(f"{arguments} --by topic") == "2\n2\n"
    assert get_cli_stdout(f"{arguments} --drop doc_id,topic_id") == "4\n"
    assert "'topic_id'" in get_cli_error(f"{arguments} --id doc_id")
    assert get_cli_stdout(f"{arguments} --id doc_id --drop topic_id") == "2\n"


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        ("id,ok,id\n" + "".join(f"{n // 9},1,{n}\n" for n in range(90)), "ok"),
        ("site,user,ok\n" + "".join(f"a,1,1\nb,{n},1\n" for n in range(50)), "ok --by site"),
        (
            '{"prediction": {"doc_id": 1, "ok": 1}}\n{"prediction": {"doc_id": 2, "ok": 1}}\n' * 9,
            "prediction.ok",
        ),
        (
            '{"ok": 1}\n' * 99
            + '{"ok": 1, "userId" : 1}\n{"ok": 1, "userId" : 2}\n' * 2
            + '{"ok": 1}\n' * 99,
            "ok",
        ),
    ],
    ids=["one name twice", "one person in a group", "nested", "late"],
)
def test_repeated_identifier_is_detected_at_any_location(
    get_cli_error, tmp_path, content, arguments
):
    (tmp_path / "log").write_text(content)
    assert "may not be independent" in get_cli_error(
        f"--correct {arguments} --data", tmp_path / "log"
    )
