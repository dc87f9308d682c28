"""Test plans, confidence intervals, paired comparisons and their extreme cases."""

import sys
from functools import partial

import pac_size
from benchmarks.timing import build_cli_command, measure_time_ratio, print_row
from benchmarks.workloads import GRID, format_options, measure_cli_and_api


def run_section(_output_directory):
    print_row("TEST SETS / IMPORT CLICK (at most 3 and 10)", "one", "API", "25 rows", "API")
    single_case, grid = {"epsilon": [0.023], "delta": [0.04]}, {"epsilon": GRID, "delta": GRID}
    two_sided = {"guarantee": "two-sided"}
    for name, problem in [
        ("test", {"expected_error": 0.008}),
        ("test", two_sided),
        ("test", two_sided | {"error_rate": 0.12}),
        ("test", two_sided | {"expected_error": 0.12}),
        ("test", {"samples": 3000, "share": 0.04}),
        ("pair", {"disagreement": 0.13}),
        ("test", {"population": 7000, "expected_error": 0.008}),
        ("test", {"population": 10**12, "expected_error": 0.008}),
        ("test", two_sided | {"population": 7000}),
        ("test", two_sided | {"population": 10**12}),
    ]:
        print_row(
            f"{name} {format_options(problem)}",
            *measure_cli_and_api(name, {}, problem, single_case),
            *measure_cli_and_api(name, {}, problem, grid),
        )
    interval_options = two_sided | {"samples": 3000}
    counts = ({"errors": errors, "delta": [0.05]} for errors in ([170], range(0, 500, 20)))
    print_row(
        "confidence intervals",
        *(
            x
            for sweep_values in counts
            for x in measure_cli_and_api("test", {}, interval_options, sweep_values)
        ),
    )
    print_row(
        "a sequential test",
        *measure_cli_and_api(
            "test", {}, {"expected_error": 0.014, "bound": "sequential"}, single_case
        ),
    )
    curve = partial(pac_size.forecast, [90, 300, 700, 950], [0.6, 0.7, 0.74, 0.75], require=0.78)
    print_row("a forecast through the API", "", measure_time_ratio(curve))
    interval = (
        "from statsmodels.stats.proportion import *; proportion_confint(9, 99, method='beta')"
    )
    print_row(
        "statsmodels, for one interval",
        measure_time_ratio([sys.executable, "-c", interval], rounds=3),
    )
    print_row("EXTREME CASES / IMPORT CLICK", "ratio")
    for arguments in [
        "test --guarantee two-sided --epsilon 0.01%",
        "pair --disagreement 20% --epsilon 0.1%",
        "pair --disagreement 6% --require -1%",
        "pair --disagreement 50% --require -0.25% --power 0.95",
        "pair --disagreement 0.5 --epsilon 0.00025 --delta 1e-6 --power 0.95",
        "test --epsilon 1e-6 --expected-error 6e-7 --sequential",
        "test --epsilon 1e-9 --expected-error 0.999e-9",
        "test --epsilon 0.05 --delta 0.5 --error-rate 0.04999999",
    ]:
        print_row(
            arguments[:60],
            measure_time_ratio(build_cli_command(f"--delta 0.05 --space {arguments}"), rounds=2),
        )
