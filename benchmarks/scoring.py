"""Scoring and joining files, against pandas and abeval."""

import json
import random
import sys
from functools import partial
from pathlib import Path

import pac_size
from benchmarks.timing import (
    build_cli_command,
    build_python_command,
    measure_peak_megabytes,
    measure_time_ratio,
    print_row,
)


def write_json_lines(path, records):
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def build_abeval_command(*arguments):
    return [str(Path(sys.executable).with_name("abeval")), *map(str, arguments)]


def run_section(output_directory):
    print_row("SCORING / ITS BASELINE", "ratio", "at most", "MB")
    generator, indices = random.Random(3), range(10**6)
    old, new = Path(output_directory, "old"), Path(output_directory, "new")

    def print_comparison(label, arguments, baseline, target):
        print_row(
            label,
            measure_time_ratio(build_cli_command(arguments), baseline),
            target,
            measure_peak_megabytes(build_cli_command(arguments)),
        )

    def generate_scores(ids):
        return ({"doc_id": i, "score": int(generator.random() < 0.8)} for i in ids)

    single_case, ci = (
        f"--data {old} --correct score",
        build_abeval_command("ci", old, "--id-key", "doc_id"),
    )
    write_json_lines(old, ({"doc_id": i, "score": generator.betavariate(4, 2)} for i in indices))
    print_comparison("1 million different continuous scores / abeval ci", single_case, ci, 0.33)
    write_json_lines(old, generate_scores(indices))
    print_comparison(
        "1 million binary scores with a unique doc_id / abeval ci", single_case, ci, 0.5
    )

    paired_options = f"--data {old} --data {new} --correct score --id doc_id --space pair"

    def measure_join(file_format, read):
        a, b = (f"pandas.{read.format(str(path))}" for path in (old, new))
        merge = f"import pandas; t = {a}.merge({b}, on='doc_id'); (t.score_y - t.score_x).mean()"
        print_comparison(
            f"two runs of 1 million, {file_format} / pandas' merge",
            paired_options,
            build_python_command(merge),
            0.5,
        )

    write_json_lines(new, generate_scores(generator.sample(indices, len(indices))))
    measure_join("JSON Lines", "read_json({!r}, lines=True)")
    for kind, ids in {
        "counted": indices,
        "text": [f"{generator.getrandbits(128):x}" for _ in indices],
        "scattered": generator.sample(range(10**12), len(indices)),
    }.items():
        for path in (old, new):
            rows = (f"{i},{generator.choice('01111')}\n" for i in generator.sample(ids, len(ids)))
            path.write_text("doc_id,score\n" + "".join(rows))
        measure_join(f"CSV, {kind} ids", "read_csv({!r})")
    write_json_lines(old, generate_scores(i // 5 for i in indices))
    means = f"pandas.read_json({str(old)!r}, lines=True).groupby('doc_id').score.mean()"
    label = "1 million rows of 200,000 ids / pandas' group-by"
    print_comparison(
        label, f"{single_case} --id doc_id", build_python_command(f"import pandas; {means}"), 0.5
    )
    for kind, score in (
        ("binary scores", lambda: int(generator.random() < 0.8)),
        ("continuous scores", generator.random),
    ):
        for path in (old, new):
            write_json_lines(path, ({"doc_id": i, "score": score()} for i in range(2000)))
        baseline = build_abeval_command("compare", old, new, "--id-key", "doc_id")
        print_comparison(
            f"two runs of 2,000 {kind} / abeval compare", paired_options, baseline, 0.1
        )

    count = f"import pandas; t = pandas.read_csv({str(old)!r}); t.ne(t.label, axis=0).sum()"
    models = ",".join(f"m{number}" for number in range(50))
    rows = (",".join(generator.choices("abc", k=51)) + "\n" for _ in range(200_000))
    old.write_text(f"label,{models}\n" + "".join(rows))
    labels = f"--data {old} --target label --predictions"
    print_comparison(
        "50 models on 200,000 rows / pandas' count",
        f"{labels} {models}",
        build_python_command(count),
        0.5,
    )
    categories = [f"answer {generator.getrandbits(40):x}" for _ in range(200_000)]
    rows = (f"{word},{word if generator.random() < 0.8 else word[:-1]}\n" for word in categories)
    old.write_text("label,m\n" + "".join(rows))
    print_comparison(
        "200,000 free-text labels / pandas' count", f"{labels} m", build_python_command(count), 1.0
    )
    rows = (
        f"t{i % 1000},{generator.choice('0111')},{generator.choice('01111')}\n"
        for i in range(200_000)
    )
    old.write_text("topic,a,b\n" + "".join(rows))
    pair = f"--data {old} --correct a,b --space pair"
    print_comparison(
        "a pair on 200,000 rows in 1,000 groups / the same ungrouped",
        f"{pair} --by topic",
        build_cli_command(pair),
        2.0,
    )

    print_row("THE API ON 1 MILLION VALUES / IMPORT CLICK", "ratio")
    binary_scores, continuous_scores = (
        generator.choices([0, 1], k=10**6),
        [generator.random() for _ in indices],
    )
    for label, keywords in {
        "binary scores": {"correct": binary_scores},
        "continuous scores": {"correct": continuous_scores},
        "200,000 ids": {"correct": binary_scores, "id": [i // 5 for i in indices]},
        "F1": {"labels": binary_scores, "predictions": binary_scores[::-1], "metric": "f1"},
    }.items():
        print_row(label, measure_time_ratio(partial(pac_size.score, **keywords), rounds=2))
