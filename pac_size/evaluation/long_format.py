"""Split a dataset with a column of model names into each model's rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pac_size.evaluation.dataset import EvaluationDataset, RawPredictions
from pac_size.evaluation.joining import (
    DatasetRows,
    load_clusters,
    split_clusters_by_group,
    take_values,
)
from pac_size.evaluation.labels import get_label_key
from pac_size.exceptions import InvalidDataError, LimitExceededError
from pac_size.messages import quote_value
from pac_size.tables.column import create_value_mapping
from pac_size.tables.store import format_values
from pac_size.tables.values import infer_value_type

_MAX_MODEL_COUNT = 1000


def split_by_model(dataset: EvaluationDataset, *, pads_ids: bool) -> dict[str, RawPredictions]:
    """Return the rows of each model in `dataset`, in order of first appearance.

    With `pads_ids`, an id that a model lacks is a missing prediction.
    """
    roles = dataset.roles
    names = _list_model_names(dataset)
    indices = None
    if roles.ids:
        clusters, [table], _ = load_clusters([dataset], allows_missing_ids=False)
        example_counts: Sequence[int] = clusters.counts
        if roles.group is not None:
            [table], indices = split_clusters_by_group([table])
            example_counts = take_values(example_counts, indices)
    else:
        columns = roles.model_column, roles.group, roles.label, *roles.models.values()
        (models, groups, labels, *values), example_counts = dataset.count_rows(*columns)
        table = DatasetRows(dataset, range(len(models)), groups, labels, values, models)
    indices_by_model: dict[str, list[int]] = {name: [] for name in names.values()}
    indices_by_value = {value: indices_by_model[name] for value, name in names.items()}
    for index, value in enumerate(format_values(table.models)):
        indices_by_value[value].append(index)
    if roles.ids and roles.label is not None:
        _check_labels_agree(table, indices_by_model)
    rows_by_model = _select_rows(table, example_counts, indices_by_model, pads_ids=pads_ids)
    return {model: rows._replace(cluster_by_example=indices) for model, rows in rows_by_model}


def _list_model_names(dataset: EvaluationDataset) -> dict[str, str]:
    """Return the model that each value of the model column names, in order of first appearance."""
    column = dataset.roles.model_column or 0
    values = list(format_values(dataset.store.list_distinct(column)))
    if len(values) > _MAX_MODEL_COUNT:
        raise LimitExceededError(
            f"That is {len(values):,} models, and the limit is {_MAX_MODEL_COUNT:,}. Check "
            "`model_column`, or give fewer."
        )
    is_verbatim = column in dataset.roles.verbatim_columns
    names = create_value_mapping(values, verbatim=is_verbatim, labels=True).names
    for value in values:
        if not names[value] or (infer_value_type(value) == "missing" and not is_verbatim):
            raise InvalidDataError(
                f"`model_column`: some rows have the missing value {quote_value(value)}. Give "
                "every row its model, or name the column in `categorical` if that is a name."
            )
    return {value: names[value] for value in values}


def _check_labels_agree(table: DatasetRows, indices_by_model: Mapping[str, Sequence[int]]) -> None:
    """Raise if two models have different labels for one example of `table`."""
    first_labels: dict[int, tuple[str, set[str]]] = {}
    for model, indices in indices_by_model.items():
        labels_by_example = defaultdict(set)
        for index in indices:
            labels_by_example[table.examples[index]].add(table.labels[index].strip().casefold())
        for example, labels in labels_by_example.items():
            other_model, expected = first_labels.setdefault(example, (model, labels))
            if labels != expected and {*map(get_label_key, labels)} != {
                *map(get_label_key, expected)
            }:
                raise InvalidDataError(
                    f"`id`: one id has the label {quote_value(', '.join(sorted(expected)))} for "
                    f"{quote_value(other_model)}, and {quote_value(', '.join(sorted(labels)))} for "
                    f"{quote_value(model)}. Give an example the same label for every model."
                )


def _select_rows(
    table: DatasetRows,
    example_counts: Sequence[int],
    indices_by_model: Mapping[str, Sequence[int]],
    *,
    pads_ids: bool,
) -> Iterator[tuple[str, RawPredictions]]:
    roles = table.dataset.roles
    all_examples = list(range(len(example_counts)))
    has_one_row_each = all(
        list(map(table.examples.__getitem__, indices)) == all_examples
        for indices in indices_by_model.values()
    )
    row_by_example: dict[int, int] = {}
    if roles.ids and pads_ids and not has_one_row_each:
        row_by_example = dict(zip(table.examples, range(len(table.examples)), strict=True))
    for model, indices in indices_by_model.items():
        stored = set(map(table.examples.__getitem__, indices)) if row_by_example else set()
        padding = [row for example, row in row_by_example.items() if example not in stored]
        rows = [*indices, *padding]
        examples = range(len(rows)) if has_one_row_each else [table.examples[row] for row in rows]
        groups, labels = take_values(table.groups, rows), take_values(table.labels, rows)
        counts = take_values(example_counts, examples)
        for name, column in zip(roles.name_models(model), table.model_values, strict=True):
            values: list[Any] = [*map(column.__getitem__, indices), *[""] * len(padding)]
            yield (
                name,
                RawPredictions(
                    counts,
                    groups,
                    labels,
                    values,
                    examples if roles.ids else range(len(rows)),
                    padding_count=len(padding),
                ),
            )
