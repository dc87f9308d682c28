"""The evaluate task: from files of predictions or scores to confidence intervals."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from pac_size.cli.axes import parse_axes
from pac_size.cli.logs import find_logs, load_log_dataset
from pac_size.cli.options import Options
from pac_size.cli.output import (
    check_options_supported,
    format_reports,
    format_table,
    parse_output_format,
)
from pac_size.cli.terminal import write_stderr, write_stdout
from pac_size.core.numerics.digits import format_percentage
from pac_size.evaluation.evaluate import evaluate_models, is_requirement_met, suggest_options
from pac_size.evaluation.file_input import ColumnOptions
from pac_size.evaluation.notes import describe_cluster_weighting
from pac_size.evaluation.parameters import EVALUATION_PARAMETERS
from pac_size.evaluation.results import EvaluationResult
from pac_size.evaluation.settings import (
    INPUT_PARAMETERS,
    EvaluationSettings,
    InputParameter,
    create_settings,
)
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.messages import quote_value
from pac_size.parameters.definitions import get_parameter_warnings
from pac_size.parameters.spaces import find_family_name
lazy from pac_size.cli import plotting
lazy from pac_size.cli.datasets import load_scored_dataset
lazy from pac_size.reporting.evaluation_report import build_evaluation_report

_EXAMPLE = "`data=predictions.csv target=label predictions=old,new`"
_SUPPORTED = ("data", "space", *INPUT_PARAMETERS, *ColumnOptions._fields, *EVALUATION_PARAMETERS)
_MAX_SWEEP_LENGTH = 1000
_MAX_ROW_NOTES = 4


def run_evaluate(options: Options) -> bool:
    """Print the rows for each epsilon and delta in `options`. Return whether any gate passes."""
    check_options_supported(options, _SUPPORTED, f"scoring a file. For example: {_EXAMPLE}.")
    output_format, logs = parse_output_format(options), find_logs(options)
    sweep = _parse_settings(options, has_logs=bool(logs))
    if options["plot"] is not None:
        plotting.check_plot_supported(options["plot"])
    if logs:
        dataset = load_log_dataset(logs, options, sweep[0])
    else:
        dataset = load_scored_dataset(options, sweep[0])
    runs = [evaluate_models(dataset, settings) for settings in sweep]
    for note in (
        *dataset.describe_spelling_choices(),
        *describe_cluster_weighting(dataset, sweep[0]),
        *suggest_options(dataset, runs[0]),
        *_describe_rows(runs[0]),
    ):
        write_stderr(f"Note: {note}")
    max_delta = max(settings.delta for settings in sweep)
    for warning in (*runs[0][0].context.warnings, *get_parameter_warnings(max_delta)):
        write_stderr(f"Warning: {warning}")
    rows = [result.cells for results in runs for result in results]
    if "projected" in (options["columns"] or "").casefold():
        projections = (result.projected_samples for results in runs for result in results)
        rows = [{**row, "projected_samples": n} for row, n in zip(rows, projections, strict=True)]
    if options["explain"]:
        texts = format_reports(map(build_evaluation_report, runs), output_format)
    else:
        texts = format_table(rows, options, output_format)
    if options["plot"] is not None:
        plotting.save_results_plot([row for results in runs for row in results], options["plot"])
    write_stdout(texts)
    return options["require"] is None or all(map(is_requirement_met, runs))


def _describe_rows(results: Sequence[EvaluationResult]) -> Iterator[str]:
    """Yield the notes of the first of `results`, and the projections of the first that fail."""
    yield from islice((note for result in results for note in result.notes), _MAX_ROW_NOTES)
    if results[0].context.settings.require is None or is_requirement_met(results):
        return
    for result in islice((row for row in results if not row.certified), _MAX_ROW_NOTES):
        if size := result.projected_samples:
            keys = (result.cells.get(column) for column in ("model", "group", "threshold"))
            name = ", ".join(quote_value(key) for key in keys if key is not None)
            power = format_percentage(result.context.settings.power)
            yield (
                f"{name} meets the goal on this sample, but is not certified. A new test of about "
                f"{size:,} similar examples would pass with probability {power}. That is a "
                "projection, and holds only as far as this pilot is representative."
            )


def is_log_evaluation(options: Options) -> bool:
    """Return whether `options` ask to score logs, which need no option beside `data`."""
    try:
        check_options_supported(options, _SUPPORTED, "")
    except ParameterCombinationError:
        return False
    return bool(find_logs(options))


def _parse_settings(options: Options, *, has_logs: bool) -> list[EvaluationSettings]:
    parameter: InputParameter = "correct"
    if not has_logs or any(options[name] for name in INPUT_PARAMETERS):
        parameter = _find_input_parameter(options)
    elif options["metric"] is None and options["epsilon"] is None:
        options = {**options, "metric": "score"}
    space = "test" if options["space"] is None else find_family_name(options["space"])
    if space not in ("test", "pair"):
        reason = "a file's models are already trained. Choose test or pair."
        raise InvalidParameterError("space", space, reason)
    axes = parse_axes(EVALUATION_PARAMETERS, options)
    for name, axis in axes.items():
        if len(axis) > (_MAX_SWEEP_LENGTH if name in ("epsilon", "delta") else 1):
            reason = "that is too many values for a file. Give fewer."
            raise InvalidParameterError(name, options[name], reason)
    return [
        create_settings(
            dict(zip(axes, values, strict=True)),
            parameter,
            is_paired=space == "pair",
            has_judge=bool(options["judge"]),
        )
        for values in product(*axes.values())
    ]


def _find_input_parameter(options: Options) -> InputParameter:
    names = [name for name in INPUT_PARAMETERS if options[name]]
    if names[1:]:
        raise ParameterCombinationError(
            f"`{names[0]}` and `{names[1]}` both give the answers. Remove one of them."
        )
    if options["judge"] and not names:
        raise ParameterCombinationError(
            "`judge` needs the column of reference scores in `correct` or `loss`, as in "
            "`data=judged.csv correct=human judge=llm`."
        )
    if (
        not options["data"]
        or not names
        or (names[0] in ("predictions", "probabilities") and options["target"] is None)
    ):
        raise ParameterCombinationError(
            "`data` is scored by its `target` and `predictions`, or by a column of scores, as in "
            f"`data=results.jsonl correct=acc by=subject` or {_EXAMPLE}."
        )
    return names[0]
