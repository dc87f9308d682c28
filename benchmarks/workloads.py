"""Problems that several sections solve, through both the CLI and the API."""

from functools import partial
from itertools import product

import pac_size
from benchmarks.timing import build_cli_command, measure_time_ratio

LOAN_CARDINALITIES = "2,2,3,3,5,10,3,3,5,5"
GRID = [0.01, 0.02, 0.03, 0.04, 0.05]


def format_options(keywords):
    return " ".join(f"--{key.replace('_', '-')} {value}" for key, value in keywords.items())


def solve_with_api(name, keywords, problem, rows):
    hypothesis_space = pac_size.space(name, **keywords)
    for row in rows:
        pac_size.solve(hypothesis_space, **problem, **row)


def measure_cli_and_api(name, keywords, problem, sweep_values):
    """Return the times of the CLI and the API for `sweep_values`, relative to importing click."""
    sweep_options = {key: ",".join(map(str, values)) for key, values in sweep_values.items()}
    rows = [dict(zip(sweep_values, row, strict=True)) for row in product(*sweep_values.values())]
    command = build_cli_command(
        f"--space {name} {format_options(keywords | problem | sweep_options)}"
    )
    return measure_time_ratio(command), measure_time_ratio(
        partial(solve_with_api, name, keywords, problem, rows)
    )
