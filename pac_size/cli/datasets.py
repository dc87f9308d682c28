"""Load the files of an evaluation, and print their profile."""

from collections import Counter
from collections.abc import Sequence

from pac_size.cli.files import open_table
from pac_size.cli.options import Options
from pac_size.cli.terminal import write_stderr
from pac_size.evaluation.clusters import check_unselected_columns
from pac_size.evaluation.dataset import ColumnRoles, EvaluationDataset
from pac_size.evaluation.file_input import ColumnOptions, LoadedTable, load_examples
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.reporting.evaluation_profile import describe_scored_dataset
from pac_size.reporting.table_profile import describe_file
from pac_size.tables.table import Table


def load_scored_dataset(options: Options, settings: EvaluationSettings) -> ScoredDataset:
    """Read, check and join the files in `options`, and score them under `settings`."""
    paths, is_joined = options["data"], len(options["data"]) > 1
    _check_paths(options, settings)
    tables: list[LoadedTable] = []
    datasets, duplicate_counts = [], Counter[str]()
    for path in paths:
        tables.append(loaded := _load_table(path, options, settings, tables))
        duplicate_counts.update(check_unselected_columns(loaded, path, settings))
        roles = loaded.roles
        if is_joined:
            names = roles.name_models(path)
            roles = roles._replace(models=dict(zip(names, roles.models.values(), strict=False)))
            lines = describe_file(
                path, loaded.table, loaded.store.row_count, loaded.excluded_row_counts
            )
            write_stderr("\n".join(lines))
        datasets.append(EvaluationDataset(loaded.store, roles, path))
    if is_joined:
        _check_columns_exist(options, tables)
    dataset = ScoredDataset(datasets, settings)
    excluded_row_counts = {} if is_joined else loaded.excluded_row_counts
    lines = describe_scored_dataset(dataset, settings, excluded_row_counts, duplicate_counts)
    if not is_joined:
        row_count = loaded.store.row_count
        if roles.model_column is None:
            row_count -= dataset.first_rows.unlabelled_count
        lines = [*describe_file(path, loaded.table, row_count, {}), *lines]
    write_stderr("\n".join(lines))
    return dataset


def _check_paths(options: Options, settings: EvaluationSettings) -> None:
    paths = options["data"]
    if options["model_column"] is not None and paths[1:]:
        raise ParameterCombinationError(
            "`model_column` is for one long table, and `data` is given several times. Give one."
        )
    if options["model_column"] is not None and settings.is_paired and not options["id"]:
        raise ParameterCombinationError(
            "`model_column` with `space=pair` needs `id`, the column that matches the models' rows."
        )
    if paths[1:] and not options["id"]:
        raise ParameterCombinationError(
            "`data` is given several times. Add `id`, the column that matches the rows."
        )
    if len(set(paths)) < len(paths):
        raise ParameterCombinationError("`data` names one file twice. Give each once.")
    if (
        paths[1:]
        and not (options["predictions"] or options["probabilities"])
        and options["target"] is not None
    ):
        raise ParameterCombinationError("With several files of scores, remove `target`.")


def _load_table(
    path: str, options: Options, settings: EvaluationSettings, earlier: Sequence[LoadedTable]
) -> LoadedTable:
    is_joined = len(options["data"]) > 1
    names = ColumnOptions(
        options[settings.input_parameter], *(options[name] for name in ColumnOptions._fields[1:])
    )
    if is_joined and names.target is not None:  # The first file holds the labels.
        names = names._replace(target=None) if earlier else names._replace(models=(), judge=())
    with open_table(path, options, names.required_column_name, reads_all_columns=False) as opened:
        table, on_progress = opened
        if earlier and not _has_own_groups(table, names, earlier[0].roles):
            # The first file has the groups, so the columns that both have are checked there.
            selected = table.split_names([*names.models, *names.id])
            shared = set(earlier[0].roles.unselected.values()).intersection(table.names)
            names = names._replace(by=None, drop=[*names.drop, *shared.difference(selected)])
        return load_examples(table, names, settings, on_progress, is_joined=is_joined)


def _has_own_groups(table: Table, names: ColumnOptions, first_roles: ColumnRoles) -> bool:
    """Return whether a later `table` needs no groups from the first file.

    In a model's file, a column with the name of the labels holds its predictions.
    """
    return names.by is None or (
        table.has_column(names.by) and first_roles.group != first_roles.label
    )


def _check_columns_exist(options: Options, tables: Sequence[LoadedTable]) -> None:
    for option in ("drop", "categorical"):
        for text in options[option]:
            for name in min((loaded.table.split_names([text]) for loaded in tables), key=len):
                if not any(loaded.table.has_column(name) for loaded in tables):
                    reason = "no file has this column. Check its spelling."
                    raise InvalidParameterError(option, name, reason)
