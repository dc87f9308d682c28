"""Find the evaluation logs that `--data` names, load them, and print their profile."""

import os
from collections.abc import Sequence
from pathlib import Path

from pac_size.cli.files import materialize_file, report_file_errors
from pac_size.cli.options import Options
from pac_size.cli.terminal import require_extra, write_stderr
from pac_size.exceptions import FileError, InvalidParameterError, ParameterCombinationError
from pac_size.messages import format_truncated_list, quote_value
from pac_size.parameters.parsing import parse_list
from pac_size.readers.logs.registry import Log, identify_log, list_candidate_files, read_runs
lazy from pac_size.evaluation.log_input import (
    LogOptions,
    check_score_values,
    create_log_dataset,
    format_run,
    list_unscored_runs,
    select_scores,
)
lazy from pac_size.evaluation.scored_dataset import ScoredDataset
lazy from pac_size.evaluation.settings import EvaluationSettings
lazy from pac_size.reporting.evaluation_profile import describe_scored_dataset
lazy from pac_size.reporting.log_profile import describe_logs

_TABLE_OPTIONS = (
    "target",
    "predictions",
    "probabilities",
    "judge",
    "model_column",
    "headerless",
    "sheet",
    "separator",
)


def find_logs(options: Options) -> list[list[Log]]:
    """Return the logs at each path in `options`, or nothing if the paths are read as tables."""
    paths = options["data"]
    if not any(map(os.path.isdir, paths)) and any(
        options[n] for n in (*_TABLE_OPTIONS, "encoding")
    ):
        return []
    logs = list(map(_find_logs_at, paths))
    if not any(logs):
        return []
    if not all(logs):
        raise ParameterCombinationError(
            f"`data` {quote_value(paths[logs.index([])])} is not an evaluation log, and another "
            "path is. Give only logs, or only tables."
        )
    for name in filter(options.get, _TABLE_OPTIONS):
        raise ParameterCombinationError(
            f"`{name}` does not apply to a directory of logs in `data`."
        )
    return logs


def _find_logs_at(name: str) -> list[Log]:
    with report_file_errors(name):
        is_directory = os.path.isdir(name)
        names = list(map(str, list_candidate_files(Path(name)))) if is_directory else [name]
    logs: list[Log] = []
    for file_name in names:
        with report_file_errors(file_name):
            logs += filter(None, [identify_log(file_name, materialize_file(file_name))])
    if is_directory and not logs:
        raise FileError(
            f"`data` {quote_value(name)}: it is a directory with no log of lm-evaluation-harness "
            "(written under --log_samples), Inspect or promptfoo. For a table, name its file."
        )
    return logs


def load_log_dataset(
    logs: Sequence[Sequence[Log]], options: Options, settings: EvaluationSettings
) -> ScoredDataset:
    """Read `logs`, which has those at each path in `options`, and score them under `settings`."""
    every_log = [log for path_logs in logs for log in path_logs]
    if len({log.file.path.resolve() for log in every_log}) < len(every_log):
        raise ParameterCombinationError("`data` names one log twice. Give each once.")
    with require_extra("data", "data"):
        runs = read_runs(every_log)
    index_by_name = {log.file.name: index for index, part in enumerate(logs) for log in part}
    runs.sort(key=lambda run: index_by_name[run.path])
    runs_by_path = [[r for r in runs if index_by_name[r.path] == i] for i in range(len(logs))]

    def split_names(option: str) -> list[str]:
        return [str(name) for text in options[option] for name in parse_list(option, text)]

    for option in ("drop", "categorical"):
        for name in split_names(option):
            if all(run.read_field(name) is None for run in runs):
                raise InvalidParameterError(option, name, "no log has this field. Remove it.")
    log_options = LogOptions(
        split_names(settings.input_parameter),
        options["by"],
        split_names("id"),
        has_only_files=not any(map(os.path.isdir, options["data"])),
        has_ordered_models=all(
            len({run.model for run in part}) == 1
            and len({run.task for run in part}) == len({run.path for run in part})
            for part in runs_by_path
        ),
    )
    scored_runs = select_scores(runs, log_options, settings)
    dataset = create_log_dataset(scored_runs, log_options)
    dataset.apply_na_values(split_names("na_values"))
    check_score_values(dataset, scored_runs, settings)
    scored = ScoredDataset([dataset], settings)
    tools = [run.tool for run in runs]
    lines = describe_logs(list(options["data"]), tools, runs, scored_runs)
    write_stderr("\n".join([*lines, *describe_scored_dataset(scored, settings, {}, {})]))
    if unscored_runs := list_unscored_runs(runs, scored_runs):
        names = format_truncated_list(list(map(format_run, unscored_runs)))
        kind = "selected" if log_options.scores else "default"
        write_stderr(f"Warning: the results omit {names}, with no {kind} score.")
    return scored
