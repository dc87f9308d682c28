"""Find the named columns of a table, and load its examples."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import mul
from typing import NamedTuple

from pac_size.evaluation.dataset import JUDGE_SEPARATOR, ColumnRoles, EvaluationDataset, add_judges
from pac_size.evaluation.scored_rows import sum_counts_by_key
from pac_size.evaluation.scores import check_score_direction, parse_score
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.evaluation.trailing_rows import (
    check_last_label_is_a_class,
    check_no_filler_rows,
    remove_summary_row,
)
from pac_size.exceptions import FileError, InvalidParameterError, ParameterCombinationError
from pac_size.parameters.parsing import Scale, parse_list
from pac_size.tables.footer import classify_evaluation_footer
from pac_size.tables.profile import ABOVE_HEADER
from pac_size.tables.source import LoadRequest
from pac_size.tables.table import Table
from pac_size.tables.table_store import TableStore
from pac_size.tables.values import infer_value_type, is_valid_score, normalize_and_casefold
lazy from pac_size.evaluation.summary_rows import SummaryRowClassifier

_MAX_CANDIDATE_COLUMNS = 8
_MEAN_ROW = "that holds the mean of the rows above"


class ColumnOptions(NamedTuple):
    """The column names that a call gives. Each sequence holds comma lists."""

    models: Sequence[str]
    target: str | None
    by: str | None
    model_column: str | None
    id: Sequence[str]
    categorical: Sequence[str]
    drop: Sequence[str]
    na_values: Sequence[str]
    judge: Sequence[str]

    @property
    def required_column_name(self) -> str:
        """A name that the header must hold."""
        return self.target or ",".join(self.models).rpartition(",")[2]


class LoadedTable(NamedTuple):
    """A table's examples, and the number of its other rows by the reason for excluding them."""

    table: Table
    store: TableStore
    roles: ColumnRoles
    excluded_row_counts: Counter[str]


def load_examples(
    table: Table,
    options: ColumnOptions,
    settings: EvaluationSettings,
    on_progress: Callable[[float], None],
    *,
    is_joined: bool,
) -> LoadedTable:
    """Load the columns of `table` that `options` name, and check which rows are examples.

    A table that `is_joined` with others need not have every dropped or categorical column.
    """
    roles = _find_roles(table, options, settings.input_parameter, is_joined=is_joined)
    check_score_direction([name for name in roles.models if JUDGE_SEPARATOR not in name], settings)
    scale = settings.scale or Scale()
    columns = list(dict.fromkeys([*roles.selected_columns, table.first_column, *roles.unselected]))
    keeps_blank_rows = roles.has_score_columns and _has_only_score_columns(table, scale)
    request = LoadRequest(columns, classify_evaluation_footer, on_progress, keeps_blank_rows)
    store = table.load_rows(request)
    excluded_row_counts = Counter({ABOVE_HEADER: table.title_row_count})
    if store.excluded_rows:
        classifier = SummaryRowClassifier(store, roles, table.first_column, scale)
        excluded_row_counts.update(classifier.restore_examples())
    if not store.row_count:
        raise FileError("it has no rows of data. Give a table with examples.")
    if settings.input_parameter == "probabilities":
        check_last_label_is_a_class(store, roles)
    else:
        excluded_row_counts[_MEAN_ROW] = remove_summary_row(store, roles, scale)
    check_no_filler_rows(store, roles)
    dataset = EvaluationDataset(store, roles)
    dataset.apply_na_values(
        [t for text in options.na_values for t in parse_list("na_values", text)]
    )
    if roles.has_score_columns and not settings.has_judge:
        _check_most_scores_are_present(store, roles, settings.input_parameter)
    return LoadedTable(table, store, roles, excluded_row_counts)


