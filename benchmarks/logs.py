"""Scoring evaluation logs, against json with pandas and against Inspect's own reader."""

import hashlib
import json
import os
import random
import string
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import (
    build_cli_command,
    build_python_command,
    measure_peak_megabytes,
    measure_time_ratio,
    print_row,
)
lazy from tests.readers.logs.inspect_logs import write_eval_log

TASK_COUNT, DOCUMENT_COUNT, SHOT_COUNT = 57, 14_000, 5
INSPECT_SAMPLE_COUNT = 10_000
DATE = "2027-01-05T10-00-00.000001"
PANDAS_SCRIPT = """
import json, pathlib, pandas
rows = []
for path in pathlib.Path({directory!r}).rglob("samples_*.jsonl"):
    with path.open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            rows.append((path.parent.name, path.name, row["filter"], row["doc_hash"], row["acc"]))
table = pandas.DataFrame(rows, columns=["model", "task", "filter", "item", "acc"])
items = table.groupby(["model", "task", "filter", "item"]).acc.mean()
print(items.groupby(["model", "task", "filter"]).agg(["mean", "sem"]))
"""


def hash_text(text):
    return hashlib.sha256(text.encode()).hexdigest()


def format_question(document):
    choices = map("{}. {}".format, "ABCD", document["choices"], strict=True)
    return "\n".join([document["question"], *choices, "Answer:"])


def build_lm_eval_row(generator, doc_id, document, prompt):
    responses = [[str(-5 * generator.random()), "False"] for _ in "ABCD"]
    return {
        "doc_id": doc_id,
        "doc": document,
        "target": str(document["answer"]),
        "arguments": {
            f"gen_args_{index}": {"arg_0": prompt, "arg_1": f" {letter}"}
            for index, letter in enumerate("ABCD")
        },
        "resps": [[response] for response in responses],
        "filtered_resps": responses,
        "filter": "none",
        "metrics": ["acc"],
        "doc_hash": hash_text(json.dumps(document, indent=2)),
        "prompt_hash": hash_text(prompt),
        "target_hash": hash_text(str(document["answer"])),
        "acc": float(generator.random() < 0.7),
    }


def write_lm_eval_logs(directory):
    """Write made-up logs of two models in the shape of 5-shot MMLU, with about 12 kB to a row."""
    generator = random.Random(5)
    words = ["".join(generator.choices(string.ascii_lowercase, k=2 + i % 7)) for i in range(2000)]

    def generate_document():
        return {
            "question": " ".join(generator.choices(words, k=45)),
            "choices": [" ".join(generator.choices(words, k=7)) for _ in "ABCD"],
            "answer": generator.randrange(4),
        }

    model_directories = [directory / "made-up__small", directory / "made-up__large"]
    sample_counts = {}
    for index in range(TASK_COUNT):
        task, count = f"subject_{index}", len(range(index, DOCUMENT_COUNT, TASK_COUNT))
        sample_counts[task] = {"original": count, "effective": count}
        shots = "".join(f"{format_question(generate_document())} A\n\n" for _ in range(SHOT_COUNT))
        documents = [generate_document() for _ in range(count)]
        for model_directory in model_directories:
            model_directory.mkdir(parents=True, exist_ok=True)
            rows = (
                build_lm_eval_row(generator, doc_id, document, shots + format_question(document))
                for doc_id, document in enumerate(documents)
            )
            path = model_directory / f"samples_{task}_{DATE}.jsonl"
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for model_directory in model_directories:
        model = model_directory.name.replace("__", "/")
        results = {"results": {}, "n-samples": sample_counts, "model_name": model}
        (model_directory / f"results_{DATE}.json").write_text(json.dumps(results))


def print_comparison(label, path, baseline, target):
    command = build_cli_command(f"--data {path}")
    print_row(label, measure_time_ratio(command, baseline), target, measure_peak_megabytes(command))


def run_section(output_directory):
    print_row("LOGS / THEIR BASELINE", "ratio", "at most", "MB")
    directory = Path(output_directory, "lm-eval")
    write_lm_eval_logs(directory)
    baseline = build_python_command(PANDAS_SCRIPT.format(directory=str(directory)))
    label = "57 lm-eval tasks, 14,000 documents, 2 models / json and pandas"
    print_comparison(label, directory, baseline, 0.5)

    label = "an Inspect log of 10,000 samples / read_eval_log"
    python = os.environ.get("INSPECT_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import inspect_ai"], capture_output=True).returncode:
        print_row(label, "skipped", "  (install inspect-ai, or set INSPECT_PYTHON)")
        return
    path = Path(output_directory, "made-up.eval")
    write_eval_log(path, INSPECT_SAMPLE_COUNT)
    code = f"from inspect_ai.log import read_eval_log; read_eval_log({str(path)!r})"
    print_comparison(label, path, [python, "-c", code], 0.2)
