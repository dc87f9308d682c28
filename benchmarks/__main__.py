"""Time pac-size against its baselines. POSIX only.

Each timing is a median of ratios from this run, with the two sides alternating.
"""

import argparse
import tempfile
from importlib import import_module

from benchmarks.timing import QUICK_DIVISOR, settings

# Each section is a module of this package that defines `run_section(output_directory)`.
DEFAULT_SECTIONS = (
    "targets",
    "spaces",
    "bounds",
    "held_out",
    "output",
    "scoring",
    "tables",
    "logs",
    "auc",
    "averages",
)
OPTIONAL_SECTIONS = ("sizes", "judge", "auc_coverage", "averages_coverage", "projection_coverage")


def run_benchmarks():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        choices=DEFAULT_SECTIONS + OPTIONAL_SECTIONS,
        metavar="SECTION",
        help=f"%(choices)s (default: all except {', '.join(OPTIONAL_SECTIONS)})",
    )
    parser.add_argument(
        "--quick", action="store_true", help=f"run 1/{QUICK_DIVISOR} of the timing rounds"
    )
    parser.add_argument(
        "--large",
        action="store_true",
        help="add tables of 10 million rows, which take minutes and 600 MB of disk",
    )
    arguments = parser.parse_args()
    settings.is_quick, settings.include_large = arguments.quick, arguments.large
    for section in arguments.sections or DEFAULT_SECTIONS:
        with tempfile.TemporaryDirectory() as output_directory:
            import_module(f"benchmarks.{section}").run_section(output_directory)


if __name__ == "__main__":
    run_benchmarks()
