"""Macro averages over many classes, against pandas and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import (
    build_cli_command,
    build_python_command,
    measure_peak_megabytes,
    measure_time_ratio,
    print_row,
)


def write_predictions(path, class_count=1000, row_count=10**6):
    """Write made-up predictions to `path`. A fifth of them are drawn uniformly."""
    generator = np.random.default_rng(0)
    labels, guesses = generator.integers(class_count, size=(2, row_count))
    predictions = np.where(generator.random(row_count) < 0.8, labels, guesses)
    pd.DataFrame({"label": labels, "new": predictions}).to_csv(path, index=False)


def run_section(output_directory):
    print_row("MACRO AVERAGES / PANDAS AND SCIKIT-LEARN", "ratio", "at most", "MB")
    path = Path(output_directory, "predictions.csv")
    write_predictions(path)
    for metric, target in (("recall", 0.5), ("precision", ""), ("f1", "")):
        command = build_cli_command(
            f"--data {path} --target label --predictions new --metric {metric} --average macro"
        )
        baseline = build_python_command(
            f"import pandas, sklearn.metrics; t = pandas.read_csv({str(path)!r}); "
            f"sklearn.metrics.{metric}_score(t.label, t.new, average='macro')"
        )
        print_row(
            f"macro {metric}, 1,000 classes, 1 million rows / {metric}_score",
            measure_time_ratio(command, baseline),
            target,
            measure_peak_megabytes(command),
        )
