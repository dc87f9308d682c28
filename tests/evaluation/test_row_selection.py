"""Which rows of a file are examples. All data is made up."""

import json
from collections import Counter

import openpyxl
import pandas as pd
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from pac_size import PacSizeError, score
from tests.evaluation.helpers import COUNT_OPTIONS, LABEL_OPTIONS, SCORE_OPTIONS, write_table

TEN_ROW_TABLE = "item,ok\n" + "".join(f"q{i},{int(i > 0)}\n" for i in range(10))


CLASSES = [
    ["total", "mean", "Subtotal", "tax"],
    ["Source: the web", "Exported on Monday", "# 1", "---", "label"],
    ["a", "A", "b"],
    ["AABB", "aabb", "AaBb"],
    ["1.1", "1.10", "007", "7"],
    [2**53, 2**53 + 1, 10**18 + 1, 3],
    ["EU", "NA", "US"],
]
ITEMS = st.sampled_from(["total", "Mean", "subtotal", "std", "A note in prose", None, "q1", "item"])


@st.composite
def generate_records(generator):
    classes = generator(st.sampled_from(CLASSES))
    cell = st.sampled_from([*classes, None])
    rows = generator(st.lists(st.tuples(ITEMS, cell, cell), max_size=30))
    rows += [(f"q{i}", name, name) for i, name in enumerate(classes * 3)]  # Each is a known class.
    names = generator(st.permutations(["item", "label", "pred"]))
    records = [
        dict(zip(["item", "label", "pred"], row, strict=True))
        for row in generator(st.permutations(rows))
    ]
    return [{name: record[name] for name in names} for record in records]


def write_all_formats(records, output_directory):
    names = list(records[0])
    table = pd.DataFrame(records, dtype=object)
    table.to_csv(output_directory / "csv", index=False)
    table.to_parquet(output_directory / "parquet")
    (output_directory / "jsonl").write_text(
        "".join(json.dumps(record) + "\n" for record in records)
    )
    workbook = openpyxl.Workbook()
    for row in [names, *(list(record.values()) for record in records)]:
        workbook.active.append(row)
    workbook.save(output_directory / "xlsx")
    return [output_directory / file_format for file_format in ("csv", "parquet", "jsonl", "xlsx")]


def test_mean_row_is_excluded_when_its_score_is_valid(get_cli_stdout):
    arguments = write_table("t", item=[*"abcd", "Mean"], ok=[1, 0.5, 1, 0.1, 0.65])
    assert get_cli_stdout(f"{arguments} --correct ok --columns samples,errors") == "4,1.4\n"


