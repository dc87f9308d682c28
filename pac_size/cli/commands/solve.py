"""The solve task: sample sizes and bounds, as rows, a report or a plot."""

import sys
from collections.abc import Callable, Iterable, Iterator

from pac_size.cli.blog_grid import format_grid_rows, is_blog_grid, iter_grid_rows
from pac_size.cli.options import Options
from pac_size.cli.output import format_reports
from pac_size.cli.request import Request, parse_request
from pac_size.cli.terminal import show_progress, write_stderr, write_stdout
from pac_size.core.problems.problem import Row
from pac_size.reporting.columns import get_solution_cells
from pac_size.reporting.formatters import FORMATS, STREAMING_FORMATS
lazy from pac_size.cli.plotting import save_sweep_plot
lazy from pac_size.reporting.solution_report import build_solution_report


def run_solve(options: Options) -> bool:
    """Print the solutions for `options`, and return False if `require` is not certified."""
    request = parse_request(options)
    with show_progress(
        "Solving", request.sweep.row_count, enabled=not sys.stdout.isatty()
    ) as advance_progress:
        write_stdout(_format_output(request, options, advance_progress))
    if request.hint and sys.stdout.isatty() and not options["explain"]:
        write_stderr(request.hint)
    sets_exit_status = (
        options["require"] is not None and "certified" in request.sweep.first_problem.columns
    )
    return not sets_exit_status or all(
        solution.certified for solution in request.sweep.iter_solutions()
    )


def _format_output(
    request: Request, options: Options, advance_progress: Callable[[int], None]
) -> Iterator[str]:
    sweep, columns, header = request.sweep, request.columns, request.header
    uses_blog_grid = is_blog_grid(sweep)
    rows: Iterable[Row] = (
        iter_grid_rows(sweep, columns)
        if uses_blog_grid
        else _iter_solution_rows(request, advance_progress)
    )
    if options["plot"] is not None:
        # Drawn first, so that an unwritable path leaves no partial output.
        rows = save_sweep_plot(rows, sweep, options)
    if options["explain"]:
        reports = (
            build_solution_report(solution, request.dataset_summary)
            for solution in sweep.iter_solutions()
        )
        return format_reports(reports, request.format)
    if uses_blog_grid and (streaming_format := STREAMING_FORMATS.get(request.format)):
        return streaming_format.join_rows(
            format_grid_rows(sweep, columns, streaming_format, advance_progress), columns, header
        )
    return FORMATS[request.format](rows, columns, header)


def _iter_solution_rows(request: Request, advance_progress: Callable[[int], None]) -> Iterator[Row]:
    """Yield the rows of `request`, computing only its selected columns."""
    has_warned = False
    for solution in request.sweep.iter_solutions():
        if not has_warned and (infeasibility_reason := solution.shortfall):
            has_warned = True
            write_stderr(f"Note: {infeasibility_reason}. Remove `samples` to see how many suffice.")
        advance_progress(1)
        for row in solution.stages or [solution]:
            yield get_solution_cells(row, request.columns)
