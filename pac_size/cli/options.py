"""The click options. Their values remain text until a task parses them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click
lazy from click.shell_completion import CompletionItem

from pac_size import __version__
from pac_size.cli.terminal import format_flag, write_stderr
from pac_size.core.spaces.families import FAMILIES
from pac_size.evaluation.parameters import EVALUATION_PARAMETERS
from pac_size.parameters.definitions import (
    PROBLEM_PARAMETERS,
    REAL_FEATURES_PARAMETER,
    SPACE_PARAMETERS,
    Parameter,
)
from pac_size.reporting.columns import COLUMNS
from pac_size.reporting.formatters import FORMATS
lazy from pac_size.cli.help import HELP_TOPICS, format_help

type Options = Mapping[str, Any]


def _create_option(
    name: str, metavar: str, help_text: str, choices: Iterable[str] = (), **settings: Any
) -> click.Option:
    def complete_choice(
        _context: click.Context, _parameter: click.Parameter, incomplete: str
    ) -> list[str]:
        prefix, comma, last_item = incomplete.rpartition(",")
        return [
            prefix + comma + choice for choice in choices if choice.startswith(last_item.casefold())
        ]

    if choices:
        settings["shell_complete"] = complete_choice
    if not settings.pop("multiple", False):
        settings["callback"] = _select_last_value
    return click.Option(
        [format_flag(name)], metavar=metavar, help=help_text, multiple=True, **settings
    )


def _select_last_value(
    context: click.Context, option: click.Parameter, texts: list[str]
) -> str | None:
    if len(set(texts)) > 1 and not context.resilient_parsing:
        write_stderr(
            f"Warning: `{option.name}` is given more than once, and only the last value is used."
        )
    return texts[-1] if texts else None


def _create_parameter_option(name: str, parameter: Parameter) -> click.Option:
    if parameter.metavar:
        return _create_option(name, parameter.metavar, parameter.help, parameter.choices)
    return _create_flag(name, parameter.help, default=None)


def _create_flag(name: str, help_text: str, **settings: Any) -> click.Option:
    return click.Option([format_flag(name)], is_flag=True, help=help_text, **settings)


def _create_print_settings(get_text: Callable[[click.Context, Any], str]) -> dict[str, Any]:
    """Return the settings of an eager option that prints the result of `get_text` and exits."""

    def print_and_exit(context: click.Context, _parameter: click.Parameter, value: Any) -> None:
        if value not in (None, False) and not context.resilient_parsing:
            click.echo(get_text(context, value))
            context.exit()

    return {"is_eager": True, "expose_value": False, "callback": print_and_exit}


def _format_help_text(context: click.Context, topic: str) -> str:
    """Call `format_help`. A module-level reference to it would trigger its lazy import."""
    return format_help(context, topic)


def _complete_topic(
    _context: click.Context, _parameter: click.Parameter, incomplete: str
) -> list[str]:
    return [topic for topic in (*HELP_TOPICS, "all") if topic.startswith(incomplete)]


def _complete_path(
    _context: click.Context, _parameter: click.Parameter, incomplete: str
) -> list[Any]:
    return [CompletionItem(incomplete, type="file")]


# click's own help option and Path type load translations, which costs about 5% of a run.
HELP = click.Option(
    ["-h", "--help"],
    is_flag=False,
    flag_value="jobs",
    metavar="[TOPIC]",
    help="Show the overview, one topic, or all.",
    shell_complete=_complete_topic,
    **_create_print_settings(_format_help_text),
)
_PATH_SETTINGS: Any = {"shell_complete": _complete_path}
_PARAMETERS = {
    "real": REAL_FEATURES_PARAMETER,
    **SPACE_PARAMETERS,
    **PROBLEM_PARAMETERS,
    **EVALUATION_PARAMETERS,
}

FILE_OPTIONS = [
    _create_option("target", "COL", "The column of true class labels."),
    _create_option("drop", "COLS", "Columns to exclude.", multiple=True),
    _create_option(
        "categorical", "COLS", "Columns to read as categories, verbatim.", multiple=True
    ),
    _create_option(
        "na_values", "TOKENS", "Tokens for a missing value, such as N/A,?", multiple=True
    ),
    _create_option("continuous", "COLS", "Columns to read as real numbers.", multiple=True),
    _create_option("bins", "N", "Count each continuous column as N categories."),
    _create_flag("headerless", "The file has no header: columns are numbered from 1."),
    _create_option("sheet", "NAME", "The sheet of a workbook. Default: the first visible."),
    _create_option("separator", "CHAR", "The field separator: a character, tab or space."),
    _create_option("encoding", "NAME", "The text encoding, such as iso-8859-7."),
]
OPTIONS = [
    _create_option(
        "space", "NAMES", "A hypothesis space to train; test for a held-out set; or pair.", FAMILIES
    ),
    _create_option(
        "card", "C,C", "Cardinality of each categorical feature; 2x10 is ten of 2.", multiple=True
    ),
    _create_option("classes", "C", "Number of classes. Default: 2."),
    *(_create_parameter_option(name, parameter) for name, parameter in _PARAMETERS.items()),
    _create_option(
        "curve",
        "POINTS",
        "A learning curve: size=accuracy,size=accuracy; with --data, the two columns.",
    ),
    _create_option(
        "data",
        "FILE",
        "CSV, JSON, Parquet, a workbook, a log or a directory of logs; - is standard input.",
        multiple=True,
        **_PATH_SETTINGS,
    ),
    _create_option(
        "predictions",
        "COLS",
        "Columns of predicted classes, to score against --target.",
        multiple=True,
    ),
    _create_option(
        "correct",
        "COLS",
        "Columns of scores, where higher is better: 1/0, yes/no, 0.75. A nested field is a.b.",
        multiple=True,
    ),
    _create_option(
        "loss",
        "COLS",
        "Columns of losses, where lower is better, such as a word error rate.",
        multiple=True,
    ),
    _create_option(
        "probabilities",
        "COLS",
        "Columns of probabilities or logits of --positive, for ROC AUC or --threshold.",
        multiple=True,
    ),
    _create_option(
        "judge",
        "COLS",
        "Columns of a judge's scores on all rows, one for each column of --correct.",
        multiple=True,
    ),
    _create_option("model_column", "COL", "In a long table, the column of model names."),
    _create_option("by", "COL", "Group by this column: one result for each value."),
    _create_option(
        "id",
        "COLS",
        "The cluster key: rows that share it are one independent example. Also joins files.",
        multiple=True,
    ),
    *FILE_OPTIONS,
    _create_option("format", "NAME", f"{', '.join(FORMATS)}. Default: csv.", FORMATS),
    _create_option("columns", "NAMES", "Print only these columns, with no header in CSV.", COLUMNS),
    click.Option(["--header/--no-header"], default=None, help="Print a header, or do not."),
    _create_flag("explain", "Print a report, with its formula and assumptions, instead of rows."),
    _create_option("plot", "FILE", "Also plot the rows to a PNG, SVG or PDF.", **_PATH_SETTINGS),
    _create_flag(
        "version",
        "Show the version.",
        **_create_print_settings(lambda *_: f"pac-size {__version__}"),
    ),
]