def _find_roles(
    table: Table, options: ColumnOptions, parameter: str, *, is_joined: bool
) -> ColumnRoles:
    def find_optional_columns(option: str, lists: Sequence[str]) -> list[int]:
        names = (n for n in table.split_names(lists) if not is_joined or table.has_column(n))
        return [column for name in names for column in table.find_columns(option, name)]

    def get_name(column: int) -> str:
        return table.names[column] or str(column + 1)

    label = None if options.target is None else table.find_column("target", options.target)
    models = [table.find_column(parameter, name) for name in table.split_names(options.models)]
    judges = [table.find_column("judge", name) for name in table.split_names(options.judge)]
    if not set(judges).isdisjoint(models) or (options.judge and not judges):
        raise ParameterCombinationError(f"`judge` must name columns other than the `{parameter}`.")
    group = None if options.by is None else table.find_column("by", options.by)
    model_column = None
    if options.model_column is not None:
        model_column = table.find_column("model_column", options.model_column)
    ids = [table.find_column("id", name) for name in table.split_names(options.id)]
    if label in models or (not models and options.models):
        raise ParameterCombinationError(f"`{parameter}` must name columns other than the `target`.")
    if options.id and not ids:
        raise ParameterCombinationError(
            "`id` names no column. Give the one with each example's id."
        )
    if model_column is not None and model_column in (label, group, *ids, *models):
        reason = "the call uses this column in another option. Name it once."
        raise InvalidParameterError("model_column", options.model_column, reason)
    verbatim_columns = find_optional_columns("categorical", options.categorical)
    dropped, selected = (
        find_optional_columns("drop", options.drop),
        {label, group, model_column, *ids, *models, *judges},
    )
    for column in selected.intersection(dropped):
        reason = "the call uses this column. Name it once."
        raise InvalidParameterError("drop", table.names[column or 0], reason)
    ignored = selected.union(dropped, table.source.uncomputed_columns)
    candidates = []
    if parameter == "predictions" and models and label is not None:
        candidates = _find_candidate_prediction_columns(table, [label, *models], ids)
    return ColumnRoles(
        add_judges({get_name(c): c for c in models}, [(get_name(c), c) for c in judges]),
        parameter in ("correct", "loss") and bool(models),
        label,
        group,
        ids,
        verbatim_columns,
        [column for column in candidates if column not in ignored][:_MAX_CANDIDATE_COLUMNS],
        {column: get_name(column) for column in range(len(table.names)) if column not in ignored},
        model_column,
        has_ordered_models=model_column is None,
    )


def _find_candidate_prediction_columns(
    table: Table, class_columns: Sequence[int], id_columns: Sequence[int]
) -> list[int]:
    """Return the other columns whose first rows hold only values of `class_columns`."""
    rows = table.full_rows
    classes = {normalize_and_casefold(row[column]) for row in rows for column in class_columns}
    return [
        column
        for column in range(len(table.names))
        if column not in (*class_columns, *id_columns)
        and all(normalize_and_casefold(row[column]) in classes for row in rows)
    ]


def _has_only_score_columns(table: Table, scale: Scale) -> bool:
    """Return whether most cells of each column are scores. A few may be notes or totals."""
    for values in zip(*table.full_rows, strict=True):
        present = [value for value in values if infer_value_type(value) != "missing"]
        scores = [v for v in present if is_valid_score(v) or parse_score(v, scale) is not None]
        if present and 2 * len(scores) <= len(present):
            return False
    return True


def _check_most_scores_are_present(store: TableStore, roles: ColumnRoles, parameter: str) -> None:
    """Raise if over half of a model's scores in `store` are missing."""
    for name, column in roles.models.items():
        row_counts, missing_counts = {name: store.row_count}, {name: store.count_missing(column)}
        if roles.model_column is not None and missing_counts[name]:
            (models, values), counts = store.count_rows([roles.model_column, column])
            row_counts = sum_counts_by_key(models, counts)
            is_missing = [infer_value_type(value) == "missing" for value in values]
            missing_counts = sum_counts_by_key(
                models, list(map(mul, counts, is_missing, strict=True))
            )
        for model, missing_count in missing_counts.items():
            if row_counts[model] > missing_count > row_counts[model] / 2:
                reason = (
                    f"{missing_count:,} of its {row_counts[model]:,} scores are missing, so those "
                    "rows are probably unlabelled. Remove them, or write the worst score (0 for "
                    "`correct`) for unanswered items, or give a `judge` that scores every row."
                )
                raise InvalidParameterError(parameter, model, reason)
