"""Ordinary files are scored in full under default options. All data is made up."""

import csv

import pandas as pd
import pytest

ROW_COUNT = 120
INDICES = range(ROW_COUNT)
SCORES = [int(index % 4 > 0) for index in INDICES]
LABELS = ["spam", "ham", "ham"] * 40
PREDICTIONS = [label if ok else "other" for label, ok in zip(LABELS, SCORES, strict=True)]
SENTENCES = [f"What is the status of order {index}?" for index in INDICES]


def repeat_values(template, distinct_count):
    return [template.format(index % distinct_count) for index in INDICES]


EXTRA_COLUMNS = {
    "cross-validation export": {"row_id": INDICES, "fold": repeat_values("{}", 5), "seed": 42},
    "fold identifiers": {"fold_id": repeat_values("{}", 5), "kfold_idx": repeat_values("{}", 5)},
    "few duplicate sentences": {"text": SENTENCES[:-3] + SENTENCES[:3]},
    "constant system prompt": {"system_prompt": "You are a support agent.", "prompt": SENTENCES},
    "constant instruction": {"instruction": "Classify the message below.", "input": SENTENCES},
    "constant system message": {"system": "Reply with one word only.", "question": SENTENCES},
    "repeated predictions": {"prediction": repeat_values("The right option is number {}", 12)},
    "repeated refusals": {"response": repeat_values("I cannot help with request {}", 15)},
    "repeated references": {"gold_answers": repeat_values("It is in warehouse {}", 20)},
    "repeated judge reasons": {"judge_reason": repeat_values("Rule {} was not followed", 10)},
    "long subject names": {"subject": repeat_values("high school history part {}", 30)},
    "few prompt templates": {"template": repeat_values("Answer in at most {} words", 4)},
    "class identifiers": {"class_id": repeat_values("{}", 3), "labelId": repeat_values("{}", 3)},
    "batch metadata": {"batch_idx": repeat_values("{}", 8), "run_id": "r1", "epoch": 3},
    "one model": {"model": "small", "checkpoint": "step-900", "provider": "local"},
    "constant experiment": {"experiment_id": "e7", "user": "ci"},
    "HTTP methods": {"method": ["GET", "GET", "POST"] * 40},
    "car models": {"car_model": repeat_values("type {}", 6), "model_year": [2019, 2020] * 60},
    "names that contain id": {"paid": [0, 1] * 60, "humidity": repeat_values("{}", 9)},
    "timestamps": {"timestamp": repeat_values("Mon Mar 3 10:{:02}:00 2025", 20)},
    "sparse comments": {"case": INDICES, "comment": ["check this one again", *[""] * 119]},
    "optional identifier": {"case": INDICES, "ticket_id": [*range(30), *[""] * 90]},
    "image files": {"filename": repeat_values("{}.png", ROW_COUNT), "width": 224},
    "pandas index": {"Unnamed: 0": INDICES, "index": INDICES},
    "tokens in an unselected column": {"region": ["NA", "EU", "N/A"] * 40},
    "unselected losses": {"loss": [index / 50 for index in INDICES], "error": ""},
}


def get_counts(stdout):
    [row] = csv.DictReader(stdout.splitlines())
    return int(row["samples"]), int(row["errors"])


@pytest.mark.parametrize("name", EXTRA_COLUMNS)
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"ok": SCORES}, "--correct ok"),
        ({"label": LABELS, "pred": PREDICTIONS}, "--target label --predictions pred"),
    ],
    ids=["scores", "labels"],
)
def test_ordinary_file_is_scored_in_full(get_cli_stdout, tmp_path, name, columns, options):
    path = tmp_path / "data.csv"
    pd.DataFrame(EXTRA_COLUMNS[name] | columns).to_csv(path, index=False)
    assert get_counts(get_cli_stdout(f"{options} --data", path)) == (ROW_COUNT, 30)


def test_kaggle_submission_is_scored_in_full_when_shuffled(get_cli_stdout, tmp_path):
    paths = tmp_path / "solution.csv", tmp_path / "submission.csv"
    solution = pd.DataFrame({"PassengerId": range(892, 892 + ROW_COUNT), "Survived": [0, 1] * 60})
    submission = solution.assign(Survived=solution["Survived"] ^ (1 - pd.Series(SCORES)))
    solution.assign(Usage=["Public", "Private"] * 60).to_csv(paths[0], index=False)
    submission.sample(frac=1, random_state=0).to_csv(paths[1], index=False)
    options = "--target Survived --predictions Survived --id PassengerId"
    assert get_counts(get_cli_stdout(options, "--data", paths[0], "--data", paths[1])) == (
        ROW_COUNT,
        30,
    )


def test_json_lines_are_scored_in_full_with_constant_nested_configuration(get_cli_stdout, tmp_path):
    path = tmp_path / "data.jsonl"
    records = [
        {"doc": {"question": question}, "config": {"model": "small", "run_id": 1}, "ok": ok}
        for question, ok in zip(SENTENCES, SCORES, strict=True)
    ]
    pd.DataFrame(records).to_json(path, orient="records", lines=True)
    assert get_counts(get_cli_stdout("--correct ok --data", path)) == (ROW_COUNT, 30)
