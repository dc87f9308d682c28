"""Measure time and peak memory relative to a baseline, and print the results."""

import math
import os
import shlex
import statistics
import subprocess
import sys
import time
from operator import truediv
from pathlib import Path
from types import SimpleNamespace

ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")
}
QUICK_DIVISOR = 5
# Set from the command line by `benchmarks.__main__`.
settings = SimpleNamespace(is_quick=False, include_large=False)
IMPORT_CLICK = [sys.executable, "-c", "import click"]
PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def build_python_command(code):
    return [sys.executable, "-c", code]


def build_cli_command(arguments):
    return [str(Path(sys.executable).with_name("pac-size")), *shlex.split(arguments)]


def run_command(command):
    sink = subprocess.DEVNULL
    subprocess.run(command, stdout=sink, stderr=sink, env=ENVIRONMENT, check=True)


def measure_peak_megabytes(command):
    """Return the peak memory of `command`, run from a small parent whose peak it inherits."""
    return (
        int(
            subprocess.check_output(
                [*build_python_command(PEAK_MEMORY_SCRIPT), *command], env=ENVIRONMENT
            )
        )
        // 1024
    )


def measure_time_ratio(workload, baseline=IMPORT_CLICK, rounds=5):
    """Return the median time of `workload` over that of `baseline`, after one warm-up round.

    Each is a command or a function. They alternate, so that machine load affects both.
    """
    if settings.is_quick:
        rounds = math.ceil(rounds / QUICK_DIVISOR)
    times = [], []
    for _ in range(rounds + 1):
        for job, seconds in zip((workload, baseline), times, strict=True):
            start = time.perf_counter()
            job() if callable(job) else run_command(job)
            seconds.append(time.perf_counter() - start)
    return statistics.median(map(truediv, times[0][1:], times[1][1:], strict=True))


def print_row(label, *values):
    cells = (f"{value:10.2f}" if isinstance(value, float) else f"{value:>10}" for value in values)
    print(f"{label:<62}{''.join(cells)}", flush=True)
