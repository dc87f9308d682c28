"""The columns to evaluate, from a file or from Python, and the role of each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from pac_size.exceptions import ParameterCombinationError
from pac_size.tables.store import ColumnStore, ValueCounts
from pac_size.tables.values import find_declared_missing_values

JUDGE_SEPARATOR = "\0"
"""A judge is stored as one more model, named by its model, this separator and its own column."""


class ColumnRoles(NamedTuple):
    """Column indices, by role."""

    models: Mapping[str, int]
    has_score_columns: bool
    """The models' columns hold scores, not predicted classes."""
    label: int | None = None
    group: int | None = None
    ids: Sequence[int] = ()
    """Together, these columns identify an example."""
    verbatim_columns: Collection[int] = ()
    candidate_prediction_columns: Sequence[int] = ()
    """Unselected columns that may hold predictions which decided the rows to label."""
    unselected: Mapping[int, str] = MappingProxyType({})
    """The names of the columns that no parameter names."""
    model_column: int | None = None
    """In a long table, the column whose values name the models."""
    has_ordered_models: bool = True
    """The user fixed the order of the models, so it cannot depend on their results."""
    has_own_items: bool = False
    """An id that a model lacks was not planned for it, and is missing only in a comparison."""
    filter_by_group: Mapping[str, str] = MappingProxyType({})
    """The grading of each group of a log, if there are several. An average never mixes two."""

    def name_models(self, prefix: str) -> list[str]:
        """Return the names of `models` when they are those of the file or table part `prefix`."""
        has_several = sum(JUDGE_SEPARATOR not in name for name in self.models) > 1
        return [
            f"{prefix}:{name}"
            if has_several
            else prefix + "".join(name.partition(JUDGE_SEPARATOR)[1:])
            for name in self.models
        ]

    @property
    def selected_columns(self) -> list[int]:
        """The columns that a parameter names."""
        return list_columns(
            self.label, self.group, self.model_column, *self.models.values(), *self.ids
        )


class RawPredictions(NamedTuple):
    """One model's rows as they were written. Position i stands for `counts[i]` rows."""

    counts: Sequence[int]
    groups: Sequence[str]
    labels: Sequence[str]
    values: Sequence[Any]
    examples: Sequence[int]
    """Rows with the same index are one example. A range means one row for each example."""
    example_without_id: int | None = None
    padding_count: int = 0
    """In a long table, the number of last rows that stand for ids which the model lacks."""
    cluster_by_example: Sequence[int] | None = None
    """The id of each example, where the examples are already split by group."""


class EvaluationDataset(NamedTuple):
    """The rows of one table that are examples."""

    store: ColumnStore
    roles: ColumnRoles
    name: str = ""

    def count_rows(self, *columns: int | None) -> ValueCounts:
        """Count the distinct rows of `columns`. A column that is None has only empty cells."""
        stored_columns = list_columns(*columns)
        values, counts = self.store.count_rows(stored_columns)
        return ValueCounts(select_columns(columns, stored_columns, values), counts)

    def apply_na_values(self, tokens: Collection[object]) -> None:
        """Replace each of `tokens` by an empty cell in the selected columns."""
        for column in self.roles.selected_columns if tokens else ():
            [values], _ = self.count_rows(column)
            self.store.clear_values(column, find_declared_missing_values(values, tokens))


def add_judges(models: Mapping[str, int], judges: Sequence[tuple[str, int]]) -> dict[str, int]:
    """Return `models` followed by `judges`, which has a name and a column for each, or is empty."""
    if judges and len(judges) != len(models):
        raise ParameterCombinationError(
            f"`judge` names {len(judges)} columns for {len(models)} columns of reference scores. "
            "Give one judge column for each, in the same order."
        )
    pairs = zip(models, judges, strict=False)
    return {**models, **{f"{m}{JUDGE_SEPARATOR}{name}": column for m, (name, column) in pairs}}


def list_columns(*columns: int | None) -> list[int]:
    """Return the distinct `columns` that are not None."""
    return [column for column in dict.fromkeys(columns) if column is not None]


def select_columns(
    columns: Iterable[int | None], stored_columns: Sequence[int], values: Sequence[Sequence[Any]]
) -> list[Sequence[Any]]:
    """Return the `values` of `stored_columns` in the order of `columns`, with "" for None."""
    empty_cells = [""] * len(values[0])
    return [empty_cells if c is None else values[stored_columns.index(c)] for c in columns]
