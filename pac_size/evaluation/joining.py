"""Turn the clusters of one or more datasets into each model's rows."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from pac_size.evaluation.dataset import (
    EvaluationDataset,
    RawPredictions,
    list_columns,
    select_columns,
)
from pac_size.evaluation.labels import check_no_digits_lost
from pac_size.exceptions import InvalidDataError
from pac_size.messages import quote_value
from pac_size.tables.column import create_value_mapping
from pac_size.tables.store import ClusterCounts, Selection, create_indexer, format_values
from pac_size.tables.values import parse_number

_MAX_MISSING_ID_FRACTION = 0.01


class DatasetRows(NamedTuple):
    """The rows of one dataset, each with the index of its example."""

    dataset: EvaluationDataset
    examples: Sequence[int]
    groups: Sequence[str]
    labels: Sequence[str]
    model_values: Sequence[Sequence[Any]]
    models: Sequence[Any]
    """Each row's cell in the model column, if there is one."""


def join_on_id(datasets: Sequence[EvaluationDataset]) -> dict[str, RawPredictions]:
    """Return each model's rows. An id that one of `datasets` lacks is a missing prediction."""
    clusters, tables, example_without_id = load_clusters(
        datasets, allows_missing_ids=len(datasets) == 1
    )
    if tables[1:]:
        return dict(_align_tables(tables, clusters.counts, clusters.ids))
    [(dataset, examples, groups, labels, model_values, _)] = tables
    counts = take_values(clusters.counts, examples)
    return {
        model: RawPredictions(counts, groups, labels, column, examples, example_without_id)
        for model, column in zip(dataset.roles.models, model_values, strict=True)
    }


def load_clusters(
    datasets: Sequence[EvaluationDataset], *, allows_missing_ids: bool
) -> tuple[ClusterCounts, list[DatasetRows], int | None]:
    """Return the clusters of `datasets`, the rows of each, and the cluster with no id, if any.

    If it `allows_missing_ids`, a few rows with no id form one cluster.
    """
    layouts = [
        (roles.model_column, roles.group, roles.label, *roles.models.values())
        for _, roles, _ in datasets
    ]
    selections = [
        Selection(dataset.store, dataset.roles.ids, list_columns(*layout))
        for dataset, layout in zip(datasets, layouts, strict=True)
    ]
    clusters = datasets[0].store.count_clusters(selections)
    tables = []
    for dataset, layout, selection, (examples, columns) in zip(
        datasets, layouts, selections, clusters.tables, strict=True
    ):
        models, groups, labels, *values = select_columns(layout, selection.columns, columns)
        groups, labels = format_values(groups), format_values(labels)
        tables.append(DatasetRows(dataset, examples, groups, labels, values, models))
    if all(set(roles.ids).isdisjoint(roles.verbatim_columns) for _, roles, _ in datasets):
        parts = (part for key in clusters.ids for part in (key if type(key) is tuple else (key,)))
        check_no_digits_lost([part for part in parts if type(part) is str])
    example_without_id = clusters.ids.index("") if "" in clusters.ids else None
    for dataset, examples, *_ in tables if example_without_id is not None else ():
        missing_count, row_count = examples.count(example_without_id), dataset.store.row_count
        if missing_count > allows_missing_ids * _MAX_MISSING_ID_FRACTION * row_count:
            source = f" of {quote_value(dataset.name)}" if dataset.name else ""
            raise InvalidDataError(
                f"`id`: a row{source} has no id ({missing_count:,} of {row_count:,} rows). Give "
                "every row an id."
            )
    return clusters, tables, example_without_id


def take_values[T](values: Sequence[T], indices: Sequence[int]) -> Sequence[T]:
    """Return the `values` at `indices`."""
    if indices == range(len(values)):
        return values
    if len(indices) >= len(values) == values.count(values[0]):
        return [values[0]] * len(indices)
    return list(map(values.__getitem__, indices))


