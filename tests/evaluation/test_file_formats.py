"""Evaluation results do not depend on the file format. All data is made up."""

import json

import pytest

from tests.evaluation.helpers import COUNT_OPTIONS, LABEL_OPTIONS, SCORE_OPTIONS, TABLE

CORRECT_LINES = '{"label": 1, "pred": 1}\n' * 300


def write_json(name, document):
    with open(name, "w") as file:
        json.dump(document, file, indent=1)
    return f"--data {name}"


def test_nested_fields_are_read_from_json_arrays(get_cli_stdout, get_cli_error):
    items = [{"id": i // 2, "r": {"ok": i % 4 > 0}, "r.ok": 0 if i else 1} for i in range(8)]
    arguments = "--columns samples,errors --correct r.ok --id id"
    assert get_cli_stdout(f"{write_json('dots', items)} {arguments}") == "4,3.5\n"
    items = [{"id": item["id"], "r": item["r"]} for item in items] + [{"id": 9, "r": None}]
    assert get_cli_stdout(f"{write_json('array', items)} {arguments}") == "5,2\n"
    log = write_json("log", {"runs": {"samples": items}, "other": [{"x": 1}]})
    assert "runs.samples.r.ok" in get_cli_error(f"{log} --correct ok")
    assert "'runs.samples.id'" in get_cli_error(f"{log} --correct runs.samples.r.ok")
    assert "one list" in get_cli_error(f"{log} --correct runs.samples.r.ok --id other.x", status=1)
    arguments = "--columns samples,errors --correct runs.samples.r.ok --id runs.samples.id"
    assert get_cli_stdout(f"{log} {arguments}") == "5,2\n"


def test_nested_fields_are_read_from_json_lines(get_cli_stdout):
    records = [{"m": {"acc": x}} for x in [1, 0, 0.5, None] * 100] + [{"m": None}, {}] * 50
    with open("t", "w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    assert get_cli_stdout("--data t --correct m.acc --columns samples,errors") == "500,350\n"


@pytest.mark.parametrize("file_format", ["csv", "tsv", "gzip", "jsonl", "parquet", "xlsx", "messy"])
def test_reference_values_match_in_each_format(run_cli, write_scores, file_format):
    def get_lines(arguments):
        return run_cli(
            f"--target label --predictions {arguments} --data", write_scores(TABLE, file_format)
        ).stdout.split()

    assert get_lines("new") == [
        "model,delta,samples,errors,error_rate,lower,upper",
        "new,0.050,1000,100,0.100000,0.0821053,0.120288",
    ]
    assert get_lines("old,new")[2].endswith(",0.0797570,0.123276")
    assert get_lines("new --by label")[2] == "new,yes,0.050,150,65,0.433334,0.341983,0.528074"
    assert [line.rsplit(",", 3)[0] for line in get_lines("old,new --space pair")] == [
        "model,baseline,delta,samples,wins,losses,disagreement,p_value,better",
        "new,old,0.050,1000,40,20,0.0600000,0.0134893,new",
    ]


def test_unbalanced_quote_is_rejected_in_tsv(get_cli_error, write_text):
    path = write_text('text\tok\n"I loved it\t1\nbad\t0\nthe end."\t1\n')
    assert "line 2 opens a quote" in get_cli_error(f"{SCORE_OPTIONS} --data", path, status=1)


@pytest.mark.parametrize("first_line", ["", '{"label": 1.0, "pred": 1.0}\n'])
def test_long_integers_stay_distinct_in_json_lines(get_cli_stdout, write_text, first_line):
    incorrect_line = json.dumps({"label": 2**53 + 1, "pred": 2**53}) + "\n"
    assert get_cli_stdout(
        f"{LABEL_OPTIONS} {COUNT_OPTIONS}",
        write_text(first_line + CORRECT_LINES + incorrect_line + CORRECT_LINES),
    ).endswith(",1\n")


@pytest.mark.parametrize("line", ['{"label": 1} {"label": 1}', "null", '{"label":\n1}'])
def test_json_lines_require_one_object_per_line(get_cli_error, write_text, line):
    path = write_text(f"{CORRECT_LINES}{line}\n{CORRECT_LINES}")
    assert "line 301 is not one whole" in get_cli_error(f"{LABEL_OPTIONS} --data", path, status=1)
