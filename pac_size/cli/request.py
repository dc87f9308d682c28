"""Parse the options into a request in which every row has a solution."""

import re
from typing import NamedTuple

from pac_size.cli.axes import MAX_ROWS, get_axis_extremes, parse_axes, parse_axis
from pac_size.cli.blog_grid import is_blog_grid
from pac_size.cli.options import FILE_OPTIONS, Options
from pac_size.cli.output import has_header, parse_output_format, parse_selected_columns
from pac_size.cli.sweeps import Sweep
from pac_size.cli.terminal import write_stderr
from pac_size.core import blog
from pac_size.core.problems.problem import DEFAULT_DELTA
from pac_size.core.spaces.families import FAMILIES
from pac_size.exceptions import (
    InvalidParameterError,
    LimitExceededError,
    ParameterCombinationError,
)
from pac_size.messages import quote_value
from pac_size.parameters import definitions, parsing
from pac_size.parameters.definitions import (
    PROBLEM_PARAMETERS,
    REAL_FEATURES_PARAMETER,
    SPACE_PARAMETERS,
)
from pac_size.parameters.spaces import check_options_used, find_family_name
from pac_size.reporting.columns import COLUMNS, DatasetSummary, check_printable
from pac_size.reporting.formatters import STREAMING_FORMATS
lazy from pac_size.cli.features import read_features

_DEFAULT_RANGE = "0.01:0.05:0.01"
_SOLVABLE_PARAMETERS = ("epsilon", "delta", "samples")
_MAX_BUFFERED_ROWS = 100_000
_MAX_REPORTS = 100


class Request(NamedTuple):
    """A validated sweep and its output settings."""

    sweep: Sweep
    columns: list[str]
    header: bool
    format: str
    dataset_summary: DatasetSummary | None
    hint: str
    """A note that is printed only if standard output is a terminal."""


def parse_request(options: Options) -> Request:
    """Parse and validate `options`. Any table is read last, because that is the slowest step."""
    sweep, output_format = _parse_sweep(options), parse_output_format(options)
    selected_columns = parse_selected_columns(options["columns"], COLUMNS)
    _check_row_count(sweep, output_format, options)
    dataset_summary = None
    if options["data"][1:]:
        raise ParameterCombinationError(
            "`data` is given more than once, but a sample size is for one table. Give one."
        )
    if options["data"]:
        sweep, dataset_summary = _apply_table(sweep, options)
        _check_row_count(sweep, output_format, options)
    for problem in sweep.iter_boundary_cases():
        columns, header = (
            (selected_columns, False)
            if selected_columns
            else _get_default_columns(sweep, problem.columns)
        )
        check_printable(problem, columns)
    _write_parameter_warnings(sweep, options)
    header = has_header(options, output_format, csv_default=header)
    hint = ""
    if options["bound"] is None and problem.bound == blog.NAME:
        solved_quantity = "size" if problem.solved_column == "samples" else problem.solved_column
        hint = f"Note: this is the blog's method. `bound=best` proves a smaller {solved_quantity}."
    return Request(sweep, columns, header, output_format, dataset_summary, hint)


def _parse_sweep(options: Options) -> Sweep:
    if options["space"] is None:
        log_hint = " A log needs neither, if it is as its tool wrote it." if options["data"] else ""
        raise ParameterCombinationError(
            "`space` is missing. Give test, pair, or a hypothesis space, such as logistic. To "
            "score a table, name its columns in `correct`, `loss`, `predictions` or "
            f"`probabilities`.{log_hint} `help` has a command for each task."
        )
    space_texts = parsing.parse_list("space", options["space"])
    names = list(dict.fromkeys(find_family_name(str(text)) for text in space_texts))
    card = ",".join(text.strip().removesuffix(",") for text in options["card"])
    feature_texts = {"card": card if options["card"] else None, "real": options["real"]}
    check_options_used(names, feature_texts | {key: options[key] for key in SPACE_PARAMETERS})
    if not options["data"]:
        _check_no_table_options(options)

    texts = {**options, **_get_default_texts(options)}
    if "rows" in (texts["samples"] or "").casefold():
        texts["samples"] = "1"  # A placeholder until the table is read.
    axes = parse_axes(definitions.get_problem_parameters(texts), texts)
    if _is_sequential(options) and "pair" not in names:
        swept_names = (key for key in ("epsilon", "delta", "bound") if len(axes.get(key, ())) > 1)
        if not _has_required_value(options) or any(swept_names):
            raise ParameterCombinationError(
                "`sequential` prints one plan, so give one `epsilon`, and at most one `delta`, as "
                "in `space=test epsilon=2% expected_error=1% sequential=True`."
            )
    if "bound" not in axes:
        extra_parameters = [
            key
            for key, axis in axes.items()
            if key not in _SOLVABLE_PARAMETERS and axis != ["error"]
        ]
        solves_max_errors = all(key in axes for key in _SOLVABLE_PARAMETERS)
        uses_blog_bound = (
            not extra_parameters
            and not solves_max_errors
            and all(name in blog.COLUMNS_BY_SPACE for name in names)
        )
        axes["bound"] = [blog.NAME if uses_blog_bound else "best"]
    features = definitions.parse_features(feature_texts["card"], classes=options["classes"])
    return Sweep(
        dict.fromkeys(names, features),
        parse_axes({"real": REAL_FEATURES_PARAMETER, **SPACE_PARAMETERS}, options),
        axes,
    )


