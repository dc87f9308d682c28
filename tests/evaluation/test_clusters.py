"""Repeated items and pooled runs are not scored as independent examples. All data is made up."""

import re
from pathlib import Path

import pandas as pd
import pytest

from tests.evaluation.helpers import assert_error, parse_rows

SCORES = [1, 1, 0, 1, 0] * 12
REPEATED_KEYS = [f"k{index // 3}" for index in range(60)]
# Each entry is (correct answers, answers, items with those counts): 60 items in 261 rows.
ITEM_COUNTS = [
    (2, 2, 7), (7, 7, 6), (1, 4, 5), (3, 3, 5), (4, 5, 4), (0, 3, 3), (1, 2, 3), (6, 6, 3),
    (3, 5, 3), (5, 5, 2), (3, 4, 2), (2, 6, 2), (0, 6, 2), (1, 6, 2), (0, 4, 2), (2, 4, 1),
    (1, 3, 1), (4, 6, 1), (5, 6, 1), (0, 2, 1), (4, 4, 1), (2, 3, 1), (1, 5, 1), (4, 7, 1),
]  # fmt: skip


def make_sentences(indices):
    return [f"Summarize support ticket number {index} in plain English." for index in indices]


def make_repeated_text():
    items = [(correct, total) for correct, total, count in ITEM_COUNTS for _ in range(count)]
    return [
        {"text": sentence, "ok": int(repeat < correct)}
        for sentence, (correct, total) in zip(make_sentences(range(60)), items, strict=True)
        for repeat in range(total)
    ]


def get_sample_sizes(result):
    return [int(row["samples"]) for row in parse_rows(result)]


def test_repeated_text_stops_without_id(run_table):
    assert_error(run_table(make_repeated_text(), "--correct ok"), "text", "--id", "--drop")


def test_repeated_text_matches_reference_interval_with_id(run_table):
    result = run_table(make_repeated_text(), "--correct ok --id text --metric accuracy")
    [row] = parse_rows(result)
    assert row["samples"] == "60"
    actual = [float(row[name]) for name in ("value", "lower", "upper")]
    assert actual == pytest.approx([0.6336905, 0.526825, 0.7292949], abs=2e-6)
    assert re.search(r"independent +60 examples assumed", result.stderr)


def test_profile_and_report_state_independence_without_id(run_table):
    result = run_table({"ok": SCORES}, "--correct ok --explain")
    assert re.search(r"independent +60 examples assumed", result.stderr)
    assert "independent" in result.stdout


@pytest.mark.parametrize(
    "name",
    [
        *("seed_task_id", "classroom_id", "patient_id_x", "id_question", "questionId", "id"),
        *("doc-idx", "Sample UUID", "patient", "participant", "speaker", "user"),
    ],
)
def test_identifier_stops_with_one_repeat(run_table, name):
    columns = {name: [*range(59), 0], "ok": SCORES}
    assert_error(run_table(columns, "--correct ok"), name, "--id", "--drop")


@pytest.mark.parametrize(
    "name",
    [
        *("item", "question", "prompt", "instruction", "query", "problem", "input", "text"),
        *("index", "qid", "uid", "filename", "Question"),
    ],
)
def test_named_key_stops_only_with_many_repeats(run_table, name):
    assert_error(run_table({name: REPEATED_KEYS, "ok": SCORES}, "--correct ok"), name, "--id")
    one_repeat = {name: [*range(59), 0], "ok": SCORES}
    assert get_sample_sizes(run_table(one_repeat, "--correct ok")) == [60]


@pytest.mark.parametrize(
    "name",
    [
        *("class_id", "label_id", "category_id", "pred_idx", "predicted_id", "prediction_id"),
        *("token_id", "fold_idx", "kfold_id", "runId", "batch_idx", "split_id", "trial_id"),
        *("epoch_idx", "seed_id", "id_class", "grid", "valid", "question_type"),
    ],
)
def test_non_key_column_passes_with_repeats(run_table, name):
    assert get_sample_sizes(run_table({name: REPEATED_KEYS, "ok": SCORES}, "--correct ok")) == [60]


@pytest.mark.parametrize(("distinct_count", "is_key"), [(9, False), (10, True)])
def test_sentence_column_stops_from_ten_distinct_values(run_table, distinct_count, is_key):
    sentences = make_sentences(index % distinct_count for index in range(60))
    result = run_table({"utterance": sentences, "ok": SCORES}, "--correct ok")
    if is_key:
        assert_error(result, "utterance", "--id")
    else:
        assert get_sample_sizes(result) == [60]


def test_text_column_stops_only_from_four_words(run_table):
    columns = {"body": [f"support ticket {key}" for key in REPEATED_KEYS], "ok": SCORES}
    assert get_sample_sizes(run_table(columns, "--correct ok")) == [60]
    columns["body"] = [f"close {text}" for text in columns["body"]]
    assert_error(run_table(columns, "--correct ok"), "body")


@pytest.mark.parametrize(
    "name",
    [
        *("answers", "model_output", "response", "completion", "generated_text", "predictions"),
        *("pred", "target", "references", "gold", "label_text", "reason", "explanation"),
        *("errorMessage", "categories", "subject", "topic", "timestamp"),
    ],
)
def test_sentence_column_passes_with_exempt_name(run_table, name):
    columns = {name: make_sentences(REPEATED_KEYS), "ok": SCORES}
    assert get_sample_sizes(run_table(columns, "--correct ok")) == [60]


