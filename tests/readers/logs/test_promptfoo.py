"""The promptfoo reader, on made-up logs."""

import csv
import io
import json

import pytest

from pac_size.exceptions import FileError
from pac_size.readers.logs.log_format import LogFile
from pac_size.readers.logs.promptfoo import LOG_FORMAT

GRADER_ERROR = {"pass": False, "metadata": {"graderError": True}}


def build_row(test_index, prompt_index=0, question=None, success=True, **overrides):
    variables = {"question": question or f"q{test_index}", "language": "en"}
    return {
        "promptIdx": prompt_index,
        "testIdx": test_index,
        "provider": {"id": f"made-up:{prompt_index}", "label": ""},
        "prompt": {"label": "Answer: {{question}}"},
        "testCase": {"vars": variables, "assert": [{"type": "contains", "value": "5"}]},
        "vars": variables,
        "success": success,
        "score": 1 if success else 0.5,
        "gradingResult": {"pass": success},
        "failureReason": 0 if success else 1,
        **({} if success else {"error": "Expected 5"}),
        **overrides,
    }


def write_document(directory, rows, prompts=(), encoding="utf-8", **dump_options):
    results = {"version": 3, "prompts": prompts or [{}], "results": rows}
    path = directory / "results.json"
    text = json.dumps({"evalId": "made-up", "results": results, "config": {}}, **dump_options)
    path.write_text(text, encoding=encoding)
    return path


def open_log(path):
    return LogFile(str(path), path, path.read_bytes()[:4096])


def read_runs(path):
    assert LOG_FORMAT.matches_file(open_log(path))
    return LOG_FORMAT.read_runs([open_log(path)])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_document_and_json_lines_give_the_same_runs(tmp_path, encoding):
    rows = [build_row(0, 1), build_row(0, 0, success=False), build_row(1, 0), build_row(1, 1)]
    document = write_document(tmp_path, rows, encoding=encoding, indent=2, sort_keys=True)
    lines = tmp_path / "results.jsonl"
    lines.write_text("\r\n\r\n".join(map(json.dumps, rows)), encoding=encoding)
    for path, prefix in ((document, "results.results."), (lines, "")):
        first, second = read_runs(path)
        assert (first.model, second.model, first.task) == ("made-up:0", "made-up:1", "")
        assert list(first.scores.items()) == [("success", [0, 1]), ("score", [0.5, 1])]
        assert first.items == second.items
        assert first.score_paths[f"{prefix}success"] == "success"
        assert first.read_field(f"{prefix}vars.question") == ["q0", "q1"]
        assert first.read_field(f"{prefix}absent") is None


def test_repeats_share_an_item_but_other_assertions_do_not(tmp_path):
    rows = [build_row(index, question="same") for index in range(3)]
    rows[1]["testCase"]["vars"] = {"language": "en", "question": "same", "__repeatIndex": 1}
    rows[2]["testCase"]["assert"] = [{"type": "contains", "value": "6"}]
    [run] = read_runs(write_document(tmp_path, rows))
    assert run.items[0] == run.items[1] != run.items[2]


@pytest.mark.parametrize(
    "overrides",
    [
        {"failureReason": 2, "error": "API error: 503"},
        {"failureReason": 0, "error": "No output"},
        {"gradingResult": {"componentResults": [GRADER_ERROR]}},
        {"gradingResult": {"componentResults": [{"componentResults": [GRADER_ERROR]}]}},
    ],
)
def test_unanswered_or_ungraded_row_is_missing(tmp_path, overrides):
    rows = [build_row(0, success=False), build_row(1, success=False, **overrides)]
    [run] = read_runs(write_document(tmp_path, rows))
    assert run.scores == {"success": [0, None], "score": [0.5, None]}
    assert run.read_field("results.results.gradingResult.pass") == ["False", ""]


