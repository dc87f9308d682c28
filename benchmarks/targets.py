"""The main speed targets: start-up, large grids and sweeps."""

import subprocess
import sys
from functools import partial

from benchmarks.timing import (
    ENVIRONMENT,
    build_cli_command,
    measure_peak_megabytes,
    measure_time_ratio,
    print_row,
)
from benchmarks.workloads import LOAN_CARDINALITIES

BASELINE_LOOP = """
import math
def main():
    for e in range(1, {0} + 1):
        for d in range(1, {1} + 1):
            epsilon, delta = e / {0} / 10, d / {1} / 10
            size = math.log(10948608 / delta) / epsilon
            print("%d,%.4f,%.4f,%d" % (10948608, epsilon, delta, size))
main()
"""


def read_first_row(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
        process.stdout.readline()
        process.kill()


def run_section(_output_directory):
    print_row("TARGETS", "ratio", "at most")
    blog = build_cli_command(f"--space kcnf --k 3 --card {LOAN_CARDINALITIES}")
    print_row("the blog's table / import click", measure_time_ratio(blog, rounds=100), 1.15)
    curve = build_cli_command("--curve 100=71%,200=76%,400=80%,800=83% --require 86%")
    print_row("a forecast / import click", measure_time_ratio(curve, rounds=30), 1.5)
    fine_range = "0.0001:0.1:0.0001"
    grid = build_cli_command(
        f"--space terms --card {LOAN_CARDINALITIES} --epsilon {fine_range} --delta {fine_range}"
    )
    loop = [sys.executable, "-c", BASELINE_LOOP.format(1000, 1000)]
    print_row("1,000 x 1,000 grid / plain loop", measure_time_ratio(grid, loop), 1 / 3)
    print_row(
        "its first row / import click", measure_time_ratio(partial(read_first_row, grid), rounds=20)
    )
    print_row(
        "its memory / that of the blog's table",
        measure_peak_megabytes(grid) / measure_peak_megabytes(blog),
    )
    tall = build_cli_command(
        f"--space terms --card {LOAN_CARDINALITIES} --epsilon 0.000001:0.1:0.000001"
    )
    loop = [sys.executable, "-c", BASELINE_LOOP.format(100_000, 5)]
    print_row("100,000 x 5 grid / plain loop", measure_time_ratio(tall, loop), 0.5)
    sweep = build_cli_command("--space vc --vc 1:100000 --epsilon 5% --delta 5%")
    print_row("100,000 VC dimensions / that loop", measure_time_ratio(sweep, loop, 3))
    default_grid = "--space vc --vc 1000 --bound best"
    dense_grid = build_cli_command(
        f"{default_grid} --epsilon 0.001:0.1:0.001 --delta 0.001:0.1:0.001"
    )
    print_row(
        "a row of 10,000 under best / a row of 25",
        measure_time_ratio(dense_grid, build_cli_command(default_grid), 3) / 400,
        1.0,
    )
