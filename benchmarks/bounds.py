"""Every bound and guarantee, solved for samples, epsilon and delta."""

from benchmarks.timing import print_row
from benchmarks.workloads import GRID, LOAN_CARDINALITIES, format_options, measure_cli_and_api

PROBLEMS = [
    *({"bound": name} for name in ("blog", "best", "moment", "binomial", "hoeffding", "occam")),
    *({"bound": name} for name in ("blumer", "lfd", "anytime")),
    {"bound": "chernoff", "noise": 0.1},
    *({"bound": "best", "guarantee": name} for name in ("gap", "two-sided", "excess")),
    {"bound": "best", "errors": 100},
    {"bound": "best", "error_rate": 0.005},
]


def run_section(_output_directory):
    print_row(
        "25 ROWS ON THE LOAN 2-CNF / IMPORT CLICK, CLI then API",
        *["samples", "epsilon", "delta"] * 2,
    )
    samples = [10**6, 10**7, 10**8, 10**9, 10**10]
    directions = [
        {"epsilon": GRID, "delta": GRID},
        {"samples": samples, "delta": GRID},
        {"samples": samples, "epsilon": GRID},
    ]
    for problem in PROBLEMS:
        pairs = [
            measure_cli_and_api("kcnf", {"card": LOAN_CARDINALITIES, "k": 2}, problem, sweep_values)
            for sweep_values in directions
        ]
        print_row(format_options(problem), *(pair[side] for side in (0, 1) for pair in pairs))
