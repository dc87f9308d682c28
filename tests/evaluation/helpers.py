"""Made-up data and helper functions shared by the evaluation tests."""

import csv
import gzip
import io

import pandas as pd

MIXED_SCORES = [0] * 5 + [0.25] * 3 + [0.5] * 9 + [0.8] * 4 + [1] * 20

COUNTS = {
    ("no", "no", "no"): 805,
    ("no", "no", "yes"): 15,
    ("no", "yes", "no"): 10,
    ("no", "yes", "yes"): 20,
    ("yes", "yes", "yes"): 55,
    ("yes", "yes", "no"): 5,
    ("yes", "no", "yes"): 30,
    ("yes", "no", "no"): 60,
}
ROWS = [row for row, count in COUNTS.items() for _ in range(count)]
TABLE = pd.DataFrame(ROWS, columns=["label", "old", "new"]).sample(frac=1, random_state=1)
BOTH_MODELS = "--target label --predictions old,new"

SCORE_OPTIONS = "--correct ok"
LABEL_OPTIONS = "--target label --predictions pred"
COUNT_OPTIONS = "--columns samples,errors --data"


def write_table(name, **columns):
    table = pd.DataFrame(columns, dtype=object)
    if name.endswith("jsonl"):
        table.to_json(name, orient="records", lines=True)
    else:
        table.to_csv(name, index=False)
    return f"--data {name}"


def parse_csv(stdout):
    return list(csv.DictReader(io.StringIO(stdout)))


def assert_conservative_interval(row, lower, upper=None):
    for side, exact, sign in (("lower", lower, -1), ("upper", upper, 1)):
        if exact is not None:
            assert -1e-7 <= sign * (float(row[side]) - exact) / abs(exact) < 1.1e-5, side


def serialize_table(table, file_format):
    buffer = io.BytesIO()
    match file_format:
        case "parquet":
            return table.assign(meta=[{"tags": [1]}] * len(table)).to_parquet()
        case "xlsx":
            table.to_excel(buffer, index=False, startrow=2)
            return buffer.getvalue()
        case "jsonl":
            nested = table.assign(meta=[[{"a": [1]}, "b"][i % 2] for i in range(len(table))])
            return nested.to_json(orient="records", lines=True).encode()
        case "gzip":
            return gzip.compress(serialize_table(table, "csv"))
        case "tsv":
            return table.to_csv(sep="\t", lineterminator="\r\n").encode("utf-16")
        case "messy":
            text = table.assign(new=" " + table["new"].str.upper()).to_csv(sep=";", index=False)
            return f"Scores\n\n{text};;\nSource: made up\n".encode("utf-8-sig")
    return table.to_csv(index=False).encode()


def parse_rows(result, exit_code=0):
    assert result.exit_code == exit_code, result.stderr
    return parse_csv(result.stdout)


def assert_error(result, *fragments):
    assert (result.exit_code in (1, 2), result.stdout) == (True, ""), result.stderr
    message = result.stderr.partition("Error:")[2]
    assert [fragment for fragment in fragments if fragment not in message] == [], message
