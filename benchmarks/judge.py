"""A judge corrected by a few labels, against pandas and ppi_py.

ppi-python needs an older NumPy than pac-size, so install it in another virtual environment, and
set PPI_PYTHON to that environment's interpreter.
"""

import os
import random
import sys
from pathlib import Path

from benchmarks.timing import build_cli_command, measure_time_ratio, print_row

BASELINE_SCRIPT = """
import sys, pandas, ppi_py
table = pandas.read_csv(sys.argv[1])
labelled, unlabelled = table[table.human.notna()], table[table.human.isna()]
columns = labelled.human, labelled.auto, unlabelled.auto
print(ppi_py.ppi_mean_ci(*(column.to_numpy(float) for column in columns), alpha=0.05))
"""


def draw_binary_scores(generator):
    score = int(generator.random() < 0.7)
    return score, score if generator.random() < 0.9 else 1 - score


def draw_continuous_scores(generator):
    score = generator.betavariate(4, 2)
    return score, min(1, max(0, generator.gauss(score, 0.1)))


def run_section(output_directory):
    print_row("A JUDGE ON 100,000 ROWS, 1,000 LABELS / PANDAS AND PPI_PY", "ratio", "at most")
    generator, path = random.Random(1), Path(output_directory, "judged.csv")
    baseline = [os.environ.get("PPI_PYTHON", sys.executable), "-c", BASELINE_SCRIPT, str(path)]
    command = build_cli_command(f"--data {path} --correct human --judge auto")
    for kind, draw_scores in (
        ("binary", draw_binary_scores),
        ("continuous", draw_continuous_scores),
    ):
        scores = (draw_scores(generator) for _ in range(100_000))
        rows = (f"{'' if i % 100 else y},{f}\n" for i, (y, f) in enumerate(scores))
        path.write_text("human,auto\n" + "".join(rows))
        print_row(f"{kind} scores", measure_time_ratio(command, baseline), 0.5)
