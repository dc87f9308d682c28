"""Output formats, reports and plots."""

from benchmarks.timing import build_cli_command, measure_time_ratio, print_row
from pac_size.reporting.formatters import FORMATS


def run_section(output_directory):
    print_row("OUTPUT / IMPORT CLICK", "25 rows", "10,000")
    small = "--space vc --vc 100"
    large = f"{small} --epsilon 0.001:0.1:0.001 --delta 0.001:0.1:0.001"
    for option in [*(f"--format {name}" for name in FORMATS), "--columns samples,necessary"]:
        print_row(
            option,
            *(
                measure_time_ratio(build_cli_command(f"{rows} {option}"), rounds=2)
                for rows in (small, large)
            ),
        )
    print_row("--explain, one row", measure_time_ratio(build_cli_command(f"{small} --explain")))
    print_row(
        "--plot",
        measure_time_ratio(
            build_cli_command(f"{small} --plot {output_directory}/plot.png"), rounds=2
        ),
    )
