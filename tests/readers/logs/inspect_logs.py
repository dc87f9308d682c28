"""Build made-up Inspect logs, for the tests and the benchmark."""

import json
import random
import warnings
import zipfile
from pathlib import Path

TIMESTAMP = "2027-01-05T10:00:00+00:00"
SUMMARY_FIELDS = ("id", "epoch", "input", "choices", "target", "metadata", "scores")


def build_sample(sample_id, value="C", *, epoch=1, question=None, **fields):
    """Return a full record. `value` is the score of `match`, or None for a provider error."""
    question = f"Question {sample_id}" if question is None else question
    sample = {"id": sample_id, "epoch": epoch, "input": question, "target": "5", "metadata": {}}
    if value is None:
        error = {"message": "RuntimeError('outage')", "traceback": "", "traceback_ansi": ""}
        return {**sample, "error": error, **fields}
    return {**sample, "scores": {"match": {"value": value}}, **fields}


def build_header(sample_ids, *, model="made-up/small", task="sums", epochs=1, **fields):
    specification = {
        "created": TIMESTAMP,
        "task": task,
        "dataset": {"samples": len(sample_ids), "sample_ids": list(sample_ids)},
        "model": model,
        "config": {"epochs": epochs},
        "scorers": [{"name": "match"}],
    }
    return {"version": 2, "status": "success", "eval": specification, "plan": {}, **fields}


def summarize_sample(sample):
    summary = {field: sample[field] for field in SUMMARY_FIELDS if field in sample}
    return summary | ({"error": sample["error"]["message"]} if "error" in sample else {})


def write_archive(path, members, compression=zipfile.ZIP_ZSTANDARD):
    """Write the (name, JSON value) pairs `members`, whose names may repeat."""
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path, "w", compression) as file:
        for name, value in members:
            file.writestr(name, json.dumps(value))
    return path


def write_log(path, samples, *, sample_ids=None, **header_fields):
    """Write `samples` in the format of the suffix of `path`. A started run has only a journal."""
    path = Path(path)
    sample_ids = sample_ids or list(dict.fromkeys(sample["id"] for sample in samples))
    header = build_header(sample_ids, **header_fields)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps({**header, "samples": samples}))
        return path
    summaries = list(map(summarize_sample, samples))
    members = [
        ("_journal/start.json", {key: header[key] for key in ("version", "eval", "plan")}),
        *((f"samples/{sample['id']}_epoch_{sample['epoch']}.json", sample) for sample in samples),
        ("_journal/summaries/1.json", summaries),
    ]
    if header["status"] != "started":
        members += [("summaries.json", summaries), ("header.json", header)]
    return write_archive(path, members)


def write_eval_log(path, sample_count):
    """Write a `.eval` file of `sample_count` single-turn samples, about 70% of them correct."""
    generator = random.Random(0)
    samples = []
    for sample_id in range(1, sample_count + 1):
        left, right = generator.randrange(10**6), generator.randrange(10**6)
        is_correct = generator.random() < 0.7
        question, answer = f"What is {left} + {right}?", str(left + right + (not is_correct))
        prompt = {"role": "user", "content": question}
        reply = {"role": "assistant", "content": answer}
        output = {"model": "small", "choices": [{"message": reply, "stop_reason": "stop"}]}
        score = {"value": "C" if is_correct else "I", "answer": answer}
        model_event = {"event": "model", "model": "made-up/small", "input": [prompt], "tools": []}
        model_event |= {"tool_choice": "none", "config": {}, "output": output}
        events = [model_event, {"event": "score", "score": score}]
        samples.append(
            build_sample(
                sample_id,
                question=question,
                target=str(left + right),
                scores={"match": score},
                messages=[prompt, reply],
                output=output,
                events=[{**event, "timestamp": TIMESTAMP, "working_start": 0} for event in events],
            )
        )
    return write_log(path, samples)
