"""The lm-evaluation-harness reader, on made-up logs."""

import csv
import hashlib
import io
import json
import math

import pytest

from pac_size.exceptions import FileError
from pac_size.readers.logs import content, lm_eval
from pac_size.readers.logs.lm_eval import LOG_FORMAT
from pac_size.readers.logs.log_format import LogFile

DATE = "2027-01-05T10-00-00.000001"


def build_row(doc_id, question=None, filter_name="none", **metrics):
    document = {"question": question or f"é {doc_id}", "meta": {"level": doc_id % 2, "p": 1e-7}}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return {
        "doc_id": doc_id,
        "doc": document,
        "target": "5",
        "arguments": {"gen_args_0": {"arg_0": "Question:"}},
        "resps": [["5"]],
        "filtered_resps": ["5"],
        "filter": filter_name,
        "metrics": list(metrics),
        "doc_hash": hashlib.sha256(text.encode()).hexdigest(),
        **metrics,
    }


def build_rows(scores, filter_name="none"):
    return [build_row(index, None, filter_name, acc=score) for index, score in enumerate(scores)]


def format_rows(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_samples(directory, rows, task="toy_sums"):
    """Write `rows`, which are a list of objects or the bytes of the file."""
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"samples_{task}_{DATE}.jsonl"
    path.write_bytes(rows if isinstance(rows, bytes) else format_rows(rows).encode())
    return path


def write_results(directory, effective_count, means, stem="results"):
    results = {
        "results": {"toy_sums": {"alias": "toy_sums", **means}},
        "n-samples": {"toy_sums": {"original": 1000, "effective": effective_count}},
        "model_name": "made-up/small",
    }
    (directory / f"{stem}_{DATE}.json").write_text(json.dumps(results))


def open_log(path):
    return LogFile(str(path), path, path.read_bytes()[:4096])


def read_runs(*paths):
    files = list(map(open_log, paths))
    assert all(map(LOG_FORMAT.matches_file, files))
    return LOG_FORMAT.read_runs(files)


@pytest.mark.parametrize("stem", ["results", "my_run"])
def test_run_has_the_task_model_filters_and_reported_means(tmp_path, stem):
    path = write_samples(tmp_path, build_rows([1, 0], "strict") + build_rows([1, 1], "flexible"))
    means = {"acc,strict": 0.5, "acc_stderr,strict": 0.5, "acc,flexible": 1.0}
    write_results(tmp_path, 2, means, stem)
    [run] = read_runs(path)
    assert (run.model, run.task) == ("made-up/small", "toy_sums")
    assert run.filters == run.read_field("filter") == ["strict"] * 2 + ["flexible"] * 2
    assert run.scores == {"acc": [1, 0, 1, 1]}
    assert run.reported_means == {("acc", "strict"): 0.5, ("acc", "flexible"): 1}


def test_model_is_the_directory_without_results_and_the_stem_of_a_renamed_file(tmp_path):
    path = write_samples(tmp_path / "made-up__large", build_rows([1]))
    assert read_runs(path)[0].model == "made-up__large"
    [run] = read_runs(path.rename(tmp_path / "it's [a]*.jsonl"))
    assert (run.model, run.task, run.scores) == ("it's [a]*", "", {"acc": [1]})


def test_only_numbers_and_booleans_are_scores(tmp_path):
    rows = [
        build_row(0, bleu=["a", "b"], acc=True, Acc=0.25, numpy="True", judge=math.nan),
        build_row(1, bleu=["a", "b"], acc=0, Acc=1, numpy="0.5", judge=1, **{"it's@0.5": 1}),
        build_row(2, bleu=["a", "b"], acc=1.0, Acc=None, numpy="False", judge="error"),
    ]
    [run] = read_runs(write_samples(tmp_path, rows))
    assert list(run.scores.items()) == [
        ("acc", [1, 0, 1]),
        ("Acc", [0.25, 1, None]),
        ("numpy", [1, 0.5, 0]),
        ("judge", [None, 1, "error"]),
        ("it's@0.5", [None, 1, None]),
    ]


def test_equal_documents_share_an_item_with_or_without_optional_keys(tmp_path):
    rows = [build_row(0, "a", acc=1), build_row(1, "é", acc=0), build_row(2, "a", acc=0)]
    optional_keys = ("doc_hash", "metrics", "filter")
    old_rows = [{key: row[key] for key in row if key not in optional_keys} for row in rows]
    new, old = read_runs(write_samples(tmp_path, rows), write_samples(tmp_path, old_rows, "old"))
    assert new.items[0] == new.items[2] != new.items[1]
    assert (old.items, old.scores, old.filters) == (new.items, new.scores, new.filters)


def test_fields_are_read_by_dotted_path(tmp_path):
    [run] = read_runs(write_samples(tmp_path, build_rows([1, 0])))
    assert run.read_field("doc_id") == run.read_field("doc.meta.level") == ["0", "1"]
    assert run.read_field("doc.question") == ["é 0", "é 1"]
    assert run.read_field("filtered_resps") == ['["5"]'] * 2
    for path in ("doc.absent", "DOC_ID", "file_index", "", "'); --"):
        assert run.read_field(path) is None


def test_rows_stay_aligned_across_scans_of_large_files(tmp_path):
    rows = [build_row(index, acc=index % 3) | {"resps": ["x" * 20_000]} for index in range(2000)]
    paths = write_samples(tmp_path, rows, "a"), write_samples(tmp_path, rows[::-1], "b")
    for run, expected in zip(read_runs(*paths), (rows, rows[::-1]), strict=True):
        assert run.scores["acc"] == [row["acc"] for row in expected]
        assert run.read_field("doc.question") == [row["doc"]["question"] for row in expected]


def test_rows_absent_from_a_truncated_file_are_missing(tmp_path):
    path = write_samples(tmp_path, build_rows([1, 0, 1], "a") + build_rows([1], "b"))
    write_results(tmp_path, 4, {"acc,a": 0.5, "acc,b": 0.5, "acc,c": 0.5})
    [run] = read_runs(path)
    keys = zip(run.filters, run.read_field("doc_id"), strict=True)
    scores = dict(zip(keys, run.scores["acc"], strict=True))
    expected = dict.fromkeys((name, doc_id) for name in "abc" for doc_id in "0123")
    assert scores == expected | {("a", "0"): 1, ("a", "1"): 0, ("a", "2"): 1, ("b", "0"): 1}
    assert len(set(run.items)) == 4
    assert [bool(text) for text in run.contents] == [True] * 4 + [False] * 8


def test_implausible_sample_count_is_refused(tmp_path):
    path = write_samples(tmp_path, build_rows([1]))
    write_results(tmp_path, 10**12, {})
    with pytest.raises(FileError, match="lacks over 1,000,000"):
        read_runs(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n \n\n"])
def test_encodings_and_blank_lines_give_the_same_run(tmp_path, encoding, line_end):
    rows = build_rows([1, 0, 1])
    text = line_end + format_rows(rows).replace("\n", line_end).rstrip()
    [run] = read_runs(write_samples(tmp_path, text.encode(encoding)))
    assert run.scores == {"acc": [1, 0, 1]}
    assert run.items == [row["doc_hash"] for row in rows]
    assert run.read_field("doc.question") == ["é 0", "é 1", "é 2"]


VALID_LINE = json.dumps(build_row(7, acc=1)).encode()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (VALID_LINE[:150], "invalid JSON"),
        (VALID_LINE + VALID_LINE, "invalid JSON"),
        (VALID_LINE[:150] + VALID_LINE, "invalid JSON"),
        (VALID_LINE.replace(b"Question", b"\xe9"), "invalid UTF-8"),
        (VALID_LINE.replace(b"Question", rb"\ud800"), "a string has an unpaired surrogate"),
        (b"\0" * 50, "invalid"),
        (b"[1]", "expected a JSON object"),
        (b"null", "expected a JSON object"),
        (b"{}", "doc_id is missing"),
        (b'{"doc_id": 7}', "the row has neither doc_hash nor doc"),
        (b'{"doc_id": 7, "filter": []}', "filter is not a string"),
        (b'{"doc_id": 7, "metrics": 3}', "metrics is not a list"),
        (b'{"acc": ' + b"[" * 10**6 + b"]" * 10**6 + b"}", "the JSON is nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_line_is_reported_with_its_file_and_number(tmp_path, line, cause):
    intact = write_samples(tmp_path, build_rows([1]), "intact")
    damaged = write_samples(tmp_path, b"\n".join([VALID_LINE, b"", line, VALID_LINE]), "damaged")
    with pytest.raises(FileError, match=rf"samples_damaged_{DATE}\.jsonl', line 3: {cause}"):
        read_runs(intact, damaged)


@pytest.mark.parametrize(("data", "cause"), [(b"", "no rows"), (VALID_LINE[:9], "line 1: invalid")])
def test_file_with_a_standard_name_and_no_valid_row_is_an_error(tmp_path, data, cause):
    with pytest.raises(FileError, match=cause):
        read_runs(write_samples(tmp_path, data))


def test_line_over_the_limit_is_refused(tmp_path, monkeypatch):
    for module in (content, lm_eval):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 2**20)
    rows = [build_row(0, acc=1), build_row(1, "x" * 2**26, acc=1)]
    with pytest.raises(FileError, match="line 2: the line exceeds the limit of 1 MiB"):
        read_runs(write_samples(tmp_path, rows))


def test_damaged_results_file_is_an_error(tmp_path):
    path = write_samples(tmp_path, build_rows([1]))
    (tmp_path / f"results_{DATE}.json").write_text('{\n"results": {')
    with pytest.raises(FileError, match=r"results_.*line 2: invalid JSON"):
        read_runs(path)


@pytest.mark.parametrize(
    "data", [b"", b"doc_id,doc\n1,a\n", b'{"doc_id": 0, "doc": "a", "acc": 1}\n', b'{"doc"\xff']
)
def test_other_files_do_not_match(tmp_path, data):
    path = tmp_path / "other.jsonl"
    path.write_bytes(data)
    assert not LOG_FORMAT.matches_file(open_log(path))


def test_command_scores_each_filter_separately(tmp_path, get_cli_stdout):
    rows = build_rows([1] + [0] * 9, "strict") + build_rows([1] * 8 + [0] * 2, "flexible")
    write_samples(tmp_path / "model", rows)
    output = csv.DictReader(io.StringIO(get_cli_stdout("--data", tmp_path)))
    assert {row["group"]: float(row["value"]) for row in output} == {"strict": 0.1, "flexible": 0.8}