def _get_default_texts(options: Options) -> dict[str, str]:
    """Return defaults for epsilon and delta, where `options` neither sets nor solves for them."""
    if options["require"] is not None:
        return {"delta": str(DEFAULT_DELTA)} if options["delta"] is None else {}
    missing = [name for name in ("epsilon", "delta") if options[name] is None]
    if options["samples"] is not None and options["epsilon"] is None:
        missing.remove("epsilon")
    elif options["samples"] is not None and not (
        options["expected_error"] or options["disagreement"]
    ):
        missing = []
    return dict.fromkeys(
        missing,
        str(DEFAULT_DELTA) if options["explain"] or _is_sequential(options) else _DEFAULT_RANGE,
    )


def _has_required_value(options: Options) -> bool:
    return options["epsilon"] is not None or options["require"] is not None


def _is_sequential(options: Options) -> bool:
    return bool(options["sequential"]) or "sequential" in (options["bound"] or "").casefold()


def _check_no_table_options(options: Options) -> None:
    for option in FILE_OPTIONS:
        if options[str(option.name)] not in (None, (), False):
            raise ParameterCombinationError(f"`{option.name}` describes a table. Add `data=FILE`.")
    if "rows" in (options["samples"] or "").casefold():
        raise InvalidParameterError(
            "samples", options["samples"], "this counts a table's rows. Add `data=FILE`."
        )


def _apply_table(sweep: Sweep, options: Options) -> tuple[Sweep, DatasetSummary]:
    """Return `sweep` with the features and row count of the `data` table, and its summary."""
    features, profile = read_features(options, sweep.features)
    sweep, row_count = sweep._replace(features=features), profile.row_count
    if options["samples"] is not None:
        text = options["samples"].casefold().replace("rows", str(row_count))
        sweep.axes["samples"] = parse_axis("samples", text, PROBLEM_PARAMETERS["samples"])
        if sweep.first_problem.assumes_no_errors:
            raise ParameterCombinationError(
                "`data` with `samples` would assume that the model makes no errors. Give "
                "`errors=K` or `error_rate=R` (`errors=0` if none), or "
                "`guarantee=gap`, which holds for any error rate. To score a column, "
                "name it in `predictions`."
            )
    class_counts = profile.target and profile.target.column.counts
    baseline_error = 1 - max(class_counts.values()) / row_count if class_counts else None
    has_unseen = any(feature.has_unseen_values for feature in profile.features)
    return sweep, DatasetSummary(
        row_count, _has_required_value(options), has_unseen, baseline_error
    )


def _get_default_columns(sweep: Sweep, problem_columns: tuple[str, ...]) -> tuple[list[str], bool]:
    """Return the default columns of `sweep`, and whether CSV output has a header."""
    varying = [column for column, length in sweep.lengths.items() if length > 1]
    if is_blog_grid(sweep) and set(varying) <= {"epsilon", "delta"}:
        return list(blog.COLUMNS_BY_SPACE[next(iter(sweep.features))]), False
    sweep_columns = (
        column for column in sweep.lengths if column in ("space", *SPACE_PARAMETERS, *varying)
    )
    return [
        *(column for column in sweep_columns if column not in problem_columns),
        *problem_columns,
    ], True


def _check_row_count(sweep: Sweep, output_format: str, options: Options) -> None:
    if options["explain"]:
        max_row_count, condition = _MAX_REPORTS, " with `explain`"
    elif options["plot"] is not None:
        max_row_count, condition = _MAX_BUFFERED_ROWS, " with `plot`"
    elif output_format not in STREAMING_FORMATS:
        max_row_count, condition = (
            _MAX_BUFFERED_ROWS,
            f" with `format={output_format}` (csv and json allow more)",
        )
    else:
        max_row_count, condition = MAX_ROWS, ""
    if sweep.row_count > max_row_count:
        axis_lengths = " x ".join(
            f"{length:,} of `{key}`" for key, length in sweep.lengths.items() if length > 1
        )
        raise LimitExceededError(
            f"The sweep has {sweep.row_count:,} rows ({axis_lengths}), "
            f"and the limit{condition} is {max_row_count:,}. Shorten a list or a range."
        )


def _write_parameter_warnings(sweep: Sweep, options: Options) -> None:
    if options["classes"] and all(FAMILIES[name].held_out for name in sweep.features):
        write_stderr(
            "Note: `classes` has no effect: a test set size holds for any number of classes."
        )
    if "delta" in sweep.axes:
        for warning in definitions.get_parameter_warnings(
            get_axis_extremes(sweep.axes["delta"])[-1]
        ):
            write_stderr(f"Warning: {warning}")
    for option in ("real", "errors", "samples"):
        if (text := options[option]) and re.fullmatch(r"[1-9]\d?(,\d\d\d)+", text):
            write_stderr(
                f"Warning: `{option}` {quote_value(text)} is a list of small numbers. "
                f"For one number, give `{option}={text.replace(',', '')}`."
            )