def _align_tables(
    tables: Sequence[DatasetRows], counts: Sequence[int], ids: Sequence[Hashable]
) -> Iterator[tuple[str, RawPredictions]]:
    """Yield each model's rows, with the first table's labels and a row for every example."""
    for table in tables[1:]:
        _check_ids_overlap(tables[0], table, ids)
    all_have_groups = all(table.dataset.roles.group is not None for table in tables)
    clusters = None
    if all_have_groups:
        tables, clusters = split_clusters_by_group(tables)
        counts, ids = take_values(counts, clusters), take_values(ids, clusters)
    first = tables[0]
    labels, groups = [""] * len(counts), [""] * len(counts)
    if first.dataset.roles.label is not None:
        _check_one_label_each(first, ids)
        for example, label in zip(first.examples, first.labels, strict=True):
            labels[example] = label
    if first.dataset.roles.group is not None:
        if not all_have_groups:
            _check_one_group_each(first, ids)
        for table in tables if all_have_groups else [first]:
            for example, group in zip(table.examples, table.groups, strict=True):
                groups[example] = group
    for dataset, examples, _, _, model_values, _ in tables:
        padding = []
        if examples != range(len(counts)):
            missing_examples = sorted(set(range(len(counts))).difference(examples))
            examples, padding = [*examples, *missing_examples], [""] * len(missing_examples)
        shared = take_values(counts, examples), take_values(groups, examples)
        for model, values in zip(dataset.roles.models, model_values, strict=True):
            row_labels = take_values(labels, examples)
            yield (
                model,
                RawPredictions(
                    *shared, row_labels, [*values, *padding], examples, cluster_by_example=clusters
                ),
            )


def _normalize_groups(tables: Sequence[DatasetRows]) -> list[list[str]]:
    """Return each row's group in each of `tables`, with variant spellings merged."""
    is_verbatim = any(t.dataset.roles.group in t.dataset.roles.verbatim_columns for t in tables)
    values = set().union(*(table.groups for table in tables))
    names = create_value_mapping(values, verbatim=is_verbatim, labels=True).names
    return [list(map(names.__getitem__, table.groups)) for table in tables]


def split_clusters_by_group(tables: Sequence[DatasetRows]) -> tuple[list[DatasetRows], list[int]]:
    """Return `tables` with an example for each (id, group), and the cluster of each example."""
    indexer: Any = create_indexer()
    split_tables = [
        table._replace(examples=[indexer[key] for key in zip(table.examples, groups, strict=True)])
        for table, groups in zip(tables, _normalize_groups(tables), strict=True)
    ]
    return split_tables, [cluster for cluster, _ in indexer]


def _check_ids_overlap(first: DatasetRows, other: DatasetRows, ids: Sequence[Hashable]) -> None:
    """Raise if the tables share no id, or if ids that differ are equal as numbers."""
    if first.examples == other.examples:
        return
    first_examples, other_examples = set(first.examples), set(other.examples)
    first_name, other_name = quote_value(first.dataset.name), quote_value(other.dataset.name)
    first_only = {_get_numeric_key(ids[i]): ids[i] for i in first_examples - other_examples}
    for key in sorted((ids[i] for i in other_examples - first_examples), key=str):
        if (match := first_only.get(_get_numeric_key(key))) is not None:
            raise InvalidDataError(
                f"`id`: only {first_name} has {quote_value(match)}, and only {other_name} has "
                f"{quote_value(key)}. They are the same number: write the ids of both files in "
                "one way."
            )
    if first_examples.isdisjoint(other_examples):
        first_id, other_id = (min(str(ids[i]) for i in t.examples) for t in (first, other))
        raise InvalidDataError(
            f"`id`: {first_name} and {other_name} have no id in common. They have ids such as "
            f"{quote_value(first_id)} and {quote_value(other_id)}: write both in one way."
        )


def _get_numeric_key(key: Hashable) -> Hashable:
    if isinstance(key, tuple):
        return tuple(map(_get_numeric_key, key))
    return key if (number := parse_number(str(key))) is None else number


def _check_one_label_each(table: DatasetRows, ids: Sequence[Hashable]) -> None:
    [(example, row_count)] = Counter(table.examples).most_common(1)
    if row_count > 1:
        raise InvalidDataError(
            f"`id`: {quote_value(ids[example])} is in several rows of "
            f"{quote_value(table.dataset.name)}. The first file holds the labels, so give it one "
            "row for each id."
        )


def _check_one_group_each(table: DatasetRows, ids: Sequence[Hashable]) -> None:
    pairs = dict.fromkeys(zip(table.examples, _normalize_groups([table])[0], strict=True))
    [(example, group_count)] = Counter(example for example, _ in pairs).most_common(1)
    if group_count > 1:
        raise InvalidDataError(
            f"`by`: the id {quote_value(ids[example])} is in several groups of "
            f"{quote_value(table.dataset.name)}, and another file has no groups. Give every file "
            "that column."
        )
