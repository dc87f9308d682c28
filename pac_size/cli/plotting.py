"""`--plot`: validate the path, and write a task's figure to it."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import cycle, tee
from pathlib import Path

lazy from matplotlib.figure import Figure

from pac_size.cli.options import Options
from pac_size.cli.terminal import write_stderr
from pac_size.core.problems.problem import Row
from pac_size.exceptions import FileError, InvalidParameterError
from pac_size.messages import quote_value
from pac_size.reporting.plot_selection import check_matplotlib_installed, plot_results, plot_sweep
lazy from pac_size.cli.sweeps import Sweep
lazy from pac_size.core.rows import ResultRow
lazy from pac_size.reporting.plot_canvas import render_figure

_FILE_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_supported(path: str) -> None:
    """Validate the suffix of `path` and import matplotlib, to fail before any work."""
    if Path(path).suffix.lower() not in _FILE_SUFFIXES:
        raise InvalidParameterError(
            "plot", path, "give a file name that ends in .png, .svg or .pdf."
        )
    os.environ.pop("MPLBACKEND", None)  # Files need no backend, and this one may be missing.
    check_matplotlib_installed()


def save_results_plot(results: Sequence[ResultRow], path: str) -> None:
    """Plot the rows of an evaluation or a forecast, `results`, to `path`."""
    check_plot_supported(path)
    _save_figure(plot_results(results), path)


def save_sweep_plot(solution_rows: Iterable[Row], sweep: Sweep, options: Options) -> list[Row]:
    """Plot the `solution_rows` of `sweep` to the path in `options`, and return them as a list."""
    check_plot_supported(options["plot"])
    plotted_rows, output_rows = tee(solution_rows)
    # Under `best`, the cell names the selected bound, which varies along a line.
    rows = (row | {"bound": bound} for row, bound in zip(plotted_rows, cycle(sweep.axes["bound"])))
    default_columns = [column for column in sweep.lengths if options[column] is None]
    figure = plot_sweep(rows, sweep.first_problem, sweep.lengths, sweep.row_count, default_columns)
    _save_figure(figure, options["plot"])
    return list(output_rows)


def _save_figure(figure: Figure, path: str) -> None:
    """Write `figure` to `path` atomically."""
    image_bytes, has_missing_glyphs = render_figure(figure, Path(path).suffix[1:].lower())
    try:
        output_path = Path(path).resolve()
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(output_path.stat().st_mode):
                raise FileError(
                    f"`plot` {quote_value(path)}: cannot write it: it is not a regular file, "
                    "and is not replaced. Give the path of a new or a regular file."
                )
        with tempfile.TemporaryDirectory(dir=output_path.parent) as temporary_directory:
            temporary_path = Path(temporary_directory, output_path.name)
            temporary_path.write_bytes(image_bytes)
            if output_path.exists():
                shutil.copymode(output_path, temporary_path)
            temporary_path.replace(output_path)
    except FileError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        hint = "Give a path in an existing, writable directory."
        raise FileError(f"`plot` {quote_value(path)}: cannot write it: {reason}. {hint}") from None
    if has_missing_glyphs:
        write_stderr(
            "Warning: the plot's font lacks some letters, which show as boxes. An .svg has them."
        )