def test_duplicate_sentences_stop_only_above_mean_cluster_size_threshold(run_table):
    # With d duplicated values in 60 rows, sum(n**2) / sum(n) is 1 + d / 30.
    columns = {"text": make_sentences([*range(57), *range(3)]), "ok": SCORES}
    result = run_table(columns, "--correct ok")
    assert get_sample_sizes(result) == [60]
    assert "text" in result.stderr
    columns["text"] = make_sentences([*range(56), *range(4)])
    assert_error(run_table(columns, "--correct ok"), "text")


def test_nested_key_stops_outside_the_selected_object(run_cli, tmp_path):
    records = [
        {"doc": {"question": key}, "metrics": {"ok": value}}
        for key, value in zip(REPEATED_KEYS, SCORES, strict=True)
    ]
    path = tmp_path / "data.jsonl"
    pd.DataFrame(records).to_json(path, orient="records", lines=True)
    assert_error(run_cli("--correct metrics.ok --data", path), "doc.question", "--id")


def test_key_passes_when_only_missing_values_repeat(run_table):
    columns = {"ok": SCORES, "doc_id": [*[""] * 20, *range(40)]}
    assert get_sample_sizes(run_table(columns, "--correct ok")) == [60]


def test_key_passes_when_repeats_are_in_different_groups(run_table):
    columns = {"doc_id": [*range(30)] * 2, "language": ["en"] * 30 + ["fr"] * 30, "ok": SCORES}
    assert get_sample_sizes(run_table(columns, "--correct ok --by language")) == [30, 30]


def test_key_passes_when_dropped(run_table):
    columns = {"question": REPEATED_KEYS, "ok": SCORES}
    assert get_sample_sizes(run_table(columns, "--correct ok --drop question")) == [60]


@pytest.mark.parametrize("name", ["experiment_id", "user", "prompt", "instruction"])
def test_constant_key_passes_without_item_word(run_table, name):
    assert get_sample_sizes(run_table({name: "k1", "ok": SCORES}, "--correct ok")) == [60]


@pytest.mark.parametrize("name", ["question", "item_id", "doc_id", "problem", "patient"])
def test_constant_key_stops_with_item_word(run_table, name):
    assert_error(run_table({name: "k1", "ok": SCORES}, "--correct ok"), name)


def test_missing_ids_form_one_cluster_up_to_one_percent(run_table):
    columns = {"item": ["", "", *range(198)], "ok": [1, 0] * 100}
    assert get_sample_sizes(run_table(columns, "--correct ok --id item")) == [199]
    columns["item"][2] = ""
    assert_error(run_table(columns, "--correct ok --id item"), "has no id")


def test_missing_ids_stop_when_their_rows_hold_the_errors(run_table):
    columns = {"item": [""] * 10 + list(range(990)), "ok": [0] * 10 + [1] * 990}
    assert_error(run_table(columns, "--correct ok --id item --require 99%"), "no id")


@pytest.mark.parametrize(
    "name",
    ["model", "Model_Name", "model_id", "checkpoint", "system", "provider", "method", "filter"],
)
def test_pooled_runs_stop_unless_grouped_or_dropped(run_table, name):
    columns = {name: ["small", "medium", "large"] * 20, "item": REPEATED_KEYS, "score": SCORES}
    options = "--correct score --id item"
    assert_error(run_table(columns, options), name, "--by", "--drop")
    assert get_sample_sizes(run_table(columns, f"{options} --by {name}")) == [20, 20, 20]
    assert get_sample_sizes(run_table(columns, f"{options} --drop {name}")) == [20]


def test_model_column_stops_with_unequal_row_counts(run_table):
    columns = {"model": ["small"] * 59 + ["large"], "ok": SCORES}
    assert_error(run_table(columns, "--correct ok"), "model", "--by")


@pytest.mark.parametrize("name", ["system", "provider", "method", "filter"])
def test_ambiguous_run_column_stops_only_with_equal_row_counts(run_table, name):
    balanced = {name: ["a", "b"] * 30, "ok": SCORES}
    assert_error(run_table(balanced, "--correct ok"), name, "--by")
    disjoint_ids = {**balanced, "item": range(60)}
    assert get_sample_sizes(run_table(disjoint_ids, "--correct ok --id item")) == [60]
    unbalanced = {name: ["a", "a", "b"] * 20, "ok": SCORES}
    assert get_sample_sizes(run_table(unbalanced, "--correct ok")) == [60]


def test_ambiguous_run_column_passes_above_100_values(run_table):
    columns = {"provider": [f"p{index}" for index in range(101)] * 2, "ok": [1, 0] * 101}
    assert get_sample_sizes(run_table(columns, "--correct ok")) == [202]


def test_join_stops_when_ids_match_only_as_numbers(run_table):
    Path("other.csv").write_text("item,ok\n1,1\n2,0\n100,1\n101,1\n")
    columns = {"item": ["001", "002", "100", "101"], "ok": [1, 0, 0, 1]}
    assert_error(run_table(columns, "--data other.csv --correct ok --id item"), "001")


def test_join_passes_when_both_files_have_padded_and_unpadded_ids(run_table):
    Path("other.csv").write_text("item,ok\n1,1\n001,0\n100,1\n")
    columns = {"item": ["001", "1", "100"], "ok": [1, 0, 0]}
    assert get_sample_sizes(run_table(columns, "--data other.csv --correct ok --id item")) == [3, 3]
