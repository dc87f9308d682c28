"""`--curve`: from the points of a learning curve to a forecast."""

from pac_size.cli.axes import parse_axis
from pac_size.cli.options import Options
from pac_size.cli.output import (
    check_options_supported,
    format_reports,
    format_table,
    parse_output_format,
)
from pac_size.cli.terminal import write_stderr, write_stdout
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.forecasting.groups import compute_forecasts, describe_skipped_groups
from pac_size.forecasting.points import CURVE_EXAMPLE, Point, is_missing_value, parse_points
from pac_size.messages import escape_text
from pac_size.parameters.definitions import FORECAST_PARAMETERS, PROBLEM_PARAMETERS, parse_arguments
lazy from pac_size.cli.files import open_table
lazy from pac_size.cli.plotting import save_results_plot
lazy from pac_size.forecasting.file_input import find_curve_columns, read_points
lazy from pac_size.reporting.forecast_report import build_forecast_report
lazy from pac_size.reporting.table_profile import describe_file, format_profile_lines

_SUPPORTED_OPTIONS = ("curve", "samples", "data", *FORECAST_PARAMETERS)
_FILE_OPTIONS = ("by", "drop", "na_values")
_MAX_ROWS = 100_000


def run_forecast(options: Options) -> None:
    """Print the forecast for the learning curve in `options`."""
    for name in _FILE_OPTIONS:
        if options.get(name) and not options["data"]:
            raise ParameterCombinationError(
                f"`{name}` applies to the columns of a file. Add `data=FILE`."
            )
    supported = (*_SUPPORTED_OPTIONS, *_FILE_OPTIONS)
    check_options_supported(
        options,
        supported,
        f"a forecast. Give {CURVE_EXAMPLE}, and any required accuracy as `require`.",
    )
    output_format = parse_output_format(options)
    arguments = parse_arguments(FORECAST_PARAMETERS, options)
    samples = None
    if options["samples"] is not None:
        samples = parse_axis("samples", options["samples"], PROBLEM_PARAMETERS["samples"])
        if len(samples) > _MAX_ROWS:
            raise InvalidParameterError(
                "samples", options["samples"], f"the limit is {_MAX_ROWS:,} rows."
            )
    points = _read_curve_file(options) if options["data"] else list(parse_points(options["curve"]))
    if samples and len(samples) * len({point.group for point in points}) > _MAX_ROWS:
        hint = f"the limit is {_MAX_ROWS:,} rows over all the groups of `by`."
        raise InvalidParameterError("samples", options["samples"], hint)
    sizes = None if samples is None else list(samples)
    rows = compute_forecasts(points, arguments.get("scale"), sizes, arguments.get("require"))
    if missing_count := sum(is_missing_value(str(point.score)) for point in points):
        write_stderr(f"Note: {missing_count:,} of the scores are missing, and left out.")
    for note in describe_skipped_groups(rows):
        write_stderr(f"Note: {note}")
    if options["explain"]:
        texts = format_reports([build_forecast_report(rows)], output_format)
    else:
        texts = format_table([row.cells for row in rows], options, output_format)
    if options["plot"] is not None:
        save_results_plot(rows, options["plot"])
    write_stdout(texts)


def _read_curve_file(options: Options) -> list[Point]:
    path, *extra_paths = options["data"]
    if extra_paths:
        raise ParameterCombinationError(
            "`data` is given several times, and a curve is one table. Give one."
        )
    size_column = options["curve"].split(",")[0]
    with open_table(path, options, size_column, reads_all_columns=True) as (table, report_progress):
        columns = find_curve_columns(table, options["curve"], options["by"], options["drop"])
        points = read_points(table, columns, options.get("na_values") or (), report_progress)
    scores = columns.is_error_by_score
    score_descriptions = [
        f"{escape_text(table.names[column])} (as {'error rates' if is_error else 'accuracies'})"
        for column, is_error in scores.items()
    ]
    lines = describe_file(path, table, len(points) // len(scores), {})
    roles = {"sizes": [table.format_column_name(columns.size)], "scores": score_descriptions}
    if columns.group is not None:
        roles["groups"] = [table.format_column_name(columns.group)]
    write_stderr("\n".join([*lines, *format_profile_lines(roles, {})]))
    return points
