"""Profiling tables, against pandas and Polars."""

import random
from pathlib import Path

from benchmarks.timing import (
    build_cli_command,
    build_python_command,
    measure_peak_megabytes,
    measure_time_ratio,
    print_row,
    settings,
)


def write_table(path, rows):
    """Write `rows` rows of three continuous columns, seven categorical columns and the label."""
    generator = random.Random(1)
    categories = [
        ["north", "south", "east", "west"],
        ["clerk", "manager", "teacher", "driver", "nurse", "retired"],
        ["yes", "no"],
        "01234",
        "ABCDE",
        ["web", "branch", "phone"],
        ["12", "24", "36", "60"],
        ["yes", "no"],
    ]
    with path.open("w") as file:
        file.write("age,income,score,a,b,c,d,e,f,g,label\n")
        for _ in range(rows):
            age, income = generator.randint(18, 80), generator.lognormvariate(10, 0.5)
            numbers = f"{age},{income:.2f},{generator.random():.4f}"
            file.write(f"{numbers},{','.join(map(generator.choice, categories))}\n")


def run_section(output_directory):
    print_row("A TABLE / ITS BASELINE", "ratio", "at most")
    path = Path(output_directory, "table.csv")
    command = build_cli_command(f"--space linear --data {path} --target label")
    pandas = build_python_command(f"import pandas; pandas.read_csv({str(path)!r}).nunique()")
    unique = "select(polars.all().n_unique()).collect(engine='streaming')"
    polars = build_python_command(f"import polars; polars.scan_csv({str(path)!r}).{unique}")
    write_table(path, 1000)
    print_row("1,000 rows / import click", measure_time_ratio(command, rounds=9), 4.0)
    write_table(path, 10**6)
    print_row("1 million rows / pandas", measure_time_ratio(command, pandas, 9))
    if settings.include_large:
        write_table(path, 10**7)
        print_row("10 million rows / pandas", measure_time_ratio(command, pandas), 0.43)
        print_row("10 million rows / Polars", measure_time_ratio(command, polars))
        print_row("its memory, in MB", measure_peak_megabytes(command), 1000)

    generator, tall = random.Random(2), Path(output_directory, "tall.csv")
    for file, rows, columns in ((path, 300, 20_000), (tall, 600_000, 10)):
        names = ",".join(f"x{column}" for column in range(columns))
        cells = (",".join(f"{generator.random():.4f}" for _ in range(columns)) for _ in range(rows))
        file.write_text(
            f"{names},label\n" + "".join(f"{row},{generator.choice('ab')}\n" for row in cells)
        )
    tall_command = build_cli_command(f"--space linear --data {tall} --target label")
    print_row(
        "20,000 columns / a tall table of that size",
        measure_time_ratio(command, tall_command, 9),
        3.0,
    )
