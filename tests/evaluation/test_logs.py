"""Score made-up evaluation logs through the command."""

import gzip
import json
import math
from pathlib import Path

import pytest
from scipy import stats

from tests.evaluation.helpers import assert_conservative_interval, assert_error, parse_rows
from tests.readers.logs.inspect_logs import build_sample, write_log

DATE = "2027-01-05T10-00-00.000001"
INSPECT_PATHS = "--correct samples.scores.match.value --id samples.id"
PROMPTFOO_PATHS = (
    "--correct results.results.success --id results.results.vars.question "
    "--by results.results.promptIdx"
)


def write_inspect_log(name, grades, questions=None, **header_fields):
    """Write one sample for each of `grades`, with positional ids. A dash is a provider error."""
    samples = [
        build_sample(index, None if grade == "-" else grade, question=f"Question {question}")
        for index, (grade, question) in enumerate(
            zip(grades, questions or range(len(grades)), strict=True), 1
        )
    ]
    write_log(Path(name), samples, **header_fields)


def write_lm_eval_log(model, task, scores_by_filter, questions=None):
    rows = [
        {"doc_id": index, "doc": {"question": f"{task} {questions[index] if questions else index}"}}
        | {"target": "5", "arguments": {}, "resps": [["5"]], "filtered_resps": ["5"]}
        | {"filter": name, "metrics": ["bleu", "acc"], "bleu": ["5", "5"], "acc": score}
        for name, scores in scores_by_filter.items()
        for index, score in enumerate(scores)
    ]
    path = Path("logs", model, f"samples_{task}_{DATE}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_promptfoo_log(outcomes_by_provider, repeat_count=1):
    """Write results.json. An outcome is 1 (pass), 0 (failed assertion) or None (provider error)."""
    rows = []
    for prompt_index, (provider, outcomes) in enumerate(outcomes_by_provider.items()):
        for index, outcome in enumerate(outcomes):
            variables = {"question": f"q{index // repeat_count}"}
            rows.append(
                {"promptIdx": prompt_index, "testIdx": index, "provider": {"id": provider}}
                | {"vars": variables, "testCase": {"vars": variables}}
                | {"success": outcome == 1, "score": outcome or 0}
                | {"failureReason": {1: 0, 0: 1, None: 2}[outcome]}
                | ({} if outcome else {"error": "Failed"})
            )
    log = {"evalId": "made-up", "results": {"version": 3, "results": rows}}
    Path("results.json").write_text(json.dumps(log))


@pytest.fixture
def get_cells(run_cli):
    """Return a function that runs the CLI, and returns `columns` of each row, numbers as floats."""

    def parse_cell(text):
        try:
            return pytest.approx(float(text), abs=2e-6)
        except ValueError:
            return text

    def run_and_select(arguments, columns):
        rows = parse_rows(run_cli(arguments))
        return [tuple(parse_cell(row[name]) for name in columns.split()) for row in rows]

    return run_and_select


@pytest.mark.parametrize("name", ["log.eval", "log.json"])
def test_log_needs_no_options_and_gives_clopper_pearson_interval(run_cli, name):
    write_inspect_log(name, "C" * 21 + "I" * 9)
    [row] = parse_rows(run_cli(f"--data {name}"))
    assert (row["model"], row["metric"], row["samples"]) == ("made-up/small", "score", "30")
    assert "group" not in row
    assert_conservative_interval(row, *stats.binomtest(21, 30).proportion_ci())


def test_compressed_log_is_read(get_cells):
    write_inspect_log("log.json", "CCCI")
    Path("log.json.gz").write_bytes(gzip.compress(Path("log.json").read_bytes()))
    assert get_cells("--data log.json.gz", "samples value") == [(4, 0.75)]


@pytest.mark.parametrize("options", ["", f"{INSPECT_PATHS} --metric score"])
@pytest.mark.parametrize(
    ("grades", "status"),
    [("C" * 15 + "I" * 3 + "--", "success"), ("C" * 15 + "I" * 3, "started")],
    ids=["errors", "incomplete"],
)
def test_missing_score_takes_worst_case_in_each_limit(run_cli, grades, status, options):
    write_inspect_log("log.eval", grades, sample_ids=range(1, 21), status=status)
    result = run_cli(f"--data log.eval {options}")
    [row] = parse_rows(result)
    lower, upper = stats.binomtest(15, 20).proportion_ci(), stats.binomtest(17, 20).proportion_ci()
    assert row["samples"] == "20"
    assert_conservative_interval(row, lower.low, upper.high)
    assert "2 missing" in result.stderr
    assert status in result.stderr


@pytest.fixture
def write_epochs():
    grades = ["CC", "CI", "PN", ["C", None]]
    rubrics = [[1, 1], [1, 0], [0, math.nan], [1, None]]
    samples = [
        build_sample(index, None, epoch=epoch)
        if grade is None
        else build_sample(
            index,
            epoch=epoch,
            scores={
                "match": {"value": grade},
                "rubric": {"value": rubric if math.isnan(rubric) else {"right": rubric}},
            },
        )
        for index in range(4)
        for epoch, grade, rubric in zip((1, 2), grades[index], rubrics[index], strict=True)
    ]
    reported = {"name": "match", "scorer": "match", "metrics": {"accuracy": {"value": 0.6875}}}
    write_log(Path("log.eval"), samples, epochs=2, results={"scores": [reported]})


@pytest.mark.usefixtures("write_epochs")
def test_epochs_are_averaged_and_profile_gives_reported_mean(run_cli):
    result = run_cli("--data log.eval")
    [row] = parse_rows(result)
    assert (row["samples"], float(row["value"])) == ("4", (1 + 0.5 + 0.25 + 0.5) / 4)
    assert "0.6875" in result.stderr
    assert "rubric.right" in result.stderr


@pytest.mark.usefixtures("write_epochs")
@pytest.mark.parametrize("name", ["rubric.right", "samples.scores.rubric.value.right"])
def test_correct_selects_score_and_gives_error_columns(get_cells, name):
    assert get_cells(f"--data log.eval --correct {name}", "samples errors") == [(4, 2)]


@pytest.mark.usefixtures("write_epochs")
def test_unknown_score_error_lists_scores(run_cli):
    assert_error(run_cli("--data log.eval --correct accuracy"), "match", "rubric.right")


def test_default_score_is_first_within_scale(get_cells):
    scores = [{"match": {"value": 4}, "judge": {"value": grade}} for grade in "CCCI"]
    write_log(Path("log.eval"), [build_sample(i, scores=score) for i, score in enumerate(scores)])
    assert get_cells("--data log.eval", "value") == [(0.75,)]
    assert get_cells("--data log.eval --scale 1:5", "value") == [(4,)]


def test_unknown_grade_is_rejected(run_cli):
    write_inspect_log("log.eval", ["C", "excellent"])
    assert_error(run_cli("--data log.eval --correct match"), "excellent")
    assert_error(run_cli("--data log.eval"), "log.eval", "match")


def test_filters_are_separate_groups(get_cells):
    path = write_lm_eval_log("small", "sums", {"strict": [1, 0, 0, 0], "flexible": [1, 1, 0, 0]})
    assert sorted(get_cells(f"--data {path}", "group model samples value")) == [
        ("flexible", "small", 4, 0.5),
        ("strict", "small", 4, 0.25),
    ]


def test_filters_are_not_averaged_under_id(get_cells):
    path = write_lm_eval_log("small", "sums", {"strict": [1, 0, 0, 0], "flexible": [1, 1, 0, 0]})
    for by in ("", "--by filter"):
        cells = get_cells(f"--data {path} --correct acc --id doc_id {by}", "group errors")
        assert dict(cells) == {"strict": 3, "flexible": 2}


def test_directory_gives_group_for_each_task(get_cells):
    write_lm_eval_log("small", "anatomy", {"none": [1, 0]})
    write_lm_eval_log("small", "astronomy", {"none": [1, 1, 1, 0]})
    Path("logs/notes.json").write_text('{"purpose": "not a log"}')
    assert get_cells("--data logs", "group samples value") == [
        ("anatomy", 2, 0.5),
        ("astronomy", 4, 0.75),
    ]


def test_directory_without_logs_is_rejected(run_cli):
    Path("logs").mkdir()
    assert_error(run_cli("--data logs"), "logs")


def test_truncated_log_in_directory_is_rejected(run_cli):
    write_inspect_log("logs/a.eval", "CI")
    Path("logs/b.eval").write_bytes(Path("logs/a.eval").read_bytes()[:200])
    assert_error(run_cli("--data logs"), "b.eval", "truncated")


def test_duplicate_documents_are_one_item(get_cells):
    path = write_lm_eval_log("small", "sums", {"none": [1, 0, 1]}, questions="aab")
    assert get_cells(f"--data {path}", "samples value") == [(2, 0.75)]


def test_inspect_ids_with_equal_content_are_separate_items(get_cells):
    write_inspect_log("log.eval", "CIC", "aab")
    assert get_cells("--data log.eval", "samples value") == [(3, 2 / 3)]


def test_promptfoo_repeats_are_averaged_and_provider_error_is_missing(run_cli, get_cells):
    write_promptfoo_log({"small": [1, 1, 1, 0, 0, None], "large": [1, 1, 1, 1, 1, 0]}, 2)
    cells = get_cells("--data results.json", "model samples value")
    assert cells == [("small", 3, 3 / 6), ("large", 3, 5 / 6)]
    with_error = parse_rows(run_cli("--data results.json"))[0]
    write_promptfoo_log({"small": [1, 1, 1, 0, 0, 1], "large": [1, 1, 1, 1, 1, 0]}, 2)
    assert with_error["upper"] == parse_rows(run_cli("--data results.json"))[0]["upper"]


def test_promptfoo_dotted_paths_give_group_for_each_prompt(get_cells):
    write_promptfoo_log({"small": [1, 1, 1, 0], "large": [1, 1, 1, 1]}, 2)
    assert get_cells(f"--data results.json {PROMPTFOO_PATHS}", "model group samples errors") == [
        ("results.results.success", 0, 2, 0.5),
        ("results.results.success", 1, 2, 0),
    ]


def test_id_that_separates_repeats_is_rejected(run_cli):
    write_promptfoo_log({"small": [1, 1, 1, 0]}, 2)
    options = "--correct results.results.success --id results.results.testIdx"
    assert_error(run_cli(f"--data results.json {options}"), "--id")


def test_dotted_paths_give_same_result_as_table(get_cli_stdout):
    samples = [
        build_sample(index, "CCI"[(index + epoch) % 3], epoch=epoch, metadata={"topic": index % 2})
        for index in range(12)
        for epoch in (1, 2)
    ]
    write_log(Path("log.eval"), samples, epochs=2)
    write_log(Path("log.json"), samples, epochs=2)
    Path("table.json").write_text(json.dumps({"samples": samples}))
    outputs = {
        get_cli_stdout(f"--data {name} {INSPECT_PATHS} --by samples.metadata.topic")
        for name in ("log.eval", "log.json", "table.json")
    }
    assert len(outputs) == 1


def test_absent_sample_of_unknown_group_prevents_certificate(run_cli):
    samples = [build_sample(index, metadata={"topic": "sums"}) for index in range(50)]
    write_log(Path("log.eval"), samples, sample_ids=range(100), status="cancelled")
    result = run_cli("--data log.eval --by samples.metadata.topic --require 0.9")
    assert result.exit_code != 0
    assert "true" not in result.stdout


def test_shuffled_inspect_ids_match_by_content(run_cli, get_cells):
    write_inspect_log("a.eval", "CCII", "abcd", model="old")
    write_inspect_log("b.json", "ICCC", "dcba", model="new")
    arguments = "--data a.eval --data b.json --space pair"
    assert get_cells(arguments, "model baseline samples wins losses") == [("new", "old", 4, 1, 0)]
    assert_error(run_cli(f"{arguments} {INSPECT_PATHS}"), "different content")


def test_equal_content_matches_by_id_across_paths(get_cells):
    write_inspect_log("a.eval", "CIC", "aba", model="old")
    write_inspect_log("b.eval", "CC", "ab", model="new")
    assert get_cells("--data a.eval --data b.eval --space pair", "samples") == [(3,)]


def test_reordered_lm_eval_documents_match_by_content(get_cells):
    write_lm_eval_log("a", "sums", {"none": [1, 1, 0, 0]}, "abcd")
    write_lm_eval_log("b", "sums", {"none": [0, 1, 1, 1]}, "dcba")
    assert get_cells("--data logs --space pair", "model samples wins losses") == [("b", 4, 1, 0)]


def test_incomplete_shuffled_run_adds_no_items_to_pair(get_cells):
    write_inspect_log("a.eval", "CCII", "abcd", model="old")
    write_inspect_log("b.eval", "CC", "dc", model="new", sample_ids=range(1, 5), status="error")
    assert get_cells("--data a.eval --data b.eval --space pair", "samples") == [(4,)]


@pytest.mark.parametrize(("task", "questions"), [("other", "abcd"), ("sums", "wxyz")])
@pytest.mark.parametrize("planned_count", [4, 5])
def test_pair_without_common_item_is_rejected(run_cli, task, questions, planned_count):
    sample_ids = range(1, planned_count + 1)
    write_inspect_log("a.eval", "CCII", "abcd", model="old", sample_ids=sample_ids)
    write_inspect_log("b.eval", "CCCI", questions, model="new", task=task, sample_ids=sample_ids)
    assert_error(run_cli("--data a.eval --data b.eval --space pair"), "in common")


def test_two_runs_of_one_model_are_named_by_files(get_cells):
    write_inspect_log("logs/a.eval", "CCII")
    write_inspect_log("logs/b.eval", "CCCI")
    assert get_cells("--data logs", "model samples value") == [
        ("logs/a.eval", 4, 0.5),
        ("logs/b.eval", 4, 0.75),
    ]


def test_model_is_scored_only_on_its_own_tasks(get_cells):
    write_inspect_log("logs/a.eval", "CCII", model="old", task="sums")
    write_inspect_log("logs/b.eval", "CCCI", model="new", task="products")
    assert sorted(get_cells("--data logs", "model group value")) == [
        ("new", "products", 0.75),
        ("old", "sums", 0.5),
    ]


def test_models_in_directory_are_compared_in_all_pairs(run_cli, get_cells):
    for model, grades in {"a": "CIII", "b": "CCII", "c": "CCCI"}.items():
        write_inspect_log(f"logs/{model}.eval", grades, model=model)
    arguments, columns = "--data logs --space pair", "model baseline wins losses"
    expected = [("b", "a", 1, 0), ("c", "a", 2, 0), ("c", "b", 1, 0)]
    assert get_cells(arguments, columns) == expected
    assert get_cells(f"{arguments} --baseline b", columns) == [("a", "b", 0, 1), ("c", "b", 1, 0)]
    assert_error(run_cli(f"{arguments} --require -1%"), "--baseline")


def write_metric_log(model, task, metrics_by_filter):
    """Write four documents under each filter, which declares only its own metrics."""
    path = write_lm_eval_log(model, task, {"none": [0] * 4})
    documents = [json.loads(line) for line in path.read_text().splitlines()]
    rows = [
        {key: value for key, value in document.items() if key not in ("acc", "bleu")}
        | {"filter": name, "metrics": list(metrics), **metrics}
        for name, metrics in metrics_by_filter.items()
        for document in documents
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("metrics", [{"bleu": ["a", "b"]}, {"perplexity": -2.5}])
def test_task_without_default_score_is_omitted_except_from_gate(run_cli, get_cells, metrics):
    path = write_metric_log("small", "translate", {"none": metrics})
    assert_error(run_cli("--data logs"), path.name)
    write_lm_eval_log("small", "sums", {"none": [1, 1, 1, 0]})
    assert get_cells("--data logs", "group value") == [("sums", 0.75)]
    assert f"omit '{path}'" in run_cli("--data logs").stderr
    for option in ("--require 1%", "--epsilon 99%", "--average macro"):
        assert_error(run_cli(f"--data logs {option}"), path.name, "would omit")
        assert run_cli(f"--data logs {option} --correct acc").exit_code == 0


def test_gate_is_rejected_when_one_model_lacks_selected_score(run_cli):
    write_metric_log("old", "sums", {"none": {"acc": 1}})
    path = write_metric_log("new", "sums", {"none": {"exact_match": 0}})
    assert_error(run_cli("--data logs"), "share no score")
    assert_error(run_cli("--data logs --correct acc --require 1%"), str(path), "would omit")


def test_tools_that_share_task_name_have_own_default_scores(run_cli, get_cells):
    write_lm_eval_log("small", "sums", {"none": [1, 0, 0, 0]})
    write_inspect_log("logs/a.eval", "CCCI", model="large", task="sums")
    assert get_cells("--data logs", "model value") == [("large", 0.75), ("small", 0.25)]
    assert "group" not in parse_rows(run_cli("--data logs"))[0]
    assert_error(run_cli("--data logs --space pair"), "in common")


def test_filter_is_scored_only_on_its_declared_metrics(run_cli, get_cells):
    write_metric_log("small", "sums", {"strict": {"exact_match": 0}, "flexible": {"f1": 1}})
    assert get_cells("--data logs", "model group value") == [
        ("small", "flexible", 1),
        ("small", "strict", 0),
    ]
    assert get_cells("--data logs --correct f1", "group errors") == [("flexible", 0)]
    assert "(filter 'strict')" in run_cli("--data logs --correct f1").stderr


def test_declared_score_without_values_under_one_filter_is_missing(get_cells):
    write_metric_log("small", "sums", {"strict": {"acc": None}, "flexible": {"acc": 1}})
    assert get_cells("--data logs", "group value upper")[1] == ("strict", 0, 1)


def test_invalid_score_error_names_score(run_cli):
    write_metric_log("small", "sums", {"none": {"bleu": ["a", "b"], "perplexity": -2.5}})
    assert_error(run_cli("--data logs --correct bleu"), "--correct 'bleu'", "corpus-level")
    assert_error(run_cli("--data logs --correct perplexity"), "--correct 'perplexity'", "'small'")


def test_model_without_scores_error_names_log(run_cli):
    write_inspect_log("logs/a.eval", "CI", model="old")
    write_inspect_log("logs/b.eval", "--", model="new")
    assert_error(run_cli("--data logs"), "logs/b.eval", "every score is missing")


def test_suggested_command_for_logs_has_no_missing_or_unsupported_option(run_cli):
    write_inspect_log("logs/a.eval", "CI", model="old")
    write_inspect_log("logs/b.eval", "CC", model="new")
    command = run_cli("--data logs --space pair --margin 2%").stderr.partition("Run: pac-size ")[2]
    assert run_cli(command.strip().replace("MODEL", "old")).exit_code == 3
    assert "Run:" not in run_cli("--data logs --n 90").stderr