@pytest.mark.parametrize(
    ("arguments", "content", "expected"),
    [
        (SCORE_OPTIONS, "subject,ok\n" + "algebra,1\n" * 300 + "world history,\n" * 70, "370,70"),
        (SCORE_OPTIONS, "subject,ok\n" + "law,1\n" * 30 + ",\n" + "world history,\n" * 3, "33,3"),
        (SCORE_OPTIONS, "subject,ok\n" + "law,1\n" * 30 + ",\nlaw,1\nworld history,\n", "32,1"),
        (SCORE_OPTIONS, "criterion,ok\n" + "tone,1\n" * 300 + "accuracy,0\n" * 20, "320,20"),
        (
            SCORE_OPTIONS,
            "criterion,ok\n" + "accuracy,1\n" + "tone,0\n" * 30 + "accuracy,0\n",
            "32,31",
        ),
        (LABEL_OPTIONS, "label,pred\n" + "tax,tax\n" * 40 + "subtotal,tax\ntotal,\n" * 5, "50,10"),
        (LABEL_OPTIONS, "item,label,pred\n0,a,b\n1,b,b\n,,\nExported on Monday,,\n", "2,1"),
        (LABEL_OPTIONS, "item,label,pred\n0,a,b\n1,b,b\nTotal,2,1\n", "2,1"),
        (SCORE_OPTIONS, TEN_ROW_TABLE + "Mean,0.9\nStd,0.32\nMin,0\n", "10,1"),
        (SCORE_OPTIONS, TEN_ROW_TABLE + "Accuracy,90%\n\nSource: made up\n", "10,1"),
        (SCORE_OPTIONS, TEN_ROW_TABLE + "Total,9/10\n", "10,1"),
        (SCORE_OPTIONS, "ok\n" + "\n" * 20 + "1\n" * 30, "50,20"),
        (SCORE_OPTIONS, "ok\n" + "1\n\n" * 30, "60,30"),
        (SCORE_OPTIONS, "ok\n1\n1\n\n\nSource: made up\n", "3,1"),
        (SCORE_OPTIONS, 'ok\n1\n1\n1\n\n1\n""\n""\n\n', "8,4"),
        (SCORE_OPTIONS, "ok\r\r\n" + "1\r\r\n" * 9 + "0\r\r\n", "10,1"),
        ("--correct 1 --headerless", "\n\n1\n1\n1\n", "5,2"),
        ("--correct correct", "correct\n" + "correct\nincorrect\n" * 9, "18,9"),
        (SCORE_OPTIONS, "ok,other\n1,1\n,\n1,0\n,\n1,1\n", "5,2"),
        (SCORE_OPTIONS, "id,ok\na,1\n,\nb,0\n,\n", "2,1"),
        (SCORE_OPTIONS, "id,ok,flag\n1,0,1,\n2,0,1,\n3,1,1,\n4,0,1,\n", "4,3"),
        (SCORE_OPTIONS, "task,ok\nsort,1\nreverse,1\ncount,0\ncut,0\nsum,2\n", "4,2"),
        (SCORE_OPTIONS, "task,ok\nq1,1\nq2,1\nq3,1\n\nq4,\n", "4,1"),
        (SCORE_OPTIONS, "task,ok\nq1,1\nq2,0\nSubtotal,1\nq3,1\nAccuracy,0.67\n", "3,1"),
        (SCORE_OPTIONS, "field,ok\n" + "tax,1\ntax,1\nsubtotal,0\n" * 9, "27,9"),
        (SCORE_OPTIONS, "task,ok\nq1,1\nq2,1\nSource: which?,0\n", "3,1"),
        (SCORE_OPTIONS + " --drop item", TEN_ROW_TABLE * 9, "90,9"),
        (SCORE_OPTIONS, TEN_ROW_TABLE + "Average score,0.9\nSEM,0.1\nAccuracy (%),90%\n", "10,1"),
        ("--correct pass", ",pass\nt0,\nt1,\n" + "".join(f"u{n},pass\n" for n in range(9)), "11,2"),
        ("--correct pass", "id,pass,,\na,fail,,\nb,pass,see,me\nc,pass,,\nd,pass,,\n", "4,1"),
        ("--correct pass", "pass,\nfail,\npass,unsure\npass,\npass,\n", "4,1"),
        ("--correct correct", ",correct\n0,correct\n1,incorrect\n2,correct\n", "3,1"),
        ("--correct correct", ",correct\n0,incorrect\n1,correct\n2,correct\n", "3,1"),
        ("--correct correct", "Correct,\nCorrect,item\nwrong,a\ncorrect,b\ncorrect,c\n", "3,1"),
        (SCORE_OPTIONS + " --target label", "label,ok\na,1\n,0\n", "2,1"),
    ],
    ids=lambda value: ascii(value)[-25:],
)
def test_all_examples_are_counted(get_cli_stdout, write_text, arguments, content, expected):
    assert get_cli_stdout(f"{arguments} {COUNT_OPTIONS}", write_text(content)) == f"{expected}\n"


@pytest.mark.parametrize("last_line", ["sum,0", "Mean,1", "Total,", "min,0", "sum,timeout"])
def test_ambiguous_summary_row_is_rejected(get_cli_error, write_text, last_line):
    message = get_cli_error(
        f"{SCORE_OPTIONS} --data", write_text(f"{TEN_ROW_TABLE}{last_line}\n"), status=1
    )
    assert "line 12 starts with" in message


@pytest.mark.parametrize(
    ("arguments", "content"),
    [
        (LABEL_OPTIONS, "name,label,pred\na,0,0\nb,1,1\nMax,1,0\n"),
        (LABEL_OPTIONS, "name,label,pred\na,0,0\nb,1,1\nMax,1,\n"),
        (LABEL_OPTIONS, "field,label,pred\nshop,x,x\ncity,y,y\ntotal,19.99,17.99\n"),
        (LABEL_OPTIONS, "field,label,pred\nsubtotal,1.1,1.1\ncity,y,y\n"),
        (LABEL_OPTIONS, "field,label,pred\ntax,2,1\nsubtotal,2,1\ncity,y,y\n"),
        (SCORE_OPTIONS, TEN_ROW_TABLE + "Mean,0.9\nKappa,0.8\n"),
    ],
)
def test_summary_row_is_checked_in_all_selected_columns(
    get_cli_error, write_text, arguments, content
):
    assert "could be a summary" in get_cli_error(
        f"{arguments} --data", write_text(content), status=1
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_format_gives_exact_count_or_error(run_cli, tmp_path):
    outcomes = Counter()

    @settings(max_examples=150)
    @given(generate_records())
    def check_formats(records):
        labelled = [row for row in records if row["label"] is not None]
        expected = f"{len(labelled)},{sum(row['label'] != row['pred'] for row in labelled)}\n"
        for path in write_all_formats(records, tmp_path):
            result = run_cli(f"{LABEL_OPTIONS} --drop item {COUNT_OPTIONS}", path)
            assert result.stdout == ("" if result.exit_code else expected), path.name
            outcomes[path.name, result.exit_code == 0] += 1
        try:
            [row] = score(*([record[name] for record in records] for name in ("label", "pred")))
        except PacSizeError:
            event("rejected")
        else:
            assert f"{row.samples},{row.errors}\n" == expected

    check_formats()
    assert all(
        outcomes[file_format, True] >= 30 for file_format in ("csv", "parquet", "jsonl", "xlsx")
    )