def test_error_without_a_grade_is_missing_in_logs_without_failure_reasons(tmp_path):
    rows = [build_row(0, success=False), build_row(1, success=False, gradingResult=None)]
    for row in rows:
        del row["failureReason"]
    assert read_runs(write_document(tmp_path, rows))[0].scores["success"] == [0, None]


def test_named_scores_do_not_replace_built_in_scores(tmp_path):
    rows = [build_row(0, namedScores={"tone.v2": 0.25, "score": 0}), build_row(1)]
    [run] = read_runs(write_document(tmp_path, rows))
    assert run.scores["score"] == [1, 1]
    assert run.scores["namedScores.score"] == [0, None]
    assert run.scores[run.score_paths["results.results.namedScores.tone.v2"]] == [0.25, None]


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([("a", "x"), ("b", "x")], ["a", "b"]),
        ([("a", "x"), ("a", "y\nz")], ["a (x)", "a (y z)"]),
        ([("a", "x"), ("a", "x"), ("b", "x")], ["a #0", "a #1", "b"]),
    ],
)
def test_model_names_are_distinct(tmp_path, pairs, expected):
    rows = [
        build_row(0, index, provider={"id": "id", "label": provider}, prompt={"label": label})
        for index, (provider, label) in enumerate(pairs)
    ]
    assert [run.model for run in read_runs(write_document(tmp_path, rows))] == expected


def test_test_absent_for_one_model_is_missing_unless_it_names_its_providers(tmp_path):
    rows = [build_row(0, 0), build_row(0, 1), build_row(1, 0), build_row(2, 0)]
    rows[3]["testCase"]["providers"] = ["made-up:0"]
    first, second = read_runs(write_document(tmp_path, rows))
    assert second.scores["success"] == [1, None]
    assert second.items == first.items[:2]
    assert second.read_field("results.results.promptIdx") == ["1", "1"]
    assert second.read_field("results.results.vars.question") == ["q0", "q1"]


def test_totals_give_the_reported_means_and_the_planned_row_count(tmp_path):
    metrics = {"score": 1.5, "testPassCount": 1, "testFailCount": 1, "testErrorCount": 2}
    [run] = read_runs(write_document(tmp_path, [build_row(0)], [{"metrics": metrics}]))
    assert run.reported_means == {("success", ""): 0.25, ("score", ""): 0.375}
    assert run.scores["success"] == [1, None, None, None]
    assert len(set(run.items)) == 4


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "the log has no results"),
        (None, "results.results is not a list"),
        ([build_row(0), 3], "result 2: promptIdx is missing"),
        ([build_row("0")], "result 1: testIdx is missing or is not an integer"),
    ],
)
def test_invalid_results_are_reported(tmp_path, rows, message):
    with pytest.raises(FileError, match=rf"results\.json'.*{message}"):
        read_runs(write_document(tmp_path, rows))


def test_truncated_files_are_reported_with_the_line(tmp_path):
    path = write_document(tmp_path, [build_row(0)], indent=2)
    path.write_text("\n".join(path.read_text().splitlines()[:12]))
    with pytest.raises(FileError, match=r"results\.json', line 12: invalid JSON"):
        read_runs(path)
    line = json.dumps(build_row(0))
    path.write_text(f"{line}\n\n{line[:50]}")
    with pytest.raises(FileError, match="line 3: invalid JSON"):
        read_runs(path)


@pytest.mark.parametrize(
    "data", [b"", b"promptIdx,success\n", b'{"results": {"version": 1}}', b'{"testIdx": 1}\n\xff']
)
def test_other_files_do_not_match(tmp_path, data):
    path = tmp_path / "other.json"
    path.write_bytes(data)
    assert not LOG_FORMAT.matches_file(open_log(path))


def test_command_averages_repeats_within_items(tmp_path, get_cli_stdout):
    rows = [build_row(index, 0, f"q{index // 2}", index < 5) for index in range(8)]
    output = get_cli_stdout("--data", write_document(tmp_path, rows))
    [row] = csv.DictReader(io.StringIO(output))
    assert (row["model"], float(row["value"])) == ("made-up:0", 0.625)
