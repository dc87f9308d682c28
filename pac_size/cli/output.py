"""The output options that all tasks share: format, columns and header."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from pac_size.cli.options import Options
from pac_size.cli.terminal import format_cli_options, write_stderr
from pac_size.core.problems.problem import Row
from pac_size.exceptions import ParameterCombinationError
from pac_size.parameters import parsing
from pac_size.reporting.formatters import FORMATS
lazy from pac_size.reporting.document import render_report

_OUTPUT_OPTIONS = ("format", "columns", "header", "explain", "plot")
_READ_OPTIONS = ("headerless", "sheet", "separator", "encoding")


def check_options_supported(
    options: Options, supported: Collection[str], task_description: str
) -> None:
    """Raise if `options` sets one that is not in `supported` and is not an output or read option.

    `task_description` ends the error message.
    """
    common_options = (*_OUTPUT_OPTIONS, *_READ_OPTIONS) if options["data"] else _OUTPUT_OPTIONS
    for name, value in options.items():
        if name not in (*supported, *common_options) and value not in (None, (), False):
            raise ParameterCombinationError(f"`{name}` does not apply to {task_description}")


def parse_output_format(options: Options) -> str:
    """Return the output format in `options`. Raise if `explain` would ignore an output option."""
    output_format = (
        "csv"
        if options["format"] is None
        else parsing.parse_choice("format", options["format"], FORMATS)
    )
    for option in ("format", "columns", "header"):
        if (
            options["explain"]
            and options[option] is not None
            and (option, output_format) != ("format", "markdown")
        ):
            raise ParameterCombinationError(
                f"`{option}` formats rows, but `explain` prints a report. Remove one of them."
            )
    if output_format == "json" and options["header"] is False:
        write_stderr("Warning: `no_header` has no effect on JSON, where each row has its keys.")
    return output_format


def has_header(options: Options, output_format: str, *, csv_default: bool) -> bool:
    """Return the header flag in `options`. The default is `csv_default` for CSV, else True."""
    return (
        (csv_default or output_format != "csv")
        if options["header"] is None
        else bool(options["header"])
    )


def parse_selected_columns(text: str | None, available_columns: Sequence[str]) -> list[str]:
    """Parse `text` as distinct names from `available_columns`. None gives an empty list."""
    names = [] if text is None else parsing.parse_list("columns", text)
    return list(
        dict.fromkeys(parsing.parse_choice("columns", name, available_columns) for name in names)
    )


def format_table(rows: Sequence[Row], options: Options, output_format: str) -> Iterator[str]:
    """Format `rows`, which share their keys, in `output_format` with the columns in `options`."""
    selected_columns = parse_selected_columns(options["columns"], list(rows[0]))
    header = has_header(options, output_format, csv_default=not selected_columns)
    return FORMATS[output_format](rows, selected_columns or list(rows[0]), header)


def format_reports(
    reports: Iterable[Mapping[str, Iterable[str]]], output_format: str
) -> Iterator[str]:
    """Render `reports` in `output_format`, separated by horizontal rules."""
    separator = ""
    for sections in reports:
        yield separator + render_report(
            sections, format_cli_options, markdown=output_format == "markdown"
        )
        separator = f"\n{'-' * 80}\n\n"
