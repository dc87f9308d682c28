"""AUC intervals and threshold sweeps, against pandas with SciPy or scikit-learn."""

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

# The statistic is the Mann-Whitney AUC, which is faster than calling roc_auc_score each time.
BOOTSTRAP_CODE = """
from scipy import stats
def compute_auc(x, y):
    return (stats.rankdata(numpy.r_[x, y])[:len(x)].mean() - (len(x) + 1) / 2) / len(y)
classes = [table.p[table.label == label].to_numpy() for label in (1, 0)]
stats.bootstrap(classes, compute_auc, n_resamples=1000, method="percentile", batch=10, rng=0)
"""
METRIC_CODE = "from sklearn import metrics; metrics.{}(table.label, table.p)"
# The label, rows, options, baseline and target of each comparison.
COMPARISONS = (
    ("AUC, 100,000 rows / scipy.stats.bootstrap", 10**5, "", BOOTSTRAP_CODE, 0.1),
    ("AUC, 1 million rows / roc_auc_score", 10**6, "", METRIC_CODE.format("roc_auc_score"), 1.0),
    (
        "99 thresholds, 1 million rows / precision_recall_curve",
        10**6,
        "--threshold 0.01:0.99:0.01 --metric precision,recall",
        METRIC_CODE.format("precision_recall_curve"),
        0.5,
    ),
)


def write_probabilities(path, row_count):
    """Write made-up labels, 10% of them positive, with scores that are all different."""
    generator = np.random.default_rng(0)
    labels = (generator.random(row_count) < 0.1).astype(int)
    logits = generator.normal(size=row_count) + 2 * labels - 2
    pd.DataFrame({"label": labels, "p": 1 / (1 + np.exp(-logits))}).to_csv(path, index=False)


def run_section(output_directory):
    print_row("PROBABILITIES / PANDAS AND ITS BASELINE", "ratio", "at most", "MB")
    for label, row_count, options, code, target in COMPARISONS:
        if not (path := Path(output_directory, f"{row_count}.csv")).exists():
            write_probabilities(path, row_count)
        command = build_cli_command(f"--data {path} --target label --probabilities p {options}")
        baseline = build_python_command(
            f"import numpy, pandas; table = pandas.read_csv({str(path)!r})\n{code}"
        )
        ratio = measure_time_ratio(command, baseline, rounds=3)
        print_row(label, ratio, target, measure_peak_megabytes(command))
